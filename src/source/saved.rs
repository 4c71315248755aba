//! Parses a catalog saved by `lastrow inspect --format json`.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::ReadResult;
use crate::catalog::{Catalog, SourceKind, Table};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use crate::dialect::SourceDialect;

/// The value of `format` that this version writes and reads.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Deserialize)]
struct SavedCatalog {
    source: Option<SourceKind>,
    utc_offset_minutes: Option<i32>,
    tables: Vec<Table>,
}

/// Returns the catalog in `json`. `file` is its name in errors, and `from` is the source kind to
/// use if `json` has no `source` key.
pub fn parse_catalog(json: &str, file: &str, from: Option<SourceKind>) -> Result<ReadResult> {
    let build_error =
        |cause: String| Diagnostic::new(DiagnosticCode::SavedCatalog, format!("{file}: {cause}"));
    let Header { format } = parse_json(json, file)?;
    if format != FORMAT_VERSION {
        return Err(build_error(format!(
            "the saved catalog has format {format}, expected format {FORMAT_VERSION}"
        ))
        .with_hint("use the lastrow version that wrote the file, or a later version"));
    }
    let SavedCatalog {
        source,
        utc_offset_minutes,
        mut tables,
    } = parse_json(json, file)?;
    let kind = source.or(from).ok_or_else(|| {
        build_error("the saved catalog has no `source` key: expected sqlserver or mysql".to_owned())
            .with_hint("add --from sqlserver or --from mysql")
    })?;
    for table in &mut tables {
        validate_table(table).map_err(|cause| build_error(format!("{} {cause}", table.id)))?;
        for column in &mut table.columns {
            column.source_type =
                SourceDialect::from_kind(kind).canonicalize_type(column.source_type.clone());
            column.nullable &= !table.primary_key.contains(&column.name);
        }
    }
    Ok(ReadResult {
        catalog: Catalog {
            utc_offset_minutes,
            ..Catalog::new(kind, tables)
        },
        unreadable: Vec::new(),
        warnings: Vec::new(),
    })
}

fn parse_json<T: DeserializeOwned>(json: &str, file: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        let cause = error.to_string();
        let cause = cause
            .rsplit_once(" at line ")
            .map_or(&*cause, |parts| parts.0);
        Diagnostic::new(DiagnosticCode::SavedCatalog, cause).with_location(SourceLocation {
            file: file.into(),
            line: error.line() as u64,
        })
    })
}

/// Returns an error, phrased to follow the table name, if `table` has invalid columns or keys.
fn validate_table(table: &Table) -> std::result::Result<(), String> {
    let mut names = HashSet::new();
    if let Some(duplicate) = table
        .columns
        .iter()
        .find(|column| !names.insert(&column.name))
    {
        return Err(format!("has two columns named {}", duplicate.name));
    }
    if names.is_empty() {
        return Err("has no columns".to_owned());
    }
    for key in table.unique_keys.iter().chain([&table.primary_key]) {
        let mut seen = HashSet::new();
        if let Some(name) = key
            .iter()
            .find(|name| !names.contains(name) || !seen.insert(*name))
        {
            return Err(format!(
                "has a key with a missing or repeated column, {name}"
            ));
        }
    }
    Ok(())
}
