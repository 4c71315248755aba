//! One test's connection to an engine: its own database, or exclusive use of a JVM engine.

use std::fs::File;
use std::process::Command;

use crate::support::directory::get_engine_directory;
use crate::support::{CommandOutput, get_repository_path, mpp, run_command};

/// The cells of one result row, as text.
pub type Row = Vec<String>;

/// A test's target and its connection to the engine that runs the SQL.
pub struct Warehouse {
    /// The engine's name without a version, such as `hive`.
    pub engine: &'static str,
    /// The name that `scripts/engines/engine` takes, such as `hive2`.
    pub server: &'static str,
    pub target: &'static str,
    pub variant: Option<&'static str>,
    /// The test's own database on PostgreSQL and DuckDB. Other engines ignore it.
    pub database: String,
    /// Tests on a JVM engine share its `metadata` table, so each holds a file lock.
    _lock: Option<File>,
}

impl Drop for Warehouse {
    fn drop(&mut self) {
        let database = &self.database;
        if self.engine == "postgres" {
            let sql = format!("DROP DATABASE {database} WITH (FORCE);");
            run_on_postgres_server(self.target, &sql);
        } else if self.engine == "duckdb" {
            let _ = std::fs::remove_file(get_engine_directory(&format!(
                "duckdb/data/{database}.duckdb"
            )));
        }
    }
}

impl Warehouse {
    /// Returns the warehouse that `name` describes: `on_ENGINE` or `TARGET_on_ENGINE`.
    pub fn open(name: &'static str) -> Self {
        let (target, server) = name.split_once("on_").unwrap();
        let engine = server.trim_end_matches(char::is_numeric);
        let (target, variant) = match target.trim_end_matches('_') {
            "" => (engine, None),
            "iceberg" => (engine, Some("iceberg")),
            other => (other, None),
        };
        let database = format!("test_{:016x}", fastrand::u64(..));
        if engine == "postgres" {
            run_on_postgres_server(target, &format!("CREATE DATABASE {database};"))
                .expect_success();
        }
        let lock = (!matches!(engine, "postgres" | "duckdb")).then(|| {
            let file = File::create(get_engine_directory(&format!("{server}.test.lock"))).unwrap();
            file.lock().unwrap();
            file
        });
        Self {
            engine,
            server,
            target,
            variant,
            database,
            _lock: lock,
        }
    }

    /// Returns whether the engine stores tables as files, so that the loader assigns the row
    /// versions.
    pub fn is_file_based(&self) -> bool {
        !matches!(self.engine, "postgres" | "duckdb")
    }

    /// Returns a random schema name that starts with `prefix`. Names are never reused, because
    /// Presto cannot drop a schema that contains tables.
    pub fn generate_schema_name(&self, prefix: &str) -> String {
        format!("{prefix}_{:08x}", fastrand::u32(..))
    }

    /// Returns the variables that connect `scripts/engines/engine` to this test's database.
    pub fn get_client_environment(&self) -> Vec<(&'static str, String)> {
        let url = mpp::get_server_url(self.target).map(|url| ("ENGINES_POSTGRES_URL", url));
        Vec::from_iter(
            url.into_iter()
                .chain([("ENGINES_DATABASE", self.database.clone())]),
        )
    }

    /// Returns `postgres://USER@HOST:PORT` for a warehouse on PostgreSQL or Greenplum.
    pub fn get_server_url(&self) -> String {
        let port = std::env::var("ENGINES_POSTGRES_PORT").unwrap_or("25032".into());
        mpp::get_server_url(self.target).unwrap_or(format!("postgres://postgres@127.0.0.1:{port}"))
    }

    /// Runs `sql`, and returns the client's output whether or not it succeeds.
    pub fn try_execute(&self, sql: &str) -> CommandOutput {
        let sql = match (self.engine, self.variant) {
            ("postgres", _) => mpp::adapt_storage_clauses(sql, self.target),
            (_, Some(catalog)) => format!("USE {catalog}.default;\n{sql}"),
            (_, None) => sql.to_owned(),
        };
        let mut command = Command::new(get_repository_path("scripts/engines/engine"));
        command.envs(self.get_client_environment());
        run_command(command.args(["sql", self.server]), sql.as_bytes())
    }

