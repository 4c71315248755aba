//! The server address, user and TLS mode of a connection string, without its secrets.

use std::path::PathBuf;

use super::endpoint::Endpoint;
use super::tls::{Encryption, Verification};
use super::{ConnectionSettings, LiveOptions};
use crate::diagnostic::Result;

/// The parameters that an external client needs to connect to the same server with the same TLS
/// mode.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ServerAddress {
    /// A host name, `host\instance`, or a socket path.
    pub host: String,
    /// `None` for a socket, and for a named instance without an explicit port.
    pub port: Option<u16>,
    /// The login name, if the connection string has one.
    pub user: Option<String>,
    /// `disabled`, `preferred`, `required`, `verify_ca`, `verify_identity` or `strict`. `None` if
    /// no TLS option is set, so that the default for the host applies.
    pub tls: Option<&'static str>,
    /// The PEM file of trusted CA certificates.
    pub ca_file: Option<PathBuf>,
}

impl ServerAddress {
    /// Returns the address that `connection` and `options` specify.
    pub fn from_connection_string(connection: &str, options: &LiveOptions) -> Result<Self> {
        let ConnectionSettings {
            endpoint,
            user,
            tls,
            ..
        } = ConnectionSettings::new(connection, None, options)?;
        let is_explicit =
            tls.encryption.is_some() || tls.verification.is_some() || tls.ca_file.is_some();
        let mode = match tls.resolve_policy(&endpoint) {
            (Encryption::Off, _) => "disabled",
            (Encryption::Strict, _) => "strict",
            (_, Verification::Full) => "verify_identity",
            (_, Verification::Issuer) => "verify_ca",
            (Encryption::Required, _) => "required",
            (Encryption::Preferred, _) => "preferred",
        };
        let (host, port) = match endpoint {
            Endpoint::Tcp { host, port } => (host, Some(port)),
            Endpoint::Instance { host, name } => (format!("{host}\\{name}"), None),
            Endpoint::Socket { path, .. } => (path, None),
        };
        Ok(Self {
            host,
            port,
            user,
            tls: is_explicit.then_some(mode),
            ca_file: tls.ca_file,
        })
    }
}
