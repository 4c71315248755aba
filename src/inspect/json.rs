//! Renders the report as JSON. `source::saved` reads this format, and ignores the `target` keys.

use serde::Serialize;

use super::{Report, TableReport};
use crate::catalog::{Column, InternalTableKind, SourceKind, TableId};
use crate::model::{ColumnPlan, KeyOrigin, TablePlan};
use crate::source::saved::FORMAT_VERSION;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    source: SourceKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    utc_offset_minutes: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a str>,
    tables: Vec<TableEntry<'a>>,
}

#[derive(Serialize)]
struct TableEntry<'a> {
    #[serde(flatten)]
    id: &'a TableId,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    internal: Option<InternalTableKind>,
    primary_key: &'a [String],
    unique_keys: &'a [Vec<String>],
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<TableTarget<'a>>,
    columns: Vec<ColumnEntry<'a>>,
}

#[derive(Serialize)]
struct TableTarget<'a> {
    schema: &'a str,
    history: &'a str,
    view: &'a str,
    key: Vec<&'a str>,
    key_from: KeyOrigin,
    order_by: Vec<&'a str>,
}

#[derive(Serialize)]
struct ColumnEntry<'a> {
    #[serde(flatten)]
    column: &'a Column,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<ColumnTarget<'a>>,
}

#[derive(Serialize)]
struct ColumnTarget<'a> {
    name: &'a str,
    name_in_views: &'a str,
    #[serde(rename = "type")]
    sql_type: &'a str,
    loses: &'a [String],
}

/// Returns `report` as a JSON document.
pub(super) fn render_report(report: &Report<'_>) -> String {
    let document = Document {
        format: FORMAT_VERSION,
        source: report.kind,
        utc_offset_minutes: report.utc_offset_minutes,
        target: report.target,
        tables: report.entries.iter().map(build_table_entry).collect(),
    };
    serde_json::to_string_pretty(&document).expect("every field of a report is serializable") + "\n"
}

fn build_table_entry<'a>(entry: &TableReport<'a>) -> TableEntry<'a> {
    let table = entry.table;
    TableEntry {
        id: &table.id,
        comment: table.comment.as_deref(),
        internal: table.internal,
        primary_key: &table.primary_key,
        unique_keys: &table.unique_keys,
        target: entry.plan.map(build_table_target),
        columns: entry
            .iter_columns()
            .map(|(column, plan)| ColumnEntry {
                column,
                target: plan.map(build_column_target),
            })
            .collect(),
    }
}

fn build_table_target(plan: &TablePlan) -> TableTarget<'_> {
    TableTarget {
        schema: &plan.schema,
        history: &plan.names.history,
        view: &plan.names.latest,
        key: plan.key.iter().map(|column| &*column.name).collect(),
        key_from: plan.key_origin,
        order_by: plan.order.iter().map(|column| &*column.name).collect(),
    }
}

fn build_column_target(plan: &ColumnPlan) -> ColumnTarget<'_> {
    ColumnTarget {
        name: &plan.name,
        name_in_views: &plan.view_column_name,
        sql_type: &plan.sql_type,
        loses: &plan.losses,
    }
}
