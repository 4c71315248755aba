//! Rejects a table statement with malformed leading keywords, which would otherwise be skipped as
//! an irrelevant statement.

use super::scanner::Scanner;
use crate::diagnostic::Result;
use crate::source::ddl::grammar::build_statement_error;

const LEADING_KEYWORDS: [(&str, &str); 7] = [
    ("CREATE", "TABLE"),
    ("CREATE", "UNIQUE"),
    ("ALTER", "TABLE"),
    ("DROP", "TABLE"),
    ("DROP", "TABLES"),
    ("RENAME", "TABLE"),
    ("RENAME", "TABLES"),
];
const LOOKAHEAD_BYTES: usize = 64;

/// Returns whether `byte` is skipped as whitespace: a space, or a control character other than NUL
/// and ESC, which starts a terminal color code.
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, 1..=b' ') && byte != 0x1b
}

/// Returns an error if the statement that starts at `scanner` has malformed leading keywords.
/// `is_space` defines whitespace for the server.
pub fn check_leading_keywords(scanner: &mut Scanner, is_space: fn(char) -> bool) -> Result<()> {
    let lookahead = scanner.peek_bytes(LOOKAHEAD_BYTES);
    // Fast path for `INSERT`, which a dump can contain millions of times.
    if matches!(lookahead, [b'I' | b'i', b'N' | b'n', ..]) {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&lookahead[..lookahead.len().min(LOOKAHEAD_BYTES)]);
    match describe_malformed_keywords(&text.to_ascii_uppercase(), is_space) {
        Some(message) => Err((build_statement_error(message)
            .with_location(scanner.get_location()))
        .with_hint("retype the statement's leading keywords")),
        None => Ok(()),
    }
}

fn describe_malformed_keywords(text: &str, is_space: fn(char) -> bool) -> Option<String> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let is_separator = |c: char| c.is_whitespace() || !(c.is_ascii() || is_letter(c));
    if text.starts_with('\u{1b}') {
        return Some(
            "the statement starts with a terminal color code (U+001B); expected a keyword".into(),
        );
    }
    let mut rest = text;
    let [verb, object] = [(); 2].map(|()| {
        let start = rest.trim_start_matches(is_separator);
        rest = start.trim_start_matches(is_letter);
        &start[..start.len() - rest.len()]
    });
    if LEADING_KEYWORDS.contains(&(verb, object)) {
        // U+FFFD is reported later as an encoding error.
        let is_invalid = |&c: &char| is_separator(c) && !is_space(c) && c != '\u{fffd}';
        let prefix = text[..text.len() - rest.len()].chars();
        let code_point = prefix.chain(rest.chars().take(1)).find(is_invalid)? as u32;
        return Some(format!(
            "{verb} {object} contains the character U+{code_point:04X}; expected a space"
        ));
    }
    let (expected_verb, expected_object) =
        LEADING_KEYWORDS.into_iter().find(|&(first, second)| {
            (verb == first && is_typo(object, second)) || (object == second && is_typo(verb, first))
        })?;
    Some(format!(
        "expected {expected_verb} {expected_object}, found `{verb} {object}`"
    ))
}

/// Returns whether `actual` differs from `expected` by at most one insertion, deletion,
/// substitution or transposition.
fn is_typo(actual: &str, expected: &str) -> bool {
    let (mut actual, mut expected) = (actual.as_bytes(), expected.as_bytes());
    loop {
        (actual, expected) = match (actual, expected) {
            ([a, actual @ ..], [b, expected @ ..]) | ([actual @ .., a], [expected @ .., b])
                if a == b =>
            {
                (actual, expected)
            }
            ([a, b], [c, d]) => return (a, b) == (d, c),
            _ => return actual.len() <= 1 && expected.len() <= 1,
        };
    }
}
