//! The flags and the implementation of `lastrow recipe`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use lastrow::recipe::{self, Names};
use lastrow::{Config, Project, Result, project};

use super::arguments::TargetFlags;
use super::terminal::print_stderr;

/// The subcommands of `lastrow recipe`.
#[derive(Subcommand)]
pub enum Recipe {
    /// Views over Apache access logs: parsed lines, rejects and daily totals
    AccessLog {
        /// The directory of log files, as a path or URL that the warehouse can read
        #[arg(long, value_name = "PATH")]
        location: String,
        /// The name of the view of parsed lines
        #[arg(long, value_name = "NAME", default_value = recipe::ACCESS_TABLE)]
        table: String,
        /// The name of the view of daily totals [default: TABLE_daily]
        #[arg(long, value_name = "NAME")]
        view: Option<String>,
        #[command(flatten)]
        flags: RecipeFlags,
    },
    /// A log of job runs, a view with one row for each, and a script that logs any command
    RunLog {
        /// Store the log in delimited files at this path, instead of in a table
        #[arg(long, value_name = "PATH")]
        location: Option<String>,
        /// The field delimiter of the log files [default: ,]
        #[arg(long, value_name = "CHARACTER", requires = "location")]
        delimiter: Option<String>,
        /// The name of the log table
        #[arg(long, value_name = "NAME", default_value = recipe::RUN_LOG_TABLE)]
        table: String,
        /// The name of the view of runs
        #[arg(long, value_name = "NAME", default_value = recipe::RUN_LOG_VIEW)]
        view: String,
        #[command(flatten)]
        flags: RecipeFlags,
    },
    /// A hive-site.xml that stores Hive's Derby metastore and warehouse in one directory
    LocalMetastore {
        /// The directory of the metastore and the warehouse
        #[arg(long, value_name = "PATH")]
        location: String,
        /// Write DIR/hive-site.xml instead of printing it
        #[arg(short, long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// The target; only hive is supported
        #[arg(short, long, default_value = "hive")]
        target: String,
    },
}

/// The flags that the SQL recipes share.
#[derive(Args)]
pub struct RecipeFlags {
    /// The schema of the recipe's objects
    #[arg(long, value_name = "NAME", default_value = recipe::DEFAULT_SCHEMA)]
    schema: String,
    /// Write the SQL, and any script, under DIR/RECIPE instead of printing
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    target: TargetFlags,
}

/// Returns the text of `recipe`, or writes its files. If `recipe` is `None`, returns the list of recipes.
pub fn run_recipe(recipe: Option<Recipe>, mut config: Config) -> Result<String> {
    let (recipe, output_directory) = match recipe {
        None => return Ok(list_recipes()),
        Some(Recipe::AccessLog {
            location,
            table,
            view,
            flags,
        }) => {
            flags.target.apply_to_config(&mut config);
            let view = view.unwrap_or_else(|| format!("{table}_daily"));
            let names = Names {
                schema: flags.schema,
                table,
                view,
            };
            (project::Recipe::AccessLog { names, location }, flags.out)
        }
        Some(Recipe::RunLog {
            location,
            delimiter,
            table,
            view,
            flags,
        }) => {
            flags.target.apply_to_config(&mut config);
            let names = Names {
                schema: flags.schema,
                table,
                view,
            };
            (
                project::Recipe::RunLog {
                    names,
                    location,
                    delimiter,
                },
                flags.out,
            )
        }
        Some(Recipe::LocalMetastore {
            location,
            out,
            target,
        }) => {
            (config.target, config.variant) = (Some(target.into()), None);
            (project::Recipe::LocalMetastore { location }, out)
        }
    };
    let project = Project::new(config)?;
    let Some(directory) = output_directory.filter(|directory| directory != Path::new("-")) else {
        return project.render_recipe(&recipe);
    };
    for path in project.write_recipe_files(&recipe, &directory)? {
        print_stderr(&format!("{}\n", path.display()));
    }
    Ok(String::new())
}

fn list_recipes() -> String {
    let recipes = Recipe::augment_subcommands(clap::Command::default());
    let lines = recipes.get_subcommands().map(|recipe| {
        let about = recipe.get_about().unwrap_or_default();
        format!("{:<17}{about}\n", recipe.get_name())
    });
    lines.collect()
}
