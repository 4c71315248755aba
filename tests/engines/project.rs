//! A schema planned for one warehouse, with builders of the SQL that loads and queries its history
//! tables.

use lastrow::catalog::{Catalog, SourceKind};
use lastrow::plan::{self, ColumnPlan, TablePlan};
use lastrow::render::{PointInTime, Query};
use lastrow::source::ddl::{self, Script, ScriptOptions};
use lastrow::{Config, Plan, Renderer, Target};

use crate::support::warehouse::{Row, Warehouse};

/// A plan and its renderer for the target of `warehouse`.
pub struct Project<'w> {
    pub warehouse: &'w Warehouse,
    pub target: Target,
    pub plan: Plan,
    pub schema: String,
    renderer: Renderer,
}

/// One row for a history table. Values are text, with binary ones in hex.
#[derive(Debug, Clone, Default)]
pub struct HistoryRow {
    /// The `update_version`, for targets where the loader supplies it.
    pub version: Option<usize>,
    pub deleted: Option<bool>,
    pub changed_at: Option<String>,
    /// `source_position` if the table has it, then the source's columns.
    pub values: Vec<Option<String>>,
}

/// Returns the catalog that the script `sql` defines.
pub fn read_catalog(kind: SourceKind, sql: &str) -> Catalog {
    let script = Script::Text {
        name: "test.sql".into(),
        sql: sql.into(),
    };
    let result = ddl::read(
        &[script],
        &ScriptOptions {
            from: Some(kind),
            ..Default::default()
        },
    )
    .unwrap();
    assert!(result.unreadable.is_empty(), "{:?}", result.unreadable);
    result.catalog
}

impl<'w> Project<'w> {
    /// Returns a project that plans all tables of `catalog` into a new schema.
    pub fn new(warehouse: &'w Warehouse, catalog: &Catalog, yaml: &str) -> Self {
        let schema = warehouse.generate_schema_name("test");
        let mut config = Config::parse(yaml, "lastrow.yaml").unwrap();
        config.schemas.insert("*".into(), schema.clone());
        Self {
            schema,
            ..Self::with_config(warehouse, catalog, &config)
        }
    }

    /// Returns a project that plans `catalog` with `config` unchanged.
    pub fn with_config(warehouse: &'w Warehouse, catalog: &Catalog, config: &Config) -> Self {
        let target = Target::load(warehouse.target, warehouse.variant).unwrap();
        Self {
            warehouse,
            plan: plan::plan(catalog, &target, config).unwrap(),
            renderer: Renderer::new(&target, None).unwrap(),
            schema: String::new(),
            target,
        }
    }

    /// Returns the project of `lastrow.yaml` in `directory`, planned against its lock file.
    pub fn from_directory(warehouse: &'w Warehouse, directory: &std::path::Path) -> Self {
        let config = Config::load(&directory.join("lastrow.yaml")).unwrap();
        let project = lastrow::Project::new(config).unwrap();
        let target = project.get_target().unwrap().clone();
        let planned = project.create_plan(project.read_source().unwrap()).unwrap();
        Self {
            warehouse,
            plan: planned.get_plan().clone(),
            renderer: Renderer::new(&target, None).unwrap(),
            schema: String::new(),
            target,
        }
    }

    /// Returns the script that creates all objects.
    pub fn render_script(&self) -> String {
        self.renderer.script(&self.plan).unwrap()
    }

    /// Returns the plan of the table that `name` matches.
    pub fn get_table(&self, name: &str) -> &TablePlan {
        self.plan.find_table(name).unwrap()
    }

    /// Returns `name` quoted and qualified with the schema of `table`.
    pub fn qualify_name(&self, table: &TablePlan, name: &str) -> String {
        format!(
            "{}.{}",
            self.target.quote_identifier(&table.schema),
            self.target.quote_identifier(name)
        )
    }

    /// Returns a query of the latest-row view of `table`.
    pub fn build_latest_query(&self, table: &TablePlan) -> String {
        format!(
            "SELECT * FROM {}",
            self.qualify_name(table, &table.names.latest)
        )
    }

    /// Returns a query of the versions view of `table`.
    pub fn build_versions_query(&self, table: &TablePlan) -> String {
        format!(
            "SELECT * FROM {}",
            self.qualify_name(table, &table.names.versions)
        )
    }

    /// Returns the SQL of `query` on `table`.
    pub fn render_query(&self, table: &TablePlan, query: &Query) -> String {
        self.renderer
            .render_query(&self.plan, &table.source.to_string(), query)
            .unwrap()
    }

    /// Returns a query of the rows of `table` at `time`.
    pub fn build_as_of_query(&self, table: &TablePlan, time: &str) -> String {
        self.render_query(table, &Query::AsOf(parse_point_in_time(time)))
    }

