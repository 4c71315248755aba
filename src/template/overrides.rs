//! Reads the user's templates, and rejects those that would have no effect.

use std::collections::BTreeSet;
use std::path::Path;

use walkdir::WalkDir;

use super::embedding::Language;
use super::files::{self, Template, TemplateMap};
use super::part_file::scan_tags;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::text;

/// Returns the templates under `directory`, by their path relative to it.
pub(super) fn read_overrides(directory: &Path, target: &Target) -> Result<TemplateMap> {
    let mut overrides = TemplateMap::new();
    for entry in (WalkDir::new(directory).min_depth(1).follow_links(true)).sort_by_file_name() {
        let entry = entry.map_err(|cause| Diagnostic::from_io("read", directory, cause))?;
        let path = text::format_relative_path(directory, entry.path());
        check_extension(&path, entry.path())?;
        let is_template = path.ends_with(".sql")
            || Language::from_template_name(&path).is_some()
            || files::is_part_file(&path);
        if entry.file_type().is_file() && is_template {
            let text = text::read_file(entry.path())?.replace("\r\n", "\n");
            let file = entry.path().display().to_string().into();
            files::add_file(&mut overrides, &path, file, text.into())?;
        }
    }
    if overrides.is_empty() {
        return Err(build_error(format!(
            "template directory {} contains no .sql, .sh or .xml templates and no parts",
            directory.display()
        )));
    }
    for (path, template) in &overrides {
        let others = (overrides
            .iter()
            .filter(|(other_path, _)| *other_path != path))
        .map(|(_, other)| &*other.text);
        let other_texts = Vec::from_iter(others);
        check_directory(path, template, &other_texts, target)?;
        check_blocks(template, &other_texts)?;
        check_is_used(path, template, &other_texts)?;
    }
    Ok(overrides)
}

/// Fails if the dialect file of `target` names a template directory that does not exist.
pub(super) fn check_target_directories(target: &Target, overrides: &TemplateMap) -> Result<()> {
    let is_missing = |directory: &&String| {
        let prefix = format!("{directory}/");
        files::list_built_in_directories().all(|built_in| built_in != *directory)
            && !overrides.keys().any(|path| path.starts_with(&prefix))
    };
    match target.templates.iter().find(is_missing) {
        Some(directory) => Err(build_error(format!(
            "target `{}` names the template directory `{directory}`, which does not exist",
            target.name
        ))
        .with_hint(format!("create DIR/{directory}, and pass --templates DIR"))),
        None => Ok(()),
    }
}

/// Rejects a file whose `path` equals that of a built-in template except for its extension.
fn check_extension(path: &str, file: &Path) -> Result<()> {
    const WRONG_EXTENSIONS: [&str; 6] = [".SQL", ".hql", ".j2", ".jinja", ".jinja2", ".tmpl"];
    let stem = (WRONG_EXTENSIONS.iter()).find_map(|extension| path.strip_suffix(extension));
    match stem.map(|stem| format!("{}.sql", stem.trim_suffix(".sql"))) {
        Some(expected) if is_built_in(&expected) => Err(build_error(format!(
            "{} overrides no template, because its extension is not .sql",
            file.display()
        ))
        .with_hint(format!("rename it to {expected}"))),
        _ => Ok(()),
    }
}

/// Rejects an override in a directory that no target searches, unless one of `other_texts` names it.
fn check_directory(
    path: &str,
    template: &Template,
    other_texts: &[&str],
    target: &Target,
) -> Result<()> {
    let (directory, _) = files::split_path(path);
    let is_declared = |declared: &String| {
        declared == directory || Some(&**declared) == directory.strip_prefix("jobs/")
    };
    if files::list_built_in_directories().any(|built_in| built_in == directory)
        || (target.templates.iter().chain(&target.jobs.templates)).any(is_declared)
        || other_texts.iter().any(|text| text.contains(path))
    {
        return Ok(());
    }
    let top_level =
        files::list_built_in_directories().filter(|name| !name.is_empty() && !name.contains('/'));
    Err(build_error(format!(
        "{} is in the directory `{directory}`, which no target searches",
        template.file
    ))
    .with_hint(format!(
        "use parts or one of {}, or list it under `templates` in the dialect file",
        text::join_strings(top_level, ", ")
    )))
}

/// Rejects a block that overrides no other block. MiniJinja would ignore it.
fn check_blocks(template: &Template, other_texts: &[&str]) -> Result<()> {
    if scan_tags(&template.text).all(|tag| tag.keyword != Some("extends")) {
        return Ok(());
    }
    let built_in_blocks =
        files::list_built_in_templates().flat_map(|(_, built_in)| list_block_names(&built_in.text));
    let mut known_blocks: BTreeSet<&str> = built_in_blocks.collect();
    known_blocks.extend(other_texts.iter().flat_map(|text| list_block_names(text)));
    match list_block_names(&template.text).find(|block| !known_blocks.contains(block)) {
        Some(block) => Err(build_error(format!(
            "block `{block}` in {} overrides no block",
            template.file
        ))),
        None => Ok(()),
    }
}

fn list_block_names(text: &str) -> impl Iterator<Item = &str> {
    (scan_tags(text).filter(|tag| tag.keyword == Some("block")))
        .filter_map(|tag| tag.content.split_whitespace().next())
}

/// Rejects an override that replaces no built-in template and that none of `other_texts` uses. A
/// misspelled name would otherwise leave the built-in template in effect without an error.
fn check_is_used(path: &str, template: &Template, other_texts: &[&str]) -> Result<()> {
    let (_, name) = files::split_path(path);
    let reference = files::parse_part_name(name).map_or(name.to_owned(), |part| format!("{part}("));
    let is_referenced = |text: &&str| text.contains(&reference) || text.contains(name);
    if is_built_in(path) || other_texts.iter().any(is_referenced) {
        return Ok(());
    }
    let subject = match &template.signature {
        Some(signature) => format!("part `{}` in {}", signature.name, template.file),
        None => template.file.to_string(),
    };
    Err(build_error(format!(
        "{subject} overrides no template, and no other override uses it"
    ))
    .with_hint("`lastrow template list` prints the valid names"))
}

/// Returns whether `path` has the name of a built-in template that it can override. Only an
/// override under `jobs/` can replace a job's template.
fn is_built_in(path: &str) -> bool {
    let (directory, name) = files::split_path(path);
    let is_job_directory = |directory: &str| directory.split('/').next() == Some("jobs");
    files::list_built_in_directories()
        .filter(|built_in| is_job_directory(directory) || !is_job_directory(built_in))
        .any(|built_in| files::find_built_in(&files::join_path(built_in, name)).is_some())
}

fn build_error(message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticCode::Template, message)
}
