//! Writes generated files to the output directory, and never modifies a user-owned file.

mod file_names;
mod marker;
mod transaction;

use std::path::Path;

pub(crate) use file_names::build_table_paths;
pub(crate) use transaction::OutputTransaction;
pub use transaction::{FileDifference, WriteSummary};

use crate::catalog::TableId;
use crate::diagnostic::Result;

/// The subdirectory of the output directory that contains load jobs.
pub const JOBS_DIRECTORY: &str = "jobs";
/// The subdirectory of the output directory that contains one SQL file per table.
pub const SCHEMA_DIRECTORY: &str = "schema";

/// A file to write to the output directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GeneratedFile {
    /// The path relative to the output directory, with `/` as the separator.
    pub path: String,
    /// The text of the file, without the generated-file marker.
    pub content: String,
    /// Whether the file has execute permission on Unix.
    pub executable: bool,
}

/// Whether to remove previously generated files that the current run does not generate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StaleFilePolicy {
    Remove,
    /// Removes every stale file except the one at this relative path.
    RemoveExcept(&'static str),
    Keep,
}

impl StaleFilePolicy {
    fn should_remove(self, path: &str) -> bool {
        match self {
            Self::Remove => true,
            Self::RemoveExcept(kept_path) => path != kept_path,
            Self::Keep => false,
        }
    }
}

/// Returns whether the file at `path` under `output_directory` has the generated-file marker.
pub(crate) fn is_generated(output_directory: &Path, path: &str) -> bool {
    transaction::is_generated_file(&output_directory.join(path), path)
}

/// Returns the file `schema/SCHEMA/TABLE.sql` for each script.
pub(crate) fn build_schema_files(scripts: Vec<TableScript>) -> Vec<GeneratedFile> {
    let names = file_names::build_script_paths(&scripts);
    let files = names
        .iter()
        .zip(scripts)
        .map(|(name, script)| GeneratedFile {
            path: format!("{SCHEMA_DIRECTORY}/{name}"),
            content: script.sql,
            executable: false,
        });
    files.collect()
}

/// Writes one file per script under `output_directory/schema`, and returns the file counts.
pub(crate) fn write_schema_files(
    output_directory: &Path,
    scripts: Vec<TableScript>,
    stale_policy: StaleFilePolicy,
) -> Result<WriteSummary> {
    let mut transaction = OutputTransaction::open(output_directory)?;
    transaction.sync_directory(SCHEMA_DIRECTORY, &build_schema_files(scripts), stale_policy)?;
    transaction.commit_changes()
}

/// The self-contained SQL script of one table or feed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TableScript {
    /// The table or feed that the script creates.
    pub id: ScriptId,
    /// The target schema.
    pub schema: String,
    /// The name of its main view.
    pub name: String,
    /// The SQL text.
    pub sql: String,
}

/// Identifies the object that a script creates. A feed with a key has one script of each kind.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum ScriptId {
    Table(TableId),
    Feed(TableId),
}
