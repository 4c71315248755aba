//! Parses a stored procedure's header, and the body of a MySQL procedure.

use std::collections::HashSet;

use super::cursor::Cursor;
use super::lexer::Lexer;
use super::tokens::{Token, TokenKind};
use super::{ParseOutput, condition, dynamic, mysql};
use crate::catalog::SourceKind;
use crate::source::ddl::condition::{Condition, Value};
use crate::source::ddl::limits;
use crate::source::ddl::split::{Ending, Flow, RawStatement, RawStatementKind, truncate_excerpt};
use crate::source::ddl::statement::{Argument, Halt, Statement, TextPart};

/// The length of the prefix of a definition that is searched for the procedure's name.
const MAX_HEADER_BYTES: usize = 2048;

/// A parsed MySQL procedure, ready to replay.
pub struct MySqlProcedure {
    /// The parameters in declaration order.
    pub parameters: Vec<Argument>,
    /// The body's statements and control-flow markers, in order.
    pub steps: Vec<(RawStatement, Vec<Statement>)>,
    /// It declares a `CONTINUE` handler, so a statement that cannot apply is not an error.
    pub ignores_errors: bool,
}

/// Returns the `DefineProcedure` statement for `definition`, or `None` if its name cannot be
/// parsed.
pub(super) fn parse_header(
    lexer: &mut Lexer,
    kind: SourceKind,
    definition: &RawStatement,
) -> Option<Statement> {
    let header = &definition.text[..definition.text.floor_char_boundary(MAX_HEADER_BYTES)];
    let mut cursor = Cursor::new(lexer.tokenize_text(header).ok()?, kind, false);
    skip_to_name(&mut cursor)?;
    let if_missing = cursor.consume_keywords("IF NOT EXISTS");
    let name = cursor.parse_table_name().ok()?;
    Some(Statement::DefineProcedure { name, if_missing })
}

fn skip_to_name(cursor: &mut Cursor) -> Option<()> {
    (cursor.skip_past("PROCEDURE") || cursor.skip_past("PROC")).then_some(())
}

/// Returns the parameters in `header`, which is a T-SQL procedure's definition up to its body.
pub fn parse_sqlserver_parameters(header: &str) -> Option<Vec<Argument>> {
    let mut lexer = Lexer::new(SourceKind::SqlServer);
    let mut cursor = Cursor::new(
        lexer.tokenize_text(header).ok()?,
        SourceKind::SqlServer,
        false,
    );
    skip_to_name(&mut cursor)?;
    cursor.parse_qualified_name().ok()?;
    cursor.consume_symbol('(');
    let mut parameters = Vec::new();
    while let Some(name) = dynamic::parse_variable(&mut cursor) {
        while !cursor.is_at_item_end() && !cursor.consume_symbol('=') {
            cursor.skip_token_or_group().ok()?;
        }
        parameters.push(dynamic::parse_argument(Some(name), cursor));
        cursor.skip_item().ok()?;
        cursor.consume_symbol(',');
    }
    Some(parameters)
}

/// Returns the parsed procedure or compound statement, or `None` if it has a loop, a `CASE`
/// statement, an `OUT` parameter, a handler other than an empty `CONTINUE` handler, or a statement
/// that cannot be parsed.
///
/// Parameters and local variables become session variables whose names start with `prefix`.
pub fn parse_mysql_procedure(definition: &RawStatement, prefix: &str) -> Option<MySqlProcedure> {
    let mut lexer = Lexer::new(SourceKind::MySql);
    let tokens = lexer.tokenize_text(&definition.text).ok()?;
    // MySQL reads a no-break space as part of a word, which would hide a statement's keywords.
    let has_space =
        |token: &Token| token.kind == TokenKind::Word && token.text.contains(char::is_whitespace);
    if tokens.iter().any(has_space) {
        return None;
    }
    let mut parser = BodyParser {
        cursor: Cursor::new(tokens, SourceKind::MySql, false),
        definition,
        excerpts: definition.text.lines().map(truncate_excerpt).collect(),
        prefix,
        local_names: HashSet::new(),
        outer_label: None,
        procedure: MySqlProcedure {
            parameters: Vec::new(),
            steps: Vec::new(),
            ignores_errors: false,
        },
    };
    if definition.content == RawStatementKind::Procedure {
        parser.parse_parameters()?;
    }
    parser.parse_statement(0)?;
    parser.cursor.is_at_end().then_some(parser.procedure)
}

struct BodyParser<'a> {
    cursor: Cursor<'a>,
    definition: &'a RawStatement,
    /// The start of each line of the definition.
    excerpts: Vec<String>,
    prefix: &'a str,
    /// The lower-case names of the parameters and local variables.
    local_names: HashSet<String>,
    outer_label: Option<&'a str>,
    procedure: MySqlProcedure,
}

