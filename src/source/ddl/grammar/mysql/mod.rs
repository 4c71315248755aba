//! Parses MySQL and MariaDB statements.

mod alter;
mod column;
mod table;
mod variables;

pub use variables::SessionVariables;

use super::cursor::{Cursor, ParseResult};
use super::expression::parse_index_columns;
use super::{ParseOutput, build_statement_error, dynamic};
use crate::source::ddl::statement::{Action, Change, Charset, IndexKind, Statement};

/// Parses one statement into `output`. Returns the first syntax error.
pub(super) fn parse_statement(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    let mut inner = *cursor;
    if inner.consume_keywords("SET STATEMENT") && inner.skip_past("FOR") {
        *cursor = inner;
    }
    let mut after_verb = cursor.to_next();
    after_verb.consume_keywords("OR REPLACE");
    parse_by_verb(cursor, output)?;
    reject_joined_statement(after_verb, output)
}

fn parse_by_verb(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.consume_keywords("CREATE") {
        parse_create(cursor, output)
    } else if cursor.consume_keywords("ALTER") {
        while cursor.consume_any_keyword(&["ONLINE", "OFFLINE", "IGNORE"]) {}
        if cursor.consume_keywords("TABLE") {
            alter::parse_alter_table(cursor, output)
        } else {
            parse_database_or_other(cursor, output)
        }
    } else if cursor.consume_keywords("DROP") {
        parse_drop(cursor, output)
    } else if cursor.consume_any_keyword(&["RENAME TABLE", "RENAME TABLES"]) {
        parse_rename_tables(cursor, output)
    } else if cursor.consume_keywords("USE") {
        // The client accepts any word as the name, such as `my-db`.
        let parts = cursor
            .get_remaining_tokens()
            .iter()
            .map(|token| match &*token.text {
                "" => "-",
                text => text,
            });
        let name = String::from_iter(parts);
        cursor.check_placeholder()?;
        cursor.check_name(&name)?;
        output.push_statement(Statement::Use(Some(name)));
        Ok(())
    } else if cursor.consume_keywords("SELECT") {
        dynamic::parse_select(cursor, output);
        Ok(())
    } else if cursor.consume_keywords("SET") {
        dynamic::parse_assignments(cursor, output);
        Ok(())
    } else if cursor.consume_keywords("EXECUTE IMMEDIATE")
        || (cursor.consume_keywords("PREPARE") && cursor.skip_past("FROM"))
    {
        output.push_statement(Statement::Execute(dynamic::parse_text_expression(cursor)?));
        Ok(())
    } else if cursor.consume_keywords("CALL") {
        let procedure = cursor.parse_table_name()?;
        cursor.consume_symbol('(');
        dynamic::parse_call(procedure, cursor, output);
        Ok(())
    } else {
        Ok(())
    }
}

/// Fails if a table statement follows `cursor`, where a missing delimiter has joined two.
fn reject_joined_statement(mut cursor: Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    const LEADING_KEYWORDS: [&str; 11] = [
        "CREATE TABLE",
        "CREATE OR REPLACE TABLE",
        "CREATE UNIQUE INDEX",
        "ALTER TABLE",
        "ALTER IGNORE TABLE",
        "ALTER ONLINE TABLE",
        "DROP TABLE",
        "DROP TABLES",
        "RENAME TABLE",
        "RENAME TABLES",
        "CREATE OR REPLACE UNIQUE INDEX",
    ];
    while !cursor.is_at_end() {
        let Some(keywords) = LEADING_KEYWORDS
            .into_iter()
            .find(|keywords| cursor.consume_keywords(keywords))
        else {
            if cursor.skip_token_or_group().is_err() {
                cursor.advance();
            }
            continue;
        };
        cursor.consume_any_keyword(&["IF NOT EXISTS", "IF EXISTS"]);
        let is_index = keywords.ends_with("INDEX") && cursor.skip_past("ON");
        let start = cursor;
        let creates = keywords.starts_with("CREATE") && !is_index;
        output.target_table = Some((cursor.parse_table_name()?, creates));
        let message = format!("the statement before {keywords} has no delimiter");
        return Err(start.build_error(build_statement_error(message)));
    }
    Ok(())
}

