//! `--out` writes and removes only generated files.

use std::fs;

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;

const FILES: [&str; 3] = [
    "dbo/pageview.sql",
    "sales/order.sql",
    "sales/order_line~f3772e.sql",
];

#[test]
fn writes_one_file_for_each_table_and_only_when_it_changes() {
    let directory = TestDirectory::with_example_project("out: w");
    assert_eq!(directory.run_command_line("generate").expect_success(), "");
    assert_eq!(directory.list_files("w/schema"), FILES);
    assert_contains_all(
        &directory.run_command_line("generate").stderr,
        &["0 written, 3 unchanged, 0 removed"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --key Order=Customer")
            .stderr,
        &["1 written, 2 unchanged"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --out -")
            .expect_success(),
        &["CREATE TABLE"],
    );
}

#[test]
fn removes_stale_generated_files_but_not_user_copies() {
    let directory = TestDirectory::with_example_project("out: w")
        .with_file("w/schema/sales/grants.sql", "GRANT ...");
    directory.run_command_line("generate").expect_success();
    fs::copy(
        directory.get_path("w/schema/sales/order.sql"),
        directory.get_path("w/schema/sales/mine.sql"),
    )
    .unwrap();
    assert_contains_all(
        &directory
            .run_command_line("generate --include PageView")
            .stderr,
        &["0 removed"],
    );
    directory
        .run_command_line("generate --exclude Order,PageView")
        .expect_success();
    assert_eq!(
        directory.list_files("w/schema"),
        ["sales/grants.sql", "sales/mine.sql", FILES[2]]
    );
}

#[test]
fn a_conflicting_user_file_prevents_every_write() {
    let directory = TestDirectory::with_example_project("out: w")
        .with_file("w/schema/sales/order.sql", "-- mine");
    assert_contains_all(
        &directory.run_command_line("generate").expect_failure(),
        &["order.sql was not written by lastrow"],
    );
    assert_eq!(directory.list_files("w"), ["schema/sales/order.sql"]);
    assert_eq!(directory.read_file("w/schema/sales/order.sql"), "-- mine");

    let directory = TestDirectory::with_example_project("out: w")
        .with_file("w/schema/sales", "a file where a directory should be");
    directory.run_command_line("generate").expect_failure();
    assert_eq!(directory.list_files("w"), ["schema/sales"]);
}

#[cfg(unix)]
#[test]
fn rejects_a_symbolic_link_out_of_the_output_directory() {
    let directory = TestDirectory::with_example_project("out: w")
        .with_file("elsewhere/keep", "")
        .with_file("w/schema/keep", "");
    std::os::unix::fs::symlink(
        directory.get_path("elsewhere"),
        directory.get_path("w/schema/sales"),
    )
    .unwrap();
    assert_contains_all(
        &directory.run_command_line("generate").expect_failure(),
        &["symbolic link"],
    );
    assert_eq!(directory.list_files("elsewhere"), ["keep"]);
}

#[test]
fn file_names_are_distinct_and_inside_the_output_directory() {
    let names = [
        "[..].[../../x]",
        "[/etc].[a\\b]",
        "con",
        "[a b]",
        "a_b",
        "[.]",
        "[É]",
        "e",
    ];
    let sql: String = names
        .iter()
        .map(|name| format!("CREATE TABLE {name} (id int)\nGO\n"))
        .collect();
    let directory = TestDirectory::with_sqlserver_script(&sql, "out: a/b\nnames: {case: preserve}");
    directory.run_command_line("generate").expect_success();
    let files = directory.list_files("a/b/schema");
    assert_eq!(
        (files.len(), directory.list_files("").len()),
        (names.len(), names.len() + 2)
    );
    for file in files {
        let (schema, table) = file.strip_suffix(".sql").unwrap().split_once('/').unwrap();
        assert!(
            [schema, table]
                .concat()
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'~'))
                && table != "con",
            "{file}"
        );
    }
}
