//! A buffered byte scanner that counts lines and can capture the bytes that it consumes.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::build_truncation_error;
use crate::diagnostic::{Diagnostic, Result, SourceLocation};
use crate::source::ddl::input::Stream;
use crate::source::ddl::limits;

const BUFFER_BYTES: usize = 64 << 10;

/// A set of bytes at which `Scanner::skip_to` stops.
#[derive(Clone)]
pub struct ByteSet([bool; 256]);

impl ByteSet {
    /// Returns the set of `bytes`.
    pub const fn from_bytes(bytes: &[u8]) -> Self {
        Self([false; 256]).with_bytes(bytes)
    }

    /// Returns this set with `bytes` added.
    pub const fn with_bytes(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0[*byte as usize] = true;
            bytes = rest;
        }
        self
    }
}

/// Returns whether `byte` can be part of an unquoted identifier or variable name.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'@' | 0x80..)
}

/// An unquoted word in upper case. A word over 16 bytes cannot be a keyword, and compares as empty.
#[derive(Clone, Copy, Default)]
pub struct Word {
    upper_case: [u8; 16],
    /// The word's length in the input, in bytes.
    pub length: usize,
}

impl Word {
    /// Returns the word at the start of `text`.
    pub fn from_prefix(text: &[u8]) -> Self {
        let mut word = Self::default();
        for &byte in text.iter().take_while(|&&byte| is_word_byte(byte)) {
            word.upper_case[word.length % 16] = byte.to_ascii_uppercase();
            word.length += 1;
        }
        word
    }

    /// Returns the upper-case bytes, or an empty slice if the word is over 16 bytes.
    pub fn as_bytes(&self) -> &[u8] {
        self.upper_case.get(..self.length).unwrap_or_default()
    }
}

/// Selects which consumed bytes the scanner captures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CaptureMode {
    Off,
    /// Captures up to `MAX_STATEMENT_BYTES` and discards the rest.
    Truncated,
    /// Captures everything, and fails beyond `MAX_STATEMENT_BYTES`.
    Complete,
}

/// Reads a script through a fixed-size buffer.
pub struct Scanner<'a> {
    file: Arc<str>,
    stream: Stream<'a>,
    buffer: Vec<u8>,
    position: usize,
    end: usize,
    is_exhausted: bool,
    /// A read or size error that ended the stream early. It replaces any error caused by the early
    /// end.
    pending_error: Option<Diagnostic>,
    /// The line number of the byte at `line_count_offset`.
    line: u64,
    line_count_offset: usize,
    capture_mode: CaptureMode,
    captured: Vec<u8>,
    /// The bytes from this offset to `position` have not yet been appended to `captured`.
    capture_offset: usize,
    capture_start_line: u64,
}

impl<'a> Scanner<'a> {
    /// Returns a scanner at the start of `stream`. `file` is the name used in locations.
    pub fn new(file: Arc<str>, stream: Stream<'a>) -> Self {
        Self {
            file,
            stream,
            buffer: vec![0; BUFFER_BYTES / 16],
            position: 0,
            end: 0,
            is_exhausted: false,
            pending_error: None,
            line: 1,
            line_count_offset: 0,
            capture_mode: CaptureMode::Off,
            captured: Vec::new(),
            capture_offset: 0,
            capture_start_line: 1,
        }
    }

    /// Returns `pending_error` if there is one, because it may have caused `result`. Otherwise
    /// returns `result`.
    pub fn check_pending_error<T>(&mut self, result: Result<T>) -> Result<T> {
        self.pending_error.take().map_or(result, Err)
    }

    /// Returns the current one-based line number.
    pub fn get_line_number(&mut self) -> u64 {
        let consumed = &self.buffer[self.line_count_offset..self.position];
        self.line += memchr::memchr_iter(b'\n', consumed).count() as u64;
        self.line_count_offset = self.position;
        self.line
    }

    /// Returns the current file and line.
    pub fn get_location(&mut self) -> SourceLocation {
        let line = self.get_line_number();
        self.get_line_location(line)
    }

    /// Returns the location of `line` in this file.
    pub fn get_line_location(&self, line: u64) -> SourceLocation {
        let file = self.file.clone();
        SourceLocation { file, line }
    }

