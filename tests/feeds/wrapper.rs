//! The script that logs a command's run, and `load.sh` with feeds and a run log.

use std::env;
use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use crate::support::assertions::assert_rows;
use crate::support::directory::TestDirectory;
use crate::support::hdfs::{HdfsDirectory, link_hdfs_command};
use crate::support::warehouse::Warehouse;
use crate::support::{CommandOutput, get_repository_path, run_command};

/// A project with the `run-log` recipe applied, and the engine's client on the PATH.
struct RunLogProject<'w> {
    warehouse: &'w Warehouse,
    directory: TestDirectory,
    schema: String,
}

impl<'w> RunLogProject<'w> {
    fn without_log_table(warehouse: &'w Warehouse) -> Self {
        let (directory, schema) = (TestDirectory::new(), warehouse.generate_schema_name("logs"));
        let (client, arguments) = match warehouse.engine {
            "postgres" => ("psql", r#"client postgres "$@""#),
            "duckdb" => ("duckdb", "sql duckdb"),
            "presto" => ("presto", r#"client presto "$@""#),
            "trino" => ("trino", r#"client trino "$@""#),
            "hive" => ("beeline", r#"client hive "$@""#),
            _ => ("beeline", r#"client spark "$@""#),
        };
        let engine = get_repository_path("scripts/engines/engine");
        let variables = warehouse.get_client_environment().into_iter();
        let variables = Vec::from_iter(variables.map(|(name, value)| format!("{name}='{value}'")));
        let client = format!("bin/{client}");
        directory.write_file(
            &client,
            format!(
                "#!/usr/bin/env bash\n{} exec '{}' {arguments}\n",
                variables.join(" "),
                engine.display()
            ),
        );
        fs::set_permissions(directory.get_path(&client), Permissions::from_mode(0o755)).unwrap();
        directory.write_file("database", "");
        Self {
            warehouse,
            directory,
            schema,
        }
    }

    fn new(warehouse: &'w Warehouse, in_files: bool) -> Self {
        let project = Self::without_log_table(warehouse);
        let directory = &project.directory;
        directory.write_file("log/process_log.txt", "");
        let scheme = if warehouse.is_file_based() {
            "file://"
        } else {
            ""
        };
        let location = format!("{scheme}{}", directory.get_path_string("log"));
        let mut arguments = vec![
            "recipe",
            "run-log",
            "--out",
            ".",
            "--schema",
            &project.schema,
        ];
        arguments.extend(["--location", &location].iter().filter(|_| in_files));
        directory.run_for_warehouse(warehouse, &arguments);
        warehouse.execute(&fs::read_to_string(directory.get_path("run-log/run_log.sql")).unwrap());
        project
    }

    fn build_command(&self, script: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.directory.get_path(script));
        let path = format!(
            "{}:{}",
            self.directory.get_path_string("bin"),
            env::var("PATH").unwrap()
        );
        (command
            .args(arguments)
            .current_dir(self.directory.get_path("")))
        .env("PATH", path)
        .env("DUCKDB_DATABASE", "database")
        .env("TRINO_CATALOG", "hive");
        command
    }

    fn run_wrapper(&self, arguments: &[&str]) -> CommandOutput {
        run_command(
            &mut self.build_command("run-log/run_logged.sh", arguments),
            b"input\n",
        )
    }

    /// Returns the wrapper process for a run of `script`. Its stdin stays open, so `script` can block on it.
    fn spawn_wrapper(&self, name: &str, script: &str) -> Child {
        // Under `nohup` or `&`, the tests inherit ignored signals, which bash cannot trap.
        let wrapper = ["--default-signal", "run-log/run_logged.sh"];
        let mut command = self.build_command("/usr/bin/env", &wrapper);
        command.args([name, "bash", "-c", script]);
        let piped = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        piped.spawn().unwrap()
    }

    #[track_caller]
    fn assert_runs(&self, expected: &str) {
        let query = format!(
            "SELECT process_name, status FROM {}.process_runs",
            self.schema
        );
        assert_rows(&self.warehouse.run_queries("", &[query])[0], expected);
    }
}

/// Returns the first line of the stdout of `child`, or an empty string if it exits without output.
fn read_first_line(child: &mut Child) -> String {
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    line.trim().to_owned()
}

const SPECIAL_CHARACTER_NAME: &str = r"Bob's \n; -- ${x} é, :y";

test_on!(a_run_is_logged_in_a_table: on_postgres, hawq_on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn a_run_is_logged_in_a_table(warehouse: &Warehouse) {
    let project = RunLogProject::new(warehouse, false);
    assert_eq!(
        project
            .run_wrapper(&[SPECIAL_CHARACTER_NAME, "--", "cat"])
            .expect_success(),
        "input\n"
    );
    project.assert_runs(&format!("{SPECIAL_CHARACTER_NAME} | success"));
}

test_on!(a_run_is_logged_in_a_file: on_postgres, on_duckdb, on_spark, on_presto);
fn a_run_is_logged_in_a_file(warehouse: &Warehouse) {
    let project = RunLogProject::new(warehouse, true);
    let unterminated_line = "1,typed,success,2016-05-04 10:00:00";
    project
        .directory
        .write_file("log/process_log.txt", unterminated_line);
    project
        .run_wrapper(&[SPECIAL_CHARACTER_NAME, "true"])
        .expect_success();
    project.assert_runs(&format!(
        "typed | success\n{SPECIAL_CHARACTER_NAME} | success"
    ));
}

test_on!(a_run_is_logged_in_hdfs_files from on_hdfs: on_hive);
fn a_run_is_logged_in_hdfs_files(warehouse: &Warehouse) {
    let project = RunLogProject::without_log_table(warehouse);
    let log_directory = HdfsDirectory::create();
    link_hdfs_command(&project.directory.get_path("bin"));
    let arguments = [
        "recipe",
        "run-log",
        "--out",
        ".",
        "--schema",
        &project.schema,
        "--location",
        &log_directory.url,
    ];
    project.directory.run_for_warehouse(warehouse, &arguments);
    warehouse
        .execute(&fs::read_to_string(project.directory.get_path("run-log/run_log.sql")).unwrap());

    assert_eq!(
        project
            .run_wrapper(&[SPECIAL_CHARACTER_NAME, "sh", "-c", "exit 7"])
            .exit_code,
        Some(7)
    );
    project.assert_runs(&format!("{SPECIAL_CHARACTER_NAME} | error"));
    assert_eq!(log_directory.list_entries().len(), 2);
}

test_on!(a_failure_keeps_its_exit_code: on_postgres);
fn a_failure_keeps_its_exit_code(warehouse: &Warehouse) {
    let project = RunLogProject::new(warehouse, false);
    assert_eq!(
        project
            .run_wrapper(&["job", "sh", "-c", "exit 7"])
            .exit_code,
        Some(7)
    );
    assert_eq!(
        project.run_wrapper(&["job", "./missing"]).exit_code,
        Some(127)
    );
    project.assert_runs("job | error\njob | error");

    warehouse.execute(&format!("DROP SCHEMA {} CASCADE", project.schema));
    assert!(
        project
            .run_wrapper(&["job", "echo", "ran"])
            .expect_failure()
            .contains("nothing was run")
    );
}

test_on!(exports_parameters_as_environment_variables: on_postgres);
fn exports_parameters_as_environment_variables(warehouse: &Warehouse) {
    let project = RunLogProject::new(warehouse, false);
    let json = r#"{"CITY": "St John's\n$(x)", "id": 20250304103000123, "NONE": null, "V": 1.10,
        "LIST": [false, {"a": 1e2, "b": [-0.0]}], "TEXT": "é\", \"b\": {1.0\\", "WORD": "null"}"#;
    let script = r#"printf '%s|' "$CITY" "$id" "${NONE?}" "$V" "$LIST" "$TEXT" "$WORD" "$2" "$LASTROW_RUN_ID""#;
    let arguments = [
        "--parameters",
        json,
        "--parameter-prefix=-param:",
        "job",
        "sh",
        "-c",
        script,
        "sh",
    ];
    let stdout = project.run_wrapper(&arguments).expect_success();
    // The cast fails unless `process_id` is a valid UUID.
    let id = warehouse.execute(&format!(
        "SELECT CAST(process_id AS uuid) FROM {}.process_runs",
        project.schema
    ));
    assert_eq!(
        stdout,
        [
            "St John's\n$(x)|20250304103000123||1.10",
            r#"[false,{"a":1e2,"b":[-0.0]}]|é", "b": {1.0\|null"#,
            "-param:id=20250304103000123",
            id.trim(),
            "",
        ]
        .join("|")
    );

    for json in ["", "[1]", "{", "{} {}", r#"{"a b": 1}"#] {
        assert!(
            project
                .run_wrapper(&["--parameters", json, "job", "true"])
                .expect_failure()
                .contains("--parameters")
        );
    }
    project.assert_runs("job | success");
}

test_on!(a_signal_terminates_the_command_and_its_children: on_postgres);
fn a_signal_terminates_the_command_and_its_children(warehouse: &Warehouse) {
    let project = RunLogProject::new(warehouse, false);
    for (signal, code) in [("TERM", 143), ("INT", 130), ("HUP", 129)] {
        let inner =
            format!("trap 'sleep 0.3; touch {signal}; exit' {signal}; echo started; read -r");
        let mut child = project.spawn_wrapper(signal, &format!("bash -c \"{inner}\"; exit 0"));
        let _input = child.stdin.take();
        assert_eq!(read_first_line(&mut child), "started");
        let kill = format!("kill -s {signal} {}", child.id());
        run_command(Command::new("sh").args(["-c", &kill]), b"").expect_success();
        assert_eq!(child.wait().unwrap().code(), Some(code));
        assert!(project.directory.get_path(signal).exists());
    }
    project.assert_runs("TERM | error\nINT | error\nHUP | error");
}

test_on!(only_one_concurrent_start_runs: on_postgres, on_duckdb);
fn only_one_concurrent_start_runs(warehouse: &Warehouse) {
    for in_files in [false, true] {
        let project = RunLogProject::new(warehouse, in_files);
        let mut children = [(); 4].map(|()| project.spawn_wrapper("job", "echo started; cat"));
        let lines = children.each_mut().map(read_first_line);
        assert_eq!(lines.concat(), "started");
        let mut codes = children.map(|mut child| child.wait().unwrap().code().unwrap());
        codes.sort_unstable();
        assert_eq!(codes, [0, 75, 75, 75]);
        project.assert_runs("job | success");
    }
}

test_on!(the_suggested_command_closes_a_killed_run: on_postgres);
fn the_suggested_command_closes_a_killed_run(warehouse: &Warehouse) {
    let project = RunLogProject::new(warehouse, false);
    let mut child = project.spawn_wrapper(SPECIAL_CHARACTER_NAME, "echo started; cat");
    read_first_line(&mut child);
    child.kill().unwrap();
    child.wait().unwrap();
    project.run_wrapper(&["another", "true"]).expect_success();

    let rejected = project.run_wrapper(&[SPECIAL_CHARACTER_NAME, "echo", "ran"]);
    assert_eq!((rejected.exit_code, &*rejected.stdout), (Some(75), ""));
    let (_, close_command) = rejected.stderr.split_once("close it with: ").unwrap();
    let close = || {
        run_command(
            &mut project.build_command("/bin/bash", &["-c", close_command]),
            b"",
        )
    };
    close().expect_success();
    assert!(close().expect_failure().contains("no open run"));
    project
        .run_wrapper(&[SPECIAL_CHARACTER_NAME, "true"])
        .expect_success();
    project.assert_runs(&format!(
        "another | success\n{SPECIAL_CHARACTER_NAME} | error\n{SPECIAL_CHARACTER_NAME} | success"
    ));
}

test_on!(load_sh_loads_feeds_and_logs_itself: on_postgres, on_duckdb, on_spark, on_trino);
fn load_sh_loads_feeds_and_logs_itself(warehouse: &Warehouse) {
    let project = RunLogProject::without_log_table(warehouse);
    let (directory, schema) = (&project.directory, project.schema.clone());
    directory.write_config(&format!(
        "run_log: true
feeds: {{ {schema}.t: {{ location: HERE/in, key: id, columns: {{ id: int }} }} }}
tables: {{ t: {{ views: versions }} }}"
    ));
    directory.write_file("in/a", "1\n2\nx\n");
    directory.run_for_warehouse(warehouse, &["jobs", "--out", "."]);
    let load = || {
        run_command(
            project
                .build_command("jobs/load.sh", &[])
                .env("LASTROW_RUN_NAME", &schema),
            b"",
        )
    };
    assert_eq!(load().exit_code, Some(1));
    warehouse.execute(&directory.run_for_warehouse(warehouse, &["generate"]));
    assert!(
        load()
            .expect_success()
            .contains("2 new or changed, 1 rejected")
    );

    let query = format!("SELECT status FROM logs.process_runs WHERE process_name = '{schema}'");
    assert_rows(&warehouse.run_queries("", &[query])[0], "error\nsuccess");
}
