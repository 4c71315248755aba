//! Plans the columns of one table: names, types and comments.

use std::ops::RangeFrom;
use std::sync::Arc;

use super::column_types::{ResolvedType, TypeCache, TypeRequirement, TypeResolver};
use super::naming::columns::ColumnNames;
use super::naming::identifier::IdentifierNormalizer;
use super::roles::ColumnRoles;
use super::{Planner, comments, hashing, lock_matching, naming, renames};
use crate::catalog::{Column, SourceType, Table};
use crate::config::{ColumnRule, SOURCE_POSITION};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LogicalType, LogicalTypeKind};
use crate::lockfile::{LockedColumn, LockedTable};
use crate::model::{ColumnPlan, Comment, HASHED_TYPE, LockMatch, SourceColumn, TimeEncoding};
use crate::rules::ResolvedRules;
use crate::rules::pattern::find_matching_columns;
use crate::types::mapping;

/// The type of `source_position`. It can store a SQL Server LSN and its command id as one number.
const POSITION_TYPE: LogicalType = LogicalType {
    precision: Some(38),
    scale: Some(0),
    ..LogicalType::from_kind(LogicalTypeKind::Decimal)
};

/// A stored column, with the kind of its target type if that is known.
pub(super) type PlannedColumn = (Arc<ColumnPlan>, Option<LogicalTypeKind>);

/// A table with its resolved rules and its lock entry.
pub(super) struct TableContext<'a, 'r> {
    pub table: &'a Table,
    pub rules: &'a ResolvedRules,
    pub roles: &'r ColumnRoles<'a>,
    /// The table's lock entry, if it has one.
    pub locked_table: Option<&'r LockedTable>,
    /// The merged rule of each column, by index.
    pub column_rules: &'r [ColumnRule],
    /// Whether each column is hashed, by index.
    pub is_hashed: &'r [bool],
}

/// One source column, with its rule, its roles and its lock entry.
pub(super) struct ColumnContext<'a, 'r> {
    /// Its index in the source table.
    pub index: usize,
    pub source: &'a Column,
    pub rule: &'r ColumnRule,
    /// The lock entry that it matched, even if it is then planned as a new column.
    pub matched_entry: Option<&'r LockedColumn>,
    pub is_key: bool,
    pub is_order: bool,
    pub is_hashed: bool,
}

impl<'a, 'r> TableContext<'a, 'r> {
    /// Returns the columns of the table's lock entry, or an empty slice for a new table.
    fn get_locked_columns(&self) -> &'r [LockedColumn] {
        self.locked_table.map_or(&[], |locked| &locked.columns)
    }

    /// Returns the column lock entry that `lock_match` refers to, if any.
    fn get_matched_entry(&self, lock_match: &LockMatch) -> Option<&'r LockedColumn> {
        Some(&self.get_locked_columns()[lock_match.locked_index?])
    }

    /// Returns the context of the source column at `index`.
    fn build_column_context(&self, index: usize, lock_match: &LockMatch) -> ColumnContext<'a, 'r> {
        ColumnContext {
            index,
            source: &self.table.columns[index],
            rule: &self.column_rules[index],
            matched_entry: self.get_matched_entry(lock_match),
            is_key: self.roles.key.contains(&index),
            is_order: self.roles.order.contains(&index),
            is_hashed: self.is_hashed[index],
        }
    }
}

impl<'a> ColumnContext<'a, '_> {
    /// Returns the column whose type is mapped: the digest if the column is hashed.
    pub(super) fn get_extracted_column(&self) -> &'a Column {
        if self.is_hashed {
            &hashing::DIGEST_COLUMN
        } else {
            self.source
        }
    }

    fn get_type_requirement(&self) -> TypeRequirement {
        match (self.is_key, self.is_order) {
            (true, _) => TypeRequirement::Identity,
            (false, true) => TypeRequirement::Order,
            (false, false) => TypeRequirement::Values,
        }
    }
}

