//! Loads that read only recent rows.

use crate::jobs::pipeline::{LoadPipeline, assert_exit};
use crate::support::warehouse::Warehouse;

const ORDERS: &str = "
    CREATE TABLE t (id int PRIMARY KEY, n int, at datetime(3));
    INSERT INTO t VALUES (1, 0, '2024-05-04 08:00'), (2, 0, '2024-05-04 08:00'), (3, 0, '2024-05-04 12:00');";

test_on!(overlap_loads_late_commits_and_sweep_detects_deletes from on_mysql: on_postgres, on_duckdb, on_trino);
fn overlap_loads_late_commits_and_sweep_detects_deletes(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(warehouse, ORDERS, "load: incremental:at");
    assert_exit(
        pipeline.run_load(&[]),
        0,
        "3 new, 0 changed, 0 deleted, in full",
    );
    // Row 1 keeps its old timestamp, so its update appears only if the row is read again.
    pipeline.execute_on_source(
        "INSERT INTO t VALUES (4, 0, '2024-05-04 11:00'), (5, 0, NULL), (6, 0, '2024-05-04 12:30');
         UPDATE t SET n = 9 WHERE id = 1; DELETE FROM t WHERE id = 2;",
    );
    assert_exit(pipeline.run_load(&[]), 0, "3 new, 0 changed, 0 deleted (");
    pipeline.execute_on_source("UPDATE t SET n = 1 WHERE id = 3;");
    assert_exit(
        pipeline.run_load(&["--sweep"]),
        0,
        "0 new, 1 changed, 1 deleted, with a sweep",
    );
    pipeline.assert_query_results(&[
        ("SELECT id, n FROM @.t", "1 | 0\n3 | 1\n4 | 0\n5 | 0\n6 | 0"),
        ("SELECT count(*) FROM @.t_hist", "8"),
    ]);
}

test_on!(sweep_reports_missed_rows from on_mysql: on_postgres, on_duckdb);
fn sweep_reports_missed_rows(warehouse: &Warehouse) {
    let yaml = "load: { mode: incremental, column: at, overlap: 60, sweep: true }\norder_by: at";
    let pipeline = LoadPipeline::new(warehouse, ORDERS, yaml);
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source(
        "INSERT INTO t VALUES (4, 0, '2024-05-04 11:58'); DELETE FROM t WHERE id = 1;",
    );
    assert_exit(
        pipeline.run_load(&[]),
        1,
        "1 deleted, with a sweep; 1 are older than the overlap",
    );
    assert_exit(
        pipeline.run_load(&["--full"]),
        0,
        "1 new, 0 changed, 0 deleted, in full",
    );
    pipeline.run_verify().expect_success();
}

test_on!(future_timestamp_does_not_skip_later_updates from on_mysql: on_postgres, on_duckdb);
fn future_timestamp_does_not_skip_later_updates(warehouse: &Warehouse) {
    let sql = format!("{ORDERS} INSERT INTO t VALUES (9, 0, '9999-01-01');");
    let pipeline = LoadPipeline::new(warehouse, &sql, "load: incremental:at");
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source("UPDATE t SET n = 1, at = '2024-06-01' WHERE id = 1;");
    assert_exit(pipeline.run_load(&[]), 0, "0 new, 1 changed, 0 deleted (");
}

test_on!(id_watermark_resets_after_source_restore from on_mysql: on_postgres, on_duckdb);
fn id_watermark_resets_after_source_restore(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        "CREATE TABLE t (id bigint unsigned PRIMARY KEY, n int);
         INSERT INTO t VALUES (1, 0), (18446744073709551610, 0);",
        "load: { mode: incremental, column: id, overlap: 2 }",
    );
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source(
        "INSERT INTO t VALUES (18446744073709551607, 0), (18446744073709551608, 0), (18446744073709551615, 0);",
    );
    assert_exit(pipeline.run_load(&[]), 0, "2 new, 0 changed, 0 deleted (");
    pipeline.execute_on_source("DELETE FROM t WHERE id > 1; INSERT INTO t VALUES (2, 0);");
    assert_exit(
        pipeline.run_load(&[]),
        0,
        "1 new, 0 changed, 3 deleted, in full",
    );
    pipeline.run_verify().expect_success();
}

test_on!(rejects_incremental_load_into_truncated_history from on_mysql: on_postgres, on_duckdb);
fn rejects_incremental_load_into_truncated_history(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(warehouse, ORDERS, "load: incremental:at");
    pipeline.run_load(&[]).expect_success();
    warehouse.execute(&format!("TRUNCATE {}.t_hist;", pipeline.schema));
    assert_exit(pipeline.run_load(&[]), 1, "its history is empty");
    assert_exit(pipeline.run_load(&["--full"]), 0, "3 new");
}
