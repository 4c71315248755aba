//! Collects the tables of one or more databases, and detects missing permissions.

use crate::catalog::{Catalog, SourceKind, Table, TableId};
use crate::connection::endpoint::Endpoint;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::source::ReadResult;

/// Accumulates tables and diagnostics into a `ReadResult`.
#[derive(Default)]
pub struct CatalogCollector {
    tables: Vec<Table>,
    unreadable: Vec<(TableId, Diagnostic)>,
    empty_databases: Vec<Diagnostic>,
    utc_offset_minutes: Option<i32>,
    /// The warnings to include in the result.
    pub warnings: Vec<Diagnostic>,
}

impl CatalogCollector {
    /// Adds the `tables` of `database`. A missing permission yields fewer rows instead of an error,
    /// so an empty database or table is reported, with the statement `grant` as the hint.
    pub fn add_database(
        &mut self,
        server: &Endpoint,
        database: &str,
        tables: Vec<Table>,
        grant: &str,
    ) {
        if !tables.iter().any(is_user_table) {
            let message =
                format!("no user tables in `{database}` on {server} are visible to the login");
            let hint = format!("check the database (--database) and the permissions: {grant}");
            let diagnostic =
                Diagnostic::new(DiagnosticCode::NoVisibleTables, message).with_hint(hint);
            self.empty_databases.push(diagnostic);
        }
        for table in tables {
            if table.columns.is_empty() && is_user_table(&table) {
                let message = format!("{server} lists no columns for {}", table.id);
                let hint = format!("the table is corrupt, or the login needs: {grant}");
                let diagnostic =
                    Diagnostic::new(DiagnosticCode::NoVisibleColumns, message).with_hint(hint);
                self.unreadable.push((table.id, diagnostic));
            } else {
                self.tables.push(table);
            }
        }
    }

    /// Records the first of the server's offsets from UTC, in minutes, that is not zero.
    pub fn record_utc_offsets(&mut self, offsets: &[String]) {
        let mut minutes = offsets.iter().filter_map(|offset| offset.parse().ok());
        self.utc_offset_minutes = minutes.find(|&offset| offset != 0);
    }

    /// Returns the collected tables. An empty database is an error if no database has a user table,
    /// and a warning otherwise.
    pub fn into_result(mut self, kind: SourceKind) -> Result<ReadResult> {
        let has_no_user_tables =
            self.unreadable.is_empty() && !self.tables.iter().any(is_user_table);
        if has_no_user_tables && let Some(empty) = self.empty_databases.first() {
            return Err(empty.clone());
        }
        self.warnings.append(&mut self.empty_databases);
        self.unreadable.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(ReadResult {
            catalog: Catalog {
                utc_offset_minutes: self.utc_offset_minutes,
                ..Catalog::new(kind, self.tables)
            },
            unreadable: self.unreadable,
            warnings: self.warnings,
        })
    }
}

fn is_user_table(table: &Table) -> bool {
    table.internal.is_none()
}

/// Adds a unique index to `table` as its primary key or a unique key. It is skipped if any of
/// `parts` is an expression (`None`) or a column that is not in `table`.
pub fn add_key(table: &mut Table, is_primary: bool, parts: Vec<Option<String>>) {
    let key: Option<Vec<String>> = (parts.into_iter())
        .map(|part| part.filter(|name| table.find_column_index(name).is_some()))
        .collect();
    match key {
        Some(key) if is_primary => table.primary_key = key,
        Some(key) if !key.is_empty() => table.unique_keys.push(key),
        _ => {}
    }
}
