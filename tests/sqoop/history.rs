//! The history pattern, on Hive.

use crate::sqoop::project::SqoopProject;
use crate::support::assertions::assert_rows;
use crate::support::warehouse::Warehouse;

const DEAL: &str = "(deal_id int PRIMARY KEY, name varchar(100), amount float, delete_flag tinyint(1), LastModifiedDate timestamp)";

#[test]
#[ignore = "needs an engine"]
fn reports_changes_in_files_of_existing_job_on_hive() {
    let project = SqoopProject::new(
        &format!("CREATE TABLE deal {DEAL}; CREATE TABLE traps {DEAL};"),
        "existing: { folder: 'HERE/theirs/{source_table}' }",
        "order_by: LastModifiedDate\ndeleted_when: delete_flag",
    );
    project.write_file(
        "theirs/deal/part-m-00000",
        "1,Deal 1,1000.0,null,2016-05-04 00:08:51.0\n2,Deal 2,2000.0,null,2016-05-04 00:08:51.0\n",
    );
    project.write_file(
        "theirs/deal/part-m-00001",
        "1,Deal 1,1010.0,null,2016-05-04 00:24:43.0\n3,Deal 3,300.0,null,2016-05-04 00:24:37.0\n\
         4,Deal 4,400.0,null,2016-05-04 00:24:37.0\n",
    );
    // A tie, a NULL, values that are equal when concatenated, a soft delete, and a row exactly at
    // `--since`.
    project.write_file(
        "theirs/traps/part-m-00000",
        "1,tie-a,1.0,null,2016-05-04 00:00:00.0\n1,tie-b,2.0,null,2016-05-04 00:00:00.0\n\
         2,n,null,null,2016-05-04 00:00:00.0\n\
         3,a1,1.0,null,2016-05-04 00:00:00.0\n3,a,11.0,null,2016-05-05 00:00:00.0\n\
         4,del,1.0,false,2016-05-04 00:00:00.0\n4,del,1.0,true,2016-05-05 00:00:00.0\n\
         5,edge,1.0,null,2016-05-04 02:32:50.0\n\
         6,a-earlier-file,1.0,null,2016-05-04 00:00:00.0\n",
    );
    project.write_file(
        "theirs/traps/part-m-00001",
        "6,later-file,1.0,null,2016-05-04 00:00:00.0\n7,a, comma,1.0,null,2016-05-04 00:00:00.0\n",
    );
    let schema = &project.schema;
    let changes = |table, since| {
        project.generate_query(&[
            "changes",
            table,
            "--all",
            "--since",
            since,
            "--until",
            "2016-06-01",
        ])
    };
    let results = Warehouse::open("on_hive").run_queries(
        &(project
            .run_lastrow(&["generate", "--out", "-"])
            .expect_success()
            + "SET since=2016-05-04 02:32:50;"),
        &[
            changes("deal", "2016-05-04 00:08:51"),
            changes("traps", "${since}"),
            format!("SELECT deal_id, name, amount FROM {schema}.traps"),
            project.generate_query(&["as-of", "deal", "--at", "2016-05-04 00:24:37"]),
            format!("SELECT * FROM {schema}.traps_hist_rejects"),
        ],
    );
    assert_rows(&results[0], "1 | Update\n2 | NoChange\n3 | New\n4 | New");
    assert_rows(
        &results[1],
        "1 | NoChange\n2 | NoChange\n3 | Update\n4 | Deleted\n5 | NoChange\n6 | NoChange",
    );
    assert_rows(
        &results[2],
        "1 | tie-b | 2\n2 | n | NULL\n3 | a | 11\n5 | edge | 1\n6 | later-file | 1",
    );
    assert_rows(
        &results[3],
        "1 | Deal 1 | 1000 | NULL | 2016-05-04 00:08:51
         2 | Deal 2 | 2000 | NULL | 2016-05-04 00:08:51
         3 | Deal 3 | 300 | NULL | 2016-05-04 00:24:37
         4 | Deal 4 | 400 | NULL | 2016-05-04 00:24:37",
    );
    assert_rows(
        &results[4],
        "part-m-00001 | 7,a, comma,1.0,null,2016-05-04 00:00:00.0 | the number of fields is not that of the table",
    );
}

#[test]
#[ignore = "needs an engine"]
fn reads_old_files_of_existing_job_with_their_layout_on_hive() {
    let table = |columns| {
        format!("CREATE TABLE `t` (id int PRIMARY KEY, {columns}, z blob, y year, f bit);")
    };
    let project = SqoopProject::new(&table("a text, b text"), "", "");
    let configure = |extra_settings: &str| {
        let existing =
            format!("folder: 'HERE/theirs', delimiter: '|', null_marker: '\\N', {extra_settings}");
        project.set_config(&format!("existing: {{ {existing} }}"), "");
    };
    configure("");
    let mut sql = project.generate_migration(&[]);
    project.write_file("theirs/part-m-00000", "1|a1|null|00 ff|2016-01-01|true\n");
    project.set_source(&table("b text"));
    project.generate_migration(&["--accept-drops"]);
    project.write_file("theirs/part-m-00001", "2|\\N||1999|false\n");

    project.set_source(&table("b text, c date"));
    let output = project.run_lastrow(&["migrate"]).expect_failure();
    assert!(output.contains("changed_from"), "{output}");
    configure("changed_from: part-m-00002");
    project.generate_migration(&[]);
    project.write_file("theirs/part-m-00002", "3|b3|2016-05-04|0a|\\N|\\N\n");
    project.run_lastrow(&["check"]).expect_success();

    let schema = &project.schema;
    sql += &project.read_file(&format!("out/schema/{schema}/t.sql"));
    let all = format!("SELECT id, a, b, c, hex(z), y, f FROM {schema}.t_hist");
    assert_rows(
        &Warehouse::open("on_hive").run_queries(&sql, &[all])[0],
        "1 | a1 | null | NULL | 00FF | 2016 | true
         2 | NULL | NULL | NULL |  | 1999 | false
         3 | NULL | b3 | 2016-05-04 | 0A | NULL | NULL",
    );
}

