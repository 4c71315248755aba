//! Parses SQL Server's constraints and inline indexes, on a column or on the table.

use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::grammar::expression::{
    parse_index_columns, skip_expression, skip_reference, skip_referential_actions,
};
use crate::source::ddl::grammar::tokens::TokenKind;
use crate::source::ddl::statement::{Action, Change, Index, IndexKind};

/// Key options that legacy scripts write without parentheses.
const LEGACY_OPTIONS: [&str; 3] = ["FILLFACTOR", "SORTED_DATA", "SORTED_DATA_REORG"];

/// Parses a constraint into `actions`, and returns false if none is next. A key without a column
/// list applies to `column`.
pub fn parse_constraint(
    cursor: &mut Cursor,
    column: Option<&str>,
    actions: &mut Vec<Action>,
) -> ParseResult<bool> {
    if cursor.peek_kind() != Some(TokenKind::Word) {
        return Ok(false);
    }
    let mut name = (cursor
        .consume_keywords("CONSTRAINT")
        .then(|| cursor.parse_name()))
    .transpose()?;
    let kind = if cursor.consume_keywords("PRIMARY KEY") {
        IndexKind::Primary
    } else if cursor.consume_keywords("UNIQUE") {
        IndexKind::Unique
    } else if cursor.consume_keywords("INDEX") {
        name = Some(cursor.parse_name()?);
        match cursor.consume_keywords("UNIQUE") {
            true => IndexKind::Unique,
            false => IndexKind::Other,
        }
    } else if skip_other_constraint(cursor)? {
        return Ok(true);
    } else if name.is_none()
        || (column.is_some() && cursor.is_at_any_keyword(&["NULL", "NOT NULL"]))
    {
        return Ok(name.is_some());
    } else {
        return Err(cursor.build_expected_error("a constraint type such as PRIMARY KEY"));
    };
    while cursor.consume_any_keyword(&["CLUSTERED", "NONCLUSTERED", "HASH", "COLUMNSTORE"]) {}
    let mut index = match cursor.is_at_symbol('(') || (column.is_none() && kind != IndexKind::Other)
    {
        true => parse_index_columns(cursor, kind, name)?,
        false => Index {
            kind,
            name: name.map(str::to_owned),
            columns: Vec::from_iter(column.map(str::to_owned)),
        },
    };
    loop {
        if cursor.consume_keywords("WHERE") {
            index.kind = IndexKind::Other;
            cursor.skip_item()?;
        } else if cursor.to_next().is_at_any_keyword(&LEGACY_OPTIONS)
            && cursor.consume_keywords("WITH")
        {
            while cursor.consume_any_keyword(&LEGACY_OPTIONS) {
                if cursor.consume_symbol('=') {
                    cursor.skip_token_or_group()?;
                }
            }
        } else if cursor.to_next().is_at_symbol('(')
            && cursor.consume_any_keyword(&["WITH", "INCLUDE", "ORDER"])
        {
            cursor.skip_token_or_group()?;
        } else if !skip_storage_clause(cursor)? && !cursor.consume_keywords("NOT ENFORCED") {
            break;
        }
    }
    if index.kind != IndexKind::Other {
        actions.push(Change::AddIndex(index).into());
    }
    Ok(true)
}

fn skip_other_constraint(cursor: &mut Cursor) -> ParseResult<bool> {
    if cursor.consume_keywords("DEFAULT") {
        skip_expression(cursor)?;
        if cursor.consume_keywords("FOR") {
            cursor.parse_name()?;
        }
        cursor.consume_keywords("WITH VALUES");
    } else if cursor.is_at_any_keyword(&["FOREIGN KEY", "REFERENCES"]) {
        cursor.consume_keywords("FOREIGN KEY");
        cursor.skip_optional_group()?;
        cursor.expect_keywords("REFERENCES")?;
        skip_reference(cursor)?;
        cursor.consume_any_keyword(&["NOT FOR REPLICATION", "NOT ENFORCED"]);
    } else if cursor.consume_keywords("CHECK") {
        cursor.consume_keywords("NOT FOR REPLICATION");
        cursor.skip_group()?;
    } else if cursor.consume_keywords("PERIOD FOR SYSTEM_TIME")
        || (cursor.to_next().is_at_symbol('(') && cursor.consume_keywords("CONNECTION"))
    {
        cursor.skip_group()?;
        skip_referential_actions(cursor);
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// Consumes a filegroup or partition scheme clause, and returns whether there was one.
pub fn skip_storage_clause(cursor: &mut Cursor) -> ParseResult<bool> {
    if !cursor.consume_any_keyword(&["ON", "TEXTIMAGE_ON", "FILESTREAM_ON"]) {
        return Ok(false);
    }
    cursor.skip_token_or_group()?;
    cursor.skip_optional_group().map(|()| true)
}
