//! Reads live sources through the `lastrow` command.

use crate::live::sqlserver::server::MockServer;
use crate::live::transport::bind_free_port;
use crate::support::directory::TestDirectory;
use crate::support::{create_lastrow_command, run_command};

#[test]
fn reads_password_from_environment_and_never_prints_it() {
    let server = MockServer::default().start();
    let url = format!("sqlserver://etl@127.0.0.1:{}", server.port);
    for arguments in [
        ["inspect", "--format=json"],
        ["generate", "--target=postgres"],
    ] {
        let mut command = create_lastrow_command();
        command
            .args(arguments)
            .arg(&url)
            .env("LASTROW_PASSWORD", "s3cret");
        let output = run_command(&mut command, b"");
        assert!(!format!("{output:?}").contains("s3cret"));
        assert!(output.expect_success().contains("order line"));
        assert_eq!(server.take_logins()[0].password, "s3cret");
    }
}

#[test]
fn errors_do_not_print_the_password() {
    let (_, port) = bind_free_port();
    for source in [
        format!("mysql://etl:s3cret@#/;s3cret@127.0.0.1:{port}/shop"),
        format!("postgres://etl:s3cret@127.0.0.1:{port}/shop"),
        format!("mysql:/etl:s3cret@127.0.0.1:{port}/shop"),
        format!("oracle://etl:s3cret@127.0.0.1:{port}"),
        format!("Server=127.0.0.1,{port};Uid=etl;Pwd=a;s3cret=b"),
    ] {
        for arguments in [&["inspect"][..], &["views"], &["generate", "--target=hive"]] {
            let error = run_command(create_lastrow_command().args(arguments).arg(&source), b"")
                .expect_failure();
            assert!(!error.contains("s3cret"), "{error}");
        }
    }
}

#[test]
fn init_omits_the_password_from_the_config() {
    let server = MockServer::default().start();
    let port = server.port;
    for source in [
        format!("sqlserver://etl:s3cret@127.0.0.1:{port}"),
        format!("jdbc:sqlserver://127.0.0.1:{port};password=s3cret;user=etl"),
        format!("Server=127.0.0.1,{port};Pwd='s3cret';Uid=etl"),
    ] {
        let directory = TestDirectory::new();
        let arguments = ["init", &source, "--target=postgres"];
        directory.run_lastrow(&arguments).expect_success();
        let config = std::fs::read_to_string(directory.get_path("lastrow.yaml")).unwrap();
        assert!(!config.contains("s3cret"), "{config}");

        let mut command = create_lastrow_command();
        command.current_dir(directory.get_path("")).arg("inspect");
        let report = run_command(command.env("LASTROW_PASSWORD", "s3cret"), b"").expect_success();
        assert!(report.contains("order line"), "{report}");
    }
}
