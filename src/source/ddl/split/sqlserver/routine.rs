//! Finds the end of a T-SQL procedure, function or trigger.
//!
//! SQL Server requires a routine to be first in its batch, and takes the rest of the batch as its
//! body. A routine that is not first is written for a tool that splits at semicolons, so it ends
//! at the `END` of its outer block.

use super::{SqlServerSplitter, is_identifier_byte};
use crate::diagnostic::Result;
use crate::source::ddl::limits;
use crate::source::ddl::split::scanner::{Word, is_word_byte};
use crate::source::ddl::split::{
    IgnoreReason, RawStatement, RawStatementKind, build_truncation_error, procedure,
};

/// The part of a routine's batch that follows its apparent end.
struct BatchTail {
    line: u64,
    /// The byte offset in the routine's text.
    offset: usize,
}

impl SqlServerSplitter<'_> {
    /// Reads the routine that starts on `line`. `shares_batch` is true if it is not first in its
    /// batch. Returns an error if it is truncated.
    pub(super) fn read_routine(&mut self, line: u64, shares_batch: bool) -> Result<()> {
        let tail = self.skip_routine(line, shares_batch)?;
        let text = self.scanner.stop_capture().to_vec();
        match procedure::extract_procedure(&text, self.scanner.get_line_location(line)) {
            Some(raw_statement) => self.emit_statement(raw_statement),
            None => self.emit_skipped_statement(),
        }
        if let Some(BatchTail { line, offset }) = tail
            && (text.len() > limits::MAX_STATEMENT_BYTES
                || procedure::can_change_tables(&text[offset..], true))
        {
            let content = RawStatementKind::Ignored(IgnoreReason::RoutineBatch);
            let location = self.scanner.get_line_location(line);
            self.emit_statement(RawStatement::new(
                content,
                text[offset..].to_vec(),
                location,
            ));
        }
        Ok(())
    }

    fn skip_routine(&mut self, line: u64, shares_batch: bool) -> Result<Option<BatchTail>> {
        let (mut depth, mut previous) = (0_i64, Word::default());
        let (mut has_outer_block, mut may_have_ended, mut tail) = (false, false, None);
        self.has_passed_changeset = false;
        while let Some(byte) = self.skip_trivia()? {
            if self.is_at_go() || (self.has_passed_changeset && depth <= 0) {
                return Ok(tail);
            }
            if may_have_ended && byte != b';' && tail.is_none() {
                let (line, offset) = (
                    self.scanner.get_line_number(),
                    self.scanner.count_captured_bytes(),
                );
                tail = Some(BatchTail { line, offset });
            }
            self.is_at_line_start = false;
            if !is_word_byte(byte) {
                depth += i64::from(byte == b'(') - i64::from(byte == b')');
                may_have_ended |= byte == b';' && depth == 0 && shares_batch;
                self.skip_symbol(byte)?;
                if matches!(byte, b'.' | b'#') {
                    self.skip_word(is_identifier_byte);
                }
                previous = Word::default();
                continue;
            }
            let word = self.take_word();
            match word.as_bytes() {
                b"CASE" => depth += 1,
                b"BEGIN" | b"END" => {
                    self.skip_trivia()?;
                    let next = self.peek_word();
                    match (word.as_bytes(), next.as_bytes()) {
                        (b"BEGIN", b"TRAN" | b"TRANSACTION" | b"DISTRIBUTED" | b"DIALOG")
                        | (_, b"CONVERSATION") => {}
                        (b"BEGIN", next) => {
                            let starts_body = depth == 0 && previous.as_bytes() == b"AS";
                            has_outer_block |= starts_body && next != b"TRY" && !may_have_ended;
                            depth += 1;
                        }
                        _ if has_outer_block && depth == 1 && shares_batch => return Ok(None),
                        _ => {
                            depth -= 1;
                            may_have_ended |= has_outer_block && depth == 0;
                        }
                    }
                }
                _ => {}
            }
            previous = word;
        }
        match depth {
            1.. => Err(build_truncation_error(
                "a statement",
                self.scanner.get_line_location(line),
            )),
            _ => Ok(tail),
        }
    }
}
