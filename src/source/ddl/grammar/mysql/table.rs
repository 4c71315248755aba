//! Parses MySQL's `CREATE TABLE`, and the keys and options that `ALTER TABLE` shares with it.

use super::column::{parse_column, parse_comment};
use super::parse_charset;
use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::grammar::expression::{parse_index_columns, skip_reference};
use crate::source::ddl::grammar::tokens::TokenKind;
use crate::source::ddl::grammar::{ParseOutput, query};
use crate::source::ddl::statement::{
    Action, Change, CopySource, IndexKind, NewTable, Position, Statement,
};

/// Options whose `=` is optional. Options defined by a storage engine require it.
const TABLE_OPTIONS: [&str; 27] = [
    "ENGINE",
    "AUTO_INCREMENT",
    "AUTOEXTEND_SIZE",
    "AVG_ROW_LENGTH",
    "CHECKSUM",
    "COMPRESSION",
    "CONNECTION",
    "DATA DIRECTORY",
    "INDEX DIRECTORY",
    "DELAY_KEY_WRITE",
    "ENCRYPTION",
    "ENGINE_ATTRIBUTE",
    "INSERT_METHOD",
    "KEY_BLOCK_SIZE",
    "MAX_ROWS",
    "MIN_ROWS",
    "PACK_KEYS",
    "PASSWORD",
    "ROW_FORMAT",
    "SECONDARY_ENGINE",
    "SECONDARY_ENGINE_ATTRIBUTE",
    "STATS_AUTO_RECALC",
    "STATS_PERSISTENT",
    "STATS_SAMPLE_PAGES",
    "STORAGE",
    "TABLESPACE",
    "UNION",
];
const QUERY_STARTS: [&str; 5] = ["AS", "SELECT", "IGNORE", "REPLACE", "TABLE"];

/// Parses the tokens after `CREATE TABLE` into `output`. Returns the first syntax error.
pub fn parse_create_table(
    cursor: &mut Cursor,
    or_replace: bool,
    is_temporary: bool,
    output: &mut ParseOutput,
) -> ParseResult<()> {
    let mut new_table = NewTable {
        if_missing: cursor.consume_keywords("IF NOT EXISTS"),
        table: output.parse_created_table(cursor)?,
        or_replace,
        is_temporary,
        ..NewTable::default()
    };
    if !is_temporary {
        parse_table_definition(cursor, &mut new_table)?;
    }
    output.push_statement(Statement::CreateTable(new_table));
    Ok(())
}

fn parse_table_definition(cursor: &mut Cursor, new_table: &mut NewTable) -> ParseResult<()> {
    let in_parentheses = cursor.consume_symbol('(');
    if cursor.consume_keywords("LIKE") {
        new_table.copy_source = Some(CopySource::Definition(cursor.parse_table_name()?));
        cursor.consume_symbol(')');
        return cursor.expect_end();
    }
    let settings = cursor.settings;
    new_table.generates_primary_key =
        settings.generates_primary_keys && !settings.has_other_default_engine;
    if in_parentheses {
        if cursor.is_at_keywords("SELECT") {
            return Err(query::build_query_error(cursor));
        }
        cursor.parse_list(|cursor| parse_table_element(cursor, false, &mut new_table.actions))?;
        cursor.expect_symbol(')')?;
    }
    while !cursor.is_at_end() && !cursor.is_at_any_keyword(&QUERY_STARTS) {
        if let Some(engine) = peek_engine(*cursor) {
            new_table.generates_primary_key =
                settings.generates_primary_keys && engine.eq_ignore_ascii_case("InnoDB");
        }
        if cursor.consume_keywords("PARTITION BY") {
            while !cursor.is_at_end()
                && !cursor.is_at_any_keyword(&QUERY_STARTS)
                && !cursor.is_at_keywords("CREATE")
            {
                cursor.skip_token_or_group()?;
            }
        } else if cursor.is_at_symbol('(') {
            return Err(query::build_query_error(cursor));
        } else if !cursor.consume_symbol(',')
            && !parse_table_option(cursor, &mut new_table.actions)?
        {
            return Err(cursor.build_expected_error("a table option or the end of the statement"));
        }
    }
    if cursor.is_at_end() {
        return match in_parentheses {
            true => Ok(()),
            false => Err(cursor.build_expected_error("`(`")),
        };
    }
    cursor.consume_keywords("AS");
    let is_copy = cursor.consume_keywords("TABLE")
        || (cursor.consume_keywords("SELECT")
            && cursor.consume_symbol('*')
            && cursor.consume_keywords("FROM"));
    if in_parentheses || !is_copy {
        return Err(query::build_query_error(cursor));
    }
    new_table.copy_source = Some(query::parse_copy_source(cursor)?);
    Ok(())
}

/// Returns the value of the `ENGINE` option at `cursor`.
fn peek_engine<'a>(mut cursor: Cursor<'a>) -> Option<&'a str> {
    cursor.consume_keywords("ENGINE").then_some(())?;
    cursor.consume_symbol('=');
    Some(&cursor.peek()?.text)
}

/// Parses the `name (start, end)` that follows `PERIOD FOR`.
fn parse_period(cursor: &mut Cursor) -> ParseResult<Change> {
    let name = cursor.parse_name()?.to_owned();
    cursor.expect_symbol('(')?;
    let start = cursor.parse_name()?.to_owned();
    cursor.expect_symbol(',')?;
    let end = cursor.parse_name()?.to_owned();
    cursor.expect_symbol(')')?;
    Ok(Change::AddPeriod { name, start, end })
}

