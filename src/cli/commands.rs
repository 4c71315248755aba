//! Runs each command through [`Project`]. Output is returned, not streamed, so a failed command prints nothing
//! to stdout.

use std::path::{Path, PathBuf};

use lastrow::inspect::Format;
use lastrow::output::{JOBS_DIRECTORY, SCHEMA_DIRECTORY};
use lastrow::project::Source;
use lastrow::render::{PointInTime, Query};
use lastrow::{Config, Project, Result, config, migration};

use super::arguments::{Arguments, Command, MigrationFlags, ProjectFlags, QueryCommand};
use super::terminal::{Terminal, print_stderr, run_with_progress};
use super::{CommandOutput, manual, recipe};

const DEFAULT_OUTPUT_DIRECTORY: &str = "warehouse";

/// Runs the command of `arguments`, and returns what it prints on standard output.
pub fn run_command(
    Arguments {
        command,
        global_flags,
    }: Arguments,
    terminal: Terminal,
) -> Result<CommandOutput> {
    let mut config = global_flags.load_config(command.reads_config())?;
    let output = match command {
        Command::Init { project, out } => run_init(
            config,
            project,
            out,
            global_flags.get_config_path(),
            terminal,
        )?,
        Command::Migrate {
            migration_flags,
            name,
        } => run_migrate(config, migration_flags, name, terminal)?,
        Command::Check {
            migration_flags,
            format,
        } => return run_check(config, migration_flags, format, terminal),
        Command::Generate { project, out } => run_generate(config, project, out, terminal)?,
        Command::Jobs { project, out } => run_jobs(config, project, out, terminal)?,
        Command::Inspect { project, format } => {
            let project = open_project(config, project, None)?;
            let source =
                run_with_progress(&project.get_config().progress, || project.read_source())?;
            terminal.report_output(project.inspect_source(source, format)?)
        }
        Command::Views { url, flags } => {
            flags.apply_to_config(&mut config);
            let project = Project::new(config)?;
            let read = || project.read_warehouse(url.as_deref());
            let warehouse = run_with_progress(&project.get_config().progress, read)?;
            terminal.report_output(project.render_views(&warehouse)?)
        }
        Command::Query(command) => run_query(config, command, terminal)?,
        Command::Recipe { recipe } => recipe::run_recipe(recipe, config)?,
        Command::Template(command) => super::template::run_template(command, config)?,
        Command::Completions { shell } => manual::render_completions(shell),
        Command::Schema => config::render_json_schema(),
        Command::Man => manual::render_man_page(),
    };
    Ok(CommandOutput {
        output,
        has_drift: false,
    })
}

fn open_project(
    mut config: Config,
    flags: ProjectFlags,
    output_directory: Option<PathBuf>,
) -> Result<Project> {
    flags.apply_to_config(&mut config);
    config.out = output_directory.or(config.out);
    Project::new(config)
}

/// Reads the source of a command that needs a target. A missing target is reported first, because
/// reading can be slow.
fn read_source(project: &Project) -> Result<Source> {
    project.get_target()?;
    run_with_progress(&project.get_config().progress, || project.read_source())
}

/// Leaks `value`: freeing a large plan takes time, and the process is about to exit.
fn skip_drop<T>(value: T) {
    std::mem::forget(value);
}

fn run_generate(
    config: Config,
    flags: ProjectFlags,
    output_directory: Option<PathBuf>,
    terminal: Terminal,
) -> Result<String> {
    let stale_file_policy = flags.get_stale_file_policy();
    let uses_stdout = output_directory.as_deref() == Some(Path::new("-"));
    let project = open_project(config, flags, output_directory.filter(|_| !uses_stdout))?;
    let plan = project.create_plan(read_source(&project)?)?;
    terminal.report_plan(&plan)?;
    let output = match project.get_output_directory() {
        Ok(directory) if !uses_stdout => {
            terminal.report_file_counts(
                &directory.join(SCHEMA_DIRECTORY),
                &plan.write_schema_files(stale_file_policy)?,
            );
            String::new()
        }
        _ => plan.render_schema()?,
    };
    skip_drop(plan);
    Ok(output)
}

