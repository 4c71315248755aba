//! Reads the existing objects of a PostgreSQL, Greenplum or HAWQ warehouse.
//!
//! HAWQ is derived from PostgreSQL 8.2, so the queries use only that version's syntax and catalog.

use std::collections::{BTreeMap, HashMap};
use std::error::Error as _;

use secrecy::ExposeSecret;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Error, NoTls, SimpleQueryMessage, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::block_on;
use crate::connection::endpoint::{ConnectError, Endpoint, await_login, await_query};
use crate::connection::tls::Encryption;
use crate::connection::{ConnectionSettings, Driver, LiveOptions, build_invalid_error};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};

/// A warehouse's catalog, with its `public.metadata`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warehouse {
    /// The result of `version()`.
    pub version: String,
    /// The rows of `public.metadata`, sorted.
    pub metadata: Vec<MetadataRow>,
    /// Every relation outside the system schemas, sorted by schema and name.
    pub relations: Vec<Relation>,
}

/// A row of `public.metadata` as stored, with NULL as an empty string.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MetadataRow {
    /// The `schemaname` column.
    pub schema: String,
    /// The `tablename` column.
    pub table: String,
    /// The `key` column: the comma-separated key column names.
    pub key: String,
}

/// A table, view, sequence, index or composite type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Relation {
    /// The name of the schema.
    pub schema: String,
    /// The unqualified name.
    pub name: String,
    /// Whether it is a table, including a partitioned, foreign or external table.
    pub is_table: bool,
    /// The relation's comment, if it is not empty.
    pub comment: Option<String>,
    /// The columns of a table or view. Empty for other relations.
    pub columns: Vec<RelationColumn>,
    /// The key columns of each valid, non-partial B-tree index, up to its first expression.
    pub indexes: Vec<Vec<String>>,
    /// The columns that have a single-column unique index in `indexes`.
    pub unique_columns: Vec<String>,
}

/// A column of a warehouse table or view.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RelationColumn {
    /// The column name.
    pub name: String,
    /// The type as `format_type` returns it.
    pub sql_type: String,
    /// Whether the column has a `NOT NULL` constraint.
    pub not_null: bool,
    /// The column's comment, if it is not empty.
    pub comment: Option<String>,
}

/// With only `pg_catalog` in `search_path`, `format_type` qualifies every user-defined type.
const BEGIN_SQL: &str = "BEGIN READ ONLY; SET LOCAL search_path = pg_catalog; SELECT version()";

const RELATIONS_QUERY: &str = "
    SELECT c.oid, n.nspname, c.relname, c.relkind IN ('r', 'p', 'f'), d.description
    FROM pg_class AS c
    JOIN pg_namespace AS n ON n.oid = c.relnamespace
    LEFT JOIN pg_description AS d
      ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0
    WHERE n.nspname !~ '^pg_'
      AND n.nspname NOT IN ('information_schema', 'gp_toolkit', 'hawq_toolkit')";

const COLUMNS_QUERY: &str = "
    SELECT a.attrelid, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull,
           d.description
    FROM pg_attribute AS a
    JOIN pg_class AS c ON c.oid = a.attrelid
    LEFT JOIN pg_description AS d
      ON d.objoid = a.attrelid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attrelid, a.attnum";

/// `indclass` has one entry per key column, whereas `indkey` also lists INCLUDE columns.
const INDEXES_QUERY: &str = "
    SELECT i.indrelid, i.indkey, i.indclass, i.indisunique
    FROM pg_index AS i
    JOIN pg_class AS c ON c.oid = i.indexrelid
    JOIN pg_am AS m ON m.oid = c.relam
    WHERE m.amname = 'btree' AND i.indisvalid AND i.indpred IS NULL
    ORDER BY c.relname";

const METADATA_QUERY: &str = r#"SELECT schemaname, tablename, "key" FROM public.metadata"#;

/// Returns the catalog and `public.metadata`, read in one read-only transaction. This call blocks.
pub fn read_warehouse(connection: &str, options: &LiveOptions) -> Result<Warehouse> {
    let settings = ConnectionSettings::new(connection, Some(Driver::Postgres), options)?;
    if settings.driver != Driver::Postgres {
        return Err(build_invalid_error(format!(
            "the warehouse connection string is for {}, expected PostgreSQL, Greenplum or HAWQ",
            settings.driver
        ))
        .with_hint("write postgres://user@host/database"));
    }
    if settings.databases.len() > 1 {
        return Err(build_invalid_error(format!(
            "{} warehouse databases are specified, expected one",
            settings.databases.len()
        )));
    }
    block_on(async { Session::open(&settings).await?.read_catalog().await })
}

struct Session<'s> {
    client: Client,
    settings: &'s ConnectionSettings,
}

impl<'s> Session<'s> {
    async fn open(settings: &'s ConnectionSettings) -> Result<Self> {
        let server = &settings.endpoint;
        let (encryption, verification) = settings.tls.resolve_policy(server);
        let config = build_config(settings, encryption);
        let client = if encryption == Encryption::Off {
            await_login(settings, server, connect_client(config, NoTls)).await?
        } else {
            let tls = MakeRustlsConnect::new(settings.tls.build_client_config(verification)?);
            await_login(settings, server, connect_client(config, tls)).await?
        };
        let client =
            client.map_err(|error| classify_error(&error).into_diagnostic(settings, server))?;
        Ok(Self { client, settings })
    }

