//! Type mappings and their warnings. `tests/engines` stores real values in the mapped types.

use indexmap::IndexMap;
use lastrow::Target;
use lastrow::catalog::SourceKind;
use lastrow::dialect::SourceDialect;

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;
use crate::support::get_repository_path;

#[test]
fn mysql_types_map_without_loss_or_with_a_warning() {
    let sql = "CREATE TABLE `t` (a bigint unsigned, b tinyint(1), c time, d int unsigned, e varchar(9), f decimal(65,30));";
    let directory = TestDirectory::with_example_project("").with_file("sales.sql", sql);
    assert_eq!(
        directory.list_column_attributes("type"),
        [
            "numeric(20,0)",
            "smallint",
            "interval",
            "bigint",
            "text",
            "numeric(65,30)"
        ]
    );
    let finished = directory.run_command_line("generate -t hive");
    assert_contains_all(&finished.stderr, &["lossy-type", "t.f (decimal(65,30))"]);
    assert_contains_all(&finished.expect_success(), &["`f` string"]);
}

#[test]
fn keep_lengths_preserves_declared_lengths() {
    let directory = TestDirectory::with_sqlserver_script(
        "CREATE TABLE t (a nvarchar(50), b varchar(max), c ntext, d char(3))",
        "keep_lengths: true",
    );
    assert_eq!(
        directory.list_column_attributes("type"),
        ["varchar(50)", "text", "text", "varchar(3)"]
    );
}

#[test]
fn the_most_specific_override_takes_precedence() {
    let sql = "CREATE TABLE t (a decimal(9,2), b decimal(9,0), c decimal(9,0))";
    let yaml = "types: {'decimal(9,0)': integer, DEC: text}\ncolumns: {c: {type: bigint}}";
    assert_eq!(
        TestDirectory::with_sqlserver_script(sql, yaml).list_column_attributes("type"),
        ["text", "integer", "bigint"]
    );
}

#[test]
fn overrides_tinyint_1_separately_from_other_tinyints() {
    let directory = TestDirectory::with_example_project("types: {tinyint(1): boolean}").with_file(
        "sales.sql",
        "CREATE TABLE `t` (a tinyint(1), b tinyint(4), c bool);",
    );
    assert_eq!(
        directory.list_column_attributes("type"),
        ["boolean", "smallint", "boolean"]
    );
    assert_contains_all(
        &directory.run_command_line("generate").stderr,
        &["narrowing-override"],
    );
}

#[test]
fn key_columns_never_get_a_lossy_type() {
    let sql = "CREATE TABLE t (id bigint, stamp datetime2, n bigint, other datetime2, PRIMARY KEY (id, stamp))";
    assert_eq!(
        TestDirectory::with_sqlserver_script(sql, "").list_column_attributes("type"),
        ["bigint", "text", "bigint", "timestamp"]
    );

    let by_type = TestDirectory::with_sqlserver_script(
        sql,
        "types: {bigint: integer, datetime2: timestamp(3)}",
    );
    assert_eq!(
        by_type.list_column_attributes("type"),
        ["bigint", "text", "integer", "timestamp(3)"]
    );
    assert_contains_all(
        &by_type.run_command_line("generate").stderr,
        &["unsafe-override", "narrowing-override"],
    );

    for narrow_type in ["real", "varchar(5)", "'numeric(18,0)'"] {
        let error = TestDirectory::with_sqlserver_script(
            sql,
            &format!("columns: {{id: {{type: {narrow_type}}}}}"),
        )
        .run_command_line("generate")
        .expect_failure();
        assert_contains_all(&error, &["lastrow.yaml:3", "dbo.t.id"]);
    }
    assert_eq!(
        TestDirectory::with_sqlserver_script(sql, "columns: {id: {type: 'numeric(19)'}}")
            .list_column_attributes("type")[0],
        "numeric(19)"
    );
}

#[test]
fn an_order_column_must_sort_as_in_the_source() {
    let directory = TestDirectory::with_example_project("order_by: n").with_file(
        "sales.sql",
        "CREATE TABLE `t` (id int PRIMARY KEY, n decimal(50,0));",
    );
    directory.run_command_line("generate").expect_success();
    assert_contains_all(
        &directory
            .run_command_line("generate -t hive")
            .expect_failure(),
        &["lastrow.yaml:3", "would sort incorrectly"],
    );
}

#[test]
fn unknown_types_map_to_text_with_a_warning() {
    let directory =
        TestDirectory::with_sqlserver_script("CREATE TABLE t (a int, b AS a * 2, c dbo.Phone)", "");
    assert_eq!(
        directory.list_column_attributes("type"),
        ["integer", "text", "text"]
    );
    assert_contains_all(
        &directory.run_command_line("generate").stderr,
        &["computed-type", "dbo.t.b", "unknown-type", "dbo.t.c"],
    );
}

