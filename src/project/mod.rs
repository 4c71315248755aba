//! The entry point of the library: it orders the stages, and is all that the command line calls.

mod jobs;
mod migration;
mod plan;
mod recipes;
mod templates;

use std::path::Path;

pub use self::migration::PendingMigration;
pub use self::plan::ProjectPlan;
pub use self::recipes::Recipe;
pub use crate::template::ResolvedTemplate;

use crate::catalog::Catalog;
use crate::config::{Config, Via};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::history::existing_views;
use crate::inspect::{self, Format};
use crate::load::sqoop::render::SQOOP_FILE;
use crate::lockfile::{self, Lock};
use crate::output;
use crate::planner::lock_matching;
use crate::render::Renderer;
use crate::rules::selection;
use crate::source;
use crate::source::live::warehouse::{self, Warehouse};
use crate::template::TemplateSet;
use crate::text;

/// A config, with its target loaded.
#[derive(Debug)]
pub struct Project {
    config: Config,
    target: Option<Target>,
}

/// The tables of a project's sources, and the warnings from reading them.
#[derive(Debug)]
pub struct Source {
    pub catalog: Catalog,
    pub warnings: Vec<Diagnostic>,
}

/// Generated text, with the warnings that `allow` does not suppress.
#[derive(Debug)]
pub struct Output {
    pub text: String,
    pub warnings: Vec<Diagnostic>,
}

impl Project {
    /// Returns the project of `config`. It fails if the target cannot be loaded, or if `allow` names
    /// an unknown warning.
    pub fn new(mut config: Config) -> Result<Self> {
        let warning_codes: Vec<_> = DiagnosticCode::get_warnings()
            .map(DiagnosticCode::as_str)
            .collect();
        if let Some(name) = config
            .allow
            .iter()
            .find(|name| !warning_codes.contains(&name.as_str()))
        {
            return Err((config.build_error(
                name.line,
                format!("unknown warning code `{name}` in `allow`"),
            ))
            .with_hint(format!("use one of {}", warning_codes.join(", "))));
        }
        // If the existing jobs use Sqoop, `via` defaults to `sqoop`.
        if config
            .out
            .as_deref()
            .is_some_and(|directory| output::is_generated(directory, SQOOP_FILE))
        {
            config.via.get_or_insert(Via::Sqoop);
        }
        Ok(Self {
            target: config.load_target()?,
            config,
        })
    }

    /// Returns the settings of the project.
    pub fn get_config(&self) -> &Config {
        &self.config
    }

    /// Returns the target, or an error if the config names none.
    pub fn get_target(&self) -> Result<&Target> {
        self.target.as_ref().ok_or_else(|| {
            Diagnostic::new(
                DiagnosticCode::Usage,
                "missing target: neither --target nor `target` is set",
            )
            .with_hint(format!(
                "pass --target with one of {}",
                text::join_strings(Target::list_built_in_names(), ", ")
            ))
        })
    }

    /// Returns the directory of the generated files, or an error if the config names none.
    pub fn get_output_directory(&self) -> Result<&Path> {
        (self
            .config
            .out
            .as_deref()
            .filter(|directory| *directory != "-"))
        .ok_or_else(|| {
            Diagnostic::new(DiagnosticCode::Usage, "missing output directory")
                .with_hint("pass --out DIR, or set `out` in lastrow.yaml")
        })
    }

    /// Returns the tables of all sources of the config.
    pub fn read_source(&self) -> Result<Source> {
        let (catalog, warnings) = source::read(&self.config)?;
        Ok(Source { catalog, warnings })
    }

