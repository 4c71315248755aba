//! The types that a job's source columns must have at run time. A column that has drifted to
//! another type would be rounded or misread without an error.

use crate::dialect::{LogicalType, LogicalTypeKind};

/// The source types that a job can read from a column without losing data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TypeCheck {
    /// The names of the compatible source types.
    pub allowed_types: &'static [String],
    /// The maximum number of fractional digits, or of bits for a boolean.
    pub max_digits: Option<u32>,
    /// Whether the column is read as a boolean.
    pub is_boolean: bool,
}

impl TypeCheck {
    /// Returns the check for a column of type `source` that is stored as `target`.
    pub(super) fn new(
        types: &'static [String],
        source: LogicalType,
        target: Option<LogicalType>,
    ) -> Self {
        let is_boolean = source.kind == LogicalTypeKind::Boolean;
        let digits = match is_boolean {
            true => Some(1),
            // The history column may store more digits than the source column has.
            false => get_fractional_digits(source).map(|source_digits| {
                source_digits.max(target.and_then(get_fractional_digits).unwrap_or(0))
            }),
        };
        Self {
            allowed_types: types,
            max_digits: digits,
            is_boolean,
        }
    }
}

fn get_fractional_digits(logical_type: LogicalType) -> Option<u32> {
    match logical_type.kind {
        LogicalTypeKind::Int8
        | LogicalTypeKind::Int16
        | LogicalTypeKind::Int32
        | LogicalTypeKind::Int64 => Some(0),
        LogicalTypeKind::Decimal => logical_type.scale,
        LogicalTypeKind::Time
        | LogicalTypeKind::Duration
        | LogicalTypeKind::Timestamp
        | LogicalTypeKind::Instant
        | LogicalTypeKind::TimestampOffset => logical_type.precision,
        _ => None,
    }
}
