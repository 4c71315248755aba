//! Applies a changing source schema to a warehouse through `lastrow migrate`.

use std::fs;

use fastrand::Rng;

use super::source::{SEQ_INDEX, Table, Values};
use crate::engines::project::{HistoryRow, Project, format_timestamp};
use crate::support::directory::TestDirectory;
use crate::support::warehouse::{Row, Warehouse};
use crate::support::{CommandOutput, run_command};

/// A simulated source, its project directory and its schema in a warehouse.
pub struct MigrationPipeline<'w> {
    pub warehouse: &'w Warehouse,
    pub schema: String,
    pub tables: Vec<Table>,
    /// SQL that has not been sent to the warehouse yet.
    pub pending_sql: String,
    pub rng: Rng,
    directory: TestDirectory,
    load_count: usize,
}

impl<'w> MigrationPipeline<'w> {
    /// Returns a pipeline for `tables`, whose random rows are determined by `seed`.
    pub fn new(warehouse: &'w Warehouse, seed: u64, tables: Vec<Table>) -> Self {
        Self {
            warehouse,
            schema: warehouse.generate_schema_name("drift"),
            tables,
            pending_sql: String::new(),
            rng: Rng::with_seed(seed),
            directory: TestDirectory::new(),
            load_count: 0,
        }
    }

    /// Writes the current source and config, runs `lastrow`, and returns its output.
    pub fn run_lastrow(&self, arguments: &[&str]) -> CommandOutput {
        let live = || self.tables.iter().filter(|table| !table.is_dropped);
        let Warehouse {
            target, variant, ..
        } = self.warehouse;
        let yaml = format!(
            "source: shop.sql\nfrom: mysql\ntarget: {target}\nvariant: {}\nout: warehouse\n\
             schemas: {{'*': {}}}\ntables:\n{}",
            variant.unwrap_or("null"),
            self.schema,
            String::from_iter(live().map(Table::render_config))
        );
        self.directory.write_file("lastrow.yaml", yaml);
        self.directory
            .write_file("shop.sql", String::from_iter(live().map(Table::render_ddl)));
        self.directory.run_lastrow(arguments)
    }

    /// Runs `migrate`, and returns the migration's SQL, which is empty if nothing changed.
    pub fn generate_migration(&mut self) -> String {
        let stdout = self
            .run_lastrow(&["migrate", "--not-renamed", "--accept-drops"])
            .expect_success();
        self.tables.iter_mut().for_each(Table::clear_renames);
        self.run_lastrow(&["check"]).expect_success();
        self.directory
            .read_written_migration(&stdout)
            .unwrap_or_default()
    }

    /// Queues the next migration and a load of random rows.
    pub fn migrate_and_load(&mut self) {
        let migration = self.generate_migration();
        self.pending_sql += &migration;
        self.load_random_rows();
    }

    /// Like `migrate_and_load`, but applies the migration twice.
    pub fn migrate_twice_and_load(&mut self) {
        let migration = self.generate_migration();
        self.pending_sql += &migration;
        self.repeat_and_load(migration);
    }

    /// Like `migrate_twice_and_load`, but reverts the project to `previous_tables` if the warehouse
    /// rejects a key change.
    pub fn migrate_twice_or_revert(&mut self, previous_tables: Vec<Table>) {
        let [output, saved] = ["warehouse", "saved"].map(|name| self.directory.get_path(name));
        let _ = fs::remove_dir_all(&saved);
        let mut copy = std::process::Command::new("cp");
        run_command(copy.arg("-R").args([&output, &saved]), b"").expect_success();
        let migration = self.generate_migration();
        if !self.pending_sql.is_empty() {
            self.execute_pending_sql();
        }
        let result = self.warehouse.try_execute(&migration);
        if result.exit_code == Some(0) {
            return self.repeat_and_load(migration);
        }
        println!("rejected: {}", result.stderr);
        assert!(result.stderr.contains("as-of results"), "{}", result.stderr);
        fs::remove_dir_all(&output).unwrap();
        fs::rename(saved, output).unwrap();
        self.tables = previous_tables;
        self.run_lastrow(&["check"]).expect_success();
    }

