use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::Path;

use lastrow::source::live::{self, LiveOptions};

use super::{TestDatabase, test_on_mysql_and_mariadb};
use crate::live::transport::bind_free_port;
use crate::live::{assert_error, build_ca_options, read_catalog};

test_on_mysql_and_mariadb!(
    rejects_a_wrong_password,
    accepts_special_characters_in_passwords,
    connects_through_a_socket,
    uses_tls_by_default
);

fn rejects_a_wrong_password(engine: &'static str) {
    let test_database = TestDatabase::with_readable_table(engine, "wrong");
    let address = format!("127.0.0.1:{}", test_database.port);
    let result = read_catalog(&test_database.build_url().replace("s3cret", "s3cret@s3cret"));
    assert_error(result, "login-failed", &[&address, "Access denied"]);
    let result = read_catalog(&test_database.build_url().replace(":s3cret", ""));
    assert_error(result, "login-failed", &["LASTROW_PASSWORD"]);
}

fn accepts_special_characters_in_passwords(engine: &'static str) {
    let test_database = TestDatabase::with_readable_table(engine, "forms");
    let (password, port) = ("pä@ß;#/密", test_database.port);
    test_database.run_sql(&format!("ALTER USER {{name}} IDENTIFIED BY '{password}'"));
    // MySQL has not cached this password yet, so without TLS it is encrypted with the server's RSA
    // key.
    read_catalog(&(test_database.build_url().replace("s3cret", password) + "?ssl-mode=disabled"))
        .unwrap();
    let ado = format!("Server=127.0.0.1;Port={port};Database=live_forms;Uid=live_forms");
    read_catalog(&format!("{ado};Pwd='{password}'")).unwrap();
    let options = LiveOptions {
        password: Some(password.into()),
        ..LiveOptions::default()
    };
    let jdbc = format!("jdbc:mysql://localhost:{port}/live_forms?user=live_forms&useUnicode=true");
    live::read_catalog(&jdbc, &options).unwrap();
}

fn connects_through_a_socket(engine: &'static str) {
    let test_database = TestDatabase::with_readable_table(engine, "socket");
    let socket = test_database.run_sql("SELECT concat(@@datadir, @@socket)");
    let url = format!("mysql://live_socket:s3cret@/live_socket?socket={socket}");
    read_catalog(&url).unwrap();
    assert_error(
        read_catalog(&format!("{url}.missing")),
        "unreachable",
        &["mysql.sock.missing"],
    );
}

fn uses_tls_by_default(engine: &'static str) {
    let test_database = TestDatabase::with_readable_table(engine, "encrypted");
    test_database.run_sql("ALTER USER {name} REQUIRE SSL");
    read_catalog(&test_database.build_url()).unwrap();
    assert_error(
        read_catalog(&(test_database.build_url() + "?ssl-mode=disabled")),
        "login-failed",
        &[],
    );
}

#[test]
#[ignore = "needs mysql"]
fn suggests_options_for_self_signed_certificate_on_mysql() {
    let test_database = TestDatabase::with_readable_table("mysql", "self_signed");
    let url = test_database.build_url() + "?ssl-mode=verify_ca";
    let expected_phrases = ["self-signed", "--ca-file", "ssl-mode=required"];
    assert_error(
        read_catalog(&url),
        "untrusted-certificate",
        &expected_phrases,
    );
    read_catalog(&(test_database.build_url() + "?ssl-mode=required")).unwrap();

    // The certificate has no matching host name, so only its issuer can be verified.
    let authority = build_ca_options(test_database.run_sql("SELECT concat(@@datadir, @@ssl_ca)"));
    live::read_catalog(&url, &authority).unwrap();
    assert_error(
        live::read_catalog(&test_database.build_url(), &authority),
        "untrusted-certificate",
        &["verify-ca"],
    );
    let other_authority = crate::live::certificates::CertificateAuthority::new();
    assert_error(
        live::read_catalog(
            &url,
            &build_ca_options(other_authority.get_certificate_path()),
        ),
        "untrusted-certificate",
        &[],
    );
}

#[test]
#[ignore = "needs mariadb"]
fn verifies_host_name_and_sends_client_certificate_on_mariadb() {
    let test_database = TestDatabase::with_readable_table("mariadb", "verified");
    let ca_file = test_database.run_sql("SELECT @@ssl_ca");
    let host_name_url = test_database.build_url().replace("127.0.0.1", "localhost");
    live::read_catalog(&host_name_url, &build_ca_options(&ca_file)).unwrap();
    let result = live::read_catalog(&test_database.build_url(), &build_ca_options(&ca_file));
    assert_error(result, "untrusted-certificate", &["not valid for name"]);

    test_database.run_sql("ALTER USER {name} REQUIRE X509");
    assert_error(read_catalog(&host_name_url), "login-failed", &[]);
    let identity = Path::new(&ca_file).with_file_name("localhost");
    let identity = identity.display();
    read_catalog(&format!(
        "{host_name_url}?ssl-cert={identity}.pem&ssl-key={identity}.key"
    ))
    .unwrap();
}

#[test]
#[ignore = "needs mariadb"]
fn logs_in_with_ed25519_on_mariadb() {
    let test_database = TestDatabase::with_readable_table("mariadb", "ed25519");
    test_database.run_sql("ALTER USER {name} IDENTIFIED VIA ed25519 USING PASSWORD('s3cret')");
    read_catalog(&test_database.build_url()).unwrap();
}

#[test]
#[ignore = "needs mysql"]
fn falls_back_to_plaintext_only_if_tls_is_optional_on_mysql() {
    let test_database = TestDatabase::with_readable_table("mysql", "plain");
    let port = start_plaintext_proxy(test_database.port);
    let url = test_database
        .build_url()
        .replace(&test_database.port.to_string(), &port.to_string());
    read_catalog(&url).unwrap();
    assert_error(
        read_catalog(&(url + "?ssl=true")),
        "no-encryption",
        &["ssl-mode=disabled"],
    );
}

/// Starts a proxy to `server_port` that clears the TLS capability flag in the server's handshake.
/// Returns its port.
fn start_plaintext_proxy(server_port: u16) -> u16 {
    fn forward_stream(mut from: TcpStream, mut to: TcpStream) {
        std::thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write)));
    }
    let (listener, port) = bind_free_port();
    std::thread::spawn(move || -> io::Result<()> {
        loop {
            let (mut client, _) = listener.accept()?;
            let mut server = TcpStream::connect(("127.0.0.1", server_port))?;
            let mut header = [0; 4];
            server.read_exact(&mut header)?;
            let mut greeting = vec![0; header[0].into()];
            server.read_exact(&mut greeting)?;
            // The version is followed by a connection id, an 8-byte nonce, a filler byte and the
            // flags.
            let flags_offset = greeting.iter().position(|byte| *byte == 0).unwrap() + 1 + 4 + 8 + 1;
            greeting[flags_offset + 1] &= !0x08;
            client.write_all(&[&header[..], &greeting].concat())?;
            forward_stream(client.try_clone()?, server.try_clone()?);
            forward_stream(server, client);
        }
    });
    port
}
