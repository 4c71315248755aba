//! Plans how a line is split into fields.
//!
//! Patterns use only the syntax that POSIX, Java and RE2 interpret identically, because each engine implements
//! one of the three.

use regex_syntax::ast::{self, AssertionKind, Ast, ClassSetItem, GroupKind, Span};
use serde::Serialize;

use crate::config::{Config, Feed, Located};
use crate::diagnostic::Result;

/// How a line is split into fields.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Layout {
    Delimited {
        delimiter: char,
        delimiter_pattern: String,
        quoting: Option<Quoting>,
    },
    /// `pattern` matches a whole line, and has one capture group for each field.
    Pattern { pattern: String },
}

/// The quote character of a delimited feed, and the patterns that parse quoted fields.
#[derive(Debug, Clone, Serialize)]
pub struct Quoting {
    pub quote: char,
    /// Matches a line in which every field is quoted correctly.
    pub line_pattern: String,
    /// Matches a delimiter and the field after it, which is in group 1 if quoted, else in 2.
    pub field_pattern: String,
    /// Matches a line that ends inside a quoted field.
    pub unclosed_pattern: String,
}

impl Layout {
    /// Returns the layout of the feed `name`, whose lines have `field_count` fields.
    pub(super) fn from_feed(
        name: &Located<String>,
        feed: &Feed,
        field_count: usize,
        config: &Config,
    ) -> Result<Self> {
        if let Some(pattern) = &feed.pattern {
            let build_error = |cause: String| config.build_error(pattern.line, cause);
            if feed.delimiter.is_some() || feed.quote.is_some() {
                return Err(build_error(format!(
                    "feed {name} sets `pattern`, which cannot be combined with `delimiter` or `quote`"
                )));
            }
            let text = pattern.trim_end_matches('\n');
            let group_count = count_groups(text).map_err(build_error)?;
            if group_count != field_count {
                let group_count = crate::text::format_count(group_count, "group");
                return Err(build_error(format!(
                    "`pattern` has {group_count}, but feed {name} has {}; expected one capture group for each field",
                    crate::text::format_count(field_count, "field")
                ))
                .with_hint("write (?:...) for a group that does not capture a field"));
            }
            let pattern = format!("^(?:{text})$");
            return Ok(Self::Pattern { pattern });
        }
        let parse_setting = |text: &Option<Located<String>>, default| match text {
            None => Ok(Some(default)),
            Some(text) => {
                parse_character(text).map_err(|cause| config.build_error(text.line, cause))
            }
        };
        let (delimiter, quote) = (
            parse_setting(&feed.delimiter, ',')?,
            parse_setting(&feed.quote, '"')?,
        );
        let Some(delimiter) = delimiter.filter(|delimiter| Some(*delimiter) != quote) else {
            let message = format!(
                "the `delimiter` of feed {name} is empty or equal to its `quote`, expected a different character"
            );
            return Err((config.build_error(name.line, message))
                .with_hint("in YAML, put quotes around a delimiter such as |"));
        };
        // `d` and `q` are the escaped delimiter and quote; short names keep the patterns readable.
        let d = escape_regex_character(delimiter);
        let quoting = quote.map(|quote| {
            let q = escape_regex_character(quote);
            let quoted_content = format!("[^{q}]*(?:{q}{q}[^{q}]*)*");
            // A quote that follows only spaces may be intended to open a quoted field, so the line is
            // rejected.
            let start = match delimiter {
                ' ' => format!("[^{q}{d}]+"),
                _ => format!(" +| *[^{q}{d} ][^{q}{d}]*"),
            };
            let field = format!("(?:{q}{quoted_content}{q}|{start}(?:{q}[^{q}{d}]+)*{q}?)?");
            let any_field = format!("(?:{q}{quoted_content}{q})?(?:[^{q}{d}][^{d}]*)?");
            Quoting {
                unclosed_pattern: format!("^(?:{any_field}{d})*{q}{quoted_content}$"),
                quote,
                line_pattern: format!("^{field}(?:{d}{field})*$"),
                field_pattern: format!("{d}{q}({quoted_content}){q}|{d}([^{q}{d}][^{d}]*)?"),
            }
        });
        Ok(Self::Delimited {
            delimiter,
            delimiter_pattern: d,
            quoting,
        })
    }
}

/// Returns the character that the delimiter or quote setting `text` denotes, or `None` for `none`. Escape
/// sequences are decoded here, because YAML decodes them only in double quotes.
pub(crate) fn parse_character(text: &str) -> std::result::Result<Option<char>, String> {
    let mut characters = text.chars();
    match (text, characters.next(), characters.next()) {
        ("" | "none", ..) => Ok(None),
        ("tab" | "\\t", ..) => Ok(Some('\t')),
        ("\\001" | "\\x01" | "\\u0001", ..) => Ok(Some('\u{1}')),
        (_, Some(character), None) if !matches!(character, '\0' | '\n' | '\r') => {
            Ok(Some(character))
        }
        _ => Err(format!(
            "found `{text}`, expected one character other than a line break or NUL, or `tab`, `\\001` or `none`"
        )),
    }
}

/// Returns a regular expression that matches `character`, inside or outside a character class.
pub(crate) fn escape_regex_character(character: char) -> String {
    match "\\.^$|?*+()[]{}".contains(character) {
        true => format!("\\{character}"),
        false => character.to_string(),
    }
}

/// Returns the number of capture groups in `pattern`, or an error if it is invalid or not portable.
fn count_groups(pattern: &str) -> std::result::Result<usize, String> {
    let get_span_text = |span: &Span| &pattern[span.start.offset..span.end.offset];
    let parsed = (ast::parse::Parser::new().parse(pattern)).map_err(|error| {
        format!(
            "`pattern` has a syntax error at `{}`: {}",
            get_span_text(error.span()),
            error.kind()
        )
    })?;
    ast::visit(&parsed, GroupCounter(0)).map_err(|span| {
        format!(
            "`pattern` contains `{}`, which not all engines interpret identically",
            get_span_text(&span)
        )
    })
}

/// Counts capture groups, and fails on syntax that an engine would reject or interpret differently.
struct GroupCounter(usize);

impl ast::Visitor for GroupCounter {
    type Output = usize;
    type Err = Span;

    fn finish(self) -> std::result::Result<usize, Span> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, node: &Ast) -> std::result::Result<(), Span> {
        /// PostgreSQL's limit for a repetition count.
        const MAX_REPETITIONS: u32 = 255;
        use ast::{RepetitionKind::Range, RepetitionRange::*};
        let is_portable = match node {
            Ast::Group(group) => match &group.kind {
                GroupKind::CaptureIndex(_) => {
                    self.0 += 1;
                    true
                }
                GroupKind::NonCapturing(flags) => flags.items.is_empty(),
                GroupKind::CaptureName { .. } => false,
            },
            Ast::Assertion(assertion) => matches!(
                assertion.kind,
                AssertionKind::StartLine | AssertionKind::EndLine
            ),
            Ast::Repetition(repetition) => match repetition.op.kind {
                _ if matches!(*repetition.ast, Ast::Repetition(_)) => false,
                Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => {
                    count <= MAX_REPETITIONS
                }
                _ => true,
            },
            Ast::Flags(_) | Ast::ClassUnicode(_) => false,
            _ => true,
        };
        is_portable.ok_or(*node.span())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> std::result::Result<(), Span> {
        match item {
            ClassSetItem::Ascii(_) | ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => {
                Err(*item.span())
            }
            _ => Ok(()),
        }
    }
}
