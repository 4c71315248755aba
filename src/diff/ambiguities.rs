//! Detects ambiguous changes: likely renames, key changes and mass drops. Each blocks the migration
//! until a setting or a flag resolves it.

use foldhash::HashSet;

use super::changes::format_column_list;
use super::{Alteration, DiffOptions, TableChange};
use crate::catalog::Catalog;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::dialect::Target;
use crate::lockfile::{Lock, LockedTable};
use crate::model::{ColumnPlan, Columns, KeyOrigin, TablePlan};
use crate::plan::Plan;
use crate::planner::renames::build_rename_error;
use crate::text;
use crate::yaml;

/// Returns an error for each likely column rename in `table`, or else for a change of its key.
pub(super) fn find_table_ambiguities(
    alteration: &Alteration,
    locked_table: &LockedTable,
    table: &TablePlan,
    target: &Target,
    options: DiffOptions,
) -> Vec<Diagnostic> {
    let mut errors = match options.not_renamed {
        true => Vec::new(),
        false => find_likely_column_renames(alteration, locked_table, table),
    };
    // An undeclared rename of a key column looks like a key change, so renames are reported first.
    if alteration.is_rekeyed && errors.is_empty() {
        errors.extend(check_key_change(alteration, table, target));
    }
    errors
}

/// Returns an error for each added column that has the type and position of a removed column.
fn find_likely_column_renames(
    alteration: &Alteration,
    locked_table: &LockedTable,
    table: &TablePlan,
) -> Vec<Diagnostic> {
    let get_pair = |ordinal: usize| &alteration.columns[ordinal - 1];
    let is_retained = |ordinal: usize| get_pair(ordinal).was_live && get_pair(ordinal).is_live;
    // Returns each added or removed column as (ordinal, index, preceding retained column).
    let list_unmatched = |ordinals: Vec<usize>| -> Vec<_> {
        let positioned =
            ordinals
                .into_iter()
                .enumerate()
                .scan(None, |last_retained, (index, ordinal)| {
                    *last_retained = is_retained(ordinal).then_some(ordinal).or(*last_retained);
                    Some((ordinal, index, *last_retained))
                });
        positioned
            .filter(|(ordinal, ..)| !is_retained(*ordinal))
            .collect()
    };
    let old = locked_table
        .columns
        .iter()
        .filter(|c| !c.dropped && c.column.is_some());
    let mut removed = list_unmatched(old.map(|column| column.ordinal).collect());
    let mut source_order: Vec<_> = table.columns.iter().collect();
    source_order.sort_by_key(|column| column.source_index);
    let mut errors = Vec::new();
    for (ordinal, index, predecessor) in
        list_unmatched(source_order.iter().map(|column| column.ordinal).collect())
    {
        let Some(new) = get_pair(ordinal).new.source_column.as_ref() else {
            continue;
        };
        let is_similar = |&(old, old_index, old_predecessor): &(usize, usize, Option<usize>)| {
            let origin = get_pair(old).new.source_column.as_ref();
            origin.is_some_and(|old| old.source_type == new.source_type && old.name != new.name)
                && (old_index == index || old_predecessor == predecessor)
        };
        let is_undeclared = get_pair(ordinal).is_added()
            && !new.lock_match.is_declared_new
            && new.lock_match.ambiguous_rename.is_none();
        let Some(match_index) = removed
            .iter()
            .position(is_similar)
            .filter(|_| is_undeclared)
        else {
            continue;
        };
        let old = get_source_name(&get_pair(removed.remove(match_index).0).new);
        let (id, name) = (table.source.to_string(), &new.name);
        let message = format!(
            "column {id}.{old} was removed and new column {name} has the same position and type"
        );
        errors.push(build_rename_error(message, Some(&id), name, old));
    }
    errors
}

/// Returns an error for each new table that shares at least 75% of its columns with one of the
/// `missing` tables.
pub(super) fn find_likely_table_renames(
    missing: &[&LockedTable],
    plan: &Plan,
    options: DiffOptions,
) -> Vec<Diagnostic> {
    let mut removed: Vec<(_, HashSet<_>)> = Vec::new();
    for table in missing.iter().filter(|_| !options.not_renamed) {
        let live = table.columns.iter().filter(|column| !column.dropped);
        removed.push((
            table,
            live.flat_map(|c| c.column.as_ref().zip(c.source_type.as_ref()))
                .collect(),
        ));
    }
    let mut errors = Vec::new();
    for table in &plan.tables {
        if table.lock_match.locked_index.is_some() || table.lock_match.is_declared_new {
            continue;
        }
        let overlaps = removed.iter().enumerate().map(|(index, (_, old))| {
            let source_columns = table
                .columns
                .iter()
                .flat_map(|column| &column.source_column);
            let shared_count = source_columns
                .filter(|column| old.contains(&(&column.name, &column.source_type)))
                .count();
            (
                shared_count * 100 / old.len().max(table.columns.len()),
                index,
            )
        });
        if let Some((percent @ 75.., index)) = overlaps.max() {
            let (old, new) = (
                removed.swap_remove(index).0.table.to_string(),
                table.source.to_string(),
            );
            let message = format!(
                "table {old} was removed and new table {new} shares {percent}% of its columns"
            );
            errors.push(build_rename_error(message, None, &new, &old));
        }
    }
    errors
}

