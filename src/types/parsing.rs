//! Parses target types, and checks whether one type can store every value of another.

use crate::dialect::{LogicalType, LogicalTypeKind, Target};

/// An upper bound on the length of a number, timestamp or UUID as text, in characters.
const MAX_SCALAR_LENGTH: u32 = 70;

/// An upper bound on the digits before or after the decimal point in a float's shortest decimal
/// form.
const MAX_FLOAT_DIGITS: u32 = 341;

/// Returns whether `sql` has the syntax of a type name, and so cannot inject other SQL.
pub(crate) fn is_type_name(sql: &str) -> bool {
    let mut depth = 0;
    let is_well_formed = sql.chars().all(|character| {
        match character {
            '(' | '<' | '[' => depth += 1,
            ')' | '>' | ']' => depth -= 1,
            ',' | ':' => return depth > 0,
            _ => return character.is_ascii_alphanumeric() || " _.".contains(character),
        }
        depth >= 0
    });
    is_well_formed && depth == 0 && sql.starts_with(|first: char| first.is_ascii_alphabetic())
}

/// Returns the logical type of the target type `sql`, or `None` if the dialect file of `target`
/// does not list it.
pub(crate) fn parse_target_type(sql: &str, target: &Target) -> Option<LogicalType> {
    let (name, parameters) = split_type(sql);
    target.types.iter().find_map(|(&kind, target_type)| {
        let target_type = target_type.as_ref()?;
        let mut aliases = [&target_type.sql]
            .into_iter()
            .chain(&target_type.sized)
            .chain(&target_type.aliases);
        aliases.any(|alias| split_type(alias).0 == name).then(|| {
            let first_parameter = parameters.first().copied();
            let logical_type = LogicalType {
                first_year: target_type.first_year,
                ..LogicalType::from_kind(kind)
            };
            match kind {
                LogicalTypeKind::Text | LogicalTypeKind::Binary => LogicalType {
                    length: first_parameter,
                    ..logical_type
                },
                LogicalTypeKind::Decimal => {
                    let declared = first_parameter
                        .map(|precision| (precision, parameters.get(1).copied().unwrap_or(0)));
                    let (precision, scale) = declared.or(target_type.default_digits).unzip();
                    LogicalType {
                        precision,
                        scale,
                        ..logical_type
                    }
                }
                _ => LogicalType {
                    precision: first_parameter.or(target_type.precision),
                    ..logical_type
                },
            }
        })
    })
}

/// Returns the lowercase name and the numeric parameters of `sql`. For `timestamp(3) with time
/// zone`, they are `timestamp with time zone` and `[3]`.
fn split_type(sql: &str) -> (String, Vec<u32>) {
    let (head, rest) = sql.split_once('(').unwrap_or((sql, ""));
    let (parameter_list, tail) = rest.split_once(')').unwrap_or((rest, ""));
    let words = head.split_whitespace().chain(tail.split_whitespace());
    let parameters = parameter_list
        .split(',')
        .filter_map(|number| number.trim().parse().ok());
    (
        crate::text::join_strings(words, " ").to_lowercase(),
        parameters.collect(),
    )
}

/// Returns whether `stored` can store every value of `source` without loss.
pub(crate) fn can_store(stored: LogicalType, source: LogicalType) -> bool {
    use LogicalTypeKind::*;
    let allows_length = |required: Option<u32>| {
        stored
            .length
            .is_none_or(|limit| required.is_some_and(|length| length <= limit))
    };
    let covers_range = stored
        .precision
        .is_none_or(|limit| source.precision <= Some(limit))
        && stored
            .first_year
            .is_none_or(|year| source.first_year >= Some(year));
    match (source.kind, stored.kind) {
        (Text, Text) | (Binary, Binary) => allows_length(source.length),
        (Binary, Text) => allows_length(source.length.map(|bytes| bytes.saturating_mul(2))),
        (Json | Xml | Variant, Text) => allows_length(None),
        (Text | Json | Xml, Binary) => {
            allows_length(source.length.map(|characters| characters.saturating_mul(4)))
        }
        (Uuid, Text) => allows_length(Some(36)),
        (_, Text) => allows_length(Some(MAX_SCALAR_LENGTH)),
        (Boolean | Int8 | Int16 | Int32 | Int64, Int8 | Int16 | Int32 | Int64) => {
            source.kind <= stored.kind
        }
        (_, Int8 | Int16 | Int32 | Int64) => {
            matches!((count_digits(source), count_digits(stored)), (Some((required, 0)), Some((limit, _))) if required < limit)
        }
        (Float32 | Float64, Decimal) => count_digits(stored)
            .is_some_and(|(integer_digits, scale)| integer_digits.min(scale) >= MAX_FLOAT_DIGITS),
        (_, Decimal) => matches!(
            (count_digits(source), count_digits(stored)),
            (Some(required), Some(limit)) if required.0 <= limit.0 && required.1 <= limit.1
        ),
        (Boolean | Int8 | Int16, Float32) | (Boolean | Int8 | Int16 | Int32 | Float32, Float64) => {
            true
        }
        (Time, Duration) | (Date | Instant, Timestamp) | (Timestamp, Instant) => covers_range,
        (source, stored) => source == stored && covers_range,
    }
}

/// Returns the digit counts before and after the decimal point, or `None` if `number` is not an
/// exact numeric type with a known precision.
pub(crate) fn count_digits(number: LogicalType) -> Option<(u32, u32)> {
    Some(match number.kind {
        LogicalTypeKind::Boolean => (1, 0),
        LogicalTypeKind::Int8 => (3, 0),
        LogicalTypeKind::Int16 => (5, 0),
        LogicalTypeKind::Int32 => (10, 0),
        LogicalTypeKind::Int64 => (19, 0),
        LogicalTypeKind::Decimal => (
            number.precision?.saturating_sub(number.scale?),
            number.scale?,
        ),
        _ => return None,
    })
}