fn parse_create(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    let or_replace = cursor.consume_keywords("OR REPLACE");
    let is_temporary = cursor.consume_keywords("TEMPORARY");
    if cursor.consume_keywords("TABLE") {
        return table::parse_create_table(cursor, or_replace, is_temporary, output);
    }
    let mut database = *cursor;
    if or_replace && database.consume_any_keyword(&["DATABASE", "SCHEMA"]) {
        output.push_statement(Statement::DropDatabase(database.parse_name()?.to_owned()));
    }
    cursor.consume_any_keyword(&["ONLINE", "OFFLINE"]);
    let kind = match cursor.consume_keywords("UNIQUE") {
        true => IndexKind::Unique,
        false => IndexKind::Other,
    };
    cursor.consume_any_keyword(&["FULLTEXT", "SPATIAL", "VECTOR"]);
    if !cursor.consume_keywords("INDEX") {
        return parse_database_or_other(cursor, output);
    }
    let optional = cursor.consume_keywords("IF NOT EXISTS");
    let name = cursor.parse_name()?;
    table::skip_index_type(cursor);
    cursor.expect_keywords("ON")?;
    let table = output.parse_altered_table(cursor)?;
    let change = Change::AddIndex(parse_index_columns(cursor, kind, Some(name))?);
    let dropped = or_replace.then(|| Change::DropIndex(name.to_owned()).into());
    let added = Action { change, optional };
    output.push_statement(Statement::AlterTable {
        table,
        actions: dropped.into_iter().chain([added]).collect(),
        if_exists: false,
    });
    Ok(())
}

fn parse_database_or_other(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.consume_any_keyword(&["DATABASE", "SCHEMA"]) {
        cursor.consume_keywords("IF NOT EXISTS");
        let is_named =
            !cursor.is_at_any_keyword(&["DEFAULT", "CHARACTER SET", "CHARSET", "COLLATE"]);
        let name = is_named.then(|| cursor.parse_name()).transpose()?;
        cursor.consume_keywords("DEFAULT");
        if let Some(charset) = parse_charset(cursor)? {
            output.push_statement(Statement::DatabaseCharset(name.map(str::to_owned), charset));
        }
    } else if cursor.to_next().is_at_end() {
        return Err(cursor.to_next().build_expected_error("a name"));
    }
    Ok(())
}

/// Returns the character set of a `CHARACTER SET x` or `COLLATE x` clause, if one is next.
fn parse_charset(cursor: &mut Cursor) -> ParseResult<Option<Charset>> {
    if !cursor.consume_any_keyword(&["CHARACTER SET", "CHARSET", "COLLATE", "CHAR SET"]) {
        return Ok(None);
    }
    cursor.consume_symbol('=');
    match cursor.peek() {
        Some(token) if cursor.is_at_name() || cursor.is_at_string() => {
            cursor.advance();
            Ok(Some(Charset::from_name(&token.text)))
        }
        _ => Err(cursor.build_expected_error("a character set or a collation")),
    }
}

fn parse_drop(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    let only_temporary = cursor.consume_keywords("TEMPORARY");
    if cursor.consume_any_keyword(&["TABLE", "TABLES"]) {
        let if_exists = cursor.consume_keywords("IF EXISTS");
        cursor.parse_list(|cursor| {
            let table = output.parse_altered_table(cursor)?;
            output.push_statement(Statement::DropTable {
                table,
                if_exists,
                only_temporary,
            });
            Ok(())
        })?;
        skip_wait(cursor)?;
        cursor.consume_any_keyword(&["RESTRICT", "CASCADE"]);
        reject_joined_statement(*cursor, output)?;
        return cursor.expect_end();
    }
    if cursor.consume_keywords("INDEX") {
        cursor.consume_keywords("IF EXISTS");
        let change = alter::build_drop_index(cursor.parse_name()?);
        cursor.expect_keywords("ON")?;
        let table = output.parse_altered_table(cursor)?;
        output.push_statement(Statement::from_change(table, change));
    } else if cursor.consume_any_keyword(&["DATABASE", "SCHEMA"]) {
        cursor.consume_keywords("IF EXISTS");
        output.push_statement(Statement::DropDatabase(cursor.parse_name()?.to_owned()));
    }
    Ok(())
}

fn parse_rename_tables(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    let if_exists = cursor.consume_keywords("IF EXISTS");
    cursor.parse_list(|cursor| {
        let table = output.parse_altered_table(cursor)?;
        skip_wait(cursor)?;
        cursor.expect_keywords("TO")?;
        output.push_statement(Statement::AlterTable {
            table,
            actions: vec![alter::parse_new_table_name(cursor)?.into()],
            if_exists,
        });
        Ok(())
    })?;
    cursor.expect_end()
}

/// Consumes MariaDB's lock timeout clause, `WAIT n` or `NOWAIT`.
fn skip_wait(cursor: &mut Cursor) -> ParseResult<()> {
    if cursor.consume_keywords("WAIT") {
        cursor.skip_token_or_group()?;
    }
    cursor.consume_keywords("NOWAIT");
    Ok(())
}
