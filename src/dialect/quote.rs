//! Quotes identifiers and string literals for a target. No result contains a line break.

use std::borrow::Cow;
use std::fmt::Write;

use super::{EscapeSyntax, Target};

impl Target {
    /// Returns the normalized identifier `name`, quoted unless the target is known to parse it
    /// identically without quotes.
    pub fn quote_identifier<'a>(&self, name: &'a str) -> Cow<'a, str> {
        let is_simple_name = name.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
            && (name.bytes()).all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        let keywords = &self.names.keywords;
        if is_simple_name && !keywords.is_empty() && !keywords.contains(name) {
            return Cow::Borrowed(name);
        }
        let quote = self.names.quote.unwrap_or('"');
        let mut quoted = String::with_capacity(name.len() + 2);
        quoted.push(quote);
        for character in name.chars() {
            quoted.extend((character == quote).then_some(quote));
            quoted.push(character);
        }
        quoted.push(quote);
        Cow::Owned(quoted)
    }

    /// Returns `text` as a string literal in the target's escape syntax.
    pub fn quote_literal(&self, text: &str) -> String {
        let is_safe_byte = |byte| {
            matches!(byte, b' '..=b'~') && !matches!(byte, b'\'' | b'\\' | b';' | b'-' | b'$')
        };
        if text.bytes().all(is_safe_byte) {
            return ["'", text, "'"].concat();
        }
        // No engine can store a NUL character in its catalog.
        let text = text.replace('\0', "\u{fffd}");
        // Flyway and schedulers substitute `${...}` anywhere, including inside a literal.
        let needs_escapes =
            |is_unsafe: fn(char) -> bool| text.contains(is_unsafe) || text.contains("${");
        match self.escapes {
            EscapeSyntax::Unicode if needs_escapes(char::is_control) => {
                render_unicode_literal(&text)
            }
            // The meaning of a backslash in an ordinary literal depends on the server's settings.
            EscapeSyntax::EString if needs_escapes(|c| c == '\\' || c.is_ascii_control()) => {
                render_e_string(&text)
            }
            EscapeSyntax::Unicode | EscapeSyntax::EString => {
                format!("'{}'", text.replace('\'', "''"))
            }
            EscapeSyntax::Backslash => render_backslash_literal(&text),
        }
    }
}

/// Returns `text` as `U&'...'`.
fn render_unicode_literal(text: &str) -> String {
    render_literal("U&'", text, |character, literal| match character {
        '\'' | '\\' => literal.extend([character; 2]),
        '{' if literal.ends_with('$') => literal.push_str("\\007B"),
        _ if character.is_control() => drop(write!(literal, "\\{:04X}", u32::from(character))),
        _ => literal.push(character),
    })
}

/// Returns `text` as `E'...'`.
fn render_e_string(text: &str) -> String {
    render_literal("E'", text, |character, literal| match character {
        '\'' | '\\' => literal.extend([character; 2]),
        '{' if literal.ends_with('$') => push_octal_escape(character, literal),
        _ => push_escaped_character(character, literal),
    })
}

/// Returns `text` as a literal with backslash escapes. Beeline parses quotes less accurately than
/// the server, so `;`, `--` and `\` are written in octal. `${` is escaped because the server
/// substitutes variables inside literals.
fn render_backslash_literal(text: &str) -> String {
    render_literal("'", text, |character, literal| match character {
        '\'' => literal.push_str("\\'"),
        '\\' | ';' => push_octal_escape(character, literal),
        '-' if literal.ends_with('-') => push_octal_escape(character, literal),
        '{' if literal.ends_with('$') => literal.push_str("\\{"),
        '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' => {
            let _ = write!(literal, "\\u{:04x}", u32::from(character));
        }
        _ => push_escaped_character(character, literal),
    })
}

/// Returns `opening`, then each character of `text` as `push` escapes it, then a closing quote.
fn render_literal(opening: &str, text: &str, push: impl Fn(char, &mut String)) -> String {
    let mut literal = opening.to_owned();
    text.chars()
        .for_each(|character| push(character, &mut literal));
    literal + "'"
}

/// Appends `character` to `literal`, escaped if it is an ASCII control character.
fn push_escaped_character(character: char, literal: &mut String) {
    match character {
        '\n' | '\r' | '\t' => literal.extend(character.escape_default()),
        _ if character.is_ascii_control() => push_octal_escape(character, literal),
        _ => literal.push(character),
    }
}

fn push_octal_escape(character: char, literal: &mut String) {
    let _ = write!(literal, "\\{:03o}", u32::from(character));
}
