//! The saved plan, which describes the warehouse after the last migration.
//!
//! Existing projects store these types in `lastrow.lock`, so keys may be added but never changed.

mod format;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::catalog::TableId;
use crate::dialect::{LatestRowStrategy, Target, VersionGenerator};
use crate::model::{
    AuditColumns, ColumnPlan, Columns, Comment, DeleteCondition, HASHED_TYPE, KeyIndex, LockMatch,
    ObjectNames, ProtectedColumn, Protection, SoftDelete, SourceColumn, StoragePlan, TablePlan,
    Views, is_default,
};
use crate::text;
use crate::types::parsing::parse_target_type;
pub(crate) use format::{LOCK_FILE, REDO_HINT, format_lock_file, read_lock, read_lock_for};

/// The contents of a lock file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Lock {
    /// The entries, sorted by source table identifier.
    pub tables: Vec<LockedTable>,
}

/// The lock entry of one table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedTable {
    /// The source table's identifier.
    pub table: TableId,
    /// The target schema.
    pub schema: String,
    /// The name of the latest-row view.
    pub view: String,
    /// The object names that differ from `view` plus their default suffix, keyed by that suffix.
    #[serde(default, skip_serializing_if = "is_default")]
    pub names: BTreeMap<String, String>,
    /// The ordinals of the key columns.
    pub key: Vec<usize>,
    /// The ordinals of the order columns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub order: Vec<usize>,
    /// Whether a delete row can have NULL `order_by` values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unordered_deletes: bool,
    /// The ordinal of the soft-delete column, and its condition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deleted_when: Option<(usize, DeleteCondition)>,
    /// The name of the index on the key and order columns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key_index: Option<String>,
    /// The ordinals of the columns that `key_index` indexes by a hash.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key_index_hashes: Vec<usize>,
    /// How the latest-row view selects each key's latest row.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "shape")]
    pub latest_row_strategy: LatestRowStrategy,
    /// Whether a trigger maintains a table of the latest rows.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "keeps_current")]
    pub has_current_table: bool,
    /// The optional views and functions that exist.
    #[serde(default, skip_serializing_if = "is_default")]
    pub views: Views,
    /// The history table's storage settings.
    #[serde(default, skip_serializing_if = "is_default")]
    pub storage: StoragePlan,
    /// The table's comment, as stored in the target.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    /// The last `renamed_from` setting that was applied, so that it is applied only once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub renamed_from: Option<String>,
    /// The last `new_history` setting that was applied.
    #[serde(default, skip_serializing_if = "is_default")]
    pub new_history: Option<String>,
    /// Its previous names according to the scripts' renames, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous_names: Vec<TableId>,
    /// The hashed and excluded source columns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub protected: Vec<ProtectedColumn>,
    /// The schemas and names of the history tables that this one was copied from.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "left_behind")]
    pub superseded_tables: Vec<(String, String)>,
    /// The state of its Sqoop import, if it has one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub import: Option<LockedImport>,
    /// Whether the table was removed from the source or the selection. Its objects are unchanged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped: bool,
    /// The live columns in source order, and then the dropped columns.
    #[serde(skip)]
    pub columns: Vec<LockedColumn>,
}

/// The lock entry of one column.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedColumn {
    /// Its name in the source. `None` for `source_position`.
    pub column: Option<String>,
    /// Its type in the source. `None` for `source_position`.
    #[serde(rename = "type")]
    pub source_type: Option<String>,
    /// Its 1-based position in the history table, which never changes.
    #[serde(rename = "slot")]
    pub ordinal: usize,
    /// Its name in the history table.
    pub name: String,
    /// Its type in the history table.
    pub stored_as: Arc<str>,
    /// Whether it is NOT NULL in the history table.
    #[serde(default, skip_serializing_if = "is_default")]
    pub not_null: bool,
    /// Its name in the views, if that differs from `name`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "shown")]
    pub view_column_name: Option<String>,
    /// Its name in the versions view, if that differs from its name in the other views.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "in_versions")]
    pub versions_column_name: Option<String>,
    /// Its name in the changes function, if that differs from its name in the views.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "in_changes")]
    pub changes_column_name: Option<String>,
    /// The column's comment, as stored in the target.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comment: Option<String>,
    /// The last `renamed_from` setting that was applied, so that it is applied only once.
    #[serde(default, skip_serializing_if = "is_default")]
    pub renamed_from: Option<String>,
    /// Its previous names according to the scripts' renames, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous_names: Vec<String>,
    /// Whether the column is no longer loaded from the source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped: bool,
}

