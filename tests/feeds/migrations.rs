//! `migrate` and `check` on a project with feeds.

use std::fs;

use crate::support::assertions::assert_rows;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

test_on!(migrations_apply_feed_changes: on_postgres, on_duckdb, on_spark, on_trino);
fn migrations_apply_feed_changes(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("moved"),
    );
    directory.write_file("old/a", "1,x\n2,y\n");
    directory.write_file("new/a", "1;x;5\n3;z;6\n;z;7\n");
    let migrate = |number: u32, settings: &str| {
        directory.write_config(&format!(
            "out: out\nfeeds: {{ {schema}.t: {{ {settings} }} }}"
        ));
        directory.run_for_warehouse(warehouse, &["migrate", "--name", "step"]);
        fs::read_to_string(directory.get_path(&format!("out/migrations/V000{number}__step.sql")))
            .unwrap()
    };
    let load = || directory.run_for_warehouse(warehouse, &["query", "load", "t"]);
    let old = "location: HERE/old, columns: { id: int, v: text }";
    let new = "location: HERE/new, delimiter: ';', columns: { id: int, v: text, n: int }";
    let steps = [
        migrate(1, old),
        migrate(2, &format!("key: id, {old}")),
        load(),
        migrate(3, &format!("key: id, {new}")),
        load(),
    ];
    let actual = warehouse.run_queries(
        &steps.concat(),
        &[
            format!("SELECT * FROM {schema}.t"),
            format!("SELECT reason FROM {schema}.t_rejects"),
        ],
    );
    assert_rows(&actual[0], "1 | x | 5\n2 | y | NULL\n3 | z | 6");
    assert_rows(&actual[1], "id is missing");
}

#[test]
fn detects_a_changed_feed_and_a_removed_key() {
    let directory = TestDirectory::new();
    let configure = |settings: &str| {
        directory.write_config(&format!(
            "target: hive\nout: out\nfeeds: {{ t: {{ {settings}, columns: {{ id: int }} }} }}"
        ));
    };
    configure("location: /old, key: id");
    directory.run_lastrow(&["migrate"]).expect_success();
    directory.run_lastrow(&["check"]).expect_success();

    configure("location: /new, key: id");
    let check_result = directory.run_lastrow(&["check"]);
    assert_eq!(check_result.exit_code, Some(1));
    assert!(check_result.stdout.contains("t is a new or changed feed"));
    directory.run_lastrow(&["migrate"]).expect_success();
    directory.run_lastrow(&["check"]).expect_success();

    configure("location: /new");
    let error = directory.run_lastrow(&["migrate"]).expect_failure();
    assert!(
        error.contains("lastrow.yaml:3") && error.contains("t has a history table but no `key`")
    );
}
