//! Keeps the values of hashed and excluded columns out of the warehouse.
//!
//! Rules match columns by name, so a rename in the source or an omitted flag would otherwise load
//! them in clear text. The lock file records each protected column, and only the `unprotected`
//! setting removes the protection.

use foldhash::{HashMap, HashSet};

use super::roles::ColumnRoles;
use crate::catalog::{Column, Table};
use crate::config::{ColumnRule, Config};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::lockfile::{Lock, LockedTable, get_protected_columns};
use crate::model::HASHED_TYPE;
use crate::model::{LockMatch, ProtectedColumn, Protection};
use crate::rules::pattern::find_column;
use crate::yaml;

/// The minimum percentage of shared column names for a new table to count as a possible copy of a
/// locked table.
const MIN_SHARED_PERCENT: usize = 75;

/// The lock entries that have protected columns, for checking tables that match no entry.
#[derive(Debug, Default)]
pub(super) struct ProtectedTables<'a> {
    /// Entries that no source table matches. Any new table may be one of them.
    removed: Vec<&'a LockedTable>,
    /// The other entries, by the case-folded names of their protected columns.
    by_column_name: HashMap<String, Vec<&'a LockedTable>>,
}

impl<'a> ProtectedTables<'a> {
    /// Returns the protected entries of `lock`. `lock_matches` holds the match of each source
    /// table.
    pub(super) fn new(lock: &'a Lock, lock_matches: &[LockMatch]) -> Self {
        let matched: HashSet<_> = lock_matches
            .iter()
            .filter_map(|lock_match| lock_match.locked_index)
            .collect();
        let mut tables = Self::default();
        for (index, table) in lock.tables.iter().enumerate() {
            let records = get_protected_columns(table);
            if matched.contains(&index) {
                for record in records {
                    tables
                        .by_column_name
                        .entry(record.name.to_lowercase())
                        .or_default()
                        .push(table);
                }
            } else if !records.is_empty() {
                tables.removed.push(table);
            }
        }
        tables
    }
}

/// The protection of each column of one source table.
pub(super) struct TableProtection<'a> {
    table: &'a Table,
    /// The protection of each column, by index. `None` if no rule protects the column.
    protections: Vec<Option<Protection>>,
    /// By column index, whether the warehouse stores the column in some form.
    is_stored: &'a [bool],
    column_rules: &'a [ColumnRule],
}

impl<'a> TableProtection<'a> {
    /// Returns the protection of each column of `table`. `is_hashed` and `column_rules` are indexed
    /// by column.
    pub(super) fn new(
        table: &'a Table,
        roles: &'a ColumnRoles<'_>,
        is_hashed: &[bool],
        column_rules: &'a [ColumnRule],
    ) -> Self {
        let protections = roles
            .is_excluded
            .iter()
            .zip(is_hashed)
            .map(|flags| match flags {
                (true, _) => Some(Protection::Excluded),
                (false, true) => Some(Protection::Hashed),
                (false, false) => None,
            });
        Self {
            table,
            protections: protections.collect(),
            is_stored: &roles.is_kept,
            column_rules,
        }
    }

    /// Rejects contradictory rules, and generated columns that disclose a protected column.
    pub(super) fn check_rules(&self, config: &Config) -> Result<()> {
        if self.protections.iter().all(Option::is_none) {
            return Ok(());
        }
        for (index, column) in self.table.columns.iter().enumerate() {
            let confirmation = self.column_rules[index].unprotected.as_ref();
            if let (Some(protection), Some(setting)) = (self.protections[index], confirmation)
                && setting.value
            {
                let (table, name) = (&self.table.id, &column.name);
                let message =
                    format!("column {table}.{name} is both {protection} and `unprotected`");
                return Err((config.build_error(setting.line, message))
                    .with_hint("remove one of the two settings"));
            }
            if (column.computed || !column.inputs.is_empty())
                && self.needs_confirmation(index)
                && let Some(reason) = self.describe_protected_input(column)
            {
                return Err(self.build_error(column, &reason));
            }
        }
        Ok(())
    }

