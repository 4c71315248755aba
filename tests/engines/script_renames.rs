//! A rename in a script is applied to the history table, or is reported as ambiguous.

use crate::support::assertions::assert_query_results;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

/// A project whose script is extended before each migration.
struct ScriptProject<'w> {
    warehouse: &'w Warehouse,
    directory: TestDirectory,
    script: String,
}

impl<'w> ScriptProject<'w> {
    fn new(warehouse: &'w Warehouse) -> Self {
        let directory = TestDirectory::new();
        directory.write_config("source: t.sql\nfrom: mysql\nout: out\nschemas: {'*': shop}");
        let mut project = Self {
            warehouse,
            directory,
            script: String::new(),
        };
        project.append_statement("CREATE TABLE t (id int PRIMARY KEY, net int, gross int);");
        project.apply_migration(&[]);
        warehouse.execute("INSERT INTO shop.t_hist (id, net, gross) VALUES (1, 100, 125);");
        project
    }

    fn append_statement(&mut self, statement: &str) {
        self.script += statement;
        self.directory.write_file("t.sql", &self.script);
    }

    /// Applies the next migration, after which no change may be pending.
    #[track_caller]
    fn apply_migration(&self, flags: &[&str]) {
        self.warehouse
            .execute(&self.directory.migrate_for_warehouse(self.warehouse, flags));
        self.directory.run_for_warehouse(self.warehouse, &["check"]);
    }

    #[track_caller]
    fn assert_reports_likely_rename(&self, message: &str) {
        let error = self
            .directory
            .run_lastrow(&["migrate", "--target", self.warehouse.target])
            .expect_failure();
        assert!(
            error.contains("likely-rename") && error.contains(message),
            "{error}"
        );
    }

    #[track_caller]
    fn assert_query(&self, query: &str, expected: &str) {
        assert_query_results(self.warehouse, "shop", "", &[(query, expected)]);
    }
}

test_on!(applies_a_rename_with_a_new_type_or_index: on_postgres, on_duckdb);
fn applies_a_rename_with_a_new_type_or_index(warehouse: &Warehouse) {
    let mut project = ScriptProject::new(warehouse);
    project.append_statement("ALTER TABLE t CHANGE gross total bigint FIRST;");
    project.apply_migration(&[]);
    project.append_statement("ALTER TABLE t RENAME COLUMN total TO x; ALTER TABLE t RENAME COLUMN x TO amount, ADD total int;");
    project.append_statement("RENAME TABLE t TO deal; ALTER TABLE deal ADD a int, ADD b int;");
    project.apply_migration(&[]);
    project.assert_query("SELECT amount, total FROM @.deal", "125 | NULL");
}

test_on!(name_swap_needs_confirmation_only_once: on_postgres, on_duckdb);
fn name_swap_needs_confirmation_only_once(warehouse: &Warehouse) {
    let swap = "ALTER TABLE t RENAME COLUMN net TO gross, RENAME COLUMN gross TO net;";
    let mut project = ScriptProject::new(warehouse);
    project.append_statement(swap);
    project.assert_reports_likely_rename("rename column t.net to gross");
    project.apply_migration(&[
        "--renamed-column",
        "t.net=gross",
        "--renamed-column",
        "t.gross=net",
    ]);
    project.assert_query("SELECT net, gross FROM @.t", "125 | 100");
    // The lock file now has the previous names, so a second swap is not ambiguous.
    project.append_statement(swap);
    project.apply_migration(&[]);
    project.assert_query("SELECT net, gross FROM @.t", "100 | 125");
}

test_on!(reused_name_does_not_mix_column_values: on_postgres, on_duckdb);
fn reused_name_does_not_mix_column_values(warehouse: &Warehouse) {
    let mut project = ScriptProject::new(warehouse);
    project.append_statement("ALTER TABLE t RENAME COLUMN gross TO gross_old, ADD gross int;");
    project.assert_reports_likely_rename("rename column t.gross to gross_old");
    project.apply_migration(&["--renamed-column", "t.gross=gross_old"]);
    project.assert_query("SELECT gross_old, gross FROM @.t", "125 | NULL");

    project.append_statement(
        "ALTER TABLE t DROP gross_old; ALTER TABLE t RENAME COLUMN net TO gross_old;",
    );
    project.apply_migration(&[]);
    project.assert_query("SELECT gross_old FROM @.t", "100");

    // As after an online table rebuild, the history belongs to the table that now has the name.
    project.append_statement("CREATE TABLE t2 LIKE t; RENAME TABLE t TO t_backup, t2 TO t;");
    project.assert_reports_likely_rename("rename table t to t_backup");
    project.apply_migration(&["--not-renamed"]);
    project.assert_query("SELECT gross_old FROM @.t", "100");
}
