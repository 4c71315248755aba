//! Names a table's columns in its history table and in each view.

use super::identifier::{self, Affixes, BaseName, IdentifierNormalizer, Namespace, RENAMED_PREFIX};
use crate::catalog::Table;
use crate::config::{ColumnRule, SOURCE_POSITION};
use crate::dialect::Target;
use crate::lockfile::LockedColumn;
use crate::model::AUDIT_COLUMNS;

/// The prefix of the column aliases in the templates.
const ALIAS_PREFIX: &str = "lastrow_";
const VERSIONS_COLUMNS: [&str; 3] = ["valid_from", "valid_to", "is_current"];
const CHANGES_COLUMN: &str = "change";

/// The names of one column in the target.
#[derive(Debug, Default)]
pub(crate) struct ColumnNames {
    /// Its name in the history table.
    pub history_column_name: String,
    /// Its name in the views.
    pub view_column_name: String,
    /// Its name in the versions view, if `view_column_name` conflicts with `VERSIONS_COLUMNS`.
    pub versions_column_name: Option<String>,
    /// Its name in the changes function, if `view_column_name` conflicts with `CHANGES_COLUMN`.
    pub changes_column_name: Option<String>,
    /// Why `view_column_name` differs from the source name by more than case.
    pub rename_reason: Option<String>,
}

/// Returns the names of every column of `table`. Excluded columns are named too, so that excluding
/// a column renames no other. `rules` and `locked_columns` are indexed by column.
pub(crate) fn assign_column_names(
    table: &Table,
    rules: &[ColumnRule],
    locked_columns: &[Option<&LockedColumn>],
    normalizer: IdentifierNormalizer<'_>,
    target: &Target,
) -> Vec<ColumnNames> {
    let mut base_names: Vec<(usize, BaseName)> = (table.columns.iter().zip(rules))
        .map(|(column, rule)| match &rule.name {
            Some(name) => normalizer.with_preserved_case().normalize_name(name),
            None => normalizer.normalize_name(&column.name),
        })
        .enumerate()
        .collect();
    base_names.sort_by_key(|(_, base_name)| base_name.change);

    let mut namespace = Namespace::new(normalizer, base_names.len());
    let mut reusable = vec![None; base_names.len()];
    for (index, base_name) in &base_names {
        let is_reusable = |locked: &&LockedColumn| match rules[*index].name {
            Some(_) => locked.get_view_column_name() == base_name.text,
            None => namespace.can_allocate(
                locked.get_view_column_name(),
                &base_name.text,
                Affixes::default(),
            ),
        };
        reusable[*index] = locked_columns[*index].filter(is_reusable);
        if let Some(locked) = reusable[*index] {
            let others = [
                &locked.view_column_name,
                &locked.versions_column_name,
                &locked.changes_column_name,
            ]
            .into_iter();
            (others.flatten().chain([&locked.name]))
                .for_each(|name| _ = namespace.reserve_name(name));
        }
    }
    let mut column_names: Vec<ColumnNames> =
        base_names.iter().map(|_| ColumnNames::default()).collect();
    for (index, base_name) in &base_names {
        let view_column_name = match reusable[*index] {
            Some(locked) => locked.get_view_column_name().to_owned(),
            None => namespace.allocate_name(
                &base_name.text,
                Affixes::default(),
                &table.columns[*index].name,
            ),
        };
        column_names[*index].rename_reason = identifier::describe_rename(
            base_name,
            &base_name.text,
            &view_column_name,
            normalizer.limits,
        );
        column_names[*index].view_column_name = view_column_name;
    }
    for ((names, column), locked) in column_names.iter_mut().zip(&table.columns).zip(reusable) {
        let name = normalizer.get_comparison_key(&names.view_column_name);
        let affixes = Affixes {
            prefix: RENAMED_PREFIX,
            suffix: "",
        };
        let mut rename_on_conflict =
            |has_conflict: bool, get_previous: fn(&LockedColumn) -> Option<&str>| {
                let previous = locked.and_then(get_previous);
                has_conflict.then(|| {
                    namespace.reuse_or_allocate_name(
                        previous,
                        &names.view_column_name,
                        affixes,
                        &column.name,
                    )
                })
            };
        let is_reserved = AUDIT_COLUMNS.contains(&&*name)
            || name == SOURCE_POSITION
            || name.starts_with(ALIAS_PREFIX)
            || target
                .names
                .system_columns
                .iter()
                .any(|system| *system == name);
        names.history_column_name = rename_on_conflict(is_reserved, |locked| Some(&locked.name))
            .unwrap_or_else(|| names.view_column_name.clone());
        names.versions_column_name =
            rename_on_conflict(VERSIONS_COLUMNS.contains(&&*name), |locked| {
                locked.versions_column_name.as_deref()
            });
        names.changes_column_name = rename_on_conflict(name == CHANGES_COLUMN, |locked| {
            locked.changes_column_name.as_deref()
        });
    }
    column_names
}
