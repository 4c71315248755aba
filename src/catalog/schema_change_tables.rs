//! Detects the temporary tables of online schema change tools.

use foldhash::HashSet;

use super::{InternalTableKind, Table};

/// Suffixes of `_TABLE` in gh-ost, pt-online-schema-change and Spirit.
const SUFFIXES: [&str; 7] = ["_gho", "_ghc", "_ghk", "_del", "_new", "_old", "_chkpnt"];
/// Prefixes of `TABLE` in Large Hadron Migrator and SQL Server Data Tools.
const PREFIXES: [&str; 2] = ["lhmn_", "tmp_ms_xx_"];

/// Sets `internal` on each table whose name is a tool's temporary name for another table in the
/// same schema.
pub(super) fn mark_schema_change_tables(tables: &mut [Table]) {
    let iter_ids = || tables.iter().map(|table| &table.id);
    if !iter_ids().any(|id| parse_original_name(&id.name).is_some()) {
        return;
    }
    let names: HashSet<_> = iter_ids()
        .map(|id| (&id.database, &id.schema, &*id.name))
        .collect();
    let flags = iter_ids().map(|id| {
        parse_original_name(&id.name).is_some_and(|original| {
            // gh-ost can add a timestamp, and pt-online-schema-change more leading underscores.
            let without_timestamp = original.trim_end_matches(|c: char| c.is_ascii_digit());
            let without_timestamp = without_timestamp.strip_suffix('_').unwrap_or(original);
            [
                original,
                without_timestamp,
                original.trim_start_matches('_'),
            ]
            .iter()
            .any(|name| names.contains(&(&id.database, &id.schema, *name)))
        })
    });
    let flags: Vec<_> = flags.collect();
    for (table, is_temporary) in tables.iter_mut().zip(flags) {
        table.internal = table
            .internal
            .or(is_temporary.then_some(InternalTableKind::OnlineSchemaChange));
    }
}

/// Returns `TABLE` if `name` matches a tool's naming pattern for its copy of `TABLE`.
pub(crate) fn parse_original_name(name: &str) -> Option<&str> {
    let by_suffix = || {
        SUFFIXES
            .iter()
            .find_map(|suffix| name.strip_circumfix('_', *suffix))
    };
    PREFIXES
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .or_else(by_suffix)
}