#[test]
#[ignore = "needs an engine"]
fn rejects_malformed_lines_of_existing_job_on_hive() {
    let project = SqoopProject::new(
        "CREATE TABLE `t` (id int PRIMARY KEY, cost decimal(10,2), f bit, d date, at datetime, note text);",
        "existing: { folder: 'HERE/theirs' }",
        "",
    );
    let cases = [
        ("1,1.50,true,2016-02-29,2016-05-04 00:08:51.0,a", ""),
        ("2,0E-8,0,null,null,null", ""),
        ("null,1,0,null,null,a", "id is missing"),
        (",1,0,null,null,a", "id is missing"),
        ("3.5,1,0,null,null,a", "id does not fit its type"),
        ("3000000000,1,0,null,null,a", "id does not fit its type"),
        (
            "4,123456789012.50,0,null,null,a",
            "cost does not fit its type",
        ),
        ("5,1.005,0,null,null,a", "cost does not fit its type"),
        ("6,1,maybe,null,null,a", "f does not fit its type"),
        ("7,1,0,2016-02-30,null,a", "d does not fit its type"),
        (
            "8,1,0,null,2016-02-30 00:00:00.0,a",
            "at does not fit its type",
        ),
        (
            "9,1,0,null,null,first half",
            "the last field may continue on the next line",
        ),
        (
            "second half",
            "the number of fields is not that of the table",
        ),
        ("10,1,0,null,null,b", ""),
    ];
    let lines = cases.map(|(line, _)| format!("{line}\n"));
    project.write_file("theirs/part-m-00000", lines.concat());
    let schema = &project.schema;
    let results = Warehouse::open("on_hive").run_queries(
        &project
            .run_lastrow(&["generate", "--out", "-"])
            .expect_success(),
        &[
            format!("SELECT id, cost, f, d, note FROM {schema}.t_hist"),
            format!("SELECT line, reason FROM {schema}.t_hist_rejects"),
        ],
    );
    assert_rows(
        &results[0],
        "1 | 1.5 | true | 2016-02-29 | a\n2 | 0 | false | NULL | NULL\n10 | 1 | false | NULL | b",
    );
    let rejects = cases.iter().filter(|(_, reason)| !reason.is_empty());
    let rejects = rejects.map(|(line, reason)| format!("{line} | {reason}\n"));
    assert_rows(&results[1], &String::from_iter(rejects));
}

#[test]
#[ignore = "needs an engine"]
fn full_imports_imply_deletes_on_hive() {
    let project = SqoopProject::new(
        "CREATE TABLE `keyed` (id int PRIMARY KEY, v text); CREATE TABLE `bag` (v text);",
        "",
        "",
    );
    let days = [
        ("1 a, 2 b, 3 c", "x, x, y", true),
        ("1 a, 2 B", "x, y, y", true),
        ("9 cut-short", "cut-short", false),
        ("", "", true),
        ("1 a, 3 c", "x, x", true),
    ];
    for (day, (keyed, bag, is_complete)) in (1..).zip(days) {
        for (table, rows) in [("keyed", keyed), ("bag", bag)] {
            let import_prefix = format!("data/{table}/2024-05-0{day}T10.30.00.000000-full");
            for (part, row) in rows.split_terminator(", ").enumerate() {
                let line = format!("\\N\t\\N\t{}\n", row.replace(' ', "\t"));
                project.write_file(&format!("{import_prefix}-part-m-0000{part}"), line);
            }
            if is_complete {
                project.write_file(&import_prefix, "whole\n");
            }
        }
    }
    project.write_file("data/keyed/_incoming/part-m-00000", "\\N\t\\N\t8\thidden\n");
    let schema = &project.schema;
    let results = Warehouse::open("on_hive").run_queries(
        &project
            .run_lastrow(&["generate", "--out", "-"])
            .expect_success(),
        &[
            format!("SELECT changed_at, delete_flag, id, v FROM {schema}.keyed_hist"),
            format!("SELECT * FROM {schema}.keyed"),
            project.generate_query(&["as-of", "bag", "--at", "2024-05-03 12:00"]),
        ],
    );
    assert_rows(
        &results[0],
        "2024-05-01 10:30:00 | false | 1 | a
         2024-05-01 10:30:00 | false | 2 | b
         2024-05-01 10:30:00 | false | 3 | c
         2024-05-02 10:30:00 | false | 2 | B
         2024-05-02 10:30:00 | true | 3 | c
         2024-05-04 10:30:00 | true | 1 | a
         2024-05-04 10:30:00 | true | 2 | B
         2024-05-05 10:30:00 | false | 1 | a
         2024-05-05 10:30:00 | false | 3 | c",
    );
    assert_rows(&results[1], "1 | a\n3 | c");
    assert_rows(&results[2], "x\ny\ny");
}