impl Planner<'_> {
    /// Returns one entry for each source column and a last one for `source_position`. An entry is
    /// `None` if the history table does not store the column.
    pub(super) fn plan_columns<'a>(
        &self,
        context: &TableContext<'a, '_>,
        normalizer: IdentifierNormalizer<'_>,
        cache: &mut TypeCache<'a>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Option<PlannedColumn>>> {
        let TableContext {
            table,
            rules,
            roles,
            ..
        } = *context;
        let lock_matches = self.match_locked_columns(context)?;
        let names = self.name_columns(context, &lock_matches, normalizer);
        let resolver = TypeResolver::new(self, table, rules);
        let mut next_ordinal = context.get_locked_columns().len() + 1..;
        // `source_position` gets its ordinal first, but a source column's error is reported first.
        let position = (roles.order.contains(&table.columns.len()))
            .then(|| self.plan_position_column(context, &resolver, &mut next_ordinal));
        let mut planned = Vec::with_capacity(table.columns.len() + 1);
        for (index, (names, mut lock_match)) in names.into_iter().zip(lock_matches).enumerate() {
            if !roles.is_kept[index] {
                planned.push(None);
                continue;
            }
            let column = context.build_column_context(index, &lock_match);
            report_ambiguous_rename(context, &column, &lock_match, warnings);
            let resolved = resolver.resolve_type(
                column.get_extracted_column(),
                column.get_type_requirement(),
                column.rule.sql_type.as_ref(),
                cache,
                warnings,
            )?;
            let resolved = self.reconcile_type(
                context,
                &column,
                &resolver,
                resolved,
                &mut lock_match,
                warnings,
            )?;
            report_column_rename(table, &column.source.name, &names, warnings);
            let plan = ColumnPlan {
                ordinal: allocate_ordinal(
                    context.get_matched_entry(&lock_match),
                    &mut next_ordinal,
                ),
                comment: self.plan_column_comment(table, column.source, warnings),
                ..self.build_column_plan(context, &column, names, &resolved, lock_match)
            };
            if column.is_order {
                self.check_sort_order(context, &plan, &resolved)?;
            }
            planned.push(Some((Arc::new(plan), resolved.mapping.kind)));
        }
        planned.push(position.transpose()?);
        Ok(planned)
    }

    /// Returns the lock match of each source column. Without a lock file, all are empty.
    fn match_locked_columns(&self, context: &TableContext<'_, '_>) -> Result<Vec<LockMatch>> {
        let TableContext {
            table,
            roles,
            locked_table,
            column_rules,
            ..
        } = *context;
        match self.lock {
            Some(_) => lock_matching::match_columns(
                table,
                &roles.is_kept,
                column_rules,
                locked_table,
                self.config,
            ),
            None => Ok(vec![LockMatch::default(); table.columns.len()]),
        }
    }

    /// Returns the target names of each source column.
    fn name_columns(
        &self,
        context: &TableContext<'_, '_>,
        lock_matches: &[LockMatch],
        normalizer: IdentifierNormalizer<'_>,
    ) -> Vec<ColumnNames> {
        let entries: Vec<_> = (lock_matches.iter())
            .map(|lock_match| context.get_matched_entry(lock_match))
            .collect();
        naming::columns::assign_column_names(
            context.table,
            context.column_rules,
            &entries,
            normalizer,
            self.target,
        )
    }

    /// Returns the comment of `column`, truncated to the target's limit.
    fn plan_column_comment(
        &self,
        table: &Table,
        column: &Column,
        warnings: &mut Vec<Diagnostic>,
    ) -> Option<Box<Comment>> {
        let (text, limit) = (
            column.comment.as_ref(),
            self.target.comments.max_column_length,
        );
        comments::plan_comment(table, Some(&column.name), text, limit, warnings).map(Box::new)
    }

    /// Returns the plan of `column`, without its ordinal and its comment.
    fn build_column_plan(
        &self,
        context: &TableContext<'_, '_>,
        column: &ColumnContext<'_, '_>,
        names: ColumnNames,
        resolved: &ResolvedType,
        lock_match: LockMatch,
    ) -> ColumnPlan {
        let locked = context.get_matched_entry(&lock_match);
        // Existing rows can be NULL in a column that is new or was nullable.
        let has_no_nulls =
            context.locked_table.is_none() || locked.is_some_and(|locked| locked.not_null);
        ColumnPlan {
            source_index: Some(column.index),
            source_column: self
                .lock
                .map(|_| Box::new(build_source_column(column, locked, lock_match))),
            name: names.history_column_name,
            view_column_name: names.view_column_name,
            versions_column_name: names.versions_column_name,
            changes_column_name: names.changes_column_name,
            is_key: column.is_key,
            is_hashed: column.is_hashed,
            not_null: column.is_key
                && !column.source.nullable
                && self.target.constraints
                && has_no_nulls,
            ..self.build_typed_column(resolved)
        }
    }

    /// Returns a plan in which only the fields that depend on the type `resolved` are set.
    fn build_typed_column(&self, resolved: &ResolvedType) -> ColumnPlan {
        let mut losses: Vec<_> = resolved
            .mapping
            .losses
            .iter()
            .map(|loss| loss.format_description())
            .collect();
        losses.extend(
            resolved
                .is_narrowing
                .then(|| "what the override cannot hold".to_owned()),
        );
        let kinds = resolved
            .source_logical_type
            .map(|logical_type| logical_type.kind)
            .or(resolved.mapping.kind)
            .zip(resolved.mapping.kind);
        ColumnPlan {
            sql_type: resolved.mapping.sql.clone(),
            logical_type: resolved.mapping.logical_type,
            compare_as: resolved.mapping.compare_as.clone(),
            time_encoding: kinds.and_then(|(source, stored)| {
                mapping::get_time_encoding(source, stored, self.target)
            }),
            losses,
            ..ColumnPlan::default()
        }
    }

    /// Returns the plan of the `source_position` column.
    fn plan_position_column(
        &self,
        context: &TableContext<'_, '_>,
        resolver: &TypeResolver<'_>,
        next_ordinal: &mut RangeFrom<usize>,
    ) -> Result<PlannedColumn> {
        let type_override = context.rules.get(|rules| {
            let mut columns = rules.columns.iter();
            columns
                .find(|(name, _)| name.eq_ignore_ascii_case(SOURCE_POSITION))?
                .1
                .sql_type
                .as_ref()
        });
        let mut default_type = mapping::map_type(POSITION_TYPE, None, self.target);
        if default_type.kind != Some(LogicalTypeKind::Decimal) {
            default_type = mapping::map_type(
                LogicalType::from_kind(LogicalTypeKind::Int64),
                None,
                self.target,
            );
        }
        let mut resolved = resolver
            .resolve_override(type_override.unwrap_or(&(*default_type.sql).into()), None)?;
        let mut locked_columns = context
            .locked_table
            .into_iter()
            .flat_map(|locked| &locked.columns);
        let locked = locked_columns.find(|column| column.column.is_none());
        if let Some(locked) = locked {
            resolved = self.widen_type(resolver, None, &resolved, locked)?.ok_or_else(|| {
                let (table, old) = (&context.table.id, &locked.stored_as);
                let message = format!(
                    "column {SOURCE_POSITION} of table {table} is stored as {old}, and cannot be converted to {}",
                    resolved.mapping.sql
                );
                self.config
                    .build_error(type_override.and_then(|sql| sql.line), message)
            })?;
        }
        let type_mapping = resolved.mapping;
        let plan = ColumnPlan {
            ordinal: allocate_ordinal(locked, next_ordinal),
            name: SOURCE_POSITION.to_owned(),
            view_column_name: SOURCE_POSITION.to_owned(),
            sql_type: type_mapping.sql,
            logical_type: type_mapping.logical_type,
            ..ColumnPlan::default()
        };
        Ok((Arc::new(plan), type_mapping.kind))
    }

    /// Fails if the order column `plan` would sort differently in the target than in the source.
    fn check_sort_order(
        &self,
        context: &TableContext<'_, '_>,
        plan: &ColumnPlan,
        resolved: &ResolvedType,
    ) -> Result<()> {
        use LogicalTypeKind::*;
        let preserves_order = match (
            resolved
                .source_logical_type
                .map(|logical_type| logical_type.kind),
            resolved.mapping.kind,
        ) {
            (Some(Json | Xml | Variant), _) | (None, Some(Text)) => false,
            (
                Some(Int8 | Int16 | Int32 | Int64 | Decimal | Float32 | Float64 | Duration),
                Some(Text),
            ) => false,
            _ => {
                plan.time_encoding != Some(TimeEncoding::TextWithOffset)
                    || self.target.reads_offsets
            }
        };
        match plan.source_index.map(|index| &context.table.columns[index]) {
            Some(source) if !preserves_order => {
                let (table, sql) = (&context.table.id, &plan.sql_type);
                let message = format!(
                    "`order_by` column {table}.{} ({}) would sort incorrectly as {sql}",
                    source.name, source.source_type
                );
                Err((self.config.build_error(context.roles.order_line, message))
                    .with_hint("order by another column or by source_position, or set its `type` under `columns`"))
            }
            _ => Ok(()),
        }
    }
}

