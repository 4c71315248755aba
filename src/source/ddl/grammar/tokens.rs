//! Converts sqlparser's tokens to the smaller set that the grammar distinguishes.

use sqlparser::dialect::{Dialect, MsSqlDialect, MySqlDialect};
use sqlparser::tokenizer::{self, Location, TokenWithSpan, Tokenizer};

use crate::catalog::SourceKind;

/// The lexical category of a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    QuotedName,
    Text,
    /// In MySQL, a string or an identifier, depending on the context.
    DoubleQuoted,
    Number,
    Hex,
    Bits,
    Symbol(char),
    Operator,
    /// Text that the tokenizer rejected. It is always the last token.
    Invalid,
}

/// One token of a statement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Token {
    /// The lexical category.
    pub kind: TokenKind,
    /// The text without quotes and escapes. Empty for a symbol.
    pub text: String,
    /// The zero-based line within the statement.
    pub line: u32,
}

/// Appends the tokens of `text`, which starts on `first_line`, to `tokens`. On a lexical error,
/// returns an `Invalid` token for the remaining text.
pub fn append_tokens(
    tokens: &mut Vec<Token>,
    buffer: &mut Vec<TokenWithSpan>,
    kind: SourceKind,
    text: &str,
    first_line: u32,
) -> Result<(), Token> {
    let dialect: &dyn Dialect = match kind {
        SourceKind::MySql => &MySqlDialect {},
        SourceKind::SqlServer => &MsSqlDialect {},
    };
    let get_line = |location: Location| first_line + location.line.saturating_sub(1) as u32;
    // sqlparser would unescape `\a` and `\f` as in C, which MySQL does not.
    let mut tokenizer = Tokenizer::new(dialect, text).with_unescape(false);
    let result = tokenizer.tokenize_with_location_into_buf(buffer);
    let mut follows_digits = false;
    for raw in buffer.drain(..) {
        let line = get_line(raw.span.start);
        let is_name_suffix = std::mem::replace(
            &mut follows_digits,
            kind == SourceKind::MySql && is_digits(&raw.token),
        );
        match (convert_token(raw.token, kind), tokens.last_mut()) {
            // The tokenizer splits `2eme` into a number and a word while checking for an exponent.
            (Some((TokenKind::Word, text)), Some(name)) if is_name_suffix => {
                name.kind = TokenKind::Word;
                name.text.push_str(&text);
            }
            (Some((kind, text)), _) => tokens.push(Token { kind, text, line }),
            (None, _) => {}
        }
    }
    result.map_err(|error| Token {
        kind: TokenKind::Invalid,
        line: get_line(error.location),
        text: error.message,
    })
}

fn is_digits(token: &tokenizer::Token) -> bool {
    let text = match token {
        tokenizer::Token::Number(text, false) => text,
        // Digits after a dot are tokenized as a word.
        tokenizer::Token::Word(word) if word.quote_style.is_none() => &word.value,
        _ => return false,
    };
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn convert_token(token: tokenizer::Token, dialect: SourceKind) -> Option<(TokenKind, String)> {
    use tokenizer::Token as Raw;
    let has_backslash_escapes = dialect == SourceKind::MySql;
    let symbol = |character| (TokenKind::Symbol(character), String::new());
    Some(match token {
        Raw::Whitespace(_) => return None,
        Raw::Word(word) => match word.quote_style {
            None => (TokenKind::Word, word.value),
            Some('[') => (TokenKind::QuotedName, unescape_text(word.value, ']', false)),
            Some('"') => (
                TokenKind::DoubleQuoted,
                unescape_text(word.value, '"', false),
            ),
            Some(quote) => (
                TokenKind::QuotedName,
                unescape_text(word.value, quote, false),
            ),
        },
        Raw::SingleQuotedString(text) | Raw::NationalStringLiteral(text) => (
            TokenKind::Text,
            unescape_text(text, '\'', has_backslash_escapes),
        ),
        Raw::DoubleQuotedString(text) => (
            TokenKind::DoubleQuoted,
            unescape_text(text, '"', has_backslash_escapes),
        ),
        Raw::Number(digits, _) => (TokenKind::Number, digits),
        Raw::HexStringLiteral(digits) => (TokenKind::Hex, digits),
        Raw::SingleQuotedByteStringLiteral(digits) => (TokenKind::Bits, digits),
        // A money literal, or a pseudo-column such as `$node_id`.
        Raw::Placeholder(text) => (TokenKind::Word, text),
        Raw::LParen => symbol('('),
        Raw::RParen => symbol(')'),
        Raw::LBrace => symbol('{'),
        Raw::RBrace => symbol('}'),
        Raw::Comma => symbol(','),
        Raw::Period => symbol('.'),
        Raw::SemiColon => symbol(';'),
        Raw::Eq | Raw::Assignment => symbol('='),
        Raw::Plus => symbol('+'),
        Raw::Minus => symbol('-'),
        Raw::Mul => symbol('*'),
        Raw::Char(character) => symbol(character),
        other => (TokenKind::Operator, other.to_string()),
    })
}

/// Returns `text` without escapes. CRLF becomes LF, so that the result is independent of the
/// script's line endings.
fn unescape_text(text: String, quote: char, has_backslash_escapes: bool) -> String {
    if !(text.bytes()).any(|byte| byte == quote as u8 || byte == b'\\' || byte == b'\r') {
        return text;
    }
    let text = text.replace("\r\n", "\n");
    let mut unescaped = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character == quote {
            characters.next();
        } else if character == '\\' && has_backslash_escapes {
            match characters.next() {
                Some('0') => unescaped.push('\0'),
                Some('b') => unescaped.push('\u{8}'),
                Some('n') => unescaped.push('\n'),
                Some('r') => unescaped.push('\r'),
                Some('t') => unescaped.push('\t'),
                Some('Z') => unescaped.push('\u{1a}'),
                Some(wildcard @ ('%' | '_')) => unescaped.extend(['\\', wildcard]),
                other => unescaped.extend(other),
            }
            continue;
        } else if character == '\\' && quote == '\'' && characters.as_str().starts_with('\n') {
            // T-SQL's line continuation.
            characters.next();
            continue;
        }
        unescaped.push(character);
    }
    unescaped
}
