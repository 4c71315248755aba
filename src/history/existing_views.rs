//! Plans latest-row views for history tables that already exist in a warehouse.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use minijinja::context;

use super::preconditions::render_view_check;
use crate::catalog::TableId;
use crate::config::{Config, NameCase, SOURCE_POSITION};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LatestRowStrategy, LogicalType, LogicalTypeKind, Target};
use crate::model::view_metadata::ViewMetadata;
use crate::model::{
    AUDIT_COLUMNS, AuditColumns, ColumnPlan, Columns, Comment, SoftDelete, TablePlan, TimeEncoding,
};
use crate::planner::naming::identifier::{Affixes, IdentifierNormalizer, Namespace};
use crate::planner::table;
use crate::rules::selection::{TableSelection, select_tables};
use crate::source::live::warehouse::{MetadataRow, Relation, RelationColumn, Warehouse};
use crate::template::{TemplateSet, join_sections};
use crate::text;
use crate::types::{mapping, parsing};

const VERSION_COLUMN: &str = AUDIT_COLUMNS[0];
const DELETE_FLAG_COLUMN: &str = AUDIT_COLUMNS[1];
const CHANGED_AT_COLUMN: &str = AUDIT_COLUMNS[2];

/// Plans a view for each table that the metadata table lists and `config` selects.
/// Returns those plans and the warnings.
pub(crate) fn plan_existing_views(
    warehouse: &Warehouse,
    target: &Target,
    config: &Config,
) -> Result<(Vec<TablePlan>, Vec<Diagnostic>)> {
    let mut warnings = Vec::new();
    let history_tables = find_history_tables(warehouse, target, &mut warnings);
    let (selections, unmatched) = select_tables(history_tables.keys(), config)?;
    warnings.extend(unmatched);
    let mut view_names = ViewNameAllocator::new(warehouse, target, config);
    let mut tables = Vec::new();
    for ((id, (relation, keys)), _) in history_tables
        .iter()
        .zip(selections)
        .filter(|(_, selection)| *selection != TableSelection::Excluded)
    {
        let build_error = |cause: String| {
            Diagnostic::new(DiagnosticCode::Metadata, format!("table {id} {cause}")).with_hint(
                format!(
                    "correct the table or its metadata row in the warehouse, or pass --exclude {id}"
                ),
            )
        };
        let metadata = parse_view_metadata(relation).map_err(build_error)?;
        let mut plan = plan_view(relation, keys, metadata.as_ref(), target).map_err(build_error)?;
        plan.names.latest = view_names.allocate_name(relation, metadata.as_ref());
        if plan.key.is_empty() {
            let message = format!(
                "table {id} has no key in the metadata table, so its view matches rows on all columns and keeps duplicates"
            );
            warnings.push(Diagnostic::new(DiagnosticCode::NoKey, message).with_hint(
                "if the table has a unique key, list its columns in the metadata table",
            ));
        }
        tables.push(TablePlan {
            source: id.clone(),
            ..plan
        });
    }
    if tables.is_empty() {
        return Err(Diagnostic::new(
            DiagnosticCode::NoTables,
            "the metadata table lists no selected history table",
        )
        .with_hint(
            "a history table needs a row in the metadata table, and the columns update_version and delete_flag",
        ));
    }
    Ok((tables, warnings))
}

type HistoryTables<'w> = BTreeMap<TableId, (&'w Relation, Vec<&'w str>)>;

