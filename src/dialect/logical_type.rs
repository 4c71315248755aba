//! Logical types. Every source type maps to one, and every target maps each to a SQL type.

use serde::{Deserialize, Serialize};

/// A logical type without its length, precision or scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogicalTypeKind {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Decimal,
    Float32,
    Float64,
    Text,
    Binary,
    Date,
    /// A time of day.
    Time,
    /// A signed interval of hours, minutes and seconds.
    Duration,
    /// A date and time without a time zone.
    Timestamp,
    /// A point in time.
    Instant,
    /// A point in time and its original UTC offset.
    TimestampOffset,
    Uuid,
    Json,
    Xml,
    /// A dynamically typed value, such as `sql_variant`.
    Variant,
}

/// A logical type with the limits of its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LogicalType {
    /// The type without its limits.
    pub kind: LogicalTypeKind,
    /// The maximum length, in characters for text and bytes for binary. `None` is unbounded.
    pub length: Option<u32>,
    /// The total digits of a decimal, or the fractional-second digits of a time.
    pub precision: Option<u32>,
    /// The digits of a decimal after the decimal point.
    pub scale: Option<u32>,
    /// The earliest year of a date or timestamp.
    pub first_year: Option<u32>,
}

impl LogicalType {
    /// Returns the type `kind` with no limits.
    pub const fn from_kind(kind: LogicalTypeKind) -> Self {
        Self {
            kind,
            length: None,
            precision: None,
            scale: None,
            first_year: None,
        }
    }
}
