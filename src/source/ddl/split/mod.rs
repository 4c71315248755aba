//! Splits a stream into statements, and discards those that cannot affect a table.

mod liquibase;
mod malformed;
mod mysql;
pub mod procedure;
pub mod scanner;
mod sqlserver;

use std::sync::Arc;

use super::grammar::SessionVariables;
use super::input::Stream;
use super::settings::Settings;
use crate::catalog::SourceKind;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use scanner::{Scanner, is_word_byte};

/// An unparsed statement, client command or control-flow marker.
#[derive(Debug, Clone)]
pub struct RawStatement {
    /// The kind of statement.
    pub content: RawStatementKind,
    /// The text with comments removed and their line breaks preserved.
    pub text: String,
    /// The file and line where it starts.
    pub location: SourceLocation,
    /// Whether a U+FFFD in `text` may be the replacement for undecodable bytes.
    pub has_invalid_bytes: bool,
    /// The MySQL session's settings at the statement.
    pub settings: Settings,
}

/// The kind of a `RawStatement`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RawStatementKind {
    Sql(Ending),
    /// The definition of a procedure.
    Procedure,
    /// MariaDB's compound statement outside a routine.
    Compound,
    /// Text with a table statement that is not replayed, and must be reported.
    Ignored(IgnoreReason),
    /// The arguments of `:setvar`.
    SetVariable,
    /// The argument of `:r` or `source`.
    Include,
    Flow(Flow),
}

/// The reason why a table statement is not replayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IgnoreReason {
    /// It is on the line of a client command.
    ClientCommand,
    /// It follows the apparent end of a T-SQL routine, in the same batch.
    RoutineBatch,
}

/// The way in which a statement was terminated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Delimiter,
    /// The start of another statement, since semicolons are optional in T-SQL.
    NextStatement,
    EndOfInput,
}

/// A T-SQL control-flow marker. `IF` is not one, because its condition must be parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Begin,
    BeginTry,
    BeginCatch,
    End,
    Else,
    /// A skipped statement that is the body of an `IF` or `ELSE`.
    Skipped,
    EndOfBatch,
    /// The end of a top-level script and its includes.
    EndOfScript,
}

/// Splits the script of one dialect into statements.
pub trait Splitter {
    /// Returns the next relevant statement, or `None` at the end of the script.
    fn next_statement(&mut self) -> Result<Option<RawStatement>>;

    /// Returns the MySQL session's variables, which included scripts and dynamic SQL share.
    fn get_session_variables(&mut self) -> Option<&mut SessionVariables> {
        None
    }
}

/// Returns a splitter of dialect `kind` over `stream`. `file` is the name used in locations.
pub fn create_splitter<'a>(
    kind: SourceKind,
    file: Arc<str>,
    stream: Stream<'a>,
) -> Box<dyn Splitter + 'a> {
    let scanner = Scanner::new(file, stream);
    match kind {
        SourceKind::MySql => Box::new(mysql::MySqlSplitter::new(scanner)),
        SourceKind::SqlServer => Box::new(sqlserver::SqlServerSplitter::new(scanner)),
    }
}

impl RawStatement {
    /// Returns a statement with `bytes` decoded as UTF-8, and invalid sequences replaced by U+FFFD.
    pub fn new(content: RawStatementKind, bytes: Vec<u8>, location: SourceLocation) -> Self {
        let (text, has_invalid_bytes) = match String::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into(), true),
        };
        Self {
            content,
            text,
            location,
            has_invalid_bytes,
            settings: Settings::default(),
        }
    }

    /// Returns `error` with the location and excerpt of `line`, a zero-based line of the statement.
    pub fn attach_location(&self, error: Diagnostic, line: usize) -> Diagnostic {
        let mut location = self.location.clone();
        location.line += line as u64;
        error
            .with_location(location)
            .with_excerpt(self.get_excerpt(line))
    }

    /// Returns a copy that has only the first line's excerpt, for use in a later diagnostic.
    pub fn to_first_line(&self) -> Self {
        Self::new(
            self.content,
            self.get_excerpt(0).into(),
            self.location.clone(),
        )
    }

    fn get_excerpt(&self, line: usize) -> String {
        truncate_excerpt(self.text.lines().nth(line).unwrap_or_default())
    }
}

