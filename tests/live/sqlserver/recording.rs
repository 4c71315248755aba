//! The exact responses of Babelfish for PostgreSQL 4.2.0 to the catalog queries on `shop.sql`.
//!
//! Each entry of the file is a query on one line, its response in hexadecimal, and a blank line.

use std::fmt::Write;
use std::io::Result;
use std::net::TcpStream;
use std::thread::JoinHandle;

use super::tds;

/// The path of the recording, relative to the project root.
pub const PATH: &str = "tests/live/sqlserver/babelfish.recording";

/// Returns the recorded response to `sql`, or a TDS error if there is none.
pub fn replay_response(sql: &str) -> Vec<u8> {
    let mut exchanges = include_str!("babelfish.recording")
        .split("\n\n")
        .map(str::lines);
    let Some(lines) = exchanges.find_map(|mut lines| (lines.next() == Some(sql)).then_some(lines))
    else {
        return tds::build_error_response(
            50000,
            "this query is not in the recording; see docs/connections.md",
        );
    };
    let parse_byte = |hex| u8::from_str_radix(str::from_utf8(hex).unwrap(), 16).unwrap();
    lines
        .flat_map(|line| line.as_bytes().chunks(2))
        .map(parse_byte)
        .collect()
}

/// Starts a proxy for one unencrypted connection to `address`. Returns its port, and a thread
/// handle that yields the recording.
pub fn start_recording_proxy(address: String) -> (u16, JoinHandle<Result<String>>) {
    let (listener, port) = crate::live::transport::bind_free_port();
    let proxy = move || {
        let (mut client, mut server) = (listener.accept()?.0, TcpStream::connect(address)?);
        let mut exchanges = Vec::new();
        while let Ok((kind, request)) = tds::receive_message(&mut client) {
            tds::send_message(&mut server, kind, &request)?;
            let (_, response) = tds::receive_message(&mut server)?;
            tds::send_message(&mut client, tds::REPLY, &response)?;
            if kind == tds::BATCH {
                exchanges.push(format!(
                    "{}\n{}",
                    tds::parse_batch_sql(&request),
                    format_hex(&response)
                ));
            }
        }
        Ok(exchanges.join("\n"))
    };
    (port, std::thread::spawn(proxy))
}

fn format_hex(bytes: &[u8]) -> String {
    let mut text = String::new();
    for line in bytes.chunks(50) {
        line.iter()
            .for_each(|byte| write!(text, "{byte:02x}").unwrap());
        text.push('\n');
    }
    text
}
