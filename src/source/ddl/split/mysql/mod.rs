//! Splits a MySQL script at the boundaries that the client and the server use.
//!
//! The client splits at its delimiter, and the server then splits at each semicolon outside a
//! routine. Both end a statement here, so a `DELIMITER` that is never reset is harmless.

mod routine;
mod session;
mod text;

use super::malformed::check_leading_keywords;
use super::scanner::{ByteSet, CaptureMode, Scanner, Word, is_word_byte};
use super::{
    Ending, IgnoreReason, RawStatement, RawStatementKind, Splitter, build_truncation_error,
    has_table_statement, is_at_table_statement, procedure,
};
use crate::diagnostic::Result;
use crate::source::ddl::grammar::SessionVariables;
use crate::source::ddl::limits;
use crate::source::ddl::settings::SqlMode;
use routine::BlockTracker;
use session::Session;

const SYNTAX_BYTES: ByteSet = ByteSet::from_bytes(b"'\"`#-/*();\\\n");
const ARGUMENT_END: ByteSet = ByteSet::from_bytes(b";\r\n");
const MAX_DELIMITER_BYTES: usize = 16;

/// The splitter for MySQL and MariaDB scripts.
pub struct MySqlSplitter<'a> {
    scanner: Scanner<'a>,
    delimiter: Vec<u8>,
    stop_bytes: ByteSet,
    /// The line on which the enclosing `/*!` comment starts.
    version_comment_line: Option<u64>,
    session: Session,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StatementClass {
    /// DML and other statements whose text is discarded.
    Data,
    Table,
    Routine,
    /// MariaDB's `IF`, `CASE`, loop or `BEGIN NOT ATOMIC` outside a routine.
    Compound,
    Set,
    /// Emitted only if its text contains a table statement or may assign a variable.
    Other,
}

impl Splitter for MySqlSplitter<'_> {
    fn next_statement(&mut self) -> Result<Option<RawStatement>> {
        let raw_statement = self.find_statement();
        self.scanner.check_pending_error(raw_statement)
    }

    fn get_session_variables(&mut self) -> Option<&mut SessionVariables> {
        Some(&mut self.session.variables)
    }
}

impl<'a> MySqlSplitter<'a> {
    /// Returns a splitter with the delimiter `;` and default session settings.
    pub fn new(scanner: Scanner<'a>) -> Self {
        Self {
            scanner,
            delimiter: b";".to_vec(),
            stop_bytes: SYNTAX_BYTES,
            version_comment_line: None,
            session: Session::default(),
        }
    }

    fn find_statement(&mut self) -> Result<Option<RawStatement>> {
        while self.skip_trivia(true)?.is_some() {
            let raw_statement = match self.take_delimiter() {
                true => None,
                false => self.read_command_or_statement()?,
            };
            if let Some(mut raw_statement) = raw_statement.filter(|_| !self.session.in_undo_section)
            {
                raw_statement.settings = self.session.variables.settings;
                return Ok(Some(raw_statement));
            }
        }
        if let Some(line) = self.version_comment_line {
            return Err(build_truncation_error(
                "a comment",
                self.scanner.get_line_location(line),
            ));
        }
        self.session.check_dump_complete().map(|()| None)
    }

    fn read_command_or_statement(&mut self) -> Result<Option<RawStatement>> {
        let word = self.peek_word();
        let command = match self.scanner.peek_bytes(2) {
            [b'\\', letter, ..] => Some((*letter, 2)),
            _ => match word.as_bytes() {
                b"DELIMITER" => Some((b'd', word.length)),
                b"SOURCE" => Some((b'.', word.length)),
                _ => None,
            },
        };
        let Some((letter, length)) = command else {
            return self.read_statement(&word);
        };
        let location = self.scanner.get_location();
        self.scanner.advance(length);
        if matches!(letter, b'.' | b'u') {
            self.scanner.start_capture(CaptureMode::Complete);
            self.scanner.skip_to(&ARGUMENT_END);
            let argument = self.scanner.stop_capture().trim_ascii();
            let (content, text) = match letter {
                b'u' => (
                    RawStatementKind::Sql(Ending::Delimiter),
                    [b"USE ", argument].concat(),
                ),
                _ => (RawStatementKind::Include, argument.to_vec()),
            };
            return Ok(Some(RawStatement::new(content, text, location)));
        }
        let argument = self.scanner.take_line();
        if letter == b'd' {
            self.set_delimiter(&argument);
        }
        let content = RawStatementKind::Ignored(IgnoreReason::ClientCommand);
        Ok(has_table_statement(&argument).then(|| RawStatement::new(content, argument, location)))
    }

