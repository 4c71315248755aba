//! Parses and validates the `location` of a feed.

use serde::Serialize;

use super::escape_regex_character;
use crate::config::{Config, Located};
use crate::diagnostic::Result;
use crate::dialect::{LocationForm, Target};

/// Hidden files, marker files and the lock files of office programs.
const SKIPPED_PREFIXES: [&str; 3] = [".", "_", "~$"];
/// Editor backups and incomplete transfers.
const SKIPPED_SUFFIXES: [&str; 10] = [
    "~",
    "#",
    ".bak",
    ".orig",
    ".swp",
    ".tmp",
    ".part",
    ".filepart",
    ".crdownload",
    "._COPYING_",
];

/// The directory of a feed's files, and the filters on their names.
#[derive(Debug, Clone, Serialize)]
pub struct Location {
    /// The path or URL of the directory, with a trailing `/`.
    #[serde(rename = "folder")]
    pub directory: String,
    /// A file name, or a pattern with `*` and `?`. `None` selects every file in `directory`.
    pub files: Option<String>,
    /// A file is not read if its name starts with one of these.
    pub skipped_prefixes: Vec<&'static str>,
    /// A file is not read if its name ends with one of these.
    pub skipped_suffixes: Vec<&'static str>,
    /// Matches the path of a file that is not read.
    pub skipped_pattern: String,
    /// The number of components in the path of `directory`.
    pub depth: usize,
}

impl Location {
    /// Returns the parsed `setting`, or an error if `target` cannot read it. The files may be on another host,
    /// so a last component with a wildcard or an extension is assumed to name files.
    pub(crate) fn parse(
        setting: &Located<String>,
        target: &Target,
        config: &Config,
    ) -> Result<Self> {
        let (capabilities, engine) = (&target.feeds, &target.name);
        let build_error = |message: String| config.build_error(setting.line, message);
        if capabilities.locations.is_empty() {
            return Err(build_error(format!(
                "target {engine}, as configured, cannot read text files"
            ))
            .with_hint(
                "use a target that supports feeds, such as hive or trino without --variant",
            ));
        }
        if setting.is_empty() || setting.contains(char::is_control) {
            return Err(build_error(
                "the location is empty or contains a control character, expected a path or a URL"
                    .into(),
            ));
        }
        let (form, path) = match setting.split_once(":/") {
            Some((scheme, rest)) if !scheme.contains('/') => {
                let server = rest.strip_prefix('/').unwrap_or_default();
                let server = server.split('/').next().unwrap_or_default();
                if server
                    .rsplit_once('@')
                    .is_some_and(|(login, _)| login.contains(':'))
                {
                    return Err(build_error("the URL of the location contains a password".into()).with_hint(
                        "remove the password, and configure the credentials in the warehouse",
                    ));
                }
                let path = rest
                    .strip_prefix('/')
                    .map_or(rest, |rest| &rest[server.len()..]);
                (LocationForm::Url, path)
            }
            _ if setting.starts_with('/') => (LocationForm::Absolute, setting.as_str()),
            _ => (LocationForm::Relative, setting.as_str()),
        };
        if !capabilities.locations.contains(&form) {
            let forms = capabilities.locations.iter().map(|form| match form {
                LocationForm::Absolute => "an absolute path",
                LocationForm::Relative => "a relative path",
                LocationForm::Url => "a URL",
            });
            let forms = crate::text::join_strings(forms, " or ");
            return Err(build_error(format!(
                "target {engine} cannot read the location `{setting}`"
            ))
            .with_hint(format!("use {forms} that the warehouse server can access")));
        }
        let last_component = path.rsplit('/').next().unwrap_or_default();
        let is_file_pattern = last_component.contains(['*', '?'])
            || last_component.trim_start_matches('.').contains('.');
        let files = is_file_pattern.then(|| last_component.to_owned());
        if is_file_pattern && capabilities.directories_only {
            return Err(build_error(format!(
                "target {engine} reads only whole directories, but `{last_component}` is a file name or pattern"
            ))
            .with_hint("move the files to a separate directory; if the location is a directory, end it with /"));
        }
        let directory = match &setting[..setting.len() - files.as_ref().map_or(0, String::len)] {
            "" => "./".to_owned(),
            directory if directory.ends_with('/') => directory.to_owned(),
            directory => format!("{directory}/"),
        };
        if directory.contains(['*', '?']) {
            return Err(build_error(format!(
                "the directory `{directory}` contains * or ?, which are allowed only in the last component of a location"
            )));
        }
        // A suffix is not skipped if `files` ends with it.
        let mut skipped_suffixes = Vec::from(SKIPPED_SUFFIXES);
        skipped_suffixes
            .retain(|suffix| !files.as_ref().is_some_and(|name| name.ends_with(suffix)));
        let skipped_pattern = format!(
            "/(?:{})[^/]*$|(?:{})$",
            build_alternation(&SKIPPED_PREFIXES),
            build_alternation(&skipped_suffixes)
        );
        let directory_path = &path[..path.len() - files.as_ref().map_or(0, String::len)];
        let depth = (directory_path.split('/')).fold(0_usize, |depth, component| match component {
            "" | "." => depth,
            ".." => depth.saturating_sub(1),
            _ => depth + 1,
        });
        Ok(Self {
            directory,
            files,
            skipped_prefixes: Vec::from(SKIPPED_PREFIXES),
            skipped_suffixes,
            skipped_pattern,
            depth,
        })
    }
}

/// Returns a pattern that matches any of `texts`, also as Hadoop encodes it in a URL.
fn build_alternation(texts: &[&str]) -> String {
    let patterns =
        (texts.iter()).map(|text| String::from_iter(text.chars().map(escape_regex_character)));
    crate::text::join_strings(patterns, "|").replace('#', "#|%23")
}
