//! Tracks a MySQL script's session settings, undo sections and dump markers.

use crate::diagnostic::{Result, SourceLocation};
use crate::source::ddl::grammar::SessionVariables;
use crate::source::ddl::split::{
    build_truncation_error, contains_ignoring_case, parse_section_marker,
};

/// A `SET` statement with none of these substrings is not evaluated.
const SETTING_KEYWORDS: [&str; 6] = ["SQL_", "ENGINE", "ANSI", "BACKSLASH", "REAL_AS", "ORACLE"];

/// The state that persists between the statements of one script.
#[derive(Default)]
pub struct Session {
    /// The variables that affect parsing.
    pub variables: SessionVariables,
    /// True inside the undo section of a migration.
    pub in_undo_section: bool,
    /// The location of a dump header whose footer has not been read yet.
    dump_header_location: Option<SourceLocation>,
}

impl Session {
    /// Updates the state if `comment` is a dump header, a dump footer or a migration section
    /// marker.
    pub fn record_comment(&mut self, comment: &[u8], location: SourceLocation) {
        if comment.starts_with(b"-- MySQL dump ") || comment.starts_with(b"-- MariaDB dump ") {
            self.dump_header_location = Some(location);
        } else if comment.starts_with(b"-- Dump completed") {
            self.dump_header_location = None;
        } else if let Some(is_undo) = parse_section_marker(comment) {
            self.in_undo_section = is_undo;
        }
    }

    /// Applies the `SET` statement `statement` to the session state.
    pub fn record_set_statement(&mut self, statement: &[u8]) {
        let has_text = |text: &[u8]| contains_ignoring_case(statement, text);
        if SETTING_KEYWORDS
            .iter()
            .any(|keyword| has_text(keyword.as_bytes()))
        {
            self.variables
                .apply_set(&String::from_utf8_lossy(statement));
        }
        // The footer comment is often removed because it contains a date. Restoring the session
        // variables also marks the end of a dump.
        if has_text(b"=@OLD_SQL_MODE") || has_text(b"=@OLD_CHARACTER_SET_CLIENT") {
            self.dump_header_location = None;
        }
    }

    /// Returns an error if the script has a dump header without a footer.
    pub fn check_dump_complete(&mut self) -> Result<()> {
        self.dump_header_location.take().map_or(Ok(()), |header_location| {
            Err(build_truncation_error("the dump", header_location).with_hint(
                "create the dump again; if it was truncated intentionally, end it with `-- Dump completed`",
            ))
        })
    }
}