/// Returns each history table that the metadata table lists, with the key list of each of its
/// metadata rows.
fn find_history_tables<'w>(
    warehouse: &'w Warehouse,
    target: &Target,
    warnings: &mut Vec<Diagnostic>,
) -> HistoryTables<'w> {
    let is_history = |relation: &&Relation| {
        relation.is_table
            && [VERSION_COLUMN, DELETE_FLAG_COLUMN]
                .iter()
                .all(|name| find_column(relation, name).is_some())
    };
    let histories = || warehouse.relations.iter().filter(is_history);
    let by_name: HashMap<_, _> = histories()
        .map(|relation| ((&*relation.schema, &*relation.name), relation))
        .collect();
    let mut history_tables = HistoryTables::new();
    for MetadataRow { schema, table, key } in &warehouse.metadata {
        let schemas = list_name_variants(
            if schema.is_empty() {
                &target.default_schema
            } else {
                schema
            },
            target,
        );
        let names = list_name_variants(table, target);
        let mut candidates = schemas
            .iter()
            .flat_map(|schema| names.iter().map(move |name| (&**schema, &**name)));
        match candidates.find_map(|candidate| by_name.get(&candidate).copied()) {
            Some(relation) => history_tables.entry(build_table_id(relation)).or_insert((relation, Vec::new())).1.push(key),
            None => warnings.push(
                Diagnostic::new(DiagnosticCode::MissingHistory, format!("the metadata table lists {schema}.{table}, which is missing or is not a history table"))
                    .with_hint("no view is generated for it; a history table needs the columns update_version and delete_flag"),
            ),
        }
    }
    let current: HashSet<_> = (history_tables.values())
        .filter_map(|(relation, _)| {
            Some((
                &relation.schema,
                parse_view_metadata(relation).ok()??.current?,
            ))
        })
        .collect();
    for relation in
        histories().filter(|relation| !current.contains(&(&relation.schema, relation.name.clone())))
    {
        let id = build_table_id(relation);
        if !history_tables.contains_key(&id) {
            warnings.push(
                Diagnostic::new(
                    DiagnosticCode::MissingMetadata,
                    format!(
                        "table {id} has the columns of a history table, but no row in the metadata table"
                    ),
                )
                .with_hint("add a metadata row with its key to generate its view"),
            );
        }
    }
    history_tables
}

/// Returns `name` as the metadata table has it, and the forms that the server may have stored for
/// it as an unquoted identifier.
fn list_name_variants(name: &str, target: &Target) -> [String; 4] {
    let truncate =
        |name: String| text::truncate_bytes(name.trim(), target.names.table.max_bytes).to_owned();
    let lower = name.to_lowercase();
    [
        name.to_owned(),
        truncate(name.to_ascii_lowercase()),
        truncate(lower.replace('.', "_")),
        truncate(lower),
    ]
}

fn build_table_id(relation: &Relation) -> TableId {
    TableId {
        database: None,
        schema: Some(relation.schema.clone()),
        name: relation.name.clone(),
    }
}

fn find_column<'r>(relation: &'r Relation, name: &str) -> Option<&'r RelationColumn> {
    relation.columns.iter().find(|column| column.name == name)
}

/// Returns the view metadata in the comment of the version column, or `None` if there is none.
fn parse_view_metadata(relation: &Relation) -> std::result::Result<Option<ViewMetadata>, String> {
    let comment =
        find_column(relation, VERSION_COLUMN).and_then(|version| version.comment.as_deref());
    let metadata = comment.and_then(ViewMetadata::from_comment).transpose();
    metadata.map_err(|cause| {
        format!(
            "has a `lastrow:` comment on column {} that this version cannot parse: {cause}",
            VERSION_COLUMN
        )
    })
}

