//! The planned tables and columns: plain data in which every name, type and key is resolved.

pub(crate) mod view_metadata;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::catalog::TableId;
use crate::config::PropertyValue;
use crate::dialect::{LatestRowStrategy, LogicalType};
use crate::rules::ResolvedRules;

/// The table that lists each history table's key. It is in the target's default schema.
pub const METADATA_TABLE: &str = "metadata";
/// The table that lists the applied migrations. It is in the target's default schema.
pub const MIGRATIONS_TABLE: &str = "lastrow_migrations";
/// The audit columns, which come first in every history table.
pub const AUDIT_COLUMNS: [&str; 3] = ["update_version", "delete_flag", "changed_at"];

/// The plan of one history table and its views.
#[derive(Debug, Clone, Default)]
pub struct TablePlan {
    /// The source table's identifier.
    pub source: TableId,
    /// The table's comment.
    pub comment: Option<Comment>,
    /// The target schema of all its objects.
    pub schema: String,
    /// The names of its objects in `schema`.
    pub names: ObjectNames,
    /// Its match in the lock file.
    pub lock_match: LockMatch,
    /// Its previous names according to the scripts' renames, oldest first.
    pub previous_names: Vec<TableId>,
    /// The hashed and excluded source columns. Empty if the plan has no lock file.
    pub protected: Vec<ProtectedColumn>,
    /// The IANA zone of the time column, if its type has no zone and its values are not in UTC.
    pub time_zone: Option<Arc<str>>,
    /// The source's columns, in the order of the history table.
    pub columns: Columns,
    /// The history table's columns that are no longer loaded from the source.
    pub dropped_columns: Columns,
    /// The key columns. If it is empty, the latest-row view counts duplicate rows.
    pub key: Columns,
    /// Where `key` is declared.
    pub key_origin: KeyOrigin,
    /// The added `source_position` column, if `order` uses it.
    pub position_column: Option<Arc<ColumnPlan>>,
    /// The `order_by` columns, which sort the rows of one key before `update_version` does.
    pub order: Columns,
    /// The soft-delete rule.
    pub deleted_when: Option<SoftDelete>,
    /// The guarantees of the audit columns.
    pub audit_columns: AuditColumns,
    /// How the latest-row view selects each key's latest row.
    pub latest_row_strategy: LatestRowStrategy,
    /// Whether a trigger maintains a table of the latest rows.
    pub has_current_table: bool,
    /// The optional views and functions to create.
    pub views: Views,
    /// The index on the key and order columns, if the target can create one.
    pub key_index: Option<KeyIndex>,
    /// The history table's storage settings.
    pub storage: StoragePlan,
    /// The configuration rules that apply to the table.
    pub(crate) rules: ResolvedRules,
}

impl TablePlan {
    /// Returns the history table's columns other than the audit columns, in ordinal order.
    pub fn list_stored_columns(&self) -> Vec<&Arc<ColumnPlan>> {
        let live = self.position_column.iter().chain(&self.columns);
        let mut stored: Vec<_> = live.chain(&self.dropped_columns).collect();
        stored.sort_by_key(|column| column.ordinal);
        stored
    }

    /// Returns the ordinals of the key and order columns that are indexed by a hash.
    pub fn get_hashed_ordinals(&self) -> &[usize] {
        (self.key_index.as_ref()).map_or(&[], |key_index| &key_index.hashed_ordinals)
    }

    /// Returns the first `order_by` column if it is a timestamp. If this is `None`, time-travel
    /// queries use `changed_at`.
    pub fn get_time_column(&self) -> Option<&Arc<ColumnPlan>> {
        self.order
            .first()
            .filter(|column| column.time_encoding.is_some())
    }

    /// Returns the comma-separated key for the metadata table. Names are quoted as in CSV.
    pub fn format_key_list(&self) -> String {
        let names = self.key.iter().map(|column| {
            match column.name.contains([',', '"']) || column.name.trim() != column.name {
                true => format!("\"{}\"", column.name.replace('"', "\"\"")),
                false => column.name.clone(),
            }
        });
        crate::text::join_strings(names, ",")
    }
}

