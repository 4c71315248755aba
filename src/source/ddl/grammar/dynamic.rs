//! Parses the concatenations of literals and variables from which dynamic SQL is built.

use super::cursor::{Cursor, ParseResult};
use super::expression::skip_operand;
use super::tokens::{Token, TokenKind};
use super::{ParseOutput, condition};
use crate::catalog::{SourceKind, TableId};
use crate::source::ddl::condition::Value;
use crate::source::ddl::split::has_table_statement;
use crate::source::ddl::statement::{Argument, Statement, TextPart};

/// Consumes a variable and returns its lower-case name, including `@`. Returns `None` if no
/// variable is next.
pub fn parse_variable(cursor: &mut Cursor) -> Option<String> {
    let token = cursor.peek()?;
    (token.kind == TokenKind::Word && token.text.starts_with('@')).then(|| {
        cursor.advance();
        token.text.to_lowercase()
    })
}

/// Parses `@a = ..., @b += ...` after `SET`, `SELECT` or `DECLARE`, and appends the statements to
/// `output`.
pub fn parse_assignments(cursor: &mut Cursor, output: &mut ParseOutput) {
    let is_constraint_lookup = is_untracked_constraint_query(cursor.get_remaining_tokens());
    let requires_row = ["FROM", "WHERE"]
        .iter()
        .any(|word| { *cursor }.skip_past(word));
    let _ = cursor.parse_list(|cursor| {
        if let Some(variable) = parse_variable(cursor) {
            let mut value = Vec::new();
            let mut is_simple_assignment = true;
            // A declaration has a type first.
            while !cursor.is_at_item_end() && !cursor.consume_symbol('=') {
                is_simple_assignment &= !matches!(
                    cursor.peek_kind(),
                    Some(TokenKind::Symbol('+' | '-' | '*') | TokenKind::Operator)
                );
                if cursor.is_at_symbol('+') {
                    value.push(TextPart::Variable(variable.clone()));
                }
                cursor.skip_token_or_group()?;
            }
            let constant =
                parse_assigned_value(*cursor, requires_row).filter(|_| is_simple_assignment);
            let constant_assignment = Statement::AssignConstant {
                variable: variable.clone(),
                value: constant.unwrap_or(Value::Unknown),
            };
            match cursor.is_at_item_end() {
                true => value.push(TextPart::Unknown),
                false => value.extend(parse_text_expression(cursor)?),
            }
            if is_constraint_lookup {
                substitute_constraint_name(&mut value);
            }
            value.extend((requires_row && !is_constraint_lookup).then_some(TextPart::RequiresRow));
            output.push_statement(Statement::AssignText { variable, value });
            output.push_statement(constant_assignment);
        }
        let start = *cursor;
        cursor.skip_item()?;
        if !is_constraint_lookup && find_table_statement(cursor.get_tokens_since(&start)).is_some()
        {
            output.push_statement(Statement::PossibleDynamicSql);
        }
        Ok(())
    });
}

/// Returns the value if it is always assigned. A query that returns no row assigns nothing, but
/// `COUNT` always returns a row.
fn parse_assigned_value(mut cursor: Cursor, requires_row: bool) -> Option<Value> {
    let is_certain = !requires_row || cursor.is_at_keywords("COUNT");
    let value = condition::parse_value(&mut cursor)?;
    (is_certain && (cursor.is_at_item_end() || cursor.is_at_keywords("FROM"))).then_some(value)
}

/// Parses MySQL's `SELECT` into `output`. There `@a = 1` is a comparison, so it is only searched
/// for strings that contain table statements.
pub fn parse_select(cursor: &mut Cursor, output: &mut ParseOutput) {
    let mut count = *cursor;
    if count.is_at_keywords("COUNT")
        && let Some(value) = condition::parse_value(&mut count)
        && count.consume_keywords("INTO")
        && let Some(variable) = parse_variable(&mut count)
    {
        output.push_statement(Statement::AssignConstant { variable, value });
    } else if find_table_statement(cursor.get_remaining_tokens()).is_some() {
        parse_assignments(cursor, output);
        (output.statements)
            .retain(|statement| !matches!(statement, Statement::AssignConstant { .. }));
    } else if cursor.skip_past("INTO") {
        while let Some(variable) = parse_variable(cursor) {
            let value = vec![TextPart::Unknown];
            output.push_statement(Statement::AssignText { variable, value });
            cursor.consume_symbol(',');
        }
    }
}

/// Returns whether `tokens` query the generated name of a default, check or foreign key, which
/// scripts do in order to drop it.
fn is_untracked_constraint_query(tokens: &[Token]) -> bool {
    let mentions = |views: &[&str]| {
        (tokens.iter()).any(|token| {
            views
                .iter()
                .any(|view| view.eq_ignore_ascii_case(&token.text))
        })
    };
    mentions(&["default_constraints", "check_constraints", "foreign_keys"])
        && !mentions(&["key_constraints", "indexes"])
}

/// Replaces the unknown constraint name in `value` with a placeholder. Any name that is not a key's
/// name has the same effect.
fn substitute_constraint_name(value: &mut [TextPart]) {
    let mut is_name_expected = matches!(value, [_] | [_, TextPart::RequiresRow]);
    for part in value {
        match part {
            TextPart::Literal(text) if !text.is_empty() => {
                let text = text.trim_end_matches([' ', '[', '"']);
                is_name_expected = text.to_ascii_uppercase().ends_with("CONSTRAINT");
            }
            TextPart::Unknown | TextPart::QuoteName(_) if is_name_expected => {
                *part = TextPart::Literal("unkept_constraint".to_owned())
            }
            _ => {}
        }
    }
}

