use lastrow::source::live::{self, LiveOptions};

use super::server::{MockServer, RunningServer};
use super::tds;
use crate::live::certificates::CertificateAuthority;
use crate::live::{assert_error, build_ca_options, read_catalog};

fn start_with_login_response(response: Vec<u8>) -> RunningServer {
    MockServer {
        login_response: response,
        ..MockServer::default()
    }
    .start()
}

fn build_tls_server(authority: &CertificateAuthority, host: &str) -> MockServer {
    MockServer {
        tls: Some(authority.build_server_config(host)),
        ..MockServer::default()
    }
}

#[test]
fn sends_connection_string_values_in_login() {
    let server = MockServer::default().start();
    read_catalog(&format!(
        "jdbc:sqlserver://;serverName=127.0.0.1;portNumber={};databaseName=Größe;user=etl;\
         password={{pä;ß密}};applicationIntent=ReadOnly;applicationName=nightly",
        server.port
    ))
    .unwrap();
    let login = server.take_logins().remove(0);
    assert_eq!(
        [
            login.user,
            login.password,
            login.database,
            login.application
        ],
        ["etl", "pä;ß密", "Größe", "nightly"]
    );
    assert!(login.read_only);
}

#[test]
fn distinguishes_wrong_password_from_unknown_database() {
    let server = start_with_login_response(tds::build_error_response(
        18456,
        "Login failed for user 'etl'.",
    ));
    let address = format!("127.0.0.1:{}", server.port);
    assert_error(
        read_catalog(&server.build_ado_string("")),
        "login-failed",
        &[&address, "Login failed for user"],
    );
    let server = start_with_login_response(tds::build_error_response(
        4060,
        "Cannot open database \"Shop\".",
    ));
    assert_error(
        read_catalog(&server.build_ado_string("")),
        "unknown-database",
        &["Shop"],
    );
}

#[test]
fn sends_an_access_token_in_place_of_a_password() {
    let server = MockServer::default().start();
    let options = LiveOptions {
        access_token: Some("s3cret.token".into()),
        ..LiveOptions::default()
    };
    let token = tds::encode_utf16("s3cret.token");
    for text in [
        format!("sqlserver://127.0.0.1:{}", server.port),
        server.build_ado_string("Authentication=Active Directory Default"),
    ] {
        live::read_catalog(&text, &options).unwrap();
        let login = server.take_logins().remove(0);
        assert_eq!(login.password, "");
        assert!(login.bytes.windows(token.len()).any(|bytes| bytes == token));
    }
}

#[test]
fn authenticates_windows_login_with_ntlm() {
    let server = MockServer::default().start();
    let url = format!("sqlserver://CORP\\etl:s3cret@127.0.0.1:{}", server.port);
    read_catalog(&url).unwrap();
    read_catalog(&server.build_ado_string("Domain=CORP;Integrated Security=SSPI")).unwrap();
    let logins = server
        .take_logins()
        .into_iter()
        .map(|login| login.user + &login.password);
    assert_eq!(logins.collect::<Vec<_>>(), ["CORP\\etl"; 2]);
    assert_error(
        read_catalog(&url.replace("s3cret", "s3cret2")),
        "login-failed",
        &[],
    );
}

#[cfg(unix)]
#[test]
fn trusted_connection_requires_a_user() {
    let server = MockServer::default().start();
    let result = read_catalog(&format!(
        "Server=127.0.0.1,{};Trusted_Connection=yes",
        server.port
    ));
    assert_error(result, "invalid-connection", &["DOMAIN\\user"]);
}

#[test]
fn follows_a_redirect_and_verifies_the_new_host() {
    let authority = CertificateAuthority::new();
    let node = build_tls_server(&authority, "localhost").start();
    let gateway = MockServer {
        login_response: tds::build_redirect_response("localhost\\node7", node.port),
        ..build_tls_server(&authority, "127.0.0.1")
    };
    live::read_catalog(
        &gateway.start().build_ado_string("Database=Shop"),
        &build_ca_options(authority.get_certificate_path()),
    )
    .unwrap();
    let login = node.take_logins().remove(0);
    assert_eq!([login.server, login.database], ["localhost\\node7", "Shop"]);
}