    fn set_delimiter(&mut self, argument: &[u8]) {
        let word = argument.split(u8::is_ascii_whitespace).next();
        let delimiter = match word.unwrap_or_default() {
            [b'\'', inside @ .., b'\''] | [b'"', inside @ .., b'"'] => inside,
            unquoted => unquoted,
        };
        if !delimiter.is_empty() {
            self.delimiter = delimiter[..delimiter.len().min(MAX_DELIMITER_BYTES)].to_vec();
            self.stop_bytes = SYNTAX_BYTES.with_bytes(&delimiter[..1]);
        }
    }

    fn read_statement(&mut self, first: &Word) -> Result<Option<RawStatement>> {
        if !self.session.in_undo_section {
            check_leading_keywords(&mut self.scanner, |c| c.is_ascii() && c.is_whitespace())?;
        }
        let line = self.scanner.start_capture(CaptureMode::Truncated);
        self.scanner.advance(first.length);
        let class = self.classify_statement(first)?;
        self.scanner.set_capture_mode(match class {
            StatementClass::Data => CaptureMode::Off,
            StatementClass::Table => CaptureMode::Complete,
            _ => CaptureMode::Truncated,
        });
        let is_complete = match class {
            StatementClass::Routine => self.skip_routine(BlockTracker::default())?,
            StatementClass::Compound => self.skip_routine(BlockTracker::from_keyword(first))?,
            _ if first.as_bytes() == b"USE" => self.skip_database_name()?,
            _ => self.skip_statement(class)?,
        };
        let location = self.scanner.get_line_location(line);
        if !is_complete {
            return Err(build_truncation_error("a statement", location));
        }
        let mut text = self.scanner.stop_capture().to_vec();
        let sql_mode = self.session.variables.settings.sql_mode;
        if sql_mode.no_backslash_escapes || sql_mode.ansi_quotes {
            text = escape_literal_backslashes(&text, sql_mode);
        }
        let ending = match self.scanner.peek() {
            Some(_) => Ending::Delimiter,
            None => Ending::EndOfInput,
        };
        let is_relevant = match class {
            StatementClass::Data => false,
            StatementClass::Table => true,
            StatementClass::Routine => return Ok(procedure::extract_procedure(&text, location)),
            // It may assign a variable that a condition reads.
            StatementClass::Other
                if matches!(first.as_bytes(), b"SELECT" | b"DO" | b"GET")
                    && text.len() <= limits::MAX_STATEMENT_BYTES
                    && text.contains(&b'@') =>
            {
                true
            }
            StatementClass::Compound => {
                return Ok(Some(RawStatement::new(
                    RawStatementKind::Compound,
                    text,
                    location,
                )));
            }
            StatementClass::Other => has_table_statement(&text),
            StatementClass::Set if text.len() > limits::MAX_STATEMENT_BYTES => {
                has_table_statement(&text)
            }
            StatementClass::Set => {
                self.session.record_set_statement(&text);
                text.contains(&b'@') || has_table_statement(&text)
            }
        };
        Ok(is_relevant.then(|| RawStatement::new(RawStatementKind::Sql(ending), text, location)))
    }

    /// Returns the class of the statement that starts with `first`, consuming more keywords if
    /// needed.
    fn classify_statement(&mut self, first: &Word) -> Result<StatementClass> {
        Ok(match first.as_bytes() {
            b"INSERT" | b"REPLACE" | b"UPDATE" | b"DELETE" | b"LOCK" | b"UNLOCK" => {
                StatementClass::Data
            }
            b"GRANT" | b"REVOKE" | b"SHOW" | b"BINLOG" => StatementClass::Data,
            b"CREATE" | b"ALTER" | b"DROP" => return self.classify_object(first),
            b"RENAME" | b"USE" | b"PREPARE" | b"EXECUTE" | b"CALL" => StatementClass::Table,
            b"SET" => StatementClass::Set,
            b"IF" | b"CASE" | b"WHILE" | b"LOOP" | b"REPEAT" | b"FOR" => StatementClass::Compound,
            b"BEGIN" if self.read_word()?.as_bytes() == b"NOT" => StatementClass::Compound,
            _ => StatementClass::Other,
        })
    }

    fn classify_object(&mut self, verb: &Word) -> Result<StatementClass> {
        loop {
            match self.read_word()?.as_bytes() {
                b"OR" | b"REPLACE" | b"AGGREGATE" => {}
                b"DEFINER" => self.skip_definer()?,
                b"PROCEDURE" | b"FUNCTION" if verb.as_bytes() == b"ALTER" => {
                    return Ok(StatementClass::Other);
                }
                b"PROCEDURE" | b"FUNCTION" | b"TRIGGER" | b"EVENT" | b"PACKAGE"
                    if verb.as_bytes() != b"DROP" =>
                {
                    self.skip_trivia(false)?;
                    if self.peek_word().as_bytes() == b"IF" {
                        self.read_word()?;
                    }
                    return Ok(StatementClass::Routine);
                }
                b"VIEW" | b"ALGORITHM" | b"SQL" | b"USER" => return Ok(StatementClass::Other),
                _ => return Ok(StatementClass::Table),
            }
        }
    }

