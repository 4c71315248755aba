//! Snapshots of the generated output. They detect changes; `tests/engines` verifies that the SQL is correct.

use std::collections::BTreeMap;
use std::fs;

use lastrow::Target;

use crate::cli::samples::{self, Sample};
use crate::support::directory::TestDirectory;
use crate::support::get_repository_path;

/// Asserts that `text` equals the stored snapshot `name`.
pub fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({
        snapshot_path => get_repository_path("snapshots"),
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Returns the lines that differ, with no line numbers, so that an edit elsewhere changes nothing.
pub fn format_diff(old: &str, new: &str) -> String {
    let diff = similar::TextDiff::from_lines(old, new);
    let hunks = diff.grouped_ops(0).into_iter().map(|operations| {
        let changes = operations
            .iter()
            .flat_map(|operation| diff.iter_changes(operation));
        String::from_iter(changes.map(|change| format!("{}{change}", change.tag())))
    });
    Vec::from_iter(hunks).join("...\n")
}

/// Returns each file of `sample` that differs from `base`, as a diff if that is shorter than the file.
fn format_sample(title: &str, sample: &Sample, base: Option<(&str, &Sample)>) -> String {
    let empty_sample = Sample::new();
    let (base_title, base) = base.unwrap_or(("", &empty_sample));
    let mut output = String::new();
    for name in base.keys().filter(|name| !sample.contains_key(*name)) {
        output += &format!("==> {title}: no {name}\n\n");
    }
    for (name, text) in sample {
        match base.get(name).map(|base_text| format_diff(base_text, text)) {
            Some(diff) if diff.is_empty() => {}
            Some(diff) if diff.len() < text.len() => {
                output +=
                    &format!("==> {title}: {name}, as it differs from {base_title}\n{diff}\n");
            }
            _ => output += &format!("==> {title}: {name}\n{text}\n"),
        }
    }
    output
}

/// Asserts one snapshot of a feature on every target, each as a diff from the most similar target.
fn assert_snapshot_for_every_target(name: &str, render: fn(&str) -> Sample) {
    let rendered = BTreeMap::from(samples::TARGETS.map(|(target, _)| (target, render(target))));
    let sections = samples::TARGETS.map(|(target, base)| {
        format_sample(
            target,
            &rendered[target],
            base.map(|base| (base, &rendered[base])),
        )
    });
    assert_snapshot(name, &sections.concat());
}

#[test]
fn mysql_jobs_match_the_snapshot() {
    assert_snapshot_for_every_target("jobs_mysql", samples::render_mysql_jobs);
}

#[test]
fn sqlserver_jobs_match_the_snapshot() {
    let base = samples::render_mysql_jobs("postgres");
    let sample = samples::render_sqlserver_jobs("postgres");
    assert_snapshot(
        "jobs_sqlserver",
        &format_sample("sqlserver", &sample, Some(("mysql", &base))),
    );
}

#[test]
fn sqoop_files_match_the_snapshot() {
    assert_snapshot(
        "sqoop",
        &format_sample("hive", &samples::render_sqoop_files(), None),
    );
}

#[test]
fn feeds_match_the_snapshot() {
    assert_snapshot_for_every_target("feeds", samples::render_feed);
}

#[test]
fn recipes_match_the_snapshot() {
    assert_snapshot_for_every_target("recipes", samples::render_recipes);
}

#[test]
fn migrations_match_the_snapshot() {
    assert_snapshot_for_every_target("migrations", samples::render_migration);
}

fn create_example_project() -> TestDirectory {
    TestDirectory::with_example_schema().with_file(
        "lastrow.yaml",
        fs::read(get_repository_path("examples/lastrow.yaml")).unwrap(),
    )
}

#[test]
fn default_output_matches_the_snapshots() {
    for target in Target::list_built_in_names() {
        assert_snapshot(
            &format!("generate_{target}"),
            &TestDirectory::with_example_schema()
                .run_command_line(&format!("generate sales.sql -t {target}"))
                .expect_success(),
        );
    }
    assert_snapshot(
        "generate_iceberg",
        &TestDirectory::with_example_schema()
            .run_command_line("generate sales.sql -t trino --variant iceberg")
            .expect_success(),
    );
}

#[test]
fn optional_objects_match_the_snapshots() {
    assert_snapshot(
        "all_objects_postgres",
        &create_example_project()
            .run_command_line("generate --include Order --latest table")
            .expect_success(),
    );
    for target in ["duckdb", "hive"] {
        assert_snapshot(
            &format!("all_objects_{target}"),
            &create_example_project()
                .run_command_line(&format!("generate --include Order -t {target}"))
                .expect_success(),
        );
    }
}

#[test]
fn queries_match_the_snapshot() {
    let mut text = String::new();
    for query in [
        "as-of Order --at 2024-05-04T12:00+02:00 -t postgres",
        "as-of Order -t hive",
        "changes Order -t spark",
    ] {
        text += &format!(
            "-- query {query}\n{}\n",
            TestDirectory::with_example_schema()
                .run_command_line(&format!("query {query} sales.sql"))
                .expect_success()
        );
    }
    assert_snapshot("queries", &text);
}

#[test]
fn reports_match_the_snapshots() {
    for format in ["text", "json", "markdown"] {
        assert_snapshot(
            &format!("inspect_{format}"),
            &create_example_project()
                .run_command_line(&format!("inspect -t hive --format {format}"))
                .expect_success(),
        );
    }
    assert_snapshot(
        "warnings",
        &create_example_project()
            .run_command_line("generate -t hive")
            .stderr,
    );
}
