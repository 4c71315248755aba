//! Validation of feeds and recipes. None of these tests needs an engine.

use crate::support::directory::TestDirectory;

const TARGETS: [&str; 9] = [
    "presto",
    "postgres",
    "duckdb",
    "hive",
    "spark",
    "trino",
    "impala",
    "hawq",
    "greenplum",
];

#[test]
fn reports_an_invalid_feed_with_its_line_number() {
    let cases = [
        ("presto", "header_rows: 2", "set `header_rows: 1`"),
        (
            "postgres",
            "location: exports",
            "cannot read the location `exports`",
        ),
        ("postgres", "location: hdfs://nn/in", "use an absolute path"),
        ("greenplum", "location: /in", "use a URL"),
        (
            "hive",
            "location: /in/a.csv",
            "reads only whole directories",
        ),
        ("spark", "location: /in/*/a", "only in the last component"),
        (
            "spark",
            "location: s3a://me:hunter2@bucket/in",
            "contains a password",
        ),
        ("hawq", "header_rows: 3", "skips at most 1"),
        (
            "duckdb",
            "delimiter: ';;'",
            "found `;;`, expected one character",
        ),
        ("duckdb", "delimiter: ~", "put quotes around"),
        ("duckdb", "null_marker: NULL", "put quotes around"),
        ("duckdb", "header: 1", "unknown field"),
        ("duckdb", "key: b", "no column `b`"),
        (
            "duckdb",
            "pattern: (a)(b)",
            "has 2 groups, but feed t has 1 field",
        ),
        ("duckdb", "pattern: (a", "unclosed group"),
        (
            "duckdb",
            r"pattern: (a)\b",
            r"contains `\b`, which not all engines",
        ),
        (
            "duckdb",
            "pattern: (?i)(a)",
            "contains `(?i)`, which not all engines",
        ),
        ("duckdb", "pattern: (?=a)(a)", "look-around"),
        (
            "duckdb",
            "columns: { a: money }",
            "expected one of bigint, boolean",
        ),
        (
            "duckdb",
            "columns: { a: 'decimal(50,2)' }",
            "1 to 38 digits",
        ),
        (
            "duckdb",
            "columns: { a: decimal(5,2) }",
            "put quotes around",
        ),
        ("duckdb", "columns: { a: timestamp(12) }", "0 to 9 digits"),
        (
            "duckdb",
            "columns: { a: { part: host } }",
            "requires type `text` and `from`",
        ),
        (
            "duckdb",
            "columns: { a: { from: b, part: host } }",
            "`from` is `b`, expected the name of a column",
        ),
        (
            "duckdb",
            "columns: { a: { format: '%Y' } }",
            "`format` requires type date",
        ),
        (
            "duckdb",
            "columns: { a: { type: date, format: '%d/%m/%y' } }",
            "expected only %Y %m %b %d for",
        ),
        (
            "duckdb",
            "columns: { a: { type: date, format: dd/MM/yyyy } }",
            "has no %Y",
        ),
    ];
    for (target, setting, cause) in cases {
        let default_settings = ["location: gpfdist://etl:8081/in", "columns: { a: text }"];
        let other_settings = default_settings
            .iter()
            .filter(|other| other[..8] != setting[..8.min(setting.len())]);
        let other_settings =
            String::from_iter(other_settings.map(|other| format!("    {other}\n")));
        let directory = TestDirectory::new();
        directory.write_config(&format!("feeds:\n  t:\n    {setting}\n{other_settings}"));
        let error = directory
            .run_lastrow(&["generate", "--target", target])
            .expect_failure();
        assert!(
            error.contains("lastrow.yaml:3") && error.contains(cause),
            "{setting}: {error}"
        );
        assert!(!error.contains("hunter2"));
    }
}

#[test]
fn feeds_can_be_combined_with_a_source() {
    let directory = TestDirectory::new();
    directory.write_file(
        "shop.sql",
        "CREATE TABLE `t_rejects` (`id` int PRIMARY KEY);",
    );
    let configure = |name: &str| {
        directory.write_config(&format!(
            "source: shop.sql\ntarget: postgres\nfeeds: {{ {name}: {{ location: /in, key: a, columns: {{ a: text }} }} }}"
        ));
    };
    configure("t");
    let sql = directory
        .run_lastrow(&["generate", "--strict"])
        .expect_success();
    assert_eq!(sql.matches("VIEW public.t_rejects AS").count(), 1);
    assert!(sql.contains("TABLE IF NOT EXISTS public.t_hist"));
    assert!(
        !directory
            .run_lastrow(&["generate", "--exclude", "t"])
            .expect_success()
            .contains("file_fdw")
    );
    assert!(
        directory
            .run_lastrow(&["query", "load", "t_rejects"])
            .expect_failure()
            .contains("is a source table, expected a feed")
    );

    directory
        .run_lastrow(&["generate", "--out", "out"])
        .expect_success();
    assert!(directory.get_path("out/schema/public/t_feed.sql").exists());
    configure("T_Rejects");
    assert!(
        directory
            .run_lastrow(&["generate"])
            .expect_failure()
            .contains("is already used by a source table")
    );
}

#[test]
fn every_target_has_both_recipes() {
    for target in TARGETS {
        let location = match target {
            "hawq" | "greenplum" => "gpfdist://etl:8081/logs",
            "presto" => "hdfs:///logs",
            _ => "/logs",
        };
        for (recipe, view) in [("access-log", "access_daily"), ("run-log", "process_runs")] {
            let arguments = ["recipe", recipe, "--target", target, "--location", location];
            let sql = TestDirectory::new()
                .run_lastrow(&arguments)
                .expect_success();
            assert!(
                sql.contains(view) && sql.ends_with(";\n") && !sql.contains('\t'),
                "{sql}"
            );
        }
    }
}

#[test]
fn lists_recipes_and_rejects_invalid_arguments() {
    let directory = TestDirectory::new();
    let recipe_list = directory.run_lastrow(&["recipe"]).expect_success();
    let names = recipe_list
        .lines()
        .map(|line| line.split(' ').next().unwrap());
    assert_eq!(
        Vec::from_iter(names),
        ["access-log", "run-log", "local-metastore"]
    );
    for (arguments, cause) in [
        ("local-metastore --location /a;b", "must not contain"),
        (
            "local-metastore --location /a -t trino",
            "target trino has no local-metastore recipe",
        ),
        (
            "run-log -t greenplum --location gpfdist://etl/log --out o",
            "cannot write to the location `gpfdist://etl/log/`",
        ),
        ("run-log", "missing target"),
        (
            "run-log -t hive --schema my-logs",
            "is not a valid identifier for target hive",
        ),
        (
            "run-log -t hive --view process_log",
            "`process_log` is already used",
        ),
        (
            "access-log -t trino --variant iceberg --location /logs",
            "cannot read text files",
        ),
    ] {
        let arguments = Vec::from_iter(["recipe"].into_iter().chain(arguments.split(' ')));
        let error = directory.run_lastrow(&arguments).expect_failure();
        assert!(error.contains(cause), "{error}");
    }
}
