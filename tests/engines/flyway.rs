//! Flyway applies the migrations to PostgreSQL, with the settings that `docs/migrations.md` gives.

use std::process::Command;

use crate::support::assertions::assert_query_results;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;
use crate::support::{CommandOutput, get_repository_path, run_command};

const INITIAL_SCHEMA: &str =
    "CREATE TABLE city (id int PRIMARY KEY, size int) COMMENT 'a ${placeholder}; $$ -- text';
    CREATE TABLE deal (id int PRIMARY KEY, amount int, name text);";
const WIDEN_BOTH_TABLES: &str =
    "ALTER TABLE city MODIFY size bigint; ALTER TABLE deal MODIFY amount bigint;";
const INITIAL_ROWS: &str =
    "INSERT INTO deal_hist (id, amount, name) VALUES (1, 10, 'old'), (1, 11, 'new');";

struct FlywayProject<'w> {
    warehouse: &'w Warehouse,
    directory: TestDirectory,
}

impl<'w> FlywayProject<'w> {
    fn new(warehouse: &'w Warehouse) -> Self {
        let directory = TestDirectory::new();
        directory.write_config("source: source\nfrom: mysql\nout: out\nviews: all");
        directory.write_file("source/1.sql", INITIAL_SCHEMA);
        Self {
            warehouse,
            directory,
        }
    }

    /// Adds script `number` to the source, and returns the SQL of the resulting migration.
    fn write_migration(&self, number: u8, source_sql: &str, flags: &[&str]) -> String {
        self.directory
            .write_file(&format!("source/{number}.sql"), source_sql);
        self.directory.migrate_for_warehouse(self.warehouse, flags)
    }

    fn apply_generated_sql(&self) {
        let sql = self
            .directory
            .run_for_warehouse(self.warehouse, &["generate", "--out", "-"]);
        self.warehouse.execute(&(sql + INITIAL_ROWS));
    }

    /// Returns the output of Flyway for `arguments`, which are split at spaces.
    fn run_flyway(&self, arguments: &str) -> CommandOutput {
        let server_url = self.warehouse.get_server_url();
        let address = server_url.split_once('@').unwrap().1;
        let mut command = Command::new(get_repository_path("scripts/engines/engine"));
        command.args(["client", "flyway", "-user=postgres"]);
        command.arg(format!(
            "-url=jdbc:postgresql://{address}/{}",
            self.warehouse.database
        ));
        command.arg(format!(
            "-locations=filesystem:{}",
            self.directory.get_path_string("out/migrations")
        ));
        run_command(command.args(arguments.split(' ')), b"")
    }

    #[track_caller]
    fn assert_flyway_fails(&self, arguments: &str, expected_message: &str) {
        let output = self.run_flyway(arguments);
        assert!(
            output.exit_code == Some(1) && output.stderr.contains(expected_message),
            "expected `{expected_message}` in: {}",
            output.stderr
        );
    }

    /// Asserts that Flyway's history is `expected_history` (`version | type | success`), and that
    /// both tables accept a `bigint`.
    #[track_caller]
    fn assert_is_migrated(&self, expected_history: &str) {
        assert_query_results(
            self.warehouse,
            "public",
            "INSERT INTO city_hist (id, size) VALUES (1, 5000000000);
             INSERT INTO deal_hist (id, amount) VALUES (2, 5000000000);",
            &[
                (
                    "SELECT version::int, type, success FROM flyway_schema_history",
                    expected_history,
                ),
                ("SELECT id, size FROM city", "1 | 5000000000"),
                ("SELECT id, amount FROM deal", "1 | 11\n2 | 5000000000"),
                (
                    "SELECT obj_description('city_hist'::regclass)",
                    "a ${placeholder}; $$ -- text",
                ),
            ],
        );
    }
}

