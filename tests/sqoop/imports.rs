//! The extract query, on MySQL.

use crate::sqoop::project::{Sqoop, SqoopProject};
use crate::support::CommandOutput;
use crate::support::assertions::assert_rows;
use crate::support::warehouse::{Warehouse, encode_hex};

/// Defines two tests of `$check(Sqoop)`: one with the mock and one with real Sqoop.
macro_rules! test_with_each_sqoop {
    ($check:ident: $engines:ident) => {
        mod $check {
            #[test]
            #[ignore = "needs an engine"]
            fn $engines() {
                super::$check(super::Sqoop::Mock);
            }

            mod on_sqoop {
                #[test]
                #[ignore = "needs an engine"]
                fn $engines() {
                    super::super::$check(super::super::Sqoop::Real);
                }
            }
        }
    };
}

const TEXTS: [&str; 8] = [
    "line\nbreak\r\nand\rreturn",
    "tab\there, comma | bar \u{1} \0",
    "\\N",
    "null",
    "",
    "C:\\new\\011\\134\\",
    " é 🦀 ' \" ",
    "NULL",
];

test_with_each_sqoop!(preserves_imported_values_across_migration: on_mysql_on_hive);
fn preserves_imported_values_across_migration(sqoop: Sqoop) {
    let table = |first: &str, last: &str| {
        format!(
            "CREATE TABLE `t` (id int unsigned PRIMARY KEY, {first}, `the text` longtext, bytes blob, latin varchar(9) CHARSET latin1,
                amount decimal(38,10), big bigint unsigned, ratio double, small float, flag tinyint(1), one bit, bits bit(12),
                day date, wall datetime(6), moment timestamp(3) NULL, span time, y year, doc json, secret text{last});"
        )
    };
    let project = SqoopProject::new(
        &table("gone text", ""),
        "mappers: 2",
        "order_by: id\nhash: secret",
    )
    .with_mysql_source_and_sqoop(sqoop);
    let rows = (TEXTS.iter().enumerate())
        .map(|(index, text)| format!("({index}, _utf8mb4 x'{0}', x'{0}')", encode_hex(text)));
    let every_byte: String = (0..=255).map(|byte| format!("{byte:02x}")).collect();
    project.execute_on_source(&format!(
        "INSERT INTO t (id, `the text`, bytes) VALUES {};
         INSERT INTO t VALUES (4000000000, 'was here', NULL, x'{every_byte}', 'é', -1234567890123456789012345678.0123456789,
            18446744073709551615, 0.1234567890123456, 1.1, 7, 1, 4095, '1500-02-03', '2024-05-04 10:30:00.123456',
            '2024-05-04 10:30:00.125', '-838:59:59', 2016, '{{\"a\": \"b\\\\nc\"}}', 'abc');
         INSERT INTO t (id, day, wall, moment) VALUES (20, '0000-00-00', '0000-00-00', '0000-00-00');",
        Vec::from_iter(rows).join(", ")
    ));
    let mut sql = project.generate_migration(&[]);
    project.run_lastrow(&["jobs"]).expect_success();
    project.run_load(&[]);

    // The second import finds only a new row, so the others are read from the old files.
    project.execute_on_source(
        "ALTER TABLE t DROP gone, ADD fresh int AFTER id; DELETE FROM t;
         INSERT INTO t (id, fresh, latin) VALUES (30, 5, 'new');",
    );
    project.set_source(&table("fresh int", ""));
    sql += &project.generate_migration(&["--not-renamed"]);
    project.run_load(&[]);

    let schema = &project.schema;
    let results = Warehouse::open("on_hive").run_queries(
        &sql,
        &[
            format!("SELECT id, concat('x', lower(hex(`the text`))), concat('x', lower(hex(bytes))) FROM {schema}.t_hist WHERE id < 20"),
            format!(
                "SELECT id, fresh, `the text`, md5(bytes), latin, amount, big, ratio, small, flag, one, bits,
                    day, wall, moment, span, y, hex(doc), substr(secret, 1, 8) FROM {schema}.t WHERE id >= 20"
            ),
            format!("SELECT gone FROM {schema}.t_hist WHERE gone IS NOT NULL"),
        ],
    );
    let texts = (TEXTS.iter().enumerate())
        .map(|(index, text)| format!("{index} | x{0} | x{0}\n", encode_hex(text)));
    assert_rows(&results[0], &String::from_iter(texts));
    let nulls = |count| " | NULL".repeat(count);
    assert_rows(
        &results[1],
        &format!(
            "20{}
             30 | 5 | NULL | NULL | new{}
             4000000000 | NULL | NULL | e2c865db4162bed963bfaa9ef6ac18f0 | é | -1234567890123456789012345678.0123456789 \
             | 18446744073709551615 | 0.1234567890123456 | 1.1 | 7 | true | 4095 | 1500-02-03 | 2024-05-04 10:30:00.123456 \
             | 2024-05-04 05:00:00.125 | -838:59:59 | 2016 | {} | ba7816bf",
            nulls(18),
            nulls(14),
            encode_hex(r#"{"a": "b\nc"}"#).to_uppercase()
        ),
    );
    assert_rows(&results[2], "was here");
}

