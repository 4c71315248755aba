//! Splits a T-SQL script into statements, with or without `GO` and semicolons.

mod boundary;
mod routine;
mod text;

use std::collections::VecDeque;

use super::malformed::check_leading_keywords;
use super::scanner::{CaptureMode, Scanner, Word, is_word_byte};
use super::{
    Ending, Flow, IgnoreReason, RawStatement, RawStatementKind, Splitter, build_truncation_error,
    contains_ignoring_case, has_table_statement,
};
use crate::diagnostic::Result;
use crate::source::ddl::limits;
use boundary::{BoundaryDetector, State};

/// The splitter for T-SQL scripts.
pub struct SqlServerSplitter<'a> {
    scanner: Scanner<'a>,
    queued_statements: VecDeque<RawStatement>,
    /// Only whitespace and comments precede the current position on its line.
    is_at_line_start: bool,
    /// The last emitted statement was `IF` or `ELSE`, so a skipped statement must emit
    /// `Flow::Skipped`.
    is_body_expected: bool,
    /// The line number of each `BEGIN` that has no `END` yet.
    open_block_lines: Vec<u64>,
    /// Whether the replay has state that must be reset at the end of the batch.
    has_batch_state: bool,
    in_create_schema: bool,
    in_undo_section: bool,
    /// A Liquibase changeset has started since the start of the last routine.
    has_passed_changeset: bool,
    /// A statement has started since the last `GO` or Liquibase changeset.
    is_batch_started: bool,
    /// The current statement started in an undo section. `in_undo_section` may change while
    /// scanning for its end.
    is_output_suppressed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum StatementClass {
    Skipped,
    Table,
    Schema,
    /// Emitted only if it may replace a unique index.
    NonUniqueIndex,
    Condition,
    /// Calls, queries and assignments, which may contain data of any size.
    Procedural,
    Routine,
}

impl Splitter for SqlServerSplitter<'_> {
    fn next_statement(&mut self) -> Result<Option<RawStatement>> {
        let mut has_more = Ok(true);
        while self.queued_statements.is_empty() && has_more == Ok(true) {
            has_more = self.read_next_statement();
        }
        self.scanner
            .check_pending_error(has_more)
            .map(|_| self.queued_statements.pop_front())
    }
}

impl<'a> SqlServerSplitter<'a> {
    /// Returns a splitter at the start of a batch.
    pub fn new(scanner: Scanner<'a>) -> Self {
        Self {
            scanner,
            queued_statements: VecDeque::new(),
            is_at_line_start: true,
            is_body_expected: false,
            open_block_lines: Vec::new(),
            has_batch_state: false,
            in_create_schema: false,
            in_undo_section: false,
            has_passed_changeset: false,
            is_batch_started: false,
            is_output_suppressed: false,
        }
    }

    /// Reads one statement or command. Returns false at the end of the input.
    fn read_next_statement(&mut self) -> Result<bool> {
        let next = self.skip_trivia()?;
        self.is_output_suppressed = self.in_undo_section && next.is_some();
        match next {
            None => {
                if let Some(&line) = self.open_block_lines.last() {
                    return Err(build_truncation_error(
                        "a block",
                        self.scanner.get_line_location(line),
                    ));
                }
                self.end_batch();
                return Ok(false);
            }
            Some(b';') => {
                self.scanner.advance(1);
                self.emit_skipped_statement();
                if self.in_create_schema && self.open_block_lines.is_empty() {
                    self.end_batch();
                }
            }
            Some(_) if self.is_at_go() => {
                self.scanner.advance(2);
                self.scanner
                    .skip_while(|byte| b" \t;0123456789".contains(&byte));
                self.is_batch_started = false;
                self.end_batch();
            }
            Some(_) if self.is_at_command() => self.read_command(),
            Some(_) => self.read_statement()?,
        }
        Ok(true)
    }

    fn emit_statement(&mut self, raw_statement: RawStatement) {
        self.is_body_expected = false;
        if !self.is_output_suppressed {
            self.queued_statements.push_back(raw_statement);
        }
    }

    fn emit_flow(&mut self, flow: Flow) {
        let location = self.scanner.get_location();
        self.emit_statement(RawStatement::new(
            RawStatementKind::Flow(flow),
            Vec::new(),
            location,
        ));
        self.has_batch_state = flow != Flow::EndOfBatch;
        self.is_body_expected = flow == Flow::Else;
    }

