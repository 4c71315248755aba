//! Assertions on rows and on text.

use crate::support::warehouse::{Row, Warehouse};

/// Asserts that `actual` equals the `a | b` lines of `expected`, in any order. It ignores trailing
/// fractional zeros and UTC suffixes, which differ between clients.
#[track_caller]
pub fn assert_rows(actual: &[Row], expected: &str) {
    let normalize_cell = |cell: &String| {
        let cell = cell.trim_end_matches("+00").trim_end_matches(" UTC");
        let is_numeric = cell
            .chars()
            .all(|c| c.is_ascii_digit() || "-: .".contains(c));
        match is_numeric && cell.matches('.').count() == 1 {
            true => cell.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => cell.to_owned(),
        }
    };
    let format_row = |row: &Row| Vec::from_iter(row.iter().map(normalize_cell)).join(" | ");
    let mut actual = Vec::from_iter(actual.iter().map(format_row));
    let mut expected = Vec::from_iter(expected.trim().lines().map(str::trim));
    actual.sort();
    expected.sort();
    assert!(
        actual == expected,
        "found:\n{}\nexpected:\n{}",
        actual.join("\n"),
        expected.join("\n")
    );
}

/// Runs `setup`, and asserts the rows of each `(query, expected)` in `checks`. `@.` is a
/// placeholder for `schema`.
#[track_caller]
pub fn assert_query_results(
    warehouse: &Warehouse,
    schema: &str,
    setup: &str,
    checks: &[(&str, &str)],
) {
    let queries = Vec::from_iter(
        checks
            .iter()
            .map(|(query, _)| substitute_schema(query, schema)),
    );
    let actual = warehouse.run_queries(&substitute_schema(setup, schema), &queries);
    for (rows, (_, expected)) in actual.iter().zip(checks) {
        assert_rows(rows, expected);
    }
}

/// Returns `sql` with each `@.` placeholder replaced by `schema` and a dot.
pub fn substitute_schema(sql: &str, schema: &str) -> String {
    sql.replace("@.", &format!("{schema}."))
}

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub fn assert_contains_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
