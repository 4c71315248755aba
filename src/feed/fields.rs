//! Plans how each column's value is parsed from the fields of a line.
//!
//! An invalid cast fails the query on some engines, and rounds or overflows on others. A regular expression
//! therefore validates each field, identically on every engine.

use serde::Serialize;

use super::FEED_DIALECT;
use super::time_format::TimeFormat;
use crate::catalog::SourceType;
use crate::config::{Config, Feed, FeedColumn, UrlPart};
use crate::diagnostic::Result;
use crate::dialect::{LogicalType, LogicalTypeKind};
use crate::model::{ColumnPlan, TablePlan, TimeEncoding};

const MAX_DECIMAL_PRECISION: u32 = 38;
const MAX_TIMESTAMP_PRECISION: u32 = 9;

/// Matches a valid calendar date, from the year 1.
const DATE_PATTERN: &str = "(?:(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])-\
    (?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)\
    |(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)-02-29)";
const TIME_PATTERN: &str = "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]";
const OFFSET_PATTERN: &str = "(?: ?(?:Z|[+-](?:(?:0[0-9]|1[0-3])(?::?[0-5][0-9])?|14(?::?00)?)))?";
/// Matches only numbers that neither overflow nor underflow a double.
const DOUBLE_PATTERN: &str = "[+-]?(?:[0-9]{1,40}(?:[.][0-9]{1,40})?|[.][0-9]{1,40})\
    (?:[eE][+-]?(?:[01]?[0-9]{1,2}|2[0-5][0-9]))?";

/// How one column's value is extracted from a field, validated and cast.
#[derive(Debug, Clone, Serialize)]
pub struct FieldParser {
    /// The 1-based index of the field.
    pub field: usize,
    pub part: Option<UrlPart>,
    pub format: Option<TimeFormat>,
    pub cast: Cast,
    /// The reject reason for an invalid value, or `None` if every text is valid.
    pub if_invalid: Option<String>,
    /// The reject reason for a missing value, or `None` if the column is optional.
    pub if_missing: Option<String>,
}

/// The conversion of a field's text to the column's type. `pattern` matches the valid texts.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cast {
    Text,
    Boolean,
    /// A number of at most `safe_length` characters is always between `min` and `max`.
    Integer {
        #[serde(rename = "least")]
        min: i64,
        #[serde(rename = "most")]
        max: i64,
        safe_length: u32,
    },
    /// A direct SQL `CAST`.
    #[serde(rename = "plain")]
    Direct {
        pattern: String,
    },
    Timestamp {
        pattern: String,
    },
    Instant {
        pattern: String,
    },
}

/// Returns the canonical type of `column`, or the reason that a feed does not support it.
pub(super) fn parse_column_type(column: &FeedColumn) -> std::result::Result<SourceType, String> {
    let declared_type: SourceType = column.type_name.as_deref().unwrap_or("text").parse()?;
    let (has_parameters, is_unsigned) =
        (!declared_type.parameters.is_empty(), declared_type.unsigned);
    let mut canonical = FEED_DIALECT.canonicalize_type(declared_type.clone());
    if canonical.name == "decimal" && declared_type.parameters.len() == 1 {
        canonical.parameters[1] = "0".to_owned();
    }
    let Some(logical_type) = FEED_DIALECT
        .get_logical_type(&canonical)
        .filter(|_| !is_unsigned)
    else {
        let mut type_names: Vec<_> = FEED_DIALECT.iter_type_names().collect();
        type_names.sort_unstable();
        return Err(format!(
            "unknown type `{declared_type}`, expected one of {}",
            type_names.join(", ")
        ));
    };
    match (
        logical_type.kind,
        logical_type.precision,
        logical_type.scale,
    ) {
        (LogicalTypeKind::Decimal, Some(digits @ 1..=MAX_DECIMAL_PRECISION), Some(scale))
            if scale <= digits => {}
        (LogicalTypeKind::Decimal, ..) => {
            return Err(format!(
                "invalid type `{declared_type}`: expected a precision of 1 to {MAX_DECIMAL_PRECISION} digits and a scale of at most the precision, as in decimal(12,2)"
            ));
        }
        (LogicalTypeKind::Timestamp | LogicalTypeKind::Instant, None | Some(10..), _)
            if has_parameters =>
        {
            return Err(format!(
                "invalid type `{declared_type}`: expected a fractional-second precision of 0 to {MAX_TIMESTAMP_PRECISION} digits, as in timestamp(3)"
            ));
        }
        _ => {}
    }
    Ok(canonical)
}

