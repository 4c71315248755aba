//! Parses a MySQL column definition.

use super::parse_charset;
use crate::catalog::SourceType;
use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::grammar::expression::{
    join_identifiers, parse_built_in_type, parse_type_parameters, skip_expression, skip_reference,
};
use crate::source::ddl::grammar::tokens::TokenKind;
use crate::source::ddl::statement::{Charset, ColumnDefinition, DataType, Index, IndexKind};

/// Attributes that take no value and do not affect the catalog.
const IGNORED_FLAGS: [&str; 13] = [
    "SIGNED",
    "BINARY",
    "VIRTUAL",
    "STORED",
    "PERSISTENT",
    "VISIBLE",
    "ENFORCED",
    "NOT ENFORCED",
    "NOT SECONDARY",
    "GENERATED ALWAYS",
    "WITH SYSTEM VERSIONING",
    "WITHOUT SYSTEM VERSIONING",
    "COMPRESSED",
];
const IGNORED_SETTINGS: [&str; 7] = [
    "COLUMN_FORMAT",
    "ENGINE_ATTRIBUTE",
    "SECONDARY_ENGINE_ATTRIBUTE",
    "STORAGE",
    "SRID",
    "WITH COMPRESSION_DICTIONARY",
    "AUTO_RANDOM",
];

/// Returns the column definition at `cursor`, and the keys that its attributes declare.
pub fn parse_column(cursor: &mut Cursor) -> ParseResult<(ColumnDefinition, Vec<Index>)> {
    skip_qualifiers(cursor);
    let name = cursor.parse_catalog_name()?;
    let mut data_type = parse_data_type(cursor)?;
    let mut column = ColumnDefinition::new(name, DataType::BuiltIn(SourceType::from_name("")));
    let (mut is_primary, mut is_unique) = (false, data_type.name == "serial");
    if is_unique {
        column.nullable = Some(false);
    }
    if ["national", "nchar", "nvarchar"]
        .iter()
        .any(|prefix| data_type.name.starts_with(prefix))
    {
        column.charset = Some(Charset::from_name("utf8mb3"));
    }
    while !cursor.is_at_item_end() {
        if cursor.consume_any_keyword(&["NOT NULL", "AUTO_INCREMENT"]) {
            column.nullable = Some(false);
        } else if cursor.consume_any_keyword(&["DEFAULT", "ON UPDATE"]) {
            skip_expression(cursor)?;
        } else if cursor.consume_keywords("NULL") {
            column.nullable = Some(true);
        } else if cursor.consume_keywords("INVISIBLE") {
            column.is_hidden = true;
        } else if cursor.consume_keywords("COMMENT") {
            column.comment = parse_comment(cursor)?;
        } else if cursor.consume_any_keyword(&["UNSIGNED", "ZEROFILL"]) {
            data_type.unsigned = data_type.name != "year";
        } else if let Some(charset) =
            parse_charset(cursor)?.or_else(|| parse_charset_shorthand(cursor))
        {
            column.charset.get_or_insert(charset);
        } else if cursor.consume_any_keyword(&["PRIMARY KEY", "KEY"]) {
            is_primary = true;
        } else if cursor.consume_any_keyword(&["UNIQUE KEY", "UNIQUE"]) {
            is_unique = true;
        } else if cursor.consume_keywords("SERIAL DEFAULT VALUE") {
            (column.nullable, is_unique) = (Some(false), true);
        } else if cursor.is_at_any_keyword(&["AS ROW START", "AS ROW END"]) {
            column.is_row_end =
                !cursor.consume_keywords("AS ROW START") && cursor.consume_keywords("AS ROW END");
            (column.nullable, column.computed) = (Some(false), true);
        } else if data_type.name == "longtext" && is_at_json_check(*cursor, &column.name) {
            data_type = SourceType::from_name("json");
        } else if cursor.consume_keywords("AS") {
            let start = *cursor;
            cursor.skip_group()?;
            column.computed = true;
            column.expression = Some(join_identifiers(&start, cursor));
        } else if cursor.is_at_any_keyword(&[
            "FIRST",
            "AFTER",
            "PARTITION BY",
            "REMOVE PARTITIONING",
        ]) {
            break;
        } else {
            skip_attribute(cursor)?;
        }
    }
    column.data_type = DataType::BuiltIn(data_type);
    let kinds = [
        (is_primary, IndexKind::Primary),
        (is_unique, IndexKind::Unique),
    ];
    let keys = kinds
        .into_iter()
        .filter(|&(is_declared, _)| is_declared)
        .map(|(_, kind)| Index {
            kind,
            name: None,
            columns: vec![column.name.clone()],
        });
    let keys = keys.collect();
    Ok((column, keys))
}