#[test]
fn a_comment_truncated_for_hive_is_also_printed_in_full() {
    let sql = format!(
        "CREATE TABLE `t` (a int COMMENT '{}the end');",
        "🙂 ".repeat(100)
    );
    let finished = TestDirectory::with_example_project("")
        .with_file("sales.sql", sql)
        .run_command_line("generate -t hive");
    assert_contains_all(&finished.stderr, &["long-comment"]);
    let output = finished.expect_success();
    let stored = output
        .split("COMMENT '")
        .nth(1)
        .unwrap()
        .split('\'')
        .next()
        .unwrap();
    assert!(stored.encode_utf16().count() <= 256 && stored.ends_with("..."));
    assert_contains_all(&output, &["the end\n"]);
}

#[test]
fn a_table_too_wide_for_the_target_is_an_error() {
    let columns: Vec<_> = (0..1598).map(|index| format!("c{index} int")).collect();
    let directory = TestDirectory::with_sqlserver_script(
        &format!("CREATE TABLE t ({})", columns.join(",")),
        "",
    );
    assert_contains_all(
        &directory.run_command_line("generate").expect_failure(),
        &["1601 columns", "1600"],
    );
}

/// Returns a Markdown table of the mapping of every type of `kind`, with identical rows and columns merged.
fn render_type_table(kind: SourceKind, flag: &str, extra_types: &[&str]) -> String {
    let mut types: Vec<_> = SourceDialect::from_kind(kind).iter_type_names().collect();
    types.extend(extra_types);
    types.sort();
    let columns = types.iter().enumerate().map(|(index, name)| match *name {
        "enum" | "set" => format!("c{index} {name}('a')"),
        "varchar" | "varbinary" | "vector" => format!("c{index} {name}(9)"),
        name => format!("c{index} {name}"),
    });
    let sql = format!("CREATE TABLE t ({})", Vec::from_iter(columns).join(", "));
    let directory = TestDirectory::with_example_schema().with_file("t.sql", sql);
    let mut targets: IndexMap<Vec<String>, Vec<&str>> = IndexMap::new();
    for target in Target::list_built_in_names()
        .into_iter()
        .chain(["trino --variant iceberg"])
    {
        let json = directory.run_command_line(&format!(
            "inspect t.sql --from {flag} --format json --target {target}"
        ));
        let report: serde_json::Value = serde_json::from_str(&json.expect_success()).unwrap();
        let cells = report["tables"][0]["columns"]
            .as_array()
            .unwrap()
            .iter()
            .map(|column| {
                let is_lossy = column["target"]["loses"][0].is_string();
                format!(
                    "`{}`{}",
                    column["target"]["type"].as_str().unwrap(),
                    if is_lossy { " †" } else { "" }
                )
            });
        targets
            .entry(cells.collect())
            .or_default()
            .extend(target.rsplit(' ').next());
    }
    let mut rows: IndexMap<String, Vec<String>> = IndexMap::new();
    for (index, name) in types.iter().enumerate() {
        let cells = Vec::from_iter(targets.keys().map(|cells| &*cells[index]));
        rows.entry(cells.join(" | "))
            .or_default()
            .push(format!("`{name}`"));
    }
    let heading = Vec::from_iter(targets.values().map(|names| names.join(", "))).join(" | ");
    let rows = rows
        .iter()
        .map(|(cells, names)| format!("| {} | {cells} |\n", names.join(", ")));
    let rule = "|---".repeat(targets.len() + 1);
    format!(
        "\n## {kind}\n\n| Type | {heading} |\n{rule}|\n{}",
        String::from_iter(rows)
    )
}

#[test]
fn the_docs_list_every_type_as_it_is_mapped() {
    const GENERATED_MARKER: &str = "<!-- The rest is generated from dialects/: INSTA_UPDATE=always cargo test cli::types -->\n";
    let mysql = [
        "tinyint unsigned",
        "smallint unsigned",
        "int unsigned",
        "bigint unsigned",
        "bit(8)",
        "bit(64)",
        "decimal(65,30)",
        "datetime(6)",
        "timestamp(6)",
    ];
    let tables = render_type_table(
        SourceKind::SqlServer,
        "sqlserver",
        &["datetime2(6)", "time(6)"],
    ) + &render_type_table(SourceKind::MySql, "mysql", &mysql);
    let path = get_repository_path("docs/types.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (prose, generated) = page.split_once(GENERATED_MARKER).unwrap();
    match std::env::var("INSTA_UPDATE").as_deref() {
        Ok("always") => std::fs::write(path, [prose, GENERATED_MARKER, &tables].concat()).unwrap(),
        _ => assert_eq!(generated, tables),
    }
}