    /// Returns the buffered unconsumed bytes: at least `min_length`, unless the stream ends first.
    #[inline]
    pub fn peek_bytes(&mut self, min_length: usize) -> &[u8] {
        while self.end - self.position < min_length && self.refill_buffer() {}
        &self.buffer[self.position..self.end]
    }

    /// Returns the next byte without consuming it.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.peek_bytes(1).first().copied()
    }

    /// Consumes up to `count` bytes that `peek_bytes` has buffered.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.position = self.end.min(self.position + count);
    }

    #[cold]
    fn refill_buffer(&mut self) -> bool {
        if self.is_exhausted {
            return false;
        }
        self.get_line_number();
        self.flush_capture();
        self.buffer.copy_within(self.position..self.end, 0);
        if self.end == self.buffer.len() {
            self.buffer.resize(BUFFER_BYTES, 0);
        }
        self.end -= self.position;
        (self.position, self.line_count_offset, self.capture_offset) = (0, 0, 0);
        while self.pending_error.is_none() {
            match self.stream.read(&mut self.buffer[self.end..]) {
                Ok(0) => break,
                Ok(count) => {
                    self.end += count;
                    return true;
                }
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => {
                    self.pending_error =
                        Some(Diagnostic::from_io("read", Path::new(&*self.file), cause));
                }
            }
        }
        self.is_exhausted = true;
        false
    }

    /// Starts capturing a statement at the current position, and returns its line number.
    pub fn start_capture(&mut self, capture_mode: CaptureMode) -> u64 {
        self.captured.clear();
        (self.capture_mode, self.capture_offset) = (capture_mode, self.position);
        self.capture_start_line = self.get_line_number();
        self.capture_start_line
    }

    /// Changes the capture mode after the leading keywords have identified the statement.
    pub fn set_capture_mode(&mut self, capture_mode: CaptureMode) {
        self.capture_mode = capture_mode;
    }

    /// Returns the number of bytes captured for the current statement.
    pub fn count_captured_bytes(&mut self) -> usize {
        self.flush_capture();
        self.captured.len()
    }

    /// Stops capturing and returns the captured bytes.
    pub fn stop_capture(&mut self) -> &[u8] {
        self.flush_capture();
        self.capture_mode = CaptureMode::Off;
        &self.captured
    }

    fn flush_capture(&mut self) {
        if self.capture_mode != CaptureMode::Off
            && self.captured.len() <= limits::MAX_STATEMENT_BYTES
        {
            (self.captured).extend_from_slice(&self.buffer[self.capture_offset..self.position]);
        }
        self.capture_offset = self.position;
        if self.capture_mode == CaptureMode::Complete
            && self.captured.len() > limits::MAX_STATEMENT_BYTES
        {
            let location = self.get_line_location(self.capture_start_line);
            (self.pending_error).get_or_insert_with(|| {
                limits::build_statement_size_error().with_location(location)
            });
        }
    }

    /// Calls `skip` and returns its result. The bytes that it consumes are captured as one space
    /// plus their line breaks.
    pub fn replace_with_whitespace<T>(&mut self, skip: impl FnOnce(&mut Self) -> T) -> T {
        if self.capture_mode == CaptureMode::Off {
            return skip(self);
        }
        self.flush_capture();
        let capture_mode = std::mem::replace(&mut self.capture_mode, CaptureMode::Off);
        let first_line = self.get_line_number();
        let result = skip(self);
        let line_break_count = (self.get_line_number() - first_line) as usize;
        let remaining_capacity =
            (limits::MAX_STATEMENT_BYTES + 1).saturating_sub(self.captured.len());
        let blank = std::iter::once(b' ').chain(std::iter::repeat_n(b'\n', line_break_count));
        self.captured.extend(blank.take(remaining_capacity));
        (self.capture_mode, self.capture_offset) = (capture_mode, self.position);
        result
    }

    /// Advances to the first byte that `find` matches, and returns it without consuming it.
    #[inline]
    fn seek_byte(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> Option<u8> {
        loop {
            let rest = &self.buffer[self.position..self.end];
            if let Some(offset) = find(rest) {
                self.position += offset;
                return Some(rest[offset]);
            }
            self.position = self.end;
            if !self.refill_buffer() {
                return None;
            }
        }
    }

    /// Advances to the next byte in `stop_bytes` and returns it, or `None` at the end of the
    /// stream.
    #[inline]
    pub fn skip_to(&mut self, stop_bytes: &ByteSet) -> Option<u8> {
        self.seek_byte(|rest| rest.iter().position(|&byte| stop_bytes.0[byte as usize]))
    }

    /// Consumes bytes while `predicate` is true, and returns the next byte.
    #[inline]
    pub fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) -> Option<u8> {
        self.seek_byte(|rest| rest.iter().position(|&byte| !predicate(byte)))
    }

    /// Advances to the end of the line.
    pub fn skip_line(&mut self) {
        self.seek_byte(|rest| memchr::memchr2(b'\n', b'\r', rest));
    }

    /// Consumes the rest of the line and returns it trimmed. It resets the capture, so it must not
    /// be called within a statement.
    pub fn take_line(&mut self) -> Vec<u8> {
        self.start_capture(CaptureMode::Complete);
        self.skip_line();
        self.stop_capture().trim_ascii().to_vec()
    }

    /// Returns the next word without consuming it.
    pub fn peek_word(&mut self) -> Word {
        let lookahead = self.peek_bytes(32);
        Word::from_prefix(&lookahead[..lookahead.len().min(32)])
    }

    /// Consumes and returns the next word.
    pub fn take_word(&mut self) -> Word {
        let word = self.peek_word();
        self.skip_while(is_word_byte);
        word
    }

    /// Consumes a string or quoted name from its opening quote to `close`. Returns an error if it
    /// is unterminated.
    #[inline]
    pub fn skip_quoted(&mut self, close: u8, backslash_escapes: bool) -> Result<()> {
        let escape = if backslash_escapes { b'\\' } else { close };
        // Fast path: most quoted text is short and has no escapes, so it needs no line number and
        // no `memchr` search.
        let inside = self.buffer.get(self.position + 1..self.end).unwrap_or(&[]);
        let mut prefix = inside.iter().take(24);
        if let Some(length) = prefix.position(|&byte| byte == close || byte == escape)
            && inside[length] == close
            && inside.get(length + 1).is_some_and(|&next| next != close)
        {
            self.position += length + 2;
            return Ok(());
        }
        self.skip_long_quoted(close, escape)
    }

    fn skip_long_quoted(&mut self, close: u8, escape: u8) -> Result<()> {
        let mut first_line = None;
        let start = self.position;
        self.advance(1);
        loop {
            let rest = &self.buffer[self.position..self.end];
            let found = memchr::memchr2(close, escape, rest);
            match found.map(|offset| (offset, &rest[offset..])) {
                Some((offset, &[first, second, ..])) if first != close || second == close => {
                    self.position += offset + 2;
                }
                Some((offset, [_, _, ..])) => {
                    self.position += offset + 1;
                    return Ok(());
                }
                _ => {
                    // Refilling discards the opening quote, so compute its line number first.
                    let resume_position = found.map_or(self.end, |offset| self.position + offset);
                    let line = *first_line.get_or_insert_with(|| {
                        self.position = start;
                        self.get_line_number()
                    });
                    self.position = resume_position;
                    if self.refill_buffer() {
                        continue;
                    }
                    let is_closed = self.peek() == Some(close);
                    self.advance(1);
                    return match (is_closed, close) {
                        (true, _) => Ok(()),
                        (false, b'\'') => Err(build_truncation_error(
                            "a string",
                            self.get_line_location(line),
                        )),
                        (false, _) => Err(build_truncation_error(
                            "a quoted name",
                            self.get_line_location(line),
                        )),
                    };
                }
            }
        }
    }

    /// Consumes a `/* ... */` comment from its opening. Returns an error if it is unterminated.
    pub fn skip_block_comment(&mut self, allows_nesting: bool) -> Result<()> {
        let line = self.get_line_number();
        let mut depth = 1_u64;
        self.advance(2);
        while depth > 0 {
            self.seek_byte(|rest| memchr::memchr2(b'*', b'/', rest));
            let (length, depth_change) = match self.peek_bytes(2) {
                [b'*', b'/', ..] => (2, -1),
                [b'/', b'*', ..] if allows_nesting => (2, 1),
                [_, ..] => (1, 0),
                [] => {
                    return Err(build_truncation_error(
                        "a comment",
                        self.get_line_location(line),
                    ));
                }
            };
            self.advance(length);
            depth = depth.saturating_add_signed(depth_change);
        }
        Ok(())
    }
}
