//! Resolves `hash`: the columns that are extracted from the source only as a digest.

use std::sync::LazyLock;

use super::roles::ColumnRoles;
use crate::catalog::{Column, SourceType, Table};
use crate::config::{Config, Located};
use crate::diagnostic::Result;
use crate::rules::ResolvedRules;
use crate::rules::pattern::find_matching_columns;

/// The column that replaces a hashed column during type resolution: a SHA-256 digest in hex.
pub(crate) static DIGEST_COLUMN: LazyLock<Column> = LazyLock::new(|| Column {
    name: "hash".to_owned(),
    source_type: SourceType {
        parameters: vec!["64".to_owned()],
        ..SourceType::from_name("varchar")
    },
    nullable: true,
    computed: false,
    comment: None,
    previous_names: Vec::new(),
    inputs: Vec::new(),
});

/// Returns, by column index, the `hash` pattern that matches each column.
pub(crate) fn find_hash_patterns<'c>(
    table: &Table,
    rules: &'c ResolvedRules,
) -> Vec<Option<&'c Located<String>>> {
    let mut matched_patterns = vec![None; table.columns.len()];
    for pattern in rules
        .iter_by_precedence()
        .flat_map(|layer| layer.rules.hash.iter())
    {
        for index in find_matching_columns(table, pattern) {
            matched_patterns[index] = Some(pattern);
        }
    }
    matched_patterns
}

/// Returns, by column index, whether each column is hashed. It fails for an `order_by` or
/// `deleted_when` column, because a digest preserves equality but not the order or the value.
pub(super) fn find_hashed_columns(
    table: &Table,
    rules: &ResolvedRules,
    roles: &ColumnRoles<'_>,
    config: &Config,
) -> Result<Vec<bool>> {
    let patterns = find_hash_patterns(table, rules);
    let required_columns = (roles.order.iter().map(|&index| (index, "order_by")))
        .chain(roles.deleted_when.map(|(index, _)| (index, "deleted_when")));
    for (index, role) in required_columns {
        if let Some(Some(pattern)) = patterns.get(index) {
            let message = format!(
                "`hash` pattern `{pattern}` matches column {}, which is in the `{role}` of table {}",
                table.columns[index].name, table.id
            );
            return Err(config.build_error(pattern.line, message).with_hint(format!(
                "remove the column from `hash`, or set another `{role}` for the table"
            )));
        }
    }
    Ok(patterns.iter().map(Option::is_some).collect())
}
