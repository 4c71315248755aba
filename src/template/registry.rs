//! Resolves template names: first among the user's overrides, then among the built-in templates.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Error;

use super::files::{self, Template, TemplateMap};
use crate::diagnostic::{Diagnostic, DiagnosticCode};

/// `builtin/NAME` resolves `NAME` without the user's overrides.
pub(super) const BUILT_IN_PREFIX: &str = "builtin/";
/// `shared/PATH` is the built-in template at `PATH`, without a search.
const SHARED_PREFIX: &str = "shared/";

/// The templates that are visible through one search path.
#[derive(Debug)]
pub(super) struct Registry {
    pub search_path: Vec<String>,
    pub overrides: Arc<TemplateMap>,
}

impl Registry {
    /// Returns the path and the template that `name` resolves to.
    pub fn resolve_name(&self, name: &str) -> Option<(String, &Template)> {
        if let Some(path) = name.strip_prefix(SHARED_PREFIX) {
            return Some((path.to_owned(), files::find_built_in(path)?));
        }
        match name.strip_prefix(BUILT_IN_PREFIX) {
            Some(name) => self.find_on_search_path(name, files::find_built_in),
            None => (self.find_on_search_path(name, |path| self.overrides.get(path)))
                .or_else(|| self.find_on_search_path(name, files::find_built_in)),
        }
    }

    /// Returns the first template that `find` has for `name` on the search path, with its path.
    fn find_on_search_path<'t>(
        &self,
        name: &str,
        find: impl Fn(&str) -> Option<&'t Template>,
    ) -> Option<(String, &'t Template)> {
        self.search_path.iter().find_map(|directory| {
            let path = files::join_path(directory, name);
            find(&path).map(|template| (path, template))
        })
    }

    /// Returns the names of the templates in the directories of the search path.
    pub fn list_names(&self) -> BTreeSet<&str> {
        let paths = (self.search_path.iter()).flat_map(|directory| self.list_paths(directory));
        paths.map(|path| files::split_path(path).1).collect()
    }

    /// Returns the paths of the built-in templates and the overrides in `directory`.
    pub fn list_paths<'r>(&'r self, directory: &'r str) -> impl Iterator<Item = &'r str> {
        let built_in: Option<&'r TemplateMap> = files::get_built_in_templates(directory);
        (built_in.into_iter().chain([&*self.overrides]))
            .flat_map(|templates| templates.keys().map(String::as_str))
            .filter(move |path| files::split_path(path).0 == directory)
    }

    /// Returns the innermost cause of `error`, located in the file that defines its template.
    pub fn convert_error(&self, mut error: &Error) -> Diagnostic {
        while let Some(cause) =
            std::error::Error::source(error).and_then(|cause| cause.downcast_ref())
        {
            error = cause;
        }
        let location = (error.name().zip(error.line()))
            .and_then(|(name, line)| Some(self.resolve_name(name)?.1.locate_line(line)));
        let message = error.detail().map_or(error.kind().to_string(), |detail| {
            format!("{}: {detail}", error.kind())
        });
        Diagnostic::new(DiagnosticCode::Template, message).with_location(location)
    }
}
