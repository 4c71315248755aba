//! Parses SQL Server statements.

mod alter;
mod column;
mod constraint;
mod procedures;
mod session;
mod table;

pub use column::parse_system_type;

use super::cursor::{Cursor, ParseResult};
use super::expression::parse_index_columns;
use super::names::build_table_id;
use super::{ParseOutput, condition, dynamic, query};
use crate::source::ddl::split::Ending;
use crate::source::ddl::sqlcmd;
use crate::source::ddl::statement::{AliasType, Change, IndexKind, NewTable, Statement};

/// Parses one statement into `output`. Returns the first syntax error.
pub(super) fn parse_statement(
    cursor: &mut Cursor,
    ending: Ending,
    output: &mut ParseOutput,
) -> ParseResult<()> {
    if cursor.consume_any_keyword(&["CREATE TABLE", "CREATE EXTERNAL TABLE"]) {
        table::parse_create_table(cursor, output)
    } else if cursor.consume_keywords("ALTER TABLE") {
        alter::parse_alter_table(cursor, output)
    } else if cursor.consume_keywords("CREATE") {
        parse_create(cursor, output)
    } else if cursor.consume_keywords("ALTER") {
        parse_alter_other(cursor, output)
    } else if cursor.consume_keywords("DROP") {
        parse_drop(cursor, output)
    } else if cursor.consume_keywords("RENAME OBJECT") {
        parse_rename_object(cursor, output)
    } else if cursor.consume_keywords("USE") {
        let name = cursor.parse_name().ok();
        let name = name.filter(|name| sqlcmd::find_reference(name, cursor.dialect).is_none());
        cursor.check_text(name.unwrap_or_default())?;
        if cursor.is_at_symbol(char::REPLACEMENT_CHARACTER) {
            cursor.expect_end()?;
        }
        output.push_statement(Statement::Use(name.map(str::to_owned)));
        Ok(())
    } else if cursor.is_at_any_keyword(&["IF", "WHILE"]) {
        let build_statement = if cursor.is_at_keywords("IF") {
            Statement::If
        } else {
            Statement::While
        };
        cursor.advance();
        if ending == Ending::EndOfInput {
            while cursor.advance().is_some() {}
            return Err(cursor.build_expected_error("a statement"));
        }
        output.push_statement(build_statement(condition::parse_condition(cursor)));
        Ok(())
    } else if let Some(statement) = session::parse_session_statement(*cursor) {
        output.push_statement(statement);
        Ok(())
    } else if cursor.consume_keywords("SELECT") {
        parse_select(cursor, output)
    } else if cursor.is_at_symbol('(') && cursor.to_next().is_at_keywords("SELECT") {
        *cursor = cursor.to_next().to_next();
        parse_select(cursor, output)
    } else if cursor.consume_any_keyword(&["SET", "DECLARE"])
        || (cursor.is_at_keywords("FETCH") && cursor.skip_past("INTO"))
    {
        dynamic::parse_assignments(cursor, output);
        Ok(())
    } else {
        procedures::parse_call(cursor, output)
    }
}

/// Parses Synapse's `RENAME OBJECT [::] table [COLUMN old_name] TO new_name`.
fn parse_rename_object(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.peek().is_some_and(|token| token.text == "::") {
        cursor.advance();
    }
    let table = output.parse_altered_table(cursor)?;
    let column = cursor
        .consume_keywords("COLUMN")
        .then(|| cursor.parse_name())
        .transpose()?;
    cursor.expect_keywords("TO")?;
    let to = cursor.parse_catalog_name()?;
    cursor.expect_end()?;
    let change = match column.map(str::to_owned) {
        Some(from) => Change::RenameColumn { from, to },
        None => Change::Move {
            schema: None,
            name: Some(to),
        },
    };
    output.push_statement(Statement::from_change(table, change));
    Ok(())
}

