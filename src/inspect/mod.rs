//! Reports the tables of a source and, if there is a plan, their mapping to the target.

mod json;
mod markdown;
mod plain_text;
mod summary;

use std::collections::HashMap;

pub(crate) use markdown::escape_markdown;

use crate::catalog::{Catalog, Column, SourceKind, Table};
use crate::config::Config;
use crate::diagnostic::Result;
use crate::dialect::Target;
use crate::feed::{FeedPlan, declare_tables};
use crate::model::{ColumnPlan, TablePlan};
use crate::plan::Plan;
use crate::rules::selection::{TableSelection, select_tables};
use crate::text;

/// The output format of a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    /// Human-readable text
    #[default]
    Text,
    /// Machine-readable JSON
    Json,
    /// Markdown, for a document or a pull request
    Markdown,
}

/// Returns a report on the tables that `config` selects. It includes their mapping if `planned` is set.
pub fn render_report(
    catalog: &Catalog,
    planned: Option<(&Target, &Plan)>,
    config: &Config,
    format: Format,
) -> Result<String> {
    let source = match catalog.tables.is_empty() {
        true => "Feeds".to_owned(),
        false => catalog.kind.to_string(),
    };
    // The JSON can be read back as a source, so it omits feeds, which the config declares.
    let feed_tables = match format {
        Format::Json => Vec::new(),
        _ => declare_tables(catalog, config)?,
    };
    let tables = catalog.tables.iter().chain(&feed_tables);
    let feeds = planned.map_or(&[][..], |(_, plan)| &plan.feeds);
    let plans: HashMap<_, _> = planned
        .iter()
        .flat_map(|(_, plan)| &plan.tables)
        .chain(feeds.iter().map(|feed| &feed.table))
        .map(|plan| (&plan.source, plan))
        .collect();
    let (selections, _) = select_tables(
        tables
            .clone()
            .map(|table| &table.id)
            .chain(&catalog.unreadable_tables),
        config,
    )?;
    let selected = tables
        .zip(selections)
        .filter(|(_, selection)| *selection != TableSelection::Excluded);
    let report = Report {
        kind: catalog.kind,
        utc_offset_minutes: catalog.utc_offset_minutes,
        source,
        target: planned.map(|(target, _)| &*target.name),
        entries: selected
            .map(|(table, _)| TableReport {
                table,
                plan: plans.get(&table.id).copied(),
                feed: feeds.iter().find(|feed| feed.table.source == table.id),
            })
            .collect(),
    };
    Ok(match format {
        Format::Text => plain_text::render_report(&report),
        Format::Json => json::render_report(&report),
        Format::Markdown => markdown::render_report(&report),
    })
}

struct Report<'a> {
    kind: SourceKind,
    utc_offset_minutes: Option<i32>,
    /// The name of the source in the summary.
    source: String,
    target: Option<&'a str>,
    entries: Vec<TableReport<'a>>,
}

struct TableReport<'a> {
    table: &'a Table,
    plan: Option<&'a TablePlan>,
    feed: Option<&'a FeedPlan>,
}

impl<'a> TableReport<'a> {
    /// Returns each column with its plan, which is `None` for an excluded column.
    fn iter_columns(&self) -> impl Iterator<Item = (&'a Column, Option<&'a ColumnPlan>)> {
        let mut plans = vec![None; self.table.columns.len()];
        for plan in self.plan.into_iter().flat_map(|plan| &plan.columns) {
            if let Some(index) = plan.source_index {
                plans[index] = Some(&**plan);
            }
        }
        self.table.columns.iter().zip(plans)
    }

    /// Returns the plan if the table has a history table. A feed without a key has a plan but no history table.
    fn get_history_plan(&self) -> Option<&'a TablePlan> {
        self.plan
            .filter(|plan| self.feed.is_none() || !plan.key.is_empty())
    }

    fn format_title(&self) -> String {
        let id = &self.table.id;
        text::join_strings(id.database.iter().chain(&id.schema).chain([&id.name]), ".")
    }

    /// Returns the label and the value of each table-level property.
    fn list_properties(&self) -> Vec<(&'static str, String)> {
        let table = self.table;
        let mut properties = Vec::new();
        if let Some(internal) = table.internal.filter(|_| self.plan.is_none()) {
            properties.push(("left out", format!("it is a {internal}")));
        }
        if !table.primary_key.is_empty() {
            properties.push(("primary key", table.primary_key.join(", ")));
        }
        properties.extend(
            table
                .unique_keys
                .iter()
                .map(|key| ("unique", key.join(", "))),
        );
        if let Some(FeedPlan {
            table,
            names,
            location,
            ..
        }) = self.feed
        {
            let files = location.files.as_deref().unwrap_or_default();
            properties.push(("files", format!("{}{files}", location.directory)));
            properties.push(("typed view", format!("{}.{}", table.schema, names.typed)));
            properties.push(("rejects", format!("{}.{}", table.schema, names.rejects)));
        }
        let Some(plan) = self.get_history_plan() else {
            return properties;
        };
        let join_names = |columns: &[std::sync::Arc<ColumnPlan>]| {
            text::join_strings(columns.iter().map(|column| &column.name), ", ")
        };
        properties.push(("history", format!("{}.{}", plan.schema, plan.names.history)));
        properties.push(("view", format!("{}.{}", plan.schema, plan.names.latest)));
        properties.push(match plan.key.is_empty() {
            true => ("key", "none: equal rows are counted".to_owned()),
            false => (
                "key",
                format!("{} ({})", join_names(&plan.key), plan.key_origin),
            ),
        });
        properties
            .extend((!plan.order.is_empty()).then(|| ("ordered by", join_names(&plan.order))));
        properties.extend(
            plan.deleted_when
                .as_ref()
                .map(|soft_delete| ("soft delete", soft_delete.column.name.clone())),
        );
        properties
    }

    /// Returns a header row, followed by one row for each column.
    fn build_column_grid(&self) -> Vec<Vec<String>> {
        let mut header = vec!["Column", "Type", "Null"];
        header.extend(self.plan.iter().flat_map(|_| ["Stored as", "Target type"]));
        header.push("Notes");
        let rows = self.iter_columns().map(|(column, plan)| {
            let nullable = if column.nullable { "yes" } else { "no" };
            let mut row = vec![
                column.name.clone(),
                column.source_type.to_string(),
                nullable.to_owned(),
            ];
            let mut notes = Vec::from_iter(column.computed.then(|| "computed".to_owned()));
            if let Some(plan) = plan {
                row.extend([plan.name.clone(), plan.sql_type.to_string()]);
                notes.extend(
                    (plan.view_column_name != plan.name)
                        .then(|| format!("shown as {}", plan.view_column_name)),
                );
                notes.extend(plan.losses.iter().map(|loss| format!("loses {loss}")));
            } else if self.plan.is_some() {
                row.extend([String::new(), String::new()]);
                notes.push("excluded".to_owned());
            }
            notes.extend(column.comment.clone());
            row.push(notes.join("; "));
            row
        });
        [header.into_iter().map(str::to_owned).collect()]
            .into_iter()
            .chain(rows)
            .collect()
    }
}
