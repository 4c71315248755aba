//! Renders a diff as one migration script.

use std::collections::BTreeSet;

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::{actions, copy};
use crate::diagnostic::Result;
use crate::diff::{Alteration, ColumnPair, Diff, TableChange, ViewRole};
use crate::history::locations::create_location_tracker;
use crate::history::{self, TableRequest};
use crate::model::{ColumnPlan, TablePlan};
use crate::plan::Plan;
use crate::render::{render_preconditions, render_table};
use crate::template::{TemplateRenderer, TemplateSet, join_sections, join_statements, values};

/// Identifies a migration and its predecessor. Templates see it as `step`.
#[derive(Debug, Clone)]
pub struct MigrationId {
    /// The id of the project's first migration.
    pub project_id: String,
    /// The version number.
    pub number: u64,
    /// The id in the migration's trailer.
    pub id: String,
    /// The version number and id of the previous migration.
    pub previous: Option<(u64, String)>,
}

const MAX_HEADER_CHANGES: usize = 40;

impl MigrationId {
    fn to_value(&self) -> Value {
        let create_id_value =
            |number: u64, id: &str| context! { number, id => id, name => format!("V{number:04}") };
        let previous = (self.previous.as_ref()).map(|(number, id)| create_id_value(*number, id));
        let current = create_id_value(self.number, &self.id);
        context! { project => &self.project_id, previous => Value::from(previous), ..current }
    }
}

/// Returns the script that migrates a warehouse from the old lock file to `plan`. `scripts` are
/// complete scripts, which run after the table changes.
pub fn render_migration(
    templates: &TemplateSet,
    plan: &Plan,
    diff: &Diff<'_>,
    scripts: &[&str],
    migration_id: &MigrationId,
) -> Result<String> {
    let renderer = &templates.create_renderer();
    let alterations = || {
        diff.table_changes
            .iter()
            .flat_map(|change| &change.alteration)
    };
    let views = || alterations().flat_map(|alteration| &alteration.views);
    let reported_changes = diff
        .schema_changes
        .iter()
        .filter(|_| migration_id.previous.is_some());
    let lines = reported_changes.map(|change| {
        format!(
            "{}: {} {}",
            change.severity,
            change.format_object_name(),
            change.message
        )
    });
    let context = context! {
        step => migration_id.to_value(),
        findings => Value::from_iter(lines.take(MAX_HEADER_CHANGES)),
        count => diff.schema_changes.len(),
        alters => alterations().next().is_some(),
        is_repeatable => alterations().all(|change| change.is_idempotent() && !change.is_copied),
        reshapes => views().any(|view| view.has_incompatible_columns),
        moves => views().any(|view| view.is_moved) || diff.table_changes.iter().any(|change| {
            (change.alteration.iter()).any(|alteration| !list_object_renames(alteration, change.table).is_empty())
        }),
    };
    let schemas: BTreeSet<_> = diff
        .table_changes
        .iter()
        .map(|change| &*change.table.schema)
        .collect();
    let mut sections = vec![join_statements(&[
        renderer.render_template("migration_heading.sql", context.clone())?,
        history::render_preamble(renderer, schemas, true)?,
        renderer.render_template("migration_start.sql", context.clone())?,
    ])];
    let checked_tables = (diff.table_changes.iter())
        .map(|change| (change.table, change.alteration.as_ref().map(|a| &a.before)));
    sections.push(render_preconditions(renderer, plan, checked_tables)?);
    for change in &diff.table_changes {
        sections.push(render_key_check(renderer, plan, change, migration_id)?);
    }
    let batch_size = templates.target.metadata_batch;
    let tables = templates.render_each(&diff.table_changes, |renderer, change| {
        render_change(renderer, plan, change, migration_id, batch_size.is_none())
    })?;
    check_locations(renderer, plan, diff, &sections[0], &tables)?;
    sections.extend(tables);
    for changes in batch_size
        .into_iter()
        .flat_map(|size| diff.table_changes.chunks(size))
    {
        // Each statement starts a cluster job, so unchanged metadata rows, the usual case, are
        // skipped.
        let outdated: Vec<_> = changes
            .iter()
            .filter(|change| has_changed_metadata(change))
            .collect();
        if !outdated.is_empty() {
            sections.push(history::render_metadata_rows(
                renderer,
                outdated
                    .iter()
                    .map(|c| renderer.create_table_value(c.table)),
            )?);
        }
    }
    sections.extend(scripts.iter().map(|sql| sql.trim_end().to_owned()));
    sections.push(renderer.render_template("migration_end.sql", context)?);
    Ok(join_sections(&sections))
}

/// Returns the statement that marks the migrations up to `migration_id` as applied, in a warehouse
/// that has applied none.
pub fn render_baseline(templates: &TemplateSet, migration_id: &MigrationId) -> Result<String> {
    let sql = (templates.create_renderer()).render_template(
        "migration_baseline.sql",
        context! { step => migration_id.to_value() },
    )?;
    Ok(format!("\n\n{sql}\n"))
}

