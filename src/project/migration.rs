//! The next migration of a project.

use super::{Project, ProjectPlan, Source};
use crate::connection::ServerAddress;
use crate::diagnostic::{Diagnostic, Result};
use crate::load::render::CONNECTION_FILE;
use crate::migration::{MigrationDirectory, MigrationOptions, PendingUpdate, Report};
use crate::output::{self, JOBS_DIRECTORY, StaleFilePolicy};

/// Pending changes to a project's output directory. The directory is locked until this value is written or
/// dropped.
#[derive(Debug)]
pub struct PendingMigration<'p> {
    plan: ProjectPlan<'p>,
    update: PendingUpdate,
}

impl Project {
    /// Returns the pending migration, lock file and generated files for `source`. It writes nothing.
    pub fn prepare_migration(
        &self,
        source: Source,
        options: &MigrationOptions,
    ) -> Result<PendingMigration<'_>> {
        let (path, target) = (self.get_output_directory()?, self.get_target()?);
        let directory = MigrationDirectory::open(path, target)?;
        let plan = self.build_plan_with_lock(source, Some(directory.lock()))?;
        let mut update = directory.prepare_update(
            &plan.plan,
            &plan.source.catalog,
            &self.config,
            &plan.renderer,
            options,
        )?;
        // Existing jobs are regenerated, except for their source address, because this run may read a script
        // or a replica.
        if output::is_generated(path, CONNECTION_FILE) {
            let mut files = plan.render_jobs_with_address(&ServerAddress::default())?;
            files.retain(|file| file.path != CONNECTION_FILE);
            update.set_directory(
                JOBS_DIRECTORY,
                &files,
                StaleFilePolicy::RemoveExcept(CONNECTION_FILE),
            )?;
        }
        Ok(PendingMigration { plan, update })
    }
}

impl<'p> PendingMigration<'p> {
    /// Returns the plan of the schema after the migration.
    pub fn get_plan(&self) -> &ProjectPlan<'p> {
        &self.plan
    }

    /// Returns the schema changes, the outdated files and the problems that block the migration.
    pub fn get_report(&self) -> &Report {
        &self.update.report
    }

    /// Returns an error if the report has problems that block the migration.
    pub fn check_problems(&self) -> Result<()> {
        Diagnostic::fail_if_any(self.update.report.errors.clone())
    }

    /// Writes the migration, the lock file and the generated files, and returns the report.
    pub fn write_files(self) -> Result<Report> {
        self.check_problems()?;
        self.plan.check_warnings()?;
        self.update.write_files()
    }
}
