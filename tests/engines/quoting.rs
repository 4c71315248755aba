//! No identifier or comment can escape its quotes, on the server or in its client.

use fastrand::Rng;
use lastrow::catalog::{Column, SourceKind, SourceType, Table, TableId};
use lastrow::{Catalog, Config};

use crate::engines::project::{Project, parse_history_rows};
use crate::support::warehouse::{Warehouse, encode_hex, parse_rows};

#[rustfmt::skip]
const FRAGMENTS: [&str; 44] = [
    "'", "''", "\"", "`", "\\", "\\'", ";", "--", "/*", "*/", "$$", "$_$", "${system:user.name}", "${x}", ":x", "\n", "\r",
    "\t", "\n\\echo x\n", "\n!quit\n", "\n);\n", " ", ",", ".", "#", "!", "%", "(", ")", "-", "$", "/", "_", "é", "客", "🙂", "İ",
    "\u{1}", "\u{85}", "\u{2028}", "select", "A", "a", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
];

/// Returns a random concatenation of `FRAGMENTS`.
fn generate_special_text(rng: &mut Rng) -> String {
    (0..rng.usize(1..6))
        .map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())])
        .collect()
}

/// Returns a catalog in which each fragment is the whole name of one column and ends its comment.
/// The other names are random concatenations.
fn generate_catalog(table_count: usize, rng: &mut Rng) -> Catalog {
    let mut fragments = FRAGMENTS.iter().map(|fragment| fragment.to_string());
    let tables = (0..table_count).map(|index| {
        let mut names: Vec<String> = fragments
            .by_ref()
            .take(FRAGMENTS.len().div_ceil(table_count))
            .collect();
        names.extend((0..6).map(|_| generate_special_text(rng)));
        names.sort();
        names.dedup();
        rng.shuffle(&mut names);
        let build_column = |name: &String| Column {
            comment: Some(generate_special_text(rng) + name),
            previous_names: Vec::new(),
            inputs: Vec::new(),
            name: name.clone(),
            source_type: SourceType::from_name("int"),
            nullable: false,
            computed: false,
        };
        let columns = names.iter().map(build_column).collect();
        Table {
            id: TableId {
                database: None,
                schema: Some(generate_special_text(rng)),
                name: format!("{}{index}", generate_special_text(rng)),
            },
            comment: Some(generate_special_text(rng)),
            primary_key: names[..2].to_vec(),
            columns,
            ..Table::default()
        }
    });
    Catalog::new(SourceKind::SqlServer, tables.collect())
}

test_on!(escapes_special_characters_in_names_and_comments: on_postgres, hawq_on_postgres, greenplum_on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn escapes_special_characters_in_names_and_comments(warehouse: &Warehouse) {
    let (seed_count, table_count) = if warehouse.is_file_based() {
        (1, 5)
    } else {
        (6, 12)
    };
    for seed in 0..seed_count {
        let case = ["lower", "preserve", "snake_case"][seed as usize % 3];
        let latest = if warehouse.target == "postgres" && seed > 2 {
            "table"
        } else {
            "view"
        };
        let schema = warehouse.generate_schema_name("q");
        let yaml = format!(
            "views: all\nlatest: {latest}\nnames: {{case: {case}}}\nschemas: {{'*': '{schema}{{schema}}'}}"
        );
        let catalog = generate_catalog(table_count, &mut Rng::with_seed(seed));
        let project = Project::with_config(warehouse, &catalog, &Config::parse(&yaml, "").unwrap());
        let mut setup = project.render_script();
        let mut cases = Vec::new();
        for table in &project.plan.tables {
            let values =
                Vec::from_iter((0..table.columns.len()).map(|value| value.to_string())).join("|");
            setup +=
                &project.build_insert(table, &parse_history_rows(&[&format!("+|10:00|{values}")]));
            cases.push((project.build_latest_query(table), values));

            // The engine stores a comment exactly as it evaluates the literal.
            let comments = table
                .columns
                .iter()
                .map(|column| &column.comment.as_ref().unwrap().text);
            let expressions = comments.clone().map(|text| {
                warehouse.build_hex_expression(&project.target.quote_literal(text), true)
            });
            let expected = Vec::from_iter(comments.map(|text| encode_hex(text))).join("|");
            cases.push((
                format!("SELECT\n{}", Vec::from_iter(expressions).join(",\n")),
                expected,
            ));
            if warehouse.engine == "postgres" {
                let view = project
                    .target
                    .quote_literal(&project.qualify_name(table, &table.names.latest));
                let stored = warehouse
                    .build_hex_expression(&format!("col_description({view}::regclass, 1)"), true);
                cases.push((
                    format!("SELECT {stored}"),
                    encode_hex(&table.columns[0].comment.as_ref().unwrap().text),
                ));
            }
        }
        let queries: Vec<_> = cases.iter().map(|(query, _)| query).collect();
        for ((query, expected), result) in cases.iter().zip(warehouse.run_queries(&setup, &queries))
        {
            assert_eq!(result, parse_rows(expected), "seed {seed}: {query}");
        }
    }
}

test_on!(accepts_every_keyword_as_an_identifier: on_postgres, on_duckdb);
fn accepts_every_keyword_as_an_identifier(warehouse: &Warehouse) {
    let keywords = warehouse.execute(match warehouse.engine {
        "postgres" => "SELECT word FROM pg_get_keywords();",
        _ => "SELECT keyword_name FROM duckdb_keywords();",
    });
    let ddl: String = keywords
        .lines()
        .map(|word| format!("CREATE TABLE [{word}] ([{word}] int PRIMARY KEY);\n"))
        .collect();
    let project = Project::new(
        warehouse,
        &crate::engines::project::read_catalog(SourceKind::SqlServer, &ddl),
        "views: all",
    );
    let count = format!(
        "SELECT count(*) FROM metadata WHERE schemaname = '{}'",
        project.schema
    );
    assert_eq!(
        warehouse.run_queries(&project.render_script(), &[count]),
        [parse_rows(&keywords.lines().count().to_string())]
    );
}
