//! The temporary tables of online schema change tools get no history.

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;

#[test]
fn tables_of_an_online_schema_change_are_skipped() {
    let temporary = [
        "_t_gho",
        "_t_ghc",
        "_t_del",
        "_t_20250304103000_del",
        "_t_new",
        "__t_new",
        "_t_old",
        "lhmn_t",
    ];
    let names = ["t", "_other_new", "t_old"].iter().chain(&temporary);
    let sql =
        String::from_iter(names.map(|name| format!("CREATE TABLE {name} (id int PRIMARY KEY);")));
    let directory = TestDirectory::with_example_schema().with_file("t.sql", sql);
    let command = "generate t.sql --from mysql --target postgres --strict --out out";
    let finished = directory.run_command_line(command);
    assert_contains_all(
        &finished.stderr,
        &["note: left-out", "online schema change"],
    );
    finished.expect_success();
    assert_eq!(
        directory.list_files("out/schema/public"),
        ["_other_new.sql", "t.sql", "t_old.sql"]
    );
    assert_contains_all(
        &directory
            .run_command_line("generate t.sql --from mysql --target postgres --include _t_old")
            .expect_success(),
        &["_t_old_hist"],
    );
}

#[test]
fn excluding_absent_schema_change_tables_does_not_warn() {
    let directory = TestDirectory::with_example_schema()
        .with_file("t.sql", "CREATE TABLE t (id int PRIMARY KEY);");
    let command = "generate t.sql --from mysql --target postgres --strict --exclude";
    directory
        .run_command_line(&format!("{command} _*_gho,*_del,shop._t_new"))
        .expect_success();
    assert_contains_all(
        &directory
            .run_command_line(&format!("{command} tmp_*"))
            .expect_failure(),
        &["unmatched-rule"],
    );
}
