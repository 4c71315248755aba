//! Plans one table, except for the names of its objects.

use std::sync::Arc;

use super::column_types::TypeCache;
use super::columns::{self, PlannedColumn, TableContext};
use super::naming::identifier::IdentifierNormalizer;
use super::protection::TableProtection;
use super::roles::ColumnRoles;
use super::{Planner, comments, hashing, renames};
use crate::catalog::Table;
use crate::config::{DeletedWhen, Latest};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LatestRowStrategy, LogicalTypeKind, VersionGenerator};
use crate::lockfile::LockedTable;
use crate::model::{
    AUDIT_COLUMNS, AuditColumns, Columns, DeleteCondition, KEY_HINT, KeyOrigin, LockMatch,
    SoftDelete, TablePlan, Views,
};
use crate::rules::ResolvedRules;

impl Planner<'_> {
    /// Returns the plan of `table`, without its schema and object names.
    pub(super) fn plan_table<'a>(
        &self,
        table: &'a Table,
        rules: &'a ResolvedRules,
        lock_match: LockMatch,
        cache: &mut TypeCache<'a>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<TablePlan> {
        let target = self.target;
        let roles = ColumnRoles::resolve_roles(table, rules, self.config)?;
        let locked_table = self
            .lock
            .zip(lock_match.locked_index)
            .map(|(lock, index)| &lock.tables[index]);
        let (storage, format) =
            self.plan_storage(table, &roles.is_kept, rules, locked_table, warnings)?;
        let limits = format
            .and_then(|format| format.column.as_ref())
            .unwrap_or(&target.names.column);
        let normalizer = IdentifierNormalizer::new(limits, self.config.names.case, target);
        let column_rules = columns::merge_column_rules(table, rules);
        let is_hashed = hashing::find_hashed_columns(table, rules, &roles, self.config)?;
        let protection = TableProtection::new(table, &roles, &is_hashed, &column_rules);
        protection.check_rules(self.config)?;
        warnings.extend(protection.check_against_lock(locked_table, self.protected_tables));
        if let Some((lock, index)) = self.lock.zip(lock_match.ambiguous_rename) {
            let (new, old) = (table.id.to_string(), lock.tables[index].table.to_string());
            warnings.push(renames::build_ambiguous_rename_error(None, &new, &old));
        }
        let planned = self.plan_columns(
            &TableContext {
                table,
                rules,
                roles: &roles,
                locked_table,
                column_rules: &column_rules,
                is_hashed: &is_hashed,
            },
            normalizer,
            cache,
            warnings,
        )?;
        let select_columns = |indexes: &[usize]| -> Columns {
            indexes
                .iter()
                .flat_map(|&index| &planned[index])
                .map(|(column, _)| column.clone())
                .collect()
        };
        let is_versioned_by_loader = target.version_generator == VersionGenerator::Loader;
        let mut plan = TablePlan {
            source: table.id.clone(),
            comment: comments::plan_comment(
                table,
                None,
                table.comment.as_ref(),
                target.comments.max_table_length,
                warnings,
            ),
            columns: select_columns(&(0..table.columns.len()).collect::<Vec<_>>()),
            key: select_columns(&roles.key),
            key_origin: roles.key_origin,
            position_column: select_columns(&[table.columns.len()]).pop(),
            order: select_columns(&roles.order),
            deleted_when: (roles.deleted_when)
                .and_then(|(index, rule)| {
                    Some(self.plan_soft_delete(table, planned[index].as_ref()?, rule))
                })
                .transpose()?,
            audit_columns: AuditColumns {
                versions_are_nullable: is_versioned_by_loader,
                delete_flag_is_nullable: is_versioned_by_loader,
                has_changed_at: true,
                unordered_deletes: false,
            },
            storage,
            rules: rules.clone(),
            lock_match,
            previous_names: renames::select_previous_names(
                &table.previous_names,
                (locked_table.filter(|locked_table| locked_table.table == table.id))
                    .map(|locked_table| &locked_table.previous_names),
            ),
            protected: self
                .lock
                .map_or_default(|_| protection.build_records(locked_table)),
            ..TablePlan::default()
        };
        if let Some(locked_table) = locked_table {
            plan.columns.sort_by_key(|column| column.ordinal);
            let live: Vec<_> = planned
                .iter()
                .flatten()
                .map(|(column, _)| &**column)
                .collect();
            plan.dropped_columns = self.plan_dropped_columns(locked_table, &live, normalizer);
        }
        plan.audit_columns.unordered_deletes = self.has_unordered_deletes(&plan, locked_table);
        plan.time_zone = self.select_time_zone(table, &plan, rules)?;
        self.check_column_count(table, &plan)?;
        report_key_warnings(table, &roles, warnings);
        plan.latest_row_strategy = select_latest_row_strategy(target.latest_row_strategy, &plan);
        plan.key_index = self.plan_key_index(table, &plan, locked_table);
        plan.has_current_table = self.needs_current_table(&plan, rules)?;
        plan.views = self.select_views(table, &plan, rules, warnings)?;
        Ok(plan)
    }

    /// Returns whether a delete row can have NULL `order_by` values. That includes deletes that
    /// were loaded under a previous `order_by`.
    fn has_unordered_deletes(&self, plan: &TablePlan, locked_table: Option<&LockedTable>) -> bool {
        let ordinals = plan.order.iter().map(|column| &column.ordinal);
        let may_exist_in_history = locked_table.is_some_and(|locked_table| {
            locked_table.unordered_deletes
                || (!ordinals.eq(&locked_table.order) && !self.target.alter.changes_checks)
        });
        !plan.order.is_empty() && (!self.target.constraints || may_exist_in_history)
    }

    /// Fails if the history table would exceed the target's `max_columns`.
    fn check_column_count(&self, table: &Table, plan: &TablePlan) -> Result<()> {
        let column_count = plan.list_stored_columns().len() + AUDIT_COLUMNS.len();
        match self.target.max_columns.filter(|&limit| column_count > limit) {
            Some(limit) => Err(Diagnostic::new(
                DiagnosticCode::TooManyColumns,
                format!(
                    "the history table of {} needs {column_count} columns, but {} allows at most {limit}",
                    table.id, self.target.name
                ),
            )
            .with_location(table.location.clone())
            .with_hint("exclude some columns with `exclude_columns`, or the table with --exclude")),
            None => Ok(()),
        }
    }

    /// Returns the soft-delete condition that `rule` defines on `column`.
    fn plan_soft_delete(
        &self,
        table: &Table,
        (column, kind): &PlannedColumn,
        rule: &DeletedWhen,
    ) -> Result<SoftDelete> {
        use LogicalTypeKind::*;
        let values: Vec<&str> = rule.equals.iter().map(|value| value.as_str()).collect();
        let parse_numbers = || {
            values
                .iter()
                .map(|value| value.parse().ok())
                .collect::<Option<_>>()
        };
        let condition = match (kind, &values[..]) {
            (Some(Boolean), [] | ["true" | "1"]) => Some(DeleteCondition::Is(true)),
            (Some(Boolean), ["false" | "0"]) => Some(DeleteCondition::Is(false)),
            (Some(Int8 | Int16 | Int32 | Int64 | Decimal), [] | ["true"]) => {
                Some(DeleteCondition::NotZero)
            }
            (Some(Int8 | Int16 | Int32 | Int64 | Decimal), ["false"]) => {
                Some(DeleteCondition::Numbers(vec![0]))
            }
            (Some(Int8 | Int16 | Int32 | Int64 | Decimal), _) => {
                parse_numbers().map(DeleteCondition::Numbers)
            }
            (_, []) if column.time_encoding.is_some() || *kind == Some(Date) => {
                Some(DeleteCondition::NotNull)
            }
            (Some(Text), [_, ..]) => Some(DeleteCondition::Texts(
                values.iter().map(|&value| value.to_owned()).collect(),
            )),
            _ => None,
        };
        let name = &rule.column;
        condition.map(|condition| SoftDelete { column: Arc::clone(column), condition }).ok_or_else(|| {
            let message = format!("`deleted_when` does not define which values of column {}.{name} ({}) mark a row as deleted", table.id, column.sql_type);
            self.config.build_error(name.line, message).with_hint(format!(
                "for text or a number, write `deleted_when: {{ column: {name}, equals: VALUES }}`; a boolean, date or timestamp column needs no `equals`"
            ))
        })
    }

    /// Returns whether `latest: table` applies. A rule that does not name the table is ignored if
    /// the table's key does not support a current table.
    fn needs_current_table(&self, plan: &TablePlan, rules: &ResolvedRules) -> Result<bool> {
        let setting = rules
            .iter_by_precedence()
            .find_map(|layer| Some((layer.rules.latest.as_ref()?, layer.is_exact_name)));
        let Some((latest, by_name)) = setting.filter(|(latest, _)| latest.value == Latest::Table)
        else {
            return Ok(false);
        };
        let requirement = match self.target.triggers {
            false => format!("triggers, which {} does not support", self.target.name),
            true if plan.latest_row_strategy.uses_key_index() => return Ok(true),
            true if !by_name => return Ok(false),
            true if plan
                .key
                .iter()
                .any(|column| !column.not_null && column.is_required()) =>
            {
                format!(
                    "a key on NOT NULL columns, but existing history rows of {} may have NULL key values",
                    plan.source
                )
            }
            true => format!(
                "a key on NOT NULL columns, which table {} does not have",
                plan.source
            ),
        };
        Err(self
            .config
            .build_error(latest.line, format!("`latest: table` needs {requirement}")))
    }

    /// Returns the optional views and functions that `rules` request and the table supports.
    fn select_views(
        &self,
        table: &Table,
        plan: &TablePlan,
        rules: &ResolvedRules,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Views> {
        let mut views = Views::default();
        for name in rules
            .get(|rules| rules.views.as_ref())
            .iter()
            .flat_map(|list| list.iter())
        {
            match &*name.trim().to_lowercase().replace('-', "_") {
                "latest" => {}
                "versions" => views.versions = true,
                "as_of" | "changes" if !self.target.table_functions => {
                    let message = format!(
                        "{} has no table functions, so `{name}` in `views` is not created",
                        self.target.name
                    );
                    let warning = (self.config.build_diagnostic(
                        DiagnosticCode::NoTableFunctions,
                        name.line,
                        message,
                    ))
                    .with_hint("`lastrow query` prints the same query");
                    warnings.push(warning);
                }
                "as_of" => views.as_of = true,
                "changes" => views.changes = true,
                "all" => {
                    views.versions = true;
                    (views.as_of, views.changes) =
                        (self.target.table_functions, self.target.table_functions);
                }
                _ => {
                    return Err((self
                        .config
                        .build_error(name.line, format!("unknown view `{name}` in `views`")))
                    .with_hint("choose from latest, versions, as_of, changes and all"));
                }
            }
        }
        if plan.key.is_empty() && (views.versions || views.changes) {
            (views.versions, views.changes) = (false, false);
            let message = format!(
                "table {} has no key, so its versions view and changes function are not created",
                table.id
            );
            warnings.push(
                Diagnostic::new(DiagnosticCode::NeedsKey, message)
                    .with_location(table.location.clone())
                    .with_hint(KEY_HINT),
            );
        }
        Ok(views)
    }
}