/// Returns an error if the key change of `table` is unsafe, or is not confirmed by a `key` setting.
fn check_key_change(
    alteration: &Alteration,
    table: &TablePlan,
    target: &Target,
) -> Option<Diagnostic> {
    let (id, old_key) = (table.source.to_string(), &alteration.before.key);
    let format_key_setting = |key: &Columns| {
        let names = key
            .iter()
            .map(|column| yaml::format_scalar(get_source_name(column)));
        format!("{{ key: [{}] }}", text::join_strings(names, ", "))
    };
    let keep_key_choice = (old_key
        .iter()
        .all(|column| alteration.columns[column.ordinal - 1].is_live))
    .then(|| {
        (
            format_key_setting(&alteration.build_plan_with_old_key(table).key),
            "keep the old key",
        )
    });
    let new_history_choice = (
        format!(
            "{{ new_history: {} }}",
            yaml::format_scalar(&suggest_new_history_name(table))
        ),
        "start a new history under this name; the old history table is unchanged",
    );
    let mut added_key_columns = alteration.list_added_key_columns(table).into_iter();
    if let Some(column) =
        added_key_columns.find(|column| alteration.columns[column.ordinal - 1].is_added())
    {
        let name = get_source_name(column);
        let message = format!(
            "the new key of table {id} includes the added column {name}, which is NULL in existing rows, so they would count as one row"
        );
        let choices = Vec::from_iter(keep_key_choice.into_iter().chain([new_history_choice]));
        let error = Diagnostic::new(DiagnosticCode::ChangedKey, message);
        return Some(
            (error.with_excerpt(yaml::format_alternatives(&[], &id, &choices)))
                .with_hint("add one of these settings to lastrow.yaml"),
        );
    }
    // The rows that a key change appends would invalidate the row counts that a rerun of the copy
    // compares.
    if alteration.is_copied && !alteration.is_moved && !target.transactions {
        let message = format!(
            "table {id} needs both a copy and a key change, which require separate migrations on this target"
        );
        let first_step = keep_key_choice.unwrap_or((
            format_key_setting(&table.key),
            "and defer the table's other changes",
        ));
        let error = Diagnostic::new(DiagnosticCode::ChangedKey, message);
        return Some(
            (error.with_excerpt(yaml::format_alternatives(&[], &id, &[first_step])))
                .with_hint("run `lastrow migrate` with this setting in lastrow.yaml, then again for the remaining changes"),
        );
    }
    // The new key's check runs first, and would fail in a rerun after a column has been renamed.
    if !alteration.is_copied && !alteration.is_idempotent() && !target.transactions {
        let message = format!(
            "table {id} has both a renamed column and a new key, which need separate migrations on this target"
        );
        let first_step = keep_key_choice.unwrap_or((
            format_key_setting(&table.key),
            "and rename the column afterwards",
        ));
        return Some(
            Diagnostic::new(DiagnosticCode::ChangedKey, message)
                .with_excerpt(yaml::format_alternatives(&[], &id, &[first_step]))
                .with_hint("run `lastrow migrate` with this setting in lastrow.yaml, then again for the remaining changes"),
        );
    }
    let message = format!(
        "the key of table {id} changed from {} to {}",
        format_column_list(old_key),
        format_column_list(&table.key)
    );
    let choices = Vec::from_iter(
        [(
            format_key_setting(&table.key),
            "use the new key, also for existing rows",
        )]
        .into_iter()
        .chain(keep_key_choice)
        .chain([new_history_choice]),
    );
    (table.key_origin != KeyOrigin::Configured).then(|| {
        (Diagnostic::new(DiagnosticCode::ChangedKey, message)
            .with_excerpt(yaml::format_alternatives(&[], &id, &choices)))
        .with_hint("add one of these settings to lastrow.yaml, or pass --key TABLE=COLUMNS")
    })
}

/// Returns the next `new_history` name of `table`: `deal_2`, then `deal_3`.
fn suggest_new_history_name(table: &TablePlan) -> String {
    let last = table.lock_match.new_history.as_deref();
    let number = last.and_then(|name| name.rsplit_once('_')?.1.parse::<u16>().ok());
    format!(
        "{}_{}",
        table.source.name,
        u32::from(number.unwrap_or(1)) + 1
    )
}

/// Returns an error if a large share of the tables or columns is missing from the source. A login
/// that has lost privileges produces the same catalog as real drops do.
pub(super) fn check_mass_drop(
    old: &Lock,
    missing: &[&LockedTable],
    changes: &[TableChange<'_>],
    catalog: &Catalog,
    options: DiffOptions,
) -> Option<Diagnostic> {
    let live_tables = || old.tables.iter().filter(|table| !table.dropped);
    let table_count = live_tables().count();
    let missing_column_count = changes.iter().filter_map(|alteration| {
        let (alteration, id) = (alteration.alteration.as_ref()?, &alteration.table.source);
        let source_table = catalog.find_table(id)?;
        Some(
            alteration
                .before
                .columns
                .len()
                .saturating_sub(source_table.columns.len()),
        )
    });
    let (missing_column_count, column_count): (usize, usize) = (
        missing_column_count.sum(),
        live_tables().map(|t| t.columns.len()).sum(),
    );
    let summary = match missing.len() {
        _ if options.accept_drops => return None,
        missing_count @ 2.. if missing_count * 2 >= table_count => {
            format!("{missing_count} of its {table_count} tables")
        }
        missing_count @ 10.. if missing_count * 10 >= table_count => {
            format!("{missing_count} of its {table_count} tables")
        }
        _ if missing_column_count >= 10 && missing_column_count * 2 >= column_count => {
            format!("{missing_column_count} of its {column_count} columns")
        }
        _ => return None,
    };
    Some(
        Diagnostic::new(
            DiagnosticCode::MassDrop,
            format!("the source is missing {summary}"),
        )
        .with_hint(
            "check that the source is correct and that the login can read all of it; \
         if they were dropped, pass --accept-drops, and if they were renamed, set `renamed_from`",
        ),
    )
}

fn get_source_name(column: &ColumnPlan) -> &str {
    column
        .source_column
        .as_ref()
        .map_or(&column.name, |origin| &origin.name)
}