impl Lock {
    /// Returns the next lock. `planned` holds the tables that were planned against this lock, each
    /// with its Sqoop import. Entries that none of them matches are marked as dropped.
    pub(crate) fn build_next_lock<'p>(
        &self,
        planned: impl Iterator<Item = (&'p TablePlan, Option<&'p LockedImport>)>,
        target: &Target,
    ) -> Self {
        let mut is_matched = vec![false; self.tables.len()];
        let mut tables = Vec::with_capacity(self.tables.len());
        for (table, import) in planned {
            let locked_index = table
                .lock_match
                .locked_index
                .inspect(|&index| is_matched[index] = true);
            tables.push(LockedTable::from_plan(
                table,
                import,
                locked_index.map(|index| &self.tables[index]),
                target,
            ));
        }
        let removed = self
            .tables
            .iter()
            .zip(is_matched)
            .filter(|(_, is_matched)| !is_matched);
        tables.extend(removed.map(|(table, _)| LockedTable {
            dropped: true,
            ..table.clone()
        }));
        tables.sort_by(|left, right| (&left.table, &left.view).cmp(&(&right.table, &right.view)));
        Self { tables }
    }

    /// Returns the digest that links this lock to the migration that produced it. Migration files
    /// store it, so the algorithm must never change.
    pub(crate) fn compute_digest(&self) -> String {
        let layouts = self.tables.par_iter().map(|table| {
            text::compute_digest(table.format_layout() + if table.dropped { "dropped" } else { "" })
        });
        let mut layouts: Vec<_> = layouts.collect();
        layouts.sort_unstable();
        text::compute_digest(layouts.concat())
    }
}

impl LockedTable {
    fn from_plan(
        plan: &TablePlan,
        import: Option<&LockedImport>,
        locked_table: Option<&Self>,
        target: &Target,
    ) -> Self {
        let list_ordinals =
            |columns: &Columns| columns.iter().map(|column| column.ordinal).collect();
        let view = &plan.names.latest;
        let mut all_names = plan.names.clone();
        let custom = all_names
            .list_with_suffixes_mut()
            .into_iter()
            .filter_map(|(suffix, name)| {
                let is_default_name = name.strip_prefix(view) == Some(suffix);
                (!is_default_name).then(|| (suffix.to_owned(), std::mem::take(name)))
            });
        let mut superseded_tables =
            locked_table.map_or_default(|locked_table| locked_table.superseded_tables.clone());
        if let Some(locked_table) =
            locked_table.filter(|_| !target.transactions && !target.alter.moves)
        {
            let previous = (
                locked_table.schema.clone(),
                locked_table.build_object_names().history,
            );
            if (&previous.0, &previous.1) != (&plan.schema, &plan.names.history) {
                superseded_tables.push(previous);
            }
        }
        let mut live: Vec<_> = plan.position_column.iter().chain(&plan.columns).collect();
        live.sort_by_key(|column| column.source_index);
        let live = live.into_iter().map(|column| (column, false));
        let columns = live.chain(plan.dropped_columns.iter().map(|column| (column, true)));
        Self {
            table: plan.source.clone(),
            schema: plan.schema.clone(),
            view: view.clone(),
            names: custom.collect(),
            key: list_ordinals(&plan.key),
            order: list_ordinals(&plan.order),
            unordered_deletes: plan.audit_columns.unordered_deletes,
            deleted_when: (plan.deleted_when.as_ref())
                .map(|soft_delete| (soft_delete.column.ordinal, soft_delete.condition.clone())),
            key_index: plan.key_index.as_ref().map(|index| index.name.clone()),
            key_index_hashes: plan.get_hashed_ordinals().to_vec(),
            latest_row_strategy: plan.latest_row_strategy,
            has_current_table: plan.has_current_table,
            views: plan.views,
            storage: plan.storage.clone(),
            comment: plan.comment.as_ref().map(|comment| comment.text.clone()),
            renamed_from: plan.lock_match.renamed_from.clone(),
            new_history: plan.lock_match.new_history.clone(),
            previous_names: plan.previous_names.clone(),
            protected: plan.protected.clone(),
            superseded_tables,
            import: import.cloned(),
            dropped: false,
            columns: columns.map(LockedColumn::from_plan).collect(),
        }
    }

