//! A temporary directory on the test HDFS.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::{CommandOutput, get_repository_path, run_command};

/// A directory with a random name under `/tmp` on the test HDFS.
pub struct HdfsDirectory {
    pub url: String,
}

impl HdfsDirectory {
    /// Creates the directory and returns it.
    pub fn create() -> Self {
        let port = std::env::var("ENGINES_HDFS_PORT").unwrap_or("25040".into());
        let url = format!("hdfs://127.0.0.1:{port}/tmp/{:08x}", fastrand::u32(..));
        run_dfs(&["-mkdir", "-p", &url], "").expect_success();
        Self { url }
    }

    /// Writes `content` to the file `name` in this directory.
    pub fn write_file(&self, name: &str, content: &str) {
        run_dfs(&["-put", "-", &format!("{}/{name}", self.url)], content).expect_success();
    }

    /// Returns the URL of each file and directory in this directory.
    pub fn list_entries(&self) -> Vec<String> {
        let listing = run_dfs(&["-ls", "-C", &self.url], "").expect_success();
        listing.lines().map(str::to_owned).collect()
    }
}

/// Links the `hdfs` command into `bin_directory`, without the JDK that is installed beside it.
pub fn link_hdfs_command(bin_directory: &Path) {
    let mut engine = Command::new(get_repository_path("scripts/engines/engine"));
    let installed_directory = run_command(engine.args(["bin", "hdfs"]), b"").expect_success();
    let command = Path::new(installed_directory.trim_end()).join("hdfs");
    symlink(command, bin_directory.join("hdfs")).unwrap();
}

fn run_dfs(arguments: &[&str], input: &str) -> CommandOutput {
    let mut engine = Command::new(get_repository_path("scripts/engines/engine"));
    engine.args(["client", "hdfs", "dfs"]).args(arguments);
    run_command(&mut engine, input.as_bytes())
}
