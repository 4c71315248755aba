//! The summary at the top of a report. Its line count does not depend on the size of the schema.

use std::collections::BTreeMap;

use super::{Report, TableReport};
use crate::text::{self, format_count};

const MAX_LOSS_LINES: usize = 10;

/// Returns the lines of the summary of `report`.
pub(super) fn render_lines(report: &Report<'_>) -> Vec<String> {
    let entries = &report.entries;
    let column_count = entries.iter().map(|entry| entry.table.columns.len()).sum();
    let mut lines = vec![format!(
        "{}: {}, {}",
        report.source,
        format_count(entries.len(), "table"),
        format_count(column_count, "column")
    )];
    let Some(target) = report.target else {
        let keyless_count = entries
            .iter()
            .filter(|entry| entry.table.primary_key.is_empty())
            .count();
        lines.push(format!(
            "Without a primary key: {}",
            format_count(keyless_count, "table")
        ));
        return lines;
    };
    let iter_history_plans = || entries.iter().filter_map(TableReport::get_history_plan);
    let skipped_count = entries.iter().filter(|entry| entry.plan.is_none()).count();
    lines.push(format!(
        "On {target}: {}, {skipped_count} left out",
        format_count(iter_history_plans().count(), "history table")
    ));
    let feed_count = entries.iter().filter_map(|entry| entry.feed).count();
    lines.extend(
        (feed_count > 0).then(|| format!("Read from files: {}", format_count(feed_count, "feed"))),
    );
    let origins = count_occurrences(iter_history_plans().map(|plan| plan.key_origin));
    lines.push(format!(
        "Keys: {}",
        text::join_strings(
            origins
                .iter()
                .map(|(origin, count)| format!("{count} {origin}")),
            ", "
        )
    ));

    let iter_planned_columns = || {
        entries
            .iter()
            .flat_map(TableReport::iter_columns)
            .filter_map(|(column, plan)| Some((column, plan?)))
    };
    let is_renamed =
        |source: &str, identifier: &str| source.to_lowercase() != identifier.to_lowercase();
    let table_count = iter_history_plans()
        .filter(|plan| is_renamed(&plan.source.name, &plan.names.latest))
        .count();
    let column_count = iter_planned_columns()
        .filter(|(column, plan)| is_renamed(&column.name, &plan.name))
        .count();
    lines.push(format!(
        "Renamed beyond letter case: {}, {}",
        format_count(table_count, "table"),
        format_count(column_count, "column")
    ));

    let losses = iter_planned_columns().flat_map(|(column, plan)| {
        plan.losses
            .iter()
            .map(|loss| (&column.source_type.name, loss))
    });
    let mut losses = Vec::from_iter(count_occurrences(losses));
    losses.sort_by_key(|(_, column_count)| std::cmp::Reverse(*column_count));
    lines.extend(losses.is_empty().then(|| "Losses: none".to_owned()));
    for ((source_type, loss), column_count) in losses.iter().take(MAX_LOSS_LINES) {
        lines.push(format!(
            "Loss: {source_type} loses {loss}, in {}",
            format_count(*column_count, "column")
        ));
    }
    let omitted_count = losses.len().saturating_sub(MAX_LOSS_LINES);
    lines.extend((omitted_count > 0).then(|| {
        format!(
            "Loss: {} more, listed below",
            format_count(omitted_count, "kind")
        )
    }));
    lines
}

fn count_occurrences<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}