    /// Returns the plan of `source`, matched to the project's lock file if one exists for the target. It fails
    /// on an ambiguous schema change, which the user must resolve.
    pub fn create_plan(&self, source: Source) -> Result<ProjectPlan<'_>> {
        let engine = &self.get_target()?.engine;
        let stored_lock = self
            .config
            .out
            .as_deref()
            .map(lockfile::read_lock)
            .transpose()?
            .flatten();
        let lock = stored_lock
            .filter(|(_, locked_engine)| locked_engine == engine)
            .map(|(lock, _)| lock);
        let mut project_plan = self.build_plan_with_lock(source, lock.as_ref())?;
        Diagnostic::fail_if_any(std::mem::take(&mut project_plan.plan.unresolved_changes))?;
        Ok(project_plan)
    }

    /// Returns the plan of `source` for a new project, which ignores any lock file.
    pub fn create_initial_plan(&self, source: Source) -> Result<ProjectPlan<'_>> {
        self.build_plan_with_lock(source, None)
    }

    fn build_plan_with_lock(
        &self,
        mut source: Source,
        lock: Option<&Lock>,
    ) -> Result<ProjectPlan<'_>> {
        let target = self.get_target()?;
        let renderer = Renderer::new(target, self.config.templates.as_deref())?;
        if let Some(lock) = lock {
            lock_matching::align_table_ids(&mut source.catalog, lock);
        }
        let plan = crate::plan::build_plan(&source.catalog, target, &self.config, lock)?;
        Ok(ProjectPlan {
            project: self,
            target,
            renderer,
            source,
            plan,
        })
    }

    /// Returns a report on the selected tables of `source`, with their plan if there is a target.
    pub fn inspect_source(&self, source: Source, format: Format) -> Result<Output> {
        if self.target.is_none() {
            let unmatched = selection::check_selection(&source.catalog, &self.config)?;
            let warnings = self.filter_warnings(source.warnings.iter().chain(&unmatched))?;
            let text = inspect::render_report(&source.catalog, None, &self.config, format)?;
            return Ok(Output { text, warnings });
        }
        let project_plan = self.create_plan(source)?;
        let warnings = project_plan.check_warnings()?;
        let mapping = Some((project_plan.target, &project_plan.plan));
        let text =
            inspect::render_report(&project_plan.source.catalog, mapping, &self.config, format)?;
        Ok(Output { text, warnings })
    }

    /// Returns the catalog of the warehouse at `url`, or else at the config's `warehouse`.
    pub fn read_warehouse(&self, url: Option<&str>) -> Result<Warehouse> {
        let url = url.or(self.config.warehouse.as_deref()).ok_or_else(|| {
            Diagnostic::new(DiagnosticCode::Usage, "missing warehouse URL")
                .with_hint("pass a postgres:// URL, or set `warehouse` in lastrow.yaml")
        })?;
        if let Some(target) = self
            .target
            .as_ref()
            .filter(|target| target.server_markers.is_empty())
        {
            return Err(Diagnostic::new(
                DiagnosticCode::Usage,
                format!("`views` cannot read the catalog of target {}", target.name),
            )
            .with_hint("pass --target postgres, greenplum or hawq"));
        }
        warehouse::read_warehouse(url, &source::build_live_options(&self.config))
    }

    /// Returns the latest-row views of the history tables in `warehouse`.
    pub fn render_views(&self, warehouse: &Warehouse) -> Result<Output> {
        let target = (self.target.clone())
            .map_or_else(|| Target::from_server_version(&warehouse.version), Ok)?;
        let (tables, warnings) =
            existing_views::plan_existing_views(warehouse, &target, &self.config)?;
        let warnings = self.filter_warnings(&warnings)?;
        let templates = TemplateSet::new(&target, self.config.templates.as_deref())?;
        Ok(Output {
            text: existing_views::render_views(&templates, &tables)?,
            warnings,
        })
    }

    /// Returns the `warnings` that `allow` does not suppress. Under `strict`, returns an error if any remain.
    fn filter_warnings<'w>(
        &self,
        warnings: impl IntoIterator<Item = &'w Diagnostic>,
    ) -> Result<Vec<Diagnostic>> {
        let is_allowed = |warning: &Diagnostic| {
            self.config
                .allow
                .iter()
                .any(|name| warning.code() == name.as_str())
        };
        let warnings: Vec<_> = warnings
            .into_iter()
            .filter(|warning| !is_allowed(warning))
            .cloned()
            .collect();
        match self.config.strict && !warnings.is_empty() {
            true => Err(Diagnostic::new(
                DiagnosticCode::Strict,
                "strict mode treats the warnings above as errors",
            )
            .with_hint("suppress a warning code with --allow NAME")
            .with_related(warnings)),
            false => Ok(warnings),
        }
    }
}
