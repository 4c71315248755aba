//! Chooses how a migration copies a history table, and names the tables that it creates.

use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::Serialize;

use crate::config::PropertyValue;
use crate::diagnostic::Result;
use crate::dialect::LogicalTypeKind;
use crate::diff::{Alteration, ColumnPair};
use crate::history::locations::{TableLocations, is_location_keyword};
use crate::history::{render_create_table, render_history_table};
use crate::model::{AUDIT_COLUMNS, TablePlan};
use crate::planner::naming::identifier;
use crate::template::{TemplateRenderer, values};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum CopyMethod {
    /// Renames the table to its backup name and populates a new table, in one transaction.
    Transaction,
    /// Populates a table under the new name, and keeps the old table.
    NewName,
    /// Redefines the table and overwrites it from its backup, which preserves its grants and
    /// properties.
    Overwrite,
    /// Drops, recreates and repopulates the table. A table with an explicit location cannot use
    /// `Swap`: a rerun would create the copy over the history table's files.
    Recreate,
    /// Populates a second table, and renames it to the history table's name.
    Swap,
}

/// Returns the attributes of the template value `change` that describe the copy in migration
/// `number`.
pub(super) fn plan_copy(
    renderer: &TemplateRenderer<'_>,
    alteration: &Alteration,
    after: &TablePlan,
    number: u64,
) -> Result<Value> {
    let before = &alteration.before;
    let derive_name = |suffix: &str, number: u64| {
        let suffix = format!("_{suffix}_v{number}");
        let name = identifier::derive_table_name(&before.names.history, &suffix, &renderer.target);
        values::create_qualified_name(&before.schema, &name)
    };
    let names = context! {
        kept => derive_name("before", number),
        staged => derive_name("for", number),
        spare => derive_name("spare", number),
    };
    if !alteration.is_copied {
        return Ok(names);
    }
    let relocated = relocate_table(renderer, after, before, number);
    let method = match (renderer.target.transactions, alteration.is_moved) {
        (true, _) => CopyMethod::Transaction,
        (false, true) => CopyMethod::NewName,
        (false, false) if can_overwrite(renderer, alteration, after) => CopyMethod::Overwrite,
        (false, false) => {
            let mut locations = TableLocations::new(&renderer.target);
            locations.add_script(&render_history_table(renderer, after)?);
            locations.add_script(&render_create_table(
                renderer,
                after,
                derive_name("for", number),
                "copy",
            )?);
            match locations.is_empty() {
                true => CopyMethod::Swap,
                false => CopyMethod::Recreate,
            }
        }
    };
    let moves_files = method == CopyMethod::Recreate && !renderer.target.storage.clears_locations;
    // A location must also differ from the one that the next migration would use.
    let mut locations = TableLocations::new(&renderer.target);
    if !renderer.target.transactions {
        locations.add_script(&render_history_table(renderer, before)?);
        let mut backup = before.clone();
        backup.storage.properties.clear();
        let next_copy = relocate_table(renderer, after, after, number + 1);
        for (copy, number) in [(&relocated, number), (&next_copy, number + 1)] {
            locations.add_script(&render_create_table(
                renderer,
                &backup,
                derive_name("before", number),
                "backup",
            )?);
            if moves_files {
                locations.add_script(&render_create_table(
                    renderer,
                    copy,
                    derive_name("for", number),
                    "copy",
                )?);
            }
        }
    }
    locations.check_distinct()?;
    let is_unchanged =
        |pair: &&ColumnPair| !pair.is_added() && !pair.is_renamed() && !pair.is_retyped();
    let unchanged = alteration.columns.iter().filter(is_unchanged);
    Ok(context! {
        copy_method => Value::from(Serde(method)),
        relocated_table => Value::from(moves_files.then(|| renderer.create_table_value(&relocated))),
        all_names => list_column_names(alteration.columns.iter()),
        unchanged_names => list_column_names(unchanged),
        ..names
    })
}

/// Returns whether the metastore accepts the definition `after` for the existing table.
fn can_overwrite(
    renderer: &TemplateRenderer<'_>,
    alteration: &Alteration,
    after: &TablePlan,
) -> bool {
    let get_immutable_properties = |table: &TablePlan| {
        let immutable = &renderer.target.storage.immutable_properties;
        let mut properties = table.storage.properties.clone();
        properties.retain(|(name, _)| immutable.contains(&name.to_lowercase()));
        properties
    };
    let is_compatible = |pair: &ColumnPair| match pair.type_kinds {
        [Some(LogicalTypeKind::Boolean | LogicalTypeKind::Binary), _] => false,
        [Some(_), Some(LogicalTypeKind::Text)] => true,
        _ => !pair.is_retyped() || pair.has_implicit_cast(),
    };
    renderer.target.alter.replaces_columns
        && alteration.before.storage.format == after.storage.format
        && get_immutable_properties(&alteration.before) == get_immutable_properties(after)
        && alteration.columns.iter().all(is_compatible)
}

/// Returns `table` with a suffix on each location property that `previous` also has.
fn relocate_table(
    renderer: &TemplateRenderer<'_>,
    table: &TablePlan,
    previous: &TablePlan,
    number: u64,
) -> TablePlan {
    let mut relocated = table.clone();
    for property in &mut relocated.storage.properties {
        if is_location_keyword(&property.0, &renderer.target)
            && previous.storage.properties.contains(property)
        {
            let location = property.1.to_string();
            let location = format!("{}_for_v{number}", location.trim_end_matches('/'));
            property.1 = PropertyValue::Text(location);
        }
    }
    relocated
}

/// Returns the names of the audit columns, and then the new names of `pairs`.
fn list_column_names<'c>(pairs: impl Iterator<Item = &'c ColumnPair>) -> Value {
    let audit_columns = AUDIT_COLUMNS.into_iter().map(values::mark_as_sql);
    (audit_columns.chain(pairs.map(|pair| values::create_name(&pair.new.name)))).collect()
}
