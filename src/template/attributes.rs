//! Defines the attributes that templates can read. `docs/template-reference.md` is generated from
//! these tables.

use std::sync::Arc;

use minijinja::context;
use minijinja::value::{Serde, Value};

use super::fingerprint;
use super::values::{
    TableData, create_column, create_name, create_qualified_name, create_storage, mark_as_sql,
};
use crate::config::PropertyValue;
use crate::dialect::{CommentStyle, LogicalTypeKind, Target, VersionGenerator};
use crate::model::view_metadata::ViewMetadata;
use crate::model::{
    ColumnPlan, DeleteCondition, KeyIndex, METADATA_TABLE, MIGRATIONS_TABLE, SoftDelete,
    StoragePlan, TablePlan, TimeEncoding,
};
use crate::types::mapping;

/// One attribute of the template value of a `T`.
pub(super) struct Attribute<T> {
    pub name: &'static str,
    /// Its entry in the reference, which a test generates.
    #[cfg_attr(not(test), expect(dead_code))]
    pub description: &'static str,
    pub compute: fn(&T) -> Value,
}

const fn define_attribute<T>(
    name: &'static str,
    description: &'static str,
    compute: fn(&T) -> Value,
) -> Attribute<T> {
    Attribute {
        name,
        description,
        compute,
    }
}

/// Returns a map with each of `attributes` computed for `input`.
pub(super) fn build_map<T>(attributes: &[Attribute<T>], input: &T) -> Value {
    let entries = (attributes.iter()).map(|attribute| (attribute.name, (attribute.compute)(input)));
    Value::from_pairs(entries)
}

