//! The dimension pattern, on Hive.

use crate::sqoop::project::{SqoopProject, get_engine_script_path};
use crate::support::assertions::assert_rows;
use crate::support::warehouse::Warehouse;

fn split_statements(sql: &str) -> Vec<&str> {
    sql.split_inclusive(";\n").collect()
}

/// Each round adds a file, interrupts the load one statement later than the previous round, and
/// reruns the whole load.
#[test]
#[ignore = "needs an engine"]
fn load_resumes_after_interruption_at_any_statement_on_hive() {
    let project = SqoopProject::new(
        "CREATE TABLE `customer` (id int PRIMARY KEY, name text, gone bit, update_date datetime);",
        "pattern: type1, existing: { folder: 'HERE/staging', delimiter: '|' }",
        "order_by: update_date\ndeleted_when: gone",
    );
    project.run_lastrow(&["jobs"]).expect_success();
    let rounds = [
        (
            "2|fresh|null|2016-05-03 00:00:00.0\n9|old|null|2016-05-03 00:00:00.0\n",
            "2 | fresh\n9 | old",
        ),
        // A duplicate key, a stale row, and Sqoop's NULL marker.
        (
            "1|v1|null|2016-05-04 00:00:00.0\n1|v2|null|2016-05-05 00:00:00.0\n\
             2|stale|null|2016-05-01 00:00:00.0\n3|null|null|2016-05-05 00:00:00.0\n",
            "1 | v2\n2 | fresh\n3 | NULL\n9 | old",
        ),
        // Ties with the dimension and within the file, and a soft delete.
        (
            "1|a|null|2016-05-05 00:00:00.0\n1|tie|null|2016-05-05 00:00:00.0\n9|old|true|2016-05-06 00:00:00.0\n",
            "1 | tie\n2 | fresh\n3 | NULL",
        ),
        // A stale row does not undo the delete.
        (
            "9|back|null|2016-05-04 00:00:00.0\n",
            "1 | tie\n2 | fresh\n3 | NULL",
        ),
    ];
    let load = project.read_job_file("customer", "load.sql");
    assert_eq!(split_statements(&load).len(), rounds.len());
    let (schema, staging) = (&project.schema, project.get_path_string("staging"));
    let mut queries = Vec::new();
    for (index, (lines, _)) in rounds.iter().enumerate() {
        project.write_file(&format!("rounds/{index}"), lines);
        let file = project.get_path_string(&format!("rounds/{index}"));
        // Each file replaces the previous one, as if that had been archived.
        queries.push(format!(
            "dfs -cp -f {file} {staging}/part-m-00000;\n{}{load}SELECT id, name FROM {schema}.customer_dim",
            split_statements(&load)[..=index].concat(),
        ));
    }
    queries.push(format!("SELECT id, name FROM {schema}.customer_hist"));
    queries.push(format!("DESCRIBE FORMATTED {schema}.customer_dim"));
    let results = Warehouse::open("on_hive")
        .run_queries(&project.read_job_file("customer", "create.sql"), &queries);
    for ((_, expected), results) in rounds.iter().zip(&results) {
        assert_rows(results, expected);
    }
    assert_rows(
        &results[4],
        "1 | v1\n1 | v2\n1 | tie\n2 | fresh\n2 | stale\n3 | NULL\n9 | old\n9 | old\n9 | back",
    );
    let described = results[5].concat().concat().replace([' ', '\\', '"'], "");
    for expected in [
        "orc.compressSNAPPY",
        "OrcSerde",
        "numRows3",
        "COLUMN_STATS:{",
    ] {
        assert!(described.contains(expected), "{expected} in {described}");
    }
}

