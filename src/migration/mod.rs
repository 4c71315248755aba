//! Maintains a project's output directory: `schema/`, the numbered migrations and the lock file.
//!
//! The migration is written first, then the lock file, then the other files. In that order, the
//! next run can complete an interrupted one.

mod actions;
mod copy;
mod history;
mod render;
mod report;

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

pub use crate::diff::{SchemaChange, Severity};
pub use report::Report;

use crate::catalog::Catalog;
use crate::config::Config;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::diff::{self, Diff, DiffOptions};
use crate::lockfile::{LOCK_FILE, Lock, REDO_HINT, format_lock_file, read_lock_for};
use crate::output::{
    self, FileDifference, GeneratedFile, OutputTransaction, SCHEMA_DIRECTORY, ScriptId,
    StaleFilePolicy,
};
use crate::plan::Plan;
use crate::render::Renderer;
use crate::text;
use history::{MigrationHistory, MigrationRecord};
use render::MigrationId;

/// An open output directory. Other runs block on its lock until this value is dropped.
#[derive(Debug)]
pub(crate) struct MigrationDirectory {
    path: PathBuf,
    transaction: OutputTransaction,
    lock: Lock,
    history: MigrationHistory,
}

/// The options of `migrate` and `check`.
#[derive(Debug, Clone, Default)]
pub struct MigrationOptions {
    /// Confirms that a large share of the source's tables or columns was dropped.
    pub accept_drops: bool,
    /// The description that follows the version number in the migration's file name.
    pub name: Option<String>,
}

/// Pending changes to the output directory. Nothing is written until `write` is called.
#[derive(Debug)]
pub(crate) struct PendingUpdate {
    pub report: Report,
    transaction: OutputTransaction,
}

impl MigrationDirectory {
    /// Locks `output_directory`, and returns it with its lock file and migrations loaded.
    pub fn open(output_directory: &Path, target: &Target) -> Result<Self> {
        let transaction = OutputTransaction::open(output_directory)?;
        let (lock, history) = rayon::join(
            || read_lock_for(output_directory, target),
            || MigrationHistory::read_directory(output_directory),
        );
        Ok(Self {
            path: output_directory.to_owned(),
            transaction,
            lock: lock?,
            history: history?,
        })
    }

