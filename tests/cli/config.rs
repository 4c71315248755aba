//! `lastrow.yaml`, and the flags that override it.

use std::fs;

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;
use crate::support::get_repository_path;

#[test]
fn reports_each_config_error_with_its_line_number() {
    for (yaml, line, cause) in [
        ("exlude: [a]", 3, "exlude"),
        ("tables:\n  Order:\n    orderby: x", 5, "orderby"),
        (
            "tables:\n  Sales.Ordr:\n    key: OrderID",
            4,
            "`Sales.Ordr` in `tables` matches no table",
        ),
        (
            "tables:\n  Order:\n    key:\n      - OrderID\n      - Nope",
            7,
            "`Nope` in `key` matches no column of Sales.Order",
        ),
        ("include:\n  - Order\n  - Ordr", 5, "`Ordr` in `include`"),
        (
            "exclude_columns: pasword",
            3,
            "`pasword` in `exclude_columns`",
        ),
        ("order_by: updated", 3, "`updated` in `order_by`"),
        ("deleted_when: gone", 3, "`gone` in `deleted_when`"),
        ("deleted_when: Notes", 3, "which values"),
        ("exclude_columns: [OrderID]", 3, "in the `key`"),
        ("tables:\n  PageView: {order_by: Url}", 4, "has no key"),
        ("tables:\n  PageView: {latest: table}", 4, "needs a key"),
        (
            "tables:\n  PageView: {exclude_columns: '*'}",
            4,
            "no column",
        ),
        ("views: [history]", 3, "unknown view `history`"),
        ("names:\n  history: hist", 4, "must contain {table}"),
        ("names:\n  history: '{table}'", 4, "two kinds of object"),
        (
            "types:\n  money: 'int); DROP TABLE x; --'",
            4,
            "is not a valid type name",
        ),
        ("storage:\n  format: orc", 4, "format `orc`"),
        (
            "storage:\n  properties: {'a=1) --': b}",
            4,
            "not a valid property name",
        ),
        ("target: hive", 3, "target"),
        ("names: [", 3, "config"),
    ] {
        assert_contains_all(
            &TestDirectory::with_example_project(yaml)
                .run_command_line("generate")
                .expect_failure(),
            &[&format!("lastrow.yaml:{line}:"), cause],
        );
    }
}

#[test]
fn warns_about_unmatched_exclude_types_and_schemas() {
    let directory = TestDirectory::with_example_project(
        "exclude: [tmp_*]\ntypes: {geometry: text}\nschemas: {hr: people}",
    );
    let finished = directory.run_command_line("generate");
    assert_contains_all(
        &finished.stderr,
        &[
            "lastrow.yaml:3: `tmp_*`",
            "lastrow.yaml:4: `geometry`",
            "lastrow.yaml:5: `hr`",
        ],
    );
    finished.expect_success();
}