/// The names of a table's objects within its schema, whether or not they are created.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ObjectNames {
    /// The history table.
    pub history: String,
    /// The latest-row view.
    pub latest: String,
    /// The versions view.
    pub versions: String,
    /// The as-of function.
    pub as_of: String,
    /// The changes function.
    pub changes: String,
    /// The table of latest rows.
    pub current: String,
    /// The primary key of `current`.
    pub current_key: String,
    /// The trigger function that maintains `current`.
    pub keep_current: String,
    /// The function that rebuilds `current`.
    pub rebuild: String,
    /// The sequence that generates `update_version`.
    pub sequence: String,
    /// The unique index on `update_version`.
    pub version_index: String,
    /// The BRIN index.
    pub range_index: String,
}

impl ObjectNames {
    /// Returns each name's default suffix and a mutable reference to the name.
    pub(crate) fn list_with_suffixes_mut(&mut self) -> [(&'static str, &mut String); 12] {
        [
            ("_hist", &mut self.history),
            ("", &mut self.latest),
            ("_versions", &mut self.versions),
            ("_as_of", &mut self.as_of),
            ("_changes", &mut self.changes),
            ("_current", &mut self.current),
            ("_current_pkey", &mut self.current_key),
            ("_keep_current", &mut self.keep_current),
            ("_rebuild", &mut self.rebuild),
            ("_hist_update_version_seq", &mut self.sequence),
            ("_hist_version_key", &mut self.version_index),
            ("_hist_brin", &mut self.range_index),
        ]
    }
}

/// The result of matching a table or column to the lock file.
#[derive(Debug, Clone, Default)]
pub struct LockMatch {
    /// The index of the matching lock entry, or `None` for a new table or column.
    pub locked_index: Option<usize>,
    /// The `renamed_from` setting, from the configuration or else from the lock entry.
    pub renamed_from: Option<String>,
    /// Whether `new: true` or a changed `new_history` declares the object new.
    pub is_declared_new: bool,
    /// The index of a lock entry that a script renames to this object, if the rename may be older
    /// than the lock file.
    pub ambiguous_rename: Option<usize>,
    /// The table's most recent `new_history` setting.
    pub new_history: Option<String>,
}

/// A column's definition in the source.
#[derive(Debug, Clone)]
pub struct SourceColumn {
    /// Its name in the source.
    pub name: String,
    /// Its type in the source, or `HASHED_TYPE`.
    pub source_type: String,
    /// Its previous names according to the scripts' renames, oldest first.
    pub previous_names: Vec<String>,
    /// Whether it is NOT NULL in the source. The lock file does not record this.
    pub is_required: bool,
    /// Its match in the lock file.
    pub lock_match: LockMatch,
}

/// A list of columns, which can be shared with a table's other lists.
pub type Columns = Vec<Arc<ColumnPlan>>;

/// The plan of one column of a history table.
#[derive(Debug, Clone, Default)]
pub struct ColumnPlan {
    /// Its index in the source table. `None` for `source_position` and for a dropped column.
    pub source_index: Option<usize>,
    /// Its definition in the source. `None` if the plan has no lock file.
    pub source_column: Option<Box<SourceColumn>>,
    /// Its 1-based position in the history table, not counting the audit columns.
    pub ordinal: usize,
    /// Its name in the history table.
    pub name: String,
    /// Its name in the views.
    pub view_column_name: String,
    /// Its name in the versions view, if `view_column_name` conflicts with a column such as
    /// `valid_from`.
    pub versions_column_name: Option<String>,
    /// Its name in the changes function, if `view_column_name` conflicts with `change`.
    pub changes_column_name: Option<String>,
    /// Its type in the target.
    pub sql_type: Arc<str>,
    /// The logical type of `sql_type`, if the dialect file lists that type.
    pub logical_type: Option<LogicalType>,
    /// Whether the source sends a digest in place of the value.
    pub is_hashed: bool,
    /// The type to cast it to before comparing or sorting.
    pub compare_as: Option<Arc<str>>,
    /// Whether it is a key column.
    pub is_key: bool,
    /// Whether it is NOT NULL in the history table.
    pub not_null: bool,
    /// How it stores a timestamp, or `None` if it is not one.
    pub time_encoding: Option<TimeEncoding>,
    /// The column's comment.
    pub comment: Option<Box<Comment>>,
    /// What `sql_type` cannot store. Each is a noun phrase that follows "loses".
    pub losses: Vec<String>,
}

/// How a column stores a point in time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeEncoding {
    /// In the type of `changed_at`.
    Instant,
    /// As a timestamp without a time zone, interpreted as UTC.
    #[serde(rename = "wall_clock")]
    LocalTimestamp,
    /// As text, interpreted as UTC.
    Text,
    /// As text that ends with a UTC offset.
    TextWithOffset,
}

