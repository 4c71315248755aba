//! Protected column values and passwords must not appear in extracts, files or output.

use std::fs;
use std::process::Command;

use crate::jobs::pipeline::{LoadPipeline, assert_exit, get_mysql_port};
use crate::support::run_command;
use crate::support::warehouse::Warehouse;

/// SHA-256 of `abc`, from FIPS 180.
const DIGEST: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

test_on!(extract_omits_clear_text_of_protected_columns from on_mysql: on_postgres, on_duckdb);
fn extract_omits_clear_text_of_protected_columns(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        "CREATE TABLE t (email varchar(9) CHARACTER SET utf16 PRIMARY KEY, born date, pin text, n int);
         INSERT INTO t VALUES ('abc', '1990-07-23', 'secret', 1), ('other', NULL, 'secret', 2);",
        "hash: [email, born]\nexclude_columns: pin",
    );
    pipeline
        .run_load_with_variable("TAP", "tee sent", &[])
        .expect_success();
    let extract = fs::read_to_string(pipeline.directory.get_path("sent")).unwrap();
    assert!(extract.contains(DIGEST), "{extract}");
    for value in ["secret", "other", "1990-07"] {
        assert!(!extract.contains(value), "{extract}");
    }
    pipeline.assert_query_results(&[
        (
            "SELECT email, length(born) FROM @.t WHERE n = 1",
            &format!("{DIGEST} | 64"),
        ),
        ("SELECT born FROM @.t WHERE n = 2", "NULL"),
    ]);
    pipeline.execute_on_source(
        "UPDATE t SET pin = 'new'; UPDATE t SET born = '1990-07-24' WHERE n = 1;",
    );
    assert_exit(pipeline.run_load(&[]), 0, "0 new, 1 changed, 0 deleted");
    pipeline.run_verify().expect_success();
}

test_on!(omits_password_from_files_command_lines_and_messages from on_mysql: on_postgres);
fn omits_password_from_files_command_lines_and_messages(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);",
        "",
    );
    let (user, password) = (&pipeline.schema, "hunter2 $\"#\\");
    pipeline.execute_on_source(&format!(
        "CREATE USER {user} IDENTIFIED BY 'hunter2 $\"#\\\\'; GRANT SELECT ON {user}.* TO {user};"
    ));
    let url = format!(
        "mysql://{user}:hunter2%20%24%22%23%5C@127.0.0.1:{}/{user}",
        get_mysql_port()
    );
    pipeline.run_lastrow(&["jobs", &url]);

    let rejected = pipeline.run_load_with_variable("LASTROW_PASSWORD", "hunter2", &[]);
    let mut output = assert_exit(rejected, 1, "Access denied");
    // The run's temporary files are copied while they exist.
    let mut load = pipeline.create_script_command("load.sh", &[]);
    load.env("LASTROW_PASSWORD", password)
        .env("TAP", "cat; cp -r tmp during");
    output += &assert_exit(run_command(&mut load, b""), 0, "1 new");
    pipeline.execute_on_source(&format!("DROP USER {user};"));

    assert!(!output.contains("hunter2"), "{output}");
    let search = |text: &str| {
        let mut grep = Command::new("grep");
        run_command(
            grep.args(["-rlFe", text])
                .arg(pipeline.directory.get_path("")),
            b"",
        )
        .stdout
    };
    assert!(search(&format!("--user={user}")).contains("command_lines"));
    assert_eq!(search("hunter2"), "");
}