/// Returns `preferred` if it is correct for `plan`, or else `RowNumber`, which is always correct.
pub(crate) fn select_latest_row_strategy(
    preferred: LatestRowStrategy,
    plan: &TablePlan,
) -> LatestRowStrategy {
    let can_join_on_key = !plan.key.is_empty()
        && !plan.audit_columns.versions_are_nullable
        && !plan.audit_columns.unordered_deletes
        && plan
            .key
            .iter()
            .all(|column| column.not_null && column.compare_as.is_none());
    match preferred {
        LatestRowStrategy::VersionJoin | LatestRowStrategy::Lateral if can_join_on_key => preferred,
        LatestRowStrategy::MaxJoin if can_join_on_key && plan.order.is_empty() => preferred,
        _ => LatestRowStrategy::RowNumber,
    }
}

/// Appends a warning if `table` has no key or has a nullable key column.
fn report_key_warnings(table: &Table, roles: &ColumnRoles<'_>, warnings: &mut Vec<Diagnostic>) {
    let nullable_column = roles
        .key
        .iter()
        .map(|&index| &table.columns[index])
        .find(|column| column.nullable);
    let warning = if roles.key_origin == KeyOrigin::None {
        let message = format!(
            "table {} has no key, so duplicate rows are counted; load it in snapshot mode only",
            table.id
        );
        Diagnostic::new(DiagnosticCode::NoKey, message).with_hint(KEY_HINT)
    } else if let Some(column) = nullable_column {
        let message = format!(
            "key column {}.{} is nullable, and all NULLs are treated as one key value",
            table.id, column.name
        );
        Diagnostic::new(DiagnosticCode::NullableKey, message)
            .with_hint("if several rows can have NULL in this column, choose another key")
    } else {
        return;
    };
    warnings.push(warning.with_location(table.location.clone()));
}
