//! Generated scripts run without edits, are idempotent, and create the expected objects.

use lastrow::catalog::SourceKind;

use crate::engines::project::{self, Project, parse_history_rows};
use crate::support::warehouse::{Warehouse, parse_rows};
use crate::support::{self, create_lastrow_command, get_repository_path};

fn read_example_catalog() -> lastrow::Catalog {
    project::read_catalog(
        SourceKind::SqlServer,
        &std::fs::read_to_string(get_repository_path("examples/sales.sql")).unwrap(),
    )
}

fn build_metadata_query(project: &Project) -> String {
    let key = project.target.quote_identifier("key");
    let default_schema = project
        .target
        .quote_identifier(&project.target.default_schema);
    format!(
        "SELECT tablename, {key} FROM {default_schema}.metadata WHERE schemaname = '{}'",
        project.schema
    )
}

test_on!(second_run_preserves_rows_and_other_projects: every_target);
fn second_run_preserves_rows_and_other_projects(warehouse: &Warehouse) {
    let project = Project::new(
        warehouse,
        &read_example_catalog(),
        "views: all\nnames: {case: snake_case}",
    );
    let other_project = Project::new(warehouse, &read_example_catalog(), "include: Order");
    let lines = project.get_table("Order Line");
    let load = project.build_insert(
        lines,
        &parse_history_rows(&[
            "+|10:00|1|1|2.125|x",
            "+|10:01|1|2|1.125|y",
            "-|10:02|1|1|NULL|NULL",
        ]),
    );
    let setup = [
        other_project.render_script(),
        project.render_script(),
        load,
        project.render_script(),
    ]
    .concat();
    let source_flag_query = format!(
        "SELECT delete_flag FROM {}",
        project.qualify_name(lines, &lines.names.latest)
    );
    assert_eq!(
        warehouse.run_queries(
            &setup,
            &[
                build_metadata_query(&project),
                build_metadata_query(&other_project),
                source_flag_query
            ]
        ),
        [
            parse_rows("order_hist|order_id, order_line_hist|order_id,line_no, page_view_hist|"),
            parse_rows("order_hist|orderid"),
            parse_rows("y")
        ]
    );
}

