//! Tests of `lastrow query`.

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;

#[test]
fn parses_common_timestamp_formats() {
    let directory = TestDirectory::with_example_project("");
    for (input, target, literal) in [
        (
            "2024-05-04",
            "postgres",
            "TIMESTAMPTZ '2024-05-04 00:00:00+00'",
        ),
        (
            "2024-05-04 10:30",
            "hive",
            "TIMESTAMP '2024-05-04 10:30:00'",
        ),
        (
            "2024-05-04T10:30:00Z",
            "spark",
            "TIMESTAMP '2024-05-04 10:30:00Z'",
        ),
        (
            "2024-05-04 00:30:00.9999999 +02:00",
            "postgres",
            "'2024-05-03 22:30:00.999999+00'",
        ),
        (
            "2024-05-04 00:30:00.9999-07",
            "trino",
            "'2024-05-04 07:30:00.999'",
        ),
        ("9999-12-31 23:59:59", "hive", "'9999-12-31 23:59:59'"),
        (
            "${hiveconf:cutoff}",
            "hive",
            "TIMESTAMP '${hiveconf:cutoff}'",
        ),
        ("${cutoff}", "postgres", ":'cutoff'"),
    ] {
        assert_contains_all(
            &directory
                .run_with_stdin(
                    &["query", "as-of", "order", "--at", input, "-t", target],
                    "",
                )
                .expect_success(),
            &[literal],
        );
    }
    for invalid_input in [
        "04/05/2024",
        "2024-02-30",
        "2024-05-04'; DROP TABLE x; --",
        "${a'b}",
        "2024-05-04T10:00[Europe/Oslo]",
    ] {
        assert_contains_all(
            &directory
                .run_with_stdin(&["query", "as-of", "order", "--at", invalid_input], "")
                .expect_failure(),
            &["--at"],
        );
    }
}

#[test]
fn rejects_invalid_queries() {
    let directory = TestDirectory::with_example_project("");
    assert_contains_all(
        &directory
            .run_command_line("query changes PageView")
            .expect_failure(),
        &["has no key"],
    );
    assert_contains_all(
        &directory
            .run_command_line("query changes Order --since 2024-02-01 --until 2024-01-01")
            .expect_failure(),
        &["later than"],
    );
    assert_contains_all(
        &directory
            .run_command_line("query as-of Orders")
            .expect_failure(),
        &["no selected table is named `Orders`"],
    );
    assert_contains_all(
        &directory
            .run_command_line("query as-of Order*")
            .expect_failure(),
        &["matches Sales.Order and Sales.Order Line"],
    );
}

#[test]
fn finds_a_table_by_its_target_identifier() {
    let directory = TestDirectory::with_example_project("");
    assert_eq!(
        directory
            .run_command_line("query as-of sales.order_line -t hive")
            .expect_success(),
        directory
            .run_with_stdin(
                &["query", "as-of", "[Sales].[Order Line]", "-t", "hive"],
                ""
            )
            .expect_success()
    );
}
