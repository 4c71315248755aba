//! Plans feeds. Each feed is planned as a source table, and then the objects that read its files are added.

mod fields;
mod header;
mod layout;
mod location;
pub(crate) mod render;
mod stages;
mod time_format;

use std::sync::LazyLock;

use serde::Serialize;

pub use fields::FieldParser;
pub use header::Header;
pub use layout::Layout;
pub(crate) use layout::{escape_regex_character, parse_character};
pub use location::Location;

use crate::catalog::{Catalog, Column, Table, TableId};
use crate::config::{Config, Feed, Located, NameCase};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{NameLimits, SourceDialect, Target};
use crate::model::TablePlan;
use crate::planner::hashing;
use crate::planner::naming::identifier::{Affixes, IdentifierNormalizer, NameChange, Namespace};
use crate::rules::InputTable;
use crate::rules::pattern::find_column;

/// The column types that a feed can declare.
pub(crate) static FEED_DIALECT: LazyLock<SourceDialect> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("../../dialects/sources/feed.yaml"))
        .expect("bundled source dialects are valid")
});

/// The objects that read one feed. The script recreates all of them except `names.keys`, which stores data.
#[derive(Debug, Clone, Serialize)]
pub struct FeedPlan {
    /// The feed's schema and columns. If the feed has a key, this plan is also in `Plan::tables`.
    #[serde(skip)]
    pub table: TablePlan,
    #[serde(skip)]
    pub names: FeedNames,
    pub location: Location,
    pub header_rows: u32,
    pub check_header: bool,
    pub header: Option<Header>,
    /// Whether the target exposes the order of a file's lines.
    pub has_line_order: bool,
    /// The rows that the engine skips in each file. The views skip the other header rows.
    pub skipped_rows: u32,
    pub layout: Layout,
    pub null_marker: String,
    pub backslash_escapes: bool,
    /// For each field of a line, whether it is text. Other fields are trimmed of spaces.
    pub text_fields: Vec<bool>,
    /// One parser for each of `table.columns`.
    #[serde(rename = "readings")]
    pub parsers: Vec<FieldParser>,
}

/// The identifiers of a feed's objects.
#[derive(Debug, Clone, Default)]
pub struct FeedNames {
    /// The external table.
    pub lines: String,
    /// The view of every line, with its parsed values or its reject reason.
    pub parsed: String,
    /// The view of the valid rows.
    pub typed: String,
    /// The view of the rejected lines.
    pub rejects: String,
    /// The table that records the last file from which each key was loaded.
    pub keys: String,
}

/// Returns a table for each feed of `config`. No feed may have the name of a table of `catalog`.
pub(crate) fn declare_tables(catalog: &Catalog, config: &Config) -> Result<Vec<Table>> {
    let mut tables: Vec<Table> = Vec::new();
    for (name, feed) in &config.feeds {
        let table = build_table(name, feed, config)?;
        let is_duplicate = |id: &TableId| id.to_string().to_lowercase() == name.to_lowercase();
        if catalog.iter_table_ids().any(is_duplicate)
            || tables.iter().any(|table| is_duplicate(&table.id))
        {
            let message =
                format!("the feed name `{name}` is already used by a source table or another feed");
            return Err(config.build_error(name.line, message));
        }
        tables.push(table);
    }
    Ok(tables)
}

fn parse_table_id(name: &str) -> TableId {
    let (schema, name) = match name.split_once('.') {
        Some((schema, name)) => (Some(schema.to_owned()), name),
        None => (None, name),
    };
    TableId {
        database: None,
        schema,
        name: name.to_owned(),
    }
}

/// Returns the name and the settings of the feed with the table identifier `id`, if `config` has one.
fn find_feed<'c>(id: &TableId, config: &'c Config) -> Option<(&'c Located<String>, &'c Feed)> {
    config
        .feeds
        .iter()
        .find(|(name, _)| parse_table_id(name) == *id)
}

fn build_table(name: &Located<String>, feed: &Feed, config: &Config) -> Result<Table> {
    let build_error = |message: String| config.build_error(name.line, message);
    if name.split('.').any(str::is_empty) || name.matches('.').count() > 1 {
        return Err(build_error(format!(
            "invalid feed name `{name}`, expected `name` or `schema.name`"
        )));
    }
    let mut table = Table {
        id: parse_table_id(name),
        location: build_error(String::new()).location().cloned(),
        ..Table::default()
    };
    for (column, settings) in &feed.columns {
        table.columns.push(Column {
            name: column.value.clone(),
            source_type: fields::parse_column_type(settings)
                .map_err(|cause| config.build_error(column.line, format!("{column}: {cause}")))?,
            // Only key columns become NOT NULL in the target, and a line without them is rejected.
            nullable: false,
            computed: false,
            comment: None,
            previous_names: Vec::new(),
            inputs: Vec::new(),
        });
    }
    if table.columns.is_empty() {
        return Err(build_error(format!(
            "feed {name} has no `columns`, expected at least one"
        )));
    }
    for column in feed.key.iter() {
        let index = find_column(&table, column).ok_or_else(|| {
            config.build_error(
                column.line,
                format!("feed {name} has no column `{column}`, which its `key` lists"),
            )
        })?;
        if !table.primary_key.contains(&table.columns[index].name) {
            table.primary_key.push(table.columns[index].name.clone());
        }
    }
    Ok(table)
}

