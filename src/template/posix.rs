//! Quotes text for a shell program that is embedded in SQL.

use minijinja::Value;

use super::values;

/// Returns `text` as one word of a POSIX shell program inside SQL. This is the filter `posix_word`.
pub(super) fn quote_posix_word(text: &str) -> Value {
    // Flyway and schedulers substitute `${...}` wherever it appears.
    let escaped = text.replace('\'', "'\\''").replace("${", "$''{");
    values::mark_as_sql(format!("'{escaped}'"))
}

/// Returns `pattern` as one shell word in which `*` and `?` are wildcards. This is the filter `posix_glob`.
pub(super) fn quote_posix_glob(pattern: &str) -> Value {
    let segments = pattern.split_inclusive(['*', '?']).map(|segment| {
        let text = segment.trim_end_matches(['*', '?']);
        match text {
            "" => segment.to_owned(),
            _ => format!("{}{}", quote_posix_word(text), &segment[text.len()..]),
        }
    });
    values::mark_as_sql(String::from_iter(segments))
}
