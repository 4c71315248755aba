//! Resolves the options of a saved Sqoop job: its strategy, split column and connection.

use super::TableContext;
use crate::catalog::Catalog;
use crate::config::{Config, LoadMode, Located};
use crate::connection;
use crate::diagnostic::{DiagnosticCode, Result};
use crate::dialect::{LogicalTypeKind, SourceDialect};
use crate::load::fields::Field;
use crate::load::strategy::{
    DEFAULT_OVERLAP_IDS, DEFAULT_OVERLAP_SECONDS, LoadStrategy, WatermarkType,
};
use crate::rules::pattern::find_column;

/// Relative to the home directory of the user who runs the job.
const DEFAULT_PASSWORD_FILE: &str = ".lastrow.password";
/// A row without a valid timestamp is backdated by this interval, and its mapper must start within
/// it.
const MIN_OVERLAP_SECONDS: u32 = 600;

/// The options of one table's saved Sqoop job.
#[derive(Debug, Clone)]
pub struct ImportOptions {
    /// Snapshot or incremental; never `Cdc`.
    pub strategy: LoadStrategy,
    /// Whether the files may contain full imports, in which a missing key implies a delete.
    pub has_full_imports: bool,
    /// The integer column whose range is divided among the mappers.
    pub split_by: Option<Field>,
    pub mapper_count: u32,
    /// The source's JDBC URL, from the `connect` setting.
    pub source_url: Option<String>,
    /// The JDBC URL of the Sqoop metastore.
    pub metastore_url: Option<String>,
    pub password_file: String,
}

