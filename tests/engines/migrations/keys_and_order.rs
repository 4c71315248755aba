//! A change of key or `order_by` must not hide or reorder existing rows.

use super::single_table::SingleTableProject;
use crate::support::assertions::substitute_schema;
use crate::support::warehouse::Warehouse;

const BY_CODE: &str = "code int PRIMARY KEY";
const BY_ID: &str = "code int, id int PRIMARY KEY";
const TWO_ROWS: &str =
    "INSERT INTO @.t_hist SELECT 1, false, CAST('2024-01-01 00:00:00' AS timestamp), 7
    UNION ALL SELECT 2, false, CAST('2024-01-01 00:00:00' AS timestamp), 8;\n";

test_on!(new_history_preserves_old_history_table: on_postgres, on_duckdb);
fn new_history_preserves_old_history_table(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let mut sql = project.generate_migration(BY_CODE, "") + TWO_ROWS;
    sql += &project.generate_migration(BY_ID, "new_history: t_2");
    sql += "INSERT INTO @.t_2_hist (code, id) VALUES (7, 1);\n";
    sql += &project.generate_migration(&format!("{BY_ID}, more int"), "new_history: t_2");
    project.assert_query_results(
        &sql,
        &[
            ("SELECT * FROM @.t", "7\n8"),
            ("SELECT * FROM @.t_2", "7 | 1 | NULL"),
        ],
    );
}

