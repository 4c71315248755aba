//! Targets are defined by dialect files. SQL for engines that cannot be installed is checked against their
//! documented grammar.

use std::fs;

use lastrow::Target;

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;
use crate::support::get_repository_path;

const CUSTOM_DIALECT: &str = "
default_schema: home
null_order: lowest
escapes: backslash
comments: { style: inline }
names: { quote: '|', case: lowered, table: { characters: ascii, max_bytes: 30 } }
types:
  boolean: { sql: truth }
  int64: { sql: whole }
  text: { sql: words }
  timestamp: { sql: moment, precision: 0 }
";

#[test]
fn a_custom_target_needs_only_a_dialect_file() {
    let finished = TestDirectory::with_example_schema()
        .with_file("new.yaml", CUSTOM_DIALECT)
        .run_command_line("generate sales.sql -t new.yaml --views all");
    assert_contains_all(
        &finished.stderr,
        &["loses fractional digits beyond 0 as moment"],
    );
    assert_contains_all(
        &finished.expect_success(),
        &[
            "|home|.|metadata|",
            "|sales|.|order_line_hist|",
            "|orderid| whole",
            "delete_flag truth",
            r"COMMENT 'With tax\073 it\'s",
            "|order_versions|",
        ],
    );
}

#[test]
fn output_does_not_depend_on_the_target_name() {
    for name in Target::list_built_in_names() {
        let copy = fs::read(get_repository_path(&format!(
            "dialects/targets/{name}.yaml"
        )))
        .unwrap();
        let directory = TestDirectory::with_example_schema().with_file("copy.yaml", copy);
        for command in [
            "generate sales.sql --views all --order-by ModifiedAt",
            "query changes Order sales.sql",
        ] {
            let [built_in, copied] = [name, "copy.yaml"].map(|target| {
                directory
                    .run_command_line(&format!("{command} -t {target}"))
                    .expect_success()
            });
            assert_eq!(built_in, copied, "{name}");
        }
    }
}

#[test]
fn a_dialect_file_can_extend_a_target_and_is_validated() {
    let run = |yaml| {
        TestDirectory::with_example_schema()
            .with_file("mine.yaml", yaml)
            .run_command_line("generate sales.sql -t mine.yaml")
    };
    assert_contains_all(
        &run("extends: postgres\ndefault_schema: dw\ntypes: {uuid: null}").expect_success(),
        &["dw.metadata", "visitor text"],
    );
    assert_contains_all(
        &run("extends: postgres\n\nshape: fastest").expect_failure(),
        &["mine.yaml:3", "fastest"],
    );
    assert_contains_all(
        &run("extends: postgres\ntemplates: [nope]").expect_failure(),
        &["`nope`"],
    );
    assert_contains_all(
        &run("default_schema: x").expect_failure(),
        &["requires an entry for boolean"],
    );
}

#[test]
fn detects_the_target_from_the_server_version() {
    for (version, target) in [
        ("PostgreSQL 18.6 on x86_64", "postgres"),
        (
            "PostgreSQL 9.4.26 (Greenplum Database 6.25.3 build dev)",
            "greenplum",
        ),
        (
            "PostgreSQL 14.4 (Apache Cloudberry 2.0.0 build dev)",
            "greenplum",
        ),
        (
            "PostgreSQL 8.2.15 (Greenplum Database 4.2.0 build 1) (HAWQ 2.4.0.0 build dev)",
            "hawq",
        ),
    ] {
        assert_eq!(Target::from_server_version(version).unwrap().name, target);
    }
}

/// Returns every kind of statement for `target`, in upper case and without comments.
fn generate_all_sql(target: &str) -> String {
    let extra_table = "CREATE TABLE odd (id uniqueidentifier PRIMARY KEY, [log] json, [range] xml, stamp datetime2, t time, [ü.x] image)";
    let directory = TestDirectory::with_example_schema().with_file(
        "lastrow.yaml",
        fs::read(get_repository_path("examples/lastrow.yaml")).unwrap(),
    );
    let sql = directory.read_file("sales.sql") + extra_table;
    let directory = directory.with_file("sales.sql", sql);
    let commands = [
        "generate",
        "query changes Order --since 2024-01-01 --until 2025-01-01",
        "query as-of odd --at 2024-01-01",
    ];
    let sql = commands
        .map(|command| {
            directory
                .run_command_line(&format!("{command} -t {target} --order-by odd=stamp"))
                .expect_success()
        })
        .concat();
    Vec::from_iter(
        sql.lines()
            .filter(|line| !line.trim_start().starts_with("--")),
    )
    .join("\n")
    .to_uppercase()
}

