//! Large scripts are read, and scripts that exceed a limit are rejected.

use lastrow::catalog::SourceKind::{MySql, SqlServer};

use crate::scripts::{describe_result, read_sql};

fn repeat_with_index(count: usize, render: impl Fn(usize) -> String) -> String {
    (0..count).map(render).collect()
}

#[test]
fn one_batch_of_thousands_of_tables_is_replayed_in_order() {
    let sql = repeat_with_index(5_000, |n| {
        format!("CREATE TABLE new (a int) ALTER TABLE new ADD b{n} int EXEC sp_rename new, t{n} ")
    });
    let read_result = read_sql(SqlServer, &sql).unwrap();
    assert_eq!(read_result.catalog.tables.len(), 5_000);
    for table in read_result.catalog.tables {
        assert_eq!(table.id.name[1..], table.columns[1].name[1..]);
    }
}

#[test]
fn skipped_statements_may_be_of_any_size() {
    let blob = "ab".repeat(3 << 20);
    for (kind, data, expected) in [
        (
            MySql,
            format!("INSERT INTO t VALUES ('{blob}')"),
            "t(a int)\n",
        ),
        (MySql, format!("SET @blob = '{blob}'"), "t(a int)\n"),
        (
            SqlServer,
            format!("INSERT t VALUES (0x{blob})"),
            "dbo.t(a int)\n",
        ),
        (SqlServer, format!("EXEC store 0x{blob}"), "dbo.t(a int)\n"),
    ] {
        let sql = format!("{data}; CREATE TABLE t (a /* {blob} */ int)");
        assert_eq!(describe_result(read_sql(kind, &sql)), expected);
    }
}

#[test]
fn rejects_scripts_that_exceed_a_limit() {
    let create = |definitions: String| format!("CREATE TABLE t (a int {definitions})");
    for (kind, sql) in [
        (MySql, create(format!("COMMENT '{}'", "x".repeat(5 << 20)))),
        (
            MySql,
            create(format!("CHECK {}{}", "(".repeat(300), ")".repeat(300))),
        ),
        (
            MySql,
            create(repeat_with_index(4_096, |n| format!(", c{n} int"))),
        ),
        (MySql, create(", KEY (a)".repeat(129))),
        (MySql, create(format!(", KEY (a{})", ", a".repeat(64)))),
        (SqlServer, "BEGIN ".repeat(300)),
        (SqlServer, "IF 1 = 1 ".repeat(600) + "PRINT 1"),
        (
            SqlServer,
            "SET @s = 'EXEC (@s) EXEC (@s)' EXEC (@s)".to_owned(),
        ),
        (
            SqlServer,
            format!("SET @s = 'x' {}", "SET @s = @s + @s ".repeat(60)),
        ),
        (
            SqlServer,
            format!(":setvar a x\n{}", ":setvar a $(a)$(a)\n".repeat(60)),
        ),
    ] {
        let actual = describe_result(read_sql(kind, &sql));
        assert!(actual.contains("script-limit"), "{sql:.60}: {actual:.200}");
    }
}

#[test]
fn else_if_chain_does_not_count_as_nesting() {
    let sql = "IF 1 = 0 PRINT 1 ELSE ".repeat(1_000) + "CREATE TABLE t (a int)";
    assert_eq!(describe_result(read_sql(SqlServer, &sql)), "dbo.t(a int)\n");
}

#[test]
fn reads_inside_a_single_thread_pool_without_deadlock() {
    let sql = repeat_with_index(3_000, |n| format!("CREATE TABLE t{n} (a int);"));
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let read_result = pool.install(|| read_sql(MySql, &sql)).unwrap();
    assert_eq!(read_result.catalog.tables.len(), 3_000);
}
