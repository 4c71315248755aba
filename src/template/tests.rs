//! Static checks of the built-in templates, and the generator of their reference.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use minijinja::context;

use super::attributes::{self, Attribute};
use super::files::{self, Template};
use super::part_file::{INHERITED_VARIABLES, Signature, split_part_file};
use super::{TemplateSet, values};
use crate::dialect::Target;

fn load_templates() -> TemplateSet {
    TemplateSet::new(&Target::load("postgres", None).unwrap(), None).unwrap()
}

fn list_parts() -> impl Iterator<Item = (&'static Template, &'static Signature)> {
    files::list_built_in_templates()
        .filter_map(|(_, template)| Some((template, template.signature.as_ref()?)))
}

/// Returns the tokens inside the expressions and statements of `text`. A string literal is `"`.
fn list_tokens(mut text: &str) -> Vec<&str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let (mut tokens, mut is_in_tag, mut depth) = (Vec::new(), false, 0);
    while let Some(first) = text.chars().next() {
        let mut length = first.len_utf8();
        match (is_in_tag, text.get(..2).unwrap_or_default(), first) {
            (false, "{#", _) => length = text.find("#}").unwrap() + 2,
            (false, "{{" | "{%", _) => (is_in_tag, length) = (true, 2),
            (false, ..) | (true, _, ' ' | '\n') => {}
            (true, "}}" | "%}", _) if depth == 0 => {
                (is_in_tag, length) = (false, 2);
                tokens.push(&text[..length]);
            }
            (true, _, '"' | '\'') => {
                while text.as_bytes()[length] != first as u8 {
                    length += 1 + usize::from(text.as_bytes()[length] == b'\\');
                }
                length += 1;
                tokens.push("\"");
            }
            (true, pair, _) => {
                match first {
                    '{' => depth += 1,
                    '}' => depth -= 1,
                    _ if is_word(first) => length = text.find(|next| !is_word(next)).unwrap(),
                    _ if pair == "==" => length = 2,
                    _ => {}
                }
                tokens.push(&text[..length]);
            }
        }
        text = &text[length..];
    }
    tokens
}

/// Returns the name of each argument of the call whose arguments start `tokens`. A positional
/// argument is named `(positional)`.
fn list_argument_names<'t>(tokens: &[&'t str]) -> Vec<&'t str> {
    let (mut names, mut depth, mut starts_argument) = (Vec::new(), 0, true);
    for &[token, next] in tokens.array_windows() {
        if depth == 0 && token == ")" {
            break;
        }
        if starts_argument {
            names.push(if next == "=" { token } else { "(positional)" });
        }
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        starts_argument = depth == 0 && token == ",";
    }
    names
}

#[test]
fn every_call_matches_the_signature_of_its_part() {
    let signatures: BTreeMap<_, _> =
        (list_parts().map(|(_, signature)| (&*signature.name, signature))).collect();
    let non_parts = [
        "range",
        "namespace",
        "dict",
        "fail",
        "super",
        "and",
        "or",
        "not",
        "in",
        "if",
        "elif",
        "else",
    ];
    let mut called_parts = BTreeSet::new();
    for (path, template) in files::list_built_in_templates() {
        let tokens = list_tokens(&template.text);
        for (index, &name) in tokens.iter().enumerate() {
            let previous = index.checked_sub(1).map_or("", |index| tokens[index]);
            let is_call = tokens.get(index + 1) == Some(&"(")
                && name.starts_with(char::is_alphabetic)
                && !["|", "."].contains(&previous);
            let is_local_macro = || tokens.array_windows().any(|pair| *pair == ["macro", name]);
            if !is_call || non_parts.contains(&name) || is_local_macro() {
                continue;
            }
            let signature = (signatures.get(name))
                .unwrap_or_else(|| panic!("{path} calls `{name}`, which is not a part"));
            let names = list_argument_names(&tokens[index + 2..]);
            assert_eq!(
                signature.check_arguments(|| names.iter().copied()),
                Ok(()),
                "{path}"
            );
            called_parts.insert(name);
        }
        for &[previous, name, is, defined] in tokens.array_windows() {
            let is_known =
                ["change", "migrating", "created", "reports_skipped_rows"].contains(&name);
            if [is, defined] == ["is", "defined"] && previous != "." && !is_known {
                assert!(
                    signatures.contains_key(name),
                    "{path} tests `{name}`, which is not a part"
                );
            }
        }
    }
    assert_eq!(
        called_parts,
        signatures.into_keys().collect(),
        "a part is unused"
    );
}

#[test]
fn every_part_has_one_signature_and_reads_only_its_parameters() {
    let signatures: BTreeMap<_, _> =
        (list_parts().map(|(_, signature)| (&*signature.name, &signature.text))).collect();
    let templates = load_templates();
    let environment = &templates.create_renderer().environment;
    let globals: BTreeSet<_> = environment.globals().map(|(name, _)| name).collect();
    for (template, signature) in list_parts() {
        assert_eq!(
            &signature.text, signatures[&*signature.name],
            "{}",
            template.file
        );
        let compiled = environment.template_from_str(&template.text).unwrap();
        for variable in compiled.undeclared_variables(false) {
            let is_declared = signature.find_parameter(&variable).is_some()
                || INHERITED_VARIABLES.contains(&&*variable)
                || globals.contains(&*variable)
                || signatures.contains_key(&*variable)
                // MiniJinja also reports a variable that is assigned inside an `if`.
                || template.text.contains(&format!("set {variable} "));
            assert!(
                is_declared,
                "{} in {} reads `{variable}`",
                signature.name, template.file
            );
        }
    }
}

