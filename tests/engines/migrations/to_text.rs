//! Engines round some numbers when they cast them to text.

use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

const LARGE_INTEGER: &str = "1234567890123456789012345678901";
const LONG_FRACTION: &str = "0.1234567890123456789012345";

// Impala's SQL is not run on Hive here, because Hive's cast rounds.
test_on!(conversion_to_text_preserves_all_digits: on_postgres, hawq_on_postgres, greenplum_on_postgres, on_duckdb,
    on_hive, on_spark, on_trino, iceberg_on_trino, on_presto);
fn conversion_to_text_preserves_all_digits(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("digits"),
    );
    directory.write_config(&format!(
        "source: t.sql\nfrom: mysql\nout: out\nschemas: {{'*': {schema}}}"
    ));
    let migrate = |name: &str, [a, b, c]: [&str; 3]| {
        directory.write_file(
            "t.sql",
            format!("CREATE TABLE t (id int PRIMARY KEY, a {a}, b {b}, c {c});"),
        );
        directory.migrate_for_warehouse(warehouse, &["--name", name])
    };
    let mut sql = migrate("numbers", ["float", "decimal(31,0)", "decimal(30,25)"]);
    let float_type = match warehouse.engine {
        "hive" | "spark" => "float",
        _ => "real",
    };
    sql += &format!(
        "INSERT INTO {schema}.t_hist SELECT 1, false, CAST('2024-01-01 00:00:00' AS timestamp), 1,
           CAST('16777215' AS {float_type}), CAST('{LARGE_INTEGER}' AS decimal(31,0)), CAST('{LONG_FRACTION}' AS decimal(30,25));\n"
    );
    sql += &migrate("texts", ["text"; 3]);
    let row = &warehouse.run_queries(&sql, &[format!("SELECT a, b, c FROM {schema}.t")])[0][0];
    assert_eq!(row[0].parse(), Ok(16_777_215.0_f64));
    assert_eq!(row[1..], [LARGE_INTEGER, LONG_FRACTION]);
}
