//! Parses the common forms of conditions on a table, a column or a variable.
//!
//! Any other form becomes `Condition::Unknown`, so an unsupported form is never evaluated
//! incorrectly.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::cursor::Cursor;
use super::expression::skip_operand;
use super::tokens::{Token, TokenKind};
use super::{dynamic, lookup};
use crate::catalog::SourceKind;
use crate::source::ddl::condition::{Condition, Field, Lookup, Value};

/// A longer string is assumed to be dynamic SQL, and is not stored a second time as a constant.
const MAX_CONSTANT_BYTES: usize = 512;

/// Returns the condition at `cursor`, with `Condition::Unknown` for each unrecognized term.
pub fn parse_condition(cursor: &mut Cursor) -> Condition {
    let start = *cursor;
    let mut alternatives = vec![parse_conjunction(cursor)];
    while cursor.consume_keywords("OR") {
        alternatives.push(parse_conjunction(cursor));
    }
    // MySQL's `XOR` and double-pipe operator have lower precedence than `AND`, so they invalidate
    // the parsed terms.
    let has_lower_precedence = |token: &Token| match token.kind {
        TokenKind::Word => token.text.eq_ignore_ascii_case("XOR"),
        kind => kind == TokenKind::Operator && token.text == "||",
    };
    match cursor
        .get_tokens_since(&start)
        .iter()
        .any(has_lower_precedence)
    {
        true => Condition::Unknown,
        false => Condition::Any(alternatives),
    }
}

fn parse_conjunction(cursor: &mut Cursor) -> Condition {
    let mut terms = vec![parse_term(cursor)];
    while cursor.consume_keywords("AND") {
        terms.push(parse_term(cursor));
    }
    Condition::All(terms)
}

fn parse_term(cursor: &mut Cursor) -> Condition {
    let mut is_positive = true;
    while cursor.consume_keywords("NOT") {
        is_positive = !is_positive;
    }
    let is_at_term_end =
        |cursor: &Cursor| cursor.is_at_item_end() || cursor.is_at_any_keyword(&["AND", "OR"]);
    let mut lookahead = *cursor;
    let predicate = parse_predicate(&mut lookahead).filter(|_| is_at_term_end(&lookahead));
    while !is_at_term_end(cursor) {
        // `CASE` and `BETWEEN` can contain an `AND` that does not end the term.
        let skipped = match cursor.is_at_keywords("CASE") {
            true => skip_operand(cursor),
            false if cursor.is_at_keywords("BETWEEN") && cursor.skip_past("AND") => Ok(()),
            false => cursor.skip_token_or_group(),
        };
        if skipped.is_err() {
            break;
        }
    }
    negate_unless(is_positive, predicate.unwrap_or(Condition::Unknown))
}

fn negate_unless(is_positive: bool, condition: Condition) -> Condition {
    match is_positive {
        true => condition,
        false => Condition::Not(Box::new(condition)),
    }
}

fn parse_predicate(cursor: &mut Cursor) -> Option<Condition> {
    // SSDT and SQL Compare record errors in `#tmpErrors`. The replay assumes that it is empty.
    let mut query = cursor.to_next().to_next().to_next().to_next();
    if cursor.is_at_keywords("EXISTS")
        && query.consume_keywords("FROM #tmpErrors")
        && query.consume_symbol(')')
    {
        *cursor = query;
        return Some(Condition::Any(Vec::new()));
    }
    if cursor.consume_keywords("EXISTS") {
        return lookup::parse_exists_subquery(cursor).map(Condition::Exists);
    }
    if cursor.is_at_symbol('(') && !cursor.to_next().is_at_keywords("SELECT") {
        cursor.advance();
        let inner = parse_condition(cursor);
        return cursor.consume_symbol(')').then_some(inner);
    }
    if cursor.is_at_any_keyword(&["OBJECT_ID", "COL_LENGTH", "COLUMNPROPERTY"]) {
        let exists = Condition::Exists(parse_catalog_function(cursor)?);
        let is_positive = cursor.consume_keywords("IS NOT NULL");
        return (is_positive || cursor.consume_keywords("IS NULL"))
            .then(|| negate_unless(is_positive, exists));
    }
    let left = parse_value(cursor)?;
    // SSDT tests for sqlcmd with a pattern that has no wildcard.
    let is_positive = cursor.consume_keywords("LIKE");
    if is_positive || cursor.consume_keywords("NOT LIKE") {
        cursor.peek().filter(|pattern| {
            cursor.is_at_string() && !pattern.text.contains(['%', '_', '[', '\\'])
        })?;
        let is_equal = Condition::Compare(left, &[Equal], parse_simple_value(cursor)?);
        return Some(negate_unless(is_positive, is_equal));
    }
    Some(match parse_comparison_operator(cursor) {
        Some(orderings) => Condition::Compare(left, orderings, parse_value(cursor)?),
        // MySQL treats a nonzero number as true.
        None => Condition::Compare(left, &[Less, Greater], Value::from_number(0)),
    })
}

