//! A cursor over a statement's tokens, with the primitives that the grammar rules use.

use super::build_statement_error;
use super::names::build_table_id;
use super::tokens::{Token, TokenKind};
use crate::catalog::{SourceKind, TableId};
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::source::ddl::settings::Settings;
use crate::source::ddl::{input, sqlcmd};

/// The result of a grammar rule.
pub type ParseResult<T> = Result<T, ParseError>;

/// A syntax error and its position in the statement.
pub struct ParseError {
    /// The diagnostic, without a location.
    pub error: Diagnostic,
    /// The zero-based line within the statement.
    pub line: usize,
    /// True if the statement ended where more tokens were expected.
    pub is_unexpected_end: bool,
}

/// A position in a token slice. Copy the cursor to look ahead.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    tokens: &'a [Token],
    position: usize,
    /// The statement's dialect.
    pub dialect: SourceKind,
    /// The MySQL session's settings at the statement.
    pub settings: Settings,
    has_invalid_bytes: bool,
}

impl<'a> Cursor<'a> {
    /// Returns a cursor at the first of `tokens`, with default settings.
    pub fn new(tokens: &'a [Token], dialect: SourceKind, has_invalid_bytes: bool) -> Self {
        Self {
            tokens,
            position: 0,
            dialect,
            settings: Settings::default(),
            has_invalid_bytes,
        }
    }

