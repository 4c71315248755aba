//! Parses `EXEC`: dynamic SQL, procedure calls and the arguments of supported system procedures.

use crate::source::ddl::grammar::cursor::{Cursor, ParseResult};
use crate::source::ddl::grammar::tokens::TokenKind;
use crate::source::ddl::grammar::{ParseOutput, dynamic};
use crate::source::ddl::statement::{Statement, SystemProcedure, TextPart};

const LEVEL_PARAMETERS: [&str; 6] = [
    "@level0type",
    "@level0name",
    "@level1type",
    "@level1name",
    "@level2type",
    "@level2name",
];

/// Parses a procedure call or `EXEC (...)` into `output`. Returns an error for a malformed
/// argument.
pub fn parse_call(cursor: &mut Cursor, output: &mut ParseOutput) -> ParseResult<()> {
    if cursor.consume_any_keyword(&["EXEC", "EXECUTE"]) && cursor.consume_symbol('(') {
        let text = dynamic::parse_text_expression(cursor)?;
        // `AT` runs it on another server.
        if !cursor.to_next().is_at_keywords("AT") {
            output.push_statement(Statement::Execute(text));
        }
        return Ok(());
    }
    if cursor.to_next().is_at_symbol('=') {
        *cursor = cursor.to_next().to_next();
    }
    let Ok(callee) = cursor.parse_table_name() else {
        return Ok(());
    };
    let name = callee.name.to_lowercase();
    let (procedure, arguments) = match &*name {
        "sp_addextendedproperty" | "sp_updateextendedproperty" => {
            let parameters = [&["@name", "@value"], &LEVEL_PARAMETERS[..]].concat();
            (
                SystemProcedure::SetProperty,
                parse_arguments(cursor, &parameters)?,
            )
        }
        "sp_dropextendedproperty" => {
            let mut arguments =
                parse_arguments(cursor, &[&["@name"], &LEVEL_PARAMETERS[..]].concat())?;
            arguments.insert(1, None);
            (SystemProcedure::SetProperty, arguments)
        }
        "sp_rename" => {
            let parameters = ["@objname", "@newname", "@objtype"];
            (
                SystemProcedure::Rename,
                parse_arguments(cursor, &parameters)?,
            )
        }
        "sp_changeobjectowner" => {
            let parameters = ["@objname", "@newowner"];
            (
                SystemProcedure::ChangeOwner,
                parse_arguments(cursor, &parameters)?,
            )
        }
        "sp_addtype" => {
            let parameters = ["@typename", "@phystype", "@nulltype"];
            (
                SystemProcedure::AddType,
                parse_arguments(cursor, &parameters)?,
            )
        }
        "sp_executesql" => {
            // The first parameter has several accepted names, so the name is skipped.
            if cursor.to_next().is_at_symbol('=') {
                *cursor = cursor.to_next().to_next();
            }
            output.push_statement(Statement::Execute(dynamic::parse_text_expression(cursor)?));
            return Ok(());
        }
        _ => {
            dynamic::parse_call(callee, cursor, output);
            return Ok(());
        }
    };
    output.push_statement(Statement::SystemCall {
        procedure,
        database: callee.database,
        arguments,
    });
    Ok(())
}

/// Returns the arguments in the order of `parameters`, whether they are passed by position or by
/// name.
fn parse_arguments(cursor: &mut Cursor, parameters: &[&str]) -> ParseResult<Vec<Option<TextPart>>> {
    let mut arguments = Vec::from_iter(parameters.iter().map(|_| None));
    let mut position = 0;
    cursor.parse_list(|cursor| {
        if cursor.to_next().is_at_symbol('=') {
            let name = cursor.parse_name()?;
            let parameter_index = parameters
                .iter()
                .position(|parameter| parameter.eq_ignore_ascii_case(name));
            position = parameter_index.unwrap_or(parameters.len());
            cursor.advance();
        }
        let value = match (dynamic::parse_variable(cursor), cursor.peek()) {
            (Some(variable), _) => Some(TextPart::Variable(variable)),
            _ if cursor.consume_any_keyword(&["NULL", "DEFAULT"]) => None,
            (None, Some(token)) if !cursor.is_at_item_end() => {
                cursor.advance();
                let is_literal = cursor.is_at_item_end() && token.kind != TokenKind::Hex;
                Some(match is_literal {
                    true => TextPart::Literal(token.text.clone()),
                    false => TextPart::Unknown,
                })
            }
            _ => return Err(cursor.build_expected_error("an argument")),
        };
        if let Some(argument) = arguments.get_mut(position) {
            *argument = value;
        }
        position += 1;
        cursor.skip_item()
    })?;
    Ok(arguments)
}
