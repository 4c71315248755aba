//! The header line that each file of a feed must have.

use serde::Serialize;

use super::{Layout, escape_regex_character};
use crate::config::Feed;

/// Header names are compared without these characters, and without the quote character.
const IGNORED_CHARACTERS: [char; 6] = [' ', '_', '.', '(', ')', '-'];

/// The expected header line. A line is normalized by converting it to lower case and removing
/// `ignored_pattern`.
#[derive(Debug, Clone, Serialize)]
pub struct Header {
    /// Matches one character that the comparison ignores.
    pub ignored_pattern: String,
    /// The expected line without the ignored characters. The engine converts it to lower case.
    pub names: String,
    /// Matches a normalized line that has two or more of the names, in any order.
    pub reordered_pattern: String,
    /// The reject reason for a line that does not follow the expected header.
    pub reason: String,
}

impl Header {
    /// Returns the expected header, or `None` unless `feed` is delimited and has both `header_rows` and
    /// `check_header`.
    pub(super) fn from_feed(feed: &Feed, layout: &Layout) -> Option<Self> {
        let Layout::Delimited {
            delimiter,
            delimiter_pattern,
            quoting,
        } = layout
        else {
            return None;
        };
        if *feed.header_rows == 0 || !feed.check_header {
            return None;
        }
        let fields = (feed.columns.iter()).filter(|(_, column)| column.from.is_none());
        let names =
            Vec::from_iter(fields.map(|(name, column)| column.header.as_deref().unwrap_or(name)));
        let quote = quoting.as_ref().map_or('"', |quoting| quoting.quote);
        let mut ignored = Vec::from(IGNORED_CHARACTERS);
        ignored.push(quote);
        ignored.retain(|character| character != delimiter);

        let normalized = Vec::from_iter(names.iter().map(|name| name.replace(&*ignored, "")));
        let alternatives = (normalized.iter().filter(|name| !name.is_empty()))
            .map(|name| String::from_iter(name.to_lowercase().chars().map(escape_regex_character)));
        let any_name = crate::text::join_strings(alternatives, "|");
        let separator = delimiter.to_string();
        Some(Self {
            ignored_pattern: crate::text::join_strings(
                ignored.into_iter().map(escape_regex_character),
                "|",
            ),
            names: normalized.join(&separator),
            reordered_pattern: format!("^({any_name})({delimiter_pattern}({any_name}))+$"),
            reason: format!(
                "expected a header with: {} (set `header` on a column to change its name)",
                names.join(", ")
            ),
        })
    }
}
