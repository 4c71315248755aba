//! Validation of the Sqoop settings and flags.

use std::fs;

use crate::sqoop::project::SqoopProject;
use crate::support::directory::TestDirectory;
use crate::support::get_repository_path;

#[test]
fn migrate_keeps_sqoop_mode_set_by_flag() {
    let directory = TestDirectory::new();
    directory.write_file("a.sql", "CREATE TABLE `t` (id int PRIMARY KEY);");
    let run = |arguments: &str| {
        let command = format!("{arguments} a.sql --target hive --out out");
        directory.run_lastrow(&Vec::from_iter(command.split(' ')))
    };
    run("jobs --via sqoop").expect_success();
    run("migrate").expect_success();
    run("check").expect_success();
    let schema = fs::read_to_string(directory.get_path("out/schema/default/t.sql")).unwrap();
    assert!(
        schema.contains("LOCATION '/data/lastrow/default/t'"),
        "{schema}"
    );
    assert!(
        directory
            .get_path("out/jobs/oozie/coordinator.xml")
            .exists()
    );
}

#[test]
fn init_saves_via_flag_in_config() {
    let directory = TestDirectory::new();
    directory.write_file("a.sql", "CREATE TABLE `t` (id int PRIMARY KEY);");
    directory
        .run_lastrow(&["init", "a.sql", "--target", "hive", "--via", "sqoop"])
        .expect_success();
    directory.run_lastrow(&["jobs"]).expect_success();
    assert!(directory.get_path("warehouse/jobs/archive.sh").exists());
}

#[test]
fn example_project_has_no_warnings() {
    let directory = TestDirectory::new();
    let config = get_repository_path("examples/sqoop/lastrow.yaml")
        .display()
        .to_string();
    directory
        .run_lastrow(&["jobs", "--strict", "--config", &config, "--out", "out"])
        .expect_success();
    assert!(
        directory
            .get_path("out/jobs/tables/shop/customer/load.sql")
            .exists()
    );
}

#[test]
fn rejects_invalid_settings_without_writing_files() {
    let tables =
        "CREATE TABLE `t` (id int PRIMARY KEY, n int, s text); CREATE TABLE `bag` (s text);
                  CREATE TABLE `t_dim` (id int PRIMARY KEY);";
    let cases = [
        ("t: { sqoop: { patern: type1 } }", "patern"),
        ("t: { sqoop: { pattern: type3 } }", "type1"),
        ("t: { sqoop: { pattern: type1 } }", "needs the name t_dim"),
        (
            "bag: { sqoop: { pattern: type2 } }",
            "cannot be a dimension",
        ),
        ("bag: { sqoop: { mappers: 2 } }", "split_by"),
        ("t: { sqoop: { mappers: 0 } }", "expected at least 1"),
        ("t: { sqoop: { split_by: s } }", "cannot be split by `s`"),
        (
            "t: { hash: n, sqoop: { split_by: n } }",
            "cannot be split by `n`",
        ),
        ("'*': { sqoop: { split_by: nope } }", "`nope` in `split_by`"),
        ("t: { order_by: source_position }", "source_position"),
        ("t: { sqoop: { folder: relative } }", "absolute path"),
        ("t: { sqoop: { folder: / } }", "below the root"),
        ("t: { sqoop: { folder: '/a/{tabel}' } }", "{source_table}"),
        ("t: { sqoop: { folder: 'HERE/data' } }", "contains no other"),
        (
            "t: { sqoop: { connect: 'jdbc:mysql://h/d?password=hunter2' } }",
            "contains a password",
        ),
        (
            "t: { sqoop: { metastore: 'jdbc:mysql://u:hunter2@h/d' } }",
            "contains a password",
        ),
        (
            "t: { sqoop: { connect: 'jdbc:sqlserver://h' } }",
            "jdbc:mysql:",
        ),
        (
            "t: { sqoop: { existing: { folder: /x, delimiter: ab } } }",
            "one character",
        ),
        (
            "t: { hash: s, sqoop: { existing: { folder: /x } } }",
            "hashed",
        ),
    ];
    for (rule, expected) in cases {
        let project = SqoopProject::new(tables, "", &format!("tables:\n  {rule}"));
        let output = project.run_lastrow(&["jobs"]).expect_failure();
        assert!(
            output.contains(expected) && !output.contains("hunter2"),
            "{rule}: {output}"
        );
        assert!(!project.get_path("out").exists());
    }
}

#[test]
fn rejects_configurations_that_sqoop_does_not_support() {
    let table = "CREATE TABLE `t` (id int PRIMARY KEY);";
    let assert_rejected = |project: &SqoopProject, arguments: &[&str], expected: &str| {
        let output = project.run_lastrow(arguments).expect_failure();
        assert!(output.contains(expected), "{output}");
    };
    let project = SqoopProject::new(table, "existing: { folder: /theirs }", "");
    assert_rejected(&project, &["jobs", "--target", "spark"], "--target hive");
    assert_rejected(&project, &["query", "as-of", "t"], "no timestamp column");

    let project = SqoopProject::new("CREATE TABLE `t` (`$CONDITIONS` int);", "", "");
    assert_rejected(&project, &["jobs"], "cannot contain");

    let project = SqoopProject::new(table, "", "");
    project.generate_migration(&["--via", "client"]);
    assert_rejected(&project, &["migrate"], "would hide");
}
