//! Detects a script's dialect from syntax that only MySQL or only SQL Server accepts.

use super::input::Input;
use super::split::scanner::{Scanner, is_word_byte};
use crate::catalog::SourceKind::{self, MySql, SqlServer};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};

/// The number of bytes to scan in each script. The second length is used only if the first finds no
/// dialect marker.
const HEAD_BYTES: [usize; 2] = [32 << 10, 4 << 20];

/// A SQL Server identifier has at most 128 characters.
const MAX_NAME_BYTES: usize = 512;

/// The location of the first syntax specific to each dialect.
#[derive(Default)]
struct DialectMarkers {
    mysql: Option<SourceLocation>,
    sqlserver: Option<SourceLocation>,
}

/// Returns the dialect of `inputs`, or an error if they have markers of both dialects or of
/// neither.
pub fn detect_dialect(inputs: &mut [Input]) -> Result<SourceKind> {
    let build_error = |message: String| {
        Diagnostic::new(DiagnosticCode::UnknownDialect, message)
            .with_hint("set the dialect with --from sqlserver or --from mysql")
    };
    let mut is_blank = true;
    for length in HEAD_BYTES {
        let mut markers = DialectMarkers::default();
        for input in inputs.iter_mut() {
            let name = input.name.clone();
            let head = input.read_head(length)?;
            is_blank &= head.trim_ascii().is_empty();
            markers.scan_script(Scanner::new(name, Box::new(head)));
            input.close();
        }
        match (markers.mysql, markers.sqlserver) {
            (Some(_), None) => return Ok(MySql),
            (None, Some(_)) => return Ok(SqlServer),
            (Some(mysql), Some(sqlserver)) => {
                return Err(build_error(format!(
                    "the input has MySQL syntax at {mysql} and SQL Server syntax at {sqlserver}; expected one dialect"
                )));
            }
            (None, None) => {}
        }
    }
    let (subject, verb) = match inputs {
        [input] => (&*input.name, "is"),
        _ => ("the scripts", "are"),
    };
    Err(match is_blank {
        true => Diagnostic::new(DiagnosticCode::NoTables, format!("{subject} {verb} empty")),
        false => build_error(format!(
            "cannot detect the dialect of {subject}: found no syntax specific to SQL Server or MySQL"
        )),
    })
}

impl DialectMarkers {
    fn scan_script(&mut self, mut scanner: Scanner) {
        let mut in_mysql = false;
        while scanner.peek().is_some() {
            let first = match scan_token(&mut scanner, in_mysql) {
                Some(MySql) => {
                    in_mysql = true;
                    &mut self.mysql
                }
                Some(SqlServer) => &mut self.sqlserver,
                None => continue,
            };
            first.get_or_insert_with(|| scanner.get_location());
        }
    }
}

/// Consumes one word, string, comment or symbol, and returns the dialect that it indicates. The
/// scanned prefix may end inside the token, so scan errors are ignored.
fn scan_token(scanner: &mut Scanner, in_mysql: bool) -> Option<SourceKind> {
    match *scanner.peek_bytes(4) {
        [b'-', b'-', ..] | [b'#', b' ' | b'\t' | b'\r' | b'\n' | b'-', ..] => scanner.skip_line(),
        [b'#', ..] if in_mysql => scanner.skip_line(),
        [b'/', b'*', b'!', b'0'..=b'9', ..] | [b'/', b'*', b'M', b'!', ..] => {
            scanner.skip_block_comment(false).ok();
            return Some(MySql);
        }
        [b'/', b'*', ..] => drop(scanner.skip_block_comment(!in_mysql)),
        [quote @ (b'\'' | b'"'), ..] => drop(scanner.skip_quoted(quote, in_mysql)),
        [b'`', ..] => return scanner.skip_quoted(b'`', false).ok().map(|()| MySql),
        [b'[', first, ..] => {
            if first.is_ascii_alphabetic() || is_bracketed_name(scanner.peek_bytes(MAX_NAME_BYTES))
            {
                return scanner.skip_quoted(b']', false).ok().map(|()| SqlServer);
            }
            scanner.advance(1);
        }
        [first, ..] if is_word_byte(first) => return scan_keyword(scanner),
        _ => scanner.advance(1),
    }
    None
}

