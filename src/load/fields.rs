//! Describes how a job transfers one column from the source to the target.

use std::sync::Arc;

use super::type_checks::TypeCheck;
use crate::catalog::{Column, SourceType};
use crate::dialect::{LogicalType, LogicalTypeKind, SourceDialect};
use crate::model::ColumnPlan;

/// The length of a timestamp without fractional seconds: `2024-05-04 10:00:00`.
const TIMESTAMP_LENGTH: u32 = 19;
/// The length of a time without fractional seconds: `10:00:00`.
const TIME_LENGTH: u32 = 8;

/// One column of a load job, with its source and target types.
#[derive(Debug, Clone)]
pub struct Field {
    pub column: Arc<ColumnPlan>,
    pub source_name: String,
    pub source_type: SourceType,
    /// The logical kind of the source type. An unknown type is treated as text.
    pub source_kind: LogicalTypeKind,
    /// The logical kind of the target type, if the dialect file lists the type.
    pub target_kind: Option<LogicalTypeKind>,
    pub is_hashed: bool,
    /// Whether the extracted value can be NULL. A zero date is, even in a NOT NULL column.
    pub can_be_null: bool,
    /// Whether the target type has a maximum length, to which a cast would truncate values.
    pub has_max_length: bool,
    /// The number of characters of a time value to keep. Rounding instead could overflow to the
    /// year 10000.
    pub truncated_length: Option<u32>,
    /// The run-time check of the source column's type, if there is one.
    pub type_check: Option<TypeCheck>,
}

impl Field {
    /// Returns the field that loads `source` into `column`.
    pub(super) fn new(
        column: &Arc<ColumnPlan>,
        source: &Column,
        dialect: &'static SourceDialect,
    ) -> Self {
        let (is_hashed, target) = (column.is_hashed, column.logical_type);
        let logical_type = dialect
            .get_logical_type(&source.source_type)
            .unwrap_or(LogicalType::from_kind(LogicalTypeKind::Text));
        let has_date = matches!(
            logical_type.kind,
            LogicalTypeKind::Date | LogicalTypeKind::Timestamp | LogicalTypeKind::Instant
        );
        Self {
            column: Arc::clone(column),
            source_name: source.name.clone(),
            source_type: source.source_type.clone(),
            source_kind: logical_type.kind,
            target_kind: target.map(|target| target.kind),
            is_hashed,
            can_be_null: !column.not_null && (source.nullable || has_date),
            has_max_length: target.is_some_and(|target| {
                target.kind == LogicalTypeKind::Text && target.length.is_some()
            }),
            truncated_length: target
                .filter(|_| !is_hashed)
                .and_then(|target| compute_truncated_length(logical_type, target)),
            type_check: (dialect.find_type_family(&source.source_type))
                .map(|types| TypeCheck::new(types, logical_type, target)),
        }
    }

    /// Returns whether a date is transferred as a temporal value, not as the source's display text.
    pub fn is_read_as_time(&self) -> bool {
        !self.is_hashed
            && !matches!(
                self.target_kind,
                Some(LogicalTypeKind::Text | LogicalTypeKind::Binary)
            )
    }

    /// Returns whether the value's text needs an explicit UTC offset.
    pub fn needs_utc_offset(&self) -> bool {
        self.target_kind == Some(LogicalTypeKind::Instant)
            && matches!(
                self.source_kind,
                LogicalTypeKind::Timestamp
                    | LogicalTypeKind::Instant
                    | LogicalTypeKind::TimestampOffset
            )
    }
}

/// Returns the text length of a time value at the precision of `target`, or `None` if `source` has
/// no more fractional digits than that.
fn compute_truncated_length(source: LogicalType, target: LogicalType) -> Option<u32> {
    let base_length = match (source.kind, target.kind) {
        (
            LogicalTypeKind::Timestamp
            | LogicalTypeKind::Instant
            | LogicalTypeKind::TimestampOffset,
            LogicalTypeKind::Timestamp | LogicalTypeKind::Instant,
        ) => TIMESTAMP_LENGTH,
        (LogicalTypeKind::Time, LogicalTypeKind::Time) => TIME_LENGTH,
        _ => return None,
    };
    let precision = target
        .precision
        .filter(|&precision| Some(precision) < source.precision)?;
    Some(base_length + precision + u32::from(precision > 0))
}