test_on!(generate_rejects_a_new_key: on_postgres, hawq_on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn generate_rejects_a_new_key(warehouse: &Warehouse) {
    let before = Project::new(warehouse, &read_example_catalog(), "include: Order");
    let yaml = format!(
        "include: Order\nkey: Customer\nschemas: {{Sales: {}}}",
        before.schema
    );
    let after = Project::new(warehouse, &read_example_catalog(), &yaml);
    let error = warehouse
        .try_execute(&(before.render_script() + &after.render_script()))
        .stderr;
    assert!(error.contains("has another key"), "{error:.2000}");
    let results = warehouse.run_queries("", &[build_metadata_query(&before)]);
    assert_eq!(results, [parse_rows("order_hist|orderid")]);
}

test_on!(storage_options_are_accepted: on_postgres, on_hive, on_spark, on_trino, iceberg_on_trino);
fn storage_options_are_accepted(warehouse: &Warehouse) {
    let storage = match (warehouse.engine, warehouse.variant) {
        ("postgres", _) => "{properties: {fillfactor: 90}}",
        ("hive", _) => "{format: parquet, compression: gzip, properties: {owner.team: sales}}",
        ("spark", _) => "{format: orc, compression: zlib, properties: {owner.team: sales}}",
        (_, None) => "{format: parquet, properties: {auto_purge: true}}",
        (_, Some(_)) => "{format: orc, properties: {format_version: 2}}",
    };
    let project = Project::new(
        warehouse,
        &read_example_catalog(),
        &format!("include: Order Line\nkeep_lengths: true\nstorage: {storage}"),
    );
    let lines = project.get_table("Order Line");
    let setup = project.render_script()
        + &project.build_insert(lines, &parse_history_rows(&["+|10:00|1|2|3.125|x"]));
    assert_eq!(
        warehouse.run_queries(&setup, &[project.build_latest_query(lines)]),
        [parse_rows("1|2|3.125|x")]
    );
}

test_on!(each_file_runs_independently: on_postgres, hawq_on_postgres, on_duckdb);
fn each_file_runs_independently(warehouse: &Warehouse) {
    let (output_directory, schema) = (
        tempfile::tempdir().unwrap(),
        warehouse.generate_schema_name("files"),
    );
    let mut command = create_lastrow_command();
    command
        .arg("generate")
        .arg(get_repository_path("examples/sales.sql"))
        .arg("--out")
        .arg(output_directory.path());
    support::run_command(
        command.args(["--target", warehouse.target, "--schema", &schema]),
        b"",
    )
    .expect_success();
    let file = std::fs::read_to_string(
        output_directory
            .path()
            .join(format!("schema/{schema}/order.sql")),
    )
    .unwrap();
    let query =
        format!("SELECT table_name FROM information_schema.tables WHERE table_schema = '{schema}'");
    assert_eq!(
        warehouse.run_queries(&file, &[query]),
        [parse_rows("order, order_hist")]
    );
}

test_on!(engine_populates_the_audit_columns: on_postgres, hawq_on_postgres, greenplum_on_postgres, on_duckdb);
fn engine_populates_the_audit_columns(warehouse: &Warehouse) {
    let project = Project::new(warehouse, &read_example_catalog(), "include: Order");
    let (history, view) = (
        format!("{}.order_hist", project.schema),
        format!("{}.\"order\"", project.schema),
    );
    let load = format!(
        "INSERT INTO {history} (orderid) VALUES (1), (2); INSERT INTO {history} (orderid, delete_flag) VALUES (1, true);"
    );
    let recent_rows_query = format!(
        "SELECT update_version, delete_flag FROM {history} WHERE changed_at > now() - INTERVAL '1 hour'"
    );
    let results = warehouse.run_queries(
        &(project.render_script() + &load),
        &[recent_rows_query, format!("SELECT orderid FROM {view}")],
    );
    assert_eq!(
        results,
        [parse_rows("1|false, 2|false, 3|true"), parse_rows("2")]
    );
    assert_ne!(
        warehouse
            .try_execute(&format!("DELETE FROM {view};"))
            .exit_code,
        Some(0),
        "a view must be read-only"
    );
}

test_on!(creates_three_thousand_tables_with_default_settings: on_postgres);
fn creates_three_thousand_tables_with_default_settings(warehouse: &Warehouse) {
    let mut generator = std::process::Command::new(get_repository_path("scripts/make_schema.py"));
    let dump = support::run_command(
        generator.args(["--dialect", "mysql", "--tables", "3000", "--seed", "7"]),
        b"",
    )
    .expect_success();
    let script = support::run_command(
        create_lastrow_command().args(["generate", "-", "--target", "postgres"]),
        dump.as_bytes(),
    )
    .expect_success();
    let views = "SELECT count(*) FROM pg_views WHERE schemaname NOT IN ('pg_catalog', 'information_schema')";
    assert_eq!(
        warehouse.run_queries(&script, &["SELECT count(*) FROM metadata", views]),
        [parse_rows("3000"), parse_rows("3000")]
    );
}

test_on!(client_substitutes_variables: on_postgres, on_duckdb, on_hive, on_spark);
fn client_substitutes_variables(warehouse: &Warehouse) {
    let project = Project::new(warehouse, &read_example_catalog(), "include: Order Line");
    let lines = project.get_table("Order Line");
    let load = project.build_insert(
        lines,
        &parse_history_rows(&["+|10:00|1|1|1.125|a", "+|11:00|1|1|2.125|b"]),
    );
    let set_variable = match warehouse.engine {
        "postgres" => "\\set as_of '2024-05-04 10:00:00'\n",
        "duckdb" => "SET VARIABLE as_of = '2024-05-04 10:00:00';\n",
        _ => "SET as_of=2024-05-04 10:00:00;\n",
    };
    let query = project.build_as_of_query(lines, "${as_of}");
    assert_eq!(
        warehouse.run_queries(
            &[&project.render_script(), &load, set_variable].concat(),
            &[&query]
        ),
        [parse_rows("1|1|1.125|a")]
    );
    assert_ne!(
        warehouse.try_execute(&query).exit_code,
        Some(0),
        "an unset variable must not give an empty table"
    );
}

test_on!(results_do_not_depend_on_the_session_time_zone: on_postgres, on_duckdb, on_spark, on_trino, iceberg_on_trino);
fn results_do_not_depend_on_the_session_time_zone(warehouse: &Warehouse) {
    let catalog = project::read_catalog(
        SourceKind::SqlServer,
        "CREATE TABLE t (id int PRIMARY KEY, modified datetime)",
    );
    let project = Project::new(warehouse, &catalog, "order_by: modified");
    let table = project.get_table("t");
    let load = project.build_insert(
        table,
        &parse_history_rows(&[
            "+|12:00|1|2024-05-04 10:00:00",
            "+|12:00|2|2024-05-04 10:00:01",
        ]),
    );
    let setup = [
        &project.render_script(),
        &load,
        "SET TIME ZONE 'America/New_York';\n",
    ]
    .concat();
    let results = warehouse.run_queries(
        &setup,
        &[project.build_as_of_query(table, "2024-05-04T12:00:00+02:00")],
    );
    assert_eq!(Vec::from_iter(results[0].iter().map(|row| &row[0])), ["1"]);
}
