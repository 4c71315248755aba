//! Combines the SQL of the history tables, feeds and Sqoop imports of a [`Plan`].

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::diagnostic::Result;
use crate::dialect::Target;
use crate::feed::{self, FeedPlan};
use crate::history::locations::create_location_tracker;
use crate::history::preconditions::{self, CheckedTable};
use crate::history::{self, TableRequest};
use crate::load::sqoop;
use crate::output::{ScriptId, TableScript};
use crate::plan::Plan;
use crate::template::{TemplateRenderer, TemplateSet, join_sections};

pub use crate::history::query::{PointInTime, Query};

/// Renders the SQL of plans for one target.
#[derive(Debug)]
pub struct Renderer {
    /// The target's templates, including the user's overrides.
    pub(crate) templates: TemplateSet,
}

impl Renderer {
    /// Returns a renderer for `target`. Files in the directory `templates` override the built-in
    /// templates of the same name.
    pub fn new(target: &Target, templates: Option<&Path>) -> Result<Self> {
        Ok(Self {
            templates: TemplateSet::new(target, templates)?,
        })
    }

    /// Returns one script that creates all tables and feeds of `plan`.
    pub fn script(&self, plan: &Plan) -> Result<String> {
        let renderer = self.templates.create_renderer();
        let schemas: BTreeSet<_> = plan.tables.iter().map(|table| &*table.schema).collect();
        let preamble = history::render_preamble(&renderer, schemas, plan.is_locked)?;
        let batch_size = renderer.target.metadata_batch;
        let checked_tables = plan.tables.iter().map(|table| (table, None));
        let (preconditions, tables) = rayon::join(
            || render_preconditions(&renderer, plan, checked_tables),
            || {
                self.templates.render_each(&plan.tables, |renderer, table| {
                    let request = TableRequest::new(renderer, table, batch_size.is_none());
                    render_table(renderer, plan, &request)
                })
            },
        );
        let (mut sections, tables) = (vec![preamble, preconditions?], tables?);
        check_locations(&renderer, plan, &sections[0], &tables)?;
        sections.extend(tables);
        for tables in batch_size
            .into_iter()
            .flat_map(|size| plan.tables.chunks(size))
        {
            let values = tables
                .iter()
                .map(|table| renderer.create_table_value(table));
            sections.push(history::render_metadata_rows(&renderer, values)?);
        }
        for feed in &plan.feeds {
            sections.push(render_feed(&renderer, feed)?);
        }
        Ok(join_sections(&sections))
    }

    /// Returns one query on the history of the table that `table_name` matches.
    pub fn render_query(&self, plan: &Plan, table_name: &str, query: &Query) -> Result<String> {
        let table = plan.find_table(table_name)?;
        if let Some(import) = plan.get_import(table) {
            import.check_has_timestamp(table)?;
        }
        history::query::render_query(&self.templates.create_renderer(), table, query)
    }

    /// Returns one script for each table, and then one for each feed.
    pub(crate) fn render_scripts(&self, plan: &Plan) -> Result<Vec<TableScript>> {
        let (renderer, mut preambles) = (self.templates.create_renderer(), BTreeMap::new());
        for table in &plan.tables {
            if let Entry::Vacant(entry) = preambles.entry(&*table.schema) {
                entry.insert(history::render_preamble(
                    &renderer,
                    [&*table.schema],
                    plan.is_locked,
                )?);
            }
        }
        let mut scripts = self
            .templates
            .render_each(&plan.tables, |renderer, table| {
                let sql = render_table(renderer, plan, &TableRequest::new(renderer, table, true))?;
                Ok(TableScript {
                    id: ScriptId::Table(table.source.clone()),
                    schema: table.schema.clone(),
                    name: table.names.latest.clone(),
                    sql: join_sections(&[
                        &preambles[&*table.schema],
                        &render_preconditions(renderer, plan, [(table, None)])?,
                        &sql,
                    ]),
                })
            })?;
        check_locations(
            &renderer,
            plan,
            "",
            scripts.iter().map(|script| &script.sql),
        )?;
        for feed in &plan.feeds {
            scripts.push(TableScript {
                id: ScriptId::Feed(feed.table.source.clone()),
                schema: feed.table.schema.clone(),
                name: feed.names.typed.clone(),
                sql: join_sections(&[render_feed(&renderer, feed)?]),
            });
        }
        Ok(scripts)
    }
}

/// Returns the statements of one table of `plan`, with those of its Sqoop import if it has one.
pub(crate) fn render_table(
    renderer: &TemplateRenderer<'_>,
    plan: &Plan,
    request: &TableRequest<'_>,
) -> Result<String> {
    match plan.get_import(request.plan) {
        Some(import) => sqoop::render::render_imported_table(renderer, import, request),
        None => history::render_table(renderer, request),
    }
}

/// Returns the checks that run before a script changes any of `tables`, which are in `plan`.
pub(crate) fn render_preconditions<'p>(
    renderer: &TemplateRenderer<'_>,
    plan: &Plan,
    tables: impl IntoIterator<Item = CheckedTable<'p>>,
) -> Result<String> {
    preconditions::render_preconditions(renderer, tables, |table| plan.get_import(table).is_some())
}

/// Returns the statements of `feed`. It fails if a table that they create has the same storage
/// location as the feed's history table.
fn render_feed(renderer: &TemplateRenderer<'_>, feed: &FeedPlan) -> Result<String> {
    let sql = feed::render::render_feed(renderer, feed, None)?;
    if let Some(mut locations) = create_location_tracker(renderer, [&feed.table]) {
        locations.add_script(&history::render_history_table(renderer, &feed.table)?);
        locations.add_script(&sql);
        locations.check_distinct()?;
    }
    Ok(sql)
}

/// Fails if two tables that `preamble` and `table_scripts` create would share a location.
/// `table_scripts` holds the SQL of each table of `plan`.
fn check_locations<'s>(
    renderer: &TemplateRenderer<'_>,
    plan: &Plan,
    preamble: &str,
    table_scripts: impl IntoIterator<Item = &'s String>,
) -> Result<()> {
    let Some(mut locations) = create_location_tracker(renderer, &plan.tables) else {
        return Ok(());
    };
    locations.add_script(preamble);
    for (table, sql) in plan.tables.iter().zip(table_scripts) {
        locations.add_statements(sql, plan.get_import(table).is_some());
    }
    locations.check_distinct()
}
