//! Parses a server address: `host:port`, `tcp:host,port`, `host\instance` or a socket path.

use std::net::Ipv6Addr;

use super::endpoint::Endpoint;
use super::keywords::Keyword;
use super::values::{KeywordValues, build_unsupported_error};
use super::{Driver, build_invalid_error};
use crate::diagnostic::{Diagnostic, Result};

/// Returns the endpoint that the server, port, instance, socket and protocol keywords specify.
pub fn parse_endpoint(values: &KeywordValues, driver: Driver) -> Result<Endpoint> {
    let explicit_port = values
        .get_text(Keyword::Port)
        .map(|text| parse_port(&text))
        .transpose()?;
    let server = values.get_text(Keyword::Server);
    let is_path = |server: &String| server.starts_with('/') && driver != Driver::SqlServer;
    let socket = (values.get_text(Keyword::Socket)).or_else(|| server.clone().filter(is_path));
    let protocols = [
        ("tcp dbmssocn socket sockets", false),
        ("unix unixsocket", true),
    ];
    if values.parse_choice(Keyword::Protocol, &protocols)? == Some(socket.is_none()) {
        return Err(build_invalid_error(
            "the `protocol` keyword conflicts with the server address: expected tcp with a host, \
             or unix with a socket path",
        ));
    }
    if let Some(path) = socket {
        if server.is_some_and(|server| server != path && server != "localhost") {
            return Err(build_invalid_error(
                "the connection string specifies both a socket and a server",
            )
            .with_hint("with a socket, omit the host or set it to localhost"));
        }
        let port = explicit_port.unwrap_or(driver.get_default_port());
        return Ok(Endpoint::Socket { path, port });
    }

    let server = server.ok_or_else(build_missing_host_error)?;
    let (name, port) = split_port(strip_protocol(&server)?)?;
    let (host, instance) = match name.split_once('\\') {
        Some((host, instance)) if driver == Driver::SqlServer => {
            (host, Some(instance.trim_start_matches('\\').to_owned()))
        }
        _ => (name, None),
    };
    let host = parse_host(host)?;
    let port = merge_values("port", port, explicit_port)?;
    let instance = merge_values("instance", instance, values.get_text(Keyword::Instance))?;
    // As in Microsoft's drivers, an explicit port bypasses the SQL Server Browser lookup.
    match (port, instance) {
        (None, Some(name)) if !is_valid_name(&name) => Err(build_malformed_error(
            "instance name",
            "letters, digits and . - _ $",
        )),
        (None, Some(name)) if !name.eq_ignore_ascii_case("MSSQLSERVER") => {
            Ok(Endpoint::Instance { host, name })
        }
        _ => {
            let port = port.unwrap_or(driver.get_default_port());
            Ok(Endpoint::Tcp { host, port })
        }
    }
}

/// Returns `server` without a `tcp:` prefix, or an error if it specifies another protocol.
fn strip_protocol(server: &str) -> Result<&str> {
    let lowercase = server.to_ascii_lowercase();
    let unsupported_prefixes = ["np:", "lpc:", "admin:", "(localdb)", "\\\\"];
    if unsupported_prefixes
        .iter()
        .any(|prefix| lowercase.starts_with(prefix))
    {
        return Err(build_unsupported_error(
            "named pipes, shared memory, LocalDB and admin: are not supported",
        )
        .with_hint("connect over TCP, as in Server=host,1433"));
    }
    Ok(server[if lowercase.starts_with("tcp:") { 4 } else { 0 }..].trim())
}

/// Returns the server name and the port that follows its last `,` or `:`, if any.
fn split_port(server: &str) -> Result<(&str, Option<u16>)> {
    let is_unbracketed_ipv6 = server.parse::<Ipv6Addr>().is_ok();
    match server.rsplit_once([',', ':']) {
        Some((name, number)) if !is_unbracketed_ipv6 && !number.contains(']') => {
            Ok((name.trim(), Some(parse_port(number)?)))
        }
        _ => Ok((server, None)),
    }
}

fn parse_port(text: &str) -> Result<u16> {
    let number = text.trim().parse().ok().filter(|number| *number != 0);
    number.ok_or_else(|| build_malformed_error("port", "an integer from 1 to 65535"))
}

/// Returns the host name or IP address in `text`. `.` and `(local)` mean localhost.
fn parse_host(text: &str) -> Result<String> {
    let unbracketed = text.trim_start_matches('[').trim_end_matches(']');
    match text {
        "" => Err(build_missing_host_error()),
        _ if text == "." || text.eq_ignore_ascii_case("(local)") => Ok("localhost".to_owned()),
        _ if unbracketed.parse::<Ipv6Addr>().is_ok() => Ok(unbracketed.to_owned()),
        _ if is_valid_name(text) => Ok(text.to_owned()),
        _ => Err(build_malformed_error(
            "host",
            "a host name or an IP address",
        )),
    }
}

fn is_valid_name(text: &str) -> bool {
    !text.is_empty() && (text.chars()).all(|c| c.is_alphanumeric() || ".-_$".contains(c))
}

/// Returns whichever of `first` and `second` is set, or an error if they differ.
fn merge_values<T: PartialEq>(
    component: &str,
    first: Option<T>,
    second: Option<T>,
) -> Result<Option<T>> {
    match (first, second) {
        (Some(first), Some(second)) if first != second => Err(build_invalid_error(format!(
            "the connection string specifies the {component} twice, with different values"
        ))),
        (first, second) => Ok(first.or(second)),
    }
}

fn build_missing_host_error() -> Diagnostic {
    build_invalid_error("the connection string specifies no host").with_hint(
        "specify the host, even if it is localhost, as in mysql://user@localhost/database",
    )
}

fn build_malformed_error(component: &str, expected: &str) -> Diagnostic {
    build_invalid_error(format!(
        "the connection string's {component} is malformed: expected {expected}"
    ))
    .with_hint(
        "specify one server, as in user@host:port or Server=host,port; \
         pass a password that contains special characters in LASTROW_PASSWORD",
    )
}
