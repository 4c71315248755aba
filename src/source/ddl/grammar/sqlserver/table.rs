//! Parses SQL Server's `CREATE TABLE`.

use super::column::parse_column;
use super::constraint::{parse_constraint, skip_storage_clause};
use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::grammar::{ParseOutput, build_statement_error, query};
use crate::source::ddl::statement::{Action, Change, CopySource, NewTable, Statement};

/// Parses the tokens after `CREATE TABLE` into `output`. Returns the first syntax error.
pub fn parse_create_table(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    let mut new_table = NewTable {
        if_missing: cursor.consume_keywords("IF NOT EXISTS"),
        table: output.parse_created_table(cursor)?,
        ..NewTable::default()
    };
    if cursor.is_at_any_keyword(&["AS FILETABLE", "AS EDGE"]) {
        return Err(cursor.build_error(build_statement_error(
            "the server generates the columns of a table created AS FILETABLE or AS EDGE; expected a column list",
        )));
    }
    if let Some(copy_source) = parse_copy_clause(*cursor)? {
        new_table.copy_source = Some(copy_source);
        output.push_statement(Statement::CreateTable(new_table));
        return Ok(());
    }
    cursor.expect_symbol('(')?;
    parse_table_elements(cursor, &mut new_table.actions)?;
    cursor.expect_symbol(')')?;
    while !cursor.is_at_end() {
        if cursor.consume_keywords("WITH") {
            parse_table_options(cursor, &mut new_table.actions)?;
        } else if cursor.consume_keywords("FEDERATED ON") {
            cursor.skip_group()?;
        } else if !skip_storage_clause(cursor)?
            && !cursor.consume_any_keyword(&["AS NODE", "AS EDGE"])
        {
            return Err(cursor.build_expected_error("a table option or the end of the statement"));
        }
    }
    output.push_statement(Statement::CreateTable(new_table));
    Ok(())
}

/// Parses Fabric's `AS CLONE OF table` or Synapse's `[WITH (...)] AS SELECT * FROM table`.
fn parse_copy_clause(mut cursor: Cursor) -> ParseResult<Option<CopySource>> {
    let start = cursor;
    if cursor.consume_keywords("AS CLONE OF") {
        let table = cursor.parse_table_name()?;
        if cursor.consume_keywords("AT") {
            cursor.skip_token_or_group()?;
        }
        return cursor
            .expect_end()
            .map(|()| Some(CopySource::Definition(table)));
    }
    if !cursor.skip_past("AS SELECT") {
        return Ok(None);
    }
    if cursor.consume_keywords("TOP") {
        cursor.skip_token_or_group()?;
    }
    // A column list after the table's name renames the query's columns.
    if start.is_at_symbol('(') || !cursor.consume_symbol('*') || !cursor.consume_keywords("FROM") {
        return Err(query::build_query_error(&start));
    }
    query::parse_copy_source(&mut cursor).map(Some)
}

/// Parses columns and constraints into `actions`, and returns the first syntax error. Like the
/// server, it accepts a trailing comma, and a missing comma before a constraint.
pub fn parse_table_elements(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<()> {
    loop {
        if !parse_constraint(cursor, None, actions)? {
            parse_column(cursor, actions)?;
        }
        while parse_constraint(cursor, None, actions)? {}
        if !cursor.consume_symbol(',') || cursor.is_at_symbol(')') {
            return Ok(());
        }
    }
}

/// Parses `(name = value, ...)`, and appends an action only for `SYSTEM_VERSIONING`. Returns the
/// first syntax error.
pub fn parse_table_options(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<()> {
    cursor.expect_symbol('(')?;
    cursor.parse_list(|cursor| {
        if cursor.consume_keywords("SYSTEM_VERSIONING") && cursor.consume_symbol('=') {
            let mut inner = cursor.to_next();
            if cursor.is_at_keywords("OFF") {
                actions.push(Change::HistoryTable(None).into());
            } else if inner.consume_symbol('(') && inner.skip_past("HISTORY_TABLE") {
                inner.expect_symbol('=')?;
                actions.push(Change::HistoryTable(Some(inner.parse_table_name()?)).into());
            }
        }
        cursor.skip_item()
    })?;
    cursor.expect_symbol(')')
}
