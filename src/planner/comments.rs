//! Truncates table and column comments to the target's limits.

use crate::catalog::Table;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::model::Comment;

/// Returns `text` as the comment of `table` or of its `column`. A text longer than `limit` UTF-16
/// code units is truncated, with a warning.
pub(super) fn plan_comment(
    table: &Table,
    column: Option<&str>,
    text: Option<&String>,
    limit: Option<usize>,
    warnings: &mut Vec<Diagnostic>,
) -> Option<Comment> {
    let text = text?;
    let Some(limit) = limit.filter(|&limit| text.encode_utf16().count() > limit) else {
        return Some(Comment {
            text: text.clone(),
            full_text: None,
        });
    };
    let mut unit_count = "...".len();
    let truncated: String = (text.chars())
        .take_while(|character| {
            unit_count += character.len_utf16();
            unit_count <= limit
        })
        .collect();
    let owner = crate::text::join_strings([&*table.id.to_string()].into_iter().chain(column), ".");
    warnings.push(
        Diagnostic::new(
            DiagnosticCode::LongComment,
            format!(
                "the comment on {owner} is truncated to the target's limit of {limit} characters"
            ),
        )
        .with_location(table.location.clone())
        .with_hint("the generated SQL contains the full text in a -- comment"),
    );
    Some(Comment {
        text: truncated + "...",
        full_text: Some(text.clone()),
    })
}
