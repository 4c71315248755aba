//! Escapes values for templates that are not SQL. A template's extension determines its language.
//! It can print only numbers and values that a filter has escaped for that language, and not SQL.

use std::fmt::{self, Write};
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr, Value};
use minijinja::{Environment, Error, ErrorKind, State};

use crate::diagnostic::escape_control_characters;

type Result<T = Value> = std::result::Result<T, Error>;
type EscapeFunction = fn(&str) -> String;

/// The language of a template that is not SQL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Shell,
    Xml,
}

impl Language {
    /// Returns the language of the template `name`, or `None` for SQL.
    pub fn from_template_name(name: &str) -> Option<Self> {
        match name.as_bytes() {
            [.., b'.', b's', b'h'] => Some(Self::Shell),
            [.., b'.', b'x', b'm', b'l'] => Some(Self::Xml),
            _ => None,
        }
    }

    /// Writes `value` to `output`, or returns an error if it is not escaped for this language.
    pub fn write_value(self, output: &mut impl Write, value: &Value) -> Result<()> {
        match value.downcast_object_ref::<EscapedText>() {
            Some(escaped) if escaped.language == self => Ok(output.write_str(&escaped.text)?),
            _ if value.is_number() || value.is_undefined() => Ok(write!(output, "{value}")?),
            _ => Err(build_error(match self {
                Self::Shell => {
                    "found an unescaped value, expected shell code: pass it through `shell`, `heredoc` or `shell_comment`"
                }
                Self::Xml => "found an unescaped value, expected XML: pass it through `xml`",
            })),
        }
    }

    fn mark_escaped(self, text: String) -> Value {
        Value::from_object(EscapedText {
            language: self,
            text,
        })
    }
}

/// Text that is escaped for one language.
#[derive(Debug)]
struct EscapedText {
    language: Language,
    text: String,
}

impl Object for EscapedText {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// Adds the filters for shell and XML templates to `environment`.
pub(super) fn register_filters(environment: &mut Environment<'static>) {
    let filters: [(_, _, EscapeFunction); 4] = [
        ("shell", Language::Shell, quote_shell_word),
        ("heredoc", Language::Shell, format_heredoc),
        ("shell_comment", Language::Shell, format_shell_comment),
        ("xml", Language::Xml, escape_xml),
    ];
    for (name, language, escape) in filters {
        environment.add_filter(name, move |state: &mut State, value: &Value| -> Result {
            Ok(language.mark_escaped(escape(&convert_to_text(state, value)?)))
        });
    }
    environment.add_filter("indent_source", |sql: &Value, width: usize| -> Result {
        match sql.as_str() {
            Some(text) if sql.is_safe() => Ok(Value::from_safe_string(indent_source(text, width))),
            _ => Err(build_error(
                "`indent_source` got an unescaped value, expected SQL",
            )),
        }
    });
    environment.add_filter("verbatim", |state: &State, code: &Value| -> Result {
        match (Language::from_template_name(state.name()), code.as_str()) {
            (Some(language), Some(text)) if code.is_safe() => {
                Ok(language.mark_escaped(text.to_owned()))
            }
            _ => Err(build_error(
                "`verbatim` expects the output of a macro or block in a .sh or .xml template",
            )),
        }
    });
}

/// Returns a string unchanged, and any other `value` as SQL.
fn convert_to_text(state: &mut State, value: &Value) -> Result<String> {
    if value.as_str().is_some() || value.downcast_object_ref::<EscapedText>().is_some() {
        return Ok(value.to_string());
    }
    Ok(state
        .apply_filter("sql", std::slice::from_ref(value))?
        .to_string())
}

/// Returns the source SQL `sql` indented by `width`, except inside quotes: a quoted identifier has no
/// escape for a line break.
fn indent_source(sql: &str, width: usize) -> String {
    if !sql.contains('\n') {
        return sql.trim_end().to_owned();
    }
    let mut indented = String::with_capacity(sql.len());
    let mut closing_quote = None;
    let mut characters = sql.trim_end().chars().peekable();
    while let Some(character) = characters.next() {
        indented.push(character);
        match (closing_quote, character) {
            (None, '\n') => indented.push_str(&" ".repeat(width)),
            (None, '[') => closing_quote = Some(']'),
            (None, '`' | '\'') => closing_quote = Some(character),
            (Some(end), _) if end == character => match characters.next_if_eq(&end) {
                Some(doubled) => indented.push(doubled),
                None => closing_quote = None,
            },
            _ => {}
        }
    }
    indented
}

/// Returns `text` as one bash word on one line. The `$'...'` form also avoids shellcheck warnings.
fn quote_shell_word(text: &str) -> String {
    let needs_octal =
        |character: char| character.is_control() || ('\u{2010}'..='\u{202f}').contains(&character);
    if !text.contains(|character| needs_octal(character) || "'\\$`~".contains(character)) {
        return format!("'{text}'");
    }
    let mut word = "$'".to_owned();
    for character in text.replace('\0', "\u{fffd}").chars() {
        match character {
            '\'' | '\\' => word.extend(['\\', character]),
            _ if needs_octal(character) => {
                for byte in character.to_string().bytes() {
                    let _ = write!(word, "\\{byte:03o}");
                }
            }
            _ => word.push(character),
        }
    }
    word + "'"
}

/// Returns a here-document redirection for `text`. It must be last on the command's line.
fn format_heredoc(text: &str) -> String {
    let mut tag = "END".to_owned();
    while text.lines().any(|line| line.trim_start().starts_with(&tag)) {
        tag.push('_');
    }
    format!("<<'{tag}'\n{}\n{tag}", text.trim_end_matches('\n'))
}

fn format_shell_comment(text: &str) -> String {
    format!("# {}", escape_control_characters(text))
}

/// Returns `text` escaped for an element or an attribute. XML 1.0 cannot represent most control
/// characters, so they become U+FFFD.
fn escape_xml(text: &str) -> String {
    let mut xml = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '"' => xml.push_str("&quot;"),
            '\'' => xml.push_str("&apos;"),
            '\t' | '\n' | '\r' => drop(write!(xml, "&#{};", u32::from(character))),
            '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => xml.push('\u{fffd}'),
            _ => xml.push(character),
        }
    }
    xml
}

