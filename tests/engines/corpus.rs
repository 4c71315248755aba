//! Applies public sample databases, which are not part of this repository.
//!
//! `LASTROW_CORPUS` is a directory of `DIALECT/NAME` directories. Each contains one `.sql` file or
//! a `project` directory.

use std::fs;
use std::path::{Path, PathBuf};

use lastrow::Config;
use lastrow::catalog::SourceKind;

use crate::engines::project::Project;
use crate::support::warehouse::{Warehouse, parse_rows};

/// The samples that run on every engine, with their table counts.
const COMMON_SAMPLES: [(&str, usize); 3] = [
    ("sqlserver/adventureworks", 71),
    ("sqlserver/northwind", 13),
    ("mysql/sakila", 16),
];

fn list_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

test_on!(applies_each_sample_twice: on_postgres, hawq_on_postgres, on_duckdb, on_hive, on_spark, on_trino, on_presto);
fn applies_each_sample_twice(warehouse: &Warehouse) {
    let corpus = PathBuf::from(std::env::var_os("LASTROW_CORPUS").expect("LASTROW_CORPUS is set"));
    for (sample, table_count) in COMMON_SAMPLES {
        assert_eq!(
            apply_sample(warehouse, &corpus.join(sample)),
            table_count,
            "{sample}"
        );
    }
    if warehouse.target == "postgres" {
        for sample in ["sqlserver", "mysql"]
            .into_iter()
            .flat_map(|dialect| list_entries(&corpus.join(dialect)))
        {
            apply_sample(warehouse, &sample);
        }
    }
}

/// Applies the script of `sample` twice, and returns its table count.
fn apply_sample(warehouse: &Warehouse, sample: &Path) -> usize {
    let source = list_entries(sample).find(|path| {
        path.ends_with("project") || path.extension().is_some_and(|extension| extension == "sql")
    });
    let prefix = warehouse.generate_schema_name("sample");
    let mut config = Config::parse(
        &format!("views: all\nschemas: {{'*': '{prefix}_{{schema}}'}}"),
        "",
    )
    .unwrap();
    config.sources = vec![source.unwrap().display().to_string()];
    config.from = Some(if sample.parent().unwrap().ends_with("mysql") {
        SourceKind::MySql
    } else {
        SourceKind::SqlServer
    });
    let project = Project::with_config(
        warehouse,
        &lastrow::source::read(&config).unwrap().0,
        &config,
    );

    let tables = &project.plan.tables;
    let default_schema = project
        .target
        .quote_identifier(&project.target.default_schema);
    let mut queries = vec![format!(
        "SELECT count(*) FROM {default_schema}.metadata WHERE schemaname LIKE '{prefix}%'"
    )];
    // Every view must exist and be readable.
    queries.extend(
        tables
            .iter()
            .take(if warehouse.is_file_based() {
                2
            } else {
                usize::MAX
            })
            .map(|table| project.build_latest_query(table)),
    );
    let results = warehouse.run_queries(&project.render_script().repeat(2), &queries);
    assert_eq!(
        results[0],
        parse_rows(&tables.len().to_string()),
        "{}",
        sample.display()
    );
    tables.len()
}
