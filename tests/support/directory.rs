//! A temporary directory that an engine can read, and in which `lastrow` runs.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::support::warehouse::Warehouse;
use crate::support::{CommandOutput, create_lastrow_command, get_repository_path, run_command};

/// A temporary project directory, which is deleted when this value is dropped.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    /// Returns an empty, world-readable directory.
    pub fn new() -> Self {
        // PostgreSQL may run as another user.
        let permissions = Permissions::from_mode(0o755);
        let mut builder = tempfile::Builder::new();
        Self(
            builder
                .prefix("lastrow")
                .permissions(permissions)
                .tempdir()
                .unwrap(),
        )
    }

    /// Returns the absolute path of `name` in this directory.
    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Returns the absolute path of `name` as a string.
    pub fn get_path_string(&self, name: &str) -> String {
        self.get_path(name).display().to_string()
    }

    /// Writes the file `name`, and creates its parent directories.
    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), content).unwrap();
    }

    /// Writes `lastrow.yaml`, with each `HERE/` placeholder replaced by this directory's path.
    pub fn write_config(&self, yaml: &str) {
        self.write_file(
            "lastrow.yaml",
            yaml.replace("HERE/", &self.get_path_string("")),
        );
    }

    /// Returns the path of `name` in the form that `warehouse` accepts as a feed location.
    pub fn get_feed_location(&self, warehouse: &Warehouse, name: &str) -> String {
        let scheme = if warehouse.engine == "presto" {
            "file://"
        } else {
            ""
        };
        format!("{scheme}{}", self.get_path_string(name))
    }

    /// Like `write_config`, with `HERE/` replaced by a feed location for `warehouse`.
    pub fn write_feed_config(&self, warehouse: &Warehouse, yaml: &str) {
        self.write_config(&yaml.replace("HERE/", &self.get_feed_location(warehouse, "")));
    }

    /// Runs `lastrow` with `arguments` in this directory, and returns its output.
    pub fn run_lastrow(&self, arguments: &[&str]) -> CommandOutput {
        self.run_with_stdin(arguments, "")
    }

    /// Runs `lastrow` with the target and variant of `warehouse`, and returns its standard output.
    #[track_caller]
    pub fn run_for_warehouse(&self, warehouse: &Warehouse, arguments: &[&str]) -> String {
        let mut arguments = [arguments, &["--target", warehouse.target]].concat();
        arguments.extend(
            warehouse
                .variant
                .iter()
                .flat_map(|name| ["--variant", name]),
        );
        self.run_lastrow(&arguments).expect_success()
    }

    /// Runs `migrate`, and returns the SQL of the migration.
    #[track_caller]
    pub fn migrate_for_warehouse(&self, warehouse: &Warehouse, flags: &[&str]) -> String {
        self.read_written_migration(
            &self.run_for_warehouse(warehouse, &[&["migrate"], flags].concat()),
        )
        .expect("migrate wrote no migration")
    }

    /// Returns the SQL of the migration that `stdout` of `migrate` names, if it wrote one.
    pub fn read_written_migration(&self, stdout: &str) -> Option<String> {
        let path = stdout
            .lines()
            .find_map(|line| line.strip_prefix("Wrote "))?;
        Some(self.read_file(path))
    }

    /// Returns a directory that contains the example schema as `sales.sql`.
    pub fn with_example_schema() -> Self {
        Self::new().with_file(
            "sales.sql",
            fs::read(get_repository_path("examples/sales.sql")).unwrap(),
        )
    }

    /// Returns this directory with the file `name` added.
    pub fn with_file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write_file(name, content);
        self
    }

    /// Returns a project for `sales.sql` on PostgreSQL. `yaml` starts on line 3 of `lastrow.yaml`.
    pub fn with_example_project(yaml: &str) -> Self {
        Self::with_example_schema().with_file(
            "lastrow.yaml",
            format!("source: sales.sql\ntarget: postgres\n{yaml}"),
        )
    }

    /// Returns a project for the SQL Server script `sql`. `yaml` starts on line 3 of
    /// `lastrow.yaml`.
    pub fn with_sqlserver_script(sql: &str, yaml: &str) -> Self {
        Self::with_example_project(&format!("{yaml}\nfrom: sqlserver")).with_file("sales.sql", sql)
    }

    /// Returns the text of the file `name`.
    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// Returns the sorted relative paths of all files under the directory `name`.
    pub fn list_files(&self, name: &str) -> Vec<String> {
        let root = self.get_path(name);
        let entries = walkdir::WalkDir::new(&root)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                file.path()
                    .strip_prefix(&root)
                    .unwrap()
                    .display()
                    .to_string()
            })
            .collect()
    }

    /// Runs `lastrow` with `arguments` split at spaces, and returns its output.
    pub fn run_command_line(&self, arguments: &str) -> CommandOutput {
        self.run_with_stdin(&arguments.split(' ').collect::<Vec<_>>(), "")
    }

    /// Runs `lastrow` with `input` on its standard input, and returns its output.
    pub fn run_with_stdin(&self, arguments: &[&str], input: &str) -> CommandOutput {
        run_command(
            create_lastrow_command()
                .current_dir(self.0.path())
                .args(arguments),
            input.as_bytes(),
        )
    }

    /// Returns the parsed output of `inspect --format json`.
    pub fn inspect_as_json(&self) -> serde_json::Value {
        serde_json::from_str(
            &self
                .run_command_line("inspect --format json")
                .expect_success(),
        )
        .unwrap()
    }

    /// Returns the target attribute `field` of each column of the first table.
    pub fn list_column_attributes(&self, field: &str) -> Vec<String> {
        let report = self.inspect_as_json();
        let columns = report["tables"][0]["columns"].as_array().unwrap().iter();
        columns
            .filter_map(|column| Some(column["target"][field].as_str()?.to_owned()))
            .collect()
    }
}

/// Returns the path `name` under `ENGINES_HOME`, where `scripts/engines/engine` installs the engines.
pub fn get_engine_directory(name: &str) -> PathBuf {
    let get_default = || env::home_dir().unwrap().join(".cache/sql-engines");
    (env::var_os("ENGINES_HOME").map_or_else(get_default, PathBuf::from)).join(name)
}
