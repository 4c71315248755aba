//! The `iceberg` catalog of the Spark test engine.

use crate::support::warehouse::{Warehouse, parse_rows};

test_on!(merge_adds_a_snapshot: on_spark);
fn merge_adds_a_snapshot(warehouse: &Warehouse) {
    let table = format!("iceberg.{}.t", warehouse.generate_schema_name("test"));
    let setup = format!(
        "CREATE TABLE {table} (id int, name string) USING iceberg;
         INSERT INTO {table} VALUES (1, 'old');
         MERGE INTO {table} AS t USING (SELECT 1 AS id, 'new' AS name) AS s ON t.id = s.id
         WHEN MATCHED THEN UPDATE SET *;"
    );
    let queries = [
        format!("SELECT * FROM {table}"),
        format!("SELECT operation FROM {table}.snapshots"),
    ];
    assert_eq!(
        warehouse.run_queries(&setup, &queries),
        [parse_rows("1|new"), parse_rows("append, overwrite")]
    );
}
