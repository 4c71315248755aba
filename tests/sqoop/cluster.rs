//! `load.sh` with real Sqoop, HDFS and Hive.

use std::env;
use std::process::Command;

use crate::sqoop::project::{Sqoop, SqoopProject, get_engine_script_path};
use crate::support::assertions::assert_query_results;
use crate::support::warehouse::Warehouse;
use crate::support::{get_repository_path, run_command};

#[test]
#[ignore = "needs four engines"]
fn view_returns_incremental_imports_on_mysql_on_sqoop_on_hdfs_on_hive() {
    let warehouse = Warehouse::open("on_hive");
    let table = "CREATE TABLE `t` (id int PRIMARY KEY, name text, modified datetime);";
    let project = SqoopProject::new(table, "pattern: type1", "order_by: modified")
        .with_mysql_source_and_sqoop(Sqoop::Real)
        .with_variable("ENGINE_FOR_BEELINE", &get_engine_script_path());
    let port = env::var("ENGINES_HDFS_PORT").unwrap_or("25040".into());
    let hdfs_url = format!("hdfs://127.0.0.1:{port}");
    let (data_directory, password_file) = (
        project.get_path_string("data"),
        project.get_path_string("password"),
    );
    let config = (project.read_file("lastrow.yaml"))
        .replace(&data_directory, &format!("{hdfs_url}/{}", project.schema))
        .replace(&password_file, &format!("file://{password_file}"));
    project.write_config(&config);
    project.write_file(
        "conf/core-site.xml",
        format!("<configuration><property><name>fs.defaultFS</name><value>{hdfs_url}</value></property></configuration>"),
    );
    project.run_lastrow(&["jobs"]).expect_success();

    let hdfs_directory = run_command(
        Command::new(get_engine_script_path()).args(["bin", "hdfs"]),
        b"",
    )
    .expect_success();
    let path = format!(
        "{}:{}:{}:{}",
        get_repository_path("tests/sqoop/real").display(),
        hdfs_directory.trim_end(),
        get_repository_path("tests/sqoop/mocks").display(),
        env::var("PATH").unwrap()
    );
    let variables = [
        ("PATH", &*path),
        ("HADOOP_CONF_DIR", &project.get_path_string("conf")),
    ];
    for sql in [
        "INSERT INTO t VALUES (1, 'first', '2020-01-01'), (2, 'tab\\there', '2020-01-01');",
        // An incremental import does not read row 2 again, since its time is unchanged.
        "UPDATE t SET name = 'second', modified = NOW() WHERE id = 1;
         UPDATE t SET name = 'unread' WHERE id = 2; INSERT INTO t VALUES (3, NULL, NOW());",
    ] {
        project.execute_on_source(sql);
        let output = project
            .run_script("load.sh", &[], &variables)
            .expect_success();
        assert!(
            output.contains("(lastmodified), loaded 1 file, archived 1 file"),
            "{output}"
        );
    }
    let expected_rows = "1 | second\n2 | tab-here\n3 | NULL";
    assert_query_results(
        &warehouse,
        &project.schema,
        "",
        &[
            (
                "SELECT id, translate(name, '\\t', '-') FROM @.t",
                expected_rows,
            ),
            (
                "SELECT id, translate(name, '\\t', '-') FROM @.t_dim",
                expected_rows,
            ),
            ("SELECT count(*) FROM @.t_hist", "4"),
        ],
    );
}