/// Parses the arguments of a call of `procedure`, and appends the call to `output`.
pub fn parse_call(procedure: TableId, cursor: &mut Cursor, output: &mut ParseOutput) {
    let mut arguments = Vec::new();
    let _ = cursor.parse_list(|cursor| {
        if cursor.is_at_item_end() {
            return Ok(());
        }
        let is_named =
            cursor.dialect == SourceKind::SqlServer && cursor.to_next().is_at_symbol('=');
        let name = is_named.then(|| parse_variable(cursor)).flatten();
        cursor.consume_symbol('=');
        let mut argument = parse_argument(name, *cursor);
        let start = *cursor;
        cursor.skip_item()?;
        if matches!(argument.text[..], [TextPart::Unknown]) {
            // The procedure may run any string in an expression that is not evaluated.
            let literal = find_table_statement(cursor.get_tokens_since(&start));
            argument
                .text
                .extend(literal.map(|text| TextPart::Literal(format!(" {text}"))));
        }
        arguments.push(argument);
        Ok(())
    });
    output.push_statement(Statement::Call {
        procedure,
        arguments,
    });
}

/// Returns the expression at `cursor` as the value of the parameter `name`.
pub fn parse_argument(name: Option<String>, mut cursor: Cursor) -> Argument {
    let is_at_argument_end = |cursor: &Cursor| {
        cursor.is_at_item_end() || cursor.is_at_any_keyword(&["OUT", "OUTPUT", "AS", "WITH"])
    };
    let mut value_cursor = cursor;
    let value =
        condition::parse_value(&mut value_cursor).filter(|_| is_at_argument_end(&value_cursor));
    let parts = parse_text_expression(&mut cursor)
        .ok()
        .filter(|_| is_at_argument_end(&cursor));
    Argument {
        name,
        text: parts.unwrap_or_else(|| vec![TextPart::Unknown]),
        value: value.unwrap_or(Value::Unknown),
    }
}

fn find_table_statement(tokens: &[Token]) -> Option<&str> {
    let is_text = |token: &&Token| matches!(token.kind, TokenKind::Text | TokenKind::DoubleQuoted);
    let mut texts = tokens.iter().filter(is_text).map(|token| &*token.text);
    texts.find(|text| has_table_statement(text.as_bytes()))
}

/// Returns the parts of the string concatenation at `cursor`.
pub fn parse_text_expression(cursor: &mut Cursor) -> ParseResult<Vec<TextPart>> {
    let mut parts = Vec::new();
    loop {
        parse_operand(cursor, &mut parts)?;
        let is_adjacent = cursor.dialect == SourceKind::MySql && cursor.is_at_string();
        if !is_adjacent && !cursor.consume_symbol('+') {
            return Ok(parts);
        }
    }
}

fn parse_operand(cursor: &mut Cursor, parts: &mut Vec<TextPart>) -> ParseResult<()> {
    let start = *cursor;
    if let Some(name) = parse_variable(cursor) {
        parts.push(TextPart::Variable(name));
    } else if let Some(token) = cursor.peek().filter(|_| cursor.is_at_string()) {
        parts.push(TextPart::Literal(token.text.clone()));
        cursor.advance();
    } else if let Some(function_parts) = parse_known_function(cursor) {
        parts.extend(function_parts);
    } else {
        *cursor = start;
        skip_operand(cursor)?;
        while cursor.is_at_symbol('.') {
            skip_operand(cursor)?;
        }
        let embedded_statement = find_table_statement(cursor.get_tokens_since(&start));
        parts.extend(embedded_statement.map(|text| TextPart::Literal(format!("{text} "))));
        parts.push(TextPart::Unknown);
    }
    Ok(())
}

fn parse_known_function(cursor: &mut Cursor) -> Option<Vec<TextPart>> {
    let name = match cursor.is_at_symbol('(') {
        true => String::new(),
        false => cursor.parse_name().ok()?.to_ascii_uppercase(),
    };
    cursor.expect_symbol('(').ok()?;
    let mut parts = Vec::new();
    match &*name {
        "" | "CONCAT" => {
            cursor.consume_keywords("SELECT");
            let read = cursor
                .parse_list(|cursor| parse_text_expression(cursor).map(|text| parts.extend(text)));
            read.ok()?;
        }
        // MySQL scripts use `IF()` to select a statement conditionally.
        "IF" => {
            let condition = condition::parse_condition(cursor);
            let mut branch = || {
                cursor
                    .consume_symbol(',')
                    .then(|| parse_text_expression(cursor).ok())?
            };
            parts.push(TextPart::Conditional(condition, [branch()?, branch()?]));
        }
        // The replay assumes the default schema `dbo` throughout.
        "SCHEMA_NAME" => parts.push(TextPart::Literal("dbo".to_owned())),
        "QUOTENAME" => parts.push(TextPart::QuoteName(parse_text_expression(cursor).ok()?)),
        "CHAR" | "NCHAR" => {
            let code = cursor.advance()?.text.parse().ok()?;
            parts.push(TextPart::Literal(char::from_u32(code)?.to_string()));
        }
        _ => return None,
    }
    if cursor.is_at_keywords("FROM") {
        // A conditional selects on a `COUNT`, which always returns a row.
        if !matches!(parts[..], [TextPart::Conditional(..)]) {
            parts.push(TextPart::RequiresRow);
        }
        cursor.skip_item().ok()?;
    }
    cursor.consume_symbol(')').then_some(parts)
}
