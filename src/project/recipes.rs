//! The recipes of a project, which need no source.

use std::path::{Path, PathBuf};

use super::Project;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::output::{GeneratedFile, OutputTransaction, StaleFilePolicy};
use crate::recipe::{AccessLog, LocalMetastore, Names, RunLog, render, wrapper};
use crate::template::TemplateSet;

/// Generated SQL or configuration for a common task.
#[derive(Debug, Clone)]
pub enum Recipe {
    /// Views over the Apache access logs in `location`.
    AccessLog { names: Names, location: String },
    /// A log of job runs: in delimited files if `location` is set, and otherwise in a table.
    RunLog {
        names: Names,
        location: Option<String>,
        delimiter: Option<String>,
    },
    /// A `hive-site.xml` that keeps the metastore and the warehouse in `location`.
    LocalMetastore { location: String },
}

impl Project {
    /// Returns the SQL of `recipe`, or its configuration file.
    pub fn render_recipe(&self, recipe: &Recipe) -> Result<String> {
        Ok(self
            .render_recipe_files(recipe, false)?
            .swap_remove(0)
            .content)
    }

    /// Writes the files of `recipe` under `directory`, and returns their paths.
    pub fn write_recipe_files(&self, recipe: &Recipe, directory: &Path) -> Result<Vec<PathBuf>> {
        let files = self.render_recipe_files(recipe, true)?;
        let main_path = &*files[0].path;
        let mut transaction = OutputTransaction::open(directory)?;
        transaction.sync_directory(
            main_path
                .split_once('/')
                .map_or(main_path, |(parent, _)| parent),
            &files,
            StaleFilePolicy::Remove,
        )?;
        transaction.commit_changes()?;
        Ok(files
            .iter()
            .map(|file| directory.join(&file.path))
            .collect())
    }

    /// Returns the main file of `recipe`, followed by its shell scripts if `with_scripts` is true.
    fn render_recipe_files(
        &self,
        recipe: &Recipe,
        with_scripts: bool,
    ) -> Result<Vec<GeneratedFile>> {
        let target = self.get_target()?;
        let templates = TemplateSet::new(target, self.config.templates.as_deref())?;
        let renderer = &templates.create_renderer();
        let mut scripts = Vec::new();
        let (path, content) = match recipe {
            Recipe::AccessLog { names, location } => {
                let log = AccessLog::new(names, location, target)?;
                (
                    "access-log/access_log.sql",
                    render::render_access_log(renderer, &log)?,
                )
            }
            Recipe::RunLog {
                names,
                location,
                delimiter,
            } => {
                let log = match location {
                    Some(location) => {
                        RunLog::plan_in_files(names, location, delimiter.as_deref(), target)?
                    }
                    None => RunLog::plan_in_table(names, target)?,
                };
                if with_scripts {
                    scripts.extend(wrapper::render_standalone_wrapper(
                        &templates, &log, "run-log",
                    )?);
                }
                (
                    "run-log/run_log.sql",
                    render::render_run_log(renderer, &log)?,
                )
            }
            Recipe::LocalMetastore { .. } if !target.local_metastore => {
                let message = format!("target {} has no local-metastore recipe", target.name);
                return Err(
                    Diagnostic::new(DiagnosticCode::Usage, message).with_hint("omit --target")
                );
            }
            Recipe::LocalMetastore { location } => (
                "hive-site.xml",
                render::render_hive_site(renderer, &LocalMetastore::new(location)?)?,
            ),
        };
        let main_file = GeneratedFile {
            path: path.to_owned(),
            content,
            executable: false,
        };
        Ok([main_file].into_iter().chain(scripts).collect())
    }
}
