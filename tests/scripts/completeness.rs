//! A table statement is replayed or a diagnostic names its line, whatever precedes it.

use fastrand::Rng;
use lastrow::catalog::SourceKind::{self, MySql, SqlServer};
use lastrow::source::ReadResult;

use crate::scripts::{describe_result, read_sql};

const SETUP: &str = "CREATE TABLE probe (id int NOT NULL); CREATE TABLE t (a int NOT NULL);\n";

/// Table statements, each with a line that the description of the catalog has only after it.
const PROBES: [(&str, &str); 4] = [
    ("CREATE TABLE added (id int)", "added(id int)"),
    ("ALTER TABLE probe ADD b int", "probe(id int!, b int)"),
    (
        "CREATE UNIQUE INDEX k ON probe (id)",
        "probe(id int!) unique(id)",
    ),
    (
        "DROP TABLE probe; CREATE TABLE probe (x int)",
        "probe(x int)",
    ),
];

const MYSQL_STATEMENTS: &[&str] = &[
    "INSERT INTO t VALUES (1), ('\\'')",
    "REPLACE t SET a = 1",
    "UPDATE t SET a = CASE WHEN a THEN 1 END",
    "DELETE FROM t",
    "LOCK TABLES t WRITE",
    "GRANT CREATE, ALTER ON t TO guest",
    "SHOW CREATE TABLE t",
    "SELECT 1 INTO @a",
    "SET NAMES utf8",
    "SET @a = 1",
    "SET STATEMENT max_statement_time = 1 FOR ALTER TABLE t FORCE",
    "START TRANSACTION",
    "BEGIN",
    "COMMIT",
    "TRUNCATE TABLE t",
    "CALL p(1)",
    "PREPARE s FROM 'DO 1'",
    "EXECUTE s",
    "EXECUTE IMMEDIATE 'DO 1'",
    "CREATE DATABASE IF NOT EXISTS other CHARACTER SET latin1",
    "CREATE TEMPORARY TABLE scratch (a int)",
    "CREATE TABLE IF NOT EXISTS u AS SELECT * FROM t WHERE a",
    "CREATE TABLE IF NOT EXISTS v (a int) PARTITION BY HASH (a)",
    "CREATE INDEX i ON t (a)",
    "DROP INDEX i ON t",
    "ALTER TABLE t ORDER BY a",
    "DROP TABLE IF EXISTS absent",
    "DROP PROCEDURE IF EXISTS p",
    "CREATE SEQUENCE s",
    "CREATE USER guest",
    "CREATE VIEW w AS SELECT 1",
    "CREATE PROCEDURE p(a int) BEGIN IF a THEN DO 1; END IF; END",
    "CREATE PROCEDURE q() SELECT 1",
    "CREATE PROCEDURE r() DO 1",
    "CREATE PROCEDURE s() DROP VIEW w",
    "CREATE FUNCTION f() RETURNS int RETURN 1",
    "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 1",
    "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO TRUNCATE t",
    "ALTER EVENT e DISABLE",
    "ALTER PROCEDURE p COMMENT 'a'",
    "BEGIN NOT ATOMIC DO 1; END",
    "IF 1 THEN DO 1; END IF",
    "FOR i IN 1..2 DO DO 1; END FOR",
    "CASE 1 WHEN 1 THEN DO 1; END CASE",
    "/*!40101 SET NAMES utf8 */",
    "\\W",
];

const SQLSERVER_STATEMENTS: &[&str] = &[
    "INSERT t VALUES (1)",
    "INSERT t DEFAULT VALUES",
    "INSERT t EXEC p",
    "INSERT t VALUES (1,",
    "UPDATE t SET a = CASE WHEN a = 1 THEN 1 END",
    "DELETE t",
    "MERGE t USING t s ON 1 = 0 WHEN NOT MATCHED THEN INSERT VALUES (1)",
    "WITH c AS (SELECT 1 a) SELECT a FROM c",
    "GRANT CREATE TABLE TO guest WITH GRANT OPTION",
    "REVOKE ALTER ON t FROM guest",
    "PRINT 'a'",
    "RAISERROR ('a', 0, 1) WITH NOWAIT",
    "SET NOCOUNT ON",
    "DECLARE @a TABLE (a int)",
    "DECLARE c CURSOR FOR SELECT a FROM t FOR UPDATE",
    "EXEC p 1, @b = 'a'",
    "EXEC ('PRINT 1')",
    "BEGIN TRAN COMMIT",
    "IF 1 = 0 PRINT 1",
    "IF 1 = 1 PRINT 1 ELSE BEGIN PRINT 2 END",
    "WHILE @a > 1 BREAK",
    "BEGIN TRY PRINT 1 END TRY BEGIN CATCH THROW END CATCH",
    "END CONVERSATION @a",
    "again:",
    "DBCC CHECKIDENT (t)",
    "TRUNCATE TABLE t",
    "ENABLE TRIGGER g ON t",
    "ALTER TABLE t NOCHECK CONSTRAINT ALL",
    "ALTER TABLE t ADD DEFAULT 1 FOR a",
    "ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES t ON DELETE SET NULL",
    "ALTER TABLE t ALTER COLUMN a ADD SPARSE",
    "ALTER TABLE t ALTER INDEX i REBUILD",
    "ALTER TABLE t SPLIT RANGE (1)",
    "ALTER TABLE t MERGE RANGE (1)",
    "ALTER TABLE t SWITCH TO u",
    "ALTER TABLE t DISABLE TRIGGER ALL",
    "ALTER DATABASE shop SET RECOVERY SIMPLE",
    "ALTER ROLE r DROP MEMBER guest",
    "CREATE INDEX i ON t (a) WHERE a > 1",
    "CREATE TYPE y AS TABLE (a int)",
    "CREATE SYNONYM s FOR t",
    "CREATE VIEW w AS SELECT 1 a",
    "CREATE TABLE #scratch (a int)",
    "DROP PROCEDURE IF EXISTS p",
    "CREATE PROCEDURE p AS BEGIN BEGIN TRAN; COMMIT TRAN; END",
    "CREATE FUNCTION f() RETURNS int AS BEGIN RETURN 1 END",
    "CREATE TRIGGER g ON t AFTER INSERT AS BEGIN PRINT 1 END",
    "CREATE PROCEDURE q AS SELECT 1;",
    "CREATE FUNCTION h() RETURNS TABLE AS RETURN (SELECT 1 a);",
];