    /// Runs `sql`, asserts that it succeeds, and returns the standard output.
    #[track_caller]
    pub fn execute(&self, sql: &str) -> String {
        let mut output = self.try_execute(sql);
        let is_stack_frame = |line: &&str| line.starts_with('\t');
        output.stderr =
            Vec::from_iter(output.stderr.lines().filter(|line| !is_stack_frame(line))).join("\n");
        output.expect_success()
    }

    /// Runs `setup`, then each query, in one client. Returns each query's rows, sorted.
    #[track_caller]
    pub fn run_queries<Q: AsRef<str>>(&self, setup: &str, queries: &[Q]) -> Vec<Vec<Row>> {
        const RESULT_SEPARATOR: &str = "next result";
        let mut sql = setup.to_owned();
        for query in queries {
            sql += &format!(
                "\nSELECT '{RESULT_SEPARATOR}';\n{};\n",
                query.as_ref().trim_end().trim_end_matches(';')
            );
        }
        let output = self.execute(&sql);
        let mut results: Vec<Vec<Row>> = Vec::new();
        for line in output.lines() {
            match results.last_mut() {
                _ if line == RESULT_SEPARATOR => results.push(Vec::new()),
                Some(rows) => rows.push(line.split('\t').map(normalize_boolean).collect()),
                None => {}
            }
        }
        assert_eq!(results.len(), queries.len(), "{output}");
        results.iter_mut().for_each(|rows| rows.sort());
        results
    }

    /// Returns an `INSERT` of `rows`, which are SQL expressions, in a form that preserves their
    /// types.
    pub fn build_insert(&self, table: &str, columns: &[String], rows: &[Row]) -> String {
        let (prefix, row_start, suffix) = match self.engine {
            // Hive's VALUES passes everything through a text file.
            "hive" => ("SELECT * FROM (SELECT inline(array(", "struct(", "))) AS v"),
            _ => ("VALUES ", "(", ""),
        };
        let rows: Vec<_> = rows
            .iter()
            .map(|values| format!("{row_start}{})", values.join(", ")))
            .collect();
        format!(
            "INSERT INTO {table} ({}) {prefix}\n{}{suffix};\n",
            columns.join(", "),
            rows.join(",\n")
        )
    }

    /// Returns the name of the engine's unbounded text type.
    pub fn get_text_type(&self) -> &'static str {
        match self.engine {
            "hive" | "spark" => "string",
            _ => "varchar",
        }
    }

    /// Returns a SQL expression for the bytes that `hex` encodes.
    pub fn build_binary_expression(&self, hex: &str) -> String {
        match self.engine {
            "postgres" => format!("decode('{hex}', 'hex')"),
            "trino" | "presto" => format!("from_hex('{hex}')"),
            _ => format!("unhex('{hex}')"),
        }
    }

    /// Returns a SQL expression for the lower-case hex encoding of the text or binary `value`.
    pub fn build_hex_expression(&self, value: &str, is_text: bool) -> String {
        match (self.engine, is_text) {
            ("postgres", true) => format!("encode(convert_to({value}, 'UTF8'), 'hex')"),
            ("postgres", false) => format!("encode({value}, 'hex')"),
            ("trino" | "presto", true) => format!("lower(to_hex(to_utf8({value})))"),
            ("trino" | "presto", false) => format!("lower(to_hex({value}))"),
            _ => format!("lower(hex({value}))"),
        }
    }
}

/// Runs `sql` in the default database of the server that PostgreSQL tests of `target` use.
fn run_on_postgres_server(target: &str, sql: &str) -> CommandOutput {
    let mut command = Command::new(get_repository_path("scripts/engines/engine"));
    command.envs(mpp::get_server_url(target).map(|url| ("ENGINES_POSTGRES_URL", url)));
    run_command(command.args(["sql", "postgres"]), sql.as_bytes())
}

fn normalize_boolean(cell: &str) -> String {
    match cell {
        "t" => "true",
        "f" => "false",
        other => other,
    }
    .to_owned()
}

/// Returns the sorted rows of `text`, which has the form `a|b, c|d`.
pub fn parse_rows(text: &str) -> Vec<Row> {
    let rows = text.split(", ").filter(|row| !row.is_empty());
    let mut rows: Vec<Row> = rows
        .map(|row| row.split('|').map(str::to_owned).collect())
        .collect();
    rows.sort();
    rows
}

/// Returns the lower-case hex encoding of the UTF-8 bytes of `text`.
pub fn encode_hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02x}")).collect()
}
