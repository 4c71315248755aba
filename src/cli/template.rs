//! The command `lastrow template`.

use clap::{Args, Subcommand};
use lastrow::catalog::SourceKind;
use lastrow::config::Via;
use lastrow::project::ResolvedTemplate;
use lastrow::{Config, Project, Result};

use super::arguments::TargetFlags;
use super::values::build_keyword_parser;

/// The subcommands of `lastrow template`.
#[derive(Subcommand)]
pub enum TemplateCommand {
    /// List each template and part, with the file that defines it for the target
    #[command(after_help = "Example:\n  lastrow template list --target hive")]
    List(TemplateFlags),
    /// Print one template or part, as a file that overrides it
    #[command(after_help = "Example:\n  lastrow template show is_live --target hive > is_live.sql")]
    Show {
        /// A name that `template list` prints, such as latest_view.sql or is_live
        name: String,
        #[command(flatten)]
        flags: TemplateFlags,
    },
}

/// The flags that determine the search path.
#[derive(Args)]
pub struct TemplateFlags {
    #[command(flatten)]
    target: TargetFlags,
    /// Include the job templates of this source dialect
    #[arg(long, value_parser = build_keyword_parser::<SourceKind>(), ignore_case = true, value_name = "DIALECT", help_heading = "Jobs")]
    from: Option<SourceKind>,
    /// Use the job templates of this transport [default: client]
    #[arg(long, value_parser = build_keyword_parser::<Via>(), ignore_case = true, help_heading = "Jobs")]
    via: Option<Via>,
}

/// Runs `command`, and returns what it prints on standard output.
pub fn run_template(command: TemplateCommand, config: Config) -> Result<String> {
    match command {
        TemplateCommand::List(flags) => {
            Ok(format_list(&open_project(config, flags)?.list_templates()?))
        }
        TemplateCommand::Show { name, flags } => Ok(open_project(config, flags)?
            .find_template(&name)?
            .format_override()),
    }
}

fn open_project(mut config: Config, flags: TemplateFlags) -> Result<Project> {
    flags.target.apply_to_config(&mut config);
    config.from = flags.from.or(config.from);
    config.via = flags.via.or(config.via);
    Project::new(config)
}

/// Returns one line for each of `templates`, with its signature or name, and its location.
fn format_list(templates: &[ResolvedTemplate]) -> String {
    let lines = templates.iter().map(|template| {
        let title = template.signature.as_ref().unwrap_or(&template.name);
        format!("{title:<56}  {}\n", template.location)
    });
    lines.collect()
}
