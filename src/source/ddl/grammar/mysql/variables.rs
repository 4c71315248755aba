//! Evaluates the `SET` statements that change [`Settings`], including saves and restores.

use std::collections::HashMap;

use crate::catalog::SourceKind;
use crate::source::ddl::grammar::cursor::Cursor;
use crate::source::ddl::grammar::lexer::Lexer;
use crate::source::ddl::grammar::tokens::TokenKind;
use crate::source::ddl::settings::{Settings, SqlMode};

/// Longer than the list of all SQL modes.
const MAX_VALUE_BYTES: usize = 1024;

/// Upper-case values by lower-case name. A user variable keeps its `@`.
#[derive(Clone, Default)]
pub struct SessionVariables {
    values: HashMap<String, String>,
    /// The settings derived from `values`.
    pub settings: Settings,
}

impl SessionVariables {
    /// Applies a `SET` statement. A value that cannot be evaluated counts as the default.
    pub fn apply_set(&mut self, statement: &str) {
        let mut lexer = Lexer::new(SourceKind::MySql);
        let Ok(tokens) = lexer.tokenize_text(statement) else {
            return;
        };
        let mut cursor = Cursor::new(tokens, SourceKind::MySql, false).to_next();
        if cursor.is_at_keywords("STATEMENT") {
            return;
        }
        let mut is_global = false;
        let _ = cursor.parse_list(|cursor| {
            // A scope keyword applies until the next one.
            if cursor.consume_any_keyword(&["SESSION", "LOCAL"]) {
                is_global = false;
            }
            is_global |= cursor.consume_any_keyword(&["GLOBAL", "PERSIST", "PERSIST_ONLY"]);
            let has_prefix = cursor
                .peek()
                .is_some_and(|token| token.text.starts_with('@'));
            if let Some(name) = parse_variable_name(cursor)
                && (has_prefix || !is_global)
                && cursor.consume_symbol('=')
            {
                let value = self
                    .evaluate_expression(&mut { *cursor })
                    .unwrap_or_default();
                self.assign_variable(name, value);
            }
            cursor.skip_item()
        });
    }

    fn assign_variable(&mut self, name: String, value: String) {
        let settings = &mut self.settings;
        match &*name {
            "sql_mode" => settings.sql_mode = SqlMode::parse(&value),
            "sql_generate_invisible_primary_key" => {
                settings.generates_primary_keys = matches!(&*value, "ON" | "1" | "TRUE");
            }
            "default_storage_engine" => {
                settings.has_other_default_engine = !matches!(&*value, "" | "DEFAULT" | "INNODB");
            }
            _ => {}
        }
        self.values.insert(name, value);
    }

    fn evaluate_expression(&self, cursor: &mut Cursor) -> Option<String> {
        let token = cursor.peek()?;
        if token.kind == TokenKind::Word && token.text.starts_with('@') {
            let name = parse_variable_name(cursor)?;
            return Some(self.values.get(&name).cloned().unwrap_or_default());
        }
        let is_group = cursor.is_at_symbol('(');
        if !is_group {
            cursor.advance();
        }
        let text = token.text.to_uppercase();
        if !cursor.consume_symbol('(') {
            return (text.len() <= MAX_VALUE_BYTES).then_some(text);
        }
        cursor.consume_keywords("SELECT");
        let mut arguments = vec![self.evaluate_expression(cursor)?];
        while cursor.consume_symbol(',') {
            arguments.push(self.evaluate_expression(cursor)?);
        }
        cursor.expect_symbol(')').ok()?;
        let value = match (&*text, &arguments[..]) {
            ("" | "CONCAT", _) => arguments.concat(),
            ("CONCAT_WS", [separator, rest @ ..]) => rest.join(separator),
            ("REPLACE", [text, from, to]) if !from.is_empty() => text.replace(from, to),
            _ => return None,
        };
        (value.len() <= MAX_VALUE_BYTES).then_some(value)
    }
}

/// Returns `sql_mode` for `@@session.sql_mode`, and `global.sql_mode` for `@@global.sql_mode`.
fn parse_variable_name(cursor: &mut Cursor) -> Option<String> {
    let name = cursor.parse_qualified_name().ok()?.join(".").to_lowercase();
    let mut prefixes = ["@@session.", "@@local.", "@@"].into_iter();
    let unprefixed = prefixes.find_map(|prefix| name.strip_prefix(prefix));
    Some(unprefixed.unwrap_or(&name).to_owned())
}
