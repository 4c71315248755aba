//! Resolves which columns of a table are stored, and which are its key, order and soft-delete
//! columns.

use crate::catalog::Table;
use crate::config::{Config, DeletedWhen, List, Located, SOURCE_POSITION};
use crate::diagnostic::Result;
use crate::model::KeyOrigin;
use crate::rules::ResolvedRules;
use crate::rules::pattern::{find_column, find_matching_columns};

/// The roles of a table's columns, as indexes into the source table. The index of the added
/// `source_position` column is the source column count.
#[derive(Debug)]
pub(super) struct ColumnRoles<'c> {
    /// Whether the history table stores each column.
    pub is_kept: Vec<bool>,
    /// Whether `exclude_columns` matches each column.
    pub is_excluded: Vec<bool>,
    /// The indexes of the key columns.
    pub key: Vec<usize>,
    /// Where `key` is declared.
    pub key_origin: KeyOrigin,
    /// The indexes of the `order_by` columns.
    pub order: Vec<usize>,
    /// The line of `order_by` in the configuration file.
    pub order_line: Option<u64>,
    /// The index of the soft-delete column, and its rule.
    pub deleted_when: Option<(usize, &'c DeletedWhen)>,
}

impl<'c> ColumnRoles<'c> {
    /// Returns the roles that `rules` assign to the columns of `table`. It fails if they exclude
    /// every column, or a column that has a role.
    pub(super) fn resolve_roles(
        table: &Table,
        rules: &'c ResolvedRules,
        config: &Config,
    ) -> Result<Self> {
        let mut excluded_by = vec![None; table.columns.len()];
        for pattern in rules
            .iter_by_precedence()
            .flat_map(|layer| layer.rules.exclude_columns.iter())
        {
            for index in find_matching_columns(table, pattern) {
                excluded_by[index] = Some(pattern);
            }
        }
        let (key, key_origin) = select_key(table, rules, &excluded_by);
        let (order, order_line) = select_order(table, rules, &key, config)?;
        let deleted_when = rules.get(|rules| {
            let rule = rules.deleted_when.as_ref()?;
            Some((find_column(table, &rule.column)?, rule))
        });
        let mut is_kept = find_included_columns(table, rules);
        for (is_kept, excluded_by) in is_kept.iter_mut().zip(&excluded_by) {
            *is_kept &= excluded_by.is_none();
        }
        let required_columns = (key.iter().map(|&index| (index, "key")))
            .chain(order.iter().map(|&index| (index, "order_by")))
            .chain(deleted_when.map(|(index, _)| (index, "deleted_when")));
        for (index, role) in required_columns.filter(|&(index, _)| index < table.columns.len()) {
            if let Some(pattern) = excluded_by[index] {
                let column = &table.columns[index].name;
                let message = format!(
                    "`exclude_columns` pattern `{pattern}` matches column {column}, which is in the `{role}` of table {}",
                    table.id
                );
                return Err((config.build_error(pattern.line, message)).with_hint(format!(
                    "remove the column from `exclude_columns`, or set another `{role}` for the table"
                )));
            }
            is_kept[index] = true;
        }
        if !is_kept.contains(&true) {
            let line = excluded_by
                .iter()
                .flatten()
                .find_map(|pattern| pattern.line);
            return Err((config.build_error(
                line,
                format!(
                    "`include_columns` and `exclude_columns` select no column of table {}",
                    table.id
                ),
            ))
            .with_hint("exclude the table instead"));
        }
        Ok(Self {
            is_kept,
            is_excluded: excluded_by.iter().map(Option::is_some).collect(),
            key,
            key_origin,
            order,
            order_line,
            deleted_when,
        })
    }
}

/// Returns, by column index, whether `include_columns` selects each column.
fn find_included_columns(table: &Table, rules: &ResolvedRules) -> Vec<bool> {
    let patterns = rules.get(|rules| rules.include_columns.as_ref());
    let mut is_included = vec![patterns.is_none(); table.columns.len()];
    for pattern in patterns.iter().flat_map(|list| list.iter()) {
        find_matching_columns(table, pattern)
            .into_iter()
            .for_each(|index| is_included[index] = true);
    }
    is_included
}

/// Returns the column indexes and the origin of the key: the `key` setting, or else the primary
/// key, or else the first unique index whose columns are NOT NULL and not excluded.
fn select_key(
    table: &Table,
    rules: &ResolvedRules,
    excluded_by: &[Option<&Located<String>>],
) -> (Vec<usize>, KeyOrigin) {
    let find_declared_key = |names: &[String]| -> Option<Vec<usize>> {
        let indexes: Option<Vec<_>> = names
            .iter()
            .map(|name| table.find_column_index(name))
            .collect();
        indexes.filter(|indexes| !indexes.is_empty())
    };
    let can_be_key =
        |index: &usize| !table.columns[*index].nullable && excluded_by[*index].is_none();
    let configured =
        rules.get(|rules| find_indexes(rules.key.as_ref()?, |name| find_column(table, name)));
    let find_unique_key = || {
        (table
            .unique_keys
            .iter()
            .filter_map(|names| find_declared_key(names)))
        .find(|key| key.iter().all(can_be_key))
    };
    (configured.map(|key| (key, KeyOrigin::Configured)))
        .or_else(|| {
            Some((
                find_declared_key(&table.primary_key)?,
                KeyOrigin::PrimaryKey,
            ))
        })
        .or_else(|| Some((find_unique_key()?, KeyOrigin::UniqueIndex)))
        .unwrap_or((Vec::new(), KeyOrigin::None))
}

/// Returns the column indexes and the line of the highest-precedence `order_by` whose columns all
/// exist.
fn select_order(
    table: &Table,
    rules: &ResolvedRules,
    key: &[usize],
    config: &Config,
) -> Result<(Vec<usize>, Option<u64>)> {
    let find_index = |name: &str| {
        find_column(table, name).or(name
            .eq_ignore_ascii_case(SOURCE_POSITION)
            .then_some(table.columns.len()))
    };
    for layer in rules.iter_by_precedence() {
        let Some(list) = layer.rules.get_order_by() else {
            continue;
        };
        let Some(order) = find_indexes(list, find_index) else {
            continue;
        };
        let line = list.first().and_then(|name| name.line);
        if key.is_empty() && !order.is_empty() {
            if !layer.is_exact_name {
                break;
            }
            let message = format!(
                "`order_by` requires a key, but table {} has no key",
                table.id
            );
            return Err(config
                .build_error(line, message)
                .with_hint("set `key` for the table"));
        }
        return Ok((order, line));
    }
    Ok((Vec::new(), None))
}

/// Returns the distinct indexes of `names`, or `None` if `find_index` does not find one of them.
fn find_indexes(names: &List, find_index: impl Fn(&str) -> Option<usize>) -> Option<Vec<usize>> {
    let mut indexes = Vec::new();
    for name in names.iter() {
        let index = find_index(name)?;
        indexes.extend((!indexes.contains(&index)).then_some(index));
    }
    Some(indexes)
}
