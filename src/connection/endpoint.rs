//! Server endpoints, connection errors, and the login and query timeouts.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::time::Duration;

use super::{ConnectionSettings, Driver};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};

const DEFAULT_LOGIN_TIMEOUT: Duration = Duration::from_secs(15);
const DEFAULT_QUERY_TIMEOUT: Duration = Duration::from_secs(300);

/// The network address or Unix socket of a server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Endpoint {
    Tcp {
        host: String,
        port: u16,
    },
    /// A named SQL Server instance, whose port is resolved through SQL Server Browser.
    Instance {
        host: String,
        name: String,
    },
    /// MySQL's socket file, or the directory that contains PostgreSQL's socket file.
    Socket {
        path: String,
        port: u16,
    },
}

impl Endpoint {
    /// Returns the host name or IP address, which is `localhost` for a socket.
    pub fn host(&self) -> &str {
        match self {
            Self::Tcp { host, .. } | Self::Instance { host, .. } => host,
            Self::Socket { .. } => "localhost",
        }
    }

    /// Returns whether the host is `localhost` or a loopback address.
    pub fn is_local(&self) -> bool {
        let host = self.host();
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port } if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Tcp { host, port } => write!(f, "{host}:{port}"),
            Self::Instance { host, name } => write!(f, "{host}\\{name}"),
            Self::Socket { path, .. } => f.write_str(path),
        }
    }
}

/// The reason that a connection or login failed, independent of the driver.
#[derive(Debug)]
pub enum ConnectError {
    /// The socket could not be opened.
    Unreachable(String),
    /// The server does not support TLS.
    NoEncryption,
    /// The server's certificate failed verification.
    InvalidCertificate(String),
    /// The server rejected the login.
    LoginRejected(String),
    /// The database does not exist, or the login has no access to it.
    DatabaseUnavailable(String),
    /// The connection was interrupted, or the server uses another protocol.
    Transport(String),
}

impl ConnectError {
    /// Returns the variant that corresponds to a socket or TLS `error`.
    pub fn from_io(error: &io::Error) -> Self {
        let tls_error = error.get_ref().and_then(|cause| cause.downcast_ref());
        if let Some(rustls::Error::InvalidCertificate(cause)) = tls_error {
            return Self::InvalidCertificate(cause.to_string());
        }
        match error.kind() {
            ErrorKind::BrokenPipe
            | ErrorKind::ConnectionAborted
            | ErrorKind::ConnectionReset
            | ErrorKind::InvalidData
            | ErrorKind::Other => Self::Transport(error.to_string()),
            ErrorKind::UnexpectedEof => Self::from_unexpected_eof(),
            _ => Self::Unreachable(error.to_string()),
        }
    }

    /// Returns the error for a connection that the server closed.
    pub fn from_unexpected_eof() -> Self {
        Self::Transport("the server closed the connection".to_owned())
    }

    /// Returns the diagnostic for this error, with a hint in the keywords of `settings.driver`.
    pub fn into_diagnostic(self, settings: &ConnectionSettings, server: &Endpoint) -> Diagnostic {
        let driver = settings.driver;
        let (skip_verification_option, disable_tls_option) = match driver {
            Driver::SqlServer => ("TrustServerCertificate=true", "Encrypt=disable"),
            Driver::MySql => ("ssl-mode=required", "ssl-mode=disabled"),
            Driver::Postgres => ("sslmode=require", "sslmode=disable"),
        };
        let name_mismatch_option = match driver {
            Driver::SqlServer => "HostNameInCertificate=NAME",
            Driver::MySql | Driver::Postgres => "sslmode=verify-ca to check only its issuer",
        };
        let (code, message, hint) = match self {
            Self::Unreachable(cause) => (
                DiagnosticCode::Unreachable,
                format!("cannot reach {driver} at {server}: {cause}"),
                get_unreachable_hint(settings, server).to_owned(),
            ),
            Self::NoEncryption => (
                DiagnosticCode::NoEncryption,
                format!("{driver} at {server} does not offer encryption"),
                format!(
                    "enable TLS on the server, or on a trusted network add {disable_tls_option}"
                ),
            ),
            Self::InvalidCertificate(cause) => (
                DiagnosticCode::UntrustedCertificate,
                format!(
                    "cannot verify the certificate of {server}: {}",
                    describe_certificate_error(&cause)
                ),
                match cause.contains("not valid for name") {
                    true => format!(
                        "connect by the name in the certificate, or add {name_mismatch_option}"
                    ),
                    false => format!(
                        "pass the issuer's certificate with --ca-file; to accept a self-signed \
                         certificate without verification, on a trusted network, use \
                         {skip_verification_option} and no CA file"
                    ),
                },
            ),
            Self::LoginRejected(cause) => (
                DiagnosticCode::LoginFailed,
                format!("{driver} at {server} rejected the login: {cause}"),
                match (&settings.password, &settings.access_token) {
                    (Some(_), _) => "check the user and password; in a URL, write % as %25",
                    (None, Some(_)) => "check that the access token has not expired",
                    (None, None) => "no password was given; set LASTROW_PASSWORD",
                }
                .to_owned(),
            ),
            Self::DatabaseUnavailable(cause) => (
                DiagnosticCode::UnknownDatabase,
                format!("cannot open the database on {server}: {cause}"),
                "check the database name, and that the login has permission to use it".to_owned(),
            ),
            Self::Transport(cause) => (
                DiagnosticCode::ConnectionFailed,
                format!("the connection to {server} failed: {cause}"),
                format!(
                    "check that {driver} is listening on that port; if the server lacks TLS 1.2 or \
                     modern ciphers, upgrade it, or on a trusted network add {disable_tls_option}"
                ),
            ),
        };
        Diagnostic::new(code, message).with_hint(hint)
    }
}

