//! Selects tables by the `include` and `exclude` settings.

use super::pattern::{TableIndex, has_wildcard};
use crate::catalog::{Catalog, TableId, parse_original_name};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};

/// The result of `include` and `exclude` for one table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TableSelection {
    Excluded,
    Included,
    /// Included by its exact name, which selects even an internal table.
    Named,
}

/// Returns the selection of each of `ids`, and a warning for each `exclude` pattern that matches no table. An
/// unmatched `include` pattern is an error.
pub(crate) fn select_tables<'a>(
    ids: impl IntoIterator<Item = &'a TableId>,
    config: &Config,
) -> Result<(Vec<TableSelection>, Vec<Diagnostic>)> {
    let ids: Vec<_> = ids.into_iter().collect();
    let default_selection = match config.include.is_empty() {
        true => TableSelection::Included,
        false => TableSelection::Excluded,
    };
    let mut selections = vec![default_selection; ids.len()];
    let table_index = TableIndex::new(ids);
    for pattern in config.include.iter() {
        let indexes = table_index.find_matches(pattern);
        if indexes.is_empty() {
            return Err(build_unmatched_table_diagnostic(
                config,
                "include",
                pattern,
                pattern.line,
            ));
        }
        for index in indexes {
            if !has_wildcard(pattern) {
                selections[index] = TableSelection::Named;
            } else if selections[index] == TableSelection::Excluded {
                selections[index] = TableSelection::Included;
            }
        }
    }
    let mut warnings = Vec::new();
    for pattern in config.exclude.iter() {
        let indexes = table_index.find_matches(pattern);
        // The tables of an online schema change exist only while it runs.
        let table_pattern = pattern.rsplit('.').next().unwrap_or(pattern);
        let is_temporary = parse_original_name(&table_pattern.replace('*', "_*")).is_some();
        if indexes.is_empty() && !is_temporary {
            warnings.push(build_unmatched_table_diagnostic(
                config,
                "exclude",
                pattern,
                pattern.line,
            ));
        }
        indexes
            .into_iter()
            .for_each(|index| selections[index] = TableSelection::Excluded);
    }
    Ok((selections, warnings))
}

/// Returns the diagnostic for a `pattern` in `setting` that matches no table.
pub(crate) fn build_unmatched_table_diagnostic(
    config: &Config,
    setting: &str,
    pattern: &str,
    line: Option<u64>,
) -> Diagnostic {
    let message = format!("`{pattern}` in `{setting}` matches no table");
    (config.build_diagnostic(DiagnosticCode::UnmatchedRule, line, message)).with_hint(
        "write `table` or `schema.table`, with * as a wildcard; `lastrow inspect` lists the tables",
    )
}

/// Returns the warnings of `include` and `exclude`. Unlike planning, it needs no target.
pub(crate) fn check_selection(catalog: &Catalog, config: &Config) -> Result<Vec<Diagnostic>> {
    Ok(select_tables(catalog.iter_table_ids(), config)?.1)
}