#[track_caller]
fn assert_contains_none(sql: &str, unsupported: &str) {
    for construct in unsupported.split(", ") {
        assert!(!sql.contains(construct), "`{construct}` is in:\n{sql}");
    }
}

#[test]
fn hawq_sql_has_no_unsupported_syntax() {
    let sql = generate_all_sql("hawq");
    assert_contains_none(
        &sql,
        "IF NOT EXISTS, DO $, PROCEDURE, CALL , PRIMARY KEY, UNIQUE, INDEX, DELETE FROM, UPDATE , ON CONFLICT, MERGE, RETURNING, \
         LOCK TABLE, TRIGGER, IDENTITY, COLLATE, NULLS , LATERAL, OVER W, CONCAT, FORMAT(, LEFT(, PARALLEL, ID UUID, VISITOR UUID,  JSON, \
         ALTER VIEW, COMPRESSLEVEL,  LOG ,  RANGE ",
    );
    assert_contains_all(
        &sql,
        &[
            "APPENDONLY=TRUE, ORIENTATION=PARQUET, COMPRESSTYPE=SNAPPY)\nDISTRIBUTED BY (ORDERID, \"LINE NO.\")",
        ],
    );
}

#[test]
fn hawq_stores_large_values_by_row_and_checks_its_options() {
    let generate_order_table = |yaml| {
        TestDirectory::with_example_project(yaml)
            .run_command_line("generate -t hawq --include Order")
    };
    assert_contains_all(
        &generate_order_table("").expect_success(),
        &["ORIENTATION=ROW, COMPRESSTYPE=SNAPPY)\nDISTRIBUTED BY"],
    );
    assert_contains_all(
        &generate_order_table("exclude_columns: Notes").expect_success(),
        &["ORIENTATION=PARQUET"],
    );
    assert_contains_all(
        &generate_order_table("storage: {format: parquet}").stderr,
        &["large-values", "Sales.Order.Notes"],
    );
    assert_contains_all(
        &generate_order_table("storage: {compression: zlib, compression_level: 5}")
            .expect_success(),
        &["COMPRESSTYPE=ZLIB, COMPRESSLEVEL=5"],
    );
    assert_contains_all(
        &generate_order_table("storage: {format: parquet, compression: zlib}").expect_failure(),
        &["snappy, gzip, none"],
    );
    assert_contains_all(
        &generate_order_table("storage: {compression_level: 1}").expect_failure(),
        &["snappy accepts no level"],
    );
}

#[test]
fn greenplum_sql_is_valid_on_all_versions() {
    let sql = generate_all_sql("greenplum");
    assert_contains_none(
        &sql,
        "PARQUET, SNAPPY, INDEX, ON CONFLICT, SEQUENCE IF NOT EXISTS, IDENTITY, PARALLEL, PROCEDURE, BIGSERIAL, LATERAL",
    );
    assert_eq!(
        sql.matches("CREATE TABLE").count(),
        sql.matches("\nDISTRIBUTED ").count()
    );
    assert_contains_all(&sql, &["CACHE 1"]);
}

#[test]
fn impala_sql_has_no_unsupported_syntax() {
    let sql = generate_all_sql("impala");
    assert_contains_none(
        &sql,
        "OR REPLACE, AS ORC, QUALIFY, DISTINCT ON, DELETE FROM, UPDATE , NOT NULL,, DEFAULT , TIMESTAMP ', INLINE(, 0001-01-01, `LINE NO, Ü.X",
    );
    assert_contains_all(&sql, &["H.UPDATE_VERSION DESC NULLS LAST"]);
    let directory =
        TestDirectory::with_sqlserver_script("CREATE TABLE t (a datetime2, b datetime)", "");
    assert_contains_all(
        &directory.run_command_line("generate -t impala").stderr,
        &["lossy-range: sales.sql:1: column dbo.t.a"],
    );
}

#[test]
fn beeline_sql_has_no_tabs_carriage_returns_or_block_comments() {
    for target in ["hive", "spark"] {
        let sql = TestDirectory::with_example_schema()
            .run_command_line(&format!("generate sales.sql --views all -t {target}"))
            .expect_success();
        assert!(sql.ends_with(";\n") && !sql.contains(['\t', '\r']) && !sql.contains("/*"));
    }
}