    /// Returns the rows of `sql` as `N` strings each, with NULL as an empty string.
    async fn query_rows<const N: usize>(&self, sql: &str) -> Result<Vec<[String; N]>> {
        let response = async {
            self.client
                .simple_query(sql)
                .await
                .map_err(|e| format_error(&e))
        };
        let messages = await_query(self.settings, &self.settings.endpoint, response).await?;
        let parse_row = |message| match message {
            SimpleQueryMessage::Row(row) => Some(std::array::from_fn(|index| {
                row.try_get(index)
                    .ok()
                    .flatten()
                    .unwrap_or_default()
                    .to_owned()
            })),
            _ => None,
        };
        Ok(messages.into_iter().filter_map(parse_row).collect())
    }

    async fn read_catalog(&self) -> Result<Warehouse> {
        let version = self.query_rows::<1>(BEGIN_SQL).await?.concat().concat();
        let relations = self.read_relations().await?;
        if !relations
            .iter()
            .any(|r| r.schema == "public" && r.name == "metadata")
        {
            let message = format!(
                "the database on {} has no public.metadata",
                self.settings.endpoint
            );
            return Err(
                Diagnostic::new(DiagnosticCode::NoMetadata, message).with_hint(
                    "check the database name; public.metadata lists each history table with its key, \
                 in the columns schemaname, tablename and key",
                ),
            );
        }
        let rows = self.query_rows(METADATA_QUERY).await?.into_iter();
        let mut metadata: Vec<_> = rows
            .map(|[schema, table, key]| MetadataRow { schema, table, key })
            .collect();
        metadata.sort();
        Ok(Warehouse {
            version,
            metadata,
            relations,
        })
    }

    async fn read_relations(&self) -> Result<Vec<Relation>> {
        let parse_comment = |text: String| (!text.is_empty()).then_some(text);
        let mut relations = BTreeMap::new();
        for [oid, schema, name, is_table, description] in self.query_rows(RELATIONS_QUERY).await? {
            let relation = Relation {
                schema,
                name,
                is_table: is_table == "t",
                comment: parse_comment(description),
                columns: Vec::new(),
                indexes: Vec::new(),
                unique_columns: Vec::new(),
            };
            relations.insert(oid, relation);
        }
        let mut names = HashMap::new();
        for [oid, number, name, sql_type, not_null, description] in
            self.query_rows(COLUMNS_QUERY).await?
        {
            if let Some(relation) = relations.get_mut(&oid) {
                names.insert((oid, number), name.clone());
                relation.columns.push(RelationColumn {
                    name,
                    sql_type,
                    not_null: not_null == "t",
                    comment: parse_comment(description),
                });
            }
        }
        for [oid, numbers, classes, is_unique] in self.query_rows(INDEXES_QUERY).await? {
            let key_column_count = classes.split(' ').count();
            let key = numbers.split(' ').take(key_column_count);
            let find_name = |number: &str| names.get(&(oid.clone(), number.to_owned())).cloned();
            let columns: Vec<_> = key.map_while(find_name).collect();
            if let Some(relation) = relations.get_mut(&oid).filter(|_| !columns.is_empty()) {
                if is_unique == "t" && key_column_count == 1 {
                    relation.unique_columns.extend(columns.clone());
                }
                relation.indexes.push(columns);
            }
        }
        let mut relations: Vec<_> = relations.into_values().collect();
        relations.sort_by(|a, b| (&a.schema, &a.name).cmp(&(&b.schema, &b.name)));
        Ok(relations)
    }
}

async fn connect_client(
    config: Config,
    tls: impl MakeTlsConnect<Socket, Stream: Send + 'static>,
) -> std::result::Result<Client, Error> {
    let (client, connection) = config.connect(tls).await?;
    tokio::spawn(connection);
    Ok(client)
}

fn build_config(settings: &ConnectionSettings, encryption: Encryption) -> Config {
    let mut config = Config::new();
    match &settings.endpoint {
        Endpoint::Tcp { host, port } | Endpoint::Socket { path: host, port } => {
            config.host(host).port(*port)
        }
        Endpoint::Instance { host, .. } => config.host(host),
    };
    config.ssl_mode(match encryption {
        Encryption::Off => SslMode::Disable,
        Encryption::Preferred => SslMode::Prefer,
        Encryption::Required | Encryption::Strict => SslMode::Require,
    });
    if let Some(user) = &settings.user {
        config.user(user);
    }
    if let Some(password) = &settings.password {
        config.password(password.expose_secret());
    }
    if let Some(database) = settings.databases.first() {
        config.dbname(database);
    }
    // Sent only if the user set it, because PostgreSQL 8.2 has no `application_name`.
    if let Some(name) = &settings.application_name {
        config.application_name(name);
    }
    if let Some(options) = &settings.server_options {
        config.options(options);
    }
    config
}

fn classify_error(error: &Error) -> ConnectError {
    let cause = format_error(error);
    match (error.code(), error.source().and_then(|e| e.downcast_ref())) {
        (Some(&SqlState::INVALID_CATALOG_NAME), _) => ConnectError::DatabaseUnavailable(cause),
        (Some(_), _) => ConnectError::LoginRejected(cause),
        (_, Some(io)) => ConnectError::from_io(io),
        // tokio-postgres distinguishes these errors only by their message.
        _ if cause.contains("does not support TLS") => ConnectError::NoEncryption,
        _ if cause.contains("password missing") => {
            ConnectError::LoginRejected("the server requires a password".into())
        }
        _ => ConnectError::Transport(cause),
    }
}

fn format_error(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(server), _) => server.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
