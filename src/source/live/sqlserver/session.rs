//! A connection to one SQL Server database that returns query results as strings.

use secrecy::ExposeSecret;
use tiberius::error::{Error, IoErrorKind};
use tiberius::{AuthMethod, Client, ColumnData, Config, EncryptionLevel, Row, SqlBrowser};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use crate::connection::endpoint::{
    ConnectError, Endpoint, await_login, await_query, build_query_error,
};
use crate::connection::tls::{Encryption, Verification};
use crate::connection::{ConnectionSettings, build_invalid_error};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};

/// Azure's gateway may redirect to a primary, which may redirect to a read-only replica.
const MAX_REDIRECTS: usize = 3;
/// The "Cannot open database" error numbers of SQL Server and Babelfish.
const DATABASE_ERRORS: [u32; 3] = [4060, 4063, 911];

/// An authenticated connection. `server` is the endpoint after any redirects.
pub struct Session<'s> {
    client: Client<Compat<TcpStream>>,
    settings: &'s ConnectionSettings,
    server: Endpoint,
}

enum LoginOutcome {
    Connected(Box<Client<Compat<TcpStream>>>),
    Redirected { name: String, port: u16 },
    Failed(ConnectError),
}

impl<'s> Session<'s> {
    /// Returns a session that is logged in to `database`, or to the login's default database.
    /// Follows at most `MAX_REDIRECTS` redirects.
    pub async fn open(settings: &'s ConnectionSettings, database: Option<&str>) -> Result<Self> {
        let mut server = settings.endpoint.clone();
        let mut login_name = server.host().to_owned();
        for _ in 0..=MAX_REDIRECTS {
            let (encryption, verification) = settings.tls.resolve_policy(&server);
            let mut config = build_login_config(settings, &server, verification)?;
            config.host(&login_name);
            config.encryption(to_encryption_level(encryption));
            if let Some(database) = database {
                config.database(database);
            }
            let login = async {
                match attempt_login(settings, &server, config.clone()).await {
                    LoginOutcome::Failed(ConnectError::NoEncryption)
                        if encryption == Encryption::Preferred =>
                    {
                        config.encryption(EncryptionLevel::NotSupported);
                        attempt_login(settings, &server, config).await
                    }
                    outcome => outcome,
                }
            };
            match await_login(settings, &server, login).await? {
                LoginOutcome::Connected(client) => {
                    return Ok(Self {
                        client: *client,
                        settings,
                        server,
                    });
                }
                LoginOutcome::Redirected { name, port } => {
                    // `name` may be `host\instance`. The next login must send it unchanged.
                    let host = name.split('\\').next().unwrap_or_default().to_owned();
                    (server, login_name) = (Endpoint::Tcp { host, port }, name);
                }
                LoginOutcome::Failed(failure) => {
                    return Err(failure.into_diagnostic(settings, &server));
                }
            }
        }
        let message = format!(
            "{} redirects the login more than {} times",
            settings.endpoint, MAX_REDIRECTS
        );
        Err(Diagnostic::new(DiagnosticCode::ConnectionFailed, message))
    }

    /// Returns the rows of `sql` as `N` strings each. Integers are in decimal, bits are 0 or 1, and
    /// NULL is an empty string.
    pub async fn query_rows<const N: usize>(&mut self, sql: &str) -> Result<Vec<[String; N]>> {
        let response = async {
            let rows = async {
                self.client
                    .simple_query(sql)
                    .await?
                    .into_first_result()
                    .await
            };
            rows.await.map_err(|error| format_error(&error))
        };
        let rows = await_query(self.settings, &self.server, response).await?;
        let parse_row = |row: Row| {
            let values: Option<Vec<_>> = row.into_iter().map(convert_value).collect();
            let values = values.and_then(|values| values.try_into().ok());
            values.ok_or_else(|| {
                self.build_query_error(&format!(
                    "a row has unexpected columns, expected {N} of text, integer or bit type"
                ))
            })
        };
        rows.into_iter().map(parse_row).collect()
    }

    /// Returns a `catalog-query-failed` error for this server.
    pub fn build_query_error(&self, cause: &str) -> Diagnostic {
        build_query_error(&self.server, cause)
    }
}

/// Returns `value` as a string, or `None` if it is not text, an integer or a bit.
fn convert_value(value: ColumnData<'_>) -> Option<String> {
    let text = match value {
        ColumnData::String(text) => text.map(Into::into),
        ColumnData::Bit(bit) => bit.map(|bit| u8::from(bit).to_string()),
        ColumnData::U8(number) => number.map(|n| n.to_string()),
        ColumnData::I16(number) => number.map(|n| n.to_string()),
        ColumnData::I32(number) => number.map(|n| n.to_string()),
        ColumnData::I64(number) => number.map(|n| n.to_string()),
        _ => return None,
    };
    Some(text.unwrap_or_default())
}

