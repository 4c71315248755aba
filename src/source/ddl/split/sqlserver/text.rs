//! Scans the quoted text, comments, words and `GO` lines of a T-SQL script.

use super::SqlServerSplitter;
use crate::diagnostic::Result;
use crate::source::ddl::split::malformed::is_blank;
use crate::source::ddl::split::scanner::{ByteSet, Scanner, Word, is_word_byte};
use crate::source::ddl::split::{is_at_table_statement, liquibase, parse_section_marker};

const SYNTAX_BYTES: ByteSet = ByteSet::from_bytes(b"'\"[-/()\n\r");

impl SqlServerSplitter<'_> {
    /// Consumes a parenthesized group, stopping early at a line that starts with `GO` or a table
    /// statement. Returns false if the input ends inside the group.
    pub(super) fn skip_parentheses(&mut self) -> Result<bool> {
        let mut depth = 0_u64;
        while let Some(byte) = self.scanner.skip_to(&SYNTAX_BYTES) {
            match byte {
                b'(' | b')' => {
                    self.scanner.advance(1);
                    depth = if byte == b'(' { depth + 1 } else { depth - 1 };
                    if depth == 0 {
                        return Ok(true);
                    }
                }
                b'\n' | b'\r' => {
                    self.skip_trivia()?;
                    if self.is_at_go() || is_at_table_statement(&mut self.scanner) {
                        return Ok(true);
                    }
                    self.is_at_line_start = false;
                }
                _ => self.skip_symbol(byte)?,
            }
        }
        Ok(false)
    }

    /// Consumes quoted text, a comment or one byte. Returns an error for an unterminated quote or
    /// comment.
    #[inline]
    pub(super) fn skip_symbol(&mut self, byte: u8) -> Result<()> {
        match byte {
            b'\'' | b'"' => self.scanner.skip_quoted(byte, false),
            b'[' => self.scanner.skip_quoted(b']', false),
            b'-' | b'/' if self.skip_comment()? => Ok(()),
            _ => {
                self.scanner.advance(1);
                Ok(())
            }
        }
    }

    /// Consumes whitespace and comments, and returns the next byte.
    #[inline]
    pub(super) fn skip_trivia(&mut self) -> Result<Option<u8>> {
        loop {
            match self.scanner.peek() {
                Some(b'\n' | b'\r') => {
                    self.is_at_line_start = true;
                    self.scanner.advance(1);
                }
                Some(byte) if is_blank(byte) => self.scanner.advance(1),
                Some(b'-' | b'/' | 0x80..) if self.skip_comment()? => {}
                next => return Ok(next),
            }
        }
    }

    fn skip_comment(&mut self) -> Result<bool> {
        match self.scanner.peek_bytes(liquibase::LOOKAHEAD_BYTES) {
            comment @ [b'-', b'-', ..] => {
                if liquibase::is_changeset_start(comment) {
                    (self.has_passed_changeset, self.is_batch_started) = (true, false);
                }
                self.in_undo_section =
                    parse_section_marker(comment).unwrap_or(self.in_undo_section);
                self.scanner.replace_with_whitespace(Scanner::skip_line);
            }
            [b'/', b'*', ..] => (self.scanner)
                .replace_with_whitespace(|scanner| scanner.skip_block_comment(true))?,
            other => match get_unicode_space_length(other) {
                Some(length) => self
                    .scanner
                    .replace_with_whitespace(|scanner| scanner.advance(length)),
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    /// Skips whitespace and comments, then consumes and returns the next word. Returns an empty
    /// word at `GO`.
    pub(super) fn read_word(&mut self) -> Result<Word> {
        self.skip_trivia()?;
        if self.is_at_go() {
            return Ok(Word::default());
        }
        self.is_at_line_start = false;
        Ok(self.take_word())
    }

    /// Returns the next word without consuming it. Non-ASCII whitespace also ends a word.
    #[inline]
    pub(super) fn peek_word(&mut self) -> Word {
        let word = self.scanner.peek_word();
        let lookahead = self.scanner.peek_bytes(word.length + 3);
        match (0..word.length)
            .find(|&start| get_unicode_space_length(&lookahead[start..]).is_some())
        {
            Some(end) => Word::from_prefix(&lookahead[..end]),
            None => word,
        }
    }

    /// Consumes and returns the word at the current position.
    pub(super) fn take_word(&mut self) -> Word {
        let word = self.peek_word();
        self.skip_word(is_word_byte);
        word
    }

    /// Consumes ASCII bytes that satisfy `predicate`, and non-ASCII characters other than
    /// whitespace.
    #[inline]
    pub(super) fn skip_word(&mut self, predicate: impl Fn(u8) -> bool) {
        while let Some(0x80..) = (self.scanner).skip_while(|b| b.is_ascii() && predicate(b))
            && get_unicode_space_length(self.scanner.peek_bytes(3)).is_none()
        {
            self.scanner.advance(1);
        }
    }

    /// Returns whether the line consists of `GO` with an optional count or comment.
    #[inline]
    pub(super) fn is_at_go(&mut self) -> bool {
        if !self.is_at_line_start {
            return false;
        }
        let [b'G' | b'g', b'O' | b'o', rest @ ..] = self.scanner.peek_bytes(256) else {
            return false;
        };
        let suffix = rest.iter().take_while(|b| b" \t;0123456789".contains(b));
        !rest.first().is_some_and(u8::is_ascii_digit)
            && matches!(
                rest[suffix.count()..],
                [] | [b'\r' | b'\n', ..] | [b'-', b'-', ..] | [b'/', b'*', ..] | [0xEF, 0xBB, ..]
            )
    }

    /// Returns whether a sqlcmd command starts at the current position.
    #[inline]
    pub(super) fn is_at_command(&mut self) -> bool {
        self.is_at_line_start
            && matches!(
                self.scanner.peek_bytes(2),
                [b':', b'A'..=b'Z' | b'a'..=b'z' | b'!', ..] | [b'!', b'!', ..]
            )
    }
}

/// Returns the byte length of the non-ASCII whitespace character that starts `text`. A byte-order
/// mark, which occurs in concatenated files, counts as whitespace.
#[inline]
fn get_unicode_space_length(text: &[u8]) -> Option<usize> {
    text.first().filter(|byte| !byte.is_ascii())?;
    let first = text[..text.len().min(3)].utf8_chunks().next()?.valid();
    let first = first.chars().next()?;
    (first.is_whitespace() || first == '\u{feff}').then(|| first.len_utf8())
}
