//! Hashed and excluded columns reach the warehouse in clear text only after a confirmation.

use std::fs;

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;

const CUSTOMER: &str =
    "CREATE TABLE customer (id int PRIMARY KEY, email varchar(80), note varchar(80), city text);";
const STAFF: &str = "CREATE TABLE staff (number int PRIMARY KEY, email varchar(80));";
const SETTINGS: [&str; 2] = ["hash", "exclude_columns"];

fn write_project(directory: &TestDirectory, customer_sql: &str, yaml: &str) {
    fs::write(
        directory.get_path("shop.sql"),
        format!("{STAFF}\n{customer_sql}"),
    )
    .unwrap();
    let yaml = format!("source: shop.sql\nfrom: mysql\ntarget: postgres\nout: out\n{yaml}\n");
    fs::write(directory.get_path("lastrow.yaml"), yaml).unwrap();
}

fn create_project(yaml: &str) -> TestDirectory {
    let directory = TestDirectory::with_example_schema();
    write_project(&directory, CUSTOMER, yaml);
    directory.run_command_line("migrate").expect_success();
    directory
}

/// Asserts that every command fails, names `column` and leaves the lock file unchanged.
#[track_caller]
fn assert_rejects_unprotected_column(directory: &TestDirectory, column: &str) {
    let lock = directory.read_file("out/lastrow.lock");
    for command in [
        "migrate --not-renamed --accept-drops",
        "jobs",
        "generate --out -",
    ] {
        let expected = format!("column {column} would be loaded in clear text");
        assert_contains_all(
            &directory.run_command_line(command).expect_failure(),
            &["unprotected-column", &expected],
        );
    }
    assert_eq!(directory.read_file("out/lastrow.lock"), lock);
}

#[test]
fn no_change_of_the_source_discloses_a_protected_column() {
    let build_alter_sql = |change: &str| format!("{CUSTOMER} ALTER TABLE customer {change};");
    let build_create_sql =
        |columns: &str| format!("CREATE TABLE customer (id int PRIMARY KEY, {columns});");
    let cases = [
        (build_alter_sql("RENAME COLUMN email TO address"), "address"),
        (
            build_alter_sql("CHANGE email address text AFTER city"),
            "address",
        ),
        (
            build_alter_sql("RENAME COLUMN email TO old, ADD email int"),
            "old",
        ),
        (
            build_alter_sql("RENAME COLUMN email TO note, RENAME COLUMN note TO email"),
            "note",
        ),
        // A dump or a server does not state renames.
        (
            build_create_sql("address varchar(80), note varchar(80), city text"),
            "address",
        ),
        (
            build_create_sql("note varchar(80), city text, address blob"),
            "address",
        ),
        (
            build_create_sql("old varchar(80), note varchar(80), city text, email varchar(80)"),
            "old",
        ),
        (
            build_create_sql("note varchar(80), email varchar(80), city text"),
            "note",
        ),
    ];
    for setting in SETTINGS {
        let yaml = format!("{setting}: [email]");
        let directory = create_project(&yaml);
        for (sql, column) in &cases {
            write_project(&directory, sql, &yaml);
            assert_rejects_unprotected_column(&directory, &format!("customer.{column}"));
        }
    }
}

#[test]
fn a_renamed_or_copied_table_keeps_its_protection() {
    for setting in SETTINGS {
        let yaml = format!("tables: {{ 'cust*r': {{ {setting}: [email] }} }}");
        let directory = create_project(&yaml);
        let other = "CREATE TABLE custard_buyer (id int, email text);";
        for sql in [
            format!("{CUSTOMER} RENAME TABLE customer TO client; {other}"),
            format!("{} {other}", CUSTOMER.replace("customer", "client")),
            format!("{CUSTOMER} CREATE TABLE client LIKE customer;"),
        ] {
            write_project(&directory, &sql, &yaml);
            assert_rejects_unprotected_column(&directory, "client.email");
        }
        write_project(
            &directory,
            CUSTOMER,
            "tables: { customer: { new_history: customer_2 } }",
        );
        assert_rejects_unprotected_column(&directory, "customer.email");
    }
}

