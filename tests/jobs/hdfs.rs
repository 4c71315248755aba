//! Staging on HDFS, through `hdfs dfs`.

use crate::jobs::pipeline::{LoadPipeline, assert_exit};
use crate::support::hdfs::{HdfsDirectory, link_hdfs_command};
use crate::support::warehouse::Warehouse;

test_on!(stages_extract_and_removes_it from on_mysql_on_hdfs: on_hive);
fn stages_extract_and_removes_it(warehouse: &Warehouse) {
    let pipeline = LoadPipeline::new(
        warehouse,
        "CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'one'), (2, NULL);",
        "",
    );
    let stage = HdfsDirectory::create();
    link_hdfs_command(&pipeline.directory.get_path("bin"));
    let result = pipeline.run_load_with_variable("LASTROW_STAGE", &stage.url, &[]);
    assert_exit(result, 0, "2 new, 0 changed, 0 deleted");
    pipeline.assert_query_results(&[("SELECT * FROM @.t", "1 | one\n2 | NULL")]);
    assert_eq!(stage.list_entries(), Vec::<String>::new());
}
