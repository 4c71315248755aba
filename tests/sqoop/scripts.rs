//! Tests of the job scripts, with mocks of all external programs.

use std::collections::BTreeSet;
use std::fs;

use crate::sqoop::project::SqoopProject;
use crate::support::assertions::assert_contains_all;

const TABLES: &str = "
    CREATE TABLE `timed` (id int PRIMARY KEY, at datetime);
    CREATE TABLE `counted` (id bigint PRIMARY KEY);
    CREATE TABLE `whole` (code char(2) PRIMARY KEY);";
const ORDERS: &str = "tables: { timed: { order_by: at }, counted: { order_by: id } }";
const ONE_TABLE: &str = "CREATE TABLE `t` (id int PRIMARY KEY, a text, b text);";

fn create_project_with_jobs(tables: &str, sqoop: &str, yaml: &str) -> SqoopProject {
    let project = SqoopProject::new(tables, sqoop, yaml);
    project.run_lastrow(&["jobs"]).expect_success();
    project.write_file("rows", "one\ntwo\nthree\n");
    project
}

#[track_caller]
fn expect_load_failure(project: &SqoopProject) -> String {
    let result = project.run_script("load.sh", &[], &[]);
    assert_eq!(
        (result.exit_code, project.find_calls("sqoop job")),
        (Some(1), vec![])
    );
    result.stderr
}

#[test]
fn creates_saved_job_for_each_load_strategy() {
    let settings =
        "mappers: 3, password_file: /user/etl/pw, metastore: 'jdbc:hsqldb:hsql://127.0.0.1/sqoop'";
    let project = create_project_with_jobs(TABLES, settings, ORDERS);
    project.run_load(&["-j", "3"]);
    let [counted, timed, whole] = ["counted", "timed", "whole"].map(|table| {
        let created = project.find_calls(&format!("--create lastrow_{}_{table}_", project.schema));
        assert_contains_all(
            &created[0],
            &[
                "sqoop job --meta-connect jdbc:hsqldb:hsql://127.0.0.1/sqoop --create",
                &format!("--connect jdbc:mysql://127.0.0.1:3306/{}?", project.schema),
                "--username etl --password-file /user/etl/pw",
                r"--null-string \\N --null-non-string \\N",
                "f1=String",
            ],
        );
        created[0].clone()
    });
    assert_contains_all(
        &timed,
        &[
            "--incremental lastmodified",
            "--split-by",
            "--num-mappers 3",
        ],
    );
    assert_contains_all(&counted, &["--incremental append", "--num-mappers 3"]);
    assert_contains_all(&whole, &["--delete-target-dir", "--num-mappers 1"]);
    assert_eq!(project.find_calls("beeline create.sql").len(), 3);

    project.run_load(&[]);
    assert_eq!(
        (
            project.find_calls("--create"),
            project.find_calls("beeline")
        ),
        (vec![], vec![])
    );
    let runs = project.find_calls("--exec");
    assert_contains_all(&runs[0], &["--last-value 4000"]);
    assert_contains_all(&runs[1], &["--last-value 2024-05-04 09:30:00"]);
    assert_eq!(project.list_visible_files("data/timed").len(), 6);
}

#[test]
fn changed_query_or_empty_directory_resets_watermark() {
    let project = create_project_with_jobs(ONE_TABLE, "", "order_by: id");
    project.generate_migration(&[]);
    project.run_load(&[]);
    let is_full_reload = || {
        project.run_load(&[]);
        project.find_calls("--last-value").is_empty()
    };
    project.set_config("mappers: 2", "order_by: id");
    project.run_lastrow(&["migrate"]).expect_success();
    assert!(!is_full_reload());
    project.set_source(&ONE_TABLE.replace("a text", "c int, a text"));
    assert_eq!(project.run_lastrow(&["check"]).exit_code, Some(1));
    project.generate_migration(&[]);
    assert!(is_full_reload());
    assert!(!is_full_reload());
    fs::remove_dir_all(project.get_path("data/t")).unwrap();
    assert!(is_full_reload());
}

#[test]
fn rename_preserves_import_directory() {
    let project = create_project_with_jobs(ONE_TABLE, "", "order_by: id");
    project.generate_migration(&[]);
    project.run_load(&[]);
    project.set_source(&ONE_TABLE.replace("`t`", "`u`").replace("a text", "c text"));
    project.generate_migration(&["--renamed-table", "t=u", "--renamed-column", "u.a=c"]);
    project.run_load(&[]);
    assert_eq!(project.list_visible_files("data"), ["t"]);
    assert_eq!(project.list_visible_files("data/t").len(), 2);
}

