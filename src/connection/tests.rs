use std::time::Duration;

use proptest::prelude::*;
use secrecy::ExposeSecret;

use super::*;
use crate::connection::options::LiveOptions;
use crate::connection::tls::Encryption::{Off, Preferred, Required, Strict};
use crate::connection::tls::Verification::{Full, Issuer, Skipped};
use crate::diagnostic::Result;

fn parse_settings(text: &str) -> Result<ConnectionSettings> {
    ConnectionSettings::new(text, None, &LiveOptions::default())
}

/// Returns `driver server database user password`, with `-` for each missing value.
fn summarize_settings(text: &str) -> String {
    let settings = parse_settings(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    format!(
        "{:?} {} {} {} {}",
        settings.driver,
        settings.endpoint,
        settings.databases.first().map_or("-", String::as_str),
        settings.user.as_deref().unwrap_or("-"),
        (settings.password.as_ref()).map_or("-", ExposeSecret::expose_secret),
    )
}

/// Returns the `(input, expected)` line pairs in the text of a test case file.
fn parse_cases(file: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines: Vec<_> = (file.lines())
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let pairs: Vec<_> = lines
        .chunks(2)
        .map(|pair| (pair[0], pair[1].trim()))
        .collect();
    pairs.into_iter()
}

#[test]
fn parses_url_jdbc_ado_and_odbc_strings() {
    for (text, expected) in parse_cases(include_str!("accepted.txt")) {
        assert_eq!(summarize_settings(text), expected, "{text}");
        assert!(is_connection_string(text), "{text}");
        assert_eq!(contains_password(text), !expected.ends_with(" -"), "{text}");
    }
}

#[test]
fn rejects_unsupported_or_ambiguous_strings() {
    for (text, expected) in parse_cases(include_str!("rejected.txt")) {
        let error = parse_settings(text).expect_err(text);
        assert!(error.to_string().contains(expected), "{text}: {error}");
        assert!(!format!("{error:?}").contains("s3cret"), "{text}: {error}");
        assert!(is_connection_string(text), "{text}");
        assert_eq!(contains_password(text), text.contains("s3cret"), "{text}");
    }
}

#[test]
fn omits_password_from_port_error_when_host_is_missing() {
    let error = parse_settings("mysql://etl:s3cret/shop").unwrap_err();
    assert_eq!(
        error.message(),
        "the connection string's port is malformed: expected an integer from 1 to 65535"
    );
}

#[test]
fn paths_are_not_connection_strings() {
    for path in [
        "-",
        "schema",
        "dumps/mysql",
        "database=sales/schema.sql",
        "backup 10:30@prod.sql",
        "server=a.json",
        r"C:\Users\me@work\schema",
        "password/reset.sql",
    ] {
        assert!(!is_connection_string(path), "{path}");
        assert!(!contains_password(path), "{path}");
    }
}

#[test]
fn verifies_remote_hosts_by_default() {
    for (text, expected) in [
        ("mysql://db.example/d", (Required, Full)),
        ("mysql://localhost.example/d", (Required, Full)),
        ("postgres://10.0.0.1/d", (Required, Full)),
        ("Server=db", (Required, Full)),
        ("mysql://localhost/d", (Preferred, Skipped)),
        ("Server=[::1],1433", (Preferred, Skipped)),
        ("mysql://localhost/d?ssl-ca=ca.pem", (Required, Full)),
        ("mysql://db/d?ssl-mode=REQUIRED", (Required, Skipped)),
        (
            "mysql://db/d?ssl-mode=REQUIRED&ssl-ca=ca.pem",
            (Required, Issuer),
        ),
        ("mysql://db/d?sslMode=VERIFY_CA", (Required, Issuer)),
        ("jdbc:mysql://db/d?useSSL=false", (Off, Skipped)),
        ("jdbc:mysql://db/d?useSSL=true", (Required, Full)),
        (
            "jdbc:mysql://db/d?useSSL=true&verifyServerCertificate=false",
            (Required, Skipped),
        ),
        ("postgres://db/d?sslmode=prefer", (Preferred, Skipped)),
        ("Server=.;HostNameInCertificate=db", (Required, Full)),
        ("Server=.;Encrypt=Mandatory", (Required, Full)),
        (
            "Server=db;Trust Server Certificate=True",
            (Required, Skipped),
        ),
        (
            "Server=db;Encrypt=False;TrustServerCertificate=False",
            (Preferred, Skipped),
        ),
        (
            "Server=db;Encrypt=Strict;TrustServerCertificate=True",
            (Strict, Full),
        ),
        ("Server=db;Encrypt=DANGER_PLAINTEXT", (Off, Skipped)),
    ] {
        let settings = parse_settings(text).unwrap();
        assert_eq!(
            settings.tls.resolve_policy(&settings.endpoint),
            expected,
            "{text}"
        );
    }
}

#[test]
fn parses_timeouts_in_the_unit_of_each_driver() {
    for (text, login, query) in [
        ("Server=db;Connect Timeout=3;Command Timeout=4", 3000, 4000),
        (
            "jdbc:sqlserver://db;loginTimeout=3;socketTimeout=4",
            3000,
            4,
        ),
        ("jdbc:mysql://db?connectTimeout=3&socketTimeout=4", 3, 4),
        ("mysql://db?connect_timeout=3&read_timeout=0", 3000, 0),
        (
            "jdbc:postgresql://db/d?connectTimeout=3&socketTimeout=4",
            3000,
            4000,
        ),
    ] {
        let settings = parse_settings(text).unwrap();
        let expected = [login, query].map(|n| Some(Duration::from_millis(n)));
        assert_eq!(
            [settings.login_timeout, settings.query_timeout],
            expected,
            "{text}"
        );
    }
}

#[test]
fn options_override_keywords_except_an_explicit_password() {
    let options = LiveOptions {
        password: Some("from-environment".into()),
        access_token: Some("token".into()),
        ca_file: Some("flag.pem".into()),
        timeout: Some(Duration::from_secs(1)),
        databases: vec!["a".into(), "b".into()],
    };
    let text = "Server=db;Database=d;Uid=u;Pwd=stated;Timeout=9;ServerCertificate=keyword.pem";
    let settings = ConnectionSettings::new(text, None, &options).unwrap();
    assert_eq!(settings.password.unwrap().expose_secret(), "stated");
    assert!(settings.access_token.is_none());
    assert_eq!(settings.databases, options.databases);
    assert_eq!(settings.login_timeout, options.timeout);
    assert_eq!(settings.tls.ca_file, options.ca_file);
}

proptest! {
    #[test]
    fn redacts_unescaped_passwords(
        parts in prop::collection::vec("[@#/;:?&={}'\" %,\\\\]{1,2}", 1..4),
        form in prop::sample::select(&[
            "mysql://u:PASSWORD@db/d",
            "mysql://u:PASSWORD@db:3306/d?ssl-mode=required",
            "mysql://db:3306/d?user=u&password=PASSWORD",
            "sqlserver://u:PASSWORD@db;database=d",
            "jdbc:sqlserver://db:1433;password=PASSWORD;user=u",
            "Password=PASSWORD;Server=db;User Id=u",
            "Server=db;User Id=u;Password={PASSWORD}",
            "Server=db;User Id=u;Password='PASSWORD'",
        ][..]),
    ) {
        let text = form.replace("PASSWORD", &format!("s3cret{}s3cret", parts.join("s3cret")));
        let debug_output = format!("{:?}", parse_settings(&text));
        prop_assert!(!debug_output.contains("s3cret"), "{text}: {debug_output}");
        prop_assert!(is_connection_string(&text) && contains_password(&text), "{text}");
    }

    #[test]
    fn arbitrary_text_does_not_panic(text in "(mysql://|Server=|jdbc:sqlserver://)?([é:@/;={}\\[\\]\\\\?%1a]|tcp:|;pwd=){0,12}") {
        let _ = (parse_settings(&text), is_connection_string(&text), contains_password(&text));
    }
}
