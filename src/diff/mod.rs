//! Compares a plan with the lock file that it was planned against. Performs no I/O.

mod alteration;
mod ambiguities;
mod changes;

use foldhash::{HashMap, HashSet};

pub use alteration::{Alteration, ColumnPair, ViewRole};
pub use changes::{SchemaChange, Severity};

use crate::catalog::Catalog;
use crate::diagnostic::Diagnostic;
use crate::dialect::Target;
use crate::lockfile::Lock;
use crate::model::TablePlan;
use crate::output::ScriptId;
use crate::plan::Plan;

/// Options that resolve ambiguous changes, which otherwise block a migration.
#[derive(Debug, Clone, Copy, Default)]
pub struct DiffOptions {
    /// Treats every added table and column as new, even if it resembles a removed one.
    pub not_renamed: bool,
    /// Accepts the removal of a large share of the source's tables or columns.
    pub accept_drops: bool,
}

/// The differences between a lock file and a plan.
#[derive(Debug)]
pub struct Diff<'p> {
    /// The lock file after the migration.
    pub lock: Lock,
    /// The tables that need SQL, in the plan's order.
    pub table_changes: Vec<TableChange<'p>>,
    /// The changes to report, sorted by table name.
    pub schema_changes: Vec<SchemaChange>,
    /// The ambiguous changes. No migration may be written until the user resolves them.
    pub ambiguities: Vec<Diagnostic>,
}

/// A table that the migration creates or alters.
#[derive(Debug)]
pub struct TableChange<'p> {
    /// The table's plan after the migration.
    pub table: &'p TablePlan,
    /// `None` for a new table.
    pub alteration: Option<Alteration>,
}

/// Returns the changes from `old` to `plan`. `changed_scripts` holds the tables and feeds whose SQL
/// differs from what the last migration wrote for them.
pub fn compute_diff<'p>(
    old: &Lock,
    plan: &'p Plan,
    catalog: &Catalog,
    target: &Target,
    changed_scripts: &HashSet<ScriptId>,
    options: DiffOptions,
) -> Diff<'p> {
    let lock = old.build_next_lock(
        plan.tables
            .iter()
            .map(|table| (table, plan.get_import(table).map(|import| &import.locked))),
        target,
    );
    let entries: HashMap<_, _> = (lock.tables.iter())
        .map(|table| ((&table.schema, &table.view), table))
        .collect();
    let (mut table_changes, mut schema_changes) = (Vec::new(), Vec::new());
    let mut ambiguities = plan.unresolved_changes.clone();
    let mut is_removed: Vec<_> = old.tables.iter().map(|table| !table.dropped).collect();
    for table in &plan.tables {
        let has_changed_sql = changed_scripts.contains(&ScriptId::Table(table.source.clone()));
        let Some(lock_index) = table.lock_match.locked_index else {
            schema_changes.push(changes::describe_added_table(table));
            let alteration = None;
            table_changes.push(TableChange { table, alteration });
            continue;
        };
        is_removed[lock_index] = false;
        let (old_entry, new_entry) = (
            &old.tables[lock_index],
            entries[&(&table.schema, &table.names.latest)],
        );
        if old_entry == new_entry && !has_changed_sql {
            continue;
        }
        let alteration = Alteration::new(old_entry.to_plan(target), table, target);
        let needs_sql = has_changed_sql || old_entry.format_layout() != new_entry.format_layout();
        schema_changes.extend(changes::describe_alteration(
            &alteration,
            table,
            old_entry.dropped,
            needs_sql,
            target,
        ));
        ambiguities.extend(ambiguities::find_table_ambiguities(
            &alteration,
            old_entry,
            table,
            target,
            options,
        ));
        if needs_sql {
            let alteration = Some(alteration);
            table_changes.push(TableChange { table, alteration });
        }
    }
    let feeds = plan.feeds.iter().map(|feed| &feed.table);
    let changed_feeds =
        feeds.filter(|table| changed_scripts.contains(&ScriptId::Feed(table.source.clone())));
    schema_changes.extend(changed_feeds.map(changes::describe_changed_feed));
    let removed = old
        .tables
        .iter()
        .zip(is_removed)
        .filter(|(_, is_removed)| *is_removed);
    let (excluded, missing): (Vec<_>, Vec<_>) =
        removed.map(|(table, _)| table).partition(|table| {
            catalog.find_table(&table.table).is_some()
                || catalog.unreadable_tables.contains(&table.table)
        });
    let restarted_tables: HashSet<_> = (table_changes.iter().map(|change| change.table))
        .filter(|table| table.lock_match.new_history.is_some())
        .map(|table| &table.source)
        .collect();
    schema_changes.extend(excluded.iter().map(
        |table| match restarted_tables.contains(&table.table) {
            true => changes::describe_ended_history(table),
            false => changes::describe_dropped_table(table, "is no longer selected"),
        },
    ));
    schema_changes.extend(
        missing
            .iter()
            .map(|table| changes::describe_dropped_table(table, "has left the source")),
    );
    let mass_drop = ambiguities::check_mass_drop(old, &missing, &table_changes, catalog, options);
    match mass_drop {
        Some(error) => ambiguities = vec![error],
        None => ambiguities.extend(ambiguities::find_likely_table_renames(
            &missing, plan, options,
        )),
    }
    schema_changes.sort_by(|a, b| a.table.cmp(&b.table));
    Diff {
        lock,
        table_changes,
        schema_changes,
        ambiguities,
    }
}
