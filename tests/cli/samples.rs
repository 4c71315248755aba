//! Sample output of each feature for any target, shared by the snapshots and the reserved-word test.

use std::collections::BTreeMap;
use std::fs;

use crate::support::directory::TestDirectory;
use crate::support::get_repository_path;

/// The text of each generated file or command, by name.
pub type Sample = BTreeMap<String, String>;

/// The flags of each built-in target, and of the earlier target with the most similar output.
pub const TARGETS: [(&str, Option<&str>); 10] = [
    ("postgres", None),
    ("greenplum", Some("postgres")),
    ("hawq", Some("greenplum")),
    ("duckdb", Some("postgres")),
    ("hive", Some("duckdb")),
    ("spark", Some("hive")),
    ("impala", Some("hive")),
    ("trino", Some("hive")),
    ("trino --variant iceberg", Some("trino")),
    ("presto", Some("trino")),
];

fn read_example(name: &str) -> String {
    fs::read_to_string(get_repository_path("examples").join(name)).unwrap()
}

fn read_files(directory: &TestDirectory, prefix: &str) -> Sample {
    let read_file = |name: String| {
        let text = directory.read_file(&format!("{prefix}/{name}"));
        (name, text)
    };
    directory
        .list_files(prefix)
        .into_iter()
        .map(read_file)
        .collect()
}

/// Returns each command's SQL, or its error if the target lacks the feature.
fn run_commands(directory: &TestDirectory, target: &str, commands: &[&str]) -> Sample {
    let run_command = |command: &&str| {
        let finished = directory.run_command_line(&format!("{command} --target {target}"));
        match finished.exit_code {
            Some(0) => (format!("{command}.sql"), finished.stdout),
            _ => (format!("{command}.stderr"), finished.expect_failure()),
        }
    };
    commands.iter().map(run_command).collect()
}

/// Returns the schema and the queries of the example project.
pub fn render_schema(target: &str) -> Sample {
    let directory = TestDirectory::with_example_schema()
        .with_file("lastrow.yaml", read_example("lastrow.yaml"));
    let commands = ["generate", "query as-of Order", "query changes Order"];
    run_commands(&directory, target, &commands)
}

/// Returns the snapshot and incremental load jobs of a MySQL source.
pub fn render_mysql_jobs(target: &str) -> Sample {
    let sql =
        "CREATE TABLE shop.deal (id int PRIMARY KEY, modified datetime, email text) ENGINE=InnoDB;
        CREATE TABLE shop.visit (image blob) ENGINE=InnoDB;";
    let yaml = "hash: email\ntables: { deal: { load: 'incremental:modified' } }";
    render_jobs(target, sql, yaml)
}

/// Returns the incremental and CDC load jobs of a SQL Server source.
pub fn render_sqlserver_jobs(target: &str) -> Sample {
    let sql = "CREATE TABLE [dbo].[deal] (id int PRIMARY KEY, version rowversion, price money)\nGO\n\
        CREATE TABLE [dbo].[city] (id int PRIMARY KEY, name nvarchar(9))\nGO\n";
    render_jobs(
        target,
        sql,
        "load: cdc\ntables: { deal: { load: incremental } }",
    )
}

fn render_jobs(target: &str, sql: &str, yaml: &str) -> Sample {
    let yaml = format!("source: source.sql\nout: out\n{yaml}");
    let directory = TestDirectory::with_example_schema()
        .with_file("source.sql", sql)
        .with_file("lastrow.yaml", yaml);
    directory
        .run_command_line(&format!("jobs --target {target}"))
        .expect_success();
    read_files(&directory, "out/jobs")
}

/// Returns the jobs of the Sqoop example.
pub fn render_sqoop_files() -> Sample {
    let directory = TestDirectory::with_example_schema()
        .with_file("shop.sql", read_example("sqoop/shop.sql"))
        .with_file("lastrow.yaml", read_example("sqoop/lastrow.yaml"));
    directory.run_command_line("jobs").expect_success();
    read_files(&directory, "warehouse/jobs")
}

/// Returns the objects and the load statements of a feed with a key.
pub fn render_feed(target: &str) -> Sample {
    let yaml = "feeds:\n  ads.clicks:\n    location: /data/clicks/\n    header_rows: 1\n    key: [id]\n    \
        columns: { id: bigint, day: date, url: text, site: { from: url, part: host_without_www } }";
    let directory = TestDirectory::with_example_schema().with_file("lastrow.yaml", yaml);
    run_commands(&directory, target, &["generate", "query load ads.clicks"])
}

/// Returns the output of the `access-log` and `run-log` recipes.
pub fn render_recipes(target: &str) -> Sample {
    let directory = TestDirectory::with_example_schema();
    let mut sample = run_commands(&directory, target, &["recipe access-log --location /logs/"]);
    let finished =
        directory.run_command_line(&format!("recipe run-log --out out --target {target}"));
    match finished.exit_code {
        Some(0) => sample.extend(read_files(&directory, "out")),
        _ => sample.extend([(
            "recipe run-log.stderr".to_owned(),
            finished.expect_failure(),
        )]),
    }
    sample
}

/// Returns a migration that widens, renames, drops and adds columns of one table, and changes the key of
/// another.
pub fn render_migration(target: &str) -> Sample {
    let migrate = |directory: TestDirectory, sql: &str, yaml: &str| {
        let yaml = format!("source: source.sql\nfrom: mysql\nout: out\n{yaml}");
        let directory = directory
            .with_file("source.sql", sql)
            .with_file("lastrow.yaml", yaml);
        directory
            .run_command_line(&format!(
                "migrate --name sample --not-renamed --target {target}"
            ))
            .expect_success();
        directory
    };
    let directory = migrate(
        TestDirectory::with_example_schema(),
        "CREATE TABLE deal (id int PRIMARY KEY, amount int, name text, fax text);
         CREATE TABLE city (id int PRIMARY KEY, code int NOT NULL);",
        "",
    );
    let directory = migrate(
        directory,
        "CREATE TABLE deal (id int PRIMARY KEY, amount decimal(20,2), title text, closed date);
         CREATE TABLE city (id int NOT NULL, code int PRIMARY KEY);",
        "tables: { city: { key: code }, deal: { columns: { title: { renamed_from: name } } } }",
    );
    let mut sample = read_files(&directory, "out/migrations");
    sample.pop_first();
    sample
}

#[test]
fn the_samples_cover_every_target() {
    for name in lastrow::Target::list_built_in_names() {
        assert!(TARGETS.iter().any(|target| target.0 == name), "{name}");
    }
}
