//! Parses a SQL Server column definition.

use super::constraint::parse_constraint;
use crate::catalog::SourceType;
use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::grammar::expression::{
    join_identifiers, parse_built_in_type, parse_type_parameters, skip_expression,
};
use crate::source::ddl::grammar::tokens::TokenKind;
use crate::source::ddl::statement::{Action, Change, ColumnDefinition, DataType};

/// Attributes that take no value and do not affect the catalog.
const IGNORED_FLAGS: [&str; 5] = [
    "ROWGUIDCOL",
    "SPARSE",
    "FILESTREAM",
    "PERSISTED",
    "NOT FOR REPLICATION",
];

/// Appends the column at `cursor` and its inline keys to `actions`. Returns the first syntax error.
pub fn parse_column(cursor: &mut Cursor, actions: &mut Vec<Action>) -> ParseResult<()> {
    let definition = parse_column_definition(cursor, actions)?;
    actions.push(Change::AddColumn(definition, None).into());
    Ok(())
}

/// Returns the column definition at `cursor`, and appends its inline keys to `actions`.
pub fn parse_column_definition(
    cursor: &mut Cursor,
    actions: &mut Vec<Action>,
) -> ParseResult<ColumnDefinition> {
    if cursor.is_at_keywords("COLUMN") {
        return Err(cursor.build_expected_error("a column name"));
    }
    let name = cursor.parse_catalog_name()?;
    let mut column = if cursor.consume_keywords("AS") {
        parse_computed_column(cursor, name)?
    } else if name.eq_ignore_ascii_case("timestamp")
        && (cursor.is_at_item_end() || cursor.is_at_any_keyword(&["NULL", "NOT NULL"]))
    {
        ColumnDefinition::new(name, DataType::BuiltIn(SourceType::from_name("timestamp")))
    } else {
        ColumnDefinition::new(name, parse_data_type(cursor)?)
    };
    while !cursor.is_at_item_end() {
        if cursor.consume_keywords("NULL") {
            column.nullable = Some(true);
        } else if cursor.consume_keywords("NOT NULL") {
            column.nullable = Some(false);
        } else if cursor.consume_keywords("IDENTITY") {
            column.nullable = Some(false);
            cursor.skip_optional_group()?;
        } else if cursor.consume_keywords("GENERATED ALWAYS AS") {
            if cursor.is_at_keywords("ROW") {
                column.nullable.get_or_insert(false);
            }
            *cursor = cursor.to_next().to_next();
        } else if cursor.consume_keywords("COLUMN_SET FOR ALL_SPARSE_COLUMNS") {
            column.is_column_set = true;
        } else if cursor.consume_keywords("HIDDEN") {
            column.is_hidden = true;
        } else if cursor.consume_keywords("COLLATE") {
            cursor.parse_name()?;
        } else if cursor.consume_any_keyword(&["MASKED WITH", "ENCRYPTED WITH", "WITH"]) {
            if !cursor.consume_keywords("VALUES") {
                cursor.skip_group()?;
            }
        } else if !parse_constraint(cursor, Some(&column.name), actions)?
            && !cursor.consume_any_keyword(&IGNORED_FLAGS)
        {
            return Err(cursor.build_expected_error("a column attribute or a comma"));
        }
    }
    Ok(column)
}

fn parse_data_type(cursor: &mut Cursor) -> ParseResult<DataType> {
    let start = *cursor;
    let is_qualified = cursor.to_next().is_at_symbol('.');
    if !is_qualified
        || start
            .peek()
            .is_some_and(|token| token.text.eq_ignore_ascii_case("sys"))
    {
        let mut lookahead = if is_qualified {
            start.to_next().to_next()
        } else {
            start
        };
        if let Some(built_in) = parse_built_in_type(&mut lookahead) {
            *cursor = lookahead;
            return parse_parameters(cursor, built_in).map(DataType::BuiltIn);
        }
    }
    let attribute_keywords = ["NULL", "NOT", "DEFAULT", "PRIMARY", "UNIQUE", "IDENTITY"];
    if !cursor.is_at_name() || cursor.is_at_any_keyword(&attribute_keywords) {
        return Err(cursor.build_expected_error("a type"));
    }
    let alias = cursor.parse_table_name()?;
    start.check_name(&alias.name)?;
    match cursor.is_at_symbol('(') {
        true => Err(start.build_expected_error("a SQL Server type")),
        false => Ok(DataType::Alias(Box::new(alias))),
    }
}

