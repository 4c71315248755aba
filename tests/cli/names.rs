//! Generated identifiers are valid, distinct and stable.

use std::collections::HashSet;

use lastrow::catalog::{Column, SourceKind, SourceType, Table, TableId};
use lastrow::{Catalog, Config, Target};
use proptest::prelude::*;
use proptest::test_runner::{Config as Cases, RngSeed};

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;

/// Returns `schema history view` for each of the comma-separated `tables`, under the settings `yaml`.
fn list_object_names(tables: &str, yaml: &str) -> Vec<String> {
    let sql: String = tables
        .split(", ")
        .map(|name| format!("CREATE TABLE {name} (id int PRIMARY KEY)\nGO\n"))
        .collect();
    let report = TestDirectory::with_sqlserver_script(&sql, yaml).inspect_as_json();
    let targets = report["tables"]
        .as_array()
        .unwrap()
        .iter()
        .map(|table| &table["target"]);
    targets
        .map(|target| {
            ["schema", "history", "view"]
                .map(|field| target[field].as_str().unwrap())
                .join(" ")
        })
        .collect()
}

#[test]
fn reserves_derived_names_even_for_disabled_objects() {
    let tables = "a, a_hist, a_versions, metadata";
    let names = list_object_names(tables, "schemas: {dbo: public}");
    assert_eq!(
        names,
        list_object_names(tables, "schemas: {dbo: public}\nviews: all\nlatest: table")
    );
    // These hash suffixes exist in users' warehouses, so they must never change.
    assert_eq!(
        names,
        [
            "public a_hist a",
            "public a_hist_hist a_hist_966ab2",
            "public a_versions_hist a_versions_8e5125",
            "public metadata_hist metadata_225326"
        ]
    );
}

#[test]
fn truncates_only_names_over_the_limit() {
    let (longest_valid, too_long) = ("é".repeat(31), "x".repeat(70));
    let names = list_object_names(&format!("{too_long}1, {too_long}2, {longest_valid}"), "");
    assert!(
        names
            .iter()
            .flat_map(|names| names.split(' '))
            .all(|name| name.len() <= 63)
    );
    assert_ne!(names[0], names[1]);
    assert!(names[2].ends_with(&format!("_hist {longest_valid}")));
    assert_eq!(names[1], list_object_names(&format!("{too_long}2"), "")[0]);
}

#[test]
fn applies_letter_case_and_name_patterns() {
    let table = "HumanResources.JobCandidate";
    assert_eq!(
        list_object_names(table, "names: {case: preserve}"),
        ["HumanResources JobCandidate_hist JobCandidate"]
    );
    assert_eq!(
        list_object_names(table, "names: {case: snake_case}"),
        ["human_resources job_candidate_hist job_candidate"]
    );
    let yaml = "names: {history: '{table}', latest: 'v_{table}'}\nschemas: {'*': 'raw_{schema}'}\ntables: {JobCandidate: {name: applicant}}";
    assert_eq!(
        list_object_names(table, yaml),
        ["raw_humanresources applicant v_applicant"]
    );
    assert_eq!(
        list_object_names("pg_app.t", ""),
        ["source_pg_app t_hist t"]
    );
}

#[test]
fn renames_columns_that_conflict_with_audit_columns() {
    let directory = TestDirectory::with_sqlserver_script(
        "CREATE TABLE t (Delete_Flag int, source_delete_flag int, xmin int, lastrow_rank int)",
        "",
    );
    assert_eq!(
        directory.list_column_attributes("name_in_views"),
        ["delete_flag", "source_delete_flag", "xmin", "lastrow_rank"]
    );
    assert_eq!(
        directory.list_column_attributes("name"),
        [
            "source_delete_flag_5bb138",
            "source_delete_flag",
            "source_xmin",
            "source_lastrow_rank"
        ]
    );
}

#[test]
fn replaces_and_reports_characters_that_hive_rejects() {
    let directory = TestDirectory::with_sqlserver_script(
        "CREATE TABLE [Größe (kg)] ([a,b] int, a_b int, [x y] int, [;] int)",
        "",
    );
    let finished = directory.run_command_line("generate -t hive");
    assert_contains_all(
        &finished.stderr,
        &["is named grosse_kg_hist", "a,b is named a_b_"],
    );
    assert_contains_all(
        &finished.expect_success(),
        &["`a_b` int", "`x y` int", "`unnamed` int"],
    );
}

