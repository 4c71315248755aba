//! Reads the catalog of a running server with a fixed number of read-only queries.
//!
//! ```text
//!  text ──connection──▶ ConnectionSettings ──mysql, sqlserver──▶ ReadResult
//!                                         └─warehouse─────────▶ Warehouse
//! ```

mod collector;
mod mysql;
mod sqlserver;
pub mod warehouse;

pub use secrecy::SecretString;

pub use crate::connection::LiveOptions;

use super::ReadResult;
use crate::connection::{ConnectionSettings, Driver};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};

/// Returns the tables of a SQL Server, MySQL or MariaDB server. This call blocks.
pub fn read_catalog(connection: &str, options: &LiveOptions) -> Result<ReadResult> {
    let settings = ConnectionSettings::new(connection, None, options)?;
    match settings.driver {
        Driver::SqlServer => block_on(sqlserver::read_catalog(&settings)),
        Driver::MySql => block_on(mysql::read_catalog(&settings)),
        Driver::Postgres => Err(crate::connection::build_invalid_error(
            "PostgreSQL is not a source",
        )
        .with_hint(
            "sources are SQL Server and MySQL; `lastrow views` reads a PostgreSQL warehouse",
        )),
    }
}

/// Returns the result of `future`. It runs on a new thread, because the calling thread may already
/// be inside a Tokio runtime.
fn block_on<T: Send>(future: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let build_error = |cause: &dyn std::fmt::Display| {
        Diagnostic::new(
            DiagnosticCode::ConnectionFailed,
            format!("the database driver failed: {cause}"),
        )
    };
    let run = || {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().build().map_err(|e| build_error(&e))?;
        let result = runtime.block_on(future);
        // Dropping the runtime would wait for a DNS lookup that has already timed out.
        runtime.shutdown_background();
        result
    };
    std::thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|_| {
        Err(build_error(
            &"it panicked while processing the server's response",
        ))
    })
}