    /// Returns the names of all the table's objects.
    pub(crate) fn build_object_names(&self) -> ObjectNames {
        let mut names = ObjectNames::default();
        for (suffix, name) in names.list_with_suffixes_mut() {
            *name = match self.names.get(suffix) {
                Some(custom) => custom.clone(),
                None => [&self.view, suffix].concat(),
            };
        }
        names
    }

    /// Returns a text of the properties that rerunning idempotent DDL cannot change: the names, the
    /// column types and the key.
    pub(crate) fn format_layout(&self) -> String {
        let mut columns: Vec<_> = self.columns.iter().collect();
        columns.sort_unstable_by_key(|column| column.ordinal);
        let key = text::join_strings(self.key.iter().map(ToString::to_string), " ");
        let mut layout = text::join_strings([&self.schema, &self.view, &key], "\n");
        for column in columns {
            let state = if column.dropped { " dropped" } else { "" };
            layout.extend(["\n", &column.name, "\t", &column.stored_as, state]);
        }
        layout
    }

    /// Returns whether the column ordinals are 1 to the column count without duplicates, and `key`,
    /// `order` and `deleted_when` refer only to those.
    pub(crate) fn has_valid_ordinals(&self) -> bool {
        let mut ordinals: Vec<_> = self.columns.iter().map(|column| column.ordinal).collect();
        ordinals.sort_unstable();
        let soft_delete = self.deleted_when.iter().map(|(ordinal, _)| ordinal);
        let mut referenced = self.key.iter().chain(&self.order).chain(soft_delete);
        referenced.all(|ordinal| ordinals.contains(ordinal))
            && ordinals.into_iter().eq(1..=self.columns.len())
    }

    /// Returns a partial plan, which is sufficient to name the table's objects and columns.
    pub(crate) fn to_plan(&self, target: &Target) -> TablePlan {
        let mut locked: Vec<_> = self.columns.iter().collect();
        locked.sort_by_key(|column| column.ordinal);
        let columns: Columns = (locked.iter())
            .map(|column| ColumnPlan {
                is_key: self.key.contains(&column.ordinal),
                ..column.to_plan(target)
            })
            .map(Arc::new)
            .collect();
        let select_by_ordinal = |ordinals: &[usize]| {
            ordinals
                .iter()
                .map(|index| columns[index - 1].clone())
                .collect()
        };
        let filter_columns = |predicate: fn(&LockedColumn) -> bool| -> Columns {
            let pairs = columns
                .iter()
                .zip(&locked)
                .filter(|(_, locked)| predicate(locked));
            pairs.map(|(column, _)| column.clone()).collect()
        };
        let is_versioned_by_loader = target.version_generator == VersionGenerator::Loader;
        TablePlan {
            source: self.table.clone(),
            comment: build_comment(&self.comment),
            schema: self.schema.clone(),
            names: self.build_object_names(),
            previous_names: self.previous_names.clone(),
            protected: get_protected_columns(self),
            columns: filter_columns(|column| !column.dropped && column.column.is_some()),
            position_column: filter_columns(|column| !column.dropped && column.column.is_none())
                .pop(),
            dropped_columns: filter_columns(|column| column.dropped),
            key: select_by_ordinal(&self.key),
            order: select_by_ordinal(&self.order),
            deleted_when: self
                .deleted_when
                .as_ref()
                .map(|(ordinal, test)| SoftDelete {
                    column: columns[ordinal - 1].clone(),
                    condition: test.clone(),
                }),
            audit_columns: AuditColumns {
                versions_are_nullable: is_versioned_by_loader,
                delete_flag_is_nullable: is_versioned_by_loader,
                has_changed_at: true,
                unordered_deletes: self.unordered_deletes,
            },
            latest_row_strategy: self.latest_row_strategy,
            has_current_table: self.has_current_table,
            views: self.views,
            key_index: self.key_index.clone().map(|name| KeyIndex {
                name,
                hashed_ordinals: self.key_index_hashes.clone(),
                ..KeyIndex::default()
            }),
            storage: self.storage.clone(),
            ..TablePlan::default()
        }
    }
}

