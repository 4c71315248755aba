//! Renders the jobs that load feeds.

use minijinja::context;

use super::render::render_job_file;
use crate::diagnostic::Result;
use crate::feed::FeedPlan;
use crate::feed::render::create_feed_context;
use crate::output::GeneratedFile;
use crate::template::TemplateRenderer;

/// Returns `job.sh` and `load.sql` for `feed`, in the directory `tables/{job_path}`.
pub(crate) fn render_feed_job(
    renderer: &TemplateRenderer<'_>,
    job_path: &str,
    feed: &FeedPlan,
) -> Result<[GeneratedFile; 2]> {
    let table = &feed.table;
    let context = context! {
        short_name => &table.source.name,
        view => format!("{}.{}", table.schema, table.names.latest),
        ..create_feed_context(renderer, feed)
    };
    let render_file = |name, template| {
        render_job_file(
            renderer,
            &format!("tables/{job_path}/{name}"),
            template,
            &context,
        )
    };
    Ok([
        render_file("job.sh", "feed_job.sh")?,
        render_file("load.sql", "feed_job.sql")?,
    ])
}
