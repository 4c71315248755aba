//! Maps a logical type to a target type, and lists the information that the mapping loses.

use std::sync::Arc;

use super::parsing::parse_target_type;
use crate::diagnostic::DiagnosticCode;
use crate::dialect::{LogicalType, LogicalTypeKind, Target, TargetType};
use crate::model::TimeEncoding;

/// The target type selected for a logical type.
#[derive(Debug, Clone)]
pub(crate) struct TypeMapping {
    /// The type as written in the target's SQL.
    pub sql: Arc<str>,
    /// The kind of the target type, if the target's dialect file lists that type.
    pub kind: Option<LogicalTypeKind>,
    /// The result of parsing `sql`.
    pub logical_type: Option<LogicalType>,
    /// The type to cast values to before comparing or sorting them.
    pub compare_as: Option<Arc<str>>,
    /// What the target type cannot store.
    pub losses: Vec<Loss>,
}

/// Information that a target type cannot store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    FractionalDigits {
        max_digits: u32,
    },
    Offset,
    YearsBefore(u32),
    /// A decimal is stored as text, which preserves its digits but not its numeric order.
    Arithmetic {
        max_precision: u32,
    },
    BaseType,
}

impl Loss {
    /// Returns a noun phrase that follows "loses".
    pub(crate) fn format_description(self) -> String {
        match self {
            Self::FractionalDigits { max_digits } => {
                format!("fractional digits beyond {max_digits}")
            }
            Self::Offset => "its UTC offset".to_owned(),
            Self::YearsBefore(year) => format!("years before {year}"),
            Self::Arithmetic { max_precision } => {
                format!("numeric order and arithmetic, having more than {max_precision} digits")
            }
            Self::BaseType => "the base type of each value".to_owned(),
        }
    }

    /// Returns the code of the warning that reports this loss.
    pub(crate) fn get_diagnostic_code(self) -> DiagnosticCode {
        match self {
            Self::FractionalDigits { .. } => DiagnosticCode::LossyPrecision,
            Self::Offset => DiagnosticCode::LossyOffset,
            Self::YearsBefore(_) => DiagnosticCode::LossyRange,
            Self::Arithmetic { .. } | Self::BaseType => DiagnosticCode::LossyType,
        }
    }

    /// Returns whether the column is already text, so that no other type would lose less.
    pub(crate) fn is_unavoidable(self) -> bool {
        matches!(self, Self::Arithmetic { .. } | Self::BaseType)
    }
}

/// Returns the target type for `logical_type`. `length` is the source length to preserve, if
/// `keep_lengths` is set.
pub(crate) fn map_type(
    mut logical_type: LogicalType,
    length: Option<u32>,
    target: &Target,
) -> TypeMapping {
    let mut losses = Vec::new();
    let length = length.filter(|_| {
        matches!(
            logical_type.kind,
            LogicalTypeKind::Text | LogicalTypeKind::Binary
        )
    });
    let target_type = loop {
        match target.find_type(logical_type.kind) {
            Some(TargetType {
                precision: Some(limit),
                ..
            }) if logical_type.kind == LogicalTypeKind::Decimal
                && logical_type.precision > Some(*limit) =>
            {
                losses.push(Loss::Arithmetic {
                    max_precision: *limit,
                });
                logical_type = LogicalType::from_kind(LogicalTypeKind::Text);
            }
            Some(target_type) => break target_type,
            None => {
                losses.extend(match logical_type.kind {
                    LogicalTypeKind::TimestampOffset => Some(Loss::Offset),
                    LogicalTypeKind::Variant => Some(Loss::BaseType),
                    _ => None,
                });
                logical_type.kind = get_fallback_kind(logical_type.kind);
            }
        }
    };
    if let Some(max_digits) = target_type
        .precision
        .filter(|&max_digits| logical_type.precision > Some(max_digits))
    {
        losses.insert(0, Loss::FractionalDigits { max_digits });
    }
    if let (Some(source_year), Some(target_year)) =
        (logical_type.first_year, target_type.first_year)
    {
        losses.extend((source_year < target_year).then_some(Loss::YearsBefore(target_year)));
    }
    let sql = render_type(target_type, logical_type, length);
    TypeMapping {
        logical_type: parse_target_type(&sql, target),
        sql: sql.into(),
        kind: Some(logical_type.kind),
        compare_as: target_type.compare_as.as_deref().map(Arc::from),
        losses,
    }
}

