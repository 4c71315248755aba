//! Parses MySQL's `ALTER TABLE`.

use super::column::{parse_column, skip_qualifiers};
use super::table::{parse_position, parse_table_element, parse_table_option, skip_setting};
use super::{parse_charset, skip_wait};
use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::grammar::expression::skip_expression;
use crate::source::ddl::grammar::{ParseOutput, build_statement_error};
use crate::source::ddl::statement::{Action, Change, Statement};

/// Actions that take no arguments and do not affect the catalog.
const IGNORED_ACTIONS: [&str; 11] = [
    "DISABLE KEYS",
    "ENABLE KEYS",
    "DISCARD TABLESPACE",
    "IMPORT TABLESPACE",
    "FORCE",
    "WITH VALIDATION",
    "WITHOUT VALIDATION",
    "ADD SYSTEM VERSIONING",
    "DROP SYSTEM VERSIONING",
    "SECONDARY_LOAD",
    "SECONDARY_UNLOAD",
];

/// Parses the tokens after `ALTER TABLE` into `output`. Returns an error for an unrecognized
/// action.
pub fn parse_alter_table(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    let if_exists = cursor.consume_keywords("IF EXISTS");
    let table = output.parse_altered_table(cursor)?;
    skip_wait(cursor)?;
    let mut actions = Vec::new();
    while !cursor.is_at_end() && !is_at_last_clause(cursor) {
        let needs_comma = parse_action(cursor, &mut actions)?;
        if cursor.consume_symbol(',') {
            if cursor.is_at_end() {
                return Err(cursor.build_expected_error("an action"));
            }
        } else if needs_comma && !is_at_last_clause(cursor) {
            cursor.expect_end()?;
        }
    }
    if cursor.is_at_keywords("CONVERT PARTITION") {
        output.target_table = (cursor.skip_past("TO TABLE") && cursor.is_at_name())
            .then(|| cursor.parse_table_name().map(|table| (table, true)))
            .transpose()?;
        return Err(cursor.build_error(build_statement_error(
            "the table is created by CONVERT PARTITION, which is not supported",
        )));
    }
    output.push_statement(Statement::AlterTable {
        table,
        actions,
        if_exists,
    });
    Ok(())
}

/// Returns whether a partitioning or `ORDER BY` clause is next. These come last, contain commas,
/// and change no column.
fn is_at_last_clause(cursor: &Cursor) -> bool {
    cursor.is_at_any_keyword(&[
        "PARTITION BY",
        "ORDER BY",
        "REMOVE PARTITIONING",
        "UPGRADE PARTITIONING",
    ]) || cursor.to_next().is_at_keywords("PARTITION")
}

