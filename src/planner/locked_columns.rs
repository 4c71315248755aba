//! Reconciles a table's columns with those of its existing history table.

use std::sync::Arc;

use super::Planner;
use super::column_types::{ResolvedType, TypeResolver};
use super::columns::{ColumnContext, TableContext};
use super::naming::identifier::{Affixes, IdentifierNormalizer, Namespace};
use crate::catalog::{Column, SourceType, Table};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LogicalType, LogicalTypeKind};
use crate::lockfile::{LockedColumn, LockedTable};
use crate::model::{ColumnPlan, Columns, HASHED_TYPE, LockMatch};
use crate::types::parsing::parse_target_type;
use crate::types::{mapping, widening};
use crate::yaml;

/// Why a history column cannot store the values of its source column.
enum TypeConflict {
    HashingAdded,
    HashingRemoved,
    /// An order column would become text, which sorts differently.
    SortOrderChanged,
    /// An override cannot store the existing values.
    NarrowerOverride,
    NoCommonType,
}

impl Planner<'_> {
    /// Returns the type of `column` in the existing history table: `resolved`, widened to store the
    /// existing values too.
    ///
    /// If the types conflict and the column is declared new or is no longer hashed, it becomes a new
    /// column, and `lock_match` loses its index. Any other conflict appends an error to `diagnostics`
    /// and keeps the locked type.
    pub(super) fn reconcile_type(
        &self,
        context: &TableContext<'_, '_>,
        column: &ColumnContext<'_, '_>,
        resolver: &TypeResolver<'_>,
        mut resolved: ResolvedType,
        lock_match: &mut LockMatch,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<ResolvedType> {
        let Some(locked) = column.matched_entry else {
            return Ok(resolved);
        };
        let widened = self.widen_type(
            resolver,
            Some(column.get_extracted_column()),
            &resolved,
            locked,
        )?;
        let conflict = match self.check_widened_type(context, column, locked, &resolved, widened) {
            Ok(widened) => return Ok(widened),
            Err(conflict) => conflict,
        };
        let (table, name) = (context.table, &column.source.name);
        let error = match conflict {
            _ if lock_match.is_declared_new => None,
            // The protection check reports this, unless `unprotected` confirms it.
            TypeConflict::HashingRemoved => None,
            TypeConflict::HashingAdded => Some(build_new_hash_error(table, name)),
            TypeConflict::SortOrderChanged => Some(build_sort_order_error(table, name, locked)),
            TypeConflict::NarrowerOverride => Some(build_narrower_override_error(
                table, name, locked, &resolved,
            )),
            TypeConflict::NoCommonType => {
                Some(self.build_no_common_type_error(table, name, locked, &resolved))
            }
        };
        match error {
            Some(error) => {
                diagnostics.push(error);
                resolved.mapping.sql = locked.stored_as.clone();
                resolved.mapping.logical_type = parse_target_type(&locked.stored_as, self.target);
            }
            None => lock_match.locked_index = None,
        }
        Ok(resolved)
    }

    /// Returns `widened` if the history column `locked` can be converted to it, or else the conflict.
    fn check_widened_type(
        &self,
        context: &TableContext<'_, '_>,
        column: &ColumnContext<'_, '_>,
        locked: &LockedColumn,
        resolved: &ResolvedType,
        widened: Option<ResolvedType>,
    ) -> std::result::Result<ResolvedType, TypeConflict> {
        let was_hashed = locked.source_type.as_deref() == Some(HASHED_TYPE);
        let widened = match (was_hashed, column.is_hashed) {
            (false, true) => return Err(TypeConflict::HashingAdded),
            (true, false) => return Err(TypeConflict::HashingRemoved),
            _ => widened.ok_or(TypeConflict::NoCommonType)?,
        };
        let was_order =
            (context.locked_table).is_some_and(|table| table.order.contains(&locked.ordinal));
        if column.is_order && was_order && self.is_conversion_to_text(locked, &widened) {
            return Err(TypeConflict::SortOrderChanged);
        }
        let requires_exact_type = column.rule.sql_type.is_some() || resolved.is_narrowing;
        if requires_exact_type && !self.is_same_type(&widened, resolved) {
            return Err(TypeConflict::NarrowerOverride);
        }
        Ok(widened)
    }

    /// Returns a type that stores both the values of `resolved` and the existing values of
    /// `locked`, or `None` if there is no such type.
    pub(super) fn widen_type(
        &self,
        resolver: &TypeResolver<'_>,
        column: Option<&Column>,
        resolved: &ResolvedType,
        locked: &LockedColumn,
    ) -> Result<Option<ResolvedType>> {
        // A script declares no type for a computed column, but a server reports one.
        let is_undeclared = column.is_some_and(|column| column.source_type.is_unspecified())
            || locked.source_type.as_deref() == Some(SourceType::UNSPECIFIED_NAME);
        let (old, new) = (&locked.stored_as, &resolved.mapping.sql);
        let common = match is_undeclared && !resolved.is_override {
            true => Some(old.clone()),
            false => widening::find_common_type(old, new, resolved.is_override, self.target),
        };
        match common {
            Some(sql) if sql == *new => Ok(Some(resolved.clone())),
            Some(sql) => resolver
                .resolve_override(&(*sql).into(), resolved.source_logical_type)
                .map(Some),
            None => Ok(None),
        }
    }

    /// Returns whether `left` and `right` are the same type or aliases of it.
    fn is_same_type(&self, left: &ResolvedType, right: &ResolvedType) -> bool {
        let (left, right) = (&left.mapping, &right.mapping);
        left.sql.eq_ignore_ascii_case(&right.sql)
            || (left.logical_type.is_some() && left.logical_type == right.logical_type)
    }

    /// Returns whether `resolved` is text and the type of `locked` is not.
    fn is_conversion_to_text(&self, locked: &LockedColumn, resolved: &ResolvedType) -> bool {
        resolved.mapping.kind == Some(LogicalTypeKind::Text)
            && self.get_stored_kind(locked) != Some(LogicalTypeKind::Text)
    }

    fn get_stored_kind(&self, locked: &LockedColumn) -> Option<LogicalTypeKind> {
        Some(parse_target_type(&locked.stored_as, self.target)?.kind)
    }

    /// Returns the columns of `locked` that are not in `live`. A dropped column is renamed if a
    /// live column uses its name.
    pub(super) fn plan_dropped_columns(
        &self,
        locked: &LockedTable,
        live: &[&ColumnPlan],
        normalizer: IdentifierNormalizer<'_>,
    ) -> Columns {
        let mut is_live = vec![false; locked.columns.len() + live.len() + 1];
        live.iter()
            .for_each(|column| is_live[column.ordinal] = true);
        let mut dropped: Vec<_> = (locked.columns.iter())
            .filter(|column| !is_live[column.ordinal])
            .collect();
        if dropped.is_empty() {
            return Vec::new();
        }
        dropped.sort_by_key(|column| column.ordinal);
        let mut namespace = Namespace::new(normalizer, is_live.len());
        live.iter()
            .for_each(|column| _ = namespace.reserve_name(&column.name));
        let keeps_name: Vec<_> = dropped
            .iter()
            .map(|column| namespace.reserve_name(&column.name))
            .collect();
        let plans = dropped
            .into_iter()
            .zip(keeps_name)
            .map(|(column, is_name_kept)| {
                let name = match is_name_kept {
                    true => column.name.clone(),
                    false => namespace.allocate_name(
                        &column.name,
                        Affixes::from_suffix("_dropped"),
                        &column.name,
                    ),
                };
                Arc::new(ColumnPlan {
                    view_column_name: name.clone(),
                    name,
                    versions_column_name: None,
                    changes_column_name: None,
                    not_null: false,
                    ..column.to_plan(self.target)
                })
            });
        plans.collect()
    }

    /// Returns the error for a column whose old and new types have no common type.
    fn build_no_common_type_error(
        &self,
        table: &Table,
        column: &str,
        locked: &LockedColumn,
        resolved: &ResolvedType,
    ) -> Diagnostic {
        let (id, old, new) = (
            table.id.to_string(),
            &locked.stored_as,
            &resolved.mapping.sql,
        );
        let message = format!(
            "column {id}.{column} is stored as {old} and now maps to {new}; neither type can store all values of the other"
        );
        let text = mapping::map_type(
            LogicalType::from_kind(LogicalTypeKind::Text),
            None,
            self.target,
        )
        .sql;
        let mut options = vec![build_new_column_option()];
        let kinds = [self.get_stored_kind(locked), resolved.mapping.kind];
        if kinds.contains(&Some(LogicalTypeKind::Timestamp))
            && kinds.contains(&Some(LogicalTypeKind::Instant))
        {
            options.push((
                format!("{{ type: {old} }}"),
                "keep one column, and interpret all values as UTC",
            ));
        }
        if widening::find_common_type(old, &text, true, self.target)
            .is_some_and(|common| common != *old)
        {
            options.push((
                format!("{{ type: {text} }}"),
                "keep one column, and convert it to text",
            ));
        }
        Diagnostic::new(DiagnosticCode::ChangedType, message)
            .with_location(table.location.clone())
            .with_excerpt(yaml::format_alternatives(
                &[&id, "columns"],
                column,
                &options,
            ))
            .with_hint("add one of these settings to lastrow.yaml")
    }
}