fn run_jobs(
    config: Config,
    flags: ProjectFlags,
    output_directory: Option<PathBuf>,
    terminal: Terminal,
) -> Result<String> {
    let stale_file_policy = flags.get_stale_file_policy();
    let project = open_project(config, flags, output_directory)?;
    let directory = project.get_output_directory()?;
    let plan = project.create_plan(read_source(&project)?)?;
    terminal.report_plan(&plan)?;
    terminal.report_file_counts(
        &directory.join(JOBS_DIRECTORY),
        &plan.write_job_files(stale_file_policy)?,
    );
    skip_drop(plan);
    Ok(String::new())
}

fn run_query(config: Config, command: QueryCommand, terminal: Terminal) -> Result<String> {
    let resolve_time = |time: Option<PointInTime>, name| {
        time.or_else(|| PointInTime::from_variable(name))
            .expect("the name is a valid variable")
    };
    let (flags, name, query) = match command {
        QueryCommand::Load { feed, project } => (project, feed, None),
        QueryCommand::AsOf { table, at, project } => {
            (project, table, Some(Query::AsOf(resolve_time(at, "as_of"))))
        }
        QueryCommand::Changes {
            table,
            since,
            until,
            all,
            project,
        } => {
            let (since, until) = (resolve_time(since, "since"), resolve_time(until, "until"));
            (project, table, Some(Query::Changes { since, until, all }))
        }
    };
    let project = open_project(config, flags, None)?;
    let plan = project.create_plan(read_source(&project)?)?;
    match query {
        Some(query) => Ok(terminal.report_output(plan.render_query(&name, &query)?)),
        None => plan.render_feed_load(&name),
    }
}

fn run_init(
    config: Config,
    flags: ProjectFlags,
    output_directory: Option<PathBuf>,
    path: &Path,
    terminal: Terminal,
) -> Result<String> {
    config::check_is_absent(path)?;
    let directory =
        output_directory.unwrap_or_else(|| path.with_file_name(DEFAULT_OUTPUT_DIRECTORY));
    let project = open_project(config, flags, Some(directory))?;
    let plan = project.create_initial_plan(read_source(&project)?)?;
    terminal.report_plan(&plan)?;
    plan.write_config_file(path)?;
    print_stderr(&format!(
        "Wrote {}. Next, run `lastrow migrate`.\n",
        path.display()
    ));
    Ok(String::new())
}

/// Returns the project and the options of `migrate` or `check`.
fn open_migration_project(
    mut config: Config,
    migration_flags: MigrationFlags,
    name: Option<String>,
) -> Result<(Project, migration::MigrationOptions)> {
    let options = migration::MigrationOptions {
        accept_drops: migration_flags.accept_drops,
        name,
    };
    migration_flags.apply_to_config(&mut config);
    let project = Project::new(config)?;
    project.get_output_directory()?;
    Ok((project, options))
}

fn run_migrate(
    config: Config,
    migration_flags: MigrationFlags,
    name: Option<String>,
    terminal: Terminal,
) -> Result<String> {
    let (project, options) = open_migration_project(config, migration_flags, name)?;
    let pending = project.prepare_migration(read_source(&project)?, &options)?;
    pending.check_problems()?;
    terminal.report_plan(pending.get_plan())?;
    let report = pending.write_files()?;
    let last_line = match &report.migration_path {
        Some(path) => format!(
            "Wrote {}",
            project.get_output_directory()?.join(path).display()
        ),
        None if report.is_up_to_date() => "Nothing was written.".to_owned(),
        None => format!(
            "No migration is needed. Generated files updated: {}.",
            report.outdated_files.len()
        ),
    };
    Ok(format!(
        "{}{last_line}\n",
        report.format_changes(terminal.is_verbose)
    ))
}

fn run_check(
    config: Config,
    migration_flags: MigrationFlags,
    format: Format,
    terminal: Terminal,
) -> Result<CommandOutput> {
    let (project, options) = open_migration_project(config, migration_flags, None)?;
    let pending = project.prepare_migration(read_source(&project)?, &options)?;
    terminal.report_plan(pending.get_plan())?;
    let report = pending.get_report();
    Ok(CommandOutput {
        output: report.format_report(format, terminal.is_verbose),
        has_drift: !report.is_up_to_date(),
    })
}
