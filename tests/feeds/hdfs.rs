//! A feed whose files are on HDFS.

use crate::support::assertions::assert_query_results;
use crate::support::directory::TestDirectory;
use crate::support::hdfs::HdfsDirectory;
use crate::support::warehouse::Warehouse;

test_on!(a_later_file_updates_a_key from on_hdfs: on_hive, on_spark);
fn a_later_file_updates_a_key(warehouse: &Warehouse) {
    let (project, schema) = (TestDirectory::new(), warehouse.generate_schema_name("ads"));
    let input = HdfsDirectory::create();
    project.write_config(&format!(
        "feeds: {{ {schema}.t: {{ location: '{}', key: id, columns: {{ id: int, clicks: int }} }} }}",
        input.url
    ));
    input.write_file("1.csv", "1,10\n2,20\n");
    input.write_file("2.csv", "2,21\n3,many\n");
    let setup = project.run_for_warehouse(warehouse, &["generate"])
        + &project.run_for_warehouse(warehouse, &["query", "load", "t"]);
    assert_query_results(
        warehouse,
        &schema,
        &setup,
        &[
            ("SELECT id, clicks FROM @.t", "1 | 10\n2 | 21"),
            (
                "SELECT reason FROM @.t_rejects",
                "clicks is not a valid integer",
            ),
        ],
    );
}