async fn attempt_login(
    settings: &ConnectionSettings,
    server: &Endpoint,
    config: Config,
) -> LoginOutcome {
    let stream = match TcpStream::connect_named(&build_socket_config(settings, server)).await {
        Ok(stream) => stream,
        Err(Error::Conversion(_)) => {
            let cause = "SQL Server Browser did not return the instance's port".to_owned();
            return LoginOutcome::Failed(ConnectError::Unreachable(cause));
        }
        Err(error) => return LoginOutcome::Failed(ConnectError::Unreachable(format_error(&error))),
    };
    match Client::connect(config, stream.compat_write()).await {
        Ok(client) => LoginOutcome::Connected(Box::new(client)),
        Err(Error::Routing { host, port }) => LoginOutcome::Redirected { name: host, port },
        Err(error) => LoginOutcome::Failed(classify_error(&error)),
    }
}

/// Returns a configuration with only the settings that are required to open the socket.
fn build_socket_config(settings: &ConnectionSettings, server: &Endpoint) -> Config {
    let mut config = Config::new();
    match server.host() {
        ipv6 if ipv6.contains(':') => config.host(format!("[{ipv6}]")),
        host => config.host(host),
    }
    match server {
        Endpoint::Instance { name, .. } => config.instance_name(name),
        Endpoint::Tcp { port, .. } | Endpoint::Socket { port, .. } => config.port(*port),
    }
    config.multi_subnet_failover(settings.multi_subnet_failover);
    config
}

fn build_login_config(
    settings: &ConnectionSettings,
    server: &Endpoint,
    verification: Verification,
) -> Result<Config> {
    let mut config = build_socket_config(settings, server);
    config.authentication(select_auth_method(settings)?);
    config.application_name(settings.application_name.as_deref().unwrap_or("lastrow"));
    config.readonly(settings.read_only_intent);
    // A comment may end with an unpaired UTF-16 surrogate.
    config.lossy_utf16_decoding(true);
    config.handshake_timeout(None);
    config.command_timeout(None);

    let tls = &settings.tls;
    config.hostname_in_certificate(resolve_certificate_name(settings, server.host()));
    if verification == Verification::Skipped {
        config.trust_cert();
    } else if tls.ca_file.is_some() {
        for authority in tls.load_ca_certificates()? {
            config.trust_cert_ca_bundle(authority.to_vec());
        }
    }
    Ok(config)
}

/// Returns the name to verify in the certificate of `host`. `HostNameInCertificate` applies only
/// before a redirect, and may be a wildcard such as `*.example`.
fn resolve_certificate_name(settings: &ConnectionSettings, host: &str) -> String {
    let configured_name = settings.tls.certificate_name.as_deref();
    let name = configured_name
        .filter(|_| host == settings.endpoint.host())
        .unwrap_or(host);
    match name.strip_prefix('*') {
        Some(domain) if host.ends_with(domain) => host.to_owned(),
        // Only a wildcard certificate for the domain matches this placeholder name.
        Some(domain) => format!("any-name{domain}"),
        None => name.to_owned(),
    }
}

fn select_auth_method(settings: &ConnectionSettings) -> Result<AuthMethod> {
    let password = settings
        .password
        .as_ref()
        .map_or("", ExposeSecret::expose_secret);
    match (
        &settings.access_token,
        &settings.user,
        settings.is_windows_login,
    ) {
        (Some(token), ..) => Ok(AuthMethod::aad_token(token.expose_secret())),
        (None, Some(user), false) => Ok(AuthMethod::sql_server(user, password)),
        (None, Some(user), true) => Ok(AuthMethod::windows(user, password)),
        #[cfg(windows)]
        (None, None, true) => Ok(AuthMethod::Integrated),
        (None, None, _) => Err(build_invalid_error("the connection string specifies no user").with_hint(
            "specify a SQL login, or DOMAIN\\user for a Windows login (optional only on Windows), \
             with LASTROW_PASSWORD; or set LASTROW_ACCESS_TOKEN",
        )),
    }
}

fn to_encryption_level(encryption: Encryption) -> EncryptionLevel {
    match encryption {
        Encryption::Off => EncryptionLevel::NotSupported,
        Encryption::Preferred | Encryption::Required => EncryptionLevel::Required,
        Encryption::Strict => EncryptionLevel::Strict,
    }
}

/// Returns the `ConnectError` for `error`. tiberius distinguishes missing TLS support and a
/// rejected certificate only by their messages.
fn classify_error(error: &Error) -> ConnectError {
    match error {
        Error::Server(e) if DATABASE_ERRORS.contains(&e.code()) => {
            ConnectError::DatabaseUnavailable(format_error(error))
        }
        Error::Server(_) => ConnectError::LoginRejected(format_error(error)),
        Error::Protocol(text) if text.contains("encryption level") => ConnectError::NoEncryption,
        Error::Tls(text) => match text.split_once("rejected during the TLS handshake: ") {
            // Drop the sentences after the first, which describe the driver's API.
            Some((_, rest)) => {
                ConnectError::InvalidCertificate(rest.split(". ").next().unwrap_or(rest).into())
            }
            None => ConnectError::Transport(text.clone()),
        },
        Error::Io {
            kind: IoErrorKind::UnexpectedEof,
            ..
        } => ConnectError::from_unexpected_eof(),
        _ => ConnectError::Transport(format_error(error)),
    }
}

fn format_error(error: &Error) -> String {
    match error {
        Error::Server(e) => format!("{} (error {})", e.message(), e.code()),
        Error::Io { message, .. } => message.clone(),
        other => other.to_string(),
    }
}
