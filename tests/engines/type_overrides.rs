//! A type override on an existing project is applied or rejected, and never ignored.

use crate::support::assertions::assert_query_results;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

fn write_project(directory: &TestDirectory, columns: &str, yaml: &str) {
    directory.write_file(
        "t.sql",
        format!("CREATE TABLE t (id int PRIMARY KEY, {columns});"),
    );
    directory.write_config(&format!(
        "source: t.sql\nfrom: mysql\nout: out\ntarget: postgres\n{yaml}"
    ));
}

test_on!(unbounded_decimal_stores_decimals_and_floats: on_postgres);
fn unbounded_decimal_stores_decimals_and_floats(warehouse: &Warehouse) {
    let directory = TestDirectory::new();
    write_project(&directory, "a decimal(10,2), b double, c bigint", "");
    let mut sql = directory.migrate_for_warehouse(warehouse, &[]);
    sql += "INSERT INTO t_hist (id, a, b, c) VALUES (1, 12345678.91, 0.12345678901234568, 9007199254740993);\n";
    write_project(
        &directory,
        "a double, b decimal(10,2), c float",
        "columns: { '?': { type: numeric } }",
    );
    sql += &directory.migrate_for_warehouse(warehouse, &["--strict"]);
    let expected = "12345678.91 | 0.12345678901234568 | 9007199254740993";
    assert_query_results(warehouse, "", &sql, &[("SELECT a, b, c FROM t", expected)]);
}

#[test]
fn rejects_a_narrower_override_unless_the_column_is_declared_new() {
    let directory = TestDirectory::new();
    let columns = "a bigint, b decimal(10,4), c text";
    write_project(&directory, columns, "");
    directory.run_lastrow(&["migrate"]).expect_success();
    for (yaml, expected) in [
        (
            "columns: { a: { type: integer } }",
            "`integer` cannot be applied to t.a",
        ),
        (
            "types: { bigint: smallint }",
            "`smallint` cannot be applied to t.a",
        ),
        (
            "columns: { b: { type: 'numeric(12,2)' } }",
            "`numeric(12,2)` cannot be applied to t.b",
        ),
        (
            "columns: { c: { type: varchar(5) } }",
            "`varchar(5)` cannot be applied to t.c",
        ),
        (
            "columns: { c: { type: bytea } }",
            "neither type can store all values of the other",
        ),
    ] {
        write_project(&directory, columns, yaml);
        let error = directory.run_lastrow(&["migrate"]).expect_failure();
        assert!(error.contains(expected), "{error}");
    }
    write_project(&directory, columns, "columns: { a: { type: int8 } }");
    directory.run_lastrow(&["check"]).expect_success();
    write_project(
        &directory,
        columns,
        "columns: { a: { type: integer, new: true } }",
    );
    let report = directory.run_lastrow(&["migrate"]).expect_success();
    assert!(report.contains("t.a is added, as integer"), "{report}");
}

#[test]
fn text_stored_as_binary_raises_no_warning() {
    let directory = TestDirectory::new();
    write_project(
        &directory,
        "a text, b varchar(9), c json",
        "columns: { '?': { type: bytea } }",
    );
    directory
        .run_lastrow(&["generate", "--strict"])
        .expect_success();
}