fn parse_create(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.consume_keywords("SCHEMA") {
        cursor.consume_keywords("AUTHORIZATION");
        let name = cursor.parse_name().ok().map(str::to_owned);
        output.statements.extend(name.map(Statement::CreateSchema));
        return Ok(());
    }
    if cursor.consume_keywords("TYPE") {
        let name = cursor.parse_table_name()?;
        if cursor.consume_keywords("FROM") {
            let base = column::parse_system_type(cursor)?;
            let nullable = !cursor.consume_keywords("NOT NULL");
            output.push_statement(Statement::CreateType(name, AliasType { base, nullable }));
        }
        return Ok(());
    }
    let kind = match cursor.consume_keywords("UNIQUE") {
        true => IndexKind::Unique,
        false => IndexKind::Other,
    };
    cursor.consume_any_keyword(&["CLUSTERED", "NONCLUSTERED"]);
    let is_columnstore = cursor.consume_keywords("COLUMNSTORE");
    if !cursor.consume_keywords("INDEX") {
        return expect_object_name(cursor);
    }
    let name = cursor.parse_name()?;
    cursor.expect_keywords("ON")?;
    let table = output.parse_altered_table(cursor)?;
    if is_columnstore || kind == IndexKind::Other {
        output.push_statement(Statement::from_change(
            table,
            Change::DropIndex(name.to_owned()),
        ));
        return Ok(());
    }
    let mut index = parse_index_columns(cursor, kind, Some(name))?;
    if cursor.skip_past("WHERE") {
        index.kind = IndexKind::Other;
    }
    output.push_statement(Statement::from_change(table, Change::AddIndex(index)));
    Ok(())
}

/// Returns an error unless an object type and a name follow. It detects truncated statements about
/// untracked objects.
fn expect_object_name(cursor: &Cursor) -> ParseResult<()> {
    match cursor.to_next().is_at_end() {
        true => Err(cursor.to_next().build_expected_error("a name")),
        false => Ok(()),
    }
}

fn parse_alter_other(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.consume_keywords("INDEX") {
        let name = match cursor.consume_keywords("ALL") {
            true => None,
            false => Some(cursor.parse_name()?.to_owned()),
        };
        cursor.expect_keywords("ON")?;
        let table = output.parse_altered_table(cursor)?;
        if cursor.is_at_any_keyword(&["DISABLE", "REBUILD"]) {
            let change = Change::EnableIndex(name, cursor.is_at_keywords("REBUILD"));
            output.push_statement(Statement::from_change(table, change));
        }
    } else if cursor.consume_keywords("SCHEMA") {
        let schema = Some(cursor.parse_catalog_name()?);
        cursor.expect_keywords("TRANSFER")?;
        if cursor.consume_keywords("OBJECT") {
            cursor.skip_token_or_group()?;
        }
        let table = cursor.parse_table_name()?;
        if cursor.is_at_end() {
            output.push_statement(Statement::AlterTable {
                table,
                actions: vec![Change::Move { schema, name: None }.into()],
                // It may be a view or a procedure.
                if_exists: true,
            });
        }
    } else {
        expect_object_name(cursor)?;
    }
    Ok(())
}

fn parse_drop(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.consume_any_keyword(&["TABLE", "EXTERNAL TABLE"]) {
        let if_exists = cursor.consume_keywords("IF EXISTS");
        cursor.parse_list(|cursor| {
            output.push_statement(Statement::DropTable {
                table: cursor.parse_table_name()?,
                if_exists,
                only_temporary: false,
            });
            Ok(())
        })
    } else if cursor.consume_keywords("INDEX") {
        cursor.consume_keywords("IF EXISTS");
        cursor.parse_list(|cursor| {
            let mut path = cursor.parse_qualified_name()?;
            let change = Change::DropIndex(path.pop().unwrap_or_default().to_owned());
            let table = match cursor.consume_keywords("ON") {
                true => cursor.parse_table_name()?,
                false => build_table_id(&path),
            };
            output.push_statement(Statement::from_change(table, change));
            cursor.skip_item()
        })
    } else if cursor.consume_keywords("DATABASE") {
        cursor.consume_keywords("IF EXISTS");
        while let Ok(name) = cursor.parse_name()
            && cursor.is_at_item_end()
        {
            output.push_statement(Statement::DropDatabase(name.to_owned()));
            cursor.consume_symbol(',');
        }
        Ok(())
    } else {
        expect_object_name(cursor)
    }
}

fn parse_select(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.consume_keywords("TOP") {
        cursor.skip_token_or_group()?;
    }
    let start = *cursor;
    if !cursor.skip_past("INTO") {
        dynamic::parse_assignments(cursor, output);
        return Ok(());
    }
    let table = output.parse_created_table(cursor)?;
    let selects_all_columns = start.is_at_symbol('*') && start.to_next().is_at_keywords("INTO");
    if !selects_all_columns || !cursor.consume_keywords("FROM") {
        return Err(query::build_query_error(&start));
    }
    output.push_statement(Statement::CreateTable(NewTable {
        table,
        copy_source: Some(query::parse_copy_source(cursor)?),
        ..NewTable::default()
    }));
    Ok(())
}
