//! The `changed_at` of a loaded row is in UTC, regardless of the server's time zone.

use jiff::Timestamp;

use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

test_on!(changed_at_is_the_current_utc_time: on_hive, on_hive2);
fn changed_at_is_the_current_utc_time(warehouse: &Warehouse) {
    let (project, schema) = (TestDirectory::new(), warehouse.generate_schema_name("ads"));
    project.write_config(&format!(
        "feeds: {{ {schema}.t: {{ location: HERE/in, key: id, columns: {{ id: int }} }} }}"
    ));
    project.write_file("in/1.csv", "1\n");
    let setup = project.run_for_warehouse(warehouse, &["generate"])
        + &project.run_for_warehouse(warehouse, &["query", "load", "t"]);
    let query = format!("SELECT CAST(changed_at AS string) FROM {schema}.t_hist");

    let start_time = Timestamp::now();
    let rows = warehouse.run_queries(&setup, &[query]).remove(0);
    let changed_at: Timestamp = format!("{}Z", rows[0][0]).parse().unwrap();
    assert!(
        (start_time..=Timestamp::now()).contains(&changed_at),
        "changed_at is {changed_at} for a load that started at {start_time}"
    );
}
