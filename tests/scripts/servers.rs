//! Reading a script gives the same catalog as reading the server that ran it.

use lastrow::catalog::SourceKind::MySql;
use lastrow::catalog::Table;
use lastrow::source::ReadResult;
use lastrow::source::live::{self, LiveOptions};

use crate::scripts::lineage::describe_lineage;
use crate::scripts::random_schema::RandomScript;
use crate::scripts::{cases, describe_result, read_sql};
use crate::support::run_engine_sql;

struct Server {
    engine: &'static str,
    database: String,
    url: String,
}

impl Server {
    fn new(engine: &'static str, purpose: &str) -> Self {
        let database = format!("scripts_{purpose}");
        let port = run_engine_sql(engine, &[], "SELECT @@port").expect_success();
        let url = format!("{engine}://root@127.0.0.1:{}/{database}", port.trim());
        Self {
            engine,
            database,
            url,
        }
    }

    /// Recreates the database, runs `sql` in the client with `arguments`, and returns the client's
    /// output.
    fn run_script(&self, arguments: &[&str], sql: &str) -> crate::support::CommandOutput {
        let name = &self.database;
        let sql =
            format!("DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}; USE {name};\n{sql}");
        run_engine_sql(self.engine, arguments, &sql)
    }

    /// Returns the live catalog with unqualified table names, as a script that selects no database
    /// gives.
    fn read_tables(&self) -> lastrow::Result<ReadResult> {
        let mut read_result = live::read_catalog(&self.url, &LiveOptions::default())?;
        for table in &mut read_result.catalog.tables {
            table.id.schema = None;
        }
        Ok(read_result)
    }

    /// Returns the `SHOW CREATE TABLE` output for all tables, which is what the server's dump tool
    /// writes.
    fn dump_tables(&self) -> String {
        let tables = self.read_tables().unwrap().catalog.tables;
        let show =
            |table: &Table| format!("SHOW CREATE TABLE `{}`;", table.id.name.replace('`', "``"));
        let definition = |table: &Table| {
            let row = run_engine_sql(self.engine, &[&self.database], &show(table)).expect_success();
            format!("{};\n", row.split_once('\t').unwrap().1)
        };
        tables.iter().map(definition).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        run_engine_sql(
            self.engine,
            &[],
            &format!("DROP DATABASE {}", self.database),
        );
    }
}

fn check_cases_on_server(engine: &'static str) {
    let server = Server::new(engine, "cases");
    cases::check_cases(|case| {
        case.title.ends_with(&format!("({engine})")).then(|| {
            let run = server.run_script(&[], &case.sql);
            if !run.stderr.is_empty() {
                return run.stderr;
            }
            let live = describe_result(server.read_tables());
            assert_eq!(
                describe_result(read_sql(MySql, &server.dump_tables())),
                live,
                "{}",
                case.title
            );
            live
        })
    });
}

#[test]
#[ignore = "needs mysql"]
fn cases_match_live_catalog_on_mysql() {
    check_cases_on_server("mysql");
}

#[test]
#[ignore = "needs mariadb"]
fn cases_match_live_catalog_on_mariadb() {
    check_cases_on_server("mariadb");
}

fn check_inputs(engine: &'static str) {
    let sql = r"SET NAMES utf8mb4;
        CREATE TABLE t (id int, `e mail` text, `größe``s` text, `名前` text, `it's` text,
        a text AS (concat('\'', `E MAIL`, '\\', `größe``s`)), b text AS (concat(a, `名前`, `it's`)));";
    let server = Server::new(engine, "inputs");
    server.run_script(&[], sql).expect_success();
    let expected = ["t.a = f(e mail, größe`s)", "t.b = f(名前, it's, a)"];
    for read_result in [server.read_tables(), read_sql(MySql, sql)] {
        assert_eq!(
            describe_lineage(&read_result.unwrap().catalog.tables),
            expected
        );
    }
}

#[test]
#[ignore = "needs mysql"]
fn generated_columns_report_inputs_on_mysql() {
    check_inputs("mysql");
}

#[test]
#[ignore = "needs mariadb"]
fn generated_columns_report_inputs_on_mariadb() {
    check_inputs("mariadb");
}

/// The generator also produces invalid statements; the script under test consists of those that the
/// server accepts. `LASTROW_SCHEMAS` sets the number of seeds.
#[test]
#[ignore = "needs mysql"]
fn random_scripts_match_live_catalog_on_mysql() {
    const STATEMENT_COUNT: usize = 300;
    let server = Server::new("mysql", "random");
    for seed in 0..std::env::var("LASTROW_SCHEMAS").map_or(8, |n| n.parse().unwrap()) {
        let statements = Vec::from_iter(RandomScript::new(seed).take(STATEMENT_COUNT));
        let server_errors = server.run_script(&["--force"], &statements.concat()).stderr;
        let is_accepted = |line: &usize| !server_errors.contains(&format!(" at line {line}:"));
        let accepted = Vec::from_iter((2..).zip(statements).filter(|(line, _)| is_accepted(line)));
        assert!(
            accepted.len() > STATEMENT_COUNT / 8,
            "seed {seed}: {server_errors}"
        );
        let sql = String::from_iter(accepted.into_iter().map(|(_, statement)| statement));
        let live = describe_result(server.read_tables());
        for sql in [sql, server.dump_tables()] {
            let script = describe_result(read_sql(MySql, &sql));
            let report = format!("seed {seed}:\n{sql}\nscript:\n{script}\nlive:\n{live}");
            assert!(script == live, "{report}");
        }
    }
}
