//! The load jobs of a project.

use super::ProjectPlan;
use crate::config::Config;
use crate::connection::{self, ServerAddress};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::load::render::JobOptions;
use crate::load::{self, sqoop};
use crate::output::{
    GeneratedFile, JOBS_DIRECTORY, OutputTransaction, StaleFilePolicy, WriteSummary,
};
use crate::recipe::wrapper;
use crate::source;

impl ProjectPlan<'_> {
    /// Returns the files under `jobs/` that load and verify the tables.
    pub fn render_jobs(&self) -> Result<Vec<GeneratedFile>> {
        self.check_warnings()?;
        self.render_jobs_with_address(&find_source_address(&self.project.config)?)
    }

    /// Writes the files of [`Self::render_jobs`] to the output directory, and returns their counts.
    pub fn write_job_files(&self, stale: StaleFilePolicy) -> Result<WriteSummary> {
        let files = self.render_jobs()?;
        let mut transaction = OutputTransaction::open(self.project.get_output_directory()?)?;
        transaction.sync_directory(JOBS_DIRECTORY, &files, stale)?;
        transaction.commit_changes()
    }

    /// Returns the files under `jobs/`, with `address` as the default source address.
    pub(super) fn render_jobs_with_address(
        &self,
        address: &ServerAddress,
    ) -> Result<Vec<GeneratedFile>> {
        let (plan, config, templates) =
            (&self.plan, &self.project.config, &self.renderer.templates);
        let jobs = load::plan_jobs(&self.source.catalog, &plan.tables, self.target, config)?;
        let options = JobOptions {
            address,
            run_log: config.run_log,
        };
        let mut files = match plan.imports.is_empty() {
            true => load::render::render_jobs(templates, &jobs, &plan.feeds, options)?,
            false => {
                let scripts = self.renderer.render_scripts(plan)?;
                sqoop::render::render_jobs(
                    templates,
                    (&jobs, &plan.imports),
                    &plan.feeds,
                    &scripts,
                    options,
                )?
            }
        };
        if config.run_log {
            files.push(wrapper::render_jobs_wrapper(templates)?);
        }
        Ok(files)
    }
}

/// Returns the server address in `config.sources`, or an error if there are several. If no source is a server,
/// the address is empty and the scripts read it from environment variables.
fn find_source_address(config: &Config) -> Result<ServerAddress> {
    let options = source::build_live_options(config);
    let connections = config
        .sources
        .iter()
        .filter(|source| connection::is_connection_string(source));
    let mut addresses = connections
        .map(|text| ServerAddress::from_connection_string(text, &options))
        .collect::<Result<Vec<_>>>()?;
    addresses.dedup();
    if addresses.len() > 1 {
        return Err(Diagnostic::new(
            DiagnosticCode::Usage,
            "the sources have several server addresses or logins, but load jobs support only one",
        )
        .with_hint(
            "run `lastrow jobs` once for each server and login, with a separate --out directory",
        ));
    }
    Ok(addresses.pop().unwrap_or_default())
}
