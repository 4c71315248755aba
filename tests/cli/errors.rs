//! A failed command exits with status 2, reports the cause and location on stderr, and prints nothing to
//! stdout.

use std::process::Stdio;

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;
use crate::support::{create_lastrow_command, get_repository_path};

#[test]
fn rejects_invalid_sources() {
    let directory = TestDirectory::with_example_schema()
        .with_file(
            "short.sql",
            "CREATE TABLE `a` (id int);\nCREATE TABLE `b` (\n  id int,\n",
        )
        .with_file("empty.sql", "SELECT 1;");
    assert_contains_all(
        &directory
            .run_command_line("generate short.sql -t postgres")
            .expect_failure(),
        &["short.sql:"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate gone.sql -t postgres")
            .expect_failure(),
        &["gone.sql"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate empty.sql --from mysql -t postgres")
            .expect_failure(),
        &["no tables in empty.sql"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate -t postgres")
            .expect_failure(),
        &["no source"],
    );
}

#[test]
fn rejects_invalid_targets() {
    let directory = TestDirectory::with_example_schema();
    assert_contains_all(
        &directory
            .run_command_line("generate sales.sql")
            .expect_failure(),
        &["--target", "postgres"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate sales.sql -t oracle")
            .expect_failure(),
        &["unknown target `oracle`", "hive"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate sales.sql -t trino --variant delta")
            .expect_failure(),
        &["iceberg"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate sales.sql -t hive --latest table")
            .expect_failure(),
        &["triggers"],
    );
}

#[test]
fn fails_on_an_unreadable_table_unless_it_is_excluded() {
    let sql = "CREATE TABLE good (id int PRIMARY KEY)\nGO\nCREATE TABLE bad (id int, , )(\n)\nGO\n";
    let directory = TestDirectory::with_sqlserver_script(sql, "tables: {bad: {key: id}}");
    assert_contains_all(
        &directory.run_command_line("generate").expect_failure(),
        &["sales.sql:3", "--exclude"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --exclude bad --strict")
            .expect_success(),
        &["good_hist"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --include good --strict")
            .expect_success(),
        &["good_hist"],
    );
}

#[test]
fn strict_fails_on_a_warning_that_is_not_allowed() {
    let directory = TestDirectory::with_example_project("out: warehouse");
    assert_contains_all(
        &directory
            .run_command_line("generate --strict")
            .expect_failure(),
        &["error: no-key", "error: lossy-offset"],
    );
    assert!(!directory.get_path("warehouse").exists());
    directory
        .run_command_line("generate --strict --allow no-key,lossy-offset,renamed-column")
        .expect_success();
    assert_contains_all(
        &directory
            .run_command_line("generate --allow no-keys")
            .expect_failure(),
        &["unknown warning code `no-keys`"],
    );
}

#[test]
fn summarizes_thousands_of_warnings_in_24_lines() {
    let tables: String = (0..2000)
        .map(|index| format!("CREATE TABLE t{index} (xmin datetime2, b datetimeoffset)\nGO\n"))
        .collect();
    let directory = TestDirectory::with_sqlserver_script(&tables, "");
    let warnings = directory.run_command_line("generate").stderr;
    assert!(warnings.lines().count() <= 24, "{warnings}");
    assert_contains_all(&warnings, &["no-key (2000 times"]);
    assert_contains_all(
        &directory.run_command_line("generate --verbose").stderr,
        &["dbo.t1999 has no key"],
    );
}

#[test]
fn redacts_a_misplaced_connection_string() {
    let directory = TestDirectory::with_example_schema();
    for arguments in [
        "mysql://etl:hunter2@127.0.0.1:1/db",
        "inspect --format=mysql://etl:hunter2@127.0.0.1:1/db",
        "generate sales.sql --target mysql://etl:hunter2@127.0.0.1:1/db",
        "query as-of mysql://etl:hunter2@127.0.0.1:1/db sales.sql -t hive",
    ] {
        assert!(
            !directory
                .run_command_line(arguments)
                .expect_failure()
                .contains("hunter2"),
            "{arguments}"
        );
    }
}

#[test]
fn succeeds_if_stdout_is_a_closed_pipe() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = create_lastrow_command();
    command
        .args(["generate", "-t", "hive"])
        .arg(get_repository_path("examples/customer.sql"));
    assert!(
        command
            .stdin(Stdio::null())
            .stdout(writer)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn every_diagnostic_is_documented() {
    let docs = crate::cli::manual::read_doc_pages().concat();
    for name in lastrow::DiagnosticCode::get_all() {
        assert!(docs.contains(&format!("`{name}`")), "{name}");
    }
}