    fn repeat_and_load(&mut self, migration: String) {
        if self.warehouse.engine == "duckdb" {
            self.execute_pending_sql();
            let second_run = self.warehouse.try_execute(&migration);
            let is_rejected = second_run.stderr.contains("has been applied already");
            assert!(
                second_run.exit_code == Some(0) || is_rejected,
                "{}",
                second_run.stderr
            );
        } else {
            self.pending_sql += &migration;
        }
        self.load_random_rows();
    }

    /// Changes random rows of each table, and queues the SQL that loads them.
    pub fn load_random_rows(&mut self) {
        let project = self.open_project();
        self.load_count += 1;
        for table in self.tables.iter_mut().filter(|table| !table.is_dropped) {
            let (plan, count) = (
                project.get_table(&table.name),
                table.change_random_rows(&mut self.rng),
            );
            let loaded = table.history[table.history.len() - count..].iter();
            let changes = loaded
                .enumerate()
                .map(|(index, (deleted, values))| HistoryRow {
                    version: Some(self.load_count * 100 + index),
                    deleted: Some(*deleted),
                    changed_at: Some(format_timestamp(&format!("10:{:02}", self.load_count))),
                    values: (table
                        .iter_live_columns()
                        .map(|(index, _)| values.get(&index).cloned()))
                    .collect(),
                });
            self.pending_sql += &project.build_insert(plan, &Vec::from_iter(changes));
        }
    }