/// Parses one action into `actions`. Returns false for a table option, which needs no comma after
/// it.
fn parse_action(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<bool> {
    if cursor.consume_any_keyword(&IGNORED_ACTIONS) {
    } else if cursor.consume_keywords("ADD") {
        cursor.consume_keywords("COLUMN");
        let optional = cursor.consume_keywords("IF NOT EXISTS");
        if cursor.consume_symbol('(') {
            cursor.parse_list(|cursor| parse_table_element(cursor, optional, actions))?;
            cursor.expect_symbol(')')?;
        } else {
            parse_table_element(cursor, optional, actions)?;
        }
    } else if cursor.is_at_any_keyword(&["CHANGE", "MODIFY"]) {
        parse_column_redefinition(cursor, actions)?;
    } else if cursor.consume_keywords("DROP") {
        actions.extend(parse_drop_action(cursor)?);
    } else if cursor.consume_keywords("RENAME") {
        actions.push(parse_rename_action(cursor)?);
    } else if cursor.consume_keywords("ALTER") {
        actions.extend(parse_alter_action(cursor)?);
    } else if cursor.consume_keywords("CONVERT TO") {
        let target =
            parse_charset(cursor)?.ok_or_else(|| cursor.build_expected_error("CHARACTER SET"))?;
        actions.push(Change::ConvertCharset(target).into());
        parse_charset(cursor)?;
    } else if parse_table_option(cursor, actions)? || skip_setting(cursor, &["ALGORITHM", "LOCK"])?
    {
        return Ok(false);
    } else {
        return Err(cursor.build_expected_error("an ALTER TABLE action"));
    }
    Ok(true)
}

fn parse_column_redefinition(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<()> {
    let is_rename = cursor.is_at_keywords("CHANGE");
    cursor.advance();
    cursor.consume_keywords("COLUMN");
    let optional = cursor.consume_keywords("IF EXISTS");
    skip_qualifiers(cursor);
    let old_name = match is_rename {
        true => cursor.parse_name()?,
        false => { *cursor }.parse_name()?,
    };
    let (definition, keys) = parse_column(cursor)?;
    let replaced = Change::ReplaceColumn(old_name.to_owned(), definition, parse_position(cursor)?);
    let changes = [replaced]
        .into_iter()
        .chain(keys.into_iter().map(Change::AddIndex));
    actions.extend(changes.map(|change| Action { change, optional }));
    Ok(())
}

fn parse_drop_action(cursor: &mut Cursor) -> ParseResult<Option<Action>> {
    if cursor.consume_keywords("PRIMARY KEY") {
        return Ok(Some(Change::DropPrimaryKey.into()));
    }
    let is_ignored =
        cursor.consume_any_keyword(&["FOREIGN KEY", "CHECK", "PERIOD FOR", "PERIOD IF EXISTS FOR"]);
    let is_index = cursor.consume_any_keyword(&["INDEX", "KEY", "CONSTRAINT"]);
    cursor.consume_keywords("COLUMN");
    let optional = cursor.consume_keywords("IF EXISTS");
    skip_qualifiers(cursor);
    let name = cursor.parse_name()?;
    cursor.consume_any_keyword(&["RESTRICT", "CASCADE"]);
    let change = match is_index {
        true => build_drop_index(name),
        false => Change::DropColumn(name.to_owned()),
    };
    Ok((!is_ignored).then_some(Action { change, optional }))
}

/// Returns the change that drops index `name`. The name `PRIMARY` means the primary key.
pub fn build_drop_index(name: &str) -> Change {
    match name.eq_ignore_ascii_case("PRIMARY") {
        true => Change::DropPrimaryKey,
        false => Change::DropIndex(name.to_owned()),
    }
}

fn parse_rename_action(cursor: &mut Cursor) -> ParseResult<Action> {
    let is_column = cursor.consume_keywords("COLUMN");
    if !is_column && !cursor.consume_any_keyword(&["INDEX", "KEY"]) {
        let _ = cursor.consume_any_keyword(&["TO", "AS"]) || cursor.consume_symbol('=');
        return parse_new_table_name(cursor).map(Action::from);
    }
    let optional = cursor.consume_keywords("IF EXISTS");
    let from = cursor.parse_name()?.to_owned();
    cursor.expect_keywords("TO")?;
    let to = cursor.parse_catalog_name()?;
    let change = match is_column {
        true => Change::RenameColumn { from, to },
        false => Change::RenameIndex { from, to },
    };
    Ok(Action { change, optional })
}

/// Returns the change that renames a table to the name at `cursor`.
pub fn parse_new_table_name(cursor: &mut Cursor) -> ParseResult<Change> {
    let table = cursor.parse_table_name()?;
    cursor.check_name(&table.name)?;
    Ok(Change::Rename(table))
}

/// Parses an `ALTER` action on a default, visibility or enforcement. Returns an action only for
/// column visibility.
fn parse_alter_action(cursor: &mut Cursor) -> ParseResult<Option<Action>> {
    cursor.consume_any_keyword(&["COLUMN", "INDEX", "KEY", "CHECK", "CONSTRAINT"]);
    cursor.consume_keywords("IF EXISTS");
    skip_qualifiers(cursor);
    let name = cursor.parse_name()?;
    if cursor.consume_keywords("SET DEFAULT") {
        return skip_expression(cursor).map(|()| None);
    }
    let is_hidden = cursor.consume_keywords("SET INVISIBLE");
    if is_hidden || cursor.consume_keywords("SET VISIBLE") {
        return Ok(Some(Change::SetHidden(name.to_owned(), is_hidden).into()));
    }
    cursor.consume_any_keyword(&["SET", "NOT"]);
    match cursor.consume_any_keyword(&[
        "DROP DEFAULT",
        "VISIBLE",
        "INVISIBLE",
        "ENFORCED",
        "IGNORED",
    ]) {
        true => Ok(None),
        false => {
            Err(cursor.build_expected_error("SET DEFAULT, DROP DEFAULT, VISIBLE or INVISIBLE"))
        }
    }
}
