//! Grammar rules common to both dialects: expressions, type names and key columns.

use super::cursor::{Cursor, ParseResult};
use super::tokens::TokenKind;
use crate::catalog::{SourceKind, SourceType};
use crate::dialect::SourceDialect;
use crate::source::ddl::statement::{Index, IndexKind};

/// Consumes an expression that need not be parenthesized, such as a default value. Returns an error
/// if it is malformed.
pub fn skip_expression(cursor: &mut Cursor) -> ParseResult<()> {
    loop {
        skip_operand(cursor)?;
        // A trailing `COLLATE` is a column attribute, so it is consumed only if an operator
        // follows.
        if cursor.is_at_keywords("COLLATE") && consume_operator(&mut cursor.to_next().to_next()) {
            *cursor = cursor.to_next().to_next();
        }
        if !consume_operator(cursor) && !cursor.consume_keywords("AT TIME ZONE") {
            return Ok(());
        }
    }
}

/// Returns the identifiers between `start` and `end`, separated by spaces.
pub fn join_identifiers(start: &Cursor, end: &Cursor) -> String {
    let tokens = end.get_tokens_since(start).iter();
    let identifiers = tokens.filter(|token| {
        matches!(
            token.kind,
            TokenKind::Word | TokenKind::QuotedName | TokenKind::DoubleQuoted
        )
    });
    identifiers.flat_map(|token| [&*token.text, " "]).collect()
}

fn consume_operator(cursor: &mut Cursor) -> bool {
    let is_operator = matches!(
        cursor.peek_kind(),
        Some(TokenKind::Operator | TokenKind::Symbol('+' | '-' | '*' | '.'))
    );
    is_operator && cursor.advance().is_some()
}

/// Consumes one operand and its prefix operators. Returns an error if it is missing or malformed.
pub fn skip_operand(cursor: &mut Cursor) -> ParseResult<()> {
    while consume_operator(cursor) {}
    if cursor.is_at_keywords("CASE") {
        return skip_case(cursor);
    }
    if cursor.consume_symbol('{') {
        while !cursor.consume_symbol('}') {
            cursor.skip_token_or_group()?;
        }
        return Ok(());
    }
    cursor.consume_any_keyword(&["NEXT VALUE FOR", "PREVIOUS VALUE FOR"]);
    if cursor.is_at_item_end() {
        return Err(cursor.build_expected_error("a value"));
    }
    let is_name = cursor.is_at_name();
    cursor.skip_token_or_group()?;
    if is_name {
        cursor.skip_optional_group()?;
    }
    // `_utf8mb4'a'`, `DATE '2020-01-01'` and `'a' 'b'` are each one value.
    while matches!(
        cursor.peek_kind(),
        Some(TokenKind::Text | TokenKind::Hex | TokenKind::Bits)
    ) {
        cursor.advance();
    }
    Ok(())
}

fn skip_case(cursor: &mut Cursor) -> ParseResult<()> {
    let mut depth = 0_usize;
    loop {
        if cursor.consume_keywords("CASE") {
            depth += 1;
        } else if cursor.consume_keywords("END") {
            depth -= 1;
        } else {
            cursor.skip_token_or_group()?;
        }
        if depth == 0 {
            return Ok(());
        }
    }
}

/// Consumes the longest keyword sequence that can name a type, such as `national char varying`.
/// Returns `None`, without advancing, if it is not a built-in type.
pub fn parse_built_in_type(cursor: &mut Cursor) -> Option<SourceType> {
    const CONTINUATION_KEYWORDS: [&str; 7] = [
        "VARYING",
        "PRECISION",
        "CHAR",
        "CHARACTER",
        "VARCHAR",
        "VARBINARY",
        "TEXT",
    ];
    let dialect = SourceDialect::from_kind(cursor.dialect);
    let mut lookahead = *cursor;
    let mut name = lookahead.parse_name().ok()?.to_ascii_lowercase();
    for _ in 0..2 {
        if lookahead.is_at_any_keyword(&CONTINUATION_KEYWORDS)
            && !lookahead.is_at_any_keyword(&["CHARACTER SET", "CHAR SET"])
        {
            name = format!(
                "{name} {}",
                lookahead.parse_name().ok()?.to_ascii_lowercase()
            );
        }
    }
    dialect.is_known_type(&name).then(|| {
        *cursor = lookahead;
        SourceType::from_name(name)
    })
}

/// Returns the parameters in `(10, 2)` or `(max)`, or an empty list if there are no parentheses.
pub fn parse_type_parameters(cursor: &mut Cursor) -> ParseResult<Vec<String>> {
    let mut parameters = Vec::new();
    if cursor.consume_symbol('(') {
        cursor.parse_list(|cursor| {
            parameters.push(match cursor.peek() {
                Some(token) if token.kind == TokenKind::Number => match token.text.parse::<u64>() {
                    Ok(number) => number.to_string(),
                    Err(_) => return Err(cursor.build_expected_error("an integer")),
                },
                Some(token) if cursor.is_at_any_keyword(&["MAX", "FLOAT16", "FLOAT32"]) => {
                    token.text.to_ascii_lowercase()
                }
                _ => return Err(cursor.build_expected_error("a length or a precision")),
            });
            cursor.skip_token_or_group()
        })?;
        cursor.expect_symbol(')')?;
    }
    Ok(parameters)
}

/// Returns the index on a column list such as `(a ASC, b(10), (c + 1))`. An index on an expression
/// becomes `IndexKind::Other`.
pub fn parse_index_columns(
    cursor: &mut Cursor,
    mut kind: IndexKind,
    name: Option<&str>,
) -> ParseResult<Index> {
    let mut columns = Vec::new();
    cursor.expect_symbol('(')?;
    cursor.parse_list(|cursor| {
        if cursor.is_at_symbol('(') || is_at_pseudo_column(cursor) {
            kind = IndexKind::Other;
            return cursor.skip_item();
        }
        columns.push(cursor.parse_name()?.to_owned());
        cursor.skip_optional_group()?;
        cursor.consume_any_keyword(&["ASC", "DESC", "WITHOUT OVERLAPS"]);
        Ok(())
    })?;
    cursor.expect_symbol(')')?;
    let name = name.map(str::to_owned);
    Ok(Index {
        kind,
        name,
        columns,
    })
}

fn is_at_pseudo_column(cursor: &Cursor) -> bool {
    let graph_columns = ["$node_id", "$edge_id", "$from_id", "$to_id"];
    cursor.dialect == SourceKind::SqlServer && cursor.is_at_any_keyword(&graph_columns)
}

/// Consumes the clause after `REFERENCES`. Returns an error if it is malformed.
pub fn skip_reference(cursor: &mut Cursor) -> ParseResult<()> {
    cursor.parse_qualified_name()?;
    cursor.skip_optional_group()?;
    cursor.consume_any_keyword(&["MATCH FULL", "MATCH PARTIAL", "MATCH SIMPLE"]);
    skip_referential_actions(cursor);
    Ok(())
}

/// Consumes any `ON DELETE` and `ON UPDATE` actions.
pub fn skip_referential_actions(cursor: &mut Cursor) {
    let actions = [
        "CASCADE",
        "RESTRICT",
        "NO ACTION",
        "SET NULL",
        "SET DEFAULT",
    ];
    let mut lookahead = *cursor;
    while lookahead.consume_any_keyword(&["ON DELETE", "ON UPDATE"])
        && lookahead.consume_any_keyword(&actions)
    {
        *cursor = lookahead;
    }
}