/// Returns the source definition of `column` for the lock file. `locked` is its lock entry, or
/// `None` if it is planned as a new column.
fn build_source_column(
    column: &ColumnContext<'_, '_>,
    locked: Option<&LockedColumn>,
    lock_match: LockMatch,
) -> SourceColumn {
    let source = column.source;
    let source_type = match locked.and_then(|locked| locked.source_type.as_ref()) {
        _ if column.is_hashed => HASHED_TYPE.to_owned(),
        // A script declares no type for a computed column, but a server reports one.
        Some(locked_type)
            if source.source_type.is_unspecified()
                || locked_type == SourceType::UNSPECIFIED_NAME =>
        {
            locked_type.clone()
        }
        _ => source.source_type.to_string(),
    };
    let same_name_entry = column
        .matched_entry
        .filter(|entry| entry.column.as_ref() == Some(&source.name));
    SourceColumn {
        name: source.name.clone(),
        source_type,
        previous_names: renames::select_previous_names(
            &source.previous_names,
            same_name_entry.map(|entry| &entry.previous_names),
        ),
        is_required: !source.nullable,
        lock_match,
    }
}

/// Appends an error if a script renames a locked column to `column`, and the lock file may already
/// include that rename.
fn report_ambiguous_rename(
    context: &TableContext<'_, '_>,
    column: &ColumnContext<'_, '_>,
    lock_match: &LockMatch,
    warnings: &mut Vec<Diagnostic>,
) {
    if let Some(index) = lock_match.ambiguous_rename
        && let Some(old_name) = &context.get_locked_columns()[index].column
    {
        warnings.push(renames::build_ambiguous_rename_error(
            Some(&context.table.id.to_string()),
            &column.source.name,
            old_name,
        ));
    }
}