/// Parses a column, key or constraint into `actions`. Returns the first syntax error.
pub fn parse_table_element(
    cursor: &mut Cursor,
    optional: bool,
    actions: &mut Vec<Action>,
) -> ParseResult<()> {
    if cursor.peek_kind() == Some(TokenKind::Word) && parse_constraint(cursor, actions)? {
        return Ok(());
    }
    let (definition, keys) = parse_column(cursor)?;
    let added = Change::AddColumn(definition, parse_position(cursor)?);
    let changes = [added]
        .into_iter()
        .chain(keys.into_iter().map(Change::AddIndex));
    actions.extend(changes.map(|change| Action { change, optional }));
    Ok(())
}

/// Returns the `FIRST` or `AFTER column` clause, if one is next.
pub fn parse_position(cursor: &mut Cursor) -> ParseResult<Option<Position>> {
    Ok(match cursor.consume_keywords("AFTER") {
        true => Some(Position::After(cursor.parse_name()?.to_owned())),
        false => cursor.consume_keywords("FIRST").then_some(Position::First),
    })
}

/// Parses a key or constraint into `actions`. Returns false if a column is next.
fn parse_constraint(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<bool> {
    let is_constraint = cursor.consume_keywords("CONSTRAINT");
    let mut optional = cursor.consume_keywords("IF NOT EXISTS");
    let is_named =
        is_constraint && !cursor.is_at_any_keyword(&["PRIMARY", "UNIQUE", "FOREIGN", "CHECK"]);
    let mut name = is_named.then(|| cursor.parse_name()).transpose()?;
    let kind = if cursor.consume_keywords("PRIMARY KEY") {
        IndexKind::Primary
    } else if cursor.consume_keywords("UNIQUE") {
        cursor.consume_any_keyword(&["KEY", "INDEX"]);
        IndexKind::Unique
    } else if cursor.consume_any_keyword(&["KEY", "INDEX", "VECTOR KEY", "VECTOR INDEX"]) {
        IndexKind::Other
    } else if cursor.consume_any_keyword(&["FULLTEXT", "SPATIAL"]) {
        cursor.consume_any_keyword(&["KEY", "INDEX"]);
        IndexKind::Other
    } else if cursor.consume_keywords("FOREIGN KEY") {
        cursor.consume_keywords("IF NOT EXISTS");
        cursor.parse_name().ok();
        cursor.skip_group()?;
        cursor.expect_keywords("REFERENCES")?;
        return skip_reference(cursor).map(|()| true);
    } else if cursor.consume_keywords("CHECK") {
        cursor.skip_group()?;
        cursor.consume_any_keyword(&["ENFORCED", "NOT ENFORCED"]);
        return Ok(true);
    } else if cursor.consume_keywords("PERIOD FOR SYSTEM_TIME") {
        return cursor.skip_group().map(|()| true);
    } else if cursor.consume_any_keyword(&["PERIOD FOR", "PERIOD IF NOT EXISTS FOR"]) {
        actions.push(parse_period(cursor)?.into());
        return Ok(true);
    } else if is_constraint {
        return Err(cursor.build_expected_error("PRIMARY KEY, UNIQUE, FOREIGN KEY or CHECK"));
    } else {
        return Ok(false);
    };
    optional |= cursor.consume_keywords("IF NOT EXISTS");
    if cursor.is_at_name() && !cursor.is_at_keywords("USING") {
        name = Some(cursor.parse_name()?);
    }
    skip_index_type(cursor);
    let change = Change::AddIndex(parse_index_columns(cursor, kind, name)?);
    actions.push(Action { change, optional });
    skip_index_options(cursor).map(|()| true)
}

/// Consumes a clause such as `USING BTREE`, and returns whether there was one.
pub fn skip_index_type(cursor: &mut Cursor) -> bool {
    cursor.consume_any_keyword(&["USING", "TYPE"]) && cursor.advance().is_some()
}

fn skip_index_options(cursor: &mut Cursor) -> ParseResult<()> {
    let flags = ["VISIBLE", "INVISIBLE", "IGNORED", "NOT IGNORED"];
    let settings = ["COMMENT", "KEY_BLOCK_SIZE", "WITH PARSER"];
    while !cursor.is_at_item_end() {
        if !skip_index_type(cursor)
            && !cursor.consume_any_keyword(&flags)
            && !skip_setting(cursor, &settings)?
        {
            break;
        }
    }
    Ok(())
}

/// Consumes `name = value`, or `name value` for a name in `names`. Returns whether there was one.
pub fn skip_setting(cursor: &mut Cursor, names: &[&str]) -> ParseResult<bool> {
    if cursor.is_at_name() && cursor.to_next().is_at_symbol('=') {
        cursor.advance();
    } else if !cursor.consume_any_keyword(names) {
        return Ok(false);
    }
    cursor.consume_symbol('=');
    cursor.skip_token_or_group().map(|()| true)
}

/// Parses a table option into `actions`. Returns false if no option is next.
pub fn parse_table_option(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<bool> {
    cursor.consume_keywords("DEFAULT");
    if cursor.consume_keywords("COMMENT") {
        actions.push(Change::Comment(None, parse_comment(cursor)?).into());
    } else if cursor.consume_keywords("SEQUENCE") {
        cursor.consume_symbol('=');
        let is_sequence = cursor.peek().is_some_and(|value| value.text == "1");
        cursor.skip_token_or_group()?;
        actions.push(Change::SetSequence(is_sequence).into());
    } else if let Some(charset) = parse_charset(cursor)? {
        actions.push(Change::DefaultCharset(charset).into());
    } else if !cursor.consume_any_keyword(&["WITH SYSTEM VERSIONING", "START TRANSACTION"]) {
        return skip_setting(cursor, &TABLE_OPTIONS);
    }
    Ok(true)
}
