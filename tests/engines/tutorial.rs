//! Runs the commands of `docs/tutorial.md` unchanged.

use crate::support::{get_repository_path, manual, run_engine_sql};

/// Replaces the tutorial's first code block, which sets the server addresses.
const SETUP: &str = r#"
export MYSQL_HOST=127.0.0.1 MYSQL_TCP_PORT=${ENGINES_MYSQL_PORT:-25006} MYSQL_USER=root
export PGHOST=127.0.0.1 PGPORT=${ENGINES_POSTGRES_PORT:-25032} PGUSER=postgres
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
PATH=$("$ENGINE" bin mysql):$("$ENGINE" bin postgres):$PATH
"#;

#[test]
#[ignore = "needs two engines"]
fn runs_with_a_source_on_mysql_and_a_warehouse_on_postgres() {
    for engine in ["mysql", "postgres"] {
        run_engine_sql(engine, &[], "DROP DATABASE IF EXISTS tutorial;").expect_success();
    }
    manual::run_examples(
        &std::fs::read_to_string(get_repository_path("docs/tutorial.md")).unwrap(),
        SETUP,
    );
}
