//! Loads before and after a migration.

use crate::jobs::pipeline::{LoadPipeline, assert_exit};
use crate::support::warehouse::Warehouse;

const TABLES: &str = "
    CREATE TABLE t (id int PRIMARY KEY, a text, b int); INSERT INTO t VALUES (1, 'x', 1), (2, 'y', 9000);
    CREATE TABLE keyless AS SELECT * FROM t;
    CREATE TABLE recent LIKE t; INSERT INTO recent SELECT * FROM t;";
const RULES: &str = "tables: { recent: { load: { mode: incremental, column: id, overlap: 0 } } }";

fn create_loaded_pipeline(warehouse: &Warehouse) -> LoadPipeline<'_> {
    let pipeline = LoadPipeline::new(warehouse, TABLES, RULES);
    pipeline.run_load(&[]).expect_success();
    pipeline
}

/// Runs `sql` for each table, with `#` replaced by the table's name.
fn change_all_tables(pipeline: &LoadPipeline<'_>, sql: &str) {
    pipeline.execute_on_source(
        &["t", "keyless", "recent"]
            .map(|name| sql.replace('#', name))
            .concat(),
    );
}

test_on!(added_column_creates_no_version_for_null_values from on_mysql: on_postgres, on_duckdb);
fn added_column_creates_no_version_for_null_values(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    change_all_tables(
        &pipeline,
        "ALTER TABLE # ADD c date AFTER id; UPDATE # SET c = '2024-05-04' WHERE id = 1;",
    );
    pipeline.migrate(&[]);
    pipeline.run_load(&[]).expect_success();
    let versions = "1 | NULL\n1 | 2024-05-04\n2 | NULL";
    pipeline.assert_query_results(&[
        ("SELECT id, c FROM @.t_hist", versions),
        ("SELECT id, c FROM @.recent_hist", versions),
        (
            "SELECT id, c FROM @.keyless_hist WHERE NOT delete_flag",
            versions,
        ),
    ]);
    pipeline.run_verify().expect_success();
}

test_on!(dropped_or_widened_column_creates_no_version from on_mysql: on_postgres, on_duckdb);
fn dropped_or_widened_column_creates_no_version(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    change_all_tables(&pipeline, "ALTER TABLE # DROP a, MODIFY b bigint;");
    assert_exit(pipeline.run_load(&[]), 1, "Unknown column");
    pipeline.migrate(&["--accept-drops"]);
    let output = pipeline.run_load(&[]).expect_success();
    assert_eq!(
        output.matches("0 new, 0 changed, 0 deleted").count(),
        3,
        "{output}"
    );

    change_all_tables(
        &pipeline,
        "DELETE FROM # WHERE id = 1; UPDATE # SET b = 1 << 40;",
    );
    pipeline.run_load(&["--sweep"]).expect_success();
    pipeline.assert_query_results(&[("SELECT id, b FROM @.keyless", "2 | 1099511627776")]);
    pipeline.run_verify().expect_success();
}

test_on!(renamed_column_creates_no_version from on_mysql: on_postgres, on_duckdb);
fn renamed_column_creates_no_version(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    pipeline.execute_on_source("ALTER TABLE t RENAME COLUMN a TO title;");
    pipeline.migrate(&["--renamed-column", "t.a=title"]);
    assert_exit(pipeline.run_load(&["t"]), 0, "0 new, 0 changed, 0 deleted");
    pipeline.run_verify().expect_success();
}

test_on!(renamed_table_retains_source_database_check from on_mysql: on_postgres, on_duckdb);
fn renamed_table_retains_source_database_check(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    pipeline.execute_on_source("RENAME TABLE t TO u;");
    pipeline.migrate(&["--renamed-table", "t=u"]);
    let other = LoadPipeline::new(
        warehouse,
        "CREATE TABLE u (id int PRIMARY KEY, a text, b int); INSERT INTO u VALUES (7, '', 7);",
        "",
    );
    let from_other =
        pipeline.run_load_with_variable("LASTROW_SOURCE_DATABASE", &other.schema, &["u"]);
    assert_exit(from_other, 1, "pass --new-source");
    assert_exit(pipeline.run_load(&["u"]), 0, "0 new, 0 changed, 0 deleted");
}

