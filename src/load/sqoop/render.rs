//! Renders a table that Sqoop imports: its Hive objects, its saved job and the Oozie schedule.

use foldhash::HashMap;
use minijinja::value::Serde;
use minijinja::{Value, context};

use super::existing::ExistingFiles;
use super::import_options::ImportOptions;
use super::{FileOrigin, Import, Imports};
use crate::diagnostic::Result;
use crate::feed::FeedPlan;
use crate::history::{self, TableRequest};
use crate::load::feed_jobs::render_feed_job;
use crate::load::render::{JobOptions, render_job_file, render_shared_files};
use crate::load::strategy::LoadStrategy;
use crate::load::{Job, Jobs, values};
use crate::model::{ColumnPlan, TablePlan};
use crate::output::{self, GeneratedFile, JOBS_DIRECTORY, ScriptId, TableScript};
use crate::template::values::{create_column, create_qualified_name};
use crate::template::{OutputKind, TemplateRenderer, TemplateSet, join_statements};
use crate::text;

/// A file that is generated only for Sqoop jobs.
pub const SQOOP_FILE: &str = "jobs/lib/import.sh";

const SHARED_FILES: [&str; 13] = [
    "load.sh",
    "archive.sh",
    "connection.sh",
    "lib/run.sh",
    "lib/common.sh",
    "lib/source.sh",
    "lib/target.sh",
    "lib/table.sh",
    "lib/files.sh",
    "lib/import.sh",
    "lib/dimension.sh",
    "oozie/workflow.xml",
    "oozie/coordinator.xml",
];