/// Fails if a table that `preamble` or `table_scripts` create would share its location with
/// another, or with a history table that an earlier migration created.
fn check_locations(
    renderer: &TemplateRenderer<'_>,
    plan: &Plan,
    diff: &Diff<'_>,
    preamble: &str,
    table_scripts: &[String],
) -> Result<()> {
    let Some(mut locations) = create_location_tracker(
        renderer,
        diff.table_changes.iter().map(|change| change.table),
    ) else {
        return Ok(());
    };
    locations.add_script(preamble);
    for (change, sql) in diff.table_changes.iter().zip(table_scripts) {
        locations.add_statements(sql, plan.get_import(change.table).is_some());
        if let Some(alteration) = &change.alteration {
            locations.add_script(&history::render_history_table(
                renderer,
                &alteration.before,
            )?);
        }
    }
    for locked in &diff.lock.tables {
        locations.add_script(&history::render_history_table(
            renderer,
            &locked.to_plan(&renderer.target),
        )?);
    }
    locations.check_distinct()
}

/// Returns the checks of a new key, which run before the migration changes any table.
fn render_key_check(
    renderer: &TemplateRenderer<'_>,
    plan: &Plan,
    change: &TableChange<'_>,
    migration_id: &MigrationId,
) -> Result<String> {
    let table = change.table;
    let has_history_table = (plan.get_import(table))
        .is_none_or(|import| import.is_dimension() && !import.replaces_view);
    match &change.alteration {
        Some(alteration) if alteration.is_rekeyed && has_history_table => {
            // Deletes that were loaded under the old `order_by` have no values in the new order
            // columns.
            let mut checked = table.clone();
            checked.audit_columns.unordered_deletes |=
                alteration.is_reordered && !table.order.is_empty();
            let change = create_change_value(renderer, alteration, table, migration_id)?;
            let context = context! { table => renderer.create_table_value(&checked), change, step => migration_id.to_value() };
            renderer.render_template("key_check.sql", context)
        }
        _ => Ok(String::new()),
    }
}

fn render_change(
    renderer: &TemplateRenderer<'_>,
    plan: &Plan,
    change: &TableChange<'_>,
    migration_id: &MigrationId,
    with_metadata: bool,
) -> Result<String> {
    let table = renderer.create_table_value(change.table);
    let Some(alteration) = &change.alteration else {
        let context = context! { table, migrating => true };
        return render_table(
            renderer,
            plan,
            &TableRequest {
                plan: change.table,
                context,
                with_metadata,
                is_altered: false,
            },
        );
    };
    let value = create_change_value(renderer, alteration, change.table, migration_id)?;
    let context =
        context! { table, migrating => true, change => value, step => migration_id.to_value() };
    let with_metadata = with_metadata && has_changed_metadata(change);
    render_table(
        renderer,
        plan,
        &TableRequest {
            plan: change.table,
            context,
            with_metadata,
            is_altered: true,
        },
    )
}

fn create_change_value(
    renderer: &TemplateRenderer<'_>,
    change: &Alteration,
    after: &TablePlan,
    migration_id: &MigrationId,
) -> Result<Value> {
    let before = &change.before;
    let select_columns = |predicate: fn(&ColumnPair) -> bool| -> Value {
        change
            .columns
            .iter()
            .filter(|pair| predicate(pair))
            .map(create_column_pair_value)
            .collect()
    };
    let views = change.views.iter().map(|view| {
        let qualify_name = |table: &TablePlan| {
            values::create_qualified_name(&table.schema, view.role.get_name(&table.names))
        };
        let attribute = match view.role {
            ViewRole::Latest => Some("shown"),
            ViewRole::Versions => Some("in_versions"),
            ViewRole::AsOf | ViewRole::Changes => None,
        };
        let renames = attribute.map(|name| {
            order_column_renames(change, name, |p| {
                p.was_live && p.new.source_column.is_some()
            })
        });
        context! {
            role => Value::from(Serde(view.role)),
            old => qualify_name(before),
            new => qualify_name(after),
            is_function => attribute.is_none(),
            is_removed => view.is_removed,
            is_moved => view.is_moved,
            is_reshaped => view.has_incompatible_columns,
            renames => renames.unwrap_or_else(|| Value::from_iter([(); 0])),
        }
    });
    let moves = list_object_renames(change, after).into_iter().map(|(old, new)| {
        context! { old => values::create_qualified_name(&before.schema, &old), new => values::create_qualified_name(&after.schema, &new) }
    });
    let comment = |table: &TablePlan| table.comment.as_ref().map(|comment| comment.text.clone());
    let added_views = ViewRole::ALL
        .into_iter()
        .filter(|role| role.is_enabled_for(after) && !role.is_enabled_for(before))
        .map(|role| {
            context! {
                role => Value::from(Serde(role)),
                old => values::create_qualified_name(&after.schema, role.get_name(&after.names)),
                is_function => matches!(role, ViewRole::AsOf | ViewRole::Changes),
            }
        });
    // Nullable key columns are not checked: a warning already says that all NULLs count as one
    // value.
    let added_key_columns = change.list_added_key_columns(after).into_iter();
    let added_key_columns = added_key_columns.filter(|column| column.is_required());
    Ok(context! {
        before => renderer.create_table_value(before),
        under_old_key => Value::from(change.is_rekeyed.then(|| renderer.create_table_value(&change.build_plan_with_old_key(after)))),
        newly_identifying => Value::from_iter(added_key_columns.map(values::create_column)),
        columns => select_columns(|_| true),
        added => select_columns(ColumnPair::is_added),
        retyped => select_columns(ColumnPair::is_retyped),
        loosened => select_columns(ColumnPair::is_made_nullable),
        recommented => select_columns(ColumnPair::has_changed_comment),
        renames => order_column_renames(change, "name", |_| true),
        moves => Value::from_iter(moves),
        views => Value::from_iter(views),
        is_moved => change.is_moved,
        is_copied => change.is_copied,
        is_reordered => change.is_reordered,
        changes_order_columns => change.has_changed_order_columns(),
        keeps_key_index => change.can_keep_key_index(after),
        history_actions => Value::from(Serde(actions::list_history_actions(change, after))),
        changes_key_list => before.format_key_list() != after.format_key_list(),
        changes_storage => change.changes_storage,
        changes_comment => comment(before) != comment(after),
        drops_current => change.drops_current_table,
        added_views => Value::from_iter(added_views),
        keeps_families => change.has_only_implicit_casts(),
        is_repeatable => change.is_idempotent(),
        ..copy::plan_copy(renderer, change, after, migration_id.number)?
    })
}