    /// Returns the unconsumed tokens.
    pub fn get_remaining_tokens(&self) -> &'a [Token] {
        &self.tokens[self.position..]
    }

    /// Returns the tokens consumed since the position of `earlier`.
    pub fn get_tokens_since(&self, earlier: &Self) -> &'a [Token] {
        &self.tokens[earlier.position..self.position]
    }

    /// Returns the next token without consuming it.
    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens.get(self.position)
    }

    /// Returns the kind of the next token.
    pub fn peek_kind(&self) -> Option<TokenKind> {
        self.peek().map(|token| token.kind)
    }

    /// Consumes and returns the next token.
    pub fn advance(&mut self) -> Option<&'a Token> {
        self.peek().inspect(|_| self.position += 1)
    }

    /// Returns a copy of the cursor, advanced by one token.
    pub fn to_next(mut self) -> Self {
        self.advance();
        self
    }

    /// Returns whether all tokens are consumed.
    pub fn is_at_end(&self) -> bool {
        self.peek().is_none()
    }

    /// Returns whether the cursor is at `,`, `)` or the end of the statement.
    pub fn is_at_item_end(&self) -> bool {
        matches!(self.peek_kind(), None | Some(TokenKind::Symbol(',' | ')')))
    }

    /// Returns whether the next token is `symbol`.
    pub fn is_at_symbol(&self, symbol: char) -> bool {
        self.peek_kind() == Some(TokenKind::Symbol(symbol))
    }

    /// Consumes `symbol` if it is next, and returns whether it was.
    pub fn consume_symbol(&mut self, symbol: char) -> bool {
        self.is_at_symbol(symbol) && self.advance().is_some()
    }

    /// Consumes `symbol`, or returns an error if it is not next.
    pub fn expect_symbol(&mut self, symbol: char) -> ParseResult<()> {
        match self.consume_symbol(symbol) {
            true => Ok(()),
            false => Err(self.build_expected_error(&format!("`{symbol}`"))),
        }
    }

    /// Consumes all of the space-separated `keywords` and returns true, or consumes nothing and
    /// returns false.
    #[inline]
    pub fn consume_keywords(&mut self, keywords: &str) -> bool {
        let mut expected = keywords.as_bytes();
        for (index, token) in self.get_remaining_tokens().iter().enumerate() {
            let word = token.text.as_bytes();
            match expected.split_at_checked(word.len()) {
                Some((start, rest @ ([] | [b' ', ..])))
                    if token.kind == TokenKind::Word && start.eq_ignore_ascii_case(word) =>
                {
                    let [_, rest @ ..] = rest else {
                        self.position += index + 1;
                        return true;
                    };
                    expected = rest;
                }
                _ => break,
            }
        }
        false
    }

    /// Consumes the first keyword sequence in `choices` that matches, and returns whether one did.
    pub fn consume_any_keyword(&mut self, choices: &[&str]) -> bool {
        self.peek_kind() == Some(TokenKind::Word)
            && choices
                .iter()
                .any(|keywords| self.consume_keywords(keywords))
    }

    /// Returns whether the space-separated `keywords` are next.
    pub fn is_at_keywords(&self, keywords: &str) -> bool {
        { *self }.consume_keywords(keywords)
    }

    /// Returns whether any keyword sequence in `choices` is next.
    pub fn is_at_any_keyword(&self, choices: &[&str]) -> bool {
        { *self }.consume_any_keyword(choices)
    }

    /// Consumes `keywords`, or returns an error if they are not next.
    pub fn expect_keywords(&mut self, keywords: &str) -> ParseResult<()> {
        match self.consume_keywords(keywords) {
            true => Ok(()),
            false => Err(self.build_expected_error(keywords)),
        }
    }

    /// Returns an error if any token remains.
    pub fn expect_end(&self) -> ParseResult<()> {
        match self.is_at_end() {
            true => Ok(()),
            false => Err(self.build_expected_error("the end of the statement")),
        }
    }

    /// Returns whether the next token is a quoted or unquoted identifier.
    pub fn is_at_name(&self) -> bool {
        matches!(
            self.peek_kind(),
            Some(TokenKind::Word | TokenKind::QuotedName | TokenKind::DoubleQuoted)
        )
    }

    /// Consumes and returns an identifier.
    pub fn parse_name(&mut self) -> ParseResult<&'a str> {
        match self.peek() {
            Some(token)
                if self.is_at_name() && !self.is_at_keywords("$") && !token.text.is_empty() =>
            {
                if token.text.ends_with('$') {
                    self.check_placeholder()?;
                }
                self.position += 1;
                Ok(&token.text)
            }
            _ => Err(self.build_expected_error("a name")),
        }
    }

    /// Consumes and returns an identifier that is stored in the catalog, after validating it with
    /// `check_name`.
    pub fn parse_catalog_name(&mut self) -> ParseResult<String> {
        let start = *self;
        let name = self.parse_name()?;
        start.check_name(name).map(|()| name.to_owned())
    }

    /// Returns an error if `name` contains an undefined variable or undecodable bytes.
    pub fn check_name(&self, name: &str) -> ParseResult<()> {
        match sqlcmd::find_reference(name, self.dialect) {
            Some((_, reference, _)) => Err(self.build_undefined_variable_error(reference)),
            None => self.check_text(name),
        }
    }

    /// Returns an error if an unquoted `${name}` starts at this token or in the previous one, as in
    /// `t_${name}`.
    pub fn check_placeholder(&self) -> ParseResult<()> {
        let nearby_tokens = &self.tokens[self.position.saturating_sub(1)..];
        let is_placeholder_start =
            |pair: &[Token]| pair[0].text.ends_with('$') && pair[1].kind == TokenKind::Symbol('{');
        let Some(start) = nearby_tokens
            .windows(2)
            .take(2)
            .position(is_placeholder_start)
        else {
            return Ok(());
        };
        let name_tokens = nearby_tokens[start + 2..].iter().take(16);
        let name = name_tokens.map_while(|token| match token.kind {
            TokenKind::Symbol('}') => None,
            TokenKind::Symbol(symbol) => Some(symbol.to_string()),
            _ => Some(token.text.clone()),
        });
        Err(self.build_undefined_variable_error(&format!("${{{}}}", String::from_iter(name))))
    }

    /// Returns an error if `text`, which is stored in the catalog, contains undecodable bytes.
    pub fn check_text(&self, text: &str) -> ParseResult<()> {
        if self.has_invalid_bytes && text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.build_error(input::build_encoding_error()));
        }
        Ok(())
    }

    /// Returns the parts of a name such as `a.b.c`. An omitted part, as in `db..t` or `.t`, is
    /// empty.
    pub fn parse_qualified_name(&mut self) -> ParseResult<Vec<&'a str>> {
        let mut parts = Vec::new();
        loop {
            parts.push(if self.is_at_symbol('.') {
                ""
            } else {
                self.parse_name()?
            });
            if !self.consume_symbol('.') {
                return Ok(parts);
            }
        }
    }

    /// Consumes and returns a table name, which may be qualified.
    pub fn parse_table_name(&mut self) -> ParseResult<TableId> {
        let start = *self;
        let parts = self.parse_qualified_name()?;
        match (self.dialect, parts.len()) {
            (SourceKind::MySql, 3..) => {
                Err(start.build_expected_error("a table name with at most two parts"))
            }
            _ => Ok(build_table_id(&parts)),
        }
    }

    /// Returns whether the next token is single-quoted or double-quoted text.
    pub fn is_at_string(&self) -> bool {
        matches!(
            self.peek_kind(),
            Some(TokenKind::Text | TokenKind::DoubleQuoted)
        )
    }

    /// Calls `parse_item` for each of one or more comma-separated items. Returns the first error.
    pub fn parse_list(
        &mut self,
        mut parse_item: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        parse_item(self)?;
        while self.consume_symbol(',') {
            parse_item(self)?;
        }
        Ok(())
    }

    /// Consumes one token or one parenthesized group. Returns an error if there is none or the
    /// parentheses are unbalanced.
    pub fn skip_token_or_group(&mut self) -> ParseResult<()> {
        let mut depth = 0_usize;
        loop {
            match self.peek_kind() {
                Some(TokenKind::Symbol('(')) => depth += 1,
                Some(TokenKind::Symbol(')')) if depth > 0 => depth -= 1,
                None | Some(TokenKind::Invalid) if depth > 0 => {
                    return Err(self.build_expected_error("`)`"));
                }
                None | Some(TokenKind::Invalid | TokenKind::Symbol(')')) => {
                    return Err(self.build_expected_error("a value"));
                }
                Some(_) => {}
            }
            self.position += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Consumes a parenthesized group, or returns an error if none is next.
    pub fn skip_group(&mut self) -> ParseResult<()> {
        match self.is_at_symbol('(') {
            true => self.skip_token_or_group(),
            false => Err(self.build_expected_error("`(`")),
        }
    }

    /// Consumes a parenthesized group if one is next. Returns an error if it is unbalanced.
    pub fn skip_optional_group(&mut self) -> ParseResult<()> {
        match self.is_at_symbol('(') {
            true => self.skip_token_or_group(),
            false => Ok(()),
        }
    }

    /// Advances to the end of the current list item. Returns an error for unbalanced parentheses.
    pub fn skip_item(&mut self) -> ParseResult<()> {
        while !self.is_at_item_end() {
            self.skip_token_or_group()?;
        }
        Ok(())
    }

    /// Advances past the first occurrence of `keywords` outside parentheses. Returns false, without
    /// advancing, if there is none.
    pub fn skip_past(&mut self, keywords: &str) -> bool {
        let mut search = *self;
        while !search.consume_keywords(keywords) {
            if search.skip_token_or_group().is_err() {
                return false;
            }
        }
        *self = search;
        true
    }

    /// Returns an "expected ..., found ..." error for the next token, or a more specific error if
    /// that token is an undefined variable or undecodable.
    pub fn build_expected_error(&self, expected: &str) -> ParseError {
        if let Err(parse_error) = self.check_placeholder() {
            return parse_error;
        }
        let found = match self.get_remaining_tokens() {
            [] => "the end of the statement".to_owned(),
            [_, _, name, ..] if self.is_at_keywords("$") && self.to_next().is_at_symbol('(') => {
                return self.build_undefined_variable_error(&format!("$({})", name.text));
            }
            [token, ..] => match token.kind {
                TokenKind::Symbol(char::REPLACEMENT_CHARACTER) if self.has_invalid_bytes => {
                    return self.build_error(input::build_encoding_error());
                }
                TokenKind::Symbol(symbol) => format!("`{symbol}`"),
                TokenKind::Text => "a string".to_owned(),
                _ => format!("`{}`", String::from_iter(token.text.chars().take(64))),
            },
        };
        let mut parse_error = self.build_error(build_statement_error(format!(
            "expected {expected}, found {found}"
        )));
        parse_error.is_unexpected_end = self.is_at_end();
        parse_error
    }

    fn build_undefined_variable_error(&self, reference: &str) -> ParseError {
        let kind = match reference.starts_with("${") {
            true => "placeholder",
            false => "sqlcmd variable",
        };
        let message = format!("{kind} {reference} is not defined");
        let hint = format!(
            "define it with --var {}=VALUE",
            sqlcmd::get_variable_name(reference)
        );
        self.build_error(
            Diagnostic::new(DiagnosticCode::UndefinedVariable, message).with_hint(hint),
        )
    }

    /// Returns `error` positioned at the line of the next token.
    pub fn build_error(&self, error: Diagnostic) -> ParseError {
        let token = self.peek().or(self.tokens.last());
        ParseError {
            error,
            line: token.map_or(0, |token| token.line as usize),
            is_unexpected_end: false,
        }
    }
}