/// Returns whether `text` starts with a name in brackets, as opposed to a JSON array or an array
/// subscript.
fn is_bracketed_name(text: &[u8]) -> bool {
    let text = &text[1..text.len().min(MAX_NAME_BYTES)];
    let name = &text[..memchr::memchr(b']', text).unwrap_or(0)];
    !name.iter().all(u8::is_ascii_digit) && !name.iter().any(|byte| b"\"',{\n".contains(byte))
}

/// Consumes a word and returns the dialect that it indicates. Most of these keywords are valid
/// column names, so the following text is checked too.
fn scan_keyword(scanner: &mut Scanner) -> Option<SourceKind> {
    let word = scanner.take_word();
    let lookahead = scanner.peek_bytes(24);
    let space_count = lookahead.iter().take_while(|b| b" \t".contains(b)).count();
    let rest = &lookahead[space_count..];
    let next = rest.first().copied().unwrap_or(b'\n');
    let is_followed_by_digit = rest.get(1).is_some_and(u8::is_ascii_digit);
    let is_followed_by = |text: &str| {
        (rest.get(..text.len())).is_some_and(|start| start.eq_ignore_ascii_case(text.as_bytes()))
    };
    match (word.as_bytes(), next) {
        (b"AUTO_INCREMENT" | b"ZEROFILL" | b"MEDIUMINT", _)
        | (b"TINYTEXT" | b"MEDIUMTEXT" | b"LONGTEXT", _)
        | (b"TINYBLOB" | b"MEDIUMBLOB" | b"LONGBLOB", _)
        | (b"ENUM", b'(')
        | (b"DELIMITER", b'$' | b'/' | b';' | b'|') => Some(MySql),
        (b"ENGINE", b'=') if !rest.contains(&b'\'') && !rest.contains(&b'@') => Some(MySql),
        (b"INT" | b"INTEGER" | b"BIGINT", _) if is_followed_by("UNSIGNED") => Some(MySql),
        (b"DATETIME" | b"INT" | b"TINYINT" | b"BIGINT", b'(') if is_followed_by_digit => {
            Some(MySql)
        }
        (b"ADD" | b"MODIFY" | b"CHANGE", _) if is_followed_by("COLUMN ") => Some(MySql),
        (b"UPDATE", _) if is_followed_by("CURRENT_TIMESTAMP") => Some(MySql),
        (b"DEFAULT", _) if is_followed_by("CHARSET") || is_followed_by("CHARACTER SET") => {
            Some(MySql)
        }
        (b"TABLE", _) if is_followed_by("IF NOT EXISTS") => Some(MySql),
        (b"SET", _)
            if is_followed_by("SQL_MODE")
                || is_followed_by("SQL_GENERATE_")
                || is_followed_by("NAMES ") =>
        {
            Some(MySql)
        }
        (b"WITHOUT", _) if is_followed_by("OVERLAPS") => Some(MySql),
        (b"SEQUENCE", b'=') if is_followed_by("=1;") => Some(MySql),
        (b"NULL" | b"INT", _) if is_followed_by("INVISIBLE") => Some(MySql),
        (b"PROC" | b"PROCEDURE", b'#') | (b"DECLARE", b'@') => Some(SqlServer),
        (b"RENAME", _) if is_followed_by("OBJECT ") => Some(SqlServer),
        (b"NONCLUSTERED" | b"UNIQUEIDENTIFIER" | b"DATETIME2" | b"DATETIMEOFFSET", _)
        | (b"SMALLDATETIME" | b"SMALLMONEY" | b"NTEXT" | b"SETVAR", _)
        | (b"GETDATE" | b"GETUTCDATE" | b"NEWID", b'(')
        | (b"GO", b'\r' | b'\n')
        | (b"DBO", b'.') => Some(SqlServer),
        (b"IDENTITY", b'(') if is_followed_by_digit => Some(SqlServer),
        (b"OBJECT_ID", _) if is_followed_by("('") || is_followed_by("(N'") => Some(SqlServer),
        (b"INT" | b"BIGINT" | b"NULL", _) if is_followed_by("IDENTITY") => Some(SqlServer),
        (b"KEY", _) if is_followed_by("CLUSTERED") => Some(SqlServer),
        (b"VARCHAR" | b"NVARCHAR" | b"VARBINARY", _) if is_followed_by("(MAX)") => Some(SqlServer),
        _ => None,
    }
}
