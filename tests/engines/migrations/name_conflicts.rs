//! Generated SQL does not replace user-owned views or functions.

use super::single_table::SingleTableProject;
use crate::support::warehouse::Warehouse;

const COLUMNS: &str = "id int PRIMARY KEY";

test_on!(does_not_replace_user_owned_view: on_postgres, hawq_on_postgres, greenplum_on_postgres,
    on_duckdb, on_trino, iceberg_on_trino, on_presto);
fn does_not_replace_user_owned_view(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    project.write_project(COLUMNS, "");
    let generated = project
        .directory
        .run_for_warehouse(warehouse, &["generate", "--out", "-"]);
    let first = project.generate_migration(COLUMNS, "");
    // The name of the table that the view reads starts with the history table's name.
    let setup = format!(
        "CREATE SCHEMA {}; CREATE TABLE @.t_history AS SELECT 7 AS id;
        CREATE VIEW @.t AS SELECT id FROM @.t_history;\n",
        project.schema
    );
    project.assert_fails(&(setup + &generated), &["view @.t exists"]);
    project.assert_fails(&first, &["view @.t exists"]);

    let setup = "CREATE VIEW @.t_versions AS SELECT id FROM @.t_history;
        CREATE VIEW @.u AS SELECT 7 AS id;\nDROP VIEW @.t;\n";
    let add_view = project.generate_migration(COLUMNS, "views: versions");
    project.assert_fails(
        &[setup, &first, &first, &add_view].concat(),
        &["view @.t_versions exists"],
    );
    let rename = project.generate_migration(COLUMNS, "name: u");
    project.assert_fails(
        &["DROP VIEW @.t_versions;\n", &add_view, &rename].concat(),
        &["view @.u exists"],
    );
    project.assert_query_results("", &[("SELECT id FROM @.u", "7")]);
}

test_on!(does_not_replace_user_owned_function: on_postgres, hawq_on_postgres, on_duckdb);
fn does_not_replace_user_owned_function(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let function = match warehouse.engine {
        "duckdb" => "MACRO @.T_AS_OF(at_time) AS TABLE SELECT 7",
        _ => "FUNCTION @.t_as_of(timestamptz) RETURNS int LANGUAGE sql AS 'SELECT 7'",
    };
    let setup = format!("CREATE SCHEMA {}; CREATE {function};\n", project.schema);
    let first = project.generate_migration(COLUMNS, "views: as_of");
    project.assert_fails(&(setup + &first), &["function @.t_as_of exists"]);
    project.assert_query_results("", &[("SELECT * FROM @.t_as_of(now())", "7")]);
}
