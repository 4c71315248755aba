//! A connection to MySQL or MariaDB that returns query results as strings.

use mysql_async::prelude::Queryable;
use mysql_async::{
    ClientIdentity, Conn, DriverError, Error, IoError, OptsBuilder, Row, SslOpts, Value,
};
use secrecy::ExposeSecret;

use crate::connection::ConnectionSettings;
use crate::connection::endpoint::{
    ConnectError, Endpoint, await_login, await_query, build_query_error,
};
use crate::connection::tls::{Encryption, TlsSettings, Verification};
use crate::diagnostic::Result;

/// Overrides the server defaults that would truncate a result or change identifier quoting.
const SESSION_SETUP_SQL: &str = "SET SESSION sql_select_limit = 18446744073709551615, \
    sql_big_selects = 1, sql_mode = '', sql_quote_show_create = 1, character_set_results = utf8mb4";

/// ER_DBACCESS_DENIED_ERROR, ER_BAD_DB_ERROR and ER_WRONG_DB_NAME.
const DATABASE_ERRORS: [u16; 3] = [1044, 1049, 1102];
/// ER_TABLEACCESS_DENIED_ERROR and ER_COLUMNACCESS_DENIED_ERROR.
const ACCESS_DENIED_ERRORS: [u16; 2] = [1142, 1143];
/// ER_NONEXISTING_GRANT and ER_OPTION_PREVENTS_STATEMENT, as under `--skip-grant-tables`.
const NO_GRANTS_ERRORS: [u16; 2] = [1141, 1290];

/// An authenticated connection.
pub struct Session<'s> {
    connection: Conn,
    settings: &'s ConnectionSettings,
}

impl<'s> Session<'s> {
    /// Returns a session that is logged in. If TLS is preferred and the server does not support it,
    /// retries without TLS.
    pub async fn open(settings: &'s ConnectionSettings) -> Result<Self> {
        let server = &settings.endpoint;
        let (encryption, verification) = settings.tls.resolve_policy(server);
        let base_options = build_options(settings);
        let tls = match encryption {
            Encryption::Off => None,
            _ => Some(build_tls_options(&settings.tls, verification)?),
        };
        let login = async {
            match Conn::new(base_options.clone().ssl_opts(tls))
                .await
                .map_err(classify_error)
            {
                Err(ConnectError::NoEncryption) if encryption == Encryption::Preferred => {
                    Conn::new(base_options).await.map_err(classify_error)
                }
                result => result,
            }
        };
        let connection = await_login(settings, server, login).await?;
        let mut session = Self {
            connection: connection.map_err(|failure| failure.into_diagnostic(settings, server))?,
            settings,
        };
        session.query_rows::<0>(SESSION_SETUP_SQL).await?;
        Ok(session)
    }

    /// Returns the rows of `sql` as `N` strings each, with NULL as an empty string.
    pub async fn query_rows<const N: usize>(&mut self, sql: &str) -> Result<Vec<[String; N]>> {
        let rows = self.try_query(sql, &[]).await?;
        self.validate_row_widths(rows.unwrap_or_default())
    }

    /// Returns the GRANT statements of this login and of its active roles.
    pub async fn read_grants(&mut self) -> Result<Vec<String>> {
        let rows = self.try_query("SHOW GRANTS", &NO_GRANTS_ERRORS).await?;
        Ok(self
            .validate_row_widths::<1>(rows.unwrap_or_default())?
            .concat())
    }

    /// Returns the unwrapped `rows`, or an error if any is `None` because it did not have `N`
    /// values.
    fn validate_row_widths<const N: usize>(
        &self,
        rows: Vec<Option<[String; N]>>,
    ) -> Result<Vec<[String; N]>> {
        let rows: Option<_> = rows.into_iter().collect();
        rows.ok_or_else(|| {
            build_query_error(
                &self.settings.endpoint,
                format!("a row has an unexpected column count, expected {N}"),
            )
        })
    }

    /// Executes `sql`, and returns false if the server denies access to a table or column.
    pub async fn can_execute(&mut self, sql: &str) -> Result<bool> {
        Ok(self
            .try_query::<0>(sql, &ACCESS_DENIED_ERRORS)
            .await?
            .is_ok())
    }

