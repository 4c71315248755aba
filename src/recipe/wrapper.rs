//! Renders `run_logged.sh`, which logs a command's run. It connects to the warehouse with the load jobs' shell
//! library.

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::render::render_run_log;
use super::{Names, RunLog};
use crate::diagnostic::Result;
use crate::dialect::EscapeSyntax;
use crate::load::values::create_loads_table_value;
use crate::output::{GeneratedFile, JOBS_DIRECTORY};
use crate::template::OutputKind;
use crate::template::values::create_qualified_name;
use crate::template::{TemplateRenderer, TemplateSet};

const WRAPPER_FILE: &str = "run_logged.sh";

/// Returns the wrapper of `log` and the shell library that it needs, under `directory`.
pub(crate) fn render_standalone_wrapper(
    templates: &TemplateSet,
    log: &RunLog,
    directory: &str,
) -> Result<[GeneratedFile; 2]> {
    let templates = templates.with_output(OutputKind::ClientJobs(None));
    let renderer = templates.create_renderer();
    let library = GeneratedFile {
        path: format!("{directory}/lib/target.sh"),
        content: renderer.render_template(
            "target.sh",
            context! { loads => create_loads_table_value(&renderer.target) },
        )? + "\n",
        executable: false,
    };
    Ok([render_wrapper(&renderer, log, directory, None)?, library])
}

/// Returns the wrapper script under which `jobs/load.sh` runs. The script creates the default log table.
pub(crate) fn render_jobs_wrapper(templates: &TemplateSet) -> Result<GeneratedFile> {
    let templates = templates.with_output(OutputKind::ClientJobs(None));
    let renderer = templates.create_renderer();
    let log = RunLog::plan_in_table(&Names::for_run_log(), &renderer.target)?;
    render_wrapper(
        &renderer,
        &log,
        JOBS_DIRECTORY,
        Some(&render_run_log(&renderer, &log)?),
    )
}

/// Returns the wrapper script in `directory`. `setup` is SQL that it executes before each run.
fn render_wrapper(
    renderer: &TemplateRenderer<'_>,
    log: &RunLog,
    directory: &str,
    setup: Option<&str>,
) -> Result<GeneratedFile> {
    let names = &log.names;
    let lines =
        (log.feed.as_ref()).map(|feed| create_qualified_name(&names.schema, &feed.names.lines));
    let context = context! {
        log => create_qualified_name(&names.schema, &names.table),
        runs => create_qualified_name(&names.schema, &names.view),
        lines => Value::from(lines),
        file => Value::from(Serde(log.resolve_log_file(&renderer.target)?)),
        setup => setup,
        escapes => match renderer.target.escapes {
            EscapeSyntax::Unicode => "unicode",
            EscapeSyntax::EString => "e_string",
            EscapeSyntax::Backslash => "backslash",
        },
    };
    Ok(GeneratedFile {
        path: format!("{directory}/{WRAPPER_FILE}"),
        content: renderer.render_template(WRAPPER_FILE, context)? + "\n",
        executable: true,
    })
}