impl LockedColumn {
    fn from_plan((plan, dropped): (&Arc<ColumnPlan>, bool)) -> Self {
        let origin = plan.source_column.as_deref();
        Self {
            column: origin.map(|origin| origin.name.clone()),
            source_type: origin.map(|origin| origin.source_type.clone()),
            ordinal: plan.ordinal,
            name: plan.name.clone(),
            stored_as: plan.sql_type.clone(),
            not_null: plan.not_null,
            view_column_name: (plan.view_column_name != plan.name)
                .then(|| plan.view_column_name.clone()),
            versions_column_name: plan.versions_column_name.clone(),
            changes_column_name: plan.changes_column_name.clone(),
            comment: plan.comment.as_ref().map(|comment| comment.text.clone()),
            renamed_from: origin.and_then(|origin| origin.lock_match.renamed_from.clone()),
            previous_names: origin.map_or_default(|origin| origin.previous_names.clone()),
            dropped,
        }
    }

    /// Returns the column's name in the views.
    pub(crate) fn get_view_column_name(&self) -> &str {
        self.view_column_name.as_ref().unwrap_or(&self.name)
    }

    /// Returns a partial plan with the column's names, type and comment.
    pub(crate) fn to_plan(&self, target: &Target) -> ColumnPlan {
        let origin = self.column.clone().map(|name| SourceColumn {
            name,
            source_type: self.source_type.clone().unwrap_or_default(),
            previous_names: self.previous_names.clone(),
            is_required: false,
            lock_match: LockMatch::default(),
        });
        ColumnPlan {
            ordinal: self.ordinal,
            source_column: origin.map(Box::new),
            name: self.name.clone(),
            view_column_name: self.get_view_column_name().to_owned(),
            versions_column_name: self.versions_column_name.clone(),
            changes_column_name: self.changes_column_name.clone(),
            sql_type: self.stored_as.clone(),
            logical_type: parse_target_type(&self.stored_as, target),
            compare_as: crate::types::mapping::get_comparison_type(&self.stored_as, target),
            not_null: self.not_null,
            comment: build_comment(&self.comment).map(Box::new),
            ..ColumnPlan::default()
        }
    }
}

fn build_comment(text: &Option<String>) -> Option<Comment> {
    text.clone().map(|text| Comment {
        text,
        full_text: None,
    })
}

/// Returns the protected columns of `locked`. If its `protected` list is absent, the hashed columns
/// are identified by their source type, `HASHED_TYPE`.
pub(crate) fn get_protected_columns(locked: &LockedTable) -> Vec<ProtectedColumn> {
    if !locked.protected.is_empty() {
        return locked.protected.clone();
    }
    let live = locked.columns.iter().filter(|column| !column.dropped);
    let hashed = live
        .enumerate()
        .filter(|(_, column)| column.source_type.as_deref() == Some(HASHED_TYPE));
    let records = hashed.filter_map(|(index, column)| {
        Some(ProtectedColumn {
            name: column.column.clone()?,
            protection: Protection::Hashed,
            source: Some((index, String::new())),
        })
    });
    records.collect()
}

/// The lock file's record of a Sqoop import.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedImport {
    /// The original `schema/table` path, so that a renamed table keeps its files.
    pub path: String,
    /// Whether the table is imported as a dimension.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_dimension: bool,
    /// The file layouts of an existing import directory, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub layouts: Vec<FileLayout>,
}

/// The fields of the files that were imported with one version of the source table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileLayout {
    /// Each field's source column name, and its ordinal unless the column is excluded.
    pub fields: Vec<(String, Option<usize>)>,
    /// The name of the first file that can have this layout.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from: Option<String>,
}
