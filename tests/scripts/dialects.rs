//! Dialect detection.

use lastrow::catalog::SourceKind::{MySql, SqlServer};
use lastrow::source::ddl::{self, ScriptOptions};

use crate::scripts::build_script;

#[test]
fn detects_dialect_from_one_marker() {
    for (sql, kind) in [
        ("CREATE TABLE `t` (a int)", MySql),
        ("create table t (a int auto_increment key)", MySql),
        ("CREATE TABLE t (a int) ENGINE = InnoDB", MySql),
        ("CREATE TABLE t (a datetime(6)) -- [a]", MySql),
        (
            "CREATE TABLE t (a int unsigned COMMENT 'it\\'s [a]')",
            MySql,
        ),
        ("# it's\n/*!40101 SET NAMES utf8 */;", MySql),
        ("SET sql_mode = 'ANSI'; CREATE TABLE t (a real)", MySql),
        (
            "INSERT t VALUES ('\\'', '[1, 2]'); CREATE TABLE t (a int); -- '\nDROP TABLE `u`",
            MySql,
        ),
        ("CREATE TABLE [t] (a int)", SqlServer),
        ("create table [0t] (n smallint not null);", SqlServer),
        ("create table t ([_a] int)", SqlServer),
        ("create table [名前] (a int)", SqlServer),
        ("CREATE TABLE t (engine int)\r\ngo\r\n", SqlServer),
        ("CREATE TABLE t (a int IDENTITY) /* `a` */", SqlServer),
        ("CREATE TABLE t (a varchar(max) DEFAULT '`')", SqlServer),
    ] {
        let read_result = ddl::read(&[build_script(sql)], &ScriptOptions::default());
        assert_eq!(
            read_result.map(|result| result.catalog.kind),
            Ok(kind),
            "{sql}"
        );
    }
}

#[test]
fn detects_marker_beyond_the_first_scan_length() {
    let sql = "-- nothing yet\n".repeat(10_000) + "CREATE TABLE `t` (a int)";
    let read_result = ddl::read(&[build_script(&sql)], &ScriptOptions::default()).unwrap();
    assert_eq!(
        (read_result.catalog.kind, read_result.catalog.tables.len()),
        (MySql, 1)
    );
}

#[test]
fn missing_or_conflicting_markers_suggest_the_from_flag() {
    let ambiguous = build_script("CREATE TABLE t (a timestamp, identity int)");
    let conflicting = [
        build_script("CREATE TABLE `t` (a int)"),
        build_script("\nUSE [db]"),
    ];
    for (scripts, expected_message) in [
        (&[ambiguous][..], "cannot detect the dialect of script.sql"),
        (&conflicting, "SQL Server syntax at script.sql:2"),
    ] {
        let error = ddl::read(scripts, &ScriptOptions::default()).unwrap_err();
        assert!(error.message().contains(expected_message), "{error}");
        assert!(error.hint().unwrap().contains("--from"), "{error}");
    }
}

#[test]
fn reports_empty_script() {
    let error = ddl::read(&[build_script("\u{feff}\r\n")], &ScriptOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), "no-tables: script.sql is empty");
}
