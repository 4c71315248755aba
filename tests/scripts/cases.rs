//! Runs the scripts under `cases/`, and compares each result with its expected description.
//!
//! A case is `=== title`, a script, `>>>`, and the expected output of [`describe_result`]. A title
//! that ends in `(mysql)` or `(mariadb)` names a real server that must create the same tables.

use lastrow::catalog::SourceKind;

use crate::scripts::{describe_result, read_sql};
use crate::support::get_repository_path;

/// One script and its expected description.
pub struct Case {
    /// The dialect, from the file name.
    pub kind: SourceKind,
    /// The file name and the title of the case.
    pub title: String,
    /// The script.
    pub sql: String,
    /// The expected output of `describe_result`.
    pub expected: String,
}

/// Returns the cases of all files, sorted by file name.
pub fn load_cases() -> Vec<Case> {
    let files = get_repository_path("tests/scripts/cases")
        .read_dir()
        .unwrap();
    let mut paths = Vec::from_iter(files.map(|file| file.unwrap().path()));
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap().to_string_lossy();
        let text = std::fs::read_to_string(&path).unwrap();
        for case in text.split("=== ").skip(1) {
            let (title, rest) = case.split_once('\n').unwrap();
            let (sql, expected) = rest.split_once(">>>\n").unwrap();
            let lines = expected.lines().filter(|line| !line.is_empty());
            cases.push(Case {
                kind: match name.starts_with("mysql") {
                    true => SourceKind::MySql,
                    false => SourceKind::SqlServer,
                },
                title: format!("{name}: {title}"),
                sql: sql.to_owned(),
                expected: lines.flat_map(|line| [line, "\n"]).collect(),
            });
        }
    }
    assert!(!cases.is_empty());
    cases
}

/// Compares the result of `describe_case` with each case's expected description, and reports all
/// mismatches. A case is skipped if `describe_case` returns `None`.
#[track_caller]
pub fn check_cases(describe_case: impl Fn(&Case) -> Option<String>) {
    let failures = load_cases().into_iter().filter_map(|case| {
        let actual = describe_case(&case).filter(|actual| *actual != case.expected)?;
        Some(format!(
            "{}\nexpected:\n{}found:\n{actual}\n",
            case.title, case.expected
        ))
    });
    let failures = String::from_iter(failures);
    assert!(failures.is_empty(), "{failures}");
}

#[track_caller]
fn check_transformed_cases(transform: impl Fn(&str) -> String) {
    check_cases(|case| Some(describe_result(read_sql(case.kind, &transform(&case.sql)))));
}

#[test]
fn each_case_matches_its_expected_description() {
    check_transformed_cases(str::to_owned);
}

#[test]
fn line_endings_do_not_change_the_result() {
    check_transformed_cases(|sql| sql.replace('\n', "\r\n"));
    check_transformed_cases(|sql| sql.trim_end().to_owned());
}

#[test]
fn byte_order_mark_does_not_change_the_result() {
    check_transformed_cases(|sql| format!("\u{feff}{sql}"));
}

/// The cases write keywords in upper case, and no name or string has two consecutive capitals.
#[test]
fn keyword_case_does_not_change_the_result() {
    check_transformed_cases(|sql| {
        let words = sql.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_keyword = |word: &str| {
            word.bytes().filter(u8::is_ascii_uppercase).count() > 1
                && !word.bytes().any(|byte| byte.is_ascii_lowercase())
        };
        let transform = |word: &str| match is_keyword(word) {
            true => word.to_ascii_lowercase(),
            false => word.to_owned(),
        };
        words.map(transform).collect()
    });
}

/// The reader's first buffers end after 16 bytes and after about 4,096 bytes.
#[test]
fn buffer_boundaries_do_not_change_the_result() {
    for padding in (0..16).chain((3_500..4_120).step_by(7)) {
        check_transformed_cases(|sql| " ".repeat(padding) + sql);
    }
}

#[test]
fn error_includes_file_line_excerpt_and_hint() {
    let sql = "/* two\nlines */ CREATE TABLE t (\n  a int, -- fine\n  b int c int\n);";
    let read_result = read_sql(SourceKind::MySql, sql).unwrap();
    assert_eq!(
        read_result.unreadable[0].1.to_string(),
        "unreadable-statement: script.sql:4: expected a column attribute or a comma, found `c`
  | b int c int
  hint: correct the script, read the live database, or exclude the table with --exclude 't'"
    );
}

#[test]
fn table_location_is_its_create_statement() {
    let sql = "PRINT 'a\nb'\nGO\nCREATE TABLE t (a int)\nALTER TABLE t ADD b int";
    let tables = read_sql(SourceKind::SqlServer, sql).unwrap().catalog.tables;
    assert_eq!(
        tables[0].location.as_ref().unwrap().to_string(),
        "script.sql:4"
    );
}
