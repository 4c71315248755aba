//! Tracks block nesting in a MySQL routine, to distinguish its inner semicolons from the
//! terminating one.
//!
//! `BEGIN` and `END` are not reserved and `IF` is also a function, so they are treated as keywords
//! only at the start of a statement.

use crate::source::ddl::split::scanner::Word;

/// The block depth and syntactic position within a routine.
#[derive(Default)]
pub struct BlockTracker {
    depth: usize,
    position: Position,
    /// The number of open `CASE` expressions, inside which statement keywords are ignored.
    case_depth: usize,
    /// The last token can end the routine's header, so a table statement would be its body.
    is_body_expected: bool,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Position {
    /// Before the body of the routine, or of a handler.
    #[default]
    Header,
    StatementStart,
    /// In the condition of a compound statement.
    Condition,
    Statement,
}

impl BlockTracker {
    /// Returns a tracker for a MariaDB compound statement that starts with `word` outside a
    /// routine.
    pub fn from_keyword(word: &Word) -> Self {
        let mut blocks = Self {
            position: Position::StatementStart,
            ..Self::default()
        };
        blocks.record_word(word);
        blocks
    }

    /// Returns whether any block is open.
    pub fn is_open(&self) -> bool {
        self.depth > 0
    }

    /// Returns whether a table statement at this position would be outside the routine.
    pub fn can_end(&self) -> bool {
        self.depth == 0 && (self.position == Position::Statement || !self.is_body_expected)
    }

    /// Records a closing parenthesis, which may end the parameter list.
    pub fn record_closing_parenthesis(&mut self) {
        self.is_body_expected = true;
    }

    /// Records a semicolon or the colon of a label.
    pub fn record_statement_start(&mut self) {
        (self.position, self.case_depth) = (Position::StatementStart, 0);
    }

    /// Records a `word` that is outside parentheses.
    pub fn record_word(&mut self, word: &Word) {
        use Position::{Condition, Header, Statement, StatementStart};
        self.is_body_expected = matches!(
            word.as_bytes(),
            b"DO"
                | b"SHOW"
                | b"COMMENT"
                | b"SQL"
                | b"DETERMINISTIC"
                | b"DATA"
                | b"DEFINER"
                | b"INVOKER"
        );
        match (self.position, word.as_bytes()) {
            (Condition | Statement, b"CASE") => return self.case_depth += 1,
            (_, b"END") if self.case_depth > 0 => return self.case_depth -= 1,
            _ if self.case_depth > 0 => return,
            _ => {}
        }
        let (depth_change, position) = match (self.position, word.as_bytes()) {
            (Header | StatementStart, b"BEGIN" | b"LOOP" | b"REPEAT") => (1, StatementStart),
            (Header | StatementStart, b"IF" | b"CASE" | b"WHILE") => (1, Condition),
            (StatementStart, b"FOR") => (1, Condition),
            (Header, b"RETURN" | b"SELECT" | b"SET" | b"INTO" | b"FROM" | b"TABLE" | b"CALL") => {
                (0, Statement)
            }
            // The earlier `SET` was part of the header, as in `RETURNS text CHARACTER SET latin1`.
            (Statement, b"BEGIN") if self.depth == 0 => (1, StatementStart),
            (StatementStart, b"END" | b"UNTIL") => (-1, Statement),
            (StatementStart, b"ELSEIF" | b"WHEN") => (0, Condition),
            (StatementStart, b"ELSE" | b"NOT" | b"ATOMIC") | (Condition, b"THEN" | b"DO") => {
                (0, StatementStart)
            }
            (Statement, b"HANDLER") => (0, Header),
            (StatementStart, _) => (0, Statement),
            (position, _) => (0, position),
        };
        self.depth = self.depth.saturating_add_signed(depth_change);
        self.position = position;
    }
}