/// Returns whether each field of `feed` is text, and a parser for each column of `table`.
pub(super) fn plan_fields(
    feed: &Feed,
    table: &TablePlan,
    config: &Config,
) -> Result<(Vec<bool>, Vec<FieldParser>)> {
    let fields: Vec<_> = (feed.columns.iter())
        .filter(|(_, column)| column.from.is_none())
        .collect();
    let mut parsers = Vec::new();
    for column_plan in &table.columns {
        let (name, column) = &feed.columns[column_plan
            .source_index
            .expect("a feed declares each column")];
        let field_name = column.from.as_ref().unwrap_or(name);
        let exact_index = fields.iter().position(|(field, _)| **field == *field_name);
        let parser = exact_index
            .or_else(|| (fields.iter()).position(|(field, _)| field.eq_ignore_ascii_case(field_name)))
            .ok_or_else(|| format!("`from` is `{field_name}`, expected the name of a column that is a field of the file"))
            .and_then(|index| build_field_parser(index + 1, column, column_plan));
        parsers.push(
            parser.map_err(|cause| config.build_error(name.line, format!("{name}: {cause}")))?,
        );
    }
    let is_text = |column| get_logical_type(column).kind == LogicalTypeKind::Text;
    let text_fields = fields.iter().map(|(_, column)| is_text(column));
    Ok((text_fields.collect(), parsers))
}

fn get_logical_type(column: &FeedColumn) -> LogicalType {
    let logical_type = parse_column_type(column)
        .ok()
        .and_then(|source_type| FEED_DIALECT.get_logical_type(&source_type));
    logical_type.expect("the types were checked by `declare_tables`")
}

fn build_field_parser(
    field: usize,
    column: &FeedColumn,
    column_plan: &ColumnPlan,
) -> std::result::Result<FieldParser, String> {
    let logical_type = get_logical_type(column);
    if column.part.is_some()
        && (column.from.is_none() || logical_type.kind != LogicalTypeKind::Text)
    {
        return Err(
            "`part` requires type `text` and `from`, the name of the column that contains the URL"
                .into(),
        );
    }
    let mut expected = parse_column_type(column)?.to_string();
    expected.extend(column.format.iter().map(|format| format!(" as {format}")));
    let name = &column_plan.view_column_name;
    Ok(FieldParser {
        field,
        part: column.part,
        format: (column.format.as_ref())
            .map(|format| TimeFormat::parse(format, logical_type.kind))
            .transpose()?,
        cast: build_cast(logical_type, column_plan),
        if_invalid: (logical_type.kind != LogicalTypeKind::Text)
            .then(|| format!("{name} is not a valid {expected}")),
        if_missing: (column.required || column_plan.is_key).then(|| format!("{name} is missing")),
    })
}

fn build_cast(logical_type: LogicalType, column_plan: &ColumnPlan) -> Cast {
    let build_integer_cast = |min: i64, max: i64| Cast::Integer {
        min,
        max,
        safe_length: max.ilog10(),
    };
    let (precision, scale) = (
        logical_type.precision.unwrap_or(0),
        logical_type.scale.unwrap_or(0),
    );
    // Digits beyond `digits` would be lost, so only trailing zeros are accepted there.
    let build_fraction_pattern = |digits: u32, max_zeros: u32| match digits {
        0 => format!("[.]0{{1,{max_zeros}}}"),
        _ => format!("[.][0-9]{{1,{digits}}}0{{0,{max_zeros}}}"),
    };
    let build_timestamp_pattern = || {
        let fraction = build_fraction_pattern(precision, MAX_TIMESTAMP_PRECISION - precision);
        format!("{DATE_PATTERN}[ T]{TIME_PATTERN}(?:{fraction})?")
    };
    let anchor_pattern = |pattern: &str| format!("^{pattern}$");
    match logical_type.kind {
        LogicalTypeKind::Boolean => Cast::Boolean,
        LogicalTypeKind::Int16 => build_integer_cast(i16::MIN.into(), i16::MAX.into()),
        LogicalTypeKind::Int32 => build_integer_cast(i32::MIN.into(), i32::MAX.into()),
        LogicalTypeKind::Int64 => build_integer_cast(i64::MIN, i64::MAX),
        LogicalTypeKind::Decimal => {
            let fraction = build_fraction_pattern(scale, 12);
            let integer_part = match precision - scale {
                0 => "0+".to_owned(),
                digits => format!("0*[0-9]{{1,{digits}}}"),
            };
            let pattern = anchor_pattern(&format!(
                "[+-]?(?:{integer_part}(?:{fraction})?|{fraction})"
            ));
            Cast::Direct { pattern }
        }
        LogicalTypeKind::Float64 => Cast::Direct {
            pattern: anchor_pattern(DOUBLE_PATTERN),
        },
        LogicalTypeKind::Date => Cast::Direct {
            pattern: anchor_pattern(DATE_PATTERN),
        },
        LogicalTypeKind::Instant if column_plan.time_encoding != Some(TimeEncoding::Text) => {
            Cast::Instant {
                pattern: anchor_pattern(&(build_timestamp_pattern() + OFFSET_PATTERN)),
            }
        }
        LogicalTypeKind::Instant => Cast::Timestamp {
            pattern: anchor_pattern(&(build_timestamp_pattern() + OFFSET_PATTERN)),
        },
        LogicalTypeKind::Timestamp => Cast::Timestamp {
            pattern: anchor_pattern(&build_timestamp_pattern()),
        },
        _ => Cast::Text,
    }
}
