//! Snapshots of tables with unusual keys, names and rules.

use crate::jobs::pipeline::{LoadPipeline, assert_exit};
use crate::support::warehouse::Warehouse;

test_on!(keyless_table_preserves_duplicate_counts from on_mysql: on_postgres, on_duckdb, on_trino);
fn keyless_table_preserves_duplicate_counts(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        "CREATE TABLE t (a text, doc json);
         INSERT INTO t VALUES ('x', '1'), ('x', '1'), ('x', '1'), ('X', '1'), (NULL, NULL), (NULL, NULL);",
        "",
    );
    assert_exit(pipeline.run_load(&[]), 0, "6 new, 0 changed, 0 deleted");
    pipeline.execute_on_source(
        "DELETE FROM t WHERE BINARY a = 'x' LIMIT 1; DELETE FROM t WHERE a IS NULL;
         INSERT INTO t VALUES ('X', '1');",
    );
    assert_exit(pipeline.run_load(&[]), 0, "1 new, 0 changed, 3 deleted");
    assert_exit(pipeline.run_load(&[]), 0, "0 new, 0 changed, 0 deleted");
    pipeline.assert_query_results(&[("SELECT * FROM @.t", "x | 1\nx | 1\nX | 1\nX | 1")]);
    pipeline.run_verify().expect_success();
}

test_on!(checksum_detects_change_in_last_float_digit from on_mysql: on_postgres, on_duckdb, on_trino);
fn checksum_detects_change_in_last_float_digit(warehouse: &Warehouse) {
    let sql = "CREATE TABLE t (id int PRIMARY KEY, f float); INSERT INTO t VALUES (1, 16777215);";
    let pipeline = LoadPipeline::new(warehouse, sql, "");
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source("UPDATE t SET f = 16777216;");
    assert_exit(pipeline.run_verify(), 1, "DIFFERS: checksum");
}

test_on!(keys_are_compared_exactly from on_mysql: on_postgres, on_duckdb);
fn keys_are_compared_exactly(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        "CREATE TABLE t (code varchar(9), tag varbinary(9), n int, PRIMARY KEY (code, tag));
         INSERT INTO t VALUES ('a', 0x00, 1), ('b', '', 2), ('c', 0xFF, 3);
         CREATE TABLE loose (id int, n int);
         INSERT INTO loose VALUES (NULL, 1), (1, 1);",
        "tables: { loose: { key: id } }",
    );
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source(
        "UPDATE t SET code = 'A' WHERE n = 1; UPDATE t SET code = 'b ' WHERE n = 2;
         UPDATE loose SET n = 2 WHERE id IS NULL;",
    );
    let output = assert_exit(pipeline.run_load(&[]), 0, ".t: 2 new, 0 changed, 2 deleted");
    assert!(output.contains(".loose: 0 new, 1 changed"), "{output}");
    pipeline.run_verify().expect_success();

    pipeline.execute_on_source("INSERT INTO loose VALUES (1, 5);");
    assert_exit(
        pipeline.run_load(&[]),
        1,
        "two rows of the source have the same key",
    );
    pipeline.assert_query_results(&[("SELECT * FROM @.loose", "NULL | 2\n1 | 1")]);
}

test_on!(loads_reinserted_row_after_delete from on_mysql: on_postgres, on_duckdb);
fn loads_reinserted_row_after_delete(warehouse: &Warehouse) {
    let rows = "INSERT INTO t VALUES (1, '2024-01-01', 0); INSERT INTO ranked SELECT * FROM t WHERE id = 1;";
    let pipeline = LoadPipeline::new(
        warehouse,
        &format!(
            "CREATE TABLE t (id int PRIMARY KEY, at datetime, gone bool); CREATE TABLE ranked LIKE t;
             INSERT INTO t VALUES (2, NULL, 0), (3, '2024-01-01', 1); INSERT INTO ranked SELECT * FROM t;
             {rows}"
        ),
        "tables: { ranked: { order_by: at, deleted_when: gone } }",
    );
    pipeline.run_load(&[]).expect_success();
    pipeline.assert_query_results(&[("SELECT id FROM @.ranked", "1\n2")]);
    pipeline.execute_on_source("DELETE FROM t WHERE id < 3; DELETE FROM ranked WHERE id < 3;");
    assert_exit(
        pipeline.run_load(&[]),
        0,
        ".ranked: 0 new, 0 changed, 2 deleted",
    );
    pipeline.run_verify().expect_success();
    pipeline.execute_on_source(rows);
    assert_exit(
        pipeline.run_load(&[]),
        0,
        ".ranked: 1 new, 0 changed, 0 deleted",
    );
    assert_exit(
        pipeline.run_load(&[]),
        0,
        ".ranked: 0 new, 0 changed, 0 deleted",
    );
    pipeline.assert_query_results(&[
        ("SELECT id FROM @.ranked", "1"),
        ("SELECT id FROM @.t", "1\n3"),
    ]);
    pipeline.run_verify().expect_success();
}