/// Uses `load.sh` and the real beeline, with a migration between two loads.
#[test]
#[ignore = "needs an engine"]
fn full_imports_update_type_2_dimension_on_hive() {
    let table = |columns| format!("CREATE TABLE `t` (id int PRIMARY KEY, {columns});");
    let project = SqoopProject::new(&table("v blob, old text"), "pattern: type2, mappers: 2", "")
        .with_variable("ENGINE_FOR_BEELINE", &get_engine_script_path());
    let hive = Warehouse::open("on_hive");
    let schema = &project.schema;
    let first = project.generate_migration(&[]);
    project.run_lastrow(&["jobs"]).expect_success();
    project.write_file(
        "rows",
        "\\N\t1\t1\t0A00\tx\\012y\n\\N\t2\t2\t62\t\\N\n\\N\t3\t3\t63\tz\n",
    );
    let output = project.run_load(&[]);
    assert!(
        output.contains("loaded 3 files, archived 3 files"),
        "{output}"
    );

    project.set_source(&table("`new é` int, v blob"));
    let second = project.generate_migration(&["--not-renamed", "--accept-drops"]);
    let run = "data/t/2999-01-01T00.00.00.000000-full";
    project.write_file(
        &format!("{run}-part-m-00000"),
        "\\N\t1\t1\t0A00\t\\N\t\\N\n\\N\t2\t2\t62\t\\N\t7\n",
    );
    project.write_file(run, "whole\n");
    let load = project.read_job_file("t", "load.sql");
    let results = hive.run_queries(
        &[&*first, &second, split_statements(&load)[0], &load].concat(),
        &[
            format!("SELECT id, hex(v), `new é`, year(valid_from) = 2999, year(valid_to), is_current FROM {schema}.t_dim"),
            format!("SELECT id, delete_flag, hex(old) FROM {schema}.t_hist"),
        ],
    );
    assert_rows(
        &results[0],
        "1 | 0A00 | NULL | false | NULL | true
         2 | 62 | NULL | false | 2999 | false
         2 | 62 | 7 | true | NULL | true
         3 | 63 | NULL | false | 2999 | false",
    );
    assert_rows(
        &results[1],
        "1 | false | 780A79\n2 | false | NULL\n2 | false | NULL\n3 | false | 7A\n3 | true | 7A",
    );
}

#[test]
#[ignore = "needs an engine"]
fn rejects_user_owned_table_with_dimension_name_on_hive() {
    let project = SqoopProject::new(
        "CREATE TABLE `t` (id int PRIMARY KEY);",
        "pattern: type1",
        "",
    );
    let schema = &project.schema;
    let user_sql =
        format!("CREATE SCHEMA {schema}; CREATE TABLE {schema}.t_dim AS SELECT 1 AS id;\n");
    let script = project
        .run_lastrow(&["generate", "--out", "-"])
        .expect_success();
    let result = Warehouse::open("on_hive").try_execute(&(user_sql + &script));
    assert_ne!(result.exit_code, Some(0));
    assert!(result.stderr.contains("rename it"), "{}", result.stderr);
}

/// The delete marker copies the key's newest row, and must sort after it.
#[test]
#[ignore = "needs an engine"]
fn delete_applies_despite_null_order_value_on_hive() {
    let project = SqoopProject::new(
        "CREATE TABLE `t` (id int PRIMARY KEY, revision int);",
        "pattern: type1",
        "order_by: revision",
    );
    project.run_lastrow(&["jobs"]).expect_success();
    let import_prefix = "data/t/2999-01-01T00.00.00.000000-full";
    project.write_file(&format!("{import_prefix}-part-m-00000"), "\\N\t2\t2\t1\n");
    project.write_file(import_prefix, "whole\n");
    let schema = &project.schema;
    let setup = format!(
        "{}INSERT INTO {schema}.t_hist VALUES (1, false, NULL, 1, NULL), (2, false, NULL, 1, 5);\n{}",
        project.read_job_file("t", "create.sql"),
        project.read_job_file("t", "load.sql"),
    );
    let query = format!("SELECT id, revision FROM {schema}.t_dim");
    let results = Warehouse::open("on_hive").run_queries(&setup, &[query]);
    assert_rows(&results[0], "2 | 1");
}
