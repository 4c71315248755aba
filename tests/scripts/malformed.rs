//! A statement with malformed leading keywords is never skipped silently.

use lastrow::catalog::SourceKind::{self, MySql, SqlServer};

use crate::scripts::{describe_result, read_sql};

const EXPECTED_ERROR: &str = "error: unreadable-statement on line 2\n";
const UNICODE_SPACES: [&str; 3] = ["\u{a0}", "\u{2003}", "\u{3000}"];

fn read_after_create_table(kind: SourceKind, sql: &str) -> String {
    describe_result(read_sql(kind, &format!("CREATE TABLE t (a int);\n{sql};")))
}

/// Returns a statement with `space` at each of its first three word boundaries in turn, and then at
/// all boundaries.
fn build_space_variants(space: &str) -> [String; 4] {
    [
        format!("{space}ALTER TABLE t ADD b int"),
        format!("ALTER{space}TABLE t ADD b int"),
        format!("ALTER TABLE{space}t ADD b int"),
        " ALTER TABLE t ADD b int".replace(' ', space),
    ]
}

#[test]
fn a_misspelled_keyword_is_an_error() {
    for kind in [MySql, SqlServer] {
        for sql in [
            "CRATE TABLE u (a int)",
            "create tabel u (a int)",
            "ALTER TABLEE t ADD b int",
            "ALTAR TABLE t ADD b int",
            "DORP TABLE t",
            "CREATE UNIQE INDEX i ON t (a)",
        ] {
            assert_eq!(read_after_create_table(kind, sql), EXPECTED_ERROR, "{sql}");
        }
    }
}

#[test]
fn skips_valid_statements_with_similar_keywords() {
    for sql in [
        "TRUNCATE TABLE t",
        "REPAIR TABLE t",
        "CREATE TABLESPACE s",
        "DROP TABLES IF EXISTS u",
        "ALTER /* é → */ TABLE t FORCE",
    ] {
        assert_eq!(read_after_create_table(MySql, sql), "t(a int)\n", "{sql}");
    }
}

#[test]
fn an_invisible_character_is_an_error() {
    for sql in build_space_variants("\u{200b}") {
        assert_eq!(
            read_after_create_table(MySql, &sql),
            EXPECTED_ERROR,
            "{sql:?}"
        );
        assert_eq!(
            read_after_create_table(SqlServer, &sql),
            EXPECTED_ERROR,
            "{sql:?}"
        );
    }
}

#[test]
fn rejects_terminal_color_codes() {
    for sql in [
        "\x1b[1mCREATE TABLE u (a int)\x1b[0m",
        "\x1b[38;5;28mALTER\x1b[39m TABLE t ADD b int",
    ] {
        assert_eq!(
            read_after_create_table(MySql, sql),
            EXPECTED_ERROR,
            "{sql:?}"
        );
        assert!(
            read_after_create_table(SqlServer, sql).starts_with("error"),
            "{sql:?}"
        );
    }
}

#[test]
fn only_sql_server_accepts_unicode_spaces() {
    for sql in UNICODE_SPACES.into_iter().flat_map(build_space_variants) {
        assert_eq!(
            read_after_create_table(MySql, &sql),
            EXPECTED_ERROR,
            "{sql:?}"
        );
        let actual = read_after_create_table(SqlServer, &sql);
        assert_eq!(actual, "dbo.t(a int, b int)\n", "{sql:?}");
    }
}

#[test]
fn unicode_spaces_separate_statement_and_routine_keywords() {
    let sql = "PRINT 1 ALTER TABLE t ADD é int\nGO\nCREATE PROC p AS CREATE TABLE u (a int)";
    for space in UNICODE_SPACES {
        let actual = read_after_create_table(SqlServer, &sql.replace(' ', space));
        assert_eq!(actual, "dbo.t(a int, é int)\n", "{space:?}");
    }
}