#[test]
fn omitting_a_protection_flag_fails_until_confirmed() {
    for flag in ["--hash", "--exclude-columns"] {
        let directory = TestDirectory::with_example_schema();
        // `new: true` resolves an ambiguous rename, and must not count as `unprotected`.
        write_project(&directory, CUSTOMER, "columns: { email: { new: true } }");
        directory
            .run_command_line(&format!("migrate {flag} customer=email"))
            .expect_success();
        assert_rejects_unprotected_column(&directory, "customer.email");
        let report = directory
            .run_command_line("migrate --unprotected customer=email")
            .expect_success();
        assert_contains_all(&report, &["customer.email is no longer", "clear text"]);
        directory.run_command_line("check").expect_success();
        assert_contains_all(
            &directory.read_file("out/schema/public/customer.sql"),
            &["h.email"],
        );
    }
}

#[test]
fn a_dropped_and_re_added_column_is_still_protected() {
    let directory = create_project("exclude_columns: [email]");
    write_project(
        &directory,
        &CUSTOMER.replace("email varchar(80), ", ""),
        "tables: { staff: { exclude_columns: [email] } }",
    );
    directory.run_command_line("migrate").expect_success();
    write_project(
        &directory,
        CUSTOMER,
        "tables: { staff: { exclude_columns: [email] } }",
    );
    assert_rejects_unprotected_column(&directory, "customer.email");
}

#[test]
fn changes_that_disclose_nothing_need_no_confirmation() {
    for setting in SETTINGS {
        let yaml = format!("{setting}: [email*]");
        let directory = create_project(&yaml);
        let mut sql = CUSTOMER.to_owned();
        for change in [
            "ADD age int AFTER id",
            "RENAME COLUMN email TO email_address, ADD zip text",
            "DROP age",
            "ADD phone varchar(80)",
        ] {
            sql += &format!("ALTER TABLE customer {change};");
            write_project(&directory, &sql, &yaml);
            directory.run_command_line("migrate").expect_success();
            directory.run_command_line("check").expect_success();
        }
    }
}

#[test]
fn rejects_a_generated_column_derived_from_a_protected_column() {
    let cases = [
        ("mysql", "lowered varchar(80) AS (LOWER(email))"),
        ("mysql", "lowered varchar(80) AS (LOWER(`EMAIL`)) STORED"),
        ("sqlserver", "lowered xml COLUMN_SET FOR ALL_SPARSE_COLUMNS"),
        ("sqlserver", "lowered AS LOWER([email]) PERSISTED"),
    ];
    for setting in SETTINGS {
        for (source, generated) in cases {
            let directory = TestDirectory::with_example_schema().with_file(
                "t.sql",
                format!("CREATE TABLE t (id int PRIMARY KEY, email varchar(80), {generated});"),
            );
            let flag = setting.replace('_', "-");
            let command =
                format!("generate t.sql --from {source} --target postgres --{flag} email");
            assert_contains_all(
                &directory.run_command_line(&command).expect_failure(),
                &["t.lowered would be loaded in clear text", "column email"],
            );
            directory
                .run_command_line(&format!("{command},lowered"))
                .expect_success();
            assert_contains_all(
                &directory
                    .run_command_line(&format!("{command} --unprotected lowered"))
                    .expect_success(),
                &["h.lowered"],
            );
        }
    }
}

#[test]
fn a_confirmation_covers_one_generated_column_only() {
    let sql = "CREATE TABLE t (id int PRIMARY KEY, email text, twice int AS (id * 2),
        lowered text AS (LOWER(email)), prefix text AS (LEFT(lowered, 9)));";
    let directory = TestDirectory::with_example_schema().with_file("t.sql", sql);
    let command = "generate t.sql --from mysql --target hive --hash email --unprotected lowered";
    assert_contains_all(
        &directory.run_command_line(command).expect_failure(),
        &["t.prefix", "hashed column email"],
    );
    directory
        .run_command_line(&format!("{command},prefix"))
        .expect_success();
    assert_contains_all(
        &directory
            .run_command_line(&format!("{command},prefix,email"))
            .expect_failure(),
        &["both hashed and `unprotected`"],
    );
}