    fn emit_skipped_statement(&mut self) {
        if self.is_body_expected {
            self.emit_flow(Flow::Skipped);
        }
    }

    fn end_batch(&mut self) {
        self.open_block_lines.clear();
        self.in_create_schema = false;
        if self.has_batch_state {
            self.emit_flow(Flow::EndOfBatch);
        }
    }

    /// Reads a sqlcmd command line.
    fn read_command(&mut self) {
        let location = self.scanner.get_location();
        self.scanner.advance(1);
        let name = self.take_word();
        let arguments = self.scanner.take_line();
        let content = match name.as_bytes() {
            b"SETVAR" => RawStatementKind::SetVariable,
            b"R" => RawStatementKind::Include,
            _ if has_table_statement(&arguments) => {
                RawStatementKind::Ignored(IgnoreReason::ClientCommand)
            }
            _ => return,
        };
        self.emit_statement(RawStatement::new(content, arguments, location));
    }

    fn read_statement(&mut self) -> Result<()> {
        if !self.is_output_suppressed {
            check_leading_keywords(&mut self.scanner, |c| c.is_whitespace() || c == '\u{feff}')?;
        }
        let line = self.scanner.start_capture(CaptureMode::Truncated);
        self.is_at_line_start = false;
        let shares_batch = std::mem::replace(&mut self.is_batch_started, true);
        let first = self.take_word();
        if let Some(flow) = self.read_control_flow(&first, line)? {
            self.scanner.stop_capture();
            self.emit_flow(flow);
            return Ok(());
        }
        let mut boundary = BoundaryDetector::default();
        let class = self.classify_statement(&first, &mut boundary.state)?;
        self.scanner.set_capture_mode(match class {
            StatementClass::Skipped => CaptureMode::Off,
            StatementClass::Procedural | StatementClass::Routine => CaptureMode::Truncated,
            _ => CaptureMode::Complete,
        });
        if class == StatementClass::Routine {
            return self.read_routine(line, shares_batch);
        }
        let Some(ending) = self.skip_statement(&mut boundary)? else {
            return Err(build_truncation_error(
                "a statement",
                self.scanner.get_line_location(line),
            ));
        };
        if class == StatementClass::Skipped
            || (boundary.state == State::UntrackedConstraint && ending != Ending::EndOfInput)
        {
            self.scanner.stop_capture();
            self.emit_skipped_statement();
            return Ok(());
        }
        let location = self.scanner.get_line_location(line);
        let text = self.scanner.stop_capture();
        let is_relevant = match class {
            StatementClass::NonUniqueIndex => has_drop_existing(text),
            StatementClass::Procedural if text.len() > limits::MAX_STATEMENT_BYTES => {
                has_table_statement(text)
            }
            _ => true,
        };
        match is_relevant
            .then(|| RawStatement::new(RawStatementKind::Sql(ending), text.to_vec(), location))
        {
            Some(raw_statement) => self.emit_statement(raw_statement),
            None => self.emit_skipped_statement(),
        }
        self.is_body_expected = class == StatementClass::Condition;
        self.in_create_schema |= class == StatementClass::Schema;
        self.has_batch_state |= self.is_body_expected || self.in_create_schema;
        self.has_batch_state |= matches!(first.as_bytes(), b"RETURN" | b"GOTO");
        Ok(())
    }

    fn read_control_flow(&mut self, first: &Word, line: u64) -> Result<Option<Flow>> {
        let is_begin = match first.as_bytes() {
            b"ELSE" => return Ok(Some(Flow::Else)),
            b"BEGIN" => true,
            b"END" => false,
            _ => return Ok(None),
        };
        self.skip_trivia()?;
        let second = self.peek_word();
        let opening = match second.as_bytes() {
            b"TRAN" | b"TRANSACTION" | b"DISTRIBUTED" | b"DIALOG" | b"CONVERSATION" => {
                return Ok(None);
            }
            b"TRY" => Flow::BeginTry,
            b"CATCH" => Flow::BeginCatch,
            _ => Flow::Begin,
        };
        if opening != Flow::Begin {
            self.read_word()?;
        }
        if !is_begin {
            self.open_block_lines.pop();
            return Ok(Some(Flow::End));
        }
        if self.open_block_lines.len() == limits::MAX_NESTING_DEPTH {
            return Err(
                limits::build_depth_error("blocks", limits::MAX_NESTING_DEPTH)
                    .with_location(self.scanner.get_location()),
            );
        }
        self.open_block_lines.push(line);
        Ok(Some(opening))
    }

