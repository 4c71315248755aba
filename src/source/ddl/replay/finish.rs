//! Converts the final replay state into a `ReadResult`.

use std::collections::HashSet;

use rayon::iter::Either;
use rayon::prelude::*;

use super::Replay;
use super::lifecycle::DeferredChange;
use super::tables::{TableEntry, fold_table_id};
use crate::catalog::{Catalog, InternalTableKind, SourceKind, TableId};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::source::ReadResult;
use crate::source::ddl::statement::{Change, IndexKind};

impl Replay {
    /// Returns the catalog, the errors of unreadable tables, and the warnings.
    pub fn finish(mut self) -> ReadResult {
        let mut unknown_table_warnings = Vec::from_iter(
            self.deferred_changes
                .values()
                .filter_map(|c| build_unknown_table_warning(c)),
        );
        unknown_table_warnings.sort_by(|a, b| a.message().cmp(b.message()));
        self.warnings.append(&mut unknown_table_warnings);
        self.warnings.extend(self.assumptions.into_warnings());

        let history_tables: HashSet<TableId> = (self.tables.iter())
            .filter_map(|(id, entry)| {
                let history = entry.builder.as_ref().ok()?.history_table.as_ref()?;
                Some(fold_table_id(&qualify_reference(id, history)))
            })
            .collect();
        let (kind, aliases, scope) = (self.kind, &self.aliases, &self.scope);
        let mut entries: Vec<_> = self.tables.into_entries().collect();
        entries.retain(|(_, entry)| {
            !entry
                .builder
                .as_ref()
                .is_ok_and(|builder| builder.is_sequence)
        });
        let finish_entry = |(id, entry): (TableId, TableEntry)| {
            let builder = match entry.builder {
                Ok(builder) => builder,
                Err(error) => return Either::Right((id.clone(), add_exclude_hint(&id, error))),
            };
            let mut table = builder.finish(|name| {
                let name = fold_table_id(&qualify_reference(&id, name));
                let find_without_database = || aliases.get(&scope.strip_database(name.clone()));
                aliases.get(&name).or_else(find_without_database)
            });
            let key = fold_table_id(&id);
            let is_history = history_tables
                .contains(&key)
                .then_some(InternalTableKind::TemporalHistory);
            table.internal = classify_internal_table(kind, &key)
                .or(table.internal)
                .or(is_history);
            (table.id, table.location) = (id, Some(entry.location));
            Either::Left(table)
        };
        let (tables, mut unreadable): (Vec<_>, Vec<_>) =
            entries.into_par_iter().partition_map(finish_entry);
        unreadable.sort_by(|a, b| a.0.cmp(&b.0));
        ReadResult {
            catalog: Catalog::new(self.kind, tables),
            unreadable,
            warnings: self.warnings,
        }
    }
}

/// Returns `name`, which the SQL Server table `table` refers to, with that table's database and the
/// default schema `dbo`.
fn qualify_reference(table: &TableId, name: &TableId) -> TableId {
    TableId {
        database: table.database.clone(),
        schema: name.schema.clone().or_else(|| Some("dbo".to_owned())),
        name: name.name.clone(),
    }
}

/// Returns `error` with a hint that includes the `--exclude` option for table `id`.
fn add_exclude_hint(id: &TableId, error: Diagnostic) -> Diagnostic {
    let base_hint = (error.hint()).unwrap_or("correct the script, read the live database");
    let hint = format!("{base_hint}, or exclude the table with --exclude '{id}'");
    error.with_hint(hint)
}

/// Returns a warning for `changes` to a table that was never created. Comments and secondary
/// indexes give no warning, because they may apply to a view.
pub fn build_unknown_table_warning(changes: &[DeferredChange]) -> Option<Diagnostic> {
    let is_structural = |change: &Change| match change {
        Change::AddIndex(index) => index.kind == IndexKind::Primary,
        Change::AddColumn(..) | Change::ReplaceColumn(..) | Change::RetypeColumn(_) => true,
        Change::DropColumn(_) | Change::RenameColumn { .. } | Change::Rename(_) => true,
        Change::Move { .. } => true,
        _ => false,
    };
    let first = (changes.iter()).find(|c| c.actions.iter().any(|a| is_structural(&a.change)))?;
    let message = format!(
        "table {} is altered, but no earlier statement creates it",
        first.table
    );
    let warning = Diagnostic::new(DiagnosticCode::UnknownTable, message)
        .with_hint("to include the table, add the script that creates it");
    Some(first.raw_statement.attach_location(warning, 0))
}

/// Returns the category of a system or tool table, or `None` for a user table. `id` must be in
/// lower case.
fn classify_internal_table(kind: SourceKind, id: &TableId) -> Option<InternalTableKind> {
    const CAPTURE_TABLES: [&str; 5] = [
        "captured_columns",
        "change_tables",
        "ddl_history",
        "index_columns",
        "lsn_time_mapping",
    ];
    match (kind, id.schema.as_deref()?, &*id.name) {
        (SourceKind::MySql, "mysql" | "sys" | "information_schema" | "performance_schema", _)
        | (SourceKind::SqlServer, "dbo", "systranschemas") => Some(InternalTableKind::System),
        (SourceKind::SqlServer, "dbo", "sysdiagrams" | "dtproperties") => {
            Some(InternalTableKind::Diagram)
        }
        (SourceKind::SqlServer, "cdc", name) => (name.ends_with("_ct")
            || CAPTURE_TABLES.contains(&name))
        .then_some(InternalTableKind::ChangeDataCapture),
        _ => None,
    }
}
