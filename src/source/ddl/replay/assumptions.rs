//! Tracks drops, renames and type changes that are assumed to run under an unknown condition.
//!
//! Each is reported at the end, unless a later statement makes the result independent of the
//! condition.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::builder::TableBuilder;
use super::tables::fold_table_id;
use crate::catalog::TableId;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::source::ddl::split::RawStatement;
use crate::source::ddl::statement::{Action, Change, DataType};

/// The pending warnings, keyed by lower-case table and column name. The column `None` means the
/// table itself.
#[derive(Default)]
pub struct Assumptions {
    warnings: HashMap<TableId, BTreeMap<Option<String>, Diagnostic>>,
    /// The tables and columns that were created under an unknown condition.
    assumed_objects: HashSet<(TableId, Option<String>)>,
}

/// The columns that a statement names, with their types before the statement.
pub type PreviousColumnTypes = Vec<(String, Option<DataType>)>;

impl Assumptions {
    /// Discards the warnings for `table`, which was recreated or unconditionally dropped.
    pub fn clear_warnings(&mut self, table: &TableId) {
        if !self.warnings.is_empty() {
            self.warnings.remove(&fold_table_id(table));
        }
    }

    /// Records that `table` is assumed to be removed. `operation` is `dropped` or `renamed`.
    pub fn record_table_removal(
        &mut self,
        table: &TableId,
        operation: &str,
        raw_statement: &RawStatement,
    ) {
        let warning = (
            None,
            create_assumption_warning(&format!("table {table} is {operation}"), raw_statement),
        );
        self.warnings
            .insert(fold_table_id(table), BTreeMap::from([warning]));
    }

    /// Moves the warnings of table `from` to table `to`.
    pub fn move_warnings(&mut self, from: &TableId, to: &TableId) {
        let columns = self.warnings.remove(&fold_table_id(from));
        self.clear_warnings(to);
        self.warnings
            .extend(columns.map(|columns| (fold_table_id(to), columns)));
    }

    /// Returns whether `table`, or its `column` if given, was created under an unknown condition.
    pub fn is_assumed(&self, table: &TableId, column: Option<&str>) -> bool {
        (self.assumed_objects).contains(&(fold_table_id(table), column.map(str::to_lowercase)))
    }

    /// Records whether `table`, or its `column` if given, was created under an unknown condition.
    pub fn set_assumed(&mut self, table: &TableId, column: Option<&str>, is_assumed: bool) {
        let get_key = || (fold_table_id(table), column.map(str::to_lowercase));
        if is_assumed {
            self.assumed_objects.insert(get_key());
        } else if !self.assumed_objects.is_empty() {
            self.assumed_objects.remove(&get_key());
        }
    }

    /// Records the columns that `actions` add under an unknown condition. Returns a warning if
    /// another such statement has added one of them with a different type.
    pub fn check_added_columns(
        &mut self,
        table: &TableId,
        actions: &[Action],
        builder: &TableBuilder,
        raw_statement: &RawStatement,
    ) -> Option<Diagnostic> {
        let mut warning = None;
        for action in actions {
            let Change::AddColumn(column, _) = &action.change else {
                continue;
            };
            if !builder.has_column(&column.name) {
                self.set_assumed(table, Some(&column.name), true);
            } else if self.is_assumed(table, Some(&column.name))
                && builder.has_type_conflict(column)
            {
                warning = Some(create_conflict_warning(
                    &format!("{table}.{}", column.name),
                    raw_statement,
                ));
            }
        }
        warning
    }

    /// Returns whether no warning is pending.
    pub fn is_empty(&self) -> bool {
        self.warnings.is_empty()
    }

    /// Updates the warnings for the columns whose type in `current` differs from `previous_types`.
    /// `uncertain_statement` is `Some` if it is unknown whether the statement runs.
    pub fn record_column_changes(
        &mut self,
        table: &TableId,
        previous_types: PreviousColumnTypes,
        current: &TableBuilder,
        uncertain_statement: Option<&RawStatement>,
    ) {
        for (column, old) in previous_types {
            let new = current.get_column_type(&column);
            if old.as_ref() == new {
                continue;
            }
            let key = Some(column.to_lowercase());
            if let Some(raw_statement) = uncertain_statement.filter(|_| old.is_some()) {
                let operation = new.map_or("dropped or renamed", |_| "retyped");
                let warning = create_assumption_warning(
                    &format!("column {table}.{column} is {operation}"),
                    raw_statement,
                );
                self.warnings
                    .entry(fold_table_id(table))
                    .or_default()
                    .insert(key, warning);
            } else if let Some(columns) = self.warnings.get_mut(&fold_table_id(table)) {
                columns.remove(&key);
            }
        }
    }

    /// Returns the pending warnings, sorted by location.
    pub fn into_warnings(self) -> Vec<Diagnostic> {
        let mut warnings =
            Vec::from_iter(self.warnings.into_values().flat_map(BTreeMap::into_values));
        warnings.sort_by_cached_key(|warning| {
            let location = warning
                .location()
                .map(|location| (location.file.clone(), location.line));
            (location, warning.message().to_owned())
        });
        warnings
    }
}

/// Returns the current type of each column that `actions` name.
pub fn list_column_types(actions: &[Action], builder: &TableBuilder) -> PreviousColumnTypes {
    let names = actions.iter().flat_map(|action| match &action.change {
        Change::AddColumn(new, _) | Change::RetypeColumn(new) => vec![&new.name],
        Change::ReplaceColumn(old, new, _) => vec![old, &new.name],
        Change::RenameColumn { from, to } => vec![from, to],
        Change::DropColumn(name) => vec![name],
        _ => Vec::new(),
    });
    let with_type = |name: &String| (name.clone(), builder.get_column_type(name).cloned());
    names.map(with_type).collect()
}

/// Returns the warning for an `object` with two definitions under unknown conditions.
pub fn create_conflict_warning(object: &str, raw_statement: &RawStatement) -> Diagnostic {
    let message = format!(
        "{object} has two definitions, under conditions that cannot be evaluated without a server"
    );
    let warning = Diagnostic::new(DiagnosticCode::GuessedCondition, message).with_hint(
        "the first definition is used; if the server uses this one, read the live database",
    );
    raw_statement.attach_location(warning, 0)
}

fn create_assumption_warning(description: &str, raw_statement: &RawStatement) -> Diagnostic {
    let message =
        format!("{description} under a condition that cannot be evaluated without a server");
    let warning = Diagnostic::new(DiagnosticCode::GuessedCondition, message).with_hint(
        "the statement is assumed to run; if it does not, read the live database instead",
    );
    raw_statement.attach_location(warning, 0)
}
