//! Recipes: SQL and scripts that need no source database. A recipe that reads files is planned as a built-in
//! feed.

pub(crate) mod render;
pub(crate) mod wrapper;

use std::path::Path;

use serde::Serialize;

use crate::catalog::Catalog;
use crate::config::{Config, Feed, Feeds};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::feed::{FeedPlan, Layout};
use crate::plan;
use crate::yaml;

/// The default schema of a recipe's objects.
pub const DEFAULT_SCHEMA: &str = "logs";
/// The default name of the view of parsed access log lines.
pub const ACCESS_TABLE: &str = "access";
/// The default name of the run log.
pub const RUN_LOG_TABLE: &str = "process_log";
/// The default name of the view with one row for each run.
pub const RUN_LOG_VIEW: &str = "process_runs";

/// The names of a recipe's schema, its table of rows and its summary view.
#[derive(Debug, Clone)]
pub struct Names {
    pub schema: String,
    pub table: String,
    pub view: String,
}

impl Names {
    /// Returns the default names of the run log.
    pub(crate) fn for_run_log() -> Self {
        Self {
            schema: DEFAULT_SCHEMA.to_owned(),
            table: RUN_LOG_TABLE.to_owned(),
            view: RUN_LOG_VIEW.to_owned(),
        }
    }

    /// Returns the names in lower case, or an error if `target` would reject or truncate one.
    fn normalize_names(&self, target: &Target) -> Result<Self> {
        let normalize_name = |name, limits| crate::feed::validate_identifier(name, limits, target);
        let normalized = Self {
            schema: normalize_name(&self.schema, &target.names.schema)?,
            table: normalize_name(&self.table, &target.names.table)?,
            view: normalize_name(&self.view, &target.names.table)?,
        };
        normalized.check_view_name_conflict(&normalized.table)?;
        Ok(normalized)
    }

    /// Returns an error if the view has the same name as the object `name`.
    fn check_view_name_conflict(&self, name: &str) -> Result<()> {
        match self.view == name {
            true => Err(Diagnostic::new(
                DiagnosticCode::Usage,
                format!("the view name `{name}` is already used by another object of the recipe"),
            )
            .with_hint("pass a different name with --view")),
            false => Ok(()),
        }
    }

    /// Returns the plan of `feed` under these names. Errors are reported as usage errors, because there is no
    /// config file.
    fn plan_feed(&self, feed: Feed, target: &Target) -> Result<FeedPlan> {
        let name = format!("{}.{}", self.schema, self.table);
        let config = Config {
            feeds: Feeds::from([(name.into(), feed)]),
            ..Config::default()
        };
        let plan = plan::plan(&Catalog::empty(), target, &config);
        let mut plan = plan.map_err(|error| {
            let usage_error = Diagnostic::new(DiagnosticCode::Usage, error.message());
            error
                .hint()
                .into_iter()
                .fold(usage_error, Diagnostic::with_hint)
        })?;
        let feed = plan.feeds.remove(0);
        let names = &feed.names;
        for name in [&names.lines, &names.parsed, &names.rejects] {
            self.check_view_name_conflict(name)?;
        }
        Ok(feed)
    }
}

/// Returns the feed that the YAML `text` defines, with its files in `location`.
fn parse_built_in_feed(text: &str, location: &str) -> Result<Feed> {
    Ok(Feed {
        location: location.into(),
        ..yaml::parse_document(text, "built-in recipe", DiagnosticCode::Config)?
    })
}

/// The plan of the `access-log` recipe: parsed Apache log lines, rejects and daily totals.
#[derive(Debug)]
pub struct AccessLog {
    pub names: Names,
    pub feed: FeedPlan,
}

impl AccessLog {
    /// Returns the plan for the access logs in `location`.
    pub fn new(names: &Names, location: &str, target: &Target) -> Result<Self> {
        let names = names.normalize_names(target)?;
        let feed = parse_built_in_feed(include_str!("../../recipes/access-log.yaml"), location)?;
        let feed = names.plan_feed(feed, target)?;
        Ok(Self { names, feed })
    }
}

