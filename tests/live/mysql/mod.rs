//! Tests against real MySQL and MariaDB servers.

mod catalog;
mod login;

use crate::support::run_engine_sql;

/// A temporary database and a user with the same name. Both are dropped with this value.
struct TestDatabase {
    engine: &'static str,
    name: String,
    port: u16,
}

impl TestDatabase {
    /// Creates the database from `script`, and a user with the password `s3cret` and no privileges.
    fn new(engine: &'static str, name: &str, script: &str) -> Self {
        let name = format!("live_{name}");
        let sql = format!(
            "{} CREATE DATABASE {name}; CREATE USER {name} IDENTIFIED BY 's3cret';
             USE {name}; {script} SELECT @@port;",
            Self::build_drop_sql(&name)
        );
        let port = run_engine_sql(engine, &[], &sql)
            .expect_success()
            .trim()
            .parse()
            .unwrap();
        Self { engine, name, port }
    }

    /// Returns a database with one table, on which the user has SELECT.
    fn with_readable_table(engine: &'static str, name: &str) -> Self {
        let test_database = Self::new(engine, name, "CREATE TABLE t (a int);");
        test_database.run_sql("GRANT SELECT ON {name}.* TO {name}");
        test_database
    }

    fn build_drop_sql(name: &str) -> String {
        format!("DROP DATABASE IF EXISTS {name}; DROP USER IF EXISTS {name};")
    }

    /// Runs `sql` as root with `{name}` replaced by the database name, and returns its output.
    fn run_sql(&self, sql: &str) -> String {
        let sql = sql.replace("{name}", &self.name);
        run_engine_sql(self.engine, &[&self.name], &sql)
            .expect_success()
            .trim()
            .to_owned()
    }

    fn build_url(&self) -> String {
        let Self { engine, name, port } = self;
        format!("{engine}://{name}:s3cret@127.0.0.1:{port}/{name}")
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        run_engine_sql(self.engine, &[], &Self::build_drop_sql(&self.name));
    }
}

/// Defines one test per engine for each function that takes the engine name.
macro_rules! test_on_mysql_and_mariadb {
    ($($test:ident),+) => {$(
        mod $test {
            #[test]
            #[ignore = "needs mysql"]
            fn on_mysql() {
                super::$test("mysql");
            }

            #[test]
            #[ignore = "needs mariadb"]
            fn on_mariadb() {
                super::$test("mariadb");
            }
        }
    )+};
}
use test_on_mysql_and_mariadb;