/// Returns an error if a `hash` rule matches a column of a selected feed.
pub(crate) fn reject_hashing(inputs: &[InputTable<'_>], config: &Config) -> Result<()> {
    for InputTable { table, rules, .. } in inputs
        .iter()
        .filter(|input| input.is_feed && input.is_selected())
    {
        if let Some(pattern) = hashing::find_hash_patterns(table, rules)
            .into_iter()
            .flatten()
            .next()
        {
            let message = format!(
                "`{pattern}` in `hash` matches a column of feed {}, which cannot be hashed because the warehouse reads its files directly",
                table.id
            );
            return Err((config.build_error(pattern.line, message)).with_hint(
                "set `hash` only for source tables, under `tables`; for a feed, use `exclude_columns`",
            ));
        }
    }
    Ok(())
}

/// Returns the plans of the feeds among `tables`. Feeds without a key get no history table, and are removed
/// from `tables`.
pub(crate) fn plan_feeds(
    tables: &mut Vec<TablePlan>,
    target: &Target,
    config: &Config,
) -> Result<Vec<FeedPlan>> {
    let mut feeds: Vec<FeedPlan> = Vec::new();
    for table in tables.iter() {
        let Some((name, feed)) = find_feed(&table.source, config) else {
            continue;
        };
        if table.key.is_empty() && table.lock_match.locked_index.is_some() {
            let message = format!(
                "feed {name} has a history table but no `key`, so its typed view would replace the latest-row view"
            );
            return Err((config.build_error(name.line, message))
                .with_hint("set the feed's `key`, or rename the feed"));
        }
        let location = Location::parse(&feed.location, target, config)?;
        let (text_fields, parsers) = fields::plan_fields(feed, table, config)?;
        let layout = Layout::from_feed(name, feed, text_fields.len(), config)?;
        let header = Header::from_feed(feed, &layout);
        let header_rows = &feed.header_rows;
        let checked_rows = u32::from(header.is_some());
        let skipped_rows = match target.feeds.line_order {
            true => 0,
            false => header_rows.value - checked_rows,
        };
        if let Some(limit) = (target.feeds.max_header_rows).filter(|limit| skipped_rows > *limit) {
            let message = format!(
                "`header_rows` is {header_rows}, but target {} skips at most {limit} of a file's rows",
                target.name
            );
            return Err(
                (config.build_error(header_rows.line, message)).with_hint(format!(
                    "set `header_rows: {}`; any further header row is then rejected if it does not match the column types",
                    limit + checked_rows
                )),
            );
        }
        feeds.push(FeedPlan {
            names: allocate_feed_names(table, tables, &feeds, target, config),
            table: table.clone(),
            location,
            header_rows: header_rows.value,
            check_header: feed.check_header,
            header,
            has_line_order: target.feeds.line_order,
            skipped_rows,
            layout,
            null_marker: feed.null_marker.clone().unwrap_or_default().value,
            backslash_escapes: feed.backslash_escapes,
            text_fields,
            parsers,
        });
    }
    tables.retain(|table| !table.key.is_empty() || find_feed(&table.source, config).is_none());
    Ok(feeds)
}

/// Returns identifiers for the objects of the feed `table` that conflict with none in `tables` or
/// `earlier_feeds`.
fn allocate_feed_names(
    table: &TablePlan,
    tables: &[TablePlan],
    earlier_feeds: &[FeedPlan],
    target: &Target,
    config: &Config,
) -> FeedNames {
    let normalizer = IdentifierNormalizer::new(&target.names.table, config.names.case, target);
    let mut namespace = Namespace::new(normalizer, 0);
    let is_in_same_schema = |other: &TablePlan| {
        normalizer.get_comparison_key(&other.schema) == normalizer.get_comparison_key(&table.schema)
    };
    let table_names = (tables.iter().filter(|other| is_in_same_schema(other)))
        .map(|other| &other.names)
        .flat_map(|names| {
            [
                &names.history,
                &names.latest,
                &names.versions,
                &names.current,
            ]
        });
    let feed_names = (earlier_feeds
        .iter()
        .filter(|other| is_in_same_schema(&other.table)))
    .map(|other| &other.names)
    .flat_map(|names| {
        [
            &names.lines,
            &names.parsed,
            &names.typed,
            &names.rejects,
            &names.keys,
        ]
    });
    for name in table_names.chain(feed_names) {
        namespace.reserve_name(name);
    }
    let base_name = &table.names.latest;
    let mut allocate_name = |suffix| {
        namespace.allocate_name(base_name, Affixes::from_suffix(suffix), &table.source.name)
    };
    FeedNames {
        lines: allocate_name("_feed_lines"),
        parsed: allocate_name("_feed_parsed"),
        rejects: allocate_name("_rejects"),
        keys: allocate_name("_feed_keys"),
        typed: match table.key.is_empty() {
            true => base_name.clone(),
            false => allocate_name("_feed"),
        },
    }
}

/// Returns `name` in lower case, or an error if `target` needs any other change to use it as an identifier.
pub(crate) fn validate_identifier(
    name: &str,
    limits: &NameLimits,
    target: &Target,
) -> Result<String> {
    let base_name = IdentifierNormalizer::new(limits, NameCase::Lower, target).normalize_name(name);
    if base_name.change > NameChange::Case
        || base_name.text.len() > limits.max_bytes
        || name.contains('.')
    {
        let message = format!(
            "`{name}` is not a valid identifier for target {}",
            target.name
        );
        return Err(Diagnostic::new(DiagnosticCode::Usage, message).with_hint(
            format!("use at most {} letters, digits and underscores, and no name that the engine reserves", limits.max_bytes),
        ));
    }
    Ok(base_name.text)
}