impl<'a> BodyParser<'a> {
    fn parse_parameters(&mut self) -> Option<()> {
        skip_to_name(&mut self.cursor)?;
        self.cursor.consume_keywords("IF NOT EXISTS");
        self.cursor.parse_qualified_name().ok()?;
        self.cursor.expect_symbol('(').ok()?;
        while !self.cursor.consume_symbol(')') {
            if self.cursor.is_at_any_keyword(&["OUT", "INOUT"]) {
                return None;
            }
            self.cursor.consume_keywords("IN");
            let name = Some(self.declare_local()?);
            let (text, value) = (vec![TextPart::Unknown], Value::Unknown);
            self.procedure
                .parameters
                .push(Argument { name, text, value });
            self.cursor.skip_item().ok()?;
            self.cursor.consume_symbol(',');
        }
        let characteristics = [
            "LANGUAGE SQL",
            "NOT DETERMINISTIC",
            "DETERMINISTIC",
            "CONTAINS SQL",
            "NO SQL",
            "READS SQL DATA",
            "MODIFIES SQL DATA",
            "SQL SECURITY DEFINER",
            "SQL SECURITY INVOKER",
        ];
        while self.cursor.consume_any_keyword(&characteristics)
            || (self.cursor.consume_keywords("COMMENT") && self.cursor.advance().is_some())
        {
        }
        Some(())
    }

    /// Returns the variable for the name at the cursor, or `None` if the name is declared already.
    fn declare_local(&mut self) -> Option<String> {
        let name = self.cursor.parse_name().ok()?.to_lowercase();
        let variable = format!("{}{name}", self.prefix);
        self.local_names.insert(name).then_some(variable)
    }

    fn parse_statement(&mut self, depth: usize) -> Option<()> {
        let is_colon = |token: &Token| token.kind == TokenKind::Operator && token.text == ":";
        if self.cursor.to_next().peek().is_some_and(is_colon) {
            let label = self.cursor.parse_name().ok()?;
            self.outer_label = self.outer_label.or((depth == 0).then_some(label));
            self.cursor.advance();
        }
        let unsupported = [
            "WHILE", "LOOP", "REPEAT", "FOR", "CASE", "ITERATE", "GET", "AS", "IS",
        ];
        if depth == limits::MAX_NESTING_DEPTH || self.cursor.is_at_any_keyword(&unsupported) {
            return None;
        }
        if self
            .cursor
            .consume_any_keyword(&["BEGIN NOT ATOMIC", "BEGIN"])
        {
            self.parse_block(depth)?;
            self.cursor.expect_keywords("END").ok()?;
            self.cursor.parse_name().ok();
        } else if self.cursor.consume_keywords("IF") {
            self.parse_if(depth)?;
        } else if self.cursor.consume_keywords("DECLARE") {
            self.parse_declaration()?;
        } else if self.cursor.consume_keywords("LEAVE") {
            let label = self.cursor.parse_name().ok()?;
            self.outer_label
                .filter(|outer| outer.eq_ignore_ascii_case(label))?;
            self.push_step(&[], vec![Statement::Halt(Halt::Return)]);
        } else {
            self.parse_simple_statement()?;
        }
        (self.cursor.consume_symbol(';') || self.cursor.is_at_end()).then_some(())
    }

    fn parse_block(&mut self, depth: usize) -> Option<()> {
        self.push_flow(Flow::Begin);
        while !self.cursor.is_at_any_keyword(&["END", "ELSE", "ELSEIF"]) {
            self.cursor.peek()?;
            self.parse_statement(depth + 1)?;
        }
        self.push_flow(Flow::End);
        Some(())
    }

    fn parse_if(&mut self, depth: usize) -> Option<()> {
        loop {
            let tokens = self.take_tokens(|cursor| cursor.is_at_keywords("THEN"))?;
            let tokens = self.rename_locals(tokens);
            let mut cursor = self.create_cursor(&tokens);
            let condition = condition::parse_condition(&mut cursor);
            let condition = cursor.is_at_end().then_some(condition);
            self.push_step(
                &tokens,
                vec![Statement::If(condition.unwrap_or(Condition::Unknown))],
            );
            self.cursor.expect_keywords("THEN").ok()?;
            self.parse_block(depth)?;
            if !self.cursor.consume_keywords("ELSEIF") {
                break;
            }
            self.push_flow(Flow::Else);
        }
        if self.cursor.consume_keywords("ELSE") {
            self.push_flow(Flow::Else);
            self.parse_block(depth)?;
        }
        self.cursor.expect_keywords("END IF").ok()
    }