#[test]
fn rejects_files_with_incompatible_layout() {
    let project = create_project_with_jobs(ONE_TABLE, "", "");
    project.write_file("data/t/part-m-00000", "1,a,b\n");
    assert_contains_all(
        &expect_load_failure(&project),
        &["part-m-00000, which another job wrote"],
    );
    fs::remove_file(project.get_path("data/t/part-m-00000")).unwrap();
    project.run_load(&[]);

    project.set_source(&ONE_TABLE.replace("a text, ", ""));
    project.run_lastrow(&["jobs"]).expect_success();
    assert_contains_all(
        &expect_load_failure(&project),
        &["field 2 of its files is a, and would now be b"],
    );

    project.set_source(ONE_TABLE);
    project.set_config("", "order_by: id");
    project.run_lastrow(&["jobs"]).expect_success();
    assert_contains_all(&expect_load_failure(&project), &["hard_deletes: true"]);
    project.set_config("hard_deletes: true", "order_by: id");
    project.run_lastrow(&["jobs"]).expect_success();
    assert_contains_all(&project.run_load(&[]), &["(append)"]);
    project.write_file("data/t/_incoming/part-m-00007", "left by a stopped run\n");
    assert_contains_all(&project.run_load(&["--full"]), &["(full)"]);
    let files = project.list_visible_files("data/t");
    assert!(
        files[files.len() - 3].ends_with("-part-m-00007"),
        "{files:?}"
    );
}

fn read_archived_lines(project: &SqoopProject) -> BTreeSet<String> {
    let runs = project.list_visible_files("data/t/_archive").into_iter();
    let files = runs.flat_map(|run| {
        let directory = format!("data/t/_archive/{run}");
        let names = project.list_visible_files(&directory).into_iter();
        names.map(move |name| format!("{directory}/{name}"))
    });
    let text = String::from_iter(files.map(|file| project.read_file(&file)));
    text.lines()
        .filter(|line| *line != "whole")
        .map(str::to_owned)
        .collect()
}

#[test]
fn only_loaded_files_are_archived() {
    let existing = "pattern: type1, existing: { folder: 'HERE/data/theirs' }";
    let project = create_project_with_jobs(ONE_TABLE, existing, "");
    project.write_file("data/theirs/part-m-00000", "loaded\n");
    project.write_file("data/theirs/part-m-00001", "replaced\n");
    project.run_script("archive.sh", &[], &[]).expect_success();
    assert_eq!(project.list_visible_files("data/theirs").len(), 2);

    let output = (project.run_script("load.sh", &[], &[("REJECT_COUNT", "1")])).expect_success();
    assert_contains_all(
        &output,
        &["1 line could not be read", "no file is archived"],
    );
    assert_eq!(project.list_visible_files("data/theirs").len(), 2);

    let add_files =
        "cd \"$CLUSTER/data/theirs\"; echo other >part-m-00001; echo late >part-m-00002";
    project
        .run_script("load.sh", &["--load"], &[("DURING_LOAD", add_files)])
        .expect_success();
    project.run_script("archive.sh", &[], &[]).expect_success();
    assert_eq!(
        project.list_visible_files("data/theirs"),
        ["part-m-00001", "part-m-00002"]
    );

    let result = project.run_script("load.sh", &[], &[("DURING_LOAD", "exit 2")]);
    assert_contains_all(&result.stderr, &["FAILED: Hive gave an error in load.sql"]);
    project.run_script("archive.sh", &[], &[]).expect_success();
    assert_eq!(Vec::from_iter(read_archived_lines(&project)), ["loaded"]);
}

#[test]
fn does_not_archive_full_import_without_completion_marker() {
    let project = create_project_with_jobs(ONE_TABLE, "pattern: type1", "");
    project.run_load(&["--import"]);
    let unfinished = "2999-01-01T00.00.00.000000-full-part-m-00000";
    project.write_file(&format!("data/t/{unfinished}"), "early\n");
    project.run_load(&["--load", "--archive"]);
    assert_eq!(project.list_visible_files("data/t"), [unfinished]);
}

