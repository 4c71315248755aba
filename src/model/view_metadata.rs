//! The inputs of a latest-row view that cannot be derived from its history table's definition.
//!
//! They are stored in the comment on `update_version`, so that `lastrow views` creates the same
//! view as `lastrow generate`. Existing warehouses contain these comments, so keys may be added but
//! never changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{DeleteCondition, TablePlan, TimeEncoding};

const PREFIX: &str = "lastrow: ";

/// The contents of the `lastrow:` comment on `update_version`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ViewMetadata {
    /// The name of the latest-row view.
    pub view: String,
    /// The name of the table of latest rows, if a trigger maintains one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current: Option<String>,
    /// The names of the order columns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub order_by: Vec<String>,
    /// The columns of `order_by` that store a timestamp and its UTC offset as text.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub with_offset: Vec<String>,
    /// The name of the soft-delete column, and its condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deleted_when: Option<(String, DeleteCondition)>,
    /// Maps a history column's name to its name in the view, where the two differ.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[serde(rename = "shown")]
    pub view_column_names: BTreeMap<String, String>,
    /// The history table's columns that the view omits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    /// Whether a delete row can have NULL `order_by` values.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unordered_deletes: bool,
}

impl ViewMetadata {
    /// Returns the metadata of the latest-row view of `table`.
    pub(crate) fn from_plan(table: &TablePlan) -> Self {
        let renamed = table
            .columns
            .iter()
            .filter(|column| column.name != column.view_column_name);
        let with_offset = table
            .order
            .iter()
            .filter(|column| column.time_encoding == Some(TimeEncoding::TextWithOffset));
        Self {
            view: table.names.latest.clone(),
            current: table.has_current_table.then(|| table.names.current.clone()),
            order_by: table
                .order
                .iter()
                .map(|column| column.name.clone())
                .collect(),
            with_offset: with_offset.map(|column| column.name.clone()).collect(),
            deleted_when: (table.deleted_when.as_ref()).map(|soft_delete| {
                (
                    soft_delete.column.name.clone(),
                    soft_delete.condition.clone(),
                )
            }),
            dropped: (table
                .dropped_columns
                .iter()
                .map(|column| column.name.clone()))
            .collect(),
            unordered_deletes: table.audit_columns.unordered_deletes,
            view_column_names: renamed
                .map(|column| (column.name.clone(), column.view_column_name.clone()))
                .collect(),
        }
    }

    /// Returns the column comment: `PREFIX` followed by JSON.
    pub(crate) fn to_comment(&self) -> String {
        PREFIX.to_owned() + &serde_json::to_string(self).expect("view metadata serializes to JSON")
    }

    /// Returns the result of parsing `comment`, or `None` if it does not start with `PREFIX`.
    pub(crate) fn from_comment(comment: &str) -> Option<serde_json::Result<Self>> {
        comment.strip_prefix(PREFIX).map(serde_json::from_str)
    }
}
