//! Reads and validates the migrations directory. Each generated migration ends in a trailer of
//! comments that records its predecessor and the scripts that it covers.
//!
//! The trailer is a stored format: lines may be added, but existing lines must keep their meaning.

use std::fmt::Write;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::lockfile::REDO_HINT;
use crate::text;

/// The directory of migrations, relative to the output directory.
pub(super) const MIGRATIONS_DIRECTORY: &str = "migrations";
const TRAILER_MARKER: &str = "\n-- lastrow reads the rest of this file.\n";
const CHECKSUM_PREFIX: &str = "-- checksum ";

/// The file name and trailer of one generated migration.
#[derive(Debug, Clone, Default)]
pub(super) struct MigrationRecord {
    /// The version number in the file name.
    pub number: u64,
    /// The name of the file, such as `V0001__initial.sql`.
    pub file_name: String,
    /// A digest of `previous_id`, `new_lock_digest` and `script_digests`.
    pub id: String,
    /// The id of the previous migration. Empty for the first migration.
    pub previous_id: String,
    /// The digest of the lock file before the migration.
    pub old_lock_digest: String,
    /// The digest of the lock file after the migration.
    pub new_lock_digest: String,
    /// The digest of the file's text before the checksum line.
    pub checksum: String,
    /// The path and digest of each file under `schema/` that the migration applies to the
    /// warehouse.
    pub script_digests: Vec<(String, String)>,
}

/// The generated migrations of a project.
#[derive(Debug, Default)]
pub(super) struct MigrationHistory {
    /// The migrations, in version order.
    pub records: Vec<MigrationRecord>,
    /// The highest version number of a user-written migration.
    max_user_number: u64,
    /// An error for each duplicate, edited or missing migration.
    pub errors: Vec<Diagnostic>,
}

impl MigrationRecord {
    /// Returns `sql` with this record's trailer appended, and sets `checksum`.
    pub(super) fn append_trailer(&mut self, mut sql: String) -> String {
        sql.push_str(TRAILER_MARKER);
        for (path, digest) in &self.script_digests {
            let _ = writeln!(sql, "-- wrote {path} {digest}");
        }
        let _ = writeln!(
            sql,
            "-- lock {} {}",
            self.old_lock_digest, self.new_lock_digest
        );
        let _ = writeln!(
            sql,
            "{}",
            format!("-- id {} {}", self.id, self.previous_id).trim_end()
        );
        self.checksum = text::compute_digest(&sql);
        sql + CHECKSUM_PREFIX + &self.checksum + "\n"
    }

    /// Returns the record in the trailer of `text` and whether its checksum matches, or `None` for
    /// a user-written migration, which has no trailer.
    fn parse_trailer(text: &str) -> Option<(Self, bool)> {
        let mut record = Self::default();
        for line in text.rsplit_once(TRAILER_MARKER)?.1.lines() {
            match Vec::from_iter(line.split_whitespace().map(str::to_owned)).as_mut_slice() {
                [_, keyword, path, digest] if keyword == "wrote" => {
                    record.script_digests.push((path.clone(), digest.clone()))
                }
                [_, keyword, old, new] if keyword == "lock" => {
                    (record.old_lock_digest, record.new_lock_digest) = (old.clone(), new.clone())
                }
                [_, keyword, id, previous_id @ ..] if keyword == "id" => {
                    (record.id, record.previous_id) = (id.clone(), previous_id.concat());
                }
                _ => {}
            }
        }
        let (checksummed_text, checksum) = text.rsplit_once(CHECKSUM_PREFIX).unwrap_or_default();
        record.checksum = text::compute_digest(checksummed_text);
        let is_intact = checksum.trim_end() == record.checksum;
        Some((record, is_intact))
    }
}

impl MigrationHistory {
    /// Returns the validated history of the migrations under `output_directory`.
    pub(super) fn read_directory(output_directory: &Path) -> Result<Self> {
        let directory = output_directory.join(MIGRATIONS_DIRECTORY);
        let entries = match fs::read_dir(&directory)
            .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
        {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries.map_err(|cause| Diagnostic::from_io("read", &directory, cause))?,
        };
        let names = entries
            .iter()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut files: Vec<_> = names
            .filter_map(|name| Some((parse_version_number(&name)?, name)))
            .collect();
        files.sort();
        let mut history = Self::default();
        for pair in files.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            let message = format!(
                "{}/{} and {} have the same number, {}",
                MIGRATIONS_DIRECTORY, pair[0].1, pair[1].1, pair[0].0
            );
            (history.errors).push(
                Diagnostic::new(DiagnosticCode::DuplicateMigration, message).with_hint(REDO_HINT),
            );
        }
        for (number, name) in files {
            let text = text::read_file(&directory.join(&name))?;
            let text = if text.contains('\r') {
                text.replace("\r\n", "\n")
            } else {
                text
            };
            match MigrationRecord::parse_trailer(&text) {
                Some((record, is_intact)) => history.add_record(
                    MigrationRecord {
                        number,
                        file_name: name,
                        ..record
                    },
                    is_intact,
                ),
                None => history.max_user_number = number,
            }
        }
        Ok(history)
    }

    fn add_record(&mut self, record: MigrationRecord, is_intact: bool) {
        let path = format!("{}/{}", MIGRATIONS_DIRECTORY, record.file_name);
        if !is_intact {
            let error = Diagnostic::new(
                DiagnosticCode::EditedMigration,
                format!(
                    "{path} has been edited: its text does not match the checksum in its trailer"
                ),
            );
            self.errors.push(error.with_hint(
                "restore the file, since a warehouse may have applied it; put custom SQL in a separate migration",
            ));
        } else if self.errors.is_empty() && record.previous_id != self.get_last_id() {
            let message = format!(
                "{path} does not follow the previous migration: it expects the id {:?}, found {:?}",
                record.previous_id,
                self.get_last_id()
            );
            let hint = format!("restore any missing migration; after a merge, {REDO_HINT}");
            (self.errors)
                .push(Diagnostic::new(DiagnosticCode::MissingMigration, message).with_hint(hint));
        }
        self.records.push(record);
    }

    /// Returns the id of the last generated migration, or `""` if there is none.
    pub(super) fn get_last_id(&self) -> &str {
        self.records.last().map_or("", |record| &record.id)
    }

    /// Returns the next version number, which follows all generated and user-written migrations.
    pub(super) fn get_next_number(&self) -> u64 {
        let max_generated_number = self.records.last().map_or(0, |record| record.number);
        max_generated_number.max(self.max_user_number) + 1
    }
}

/// Returns the version number in the file name `name`: 12 for `V0012__name.sql`.
fn parse_version_number(name: &str) -> Option<u64> {
    let (digits, _) = name.strip_circumfix('V', ".sql")?.split_once("__")?;
    digits
        .parse()
        .ok()
        .filter(|number| *number < i64::MAX as u64)
}