/// The source's rows change after the failure, so the first run's rows cannot be imported again.
#[test]
fn run_resumes_after_failure_at_any_call() {
    for order in ["order_by: id", ""] {
        let project = create_project_with_jobs(ONE_TABLE, "pattern: type1, mappers: 2", order);
        project.write_file("rows", "one\ntwo\n");
        project.run_load(&[]);
        // Read-only calls are skipped: failing one leaves the same state as failing the next call.
        let mutating_calls = ["-put", "-rm", "rename", "--create", "--exec", "beeline"];
        let calls = (1..).zip(project.find_calls(""));
        let failure_points =
            calls.filter(|(_, call)| mutating_calls.iter().any(|word| call.contains(word)));
        let failure_points =
            Vec::from_iter(failure_points.map(|(call_number, _): (usize, _)| call_number));
        assert!(failure_points.len() > 10);
        for call_number in failure_points {
            for directory in ["data", "metastore"] {
                let _ = fs::remove_dir_all(project.get_path(directory));
            }
            project.write_file("seen_by_loads", "");
            project.write_file("rows", "one\ntwo\n");
            let first =
                project.run_script("load.sh", &[], &[("STOP_AT", &call_number.to_string())]);
            assert_eq!(first.exit_code, Some(1));
            let calls = project.find_calls("");
            let has_imported = calls
                .iter()
                .take(call_number - 1)
                .any(|call| call.contains("--exec"));
            let markers = project
                .list_visible_files("data/t")
                .into_iter()
                .filter(|name| name.ends_with("-full"));
            for marker in markers {
                let files = project.list_visible_files("data/t").into_iter();
                assert_eq!(
                    files.filter(|name| name.starts_with(&marker)).count(),
                    3,
                    "{calls:#?}"
                );
            }
            project.write_file("rows", "three\nfour\n");
            project.run_load(&[]);

            let archived = read_archived_lines(&project);
            let seen = BTreeSet::from_iter(
                project
                    .read_file("seen_by_loads")
                    .lines()
                    .map(str::to_owned),
            );
            assert_eq!(archived, seen, "{calls:#?}");
            assert!(
                archived.contains("three") && archived.contains("four"),
                "{calls:#?}"
            );
            if has_imported && !order.is_empty() {
                assert_eq!(archived.len(), 4, "{calls:#?}");
            }
            assert!(
                project.list_visible_files("data/t").is_empty(),
                "{calls:#?}"
            );
        }
    }
}

#[test]
fn oozie_workflow_runs_each_load_step() {
    let project = create_project_with_jobs(ONE_TABLE, "pattern: type1", "");
    let workflow = project
        .read_file("out/jobs/oozie/workflow.xml")
        .replace("${tablesAtOnce}", "1");
    let mut output = Vec::new();
    for action in workflow.split("<action ").skip(1) {
        let arguments = action.split("<argument>").skip(1);
        let arguments = Vec::from_iter(arguments.map(|rest| rest.split('<').next().unwrap()));
        assert_eq!(arguments[0], "lastrow/jobs/load.sh");
        output.push(project.run_load(&arguments[1..]));
    }
    assert_contains_all(&output[0], &["imported 14 bytes (full) ("]);
    assert_contains_all(&output[1], &[": loaded 2 files ("]);
    assert_contains_all(&output[2], &[": archived 2 files ("]);
}

#[test]
fn uses_sql_server_jdbc_url_and_query() {
    let project = SqoopProject::new(
        "",
        "mappers: 2",
        "tables: { v: { order_by: Version }, o: { order_by: At } }",
    );
    project.write_file(
        "source.sql",
        "USE [Shop}];\nGO\nCREATE TABLE Sales.[V] (Id int PRIMARY KEY, [a]]b] nvarchar(max), Version rowversion);
         CREATE TABLE Sales.[O] (Id int PRIMARY KEY, At datetimeoffset);",
    );
    project.run_lastrow(&["jobs"]).expect_success();
    project.write_file("rows", "one\n");
    project.run_load(&[]);
    let created = project.find_calls("--create");
    assert_contains_all(
        &created[0],
        &[
            "jdbc:sqlserver://127.0.0.1;databaseName={Shop}}};encrypt=true",
            "lastmodified",
        ],
    );
    assert_contains_all(&created[1], &["--incremental append"]);
    assert_contains_all(
        &project.read_file("out/jobs/tables/sales/v/extract.sql"),
        &[
            "FROM [Sales].[V]",
            "[a]]b]",
            "[Version] < MIN_ACTIVE_ROWVERSION()",
        ],
    );
}