/// The plan of the `run-log` recipe: start and end events, and a view with one row for each run.
#[derive(Debug)]
pub struct RunLog {
    pub names: Names,
    /// The feed that reads the log files, or `None` if the log is a table.
    pub feed: Option<FeedPlan>,
}

impl RunLog {
    /// Returns the plan of a run log that is stored in a table.
    pub fn plan_in_table(names: &Names, target: &Target) -> Result<Self> {
        let names = names.normalize_names(target)?;
        Ok(Self { names, feed: None })
    }

    /// Returns the plan of a run log that is stored in delimited files in `location`.
    pub fn plan_in_files(
        names: &Names,
        location: &str,
        delimiter: Option<&str>,
        target: &Target,
    ) -> Result<Self> {
        let names = names.normalize_names(target)?;
        let feed = Feed {
            delimiter: delimiter.map(Into::into),
            ..parse_built_in_feed(include_str!("../../recipes/run-log.yaml"), location)?
        };
        let feed = Some(names.plan_feed(feed, target)?);
        Ok(Self { names, feed })
    }

    /// Returns the file or directory that the wrapper script writes to, or `None` if the log is a table.
    pub(crate) fn resolve_log_file(&self, target: &Target) -> Result<Option<LogFile>> {
        let Some(FeedPlan {
            location,
            layout:
                Layout::Delimited {
                    delimiter,
                    quoting: Some(quoting),
                    ..
                },
            ..
        }) = &self.feed
        else {
            return Ok(None);
        };
        let directory = location.directory.as_str();
        let local_path = match directory.strip_prefix("file://") {
            Some(path) => Some(path).filter(|path| path.starts_with('/')),
            None => (!target.feeds.hadoop && !directory.contains(":/")).then_some(directory),
        };
        let path = match (local_path, &location.files) {
            (Some(directory), None) => format!("{directory}{}.txt", self.names.table),
            (Some(directory), Some(file)) if !file.contains(['*', '?']) => {
                format!("{directory}{file}")
            }
            (None, None) if target.feeds.hadoop => directory.to_owned(),
            _ => {
                return Err(Diagnostic::new(DiagnosticCode::Usage, format!("run_logged.sh cannot write to the location `{directory}{}`", location.files.as_deref().unwrap_or_default()))
                    .with_hint("pass a local directory, a local file or a Hadoop directory; or omit --location to log to a table"));
            }
        };
        Ok(Some(LogFile {
            path,
            is_local: local_path.is_some(),
            delimiter: *delimiter,
            quote: quoting.quote,
        }))
    }
}

/// The destination and format of the wrapper script's log lines.
#[derive(Debug, Serialize)]
pub(crate) struct LogFile {
    /// If `is_local`, the file to append to. Otherwise, a Hadoop directory that gets one file for each line.
    path: String,
    is_local: bool,
    delimiter: char,
    quote: char,
}

/// The absolute path of the directory that contains a Derby metastore and its warehouse.
#[derive(Debug)]
pub struct LocalMetastore(pub(crate) String);

impl LocalMetastore {
    /// Returns the metastore in `location`. A relative path is resolved against the working directory.
    pub fn new(location: &str) -> Result<Self> {
        let build_error =
            |cause: &str| Diagnostic::new(DiagnosticCode::Usage, format!("--location {cause}"));
        if location.starts_with('~') || location.contains("://") {
            return Err(build_error(
                "starts with ~ or has a URL scheme, expected the path of a local directory",
            ));
        }
        let path = Path::new(location);
        let directory =
            std::path::absolute(path).map_err(|cause| Diagnostic::from_io("find", path, cause))?;
        let directory = directory
            .to_str()
            .ok_or_else(|| build_error("resolves to a path that is not valid UTF-8"))?;
        // Derby ends a path at `;`, Hadoop expands `${`, and the other characters are URL syntax.
        if directory.contains("${")
            || directory.contains(|c: char| c.is_control() || ";:%#?".contains(c))
        {
            return Err(build_error(&format!(
                "resolves to `{directory}`, which must not contain ; : % # ? ${{ or a control character"
            )));
        }
        Ok(Self(directory.trim_end_matches('/').to_owned()))
    }
}
