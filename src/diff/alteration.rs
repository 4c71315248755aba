//! Computes the changes to one table's objects, and whether the target can apply them in place.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::dialect::{LogicalTypeKind, Target};
use crate::model::{ColumnPlan, Columns, ObjectNames, TablePlan};

/// The changes that one migration makes to an existing history table and its views.
#[derive(Debug)]
pub struct Alteration {
    /// The table's plan before the migration.
    pub before: TablePlan,
    /// The history table's columns after the migration, in ordinal order.
    pub columns: Vec<ColumnPair>,
    /// Whether the history table's name or schema changes.
    pub is_moved: bool,
    /// Whether the set of key columns changes.
    pub is_rekeyed: bool,
    /// Whether the `order_by` columns change.
    pub is_reordered: bool,
    /// Whether the storage options change.
    pub changes_storage: bool,
    /// Whether the rows are copied to a new table, because the target cannot alter it in place.
    pub is_copied: bool,
    /// Whether the table of current rows (`latest: table`) is dropped.
    pub drops_current_table: bool,
    /// The changes to each view and function that existed before the migration.
    pub views: Vec<ViewChange>,
}

/// One history column before and after a migration.
#[derive(Debug, Clone)]
pub struct ColumnPair {
    /// `None` for an added column.
    pub old: Option<Arc<ColumnPlan>>,
    /// The column after the migration.
    pub new: Arc<ColumnPlan>,
    /// Whether the column existed and was not dropped before the migration.
    pub was_live: bool,
    /// Whether the column is not dropped after the migration.
    pub is_live: bool,
    /// The old and new logical type kinds, if the SQL type changes and the dialect lists the types.
    pub type_kinds: [Option<LogicalTypeKind>; 2],
}

/// A generated view or function of a table. The variants are in a valid order for dropping them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ViewRole {
    Changes,
    AsOf,
    Versions,
    Latest,
}

/// The changes to one existing view or function.
#[derive(Debug)]
pub struct ViewChange {
    pub role: ViewRole,
    pub is_removed: bool,
    /// Whether its name or schema changes.
    pub is_moved: bool,
    /// Whether its columns change in a way that `CREATE OR REPLACE` rejects on some engines.
    pub has_incompatible_columns: bool,
}

impl ViewRole {
    /// All roles, in drop order.
    pub const ALL: [Self; 4] = [Self::Changes, Self::AsOf, Self::Versions, Self::Latest];

    /// Returns the name in `names` of the object with this role.
    pub fn get_name(self, names: &ObjectNames) -> &str {
        match self {
            Self::Changes => &names.changes,
            Self::AsOf => &names.as_of,
            Self::Versions => &names.versions,
            Self::Latest => &names.latest,
        }
    }

    /// Returns whether `table` has an object with this role.
    pub fn is_enabled_for(self, table: &TablePlan) -> bool {
        match self {
            Self::Changes => table.views.changes,
            Self::AsOf => table.views.as_of,
            Self::Versions => table.views.versions,
            Self::Latest => true,
        }
    }
}

impl ColumnPair {
    /// Returns `predicate(old, new)`, or false for an added column.
    fn has_difference(&self, predicate: impl Fn(&ColumnPlan, &ColumnPlan) -> bool) -> bool {
        self.old
            .as_ref()
            .is_some_and(|old| predicate(old, &self.new))
    }

    /// Returns whether the migration adds the column.
    pub fn is_added(&self) -> bool {
        self.old.is_none()
    }

    /// Returns whether the column's name in the history table changes.
    pub fn is_renamed(&self) -> bool {
        self.has_difference(|old, new| old.name != new.name)
    }

    /// Returns whether the column's SQL type changes.
    pub fn is_retyped(&self) -> bool {
        self.has_difference(|old, new| old.sql_type != new.sql_type)
    }

    /// Returns whether the column loses its NOT NULL constraint.
    pub fn is_made_nullable(&self) -> bool {
        self.has_difference(|old, new| old.not_null && !new.not_null)
    }

    /// Returns whether the column's comment changes.
    pub fn has_changed_comment(&self) -> bool {
        let text = |column: &ColumnPlan| column.comment.as_ref().map(|c| c.text.clone());
        self.has_difference(|old, new| text(old) != text(new))
    }

    /// Returns whether every engine implicitly converts the old type to the new type.
    pub fn has_implicit_cast(&self) -> bool {
        let is_number = |kind: LogicalTypeKind| {
            (LogicalTypeKind::Int8..=LogicalTypeKind::Float64).contains(&kind)
        };
        match self.type_kinds {
            // A direct cast from a float keeps only 15 significant digits.
            [
                Some(LogicalTypeKind::Float32 | LogicalTypeKind::Float64),
                Some(LogicalTypeKind::Decimal),
            ] => false,
            [Some(old), Some(new)] => old == new || (is_number(old) && is_number(new)),
            _ => false,
        }
    }

