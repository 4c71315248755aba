//! Rejects SQL that stores two tables in one directory. A template override or a table property can
//! set any location, so the locations are parsed from the rendered statements.

use std::collections::BTreeSet;

use sqlparser::dialect::{ClickHouseDialect, Dialect, GenericDialect};
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{EscapeSyntax, Target};
use crate::model::TablePlan;
use crate::template::TemplateRenderer;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct TableLocation {
    path_components: Vec<String>,
    table: String,
    location: String,
}

/// The explicit locations of the tables that the added statements create.
pub(crate) struct TableLocations<'t> {
    target: &'t Target,
    entries: BTreeSet<TableLocation>,
}

/// Returns an empty `TableLocations`, or `None` if neither a template override nor a property of
/// `tables` can set a location.
pub(crate) fn create_location_tracker<'r, 'p>(
    renderer: &'r TemplateRenderer<'_>,
    tables: impl IntoIterator<Item = &'p TablePlan>,
) -> Option<TableLocations<'r>> {
    let mut properties = (tables.into_iter()).flat_map(|table| &table.storage.properties);
    let is_needed = !renderer.target.storage.location_keywords.is_empty()
        && (renderer.has_overrides()
            || properties.any(|(name, _)| is_location_keyword(name, &renderer.target)));
    is_needed.then(|| TableLocations::new(&renderer.target))
}

/// Returns whether `word` is a keyword or property name that sets a table's location on `target`.
pub(crate) fn is_location_keyword(word: &str, target: &Target) -> bool {
    (target.storage.location_keywords.iter()).any(|keyword| keyword.eq_ignore_ascii_case(word))
}

impl<'t> TableLocations<'t> {
    /// Returns an empty set of locations for `target`.
    pub(crate) fn new(target: &'t Target) -> Self {
        let entries = BTreeSet::new();
        Self { target, entries }
    }

    /// Returns whether no added statement has a location.
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Records each `CREATE TABLE` in `sql` that has a location.
    pub(crate) fn add_script(&mut self, sql: &str) {
        self.add_statements(sql, false);
    }

    /// Records each `CREATE TABLE` in `sql` that has a location. If `skips_external` is true, it
    /// ignores external tables, which read imported files.
    pub(crate) fn add_statements(&mut self, sql: &str, skips_external: bool) {
        let dialect: &dyn Dialect = match self.target.escapes {
            // This tokenizer has Hive's lexical rules: backticks, and backslashes in string
            // literals.
            EscapeSyntax::Backslash => &ClickHouseDialect {},
            EscapeSyntax::Unicode | EscapeSyntax::EString => &GenericDialect {},
        };
        // The engine rejects SQL that cannot be tokenized, so its remainder creates nothing.
        let mut spanned_tokens = Vec::new();
        let _ = Tokenizer::new(dialect, sql).tokenize_with_location_into_buf(&mut spanned_tokens);
        let tokens = spanned_tokens.into_iter().map(|spanned| spanned.token);
        let tokens = Vec::from_iter(
            tokens.filter(|token| !matches!(token, Token::Whitespace(_) | Token::Eq)),
        );
        for statement in tokens.split(|token| *token == Token::SemiColon) {
            let Some((table, is_external)) = parse_created_table(statement) else {
                continue;
            };
            if is_external && skips_external {
                continue;
            }
            for [keyword, value] in statement.array_windows() {
                let keyword = match keyword {
                    Token::Word(word) => Some(&*word.value),
                    other => get_string(other),
                };
                if keyword.is_some_and(|keyword| is_location_keyword(keyword, self.target))
                    && let Some(location) = get_string(value)
                {
                    self.entries.insert(TableLocation {
                        path_components: split_path(location, &table),
                        table: table.clone(),
                        location: location.to_owned(),
                    });
                }
            }
        }
    }

    /// Fails if one table's location equals or contains another's.
    pub(crate) fn check_distinct(&self) -> Result<()> {
        let mut outermost: Option<&TableLocation> = None;
        for entry in &self.entries {
            match outermost
                .filter(|outer| entry.path_components.starts_with(&outer.path_components))
            {
                None => outermost = Some(entry),
                Some(outer) if outer.table == entry.table => {}
                Some(outer) => {
                    let message = format!(
                        "tables {} (at {}) and {} (at {}) would share storage, so writing one would damage the other",
                        outer.table, outer.location, entry.table, entry.location
                    );
                    return Err(Diagnostic::new(DiagnosticCode::SharedLocation, message)
                        .with_hint(
                            "give each table its own directory: set a location property per table, \
                         or build the location from `created.name` in parts/storage_clause.sql",
                        ));
                }
            }
        }
        Ok(())
    }
}

/// Returns the table that `statement` creates, and whether it is `EXTERNAL`.
fn parse_created_table(statement: &[Token]) -> Option<(String, bool)> {
    use Keyword::{CREATE, EXISTS, EXTERNAL, IF, NOT, TABLE};
    let is_keyword = |token: &Token, keywords: &[Keyword]| matches!(token, Token::Word(word) if keywords.contains(&word.keyword));
    let table_index = (statement.iter().take(5)).position(|token| is_keyword(token, &[TABLE]))?;
    let (modifiers, rest) = statement.split_at(table_index);
    if !is_keyword(modifiers.first()?, &[CREATE]) {
        return None;
    }
    let mut tokens = (rest[1..].iter()).skip_while(|token| is_keyword(token, &[IF, NOT, EXISTS]));
    let mut name_parts = Vec::new();
    while let Some(Token::Word(word)) = tokens.next() {
        name_parts.push(&*word.value);
        if tokens.next() != Some(&Token::Period) {
            break;
        }
    }
    let is_external = modifiers.iter().any(|token| is_keyword(token, &[EXTERNAL]));
    Some((name_parts.join("."), is_external))
}

fn get_string(token: &Token) -> Option<&str> {
    match token {
        Token::SingleQuotedString(text) | Token::UnicodeStringLiteral(text) => Some(text),
        // Hive and Spark read double quotes as a string.
        Token::Word(word) if word.quote_style == Some('"') => Some(&word.value),
        _ => None,
    }
}

/// Returns the normalized components of `location`. A relative location is resolved against the
/// directory of the schema of `table`.
fn split_path(location: &str, table: &str) -> Vec<String> {
    let path = location.trim_prefix("file:");
    let is_relative = !path.starts_with('/') && !path.contains(':');
    let schema = table
        .split_once('.')
        .map(|(schema, _)| format!("{schema}.db"));
    let mut components = Vec::from_iter(schema.filter(|_| is_relative));
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." => drop(components.pop()),
            _ => components.push(component.to_owned()),
        }
    }
    components
}
