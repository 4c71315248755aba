//! A copy has its own storage, is verified by checksum, and keeps grants and properties.

use super::single_table::SingleTableProject;
use crate::support::warehouse::Warehouse;

const OLD_COLUMNS: &str = "id int PRIMARY KEY, net int";
const NEW_COLUMNS: &str = "id int PRIMARY KEY, gross decimal(20,0)";
const RENAME: &str = "columns: { gross: { renamed_from: net } }";
const INSERT_ROWS: &str =
    "INSERT INTO @.t_hist SELECT 1, false, CAST('2024-01-01 00:00:00' AS timestamp), 1, 10
    UNION ALL SELECT 2, false, CAST('2024-01-01 00:00:00' AS timestamp), 2, 20;\n";
const EXPECTED_ROWS: &str = "1 | 10\n2 | 20";

test_on!(copy_preserves_rows_of_table_with_explicit_location: on_hive, on_hive2, on_spark, on_trino, iceberg_on_trino);
fn copy_preserves_rows_of_table_with_explicit_location(warehouse: &Warehouse) {
    let mut project = SingleTableProject::new(warehouse);
    let property = match (warehouse.engine, warehouse.variant) {
        ("trino", None) => "external_location: 'file://HERE/data/t_hist'",
        ("trino", _) => "location: 'file://HERE/data/t_hist', partitioning: ['day(changed_at)']",
        _ => {
            // Hive 4 allows no location for a transactional table.
            let (clause, properties) = match warehouse.engine {
                "spark" => ("USING", ""),
                _ => ("STORED AS", " TBLPROPERTIES ('transactional'='false')"),
            };
            let directory = project.directory.get_path_string("data/");
            let template = format!(
                "{clause} {{{{ storage.format }}}}\n{{% if table is defined %}}\
                 LOCATION {{{{ ('file://{directory}' ~ table.history.name) | literal }}}}{properties}{{% endif %}}"
            );
            project
                .directory
                .write_file("mine/parts/storage_clause.sql", template);
            project.settings = "templates: mine";
            ""
        }
    };
    let get_storage =
        |format| format!("storage: {{ format: {format}, properties: {{ {property} }} }}");
    let mut sql = project.generate_migration(OLD_COLUMNS, &get_storage("orc")) + INSERT_ROWS;
    let copy = project.generate_migration(
        NEW_COLUMNS,
        &format!("{RENAME}, {}", get_storage("parquet")),
    );
    // The second run starts from the converted table, and is interrupted after dropping it.
    let drop_index = copy.find("\nDROP TABLE ").unwrap();
    let drop_index = drop_index
        + copy[drop_index..]
            .find("t_hist`;\nCREATE")
            .or(copy[drop_index..].find("t_hist\";\nCREATE"))
            .unwrap();
    let start_index = copy.find("-- Step 1").unwrap();
    sql += &copy;
    sql += &copy[start_index..drop_index + "t_hist`;\n".len()];
    sql += &copy[start_index..copy.rfind("CREATE OR REPLACE VIEW").unwrap()];
    project.assert_query_results(
        &sql,
        &[
            ("SELECT id, gross FROM @.t", EXPECTED_ROWS),
            ("SELECT id, net FROM @.t_hist_before_v2", EXPECTED_ROWS),
        ],
    );
    let is_relocated = warehouse.engine == "trino" && warehouse.variant.is_none();
    let directory = if is_relocated {
        "data/t_hist_for_v2"
    } else {
        "data/t_hist"
    };
    assert!(
        project
            .directory
            .get_path(directory)
            .read_dir()
            .unwrap()
            .count()
            > 0
    );
}

test_on!(rejects_copy_with_checksum_mismatch: hawq_on_postgres, greenplum_on_postgres, on_duckdb,
    on_hive, on_spark, on_trino, on_presto);
fn rejects_copy_with_checksum_mismatch(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let mut sql = project.generate_migration(OLD_COLUMNS, "") + INSERT_ROWS;
    let copy_rules = match warehouse.engine {
        "duckdb" => "name: u",
        "hive" => "storage: { format: parquet }",
        _ => "",
    };
    let copy = project.generate_migration(NEW_COLUMNS, &format!("{RENAME}, {copy_rules}"));
    // The statement that fills the copy writes the correct number of rows, with wrong values.
    sql.extend(copy.split_inclusive(";\n").map(|statement| {
        match statement.contains("INSERT ") && statement.contains("decimal(20,0))")
            || statement.contains("INSERT ") && statement.contains("numeric(20,0))")
        {
            true => statement.replace("CAST(", "CAST(1 + "),
            false => statement.to_owned(),
        }
    }));
    project.assert_fails(&sql, &["checksum"]);
    project.assert_query_results("", &[("SELECT id, net FROM @.t", EXPECTED_ROWS)]);
}

