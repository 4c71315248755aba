//! Parses transaction statements, `SET NOEXEC`, `RETURN` and `GOTO`.

use crate::source::ddl::grammar::cursor::Cursor;
use crate::source::ddl::statement::{Halt, Statement, Transaction};

/// Returns the statement at `cursor`, or `None` if it is of another kind.
pub fn parse_session_statement(mut cursor: Cursor) -> Option<Statement> {
    let parse_savepoint_name = |mut cursor: Cursor| {
        let is_named = cursor.consume_any_keyword(&["TRAN", "TRANSACTION"]);
        cursor
            .parse_name()
            .ok()
            .filter(|_| is_named)
            .map(str::to_lowercase)
    };
    Some(if cursor.consume_keywords("SET NOEXEC") {
        Statement::Halt(Halt::NoExec(cursor.skip_past("ON")))
    } else if cursor.is_at_keywords("RETURN") {
        Statement::Halt(Halt::Return)
    } else if cursor.is_at_keywords("GOTO") {
        Statement::Halt(Halt::Goto)
    } else if cursor.is_at_any_keyword(&["BEGIN TRAN", "BEGIN TRANSACTION", "BEGIN DISTRIBUTED"]) {
        Statement::Transaction(Transaction::Begin)
    } else if cursor.is_at_keywords("COMMIT") {
        Statement::Transaction(Transaction::Commit)
    } else if cursor.consume_keywords("ROLLBACK") {
        Statement::Transaction(Transaction::Rollback(parse_savepoint_name(cursor)))
    } else if cursor.consume_keywords("SAVE") {
        Statement::Transaction(Transaction::Save(parse_savepoint_name(cursor)?))
    } else {
        return None;
    })
}
