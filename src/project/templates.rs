//! Describes the templates that a project uses.

use super::Project;
use crate::config::Via;
use crate::diagnostic::Result;
use crate::dialect::SourceDialect;
use crate::template::{OutputKind, ResolvedTemplate, TemplateSet};

impl Project {
    /// Returns the template that each name resolves to, with the parts last. The job templates of a
    /// source are included only if the config sets `from`.
    pub fn list_templates(&self) -> Result<Vec<ResolvedTemplate>> {
        Ok(self.load_templates()?.list_templates(self.get_job_kind()))
    }

    /// Returns the template that `name` resolves to. `name` can omit `parts/` and `.sql`.
    pub fn find_template(&self, name: &str) -> Result<ResolvedTemplate> {
        self.load_templates()?
            .find_template(self.get_job_kind(), name)
    }

    fn load_templates(&self) -> Result<TemplateSet> {
        TemplateSet::new(self.get_target()?, self.config.templates.as_deref())
    }

    /// Returns the kind of the project's jobs. Their search path ends with that of the SQL.
    fn get_job_kind(&self) -> OutputKind<'static> {
        let source = self.config.from.map(SourceDialect::from_kind);
        match self.config.via {
            Some(Via::Sqoop) => OutputKind::SqoopJobs(source),
            _ => OutputKind::ClientJobs(source),
        }
    }
}
