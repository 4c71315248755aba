//! Renders the history tables, their views and their metadata rows.

pub(crate) mod existing_views;
pub(crate) mod locations;
pub(crate) mod preconditions;
pub(crate) mod query;

use minijinja::{Value, context};

use crate::diagnostic::Result;
use crate::dialect::VersionGenerator;
use crate::model::TablePlan;
use crate::template::{TemplateRenderer, join_statements, values};

/// The inputs for rendering one table.
#[derive(Clone)]
pub(crate) struct TableRequest<'a> {
    pub plan: &'a TablePlan,
    /// The template context: `table`, and in a migration also `change` and `step`.
    pub context: Value,
    /// Whether to render the table's metadata row too.
    pub with_metadata: bool,
    /// Whether a migration alters an existing history table.
    pub is_altered: bool,
}

impl<'a> TableRequest<'a> {
    /// Returns the request for a table that the script creates.
    pub fn new(renderer: &TemplateRenderer<'_>, plan: &'a TablePlan, with_metadata: bool) -> Self {
        let context = context! { table => renderer.create_table_value(plan) };
        Self {
            plan,
            context,
            with_metadata,
            is_altered: false,
        }
    }
}

/// Returns the statements that a script needs before its tables: session settings, `schemas`, the
/// metadata table and helper functions. If `is_locked` is true, it includes the migrations table.
pub(crate) fn render_preamble<'a>(
    renderer: &'a TemplateRenderer<'_>,
    schemas: impl IntoIterator<Item = &'a str>,
    is_locked: bool,
) -> Result<String> {
    let default_schema = &*renderer.target.default_schema;
    let other_schemas = schemas
        .into_iter()
        .filter(|schema| *schema != default_schema);
    let schemas = (renderer
        .target
        .creates_default_schema
        .then_some(default_schema)
        .into_iter())
    .chain(other_schemas);
    let create_statements = schemas.map(|schema| renderer.render_schema(schema));
    Ok(join_statements(&[
        renderer.render_template("session.sql", context! {})?,
        create_statements.collect::<Result<Vec<_>>>()?.join("\n"),
        renderer.render_template("metadata_table.sql", context! {})?,
        match is_locked {
            true => renderer.render_template("migrations_table.sql", context! {})?,
            false => String::new(),
        },
        renderer.render_template("helpers.sql", context! {})?,
    ]))
}

/// Returns the statements that create or alter one history table and its views.
pub(crate) fn render_table(
    renderer: &TemplateRenderer<'_>,
    request: &TableRequest<'_>,
) -> Result<String> {
    let &TableRequest {
        plan,
        ref context,
        with_metadata,
        is_altered,
    } = request;
    let templates = [
        ("table_start.sql", true),
        ("change_start.sql", is_altered),
        (
            "sequence.sql",
            renderer.target.version_generator == VersionGenerator::Sequence,
        ),
        ("change_history.sql", is_altered),
        ("history_table.sql", true),
        ("change_key.sql", is_altered),
        ("current_table.sql", plan.has_current_table),
        ("latest_view.sql", true),
        ("versions_view.sql", plan.views.versions),
        ("as_of_function.sql", plan.views.as_of),
        ("changes_function.sql", plan.views.changes),
        ("change_end.sql", is_altered),
    ];
    let mut statements = Vec::new();
    for (template, _) in templates.iter().filter(|(_, is_enabled)| *is_enabled) {
        statements.push(renderer.render_template(template, context.clone())?);
    }
    if with_metadata {
        statements.push(render_metadata_rows(renderer, context.get_attr("table"))?);
    }
    statements.push(renderer.render_template("table_end.sql", context.clone())?);
    Ok(join_statements(&statements))
}

/// Returns the statement that writes the metadata rows of `tables`, which are template values.
pub(crate) fn render_metadata_rows(
    renderer: &TemplateRenderer<'_>,
    tables: impl IntoIterator<Item = Value>,
) -> Result<String> {
    renderer.render_template(
        "metadata_rows.sql",
        context! { tables => Value::from_iter(tables) },
    )
}

/// Returns the `CREATE TABLE` of the history table of `table`.
pub(crate) fn render_history_table(
    renderer: &TemplateRenderer<'_>,
    table: &TablePlan,
) -> Result<String> {
    let name = values::create_qualified_name(&table.schema, &table.names.history);
    render_create_table(renderer, table, name, "history")
}

/// Returns a `CREATE TABLE` of `name`, with the columns and storage of `table`. `role` is
/// `history`, `copy` or `backup`.
pub(crate) fn render_create_table(
    renderer: &TemplateRenderer<'_>,
    table: &TablePlan,
    name: Value,
    role: &str,
) -> Result<String> {
    let context = context! { table => renderer.create_table_value(table), name, role };
    renderer.render_template("parts/create_history.sql", context)
}
