//! Reads the catalog of a PostgreSQL warehouse.

use lastrow::source::live::LiveOptions;
use lastrow::source::live::warehouse::{self, MetadataRow, RelationColumn, Warehouse};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::live::certificates::CertificateAuthority;
use crate::live::{assert_error, build_ca_options};
use crate::support::run_engine_sql;

const CREATE_METADATA_SQL: &str =
    "CREATE TABLE metadata (schemaname text, tablename text, key text);";

/// A temporary database, which is dropped with this value.
struct TestDatabase {
    name: String,
    port: u16,
}

impl TestDatabase {
    fn new(name: &str, script: &str) -> Self {
        let name = format!("live_{name}");
        let sql = format!(
            "DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name};\n\\c {name}\n{script} SHOW port;"
        );
        let port = run_engine_sql("postgres", &[], &sql)
            .expect_success()
            .trim()
            .parse()
            .unwrap();
        Self { name, port }
    }

    fn build_url(&self) -> String {
        format!(
            "postgres://postgres:s3cret@127.0.0.1:{}/{}",
            self.port, self.name
        )
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        run_engine_sql(
            "postgres",
            &[],
            &format!("DROP DATABASE {} WITH (FORCE)", self.name),
        );
    }
}

fn read_warehouse(url: &str) -> lastrow::Result<Warehouse> {
    warehouse::read_warehouse(url, &LiveOptions::default())
}

#[test]
#[ignore = "needs postgres"]
fn reads_relations_and_metadata_on_postgres() {
    let script = r#"
        INSERT INTO metadata VALUES ('Sales', 'Order', 'OrderID, Line'), ('A', 'b', NULL);
        CREATE SCHEMA sales;
        CREATE TYPE mood AS ENUM ('good');
        CREATE TABLE sales."Order" (
          update_version bigint NOT NULL, gone int, "order id" numeric(9, 2), mood mood
        );
        ALTER TABLE sales."Order" DROP COLUMN gone;
        COMMENT ON TABLE sales."Order" IS 'All orders';
        COMMENT ON COLUMN sales."Order"."order id" IS 'Größe';
        CREATE INDEX a ON sales."Order" ("order id", update_version DESC) INCLUDE (mood);
        CREATE INDEX b ON sales."Order" (mood, (update_version + 1), "order id");
        CREATE INDEX hashed ON sales."Order" USING hash (mood);
        CREATE INDEX partial ON sales."Order" (mood) WHERE update_version > 0;
        CREATE VIEW sales.latest AS SELECT mood FROM sales."Order";
        CREATE TABLE sales.parted (a int) PARTITION BY RANGE (a);
        CREATE TABLE sales.parted_0 PARTITION OF sales.parted DEFAULT;
        CREATE INDEX unfinished ON ONLY sales.parted (a);"#;
    let database = TestDatabase::new("catalog", &[CREATE_METADATA_SQL, script].concat());
    let warehouse = read_warehouse(&database.build_url()).unwrap();
    assert!(warehouse.version.starts_with("PostgreSQL"));
    let row = |[schema, table, key]: [&str; 3]| MetadataRow {
        schema: schema.into(),
        table: table.into(),
        key: key.into(),
    };
    assert_eq!(
        warehouse.metadata,
        [["A", "b", ""], ["Sales", "Order", "OrderID, Line"]].map(row)
    );

    let names = |tables: bool| -> Vec<_> {
        let relations = warehouse.relations.iter().filter(|r| r.is_table == tables);
        relations.map(|relation| relation.name.as_str()).collect()
    };
    assert_eq!(names(true), ["metadata", "Order", "parted", "parted_0"]);
    assert_eq!(
        names(false),
        ["a", "b", "hashed", "latest", "partial", "unfinished"]
    );

    let relation = |name| warehouse.relations.iter().find(|r| r.name == name).unwrap();
    let column = |name: &str, sql_type: &str, not_null, comment: Option<&str>| RelationColumn {
        name: name.into(),
        sql_type: sql_type.into(),
        not_null,
        comment: comment.map(Into::into),
    };
    let order = relation("Order");
    assert_eq!(order.comment.as_deref(), Some("All orders"));
    assert_eq!(
        order.columns,
        [
            column("update_version", "bigint", true, None),
            column("order id", "numeric(9,2)", false, Some("Größe")),
            column("mood", "public.mood", false, None),
        ]
    );
    assert_eq!(
        order.indexes,
        [vec!["order id", "update_version"], vec!["mood"]]
    );
    assert_eq!(relation("latest").columns, order.columns[2..]);
    assert!(relation("parted").indexes.is_empty());
}

#[test]
#[ignore = "needs postgres"]
fn reports_missing_metadata_database_user_and_tls_on_postgres() {
    let database = TestDatabase::new("bare", "");
    let url = database.build_url();
    assert_error(read_warehouse(&url), "no-metadata", &["public.metadata"]);
    assert_error(
        read_warehouse(&format!("{url}_not")),
        "unknown-database",
        &["live_bare_not"],
    );
    assert_error(
        read_warehouse(&url.replace("//postgres", "//nobody")),
        "login-failed",
        &["nobody"],
    );
    assert_error(
        read_warehouse(&format!("{url}?sslmode=require")),
        "no-encryption",
        &["sslmode=disable"],
    );

    let database = TestDatabase::new("other", "CREATE TABLE metadata (a int);");
    assert_error(
        read_warehouse(&database.build_url()),
        "catalog-query-failed",
        &["schemaname"],
    );
}

#[test]
#[ignore = "needs postgres"]
fn verifies_certificate_according_to_sslmode_on_postgres() {
    let database = TestDatabase::new("tls", CREATE_METADATA_SQL);
    let authority = CertificateAuthority::new();
    let port = start_tls_proxy(database.port, &authority);
    let read = |host: &str, mode: &str, options: &LiveOptions| {
        warehouse::read_warehouse(
            &format!("postgres://postgres@{host}:{port}/live_tls?sslmode={mode}"),
            options,
        )
    };
    let (system, trusted) = (
        LiveOptions::default(),
        build_ca_options(authority.get_certificate_path()),
    );
    read("127.0.0.1", "require", &system).unwrap();
    read("127.0.0.1", "verify-ca", &trusted).unwrap();
    read("localhost", "verify-full", &trusted).unwrap();
    assert_error(
        read("localhost", "verify-ca", &system),
        "untrusted-certificate",
        &["--ca-file"],
    );
    assert_error(
        read("127.0.0.1", "verify-full", &trusted),
        "untrusted-certificate",
        &["name"],
    );
}

/// Starts a proxy that terminates TLS for `localhost` and forwards to `server_port`. Returns its
/// port.
fn start_tls_proxy(server_port: u16, authority: &CertificateAuthority) -> u16 {
    let acceptor = tokio_rustls::TlsAcceptor::from(authority.build_server_config("localhost"));
    let (listener, port) = crate::live::transport::bind_free_port();
    listener.set_nonblocking(true).unwrap();
    let proxy = async move {
        let listener = TcpListener::from_std(listener).unwrap();
        while let Ok((mut client, _)) = listener.accept().await {
            let acceptor = acceptor.clone();
            tokio::spawn(async move {
                let _ssl_request = client.read_u64().await?;
                client.write_u8(b'S').await?;
                let mut client = acceptor.accept(client).await?;
                let mut server = TcpStream::connect(("127.0.0.1", server_port)).await?;
                tokio::io::copy_bidirectional(&mut client, &mut server).await
            });
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()
        .unwrap();
    std::thread::spawn(move || runtime.block_on(proxy));
    port
}