/// Runs an import, and returns the sorted ids of its rows, separated by spaces.
fn import_and_list_ids(project: &SqoopProject) -> String {
    let before = project.list_visible_files("data/t");
    project.run_load(&[]);
    let files = project
        .list_visible_files("data/t")
        .into_iter()
        .skip(before.len())
        .filter(|name| name.contains("part-"));
    let text = String::from_iter(files.map(|name| project.read_file(&format!("data/t/{name}"))));
    let mut ids = Vec::from_iter(text.lines().map(|line| line.split('\t').nth(2).unwrap()));
    ids.sort();
    ids.join(" ")
}

test_with_each_sqoop!(timestamp_watermark_skips_no_rows: on_mysql);
fn timestamp_watermark_skips_no_rows(sqoop: Sqoop) {
    let table = "CREATE TABLE `t` (id varchar(20) PRIMARY KEY, at datetime);";
    let project = SqoopProject::new(table, "", "order_by: at").with_mysql_source_and_sqoop(sqoop);
    project.run_lastrow(&["jobs"]).expect_success();
    project.execute_on_source("INSERT INTO t VALUES ('old', '2020-01-01');");
    assert_eq!(import_and_list_ids(&project), "old");
    project.execute_on_source(
        "INSERT INTO t VALUES ('now', NOW()), ('late', NOW() - INTERVAL 30 MINUTE), ('utc', UTC_TIMESTAMP()),
            ('null', NULL), ('zero', '0000-00-00'), ('future', '9999-12-31 23:59:59');",
    );
    assert_eq!(
        import_and_list_ids(&project),
        "future late now null utc zero"
    );
}

test_with_each_sqoop!(integer_watermark_skips_no_rows: on_mysql);
fn integer_watermark_skips_no_rows(sqoop: Sqoop) {
    let table = "CREATE TABLE `t` (id varchar(20) PRIMARY KEY, n int);";
    let project = SqoopProject::new(table, "", "order_by: n\nload: incremental:n")
        .with_mysql_source_and_sqoop(sqoop);
    project.run_lastrow(&["jobs"]).expect_success();
    project.execute_on_source("INSERT INTO t VALUES ('old', 1), ('last', 5000);");
    assert_eq!(import_and_list_ids(&project), "last old");
    project
        .execute_on_source("INSERT INTO t VALUES ('late', 4990), ('next', 5001), ('null', NULL);");
    assert_eq!(import_and_list_ids(&project), "last late next null");
}

test_with_each_sqoop!(imports_update_below_highest_row_version: on_mysql);
fn imports_update_below_highest_row_version(sqoop: Sqoop) {
    let table = "CREATE TABLE `t` (id varchar(20) PRIMARY KEY, version int);";
    let project =
        SqoopProject::new(table, "", "order_by: version").with_mysql_source_and_sqoop(sqoop);
    project.run_lastrow(&["jobs"]).expect_success();
    project.execute_on_source("INSERT INTO t VALUES ('rare', 1), ('frequent', 5000);");
    assert_eq!(import_and_list_ids(&project), "frequent rare");
    project.execute_on_source("UPDATE t SET version = 2 WHERE id = 'rare';");
    assert_eq!(import_and_list_ids(&project), "frequent rare");
}

test_with_each_sqoop!(each_full_import_reads_every_row: on_mysql);
fn each_full_import_reads_every_row(sqoop: Sqoop) {
    let table = "CREATE TABLE `t` (id int PRIMARY KEY);";
    let project = SqoopProject::new(table, "mappers: 2", "").with_mysql_source_and_sqoop(sqoop);
    project.run_lastrow(&["jobs"]).expect_success();
    project.execute_on_source("INSERT INTO t VALUES (1), (2), (3);");
    assert_eq!(import_and_list_ids(&project), "1 2 3");
    project.execute_on_source("DELETE FROM t;");
    assert_eq!(import_and_list_ids(&project), "");
}

test_with_each_sqoop!(value_over_max_packet_size_fails_import: on_mysql);
fn value_over_max_packet_size_fails_import(sqoop: Sqoop) {
    let project = SqoopProject::new("CREATE TABLE `t` (id int PRIMARY KEY, b longtext);", "", "")
        .with_mysql_source_and_sqoop(sqoop);
    project.run_lastrow(&["jobs"]).expect_success();
    project.execute_on_source(
        "INSERT INTO t VALUES (1, CONCAT('\\n', REPEAT('x', @@max_allowed_packet - 2)));",
    );
    let result = project.run_script("load.sh", &[], &[]);
    project.execute_on_source("DROP TABLE t;");
    assert_import_failed(&project, &result);
}

/// Asserts that the import wrote no files and failed in the scalar subquery of two rows that the
/// extract uses to raise errors.
#[track_caller]
fn assert_import_failed(project: &SqoopProject, result: &CommandOutput) {
    assert_eq!(result.exit_code, Some(1), "{}", result.stdout);
    assert!(
        result.stderr.contains("more than 1 row"),
        "{}",
        result.stderr
    );
    assert!(project.list_visible_files("data/t").is_empty());
}

test_with_each_sqoop!(incompatible_source_type_change_fails_import: on_mysql);
fn incompatible_source_type_change_fails_import(sqoop: Sqoop) {
    let table = "CREATE TABLE `t` (id int PRIMARY KEY, price decimal(9,2));";
    let project = SqoopProject::new(table, "", "").with_mysql_source_and_sqoop(sqoop);
    project.run_lastrow(&["jobs"]).expect_success();
    project.execute_on_source(
        "ALTER TABLE t MODIFY price decimal(9,3); INSERT INTO t VALUES (1, 0.125);",
    );
    assert_import_failed(&project, &project.run_script("load.sh", &[], &[]));
}
