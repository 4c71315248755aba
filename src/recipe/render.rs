//! Renders the recipes.

use minijinja::context;

use super::{AccessLog, LocalMetastore, RunLog};
use crate::diagnostic::Result;
use crate::feed::render::{SummaryView, render_feed, render_session};
use crate::template::{TemplateRenderer, join_sections, join_statements, values};

/// Returns the `hive-site.xml` of a local metastore.
pub fn render_hive_site(
    renderer: &TemplateRenderer<'_>,
    LocalMetastore(directory): &LocalMetastore,
) -> Result<String> {
    Ok(renderer.render_template("hive-site.xml", context! { folder => directory })? + "\n")
}

/// Returns the SQL that creates the objects of the `access-log` recipe.
pub fn render_access_log(
    renderer: &TemplateRenderer<'_>,
    AccessLog { names, feed }: &AccessLog,
) -> Result<String> {
    let report = SummaryView {
        name: &names.view,
        template: "access_daily.sql",
    };
    Ok(join_sections(&[render_feed(renderer, feed, Some(report))?]))
}

/// Returns the SQL that creates the objects of the `run-log` recipe.
pub fn render_run_log(
    renderer: &TemplateRenderer<'_>,
    RunLog { names, feed }: &RunLog,
) -> Result<String> {
    let sql = match feed {
        Some(feed) => {
            let report = SummaryView {
                name: &names.view,
                template: "process_runs.sql",
            };
            render_feed(renderer, feed, Some(report))?
        }
        None => {
            let source = values::create_qualified_name(&names.schema, &names.table);
            let runs = values::create_qualified_name(&names.schema, &names.view);
            join_statements(&[
                render_session(renderer, &names.schema)?,
                renderer.render_template("process_log.sql", context! { source, runs })?,
            ])
        }
    };
    Ok(join_sections(&[sql]))
}
