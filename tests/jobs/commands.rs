//! Tests of `lastrow jobs` and the scripts' arguments, which need no server.

use std::fs;
use std::process::Command;

use crate::jobs::pipeline::assert_exit;
use crate::support::directory::TestDirectory;
use crate::support::{CommandOutput, run_command};

const SHOP: &str =
    "CREATE TABLE shop.orders (id int PRIMARY KEY, at datetime, note text) ENGINE=InnoDB;
    CREATE TABLE shop.log (at datetime) ENGINE=InnoDB;";

fn create_project(sql: &str, yaml: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("shop.sql", sql);
    directory.write_config(&format!(
        "source: shop.sql\ntarget: postgres\nout: out\n{yaml}"
    ));
    directory
}

fn read_job_file(directory: &TestDirectory, name: &str) -> String {
    fs::read_to_string(directory.get_path("out/jobs").join(name)).unwrap()
}

fn run_script(directory: &TestDirectory, name: &str, arguments: &[&str]) -> CommandOutput {
    let mut command = Command::new(directory.get_path("out/jobs").join(name));
    run_command(
        command.args(arguments).env_remove("LASTROW_SOURCE_HOST"),
        b"",
    )
}

#[test]
fn jobs_neither_requires_nor_writes_lock_file() {
    let directory = create_project(SHOP, "");
    directory.run_lastrow(&["jobs"]).expect_success();
    assert!(read_job_file(&directory, "tables/shop/orders/extract.sql").contains("FROM `orders`"));
    assert_eq!(fs::read_dir(directory.get_path("out")).unwrap().count(), 1);
}

#[test]
fn migrate_updates_jobs_and_check_reports_outdated_jobs() {
    let directory = create_project(SHOP, "");
    directory.run_lastrow(&["migrate"]).expect_success();
    assert!(!directory.get_path("out/jobs").exists());
    directory.run_lastrow(&["jobs"]).expect_success();
    directory.run_lastrow(&["check"]).expect_success();
    let connection = read_job_file(&directory, "connection.sh");

    // The load strategy is not part of any table's DDL, so only the jobs change.
    let incremental = ["--load", "orders=incremental:at"];
    assert_exit(
        directory.run_lastrow(&[&["check"][..], &incremental].concat()),
        1,
        "jobs/",
    );
    directory
        .run_lastrow(&[&["migrate"][..], &incremental].concat())
        .expect_success();
    assert!(read_job_file(&directory, "tables/shop/orders/job.sh").contains("mode='incremental'"));

    directory.write_file(
        "shop.sql",
        format!("{SHOP} ALTER TABLE shop.orders ADD extra int; DROP TABLE shop.log;"),
    );
    assert_eq!(directory.run_lastrow(&["check"]).exit_code, Some(1));
    assert!(!read_job_file(&directory, "tables/shop/orders/extract.sql").contains("`extra`"));
    directory
        .run_lastrow(&["migrate", "--accept-drops"])
        .expect_success();
    assert!(read_job_file(&directory, "tables/shop/orders/extract.sql").contains("`extra`"));
    assert!(
        !directory
            .get_path("out/jobs/tables/shop/orders/position.sql")
            .exists()
    );
    assert!(
        !directory
            .get_path("out/jobs/tables/shop/log/job.sh")
            .exists()
    );
    assert_eq!(read_job_file(&directory, "connection.sh"), connection);
    directory.run_lastrow(&["check"]).expect_success();
}

#[test]
fn global_load_rule_skips_unsupported_tables() {
    let directory = create_project(SHOP, "load: incremental:at");
    directory.run_lastrow(&["jobs"]).expect_success();
    assert!(read_job_file(&directory, "tables/shop/orders/job.sh").contains("mode='incremental'"));
    assert!(read_job_file(&directory, "tables/shop/log/job.sh").contains("mode='snapshot'"));
}

#[test]
fn rejects_invalid_load_rules() {
    let computed = "CREATE TABLE [dbo].[t] (id int PRIMARY KEY, twice AS id * 2)\nGO\n";
    for (sql, yaml, message) in [
        (SHOP, "load: daily", "not one of snapshot"),
        (
            SHOP,
            "load: { mode: snapshot, sweep: true }",
            "require load mode `incremental`",
        ),
        (SHOP, "load: incremental:nope", "matches no column"),
        (
            SHOP,
            "load: incremental:note",
            "cannot use column note of type",
        ),
        (SHOP, "load: incremental:at\nhash: at", "excluded or hashed"),
        (SHOP, "load: cdc", "SQL Server's change tables"),
        (
            SHOP,
            "tables: { log: { load: 'incremental:at' } }",
            "has no key",
        ),
        (
            SHOP,
            "tables: { orders: { load: incremental } }",
            "has no watermark column for",
        ),
        (SHOP, "hash: emial", "emial"),
        (computed, "load: cdc", "computed column twice"),
    ] {
        let directory = create_project(sql, yaml);
        let error = directory.run_lastrow(&["jobs"]).expect_failure();
        assert!(
            error.contains(message) && error.contains("lastrow.yaml"),
            "{yaml}: {error}"
        );
        assert!(!directory.get_path("out").exists());
    }
}

#[test]
fn scripts_report_invalid_arguments() {
    let directory = create_project(SHOP, "");
    directory.run_lastrow(&["jobs"]).expect_success();
    assert_exit(
        run_script(&directory, "load.sh", &["--help"]),
        0,
        "--allow-empty",
    );
    assert_exit(
        run_script(&directory, "verify.sh", &["--full"]),
        2,
        "no option --full",
    );
    for (arguments, message) in [
        (&["--jobs", "0"][..], "a number from 1 up"),
        (&["-j"], "a number from 1 up"),
        (&["orders", "nope"], "no table is called nope"),
        (&["SHOP.ord*"], "set LASTROW_SOURCE_HOST"),
    ] {
        assert_exit(run_script(&directory, "load.sh", arguments), 2, message);
    }
}
