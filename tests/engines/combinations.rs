//! Random combinations of settings: every rule takes effect, whatever other features are in use.

use std::fs;

use fastrand::Rng;
use lastrow::Target;

use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

const TABLES: [&str; 3] = ["a", "m", "z"];
/// The feed names sort between and after the table names.
const FEEDS: [&str; 3] = ["aa", "clicks", "zz"];

/// The settings of one table.
struct TableSettings {
    name: &'static str,
    is_hashed: bool,
    is_excluded: bool,
    is_ordered: bool,
    has_current_table: bool,
    has_versions: bool,
    has_property: bool,
    is_dimension: bool,
}

struct Combination {
    directory: TestDirectory,
    target: Target,
    target_flags: Vec<&'static str>,
    schema: String,
    uses_sqoop: bool,
    tables: Vec<TableSettings>,
    /// Each feed's name, and whether it has a key.
    feeds: Vec<(&'static str, bool)>,
    rng: Rng,
}

impl Combination {
    fn new(
        target_name: &'static str,
        variant: Option<&'static str>,
        schema: String,
        seed: u64,
    ) -> Self {
        let mut rng = Rng::with_seed(seed);
        let target = Target::load(target_name, variant).unwrap();
        let uses_sqoop = target.jobs.sqoop && seed % 3 != 2;
        let reads_local_files = ["postgres", "duckdb", "hive", "spark", "trino"]
            .contains(&target_name)
            && variant.is_none();
        let mut feeds = Vec::new();
        for name in FEEDS {
            if reads_local_files && rng.bool() {
                feeds.push((name, rng.bool()));
            }
        }
        let tables = TABLES.map(|name| TableSettings {
            name,
            is_hashed: rng.bool(),
            is_excluded: rng.bool(),
            is_ordered: rng.bool(),
            has_current_table: false,
            has_versions: false,
            has_property: false,
            is_dimension: uses_sqoop && rng.bool(),
        });
        let variant_flags = variant.into_iter().flat_map(|name| ["--variant", name]);
        Self {
            directory: TestDirectory::new(),
            target,
            target_flags: ["--target", target_name]
                .into_iter()
                .chain(variant_flags)
                .collect(),
            schema,
            uses_sqoop,
            tables: tables.into(),
            feeds,
            rng,
        }
    }

    /// Returns a storage property that the target accepts.
    fn get_property(&self) -> Option<(&'static str, &'static str)> {
        match &*self.target.engine {
            "postgres" => Some(("fillfactor", "93")),
            "hive" | "spark" => Some(("team", "sales")),
            _ => None,
        }
    }

    /// Generates random values for the settings that a migration can change, and writes the
    /// project.
    fn write_project(&mut self, round: usize) {
        let (schema, property) = (self.schema.clone(), self.get_property());
        let mut script = format!("USE {schema};\n");
        let mut yaml = "source: shop.sql\nfrom: mysql\nout: out\n".to_owned();
        if self.uses_sqoop {
            yaml += "sqoop: { folder: 'HERE/landing' }\n";
        }
        yaml += "tables:\n";
        for table in &mut self.tables {
            table.has_current_table = self.target.triggers && self.rng.bool();
            table.has_versions = self.rng.bool();
            let is_view_of_files = self.uses_sqoop && !table.is_dimension;
            table.has_property = property.is_some() && !is_view_of_files && self.rng.bool();
            let name = table.name;
            script += &format!(
                "CREATE TABLE {name} (id int PRIMARY KEY, email varchar(80), secret text, modified_at datetime, amount int);\n"
            );
            if round > 0 {
                script +=
                    &format!("ALTER TABLE {name} CHANGE amount total bigint, ADD city text;\n");
            }
            let (key, value) = property.unwrap_or_default();
            let rules = [
                (table.is_hashed, "hash: [email]"),
                (table.is_excluded, "exclude_columns: [secret]"),
                (table.is_ordered, "order_by: [modified_at]"),
                (table.has_current_table, "latest: table"),
                (table.has_versions, "views: all"),
                (
                    table.has_property,
                    &format!("storage: {{ properties: {{ {key}: {value} }} }}"),
                ),
                (table.is_dimension, "sqoop: { pattern: type2 }"),
            ];
            let rules = Vec::from_iter(rules.iter().filter(|rule| rule.0).map(|rule| rule.1));
            yaml += &format!("  {schema}.{name}: {{ {} }}\n", rules.join(", "));
        }
        yaml += "feeds: {\n";
        for &(name, has_key) in &self.feeds {
            self.directory.write_file(&format!("{name}/1.csv"), "1,2\n");
            let key = if has_key { "key: id," } else { "" };
            yaml += &format!(
                "  {schema}.{name}: {{ location: 'HERE/{name}/', {key} columns: {{ id: integer, clicks: integer }} }},\n"
            );
        }
        self.directory.write_config(&(yaml + "  }\n"));
        self.directory.write_file("shop.sql", script);
    }

    #[track_caller]
    fn run_command(&self, arguments: &[&str]) -> String {
        self.directory
            .run_lastrow(&[arguments, &self.target_flags].concat())
            .expect_success()
    }

