//! Edge cases in which common hand-written history queries return wrong rows.

use lastrow::catalog::SourceKind;

use crate::engines::project::{self, HistoryRow, Project, format_timestamp, parse_history_rows};
use crate::support::warehouse::{Warehouse, parse_rows};

fn create_order_project<'w>(warehouse: &'w Warehouse, yaml: &str) -> Project<'w> {
    // `order` is a keyword, `rn` a common alias, and `xmin` a system column.
    let ddl = "CREATE TABLE `order` (id int PRIMARY KEY, rn varchar(9), xmin int);";
    Project::new(
        warehouse,
        &project::read_catalog(SourceKind::MySql, ddl),
        yaml,
    )
}

test_on!(orders_rows_by_arrival: on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn orders_rows_by_arrival(warehouse: &Warehouse) {
    let project = create_order_project(warehouse, "views: all");
    let table = project.get_table("order");
    #[rustfmt::skip]
    let history = parse_history_rows(&[
        "+|09:00|1|tie-a|1", "+|09:00|1|tie-b|2",                      // two changes in one second
        "+|09:00|2|n|NULL", "+|11:00|2|n|NULL",                        // NULL equals NULL
        "+|09:00|3|a1|1", "+|11:00|3|a|11",                            // equal when concatenated
        "+|09:00|4|gone|1", "-|11:00|4|NULL|NULL",
        "+|10:00|5|edge|1",                                            // exactly at the window's start
        "+|09:00|6|NULL|1", "+|11:00|6||1",                            // NULL to empty
        "+|10:30|7|brief|1", "-|11:00|7|NULL|NULL",                    // inserted and deleted in the window
        "+|09:00|8|back|1", "-|10:30|8|NULL|NULL", "+|11:00|8|back|1", // reinserted unchanged
        "+|08:00|9|x|1", "-|09:00|9|NULL|NULL", "+|12:00|9|x|1",       // reinserted at the window's end
        "+|09:00|10|Oslo|1", "+|11:00|10|Rome|1",
        "+|09:00|11|moved|1", "-|11:00|11|NULL|NULL", "+|11:00|12|moved|1", // a change of key
        "+|11:00|13|first|1", "+|09:30|13|second|1",                   // `changed_at` decreases
    ]);
    let (since, until) = (format_timestamp("10:00"), format_timestamp("12:00"));
    let build_periods_query = |ids| {
        let format_time_of_day = |column| {
            format!(
                "substr(CAST({column} AS {}), 12, 5)",
                warehouse.get_text_type()
            )
        };
        let view = project.qualify_name(table, &table.names.versions);
        format!(
            "SELECT rn, {}, {}, is_current FROM {view} WHERE id IN ({ids})",
            format_time_of_day("valid_from"),
            format_time_of_day("valid_to")
        )
    };
    let queries = [
        project.build_latest_query(table),
        project.build_latest_query(table) + " WHERE rn = 'Oslo'",
        project.build_changes_query(table, &since, &until, true),
        build_periods_query("8, 13"),
    ];
    assert_eq!(
        warehouse.run_queries(
            &(project.render_script() + &project.build_insert(table, &history)),
            &queries
        ),
        [
            parse_rows(
                "1|tie-b|2, 2|n|NULL, 3|a|11, 5|edge|1, 6||1, 8|back|1, 9|x|1, 10|Rome|1, 12|moved|1, 13|second|1"
            ),
            parse_rows(""),
            parse_rows(
                "1|NoChange, 2|NoChange, 3|Update, 4|Deleted, 5|NoChange, 6|Update, 8|NoChange, 9|New, 10|Update, \
                 11|Deleted, 12|New, 13|NoChange"
            ),
            parse_rows(
                "back|09:00|10:30|false, back|11:00|NULL|true, first|09:30|09:30|false, second|09:30|NULL|true"
            ),
        ]
    );
}

test_on!(orders_late_and_replayed_rows_by_position: on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn orders_late_and_replayed_rows_by_position(warehouse: &Warehouse) {
    let project = create_order_project(warehouse, "views: all\norder_by: source_position");
    let table = project.get_table("order");
    #[rustfmt::skip]
    let history = parse_history_rows(&[
        "+|09:00|20|1|fresh|1", "+|10:00|10|1|stale|1",
        "+|09:00|30|2|x|1", "-|10:00|40|2|NULL|NULL", "+|11:00|30|2|x|1",
        "+|09:00|50|3|once|1", "+|11:00|50|3|once|1",
    ]);
    let versions = format!(
        "SELECT rn FROM {} WHERE id > 1",
        project.qualify_name(table, &table.names.versions)
    );
    assert_eq!(
        warehouse.run_queries(
            &(project.render_script() + &project.build_insert(table, &history)),
            &[project.build_latest_query(table), versions]
        ),
        [parse_rows("1|fresh|1, 3|once|1"), parse_rows("x, once")]
    );
}

test_on!(rejects_a_delete_without_order_values: on_postgres, hawq_on_postgres, on_duckdb);
fn rejects_a_delete_without_order_values(warehouse: &Warehouse) {
    let project = create_order_project(warehouse, "order_by: source_position");
    warehouse.execute(&project.render_script());
    let output = warehouse.try_execute(&project.build_insert(
        project.get_table("order"),
        &parse_history_rows(&["-|10:00|NULL|1|NULL|NULL"]),
    ));
    assert!(
        output.stderr.to_lowercase().contains("check constraint"),
        "{output:?}"
    );
}

test_on!(rejects_a_duplicate_version: on_postgres);
fn rejects_a_duplicate_version(warehouse: &Warehouse) {
    let project = create_order_project(warehouse, "");
    let insert = format!(
        "INSERT INTO {}.order_hist (update_version, delete_flag, id) VALUES (1, false, 1), (1, true, 1);",
        project.schema
    );
    assert!(
        warehouse
            .try_execute(&(project.render_script() + &insert))
            .stderr
            .contains("duplicate key")
    );
}

test_on!(treats_null_audit_columns_as_oldest_and_not_deleted: on_hive, on_spark, on_trino);
fn treats_null_audit_columns_as_oldest_and_not_deleted(warehouse: &Warehouse) {
    let project = create_order_project(warehouse, "");
    let table = project.get_table("order");
    let mut history = parse_history_rows(&[
        "+|09:00|1|numbered|1",
        "+|10:00|1|bare|1",
        "+|09:00|2|a|1",
        "+|09:00|2|b|1",
        "+|09:00|3|b|1",
        "+|09:00|3|a|1",
    ]);
    for change in &mut history[1..] {
        *change = HistoryRow {
            values: change.values.clone(),
            ..HistoryRow::default()
        };
    }
    let queries = [
        project.build_latest_query(table),
        project.build_as_of_query(table, "1990-01-01"),
    ];
    assert_eq!(
        warehouse.run_queries(
            &(project.render_script() + &project.build_insert(table, &history)),
            &queries
        ),
        // Keys 2 and 3 have the same tied rows, inserted in opposite orders.
        [
            parse_rows("1|numbered|1, 2|a|1, 3|a|1"),
            parse_rows("1|bare|1, 2|a|1, 3|a|1")
        ]
    );
}

test_on!(applies_each_soft_delete_condition: on_postgres, on_duckdb, on_spark);
fn applies_each_soft_delete_condition(warehouse: &Warehouse) {
    for (sql_type, rule, live, deleted) in [
        ("tinyint(1)", "x", "0", "7"),
        ("datetime", "x", "NULL", "2024-05-04 10:00:00"),
        ("bit(1)", "{column: x, equals: false}", "true", "false"),
        ("char(1)", "{column: x, equals: [Y, \"'\"]}", "N", "Y"),
        ("int", "{column: x, equals: [-1, 9]}", "1", "-1"),
    ] {
        let catalog = project::read_catalog(
            SourceKind::MySql,
            &format!("CREATE TABLE t (id int PRIMARY KEY, x {sql_type});"),
        );
        let project = Project::new(warehouse, &catalog, &format!("deleted_when: {rule}"));
        let history = parse_history_rows(&[
            &format!("+|09:00|1|{live}"),
            "+|09:00|2|NULL",
            "+|09:00|3|NULL",
            &format!("+|10:00|3|{deleted}"),
        ]);
        let setup =
            project.render_script() + &project.build_insert(project.get_table("t"), &history);
        assert_eq!(
            warehouse.run_queries(&setup, &[format!("SELECT id FROM {}.t", project.schema)]),
            [parse_rows("1, 2")],
            "{rule}"
        );
    }
}

test_on!(preserves_keys_that_the_default_type_would_merge: on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn preserves_keys_that_the_default_type_would_merge(warehouse: &Warehouse) {
    let ddl = "CREATE TABLE t (stamp datetime2(7) PRIMARY KEY, version rowversion, n int)";
    let project = Project::new(
        warehouse,
        &project::read_catalog(SourceKind::SqlServer, ddl),
        "order_by: version",
    );
    let history = parse_history_rows(&[
        "+|09:00|2024-05-04 10:00:00.0000001|0000000000000080|1",
        "+|09:00|2024-05-04 10:00:00.0000001|000000000000007f|2",
        "+|09:00|2024-05-04 10:00:00.0000002|0000000000000001|3",
    ]);
    let setup = project.render_script() + &project.build_insert(project.get_table("t"), &history);
    assert_eq!(
        warehouse.run_queries(&setup, &[format!("SELECT n FROM {}.t", project.schema)]),
        [parse_rows("1, 3")]
    );
}
