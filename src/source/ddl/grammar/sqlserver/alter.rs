//! Parses SQL Server's `ALTER TABLE`.

use super::{column, table};
use crate::source::ddl::grammar::ParseOutput;
use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::statement::{Action, Change, Statement};

/// Actions that do not affect the catalog.
const IGNORED_ACTIONS: [&str; 9] = [
    "CHECK CONSTRAINT",
    "NOCHECK CONSTRAINT",
    "ENABLE",
    "DISABLE",
    "SWITCH",
    "REBUILD",
    "ALTER INDEX",
    "SPLIT RANGE",
    "MERGE RANGE",
];

/// Parses the tokens after `ALTER TABLE` into `output`. Returns an error for an unrecognized
/// action.
pub fn parse_alter_table(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    let table = output.parse_altered_table(cursor)?;
    cursor.consume_any_keyword(&["WITH CHECK", "WITH NOCHECK"]);
    let mut actions = Vec::new();
    if cursor.consume_keywords("ADD") {
        table::parse_table_elements(cursor, &mut actions)?;
    } else if cursor.consume_any_keyword(&IGNORED_ACTIONS) {
        return Ok(());
    } else if cursor.consume_keywords("ALTER COLUMN") {
        if cursor.to_next().is_at_any_keyword(&["ADD", "DROP"]) {
            let name = cursor.parse_name()?.to_owned();
            if cursor.to_next().is_at_keywords("HIDDEN") {
                output.push_statement(Statement::from_change(
                    table,
                    Change::SetHidden(name, cursor.is_at_keywords("ADD")),
                ));
            }
            return Ok(());
        }
        let definition = column::parse_column_definition(cursor, &mut actions)?;
        actions.push(Change::RetypeColumn(definition).into());
    } else if cursor.consume_keywords("DROP") {
        parse_drop_actions(cursor, &mut actions)?;
    } else if cursor.consume_keywords("SET") {
        table::parse_table_options(cursor, &mut actions)?;
    } else {
        return Err(cursor.build_expected_error("an ALTER TABLE action"));
    }
    cursor.expect_end()?;
    if !actions.is_empty() {
        output.push_statement(Statement::AlterTable {
            table,
            actions,
            if_exists: false,
        });
    }
    Ok(())
}

/// Parses a list such as `COLUMN a, b, CONSTRAINT c`, in which each keyword applies until the next
/// one.
fn parse_drop_actions(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<()> {
    let (mut drops_columns, mut optional) = (false, false);
    cursor.parse_list(|cursor| {
        if cursor.consume_keywords("PERIOD FOR SYSTEM_TIME") {
            return Ok(());
        }
        let is_column = cursor.consume_keywords("COLUMN");
        if is_column || cursor.consume_any_keyword(&["CONSTRAINT", "INDEX"]) {
            (drops_columns, optional) = (is_column, false);
        }
        optional |= cursor.consume_keywords("IF EXISTS");
        let name = cursor.parse_name()?.to_owned();
        let change = match drops_columns {
            true => Change::DropColumn(name),
            false => Change::DropIndex(name),
        };
        actions.push(Action { change, optional });
        match cursor.consume_keywords("WITH") {
            true => cursor.skip_group(),
            false => Ok(()),
        }
    })
}
