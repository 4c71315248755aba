//! User views that depend on generated views are preserved, or the table's change is rolled back.

use super::{MigrationPipeline, create_deal_table};
use crate::support::warehouse::{Warehouse, parse_rows};

fn add_widen_and_drop_columns(pipeline: &mut MigrationPipeline) -> String {
    let deal = &mut pipeline.tables[0];
    deal.add_column("d", "int");
    deal.get_column_mut("a").source_type = "bigint";
    deal.get_column_mut("b").is_live = false;
    pipeline.generate_migration()
}

test_on!(preserves_dependent_views_and_grants: on_postgres, greenplum_on_postgres);
fn preserves_dependent_views_and_grants(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(warehouse, 7, vec![create_deal_table()]);
    pipeline.migrate_and_load();
    let schema = pipeline.schema.clone();
    pipeline.pending_sql += &format!(
        "CREATE ROLE {schema}_analyst; CREATE ROLE {schema}_reader;
        GRANT USAGE ON SCHEMA {schema} TO PUBLIC;
        GRANT SELECT ON {schema}.deal TO {schema}_analyst WITH GRANT OPTION;
        CREATE VIEW big WITH (security_barrier) AS SELECT id, a FROM {schema}.deal;
        CREATE VIEW total AS SELECT count(*) AS deals FROM big;
        ALTER VIEW big OWNER TO {schema}_analyst;
        GRANT SELECT (id) ON big TO {schema}_reader;
        GRANT SELECT ON total TO {schema}_reader;
        COMMENT ON VIEW big IS 'Mine';
        COMMENT ON COLUMN big.a IS 'It''s money';"
    );
    let catalog_queries = [
        "SELECT relname, relowner::regrole, coalesce(relacl, acldefault('r', relowner)), reloptions, obj_description(oid) FROM pg_class WHERE relname IN ('deal', 'big', 'total')",
        "SELECT attname, attacl, col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = 'big'::regclass",
        &format!("SET ROLE {schema}_reader; SELECT * FROM total; RESET ROLE"),
    ];
    let before =
        warehouse.run_queries(&std::mem::take(&mut pipeline.pending_sql), &catalog_queries);
    assert_eq!(before[2], parse_rows("3"));
    assert_eq!(
        warehouse.run_queries(&add_widen_and_drop_columns(&mut pipeline), &catalog_queries),
        before
    );
    assert_eq!(
        warehouse.run_queries("", &["SELECT DISTINCT pg_typeof(a) FROM big"]),
        [parse_rows("bigint")]
    );
    pipeline.load_random_rows();
    pipeline.assert_rows_match_source();
    let roles = format!("{schema}_analyst, {schema}_reader");
    warehouse.execute(&format!(
        "DROP OWNED BY {roles} CASCADE; DROP ROLE {roles};"
    ));
}

test_on!(reports_dependent_view_that_cannot_be_recreated: on_postgres, greenplum_on_postgres, hawq_on_postgres);
fn reports_dependent_view_that_cannot_be_recreated(warehouse: &Warehouse) {
    let mut pipeline = MigrationPipeline::new(warehouse, 8, vec![create_deal_table()]);
    pipeline.migrate_and_load();
    pipeline.execute_pending_sql();
    let schema = pipeline.schema.clone();
    let migration = add_widen_and_drop_columns(&mut pipeline);
    let all_rows = [
        format!("SELECT * FROM {schema}.deal_hist"),
        format!("SELECT * FROM {schema}.deal"),
    ];
    let before = warehouse.run_queries("", &all_rows);
    for (kind, name, column) in [
        ("VIEW", "reads_dropped", "b"),
        ("MATERIALIZED VIEW", "frozen", "a"),
    ] {
        warehouse.execute(&format!(
            "CREATE {kind} {name} AS SELECT {column} FROM {schema}.deal;"
        ));
        let output = warehouse.try_execute(&migration);
        assert_ne!(output.exit_code, Some(0));
        assert!(output.stderr.contains(name), "{}", output.stderr);
        assert_eq!(
            warehouse.run_queries(&format!("DROP {kind} {name};"), &all_rows),
            before
        );
    }
    pipeline.pending_sql += &migration;
    pipeline.assert_rows_match_source();
}
