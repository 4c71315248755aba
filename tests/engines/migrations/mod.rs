//! Migrations preserve all rows, produce the objects in `schema/`, and can be interrupted and
//! rerun.

mod copies;
mod dependents;
mod keys_and_order;
mod long_keys;
mod name_conflicts;
mod pipeline;
mod script_order;
mod single_table;
mod source;
mod to_text;

use crate::support::warehouse::Warehouse;
use pipeline::MigrationPipeline;
use source::Table;

fn create_deal_table() -> Table {
    Table::new("deal", &[0], &[("a", "int"), ("b", "text"), ("c", "date")])
}

fn create_visit_table() -> Table {
    Table::new("visit", &[], &[("a", "smallint"), ("b", "text")])
}

test_on!(random_migration_sequences_preserve_all_rows: on_postgres, hawq_on_postgres, greenplum_on_postgres, on_duckdb);
fn random_migration_sequences_preserve_all_rows(warehouse: &Warehouse) {
    let sequence_count = std::env::var("LASTROW_CHAINS").map_or(4, |count| count.parse().unwrap());
    for seed in 0..sequence_count {
        println!("seed {seed}");
        let mut pipeline = MigrationPipeline::new(
            warehouse,
            seed,
            vec![create_deal_table(), create_visit_table()],
        );
        pipeline.migrate_and_load();
        for step in 0..8 {
            let previous_tables = pipeline.tables.clone();
            let MigrationPipeline { tables, rng, .. } = &mut pipeline;
            let index = rng.usize(1..tables.len());
            match rng.u8(..8) {
                0 => tables.push(Table::new(&format!("new{step}"), &[0, 1], &[])),
                1 => tables[0].rename(&format!("renamed{step}")),
                2 => tables[index].is_dropped = !tables[index].is_dropped,
                _ => {}
            }
            for table in tables.iter_mut().filter(|table| !table.is_dropped) {
                let mut changed_names = Vec::new();
                for _ in 0..rng.u8(..4) {
                    table.apply_random_schema_change(
                        rng,
                        &mut changed_names,
                        warehouse.target == "postgres",
                    );
                }
            }
            pipeline.migrate_twice_or_revert(previous_tables);
            pipeline.assert_rows_match_source();
        }
        pipeline.assert_matches_schema_directory();
    }
}

test_on!(fixed_migration_sequence_preserves_all_rows: on_hive, on_hive2, impala_on_hive, on_spark, on_trino, iceberg_on_trino, on_presto);
fn fixed_migration_sequence_preserves_all_rows(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(
        warehouse,
        1,
        vec![create_deal_table(), create_visit_table()],
    );
    pipeline.migrate_and_load();

    let [deal, visit] = &mut pipeline.tables[..] else {
        unreachable!()
    };
    deal.add_column("d", "decimal(12,2)");
    deal.get_column_mut("a").source_type = "bigint";
    deal.get_column_mut("b").is_live = false;
    deal.comment = "it''s; new".into();
    visit.add_column("c", "int");
    visit.get_column_mut("b").is_live = false;
    visit.get_column_mut("a").comment = "one".into();
    pipeline.migrate_and_load();

    let [deal, visit] = &mut pipeline.tables[..] else {
        unreachable!()
    };
    deal.add_column("b", "int");
    deal.rename_column("d", "amount");
    deal.get_column_mut("amount").source_type = "decimal(25,4)";
    deal.get_column_mut("a").source_type = "smallint";
    // Impala's timestamp range starts later than its date range, so this change needs an explicit
    // type there.
    if warehouse.target != "impala" {
        deal.get_column_mut("c").source_type = "datetime";
    }
    visit.rename("call");
    pipeline.migrate_and_load();

    pipeline.tables[0].set_key(&[1]);
    pipeline.tables[1].is_dropped = true;
    pipeline.migrate_twice_and_load();
    pipeline.assert_rows_match_source();
    pipeline.assert_matches_schema_directory();
}

test_on!(copy_resumes_after_interruption_at_any_statement: on_hive, on_spark, on_trino, iceberg_on_trino);
fn copy_resumes_after_interruption_at_any_statement(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(warehouse, 2, vec![create_deal_table()]);
    pipeline.migrate_and_load();
    let deal = &mut pipeline.tables[0];
    deal.get_column_mut("a").source_type = "decimal(25,4)";
    deal.rename_column("b", "note");
    deal.add_column("b", "int");
    let migration = pipeline.generate_migration();
    // Each run starts at the table's first statement, and executes one more change than the
    // previous run.
    let statements: Vec<_> = migration.split_inclusive(";\n").collect();
    let first_index = statements
        .iter()
        .position(|sql| sql.contains("-- Step 1"))
        .unwrap();
    let views_index = statements
        .iter()
        .position(|sql| sql.contains(" VIEW "))
        .unwrap();
    let is_check = |sql: &str| {
        let first_line = sql.lines().find(|line| !line.starts_with("--")).unwrap();
        sql.contains("lastrow_verdict")
            || ["SELECT", "WITH", "SHOW"]
                .iter()
                .any(|keyword| first_line.starts_with(keyword))
    };
    let stop_indexes =
        Vec::from_iter((first_index..views_index).filter(|&index| !is_check(statements[index])));
    assert!(stop_indexes.len() >= 3, "{migration}");
    for stop_index in stop_indexes {
        pipeline.pending_sql += &statements[first_index..=stop_index].concat();
    }
    pipeline.pending_sql += &migration;
    pipeline.load_random_rows();
    pipeline.assert_rows_match_source();
}
