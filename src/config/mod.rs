//! The settings of a project, from `lastrow.yaml` and from flags.

mod feeds;
mod file;
mod initial_config;
mod jobs;
mod located;
mod property;
mod rules;
mod schema;
mod sqoop;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

pub use feeds::{Feed, FeedColumn, Feeds, UrlPart};
pub(crate) use initial_config::ExampleColumn;
pub use initial_config::check_is_absent;
pub use jobs::{Load, LoadMode};
pub use located::{List, Located};
pub use property::PropertyValue;
pub use rules::{ByPattern, ColumnRule, DeletedWhen, Latest, Rules, Storage};
pub use schema::{SCHEMA_FILE, render_json_schema};
pub use sqoop::{Existing, Pattern, Sqoop, Via};

use crate::catalog::SourceKind;
use crate::connection;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use crate::dialect::Target;
use crate::progress::Progress;

/// The settings of a run. `docs/configuration.md` describes each.
#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The path of the config file, for the locations of diagnostics.
    pub file: Option<Arc<str>>,
    /// Paths, `-`, or connection strings.
    pub sources: Vec<String>,
    /// The SQL dialect of the scripts. If unset, it is detected.
    pub from: Option<SourceKind>,
    pub encoding: Option<String>,
    /// Values for a script's sqlcmd variables and Flyway placeholders.
    pub variables: Vec<(String, String)>,
    pub databases: Vec<String>,
    pub ca_file: Option<PathBuf>,
    /// The timeout for a server, in seconds.
    pub timeout: Option<u64>,
    /// A built-in target's name, or the path of a dialect file.
    pub target: Option<Located<String>>,
    pub variant: Option<Located<String>>,
    /// The connection string that `lastrow views` reads.
    pub warehouse: Option<String>,
    /// The output directory.
    pub out: Option<PathBuf>,
    pub templates: Option<PathBuf>,
    pub strict: bool,
    /// The codes of warnings to suppress.
    pub allow: List,
    pub include: List,
    pub exclude: List,
    /// Target schemas by source schema.
    pub schemas: ByPattern<String>,
    pub names: Names,
    pub feeds: Feeds,
    /// Whether `load.sh` logs its runs.
    pub run_log: bool,
    /// The transport of the load jobs. If unset, it is Sqoop when a table has `sqoop` settings or the lock file
    /// records Sqoop.
    pub via: Option<Via>,
    /// The top-level rules, which apply to every table.
    pub all_tables: Rules,
    /// Rules by table name or pattern, in file order.
    pub tables: Vec<(Located<String>, Rules)>,
    /// Rules from flags, by table pattern. They take precedence over `all_tables` and `tables`.
    pub overrides: Vec<(Located<String>, Rules)>,
    /// Disables rename detection: every added table and column is new, even if a script renames it.
    pub not_renamed: bool,
    pub progress: Progress,
}

impl Config {
    /// Returns the target dialect, or `None` if `target` is unset.
    pub fn load_target(&self) -> Result<Option<Target>> {
        let Some(name) = &self.target else {
            return Ok(None);
        };
        if connection::is_connection_string(name) {
            return Err((self.build_error(
                name.line,
                "`target` is a connection string, expected a target name or the path of a dialect file",
            ))
            .with_hint(
                "lastrow does not execute SQL: set a target such as postgres, and pipe the output to the warehouse's client",
            ));
        }
        let variant = self.variant.as_ref();
        Target::load(name, variant.map(|variant| variant.as_str()))
            .map(Some)
            .map_err(|error| {
                let location = error
                    .location()
                    .cloned()
                    .or(self.get_location(variant.unwrap_or(name).line));
                error.with_location(location)
            })
    }

    /// Returns the location of `line`, or `None` if there is no config file or no line number.
    fn get_location(&self, line: Option<u64>) -> Option<SourceLocation> {
        Some(SourceLocation {
            file: self.file.clone()?,
            line: line?,
        })
    }

    /// Returns a diagnostic located at `line` of the config file.
    pub(crate) fn build_diagnostic(
        &self,
        code: DiagnosticCode,
        line: Option<u64>,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(code, message).with_location(self.get_location(line))
    }

    /// Returns a `config` error located at `line` of the config file.
    pub fn build_error(&self, line: Option<u64>, message: impl Into<String>) -> Diagnostic {
        self.build_diagnostic(DiagnosticCode::Config, line, message)
    }
}

/// How names are spelled. Each pattern holds `{table}`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Names {
    pub case: NameCase,
    pub history: Located<String>,
    pub latest: Located<String>,
    pub versions: Located<String>,
    pub as_of: Located<String>,
    pub changes: Located<String>,
    pub current: Located<String>,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            case: NameCase::default(),
            history: "{table}_hist".into(),
            latest: "{table}".into(),
            versions: "{table}_versions".into(),
            as_of: "{table}_as_of".into(),
            changes: "{table}_changes".into(),
            current: "{table}_current".into(),
        }
    }
}

/// The letter case of generated identifiers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "snake_case")]
pub enum NameCase {
    #[default]
    Lower,
    SnakeCase,
    Preserve,
}

impl<'de> Deserialize<'de> for NameCase {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        crate::keyword::deserialize_keyword(deserializer)
    }
}

/// The source name that selects standard input.
pub const STDIN: &str = "-";

/// The name of the generated column that stores a row's position in the source's change log. `order_by` can
/// name it.
pub const SOURCE_POSITION: &str = "source_position";