/// Returns the `new: true` setting and its description, for the excerpt of an error.
fn build_new_column_option() -> (String, &'static str) {
    let description = "add a new column, and keep the old one under another name";
    ("{ new: true }".to_owned(), description)
}

/// Returns the error for an order column that would become text. As text, 10 sorts before 9, so an
/// old row could become the latest.
fn build_sort_order_error(table: &Table, column: &str, locked: &LockedColumn) -> Diagnostic {
    let (id, old) = (table.id.to_string(), &locked.stored_as);
    let message = format!(
        "`order_by` column {id}.{column} is stored as {old}; converting it to text would change the sort order"
    );
    Diagnostic::new(DiagnosticCode::ChangedType, message)
        .with_location(table.location.clone())
        .with_excerpt(yaml::format_alternatives(
            &[&id, "columns"],
            column,
            &[build_new_column_option()],
        ))
        .with_hint("set another `order_by`, or add this setting to lastrow.yaml")
}

/// Returns the error for a column that is newly hashed. One column must not contain both clear-text
/// values and digests.
fn build_new_hash_error(table: &Table, column: &str) -> Diagnostic {
    let id = table.id.to_string();
    Diagnostic::new(
        DiagnosticCode::ChangedType,
        format!("column {id}.{column} is now hashed, but its history contains unhashed values"),
    )
    .with_excerpt(yaml::format_alternatives(
        &[&id, "columns"],
        column,
        &[build_new_column_option()],
    ))
    .with_hint("restore the previous `hash` setting, or add this setting to lastrow.yaml")
}

/// Returns the error for an override that is narrower than the existing type. A migration never
/// narrows a column, because that could change stored values.
fn build_narrower_override_error(
    table: &Table,
    column: &str,
    locked: &LockedColumn,
    resolved: &ResolvedType,
) -> Diagnostic {
    let (id, old, new) = (
        table.id.to_string(),
        &locked.stored_as,
        &resolved.mapping.sql,
    );
    let message = format!(
        "the override `{new}` cannot be applied to {id}.{column}, whose history is stored as {old}"
    );
    Diagnostic::new(DiagnosticCode::ChangedType, message)
        .with_location(table.location.clone())
        .with_excerpt(yaml::format_alternatives(&[&id, "columns"], column, &[build_new_column_option()]))
        .with_hint(format!("remove the override, choose a type that can store every {old} value, or add this setting to lastrow.yaml"))
}