#[test]
fn fails_on_redirect_loop() {
    let (listener, port) = crate::live::transport::bind_free_port();
    let server = MockServer {
        login_response: tds::build_redirect_response("127.0.0.1", port),
        ..MockServer::default()
    };
    assert_error(
        read_catalog(&server.start_with_listener(listener).build_ado_string("")),
        "connection-failed",
        &["redirects"],
    );
}

/// On Linux all of 127.0.0.0/8 is loopback, so each process can bind UDP 1434 on its own address.
#[cfg(target_os = "linux")]
#[test]
fn resolves_named_instance_through_sql_server_browser() {
    let [_, _, high, low] = std::process::id().to_be_bytes();
    let host = std::net::Ipv4Addr::new(127, 143, high, low);
    let browser = std::net::UdpSocket::bind((host, 1434)).unwrap();
    let listener = std::net::TcpListener::bind((host, 0)).unwrap();
    let server = MockServer::default().start_with_listener(listener);
    let response = format!(
        "ServerName;DB;InstanceName;HR;IsClustered;No;tcp;{};;",
        server.port
    );
    std::thread::spawn(move || {
        let mut request = [0; 64];
        while let Ok((length, client)) = browser.recv_from(&mut request) {
            if request[..length] == *b"\x04HR" {
                browser
                    .send_to(&tds::build_token(5, response.as_bytes()), client)
                    .unwrap();
            }
        }
    });
    read_catalog(&format!("Server={host}\\HR;Uid=etl")).unwrap();
    read_catalog(&format!("Server={host}\\Other,{};Uid=etl", server.port)).unwrap();
    let result = read_catalog(&format!("Server={host}\\Other;Uid=etl"));
    assert_error(result, "unreachable", &["\\Other", "UDP port 1434"]);
}

#[test]
fn verifies_a_certificate_before_it_sends_the_password() {
    let authority = CertificateAuthority::new();
    let server = build_tls_server(&authority, "db.example").start();
    let trusted = build_ca_options(authority.get_certificate_path());
    let expected_phrases = ["self-signed", "--ca-file", "TrustServerCertificate=true"];
    assert_error(
        read_catalog(&server.build_ado_string("Encrypt=true")),
        "untrusted-certificate",
        &expected_phrases,
    );
    assert_error(
        live::read_catalog(&server.build_ado_string(""), &trusted),
        "untrusted-certificate",
        &["db.example"],
    );
    assert!(server.take_logins().is_empty());

    live::read_catalog(
        &server.build_ado_string("HostNameInCertificate=db.example"),
        &trusted,
    )
    .unwrap();
    read_catalog(&server.build_ado_string("Encrypt=true;Trust Server Certificate=true")).unwrap();
    read_catalog(&server.build_ado_string("Encrypt=false")).unwrap();
}

#[test]
fn accepts_wildcard_host_name_in_certificate() {
    let authority = CertificateAuthority::new();
    let start_server = |host| {
        let server = build_tls_server(&authority, host).start();
        server.build_ado_string("HostNameInCertificate=*.db.example")
    };
    let trusted = build_ca_options(authority.get_certificate_path());
    live::read_catalog(&start_server("*.db.example"), &trusted).unwrap();
    assert_error(
        live::read_catalog(&start_server("*.other.example"), &trusted),
        "untrusted-certificate",
        &[],
    );
}

#[test]
fn connects_with_tds_8() {
    let authority = CertificateAuthority::new();
    let server = MockServer {
        starts_with_tls: true,
        ..build_tls_server(&authority, "127.0.0.1")
    };
    live::read_catalog(
        &server.start().build_ado_string("Encrypt=Strict"),
        &build_ca_options(authority.get_certificate_path()),
    )
    .unwrap();
}

#[test]
fn fails_if_required_encryption_is_unavailable() {
    let server = MockServer::default().start();
    assert_error(
        read_catalog(&server.build_ado_string("Encrypt=Mandatory")),
        "no-encryption",
        &["Encrypt=disable"],
    );
    assert!(server.take_logins().is_empty());
}