    /// Returns the project in the pipeline's directory.
    pub fn open_project(&self) -> Project<'w> {
        Project::from_directory(self.warehouse, &self.directory.get_path(""))
    }

    /// Runs `pending_sql` and clears it.
    pub fn execute_pending_sql(&mut self) {
        self.warehouse
            .execute(&std::mem::take(&mut self.pending_sql));
    }

    /// Asserts that the views return the source's current rows, and that the history tables contain
    /// every loaded row.
    #[track_caller]
    pub fn assert_rows_match_source(&mut self) {
        let project = self.open_project();
        let quote = |name: &str| project.target.quote_identifier(name).into_owned();
        let (schema, default) = (quote(&self.schema), quote(&project.target.default_schema));
        let mut queries = Vec::new();
        for Table { name, .. } in &self.tables {
            queries.push(format!("SELECT * FROM {schema}.{name}"));
            queries.push(format!("SELECT * FROM {schema}.{name}_hist"));
        }
        queries.push(format!(
            "SELECT tablename, {} FROM {default}.metadata WHERE schemaname = '{}'",
            quote("key"),
            self.schema
        ));
        let mut results =
            (self.warehouse).run_queries(&std::mem::take(&mut self.pending_sql), &queries);
        let keys =
            (self.tables.iter()).map(|t| vec![format!("{}_hist", t.name), t.format_key_names()]);
        assert_eq!(
            results.pop().unwrap(),
            normalize_and_sort_rows(keys),
            "metadata"
        );
        for (table, results) in self.tables.iter().zip(results.chunks(2)) {
            let live = table
                .current_rows
                .iter()
                .map(|row| select_cells(row, table.iter_live_columns().map(|c| c.0)));
            assert_eq!(
                normalize_and_sort_rows(results[0].iter().cloned()),
                normalize_and_sort_rows(live),
                "{table:?}"
            );
            // Omit the `update_version` and `changed_at` columns.
            let stored = results[1]
                .iter()
                .map(|row| [&row[1..2], &row[3..]].concat());
            let mut stored = normalize_and_sort_rows(stored.map(clear_delete_order_value));
            for (deleted, row) in &table.history {
                let row = [
                    vec![deleted.to_string()],
                    select_cells(row, 0..table.columns.len()),
                ]
                .concat();
                let row = clear_delete_order_value(row);
                let index = stored.iter().position(|found| *found == row);
                stored.remove(
                    index.unwrap_or_else(|| panic!("{row:?} is missing from: {:?}", results[1])),
                );
            }
            assert!(
                stored.is_empty() || table.was_rekeyed,
                "{stored:?} was never loaded"
            );
        }
    }

    /// Applies `schema/` to a new schema, and asserts that its objects equal the migrated ones.
    #[track_caller]
    pub fn assert_matches_schema_directory(&mut self) {
        let (project, new_schema) = (
            self.open_project(),
            self.warehouse.generate_schema_name("fresh"),
        );
        let schema_directory = self
            .directory
            .get_path("warehouse/schema")
            .join(&self.schema);
        let mut queries = Vec::new();
        for table in &project.plan.tables {
            let file =
                fs::read_to_string(schema_directory.join(format!("{}.sql", table.names.latest)));
            self.pending_sql += &file.unwrap().replace(&self.schema, &new_schema);
            for schema in [&self.schema, &new_schema] {
                queries.push(self.build_catalog_queries(schema, &table.names.latest));
            }
        }
        let results =
            (self.warehouse).run_queries(&std::mem::take(&mut self.pending_sql), &queries.concat());
        for pair in results.chunks(2 * queries[0].len()) {
            let (migrated, created) = pair.split_at(pair.len() / 2);
            assert!(migrated[0].len() > 3, "{migrated:?}");
            let created = format!("{created:#?}").replace(&new_schema, &self.schema);
            let migrated = format!("{migrated:#?}");
            let differing = migrated.lines().zip(created.lines()).find(|(a, b)| a != b);
            assert!(
                migrated == created,
                "{differing:?}\n{pair:?}\n{:?}",
                self.tables
            );
        }
    }

    /// Returns catalog queries for the objects of `table`, excluding its backup copies.
    fn build_catalog_queries(&self, schema: &str, table: &str) -> Vec<String> {
        let build_name_filter =
            |name: &str| format!("{name} LIKE '{table}%' AND {name} NOT LIKE '%before_v%'");
        match self.warehouse.engine {
            "postgres" => {
                let relations = format!(
                    "pg_class c WHERE c.relnamespace = '{schema}'::regnamespace AND c.relkind <> 'S' AND {}",
                    build_name_filter("c.relname")
                );
                let columns = "SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum) \
                     FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
                vec![
                    format!(
                        "SELECT c.relname, unnest(ARRAY(SELECT row_number() OVER () || a::text FROM ({columns}) a)) FROM {relations} AND c.relkind <> 'i'"
                    ),
                    format!(
                        "SELECT c.relname, obj_description(c.oid), pg_get_indexdef(c.oid), md5(replace(pg_get_viewdef(c.oid), '{schema}', '')), \
                             ARRAY(SELECT tgname FROM pg_trigger WHERE tgrelid = c.oid ORDER BY 1) FROM {relations}"
                    ),
                    format!(
                        "SELECT proname, pg_get_function_result(oid), md5(replace(prosrc, '{schema}', '')) FROM pg_proc \
                             WHERE pronamespace = '{schema}'::regnamespace AND {}",
                        build_name_filter("proname")
                    ),
                ]
            }
            "duckdb" => vec![
                format!(
                    "SELECT table_name, column_index, column_name, data_type, comment FROM duckdb_columns() \
                         WHERE schema_name = '{schema}' AND {}",
                    build_name_filter("table_name")
                ),
                format!(
                    "SELECT function_name, replace(macro_definition, '\"', '') FROM duckdb_functions() \
                         WHERE schema_name = '{schema}' AND {}",
                    build_name_filter("function_name")
                ),
            ],
            _ => {
                Vec::from(["_hist", ""].map(|suffix| format!("DESCRIBE {schema}.{table}{suffix}")))
            }
        }
    }
}

fn select_cells(row: &Values, columns: impl Iterator<Item = usize>) -> Row {
    columns
        .map(|index| row.get(&index).map_or("NULL", |value| value).to_owned())
        .collect()
}

/// Returns `row` without its order value if it is a delete, since an `order_by` change backfills
/// it.
fn clear_delete_order_value(mut row: Row) -> Row {
    if row[0] == "true" {
        row[1 + SEQ_INDEX].clear();
    }
    row
}

/// Returns `rows` sorted, without the trailing zeros that a wider type adds.
fn normalize_and_sort_rows(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    let normalize_cell = |cell: String| match cell.contains('.') {
        true => cell
            .trim_end_matches('0')
            .trim_end_matches('.')
            .replace(" 00:00:00", ""),
        false => cell.replace(" 00:00:00", ""),
    };
    let mut rows: Vec<Row> = rows
        .map(|row| row.into_iter().map(normalize_cell).collect())
        .collect();
    rows.sort();
    rows
}