/// Returns a failure message unless `probe` after `prefix` is replayed or a diagnostic names its
/// line.
fn check_probe(kind: SourceKind, prefix: &str, (probe, expected): (&str, &str)) -> Option<String> {
    let probe_line = 2 + prefix.matches('\n').count() as u64;
    let sql = format!("{SETUP}{prefix}{probe};\n");
    let is_reported = |read_result: &ReadResult| {
        let errors = read_result.unreadable.iter().map(|(_, error)| error);
        let mut diagnostics = errors.chain(&read_result.warnings);
        diagnostics.any(|diagnostic| {
            diagnostic
                .location()
                .is_some_and(|location| location.line == probe_line)
        })
    };
    // An error stops the run, so no statement is skipped silently.
    let read_result = read_sql(kind, &sql)
        .ok()
        .filter(|read_result| !is_reported(read_result))?;
    let description = describe_result(Ok(read_result));
    let is_replayed = description
        .lines()
        .any(|line| line.trim_start_matches("dbo.") == expected);
    (!is_replayed).then(|| format!("{sql}gives:\n{description}\n"))
}

#[test]
fn a_table_statement_after_any_statement_is_replayed_or_reported() {
    let mut failures = String::new();
    for (kind, statements) in [(MySql, MYSQL_STATEMENTS), (SqlServer, SQLSERVER_STATEMENTS)] {
        for statement in statements {
            for separator in [
                ";\n",
                "\n",
                "\n\t",
                " -- comment\r\n\r\n",
                ";\n/* comment */ ",
            ] {
                let prefix = format!("{statement}{separator}");
                failures.extend(
                    PROBES
                        .iter()
                        .filter_map(|&probe| check_probe(kind, &prefix, probe))
                        .take(1),
                );
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn a_table_statement_after_random_statements_is_replayed() {
    let mut random = Rng::with_seed(1);
    for (kind, statements, separators) in [
        (MySql, MYSQL_STATEMENTS, &[";\n", " ;\r\n", "\\g\n"][..]),
        (SqlServer, SQLSERVER_STATEMENTS, &[";\n", "\n", "\nGO\n"]),
    ] {
        // These are malformed, or have no detectable end, so they are only reported.
        let statements = Vec::from_iter(statements.iter().filter(|sql| !sql.ends_with([',', ';'])));
        for _ in 0..1_000 {
            let mut sql = SETUP.to_owned();
            for _ in 0..random.usize(1..6) {
                let statement = statements[random.usize(..statements.len())];
                // A routine that is first in its batch extends to the next `GO`.
                if sql.ends_with("GO\n") {
                    sql.push_str("PRINT 1\n");
                }
                sql.extend([statement, separators[random.usize(..separators.len())]]);
            }
            let (probe, expected) = PROBES[random.usize(..PROBES.len())];
            let description = describe_result(read_sql(kind, &format!("{sql}{probe};\n")));
            assert!(
                description.contains(&format!("{expected}\n")),
                "{sql}{probe}\n{description}"
            );
        }
    }
}

#[test]
fn accepts_any_quoted_identifier() {
    let symbols = (' '..='~').map(String::from);
    let words = [
        "$node_id",
        "0t",
        "@a",
        "primary",
        "constraint",
        "go",
        "--",
        "/*",
        "a$",
        "end",
    ];
    for name in symbols.chain(words.map(String::from)) {
        for (kind, open, close) in [
            (MySql, "`", "`"),
            (SqlServer, "[", "]"),
            (SqlServer, "\"", "\""),
        ] {
            let quoted = format!("{open}{}{close}", name.replace(close, &close.repeat(2)));
            let sql = format!("CREATE TABLE t (id int, {quoted} int, PRIMARY KEY ({quoted}));");
            let description = describe_result(read_sql(kind, &sql));
            assert_eq!(
                description.trim_start_matches("dbo."),
                format!("t(id int, {name} int!) key({name})\n")
            );
        }
    }
}

#[test]
fn a_no_break_space_in_a_called_procedure_is_reported() {
    let sql = "CREATE PROCEDURE p() BEGIN CREATE\u{a0}TABLE\u{a0}t (a int); END;\nCALL p();";
    assert_eq!(
        describe_result(read_sql(MySql, sql)),
        "warning: dynamic-sql on line 2\n"
    );
}
