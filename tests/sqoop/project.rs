//! A project directory that also serves as the mock cluster's file system.

use std::fs;
use std::ops::Deref;
use std::process::Command;

use crate::support::directory::TestDirectory;
use crate::support::{CommandOutput, get_repository_path, run_command, run_engine_sql};

/// A Sqoop project, with the environment of its scripts.
pub struct SqoopProject {
    directory: TestDirectory,
    /// The name of both the Hive schema and the MySQL database.
    pub schema: String,
    variables: Vec<(&'static str, String)>,
    sqoop: Sqoop,
}

/// The implementation of the `sqoop` command on the scripts' `PATH`.
#[derive(Clone, Copy, PartialEq)]
pub enum Sqoop {
    Mock,
    Real,
}

impl Deref for SqoopProject {
    type Target = TestDirectory;

    fn deref(&self) -> &TestDirectory {
        &self.directory
    }
}

impl SqoopProject {
    /// Returns a project for the DDL `tables`, in which table `t` has its files in `data/t`.
    /// `sqoop` has additional Sqoop settings for all tables.
    pub fn new(tables: &str, sqoop: &str, yaml: &str) -> Self {
        let project = Self {
            directory: TestDirectory::new(),
            schema: format!("sqoop_{:08x}", fastrand::u32(..)),
            variables: Vec::new(),
            sqoop: Sqoop::Mock,
        };
        project.set_source(tables);
        project.set_config(sqoop, yaml);
        project
    }

    /// Writes the DDL `tables` as the project's source.
    pub fn set_source(&self, tables: &str) {
        self.write_file("source.sql", format!("USE `{}`;\n{tables}", self.schema));
    }

    /// Writes `lastrow.yaml` with the additional Sqoop settings `sqoop` and top-level settings
    /// `yaml`.
    pub fn set_config(&self, sqoop: &str, yaml: &str) {
        self.write_config(&format!(
            "source: source.sql\ntarget: hive\nout: out\nsqoop: {{ folder: 'HERE/data/{{table}}', {sqoop} }}\n{yaml}"
        ));
    }

    /// Returns the project with the environment variable `name` set for its scripts.
    pub fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.to_owned()));
        self
    }

    /// Creates the tables in a new MySQL database, and returns the project with the mock reading
    /// it.
    pub fn with_mysql_source(self) -> Self {
        run_engine_sql("mysql", &[], &format!("CREATE DATABASE {};", self.schema)).expect_success();
        self.execute_on_source(&self.read_file("source.sql"));
        self.with_variable("ENGINE_FOR_SQOOP", &get_engine_script_path())
    }

    /// Like `with_mysql_source`, with the given `sqoop`. Real Sqoop's sessions use the mock's time
    /// zone.
    pub fn with_mysql_source_and_sqoop(mut self, sqoop: Sqoop) -> Self {
        self.sqoop = sqoop;
        if sqoop == Sqoop::Real {
            let port = std::env::var("ENGINES_MYSQL_PORT").unwrap_or("25006".into());
            let url = format!(
                "jdbc:mysql://127.0.0.1:{port}/{{database}}?sessionVariables=time_zone='%2B05:30'"
            );
            let settings =
                format!("sqoop: {{ connect: \"{url}\", password_file: 'HERE/password', ");
            self.write_config(
                &self
                    .read_file("lastrow.yaml")
                    .replacen("sqoop: { ", &settings, 1),
            );
            self.write_file("password", "p w$1");
            let (user, database) = (&self.schema, &self.schema);
            let sql = format!(
                "CREATE USER {user} IDENTIFIED BY 'p w$1'; GRANT SELECT ON {database}.* TO {user};"
            );
            run_engine_sql("mysql", &[], &sql).expect_success();
            self.variables.push(("LASTROW_SOURCE_USER", user.clone()));
        }
        self.with_mysql_source()
    }

    /// Runs `sql` in the source database, in the mock's time zone, and returns the standard output.
    #[track_caller]
    pub fn execute_on_source(&self, sql: &str) -> String {
        let session = "SET NAMES utf8mb4; SET time_zone = '+05:30', sql_mode = '';";
        let sql = format!("USE {}; {session}\n{sql}", self.schema);
        run_engine_sql("mysql", &[], &sql).expect_success()
    }

    /// Returns the sorted names of the entries in `directory` that Hive does not ignore.
    pub fn list_visible_files(&self, directory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.get_path(directory)).into_iter().flatten();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .filter(|name| !name.starts_with(['_', '.']))
            .collect();
        names.sort();
        names
    }

    /// Runs `migrate`, and returns the SQL of the migration.
    #[track_caller]
    pub fn generate_migration(&self, arguments: &[&str]) -> String {
        let stdout = self
            .run_lastrow(&[&["migrate"], arguments].concat())
            .expect_success();
        self.read_written_migration(&stdout).expect(&stdout)
    }

    /// Returns the SQL that `lastrow query` prints for `arguments`.
    #[track_caller]
    pub fn generate_query(&self, arguments: &[&str]) -> String {
        self.run_lastrow(&[&["query"], arguments].concat())
            .expect_success()
    }

    /// Returns the text of the job file `name` of `table`.
    pub fn read_job_file(&self, table: &str, name: &str) -> String {
        self.read_file(&format!("out/jobs/tables/{}/{table}/{name}", self.schema))
    }

    /// Clears the call log, runs the script `name` in `jobs/`, and returns its output.
    pub fn run_script(
        &self,
        name: &str,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> CommandOutput {
        self.write_file("calls", "");
        let mocks = get_repository_path("tests/sqoop/mocks");
        let mut path = format!("{}:{}", mocks.display(), std::env::var("PATH").unwrap());
        if self.sqoop == Sqoop::Real {
            path = format!(
                "{}:{path}",
                get_repository_path("tests/sqoop/real").display()
            );
        }
        let mut command = Command::new(self.get_path("out/jobs").join(name));
        (command.args(arguments).env("PATH", path))
            .env("CLUSTER", self.get_path(""))
            .env("LASTROW_SOURCE_HOST", "127.0.0.1")
            .env("LASTROW_SOURCE_USER", "etl")
            .envs(self.variables.iter().cloned())
            .envs(variables.iter().copied());
        run_command(&mut command, b"")
    }

    /// Runs `load.sh`, asserts that it succeeds, and returns its standard output.
    #[track_caller]
    pub fn run_load(&self, arguments: &[&str]) -> String {
        self.run_script("load.sh", arguments, &[]).expect_success()
    }

    /// Returns the logged calls of the last script that contain `text`.
    pub fn find_calls(&self, text: &str) -> Vec<String> {
        let calls = self.read_file("calls");
        let matches = calls.lines().filter(|call| call.contains(text));
        matches.map(str::to_owned).collect()
    }
}

/// Returns the path of `scripts/engines/engine`.
pub fn get_engine_script_path() -> String {
    get_repository_path("scripts/engines/engine")
        .display()
        .to_string()
}