/// Returns the scripts and Oozie files that run the `imports` of `jobs`, and load the `feeds` that
/// have a key. `scripts` holds the SQL of every table and feed.
pub(crate) fn render_jobs(
    templates: &TemplateSet,
    (jobs, imports): (&Jobs<'_>, &Imports),
    feeds: &[FeedPlan],
    scripts: &[TableScript],
    options: JobOptions<'_>,
) -> Result<Vec<GeneratedFile>> {
    let templates = templates.with_output(OutputKind::SqoopJobs(Some(jobs.source)));
    let renderer = templates.create_renderer();
    let mut files = render_shared_files(&renderer, &SHARED_FILES, jobs, options)?;

    let paths = output::build_table_paths(
        scripts
            .iter()
            .map(|script| (&*script.schema, &*script.name)),
    );
    let by_id: HashMap<_, _> = (scripts.iter().zip(&paths))
        .map(|(script, path)| (&script.id, (path, &script.sql)))
        .collect();
    let table_files = templates.render_each(&jobs.tables, |renderer, job| {
        let (path, sql) = by_id[&ScriptId::Table(job.table.source.clone())];
        render_import_job(renderer, path, job, &imports[&job.table.source], sql)
    })?;
    files.extend(table_files.into_iter().flatten());
    for feed in feeds.iter().filter(|feed| !feed.table.key.is_empty()) {
        let (path, _) = by_id[&ScriptId::Feed(feed.table.source.clone())];
        files.extend(render_feed_job(&renderer, path, feed)?);
    }
    Ok(files)
}

/// Returns the statements of a table that Sqoop imports. A dimension has an ordinary history table.
pub(crate) fn render_imported_table(
    renderer: &TemplateRenderer<'_>,
    import: &Import,
    request: &TableRequest<'_>,
) -> Result<String> {
    let &TableRequest {
        plan,
        ref context,
        with_metadata,
        is_altered,
    } = request;
    let import_context =
        context! { import => create_import_value(plan, import), ..context.clone() };
    let render_import =
        |name| renderer.render_template(&format!("jobs/sqoop/hive/{name}"), import_context.clone());
    let render_shared = |name| renderer.render_template(name, context.clone());
    let mut statements = Vec::new();
    if import.is_dimension() {
        if is_altered && import.replaces_view {
            statements.push(render_import("drop_history_view.sql")?);
            statements.push(history::render_table(
                renderer,
                &TableRequest::new(renderer, plan, with_metadata),
            )?);
        } else {
            statements.push(history::render_table(renderer, request)?);
        }
        statements.extend([render_import("files.sql")?, render_import("dimension.sql")?]);
    } else {
        statements.extend([
            render_shared("table_start.sql")?,
            render_import("files.sql")?,
            render_import("history_view.sql")?,
            render_shared("latest_view.sql")?,
        ]);
        if plan.views.versions {
            statements.push(render_shared("versions_view.sql")?);
        }
        if with_metadata {
            statements.push(history::render_metadata_rows(
                renderer,
                [renderer.create_table_value(plan)],
            )?);
        }
    }
    Ok(join_statements(&statements))
}

/// Returns the files of `job`, in the directory `tables/{job_path}`. `create_sql` creates its Hive
/// objects.
fn render_import_job(
    renderer: &TemplateRenderer<'_>,
    job_path: &str,
    job: &Job<'_>,
    import: &Import,
    create_sql: &str,
) -> Result<Vec<GeneratedFile>> {
    let (options, strategy) = match &import.origin {
        FileOrigin::GeneratedJob(options) => (Some(options), options.strategy.clone()),
        FileOrigin::ExistingJob(_) => (None, LoadStrategy::Snapshot),
    };
    let job = Job {
        strategy,
        fields: job.fields.clone(),
        work_table_prefix: String::new(),
        ..*job
    };
    let context = context! {
        table => renderer.create_table_value(job.table),
        job => values::create_job_value(&job, import.source, &renderer.target),
        import => create_import_value(job.table, import),
        reading => options.map(|options| create_saved_job_value(options, &job)),
        definition => text::compute_digest(create_sql),
    };
    let names = [
        ("job.sh", true),
        ("extract.sql", options.is_some()),
        ("load.sql", import.is_dimension()),
    ];
    let mut files = vec![GeneratedFile {
        path: format!("{JOBS_DIRECTORY}/tables/{job_path}/create.sql"),
        content: create_sql.to_owned(),
        executable: false,
    }];
    for (name, _) in names.into_iter().filter(|(_, is_required)| *is_required) {
        files.push(render_job_file(
            renderer,
            &format!("tables/{job_path}/{name}"),
            name,
            &context,
        )?);
    }
    Ok(files)
}

/// Returns the template value `import`.
fn create_import_value(table: &TablePlan, import: &Import) -> Value {
    let qualify_name = |name| create_qualified_name(&table.schema, name);
    let (existing, has_full_imports) = match &import.origin {
        FileOrigin::ExistingJob(files) => (Some(files), false),
        FileOrigin::GeneratedJob(options) => (None, options.has_full_imports),
    };
    let stored_columns = (table
        .list_stored_columns()
        .into_iter()
        .zip(&import.type_kinds))
    .map(|(stored, kind)| {
        let origin = stored.source_column.as_deref();
        context! {
            column => create_column(stored),
            stored => Value::from(Serde(kind)),
            source_name => origin.map(|origin| &origin.name),
            renamed_from => origin.and_then(|origin| origin.lock_match.renamed_from.as_ref()),
            places => existing.map(|files| list_field_indexes(stored, files)),
        }
    });
    context! {
        pattern => Value::from(Serde(import.pattern)),
        folders => Value::from(Serde(&import.directories)),
        files => qualify_name(&import.names.files),
        rejects => qualify_name(&import.names.rejects),
        recon => qualify_name(&import.names.recon),
        dimension => qualify_name(&import.names.dimension),
        slots => Value::from_iter(stored_columns),
        has_full_imports,
        is_locked => import.is_locked,
        existing => existing.map(|files| context! {
            delimiter_pattern => &files.delimiter_pattern,
            null_marker => &files.null_marker,
            layouts => Value::from(Serde(&files.layouts)),
        }),
    }
}

/// Returns the 0-based field index of `column` in each layout, or none for a layout that lacks it.
fn list_field_indexes(column: &ColumnPlan, files: &ExistingFiles) -> Value {
    let indexes = (files.layouts.iter()).map(|layout| {
        (layout.fields.iter()).position(|(_, ordinal)| *ordinal == Some(column.ordinal))
    });
    indexes.map(Value::from).collect()
}

/// Returns the template value `reading`. It refers to fields by their index in `job.fields`.
fn create_saved_job_value(options: &ImportOptions, job: &Job<'_>) -> Value {
    let find_field_index = |name: &str| {
        job.fields
            .iter()
            .position(|field| field.source_name == name)
    };
    let check_index = match &options.strategy {
        LoadStrategy::Incremental { column, .. } => find_field_index(column),
        _ => None,
    };
    let fields = (job.table.list_stored_columns().into_iter()).map(|stored| {
        Value::from(
            job.fields
                .iter()
                .position(|field| field.column.ordinal == stored.ordinal),
        )
    });
    context! {
        check => check_index,
        split => options.split_by.as_ref().and_then(|field| find_field_index(&field.source_name)),
        fields => Value::from_iter(fields),
        names => Value::from_iter(job.fields.iter().map(|field| field.source_name.as_str())),
        mappers => options.mapper_count,
        connect => options.source_url.as_deref().unwrap_or_default(),
        metastore => options.metastore_url.as_deref().unwrap_or_default(),
        password_file => &options.password_file,
    }
}