/// The attributes of `table`.
#[rustfmt::skip]
pub(super) const TABLE_ATTRIBUTES: &[Attribute<TableData>] = &[
    define_attribute("source", "Text: the name of the source table",
        |table| table.plan.source.to_string().into()),
    define_attribute("comment", "Text or none: the comment, truncated to the target's limit",
        |table| table.plan.comment.as_ref().map(|comment| &comment.text).into()),
    define_attribute("uncut_comment", "Text or none: the whole comment, if `comment` is truncated",
        |table| table.plan.comment.as_ref().and_then(|comment| comment.full_text.as_ref()).into()),
    define_attribute("history", "Object: the history table",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.history)),
    define_attribute("latest", "Object: the latest-row view",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.latest)),
    define_attribute("versions", "Object: the view of all versions",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.versions)),
    define_attribute("as_of", "Object: the as-of function",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.as_of)),
    define_attribute("changes", "Object: the changes function",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.changes)),
    define_attribute("current", "Object: the table of latest rows, for `latest: table`",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.current)),
    define_attribute("keep_current", "Object: the trigger function that updates `current`",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.keep_current)),
    define_attribute("rebuild", "Object: the procedure that rebuilds `current`",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.rebuild)),
    define_attribute("sequence", "Object: the sequence of `update_version`",
        |table| create_qualified_name(&table.plan.schema, &table.plan.names.sequence)),
    define_attribute("current_key", "Name: the primary key of `current`",
        |table| create_name(&table.plan.names.current_key)),
    define_attribute("version_index", "Name: the index on `update_version`",
        |table| create_name(&table.plan.names.version_index)),
    define_attribute("range_index", "Name: the index on the time columns",
        |table| create_name(&table.plan.names.range_index)),
    define_attribute("columns", "Columns: those of the source table",
        |table| list_columns(&table.plan.columns)),
    define_attribute("live", "Columns: `columns`, after `source_position` if the table has it",
        |table| list_columns(table.plan.position_column.iter().chain(&table.plan.columns))),
    define_attribute("dropped", "Columns: those that only the history table still has",
        |table| list_columns(&table.plan.dropped_columns)),
    define_attribute("stored", "Columns: `live` and `dropped`, in the order of the history table",
        |table| list_columns(table.plan.list_stored_columns())),
    define_attribute("key", "Columns: the key, which can be empty",
        |table| list_columns(&table.plan.key)),
    define_attribute("non_key", "Columns: `columns` without `key`",
        |table| list_columns(table.plan.columns.iter().filter(|column| !column.is_key))),
    define_attribute("order", "Columns: those of `order_by`",
        |table| list_columns(&table.plan.order)),
    define_attribute("values", "Columns: `non_key` without `order`",
        |table| list_columns(list_value_columns(&table.plan))),
    define_attribute("commented", "Columns: those of `columns` that have a comment",
        |table| list_columns(table.plan.columns.iter().filter(|column| column.comment.is_some()))),
    define_attribute("hashed_in_index", "Columns: those that the key index stores as a hash",
        |table| list_columns(list_hashed_columns(&table.plan))),
    define_attribute("hashed_key", "Columns: the key columns of `hashed_in_index`",
        |table| list_columns(list_hashed_columns(&table.plan).filter(|column| column.is_key))),
    define_attribute("time_column", "Column or none: the `order_by` column that gives the time of a row",
        |table| table.plan.get_time_column().map(create_column).into()),
    define_attribute("range_column", "Column or none: `time_column`, if `range_index` includes it",
        |table| find_range_column(&table.plan).map(create_column).into()),
    define_attribute("sort_column", "Column or none: the only `order_by` column, if its values sort in time order",
        |table| find_sort_column(&table.plan).map(create_column).into()),
    define_attribute("time_zone", "Text or none: the time zone of `time_column`",
        |table| table.plan.time_zone.as_deref().into()),
    define_attribute("key_list", "Text: the key, as the metadata table stores it",
        |table| table.plan.format_key_list().into()),
    define_attribute("key_index", "Map or none: `name`, `columns`, `complete`, `has_room` and `replaced_name` of the key index",
        |table| table.plan.key_index.as_ref().map(convert_key_index).into()),
    define_attribute("deleted_when", "Map or none: `column`, `test` and `values` of the soft-delete rule",
        |table| table.plan.deleted_when.as_ref().map(|rule| convert_soft_delete(rule, &table.target)).into()),
    define_attribute("digest", "Text: a digest of the names and types of `stored`",
        |table| fingerprint::compute_column_digest(&table.plan, &table.target).into()),
    define_attribute("recipe", "Text or none: the comment on `update_version` that `lastrow views` reads",
        |table| (!table.target.server_markers.is_empty()).then(|| ViewMetadata::from_plan(&table.plan).to_comment()).into()),
    define_attribute("shape", "Text: the latest-row strategy, which is `row_number`, `version_join`, `lateral` or `max_join`",
        |table| Serde(table.plan.latest_row_strategy).into()),
    define_attribute("storage", "The storage settings of the history table",
        |table| create_storage(&table.plan.storage)),
    define_attribute("bare_storage", "`storage` without its properties",
        |table| create_storage(&StoragePlan { properties: Vec::new(), ..table.plan.storage.clone() })),
    define_attribute("has_comments", "Boolean: the table or one of `stored` has a comment",
        |table| has_comments(&table.plan).into()),
    define_attribute("loose_versions", "Boolean: `update_version` can be NULL or have duplicates",
        |table| table.plan.audit_columns.versions_are_nullable.into()),
    define_attribute("nullable_flag", "Boolean: `delete_flag` can be NULL",
        |table| table.plan.audit_columns.delete_flag_is_nullable.into()),
    define_attribute("has_changed_at", "Boolean: the history table has `changed_at`",
        |table| table.plan.audit_columns.has_changed_at.into()),
    define_attribute("unordered_deletes", "Boolean: a delete can have NULL `order_by` values",
        |table| table.plan.audit_columns.unordered_deletes.into()),
    define_attribute("probes_by_key", "Boolean: queries look up a key's rows in the key index",
        |table| table.plan.latest_row_strategy.uses_key_index().into()),
    define_attribute("keeps_current", "Boolean: a trigger maintains `current`",
        |table| table.plan.has_current_table.into()),
];

