//! The order in which a feed's files and lines are loaded, and the conditions that fail a load.

use std::{fs, thread};

use crate::feeds::records::has_line_order;
use crate::support::assertions::assert_query_results;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

/// Returns a project directory with the feed `t`, its `generate` script and its load statements.
fn create_project(warehouse: &Warehouse, schema: &str) -> (TestDirectory, String, String) {
    let directory = TestDirectory::new();
    directory.write_feed_config(warehouse, &format!(
        "feeds: {{ {schema}.t: {{ location: HERE/in, quote: none, key: id, columns: {{ id: int, v: text }} }} }}"
    ));
    let script = directory.run_for_warehouse(warehouse, &["generate"]);
    let load = directory.run_for_warehouse(warehouse, &["query", "load", "t"]);
    (directory, script, load)
}

#[track_caller]
fn assert_fails(warehouse: &Warehouse, sql: &str, cause: &str) {
    let finished = warehouse.try_execute(sql);
    assert!(
        finished.exit_code != Some(0) && finished.stderr.contains(cause),
        "{}",
        finished.stderr
    );
}

test_on!(an_earlier_file_never_replaces_a_later_one: file_readers);
fn an_earlier_file_never_replaces_a_later_one(warehouse: &Warehouse) {
    let schema = warehouse.generate_schema_name("ordered");
    let (directory, script, load) = create_project(warehouse, &schema);
    let write = |name: &str, content: &str| directory.write_file(&format!("in/{name}"), content);
    write("export.csv", "2,first\n");
    write("export (1).csv", "2,copy\n");
    write("export_9.csv", "1,nine\n3,nine\n4,same\n5,nine\n");
    write("Export_10.csv", "3,ten\n");
    write("export_12.csv", "1,twelve\n4,same\n");
    for backup in ["export_12.csv~", "export_12.csv.bak", "~$x.csv", "#x.csv#"] {
        write(backup, "1,backup\n99,backup\n");
    }
    write("_archive/export_99.csv", "1,archived\n");
    if has_line_order(warehouse) {
        write("lines.csv", "6,b\n6,c\n6,a\n");
    } else {
        write("lines.csv", "6,a\n6,a\n");
    }
    // A file without a valid line fails the load, after the other files are loaded.
    write("semicolons.csv", "7;x\n8;y\n");
    assert_fails(warehouse, &(script + &load), "every line of a file");

    // The latest file is removed, and an earlier one arrives late.
    for name in ["export_12.csv", "semicolons.csv"] {
        fs::remove_file(directory.get_path(&format!("in/{name}"))).unwrap();
    }
    write("export_011.csv", "1,late\n4,late\n5,late\n7,late\n");
    assert_query_results(
        warehouse,
        &schema,
        &load,
        &[(
            "SELECT id, v FROM @.t_hist",
            "1 | twelve\n2 | copy\n3 | ten\n4 | same\n5 | nine\n5 | late\n6 | a\n7 | late",
        )],
    );
}

test_on!(a_corrected_file_is_loaded_again: on_postgres, on_duckdb);
fn a_corrected_file_is_loaded_again(warehouse: &Warehouse) {
    let (directory, script, load) = create_project(warehouse, "s");
    directory.write_file("in/1.csv", "1,typo\n2,a\n");
    directory.write_file("in/2.csv", "2,b\n");
    warehouse.execute(&(script + &load));
    directory.write_file("in/1.csv", "1,corrected\n2,a\n");
    directory.write_file("in/3.csv", "2,c\n");
    assert_query_results(
        warehouse,
        "s",
        &load.repeat(2),
        &[
            ("SELECT * FROM @.t", "1 | corrected\n2 | c"),
            ("SELECT count(*) FROM @.t_hist", "4"),
            ("SELECT count(*) FROM @.t_feed_keys", "2"),
        ],
    );
}

test_on!(a_subdirectory_fails_the_load: on_postgres, on_duckdb, on_spark);
fn a_subdirectory_fails_the_load(warehouse: &Warehouse) {
    let schema = warehouse.generate_schema_name("nested");
    let (directory, script, load) = create_project(warehouse, &schema);
    directory.write_file("in/1.csv", "1,a\n");
    directory.write_file("in/2025/03/2.csv", "1,b\n");
    assert_fails(warehouse, &(script + &load), "every line of a file");
    assert_query_results(
        warehouse,
        &schema,
        "",
        &[
            ("SELECT v FROM @.t_hist", "a"),
            (
                "SELECT substr(reason, 1, 27) FROM @.t_rejects",
                "subdirectories are not read",
            ),
        ],
    );
}

test_on!(different_lines_in_unknown_order_fail_the_load: on_trino);
fn different_lines_in_unknown_order_fail_the_load(warehouse: &Warehouse) {
    let schema = warehouse.generate_schema_name("tied");
    let (directory, script, load) = create_project(warehouse, &schema);
    directory.write_file("in/1.csv", "1,a\n1,b\n2,a\n2,b\n");
    directory.write_file("in/2.csv", "2,c\n");
    assert_fails(warehouse, &(script + &load), "Set order_by");
    assert_query_results(warehouse, &schema, "", &[("SELECT * FROM @.t", "2 | c")]);
}

test_on!(concurrent_loads_append_each_row_once: on_postgres);
fn concurrent_loads_append_each_row_once(warehouse: &Warehouse) {
    let (directory, script, load) = create_project(warehouse, "s");
    directory.write_file("in/1.csv", "1,a\n2,b\n");
    // The trigger keeps each load's transaction open while the others start.
    warehouse.execute(&format!(
        "{script}
        ALTER DATABASE {} SET default_transaction_isolation = 'repeatable read';
        CREATE FUNCTION s.sleep() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM pg_sleep(0.5); RETURN NULL; END $$;
        CREATE TRIGGER sleep AFTER INSERT ON s.t_hist EXECUTE FUNCTION s.sleep();",
        warehouse.database
    ));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| warehouse.execute(&load));
        }
    });
    let expected = [("SELECT id, v FROM @.t_hist", "1 | a\n2 | b")];
    assert_query_results(warehouse, "s", "", &expected);
}
