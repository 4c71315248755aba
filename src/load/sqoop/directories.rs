//! Resolves and validates each table's directories on the cluster.

use serde::Serialize;

use super::{Imports, TableContext};
use crate::config::Located;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::feed::Location;

const DEFAULT_DIRECTORY: &str = "/data/lastrow";
const PLACEHOLDERS: [&str; 3] = ["{schema}", "{table}", "{source_table}"];

/// The directories of one imported table. None has a trailing `/`.
#[derive(Debug, Clone, Serialize)]
pub struct ImportDirectories {
    /// The directory in which the scripts store the table's state.
    #[serde(rename = "own")]
    pub state: String,
    /// The external table's location: `state`, unless an existing Sqoop job writes the files.
    pub files: String,
    /// The directory for archived files.
    pub archive: String,
}

impl TableContext<'_> {
    /// Returns the table's directories. `path` is its `schema/table`.
    pub(super) fn resolve_directories(&self, path: &str) -> Result<ImportDirectories> {
        let expand = |setting: Option<_>| {
            setting
                .map(|setting| self.expand_directory(setting, path))
                .transpose()
        };
        let state = expand(self.get_setting(|sqoop| sqoop.directory.as_ref()))?
            .unwrap_or_else(|| format!("{DEFAULT_DIRECTORY}/{path}"));
        // An existing job's directory is used as it is, without the table's path appended.
        let existing = self.get_setting(|sqoop| Some(&sqoop.existing.as_ref()?.directory));
        let existing = existing.map(|(directory, _)| (directory, true));
        Ok(ImportDirectories {
            files: expand(existing)?.unwrap_or_else(|| state.clone()),
            // Hive ignores a directory whose name starts with an underscore.
            archive: expand(self.get_setting(|sqoop| sqoop.archive.as_ref()))?
                .unwrap_or_else(|| format!("{state}/_archive")),
            state,
        })
    }

    /// Returns the `configured` directory with its placeholders expanded. If it has none and the
    /// rule is for several tables (`is_exact_match` is false), `path` is appended.
    fn expand_directory(
        &self,
        (configured, is_exact_match): (&Located<String>, bool),
        path: &str,
    ) -> Result<String> {
        let (schema, table) = path.split_once('/').unwrap_or_default();
        let mut directory = configured.trim_end_matches('/').to_owned();
        if !is_exact_match && !PLACEHOLDERS.iter().any(|name| directory.contains(name)) {
            directory = format!("{directory}/{path}");
        }
        for (name, value) in PLACEHOLDERS
            .iter()
            .zip([schema, table, &self.source.id.name])
        {
            directory = directory.replace(name, value);
        }
        let located = Located {
            value: format!("{directory}/"),
            line: configured.line,
        };
        Location::parse(&located, self.target, self.config)?;
        let is_root = directory.is_empty() || configured.is_empty();
        let has_dot_segment = directory
            .split('/')
            .any(|segment| segment == "." || segment == "..");
        if is_root || has_dot_segment || directory.contains(['{', '}', '[', ']', '\\']) {
            let reason = format!("has the invalid Sqoop directory `{configured}`");
            return Err(self.build_error(configured.line, &reason).with_hint(
                "use a path below the root without `.`, `..`, brackets or backslashes; it may contain the placeholders {schema}, {table} and {source_table}",
            ));
        }
        Ok(directory)
    }
}

/// Fails if one directory of `imports` contains another. Hive would read one table's files as
/// another's, or read archived files again.
pub(super) fn check_disjoint(imports: &Imports) -> Result<()> {
    let mut directories_in_use = Vec::new();
    for (table, import) in imports {
        let ImportDirectories {
            state,
            files,
            archive,
        } = &import.directories;
        let is_hidden = archive.starts_with(&format!("{state}/_"));
        let directories = [
            (state, true),
            (files, files != state),
            (archive, import.is_dimension() && !is_hidden),
        ];
        let directories = directories
            .into_iter()
            .filter(|(_, is_checked)| *is_checked);
        directories_in_use
            .extend(directories.map(|(directory, _)| (format!("{directory}/"), table)));
    }
    directories_in_use.sort();
    match directories_in_use
        .windows(2)
        .find(|pair| pair[1].0.starts_with(&pair[0].0))
    {
        Some([(outer, outer_table), (inner, inner_table)]) => {
            let message = format!(
                "directory {outer} of table {outer_table} contains directory {inner} of table {inner_table}"
            );
            Err(Diagnostic::new(DiagnosticCode::Config, message)
                .with_hint("give each table and each archive a directory that contains no other"))
        }
        _ => Ok(()),
    }
}
