//! Helpers that run the `lastrow` command and the engines.

pub mod assertions;
pub mod directory;
pub mod hdfs;
pub mod manual;
pub mod mpp;
pub mod warehouse;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Defines a test of `$check(&Warehouse)` for each listed warehouse. A test's name must contain
/// every engine that it needs, so `from` adds the source's engine.
macro_rules! test_on {
    ($check:ident: file_readers) => {
        test_on!($check: on_postgres, on_duckdb, on_hive, on_spark, on_trino, on_presto);
    };
    ($check:ident: every_target) => {
        test_on!($check: on_postgres, hawq_on_postgres, greenplum_on_postgres, on_duckdb, on_hive,
            on_hive2, impala_on_hive, on_spark, on_trino, iceberg_on_trino, on_presto);
    };
    ($check:ident from $source:ident: $($warehouse:ident),+) => {
        mod $check {
            fn $source(warehouse: &crate::support::warehouse::Warehouse) {
                super::$check(warehouse);
            }
            test_on!($source: $($warehouse),+);
        }
    };
    ($check:ident: $($warehouse:ident),+) => {
        mod $check {
            use crate::support::warehouse::Warehouse;
            $(
                #[test]
                #[ignore = "needs an engine"]
                fn $warehouse() {
                    super::$check(&Warehouse::open(stringify!($warehouse)));
                }
            )+
        }
    };
}

/// Returns the absolute path of `relative` in the repository.
pub fn get_repository_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The exit code and output of a command.
#[derive(Debug)]
pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    /// Asserts exit code 0, and returns the standard output.
    #[track_caller]
    pub fn expect_success(self) -> String {
        assert_eq!(self.exit_code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Asserts exit code 2 and empty standard output, and returns the standard error.
    #[track_caller]
    pub fn expect_failure(self) -> String {
        assert_eq!(
            (self.exit_code, &*self.stdout),
            (Some(2), ""),
            "{}",
            self.stderr
        );
        self.stderr
    }
}

/// Runs `command` with `input` on its standard input, and returns its output.
pub fn run_command(command: &mut Command, input: &[u8]) -> CommandOutput {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A command may exit without reading its input.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    CommandOutput {
        exit_code: output.status.code(),
        stdout: String::from_utf8_lossy_owned(output.stdout),
        stderr: String::from_utf8_lossy_owned(output.stderr),
    }
}

/// Returns a command for the `lastrow` binary under test.
pub fn create_lastrow_command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_lastrow"))
}

/// Runs `sql` on an `engine` that `scripts/engines/engine` has started, and returns the output.
/// `arguments` are passed to the engine's client.
pub fn run_engine_sql(engine: &str, arguments: &[&str], sql: &str) -> CommandOutput {
    let mut command = Command::new(get_repository_path("scripts/engines/engine"));
    run_command(
        command.args(["sql", engine]).args(arguments),
        sql.as_bytes(),
    )
}
