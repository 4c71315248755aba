//! A feed with a key loads into a history table.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::assertions::assert_rows;
use crate::support::directory::{TestDirectory, get_engine_directory};
use crate::support::warehouse::Warehouse;
use crate::support::{get_repository_path, run_command};

test_on!(the_example_feed_loads: on_postgres, on_duckdb);
fn the_example_feed_loads(warehouse: &Warehouse) {
    let (directory, schema) = (TestDirectory::new(), warehouse.generate_schema_name("ads"));
    let read_example = |name: &str| {
        fs::read_to_string(get_repository_path("examples/keywords").join(name)).unwrap()
    };
    let yaml = read_example("lastrow.yaml").replace("ads.", &format!("{schema}."));
    directory.write_config(&yaml.replace("exports/", "HERE/exports/"));
    let copy_example_file = |name: &str| directory.write_file(name, read_example(name));
    let load = directory.run_for_warehouse(warehouse, &["query", "load", "keywords"]);

    copy_example_file("exports/2025-03-03.tsv");
    warehouse.execute(&(directory.run_for_warehouse(warehouse, &["generate"]) + &load));
    copy_example_file("exports/2025-03-04.tsv");
    let actual = warehouse.run_queries(
        &load.repeat(2),
        &[
            format!("SELECT day, keyword_id, clicks, cost, site, page FROM {schema}.keywords"),
            format!("SELECT count(*), count(DISTINCT update_version), count(changed_at) FROM {schema}.keywords_hist"),
            format!("SELECT reason FROM {schema}.keywords_rejects"),
        ],
    );
    assert_rows(
        &actual[0],
        "2025-03-03 | 7001 | 93 | 68.82 | example.com | gravel.html
         2025-03-03 | 7002 | 41 | 38.95 | shop.example.co.uk | NULL
         2025-03-03 | 7003 | 0 | 0 | example.org | tubes.html
         2025-03-04 | 7001 | 104 | 79.56 | example.com | gravel.html",
    );
    assert_rows(&actual[1], "5 | 5 | 5");
    assert_rows(
        &actual[2],
        "keyword_id is missing\nclicks is not a valid integer",
    );
}

test_on!(the_example_runs_as_documented: on_duckdb);
fn the_example_runs_as_documented(_: &Warehouse) {
    let page = fs::read_to_string(get_repository_path("docs/feeds.md")).unwrap();
    let commands = page.split("```sh\n").nth(1).unwrap().split("```").next();
    let directory = TestDirectory::new();
    for name in ["lastrow.yaml", "exports/2025-03-03.tsv"] {
        let name = format!("examples/keywords/{name}");
        directory.write_file(&name, fs::read(get_repository_path(&name)).unwrap());
    }
    let path = format!(
        "{}:{}:{}",
        Path::new(env!("CARGO_BIN_EXE_lastrow"))
            .parent()
            .unwrap()
            .display(),
        get_engine_directory("duckdb/env/duckdb_cli").display(),
        env::var("PATH").unwrap()
    );
    let mut shell = Command::new("bash");
    shell.args(["-ec", commands.unwrap()]).env("PATH", path);
    let stdout = run_command(shell.current_dir(directory.get_path("")), b"").expect_success();
    assert!(stdout.contains("gravel.html") && stdout.contains("keyword_id is missing"));
}

test_on!(table_rules_apply_to_feeds: on_postgres, on_duckdb, on_spark, on_trino);
fn table_rules_apply_to_feeds(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("ruled"),
    );
    directory.write_config(&format!(
        "
feeds:
  {schema}.t:
    location: HERE/in
    key: id
    columns: {{ id: text, secret: text, changed_at: date, name: text, gone: boolean }}
tables:
  t: {{ order_by: changed_at, deleted_when: gone, exclude_columns: secret }}"
    ));
    let load = directory.run_for_warehouse(warehouse, &["query", "load", "t"]);
    directory.write_file("in/1", "a,s,2016-05-05,new,\na,s,2016-05-04,old,\nb,s,2016-05-03,fresh,\nc,s,2016-05-03,c,\nd,s,2016-05-03,d,\n ,s,,,\n");
    warehouse.execute(&(directory.run_for_warehouse(warehouse, &["generate"]) + &load));
    fs::remove_file(directory.get_path("in/1")).unwrap();
    directory.write_file(
        "in/2",
        "b,s,2016-05-01,stale,\nc,s,2016-05-04,c,true\nd,s,2016-05-03,,\n",
    );
    let actual = warehouse.run_queries(
        &load.repeat(2),
        &[
            format!("SELECT * FROM {schema}.t"),
            format!("SELECT count(*) FROM {schema}.t_hist"),
        ],
    );
    assert_rows(
        &actual[0],
        "a | 2016-05-05 | new | NULL\nb | 2016-05-03 | fresh | NULL\nd | 2016-05-03 | NULL | NULL",
    );
    assert_rows(&actual[1], "6");
}