#[test]
fn two_databases_never_share_a_history_table() {
    let sql =
        "USE North\nGO\nCREATE TABLE t (id int)\nGO\nUSE South\nGO\nCREATE TABLE t (id int)\nGO\n";
    let directory = TestDirectory::with_sqlserver_script(sql, "");
    assert_contains_all(
        &directory.run_command_line("generate").expect_failure(),
        &["North.dbo.t and South.dbo.t", "--schema South.dbo=NAME"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --schema South.dbo=south")
            .expect_success(),
        &["dbo.t_hist", "south.t_hist"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --schema {database}")
            .expect_success(),
        &["north.t_hist", "south.t_hist"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --exclude North.dbo.t")
            .expect_success(),
        &["dbo.t_hist"],
    );
}

#[test]
fn adding_a_table_changes_no_existing_line() {
    let directory = TestDirectory::with_example_project("views: all");
    let extended_sql =
        directory.read_file("sales.sql") + "CREATE TABLE Sales.Another (id int PRIMARY KEY)\n";
    let extended_project =
        TestDirectory::with_example_project("views: all").with_file("sales.sql", extended_sql);
    for target in ["postgres", "hive"] {
        let [before, after] = [&directory, &extended_project].map(|directory| {
            directory
                .run_command_line(&format!("generate -t {target}"))
                .expect_success()
        });
        let mut added = after.lines();
        assert!(
            before.lines().all(|line| added.any(|other| other == line)),
            "{target}"
        );
    }
}

fn generate_names() -> impl Strategy<Value = Vec<String>> {
    let name = "([aA_ .é客]|_hist|_versions|xmin|delete_flag|source_|valid_to|x{55}){1,4}";
    proptest::collection::btree_set(name, 1..12).prop_map(Vec::from_iter)
}

proptest! {
    #![proptest_config(Cases { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Cases::default() })]

    #[test]
    fn identifiers_are_distinct_and_within_the_length_limit(
        tables in generate_names(),
        columns in generate_names(),
        target in prop::sample::select(&["postgres", "hive", "duckdb"][..]),
        case in prop::sample::select(&["lower", "snake_case", "preserve"][..]),
    ) {
        let column = |name: &String| Column { name: name.clone(), source_type: SourceType::from_name("int"), nullable: false, computed: false, comment: None, previous_names: Vec::new(), inputs: Vec::new() };
        let table = |name| Table {
            id: TableId { name, ..TableId::default() },
            primary_key: columns[..1].to_vec(),
            columns: columns.iter().map(column).collect(),
            ..Table::default()
        };
        let catalog = Catalog::new(SourceKind::MySql, tables.into_iter().map(table).collect());
        let target = Target::load(target, None).unwrap();
        let plan = lastrow::plan::plan(&catalog, &target, &Config::parse(&format!("names: {{case: {case}}}"), "").unwrap()).unwrap();

        let are_distinct_and_valid = |names: Vec<&str>, max_bytes: usize| {
            let fold_case = |name: &&str| if target.names.case == lastrow::dialect::LetterCase::Significant { name.to_string() } else { name.to_lowercase() };
            names.iter().all(|name| (1..=max_bytes).contains(&name.len())) && names.iter().map(fold_case).collect::<HashSet<_>>().len() == names.len()
        };
        let objects = plan.tables.iter().flat_map(|table| {
            let names = &table.names;
            [&names.history, &names.latest, &names.versions, &names.as_of, &names.changes, &names.current, &names.current_key, &names.sequence, &names.range_index]
                .into_iter()
                .chain(table.key_index.iter().map(|index| &index.name))
        });
        prop_assert!(are_distinct_and_valid(objects.map(String::as_str).chain(["metadata"]).collect(), target.names.table.max_bytes));
        let (planned_columns, max_bytes) = (plan.tables[0].columns.iter(), target.names.column.max_bytes);
        prop_assert!(are_distinct_and_valid(planned_columns.clone().map(|column| &*column.name).chain(lastrow::plan::AUDIT_COLUMNS).collect(), max_bytes));
        prop_assert!(are_distinct_and_valid(planned_columns.map(|column| &**column.versions_column_name.as_ref().unwrap_or(&column.view_column_name)).chain(["valid_to"]).collect(), max_bytes));
    }
}