#[test]
fn every_shared_path_names_a_built_in_template() {
    for (path, template) in files::list_built_in_templates() {
        for rest in template.text.split("\"shared/").skip(1) {
            let (shared_path, _) = rest.split_once('"').unwrap();
            assert!(
                files::find_built_in(shared_path).is_some(),
                "{shared_path} in {path}"
            );
        }
    }
}

#[test]
fn splits_a_part_file_at_its_top_level_macros() {
    let source = "{# Heading. #}\n\n{% macro a() %}one{% endmacro %}\n\n{# Two\n   lines. #}\n\
        {% macro b(x, y=\"z\") %}\n{% macro inner() %}{%- endmacro %}{# {% endmacro %} #}\n{% endmacro %}\n";
    let parts = split_part_file(source).unwrap();
    let summaries = (parts.iter()).map(|part| {
        (
            &*part.signature.text,
            part.description.as_deref(),
            part.first_line,
            part.body,
        )
    });
    assert_eq!(
        Vec::from_iter(summaries),
        [
            ("a()", None, 3, "one"),
            (
                "b(x, y=\"z\")",
                Some("Two lines."),
                8,
                "{% macro inner() %}{%- endmacro %}{# {% endmacro %} #}\n"
            ),
        ]
    );
}

#[test]
fn indent_fast_path_equals_the_minijinja_filter() {
    let templates = load_templates();
    let environment = &templates.create_renderer().environment;
    for text in [
        "",
        "\n",
        "\n\n",
        "a",
        "a\n",
        "a\n\n",
        "\na\n\n b\nc\n\n\n",
        "a\r\n\r\nb",
    ] {
        let render = |source| {
            let context = context! { text => values::mark_as_sql(text) };
            environment.render_str(source, context).unwrap()
        };
        assert_eq!(
            render("{{ text | indent(2) }}"),
            render("{{ text | indent(width=2) }}"),
            "{text:?}"
        );
    }
}

fn format_attributes<T>(heading: &str, attributes: &[Attribute<T>]) -> String {
    let mut section = format!("\n### {heading}\n\n| Attribute | Value |\n|---|---|\n");
    for Attribute {
        name, description, ..
    } in attributes
    {
        writeln!(section, "| `{name}` | {description} |").unwrap();
    }
    section
}

/// Returns one table for each part file of defaults, and one for the parts that have no default.
fn format_parts() -> String {
    let mut definitions = BTreeMap::<_, Vec<_>>::new();
    for (path, template) in files::list_built_in_templates() {
        if let Some(signature) = &template.signature {
            let directory = files::split_path(path).0;
            definitions
                .entry(&signature.text)
                .or_default()
                .push((directory, template));
        }
    }
    let mut sections = BTreeMap::<_, String>::new();
    for (signature, definitions) in definitions {
        let (directory, template) = definitions[0];
        let description = (template.description.as_ref())
            .unwrap_or_else(|| panic!("{signature} has no doc comment in {}", template.file));
        let has_default = ["", "jobs"].contains(&directory);
        let file = template.file.trim_prefix("built-in template ");
        let heading = match (has_default, directory.starts_with("jobs")) {
            (true, is_job) => (is_job, false, format!("[`{file}`](../templates/{file})")),
            (false, false) => (false, true, "Parts without a default".to_owned()),
            (false, true) => (true, true, "Job parts without a default".to_owned()),
        };
        let others = definitions.iter().skip(usize::from(has_default));
        let others = Vec::from_iter(others.map(|(directory, _)| *directory)).join(", ");
        let rows = sections.entry(heading).or_default();
        writeln!(rows, "| `{signature}` | {description} | {others} |").unwrap();
    }
    let sections = sections.into_iter().map(|((_, _, heading), rows)| {
        [
            "\n### ",
            &heading,
            "\n\n| Part | Output | Defined for |\n|---|---|---|\n",
            &rows,
        ]
        .concat()
    });
    sections.collect()
}

#[test]
fn the_reference_is_up_to_date() {
    const MARKER: &str =
        "<!-- The rest is generated: INSTA_UPDATE=always cargo test --lib template -->\n";
    let expected = [
        "\n## Values\n".to_owned(),
        format_attributes("`table`", attributes::TABLE_ATTRIBUTES),
        format_attributes("A column", attributes::COLUMN_ATTRIBUTES),
        format_attributes("Storage settings", attributes::STORAGE_ATTRIBUTES),
        format_attributes("`target`", attributes::TARGET_ATTRIBUTES),
        format_attributes("`metadata`", attributes::METADATA_ATTRIBUTES),
        "\n## Parts\n".to_owned(),
        format_parts(),
    ]
    .concat();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/template-reference.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (introduction, actual) = page.split_once(MARKER).unwrap();
    match std::env::var("INSTA_UPDATE").as_deref() {
        Ok("always") => std::fs::write(path, [introduction, MARKER, &expected].concat()).unwrap(),
        _ => assert_eq!(actual, expected),
    }
}