test_on!(applies_a_migration_sequence from on_flyway: on_postgres);
fn applies_a_migration_sequence(warehouse: &Warehouse) {
    let project = FlywayProject::new(warehouse);
    project.write_migration(1, INITIAL_SCHEMA, &[]);
    project.run_flyway("migrate").expect_success();
    warehouse.execute(INITIAL_ROWS);
    project.write_migration(2, WIDEN_BOTH_TABLES, &[]);
    project.write_migration(
        3,
        "ALTER TABLE deal RENAME COLUMN name TO title, ADD closed date;",
        &["--renamed-column", "deal.name=title"],
    );
    project.run_flyway("migrate").expect_success();
    project.run_flyway("validate").expect_success();
    project.assert_is_migrated("1 | SQL | true\n2 | SQL | true\n3 | SQL | true");
    let query = "SELECT title, closed FROM deal_versions WHERE id = 1";
    assert_query_results(
        warehouse,
        "public",
        "",
        &[(query, "old | NULL\nnew | NULL")],
    );
}

test_on!(resumes_a_failed_migration from on_flyway: on_postgres);
fn resumes_a_failed_migration(warehouse: &Warehouse) {
    let project = FlywayProject::new(warehouse);
    project.write_migration(1, INITIAL_SCHEMA, &[]);
    project.run_flyway("migrate").expect_success();
    warehouse.execute(&format!(
        "{INITIAL_ROWS} CREATE MATERIALIZED VIEW blocker AS TABLE deal;"
    ));
    project.write_migration(2, WIDEN_BOTH_TABLES, &[]);
    project.assert_flyway_fails("migrate", "blocker");

    warehouse.execute("DROP MATERIALIZED VIEW blocker;");
    project.run_flyway("migrate").expect_success();
    project.assert_is_migrated("1 | SQL | true\n2 | SQL | true");
}

test_on!(migrates_a_warehouse_generated_before_the_first_migration from on_flyway: on_postgres);
fn migrates_a_warehouse_generated_before_the_first_migration(warehouse: &Warehouse) {
    let project = FlywayProject::new(warehouse);
    project.apply_generated_sql();
    project.write_migration(1, INITIAL_SCHEMA, &[]);
    project.write_migration(2, WIDEN_BOTH_TABLES, &[]);
    project.assert_flyway_fails("migrate", "non-empty schema");
    project
        .run_flyway("-baselineOnMigrate=true -baselineVersion=0 migrate")
        .expect_success();
    project.assert_is_migrated("0 | BASELINE | true\n1 | SQL | true\n2 | SQL | true");
}

test_on!(migrates_a_warehouse_generated_from_the_lock_file from on_flyway: on_postgres);
fn migrates_a_warehouse_generated_from_the_lock_file(warehouse: &Warehouse) {
    let project = FlywayProject::new(warehouse);
    project.write_migration(1, INITIAL_SCHEMA, &[]);
    project.write_migration(2, "ALTER TABLE deal ADD closed date;", &[]);
    project.apply_generated_sql();
    project.write_migration(3, WIDEN_BOTH_TABLES, &[]);
    project
        .run_flyway("-baselineOnMigrate=true -baselineVersion=2 migrate")
        .expect_success();
    project.assert_is_migrated("2 | BASELINE | true\n3 | SQL | true");
}

// Flyway's default baseline skips V0001. With both of its transaction settings disabled, it records
// the failure of V0002.
test_on!(repairs_a_recorded_failure from on_flyway: on_postgres);
fn repairs_a_recorded_failure(warehouse: &Warehouse) {
    let project = FlywayProject::new(warehouse);
    project.apply_generated_sql();
    let first_migration = project.write_migration(1, INITIAL_SCHEMA, &[]);
    project.write_migration(2, WIDEN_BOTH_TABLES, &[]);
    let migrate = "-baselineOnMigrate=true -executeInTransaction=false -postgresql.transactional.lock=false migrate";
    project.assert_flyway_fails(migrate, "out of order");

    warehouse.execute(&first_migration);
    project.assert_flyway_fails(migrate, "Detected failed migration");
    project.run_flyway("repair").expect_success();
    project.run_flyway(migrate).expect_success();
    project.assert_is_migrated("1 | BASELINE | true\n2 | SQL | true");
}
