//! Chooses between a snapshot, an incremental load and change data capture.

use std::collections::BTreeMap;

use serde::Serialize;

use super::fields::Field;
use crate::catalog::{Column, SourceKind, Table};
use crate::config::{Config, Load, LoadMode, Located};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LogicalTypeKind, SourceDialect};
use crate::model::{KEY_HINT, TablePlan};
use crate::rules::ResolvedRules;
use crate::rules::pattern::find_column;

/// The default overlap of a timestamp watermark. It also covers the hour that repeats when daylight
/// saving time ends.
pub(crate) const DEFAULT_OVERLAP_SECONDS: u32 = 3600;
/// The default overlap of an integer watermark.
pub(crate) const DEFAULT_OVERLAP_IDS: u32 = 1000;

/// How a job finds the rows to load.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LoadStrategy {
    /// Reads the whole table.
    Snapshot,
    /// Reads the rows from the saved watermark onwards.
    Incremental {
        /// The watermark column's name in the source.
        column: String,
        counter: WatermarkType,
        can_be_null: bool,
        /// The range below the watermark that is read again, in seconds or ids.
        overlap: u32,
        /// Whether each load also compares keys to detect deletes.
        sweeps: bool,
    },
    /// Reads SQL Server's change tables.
    Cdc,
}

/// The type of an incremental load's watermark column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WatermarkType {
    WallClock,
    Instant,
    Id,
    Rowversion,
}

impl LoadStrategy {
    /// Returns the strategy's name, as in the `load.mode` setting.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Snapshot => "snapshot",
            Self::Incremental { .. } => "incremental",
            Self::Cdc => "cdc",
        }
    }
}

/// Whether any table has each column that a `load` rule names, keyed by config line and column
/// name.
#[derive(Default)]
pub(super) struct ColumnUsage(BTreeMap<(Option<u64>, String), bool>);

impl ColumnUsage {
    /// Fails if a `load` rule names a column that no table has.
    pub(super) fn check_all_matched(self, config: &Config) -> Result<()> {
        match self.0.into_iter().find(|(_, is_found)| !is_found) {
            Some(((line, name), _)) => Err(config.build_diagnostic(
                DiagnosticCode::UnmatchedRule,
                line,
                format!("`{name}` in `load` matches no column"),
            )),
            None => Ok(()),
        }
    }
}

/// The inputs for selecting one table's load strategy.
pub(super) struct StrategySelector<'a> {
    pub kind: SourceKind,
    pub source: &'a Table,
    pub table: &'a TablePlan,
    pub fields: &'a [Field],
    pub config: &'a Config,
}