const SPECIAL_CHARACTER_TABLES: &str = r#"
    CREATE TABLE `it's "a" $(touch b) ``c``; \ -- é` (
      `select` int PRIMARY KEY, `a'b"c``d\` text, `${x} $HOME :v` text, `line
two` text, delete_flag int, lastrow_kind int, kind int, f1 int, xmin int
    );
    INSERT INTO `it's "a" $(touch b) ``c``; \ -- é` VALUES (1, 'p', 'q', 'r', 2, 3, 4, 5, 6);
    CREATE TABLE `-j` (`Key` int PRIMARY KEY); INSERT INTO `-j` VALUES (1);
    CREATE TABLE `lastrow_rows` (id int PRIMARY KEY); INSERT INTO `lastrow_rows` VALUES (1);
    CREATE TABLE `../[x]*` (id int PRIMARY KEY); INSERT INTO `../[x]*` VALUES (1);
    CREATE TABLE `two
lines` (id int PRIMARY KEY); INSERT INTO `two
lines` VALUES (1);"#;

test_on!(escapes_special_characters_in_names from on_mysql: on_postgres, on_duckdb);
fn escapes_special_characters_in_names(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        SPECIAL_CHARACTER_TABLES,
        "tables: { it*: { name: odd } }",
    );
    let output = assert_exit(
        pipeline.run_load(&["--jobs", "3"]),
        0,
        "5 of 5 tables loaded",
    );
    assert_eq!(output.lines().count(), 6, "{output}");
    pipeline.assert_query_results(&[("SELECT * FROM @.odd", "1 | p | q | r | 2 | 3 | 4 | 5 | 6")]);
    assert_exit(pipeline.run_verify(), 0, "5 of 5 tables equal");
    assert_exit(
        pipeline.run_load(&["--", "-j", "../[x]*"]),
        0,
        "2 of 2 tables",
    );
    assert!(!pipeline.directory.get_path("b").exists());
}

test_on!(loads_wide_tables_and_long_values from on_mysql: on_postgres, on_duckdb);
fn loads_wide_tables_and_long_values(warehouse: &Warehouse) {
    let columns = String::from_iter((1..=400).map(|n| format!(", c{n} int DEFAULT {n}")));
    let pipeline = LoadPipeline::new(
        warehouse,
        &format!(
            "CREATE TABLE t (id int PRIMARY KEY, body longtext{columns});
             INSERT INTO t (id, body) VALUES (1, repeat('a\\n', 1500000));"
        ),
        "",
    );
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source("UPDATE t SET c400 = 0;");
    assert_exit(pipeline.run_verify(), 1, "DIFFERS");
    assert_exit(pipeline.run_load(&[]), 0, "1 changed");
    pipeline.assert_query_results(&[(
        "SELECT length(body), c399, c400 FROM @.t",
        "3000000 | 399 | 0",
    )]);
}

test_on!(load_updates_current_table from on_mysql: on_postgres);
fn load_updates_current_table(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2);",
        "latest: table",
    );
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source("UPDATE t SET n = 5; DELETE FROM t WHERE id = 1;");
    assert_exit(pipeline.run_load(&[]), 0, "0 new, 1 changed, 1 deleted");
    pipeline.assert_query_results(&[("SELECT * FROM @.t", "2 | 5")]);
}

test_on!(refreshes_statistics_after_ten_percent_of_rows_change from on_mysql: on_postgres);
fn refreshes_statistics_after_ten_percent_of_rows_change(warehouse: &Warehouse) {
    let rows = Vec::from_iter((1..=30).map(|id| format!("({id}, 0)"))).join(", ");
    let sql = format!("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES {rows};");
    let pipeline = LoadPipeline::new(warehouse, &sql, "");
    let estimate = "SELECT reltuples FROM pg_class WHERE oid = '@.t_hist'::regclass";
    for (changed, expected) in [(0, "30"), (2, "30"), (3, "35")] {
        pipeline.execute_on_source(&format!("UPDATE t SET n = n + 1 WHERE id <= {changed};"));
        pipeline.run_load(&[]).expect_success();
        pipeline.assert_query_results(&[(estimate, expected)]);
    }
}