    /// Returns the SQL of the next migration, after checking each rule in the generated files.
    fn generate_migration(&mut self, round: usize) -> String {
        self.write_project(round);
        let report = self.run_command(&["migrate"]);
        self.run_command(&["jobs"]);
        self.run_command(&["check"]);
        let read_file = |path: &str| fs::read_to_string(self.directory.get_path(path)).unwrap();
        let config = read_file("lastrow.yaml");
        for table in &self.tables {
            let (schema, name) = (&self.schema, table.name);
            let sql = read_file(&format!("out/schema/{schema}/{name}.sql")).replace(['`', '"'], "");
            let extract = read_file(&format!("out/jobs/tables/{schema}/{name}/extract.sql"));
            let property = self.get_property().map_or("no property", |(key, _)| key);
            let effects = [
                (
                    "hash",
                    table.is_hashed,
                    extract.to_lowercase().contains("sha2("),
                ),
                (
                    "exclude_columns",
                    table.is_excluded,
                    !(sql.clone() + &extract).contains("secret"),
                ),
                (
                    "order_by",
                    table.is_ordered,
                    sql.contains("ORDER BY h.modified_at DESC") || sql.contains("lastrow_order"),
                ),
                (
                    "latest",
                    table.has_current_table,
                    sql.contains(&format!("{name}_current")),
                ),
                (
                    "views",
                    table.has_versions || table.is_dimension,
                    sql.contains(&format!("{name}_versions")),
                ),
                ("storage", table.has_property, sql.contains(property)),
                (
                    "sqoop",
                    table.is_dimension,
                    sql.contains(&format!("{name}_dim")),
                ),
            ];
            for (rule, is_set, has_effect) in effects {
                assert_eq!(
                    has_effect, is_set,
                    "`{rule}` of {name} in:\n{config}\n{sql}"
                );
            }
        }
        read_file(
            report
                .lines()
                .find_map(|line| line.strip_prefix("Wrote "))
                .unwrap(),
        )
    }
}

#[test]
fn applies_every_rule_in_random_combinations() {
    let targets = Target::list_built_in_names()
        .into_iter()
        .map(|name| (name, None));
    // Only Hive supports Sqoop, so Hive gets more seeds.
    let targets = targets
        .chain([("trino", Some("iceberg"))])
        .chain([("hive", None); 6]);
    for (seed, (target, variant)) in (0..).zip(targets) {
        let mut combination = Combination::new(target, variant, "shop".to_owned(), seed);
        for round in 0..2 {
            combination.generate_migration(round);
        }
    }
}

test_on!(applies_migrations_with_random_settings: on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn applies_migrations_with_random_settings(warehouse: &Warehouse) {
    let seed_count = if warehouse.is_file_based() { 1 } else { 6 };
    for seed in 1..=seed_count {
        let schema = warehouse.generate_schema_name("mix");
        let mut combination =
            Combination::new(warehouse.target, warehouse.variant, schema.clone(), seed);
        let mut sql = combination.generate_migration(0);
        let is_table = |table: &&TableSettings| !combination.uses_sqoop || table.is_dimension;
        let loaded = Vec::from_iter(
            combination
                .tables
                .iter()
                .filter(is_table)
                .map(|table| (table.name, table.is_ordered)),
        );
        for (name, _) in &loaded {
            // The row that arrives last is the older one.
            let rows = [(1, "02", 20), (2, "01", 10)].map(|(version, day, amount)| {
                let time = format!("CAST('2024-01-{day} 00:00:00' AS timestamp)");
                vec![
                    version.to_string(),
                    "false".into(),
                    time.clone(),
                    "1".into(),
                    time,
                    amount.to_string(),
                ]
            });
            let columns = [
                "update_version",
                "delete_flag",
                "changed_at",
                "id",
                "modified_at",
                "amount",
            ]
            .map(String::from);
            sql += &warehouse.build_insert(&format!("{schema}.{name}_hist"), &columns, &rows);
        }
        sql += &combination.generate_migration(1);
        let mut selects = Vec::new();
        let mut expected = Vec::new();
        for (name, is_ordered) in loaded {
            selects.push(format!(
                "SELECT '{name}' AS name, total FROM {schema}.{name}"
            ));
            expected.push(vec![
                name.to_owned(),
                if is_ordered { "20" } else { "10" }.to_owned(),
            ]);
        }
        for &(name, has_key) in &combination.feeds {
            let view = if has_key {
                format!("{name}_feed")
            } else {
                name.to_owned()
            };
            selects.push(format!(
                "SELECT '{name}' AS name, CAST(clicks AS bigint) AS total FROM {schema}.{view}"
            ));
            expected.push(vec![name.to_owned(), "2".to_owned()]);
        }
        expected.sort();
        assert!(!expected.is_empty());
        assert_eq!(
            warehouse.run_queries(&sql, &[selects.join("\nUNION ALL ")]),
            [expected],
            "seed {seed}"
        );
    }
}

#[test]
fn feeds_do_not_change_the_rules_of_a_table() {
    for feeds in [["ads.a", "ads.b"], ["clicks", "zz.c"], ["dbo.b", "dbo.zz"]] {
        let directory = TestDirectory::new();
        directory.write_file(
            "t.sql",
            "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE z (id int PRIMARY KEY);",
        );
        let feeds = feeds.map(|name| {
            format!("  {name}: {{ location: /{name}/, key: id, columns: {{ id: integer }} }}\n")
        });
        directory.write_config(&format!(
            "source: t.sql\nfrom: sqlserver\ntarget: hive\nvia: sqoop\n\
             tables: {{ dbo.z: {{ sqoop: {{ pattern: type2 }} }} }}\nfeeds:\n{}",
            feeds.concat()
        ));
        let sql = directory.run_lastrow(&["generate"]).expect_success();
        assert!(sql.contains("z_dim") && !sql.contains("a_dim"), "{sql}");
    }
}
