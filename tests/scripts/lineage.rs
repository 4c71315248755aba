//! The previous names of tables and columns, and the inputs of computed columns.

use lastrow::catalog::SourceKind::{self, MySql, SqlServer};
use lastrow::catalog::Table;

use crate::scripts::read_sql;

/// Returns entries such as `new_table <- old_table`, `t.new <- old` and `t.total = f(net, tax)`.
pub fn describe_lineage(tables: &[Table]) -> Vec<String> {
    let mut lines = Vec::new();
    for table in tables {
        if !table.previous_names.is_empty() {
            let names = Vec::from_iter(table.previous_names.iter().map(ToString::to_string));
            lines.push(format!("{} <- {}", table.id, names.join(", ")));
        }
        for column in &table.columns {
            let name = format!("{}.{}", table.id.name, column.name);
            if !column.previous_names.is_empty() {
                lines.push(format!("{name} <- {}", column.previous_names.join(", ")));
            }
            if !column.inputs.is_empty() {
                lines.push(format!("{name} = f({})", column.inputs.join(", ")));
            }
        }
    }
    lines
}

#[track_caller]
fn assert_lineage(kind: SourceKind, sql: &str, expected: &[&str]) {
    let read_result = read_sql(kind, sql).unwrap();
    assert_eq!(read_result.unreadable, []);
    assert_eq!(describe_lineage(&read_result.catalog.tables), expected);
}

#[test]
fn mysql_column_renames_are_recorded() {
    let sql = "CREATE TABLE t (net int, gross int, a int, b int, c int);
        ALTER TABLE t RENAME COLUMN net TO gross, RENAME COLUMN gross TO net;
        ALTER TABLE t CHANGE a a2 bigint FIRST, ADD a int, MODIFY b text;
        ALTER TABLE t RENAME COLUMN a2 TO a3, RENAME COLUMN c TO d;
        ALTER TABLE t MODIFY a3 int, DROP d, ADD d int;";
    let expected = ["t.a3 <- a, a2", "t.gross <- net", "t.net <- gross"];
    assert_lineage(MySql, sql, &expected);
}

#[test]
fn mysql_table_renames_are_recorded_and_not_copied() {
    let sql = "CREATE TABLE a (x int); CREATE TABLE b (y int);
        RENAME TABLE a TO swap, b TO a, swap TO b;
        ALTER TABLE b RENAME COLUMN x TO z, RENAME TO archive.b;
        CREATE TABLE c LIKE archive.b; CREATE TABLE d AS SELECT * FROM archive.b;";
    let expected = ["a <- b", "archive.b <- a, swap, b", "b.z <- x"];
    assert_lineage(MySql, sql, &expected);
}

#[test]
fn sqlserver_renames_are_recorded_unless_rolled_back() {
    let sql = "CREATE TABLE a (x int)
        EXEC sp_rename 'a', 'b'
        EXEC sp_rename 'b.x', 'y', 'COLUMN'
        ALTER TABLE b ALTER COLUMN y bigint
        BEGIN TRAN EXEC sp_rename 'b.y', 'z' EXEC sp_rename 'b', 'c' ROLLBACK
        ALTER SCHEMA sales TRANSFER dbo.b
        SELECT * INTO copy FROM sales.b
        CREATE TABLE clone AS CLONE OF sales.b
        RENAME OBJECT sales.b TO c";
    assert_lineage(
        SqlServer,
        sql,
        &["sales.c <- dbo.a, dbo.b, sales.b", "c.y <- x"],
    );
}

#[test]
fn inputs_follow_renames_and_ignore_string_literals() {
    let sql =
        "CREATE TABLE t (g text AS (concat(EMAIL, 'id', `a``b`)), id int, email text, `a``b` text);
        ALTER TABLE t RENAME COLUMN email TO address, ADD h text AS (lower(email));
        ALTER TABLE t ADD email text, ADD i int AS (id + 1);
        ALTER TABLE t MODIFY i int;
        CREATE TABLE u AS SELECT * FROM t;";
    let expected = [
        "t.g = f(address, a`b)",
        "t.address <- email",
        "t.h = f(address)",
    ];
    assert_lineage(MySql, sql, &expected);
    let sql =
        "CREATE TABLE t (id int, [e mail] text, [%] int, g AS lower([E Mail]) + [%] PERSISTED)";
    assert_lineage(SqlServer, sql, &["t.g = f(e mail, %)"]);
}