/// Skips the `database.table.` or `.` that MariaDB accepts before a column name.
pub fn skip_qualifiers(cursor: &mut Cursor) {
    cursor.consume_symbol('.');
    while cursor.is_at_name() && cursor.to_next().is_at_symbol('.') {
        *cursor = cursor.to_next().to_next();
    }
}

/// Returns whether `CHECK (json_valid(column))` is next. MariaDB stores and dumps `json` as
/// `longtext` with this constraint.
fn is_at_json_check(mut cursor: Cursor, column: &str) -> bool {
    cursor.consume_keywords("CHECK")
        && cursor.consume_symbol('(')
        && cursor.consume_keywords("JSON_VALID")
        && cursor.consume_symbol('(')
        && (cursor.parse_name()).is_ok_and(|name| name.eq_ignore_ascii_case(column))
        && cursor.consume_symbol(')')
        && cursor.is_at_symbol(')')
}

fn parse_charset_shorthand(cursor: &mut Cursor) -> Option<Charset> {
    let shorthands = [("ASCII", "latin1"), ("UNICODE", "ucs2"), ("BYTE", "binary")];
    let (_, name) = shorthands
        .iter()
        .find(|(word, _)| cursor.consume_keywords(word))?;
    Some(Charset::from_name(name))
}

fn skip_attribute(cursor: &mut Cursor) -> ParseResult<()> {
    if cursor.consume_keywords("REFERENCES") {
        skip_reference(cursor)
    } else if cursor.consume_keywords("CHECK") {
        cursor.skip_group()
    } else if cursor.consume_keywords("CONSTRAINT") {
        match cursor.is_at_keywords("CHECK") {
            true => Ok(()),
            false => cursor.parse_name().map(drop),
        }
    } else if cursor.to_next().is_at_symbol('=') && cursor.is_at_name() {
        // An attribute defined by the storage engine.
        *cursor = cursor.to_next().to_next();
        cursor.skip_token_or_group()
    } else if cursor.consume_any_keyword(&IGNORED_SETTINGS) {
        cursor.skip_token_or_group()
    } else if cursor.consume_any_keyword(&IGNORED_FLAGS) {
        Ok(())
    } else {
        Err(cursor.build_expected_error("a column attribute or a comma"))
    }
}

fn parse_data_type(cursor: &mut Cursor) -> ParseResult<SourceType> {
    let mut sql_mode = cursor.settings.sql_mode;
    if cursor.is_at_any_keyword(&["MARIADB_SCHEMA", "ORACLE_SCHEMA"]) {
        sql_mode.oracle = cursor.is_at_keywords("ORACLE_SCHEMA");
        *cursor = cursor.to_next().to_next();
    }
    let built_in =
        (cursor.peek_kind() == Some(TokenKind::Word)).then(|| parse_built_in_type(cursor));
    let Some(mut data_type) = built_in.flatten() else {
        return Err(cursor.build_expected_error("a MySQL type"));
    };
    if !matches!(&*data_type.name, "enum" | "set") {
        data_type.parameters = parse_type_parameters(cursor)?;
        match &*data_type.name {
            "real" if sql_mode.real_as_float => data_type.name = "float".to_owned(),
            "date" if sql_mode.oracle => data_type.name = "datetime".to_owned(),
            "blob" if sql_mode.oracle && data_type.parameters.is_empty() => {
                data_type.name = "longblob".to_owned();
            }
            _ => {}
        }
        return Ok(data_type);
    }
    cursor.expect_symbol('(')?;
    cursor.parse_list(|cursor| {
        let quoted = parse_enum_member(cursor)?.replace('\'', "''");
        data_type.parameters.push(format!("'{quoted}'"));
        Ok(())
    })?;
    cursor.expect_symbol(')')?;
    Ok(data_type)
}

fn parse_enum_member(cursor: &mut Cursor) -> ParseResult<String> {
    let Some(token) = cursor.peek().filter(|token| token.kind == TokenKind::Hex) else {
        return parse_string(cursor);
    };
    cursor.advance();
    let pairs = token.text.as_bytes().chunks(2).map(String::from_utf8_lossy);
    let bytes = pairs.filter_map(|pair| u8::from_str_radix(&pair, 16).ok());
    Ok(String::from_utf8_lossy(&Vec::from_iter(bytes)).into())
}

/// Returns the string after `COMMENT` and an optional `=`.
pub fn parse_comment(cursor: &mut Cursor) -> ParseResult<String> {
    cursor.consume_symbol('=');
    parse_string(cursor)
}

fn parse_string(cursor: &mut Cursor) -> ParseResult<String> {
    match cursor.peek() {
        Some(token) if cursor.is_at_string() => {
            cursor.check_text(&token.text)?;
            cursor.advance();
            Ok(token.text.clone())
        }
        _ => Err(cursor.build_expected_error("a string")),
    }
}
