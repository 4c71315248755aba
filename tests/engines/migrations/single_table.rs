//! A project with one table, `t`, whose columns and rules are given in full for each migration.

use crate::support::assertions::{assert_query_results, substitute_schema};
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

/// A project directory and its schema in `warehouse`.
pub struct SingleTableProject<'w> {
    warehouse: &'w Warehouse,
    pub directory: TestDirectory,
    pub schema: String,
    /// Top-level lines of `lastrow.yaml`.
    pub settings: &'static str,
}

impl<'w> SingleTableProject<'w> {
    /// Returns an empty project with a random schema name.
    pub fn new(warehouse: &'w Warehouse) -> Self {
        Self {
            warehouse,
            directory: TestDirectory::new(),
            schema: warehouse.generate_schema_name("drift"),
            settings: "",
        }
    }

    /// Writes the source with `columns`, and `lastrow.yaml` with the table's `rules`.
    pub fn write_project(&self, columns: &str, rules: &str) {
        let (schema, settings) = (&self.schema, self.settings);
        self.directory
            .write_file("t.sql", format!("CREATE TABLE t ({columns});"));
        self.directory.write_config(&format!(
            "source: t.sql\nfrom: mysql\nout: out\nschemas: {{'*': {schema}}}\n\
             tables: {{ t: {{ {rules} }} }}\n{settings}"
        ));
    }

    /// Returns the SQL of the migration to `columns` and `rules`.
    #[track_caller]
    pub fn generate_migration(&self, columns: &str, rules: &str) -> String {
        self.write_project(columns, rules);
        self.directory
            .migrate_for_warehouse(self.warehouse, &["--not-renamed"])
    }

    /// Runs `setup`, and asserts the rows of each query in `checks`.
    #[track_caller]
    pub fn assert_query_results(&self, setup: &str, checks: &[(&str, &str)]) {
        assert_query_results(self.warehouse, &self.schema, setup, checks);
    }

    /// Runs `sql`, which must fail with an error that contains each of `expected`.
    #[track_caller]
    pub fn assert_fails(&self, sql: &str, expected: &[&str]) {
        let result = self
            .warehouse
            .try_execute(&substitute_schema(sql, &self.schema));
        let is_expected = |text: &&str| {
            result
                .stderr
                .contains(&substitute_schema(text, &self.schema))
        };
        assert!(
            result.exit_code != Some(0) && expected.iter().all(is_expected),
            "expected {expected:?} in: {:.3000}",
            result.stderr
        );
    }
}