fn build_error(message: &'static str) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use minijinja::context;

    use super::super::{TemplateSet, values};
    use crate::dialect::Target;

    const SPECIAL_CHARACTERS: &str = "it's \"a\" $(b) `c` \\n <&>\t~é\u{2019}\nEND\n#";

    fn render_source(name: &str, source: &str) -> Result<String, minijinja::Error> {
        let templates = TemplateSet::new(&Target::load("postgres", None).unwrap(), None).unwrap();
        let context = context! { text => SPECIAL_CHARACTERS, name => values::create_name("A b") };
        let renderer = templates.create_renderer();
        renderer.environment.render_named_str(name, source, context)
    }

    #[test]
    fn rejects_values_that_are_not_escaped_for_the_language() {
        for (name, other) in [("a.sh", "xml"), ("a.xml", "shell"), ("a.sql", "shell")] {
            let mut values = vec![
                "text".to_owned(),
                format!("text | {other}"),
                "text | verbatim".to_owned(),
            ];
            if name != "a.sql" {
                values
                    .extend(["name", "text | literal", "get_statement_time()"].map(str::to_owned));
            }
            for value in values {
                assert!(
                    render_source(name, &format!("{{{{ {value} }}}}")).is_err(),
                    "{value} in {name}"
                );
            }
        }
    }

    #[test]
    fn bash_parses_quoted_values_to_the_original_text() {
        let source = "{{ text | shell_comment }}\n\
            {% macro print_word(word) %}printf '%s|' {{ word | shell }}{% endmacro %}\n\
            {{ print_word(text) | verbatim }} {{ name | shell }} {{ get_statement_time() | shell }} {{ 7 }}\n\
            cat {{ text | heredoc }}";
        let script = render_source("a.sh", source).unwrap();
        let output = Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            format!("{SPECIAL_CHARACTERS}|\"A b\"|statement_timestamp()|7|{SPECIAL_CHARACTERS}\n")
        );
    }

    #[test]
    fn does_not_indent_inside_quoted_names() {
        assert_eq!(
            super::indent_source("'[',\n[a]]'\nb],\n`c``\nd`,\ne", 2),
            "'[',\n  [a]]'\nb],\n  `c``\nd`,\n  e"
        );
    }

    #[test]
    fn escapes_xml() {
        assert_eq!(
            render_source("a.xml", "<a>{{ text | xml }}</a>").unwrap(),
            "<a>it&apos;s &quot;a&quot; $(b) `c` \\n &lt;&amp;&gt;&#9;~é\u{2019}&#10;END&#10;#</a>"
        );
    }
}