    /// Returns the lock file to plan against. It is empty before the first migration.
    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    /// Returns the migration and the file changes that `plan` requires.
    pub fn prepare_update(
        mut self,
        plan: &Plan,
        catalog: &Catalog,
        config: &Config,
        renderer: &Renderer,
        options: &MigrationOptions,
    ) -> Result<PendingUpdate> {
        let target = &*renderer.templates.target;
        let diff_options = DiffOptions {
            not_renamed: config.not_renamed,
            accept_drops: options.accept_drops,
        };
        let old_lock_digest = self.lock.compute_digest();
        let unrecorded = self.pop_unrecorded_migration(&old_lock_digest);
        let scripts = renderer.render_scripts(plan)?;
        let ids: Vec<_> = scripts.iter().map(|script| script.id.clone()).collect();
        let files = output::build_schema_files(scripts);
        let scripts: Vec<_> = (ids, &files)
            .into_par_iter()
            .map(|(id, file)| (id, file, text::compute_digest(&file.content)))
            .collect();
        let applied_digests: HashMap<_, _> = (self
            .history
            .records
            .iter()
            .flat_map(|record| &record.script_digests))
        .map(|(path, digest)| (path, digest))
        .collect();
        let changed = scripts
            .iter()
            .filter(|(_, file, digest)| applied_digests.get(&file.path) != Some(&digest));
        let mut changed: HashSet<_> = changed.map(|(id, ..)| id.clone()).collect();
        let diff = diff::compute_diff(&self.lock, plan, catalog, target, &changed, diff_options);
        changed.extend(
            diff.table_changes
                .iter()
                .map(|change| ScriptId::Table(change.table.source.clone())),
        );
        let pending = scripts.iter().filter(|(id, ..)| changed.contains(id));
        let mut report = Report {
            errors: [
                std::mem::take(&mut self.history.errors),
                diff.ambiguities.clone(),
            ]
            .concat(),
            ..Report::default()
        };
        let mut next_migration = None;
        if report.errors.is_empty() && !diff.schema_changes.is_empty() {
            let record = MigrationRecord {
                old_lock_digest,
                new_lock_digest: diff.lock.compute_digest(),
                script_digests: pending
                    .clone()
                    .map(|(_, file, digest)| (file.path.clone(), digest.clone()))
                    .collect(),
                ..MigrationRecord::default()
            };
            let feeds = pending.filter(|(id, ..)| matches!(id, ScriptId::Feed(_)));
            let feeds: Vec<_> = feeds.map(|(_, file, _)| &*file.content).collect();
            if record.old_lock_digest != record.new_lock_digest || !record.script_digests.is_empty()
            {
                next_migration =
                    Some(self.build_migration(plan, &diff, &feeds, record, renderer, options)?);
            }
        }
        let path = |record: &MigrationRecord| {
            format!("{}/{}", history::MIGRATIONS_DIRECTORY, record.file_name)
        };
        match (next_migration, unrecorded) {
            (Some((record, _)), Some(existing)) if record.checksum == existing.checksum => {
                report.migration_path = Some(path(&existing))
            }
            (_, Some(existing)) => report
                .errors
                .insert(0, build_unrecorded_migration_error(&path(&existing))),
            (Some((record, sql)), None) => self
                .transaction
                .add_unmarked_file(report.migration_path.insert(path(&record)), sql)?,
            (None, None) => {}
        }
        if !diff.schema_changes.is_empty() {
            (self.transaction)
                .add_unmarked_file(LOCK_FILE, format_lock_file(&diff.lock, &target.engine))?;
        }
        report.schema_changes = diff.schema_changes;
        let mut update = PendingUpdate {
            report,
            transaction: self.transaction,
        };
        update.set_directory(SCHEMA_DIRECTORY, &files, StaleFilePolicy::Remove)?;
        Ok(update)
    }

    /// Returns the statement that marks the existing migrations as applied in a new warehouse. It
    /// is empty unless those migrations produce `plan`.
    pub fn render_baseline(
        self,
        plan: &Plan,
        catalog: &Catalog,
        config: &Config,
        renderer: &Renderer,
    ) -> Result<String> {
        let migration_id = self
            .history
            .records
            .last()
            .map(|last| self.build_migration_id(last, None));
        let report = self
            .prepare_update(
                plan,
                catalog,
                config,
                renderer,
                &MigrationOptions::default(),
            )?
            .report;
        match migration_id.filter(|_| report.migration_path.is_none() && report.errors.is_empty()) {
            Some(migration_id) => render::render_baseline(&renderer.templates, &migration_id),
            None => Ok(String::new()),
        }
    }

    /// Removes and returns the last migration if the lock file, whose digest is `lock_digest`, does
    /// not include it yet. Records an error if the lock file does not match the remaining history.
    fn pop_unrecorded_migration(&mut self, lock_digest: &str) -> Option<MigrationRecord> {
        let MigrationHistory {
            records,
            errors: problems,
            ..
        } = &mut self.history;
        let unrecorded = records.pop_if(|record| {
            record.new_lock_digest != lock_digest && record.old_lock_digest == lock_digest
        });
        let expected_digest = records
            .last()
            .map_or(Lock::default().compute_digest(), |record| {
                record.new_lock_digest.clone()
            });
        if problems.is_empty() && expected_digest != lock_digest {
            let path = self.path.join(LOCK_FILE);
            let message = format!(
                "{} has the digest {lock_digest}, but the last migration expects {expected_digest}",
                path.display()
            );
            let hint = format!(
                "restore the lock file and the migrations from version control; after a merge, {REDO_HINT}"
            );
            problems.push(Diagnostic::new(DiagnosticCode::LockMismatch, message).with_hint(hint));
        }
        unrecorded
    }

