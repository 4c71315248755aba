//! The validated keywords of one connection string. Values are parsed on demand.

use std::collections::HashMap;
use std::time::Duration;

use super::keywords::{Keyword, normalize_keyword};
use super::syntax::Pair;
use super::{Driver, build_invalid_error, has_secret_assignment};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};

/// The pairs of a connection string, indexed by keyword.
pub struct KeywordValues(HashMap<Keyword, Pair>);

impl KeywordValues {
    /// Returns the validated `pairs`. An unknown, unsupported or conflicting keyword is an error,
    /// because ignoring it could change how the connection is made.
    pub fn new(pairs: Vec<Pair>, driver: Driver) -> Result<Self> {
        let mut values = HashMap::new();
        let mut follows_secret = false;
        let mut previous = String::new();
        for pair in pairs {
            let name = &pair.name;
            let is_printable = name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || " _-.".contains(c));
            let keyword = match pair.keyword {
                Some(keyword) => keyword,
                // The name may be the end of an unquoted password, so it is not printed.
                None if follows_secret || !is_printable => {
                    return Err(build_unknown_keyword_error(format!(
                        "the keyword after `{previous}` is unknown"
                    )));
                }
                None => {
                    return Err(build_unknown_keyword_error(format!(
                        "the keyword `{name}` is unknown"
                    )));
                }
            };
            if !keyword.is_secret() && has_secret_assignment(&pair.value) {
                return Err(build_invalid_error(format!(
                    "the value of `{name}` contains a password assignment"
                ))
                .with_hint("separate keywords with ; or, after the ? of a URL, with &"));
            }
            let is_disabled =
                pair.value.is_empty() || parse_boolean_value(&pair.value) == Some(false);
            let is_supported = keyword != Keyword::Unsupported && keyword.is_supported_by(driver);
            if !is_supported && !is_disabled {
                return Err(build_unsupported_error(format!(
                    "`{name}` is not supported for {driver}"
                )));
            }
            follows_secret |= keyword.is_secret() && pair.may_be_truncated;
            previous.clone_from(name);
            if !is_supported || keyword == Keyword::Ignored || pair.value.is_empty() {
                continue;
            }
            if let Some(Pair { name, value, .. }) = values.get(&keyword)
                && *value != pair.value
                && !can_repeat(keyword)
            {
                let message = format!(
                    "`{name}` and `{}` are aliases and have different values",
                    pair.name
                );
                return Err(
                    build_invalid_error(message).with_hint("remove one of the two keywords")
                );
            }
            values.insert(keyword, pair);
        }
        Ok(Self(values))
    }

    /// Returns the value of `keyword`, if it is set.
    pub fn get_text(&self, keyword: Keyword) -> Option<String> {
        self.0.get(&keyword).map(|pair| pair.value.clone())
    }

    /// Returns the entry of `choices` that matches the value of `keyword`, or `None` if `keyword`
    /// is not set. Each entry has space-separated aliases.
    pub fn parse_choice<T: Copy>(
        &self,
        keyword: Keyword,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(pair) = self.0.get(&keyword) else {
            return Ok(None);
        };
        let choice = find_choice(&pair.value, choices).ok_or_else(|| {
            let first_aliases = choices
                .iter()
                .filter_map(|(aliases, _)| aliases.split(' ').next());
            let accepted = first_aliases.collect::<Vec<_>>().join(", ");
            let message = format!("the value of `{}` is not supported", pair.name);
            build_invalid_error(message).with_hint(format!("use one of: {accepted}"))
        });
        choice.map(Some)
    }

    /// Returns the value of `keyword` as a boolean, if it is set.
    pub fn parse_boolean(&self, keyword: Keyword) -> Result<Option<bool>> {
        self.parse_choice(keyword, BOOLEAN_VALUES)
    }

    /// Returns the value of `keyword` as a duration in the unit that `driver` uses, if it is set.
    pub fn parse_duration(&self, keyword: Keyword, driver: Driver) -> Result<Option<Duration>> {
        let Some(Pair { name, value, .. }) = self.0.get(&keyword) else {
            return Ok(None);
        };
        let unit = match (driver, name.as_str()) {
            // These JDBC keywords are in milliseconds. All others are in seconds.
            (Driver::MySql, "connectTimeout" | "socketTimeout")
            | (Driver::SqlServer, "socketTimeout") => Duration::from_millis,
            _ => Duration::from_secs,
        };
        // In Microsoft's JDBC driver, -1 means no limit.
        let number = if value == "-1" { Ok(0) } else { value.parse() };
        let number = number
            .map_err(|_| build_invalid_error(format!("`{name}` must be a non-negative integer")))?;
        Ok(Some(unit(number)))
    }
}

const BOOLEAN_VALUES: &[(&str, bool)] = &[("true yes on 1 sspi", true), ("false no off 0", false)];

fn parse_boolean_value(value: &str) -> Option<bool> {
    find_choice(value, BOOLEAN_VALUES)
}

fn find_choice<T: Copy>(value: &str, choices: &[(&str, T)]) -> Option<T> {
    let value = normalize_keyword(value);
    let matches = |aliases: &str| {
        aliases
            .split(' ')
            .any(|alias| normalize_keyword(alias) == value)
    };
    let entry = choices.iter().find(|(aliases, _)| matches(aliases));
    entry.map(|(_, choice)| *choice)
}

/// Returns whether `keyword` can have several values, of which the last applies. JDBC strings often
/// set two aliases of these keywords.
fn can_repeat(keyword: Keyword) -> bool {
    matches!(
        keyword,
        Keyword::QueryTimeout | Keyword::LoginTimeout | Keyword::Driver
    )
}

fn build_unknown_keyword_error(message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticCode::UnknownKeyword, message).with_hint(
        "correct or remove the keyword; pass a password that contains ; or & in LASTROW_PASSWORD",
    )
}

/// Returns an `unsupported-connection` error with `message` and a default hint.
pub fn build_unsupported_error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(DiagnosticCode::UnsupportedConnection, message)
        .with_hint("remove the keyword; docs/connections.md lists the supported connection methods")
}
