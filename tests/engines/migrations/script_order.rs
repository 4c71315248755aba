//! A script fails if the warehouse is not in the state that it expects.

use super::{MigrationPipeline, create_deal_table};
use crate::support::warehouse::Warehouse;

#[track_caller]
fn assert_rejected(warehouse: &Warehouse, sql: &str, expected_error: &str) {
    let output = warehouse.try_execute(sql);
    assert_ne!(output.exit_code, Some(0));
    assert!(
        output.stderr.contains(expected_error),
        "{:.2000}",
        output.stderr
    );
}

test_on!(rejects_out_of_order_scripts: on_postgres, hawq_on_postgres, on_duckdb, on_hive, on_spark, on_trino, on_presto);
fn rejects_out_of_order_scripts(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(warehouse, 3, vec![create_deal_table()]);
    let first = pipeline.generate_migration();
    pipeline.pending_sql += &first;
    pipeline.load_random_rows();
    pipeline.execute_pending_sql();
    pipeline.tables[0].get_column_mut("a").source_type = "bigint";
    let second = pipeline.generate_migration();
    let generated = pipeline
        .run_lastrow(&["generate", "--out", "-"])
        .expect_success();
    pipeline.tables[0].add_column("d", "int");
    let third = pipeline.generate_migration();

    assert_rejected(warehouse, &generated, "use lastrow migrate");
    assert_rejected(warehouse, &third, "migration 3 is out of order");
    assert_rejected(
        warehouse,
        &[second, third, first].concat(),
        "migration 1 is out of order",
    );
    pipeline.load_random_rows();
    pipeline.assert_rows_match_source();
}

test_on!(first_migration_applies_after_generate: on_postgres, hawq_on_postgres, on_duckdb, on_hive);
fn first_migration_applies_after_generate(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(warehouse, 4, vec![create_deal_table()]);
    pipeline.pending_sql += &pipeline
        .run_lastrow(&["generate", "--out", "-"])
        .expect_success();
    pipeline.load_random_rows();
    pipeline.migrate_and_load();
    pipeline.assert_rows_match_source();
}

test_on!(later_migration_applies_to_generated_baseline: on_postgres, on_duckdb);
fn later_migration_applies_to_generated_baseline(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(warehouse, 5, vec![create_deal_table()]);
    pipeline.generate_migration();
    pipeline.tables[0].get_column_mut("b").is_live = false;
    pipeline.generate_migration();
    pipeline.pending_sql += &pipeline
        .run_lastrow(&["generate", "--out", "-"])
        .expect_success();
    pipeline.load_random_rows();
    pipeline.tables[0].add_column("b", "int");
    pipeline.migrate_and_load();
    pipeline.assert_rows_match_source();
}

test_on!(generate_rejects_key_change: on_postgres);
fn generate_rejects_key_change(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(warehouse, 6, vec![create_deal_table()]);
    warehouse.execute(
        &pipeline
            .run_lastrow(&["generate", "--out", "-"])
            .expect_success(),
    );
    pipeline.tables[0].set_key(&[1]);
    let generated = pipeline
        .run_lastrow(&["generate", "--out", "-"])
        .expect_success();
    assert_rejected(warehouse, &generated, "use lastrow migrate");
}