    fn is_integer_widening(&self) -> bool {
        let is_integer = |kind| {
            matches!(
                kind,
                Some(
                    LogicalTypeKind::Int8
                        | LogicalTypeKind::Int16
                        | LogicalTypeKind::Int32
                        | LogicalTypeKind::Int64
                )
            )
        };
        self.type_kinds.into_iter().all(is_integer)
    }

    /// Returns whether changing the type in place leaves the stored bytes unchanged.
    fn is_metadata_only_change(&self) -> bool {
        let scale = |column: &ColumnPlan| column.logical_type?.scale;
        self.type_kinds[0].is_some()
            && self.type_kinds[0] == self.type_kinds[1]
            && !self.has_difference(|old, new| scale(old) != scale(new))
    }

    /// Returns whether an in-place type change makes `target` rewrite the table.
    pub(super) fn requires_rewrite(&self, target: &Target) -> bool {
        self.is_retyped() && target.alter.retypes_columns && !self.is_metadata_only_change()
    }
}

fn list_ordinals(columns: &Columns) -> Vec<usize> {
    columns.iter().map(|column| column.ordinal).collect()
}

impl Alteration {
    /// Returns the changes from `before` to `after` on `target`.
    pub(super) fn new(before: TablePlan, after: &TablePlan, target: &Target) -> Self {
        let old_columns = before.list_stored_columns();
        let is_live =
            |table: &TablePlan, ordinal| table.dropped_columns.iter().all(|c| c.ordinal != ordinal);
        let columns = after.list_stored_columns().into_iter().map(|new| {
            let old = old_columns.get(new.ordinal - 1).copied();
            let kind = |column: &ColumnPlan| Some(column.logical_type?.kind);
            ColumnPair {
                type_kinds: (old.filter(|old| old.sql_type != new.sql_type))
                    .map_or([None; 2], |old| [kind(old), kind(new)]),
                was_live: old.is_some() && is_live(&before, new.ordinal),
                is_live: is_live(after, new.ordinal),
                old: old.cloned(),
                new: new.clone(),
            }
        });
        let key = |table: &TablePlan| BTreeSet::from_iter(list_ordinals(&table.key));
        let mut alteration = Self {
            columns: columns.collect(),
            is_moved: (&before.schema, &before.names.history)
                != (&after.schema, &after.names.history),
            is_rekeyed: key(&before) != key(after),
            is_reordered: list_ordinals(&before.order) != list_ordinals(&after.order),
            changes_storage: before.storage != after.storage,
            is_copied: false,
            drops_current_table: before.has_current_table
                && (!after.has_current_table
                    || list_ordinals(&before.key) != list_ordinals(&after.key)
                    || before.get_hashed_ordinals() != after.get_hashed_ordinals()
                    || (&before.schema, &before.names) != (&after.schema, &after.names)),
            views: Vec::new(),
            before,
        };
        alteration.is_copied = !alteration.can_alter_in_place(after, target);
        alteration.views = alteration.list_view_changes(after);
        alteration
    }

    /// Returns whether any column satisfies `predicate`.
    pub fn has_column(&self, predicate: fn(&ColumnPair) -> bool) -> bool {
        self.columns.iter().any(predicate)
    }

    /// Returns whether every type change is an implicit conversion on every engine.
    pub fn has_only_implicit_casts(&self) -> bool {
        !self.has_column(|pair| pair.is_retyped() && !pair.has_implicit_cast())
    }

    /// Returns whether the in-place changes can safely be applied twice.
    pub fn is_idempotent(&self) -> bool {
        self.has_only_implicit_casts() && !self.has_column(ColumnPair::is_renamed)
    }

    /// Returns whether, before the migration, a check required deletes to have `order_by` values.
    pub fn had_order_check(&self) -> bool {
        !self.before.order.is_empty() && !self.before.audit_columns.unordered_deletes
    }

    /// Returns whether the key index is still valid for `after`. It may need a new name.
    pub fn can_keep_key_index(&self, after: &TablePlan) -> bool {
        after.key_index.is_some()
            && self.before.get_hashed_ordinals() == after.get_hashed_ordinals()
            && list_ordinals(&self.before.key) == list_ordinals(&after.key)
            && !self.has_changed_order_columns()
    }