    /// Returns the class of the statement that starts with `first`, consuming more keywords if
    /// needed.
    fn classify_statement(&mut self, first: &Word, state: &mut State) -> Result<StatementClass> {
        *state = match first.as_bytes() {
            b"GRANT" | b"DENY" | b"REVOKE" => State::Permissions,
            b"INSERT" => State::Insert,
            b"IF" | b"WHILE" => State::Condition,
            _ => State::General,
        };
        Ok(match first.as_bytes() {
            b"CREATE" | b"ALTER" | b"DROP" => return self.classify_object(first, state),
            b"USE" => StatementClass::Table,
            b"IF" | b"WHILE" => StatementClass::Condition,
            b"SET" if self.skip_trivia()? == Some(b'@') => StatementClass::Procedural,
            b"SET" if self.peek_word().as_bytes() == b"NOEXEC" => StatementClass::Procedural,
            b"SET" | b"INSERT" | b"UPDATE" | b"DELETE" | b"MERGE" | b"PRINT" | b"RAISERROR" => {
                StatementClass::Skipped
            }
            b"GRANT" | b"DENY" | b"REVOKE" | b"UPDATETEXT" | b"WRITETEXT" => {
                StatementClass::Skipped
            }
            // The first statement of a batch calls a procedure without `EXEC`.
            _ => StatementClass::Procedural,
        })
    }

    fn classify_object(&mut self, verb: &Word, state: &mut State) -> Result<StatementClass> {
        let mut object = self.read_word()?;
        if object.as_bytes() == b"OR" {
            self.read_word()?;
            object = self.read_word()?;
        }
        Ok(match (verb.as_bytes(), object.as_bytes()) {
            (b"ALTER", b"TABLE") => {
                *state = State::AlterTable;
                StatementClass::Table
            }
            (b"CREATE" | b"ALTER", b"PROC" | b"PROCEDURE" | b"FUNCTION" | b"TRIGGER") => {
                StatementClass::Routine
            }
            (b"CREATE", b"SCHEMA") => StatementClass::Schema,
            (b"CREATE", b"INDEX" | b"CLUSTERED" | b"NONCLUSTERED") => {
                StatementClass::NonUniqueIndex
            }
            (_, b"TABLE" | b"EXTERNAL" | b"UNIQUE" | b"INDEX" | b"TYPE" | b"SCHEMA")
            | (b"DROP", b"DATABASE") => StatementClass::Table,
            // The parser reports the statement as truncated.
            _ if self.skip_trivia()?.is_none() => StatementClass::Table,
            _ => StatementClass::Skipped,
        })
    }

    /// Advances to the statement's end and returns how it ends, or `None` if the input ends inside
    /// parentheses.
    fn skip_statement(&mut self, boundary: &mut BoundaryDetector) -> Result<Option<Ending>> {
        while let Some(byte) = self.skip_trivia()? {
            if byte == b';' || self.is_at_go() || self.is_at_command() {
                return Ok(Some(Ending::Delimiter));
            }
            if is_word_byte(byte) {
                let word = self.peek_word();
                let after = &self.scanner.peek_bytes(128)[word.length..];
                if boundary.is_boundary(&word, after) {
                    return Ok(Some(Ending::NextStatement));
                }
                self.skip_word(is_identifier_byte);
                self.is_at_line_start = false;
                continue;
            }
            boundary.record_symbol(byte);
            self.is_at_line_start = false;
            match byte {
                b'(' if !self.skip_parentheses()? => return Ok(None),
                b'(' => {}
                // The next word is an identifier even if it matches a keyword.
                b'.' | b'#' => {
                    self.scanner.advance(1);
                    self.skip_word(is_identifier_byte);
                }
                _ => self.skip_symbol(byte)?,
            }
        }
        Ok(Some(Ending::EndOfInput))
    }
}

fn is_identifier_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'#'
}

fn has_drop_existing(statement: &[u8]) -> bool {
    contains_ignoring_case(statement, b"DROP_EXISTING")
        && !contains_ignoring_case(statement, b"DROP_EXISTING = OFF")
}