    /// Makes `database` the current database, and returns its name in the server's letter case.
    pub async fn use_database(&mut self, database: &str) -> Result<String> {
        let sql = format!("USE {}", super::quote_identifier(database));
        if let Err(cause) = self.try_query::<0>(&sql, &DATABASE_ERRORS).await? {
            return Err(ConnectError::DatabaseUnavailable(cause)
                .into_diagnostic(self.settings, &self.settings.endpoint));
        }
        let name = self.query_rows("SELECT DATABASE()").await?.pop();
        Ok(name.map_or_else(|| database.to_owned(), |[name]| name))
    }

    /// Disconnects cleanly, so that the server does not log an aborted connection.
    pub async fn close(self) {
        let server = &self.settings.endpoint;
        let _ = await_login(self.settings, server, self.connection.disconnect()).await;
    }

    /// Returns the rows of `sql`, or the server's message as the inner error if its error code is
    /// in `expected_codes`.
    async fn try_query<const N: usize>(
        &mut self,
        sql: &str,
        expected_codes: &[u16],
    ) -> Result<std::result::Result<Vec<Option<[String; N]>>, String>> {
        let response = async {
            match self.connection.query_map(sql, convert_row).await {
                Ok(rows) => Ok(Ok(rows)),
                Err(Error::Server(e)) if expected_codes.contains(&e.code) => Ok(Err(e.message)),
                Err(Error::Server(e)) => Err(e.message),
                Err(other) => Err(other.to_string()),
            }
        };
        await_query(self.settings, &self.settings.endpoint, response).await
    }
}

/// Returns the values of `row` as strings, or `None` if it does not have `N` values.
fn convert_row<const N: usize>(row: Row) -> Option<[String; N]> {
    let values: [Value; N] = row.unwrap().try_into().ok()?;
    Some(values.map(|value| match value {
        Value::Bytes(bytes) => String::from_utf8_lossy_owned(bytes),
        _ => String::new(),
    }))
}

fn build_options(settings: &ConnectionSettings) -> OptsBuilder {
    let program = settings.application_name.as_deref().unwrap_or("lastrow");
    let options = OptsBuilder::default()
        .user(settings.user.as_deref())
        .pass(settings.password.as_ref().map(ExposeSecret::expose_secret))
        .connect_attribute("program_name", program)
        .enable_cleartext_plugin(settings.allow_cleartext_password)
        // Otherwise the driver reconnects through the socket path that the server reports.
        .prefer_socket(false);
    match &settings.endpoint {
        Endpoint::Socket { path, .. } => options.socket(Some(path)),
        Endpoint::Tcp { host, port } => options.ip_or_hostname(host).tcp_port(*port),
        Endpoint::Instance { host, .. } => options.ip_or_hostname(host),
    }
}

fn build_tls_options(tls: &TlsSettings, verification: Verification) -> Result<SslOpts> {
    // Load the files here so that an error includes the file name.
    tls.load_client_identity()?;
    let identity = (tls.client_identity.clone())
        .map(|(certificate, key)| ClientIdentity::new(certificate.into(), key.into()));
    let options = SslOpts::default().with_client_identity(identity);
    if verification == Verification::Skipped {
        return Ok(options.with_danger_accept_invalid_certs(true));
    }
    let authorities = tls
        .load_ca_certificates()?
        .into_iter()
        .map(|der| der.to_vec().into());
    let options = options
        .with_root_certs(authorities.collect())
        .with_disable_built_in_roots(tls.ca_file.is_some());
    Ok(match verification {
        // The driver ignores a host name mismatch only if the error text contains
        // "NotValidForName", which rustls no longer prints. rustls does print the expected host
        // name, and only for this error, so the override puts that string in the text.
        Verification::Issuer => options
            .with_danger_skip_domain_validation(true)
            .with_danger_tls_hostname_override(Some("NotValidForName")),
        _ => options,
    })
}

fn classify_error(error: Error) -> ConnectError {
    match error {
        Error::Io(IoError::Io(cause)) => ConnectError::from_io(&cause),
        Error::Server(cause) => ConnectError::LoginRejected(cause.message),
        Error::Driver(DriverError::NoClientSslFlagFromServer) => ConnectError::NoEncryption,
        Error::Driver(DriverError::CleartextPluginDisabled) => ConnectError::LoginRejected(
            "the server requires a cleartext password; add enable-cleartext-plugin=true to allow it".into(),
        ),
        Error::Driver(DriverError::UnknownAuthPlugin { name }) => ConnectError::LoginRejected(format!(
            "the server requires the unsupported authentication plugin {name}"
        )),
        Error::Driver(cause) => ConnectError::Transport(cause.to_string()),
        other => ConnectError::Transport(other.to_string()),
    }
}