test_on!(overwrite_preserves_table_properties: on_hive, on_hive2);
fn overwrite_preserves_table_properties(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let mut sql =
        project.generate_migration(OLD_COLUMNS, "storage: { properties: { removed: a } }");
    sql += INSERT_ROWS;
    sql += "ALTER TABLE @.t_hist SET TBLPROPERTIES ('manual' = 'b');\n";
    let storage = "storage: { compression: zlib, properties: { added: [c, d] } }";
    sql += &project.generate_migration("id int PRIMARY KEY, net text", storage);
    let queries = ["SELECT id, net FROM @.t", "SHOW TBLPROPERTIES @.t_hist"];
    let in_schema = |sql: &str| crate::support::assertions::substitute_schema(sql, &project.schema);
    let results = warehouse.run_queries(&in_schema(&sql), &queries.map(in_schema));
    assert_eq!(results[0], [["1", "10"], ["2", "20"]]);
    let names = ["added", "manual", "orc.compress", "removed"];
    let properties = results[1].iter().filter(|row| names.contains(&&*row[0]));
    assert_eq!(
        Vec::from_iter(properties.map(|row| row.join("="))),
        ["added=c,d", "manual=b", "orc.compress=ZLIB"]
    );
}

test_on!(copy_preserves_owners_and_grants: hawq_on_postgres, greenplum_on_postgres);
fn copy_preserves_owners_and_grants(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let [loader, owner] =
        ["Loader, \"\"1\"\"=/", "Owner"].map(|role| format!("\"{role}{}\"", project.schema));
    let mut sql = project.generate_migration(OLD_COLUMNS, "views: all") + INSERT_ROWS;
    sql += &format!(
        "CREATE ROLE {loader}; CREATE ROLE {owner};
        GRANT ALL ON SCHEMA @@ TO {loader}, {owner};
        ALTER TABLE @.t_hist OWNER TO {owner};
        GRANT INSERT ON @.t_hist TO {loader};
        GRANT SELECT ON @.t_hist, @.t, @.t_versions TO {loader} WITH GRANT OPTION;
        GRANT SELECT ON @.t TO PUBLIC;
        GRANT USAGE ON @.t_hist_update_version_seq TO {loader};
        REVOKE ALL ON FUNCTION @.t_as_of(timestamptz) FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION @.t_as_of(timestamptz) TO {loader};
        "
    );
    if warehouse.target == "greenplum" {
        sql += &format!(
            "GRANT UPDATE (net) ON @.t_hist TO {loader};
            ALTER DEFAULT PRIVILEGES IN SCHEMA @@ GRANT TRUNCATE ON TABLES TO {loader};
            ALTER TABLE @.t_hist SET (parallel_workers = 3);\n"
        );
    }
    let in_schema = |sql: &str| {
        sql.replace("@@", &project.schema)
            .replace("@.", &format!("{}.", project.schema))
    };
    let list_settings = |name: &str| {
        [
            format!(
                "SELECT replace(relname, '{name}', ''), relowner, ARRAY(SELECT unnest(relacl)::text ORDER BY 1), \
                 'parallel_workers=3' = ANY (reloptions) FROM pg_class \
                 WHERE relname IN ('{name}', '{name}_hist', '{name}_versions')"
            ),
            format!("SELECT attnum, attacl FROM pg_attribute WHERE attrelid = '@.{name}_hist'::regclass AND attnum > 0"),
            format!("SELECT ARRAY(SELECT unnest(proacl)::text ORDER BY 1) FROM pg_proc WHERE proname = '{name}_as_of'"),
        ]
        .map(|query| in_schema(&query))
    };
    let strip_name = |mut results: Vec<Vec<Vec<String>>>| {
        results[0].iter_mut().for_each(|row| drop(row.remove(0)));
        results[0].sort();
        results
    };
    let expected = strip_name(warehouse.run_queries(&in_schema(&sql), &list_settings("t")));
    for (name, rules) in [("t", RENAME), ("u", "name: u")] {
        let copy = project.generate_migration(NEW_COLUMNS, &format!("views: all, {rules}"));
        let load =
            format!("SET ROLE {loader}; INSERT INTO @.{name}_hist (id) VALUES (3); RESET ROLE;");
        let actual = warehouse.run_queries(
            &in_schema(&[&*copy, &copy, &load].concat()),
            &list_settings(name),
        );
        assert_eq!(strip_name(actual), expected, "{rules}");
    }
    warehouse.execute(&format!(
        "DROP OWNED BY {loader}, {owner} CASCADE; DROP ROLE {loader}, {owner};"
    ));
}

test_on!(rejects_copy_of_table_with_row_level_security: greenplum_on_postgres);
fn rejects_copy_of_table_with_row_level_security(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let mut sql = project.generate_migration(OLD_COLUMNS, "") + INSERT_ROWS;
    sql += "ALTER TABLE @.t_hist ENABLE ROW LEVEL SECURITY;\n";
    sql += &project.generate_migration(NEW_COLUMNS, RENAME);
    project.assert_fails(&sql, &["row-level security of @.t_hist"]);
    project.assert_query_results("", &[("SELECT id, net FROM @.t", EXPECTED_ROWS)]);
}

test_on!(copy_preserves_double_precision_under_any_session_setting: hawq_on_postgres, greenplum_on_postgres);
fn copy_preserves_double_precision_under_any_session_setting(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let mut sql = project.generate_migration("id int PRIMARY KEY, v double", "");
    sql += "INSERT INTO @.t_hist (id, v) VALUES (1, 0.30000000000000004);\n";
    // A segment process that starts after a SET has the default of PostgreSQL 9.4.
    let copy = project.generate_migration("id int PRIMARY KEY, v text", "");
    sql += &copy.replace("\nBEGIN;\n", "\nBEGIN;\nSET extra_float_digits = 0;\n");
    project.assert_query_results(&sql, &[("SELECT v FROM @.t", "0.30000000000000004")]);
}