impl StrategySelector<'_> {
    /// Returns the strategy of the highest-precedence `load` rule that applies. A rule for several
    /// tables skips those that have no key or lack its column; a rule that names this table fails.
    pub(super) fn select_strategy(
        &self,
        rules: &ResolvedRules,
        column_usage: &mut ColumnUsage,
    ) -> Result<LoadStrategy> {
        for layer in rules.iter_by_precedence() {
            let Some(load) = &layer.rules.load else {
                continue;
            };
            let column = self.find_watermark_column(load);
            if let Some(name) = &load.column {
                *column_usage.0.entry((load.line, name.clone())).or_default() |= column.is_some();
            }
            let (reason, hint) = match (load.mode, column) {
                (LoadMode::Snapshot, _) => break,
                _ if self.table.key.is_empty() => (
                    "has no key, which incremental and CDC loads require".to_owned(),
                    KEY_HINT,
                ),
                (LoadMode::Cdc, _) => return self.plan_cdc(load),
                (LoadMode::Incremental, Some(column)) => {
                    return self.plan_incremental(load, column);
                }
                (LoadMode::Incremental, None) => (
                    format!(
                        "has no watermark column {}for an incremental load",
                        load.column
                            .as_ref()
                            .map_or_default(|name| format!("`{name}` "))
                    ),
                    "name a modification timestamp, a rowversion or an increasing id: `load: { mode: incremental, column: NAME }`",
                ),
            };
            if layer.is_exact_name {
                return Err(self.build_error(load, &reason).with_hint(hint));
            }
        }
        Ok(LoadStrategy::Snapshot)
    }

    /// Returns the column that `load` names, else the rowversion column, else the first `order_by`
    /// column.
    fn find_watermark_column(&self, load: &Load) -> Option<&Column> {
        let columns = &self.source.columns;
        let index = match &load.column {
            Some(name) => find_column(self.source, name),
            None => (columns.iter().position(is_rowversion))
                .or_else(|| self.table.order.first()?.source_index),
        };
        Some(&columns[index?])
    }

    fn plan_incremental(&self, load: &Located<Load>, column: &Column) -> Result<LoadStrategy> {
        let Column {
            name, source_type, ..
        } = column;
        // The watermark is saved in the warehouse in clear text, so its column must not be
        // protected.
        let is_unprotected = |field: &Field| field.source_name == *name && !field.is_hashed;
        if !is_rowversion(column) && !self.fields.iter().any(is_unprotected) {
            return Err(self.build_error(
                load,
                &format!("cannot use column {name} as its watermark, because the column is excluded or hashed"),
            ));
        }
        let logical_type = SourceDialect::from_kind(self.kind).get_logical_type(source_type);
        let (watermark_type, overlap) =
            match logical_type.map(|logical_type| (logical_type.kind, logical_type.scale)) {
                _ if is_rowversion(column) => (WatermarkType::Rowversion, 0),
                Some((LogicalTypeKind::Date | LogicalTypeKind::Timestamp, _)) => {
                    (WatermarkType::WallClock, DEFAULT_OVERLAP_SECONDS)
                }
                Some((LogicalTypeKind::Instant | LogicalTypeKind::TimestampOffset, _)) => {
                    (WatermarkType::Instant, DEFAULT_OVERLAP_SECONDS)
                }
                Some(
                    (
                        LogicalTypeKind::Int8
                        | LogicalTypeKind::Int16
                        | LogicalTypeKind::Int32
                        | LogicalTypeKind::Int64,
                        _,
                    )
                    | (LogicalTypeKind::Decimal, Some(0)),
                ) => (WatermarkType::Id, DEFAULT_OVERLAP_IDS),
                _ => {
                    let reason =
                        format!("cannot use column {name} of type {source_type} as its watermark");
                    return Err(self
                        .build_error(load, &reason)
                        .with_hint("name a date, timestamp, rowversion or integer column"));
                }
            };
        Ok(LoadStrategy::Incremental {
            column: name.clone(),
            counter: watermark_type,
            can_be_null: column.nullable,
            overlap: load.overlap.unwrap_or(overlap),
            sweeps: load.detects_deletes,
        })
    }

    fn plan_cdc(&self, load: &Located<Load>) -> Result<LoadStrategy> {
        if !SourceDialect::from_kind(self.kind)
            .loading
            .has_change_tables
        {
            let reason = format!(
                "is in {}, but `cdc` requires SQL Server's change tables",
                self.kind
            );
            return Err(self
                .build_error(load, &reason)
                .with_hint("use `incremental` or `snapshot`"));
        }
        let position = self
            .table
            .position_column
            .as_ref()
            .filter(|_| self.table.order.len() == 1);
        if !position.is_some_and(|position| {
            (position.logical_type)
                .is_some_and(|stored| (stored.precision, stored.scale) == (Some(38), Some(0)))
        }) {
            return Err(self.build_error(load, "must be ordered only by source_position, stored as a 38-digit decimal, to be loaded by `cdc`")
                .with_hint("leave its `order_by` and the type of source_position unset"));
        }
        let mut columns = self
            .table
            .columns
            .iter()
            .filter_map(|column| Some(&self.source.columns[column.source_index?]));
        match columns.find(|column| column.computed) {
            Some(Column { name, .. }) => Err(self
                .build_error(
                    load,
                    &format!(
                        "has the computed column {name}, which is always NULL in a change table"
                    ),
                )
                .with_hint("add it to `exclude_columns`, or use `incremental` or `snapshot`")),
            None => Ok(LoadStrategy::Cdc),
        }
    }

    fn build_error(&self, load: &Located<Load>, reason: &str) -> Diagnostic {
        self.config
            .build_error(load.line, format!("table {} {reason}", self.source.id))
    }
}

fn is_rowversion(column: &Column) -> bool {
    column.source_type.name == "rowversion"
}