    /// Returns the columns added to the key, which need values to distinguish the existing rows.
    /// The list is empty if the new key contains the whole old key.
    pub fn list_added_key_columns<'t>(&self, after: &'t TablePlan) -> Vec<&'t Arc<ColumnPlan>> {
        let (old, new) = (list_ordinals(&self.before.key), list_ordinals(&after.key));
        let contains_old_key = !old.is_empty() && old.iter().all(|ordinal| new.contains(ordinal));
        let added = after
            .key
            .iter()
            .filter(|column| !old.contains(&column.ordinal));
        added.filter(|_| !contains_old_key).collect()
    }

    /// Returns whether the `order_by` columns or their types change.
    pub fn has_changed_order_columns(&self) -> bool {
        let is_retyped = |column: &Arc<ColumnPlan>| self.columns[column.ordinal - 1].is_retyped();
        self.is_reordered || self.before.order.iter().any(is_retyped)
    }

    /// Returns `after` with the column list, key and `order_by` from before the migration.
    pub fn build_plan_with_old_key(&self, after: &TablePlan) -> TablePlan {
        let map_to_new_columns =
            |old: &Columns| (old.iter().map(|c| self.columns[c.ordinal - 1].new.clone())).collect();
        TablePlan {
            columns: map_to_new_columns(&self.before.columns),
            key: map_to_new_columns(&self.before.key),
            order: map_to_new_columns(&self.before.order),
            audit_columns: self.before.audit_columns,
            ..after.clone()
        }
    }

    fn can_alter_in_place(&self, after: &TablePlan, target: &Target) -> bool {
        let capabilities = target.alter;
        let mut formats = target.storage.formats.iter();
        let format = formats.find(|format| Some(&format.name) == after.storage.format.as_ref());
        let can_retype = |pair: &ColumnPair| {
            capabilities.retypes_columns
                || (pair.is_integer_widening() && format.is_some_and(|f| f.widens_integers))
        };
        // Without a transaction, a rename can be rerun only if no column reuses the old name.
        let reuses_name = || {
            let mut renamed_columns =
                (self.columns.iter().filter(|pair| pair.is_renamed())).flat_map(|p| &p.old);
            renamed_columns.any(|old| self.columns.iter().any(|pair| pair.new.name == old.name))
        };
        let requirements = [
            (
                self.has_column(ColumnPair::is_added),
                capabilities.adds_columns,
            ),
            (
                self.has_column(ColumnPair::is_renamed),
                capabilities.renames_columns && (target.transactions || !reuses_name()),
            ),
            (
                self.has_column(ColumnPair::is_made_nullable),
                capabilities.drops_not_null,
            ),
            (
                self.had_order_check() && self.has_changed_order_columns(),
                capabilities.changes_checks,
            ),
            (self.changes_storage, capabilities.changes_storage),
            (self.is_moved, capabilities.moves),
            (
                list_ordinals(&self.before.key) != list_ordinals(&after.key),
                !capabilities.distributes,
            ),
        ];
        requirements
            .iter()
            .all(|&(is_required, is_supported)| !is_required || is_supported)
            && (self.columns.iter()).all(|pair| !pair.is_retyped() || can_retype(pair))
    }

    fn list_view_changes(&self, after: &TablePlan) -> Vec<ViewChange> {
        let affects_all_views = self.is_copied
            || self.drops_current_table
            || self.has_column(|pair| {
                let is_renamed_in_view_only = !pair.is_renamed()
                    && pair.has_difference(|a, b| a.view_column_name != b.view_column_name);
                pair.is_retyped()
                    || (!pair.is_added() && pair.was_live != pair.is_live)
                    || (pair.is_live && is_renamed_in_view_only)
            });
        let list_change_key_names = |table: &TablePlan| -> Vec<_> {
            let names = table.key.iter().map(|c| {
                c.changes_column_name
                    .as_ref()
                    .unwrap_or(&c.view_column_name)
            });
            names.cloned().collect()
        };
        let roles = ViewRole::ALL
            .into_iter()
            .filter(|role| role.is_enabled_for(&self.before));
        let changes = roles.map(|role| ViewChange {
            role,
            is_removed: !role.is_enabled_for(after),
            is_moved: (&self.before.schema, role.get_name(&self.before.names))
                != (&after.schema, role.get_name(&after.names)),
            has_incompatible_columns: affects_all_views
                || match role {
                    ViewRole::Changes => {
                        self.is_rekeyed
                            || list_change_key_names(&self.before) != list_change_key_names(after)
                    }
                    ViewRole::Versions => self.has_column(ColumnPair::is_added),
                    ViewRole::AsOf | ViewRole::Latest => false,
                },
        });
        changes.collect()
    }
}
