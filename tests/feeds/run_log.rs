//! The SQL of `lastrow recipe run-log`.

use jiff::{SignedDuration, Timestamp};

use crate::support::assertions::assert_rows;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

fn build_events() -> Vec<[String; 3]> {
    let finished_events = [
        ("plain", "running", "10:00:00"),
        ("plain", "success", "10:30:00"),
        ("end-first", "success", "11:00:00"),
        ("end-first", "running", "11:00:00"),
        ("tie", "running", "13:00:00"),
        ("tie", "success", "13:00:00"),
        ("repeated", "running", "12:00:00"),
        ("repeated", "running", "12:05:00"),
        ("repeated", "error", "12:10:00"),
        ("short", "running", "14:00:00"),
        ("short", "success", "14:01:30"),
        ("short", "error", "14:01:30"),
    ];
    let finished_events = finished_events
        .map(|(id, status, time)| [id.into(), status.into(), format!("2016-05-04 {time}")]);
    let hour_ago = (Timestamp::now() - SignedDuration::from_hours(1)).strftime("%F %T");
    [
        &finished_events[..],
        &[["open".into(), "running".into(), hour_ago.to_string()]],
    ]
    .concat()
}

fn assert_run_summaries(warehouse: &Warehouse, setup: &str, view: &str) {
    let actual = warehouse.run_queries(
        setup,
        &[
            format!("SELECT * FROM {view} WHERE process_id <> 'open'"),
            format!("SELECT status, end_time FROM {view} WHERE duration_minutes BETWEEN 60 AND 80"),
        ],
    );
    assert_rows(
        &actual[0],
        "plain | job | success | 2016-05-04 10:00:00 | 2016-05-04 10:30:00 | 30
         end-first | job | success | 2016-05-04 11:00:00 | 2016-05-04 11:00:00 | 0
         tie | job | success | 2016-05-04 13:00:00 | 2016-05-04 13:00:00 | 0
         repeated | job | error | 2016-05-04 12:00:00 | 2016-05-04 12:10:00 | 10
         short | job | error | 2016-05-04 14:00:00 | 2016-05-04 14:01:30 | 1.5",
    );
    assert_rows(&actual[1], "running | NULL");
}

test_on!(summarizes_runs_from_a_table: on_postgres, hawq_on_postgres, greenplum_on_postgres, on_duckdb, on_hive,
    on_spark, on_trino, iceberg_on_trino, on_presto);
fn summarizes_runs_from_a_table(warehouse: &Warehouse) {
    let schema = warehouse.generate_schema_name("runs");
    let sql = TestDirectory::new()
        .run_for_warehouse(warehouse, &["recipe", "run-log", "--schema", &schema]);
    let rows = build_events().into_iter().map(|[id, status, time]| {
        vec![
            format!("'{id}'"),
            "'job'".into(),
            format!("'{status}'"),
            format!("TIMESTAMP '{time}'"),
        ]
    });
    let columns = ["process_id", "process_name", "status", "logged_at"].map(String::from);
    let insert = warehouse.build_insert(
        &format!("{schema}.process_log"),
        &columns,
        &Vec::from_iter(rows),
    );
    assert_run_summaries(
        warehouse,
        &[&*sql, &insert, &sql].concat(),
        &format!("{schema}.process_runs"),
    );
}

test_on!(summarizes_runs_from_files: file_readers);
fn summarizes_runs_from_files(warehouse: &Warehouse) {
    let (directory, schema) = (TestDirectory::new(), warehouse.generate_schema_name("runs"));
    let line = |[id, status, time]: [String; 3]| format!("{id}|job|{status}|{time}\n");
    directory.write_file(
        "log/a.txt",
        String::from_iter(build_events().into_iter().map(line)),
    );
    let location = directory.get_feed_location(warehouse, "log");
    let names = ["--schema", &schema, "--table", "Events", "--view", "runs"];
    let files = [
        "recipe",
        "run-log",
        "--location",
        &location,
        "--delimiter",
        "|",
    ];
    let sql = directory.run_for_warehouse(warehouse, &[&files[..], &names].concat());
    assert_run_summaries(warehouse, &sql, &format!("{schema}.runs"));
}
