//! Scans the quoted text, comments, words and delimiters of a MySQL script.

use super::{MAX_DELIMITER_BYTES, MySqlSplitter};
use crate::diagnostic::Result;
use crate::source::ddl::split::liquibase;
use crate::source::ddl::split::malformed::is_blank;
use crate::source::ddl::split::scanner::{Scanner, Word};

impl MySqlSplitter<'_> {
    /// Consumes quoted text, a comment or one byte. Returns an error for an unterminated quote or
    /// comment.
    #[inline]
    pub(super) fn skip_symbol(&mut self, byte: u8) -> Result<()> {
        match byte {
            b'\'' | b'"' => {
                let sql_mode = self.session.variables.settings.sql_mode;
                (self.scanner).skip_quoted(byte, sql_mode.has_backslash_escapes(byte))
            }
            b'`' => self.scanner.skip_quoted(byte, false),
            _ => {
                if !self.skip_comment(false)? {
                    self.scanner.advance(1);
                }
                Ok(())
            }
        }
    }

    /// Consumes whitespace and comments, and returns the next byte.
    pub(super) fn skip_trivia(&mut self, between_statements: bool) -> Result<Option<u8>> {
        loop {
            let next = self.scanner.skip_while(is_blank);
            if self.peek_delimiter_length().is_some()
                || (!between_statements && self.is_at_changeset())
                || !self.skip_comment(between_statements)?
            {
                return Ok(next);
            }
        }
    }

    /// Returns whether a Liquibase changeset starts at the current position.
    pub(super) fn is_at_changeset(&mut self) -> bool {
        liquibase::is_changeset_start(self.scanner.peek_bytes(liquibase::LOOKAHEAD_BYTES))
    }

    fn skip_comment(&mut self, between_statements: bool) -> Result<bool> {
        match *self.scanner.peek_bytes(16) {
            ref text @ [b'-', b'-', next, ..]
                if next > b' ' && !between_statements && !liquibase::is_directive(text) =>
            {
                return Ok(false);
            }
            [b'-', b'-', ..] | [b'#', ..] if between_statements => {
                let location = self.scanner.get_location();
                self.session
                    .record_comment(self.scanner.peek_bytes(32), location);
                self.scanner.skip_line();
            }
            [b'-', b'-', ..] | [b'#', ..] => {
                self.scanner.replace_with_whitespace(Scanner::skip_line)
            }
            [b'/', b'*', ..] => match get_version_prefix_length(self.scanner.peek_bytes(12)) {
                Some(length) => {
                    self.version_comment_line = Some(self.scanner.get_line_number());
                    self.scanner
                        .replace_with_whitespace(|scanner| scanner.advance(length));
                }
                None => (self.scanner)
                    .replace_with_whitespace(|scanner| scanner.skip_block_comment(false))?,
            },
            [b'*', b'/', ..] if self.version_comment_line.is_some() => {
                self.version_comment_line = None;
                self.scanner
                    .replace_with_whitespace(|scanner| scanner.advance(2));
            }
            // The byte-order mark of a file that was appended to another.
            [0xEF, 0xBB, 0xBF, ..] if between_statements => self.scanner.advance(3),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Returns the next word without consuming it. The delimiter ends a word, as in `END$$`.
    pub(super) fn peek_word(&mut self) -> Word {
        let word = self.scanner.peek_word();
        let lookahead = self.scanner.peek_bytes(word.length + MAX_DELIMITER_BYTES);
        match (0..word.length).find(|&start| lookahead[start..].starts_with(&self.delimiter)) {
            Some(end) => Word::from_prefix(&lookahead[..end]),
            None => word,
        }
    }

    /// Skips whitespace and comments, then consumes and returns the next word.
    pub(super) fn read_word(&mut self) -> Result<Word> {
        self.skip_trivia(false)?;
        let word = self.peek_word();
        self.scanner.advance(word.length);
        Ok(word)
    }

    /// Returns whether `byte` is the first byte of the delimiter or of `\g`.
    #[inline]
    pub(super) fn can_start_delimiter(&self, byte: u8) -> bool {
        byte == self.delimiter[0] || byte == b'\\'
    }

    /// Returns the length of the delimiter at the current position, if there is one.
    pub(super) fn peek_delimiter_length(&mut self) -> Option<usize> {
        match self.scanner.peek_bytes(MAX_DELIMITER_BYTES) {
            [b'\\', b'g' | b'G', ..] => Some(2),
            lookahead => (lookahead.first() == self.delimiter.first()
                && lookahead.starts_with(&self.delimiter))
            .then_some(self.delimiter.len()),
        }
    }

    /// Consumes a delimiter or semicolon, and returns whether there was one.
    pub(super) fn take_delimiter(&mut self) -> bool {
        let semicolon = (self.scanner.peek() == Some(b';')).then_some(1);
        let length = self.peek_delimiter_length().or(semicolon);
        length.map(|length| self.scanner.advance(length)).is_some()
    }
}

/// Returns the length of a prefix such as `/*!50100` or `/*M!100100`, if a current server executes
/// the comment's content.
fn get_version_prefix_length(comment: &[u8]) -> Option<usize> {
    let version = (comment.strip_prefix(b"/*!")).or_else(|| comment.strip_prefix(b"/*M!"))?;
    let digit_count = (version.iter().take(6).take_while(|b| b.is_ascii_digit())).count();
    (!version.starts_with(b"99999")).then_some(comment.len() - version.len() + digit_count)
}
