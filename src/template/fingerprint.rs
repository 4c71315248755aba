//! Computes the digest with which a script verifies the columns of a history table.

use std::fmt::Write;

use crate::dialect::Target;
use crate::model::{AUDIT_COLUMNS, TablePlan};
use crate::text;

/// Returns a digest of the names and types of the stored columns of `table`. The ordinals of the
/// columns whose type is omitted follow it; the engine's catalog can format those types differently.
/// The helper function `lastrow_fits` computes the same digest from the catalog.
pub(super) fn compute_column_digest(table: &TablePlan, target: &Target) -> String {
    let columns = table.list_stored_columns();
    let mut definitions = String::with_capacity(columns.len() * 48);
    let mut unchecked_ordinals = String::new();
    for (column, ordinal) in columns.into_iter().zip(AUDIT_COLUMNS.len() + 1..) {
        definitions.push_str(&column.name);
        definitions.push(' ');
        if (target.checked_types.iter()).any(|pattern| matches_type(pattern, &column.sql_type)) {
            definitions.push_str(&column.sql_type);
        } else {
            let _ = write!(unchecked_ordinals, " {ordinal}");
        }
        definitions.push_str(if column.not_null { "!," } else { "," });
    }
    text::compute_digest(definitions) + &unchecked_ordinals
}

/// Returns whether `sql_type` matches `pattern`, in which `N` matches any number.
fn matches_type(pattern: &str, sql_type: &str) -> bool {
    let rest = pattern.bytes().try_fold(sql_type.as_bytes(), |rest, byte| {
        let length = match byte {
            b'N' => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            _ => usize::from(rest.first() == Some(&byte)),
        };
        (length > 0).then(|| &rest[length..])
    });
    rest.is_some_and(<[u8]>::is_empty)
}

#[cfg(test)]
mod tests {
    use super::matches_type;

    #[test]
    fn matches_a_number_only_where_the_pattern_has_a_placeholder() {
        assert!(matches_type("numeric(N,N)", "numeric(38,0)"));
        assert!(matches_type("time", "time"));
        for (pattern, sql_type) in [
            ("time", "timestamp"),
            ("float", "float4"),
            ("char(N)", "char()"),
        ] {
            assert!(!matches_type(pattern, sql_type), "{sql_type}");
        }
    }
}
