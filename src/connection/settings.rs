//! Combines a connection string and `LiveOptions` into validated connection settings.

use std::time::Duration;

use secrecy::SecretString;

use super::endpoint::Endpoint;
use super::keywords::{Keyword, normalize_keyword};
use super::syntax::{self, Pair, ParsedString};
use super::tls::TlsSettings;
use super::values::{KeywordValues, build_unsupported_error};
use super::{Driver, LiveOptions, address, security};
use crate::diagnostic::Result;

/// The endpoint, credentials, TLS settings and timeouts of a connection.
#[derive(Debug)]
pub struct ConnectionSettings {
    pub driver: Driver,
    /// Whether `driver` is the default because the string does not identify the server type.
    pub driver_is_assumed: bool,
    pub endpoint: Endpoint,
    /// Empty if no database is specified.
    pub databases: Vec<String>,
    /// `DOMAIN\name` for a Windows login.
    pub user: Option<String>,
    pub password: Option<SecretString>,
    /// Set only if the login uses token authentication.
    pub access_token: Option<SecretString>,
    pub is_windows_login: bool,
    pub tls: TlsSettings,
    pub login_timeout: Option<Duration>,
    pub query_timeout: Option<Duration>,
    pub application_name: Option<String>,
    pub read_only_intent: bool,
    pub multi_subnet_failover: bool,
    pub allow_cleartext_password: bool,
    pub server_options: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum LoginMethod {
    Password,
    Windows,
    Token,
}

const AUTHENTICATION_VALUES: &[(&str, Option<LoginMethod>)] = &[
    ("SqlPassword", Some(LoginMethod::Password)),
    ("NTLM", Some(LoginMethod::Windows)),
    (
        "ActiveDirectoryDefault ActiveDirectoryAccessToken ActiveDirectoryAzCli \
         ActiveDirectoryDeviceCodeFlow ActiveDirectoryIntegrated ActiveDirectoryInteractive \
         ActiveDirectoryManagedIdentity ActiveDirectoryMSI ActiveDirectoryPassword \
         ActiveDirectoryServicePrincipal ActiveDirectoryWorkloadIdentity",
        Some(LoginMethod::Token),
    ),
    ("NotSpecified NativeAuthentication", None),
];

impl ConnectionSettings {
    /// Returns the settings for the connection string `text`. `default_driver` applies if `text`
    /// has no scheme, `Driver` or `Provider`.
    pub fn new(text: &str, default_driver: Option<Driver>, options: &LiveOptions) -> Result<Self> {
        let parsed = syntax::parse_connection_string(text)?;
        let detected_driver = find_explicit_driver(&parsed)?
            .or(default_driver)
            .or_else(|| infer_driver(&parsed));
        let driver = detected_driver.unwrap_or(Driver::SqlServer);
        let values = KeywordValues::new(parsed.pairs, driver)?;
        let parse_timeout =
            |keyword| Ok(options.timeout.or(values.parse_duration(keyword, driver)?));
        let intents = [("ReadOnly", true), ("ReadWrite", false)];
        let mut settings = Self {
            driver,
            driver_is_assumed: detected_driver.is_none(),
            endpoint: address::parse_endpoint(&values, driver)?,
            databases: resolve_databases(&values, options),
            user: match (
                values.get_text(Keyword::Domain),
                values.get_text(Keyword::User),
            ) {
                (Some(domain), Some(user)) if !user.contains('\\') => {
                    Some(format!("{domain}\\{user}"))
                }
                (_, user) => user,
            },
            password: resolve_secret(&values, Keyword::Password, &options.password),
            access_token: None,
            is_windows_login: false,
            tls: security::parse_tls_settings(&values, options)?,
            login_timeout: parse_timeout(Keyword::LoginTimeout)?,
            query_timeout: parse_timeout(Keyword::QueryTimeout)?,
            application_name: values.get_text(Keyword::ApplicationName),
            read_only_intent: values.parse_choice(Keyword::ApplicationIntent, &intents)?
                == Some(true),
            multi_subnet_failover: values.parse_boolean(Keyword::MultiSubnetFailover)?
                == Some(true),
            allow_cleartext_password: values.parse_boolean(Keyword::CleartextPassword)?
                == Some(true),
            server_options: values.get_text(Keyword::ServerOptions),
        };
        if driver == Driver::SqlServer {
            settings.select_login_method(&values, options)?;
        }
        Ok(settings)
    }

