//! Parses the query of a table that is created from a query.

use super::build_statement_error;
use super::cursor::{Cursor, ParseError, ParseResult};
use crate::source::ddl::statement::CopySource;

/// Returns the table after `SELECT * FROM`, or an error if a join or union could change the
/// columns.
pub fn parse_copy_source(cursor: &mut Cursor) -> ParseResult<CopySource> {
    let start = *cursor;
    let table = cursor
        .parse_table_name()
        .map_err(|_| build_query_error(&start))?;
    let clauses = ["WHERE", "LIMIT", "ORDER BY", "OPTION"];
    if cursor.consume_keywords("AS")
        || (cursor.is_at_name()
            && !cursor.is_at_any_keyword(&clauses)
            && !cursor.is_at_keywords("WITH"))
    {
        // An alias. If this word starts a join instead, the check below fails.
        cursor.advance();
    }
    if cursor.consume_keywords("WITH") {
        cursor.skip_group()?;
    }
    let has_only_filters = cursor.is_at_end() || cursor.is_at_any_keyword(&clauses);
    match has_only_filters && !{ *cursor }.skip_past("UNION") {
        true => Ok(CopySource::Columns(table)),
        false => Err(build_query_error(&start)),
    }
}

/// Returns the error for a query whose column types cannot be determined without a server.
pub fn build_query_error(cursor: &Cursor) -> ParseError {
    cursor.build_error(build_statement_error(
        "cannot determine the column types of the table's query; expected `SELECT *` from one table",
    ))
}
