//! `lastrow views` on existing history tables.

use lastrow::catalog::SourceKind;

use crate::engines::project::{self, Project};
use crate::support::warehouse::{Warehouse, parse_rows};
use crate::support::{self, CommandOutput, create_lastrow_command};

fn run_views_command(warehouse: &Warehouse, arguments: &[&str]) -> CommandOutput {
    let url = format!("{}/{}", warehouse.get_server_url(), warehouse.database);
    support::run_command(
        create_lastrow_command()
            .args(["views", &url])
            .args(arguments),
        b"",
    )
}

test_on!(creates_the_same_views_as_generate: on_postgres, hawq_on_postgres, greenplum_on_postgres);
fn creates_the_same_views_as_generate(warehouse: &Warehouse) {
    let ddl = "CREATE TABLE [Order] ([a,\"b] int PRIMARY KEY, xmin int, delete_flag bit, doc xml);
        CREATE TABLE late (id int PRIMARY KEY, stamp datetimeoffset, state char(1));
        CREATE TABLE kept (id int PRIMARY KEY, changed_at date);
        CREATE TABLE bag (doc xml, n int);";
    let latest = if warehouse.target == "postgres" {
        "table"
    } else {
        "view"
    };
    let yaml = format!(
        "names: {{history: 'h_{{table}}'}}\ntables:
  late: {{order_by: stamp, deleted_when: {{column: state, equals: D}}}}
  kept: {{order_by: source_position, latest: {latest}}}"
    );
    let script = Project::new(
        warehouse,
        &project::read_catalog(SourceKind::SqlServer, ddl),
        &yaml,
    )
    .render_script();
    warehouse.execute(&script);
    let output = run_views_command(
        warehouse,
        &[
            "--target",
            warehouse.target,
            "--allow",
            "no-key",
            "--strict",
        ],
    );
    let stdout = output.expect_success();
    let statements: Vec<_> = stdout
        .split(";\n")
        .map(str::trim)
        .filter(|sql| sql.starts_with("CREATE OR REPLACE VIEW"))
        .collect();
    assert_eq!(statements.len(), 4);
    for statement in statements {
        assert!(script.contains(statement), "{statement}");
    }
}

const MANUALLY_CREATED_TABLES: &str = "
    CREATE TABLE public.metadata (schemaName text, tableName text, key text);
    CREATE SCHEMA sales;
    CREATE TABLE sales.customer (update_version bigserial, delete_flag boolean DEFAULT false, customerid int,
        region text, changed_at date, doc json);
    CREATE TABLE sales.visit (update_version bigint, delete_flag boolean, spot point);
    CREATE TABLE sales.forgotten (update_version bigserial, delete_flag boolean, id int);
    INSERT INTO public.metadata VALUES ('Sales', 'Customer', 'CustomerID, Region'), ('Sales', 'Customer', 'customerid,region'),
        ('Sales', 'Visit', ''), ('Sales', 'Dropped', 'id');
    INSERT INTO sales.customer (delete_flag, customerid, region, doc) VALUES
        (false, 1, 'n', '1'), (NULL, 1, 'n', '2'), (false, 2, 'n', '3'), (true, 2, 'n', NULL), (false, 3, NULL, '4'), (false, 3, NULL, '5');
    INSERT INTO sales.visit VALUES (1, NULL, '(1,1)'), (2, false, '(1,1)'), (3, false, '(1,1)'), (4, true, '(1,1)');";

test_on!(supports_manually_created_tables: on_postgres, hawq_on_postgres, greenplum_on_postgres);
fn supports_manually_created_tables(warehouse: &Warehouse) {
    warehouse.execute(MANUALLY_CREATED_TABLES);
    let output = if warehouse.target == "postgres" {
        run_views_command(warehouse, &[])
    } else {
        run_views_command(warehouse, &["--target", warehouse.target])
    };
    assert!(
        output.stderr.contains("Sales.Dropped") && output.stderr.contains("sales.forgotten"),
        "{output:?}"
    );
    let results = warehouse.run_queries(
        &output.expect_success().repeat(2),
        &["TABLE sales.customer_view", "TABLE sales.visit_view"],
    );
    assert_eq!(
        results,
        [
            parse_rows("1|n|NULL|2, 3|NULL|NULL|5"),
            parse_rows("(1,1), (1,1)")
        ]
    );
}

test_on!(joins_on_the_version_only_if_it_is_unique: on_postgres);
fn joins_on_the_version_only_if_it_is_unique(warehouse: &Warehouse) {
    warehouse.execute(
        "CREATE TABLE public.metadata AS SELECT 'public' AS schemaname, 'batch' AS tablename, 'id' AS key;
        CREATE TABLE batch (update_version bigint NOT NULL, delete_flag boolean NOT NULL, id int NOT NULL, c text);
        CREATE UNIQUE INDEX ON batch (id, update_version);
        CREATE UNIQUE INDEX ON batch (update_version, (id + 1));
        CREATE INDEX ON batch (update_version);
        INSERT INTO batch VALUES (1, false, 1, 'old'), (1, false, 2, 'only'), (2, false, 1, 'new');",
    );
    assert_eq!(
        warehouse.run_queries(
            &run_views_command(warehouse, &[]).expect_success(),
            &["TABLE batch_view"]
        ),
        [parse_rows("1|new, 2|only")]
    );
}

test_on!(rejects_an_invalid_key: on_postgres);
fn rejects_an_invalid_key(warehouse: &Warehouse) {
    warehouse.execute(&format!(
        "{MANUALLY_CREATED_TABLES} INSERT INTO metadata VALUES ('sales', 'forgotten', 'nope');"
    ));
    assert!(
        run_views_command(warehouse, &[])
            .expect_failure()
            .contains("sales.forgotten has no column nope")
    );
    assert!(
        run_views_command(warehouse, &["--exclude", "forgotten"])
            .expect_success()
            .contains("customer_view")
    );
    warehouse.execute("INSERT INTO metadata VALUES ('sales', 'customer', 'region');");
    assert!(
        run_views_command(warehouse, &["--exclude", "forgotten"])
            .expect_failure()
            .contains("several keys")
    );
}