    fn parse_declaration(&mut self) -> Option<()> {
        if self.cursor.consume_keywords("CONTINUE HANDLER") {
            let tokens = self
                .take_tokens(|cursor| cursor.is_at_symbol(';') || cursor.is_at_keywords("BEGIN"));
            self.procedure.ignores_errors = true;
            return tokens.and(self.cursor.expect_keywords("BEGIN END").ok());
        }
        if self
            .cursor
            .to_next()
            .is_at_any_keyword(&["HANDLER", "CURSOR"])
        {
            return None;
        }
        let mut variables = vec![self.declare_local()?];
        while self.cursor.consume_symbol(',') {
            variables.push(self.declare_local()?);
        }
        let tokens = self.take_tokens(|cursor| cursor.is_at_symbol(';'))?;
        let tokens = self.rename_locals(tokens);
        let mut cursor = self.create_cursor(&tokens);
        let has_default = cursor.skip_past("DEFAULT");
        let mut statements = Vec::new();
        for variable in variables {
            let default_cursor = if has_default {
                cursor
            } else {
                self.create_cursor(&[])
            };
            let Argument { text, value, .. } = dynamic::parse_argument(None, default_cursor);
            statements.push(Statement::AssignText {
                variable: variable.clone(),
                value: text,
            });
            statements.push(Statement::AssignConstant { variable, value });
        }
        self.push_step(&tokens, statements);
        Some(())
    }

    fn parse_simple_statement(&mut self) -> Option<()> {
        // In DDL, a name that matches a local variable still names a table or column.
        let has_expressions = self
            .cursor
            .is_at_any_keyword(&["SET", "SELECT", "CALL", "EXECUTE", "PREPARE"]);
        let tokens = self.take_tokens(|cursor| cursor.is_at_symbol(';'))?;
        let tokens = if has_expressions {
            self.rename_locals(tokens)
        } else {
            tokens.to_vec()
        };
        let mut output = ParseOutput::default();
        mysql::parse_statement(&mut self.create_cursor(&tokens), &mut output).ok()?;
        self.push_step(&tokens, output.statements);
        Some(())
    }

    /// Consumes and returns the tokens up to the end of the definition, or until `is_end` is true
    /// outside parentheses.
    fn take_tokens(&mut self, is_end: impl Fn(&Cursor) -> bool) -> Option<&'a [Token]> {
        let start = self.cursor;
        while !self.cursor.is_at_end() && !is_end(&self.cursor) {
            self.cursor.skip_token_or_group().ok()?;
        }
        Some(self.cursor.get_tokens_since(&start))
    }

    /// A local variable takes precedence over an unqualified column of the same name.
    fn rename_locals(&self, tokens: &[Token]) -> Vec<Token> {
        let mut renamed = tokens.to_vec();
        let get_kind = |index: usize| tokens.get(index).map(|token| token.kind);
        for (index, token) in renamed.iter_mut().enumerate() {
            let name = token.text.to_lowercase();
            if matches!(token.kind, TokenKind::Word | TokenKind::QuotedName)
                && self.local_names.contains(&name)
                && get_kind(index.wrapping_sub(1)) != Some(TokenKind::Symbol('.'))
                && !matches!(get_kind(index + 1), Some(TokenKind::Symbol('.' | '(')))
            {
                (token.kind, token.text) = (TokenKind::Word, format!("{}{name}", self.prefix));
            }
        }
        renamed
    }

    fn create_cursor<'t>(&self, tokens: &'t [Token]) -> Cursor<'t> {
        let mut cursor = Cursor::new(tokens, SourceKind::MySql, self.definition.has_invalid_bytes);
        cursor.settings = self.definition.settings;
        cursor
    }

    fn push_flow(&mut self, flow: Flow) {
        let raw_statement = RawStatement::new(
            RawStatementKind::Flow(flow),
            Vec::new(),
            self.definition.location.clone(),
        );
        self.procedure.steps.push((raw_statement, Vec::new()));
    }

    /// The step's text is an excerpt for diagnostics, then a line with the variables in `tokens`,
    /// which the replay treats as possibly assigned.
    fn push_step(&mut self, tokens: &[Token], statements: Vec<Statement>) {
        let line = tokens.first().map_or(0, |token| token.line);
        let excerpt = self.excerpts.get(line as usize).map_or("", String::as_str);
        let variables = tokens
            .iter()
            .filter(|token| token.kind == TokenKind::Word && token.text.starts_with('@'));
        let variables = variables.flat_map(|token| [&*token.text, " "]);
        let text = String::from_iter([excerpt, "\n"].into_iter().chain(variables));
        let mut location = self.definition.location.clone();
        location.line += u64::from(line);
        let mut raw_statement = RawStatement::new(
            RawStatementKind::Sql(Ending::Delimiter),
            text.into(),
            location,
        );
        raw_statement.has_invalid_bytes = self.definition.has_invalid_bytes;
        raw_statement.settings = self.definition.settings;
        self.procedure.steps.push((raw_statement, statements));
    }
}