test_on!(rejects_key_that_is_null_in_existing_rows: on_postgres, hawq_on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn rejects_key_that_is_null_in_existing_rows(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let sql = project.generate_migration(BY_CODE, "")
        + TWO_ROWS
        + &project.generate_migration(BY_ID, "key: code");
    warehouse.execute(&substitute_schema(&sql, &project.schema));
    let rekey = project.generate_migration(BY_ID, "key: id");
    let result = warehouse.try_execute(&rekey);
    assert!(
        result.exit_code != Some(0) && result.stderr.contains("no value in its new key"),
        "{}",
        result.stderr
    );
    let backfill = match warehouse.is_file_based() {
        true => String::new(),
        false => format!("UPDATE @.t_hist SET id = code + 10;\n{rekey}"),
    };
    project.assert_query_results(&backfill, &[("SELECT code FROM @.t", "7\n8")]);
}

test_on!(order_change_preserves_history_and_is_idempotent: on_postgres);
fn order_change_preserves_history_and_is_idempotent(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let mut sql = project.generate_migration("id int PRIMARY KEY, v text", "views: all");
    sql += "INSERT INTO @.t_hist (id, v, changed_at, delete_flag) VALUES
        (1, 'a', '2020-01-01', false), (1, 'b', '2020-02-01', false), (1, NULL, '2020-03-01', true);\n";
    let reorder = project.generate_migration(
        "id int PRIMARY KEY, v text, at datetime",
        "views: all, order_by: at",
    );
    project.assert_query_results(
        &(sql + &reorder + &reorder),
        &[
            ("SELECT count(*) FROM @.t_as_of('2019-01-15')", "0"),
            ("SELECT v FROM @.t_as_of('2020-01-15')", "a"),
            ("SELECT v FROM @.t_as_of('2020-02-15')", "b"),
            ("SELECT count(*) FROM @.t", "0"),
            (
                "SELECT * FROM @.t_changes('2020-01-15', '2020-02-15')",
                "1 | Update",
            ),
        ],
    );
}

/// Inserts rows of `(is_delete, id, code)` into `@.t_hist`, one for each day from 2024-01-01.
fn insert_daily_rows(rows: &[(bool, u8, Option<u8>)]) -> String {
    let selects = rows.iter().zip(1..).map(|(&(is_delete, id, code), day)| {
        let code = code.map_or("CAST(NULL AS int)".to_owned(), |code| code.to_string());
        format!(
            "SELECT {day}, {is_delete}, CAST('2024-01-{day:02} 00:00:00' AS timestamp), {id}, {code}"
        )
    });
    let selects = Vec::from_iter(selects).join("\nUNION ALL ");
    format!("INSERT INTO @.t_hist {selects};\n")
}

const ID_AND_CODE: &str = "id int NOT NULL, code int NOT NULL";

test_on!(rejects_key_that_changes_as_of_results: on_postgres, hawq_on_postgres,
    greenplum_on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn rejects_key_that_changes_as_of_results(warehouse: &Warehouse) {
    let shared = [(false, 1, Some(5)), (false, 2, Some(5)), (true, 2, None)];
    let reused = [
        (false, 1, Some(5)),
        (false, 1, Some(6)),
        (false, 2, Some(5)),
    ];
    let restored = [
        (false, 1, Some(5)),
        (false, 1, Some(6)),
        (false, 1, Some(5)),
    ];
    let cases = [(shared, "code"), (reused, "code"), (restored, "[id, code]")];
    let case_count = if warehouse.is_file_based() { 1 } else { 3 };
    for (rows, key) in &cases[..case_count] {
        let project = SingleTableProject::new(warehouse);
        let setup = project.generate_migration(ID_AND_CODE, "key: id") + &insert_daily_rows(rows);
        let rekey = project
            .generate_migration(&format!("{ID_AND_CODE}, added int"), &format!("key: {key}"));
        project.assert_fails(&(setup + &rekey), &["as-of results", "new_history"]);
        let stored = warehouse.run_queries(
            "",
            &[substitute_schema("SELECT * FROM @.t_hist", &project.schema)],
        );
        assert_eq!(Vec::from_iter(stored[0].iter().map(Vec::len)), [5; 3]);
    }
}

test_on!(accepted_key_change_preserves_as_of_results: on_postgres, on_duckdb);
fn accepted_key_change_preserves_as_of_results(warehouse: &Warehouse) {
    const CASE_COUNT: u64 = 14;
    let mut accepted_count = 0;
    for seed in 0..CASE_COUNT {
        let mut rng = fastrand::Rng::with_seed(seed);
        let rows = Vec::from_iter((0..5).map(|_| match (rng.u8(..4), rng.u8(1..4)) {
            (0, id) => (true, id, None),
            (_, id) => (false, id, Some(rng.u8(1..6))),
        }));
        let new_key = ["code", "[id, code]", "[]"][seed as usize % 3];
        let project = SingleTableProject::new(warehouse);
        let setup = project.generate_migration(ID_AND_CODE, "key: id, views: as_of")
            + &insert_daily_rows(&rows);
        let next_version = "SELECT max(nextval('@.t_hist_update_version_seq')) FROM @.t_hist;";
        let as_of = Vec::from_iter((1..=6).map(|day| {
            substitute_schema(
                &format!("SELECT * FROM @.t_as_of('2024-01-0{day} 15:00')"),
                &project.schema,
            )
        }));
        let expected = warehouse.run_queries(
            &substitute_schema(&(setup + next_version), &project.schema),
            &as_of,
        );
        let rekey =
            project.generate_migration(ID_AND_CODE, &format!("key: {new_key}, views: as_of"));
        let result = warehouse.try_execute(&rekey);
        let is_accepted = result.exit_code == Some(0);
        assert!(
            is_accepted || result.stderr.contains("as-of results"),
            "{}",
            result.stderr
        );
        accepted_count += u64::from(is_accepted);
        assert_eq!(
            warehouse.run_queries("", &as_of),
            expected,
            "{rows:?} under {new_key}"
        );
    }
    assert!(
        (CASE_COUNT / 2..CASE_COUNT).contains(&accepted_count),
        "{accepted_count}"
    );
}

test_on!(key_change_deletes_replaced_key_at_source_timestamp: on_postgres, on_duckdb);
fn key_change_deletes_replaced_key_at_source_timestamp(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let columns = format!("{ID_AND_CODE}, modified datetime NOT NULL");
    let rules = "views: as_of, order_by: modified, key:";
    let mut sql = project.generate_migration(&columns, &format!("{rules} id"));
    sql += "INSERT INTO @.t_hist (id, code, modified) VALUES (1, 5, '2020-01-01'), (1, 6, '2020-02-01');\n";
    sql += &project.generate_migration(&columns, &format!("{rules} code"));
    project.assert_query_results(
        &sql,
        &[
            ("SELECT code FROM @.t_as_of('2020-01-15')", "5"),
            ("SELECT code FROM @.t_as_of('2020-02-15')", "6"),
        ],
    );
}
