//! Renders the checks that run before a script creates or replaces any table's objects.

use minijinja::{Value, context};

use crate::diagnostic::Result;
use crate::model::TablePlan;
use crate::template::{TemplateRenderer, join_statements, values};

/// The batch size that keeps a statement under Trino's default maximum query length.
const TABLES_PER_STATEMENT: usize = 500;

/// A table, and its plan before the migration if it had one.
pub(crate) type CheckedTable<'p> = (&'p TablePlan, Option<&'p TablePlan>);

/// Returns the view check, and the key check of each table that has no previous plan.
pub(crate) fn render_preconditions<'p>(
    renderer: &TemplateRenderer<'_>,
    tables: impl IntoIterator<Item = CheckedTable<'p>>,
    is_imported: impl Fn(&TablePlan) -> bool,
) -> Result<String> {
    let tables = Vec::from_iter(tables);
    let mut statements = vec![render_view_check(renderer, tables.iter().copied())?];
    // An import's history is derived from its files, so it can be read under any key.
    let unaltered =
        (tables.iter()).filter(|(table, before)| before.is_none() && !is_imported(table));
    let unaltered = Vec::from_iter(unaltered.map(|(table, _)| renderer.create_table_value(table)));
    for tables in unaltered.chunks(TABLES_PER_STATEMENT) {
        let tables = Value::from_iter(tables.iter().cloned());
        statements.push(renderer.render_template("metadata_check.sql", context! { tables })?);
    }
    Ok(join_statements(&statements))
}

/// Returns the check that the script replaces no user-owned view or function.
pub(crate) fn render_view_check<'p>(
    renderer: &TemplateRenderer<'_>,
    tables: impl IntoIterator<Item = CheckedTable<'p>>,
) -> Result<String> {
    let tables = Vec::from_iter(tables);
    let statements = tables.chunks(TABLES_PER_STATEMENT).map(|tables| {
        let objects = Value::from_iter(tables.iter().flat_map(list_replaced_objects));
        renderer.render_template("view_check.sql", context! { objects })
    });
    Ok(join_statements(&statements.collect::<Result<Vec<_>>>()?))
}

/// Returns one value for each pair of a generated view or function and a table that it may read.
fn list_replaced_objects(&(table, before): &CheckedTable<'_>) -> Vec<Value> {
    let names = &table.names;
    let objects = [
        ("view", &names.latest, true),
        ("view", &names.versions, table.views.versions),
        ("function", &names.as_of, table.views.as_of),
        ("function", &names.changes, table.views.changes),
        ("function", &names.keep_current, table.has_current_table),
        ("function", &names.rebuild, table.has_current_table),
    ];
    let mut pairs = Vec::new();
    for (kind, name, _) in objects.into_iter().filter(|object| object.2) {
        let mut sources = Vec::new();
        for plan in [table].into_iter().chain(before) {
            sources.push((&plan.schema, &plan.names.history));
            if plan.has_current_table && *name == names.latest {
                sources.push((&plan.schema, &plan.names.current));
            }
        }
        sources.sort();
        sources.dedup();
        pairs.extend(sources.into_iter().map(|(schema, source)| {
            context! {
                kind,
                name => values::create_qualified_name(&table.schema, name),
                source => values::create_qualified_name(schema, source),
            }
        }));
    }
    pairs
}
