//! Splits each form of connection string into keyword-value pairs, without validating them.

use percent_encoding::percent_decode_str;

use super::keywords::Keyword;
use super::{Driver, build_invalid_error};
use crate::diagnostic::{Diagnostic, Result};

const ADO_QUOTES: &[(char, char)] = &[('{', '}'), ('"', '"'), ('\'', '\'')];
const JDBC_QUOTES: &[(char, char)] = &[('{', '}')];

/// The driver and pairs of a connection string. It contains plaintext secrets, so it does not
/// implement `Debug`.
#[derive(Default)]
pub struct ParsedString {
    /// The driver that the URL scheme specifies, if there is a scheme.
    pub driver: Option<Driver>,
    pub pairs: Vec<Pair>,
}

/// One `name=value` of a connection string. `keyword` is `None` if `name` is unknown.
pub struct Pair {
    pub name: String,
    pub keyword: Option<Keyword>,
    pub value: String,
    /// Whether an unescaped separator or quote in the value would have started another pair.
    pub may_be_truncated: bool,
}

impl ParsedString {
    fn push_pair(&mut self, name: &str, value: String, may_be_truncated: bool) {
        self.pairs.push(Pair {
            name: name.trim().to_owned(),
            keyword: Keyword::from_name(name),
            value,
            may_be_truncated,
        });
    }

    /// Adds the percent-encoded URL component `encoded` as `name`, unless it is empty.
    fn push_url_component(&mut self, name: &str, encoded: &str) -> Result<()> {
        if !encoded.is_empty() {
            self.push_pair(name, decode_percent_escapes(encoded)?, false);
        }
        Ok(())
    }

    /// Returns whether any pair has `keyword`.
    pub fn has_keyword(&self, keyword: Keyword) -> bool {
        self.pairs.iter().any(|pair| pair.keyword == Some(keyword))
    }

    /// Adds the pairs of `name=value;name={quoted;value}`. A doubled closing quote is a literal
    /// one.
    fn push_list(&mut self, mut text: &str, quotes: &[(char, char)]) -> Result<()> {
        loop {
            text = text.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
            if text.is_empty() {
                return Ok(());
            }
            let pair = text.split_once('=').filter(|(name, _)| !name.contains(';'));
            let (name, rest) =
                pair.ok_or_else(|| build_quoting_error("a segment is not keyword=value"))?;
            let rest = rest.trim_start();
            let quote = quotes.iter().find(|(open, _)| rest.starts_with(*open));
            let value;
            (value, text) = match quote {
                Some((_, close)) => parse_quoted_value(&rest[1..], *close)?,
                None => {
                    let (value, rest) = rest.split_once(';').unwrap_or((rest, ""));
                    (value.trim_end().to_owned(), rest)
                }
            };
            self.push_pair(name, value, true);
        }
    }

    /// Adds the pairs of a percent-encoded query string, `name=value&name=value`.
    fn push_query(&mut self, query: &str) -> Result<()> {
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let pair = parameter.split_once('=');
            let (name, value) = pair.ok_or_else(|| {
                build_encoding_error("a URL parameter has no value: expected name=value")
            })?;
            if name == "odbc_connect" {
                // SQLAlchemy embeds a complete ODBC string in this parameter, with + for each
                // space.
                self.push_list(
                    &decode_percent_escapes(&value.replace('+', " "))?,
                    ADO_QUOTES,
                )?;
            } else {
                self.push_pair(
                    &decode_percent_escapes(name)?,
                    decode_percent_escapes(value)?,
                    true,
                );
            }
        }
        Ok(())
    }
}

/// Returns the driver and the pairs of `text`, which is a URL or a list of `keyword=value`.
pub fn parse_connection_string(text: &str) -> Result<ParsedString> {
    let text = text.trim();
    let is_scheme = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "+:-_".contains(c))
    };
    match text.split_once("://") {
        Some((scheme, rest)) if is_scheme(scheme) => parse_url(scheme, rest),
        _ if !super::find_assigned_keywords(text).is_empty() => {
            let mut parsed = ParsedString::default();
            parsed.push_list(text, ADO_QUOTES)?;
            Ok(parsed)
        }
        _ => Err(build_format_error(
            "the connection string is not a URL or a list of keywords",
        )),
    }
}