    /// Returns how a generated column depends on a protected column, directly or through others.
    fn describe_protected_input(&self, generated: &Column) -> Option<String> {
        let columns = &self.table.columns;
        if generated.inputs.is_empty() {
            let mut protected = columns.iter().zip(&self.protections);
            let (input, protection) =
                protected.find_map(|(column, protection)| Some((&column.name, (*protection)?)))?;
            return Some(format!(
                "its expression is unknown, and may read {protection} column {input}"
            ));
        }
        let mut is_visited = vec![false; columns.len()];
        let mut pending: Vec<_> = generated.inputs.iter().collect();
        while let Some(name) = pending.pop() {
            let Some(index) = self.table.find_column_index(name) else {
                continue;
            };
            if let Some(protection) = self.protections[index] {
                return Some(format!("it is generated from {protection} column {name}"));
            }
            if !std::mem::replace(&mut is_visited[index], true) {
                pending.extend(&columns[index].inputs);
            }
        }
        None
    }

    /// Returns an error for each column that may hold protected values. `locked` is the table's lock
    /// entry. A table without one may be a renamed table, or a copy of one.
    pub(super) fn check_against_lock(
        &self,
        locked: Option<&LockedTable>,
        others: &ProtectedTables<'_>,
    ) -> Vec<Diagnostic> {
        if let Some(locked) = locked {
            return self.find_disclosures(locked, true);
        }
        let table = self.table;
        let removed = (others.removed.iter()).map(|&other| {
            (
                other,
                other.table == table.id || is_similar_table(table, other),
            )
        });
        let originals = (table.columns.iter().enumerate())
            .filter(|(index, _)| {
                !others.by_column_name.is_empty() && self.needs_confirmation(*index)
            })
            .filter_map(|(_, column)| others.by_column_name.get(&column.name.to_lowercase()))
            .flatten()
            .filter(|other| is_similar_table(table, other))
            .map(|&other| (other, false));
        let mut errors = removed
            .chain(originals)
            .map(|(other, is_same_table)| self.find_disclosures(other, is_same_table));
        errors.find(|errors| !errors.is_empty()).unwrap_or_default()
    }

    /// Returns an error for each column that may hold the values of a column that `locked` protects.
    /// With `is_same_table` false, only columns of the same name count.
    fn find_disclosures(&self, locked: &LockedTable, is_same_table: bool) -> Vec<Diagnostic> {
        let records = get_protected_columns(locked);
        if records.is_empty() {
            return Vec::new();
        }
        let columns = self.table.columns.iter().enumerate();
        let unconfirmed = columns.filter(|(index, _)| self.needs_confirmation(*index));
        let errors = unconfirmed.filter_map(|(index, column)| {
            let reason = records.iter().find_map(|record| {
                let ProtectedColumn {
                    name, protection, ..
                } = record;
                if is_same_name(name, &column.name) {
                    Some(format!(
                        "the lock file records {}.{name} as {protection}",
                        locked.table
                    ))
                } else if is_same_table && self.may_be_renamed_from(index, record, locked) {
                    Some(format!(
                        "it may be {protection} column {}.{name} under a new name",
                        locked.table
                    ))
                } else {
                    None
                }
            })?;
            Some(self.build_error(column, &reason))
        });
        errors.collect()
    }

    /// Returns whether the column at `index` may be the protected column `record` under a new name.
    fn may_be_renamed_from(
        &self,
        index: usize,
        record: &ProtectedColumn,
        locked: &LockedTable,
    ) -> bool {
        let column = &self.table.columns[index];
        let locked_column = (locked.columns.iter()).find(|other| {
            !other.dropped
                && (other.column.as_ref()).is_some_and(|name| is_same_name(name, &column.name))
        });
        let is_renamed =
            locked_column.is_none_or(|old| old.previous_names != column.previous_names);
        let declared = (self.column_rules[index].renamed_from.as_deref()).filter(|&name| {
            locked_column.is_none_or(|old| old.renamed_from.as_ref() != Some(name))
        });
        let script_names = column.previous_names.iter().filter(|_| is_renamed);
        if script_names
            .chain(declared)
            .any(|name| is_same_name(name, &record.name))
        {
            return true;
        }
        let Some((old_index, old_type)) = &record.source else {
            return false;
        };
        match self.find_column(&record.name) {
            // A server does not report renames, and any new column can be the missing one.
            None => {
                let is_rename_of_clear_column = (locked.columns.iter())
                    .filter(|old| !old.dropped && old.source_type.as_deref() != Some(HASHED_TYPE))
                    .any(|old| {
                        column
                            .previous_names
                            .first()
                            .is_some_and(|name| old.column.as_ref() == Some(name))
                    });
                locked_column.is_none()
                    && !is_rename_of_clear_column
                    && !self.has_protected_successor(record)
            }
            // Another column now has the name, and the protected values may still be at
            // `old_index`.
            Some(new_index) => {
                let has_same_column_count =
                    self.table.columns.len() == count_source_columns(locked);
                new_index != index
                    && index == *old_index
                    && column.source_type.to_string() == *old_type
                    && (locked_column.is_none() || has_same_column_count)
            }
        }
    }