/// The comment of a table or column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    /// The text, truncated to the target's limit.
    pub text: String,
    /// The complete text, if `text` is truncated.
    pub full_text: Option<String>,
}

/// Where a table's key is declared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyOrigin {
    PrimaryKey,
    UniqueIndex,
    Configured,
    #[default]
    None,
}

impl fmt::Display for KeyOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PrimaryKey => "primary key",
            Self::UniqueIndex => "unique index",
            Self::Configured => "configured",
            Self::None => "no key",
        })
    }
}

/// A resolved `deleted_when` rule.
#[derive(Debug, Clone)]
pub struct SoftDelete {
    /// The column that marks a row as deleted.
    pub column: Arc<ColumnPlan>,
    /// The condition on `column`.
    pub condition: DeleteCondition,
}

/// The condition on a soft-delete column that marks a row as deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeleteCondition {
    Is(bool),
    NotZero,
    NotNull,
    Numbers(Vec<i64>),
    Texts(Vec<String>),
}

/// The guarantees of the audit columns `update_version`, `delete_flag` and `changed_at`.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct AuditColumns {
    /// Whether the loader supplies `update_version`, which can then be NULL or duplicated.
    #[serde(rename = "loose_versions")]
    pub versions_are_nullable: bool,
    /// Whether `delete_flag` can be NULL.
    #[serde(rename = "nullable_flag")]
    pub delete_flag_is_nullable: bool,
    /// Whether the history table has a `changed_at` column.
    pub has_changed_at: bool,
    /// Whether a delete row can have NULL `order_by` values, because no constraint rejected it.
    pub unordered_deletes: bool,
}

/// Which optional objects are created in addition to the latest-row view.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Views {
    /// Whether the versions view is created.
    pub versions: bool,
    /// Whether the as-of function is created.
    pub as_of: bool,
    /// Whether the changes function is created.
    pub changes: bool,
}

/// The index on a history table's key and order columns.
#[derive(Debug, Clone, Default)]
pub struct KeyIndex {
    /// The index's name.
    pub name: String,
    /// The key columns and then the order columns, truncated to the target's `max_index_columns`.
    pub columns: Columns,
    /// Whether `max_index_columns` allows all those columns and `update_version`.
    pub can_include_version: bool,
    /// Whether `max_index_columns` allows all those columns and all audit columns.
    pub can_include_audit_columns: bool,
    /// The ordinals of the columns that are indexed by a hash, because a value can exceed the
    /// maximum size of an index entry.
    pub hashed_ordinals: Vec<usize>,
    /// If `hashed_ordinals` is not empty, the name of the unhashed index that this one replaces.
    pub replaced_name: Option<String>,
}

/// The storage settings of a history table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoragePlan {
    /// The storage format, or `None` if the target declares no formats.
    pub format: Option<String>,
    /// The compression codec.
    #[serde(skip_serializing_if = "is_default")]
    pub compression: Option<String>,
    /// The level of `compression`.
    #[serde(skip_serializing_if = "is_default")]
    pub compression_level: Option<u32>,
    /// Additional table properties, as names and values.
    #[serde(skip_serializing_if = "is_default")]
    pub properties: Vec<(String, PropertyValue)>,
}

impl ColumnPlan {
    /// Returns whether the column is NOT NULL in the source. It is false if the plan has no lock
    /// file.
    pub(crate) fn is_required(&self) -> bool {
        self.source_column
            .as_ref()
            .is_some_and(|origin| origin.is_required)
    }
}

/// How a source column's values are kept out of the warehouse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protection {
    Hashed,
    Excluded,
}

impl std::fmt::Display for Protection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Hashed => "hashed",
            Self::Excluded => "excluded",
        })
    }
}

/// The lock file's record of a source column that is hashed or excluded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProtectedColumn {
    /// Its name in the source.
    pub name: String,
    /// Whether it is hashed or excluded.
    pub protection: Protection,
    /// Its index in the source table and its source type. `None` if the source has dropped it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<(usize, String)>,
}

/// Returns whether `value` equals its type's default.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The source type that the lock file records for a hashed column.
pub(crate) const HASHED_TYPE: &str = "hashed";

/// The hint of every diagnostic about a missing key.
pub(crate) const KEY_HINT: &str = "if some columns identify a row, name them with --key or `key`";
