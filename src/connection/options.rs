//! The options of a connection that are not in its connection string.

use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;

/// Connection options from flags, the config file and the environment.
#[derive(Debug, Clone, Default)]
pub struct LiveOptions {
    /// The password to use if the connection string has none.
    pub password: Option<SecretString>,
    /// A Microsoft Entra token for SQL Server, used if the login has no password.
    pub access_token: Option<SecretString>,
    /// A PEM file of trusted CA certificates. Setting it always enables certificate verification.
    pub ca_file: Option<PathBuf>,
    /// The timeout of a login or a query. Zero means no limit.
    pub timeout: Option<Duration>,
    /// The databases to read. They override the database in the connection string.
    pub databases: Vec<String>,
}

impl LiveOptions {
    /// Returns default options with the secrets in `LASTROW_PASSWORD` and `LASTROW_ACCESS_TOKEN`.
    pub fn from_env() -> Self {
        let read_secret = |name| {
            let value = std::env::var(name).ok()?;
            (!value.is_empty()).then(|| value.into())
        };
        Self {
            password: read_secret("LASTROW_PASSWORD"),
            access_token: read_secret("LASTROW_ACCESS_TOKEN"),
            ..Self::default()
        }
    }
}
