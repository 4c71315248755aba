//! Tests connection errors that occur before login, for each protocol.

use std::io::Write;
use std::net::TcpListener;
use std::time::{Duration, Instant};

use lastrow::source::live::{self, LiveOptions, warehouse};

use crate::live::{assert_error, build_ca_options, read_catalog};

const SCHEMES: [&str; 3] = ["sqlserver", "mysql", "postgres"];

/// Returns a listener on a free loopback port, and the port number.
pub fn bind_free_port() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn read_with_scheme(scheme: &str, port: u16, options: &LiveOptions) -> lastrow::Result<()> {
    let url = format!("{scheme}://etl:s3cret@127.0.0.1:{port}/shop");
    match scheme {
        "postgres" => warehouse::read_warehouse(&url, options).map(drop),
        _ => live::read_catalog(&url, options).map(drop),
    }
}

#[test]
fn reports_address_of_closed_port() {
    for scheme in SCHEMES {
        let (_, port) = bind_free_port();
        let result = read_with_scheme(scheme, port, &LiveOptions::default());
        assert_error(
            result,
            "unreachable",
            &[&format!("127.0.0.1:{port}"), "refused"],
        );
    }
}

#[cfg(unix)]
#[test]
fn reports_path_of_missing_socket() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().to_str().unwrap();
    let result = warehouse::read_warehouse(
        &format!("postgres:///dw?host={path}"),
        &LiveOptions::default(),
    );
    assert_error(result, "unreachable", &[path]);
}

#[test]
fn unresponsive_server_times_out() {
    let options = LiveOptions {
        timeout: Some(Duration::from_millis(200)),
        ..LiveOptions::default()
    };
    let (_listener, port) = bind_free_port();
    let start = Instant::now();
    for scheme in SCHEMES {
        let result = read_with_scheme(scheme, port, &options);
        assert_error(result, "timeout", &[&format!("127.0.0.1:{port}"), "200ms"]);
    }
    assert!(start.elapsed() < Duration::from_secs(10));
}

#[test]
fn rejects_response_in_another_protocol() {
    for scheme in SCHEMES {
        let (listener, port) = bind_free_port();
        let server = std::thread::spawn(move || {
            listener
                .accept()?
                .0
                .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        });
        let result = read_with_scheme(scheme, port, &LiveOptions::default());
        assert_error(result, "connection-failed", &[&format!("127.0.0.1:{port}")]);
        server.join().unwrap().unwrap();
    }
}

#[test]
fn rejects_missing_or_empty_ca_file() {
    let empty = tempfile::NamedTempFile::new().unwrap();
    let (_listener, port) = bind_free_port();
    for scheme in SCHEMES {
        assert_error(
            read_with_scheme(scheme, port, &build_ca_options("no-such.pem")),
            "io",
            &["no-such.pem"],
        );
        assert_error(
            read_with_scheme(scheme, port, &build_ca_options(empty.path())),
            "io",
            &["no PEM certificate"],
        );
    }
}

#[test]
fn rejects_warehouse_as_source_and_source_as_warehouse() {
    let (_listener, port) = bind_free_port();
    let result = read_catalog(&format!("postgres://127.0.0.1:{port}"));
    assert_error(result, "invalid-connection", &["lastrow views"]);
    let result = warehouse::read_warehouse(
        &format!("mysql://127.0.0.1:{port}"),
        &LiveOptions::default(),
    );
    assert_error(result, "invalid-connection", &["postgres://"]);
}

#[test]
fn reads_from_inside_a_tokio_runtime() {
    let (_, port) = bind_free_port();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let result =
        runtime.block_on(async { read_with_scheme("mysql", port, &LiveOptions::default()) });
    assert_error(result, "unreachable", &[]);
}