    fn build_migration(
        &self,
        plan: &Plan,
        diff: &Diff<'_>,
        scripts: &[&str],
        mut record: MigrationRecord,
        renderer: &Renderer,
        options: &MigrationOptions,
    ) -> Result<(MigrationRecord, String)> {
        record.number = self.history.get_next_number();
        record.previous_id = self.history.get_last_id().to_owned();
        let digests = record.script_digests.iter().map(|(_, digest)| digest);
        record.id = text::compute_digest(text::join_strings(
            [&record.previous_id, &record.new_lock_digest]
                .into_iter()
                .chain(digests),
            " ",
        ));
        let description =
            options
                .name
                .clone()
                .unwrap_or_else(|| match record.previous_id.is_empty() {
                    true => "initial".to_owned(),
                    false => describe_diff(diff),
                });
        record.file_name = format!("V{:04}__{}.sql", record.number, slugify_name(&description));
        let sql = render::render_migration(
            &renderer.templates,
            plan,
            diff,
            scripts,
            &self.build_migration_id(&record, self.history.records.last()),
        )?;
        let sql = record.append_trailer(sql);
        Ok((record, sql))
    }

    fn build_migration_id(
        &self,
        record: &MigrationRecord,
        previous: Option<&MigrationRecord>,
    ) -> MigrationId {
        MigrationId {
            project_id: self.history.records.first().unwrap_or(record).id.clone(),
            number: record.number,
            id: record.id.clone(),
            previous: previous.map(|previous| (previous.number, previous.id.clone())),
        }
    }
}

impl PendingUpdate {
    /// Adds `files` to the update. They are all the files that lastrow generates under `directory`.
    pub fn set_directory(
        &mut self,
        directory: &str,
        files: &[GeneratedFile],
        stale: StaleFilePolicy,
    ) -> Result<()> {
        self.transaction.sync_directory(directory, files, stale)?;
        let is_generated =
            |path: &str| path != LOCK_FILE && !path.starts_with(history::MIGRATIONS_DIRECTORY);
        let differences = self
            .transaction
            .iter_differences()
            .filter(|(path, _)| is_generated(path));
        let differences: Vec<(String, FileDifference)> = differences
            .map(|(path, difference)| (path.to_owned(), difference))
            .collect();
        self.report.outdated_files = differences;
        Ok(())
    }

    /// Writes the files, and returns the report.
    pub fn write_files(self) -> Result<Report> {
        self.transaction.commit_changes()?;
        Ok(self.report)
    }
}

fn build_unrecorded_migration_error(path: &str) -> Diagnostic {
    let message = format!("migration {path} is not recorded in the lock file");
    Diagnostic::new(DiagnosticCode::LockMismatch, message).with_hint(
        "delete the migration if no warehouse has applied it; otherwise restore the lock file that was written with it",
    )
}

/// Returns a default migration name: `add-column sales.order.note`, `change sales.order` or `change
/// 3 tables`.
fn describe_diff(diff: &Diff<'_>) -> String {
    let mut tables: Vec<_> = diff
        .schema_changes
        .iter()
        .map(|change| &change.table)
        .collect();
    tables.dedup();
    match (&diff.schema_changes[..], &tables[..]) {
        ([change], _) => format!("{} {}", change.kind, change.format_object_name()),
        (_, [table]) => format!("change {table}"),
        _ => format!("change {} tables", tables.len()),
    }
}

/// Returns `name` as lower-case ASCII words joined by `_`, or `change` if it has no words.
fn slugify_name(name: &str) -> String {
    const MAX_NAME_BYTES: usize = 80;
    let ascii = deunicode::deunicode(name).to_lowercase();
    let words = ascii
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    match text::truncate_bytes(&text::join_strings(words, "_"), MAX_NAME_BYTES) {
        "" => "change".to_owned(),
        words => words.to_owned(),
    }
}
