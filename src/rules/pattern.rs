//! Matches the names and `*` patterns of rules against tables and columns.
//!
//! Matching is case-insensitive, but a name that matches in exact case takes precedence.

use std::collections::HashMap;
use std::sync::OnceLock;

use wildmatch::WildMatch;

use crate::catalog::{Table, TableId};

/// Returns whether `pattern` contains `*` or `?`.
pub(crate) fn has_wildcard(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

/// An index of tables by `table`, `schema.table` and `database.schema.table`.
pub(crate) struct TableIndex<'a> {
    ids: Vec<&'a TableId>,
    indexes_by_lowercase_name: OnceLock<HashMap<String, Vec<usize>>>,
}

impl<'a> TableIndex<'a> {
    /// Returns an index of `ids`.
    pub(crate) fn new(ids: impl IntoIterator<Item = &'a TableId>) -> Self {
        Self {
            ids: ids.into_iter().collect(),
            indexes_by_lowercase_name: OnceLock::new(),
        }
    }

    /// Returns the indexes of the tables that match `pattern`, in ascending order. `pattern` may use SQL
    /// identifier quotes.
    pub(crate) fn find_matches(&self, pattern: &str) -> Vec<usize> {
        let mut indexes = self.find_unmodified_matches(pattern);
        if indexes.is_empty() {
            indexes = self.find_unmodified_matches(&pattern.replace(['[', ']', '`', '"'], ""));
        }
        indexes.sort_unstable();
        indexes.dedup();
        indexes
    }

    fn find_unmodified_matches(&self, pattern: &str) -> Vec<usize> {
        let name_index = self.indexes_by_lowercase_name.get_or_init(|| {
            let mut name_index: HashMap<_, Vec<_>> = HashMap::new();
            for (index, id) in self.ids.iter().enumerate() {
                for name in iter_qualified_names(id) {
                    name_index
                        .entry(name.to_lowercase())
                        .or_default()
                        .push(index);
                }
            }
            name_index
        });
        let lowercase = pattern.to_lowercase();
        if has_wildcard(pattern) {
            // `log*` matches table names only, not every table in a schema named `logistics`.
            let (glob, dot_count) = (WildMatch::new(&lowercase), pattern.matches('.').count());
            let is_match = |id: &TableId| {
                (iter_qualified_names(id).take(dot_count + 1))
                    .any(|name| glob.matches(&name.to_lowercase()))
            };
            return (0..self.ids.len())
                .filter(|&index| is_match(self.ids[index]))
                .collect();
        }
        let indexes = name_index.get(&lowercase).cloned().unwrap_or_default();
        prefer_exact_matches(indexes, |index| {
            iter_qualified_names(self.ids[index]).any(|name| name == pattern)
        })
    }
}

/// Returns the names of `id`: unqualified, then with its schema, then with its database.
fn iter_qualified_names(id: &TableId) -> impl Iterator<Item = String> {
    let qualified = id.schema.as_ref().map(|_| id.to_string());
    let full = id
        .database
        .as_ref()
        .map(|database| format!("{database}.{id}"));
    [Some(id.name.clone()), qualified, full]
        .into_iter()
        .flatten()
}

/// Returns the indexes of the columns of `table` that match `pattern`.
pub(crate) fn find_matching_columns(table: &Table, pattern: &str) -> Vec<usize> {
    let glob = WildMatch::new_case_insensitive(pattern);
    let columns = table.columns.iter().enumerate();
    let indexes = columns
        .filter(|(_, column)| glob.matches(&column.name))
        .map(|(index, _)| index);
    prefer_exact_matches(indexes.collect(), |index| {
        table.columns[index].name == pattern
    })
}

/// Returns the index of the column `name`, or `None` if `table` has none. Wildcards are not expanded.
pub(crate) fn find_column(table: &Table, name: &str) -> Option<usize> {
    let lowercase = name.to_lowercase();
    let find_ignoring_case = || {
        table
            .columns
            .iter()
            .position(|column| column.name.to_lowercase() == lowercase)
    };
    table.find_column_index(name).or_else(find_ignoring_case)
}

/// Returns the `indexes` that satisfy `is_exact`, or all of them if none does.
fn prefer_exact_matches(mut indexes: Vec<usize>, is_exact: impl Fn(usize) -> bool) -> Vec<usize> {
    if indexes.iter().any(|&index| is_exact(index)) {
        indexes.retain(|&index| is_exact(index));
    }
    indexes
}
