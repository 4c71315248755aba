//! Renders the objects that read a feed, and the statements that load it.

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::FeedPlan;
use super::stages::FeedStages;
use crate::diagnostic::Result;
use crate::template::{TemplateRenderer, join_statements, values};

/// A summary view over a feed's typed view. Both are recreated together.
pub(crate) struct SummaryView<'a> {
    pub name: &'a str,
    pub template: &'a str,
}

/// Returns the SQL that creates the objects of `feed`, and the view `report` if it is set.
pub(crate) fn render_feed(
    renderer: &TemplateRenderer<'_>,
    feed: &FeedPlan,
    report: Option<SummaryView<'_>>,
) -> Result<String> {
    let schema = &feed.table.schema;
    let report = report.map(|report| {
        let name = values::create_qualified_name(schema, report.name);
        context! { name, template => report.template }
    });
    let context = context! { report => Value::from(report), ..create_feed_context(renderer, feed) };
    Ok(join_statements(&[
        render_session(renderer, schema)?,
        renderer.render_template("feed.sql", context)?,
    ]))
}

/// Returns the session settings and, if the target needs it, the statement that creates `schema`.
pub(crate) fn render_session(renderer: &TemplateRenderer<'_>, schema: &str) -> Result<String> {
    let mut statements = vec![renderer.render_template("session.sql", context! {})?];
    if schema != renderer.target.default_schema || renderer.target.creates_default_schema {
        statements.push(renderer.render_schema(schema)?);
    }
    Ok(join_statements(&statements))
}

/// Returns the `table` and `feed` values that the feed templates use.
pub(crate) fn create_feed_context(renderer: &TemplateRenderer<'_>, feed: &FeedPlan) -> Value {
    let names = &feed.names;
    let in_schema = |name| values::create_qualified_name(&feed.table.schema, name);
    context! {
        table => renderer.create_table_value(&feed.table),
        feed => context! {
            lines => in_schema(&names.lines),
            parsed => in_schema(&names.parsed),
            typed => in_schema(&names.typed),
            rejects => in_schema(&names.rejects),
            keys => in_schema(&names.keys),
            stages => Value::from(Serde(FeedStages::new(feed))),
            ..Value::from(Serde(feed))
        },
    }
}

/// Returns the statements that append the new and changed rows of `feed` to its history.
pub(crate) fn render_load(renderer: &TemplateRenderer<'_>, feed: &FeedPlan) -> Result<String> {
    Ok(renderer.render_template("feed_load.sql", create_feed_context(renderer, feed))? + "\n")
}