fn plan_view(
    relation: &Relation,
    keys: &[&str],
    metadata: Option<&ViewMetadata>,
    target: &Target,
) -> std::result::Result<TablePlan, String> {
    let key = resolve_key_columns(relation, keys, target)?;
    let default_metadata = ViewMetadata::default();
    let settings = metadata.unwrap_or(&default_metadata);
    let columns: Columns = (relation.columns.iter())
        .map(|column| {
            Arc::new(plan_column(
                column,
                key.contains(&&*column.name),
                settings,
                target,
            ))
        })
        .collect();
    let get_column = |name: &str| {
        let found = columns.iter().find(|column| column.name == name);
        found
            .cloned()
            .ok_or_else(|| format!("has no column {name}, which its `lastrow:` comment refers to"))
    };
    // In a table that lastrow did not create, a column named `changed_at` is a source column.
    let leading_columns = relation
        .columns
        .iter()
        .map(|column| &*column.name)
        .take(AUDIT_COLUMNS.len());
    let has_changed_at =
        metadata.is_some() || (leading_columns.eq(AUDIT_COLUMNS) && relation.columns[2].not_null);
    let is_hidden = |name: &str| match name {
        VERSION_COLUMN | DELETE_FLAG_COLUMN => true,
        CHANGED_AT_COLUMN => has_changed_at,
        SOURCE_POSITION => metadata.is_some(),
        _ => settings.dropped.iter().any(|dropped| dropped == name),
    };
    let is_nullable = |name| find_column(relation, name).is_some_and(|column| !column.not_null);
    let mut plan = TablePlan {
        schema: relation.schema.clone(),
        comment: convert_comment(&relation.comment),
        columns: columns
            .iter()
            .filter(|column| !is_hidden(&column.name))
            .cloned()
            .collect(),
        key: key
            .iter()
            .map(|name| get_column(name))
            .collect::<std::result::Result<_, _>>()?,
        order: settings
            .order_by
            .iter()
            .map(|name| get_column(name))
            .collect::<std::result::Result<_, _>>()?,
        deleted_when: match &settings.deleted_when {
            Some((name, test)) => Some(SoftDelete {
                column: get_column(name)?,
                condition: test.clone(),
            }),
            None => None,
        },
        audit_columns: AuditColumns {
            versions_are_nullable: is_nullable(VERSION_COLUMN),
            delete_flag_is_nullable: is_nullable(DELETE_FLAG_COLUMN),
            has_changed_at,
            unordered_deletes: settings.unordered_deletes,
        },
        has_current_table: settings.current.is_some(),
        ..TablePlan::default()
    };
    if plan.columns.is_empty()
        || find_column(relation, DELETE_FLAG_COLUMN).is_some_and(|flag| flag.sql_type != "boolean")
    {
        return Err(format!(
            "must have a boolean {} column and at least one data column",
            DELETE_FLAG_COLUMN
        ));
    }
    plan.names.history.clone_from(&relation.name);
    plan.names.current = settings.current.clone().unwrap_or_default();
    // Without an index on the key, each per-key lookup would scan the whole table.
    let starts_with_key = |index: &Vec<String>| {
        index
            .get(..key.len())
            .is_some_and(|prefix| prefix.iter().all(|name| key.contains(&&**name)))
    };
    let has_unique_versions = relation
        .unique_columns
        .iter()
        .any(|name| name == VERSION_COLUMN);
    let preferred = match target.latest_row_strategy {
        LatestRowStrategy::VersionJoin if !has_unique_versions => LatestRowStrategy::Lateral,
        strategy => strategy,
    };
    plan.latest_row_strategy = match relation.indexes.iter().any(starts_with_key) {
        true => table::select_latest_row_strategy(preferred, &plan),
        false => LatestRowStrategy::RowNumber,
    };
    Ok(plan)
}

/// Returns the exact-case names of the key columns. Fails if the metadata rows in `keys` disagree.
fn resolve_key_columns<'r>(
    relation: &'r Relation,
    keys: &[&str],
    target: &Target,
) -> std::result::Result<Vec<&'r str>, String> {
    let resolve = |name: String| {
        let found = list_name_variants(&name, target)
            .into_iter()
            .find_map(|name| find_column(relation, &name));
        found.map(|column| &*column.name).ok_or(format!(
            "has no column {name}, which the metadata table lists in its key"
        ))
    };
    let mut first_key = None;
    for key in keys {
        let names = parse_key_list(key)
            .into_iter()
            .map(resolve)
            .collect::<std::result::Result<Vec<_>, _>>()?;
        if *first_key.get_or_insert_with(|| names.clone()) != names {
            return Err(format!(
                "has several keys in the metadata table: {}",
                keys.join(" and ")
            ));
        }
    }
    Ok(first_key.unwrap_or_default())
}

