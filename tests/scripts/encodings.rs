//! Scripts in encodings other than UTF-8, and invalid bytes.

use lastrow::catalog::SourceKind::{self, MySql, SqlServer};
use lastrow::source::ReadResult;
use lastrow::source::ddl::ScriptOptions;

use crate::scripts::{build_options, cases, describe_result, read_path};

fn read_bytes(
    kind: SourceKind,
    bytes: &[u8],
    encoding: Option<&str>,
) -> lastrow::Result<ReadResult> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let encoding = encoding.map(str::to_owned);
    read_path(
        file.path(),
        &ScriptOptions {
            encoding,
            ..build_options(kind)
        },
    )
}

fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn byte_order_mark_overrides_the_encoding_flag() {
    for (to_bytes, flag) in [
        (u16::to_le_bytes as fn(u16) -> [u8; 2], None),
        (u16::to_be_bytes, Some("latin1")),
    ] {
        cases::check_cases(|case| {
            let bytes = encode_utf16(&format!("\u{feff}{}", case.sql), to_bytes);
            Some(describe_result(read_bytes(case.kind, &bytes, flag)))
        });
    }
}

#[test]
fn ignores_invalid_bytes_in_skipped_text() {
    let sql =
        b"-- caf\xe9\nCREATE TABLE t (a text DEFAULT '\xe9');\nINSERT INTO t VALUES ('\xff\0');";
    assert_eq!(describe_result(read_bytes(MySql, sql, None)), "t(a text)\n");
    assert_eq!(
        describe_result(read_bytes(SqlServer, sql, None)),
        "dbo.t(a text)\n"
    );
}

#[test]
fn invalid_bytes_in_catalog_text_suggest_the_encoding_flag() {
    let sql_with_description = b"CREATE TABLE t (a int)
        EXEC sp_addextendedproperty MS_Description, 'caf\xe9', 'schema', dbo, 'table', t";
    for (kind, sql) in [
        (MySql, &b"CREATE TABLE caf\xe9 (a int)"[..]),
        (MySql, b"CREATE TABLE t (`caf\xe9` int)"),
        (MySql, b"CREATE TABLE t (a int COMMENT 'caf\xe9')"),
        (MySql, b"CREATE TABLE t (a enum('caf\xe9'))"),
        (MySql, b"USE caf\xe9; CREATE TABLE t (a int)"),
        (SqlServer, b"CREATE TABLE t (caf\xe9 int)"),
        (SqlServer, b"CREATE TABLE caf\xe9 (a int)"),
        (SqlServer, b"USE caf\xe9 CREATE TABLE t (a int)"),
        (SqlServer, sql_with_description),
    ] {
        let error = match read_bytes(kind, sql, None) {
            Ok(mut read_result) => read_result.unreadable.remove(0).1,
            Err(error) => error,
        };
        assert!(error.hint().unwrap().contains("--encoding"), "{error}");
        let decoded = describe_result(read_bytes(kind, sql, Some("windows-1252")));
        assert!(decoded.contains("café"), "{decoded}");
    }
}

#[test]
fn preserves_literal_replacement_character() {
    let sql = "CREATE TABLE t (a int) COMMENT '\u{fffd}'";
    let actual = describe_result(read_bytes(MySql, sql.as_bytes(), None));
    assert_eq!(actual, "t(a int) \"\u{fffd}\"\n");
}

#[test]
fn utf16_without_byte_order_mark_requires_the_encoding_flag() {
    let bytes = encode_utf16("CREATE TABLE t (a int)", u16::to_le_bytes);
    let describe_with_encoding = |encoding| describe_result(read_bytes(MySql, &bytes, encoding));
    assert_eq!(describe_with_encoding(None), "error: bad-encoding\n");
    assert_eq!(describe_with_encoding(Some("utf-16le")), "t(a int)\n");
    assert_eq!(
        describe_with_encoding(Some("klingon")),
        "error: bad-encoding\n"
    );
}
