//! Finds and renders the templates of one target. It depends on tables and columns, and on no feature.

mod attributes;
mod embedding;
mod environment;
mod files;
mod filters;
mod fingerprint;
mod listing;
mod overrides;
mod part_file;
mod posix;
mod registry;
mod search_path;
#[cfg(test)]
mod tests;
pub(crate) mod values;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use minijinja::{Environment, Value, context};
use rayon::prelude::*;

pub use listing::ResolvedTemplate;
pub(crate) use search_path::OutputKind;

use crate::diagnostic::Result;
use crate::dialect::Target;
use crate::model::TablePlan;
use registry::Registry;

/// An environment with the templates that it has compiled, and its own copy of the target.
type IdleRenderer = (Environment<'static>, Arc<Target>);

/// The templates of one target. Threads share it, and each creates its own [`TemplateRenderer`].
#[derive(Debug)]
pub(crate) struct TemplateSet {
    pub target: Arc<Target>,
    registry: Arc<Registry>,
    /// The state of the renderers that have been dropped. Reusing it avoids compiling templates again.
    idle_renderers: Mutex<Vec<IdleRenderer>>,
}

impl TemplateSet {
    /// Returns the templates for [`OutputKind::Sql`]. Those in `override_directory` replace the
    /// built-in templates of the same name.
    pub fn new(target: &Target, override_directory: Option<&Path>) -> Result<Self> {
        let overrides = match override_directory {
            Some(directory) => overrides::read_overrides(directory, target)?,
            None => files::TemplateMap::new(),
        };
        overrides::check_target_directories(target, &overrides)?;
        Ok(Self {
            target: Arc::new(target.clone()),
            registry: Arc::new(Registry {
                search_path: search_path::build_search_path(target, OutputKind::Sql),
                overrides: Arc::new(overrides),
            }),
            idle_renderers: Mutex::default(),
        })
    }

    /// Returns the same templates with the search path of `output`.
    pub fn with_output(&self, output: OutputKind<'_>) -> Self {
        Self {
            target: Arc::clone(&self.target),
            registry: Arc::new(Registry {
                search_path: search_path::build_search_path(&self.target, output),
                overrides: Arc::clone(&self.registry.overrides),
            }),
            idle_renderers: Mutex::default(),
        }
    }

    /// Returns the template that each name resolves to for `output`, with the parts last.
    pub fn list_templates(&self, output: OutputKind<'_>) -> Vec<ResolvedTemplate> {
        let other_directories: &[&str] = match output {
            OutputKind::SqoopJobs(_) => &search_path::SQOOP_SUBDIRECTORIES,
            OutputKind::Sql | OutputKind::ClientJobs(_) => &[],
        };
        listing::list_templates(&self.with_output(output).registry, other_directories)
    }

    /// Returns the template that `name` resolves to for `output`.
    pub fn find_template(&self, output: OutputKind<'_>, name: &str) -> Result<ResolvedTemplate> {
        listing::find_template(&self.with_output(output).registry, name)
    }

    /// Returns a renderer for the calling thread.
    pub fn create_renderer(&self) -> TemplateRenderer<'_> {
        let idle_renderer = self.lock_idle_renderers().pop();
        let (environment, target) = idle_renderer.unwrap_or_else(|| {
            // Each renderer copies the target, so that threads do not contend for one reference count.
            let target = Arc::new(Target::clone(&self.target));
            let environment = environment::build_environment(&self.registry, &target);
            (environment, target)
        });
        TemplateRenderer {
            environment,
            target,
            templates: self,
        }
    }

    /// Returns the result of `render` for each of `items`, in order. It runs in parallel, with one
    /// renderer for each thread.
    pub fn render_each<I: Sync, T: Send>(
        &self,
        items: &[I],
        render: impl Fn(&TemplateRenderer<'_>, &I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        const CHUNK_SIZE: usize = 32;
        let chunks: Vec<Result<Vec<T>>> = (items.par_chunks(CHUNK_SIZE).with_max_len(1))
            .map(|chunk| {
                let renderer = self.create_renderer();
                chunk.iter().map(|item| render(&renderer, item)).collect()
            })
            .collect();
        let chunks = chunks.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(chunks.into_iter().flatten().collect())
    }

    fn lock_idle_renderers(&self) -> MutexGuard<'_, Vec<IdleRenderer>> {
        (self.idle_renderers.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}

/// Renders templates on one thread.
pub(crate) struct TemplateRenderer<'t> {
    environment: Environment<'static>,
    pub target: Arc<Target>,
    templates: &'t TemplateSet,
}

impl TemplateRenderer<'_> {
    /// Returns the output of the template `name`, without leading and trailing white space.
    pub fn render_template(&self, name: &str, context: Value) -> Result<String> {
        (self.environment.get_template(name))
            .and_then(|template| template.render(context))
            .map(trim_in_place)
            .map_err(|error| self.templates.registry.convert_error(&error))
    }

    /// Returns whether the user has replaced or added any template.
    pub fn has_overrides(&self) -> bool {
        !self.templates.registry.overrides.is_empty()
    }

    /// Returns the statement that creates the schema `name`.
    pub fn render_schema(&self, name: &str) -> Result<String> {
        self.render_template(
            "schema.sql",
            context! { schema => values::create_name(name) },
        )
    }

    /// Returns the value that templates read as `table`.
    pub fn create_table_value(&self, plan: &TablePlan) -> Value {
        values::create_table(plan, &self.target)
    }
}

impl Drop for TemplateRenderer<'_> {
    fn drop(&mut self) {
        let environment = std::mem::replace(&mut self.environment, Environment::empty());
        (self.templates.lock_idle_renderers()).push((environment, Arc::clone(&self.target)));
    }
}

/// Returns `text` without leading and trailing white space, in the same allocation.
fn trim_in_place(mut text: String) -> String {
    text.truncate(text.trim_end().len());
    text.drain(..text.len() - text.trim_start().len());
    text
}

/// Returns the non-empty `statements` with a blank line between them.
pub(crate) fn join_statements(statements: &[String]) -> String {
    let statements = statements.iter().map(String::as_str);
    Vec::from_iter(statements.filter(|sql| !sql.is_empty())).join("\n\n")
}

/// Returns the non-empty `sections` with two blank lines between them. The result ends with a
/// newline, because Beeline does not run a last line that has none.
pub(crate) fn join_sections(sections: &[impl AsRef<str>]) -> String {
    let segments = sections
        .iter()
        .map(AsRef::as_ref)
        .filter(|sql| !sql.is_empty())
        .flat_map(|sql| ["\n\n", sql, "\n"]);
    segments.skip(1).collect::<Vec<_>>().concat()
}