fn get_unreachable_hint(settings: &ConnectionSettings, server: &Endpoint) -> &'static str {
    match server {
        Endpoint::Instance { .. } => {
            "a named instance needs SQL Server Browser on UDP port 1434; or specify its TCP port"
        }
        Endpoint::Socket { .. } => "check the socket's path, and that the server is running",
        Endpoint::Tcp { .. } if settings.driver_is_assumed => {
            "check the host and port; if the server is MySQL, add Port=3306"
        }
        Endpoint::Tcp { .. } => {
            "check the host and port, and that the server accepts TCP connections from this machine"
        }
    }
}

/// Returns a readable form of `cause`. rustls reports the most common certificate errors only by
/// their variant names.
fn describe_certificate_error(cause: &str) -> &str {
    if cause.contains("UnknownIssuer") || cause.contains("BadSignature") {
        "it is self-signed, or its issuer is not a trusted CA"
    } else if cause.contains("CaUsedAsEndEntity") {
        "it is self-signed, and is a CA certificate instead of a server certificate"
    } else if cause.contains("UnsupportedCertVersion") {
        "it is not an X.509 version 3 certificate"
    } else {
        cause
    }
}

/// Returns the output of `login`, or a `timeout` error once the login timeout expires.
pub async fn await_login<T>(
    settings: &ConnectionSettings,
    server: &Endpoint,
    login: impl Future<Output = T>,
) -> Result<T> {
    let timeout = settings.login_timeout.unwrap_or(DEFAULT_LOGIN_TIMEOUT);
    let hint = "check the host, the port and any firewall; --timeout raises the limit";
    await_with_timeout(timeout, server, "a login", hint, login).await
}

/// Returns the result of `query`, or an error if it fails or the query timeout expires.
pub async fn await_query<T, E: Display>(
    settings: &ConnectionSettings,
    server: &Endpoint,
    query: impl Future<Output = std::result::Result<T, E>>,
) -> Result<T> {
    let timeout = settings.query_timeout.unwrap_or(DEFAULT_QUERY_TIMEOUT);
    let hint = "an open transaction may be holding a schema lock; --timeout raises the limit";
    let result = await_with_timeout(timeout, server, "a catalog query", hint, query).await?;
    result.map_err(|cause| build_query_error(server, cause))
}

/// Returns the error for a catalog query on `server` that failed or returned invalid rows.
pub fn build_query_error(server: &Endpoint, cause: impl Display) -> Diagnostic {
    let message = format!("cannot read the catalog of {server}: {cause}");
    Diagnostic::new(DiagnosticCode::CatalogQueryFailed, message)
}

/// Returns the output of `future`, or a `timeout` error. A zero `timeout` means no limit.
async fn await_with_timeout<T>(
    timeout: Duration,
    server: &Endpoint,
    request: &str,
    hint: &str,
    future: impl Future<Output = T>,
) -> Result<T> {
    if timeout.is_zero() {
        return Ok(future.await);
    }
    tokio::time::timeout(timeout, future).await.map_err(|_| {
        let message = format!("{server} did not respond to {request} within {timeout:?}");
        Diagnostic::new(DiagnosticCode::Timeout, message).with_hint(hint)
    })
}