/// The attributes of a column.
#[rustfmt::skip]
pub(super) const COLUMN_ATTRIBUTES: &[Attribute<ColumnPlan>] = &[
    define_attribute("name", "Name: in the history table",
        |column| create_name(&column.name)),
    define_attribute("shown", "Name: in the latest-row view",
        |column| create_name(&column.view_column_name)),
    define_attribute("in_versions", "Name: in the view of all versions",
        |column| column.get_name_by_attribute("in_versions").map(create_name).into()),
    define_attribute("in_changes", "Name: in the result of the changes function",
        |column| column.get_name_by_attribute("in_changes").map(create_name).into()),
    define_attribute("type", "SQL: the type",
        |column| mark_as_sql(&*column.sql_type)),
    define_attribute("compare_as", "SQL or none: the type to cast to before a comparison",
        |column| column.compare_as.as_deref().map(mark_as_sql).into()),
    define_attribute("is_key", "Boolean: it is a key column",
        |column| column.is_key.into()),
    define_attribute("not_null", "Boolean: it is declared `NOT NULL`",
        |column| column.not_null.into()),
    define_attribute("time", "Text or none: how it stores a time, which is `instant`, `wall_clock`, `text` or `text_with_offset`",
        |column| Serde(column.time_encoding).into()),
    define_attribute("comment", "Text or none: the comment, truncated to the target's limit",
        |column| column.comment.as_ref().map(|comment| &comment.text).into()),
    define_attribute("uncut_comment", "Text or none: the whole comment, if `comment` is truncated",
        |column| column.comment.as_ref().and_then(|comment| comment.full_text.as_ref()).into()),
];

/// The attributes of `table.storage` and of the other storage settings.
#[rustfmt::skip]
pub(super) const STORAGE_ATTRIBUTES: &[Attribute<StoragePlan>] = &[
    define_attribute("format", "SQL or none: the file format or orientation",
        |storage| storage.format.as_ref().map(mark_as_sql).into()),
    define_attribute("compression", "SQL or none: the codec",
        |storage| storage.compression.as_ref().map(mark_as_sql).into()),
    define_attribute("compression_level", "Number or none: the level of the codec",
        |storage| storage.compression_level.into()),
    define_attribute("properties", "List: pairs of a name and a value",
        |storage| storage.properties.iter().map(convert_property).collect()),
];

/// The attributes of `target`. The name is not one of them, so no template can branch on it.
#[rustfmt::skip]
pub(super) const TARGET_ATTRIBUTES: &[Attribute<Target>] = &[
    define_attribute("text_type", "SQL: the type for text of any length",
        |target| get_sql_type(target, LogicalTypeKind::Text)),
    define_attribute("flag_type", "SQL: the type of `delete_flag`",
        |target| get_sql_type(target, LogicalTypeKind::Boolean)),
    define_attribute("version_type", "SQL: the type of `update_version`",
        |target| get_sql_type(target, LogicalTypeKind::Int64)),
    define_attribute("time_type", "SQL: the type of `changed_at`",
        |target| mark_as_sql(&*mapping::get_instant_type(target))),
    define_attribute("numbering", "Text: the generator of `update_version`, which is `serial`, `sequence` or `loader`",
        |target| Serde(target.version_generator).into()),
    define_attribute("null_order", "Text: how to sort NULL lowest, as in the dialect file",
        |target| Serde(target.null_order).into()),
    define_attribute("has_defaults", "Boolean: the engine generates `update_version`, and supports defaults and constraints",
        |target| (target.version_generator != VersionGenerator::Loader).into()),
    define_attribute("inline_comments", "Boolean: comments are part of `CREATE` statements",
        |target| (target.comments.style == CommentStyle::Inline).into()),
    define_attribute("transactions", "Boolean: DDL is transactional",
        |target| target.transactions.into()),
    define_attribute("one_transaction", "Boolean: a whole migration is one transaction",
        |target| target.alter.one_transaction.into()),
    define_attribute("indexes", "Boolean: history tables have indexes",
        |target| target.max_index_columns.is_some().into()),
];

