//! Renders a plan's load jobs as shell scripts and the SQL that they run.

use minijinja::{Value, context};

use super::feed_jobs::render_feed_job;
use super::strategy::LoadStrategy;
use super::{Job, Jobs, values};
use crate::connection::ServerAddress;
use crate::diagnostic::Result;
use crate::dialect::SourceDialect;
use crate::feed::FeedPlan;
use crate::history::locations::create_location_tracker;
use crate::history::render_history_table;
use crate::output::{self, GeneratedFile, JOBS_DIRECTORY};
use crate::template::{OutputKind, TemplateRenderer, TemplateSet};

/// The only generated file that depends on the source's address.
pub const CONNECTION_FILE: &str = "jobs/connection.sh";

const SHARED_FILES: [&str; 8] = [
    "load.sh",
    "verify.sh",
    "connection.sh",
    "lib/run.sh",
    "lib/common.sh",
    "lib/table.sh",
    "lib/source.sh",
    "lib/target.sh",
];

/// The settings of the job scripts that are independent of the tables.
#[derive(Debug, Clone, Copy)]
pub(crate) struct JobOptions<'a> {
    /// The default address of the source. It affects only [`CONNECTION_FILE`].
    pub address: &'a ServerAddress,
    /// Whether `load.sh` logs its runs.
    pub run_log: bool,
}

/// Returns the scripts that load and verify the tables of `jobs`, and load the `feeds` that have a key.
pub(crate) fn render_jobs(
    templates: &TemplateSet,
    jobs: &Jobs<'_>,
    feeds: &[FeedPlan],
    options: JobOptions<'_>,
) -> Result<Vec<GeneratedFile>> {
    let templates = templates.with_output(OutputKind::ClientJobs(Some(jobs.source)));
    let feeds = feeds.iter().filter(|feed| !feed.table.key.is_empty());
    let tables =
        (jobs.tables.iter().map(|job| job.table)).chain(feeds.clone().map(|feed| &feed.table));
    let mut paths =
        output::build_table_paths(tables.map(|table| (&*table.schema, &*table.names.latest)));
    let feed_paths = paths.split_off(jobs.tables.len());
    let table_jobs: Vec<_> = paths.into_iter().zip(&jobs.tables).collect();

    let renderer = templates.create_renderer();
    if let Some(mut locations) =
        create_location_tracker(&renderer, jobs.tables.iter().map(|job| job.table))
    {
        for job in &jobs.tables {
            locations.add_script(&render_history_table(&renderer, job.table)?);
            let context = context! { table => renderer.create_table_value(job.table), job => values::create_job_value(job, jobs.source, &renderer.target) };
            locations.add_script(&renderer.render_template("append.sql", context)?);
        }
        locations.check_distinct()?;
    }
    let mut files = render_shared_files(&renderer, &SHARED_FILES, jobs, options)?;
    let table_files = templates.render_each(&table_jobs, |renderer, (path, job)| {
        render_table_job(renderer, path, job, jobs.source)
    })?;
    files.extend(table_files.into_iter().flatten());
    for (path, feed) in feed_paths.iter().zip(feeds) {
        files.extend(render_feed_job(&renderer, path, feed)?);
    }
    Ok(files)
}

/// Returns the files at `paths`, which belong to no table. Those at the top level are executable,
/// except for [`CONNECTION_FILE`].
pub(super) fn render_shared_files(
    renderer: &TemplateRenderer<'_>,
    paths: &[&str],
    jobs: &Jobs<'_>,
    options: JobOptions<'_>,
) -> Result<Vec<GeneratedFile>> {
    let context = context! { run_log => options.run_log, ..values::create_shared_context(jobs, options.address, &renderer.target) };
    let files = paths.iter().map(|path| {
        let file = render_job_file(renderer, path, path.trim_start_matches("lib/"), &context)?;
        let executable = !path.contains('/') && file.path != CONNECTION_FILE;
        Ok(GeneratedFile { executable, ..file })
    });
    files.collect()
}

/// Returns the files of `job`, in the directory `tables/{job_path}`.
fn render_table_job(
    renderer: &TemplateRenderer<'_>,
    job_path: &str,
    job: &Job<'_>,
    source: &SourceDialect,
) -> Result<Vec<GeneratedFile>> {
    let context = context! { table => renderer.create_table_value(job.table), job => values::create_job_value(job, source, &renderer.target) };
    let has_watermark = job.strategy != LoadStrategy::Snapshot;
    let names = [
        ("job.sh", true),
        ("extract.sql", true),
        ("stage.sql", true),
        ("append.sql", true),
        ("compare.sql", true),
        ("position.sql", has_watermark),
        ("extract_changes.sql", has_watermark),
        (
            "extract_sweep.sql",
            matches!(job.strategy, LoadStrategy::Incremental { .. }),
        ),
        ("append_changes.sql", has_watermark),
    ];
    (names.into_iter().filter(|(_, is_required)| *is_required))
        .map(|(name, _)| {
            render_job_file(
                renderer,
                &format!("tables/{job_path}/{name}"),
                name,
                &context,
            )
        })
        .collect()
}

/// Returns the file at `path` in the jobs directory, rendered from `template` with `context`.
pub(super) fn render_job_file(
    renderer: &TemplateRenderer<'_>,
    path: &str,
    template: &str,
    context: &Value,
) -> Result<GeneratedFile> {
    Ok(GeneratedFile {
        path: format!("{JOBS_DIRECTORY}/{path}"),
        content: renderer.render_template(template, context.clone())? + "\n",
        executable: false,
    })
}
