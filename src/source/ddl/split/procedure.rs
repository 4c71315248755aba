//! Inspects the text of a routine without parsing it.

use super::scanner::is_word_byte;
use super::{RawStatement, RawStatementKind, has_table_statement};
use crate::diagnostic::SourceLocation;

/// Returns the routine `definition` as a statement if it is a procedure, otherwise `None`.
pub fn extract_procedure(definition: &[u8], location: SourceLocation) -> Option<RawStatement> {
    let mut header = split_words(definition).take(16);
    let kinds = ["procedure", "proc", "function", "trigger", "event"];
    let kind = header.find(|word| is_any_keyword(word, &kinds))?;
    is_any_keyword(kind, &kinds[..2])
        .then(|| RawStatement::new(RawStatementKind::Procedure, definition.to_vec(), location))
}

/// Returns the lower-case, unqualified names of the procedures that `definition` calls.
pub fn list_callees(definition: &[u8]) -> Vec<String> {
    let separators = b" \t\r\n();='";
    let words = definition.split(|byte| separators.contains(byte));
    let mut words = words.filter(|word| !word.is_empty());
    let mut callees = Vec::new();
    while words.any(|word| is_any_keyword(word, &["call", "exec", "execute"])) {
        // A variable may receive the return value first.
        let callee = words.clone().take(2).find(|word| word[0] != b'@');
        callees.extend(callee.map(unqualify_name));
    }
    callees
}

/// Returns whether `text` contains a table statement. Unlike `has_table_statement`, it also detects
/// `DROP INDEX`, `ALTER SCHEMA` and, if `has_select_into` is true, T-SQL's `SELECT ... INTO`.
pub fn can_change_tables(text: &[u8], has_select_into: bool) -> bool {
    let mut previous: &[u8] = &[];
    let mut in_select = false;
    let changes_table = |word| {
        let is_keyword = |word, keyword| is_any_keyword(word, &[keyword]);
        let previous_word = std::mem::replace(&mut previous, word);
        in_select = is_keyword(word, "select")
            || (in_select && !is_any_keyword(word, &["from", "insert", "merge", "output"]));
        (is_keyword(previous_word, "drop") && is_keyword(word, "index"))
            || (is_keyword(previous_word, "alter") && is_keyword(word, "schema"))
            || is_keyword(word, "sp_rename")
            || (has_select_into
                && in_select
                && is_keyword(previous_word, "into")
                && !b"#@".contains(&word[0]))
    };
    has_table_statement(text) || split_words(text).any(changes_table)
}

/// Returns the byte offset of the body in the definition of a T-SQL procedure.
pub fn find_body_offset(definition: &str) -> Option<usize> {
    let text = definition.as_bytes();
    let (mut offset, mut previous) = (0, &text[..0]);
    while let Some(&byte) = text.get(offset) {
        let rest = &text[offset..];
        let length = match byte {
            b'[' => memchr::memchr(b']', rest)? + 1,
            b'\'' | b'"' => memchr::memchr(byte, &rest[1..])? + 2,
            _ => rest
                .iter()
                .take_while(|&&byte| is_word_byte(byte))
                .count()
                .max(1),
        };
        let token = &rest[..length];
        offset += length;
        // `@parameter AS int` and `EXECUTE AS OWNER` belong to the header.
        let is_in_header =
            previous.starts_with(b"@") || is_any_keyword(previous, &["exec", "execute"]);
        if is_any_keyword(token, &["as"]) && !is_in_header {
            return Some(offset);
        }
        if !byte.is_ascii_whitespace() {
            previous = token;
        }
    }
    None
}

fn split_words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = text.split(|&byte| !is_word_byte(byte) && byte != b'#');
    words.filter(|word| !word.is_empty())
}

fn is_any_keyword(word: &[u8], keywords: &[&str]) -> bool {
    (keywords.iter()).any(|keyword| word.eq_ignore_ascii_case(keyword.as_bytes()))
}

fn unqualify_name(name: &[u8]) -> String {
    let last = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    String::from_utf8_lossy(last)
        .replace(['[', ']', '`', '"'], "")
        .to_lowercase()
}