/// Returns the type at `cursor`, such as the base type of an alias. An unknown name is returned in
/// lower case.
pub fn parse_system_type(cursor: &mut Cursor) -> ParseResult<SourceType> {
    Ok(match parse_data_type(cursor)? {
        DataType::BuiltIn(built_in) => built_in,
        DataType::Alias(alias) => SourceType::from_name(alias.name.to_lowercase()),
    })
}

fn parse_parameters(cursor: &mut Cursor, mut built_in: SourceType) -> ParseResult<SourceType> {
    match &*built_in.name {
        "xml" => cursor.skip_optional_group()?,
        _ => built_in.parameters = parse_type_parameters(cursor)?,
    }
    Ok(built_in)
}

fn parse_computed_column(cursor: &mut Cursor, name: String) -> ParseResult<ColumnDefinition> {
    let start = *cursor;
    skip_expression(cursor)?;
    let call = find_outer_call(start, cursor);
    let data_type = call
        .and_then(parse_cast_type)
        .unwrap_or_else(SourceType::new_unspecified);
    let mut column = ColumnDefinition::new(name, DataType::BuiltIn(data_type));
    column.computed = true;
    column.expression = Some(join_identifiers(&start, cursor));
    column.nullable = Some(!call.is_some_and(is_never_null));
    Ok(column)
}

/// Returns a cursor at the function call that forms the whole expression, ignoring enclosing
/// parentheses.
fn find_outer_call<'a>(mut call: Cursor<'a>, end: &Cursor) -> Option<Cursor<'a>> {
    let mut parenthesis_count = 0;
    while call.consume_symbol('(') {
        parenthesis_count += 1;
    }
    let mut after = call.to_next();
    after.skip_group().ok()?;
    if parenthesis_count > 0 && after.consume_keywords("COLLATE") {
        after.advance();
    }
    let is_balanced = (0..parenthesis_count).all(|_| after.consume_symbol(')'));
    (is_balanced && after.get_remaining_tokens().len() == end.get_remaining_tokens().len())
        .then_some(call)
}

fn parse_cast_type(mut call: Cursor) -> Option<SourceType> {
    let type_comes_first = call.consume_any_keyword(&["CONVERT", "TRY_CONVERT"]);
    let is_cast =
        type_comes_first || call.consume_any_keyword(&["CAST", "TRY_CAST", "PARSE", "TRY_PARSE"]);
    if !is_cast || !call.consume_symbol('(') || !(type_comes_first || call.skip_past("AS")) {
        return None;
    }
    let mut cast = parse_system_type(&mut call).ok()?;
    // The default length in a cast is 30, unlike in a column definition.
    let has_length = cast.name.contains("char") || cast.name.contains("binary");
    if has_length && cast.parameters.is_empty() {
        cast.parameters.push("30".to_owned());
    }
    Some(cast)
}

/// Returns whether `call` is `ISNULL(x, constant)`, the idiom for a computed column that is not
/// nullable.
fn is_never_null(mut call: Cursor) -> bool {
    if !call.consume_keywords("ISNULL") || !call.consume_symbol('(') || call.skip_item().is_err() {
        return false;
    }
    while [',', '(', '-']
        .iter()
        .any(|&symbol| call.consume_symbol(symbol))
    {}
    matches!(call.peek_kind(), Some(TokenKind::Number | TokenKind::Text))
        && call.to_next().is_at_symbol(')')
}
