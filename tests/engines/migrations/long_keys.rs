//! A key can be longer than an entry of PostgreSQL's B-tree.

use super::single_table::SingleTableProject;
use crate::support::warehouse::Warehouse;

/// 6,400 characters that do not compress, after a backslash.
const LONG_TEXT: &str =
    r"(SELECT '\x' || string_agg(md5(n::text), '') FROM generate_series(1, 200) n)";

test_on!(existing_table_accepts_long_keys_after_migration: on_postgres);
fn existing_table_accepts_long_keys_after_migration(warehouse: &Warehouse) {
    let binary = format!("convert_to({LONG_TEXT}, 'UTF8')");
    for (url_type, url, rules) in [
        ("text", LONG_TEXT, "key: url"),
        ("varchar(768)", LONG_TEXT, "key: url, latest: table"),
        ("text", LONG_TEXT, "key: [url, site], latest: table"),
        ("blob", &binary, "key: [site, url], latest: table"),
        ("text", LONG_TEXT, "key: site, order_by: url"),
    ] {
        let project = SingleTableProject::new(warehouse);
        let columns = format!("url {url_type} NOT NULL, site int NOT NULL, hits int");
        let rules = format!("views: all, {rules}");
        // This dialect indexes every key by its values, as the first release did.
        project
            .directory
            .write_file("old.yaml", "extends: postgres\nmax_index_bytes: null");
        project.write_project(&columns, &rules);
        project
            .directory
            .run_lastrow(&["migrate", "--target", "old.yaml"])
            .expect_success();
        let first_path = project
            .directory
            .get_path("out/migrations/V0001__initial.sql");
        let mut sql = std::fs::read_to_string(first_path).unwrap();
        let load = format!("INSERT INTO @.t_hist (url, site, hits) SELECT {url}, 2, ");
        sql += "INSERT INTO @.t_hist (url, site, hits) VALUES ('short', 1, 1);\n";
        project.assert_fails(&format!("{sql}{load}2;"), &["index row size"]);
        let migration = project.generate_migration(&columns, &rules);
        project.assert_query_results(
            &format!("{migration}{migration}{load}2;\n{load}3;\n"),
            &[
                ("SELECT length(url), hits FROM @.t", "5 | 1\n6402 | 3"),
                ("SELECT hits FROM @.t_as_of(now())", "1\n3"),
                (
                    "SELECT change FROM @.t_changes('2000-01-01', now())",
                    "New\nNew",
                ),
            ],
        );
    }
}

test_on!(long_key_lookup_uses_index: on_postgres);
fn long_key_lookup_uses_index(warehouse: &Warehouse) {
    let project = SingleTableProject::new(warehouse);
    let sql = project.generate_migration("url text NOT NULL, hits int", "key: url");
    let schema = &project.schema;
    let plan = warehouse.execute(&format!(
        "{sql}INSERT INTO {schema}.t_hist (url) SELECT n FROM generate_series(1, 5000) n;
        ANALYZE {schema}.t_hist; EXPLAIN SELECT * FROM {schema}.t WHERE url = '7';"
    ));
    assert!(
        plan.contains("t_hist_url_hash_idx") && !plan.contains("Seq Scan"),
        "{plan}"
    );
}
