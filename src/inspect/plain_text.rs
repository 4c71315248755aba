//! Renders the report as aligned text.

use super::{Report, summary};
use crate::diagnostic::escape_control_characters;

/// A longer cell, such as a long `enum` type, does not count towards the width of its column.
const MAX_COLUMN_WIDTH: usize = 40;

/// Returns `report` as plain text.
pub(super) fn render_report(report: &Report<'_>) -> String {
    let mut lines = summary::render_lines(report);
    for entry in &report.entries {
        lines.extend([String::new(), entry.format_title()]);
        lines.extend(
            entry
                .table
                .comment
                .iter()
                .map(|comment| format!("  {comment}")),
        );
        lines.extend(
            entry
                .list_properties()
                .into_iter()
                .map(|(label, value)| format!("  {label}: {value}")),
        );
        lines.extend(align_columns(&entry.build_column_grid()));
    }
    lines
        .iter()
        .map(|line| escape_control_characters(line.trim_end()) + "\n")
        .collect()
}

fn align_columns(grid: &[Vec<String>]) -> impl Iterator<Item = String> {
    let measure_column = |index: usize| {
        grid.iter()
            .map(|row| row[index].chars().count())
            .filter(|&length| length <= MAX_COLUMN_WIDTH)
            .max()
    };
    let widths: Vec<_> = (0..grid[0].len())
        .map(|index| measure_column(index).unwrap_or(0))
        .collect();
    grid.iter().map(move |row| {
        let (mut line, mut padding) = (String::with_capacity(128), 4);
        for (cell, width) in row.iter().zip(&widths) {
            line.extend(std::iter::repeat_n(' ', padding));
            line.push_str(cell);
            padding = 2 + width.saturating_sub(cell.chars().count());
        }
        line
    })
}
