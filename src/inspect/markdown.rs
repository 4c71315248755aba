//! Renders the report as a data dictionary in Markdown.

use super::{Report, summary};
use crate::diagnostic::escape_control_characters;
use crate::text;

/// Returns `report` as a Markdown document.
pub(super) fn render_report(report: &Report<'_>) -> String {
    let format_list = |items: Vec<String>| {
        text::join_strings(
            items
                .iter()
                .map(|item| format!("- {}", escape_markdown(item))),
            "\n",
        )
    };
    let mut blocks = vec![
        "# Data dictionary".to_owned(),
        format_list(summary::render_lines(report)),
    ];
    for entry in &report.entries {
        blocks.push(format!("## {}", escape_markdown(&entry.format_title())));
        blocks.extend(entry.table.comment.as_deref().map(escape_markdown));
        blocks.push(format_list(
            entry
                .list_properties()
                .into_iter()
                .map(|(label, value)| format!("{label}: {value}"))
                .collect(),
        ));
        let grid = entry.build_column_grid();
        let format_row = |cells: &Vec<String>| {
            format!(
                "| {} |",
                text::join_strings(cells.iter().map(|cell| escape_markdown(cell)), " | ")
            )
        };
        let mut rows: Vec<_> = grid.iter().map(format_row).collect();
        rows.insert(1, "|---".repeat(grid[0].len()) + "|");
        blocks.push(rows.join("\n"));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// Returns `text` with Markdown syntax escaped, for use in a heading, a paragraph or a table cell.
pub(crate) fn escape_markdown(text: &str) -> String {
    let lines = text.trim().lines().map(|line| {
        let characters: Vec<char> = escape_control_characters(line).chars().collect();
        let mut escaped = String::new();
        for (index, &character) in characters.iter().enumerate() {
            let is_alphanumeric_at = |index: Option<usize>| {
                index
                    .and_then(|index| characters.get(index))
                    .is_some_and(|c| c.is_alphanumeric())
            };
            let is_markup = match character {
                '_' => {
                    !(is_alphanumeric_at(index.checked_sub(1))
                        && is_alphanumeric_at(Some(index + 1)))
                }
                '-' | '+' | '=' => index == 0,
                '.' | ')' => index > 0 && characters[..index].iter().all(char::is_ascii_digit),
                _ => "\\`*[]<>|&#~$".contains(character),
            };
            escaped.extend(is_markup.then_some('\\'));
            escaped.push(character);
        }
        escaped
    });
    text::join_strings(lines, "<br>")
}
