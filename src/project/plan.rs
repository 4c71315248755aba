//! The plan of a project's source, and the SQL that is rendered from it.

use std::path::Path;

use super::{Output, Project, Source};
use crate::catalog::Catalog;
use crate::config::ExampleColumn;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::feed;
use crate::history::query::Query;
use crate::lockfile;
use crate::migration::MigrationDirectory;
use crate::output::{self, StaleFilePolicy, WriteSummary};
use crate::plan::Plan;
use crate::render::Renderer;

/// The plan of a [`Project`], with the source that it came from.
#[derive(Debug)]
pub struct ProjectPlan<'p> {
    pub(super) project: &'p Project,
    pub(super) target: &'p Target,
    pub(super) renderer: Renderer,
    pub(super) source: Source,
    pub(super) plan: Plan,
}

impl ProjectPlan<'_> {
    /// Returns the planned tables and feeds.
    pub fn get_plan(&self) -> &Plan {
        &self.plan
    }

    /// Returns the source's tables.
    pub fn get_catalog(&self) -> &Catalog {
        &self.source.catalog
    }

    /// Returns the warnings of the source and the plan that `allow` does not suppress. Under `strict` it fails
    /// if there are any, and so does every method that renders or writes the schema or jobs.
    pub fn check_warnings(&self) -> Result<Vec<Diagnostic>> {
        (self.project).filter_warnings(self.source.warnings.iter().chain(&self.plan.warnings))
    }

    /// Returns one script that creates every table and feed. If the project's migrations lead to
    /// this plan, the script also records them as applied.
    pub fn render_schema(&self) -> Result<String> {
        self.check_warnings()?;
        let mut script = self.renderer.script(&self.plan)?;
        if self.plan.is_locked {
            let directory =
                MigrationDirectory::open(self.project.get_output_directory()?, self.target)?;
            script += &directory.render_baseline(
                &self.plan,
                &self.source.catalog,
                &self.project.config,
                &self.renderer,
            )?;
        }
        Ok(script)
    }

    /// Writes one script for each table and feed under `schema/` in the output directory, and
    /// returns the counts of files.
    pub fn write_schema_files(&self, stale: StaleFilePolicy) -> Result<WriteSummary> {
        self.check_warnings()?;
        let directory = self.project.get_output_directory()?;
        if !self.plan.is_locked {
            // Rejects a lock file for another target.
            lockfile::read_lock_for(directory, self.target)?;
        }
        output::write_schema_files(directory, self.renderer.render_scripts(&self.plan)?, stale)
    }

    /// Returns one query on the history of the table that `table_name` matches. Only the source's
    /// warnings apply, since the plan's are about tables that already exist.
    pub fn render_query(&self, table_name: &str, query: &Query) -> Result<Output> {
        let warnings = self.project.filter_warnings(&self.source.warnings)?;
        Ok(Output {
            text: self.renderer.render_query(&self.plan, table_name, query)?,
            warnings,
        })
    }

    /// Returns the SQL that appends the new and changed rows of the feed `name` to its history.
    pub fn render_feed_load(&self, name: &str) -> Result<String> {
        let table = (self.plan.find_table(name))
            .map_err(|error| error.with_hint("pass the name of a feed that has a `key`"))?;
        let feed = self
            .plan
            .feeds
            .iter()
            .find(|feed| feed.table.source == table.source);
        let feed = feed.ok_or_else(|| {
            Diagnostic::new(
                DiagnosticCode::Usage,
                format!("{} is a source table, expected a feed", table.source),
            )
            .with_hint("run `lastrow jobs` to generate the load scripts of source tables")
        })?;
        feed::render::render_load(&self.renderer.templates.create_renderer(), feed)
    }

    /// Writes the project's settings to a new config file at `path`, and the JSON Schema to the same directory.
    pub fn write_config_file(&self, path: &Path) -> Result<()> {
        self.check_warnings()?;
        // The commented-out `key` example prefers a table without a key, which is the most likely to need the
        // rule.
        let example = self
            .plan
            .tables
            .iter()
            .min_by_key(|table| !table.key.is_empty());
        let source_table = example.and_then(|table| self.source.catalog.find_table(&table.source));
        let table = source_table.map_or("table".to_owned(), |table| table.id.to_string());
        let column = source_table
            .and_then(|table| table.columns.first())
            .map_or("id", |column| &column.name);
        self.project.config.write_initial_config(
            path,
            &ExampleColumn {
                table: &table,
                column,
            },
        )
    }
}