#[test]
fn rejects_a_password_without_printing_it() {
    for yaml in [
        "source: mysql://etl:hunter2@127.0.0.1:1/db",
        "source: [mysql://etl:hunter2@127.0.0.1:1/db",
        "password: hunter2",
        "from: mysql://etl:hunter2@127.0.0.1:1/db",
    ] {
        let error = TestDirectory::with_example_schema()
            .with_file("lastrow.yaml", yaml)
            .run_command_line("generate -t hive")
            .expect_failure();
        assert!(
            error.contains("lastrow.yaml:") && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[test]
fn ignores_encoding_line_endings_and_letter_case() {
    let original = fs::read_to_string(get_repository_path("examples/lastrow.yaml")).unwrap();
    let expected = TestDirectory::with_example_schema()
        .with_file("lastrow.yaml", &original)
        .run_command_line("generate")
        .expect_success();
    let utf16 = format!("\u{feff}{original}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let other_case = original
        .replace("postgres", "Postgres")
        .replace("all", "ALL")
        .replace("Sales.Order", "SALES.ORDER")
        .replace("source_position", "SOURCE_POSITION");
    let texts = [
        original.replace('\n', "\r\n"),
        format!("\u{feff}{original}"),
        original.trim_end().to_owned(),
        other_case,
    ];
    for content in texts.into_iter().map(String::into_bytes).chain([utf16]) {
        assert_eq!(
            TestDirectory::with_example_schema()
                .with_file("lastrow.yaml", content)
                .run_command_line("generate")
                .expect_success(),
            expected
        );
    }
}

#[test]
fn flags_generate_the_same_sql_as_the_config_file() {
    let yaml = "views: all\nschemas: {dbo: web}\nkeep_lengths: true\nnames: {case: snake_case}\nexclude: Order Line
tables: {Order: {key: Customer, order_by: ModifiedAt, deleted_when: IsCancelled, exclude_columns: Notes, latest: table}}";
    let flags = "generate sales.sql -t postgres --views all --schema dbo=web --keep-lengths --name-case snake_case --exclude Order?Line \
        --key Order=Customer --order-by Order=ModifiedAt --deleted-when IsCancelled --exclude-columns Notes --latest table";
    assert_eq!(
        TestDirectory::with_example_schema()
            .run_command_line(flags)
            .expect_success(),
        TestDirectory::with_example_project(yaml)
            .run_command_line("generate")
            .expect_success()
    );
}

#[test]
fn flags_take_precedence_and_paths_are_relative_to_the_config_file() {
    let yaml = "source: ../sales.sql\ntarget: trino\nvariant: iceberg\nout: built\ntables: {Order: {key: Customer, views: all}}";
    let directory = TestDirectory::with_example_schema().with_file("project/my.yaml", yaml);
    directory
        .run_command_line(
            "generate --config project/my.yaml -t hive --key Order=Total --views latest",
        )
        .expect_success();
    let sql = directory.read_file("project/built/schema/sales/order.sql");
    assert_contains_all(&sql, &["STORED AS ORC", "PARTITION BY h.`total`"]);
    assert!(!sql.contains("order_versions"));
}

#[test]
fn exact_name_overrides_pattern_and_pattern_overrides_top_level() {
    let sql = "CREATE TABLE a1 (v money) CREATE TABLE a2 (v money) CREATE TABLE b (v money)";
    let yaml = "types: {money: text}\ntables:\n  a1: {types: {money: 'numeric(30,4)'}}\n  a*: {types: {money: 'numeric(20,4)'}}";
    let report = TestDirectory::with_sqlserver_script(sql, yaml).inspect_as_json();
    let types = [0, 1, 2].map(|index| {
        report["tables"][index]["columns"][0]["target"]["type"]
            .as_str()
            .unwrap()
    });
    assert_eq!(types, ["numeric(30,4)", "numeric(20,4)", "text"]);
}

#[test]
fn include_columns_also_selects_the_key() {
    let directory = TestDirectory::with_example_project(
        "include: Order\ninclude_columns: [Total, '*At']\nexclude_columns: PlacedAt",
    );
    assert_eq!(
        directory.list_column_attributes("name"),
        ["orderid", "total", "modifiedat"]
    );
}

#[test]
fn prefers_configured_key_then_primary_key_then_non_null_unique_key() {
    let columns =
        "a int NULL UNIQUE, b int NOT NULL, c int NOT NULL, d int NOT NULL UNIQUE, UNIQUE (b, c)";
    for (extra_column, yaml, key, origin) in [
        (", e int PRIMARY KEY", "key: [B]", "b", "configured"),
        (", e int PRIMARY KEY", "", "e", "primary_key"),
        ("", "", "d", "unique_index"),
        ("", "exclude_columns: d", "b c", "unique_index"),
        ("", "exclude_columns: [c, d]", "", "none"),
    ] {
        let report = TestDirectory::with_sqlserver_script(
            &format!("CREATE TABLE t ({columns}{extra_column})"),
            yaml,
        )
        .inspect_as_json();
        let target = &report["tables"][0]["target"];
        assert_eq!(
            (&target["key"], &target["key_from"]),
            (&key.split_whitespace().collect(), &origin.into())
        );
    }
}

#[test]
fn skips_internal_tables_unless_included_by_exact_name() {
    let sql = "CREATE TABLE t (id int PRIMARY KEY, s datetime2(3) GENERATED ALWAYS AS ROW START, e datetime2(3) GENERATED ALWAYS AS ROW END,
        PERIOD FOR SYSTEM_TIME (s, e)) WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = dbo.old))\nGO\nCREATE TABLE old (id int)";
    let directory = TestDirectory::with_sqlserver_script(sql, "");
    let finished = directory.run_command_line("generate --strict");
    assert_contains_all(
        &finished.stderr,
        &["note: left-out: dbo.old (temporal history table)"],
    );
    assert!(!finished.expect_success().contains("old_hist"));
    assert_contains_all(
        &directory
            .run_command_line("generate --include *,old")
            .expect_success(),
        &["old_hist", "t_hist"],
    );
    assert_eq!(
        directory.inspect_as_json()["tables"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn json_schema_lists_the_keys_that_the_parser_accepts() {
    let schema: serde_json::Value = serde_json::from_str(
        &TestDirectory::with_example_schema()
            .run_command_line("schema")
            .expect_success(),
    )
    .unwrap();
    for (yaml, pointer) in [
        ("wrong: 1", ""),
        ("tables: {a: {wrong: 1}}", "/definitions/Rules"),
        ("load: {wrong: 1}", "/definitions/Load"),
        ("deleted_when: {wrong: 1}", "/definitions/DeletedWhen"),
    ] {
        let error = TestDirectory::with_example_project(yaml)
            .run_command_line("generate")
            .expect_failure();
        let (_, key_list) = error
            .lines()
            .next()
            .unwrap()
            .split_once("expected")
            .unwrap();
        let expected = Vec::from_iter(key_list.split('`').skip(1).step_by(2));
        let schema_keys = &schema.pointer(pointer).unwrap()["properties"];
        let schema_keys = Vec::from_iter(schema_keys.as_object().unwrap().keys().cloned());
        assert_eq!(schema_keys, expected);
    }
}
