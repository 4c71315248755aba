//! Finds the end of a T-SQL statement that has no semicolon: a reserved word that can only start
//! another statement.

use crate::source::ddl::split::scanner::Word;

/// The parse state of the current statement. It receives only tokens outside parentheses.
#[derive(Default)]
pub struct BoundaryDetector {
    /// The clause being scanned.
    pub state: State,
    /// The last two tokens, most recent first. A token that is not a word is empty.
    previous: [Word; 2],
    case_depth: usize,
}

/// The part of a statement being scanned, which determines the keywords that can continue it.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum State {
    #[default]
    General,
    /// In `GRANT CREATE TABLE, SELECT`, before `TO`.
    Permissions,
    /// In `INSERT`, before `VALUES` or `SELECT`.
    Insert,
    /// In `ALTER TABLE`, before the action.
    AlterTable,
    AlterColumn,
    /// Directly after `ADD`, or in the name of the added constraint.
    Add,
    TableAction,
    /// In an action on one default, check or foreign key. These are discarded unparsed, because
    /// SSMS generates thousands.
    UntrackedConstraint,
    Condition,
}

impl BoundaryDetector {
    /// Records a token that is not a word.
    pub fn record_symbol(&mut self, symbol: u8) {
        self.state = match self.state {
            State::Add if self.previous[0].as_bytes() != b"CONSTRAINT" => State::TableAction,
            State::UntrackedConstraint if symbol == b',' => State::TableAction,
            state => state,
        };
        self.previous = [Word::default(), self.previous[0]];
    }

    /// Returns whether `word` starts the next statement, and records it if not. `after` is the text
    /// that follows it.
    pub fn is_boundary(&mut self, word: &Word, after: &[u8]) -> bool {
        let is_label = matches!(after, [b':', next, ..] if *next != b':');
        let is_throw = self.state == State::Condition && word.as_bytes() == b"THROW";
        if is_label
            || is_throw
            || (is_statement_keyword(word) && !self.is_continuation(word, after))
        {
            return true;
        }
        self.state = match (self.state, word.as_bytes()) {
            (State::Permissions, b"TO" | b"FROM") => State::General,
            (State::Insert, b"VALUES" | b"SELECT") => State::General,
            (State::AlterTable, _) if self.is_long_option_name(word) => State::TableAction,
            (State::AlterTable, b"RANGE")
                if matches!(self.previous[0].as_bytes(), b"SPLIT" | b"MERGE") =>
            {
                State::TableAction
            }
            (State::AlterTable, b"ALTER") => State::AlterColumn,
            (State::AlterTable, b"ADD") | (State::Add, b"CONSTRAINT") => State::Add,
            (State::AlterTable, b"CONSTRAINT")
            | (State::Add, b"DEFAULT" | b"FOREIGN" | b"CHECK") => State::UntrackedConstraint,
            (State::Add, _) if self.previous[0].as_bytes() == b"CONSTRAINT" => State::Add,
            (State::AlterTable, b"DROP" | b"SET" | b"TRIGGER" | b"SWITCH" | b"REBUILD")
            | (State::AlterTable, b"CHANGE_TRACKING")
            | (State::UntrackedConstraint, b"PRIMARY" | b"UNIQUE")
            | (State::Add, _) => State::TableAction,
            (state, _) => state,
        };
        match word.as_bytes() {
            b"CASE" => self.case_depth += 1,
            b"END" => self.case_depth = self.case_depth.saturating_sub(1),
            _ => {}
        }
        self.previous = [*word, self.previous[0]];
        false
    }

    /// Returns whether `word` is `FILETABLE_NAMESPACE`. It is too long for a `Word`, so it is
    /// recognized by the preceding `ENABLE` or `DISABLE`.
    fn is_long_option_name(&self, word: &Word) -> bool {
        word.as_bytes().is_empty() && matches!(self.previous[0].as_bytes(), b"ENABLE" | b"DISABLE")
    }

    fn is_continuation(&self, word: &Word, after: &[u8]) -> bool {
        let [previous, second_previous] = self.previous.each_ref().map(Word::as_bytes);
        let next = Word::from_prefix(after.trim_ascii_start());
        match (self.state, previous, word.as_bytes()) {
            // `RENAME` is not reserved.
            (_, _, b"RENAME") => next.as_bytes() != b"OBJECT",
            (State::AlterTable | State::AlterColumn, _, b"ALTER" | b"DROP")
                if next.as_bytes() == b"TABLE" =>
            {
                false
            }
            (State::Permissions, ..)
            | (State::Insert, _, b"SELECT")
            | (State::AlterTable, _, b"ALTER" | b"DROP" | b"SET" | b"MERGE")
            | (State::TableAction | State::UntrackedConstraint, b"ON", b"DELETE" | b"UPDATE")
            | (State::TableAction | State::UntrackedConstraint, b"DELETE" | b"UPDATE", b"SET")
            | (State::TableAction, b"ROW" | b"TRANSACTION_ID" | b"SEQUENCE_NUMBER", b"END")
            | (_, b"AS" | b"UNION" | b"EXCEPT" | b"INTERSECT", b"SELECT")
            | (_, b"WITH", b"GRANT") => true,
            (_, b"ALL", b"SELECT") => second_previous == b"UNION",
            (State::AlterColumn, _, b"DROP") => second_previous == b"COLUMN",
            (_, _, b"ELSE" | b"END") => self.case_depth > 0,
            (_, _, b"IF") => is_exists_clause(after),
            _ => false,
        }
    }
}

/// Returns whether `after_if` belongs to `DROP ... IF EXISTS name`, as opposed to the statement
/// `IF EXISTS (query)`.
fn is_exists_clause(after_if: &[u8]) -> bool {
    let mut rest = after_if.trim_ascii_start();
    for (keyword, is_optional) in [(&b"NOT"[..], true), (b"EXISTS", false)] {
        if Word::from_prefix(rest).as_bytes() == keyword {
            rest = rest[keyword.len()..].trim_ascii_start();
        } else if !is_optional {
            return false;
        }
    }
    rest.first().is_some_and(|next| !b"(-/".contains(next))
}

#[rustfmt::skip]
fn is_statement_keyword(word: &Word) -> bool {
    matches!(
        word.as_bytes(),
        b"ALTER" | b"BACKUP" | b"BEGIN" | b"BREAK" | b"BULK" | b"CHECKPOINT" | b"CLOSE"
            | b"COMMIT" | b"CONTINUE" | b"CREATE" | b"DBCC" | b"DEALLOCATE" | b"DECLARE"
            | b"DELETE" | b"DENY" | b"DROP" | b"ELSE" | b"END" | b"EXEC" | b"EXECUTE" | b"FETCH"
            | b"GOTO" | b"GRANT" | b"IF" | b"INSERT" | b"KILL" | b"MERGE" | b"OPEN" | b"PRINT"
            | b"RAISERROR" | b"READTEXT" | b"RECONFIGURE" | b"RENAME" | b"RESTORE" | b"RETURN"
            | b"REVERT" | b"REVOKE" | b"ROLLBACK" | b"SAVE" | b"SELECT" | b"SET" | b"SETUSER"
            | b"TRUNCATE" | b"UPDATE" | b"UPDATETEXT" | b"USE" | b"WAITFOR" | b"WHILE"
            | b"WRITETEXT"
    )
}
