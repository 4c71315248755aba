//! The table of `latest: table` stays correct under concurrent loaders, and can be rebuilt.

use lastrow::catalog::SourceKind;

use crate::engines::project::{self, Project};
use crate::support::warehouse::{Warehouse, parse_rows};

fn render_schema(warehouse: &Warehouse, yaml: &str) -> String {
    let catalog = project::read_catalog(
        SourceKind::MySql,
        "CREATE TABLE t (found int PRIMARY KEY, c int);",
    );
    Project::new(warehouse, &catalog, &format!("schemas: {{'': s}}\n{yaml}")).render_script()
}

/// Returns a query that counts the rows that differ between the view and the history sorted by
/// `order`.
fn build_mismatch_count_query(order: &str) -> String {
    let latest_rows = format!(
        "SELECT found, c FROM (SELECT DISTINCT ON (found) * FROM s.t_hist ORDER BY found, {order}) h WHERE NOT delete_flag"
    );
    format!(
        "SELECT count(*) FROM ((TABLE s.t EXCEPT ALL {latest_rows}) UNION ALL ({latest_rows} EXCEPT ALL TABLE s.t)) d"
    )
}

test_on!(concurrent_loaders_neither_deadlock_nor_lose_rows: on_postgres);
fn concurrent_loaders_neither_deadlock_nor_lose_rows(warehouse: &Warehouse) {
    warehouse.execute(&render_schema(
        warehouse,
        "latest: table\norder_by: source_position",
    ));
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || {
                let rng = &mut fastrand::Rng::with_seed(seed);
                let mut generate_row = |round: u32| format!("({}, {}, {}, {seed})", round * 5 + rng.u32(..20), rng.u8(..4) == 0, rng.u8(..12));
                let transactions = (0..60).map(|round| {
                    let mut generate_insert = || format!("INSERT INTO s.t_hist (source_position, delete_flag, found, c) VALUES {}, {};", generate_row(round), generate_row(round));
                    format!("BEGIN; {} {} COMMIT;\n", generate_insert(), generate_insert())
                });
                warehouse.execute(&transactions.collect::<String>());
            });
        }
    });
    let queries = [
        build_mismatch_count_query("source_position DESC, update_version DESC"),
        "SELECT count(*) FROM s.t_hist".into(),
    ];
    assert_eq!(
        warehouse.run_queries("", &queries),
        [parse_rows("0"), parse_rows("960")]
    );
}

test_on!(is_populated_on_creation_and_rebuilt_on_demand: on_postgres);
fn is_populated_on_creation_and_rebuilt_on_demand(warehouse: &Warehouse) {
    let setup = [
        &render_schema(warehouse, ""),
        "INSERT INTO s.t_hist (found, c) VALUES (1, 1), (1, 2), (2, 1);",
        &render_schema(warehouse, "latest: table"),
    ];
    assert_eq!(
        warehouse.run_queries(&setup.concat(), &["TABLE s.t"]),
        [parse_rows("1|2, 2|1")]
    );

    let writes_without_triggers = "SET session_replication_role = replica;
        INSERT INTO s.t_hist (found, c, delete_flag) VALUES (1, NULL, true), (3, 1, false);
        UPDATE s.t_hist SET c = 9 WHERE found = 2;";
    assert_eq!(
        warehouse.run_queries(writes_without_triggers, &["TABLE s.t"]),
        [parse_rows("1|2, 2|1")]
    );
    assert_eq!(
        warehouse.run_queries("CALL s.t_rebuild();", &["TABLE s.t"]),
        [parse_rows("2|9, 3|1")]
    );
    assert_ne!(
        warehouse.try_execute("DELETE FROM s.t;").exit_code,
        Some(0),
        "the view must be read-only"
    );
}

test_on!(loader_needs_privileges_only_on_the_history_table: on_postgres);
fn loader_needs_privileges_only_on_the_history_table(warehouse: &Warehouse) {
    let load = "DROP ROLE IF EXISTS lastrow_loader; CREATE ROLE lastrow_loader;
        GRANT USAGE ON SCHEMA s TO lastrow_loader; GRANT INSERT ON s.t_hist TO lastrow_loader;
        GRANT USAGE ON s.t_hist_update_version_seq TO lastrow_loader; SET ROLE lastrow_loader;
        COPY s.t_hist (found, c) FROM stdin;\n1\t1\n1\t2\n\\.\nRESET ROLE;";
    assert_eq!(
        warehouse.run_queries(
            &(render_schema(warehouse, "latest: table") + load),
            &["TABLE s.t"]
        ),
        [parse_rows("1|2")]
    );
}
