//! Failed, unconfirmed and concurrent loads must not corrupt the history.

use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::jobs::pipeline::{LoadPipeline, assert_exit};
use crate::support::CommandOutput;
use crate::support::warehouse::Warehouse;

const TABLE: &str =
    "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0), (2, 0), (3, 0);";
const INITIAL_ROWS: (&str, &str) = ("SELECT id, n FROM @.t_hist", "1 | 0\n2 | 0\n3 | 0");

fn create_loaded_pipeline(warehouse: &Warehouse) -> LoadPipeline<'_> {
    let pipeline = LoadPipeline::new(warehouse, TABLE, "");
    pipeline.run_load(&[]).expect_success();
    pipeline
}

fn spawn_load(pipeline: &LoadPipeline<'_>, tap: &str) -> Child {
    let mut command = pipeline.create_script_command("load.sh", &[]);
    command.env("TAP", tap).stdin(Stdio::null());
    (command.stdout(Stdio::piped()).stderr(Stdio::piped()))
        .spawn()
        .unwrap()
}

fn wait_for_output(child: Child) -> CommandOutput {
    let output = child.wait_with_output().unwrap();
    CommandOutput {
        exit_code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

test_on!(truncated_extract_loads_no_rows from on_mysql: on_postgres, on_duckdb);
fn truncated_extract_loads_no_rows(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    pipeline.execute_on_source("UPDATE t SET n = 1;");
    // Only the last case makes the client exit with an error.
    for tap in ["sed 3,\\$d", "head -c -5", "sed d", "cat; exit 1"] {
        assert_exit(
            pipeline.run_load_with_variable("TAP", tap, &[]),
            1,
            "the extract failed",
        );
    }
    pipeline.assert_query_results(&[INITIAL_ROWS]);
    assert_eq!(pipeline.count_temporary_files(), 0);
}

test_on!(killed_source_connection_loads_no_rows from on_mysql: on_postgres, on_duckdb);
fn killed_source_connection_loads_no_rows(warehouse: &Warehouse) {
    // The result far exceeds the pipe and socket buffers, so the query is still running when it is
    // killed.
    let pipeline = LoadPipeline::new(
        warehouse,
        &format!("{TABLE} ALTER TABLE t ADD body longtext;"),
        "",
    );
    pipeline.run_load(&[]).expect_success();
    pipeline.execute_on_source(
        "ALTER TABLE t DROP body, ADD body longtext AS (repeat('x', 1000000));
         INSERT INTO t (id) WITH RECURSIVE r (i) AS (SELECT 4 UNION ALL SELECT i + 1 FROM r WHERE i < 200) SELECT i FROM r;",
    );
    let kill = format!(
        r#"head -c 9; "$ENGINE" sql mysql <<<"SELECT concat('KILL ', id, ';') FROM information_schema.processlist WHERE db = '{}'" | "$ENGINE" sql mysql; cat"#,
        pipeline.schema
    );
    let output = assert_exit(
        pipeline.run_load_with_variable("TAP", &kill, &[]),
        1,
        "the extract failed",
    );
    assert!(output.contains("Lost connection"), "{output}");
    pipeline.assert_query_results(&[INITIAL_ROWS]);
}

test_on!(empty_extract_requires_allow_empty_flag from on_mysql: on_postgres, on_duckdb);
fn empty_extract_requires_allow_empty_flag(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    pipeline.execute_on_source("TRUNCATE t;");
    assert_exit(
        pipeline.run_load(&[]),
        1,
        "3 would be deleted; if that is meant, pass --allow-empty",
    );
    pipeline.assert_query_results(&[INITIAL_ROWS]);
    assert_exit(
        pipeline.run_verify(),
        1,
        "row count 0 in the source, 3 in the view",
    );
    assert_exit(pipeline.run_load(&["--allow-empty"]), 0, "3 deleted");
    assert_exit(pipeline.run_load(&[]), 0, "0 new, 0 changed, 0 deleted");
    pipeline.run_verify().expect_success();
}

test_on!(different_source_database_requires_new_source_flag from on_mysql: on_postgres, on_duckdb);
fn different_source_database_requires_new_source_flag(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    let other = LoadPipeline::new(
        warehouse,
        &format!("{TABLE} DELETE FROM t WHERE id = 1;"),
        "",
    );
    let load_from_other = |arguments| {
        pipeline.run_load_with_variable("LASTROW_SOURCE_DATABASE", &other.schema, arguments)
    };
    assert_exit(load_from_other(&[]), 1, "pass --new-source");
    pipeline.assert_query_results(&[INITIAL_ROWS]);
    assert_exit(load_from_other(&["--new-source"]), 0, "1 deleted");
    assert_exit(load_from_other(&[]), 0, "0 deleted");
    assert_exit(pipeline.run_load(&[]), 1, "pass --new-source");
}

test_on!(rejects_extract_older_than_last_load from on_mysql: on_postgres, on_duckdb);
fn rejects_extract_older_than_last_load(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(warehouse, TABLE, "");
    let blocking_tap =
        "cat >held; touch waiting; until [[ -e go || ! -e held ]]; do sleep 0.05; done; cat held";
    let mut blocked_load = spawn_load(&pipeline, blocking_tap);
    while !pipeline.directory.get_path("waiting").exists() {
        assert!(
            blocked_load.try_wait().unwrap().is_none(),
            "{:?}",
            wait_for_output(blocked_load)
        );
        sleep(Duration::from_millis(20));
    }
    pipeline.execute_on_source("UPDATE t SET n = 1;");
    assert_exit(pipeline.run_load(&[]), 0, "3 new");
    pipeline.directory.write_file("go", "");
    assert_exit(
        wait_for_output(blocked_load),
        1,
        "another run loaded it meanwhile",
    );
    pipeline.assert_query_results(&[("SELECT n FROM @.t_hist", "1\n1\n1")]);
}

test_on!(concurrent_runs_append_each_row_once from on_mysql: on_postgres, on_duckdb, on_trino);
fn concurrent_runs_append_each_row_once(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(warehouse, TABLE, "");
    let runs = [(); 3].map(|()| spawn_load(&pipeline, "cat"));
    for run in runs.map(wait_for_output) {
        assert!(
            run.exit_code == Some(0) || run.stderr.contains("another run"),
            "{run:?}"
        );
    }
    pipeline.assert_query_results(&[INITIAL_ROWS]);
}

test_on!(break_lock_flag_removes_stale_lock from on_mysql: on_trino);
fn break_lock_flag_removes_stale_lock(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(warehouse, TABLE, "");
    let job = format!("out/jobs/tables/{}/t/job.sh", pipeline.schema);
    let job = std::fs::read_to_string(pipeline.directory.get_path(&job)).unwrap();
    let work_name = job
        .split("work_name='")
        .nth(1)
        .unwrap()
        .split('\'')
        .next()
        .unwrap();
    let schema = &pipeline.schema;
    warehouse.execute(&format!(
        "CREATE VIEW {schema}.{work_name}_run AS SELECT id FROM {schema}.t_hist;"
    ));
    assert_exit(pipeline.run_load(&[]), 1, "pass --break-lock");
    assert_exit(pipeline.run_load(&["--break-lock"]), 0, "3 new");
}

test_on!(conversion_error_fails_only_its_table from on_mysql: on_postgres, on_duckdb);
fn conversion_error_fails_only_its_table(warehouse: &Warehouse) {
    let sql = format!("{TABLE} CREATE TABLE u LIKE t; INSERT INTO u VALUES (1, 1), (2, 70000);");
    let yaml = "tables: { u: { columns: { n: { type: smallint } } } }";
    let pipeline = LoadPipeline::new(warehouse, &sql, yaml);
    let output = assert_exit(pipeline.run_load(&["-j2"]), 1, "1 of 2 tables loaded");
    assert!(output.contains("a value of n does not fit"), "{output}");
    assert!(
        output.contains(&format!("not loaded: {}.u", pipeline.schema)),
        "{output}"
    );
    pipeline.assert_query_results(&[INITIAL_ROWS, ("SELECT count(*) FROM @.u_hist", "0")]);
}