impl TableContext<'_> {
    /// Returns the validated options of the table's saved job.
    pub(super) fn resolve_import_options(&self, source: &SourceDialect) -> Result<ImportOptions> {
        self.check_source_names()?;
        let strategy = self.select_strategy()?;
        let split_by = self.find_split_column()?;
        let hard_deletes = self.get_setting(|sqoop| sqoop.hard_deletes);
        Ok(ImportOptions {
            has_full_imports: strategy == LoadStrategy::Snapshot
                || hard_deletes.is_some_and(|(is_enabled, _)| is_enabled),
            strategy,
            mapper_count: self.resolve_mapper_count(split_by.is_some())?,
            split_by: split_by.cloned(),
            source_url: self.resolve_source_url(source)?,
            metastore_url: (self.get_setting(|sqoop| sqoop.metastore.as_ref()))
                .map(|(url, _)| self.validate_jdbc_url(url, "jdbc:"))
                .transpose()?,
            password_file: (self.get_string_setting(|sqoop| sqoop.password_file.as_ref()))
                .unwrap_or_else(|| DEFAULT_PASSWORD_FILE.to_owned()),
        })
    }

    /// Returns the strategy of the `load` rule, or else the one that the first `order_by` column
    /// allows.
    fn select_strategy(&self) -> Result<LoadStrategy> {
        let load = self.rules.get(|rules| rules.load.as_ref());
        let strategy = match load {
            _ if self.job.table.position_column.is_some() => {
                let reason = "is ordered by source_position, which Sqoop cannot read";
                return Err((self.build_error(load.and_then(|load| load.line), reason))
                    .with_hint("set `order_by` to a source column, or pass `--via client`"));
            }
            Some(load) if load.mode == LoadMode::Snapshot || load.detects_deletes => {
                LoadStrategy::Snapshot
            }
            Some(_) => self.job.strategy.clone(),
            None => self
                .infer_strategy_from_order()
                .unwrap_or(LoadStrategy::Snapshot),
        };
        Ok(match strategy {
            LoadStrategy::Incremental {
                column,
                counter: watermark_type @ (WatermarkType::WallClock | WatermarkType::Instant),
                can_be_null,
                overlap,
                sweeps,
            } => LoadStrategy::Incremental {
                overlap: overlap.max(MIN_OVERLAP_SECONDS) + self.get_granularity_seconds(&column),
                column,
                counter: watermark_type,
                can_be_null,
                sweeps,
            },
            other => other,
        })
    }

    /// Returns one day in seconds if `column` is a date, whose value is constant for a day, and
    /// otherwise 0.
    fn get_granularity_seconds(&self, column: &str) -> u32 {
        let is_date = |field: &Field| {
            field.source_name == column && field.source_kind == LogicalTypeKind::Date
        };
        u32::from(self.job.fields.iter().any(is_date)) * 24 * 3600
    }

    fn infer_strategy_from_order(&self) -> Option<LoadStrategy> {
        let index = self.job.table.order.first()?.source_index?;
        let field = self.find_field(index)?;
        let is_whole_key = field.column.is_key && self.job.table.key.len() == 1;
        let (watermark_type, overlap) = match field.source_kind {
            _ if field.source_type.name == "rowversion" => (WatermarkType::Rowversion, 0),
            LogicalTypeKind::Timestamp => (WatermarkType::WallClock, DEFAULT_OVERLAP_SECONDS),
            LogicalTypeKind::Instant | LogicalTypeKind::TimestampOffset => {
                (WatermarkType::Instant, DEFAULT_OVERLAP_SECONDS)
            }
            // Any other integer may be a per-row version counter, whose updates `append` mode would
            // skip.
            _ if is_integer(field) && is_whole_key => (WatermarkType::Id, DEFAULT_OVERLAP_IDS),
            _ => return None,
        };
        Some(LoadStrategy::Incremental {
            column: field.source_name.clone(),
            counter: watermark_type,
            can_be_null: self.source.columns[index].nullable,
            overlap,
            sweeps: false,
        })
    }

    fn find_field(&self, index: usize) -> Option<&Field> {
        (self.job.fields.iter()).find(|field| field.column.source_index == Some(index))
    }

    /// Returns the `split_by` column, or else the first integer key column. It is written to the
    /// files in clear text, so it cannot be hashed or excluded.
    fn find_split_column(&self) -> Result<Option<&Field>> {
        let find_splittable = |index| {
            self.find_field(index)
                .filter(|field| is_integer(field) && !field.is_hashed)
        };
        if let Some((name, is_exact_match)) = self.get_setting(|sqoop| sqoop.split_by.as_ref()) {
            match find_column(self.source, name).and_then(find_splittable) {
                Some(field) => return Ok(Some(field)),
                None if is_exact_match => {
                    let reason = format!("cannot be split by `{name}`");
                    return Err((self.build_error(name.line, &reason))
                        .with_hint("name an integer column that is neither hashed nor excluded"));
                }
                None => {}
            }
        }
        Ok((self.job.table.key.iter()).find_map(|column| find_splittable(column.source_index?)))
    }

    fn resolve_mapper_count(&self, can_split: bool) -> Result<u32> {
        match self.get_setting(|sqoop| sqoop.mappers.as_ref()) {
            Some((Located { value: 0, line }, _)) => Err(self
                .config
                .build_error(*line, "`mappers` is 0, expected at least 1")),
            Some((mappers, _)) if can_split => Ok(mappers.value),
            Some((Located { value: 2.., line }, true)) => Err(self
                .build_error(
                    *line,
                    "has no integer key column to split among several mappers",
                )
                .with_hint("name a column in `split_by`")),
            _ => Ok(1),
        }
    }

    fn resolve_source_url(&self, source: &SourceDialect) -> Result<Option<String>> {
        let Some((url, is_exact_match)) = self.get_setting(|sqoop| sqoop.connect.as_ref()) else {
            return Ok(None);
        };
        if self.job.database.is_some() && !is_exact_match && !url.contains("{database}") {
            let message =
                "the tables are in several databases, but the `connect` URL names only one";
            return Err((self.config.build_error(url.line, message))
                .with_hint("replace the database name in the URL with {database}"));
        }
        let scheme = &source.loading.jdbc_prefix;
        self.validate_jdbc_url(url, scheme).map(Some)
    }

    fn validate_jdbc_url(&self, url: &Located<String>, scheme: &str) -> Result<String> {
        let build_error = |message: &str| self.config.build_error(url.line, message);
        if connection::contains_password(url) || url.to_lowercase().contains("password=") {
            return Err(build_error(
                "the JDBC URL contains a password, which would be written to the generated jobs",
            )
            .with_hint(
                "remove the password; Sqoop reads the source's password from `password_file`",
            ));
        }
        match url.starts_with(scheme) {
            true => Ok(url.value.clone()),
            false => Err(build_error(&format!(
                "the JDBC URL must start with {scheme}"
            ))),
        }
    }

    /// Fails if a source name contains `$CONDITIONS` or `${`, which Sqoop and Hadoop substitute in
    /// a query, or a line break, since an options file has the query on one line.
    fn check_source_names(&self) -> Result<()> {
        let id = &self.source.id;
        let columns = self.job.fields.iter().map(|field| &field.source_name);
        let is_rewritten = |name: &&String| {
            name.contains("$CONDITIONS") || name.contains("${") || name.contains(['\n', '\r'])
        };
        match (id.schema.iter().chain([&id.name]).chain(columns)).find(is_rewritten) {
            Some(name) => Err(self
                .build_error(
                    None,
                    &format!("has the identifier {name:?}, but a Sqoop query cannot contain `$CONDITIONS`, `${{` or a line break"),
                )
                .with_location(self.source.location.clone())
                .with_hint("omit it with `exclude` or `exclude_columns`")),
            None => Ok(()),
        }
    }
}

/// Fails if a `split_by` rule names a column that no table has. A rule for several tables skips
/// those that lack the column.
pub(super) fn check_split_columns(catalog: &Catalog, config: &Config) -> Result<()> {
    let rules = (config.tables.iter().map(|(_, rules)| rules)).chain([&config.all_tables]);
    let mut names = rules.filter_map(|rules| rules.sqoop.as_ref()?.split_by.as_ref());
    match names.find(|name| (catalog.tables.iter()).all(|table| find_column(table, name).is_none()))
    {
        Some(name) => {
            let message = format!("`{name}` in `split_by` matches no column");
            Err(config.build_diagnostic(DiagnosticCode::UnmatchedRule, name.line, message))
        }
        None => Ok(()),
    }
}

fn is_integer(field: &Field) -> bool {
    let source_type = &field.source_type;
    match field.source_kind {
        _ if matches!(&*source_type.name, "bit" | "year" | "money" | "smallmoney") => false,
        LogicalTypeKind::Int8
        | LogicalTypeKind::Int16
        | LogicalTypeKind::Int32
        | LogicalTypeKind::Int64 => true,
        LogicalTypeKind::Decimal => source_type.get_numeric_parameter(1).unwrap_or(0) == 0,
        _ => false,
    }
}
