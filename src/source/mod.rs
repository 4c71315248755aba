//! Reads a [`Catalog`] from scripts, live servers or a saved `inspect` report.

mod column_matcher;
pub mod ddl;
pub mod live;
pub mod saved;

use std::io::{self, BufRead};
use std::path::Path;
use std::time::Duration;

use crate::catalog::{Catalog, TableId};
use crate::config::{Config, STDIN};
use crate::connection::{self, LiveOptions};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
pub use crate::progress::Progress;
use crate::rules::selection::{TableSelection, select_tables};
use crate::text;
use ddl::{Script, ScriptOptions};

/// The tables and diagnostics that one reader produced.
#[derive(Debug)]
pub struct ReadResult {
    /// The tables that were read successfully.
    pub catalog: Catalog,
    /// Tables whose definition could not be read, each with its error. They are not in `catalog`.
    /// Each one is a fatal error unless the user excludes the table.
    pub unreadable: Vec<(TableId, Diagnostic)>,
    /// The reader's warnings.
    pub warnings: Vec<Diagnostic>,
}

/// Reads all of `config.sources` into one catalog, and returns it with the readers' warnings.
pub fn read(config: &Config) -> Result<(Catalog, Vec<Diagnostic>)> {
    if config.sources.is_empty() && !config.feeds.is_empty() {
        return Ok((Catalog::empty(), Vec::new()));
    }
    let mut results = Vec::new();
    let mut scripts = Vec::new();
    for source in &config.sources {
        if connection::is_connection_string(source) {
            results.push(live::read_catalog(source, &build_live_options(config))?);
        } else if source == STDIN && is_stdin_json() {
            let json = text::read_to_string(io::stdin())
                .map_err(|cause| Diagnostic::from_io("read", Path::new("<stdin>"), cause))?;
            results.push(saved::parse_catalog(&json, "<stdin>", config.from)?);
        } else if source == STDIN {
            scripts.push(Script::Stdin);
        } else if Path::new(source)
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        {
            results.push(saved::parse_catalog(
                &text::read_file(Path::new(source))?,
                source,
                config.from,
            )?);
        } else {
            scripts.push(Script::Path(source.into()));
        }
    }
    if !scripts.is_empty() {
        let options = ScriptOptions {
            from: config.from,
            encoding: config.encoding.clone(),
            variables: config.variables.clone(),
            progress: config.progress.clone(),
        };
        results.push(ddl::read(&scripts, &options)?);
    }
    validate_result(merge_results(results)?, config)
}

/// Returns the connection options in `config`, with the secrets from the environment.
pub fn build_live_options(config: &Config) -> LiveOptions {
    LiveOptions {
        ca_file: config.ca_file.clone(),
        timeout: config.timeout.map(Duration::from_secs),
        databases: config.databases.clone(),
        ..LiveOptions::from_env()
    }
}

/// Returns whether standard input starts with `{`, without consuming it. No SQL script does.
fn is_stdin_json() -> bool {
    io::stdin()
        .lock()
        .fill_buf()
        .is_ok_and(|start| start.trim_ascii_start().starts_with(b"{"))
}

/// Returns the union of `results`. Mixed source kinds and duplicate table ids are errors.
fn merge_results(results: Vec<ReadResult>) -> Result<ReadResult> {
    let mut results = results.into_iter();
    let mut merged = results.next().ok_or_else(|| {
        Diagnostic::new(DiagnosticCode::Usage, "no source is specified").with_hint(
            "pass a script, a directory or a database URL, or set `source` in lastrow.yaml",
        )
    })?;
    for ReadResult {
        catalog,
        unreadable,
        warnings,
    } in results
    {
        let (kind, mut tables) = (merged.catalog.kind, merged.catalog.tables);
        if catalog.kind != kind {
            return Err(Diagnostic::new(
                DiagnosticCode::Usage,
                format!("the sources mix {kind} and {}", catalog.kind),
            )
            .with_hint("run lastrow once for each type of server"));
        }
        tables.extend(catalog.tables);
        let utc_offset_minutes = merged
            .catalog
            .utc_offset_minutes
            .or(catalog.utc_offset_minutes);
        merged.catalog = Catalog {
            utc_offset_minutes,
            ..Catalog::new(kind, tables)
        };
        merged.unreadable.extend(unreadable);
        merged.warnings.extend(warnings);
    }
    match merged
        .catalog
        .tables
        .windows(2)
        .find(|pair| pair[0].id == pair[1].id)
    {
        Some(pair) => Err(Diagnostic::new(
            DiagnosticCode::SharedHistory,
            format!("the sources contain two tables named {}", pair[0].id),
        )
        .with_location(pair[1].location.clone())
        .with_hint("run lastrow once for each source, with a different --schema")),
        None => Ok(merged),
    }
}

/// Returns the catalog and the warnings of `result`. Fails if it has no tables, or if a table that
/// `config` does not exclude is unreadable.
fn validate_result(result: ReadResult, config: &Config) -> Result<(Catalog, Vec<Diagnostic>)> {
    let ReadResult {
        mut catalog,
        unreadable,
        warnings,
    } = result;
    if catalog.tables.is_empty() && unreadable.is_empty() {
        let source_names = config.sources.iter().map(|source| match &**source {
            STDIN => "standard input",
            _ if connection::is_connection_string(source) => "the database",
            path => path,
        });
        return Err(Diagnostic::new(
            DiagnosticCode::NoTables,
            format!(
                "found no tables in {}",
                text::join_strings(source_names, ", ")
            ),
        ));
    }
    if unreadable.is_empty() {
        return Ok((catalog, warnings));
    }
    let errors: Vec<_>;
    (catalog.unreadable_tables, errors) = unreadable.into_iter().unzip();
    let (selections, _) = select_tables(catalog.iter_table_ids(), config)?;
    let mut unreadable_selections = errors.into_iter().zip(&selections[catalog.tables.len()..]);
    match unreadable_selections.find(|(_, selection)| **selection != TableSelection::Excluded) {
        Some((error, _)) => Err(error),
        None => Ok((catalog, warnings)),
    }
}
