//! Plans the index on a history table's key and order columns.

use super::Planner;
use crate::catalog::Table;
use crate::dialect::LogicalTypeKind;
use crate::lockfile::LockedTable;
use crate::model::{AUDIT_COLUMNS, ColumnPlan, Columns, KeyIndex, TablePlan};

const BYTES_PER_CHARACTER: u64 = 4;
/// The maximum size in bytes of a hash, a log position, and a value that is neither text nor binary.
const SHORT_VALUE_BYTES: u64 = 48;
/// A length header and alignment padding.
const VALUE_OVERHEAD_BYTES: u64 = 8;
const UNBOUNDED_BYTES: u64 = u32::MAX as u64;

impl Planner<'_> {
    /// Returns the unnamed key index of `plan`, or `None` if the table has no key, the target has
    /// no indexes, or a column needs a cast to be compared.
    pub(super) fn plan_key_index(
        &self,
        table: &Table,
        plan: &TablePlan,
        locked_table: Option<&LockedTable>,
    ) -> Option<KeyIndex> {
        let max_columns = self.target.max_index_columns?;
        let mut columns = plan.key.clone();
        columns.extend(plan.order.iter().filter(|column| !column.is_key).cloned());
        let can_include_version = columns.len() < max_columns;
        let can_include_audit_columns = columns.len() + AUDIT_COLUMNS.len() <= max_columns;
        columns.truncate(max_columns);
        let can_index =
            !plan.key.is_empty() && columns.iter().all(|column| column.compare_as.is_none());
        can_index.then(|| KeyIndex {
            hashed_ordinals: self.select_hashed_ordinals(table, &columns, locked_table),
            columns,
            can_include_version,
            can_include_audit_columns,
            ..KeyIndex::default()
        })
    }

    /// Returns the ordinals of the columns to index by a hash: the longest ones, until the largest
    /// possible entry is within `max_index_bytes`. A column that `locked_table` hashed stays
    /// hashed, because its existing values can be long.
    fn select_hashed_ordinals(
        &self,
        table: &Table,
        columns: &Columns,
        locked_table: Option<&LockedTable>,
    ) -> Vec<usize> {
        let Some(limit) = self.target.max_index_bytes else {
            return Vec::new();
        };
        let locked_ordinals = locked_table.map_or(&[][..], |locked| &locked.key_index_hashes);
        let mut sizes = Vec::from_iter(columns.iter().map(|column| {
            match locked_ordinals.contains(&column.ordinal) {
                true => (UNBOUNDED_BYTES, column.ordinal),
                false => (self.get_max_value_bytes(table, column), column.ordinal),
            }
        }));
        sizes.sort_unstable();
        let mut total_bytes: u64 =
            (sizes.iter().map(|(bytes, _)| bytes + VALUE_OVERHEAD_BYTES)).sum();
        let mut ordinals = Vec::new();
        while total_bytes > limit
            && let Some((bytes, ordinal)) = sizes.pop_if(|(bytes, _)| *bytes > SHORT_VALUE_BYTES)
        {
            total_bytes -= bytes - SHORT_VALUE_BYTES;
            ordinals.push(ordinal);
        }
        ordinals.sort_unstable();
        ordinals
    }

    /// Returns an upper bound on the size of a value of `column`, in bytes.
    fn get_max_value_bytes(&self, table: &Table, column: &ColumnPlan) -> u64 {
        let stored_kind = column.logical_type.map(|stored| stored.kind);
        let source_column = column
            .source_index
            .and_then(|index| table.columns.get(index));
        let (Some(LogicalTypeKind::Text | LogicalTypeKind::Binary), Some(source_column)) =
            (stored_kind, source_column)
        else {
            return SHORT_VALUE_BYTES;
        };
        let Some(source_type) = self.source.get_logical_type(&source_column.source_type) else {
            return UNBOUNDED_BYTES;
        };
        let length = source_type.length.map_or(UNBOUNDED_BYTES, u64::from);
        match source_type.kind {
            LogicalTypeKind::Binary if stored_kind == Some(LogicalTypeKind::Binary) => length,
            LogicalTypeKind::Text
            | LogicalTypeKind::Binary
            | LogicalTypeKind::Json
            | LogicalTypeKind::Xml
            | LogicalTypeKind::Variant => length * BYTES_PER_CHARACTER,
            _ => SHORT_VALUE_BYTES,
        }
    }
}