test_on!(load_fails_until_migration_is_applied from on_mysql: on_postgres, on_duckdb);
fn load_fails_until_migration_is_applied(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    pipeline.execute_on_source("ALTER TABLE t ADD c int DEFAULT 1;");
    pipeline.run_lastrow(&["migrate"]);
    assert_exit(pipeline.run_load(&["t"]), 1, "the warehouse gave an error");
    pipeline.assert_query_results(&[("SELECT count(*) FROM @.t_hist", "2")]);
}

test_on!(rejects_incompatible_source_type_change from on_mysql: on_postgres);
fn rejects_incompatible_source_type_change(warehouse: &Warehouse) {
    // Each case is the old type, the new type, and a value that only the new type can store.
    let type_changes = [
        ("decimal(10,2)", "decimal(12,4)", "1.2345"),
        ("int", "decimal(12,1)", "1.5"),
        ("float", "double", "0.1234567890123"),
        ("date", "datetime", "'2024-05-04 10:30:00'"),
        ("bit(1)", "bit(8)", "5"),
        ("int", "varchar(9)", "'007'"),
        ("text", "blob", "0xFF"),
        ("varbinary(9)", "int", "5"),
    ];
    let (mut before, mut after) = (String::new(), String::new());
    for (index, (old_type, new_type, value)) in type_changes.iter().enumerate() {
        let (table, column) = (format!(r"`t{index}'\`"), r"`It's \É`");
        before += &format!("CREATE TABLE {table} (id int PRIMARY KEY, {column} {old_type});");
        after += &format!("ALTER TABLE {table} MODIFY {column} {new_type};");
        after += &format!("INSERT INTO {table} VALUES (1, {value});");
    }
    let pipeline = LoadPipeline::new(warehouse, &before, "");
    pipeline.execute_on_source(&after);
    for result in [pipeline.run_load(&["-j4"]), pipeline.run_verify()] {
        let output = assert_exit(result, 1, "0 of 8 tables");
        let errors = output.matches(r"the source has changed the type of It's \É");
        assert_eq!(errors.count(), type_changes.len(), "{output}");
    }
}

test_on!(increased_scale_requires_migration_before_load from on_mysql: on_postgres, on_duckdb);
fn increased_scale_requires_migration_before_load(warehouse: &Warehouse) {
    let pipeline = create_loaded_pipeline(warehouse);
    change_all_tables(
        &pipeline,
        "ALTER TABLE # MODIFY b decimal(20,2); INSERT INTO # VALUES (3, 'z', 0.25);",
    );
    assert_exit(pipeline.run_load(&[]), 1, "0 of 3 tables loaded");
    pipeline.migrate(&[]);
    pipeline.run_load(&[]).expect_success();
    pipeline.assert_query_results(&[("SELECT b FROM @.recent_hist", "0.25\n1\n9000")]);
}

test_on!(accepts_compatible_source_type_change from on_mysql: on_postgres);
fn accepts_compatible_source_type_change(warehouse: &Warehouse) {
    let table = "CREATE TABLE t (id int PRIMARY KEY, a varchar(3), at datetime, n decimal(9,2));";
    let pipeline = LoadPipeline::new(warehouse, table, "");
    pipeline.execute_on_source(
        "ALTER TABLE t MODIFY id bigint, MODIFY a longtext, MODIFY at datetime(6), MODIFY n int, ADD b blob;
         INSERT INTO t VALUES (1, 'longer', '2024-05-04 10:30:00.123456', 7, '');",
    );
    pipeline.run_load(&[]).expect_success();
    let row = "1 | longer | 2024-05-04 10:30:00.123456 | 7";
    pipeline.assert_query_results(&[("SELECT * FROM @.t", row)]);
}
