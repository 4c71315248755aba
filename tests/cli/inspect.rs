//! Tests of `lastrow inspect`.

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;

#[test]
fn json_report_is_readable_as_a_source() {
    let directory = TestDirectory::with_example_schema();
    let expected = directory
        .run_command_line("generate sales.sql -t postgres")
        .expect_success();
    for report in [
        "inspect sales.sql --format json",
        "inspect sales.sql --format json -t hive",
    ] {
        let json = directory.run_command_line(report).expect_success();
        assert_eq!(
            directory
                .run_with_stdin(&["generate", "-", "-t", "postgres"], &json)
                .expect_success(),
            expected
        );
        let saved =
            TestDirectory::with_example_schema().with_file("saved.json", format!("\u{feff}{json}"));
        assert_eq!(
            saved
                .run_command_line("generate saved.json -t postgres")
                .expect_success(),
            expected
        );
    }
}

#[test]
fn reads_a_minimal_catalog_of_format_1() {
    let json = r#"{"format": 1, "tables": [{"schema": "Sales", "name": "Order", "primary_key": ["OrderID"],
        "columns": [{"name": "OrderID", "type": "int", "computed": false}]}]}"#;
    let run = |json: &str, extra_flags| {
        TestDirectory::with_example_schema()
            .with_file("s.json", json)
            .run_command_line(&format!("generate s.json -t postgres{extra_flags}"))
    };
    assert_contains_all(
        &run(json, " --from sqlserver").expect_success(),
        &["orderid integer NOT NULL"],
    );
    assert_contains_all(&run(json, "").expect_failure(), &["--from"]);
    assert_contains_all(
        &run(&json.replace(": 1,", ": 2,"), " --from mysql").expect_failure(),
        &["format 2"],
    );
    assert_contains_all(
        &run(&json.replace("[\"OrderID\"]", "[\"x\"]"), " --from mysql").expect_failure(),
        &["Sales.Order has a key"],
    );
    assert_contains_all(
        &run(&json[..json.len() - 9], " --from mysql").expect_failure(),
        &["s.json:2"],
    );
}

#[test]
fn escapes_names_and_comments() {
    let sql = "CREATE TABLE `a|b` (`<i>*x*` int COMMENT '# one\\n| two\u{1b}[2J');";
    let directory = TestDirectory::with_example_schema().with_file("t.sql", sql);
    let markdown = directory
        .run_command_line("inspect t.sql --format markdown")
        .expect_success();
    assert_contains_all(
        &markdown,
        &["## a\\|b", r"| \<i\>\*x\* | int | yes | \# one<br>\| two"],
    );
    assert!(
        !(markdown + &directory.run_command_line("inspect t.sql").expect_success())
            .contains('\u{1b}')
    );
}

#[test]
fn summarizes_a_large_schema_in_under_20_lines() {
    let tables: String = (0..2000)
        .map(|index| format!("CREATE TABLE t{index} (a datetime2, b time, c sql_variant)\nGO\n"))
        .collect();
    let report = TestDirectory::with_sqlserver_script(&tables, "")
        .run_command_line("inspect")
        .expect_success();
    let summary = report.split("\n\n").next().unwrap();
    assert!(summary.lines().count() < 20);
    assert_contains_all(
        summary,
        &[
            "2000 tables",
            "Keys: 2000 no key",
            "datetime2 loses fractional digits beyond 6, in 2000 columns",
        ],
    );
}

#[test]
fn feeds_are_listed_with_their_views() {
    let feed = |key| format!("{{ location: /data/in.tsv, columns: {{ id: int }}{key} }}");
    let (keyed, keyless) = (feed(", key: [id]"), feed(""));
    let yaml = format!("target: postgres\nfeeds:\n  ads.keyed: {keyed}\n  ads.plain: {keyless}\n");
    let directory = TestDirectory::with_example_schema().with_file("lastrow.yaml", yaml);
    let report = directory.run_command_line("inspect").expect_success();
    let parts = [
        "Feeds: 2 tables, 2 columns\nOn postgres: 1 history table, 0 left out\n",
        "files: /data/in.tsv",
        "typed view: ads.keyed_feed",
        "history: ads.keyed_hist",
        "rejects: ads.plain_rejects",
    ];
    assert_contains_all(&report, &parts);
    assert!(!report.contains("plain_hist"), "{report}");
}