    /// Selects password, Windows or token authentication for SQL Server.
    fn select_login_method(&mut self, values: &KeywordValues, options: &LiveOptions) -> Result<()> {
        let token = resolve_secret(values, Keyword::AccessToken, &options.access_token);
        // A SQL login name cannot contain a backslash.
        let is_windows = values.parse_boolean(Keyword::IntegratedSecurity)? == Some(true)
            || self.user.as_ref().is_some_and(|user| user.contains('\\'));
        let has_password = self.user.is_some() && self.password.is_some();
        let login = match values
            .parse_choice(Keyword::Authentication, AUTHENTICATION_VALUES)?
            .flatten()
        {
            Some(login) => login,
            None if values.get_text(Keyword::AccessToken).is_some() => LoginMethod::Token,
            None if is_windows => LoginMethod::Windows,
            None if token.is_some() && !has_password => LoginMethod::Token,
            None => LoginMethod::Password,
        };
        self.is_windows_login = login == LoginMethod::Windows;
        if login == LoginMethod::Token {
            self.password = None;
            self.access_token = Some(token.ok_or_else(|| {
                build_unsupported_error("a Microsoft Entra login requires an access token")
                    .with_hint(
                        "set LASTROW_ACCESS_TOKEN to the output of: az account get-access-token \
                     --resource https://database.windows.net --query accessToken --output tsv",
                    )
            })?);
        }
        Ok(())
    }
}

/// Returns the driver that the URL scheme specifies, or else `Driver=` or `Provider=`.
fn find_explicit_driver(parsed: &ParsedString) -> Result<Option<Driver>> {
    let driver_pair = parsed
        .pairs
        .iter()
        .find(|pair| pair.keyword == Some(Keyword::Driver));
    match (parsed.driver, driver_pair) {
        (None, Some(pair)) => Driver::from_name(&pair.value).map(Some).ok_or_else(|| {
            build_unsupported_error(format!(
                "the value of `{}` is neither a SQL Server nor a MySQL driver",
                pair.name
            ))
        }),
        (driver, _) => Ok(driver),
    }
}

/// Returns the driver that the keywords imply. The ADO.NET strings of SQL Server and MySQL differ
/// in only a few keywords.
fn infer_driver(parsed: &ParsedString) -> Option<Driver> {
    let infer_from_pair =
        |pair: &Pair| match (pair.keyword?, normalize_keyword(&pair.name).as_str()) {
            (Keyword::Port, _) if pair.value == "1433" => Some(Driver::SqlServer),
            (Keyword::Server, _) if pair.value.contains([',', '\\']) => Some(Driver::SqlServer),
            (Keyword::Server, _)
                if pair.value.starts_with('/') || pair.value.ends_with(":3306") =>
            {
                Some(Driver::MySql)
            }
            (Keyword::Encrypt, _) | (_, "initialcatalog" | "trustservercertificate") => {
                Some(Driver::SqlServer)
            }
            (_, "charset" | "characterset" | "allowuservariables") => Some(Driver::MySql),
            (keyword, _) if !keyword.is_supported_by(Driver::SqlServer) => Some(Driver::MySql),
            (keyword, _) if !keyword.is_supported_by(Driver::MySql) => Some(Driver::SqlServer),
            _ => None,
        };
    let candidates: Vec<_> = parsed.pairs.iter().filter_map(infer_from_pair).collect();
    let mysql = candidates.iter().find(|driver| **driver == Driver::MySql);
    // SqlClient has no Port keyword.
    let by_port = parsed.has_keyword(Keyword::Port).then_some(Driver::MySql);
    mysql.or(candidates.first()).copied().or(by_port)
}

fn resolve_databases(values: &KeywordValues, options: &LiveOptions) -> Vec<String> {
    match options.databases.is_empty() {
        true => values.get_text(Keyword::Database).into_iter().collect(),
        false => options.databases.clone(),
    }
}

/// Returns the value of `keyword`, or `fallback` if the connection string does not set it.
fn resolve_secret(
    values: &KeywordValues,
    keyword: Keyword,
    fallback: &Option<SecretString>,
) -> Option<SecretString> {
    values
        .get_text(keyword)
        .map(SecretString::from)
        .or_else(|| fallback.clone())
}
