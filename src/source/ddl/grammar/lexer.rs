//! Tokenizes statements. A dump has many columns but few distinct definitions, so the tokens that
//! follow a column's name on its line are cached.

use foldhash::HashMap;
use sqlparser::tokenizer::TokenWithSpan;

use super::tokens::{self, Token, TokenKind};
use crate::catalog::SourceKind;
use crate::diagnostic::Result;
use crate::source::ddl::limits;

const MAX_CACHE_ENTRIES: usize = 2048;
const MAX_CACHED_DEFINITION_BYTES: usize = 200;

/// A tokenizer with a cache of column definitions.
pub struct Lexer {
    kind: SourceKind,
    buffer: Vec<TokenWithSpan>,
    tokens: Vec<Token>,
    definition_cache: HashMap<String, Vec<Token>>,
}

impl Lexer {
    /// Returns a lexer for dialect `kind` with an empty cache.
    pub fn new(kind: SourceKind) -> Self {
        Self {
            kind,
            buffer: Vec::new(),
            tokens: Vec::new(),
            definition_cache: HashMap::default(),
        }
    }

    /// Returns the tokens of `text`, or an error if its parentheses are nested too deeply. A
    /// lexical error becomes a final `TokenKind::Invalid` token.
    pub fn tokenize_text(&mut self, text: &str) -> Result<&[Token]> {
        self.tokens.clear();
        let (rest, line) = self.tokenize_column_lines(text);
        let invalid = self.append_tokens(rest, line).err();
        self.tokens.extend(invalid);
        let mut depth = 0_usize;
        for token in &self.tokens {
            match token.kind {
                TokenKind::Symbol('(') if depth == limits::MAX_NESTING_DEPTH => {
                    return Err(limits::build_depth_error("parentheses", depth));
                }
                TokenKind::Symbol('(') => depth += 1,
                TokenKind::Symbol(')') => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        Ok(&self.tokens)
    }

    /// Tokenizes `text` through its last column line, and returns the remaining text and its line
    /// number. Splitting inside a string or comment causes a tokenizer error, which stops the
    /// splitting there.
    fn tokenize_column_lines<'t>(&mut self, text: &'t str) -> (&'t str, u32) {
        let (mut tokenized_end, mut next_line, mut end) = (0, 0, 0);
        for (line, line_number) in text.split_inclusive('\n').zip(0..) {
            let start = end;
            end += line.len();
            let Some((name, definition)) = split_column_line(line, self.kind) else {
                continue;
            };
            let token_count = self.tokens.len();
            let is_prefix_valid = tokenized_end == start
                || self
                    .append_tokens(&text[tokenized_end..start], next_line)
                    .is_ok();
            if !is_prefix_valid || !self.tokenize_column_line(line, name, definition, line_number) {
                self.tokens.truncate(token_count);
                break;
            }
            (tokenized_end, next_line) = (end, line_number + 1);
        }
        (&text[tokenized_end..], next_line)
    }

    /// Returns false unless the line ends with a comma token, after which the tokenizer needs no
    /// context.
    fn tokenize_column_line(
        &mut self,
        full_text: &str,
        name: &str,
        definition: &str,
        line: u32,
    ) -> bool {
        if let Some(cached_tokens) = self.definition_cache.get(definition) {
            let (kind, text) = (TokenKind::QuotedName, name.to_owned());
            self.tokens.push(Token { kind, text, line });
            (self.tokens).extend(cached_tokens.iter().map(|token| Token {
                line,
                ..token.clone()
            }));
            return true;
        }
        let after_name = self.tokens.len() + 1;
        let is_complete = self.append_tokens(full_text, line).is_ok()
            && (self.tokens.last()).is_some_and(|last| last.kind == TokenKind::Symbol(','));
        if is_complete && definition.len() <= MAX_CACHED_DEFINITION_BYTES {
            if self.definition_cache.len() == MAX_CACHE_ENTRIES {
                self.definition_cache.clear();
            }
            (self.definition_cache)
                .insert(definition.to_owned(), self.tokens[after_name..].to_vec());
        }
        is_complete
    }

    fn append_tokens(&mut self, text: &str, line: u32) -> std::result::Result<(), Token> {
        tokens::append_tokens(&mut self.tokens, &mut self.buffer, self.kind, text, line)
    }
}

/// Returns the name and definition if `line` starts with a quoted ASCII identifier and ends with a
/// comma.
fn split_column_line(line: &str, kind: SourceKind) -> Option<(&str, &str)> {
    let (opening, closing) = match kind {
        SourceKind::MySql => ('`', "` "),
        SourceKind::SqlServer => ('[', "] "),
    };
    let quoted = line.trim_start_matches([' ', '\t']).strip_prefix(opening)?;
    let length = (quoted.bytes()).position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_')?;
    let (name, rest) = quoted.split_at(length);
    let definition = rest.strip_prefix(closing)?;
    (length > 0 && (line.ends_with(",\n") || line.ends_with(",\r\n"))).then_some((name, definition))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cached_tokens_equal_uncached_tokens() {
        const FRAGMENTS: [&str; 24] = [
            "  `a` int,\n",
            "`b_2` int,\n",
            "\t[a] [int] NULL,\r\n",
            "[B] [int] NULL,\r\n",
            "`c` ",
            "[c] ",
            ",\n",
            "\n",
            "'",
            "\"",
            "`",
            "[",
            "]",
            "/*",
            "/*!50100 ",
            "*/",
            "-- ",
            "#",
            "\\",
            "$$",
            "._x",
            "2e",
            "word",
            "(1.5)",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for kind in [SourceKind::MySql, SourceKind::SqlServer] {
            let mut lexer = Lexer::new(kind);
            for _ in 0..10_000 {
                let text = [(); 10]
                    .map(|()| FRAGMENTS[random.usize(..FRAGMENTS.len())])
                    .concat();
                let mut expected_tokens = Vec::new();
                let invalid =
                    tokens::append_tokens(&mut expected_tokens, &mut Vec::new(), kind, &text, 0)
                        .err();
                expected_tokens.extend(invalid);
                assert_eq!(
                    lexer.tokenize_text(&text).unwrap(),
                    expected_tokens,
                    "{text:?}"
                );
            }
            assert!(!lexer.definition_cache.is_empty());
        }
    }
}
