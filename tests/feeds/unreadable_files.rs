//! A file that cannot be read completely fails the query, and the error names the cause.

use std::fs;
use std::process::Command;

use crate::support::assertions::assert_query_results;
use crate::support::directory::TestDirectory;
use crate::support::run_command;
use crate::support::warehouse::Warehouse;

fn compress_text(directory: &TestDirectory, text: &str) -> Vec<u8> {
    directory.write_file("text", text);
    run_command(
        Command::new("gzip")
            .arg("-f")
            .arg(directory.get_path("text")),
        b"",
    )
    .expect_success();
    fs::read(directory.get_path("text.gz")).unwrap()
}

fn generate_script(
    directory: &TestDirectory,
    warehouse: &Warehouse,
    schema: &str,
    path: &str,
) -> String {
    directory.write_feed_config(warehouse, &format!(
        "feeds: {{ {schema}.t: {{ location: HERE/{path}, quote: none, columns: {{ a: int }} }} }}"
    ));
    directory.run_for_warehouse(warehouse, &["generate"])
}

test_on!(a_truncated_gzip_file_fails_the_query: file_readers);
fn a_truncated_gzip_file_fails_the_query(warehouse: &Warehouse) {
    let (directory, schema) = (TestDirectory::new(), warehouse.generate_schema_name("gzip"));
    let text = String::from_iter((0..20_000).map(|number| format!("{number}\r\n\r\n")));
    let complete = compress_text(&directory, &text);
    directory.write_file("in/a.gz", &complete);
    directory.write_file("in/concatenated.gz", complete.repeat(2));
    directory.write_file("in/empty.gz", compress_text(&directory, ""));
    let script = generate_script(&directory, warehouse, &schema, "in/");
    let query = format!("SELECT count(*) FROM {schema}.t");
    assert_query_results(warehouse, &schema, &script, &[(&query, "60000")]);

    let lengths = [complete.len() / 2, complete.len() - 12, 12];
    let case_count = if warehouse.is_file_based() { 1 } else { 3 };
    for length in &lengths[..case_count] {
        directory.write_file("in/a.gz", &complete[..*length]);
        let refresh = match warehouse.engine {
            "spark" => format!("REFRESH TABLE {schema}.t_feed_lines;\n"),
            _ => String::new(),
        };
        let finished = warehouse.try_execute(&format!("{refresh}{query};"));
        assert_ne!(finished.exit_code, Some(0), "{length}");
        assert!(warehouse.is_file_based() || finished.stderr.contains("in/a.gz"));
    }
}

test_on!(the_error_names_the_cause: on_postgres);
fn the_error_names_the_cause(warehouse: &Warehouse) {
    let directory = TestDirectory::new();
    directory.write_file("in/a.gz", &compress_text(&directory, "1\n2\n3\n")[..20]);
    for (path, cause) in [
        ("missing/", "No such file or directory"),
        ("in/missing.csv", "No such file"),
        ("in/", "unexpected end of file"),
    ] {
        let script = generate_script(&directory, warehouse, "s", path);
        let finished = warehouse.try_execute(&(script + "SELECT * FROM s.t;"));
        let error = finished.stderr.split_once("ERROR").unwrap().1;
        let first_line = error.lines().next().unwrap();
        assert!(
            first_line.contains(path) && first_line.contains(cause),
            "{error}"
        );
        assert!(error.lines().count() <= 2, "{error}");
    }
}

test_on!(the_error_names_the_path: on_duckdb);
fn the_error_names_the_path(warehouse: &Warehouse) {
    let directory = TestDirectory::new();
    directory.write_file("latin1.csv", b"Zo\xeb\n");
    for path in ["missing/", "missing.csv", "latin1.csv"] {
        let script = generate_script(&directory, warehouse, "s", path);
        let finished = warehouse.try_execute(&(script + "SELECT * FROM s.t;"));
        assert!(finished.exit_code != Some(0) && finished.stderr.contains(path));
    }
}

test_on!(compressed_files_keep_their_line_breaks: on_postgres, on_duckdb);
fn compressed_files_keep_their_line_breaks(warehouse: &Warehouse) {
    let directory = TestDirectory::new();
    directory.write_feed_config(
        warehouse,
        "feeds: { s.t: { location: HERE/in, header_rows: 1, columns: { id: int, v: text } } }",
    );
    for (name, text) in [
        ("crlf", "id,v\r\n1,\"a\r\n\r\nb\"\r\n"),
        ("excel", "id,v\r\n2,\"a\nb\"\r\n3,c\r4,d\r\n"),
        ("mixed", "id,v\n5,\"a\r\nb\"\n6,c\n"),
    ] {
        directory.write_file(&format!("in/{name}.gz"), compress_text(&directory, text));
    }
    let rows = "1 | a//b\n2 | a/b\n3 | c\n4 | d\n6 | c";
    let (rows, reject_count) = match warehouse.engine {
        "duckdb" => (rows.to_owned(), "1"),
        _ => (format!("{rows}\n5 | a/b"), "0"),
    };
    assert_query_results(
        warehouse,
        "s",
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &[
            ("SELECT id, replace(v, chr(10), '/') FROM @.t", &rows),
            ("SELECT count(*) FROM @.t_rejects", reject_count),
        ],
    );
}