    /// Returns a query of the changes between `since` and `until`. `all` includes unchanged keys.
    pub fn build_changes_query(
        &self,
        table: &TablePlan,
        since: &str,
        until: &str,
        all: bool,
    ) -> String {
        self.render_query(
            table,
            &Query::Changes {
                since: parse_point_in_time(since),
                until: parse_point_in_time(until),
                all,
            },
        )
    }

    /// Returns one statement that appends `changes` to the history of `table`, in order.
    pub fn build_insert(&self, table: &TablePlan, changes: &[HistoryRow]) -> String {
        let stored_columns: Vec<&ColumnPlan> = table
            .position_column
            .iter()
            .chain(&table.columns)
            .map(|column| &**column)
            .collect();
        let skipped_column_count = usize::from(!self.warehouse.is_file_based());
        let names = plan::AUDIT_COLUMNS
            .into_iter()
            .chain(stored_columns.iter().map(|column| &*column.name));
        let names: Vec<_> = names
            .skip(skipped_column_count)
            .map(|name| self.target.quote_identifier(name).into_owned())
            .collect();
        let rows = changes.iter().map(|change| {
            let audit_values = [
                self.render_literal(
                    change.version.map(|version| version.to_string()).as_deref(),
                    "bigint",
                ),
                self.render_literal(
                    change.deleted.map(|deleted| deleted.to_string()).as_deref(),
                    "boolean",
                ),
                self.render_literal(change.changed_at.as_deref(), self.get_time_type()),
            ];
            assert_eq!(change.values.len(), stored_columns.len());
            let values = change
                .values
                .iter()
                .zip(&stored_columns)
                .map(|(value, column)| self.render_literal(value.as_deref(), &column.sql_type));
            audit_values
                .into_iter()
                .chain(values)
                .skip(skipped_column_count)
                .collect::<Row>()
        });
        self.warehouse.build_insert(
            &self.qualify_name(table, &table.names.history),
            &names,
            &rows.collect::<Vec<_>>(),
        )
    }

    fn get_time_type(&self) -> &str {
        use lastrow::dialect::LogicalTypeKind;
        &self
            .target
            .find_type(LogicalTypeKind::Instant)
            .or(self.target.find_type(LogicalTypeKind::Timestamp))
            .unwrap()
            .sql
    }

    /// Returns `text` as a literal of `sql_type`. Timestamps need no zone, because the engines run
    /// in UTC.
    fn render_literal(&self, text: Option<&str>, sql_type: &str) -> String {
        match (text, sql_type) {
            (None, _) => format!("CAST(NULL AS {sql_type})"),
            (Some(flag), "boolean") => flag.to_owned(),
            (Some(hex), _) if is_binary(sql_type) => self.warehouse.build_binary_expression(hex),
            // Beeline takes almost a minute to read one very long line.
            (Some(text), _) if text.len() > 2000 => {
                let characters: Vec<char> = text.chars().collect();
                let lines = characters
                    .chunks(1000)
                    .map(|line| self.target.quote_literal(&String::from_iter(line)));
                format!("concat({})", Vec::from_iter(lines).join(",\n"))
            }
            (Some(text), _) => format!("CAST({} AS {sql_type})", self.target.quote_literal(text)),
        }
    }
}

/// Returns whether `sql_type` is a binary type of any target.
pub fn is_binary(sql_type: &str) -> bool {
    ["bytea", "blob", "binary", "varbinary"].contains(&sql_type)
}

/// Returns whether `sql_type` is the unbounded text type of any target.
pub fn is_text(sql_type: &str) -> bool {
    ["text", "string", "varchar"].contains(&sql_type)
}

fn parse_point_in_time(text: &str) -> PointInTime {
    text.parse().unwrap()
}

/// Returns the changes in `lines`. Each line is `+|HH:MM|value|value`, or starts with `-` for a
/// delete.
pub fn parse_history_rows(lines: &[&str]) -> Vec<HistoryRow> {
    let parse_change = |(index, line): (usize, &&str)| {
        let cells: Vec<_> = line.split('|').collect();
        HistoryRow {
            version: Some(index + 1),
            deleted: Some(cells[0] == "-"),
            changed_at: Some(format_timestamp(cells[1])),
            values: cells[2..]
                .iter()
                .map(|cell| (*cell != "NULL").then(|| cell.to_string()))
                .collect(),
        }
    };
    lines.iter().enumerate().map(parse_change).collect()
}

/// Returns the timestamp of `time_of_day` (`HH:MM`) on the date that all tests use.
pub fn format_timestamp(time_of_day: &str) -> String {
    format!("2024-05-04 {time_of_day}:00")
}
