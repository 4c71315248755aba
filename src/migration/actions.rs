//! Decides which statements alter a history table, and how each column's values are converted.

use serde::Serialize;

use crate::dialect::LogicalTypeKind;
use crate::diff::{Alteration, ColumnPair};
use crate::model::TablePlan;

/// One group of statements of `change_history.sql`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum HistoryAction {
    Copy,
    Alter,
    UpdateComments,
    DeleteMetadataRow,
}

/// Returns the actions that give the history table of `change` the plan `after`, in order.
pub(super) fn list_history_actions(change: &Alteration, after: &TablePlan) -> Vec<HistoryAction> {
    let column_action = match change.is_copied {
        true => HistoryAction::Copy,
        false => HistoryAction::Alter,
    };
    let mut actions = vec![column_action, HistoryAction::UpdateComments];
    if change.is_moved || change.before.format_key_list() != after.format_key_list() {
        actions.push(HistoryAction::DeleteMetadataRow);
    }
    actions
}

/// The expression that converts a column's values to its new type.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Conversion {
    /// Through the integers 0 and 1.
    FromBoolean,
    /// Through text with every digit, which a direct cast would round.
    ThroughText,
    Cast,
    Identity,
}

/// Returns the conversion from the old column of `pair` to the new one.
pub(super) fn select_conversion(pair: &ColumnPair) -> Conversion {
    use LogicalTypeKind::{Boolean, Decimal, Float32, Float64, Text};
    match pair.type_kinds {
        [Some(Boolean), _] => Conversion::FromBoolean,
        [Some(Decimal | Float32 | Float64), Some(Text)] if pair.is_retyped() => {
            Conversion::ThroughText
        }
        [Some(Float32 | Float64), Some(Decimal)] => Conversion::ThroughText,
        _ if pair.is_retyped() => Conversion::Cast,
        _ => Conversion::Identity,
    }
}
