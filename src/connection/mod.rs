//! Parses a URL, JDBC, ADO.NET or ODBC connection string into `ConnectionSettings`.
//!
//! The drivers' own parsers are not used, because they ignore unknown keywords. In a malformed
//! string any value may contain a password, so no error in this module quotes a value.

mod address;
pub(crate) mod endpoint;
mod keywords;
mod options;
mod security;
mod server_address;
mod settings;
mod syntax;
#[cfg(test)]
mod tests;
pub(crate) mod tls;
mod values;

use std::fmt;

pub use self::options::LiveOptions;
pub use self::server_address::ServerAddress;
pub(crate) use self::settings::ConnectionSettings;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use keywords::Keyword;

/// The wire protocol of a server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Driver {
    SqlServer,
    MySql,
    Postgres,
}

impl Driver {
    /// Returns the driver for a URL scheme, an ODBC driver name or an OLE DB provider name.
    fn from_name(name: &str) -> Option<Self> {
        const NAME_FRAGMENTS: [(Driver, &str); 3] = [
            (
                Driver::SqlServer,
                "sqlserver mssql msodbcsql msoledbsql sqloledb sqlncli freetds",
            ),
            (Driver::MySql, "mysql mariadb myodbc"),
            (Driver::Postgres, "postgres psqlodbc greenplum hawq"),
        ];
        let name = keywords::normalize_keyword(name);
        let has_fragment =
            |fragments: &str| fragments.split(' ').any(|fragment| name.contains(fragment));
        let entry = NAME_FRAGMENTS
            .iter()
            .find(|(_, fragments)| has_fragment(fragments));
        entry.map(|(driver, _)| *driver)
    }

    fn get_default_port(self) -> u16 {
        match self {
            Self::SqlServer => 1433,
            Self::MySql => 3306,
            Self::Postgres => 5432,
        }
    }
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SqlServer => "SQL Server",
            Self::MySql => "MySQL",
            Self::Postgres => "PostgreSQL",
        })
    }
}

/// Returns whether `text` looks like a connection string, even a malformed or unsupported one,
/// instead of a path. If so, it may contain a password and must never be printed.
pub fn is_connection_string(text: &str) -> bool {
    let lowercase = text.trim().to_ascii_lowercase();
    if lowercase.contains("://") || lowercase.starts_with("jdbc:") || has_secret_assignment(text) {
        return true;
    }
    // The patterns tested below can also occur in a file name.
    if lowercase.ends_with(".sql") || lowercase.ends_with(".json") {
        return false;
    }
    let keywords = find_assigned_keywords(text);
    keywords.len() > 1 || keywords.contains(&Keyword::Server) || has_user_and_password(text)
}

/// Returns whether the connection string `text` contains a password or token. For a malformed
/// string, returns true if it might contain one.
pub fn contains_password(text: &str) -> bool {
    let is_secret = |pair: &syntax::Pair| {
        pair.keyword.is_some_and(Keyword::is_secret) && !pair.value.is_empty()
    };
    match syntax::parse_connection_string(text) {
        _ if has_secret_assignment(text) => true,
        Ok(parsed) => parsed.pairs.iter().any(is_secret),
        Err(_) => is_connection_string(text) && has_user_and_password(text),
    }
}

/// Returns the connection string `text` without its password or token, or `None` if they cannot be
/// removed without changing another value.
pub fn strip_password(text: &str) -> Option<String> {
    let is_secret = |segment: &str| {
        let keyword = segment
            .split_once('=')
            .and_then(|(name, _)| Keyword::from_name(name));
        keyword.is_some_and(Keyword::is_secret)
    };
    let mut rest = text.to_owned();
    if let Some((scheme, address)) = text.split_once("://")
        && let (login, address) = syntax::split_login(address).ok()?
        && let Some((user, _)) = login.split_once(':')
    {
        rest = format!("{scheme}://{user}@{address}");
    }
    let segments = rest
        .split_inclusive([';', '&', '?'])
        .filter(|segment| !is_secret(segment));
    let stripped = segments
        .collect::<String>()
        .trim_end_matches([';', '&', '?'])
        .to_owned();
    let parse_non_secret_pairs = |text: &str| {
        let pairs = syntax::parse_connection_string(text)
            .ok()?
            .pairs
            .into_iter();
        let pairs = pairs.filter(|pair| !pair.keyword.is_some_and(Keyword::is_secret));
        Some(Vec::from_iter(pairs.map(|pair| (pair.name, pair.value))))
    };
    (!contains_password(&stripped)
        && parse_non_secret_pairs(&stripped)? == parse_non_secret_pairs(text)?)
    .then_some(stripped)
}

/// Returns an `invalid-connection` error with `message`.
pub fn build_invalid_error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(DiagnosticCode::InvalidConnection, message)
}

/// Returns the keyword of each `keyword=` in `text`, ignoring quoting and syntax errors.
fn find_assigned_keywords(text: &str) -> Vec<Keyword> {
    let parse_keyword = |segment: &str| Keyword::from_name(segment.split_once('=')?.0);
    text.split([';', '&', '?'])
        .filter_map(parse_keyword)
        .collect()
}

/// Returns whether `text` contains `password=x` or an equivalent, even if the preceding separator
/// is wrong or missing.
fn has_secret_assignment(text: &str) -> bool {
    const SECRET_SUFFIXES: [&str; 4] = ["password", "passwd", "pwd", "token"];
    let segments = text.split('=');
    segments
        .clone()
        .zip(segments.skip(1))
        .any(|(before, after)| {
            let name = keywords::normalize_keyword(before);
            let has_value = !after.trim_start().starts_with([';', '&']) && !after.trim().is_empty();
            // Options such as MySQL's `allowCleartextPassword=true` contain no secret.
            let is_boolean_option = name.contains("cleartext");
            has_value
                && !is_boolean_option
                && SECRET_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        })
}

/// Returns whether `text` contains `user:password@`. The colon of a URL scheme or of a Windows
/// drive letter does not count.
fn has_user_and_password(text: &str) -> bool {
    let text = text.split_once("://").map_or(text, |(_, rest)| rest);
    let login = text.rsplit_once('@').map_or("", |(login, _)| login);
    (login.match_indices(':')).any(|(index, _)| index != 1 || !login[2..].starts_with(['\\', '/']))
}