/// Returns `line` trimmed and truncated to 160 characters.
pub fn truncate_excerpt(line: &str) -> String {
    const MAX_CHARACTERS: usize = 160;
    let text = line.trim();
    match text.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => format!("{} ...", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first two words of the statements that create or change a table.
const TABLE_STATEMENT_KEYWORDS: [(&str, &str); 9] = [
    ("create", "table"),
    ("alter", "table"),
    ("drop", "table"),
    ("drop", "tables"),
    ("rename", "table"),
    ("rename", "tables"),
    ("rename", "object"),
    ("create", "unique"),
    ("exec", "sp_rename"),
];

fn is_table_statement(verb: &[u8], object: &[u8]) -> bool {
    TABLE_STATEMENT_KEYWORDS.iter().any(|(first, second)| {
        verb.eq_ignore_ascii_case(first.as_bytes())
            && object.eq_ignore_ascii_case(second.as_bytes())
    })
}

/// Skips indentation, and returns whether a table statement starts at the scanner's position.
#[inline]
fn is_at_table_statement(scanner: &mut Scanner) -> bool {
    const LOOKAHEAD_BYTES: usize = 64;
    scanner.skip_while(|byte| byte == b' ' || byte == b'\t');
    let lookahead = scanner.peek_bytes(LOOKAHEAD_BYTES);
    if !lookahead.first().is_some_and(u8::is_ascii_alphabetic) {
        return false;
    }
    let words = lookahead[..lookahead.len().min(LOOKAHEAD_BYTES)].split(u8::is_ascii_whitespace);
    let mut words = words.filter(|word| !word.is_empty());
    match [(); 3].map(|()| words.next()) {
        // `RENAME OBJECT` consists of unreserved words, which may define a column.
        [Some(verb), Some(object), Some(_)] if !object.eq_ignore_ascii_case(b"object") => {
            is_table_statement(verb, object)
        }
        _ => false,
    }
}

/// Returns the error for a script that ends inside `construct`, which starts at `location`.
pub fn build_truncation_error(construct: &str, location: SourceLocation) -> Diagnostic {
    let message = format!("the script ends inside {construct} that starts here");
    Diagnostic::new(DiagnosticCode::ScriptCutShort, message)
        .with_location(location)
        .with_hint("export or copy the script again, or add the missing text")
}

/// Returns whether the unparsed `text` contains keywords that create or change a permanent table.
pub fn has_table_statement(text: &[u8]) -> bool {
    const MODIFIERS: [&str; 8] = [
        "if", "exists", "or", "replace", "external", "ignore", "online", "sys",
    ];
    let is_keyword = |word: &[u8], expected: &str| word.eq_ignore_ascii_case(expected.as_bytes());
    let mut words = (text.split(|&byte| !byte.is_ascii() || (!is_word_byte(byte) && byte != b'#')))
        .filter(|word| {
            !word.is_empty() && !MODIFIERS.iter().any(|modifier| is_keyword(word, modifier))
        })
        .peekable();
    let mut previous: &[u8] = &[];
    while let Some(word) = words.next() {
        if is_table_statement(previous, word) && words.peek().is_none_or(|name| name[0] != b'#') {
            return true;
        }
        previous = word;
    }
    false
}

fn contains_ignoring_case(text: &[u8], upper_case: &[u8]) -> bool {
    memchr::memchr2_iter(upper_case[0], upper_case[0].to_ascii_lowercase(), text).any(|start| {
        (text.get(start..start + upper_case.len()))
            .is_some_and(|found| found.eq_ignore_ascii_case(upper_case))
    })
}

/// Returns `Some(true)` if `comment` starts a migration's undo section, and `Some(false)` if it
/// starts the forward section. Recognizes the markers of goose, sql-migrate, dbmate, MyBatis and
/// Play.
fn parse_section_marker(comment: &[u8]) -> Option<bool> {
    let start = comment.iter().position(|byte| !b"-# \t".contains(byte))?;
    let markers = [
        ("+goose down", true),
        ("+goose up", false),
        ("+migrate down", true),
        ("+migrate up", false),
        ("migrate:down", true),
        ("migrate:up", false),
        ("//@undo", true),
        ("!downs", true),
        ("!ups", false),
    ];
    let found = markers.iter().find(|(marker, _)| {
        (comment.get(start..start + marker.len()))
            .is_some_and(|text| text.eq_ignore_ascii_case(marker.as_bytes()))
    });
    found.map(|&(_, is_undo)| is_undo)
}
