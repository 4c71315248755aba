//! A MySQL database, its history tables in a warehouse, and the jobs between them.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::assertions::assert_query_results;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;
use crate::support::{CommandOutput, get_repository_path, run_command, run_engine_sql};

/// A MySQL database and the project that loads it. The database is dropped with this value.
pub struct LoadPipeline<'w> {
    pub warehouse: &'w Warehouse,
    pub directory: TestDirectory,
    /// The name of both the source database and the warehouse schema.
    pub schema: String,
}

/// Returns the port of the test MySQL.
pub fn get_mysql_port() -> String {
    env::var("ENGINES_MYSQL_PORT").unwrap_or("25006".to_owned())
}

impl<'w> LoadPipeline<'w> {
    /// Runs `sql` in a new source database, creates the history tables and jobs, and returns the
    /// pipeline.
    pub fn new(warehouse: &'w Warehouse, sql: &str, yaml: &str) -> Self {
        let (directory, schema) = (TestDirectory::new(), warehouse.generate_schema_name("shop"));
        run_engine_sql("mysql", &[], &format!("CREATE DATABASE {schema}")).expect_success();
        let pipeline = Self {
            warehouse,
            directory,
            schema,
        };
        pipeline.execute_on_source(sql);
        pipeline.install_clients();
        pipeline.write_config(yaml);
        pipeline.migrate(&[]);
        pipeline.run_lastrow(&["jobs"]);
        pipeline
    }

    /// Writes `lastrow.yaml` with the additional settings `yaml`.
    pub fn write_config(&self, yaml: &str) {
        let source = format!(
            "mysql://root@127.0.0.1:{}/{}",
            get_mysql_port(),
            self.schema
        );
        self.directory
            .write_config(&format!("source: {source}\nout: out\n{yaml}"));
    }

    /// Runs `lastrow` for the warehouse, and returns its standard output.
    #[track_caller]
    pub fn run_lastrow(&self, arguments: &[&str]) -> String {
        self.directory.run_for_warehouse(self.warehouse, arguments)
    }

    /// Writes the next migration and applies it.
    #[track_caller]
    pub fn migrate(&self, flags: &[&str]) {
        self.run_lastrow(&[&["migrate"], flags].concat());
        let files = fs::read_dir(self.directory.get_path("out/migrations")).unwrap();
        let newest = files.map(|file| file.unwrap().path()).max().unwrap();
        self.warehouse.execute(&fs::read_to_string(newest).unwrap());
    }

    /// Installs client wrappers that log their command lines. The extract is piped through the
    /// shell code in `$TAP`.
    fn install_clients(&self) {
        let clients = [
            ("mysql", r#"client mysql "$@" | eval "${TAP:-cat}""#),
            (
                "psql",
                // The HAWQ and Greenplum SQL runs on PostgreSQL, without its storage clauses.
                r#"client postgres "$@" < <([[ $ENGINES_POSTGRES_URL ]] && exec cat; sed 's/DISTRIBUTED RANDOMLY//; s/^WITH (APPENDONLY[^)]*)//')"#,
            ),
            ("duckdb", r#"client duckdb "${@:1:$#-1}""#),
            ("trino", r#"client trino "$@""#),
            ("presto", r#"client presto "$@""#),
            ("beeline", r#"client "$WAREHOUSE" "$@""#),
        ];
        for (client, arguments) in clients {
            let path = format!("bin/{client}");
            let script = format!(
                "#!/usr/bin/env bash\nset -o pipefail\necho \"$*\" >>command_lines\n\
                 [[ $1 != --version ]] || TAP=cat\n\"$ENGINE\" {arguments}\n"
            );
            self.directory.write_file(&path, script);
            fs::set_permissions(
                self.directory.get_path(&path),
                Permissions::from_mode(0o755),
            )
            .unwrap();
        }
        self.directory.write_file("database", "");
        fs::create_dir(self.directory.get_path("tmp")).unwrap();
    }

    /// Returns a command that runs the job script `script` against the test engines.
    pub fn create_script_command(&self, script: &str, arguments: &[&str]) -> Command {
        let directory = &self.directory;
        let path = format!(
            "{}:{}",
            directory.get_path_string("bin"),
            env::var("PATH").unwrap()
        );
        let mut command = Command::new(directory.get_path("out/jobs").join(script));
        (command.args(arguments).current_dir(directory.get_path("")))
            .env("PATH", path)
            .env("ENGINE", get_repository_path("scripts/engines/engine"))
            .envs(self.warehouse.get_client_environment())
            .env("WAREHOUSE", self.warehouse.server)
            .env("TMPDIR", directory.get_path("tmp"))
            .env("DUCKDB_DATABASE", "database")
            .env("TRINO_CATALOG", "hive")
            .env(
                "LASTROW_STAGE",
                format!("file://{}", directory.get_path_string("stage")),
            );
        command
    }

    /// Runs `load.sh`, and returns its output.
    pub fn run_load(&self, arguments: &[&str]) -> CommandOutput {
        run_command(&mut self.create_script_command("load.sh", arguments), b"")
    }

    /// Runs `load.sh` with the environment variable `name` set to `value`, and returns its output.
    pub fn run_load_with_variable(
        &self,
        name: &str,
        value: &str,
        arguments: &[&str],
    ) -> CommandOutput {
        run_command(
            self.create_script_command("load.sh", arguments)
                .env(name, value),
            b"",
        )
    }

    /// Runs `verify.sh`, and returns its output.
    pub fn run_verify(&self) -> CommandOutput {
        run_command(&mut self.create_script_command("verify.sh", &[]), b"")
    }

    /// Runs `sql` in the source database, and returns the standard output.
    #[track_caller]
    pub fn execute_on_source(&self, sql: &str) -> String {
        run_engine_sql("mysql", &["--binary-mode", &self.schema], sql).expect_success()
    }

    /// Asserts the rows of each query in `checks`. `@.` is a placeholder for the schema.
    #[track_caller]
    pub fn assert_query_results(&self, checks: &[(&str, &str)]) {
        self.assert_query_results_after("", checks);
    }

    /// Like `assert_query_results`, after running `setup`.
    #[track_caller]
    pub fn assert_query_results_after(&self, setup: &str, checks: &[(&str, &str)]) {
        assert_query_results(self.warehouse, &self.schema, setup, checks);
    }

    /// Returns the number of entries that remain in the temporary and staging directories.
    pub fn count_temporary_files(&self) -> usize {
        let count = |name| fs::read_dir(self.directory.get_path(name)).map_or(0, Iterator::count);
        count("tmp") + count("stage")
    }
}

impl Drop for LoadPipeline<'_> {
    fn drop(&mut self) {
        run_engine_sql("mysql", &[], &format!("DROP DATABASE {}", self.schema));
    }
}

/// Asserts that a script exited with `code` and printed `text`. Returns its combined output.
#[track_caller]
pub fn assert_exit(result: CommandOutput, code: i32, text: &str) -> String {
    let output = result.stdout + &result.stderr;
    assert!(
        result.exit_code == Some(code) && output.contains(text),
        "expected status {code} and `{text}`, found {:?}:\n{output}",
        result.exit_code
    );
    output
}