/// Consumes a comparison operator, and returns the orderings for which it is true.
pub fn parse_comparison_operator(cursor: &mut Cursor) -> Option<&'static [Ordering]> {
    let token = cursor.peek()?;
    let orderings: &[Ordering] = match (token.kind, &*token.text) {
        (TokenKind::Symbol('='), _) => &[Equal],
        (TokenKind::Operator, "<>" | "!=") => &[Less, Greater],
        (TokenKind::Operator, "<") => &[Less],
        (TokenKind::Operator, "<=") => &[Less, Equal],
        (TokenKind::Operator, ">") => &[Greater],
        (TokenKind::Operator, ">=") => &[Greater, Equal],
        _ => return None,
    };
    cursor.advance();
    Some(orderings)
}

/// Parses a call of `OBJECT_ID`, `COL_LENGTH` or `COLUMNPROPERTY`, which return `NULL` for a
/// missing object.
fn parse_catalog_function(cursor: &mut Cursor) -> Option<Lookup> {
    let function = cursor.parse_name().ok()?.to_ascii_uppercase();
    cursor.expect_symbol('(').ok()?;
    let path = match &*function {
        "COLUMNPROPERTY" => cursor
            .consume_keywords("OBJECT_ID")
            .then(|| parse_single_argument(cursor))??,
        _ => parse_simple_value(cursor)?,
    };
    let mut lookup = Lookup {
        filters: vec![(Field::Path, path)],
        only_tables: false,
    };
    let mut next = || {
        cursor
            .consume_symbol(',')
            .then(|| parse_simple_value(cursor))
    };
    if function != "OBJECT_ID" {
        lookup.filters.push((Field::Column, next()??));
    }
    match (&*function, next()) {
        ("OBJECT_ID", Some(Some(kind))) if kind.is_text("U") => lookup.only_tables = true,
        ("COLUMNPROPERTY", Some(Some(property))) if property.is_text("ColumnId") => {}
        (_, None) => {}
        _ => return None,
    }
    cursor.consume_symbol(')').then_some(lookup)
}

/// Returns the operand at `cursor`: `EXISTS`, `COUNT` or a simple value. Returns `None` if it is
/// not recognized.
pub fn parse_value(cursor: &mut Cursor) -> Option<Value> {
    let count = |lookup| Value::Count(Box::new(lookup));
    if cursor.consume_keywords("EXISTS") {
        lookup::parse_exists_subquery(cursor).map(count)
    } else if cursor.consume_keywords("COUNT") {
        cursor.expect_symbol('(').ok()?;
        // Any other column may be `NULL`, so its count may differ from the row count.
        let counts_rows = cursor.consume_symbol('*')
            || cursor.consume_any_keyword(&["COLUMN_NAME", "TABLE_NAME"])
            || cursor.advance()?.kind == TokenKind::Number;
        (counts_rows && cursor.consume_symbol(')'))
            .then(|| lookup::parse_count_query(*cursor))?
            .map(count)
    } else if cursor.is_at_symbol('(') && cursor.to_next().is_at_keywords("SELECT COUNT") {
        let mut inner = cursor.to_next().to_next();
        cursor.skip_token_or_group().ok()?;
        parse_value(&mut inner).filter(|_| inner.is_at_keywords("FROM"))
    } else {
        parse_simple_value(cursor)
    }
}

/// Returns the variable, literal or `DATABASE()` call at `cursor`, or `None` for any other
/// expression.
pub fn parse_simple_value(cursor: &mut Cursor) -> Option<Value> {
    if let Some(name) = dynamic::parse_variable(cursor) {
        return Some(Value::Variable(name));
    }
    let is_mysql = cursor.dialect == SourceKind::MySql;
    if is_mysql && cursor.consume_any_keyword(&["DATABASE", "SCHEMA"]) {
        let is_call = cursor.consume_symbol('(') && cursor.consume_symbol(')');
        return is_call.then_some(Value::CurrentDatabase);
    }
    let token = cursor.advance()?;
    match token.kind {
        _ if token.text.len() > MAX_CONSTANT_BYTES => None,
        TokenKind::Number => token.text.parse().ok().map(Value::from_number),
        TokenKind::Text => Some(Value::from_text(&token.text)),
        TokenKind::DoubleQuoted if is_mysql => Some(Value::from_text(&token.text)),
        TokenKind::Word if token.text.eq_ignore_ascii_case("TRUE") => Some(Value::from_number(1)),
        TokenKind::Word if token.text.eq_ignore_ascii_case("FALSE") => Some(Value::from_number(0)),
        _ => None,
    }
}

/// Returns the simple value inside the parentheses at `cursor`.
pub fn parse_single_argument(cursor: &mut Cursor) -> Option<Value> {
    cursor.expect_symbol('(').ok()?;
    parse_simple_value(cursor).filter(|_| cursor.consume_symbol(')'))
}