/// Returns the kind to try when the target has no type for `kind`.
fn get_fallback_kind(kind: LogicalTypeKind) -> LogicalTypeKind {
    match kind {
        LogicalTypeKind::Int8 => LogicalTypeKind::Int16,
        LogicalTypeKind::Int16 => LogicalTypeKind::Int32,
        LogicalTypeKind::Int32 => LogicalTypeKind::Int64,
        LogicalTypeKind::Float32 => LogicalTypeKind::Float64,
        LogicalTypeKind::TimestampOffset => LogicalTypeKind::Instant,
        LogicalTypeKind::Date | LogicalTypeKind::Instant => LogicalTypeKind::Timestamp,
        _ => LogicalTypeKind::Text,
    }
}

/// Returns the SQL of `target_type` with its length, precision and scale substituted.
fn render_type(target_type: &TargetType, logical_type: LogicalType, length: Option<u32>) -> String {
    let is_valid_length =
        |length: &u32| *length > 0 && target_type.max_length.is_none_or(|limit| *length <= limit);
    if let (Some(sized), Some(length)) = (&target_type.sized, length.filter(is_valid_length)) {
        return sized.replace("{length}", &length.to_string());
    }
    let precision = [logical_type.precision, target_type.precision]
        .into_iter()
        .flatten()
        .min();
    (target_type
        .sql
        .replace("{precision}", &precision.unwrap_or(0).to_string()))
    .replace("{scale}", &logical_type.scale.unwrap_or(0).to_string())
}

/// Returns the type of `changed_at`. It can be a timestamp without a time zone that stores UTC.
pub(crate) fn get_instant_type(target: &Target) -> Arc<str> {
    map_type(
        LogicalType::from_kind(LogicalTypeKind::Instant),
        None,
        target,
    )
    .sql
}

/// Returns how a timestamp of kind `source` is encoded in a column of kind `stored`, or `None` if
/// `source` is not a timestamp or `stored` cannot encode one.
pub(crate) fn get_time_encoding(
    source: LogicalTypeKind,
    stored: LogicalTypeKind,
    target: &Target,
) -> Option<TimeEncoding> {
    if !matches!(
        source,
        LogicalTypeKind::Timestamp | LogicalTypeKind::Instant | LogicalTypeKind::TimestampOffset
    ) {
        return None;
    }
    match stored {
        LogicalTypeKind::Timestamp if target.find_type(LogicalTypeKind::Instant).is_some() => {
            Some(TimeEncoding::LocalTimestamp)
        }
        LogicalTypeKind::Timestamp
        | LogicalTypeKind::Instant
        | LogicalTypeKind::TimestampOffset => Some(TimeEncoding::Instant),
        LogicalTypeKind::Text if source == LogicalTypeKind::TimestampOffset => {
            Some(TimeEncoding::TextWithOffset)
        }
        LogicalTypeKind::Text => Some(TimeEncoding::Text),
        _ => None,
    }
}

/// Returns the type to cast values of type `sql` to before comparing them, or `None` if they need
/// no cast. An unknown type is cast to text, because it may not support ordering.
pub(crate) fn get_comparison_type(sql: &str, target: &Target) -> Option<Arc<str>> {
    match parse_target_type(sql, target).and_then(|stored| target.find_type(stored.kind)) {
        Some(target_type) => target_type.compare_as.as_deref().map(Arc::from),
        None => Some(map_type(LogicalType::from_kind(LogicalTypeKind::Text), None, target).sql),
    }
}
