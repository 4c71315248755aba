//! `source_time_zone` converts an `order_by` timestamp without a time zone to an instant.

use lastrow::catalog::SourceKind;

use crate::engines::project::{self, HistoryRow, Project};
use crate::support::directory::TestDirectory;
use crate::support::warehouse::{Warehouse, parse_rows};

test_on!(time_travel_uses_the_source_time_zone: every_target);
fn time_travel_uses_the_source_time_zone(warehouse: &Warehouse) {
    let ddl = "CREATE TABLE tokyo (id int PRIMARY KEY, modified_at datetime);
        CREATE TABLE newyork (id int PRIMARY KEY, modified_at datetime2(7));";
    let yaml = "order_by: modified_at\nsource_time_zone: '+09:00'\n\
        tables: { newyork: { source_time_zone: america/new_york } }";
    let project = Project::new(
        warehouse,
        &project::read_catalog(SourceKind::SqlServer, ddl),
        yaml,
    );
    let mut sql = project.render_script();
    let mut queries = Vec::new();
    // Each row's timestamp is 12:00 local time. New York uses daylight saving time in July, but not
    // in January.
    for (name, winter_hour, summer_hour) in [("tokyo", 3, 3), ("newyork", 17, 16)] {
        let table = project.get_table(name);
        let changes = [(1, "01"), (2, "07")].map(|(id, month)| HistoryRow {
            version: Some(id),
            deleted: Some(false),
            changed_at: Some("2025-01-01 00:00:00".to_owned()),
            values: vec![
                Some(id.to_string()),
                Some(format!("2024-{month}-15 12:00:00")),
            ],
        });
        sql += &project.build_insert(table, &changes);
        let windows = [("01", winter_hour), ("07", summer_hour)].map(|(month, hour)| {
            let since = format!("2024-{month}-15 {:02}:59:59", hour - 1);
            project.build_changes_query(
                table,
                &since,
                &format!("2024-{month}-15 {hour:02}:00:00"),
                false,
            )
        });
        queries.extend(windows);
    }
    let expected = ["1|New", "2|New", "1|New", "2|New"].map(parse_rows);
    assert_eq!(warehouse.run_queries(&sql, &queries), expected);
}

#[test]
fn rejects_unknown_and_ambiguous_time_zones() {
    let directory = TestDirectory::new();
    directory.write_file(
        "t.sql",
        "CREATE TABLE t (id int PRIMARY KEY, modified_at datetime);",
    );
    for zone in ["Europe/Olso", "CET", "+05:30", "UTC+9", "+23:00", "x'; --"] {
        let arguments = [
            "generate",
            "t.sql",
            "--from",
            "mysql",
            "--target",
            "hive",
            "--source-time-zone",
            zone,
        ];
        let error = directory.run_lastrow(&arguments).expect_failure();
        assert!(error.contains("is not a known time zone"), "{error}");
    }
}
