//! Converts files to templates, and indexes the embedded files of `templates/`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use include_dir::{Dir, File, include_dir};

use super::part_file::{Signature, split_part_file};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};

/// Templates by their path. The path of a part is `DIRECTORY/parts/NAME.sql`, whichever file defines it.
pub(super) type TemplateMap = BTreeMap<String, Template>;

/// A statement template, or the body of a part.
#[derive(Debug)]
pub(super) struct Template {
    /// The file that defines it, as diagnostics name it.
    pub file: Arc<str>,
    /// The line of `file` on which `text` starts, counted from 1.
    pub first_line: usize,
    pub text: Cow<'static, str>,
    /// Set for a part that a part file defines.
    pub signature: Option<Signature>,
    /// The doc comment of a part that a part file defines.
    pub description: Option<String>,
}

impl Template {
    /// Returns the location in the file of `line` of the template, which is counted from 1.
    pub fn locate_line(&self, line: usize) -> SourceLocation {
        SourceLocation {
            file: Arc::clone(&self.file),
            line: (self.first_line + line - 1) as u64,
        }
    }
}

/// The embedded files of one directory and of its `parts/`. They are split on first use.
#[derive(Default)]
struct BuiltInDirectory {
    files: Vec<(&'static str, &'static File<'static>)>,
    templates: OnceLock<TemplateMap>,
}

static EMBEDDED_FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");
static BUILT_IN_DIRECTORIES: LazyLock<BTreeMap<&str, BuiltInDirectory>> = LazyLock::new(|| {
    let mut directories = BTreeMap::<_, BuiltInDirectory>::new();
    let mut unvisited = vec![&EMBEDDED_FILES];
    while let Some(directory) = unvisited.pop() {
        unvisited.extend(directory.dirs());
        for file in directory.files() {
            let path = file.path().to_str().expect("built-in paths are UTF-8");
            let entry = directories.entry(split_path(path).0).or_default();
            entry.files.push((path, file));
        }
    }
    directories
});

/// Returns the built-in templates of `directory`, or `None` if there is no such directory.
pub(super) fn get_built_in_templates(directory: &str) -> Option<&'static TemplateMap> {
    let directory = BUILT_IN_DIRECTORIES.get(directory)?;
    Some(directory.templates.get_or_init(|| {
        let mut templates = TemplateMap::new();
        for (path, file) in &directory.files {
            let text = file.contents_utf8().expect("built-in templates are UTF-8");
            let file = format!("built-in template {path}").into();
            add_file(&mut templates, path, file, text.into())
                .expect("built-in part files are valid");
        }
        templates
    }))
}

/// Returns the built-in template at `path`.
pub(super) fn find_built_in(path: &str) -> Option<&'static Template> {
    get_built_in_templates(split_path(path).0)?.get(path)
}

/// Returns the built-in directories in sorted order. The first is the root, which is `""`.
pub(super) fn list_built_in_directories() -> impl Iterator<Item = &'static str> {
    BUILT_IN_DIRECTORIES.keys().copied()
}

/// Returns every built-in template with its path. This splits every part file.
pub(super) fn list_built_in_templates() -> impl Iterator<Item = (&'static String, &'static Template)>
{
    (list_built_in_directories().filter_map(get_built_in_templates)).flatten()
}

/// Adds the file at `path` to `templates`: each of its parts if it is a part file, or else its `text`.
pub(super) fn add_file(
    templates: &mut TemplateMap,
    path: &str,
    file: Arc<str>,
    text: Cow<'static, str>,
) -> Result<()> {
    let mut insert = |path: String, template: Template| {
        if let Some(other) = templates.get(&path) {
            let message = format!(
                "template `{path}` is defined in both {} and {}",
                other.file, template.file
            );
            return Err(Diagnostic::new(DiagnosticCode::Template, message)
                .with_hint("delete one of the definitions"));
        }
        templates.insert(path, template);
        Ok(())
    };
    if !is_part_file(path) {
        let template = Template {
            file,
            first_line: 1,
            text,
            signature: None,
            description: None,
        };
        return insert(path.to_owned(), template);
    }
    let parts = split_part_file(&text).map_err(|error| {
        Diagnostic::new(DiagnosticCode::Template, error.message).with_location(SourceLocation {
            file: Arc::clone(&file),
            line: error.line as u64,
        })
    })?;
    for part in parts {
        let part_path = join_path(split_path(path).0, &format_part_name(&part.signature.name));
        let template = Template {
            file: Arc::clone(&file),
            first_line: part.first_line,
            text: part.body.to_owned().into(),
            signature: Some(part.signature),
            description: part.description,
        };
        insert(part_path, template)?;
    }
    Ok(())
}

/// Returns whether `path` is `DIRECTORY/parts.jinja` or `DIRECTORY/parts/SUBJECT.jinja`.
pub(super) fn is_part_file(path: &str) -> bool {
    let (_, name) = split_path(path);
    name == "parts.jinja" || (name.starts_with("parts/") && name.ends_with(".jinja"))
}

/// Returns the directory and the template name of `path`. The name includes any `parts/`.
pub(super) fn split_path(path: &str) -> (&str, &str) {
    let directory = path.rsplit_once('/').map_or("", |(directory, _)| directory);
    let directory = match directory {
        "parts" => "",
        _ => directory.trim_suffix("/parts"),
    };
    (directory, path[directory.len()..].trim_prefix('/'))
}

/// Returns the path of the template `name` in `directory`.
pub(super) fn join_path(directory: &str, name: &str) -> String {
    [directory, if directory.is_empty() { "" } else { "/" }, name].concat()
}

/// Returns the template name of the part `function_name`.
pub(super) fn format_part_name(function_name: &str) -> String {
    ["parts/", function_name, ".sql"].concat()
}

/// Returns the function name of the template `name`, or `None` if it is not a part.
pub(super) fn parse_part_name(name: &str) -> Option<&str> {
    name.strip_prefix("parts/")?.strip_suffix(".sql")
}
