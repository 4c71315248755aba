//! Plans each table's load: the columns to extract, their transfer format and the watermark.

mod feed_jobs;
mod fields;
pub(crate) mod render;
pub(crate) mod sqoop;
mod strategy;
mod type_checks;
pub(crate) mod values;

use std::collections::{BTreeMap, BTreeSet};

use crate::catalog::{Catalog, Table};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{SourceDialect, Target};
use crate::model::TablePlan;
use crate::text;
use fields::Field;
use strategy::LoadStrategy;
use type_checks::TypeCheck;

/// The table that records completed loads, in the target's default schema.
pub const LOADS_TABLE: &str = "lastrow_loads";

/// The load jobs of one plan.
#[derive(Debug)]
pub struct Jobs<'p> {
    /// The source's dialect.
    pub source: &'static SourceDialect,
    /// The source database's name, if all tables are in one named database.
    pub database: Option<&'p str>,
    /// Whether the tables are in more than one source database.
    pub spans_databases: bool,
    /// One job for each source table.
    pub tables: Vec<Job<'p>>,
}

/// The load job of one table.
#[derive(Debug)]
pub struct Job<'p> {
    pub table: &'p TablePlan,
    pub source_table: &'p Table,
    /// The source database. It is set only if the tables span several databases, so that a DDL
    /// script and its server produce the same job.
    pub database: Option<&'p str>,
    /// One field for each column that is read from the source.
    pub fields: Vec<Field>,
    /// Snapshot, incremental or CDC.
    pub strategy: LoadStrategy,
    /// The prefix of the names of the job's work tables.
    pub work_table_prefix: String,
}

impl Job<'_> {
    /// Returns the source column names, grouped by their type check.
    pub fn group_columns_by_type_check(&self) -> BTreeMap<TypeCheck, Vec<&str>> {
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        for field in &self.fields {
            if let Some(type_check) = field.type_check {
                columns
                    .entry(type_check)
                    .or_default()
                    .push(&*field.source_name);
            }
        }
        columns
    }

    /// Returns a value that changes whenever a saved watermark becomes invalid, for example after a
    /// column is added.
    pub fn compute_fingerprint(&self) -> String {
        let watermark_column = match &self.strategy {
            LoadStrategy::Snapshot => return "snapshot".to_owned(),
            LoadStrategy::Incremental { column, .. } => column,
            LoadStrategy::Cdc => "",
        };
        let fields = self.fields.iter().map(|field| {
            format!(
                "{} {} {} {}",
                field.source_name, field.is_hashed, field.column.name, field.column.is_key
            )
        });
        let digest = text::compute_fingerprint(&format!(
            "{watermark_column} {}",
            text::join_strings(fields, " ")
        ));
        format!("{}-{digest}", self.strategy.as_str())
    }
}

/// Returns a job for each of `plans` that is a table of `catalog`. Feeds are skipped.
pub fn plan_jobs<'p>(
    catalog: &'p Catalog,
    plans: &'p [TablePlan],
    target: &Target,
    config: &Config,
) -> Result<Jobs<'p>> {
    if target.jobs.templates.is_empty() {
        return Err(Diagnostic::new(
            DiagnosticCode::Target,
            format!("target {} defines no client for load jobs", target.name),
        )
        .with_hint("set `jobs.templates` in its dialect file"));
    }
    let dialect = SourceDialect::from_kind(catalog.kind);
    // Computed over the whole catalog, so that table selection does not change any job.
    let databases: BTreeSet<_> = (catalog.tables.iter())
        .map(|table| dialect.get_database(&table.id))
        .collect();
    let mut tables = Vec::new();
    let mut column_usage = strategy::ColumnUsage::default();
    for table in plans {
        let Some(source) = catalog.find_table(&table.source) else {
            continue;
        };
        check_reserved_name(table, target)?;
        let fields = (table.columns.iter()).filter_map(|column| {
            Some(Field::new(
                column,
                &source.columns[column.source_index?],
                dialect,
            ))
        });
        let fields: Vec<_> = fields.collect();
        let selector = strategy::StrategySelector {
            kind: catalog.kind,
            source,
            table,
            fields: &fields,
            config,
        };
        let history = &table.names.history;
        tables.push(Job {
            table,
            source_table: source,
            database: dialect
                .get_database(&table.source)
                .filter(|_| databases.len() > 1),
            strategy: selector.select_strategy(&table.rules, &mut column_usage)?,
            fields,
            work_table_prefix: match target.transactions {
                true => "lastrow".to_owned(),
                false => format!(
                    "lastrow_{}_{}",
                    sanitize_identifier(text::truncate_bytes(history, 60)),
                    text::compute_fingerprint(history)
                ),
            },
        });
    }
    column_usage.check_all_matched(config)?;
    Ok(Jobs {
        source: dialect,
        database: databases
            .first()
            .copied()
            .flatten()
            .filter(|_| databases.len() == 1),
        spans_databases: databases.len() > 1,
        tables,
    })
}

/// Fails if the view or history table of `table` has the name of the loads table.
fn check_reserved_name(table: &TablePlan, target: &Target) -> Result<()> {
    let names = [&table.names.latest, &table.names.history];
    if table.schema == target.default_schema
        && names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(LOADS_TABLE))
    {
        let message = format!(
            "table {} would be named {LOADS_TABLE}, which is reserved for the table that records loads",
            table.source
        );
        return Err(Diagnostic::new(DiagnosticCode::Config, message)
            .with_hint("set `name` under the table in lastrow.yaml"));
    }
    Ok(())
}

/// Returns `name` in lower case, with `_` for each character other than an ASCII letter or digit.
/// The scripts append suffixes to a work table prefix, so it must be valid without quotes.
fn sanitize_identifier(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
