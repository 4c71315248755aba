//! Tests against the server in `LASTROW_TEST_SQLSERVER_URL`, given as
//! `sqlserver://user:password@host:port`.

use lastrow::source::ReadResult;
use lastrow::source::live;
use tiberius::{AuthMethod, Client, Config, EncryptionLevel};
use tokio_util::compat::TokioAsyncWriteCompatExt;

use super::recording;
use crate::live::build_database_options;
use crate::support::get_repository_path;

const DATABASE: &str = "lastrow_test";

/// Recreates the database `lastrow_test` from `script`, and returns its catalog. If
/// `LASTROW_TEST_RECORD` is set, also saves the server's responses for replay.
pub fn create_and_read_database(url: &str, script: &str) -> ReadResult {
    let server = url
        .split_once("://")
        .map(|(_, rest)| rest.split(['/', '?']).next().unwrap());
    let (login, address) = server
        .and_then(|s| s.rsplit_once('@'))
        .expect("a URL with a login");
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime
        .block_on(create_database(login, address, script))
        .unwrap();
    if std::env::var_os("LASTROW_TEST_RECORD").is_some() {
        let (port, recorded) = recording::start_recording_proxy(address.to_owned());
        let proxy_url = format!("sqlserver://{login}@127.0.0.1:{port}/{DATABASE}?encrypt=disable");
        crate::live::read_catalog(&proxy_url).unwrap();
        std::fs::write(
            get_repository_path(recording::PATH),
            recorded.join().unwrap().unwrap(),
        )
        .unwrap();
    }
    live::read_catalog(url, &build_database_options(&[DATABASE])).unwrap()
}

async fn create_database(login: &str, address: &str, script: &str) -> tiberius::Result<()> {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let password = percent_encoding::percent_decode_str(password).decode_utf8_lossy();
    let mut config = Config::new();
    config.authentication(AuthMethod::sql_server(user, password));
    config.encryption(EncryptionLevel::Required);
    config.trust_cert();
    let stream = tokio::net::TcpStream::connect(address).await?;
    let mut client = Client::connect(config, stream.compat_write()).await?;
    let setup_statements = ["DROP DATABASE IF EXISTS", "CREATE DATABASE", "USE"]
        .map(|text| format!("{text} {DATABASE}"));
    for batch in setup_statements
        .iter()
        .map(String::as_str)
        .chain(script.split_terminator("\nGO\n"))
    {
        client.simple_query(batch).await?.into_results().await?;
    }
    Ok(())
}
