//! Deserializes `lastrow.yaml` into a [`Config`].

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    ByPattern, ColumnRule, Config, DeletedWhen, Latest, List, Load, Located, Names, Rules, STDIN,
    Storage,
};
use crate::catalog::SourceKind;
use crate::connection;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use crate::dialect::Target;
use crate::yaml;

/// The settings of a lastrow project.
// The fields of `Rules` are repeated here, because `#[serde(flatten)]` would lose their line numbers.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "lastrow.yaml")]
pub(super) struct ConfigFile {
    /// Scripts, folders, saved catalogs or connection strings, with no password.
    source: List,
    /// The dialect of a script that does not show it.
    from: Option<SourceKind>,
    encoding: Option<String>,
    /// Values for a script's sqlcmd variables and Flyway placeholders.
    #[schemars(with = "IndexMap<String, serde_json::Value>")]
    variables: IndexMap<String, String>,
    databases: List,
    ca_file: Option<PathBuf>,
    /// Seconds to wait for a server.
    timeout: Option<u64>,
    /// A built-in target, or the path of a dialect file.
    #[schemars(extend("examples" = Target::list_built_in_names()))]
    target: Option<Located<String>>,
    variant: Option<Located<String>>,
    warehouse: Option<Located<String>>,
    /// The folder of schema/, migrations/, jobs/ and the lock file.
    out: Option<PathBuf>,
    templates: Option<PathBuf>,
    strict: bool,
    /// Names of warnings to accept.
    allow: List,
    include: List,
    exclude: List,
    /// Target schemas by source schema.
    schemas: ByPattern<String>,
    names: Names,
    feeds: super::Feeds,
    run_log: bool,
    key: Option<List>,
    order_by: Option<List>,
    deleted_when: Option<DeletedWhen>,
    latest: Option<Located<Latest>>,
    views: Option<List>,
    include_columns: Option<List>,
    exclude_columns: List,
    columns: ByPattern<ColumnRule>,
    types: ByPattern<Located<String>>,
    keep_lengths: Option<bool>,
    storage: Storage,
    load: Option<Located<Load>>,
    hash: List,
    /// The time zone of the source's timestamps that have none, such as `Europe/Oslo`.
    source_time_zone: Option<Located<String>>,
    via: Option<super::Via>,
    sqoop: Option<super::Sqoop>,
    /// Rules by table name or pattern.
    tables: ByPattern<Rules>,
}

impl Config {
    /// Returns the config in the YAML file at `path`.
    pub fn load(path: &Path) -> Result<Self> {
        yaml::load_file(path, Self::parse)
    }

    /// Returns the config in `text`. Relative paths are resolved against the directory of `file`.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let settings =
            yaml::parse_document::<Option<ConfigFile>>(text, file, DiagnosticCode::Config)?
                .unwrap_or_default();
        let directory = Path::new(file).parent().unwrap_or(Path::new(""));
        let resolve_relative_path = |path: &str| directory.join(path).display().to_string();
        let has_password = |text: &&Located<String>| {
            connection::is_connection_string(text) && connection::contains_password(text)
        };
        if let Some(connection_string) = settings
            .source
            .iter()
            .chain(&settings.warehouse)
            .find(has_password)
        {
            return Err(build_password_error(file, connection_string.line));
        }
        let mut sources = Vec::new();
        for source in settings.source.0 {
            sources.push(
                match connection::is_connection_string(&source) || *source == STDIN {
                    true => source.value,
                    false => resolve_relative_path(&source),
                },
            );
        }
        let mut target = settings.target;
        if let Some(target) = target
            .as_mut()
            .filter(|target| Target::is_path(target) && !connection::is_connection_string(target))
        {
            target.value = resolve_relative_path(target);
        }
        Ok(Self {
            file: Some(file.into()),
            sources,
            from: settings.from,
            encoding: settings.encoding,
            variables: settings.variables.into_iter().collect(),
            databases: settings.databases.iter().map(ToString::to_string).collect(),
            ca_file: settings.ca_file.map(|path| directory.join(path)),
            timeout: settings.timeout,
            target,
            variant: settings.variant,
            warehouse: settings.warehouse.map(|url| url.value),
            out: settings.out.map(|path| directory.join(path)),
            templates: settings.templates.map(|path| directory.join(path)),
            strict: settings.strict,
            allow: settings.allow,
            include: settings.include,
            exclude: settings.exclude,
            schemas: settings.schemas,
            names: settings.names,
            feeds: settings.feeds,
            run_log: settings.run_log,
            via: settings.via,
            all_tables: Rules {
                key: settings.key,
                order_by: settings.order_by,
                deleted_when: settings.deleted_when,
                latest: settings.latest,
                views: settings.views,
                include_columns: settings.include_columns,
                exclude_columns: settings.exclude_columns,
                columns: settings.columns,
                types: settings.types,
                keep_lengths: settings.keep_lengths,
                storage: settings.storage,
                load: settings.load,
                hash: settings.hash,
                source_time_zone: settings.source_time_zone,
                sqoop: settings.sqoop,
                ..Rules::default()
            },
            tables: settings.tables.into_iter().collect(),
            ..Self::default()
        })
    }
}

fn build_password_error(file: &str, line: Option<u64>) -> Diagnostic {
    let file = file.into();
    Diagnostic::new(
        DiagnosticCode::Config,
        "the connection string contains a password, which must not be stored in a config file under version control",
    )
    .with_location(line.map(|line| SourceLocation { file, line }))
    .with_hint("remove the password, and set LASTROW_PASSWORD instead")
}
