//! Parses user-written YAML with line numbers in its errors, and formats YAML fragments.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::connection;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use crate::text;

/// Reads the file at `path`, and returns the result of `parse(text, file_name)`.
pub(crate) fn load_file<T>(path: &Path, parse: impl FnOnce(&str, &str) -> Result<T>) -> Result<T> {
    parse(&text::read_file(path)?, &path.display().to_string())
}

/// Returns `yaml` deserialized as `T`. An error has `code` and the line number in `file`. It has no
/// excerpt, because the invalid line may contain a password.
pub(crate) fn parse_document<T: DeserializeOwned>(
    yaml: &str,
    file: &str,
    code: DiagnosticCode,
) -> Result<T> {
    // Without this option, a column named `y` or `no` is parsed as a boolean.
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let location = error.location().map(|location| SourceLocation {
            file: file.into(),
            line: location.line(),
        });
        let cause = error
            .without_snippet()
            .render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let cause = cause
            .rsplit_once(" at line ")
            .map_or(&*cause, |parts| parts.0);
        let redacted_segments = cause.split('`').map(|segment| {
            if connection::is_connection_string(segment) {
                "..."
            } else {
                segment
            }
        });
        let cause = text::join_strings(redacted_segments, "`");
        match location {
            Some(location) => Diagnostic::new(code, cause).with_location(location),
            None => Diagnostic::new(code, format!("{file}: {cause}")),
        }
    })
}

/// Returns `text` as a YAML scalar that parses to the same string, also inside `[ ]` and `{ }`.
pub(crate) fn format_scalar(text: &str) -> String {
    let can_be_unquoted = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.ends_with(|c: char| c.is_alphanumeric() || c == '_')
        && (text.chars()).all(|c| c.is_alphanumeric() || " _./-".contains(c))
        && !["null", "true", "false"].contains(&&*text.to_lowercase());
    match can_be_unquoted {
        true => text.to_owned(),
        false => serde_json::Value::from(text).to_string(),
    }
}

/// Returns a fragment of `lastrow.yaml`, nested under `tables` and `path`, that sets `key` once for
/// each `(value, description)` in `alternatives`.
pub(crate) fn format_alternatives(
    path: &[&str],
    key: &str,
    alternatives: &[(String, &str)],
) -> String {
    let parents = ["tables"].iter().chain(path).enumerate();
    let parents =
        parents.map(|(depth, key)| format!("{}{}:", "  ".repeat(depth), format_scalar(key)));
    let (indent, key) = ("  ".repeat(path.len() + 1), format_scalar(key));
    let alternatives = (alternatives.iter())
        .map(|(value, description)| format!("{indent}{key}: {value}  # {description}"));
    text::join_strings(parents.chain(alternatives), "\n")
}