/// Returns the pairs of a URL. `text` is the part after `://`.
fn parse_url(scheme: &str, text: &str) -> Result<ParsedString> {
    // DNS SRV lookup and MySQL's X Protocol are not supported.
    let is_unsupported = scheme.contains("+srv") || scheme.contains("mysqlx");
    let driver = Driver::from_name(scheme).filter(|_| !is_unsupported);
    let driver = driver.ok_or_else(|| build_format_error("the URL's scheme is unknown"))?;
    let mut parsed = ParsedString {
        driver: Some(driver),
        pairs: Vec::new(),
    };
    let (login, text) = split_login(text)?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    parsed.push_url_component("user", user)?;
    parsed.push_url_component("password", password)?;

    let (address, parameters) = text.split_at(text.find(['?', ';']).unwrap_or(text.len()));
    let (server, path) = address.split_once('/').unwrap_or((address, ""));
    parsed.push_url_component("server", server)?;
    match parameters.strip_prefix('?') {
        Some(query) => parsed.push_query(query)?,
        None => parsed.push_list(parameters, JDBC_QUOTES)?,
    }
    // Go's driver writes sqlserver://host/instance?database=name.
    let is_instance = driver == Driver::SqlServer && parsed.has_keyword(Keyword::Database);
    let path_keyword = if is_instance { "instance" } else { "database" };
    parsed.push_url_component(path_keyword, path.trim_end_matches('/'))?;
    Ok(parsed)
}

/// Returns `user:password` and the remainder of a URL. Splits at the last `@` before the
/// parameters, because passwords often contain an unescaped `@`.
pub fn split_login(text: &str) -> Result<(&str, &str)> {
    let starts_parameter = |(index, _): &(usize, &str)| {
        let name = text[index + 1..].split_once('=').map(|(name, _)| name);
        name.is_some_and(|name| name == "odbc_connect" || Keyword::from_name(name).is_some())
    };
    let parameters = text.match_indices(['?', '&', ';']).find(starts_parameter);
    let end = parameters.map_or(text.len(), |(index, _)| index);
    let Some((login, _)) = text[..end].rsplit_once('@') else {
        return Ok(("", text));
    };
    // In host:3306/db?unknown=a@b, the end of a secret would be parsed as the host.
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let could_be_port =
        after_port.len() < password.len() && after_port.starts_with(['/', '?', ';']);
    if could_be_port || user.contains(['/', '?', ';']) {
        return Err(build_encoding_error(
            "an @ in the URL is ambiguous: it may end the login or be part of a value",
        ));
    }
    Ok((login, &text[login.len() + 1..]))
}

/// Returns the value up to the closing quote `close`, and the text that follows it.
fn parse_quoted_value(mut text: &str, close: char) -> Result<(String, &str)> {
    let mut value = String::new();
    while let Some((part, rest)) = text.split_once(close) {
        value.push_str(part);
        match rest.strip_prefix(close) {
            Some(remainder) => text = remainder,
            None if rest.trim_start().chars().next().is_none_or(|c| c == ';') => {
                return Ok((value, rest));
            }
            None => break,
        }
        value.push(close);
    }
    Err(build_quoting_error(
        "a quoted value does not end at its closing quote",
    ))
}

fn decode_percent_escapes(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    Ok(decoded
        .map_err(|_| build_encoding_error("a % escape in the URL is not UTF-8"))?
        .into_owned())
}

fn build_format_error(message: &str) -> Diagnostic {
    build_invalid_error(message).with_hint(
        "write sqlserver://user@host/database, mysql://user@host/database, \
         or Server=host;Database=name;User Id=user",
    )
}

fn build_quoting_error(message: &str) -> Diagnostic {
    build_invalid_error(format!("in the connection string, {message}")).with_hint(
        "enclose a value that contains ; or quotes in braces, as in Password={a;b}, \
         or pass the password in LASTROW_PASSWORD",
    )
}

fn build_encoding_error(message: &str) -> Diagnostic {
    build_invalid_error(message).with_hint(
        "percent-encode the user, password and values (@ is %40, / is %2F, & is %26, % is %25), \
         or pass the password in LASTROW_PASSWORD",
    )
}