/// Returns the ordinal of `locked`, or the next unused ordinal for a new column.
fn allocate_ordinal(locked: Option<&LockedColumn>, next_ordinal: &mut RangeFrom<usize>) -> usize {
    locked.map_or_else(
        || next_ordinal.next().unwrap_or_default(),
        |locked| locked.ordinal,
    )
}

/// Returns the rule of each column, by index. Each setting comes from the matching rule with the
/// highest precedence.
pub(super) fn merge_column_rules(table: &Table, rules: &ResolvedRules) -> Vec<ColumnRule> {
    let mut merged = vec![ColumnRule::default(); table.columns.len()];
    let layers = rules.iter_by_precedence();
    for (pattern, rule) in layers.flat_map(|layer| layer.rules.columns.iter().rev()) {
        for index in find_matching_columns(table, pattern) {
            let (existing, rule) = (std::mem::take(&mut merged[index]), rule.clone());
            merged[index] = ColumnRule {
                name: existing.name.or(rule.name),
                sql_type: existing.sql_type.or(rule.sql_type),
                renamed_from: existing.renamed_from.or(rule.renamed_from),
                new: existing.new.or(rule.new),
                unprotected: existing.unprotected.or(rule.unprotected),
            };
        }
    }
    merged
}

/// Appends a warning if `column` is renamed in the history table or in the views.
fn report_column_rename(
    table: &Table,
    column: &str,
    names: &ColumnNames,
    warnings: &mut Vec<Diagnostic>,
) {
    let outcome = match &names.rename_reason {
        Some(reason) => format!("is named {}: {reason}", names.view_column_name),
        None if names.history_column_name != names.view_column_name => {
            format!(
                "is named {} in the history table and {} in the views",
                names.history_column_name, names.view_column_name
            )
        }
        None => return,
    };
    warnings.push(
        Diagnostic::new(
            DiagnosticCode::RenamedColumn,
            format!("column {}.{column} {outcome}", table.id),
        )
        .with_location(table.location.clone())
        .with_hint("to choose a name, set its `name` under `columns` in lastrow.yaml"),
    );
}