/// Returns the column names in `list`. It is the inverse of the key list that lastrow writes to the
/// metadata table.
fn parse_key_list(list: &str) -> Vec<String> {
    let mut is_in_quotes = false;
    let names = list.split(|character| {
        is_in_quotes ^= character == '"';
        character == ',' && !is_in_quotes
    });
    let unquote = |name: &str| match name.strip_circumfix('"', '"') {
        Some(unquoted) => unquoted.replace("\"\"", "\""),
        None => name.to_owned(),
    };
    names
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(unquote)
        .collect()
}

fn plan_column(
    column: &RelationColumn,
    is_key: bool,
    metadata: &ViewMetadata,
    target: &Target,
) -> ColumnPlan {
    let target_type = parsing::parse_target_type(&column.sql_type, target)
        .and_then(|logical_type| target.find_type(logical_type.kind));
    ColumnPlan {
        name: column.name.clone(),
        view_column_name: metadata
            .view_column_names
            .get(&column.name)
            .unwrap_or(&column.name)
            .clone(),
        sql_type: column.sql_type.as_str().into(),
        compare_as: match target_type {
            Some(target_type) => target_type.compare_as.as_deref().map(Arc::from),
            // A key column supports equality whatever its type, so it needs no cast.
            None => (!is_key).then(|| {
                mapping::map_type(LogicalType::from_kind(LogicalTypeKind::Text), None, target).sql
            }),
        },
        is_key,
        not_null: column.not_null,
        time_encoding: metadata
            .with_offset
            .contains(&column.name)
            .then_some(TimeEncoding::TextWithOffset),
        comment: convert_comment(&column.comment).map(Box::new),
        ..ColumnPlan::default()
    }
}

fn convert_comment(text: &Option<String>) -> Option<Comment> {
    text.clone().map(|text| Comment {
        text,
        full_text: None,
    })
}

/// Allocates view names that conflict with no table and no other generated view.
struct ViewNameAllocator<'a> {
    schemas: HashMap<&'a str, Namespace<'a>>,
    config: &'a Config,
}

impl<'a> ViewNameAllocator<'a> {
    fn new(warehouse: &'a Warehouse, target: &'a Target, config: &'a Config) -> Self {
        let normalizer = IdentifierNormalizer::new(&target.names.table, NameCase::Preserve, target);
        let mut schemas = HashMap::new();
        for table in warehouse
            .relations
            .iter()
            .filter(|relation| relation.is_table)
        {
            let namespace = schemas
                .entry(&*table.schema)
                .or_insert_with(|| Namespace::new(normalizer, 0));
            namespace.reserve_name(&table.name);
            if let Ok(Some(metadata)) = parse_view_metadata(table) {
                namespace.reserve_name(&metadata.view);
            }
        }
        Self { schemas, config }
    }

    fn allocate_name(&mut self, history: &Relation, metadata: Option<&ViewMetadata>) -> String {
        if let Some(metadata) = metadata {
            return metadata.view.clone();
        }
        let namespace = self
            .schemas
            .get_mut(&*history.schema)
            .expect("`new` creates a namespace for each table's schema");
        let patterns = &self.config.names;
        let base_name = (patterns.history.split_once("{table}"))
            .and_then(|(prefix, suffix)| history.name.strip_circumfix(prefix, suffix))
            .filter(|base_name| !base_name.is_empty());
        let by_pattern = base_name
            .map(|base_name| patterns.latest.replace("{table}", base_name))
            .filter(|name| namespace.reserve_name(name));
        by_pattern.unwrap_or_else(|| {
            namespace.allocate_name(&history.name, Affixes::from_suffix("_view"), &history.name)
        })
    }
}

/// Returns a script of the latest-row views of `tables`.
pub(crate) fn render_views(templates: &TemplateSet, tables: &[TablePlan]) -> Result<String> {
    let renderer = templates.create_renderer();
    let mut sections = vec![
        renderer.render_template("session.sql", context! {})?,
        render_view_check(&renderer, tables.iter().map(|table| (table, None)))?,
    ];
    sections.extend(templates.render_each(tables, |renderer, table| {
        renderer.render_template(
            "latest_view.sql",
            context! { table => renderer.create_table_value(table) },
        )
    })?);
    Ok(join_sections(&sections))
}