/// Returns whether the table's metadata row is new or changes.
fn has_changed_metadata(change: &TableChange<'_>) -> bool {
    (change.alteration.as_ref())
        .is_none_or(|a| a.is_moved || a.before.format_key_list() != change.table.format_key_list())
}

fn create_column_pair_value(pair: &ColumnPair) -> Value {
    context! {
        old => Value::from(pair.old.as_ref().map(values::create_column)),
        new => values::create_column(&pair.new),
        is_live => pair.is_live,
        is_retyped => pair.is_retyped(),
        old_kind => Value::from(Serde(pair.type_kinds[0])),
        new_kind => Value::from(Serde(pair.type_kinds[1])),
        conversion => Value::from(Serde(actions::select_conversion(pair))),
        converts_itself => pair.has_implicit_cast(),
    }
}

/// Returns the old and new names of the history table's indexes and sequence, and then of the
/// table.
fn list_object_renames(change: &Alteration, after: &TablePlan) -> Vec<(String, String)> {
    let names = |table: &TablePlan| {
        let index = table
            .key_index
            .as_ref()
            .filter(|_| change.can_keep_key_index(after));
        let object_names = &table.names;
        let names = [
            &object_names.version_index,
            &object_names.range_index,
            &object_names.sequence,
            &object_names.history,
        ];
        (
            index.map(|index| index.name.clone()),
            names.map(String::clone),
        )
    };
    let ((old_index, old), (new_index, new)) = (names(&change.before), names(after));
    let name_pairs = old_index
        .zip(new_index)
        .into_iter()
        .chain(old.into_iter().zip(new));
    name_pairs
        .filter(|(old, new)| !change.is_copied && (change.is_moved || old != new))
        .collect()
}

/// Returns the renames of the columns that satisfy `predicate`, ordered so that no new name is
/// still in use. `attribute` selects the name to compare. A temporary name breaks each cycle.
fn order_column_renames(
    change: &Alteration,
    attribute: &str,
    predicate: fn(&ColumnPair) -> bool,
) -> Value {
    let name = |column: &ColumnPlan| {
        column
            .get_name_by_attribute(attribute)
            .unwrap_or_default()
            .to_owned()
    };
    let renamed = change
        .columns
        .iter()
        .filter(|pair| pair.is_renamed() && predicate(pair));
    let mut pending: Vec<_> = renamed
        .flat_map(|pair| Some((name(pair.old.as_ref()?), name(&pair.new))))
        .collect();
    pending.retain(|(old, new)| old != new);
    let mut ordered_renames = Vec::new();
    while !pending.is_empty() {
        let is_available = |(_, new): &(String, String)| {
            pending
                .iter()
                .all(|(old, _)| !old.eq_ignore_ascii_case(new))
        };
        let (old, new) = match pending.iter().position(is_available) {
            Some(index) => pending.remove(index),
            None => {
                let temporary_name = format!("lastrow_{}", ordered_renames.len());
                (
                    std::mem::replace(&mut pending[0].0, temporary_name.clone()),
                    temporary_name,
                )
            }
        };
        ordered_renames
            .push(context! { old => values::create_name(&old), new => values::create_name(&new) });
    }
    Value::from_iter(ordered_renames)
}
