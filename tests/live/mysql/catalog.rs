use lastrow::catalog::InternalTableKind;
use lastrow::source::live;

use super::{TestDatabase, test_on_mysql_and_mariadb};
use crate::live::{
    assert_error, assert_matches_script, build_database_options, format_catalog, read_catalog,
};

test_on_mysql_and_mariadb!(
    reads_every_kind_of_column_and_key,
    reads_several_databases,
    requires_a_database_name,
    suggests_grant_when_no_table_is_visible,
    warns_about_hidden_columns,
    uses_fewer_queries_than_tables
);

fn reads_every_kind_of_column_and_key(engine: &'static str) {
    let engine_specific_sql = match engine {
        "mysql" => include_str!("mysql-only.sql"),
        _ => include_str!("mariadb-only.sql"),
    };
    let script = [include_str!("shop.sql"), engine_specific_sql].concat();
    let test_database = TestDatabase::new(engine, "shop", &script);
    test_database.run_sql("GRANT SELECT ON {name}.* TO {name}");
    let result = read_catalog(&test_database.build_url()).unwrap();
    assert_eq!(result.warnings, []);
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!(engine, format_catalog(&result.catalog));
    });
    assert_matches_script(&result.catalog, &test_database.name, &script);
}

fn reads_several_databases(engine: &'static str) {
    let first = TestDatabase::with_readable_table(engine, "first");
    let second = TestDatabase::new(
        engine,
        "second",
        "CREATE TABLE t (b int); CREATE TABLE T (c int);",
    );
    let empty = TestDatabase::new(engine, "empty", "");
    for database in [&second.name, &empty.name, "mysql"] {
        first.run_sql(&format!("GRANT SELECT ON {database}.* TO {{name}}"));
    }
    let names = [
        "live_second",
        "live_first",
        "live_empty",
        "live_second",
        "mysql",
    ];
    let mut result =
        live::read_catalog(&first.build_url(), &build_database_options(&names)).unwrap();
    let tables = &mut result.catalog.tables;
    tables.retain(|table| table.internal != Some(InternalTableKind::System));
    assert_eq!(
        format_catalog(&result.catalog),
        "live_first.t\n  a int\nlive_second.T\n  c int\nlive_second.t\n  b int\n"
    );
    assert!(
        result.warnings[0]
            .message()
            .contains("no user tables in `live_empty`")
    );
}

fn requires_a_database_name(engine: &'static str) {
    let test_database = TestDatabase::with_readable_table(engine, "unnamed");
    let server = test_database
        .build_url()
        .trim_end_matches("live_unnamed")
        .to_owned();
    assert_error(
        read_catalog(&server),
        "no-database",
        &["--database", "can access live_unnamed"],
    );
    assert_error(
        read_catalog(&format!("{server}no`such")),
        "unknown-database",
        &["no`such"],
    );
}

fn suggests_grant_when_no_table_is_visible(engine: &'static str) {
    let test_database = TestDatabase::new(
        engine,
        "blind",
        "CREATE TABLE t (a int); CREATE VIEW v AS SELECT 1;",
    );
    assert_error(
        read_catalog(&test_database.build_url()),
        "unknown-database",
        &["denied", "permission"],
    );
    test_database.run_sql("GRANT SELECT ON v TO {name}");
    assert_error(
        read_catalog(&test_database.build_url()),
        "no-visible-tables",
        &["GRANT SELECT ON `live_blind`.*"],
    );
}

fn warns_about_hidden_columns(engine: &'static str) {
    let script = "CREATE TABLE direct (a int, b int, PRIMARY KEY (a, b));
        CREATE TABLE by_role LIKE direct;
        CREATE TABLE whole LIKE direct;";
    let test_database = TestDatabase::new(engine, "partial", script);
    let keyword = if engine == "mysql" { "TO" } else { "FOR" };
    test_database.run_sql(&format!(
        "GRANT SELECT (a) ON direct TO {{name}};
         GRANT SELECT, UPDATE (a) ON whole TO {{name}};
         DROP ROLE IF EXISTS live_role; CREATE ROLE live_role;
         GRANT SELECT (a) ON by_role TO live_role;
         GRANT live_role TO {{name}}; SET DEFAULT ROLE live_role {keyword} {{name}}"
    ));
    let result = read_catalog(&test_database.build_url()).unwrap();
    test_database.run_sql("DROP ROLE live_role");
    let warnings: Vec<_> = result.warnings.iter().map(ToString::to_string).collect();
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    for (index, name) in ["by_role", "direct"].into_iter().enumerate() {
        assert!(warnings[index].starts_with("hidden-columns") && warnings[index].contains(name));
        // A primary key with a hidden column is omitted.
        assert_eq!(result.catalog.tables[index].primary_key, [""; 0]);
    }
}

fn uses_fewer_queries_than_tables(engine: &'static str) {
    let script: String = (0..40)
        .map(|n| format!("CREATE TABLE t{n} (a int UNIQUE);"))
        .collect();
    let test_database = TestDatabase::new(engine, "many", &script);
    test_database.run_sql(
        "GRANT SELECT ON {name}.* TO {name}; ALTER USER {name} WITH MAX_QUERIES_PER_HOUR 12",
    );
    assert_eq!(
        read_catalog(&test_database.build_url())
            .unwrap()
            .catalog
            .tables
            .len(),
        40
    );
}

test_on_mysql_and_mariadb!(non_utc_server_requires_a_time_zone);
fn non_utc_server_requires_a_time_zone(engine: &'static str) {
    let script = "CREATE TABLE t (id int PRIMARY KEY, modified_at datetime);";
    let test_database = TestDatabase::new(engine, "tokyo", script);
    // Set the time zone only for this test's user, because other tests share the server.
    test_database.run_sql(
        r#"GRANT SELECT ON {name}.* TO {name};
        SET GLOBAL init_connect = "SET time_zone = IF(USER() LIKE '{name}@%', '+09:00', @@time_zone)""#,
    );
    crate::live::time_zone::assert_requires_time_zone(&test_database.build_url(), "modified_at");
}