    /// Returns whether a script or a rule renames `record` to a column that is also protected.
    fn has_protected_successor(&self, record: &ProtectedColumn) -> bool {
        let mut columns = self
            .table
            .columns
            .iter()
            .zip(self.column_rules)
            .zip(&self.protections);
        columns.any(|((column, rule), protection)| {
            let mut names = column
                .previous_names
                .iter()
                .chain(rule.renamed_from.as_deref());
            protection.is_some() && names.any(|name| is_same_name(name, &record.name))
        })
    }

    /// Returns the records for the next lock file. A column that the source has dropped keeps its
    /// record, so that it is still protected if it is added again.
    pub(super) fn build_records(&self, locked: Option<&LockedTable>) -> Vec<ProtectedColumn> {
        let columns = self.table.columns.iter().zip(&self.protections).enumerate();
        let current = columns.filter_map(|(index, (column, protection))| {
            Some(ProtectedColumn {
                name: column.name.clone(),
                protection: (*protection)?,
                source: Some((index, column.source_type.to_string())),
            })
        });
        let is_superseded =
            |index: usize| self.protections[index].is_some() || self.is_stored[index];
        let retained = (locked.into_iter().flat_map(get_protected_columns))
            .filter(|record| !self.find_column(&record.name).is_some_and(is_superseded))
            .map(|record| ProtectedColumn {
                source: None,
                ..record
            });
        current.chain(retained).collect()
    }

    fn find_column(&self, name: &str) -> Option<usize> {
        find_column(self.table, name)
    }

    /// Returns whether the column at `index` is loaded in clear text without `unprotected: true`.
    fn needs_confirmation(&self, index: usize) -> bool {
        self.is_stored[index]
            && self.protections[index].is_none()
            && !self.column_rules[index].is_unprotected()
    }

    fn build_error(&self, column: &Column, reason: &str) -> Diagnostic {
        let (table, name) = (self.table.id.to_string(), &column.name);
        let message = format!("column {table}.{name} would be loaded in clear text, but {reason}");
        let option = (
            "{ unprotected: true }".to_owned(),
            "if its values may be stored",
        );
        Diagnostic::new(DiagnosticCode::UnprotectedColumn, message)
            .with_location(self.table.location.clone())
            .with_excerpt(yaml::format_alternatives(&[&table, "columns"], name, &[option]))
            .with_hint(format!(
                "add {name} to `hash` or `exclude_columns`; or confirm with this setting or --unprotected {table}={name}"
            ))
    }
}

/// Returns whether `table` shares enough column names with `locked` to be a copy or a rename of it.
fn is_similar_table(table: &Table, locked: &LockedTable) -> bool {
    let shared_count = (get_source_names(locked))
        .filter(|name| find_column(table, name).is_some())
        .count();
    shared_count * 100 >= MIN_SHARED_PERCENT * table.columns.len().max(count_source_columns(locked))
}

/// Returns the names of the stored and the excluded columns that the source had.
fn get_source_names(locked: &LockedTable) -> impl Iterator<Item = &String> {
    let live = locked.columns.iter().filter(|column| !column.dropped);
    let excluded = (locked.protected.iter())
        .filter(|record| record.protection == Protection::Excluded && record.source.is_some());
    (live.flat_map(|column| &column.column)).chain(excluded.map(|record| &record.name))
}

fn count_source_columns(locked: &LockedTable) -> usize {
    get_source_names(locked).count()
}

fn is_same_name(left: &str, right: &str) -> bool {
    left.to_lowercase() == right.to_lowercase()
}