/// The attributes of `metadata`.
#[rustfmt::skip]
pub(super) const METADATA_ATTRIBUTES: &[Attribute<Target>] = &[
    define_attribute("table", "Object: the table that records each history table's key",
        |target| create_qualified_name(&target.default_schema, METADATA_TABLE)),
    define_attribute("key_column", "Name: the column of `table` that stores the key",
        |_| create_name("key")),
    define_attribute("migrations", "Object: the table that records the applied migrations",
        |target| create_qualified_name(&target.default_schema, MIGRATIONS_TABLE)),
    define_attribute("other_rows", "Object: the work table of `rewrite_metadata_table`",
        |target| create_qualified_name(&target.default_schema, "lastrow_other_metadata")),
    define_attribute("storage", "The storage settings of these tables",
        get_metadata_storage),
];

fn list_columns<'c>(columns: impl IntoIterator<Item = &'c Arc<ColumnPlan>>) -> Value {
    columns.into_iter().map(create_column).collect()
}

fn list_value_columns(table: &TablePlan) -> impl Iterator<Item = &Arc<ColumnPlan>> {
    (table.columns.iter()).filter(|column| {
        !column.is_key && !table.order.iter().any(|other| Arc::ptr_eq(other, column))
    })
}

fn list_hashed_columns(table: &TablePlan) -> impl Iterator<Item = &Arc<ColumnPlan>> {
    (table.list_stored_columns().into_iter())
        .filter(|column| table.get_hashed_ordinals().contains(&column.ordinal))
}

fn find_range_column(table: &TablePlan) -> Option<&Arc<ColumnPlan>> {
    (table.get_time_column()).filter(|column| {
        matches!(
            column.time_encoding,
            Some(TimeEncoding::Instant | TimeEncoding::LocalTimestamp)
        )
    })
}

fn find_sort_column(table: &TablePlan) -> Option<&Arc<ColumnPlan>> {
    match table.order.as_slice() {
        [column] if column.time_encoding != Some(TimeEncoding::TextWithOffset) => Some(column),
        _ => None,
    }
}

fn has_comments(table: &TablePlan) -> bool {
    table.comment.is_some()
        || (table.columns.iter().chain(&table.dropped_columns))
            .any(|column| column.comment.is_some())
}

fn convert_key_index(index: &KeyIndex) -> Value {
    context! {
        name => create_name(&index.name),
        columns => list_columns(&index.columns),
        complete => index.can_include_version,
        has_room => index.can_include_audit_columns,
        replaced_name => Value::from(index.replaced_name.as_deref().map(create_name)),
    }
}

fn convert_soft_delete(rule: &SoftDelete, target: &Target) -> Value {
    let (test, values): (_, Vec<Value>) = match &rule.condition {
        DeleteCondition::Is(true) => ("is_true", Vec::new()),
        DeleteCondition::Is(false) => ("is_false", Vec::new()),
        DeleteCondition::NotZero => ("not_zero", Vec::new()),
        DeleteCondition::NotNull => ("not_null", Vec::new()),
        DeleteCondition::Numbers(numbers) => (
            "one_of",
            numbers.iter().map(|&number| number.into()).collect(),
        ),
        DeleteCondition::Texts(texts) => {
            let literals = texts
                .iter()
                .map(|text| mark_as_sql(target.quote_literal(text)));
            ("one_of", literals.collect())
        }
    };
    context! { column => create_column(&rule.column), test => test, values => Value::from_iter(values) }
}

fn convert_property((name, value): &(String, PropertyValue)) -> Value {
    Value::from_iter([mark_as_sql(name), convert_property_value(value)])
}

/// Returns a number or a boolean as SQL, so that the filter `typed_literal` does not quote it.
fn convert_property_value(value: &PropertyValue) -> Value {
    match value {
        PropertyValue::Text(text) => text.into(),
        PropertyValue::Unquoted(text) => mark_as_sql(text),
        PropertyValue::List(items) => items.iter().map(convert_property_value).collect(),
    }
}

fn get_sql_type(target: &Target, kind: LogicalTypeKind) -> Value {
    (target
        .find_type(kind)
        .map(|native| mark_as_sql(&native.sql)))
    .into()
}

fn get_metadata_storage(target: &Target) -> Value {
    let default_format = target.storage.formats.first().map(|format| &format.name);
    let format = target.storage.metadata_format.as_ref().or(default_format);
    create_storage(&StoragePlan {
        format: format.cloned(),
        ..StoragePlan::default()
    })
}
