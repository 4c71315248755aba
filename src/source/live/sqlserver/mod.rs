//! Reads the catalog of SQL Server and Azure SQL from the `sys` views.

mod catalog;
mod session;

use super::collector::CatalogCollector;
use crate::catalog::SourceKind;
use crate::connection::ConnectionSettings;
use crate::diagnostic::Result;
use crate::source::ReadResult;
use session::Session;

const REQUIRED_GRANT: &str = "GRANT VIEW DEFINITION TO the user, in that database";

const UTC_OFFSET_QUERY: &str = "SELECT DATEPART(TZOFFSET, SYSDATETIMEOFFSET())";

/// Returns the tables of `settings.databases`, or of the login's default database if it is empty.
pub async fn read_catalog(settings: &ConnectionSettings) -> Result<ReadResult> {
    let mut databases: Vec<_> = settings
        .databases
        .iter()
        .map(|name| Some(name.as_str()))
        .collect();
    if databases.is_empty() {
        databases.push(None); // The login's default database.
    }
    let mut collector = CatalogCollector::default();
    let mut seen = Vec::new();
    // Azure SQL does not support USE, so each database requires a separate login.
    for database in databases {
        let mut session = Session::open(settings, database).await?;
        let database = catalog::Database::read_current(&mut session).await?;
        if !seen.contains(&database.name) {
            collector.record_utc_offsets(
                session
                    .query_rows::<1>(UTC_OFFSET_QUERY)
                    .await?
                    .as_flattened(),
            );
            let tables = database.read_tables(&mut session).await?;
            collector.add_database(&settings.endpoint, &database.name, tables, REQUIRED_GRANT);
            seen.push(database.name);
        }
    }
    collector.into_result(SourceKind::SqlServer)
}
