//! Describes the template that each name resolves to, for `lastrow template`.

use super::files::{self, Template};
use super::registry::Registry;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use crate::text;

/// The template that a name resolves to.
#[derive(Debug, Clone)]
pub struct ResolvedTemplate {
    /// The name that templates use, such as `latest_view.sql` or `parts/is_live.sql`.
    pub name: String,
    /// The path under the override directory at which a file replaces it.
    pub override_path: String,
    /// Where its text starts.
    pub location: SourceLocation,
    /// The name and parameters of a part, if it or the part that it overrides declares them.
    pub signature: Option<String>,
    /// The doc comment of a part.
    pub description: Option<String>,
    pub text: String,
}

impl ResolvedTemplate {
    /// Returns the text of an override that has the same output, with a comment that describes it.
    pub fn format_override(&self) -> String {
        let title = self.signature.as_ref().unwrap_or(&self.name);
        let source = format!("Source: {}", self.location);
        let usage = format!(
            "To override it, save this text as {} in the directory of --templates.",
            self.override_path
        );
        let lines = ([title].into_iter().chain(&self.description)).chain([&source, &usage]);
        let heading = text::join_strings(lines, "\n   ").replace("#}", "# }");
        let needs_newline = !self.text.is_empty() && !self.text.ends_with('\n');
        let newline = if needs_newline { "\n" } else { "" };
        format!("{{# {heading} #}}\n{}{newline}", self.text)
    }
}

/// Returns the templates on the search path of `registry` and those in `other_directories`, with
/// the parts last.
pub(super) fn list_templates(
    registry: &Registry,
    other_directories: &[&str],
) -> Vec<ResolvedTemplate> {
    let mut names = registry.list_names();
    for directory in other_directories {
        names.extend(registry.list_paths(directory));
    }
    let resolved = (names.into_iter()).filter_map(|name| describe_template(registry, name));
    let mut templates = Vec::from_iter(resolved);
    templates.sort_by_key(|template| files::parse_part_name(&template.name).is_some());
    templates
}

/// Returns the template `name`, which can omit `parts/` and `.sql`.
pub(super) fn find_template(registry: &Registry, name: &str) -> Result<ResolvedTemplate> {
    let stem = name.trim_suffix(".sql");
    let candidates = [
        name.to_owned(),
        format!("{stem}.sql"),
        files::format_part_name(stem),
    ];
    let found = (candidates.iter()).find_map(|candidate| describe_template(registry, candidate));
    found.ok_or_else(|| {
        let similar = (registry.list_names().into_iter()).filter(|other| other.contains(stem));
        let hint = match text::join_strings(similar, ", ").as_str() {
            "" => "`lastrow template list` prints the valid names".to_owned(),
            similar => format!("similar names: {similar}"),
        };
        let message = format!("the target has no template or part named `{name}`");
        Diagnostic::new(DiagnosticCode::Template, message).with_hint(hint)
    })
}

fn describe_template(registry: &Registry, name: &str) -> Option<ResolvedTemplate> {
    let (path, template) = registry.resolve_name(name)?;
    // An override or a target's definition can omit what the definitions that it hides declare.
    let (_, base_name) = files::split_path(&path);
    let hidden = (registry.search_path.iter())
        .filter_map(|directory| files::find_built_in(&files::join_path(directory, base_name)));
    let mut definitions: Vec<&Template> = vec![template];
    for definition in hidden {
        definitions.push(definition);
    }
    let signature = (definitions.iter()).find_map(|definition| definition.signature.as_ref());
    Some(ResolvedTemplate {
        name: name.to_owned(),
        location: template.locate_line(1),
        signature: signature.map(|signature| signature.text.clone()),
        description: (definitions.iter()).find_map(|definition| definition.description.clone()),
        text: template.text.to_string(),
        override_path: path,
    })
}
