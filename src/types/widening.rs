//! Selects the type of a history column whose source type has changed. It must store both the old
//! and the new values.

use std::sync::Arc;

use super::mapping;
use super::parsing::{can_store, count_digits, parse_target_type};
use crate::dialect::{LogicalType, LogicalTypeKind, Target};

/// Returns a type that stores all values of `old` and `new`, or `None` if the user must choose one.
/// `is_override` is true if `new` comes from a type override.
pub(crate) fn find_common_type(
    old: &Arc<str>,
    new: &Arc<str>,
    is_override: bool,
    target: &Target,
) -> Option<Arc<str>> {
    if old.eq_ignore_ascii_case(new) {
        return Some(old.clone());
    }
    let Some((old_type, new_type)) =
        parse_target_type(old, target).zip(parse_target_type(new, target))
    else {
        return is_override.then(|| new.clone());
    };
    match (
        is_supertype(new_type, old_type),
        is_supertype(old_type, new_type),
    ) {
        (_, true) => Some(old.clone()),
        (true, false) => Some(new.clone()),
        (false, false)
            if new_type.kind == LogicalTypeKind::Text
                && old_type.kind != LogicalTypeKind::Binary =>
        {
            Some(mapping::map_type(LogicalType::from_kind(LogicalTypeKind::Text), None, target).sql)
        }
        (false, false) => {
            let common =
                mapping::map_type(find_common_numeric_type(old_type, new_type)?, None, target);
            common.losses.is_empty().then_some(common.sql)
        }
    }
}

/// Returns whether `wide` stores every value of `narrow` with the same meaning. Conversions between
/// binary and text, or between a local timestamp and an instant, change the meaning.
fn is_supertype(wide: LogicalType, narrow: LogicalType) -> bool {
    use LogicalTypeKind::*;
    let changes_meaning = matches!(
        (narrow.kind, wide.kind),
        (Binary, Text) | (Text | Json | Xml, Binary) | (Timestamp, Instant) | (Instant, Timestamp)
    );
    !changes_meaning && can_store(wide, narrow)
}

/// Returns a numeric type that stores all values of `left` and `right`, if there is one.
fn find_common_numeric_type(left: LogicalType, right: LogicalType) -> Option<LogicalType> {
    let double = LogicalType::from_kind(LogicalTypeKind::Float64);
    let Some((left, right)) = count_digits(left).zip(count_digits(right)) else {
        return (can_store(double, left) && can_store(double, right)).then_some(double);
    };
    let scale = left.1.max(right.1);
    Some(LogicalType {
        precision: Some(left.0.max(right.0) + scale),
        scale: Some(scale),
        ..LogicalType::from_kind(LogicalTypeKind::Decimal)
    })
}