    /// Consumes `= user@host`, with any quoting.
    fn skip_definer(&mut self) -> Result<()> {
        self.skip_trivia(false)?;
        self.scanner.advance(1);
        self.skip_trivia(false)?;
        while let Some(byte) = self.scanner.peek() {
            match byte {
                b'\'' | b'"' | b'`' => self.scanner.skip_quoted(byte, false)?,
                _ if is_word_byte(byte) || b".%-()".contains(&byte) => self.scanner.advance(1),
                _ => break,
            }
        }
        Ok(())
    }

    /// Consumes the name after `USE`, which is also a client command and needs no delimiter.
    /// Returns false at the end of the input.
    fn skip_database_name(&mut self) -> Result<bool> {
        match self.skip_trivia(false)? {
            Some(quote @ (b'`' | b'"' | b'\'')) => self.scanner.skip_quoted(quote, false)?,
            Some(_) => {
                while (self.scanner.peek()).is_some_and(|byte| byte > b' ' && byte != b';')
                    && self.peek_delimiter_length().is_none()
                {
                    self.scanner.advance(1);
                }
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    /// Advances to the statement's delimiter. Returns false if the input ends inside parentheses or
    /// a list.
    fn skip_statement(&mut self, class: StatementClass) -> Result<bool> {
        let mut depth = 0_i64;
        while let Some(byte) = self.scanner.skip_to(&self.stop_bytes) {
            match byte {
                b';' => return Ok(true),
                b'-' if depth == 0 && self.is_at_changeset() => return Ok(true),
                _ if self.can_start_delimiter(byte) && self.peek_delimiter_length().is_some() => {
                    return Ok(true);
                }
                b'\n' => {
                    self.scanner.advance(1);
                    // A DML statement without its delimiter must not consume the next table
                    // statement.
                    if class == StatementClass::Data && is_at_table_statement(&mut self.scanner) {
                        return Ok(true);
                    }
                }
                b'(' | b')' => {
                    depth += if byte == b'(' { 1 } else { -1 };
                    self.scanner.advance(1);
                    if depth == 0 && self.is_at_trailing_comma() {
                        return Ok(false);
                    }
                    if depth == 0
                        && class == StatementClass::Data
                        && self.scanner.peek() == Some(b' ')
                        && is_at_table_statement(&mut self.scanner)
                    {
                        return Ok(true);
                    }
                }
                _ => self.skip_symbol(byte)?,
            }
        }
        Ok(depth <= 0)
    }

    /// Returns whether only a comma and a line ending remain, as in a dump truncated between rows.
    fn is_at_trailing_comma(&mut self) -> bool {
        matches!(self.scanner.peek_bytes(4), b"," | b",\n" | b",\r\n")
    }

    /// Advances to the routine's end. Returns false if the input ends inside it.
    fn skip_routine(&mut self, mut blocks: BlockTracker) -> Result<bool> {
        let mut depth = 0_usize;
        while let Some(byte) = self.skip_trivia(false)? {
            match byte {
                b';' if self.delimiter == b";" && blocks.is_open() => {
                    blocks.record_statement_start()
                }
                _ if self.peek_delimiter_length().is_some() => return Ok(true),
                b';' if !blocks.is_open() => return Ok(true),
                b'-' if !blocks.is_open() && self.is_at_changeset() => return Ok(true),
                b';' => blocks.record_statement_start(),
                b':' if self.scanner.peek_bytes(2).get(1) != Some(&b'=') => {
                    blocks.record_statement_start();
                }
                // The next word is an identifier even if it matches a keyword.
                b'.' => {
                    self.scanner.advance(1);
                    self.read_word()?;
                    continue;
                }
                b'(' => depth += 1,
                b')' => {
                    depth = depth.saturating_sub(1);
                    blocks.record_closing_parenthesis();
                }
                _ if depth == 0 && blocks.can_end() && is_at_table_statement(&mut self.scanner) => {
                    return Ok(true);
                }
                _ if is_word_byte(byte) => {
                    let word = self.read_word()?;
                    if depth == 0 {
                        blocks.record_word(&word);
                    }
                    continue;
                }
                _ => {}
            }
            self.skip_symbol(byte)?;
        }
        Ok(depth == 0 && !blocks.is_open())
    }
}

/// Doubles the backslashes that `sql_mode` makes literal, because the tokenizer always reads a
/// backslash in single or double quotes as an escape.
fn escape_literal_backslashes(text: &[u8], sql_mode: SqlMode) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        escaped.push(byte);
        match (quote, byte) {
            (None, b'\'' | b'"' | b'`') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            (Some(open), b'\\') if sql_mode.has_backslash_escapes(open) => {
                escaped.extend(bytes.next());
            }
            (Some(b'\'' | b'"'), b'\\') => escaped.push(byte),
            _ => {}
        }
    }
    escaped
}
