//! Parses qualified names, in statements and inside strings.

use crate::catalog::{SourceKind, TableId};
use crate::source::ddl::sqlcmd;

/// Returns the table ID for `parts` of the form `[[[server.]database.]schema.]name`.
pub fn build_table_id(parts: &[impl AsRef<str>]) -> TableId {
    let mut parts = parts.iter().rev().map(|part| part.as_ref().to_owned());
    let name = parts.next().unwrap_or_default();
    let schema = parts.next().filter(|part| !part.is_empty());
    let database = parts.next().filter(|part| {
        !part.is_empty() && sqlcmd::find_reference(part, SourceKind::SqlServer).is_none()
    });
    TableId {
        database,
        schema,
        name,
    }
}

/// Returns the parts of a name that T-SQL passes as a string, as in
/// `OBJECT_ID('[dbo].Order Details')`.
pub fn split_qualified_name(text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    let mut closing = None;
    let mut characters = text.trim().chars().peekable();
    while let Some(character) = characters.next() {
        match (closing, character) {
            (None, '[') if part.is_empty() => closing = Some(']'),
            (None, '"') if part.is_empty() => closing = Some('"'),
            (None, '.') => parts.push(std::mem::take(&mut part)),
            (Some(quote), _) if quote == character && characters.next_if_eq(&quote).is_none() => {
                closing = None;
            }
            _ => part.push(character),
        }
    }
    parts.push(part);
    parts
}
