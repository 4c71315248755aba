//! Reads the catalog of MySQL and MariaDB from `information_schema`.

mod catalog;
mod session;

use super::collector::CatalogCollector;
use crate::catalog::{SourceKind, Table};
use crate::connection::ConnectionSettings;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::SourceDialect;
use crate::source::ReadResult;
use session::Session;

/// The databases that belong to the server.
const SYSTEM_DATABASES: [&str; 4] = ["information_schema", "mysql", "performance_schema", "sys"];

/// Selects the session's UTC offsets in January and July. Some zones equal UTC for half of the
/// year.
const UTC_OFFSETS_QUERY: &str = "SELECT \
    TIMESTAMPDIFF(MINUTE, '2025-01-01', FROM_UNIXTIME(1735689600)), \
    TIMESTAMPDIFF(MINUTE, '2025-07-01', FROM_UNIXTIME(1751328000))";

/// Connects to the server, and returns the tables of `settings.databases`.
pub async fn read_catalog(settings: &ConnectionSettings) -> Result<ReadResult> {
    let mut session = Session::open(settings).await?;
    let result = read_databases(&mut session, settings).await;
    session.close().await;
    result
}

async fn read_databases(
    session: &mut Session<'_>,
    settings: &ConnectionSettings,
) -> Result<ReadResult> {
    if settings.databases.is_empty() {
        return Err(build_no_database_error(session, settings).await?);
    }
    let mut collector = CatalogCollector::default();
    collector.record_utc_offsets(
        session
            .query_rows::<2>(UTC_OFFSETS_QUERY)
            .await?
            .as_flattened(),
    );
    let grants = session.read_grants().await?;
    let mut seen = Vec::new();
    for database in &settings.databases {
        let database = session.use_database(database).await?;
        if seen.contains(&database) {
            continue;
        }
        let tables = catalog::read_tables(session, &database).await?;
        let grant = format!(
            "GRANT SELECT ON {}.* TO the user",
            quote_identifier(&database)
        );
        for table in find_partly_visible_tables(session, &database, &tables, &grants).await? {
            let message = format!(
                "the login has only column-level privileges on {}, so other columns may be hidden",
                table.id
            );
            let hint = format!("to read every column: {grant}");
            collector
                .warnings
                .push(Diagnostic::new(DiagnosticCode::HiddenColumns, message).with_hint(hint));
        }
        collector.add_database(&settings.endpoint, &database, tables, &grant);
        seen.push(database);
    }
    collector.into_result(SourceKind::MySql)
}

/// Returns the tables that may have hidden columns. `information_schema` silently omits columns on
/// which the login has no privilege. That requires a column-level grant and no table-level grant,
/// in which case SHOW CREATE TABLE is denied.
async fn find_partly_visible_tables<'t>(
    session: &mut Session<'_>,
    database: &str,
    tables: &'t [Table],
    grants: &[String],
) -> Result<Vec<&'t Table>> {
    let column_grants = grants.iter().filter(|grant| grant.contains("`)"));
    let column_grants: Vec<_> = column_grants.map(|grant| grant.to_lowercase()).collect();
    let mut partly_visible_tables = Vec::new();
    for table in tables {
        let name = format!(
            "{}.{}",
            quote_identifier(database),
            quote_identifier(&table.id.name)
        );
        let on_clause = format!(" ON {name} TO ").to_lowercase();
        if column_grants.iter().any(|grant| grant.contains(&on_clause))
            && !session
                .can_execute(&format!("SHOW CREATE TABLE {name}"))
                .await?
        {
            partly_visible_tables.push(table);
        }
    }
    Ok(partly_visible_tables)
}

/// Returns the `no-database` error, with a hint that lists the databases visible to the login.
async fn build_no_database_error(
    session: &mut Session<'_>,
    settings: &ConnectionSettings,
) -> Result<Diagnostic> {
    const MAX_LISTED_DATABASES: usize = 20;
    let rows =
        session.query_rows::<1>("SELECT SCHEMA_NAME FROM information_schema.SCHEMATA ORDER BY 1");
    let names = rows.await?.into_iter().map(|[name]| name);
    let names: Vec<_> = names
        .filter(|name| !SYSTEM_DATABASES.contains(&name.as_str()))
        .collect();
    let visible = match names.len() {
        0 => "has no privileges on any database".to_owned(),
        1..=MAX_LISTED_DATABASES => format!("can access {}", names.join(", ")),
        count => format!(
            "can access {} and {} more",
            names[..MAX_LISTED_DATABASES].join(", "),
            count - MAX_LISTED_DATABASES
        ),
    };
    let message = format!("no database is specified for {}", settings.endpoint);
    let hint = format!("end the URL with /NAME, or use --database; this login {visible}");
    Ok(Diagnostic::new(DiagnosticCode::NoDatabase, message).with_hint(hint))
}

fn quote_identifier(name: &str) -> String {
    SourceDialect::from_kind(SourceKind::MySql).quote_identifier(name)
}
