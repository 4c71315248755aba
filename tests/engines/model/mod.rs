//! Loads random histories into the generated objects, and compares every view and query with a
//! reference model.

mod events;
mod history;

use lastrow::catalog::SourceKind;
use lastrow::plan::TablePlan;

use crate::engines::project::{self, HistoryRow, Project, format_timestamp, is_text};
use crate::support::warehouse::{Row, Warehouse};
use events::{KeyKind, LAST_MINUTE, OrderKind, TableKind};
use history::{Event, History, Minute, Values};

/// The column order is: key, `a`, `b`, soft delete, order.
const SCHEMA: &str = "
    CREATE TABLE plain (id int PRIMARY KEY, a nvarchar(9), delete_flag int);
    CREATE TABLE placed (region nvarchar(9), id int, a xml, valid_to int, gone bit, PRIMARY KEY (region, id));
    CREATE TABLE stamped (change int PRIMARY KEY, a nvarchar(9), b int, modified datetime);
    CREATE TABLE fine (id int PRIMARY KEY, a nvarchar(9), b int, modified datetimeoffset(7), n int);
    CREATE TABLE loose (id int NULL, a nvarchar(9), b int, modified datetime2(7));
    CREATE TABLE bag (a xml, b int);";

const CONFIG: &str = "
views: all
tables:
  placed: { order_by: source_position, deleted_when: gone }
  stamped: { order_by: modified }
  fine: { order_by: [modified, n] }
  loose: { key: id, order_by: modified }
";

const TABLES: [(&str, TableKind); 6] = [
    (
        "plain",
        TableKind {
            key: KeyKind::Number,
            order: OrderKind::Arrival,
            soft_deletes: false,
        },
    ),
    (
        "placed",
        TableKind {
            key: KeyKind::TextAndNumber,
            order: OrderKind::Position,
            soft_deletes: true,
        },
    ),
    (
        "stamped",
        TableKind {
            key: KeyKind::Number,
            order: OrderKind::Time,
            soft_deletes: false,
        },
    ),
    (
        "fine",
        TableKind {
            key: KeyKind::Number,
            order: OrderKind::TimeAndNumber,
            soft_deletes: false,
        },
    ),
    (
        "loose",
        TableKind {
            key: KeyKind::NullableNumber,
            order: OrderKind::Time,
            soft_deletes: false,
        },
    ),
    (
        "bag",
        TableKind {
            key: KeyKind::None,
            order: OrderKind::Arrival,
            soft_deletes: false,
        },
    ),
];

test_on!(matches_the_reference_model: every_target);
fn matches_the_reference_model(warehouse: &Warehouse) {
    let (seed_count, tables) = match (warehouse.is_file_based(), warehouse.target) {
        // Every query is several MapReduce jobs.
        (true, "impala") => (1, &TABLES[2..3]),
        (true, _) => (1, &TABLES[..]),
        (false, _) => (4, &TABLES[..]),
    };
    (0..seed_count).for_each(|seed| assert_matches_model(warehouse, CONFIG, tables, seed));
}

test_on!(current_tables_match_the_reference_model: on_postgres);
fn current_tables_match_the_reference_model(warehouse: &Warehouse) {
    (0..4).for_each(|seed| {
        assert_matches_model(warehouse, &format!("{CONFIG}latest: table"), &TABLES, seed)
    });
}

fn assert_matches_model(
    warehouse: &Warehouse,
    config: &str,
    tables: &[(&str, TableKind)],
    seed: u64,
) {
    let names: Vec<_> = tables.iter().map(|(name, _)| name).collect();
    let config = &format!("include: {names:?}{config}");
    let project = Project::new(
        warehouse,
        &project::read_catalog(SourceKind::SqlServer, SCHEMA),
        config,
    );
    let rng = &mut fastrand::Rng::with_seed(seed);
    let mut setup = project.render_script();
    let mut cases = Vec::new();
    for &(name, kind) in tables {
        let history = History {
            events: events::generate_events(kind, warehouse.is_file_based(), rng),
            has_order: kind.order != OrderKind::Arrival,
            order_is_time: matches!(kind.order, OrderKind::Time | OrderKind::TimeAndNumber),
            order_is_in_view: kind.order != OrderKind::Position,
        };
        let model = TableModel {
            project: &project,
            table: project.get_table(name),
            kind,
            history,
        };
        setup += &model.build_inserts();
        cases.extend(model.build_query_cases(rng));
    }
    let queries: Vec<_> = cases.iter().map(|case| &case.sql).collect();
    for (case, result) in cases.iter().zip(warehouse.run_queries(&setup, &queries)) {
        let mut result: Vec<Row> = result.iter().map(|row| case.normalize_row(row)).collect();
        let mut expected = case.expected.clone();
        result.sort();
        expected.sort();
        let find_difference = |left: &[Row], right: &[Row]| {
            Vec::from_iter(left.iter().filter(|row| !right.contains(row)).cloned())
        };
        assert!(
            !expected.is_empty(),
            "the model should have rows for {}",
            case.sql
        );
        assert!(
            result == expected,
            "seed {seed}: {}\nmissing {:?}\nunexpected {:?}",
            case.sql,
            find_difference(&expected, &result),
            find_difference(&result, &expected)
        );
    }
}

/// A query and the rows that the model expects.
struct QueryCase {
    sql: String,
    expected: Vec<Row>,
    /// The columns whose text format differs between engines. The conformance test covers them.
    ignored_columns: std::ops::Range<usize>,
}

impl QueryCase {
    /// Returns `row` without the ignored columns, and with timestamps truncated to seconds.
    fn normalize_row(&self, row: &Row) -> Row {
        let compared = row
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.ignored_columns.contains(index));
        let format_row = compared.map(|(_, cell)| match cell.get(..19) {
            Some(timestamp) if timestamp.starts_with("2024-") => timestamp.to_owned(),
            _ => cell.clone(),
        });
        format_row.collect()
    }
}

struct TableModel<'a> {
    project: &'a Project<'a>,
    table: &'a TablePlan,
    kind: TableKind,
    history: History,
}

impl TableModel<'_> {
    /// Returns the inserts of all events. There are several statements, so that a trigger processes
    /// a key more than once.
    fn build_inserts(&self) -> String {
        let is_versioned_by_loader = self.project.warehouse.is_file_based();
        let changes = self
            .history
            .events
            .iter()
            .enumerate()
            .map(|(index, event)| HistoryRow {
                version: Some(index),
                deleted: Some(event.deleted)
                    .filter(|deleted| *deleted || !is_versioned_by_loader || index % 3 > 0),
                changed_at: Some(format_minute(event.changed_at)),
                values: self.get_stored_values(event),
            });
        let changes: Vec<_> = changes.collect();
        changes
            .chunks(if is_versioned_by_loader { 200 } else { 40 })
            .map(|batch| self.project.build_insert(self.table, batch))
            .collect()
    }

    /// Returns the values of `event` in the history table.
    fn get_stored_values(&self, event: &Event) -> Values {
        let values = self.get_view_values(event);
        let (first, second) = event.order.unzip();
        match self.kind.order {
            OrderKind::Arrival => values,
            OrderKind::Position => {
                [vec![first.map(|position| position.to_string())], values].concat()
            }
            OrderKind::Time => [values, vec![first.map(format_minute)]].concat(),
            OrderKind::TimeAndNumber => {
                // Offsets vary with the minute, so that text order differs from time order.
                let timestamp = first.map(|minute| match is_text(&self.table.order[0].sql_type) {
                    true => format!(
                        "2024-05-04 {}:{minute:02}:00.0000000 +0{}:00",
                        10 + minute % 3,
                        minute % 3
                    ),
                    false => format_minute(minute),
                });
                [
                    values,
                    vec![timestamp, second.map(|number| number.to_string())],
                ]
                .concat()
            }
        }
    }

    /// Returns the values of `event` in the source columns that precede the order columns.
    fn get_view_values(&self, event: &Event) -> Values {
        let soft_delete = self
            .kind
            .soft_deletes
            .then(|| event.soft_deleted.then(|| "true".to_owned()));
        event
            .key
            .iter()
            .chain(&event.values)
            .cloned()
            .chain(soft_delete)
            .collect()
    }

    fn build_query_cases(&self, rng: &mut fastrand::Rng) -> Vec<QueryCase> {
        let (project, table, history) = (self.project, self.table, &self.history);
        let column_count = self.get_view_values(&history.events[0]).len();
        let build_rows_case = |sql, expected| QueryCase {
            sql,
            expected,
            ignored_columns: column_count..table.columns.len(),
        };
        let get_rows_as_of = |minute| -> Vec<Row> {
            let rows = if table.key.is_empty() {
                history.get_keyless_rows_as_of(minute)
            } else {
                history.get_rows_as_of(minute)
            };
            rows.into_iter()
                .map(|event| format_row(&self.get_view_values(event)))
                .collect()
        };
        let mut cases = vec![build_rows_case(
            project.build_latest_query(table),
            get_rows_as_of(Minute::MAX),
        )];
        if table.views.versions {
            cases.push(build_rows_case(
                project.build_versions_query(table),
                self.build_expected_versions(),
            ));
        }
        for _ in 0..if project.warehouse.is_file_based() {
            1
        } else {
            3
        } {
            let (since, until) = (
                rng.i32(4..LAST_MINUTE / 2),
                rng.i32(LAST_MINUTE / 2..LAST_MINUTE),
            );
            let build_call = |name, arguments: String| {
                format!(
                    "SELECT * FROM {}({arguments})",
                    project.qualify_name(table, name)
                )
            };
            cases.push(build_rows_case(
                project.build_as_of_query(table, &format_minute(since)),
                get_rows_as_of(since),
            ));
            if table.views.as_of {
                cases.push(build_rows_case(
                    build_call(&table.names.as_of, format!("'{}'", format_minute(until))),
                    get_rows_as_of(until),
                ));
            }
            let build_changes_case = |sql, all| {
                let changes = history.list_changes(since, until, all).into_iter();
                let expected = changes
                    .map(|(key, change)| [format_row(key), vec![change.to_owned()]].concat())
                    .collect();
                QueryCase {
                    sql,
                    expected,
                    ignored_columns: 0..0,
                }
            };
            if table.views.changes {
                cases.push(build_changes_case(
                    build_call(
                        &table.names.changes,
                        format!("'{}', '{}'", format_minute(since), format_minute(until)),
                    ),
                    false,
                ));
            }
            let includes_unchanged =
                !project.warehouse.is_file_based() || self.kind.order == OrderKind::Arrival;
            for all in [false, true]
                .into_iter()
                .filter(|all| !table.key.is_empty() && (!all || includes_unchanged))
            {
                cases.push(build_changes_case(
                    project.build_changes_query(
                        table,
                        &format_minute(since),
                        &format_minute(until),
                        all,
                    ),
                    all,
                ));
            }
        }
        cases
    }

    fn build_expected_versions(&self) -> Vec<Row> {
        let periods = self.history.list_periods();
        for minute in 0..=LAST_MINUTE {
            let open = periods
                .iter()
                .filter(|period| period.from <= minute && period.to.is_none_or(|to| minute < to));
            let list_view_values = |events: Vec<&Event>| {
                Vec::from_iter(events.into_iter().map(|event| self.get_view_values(event)))
            };
            assert_eq!(
                list_view_values(open.map(|period| period.event).collect()),
                list_view_values(self.history.get_rows_as_of(minute))
            );
        }
        let rows = periods.iter().map(|period| {
            let period_columns = vec![
                Some(format_minute(period.from)),
                period.to.map(format_minute),
                Some(period.to.is_none().to_string()),
            ];
            format_row(&[self.get_view_values(period.event), period_columns].concat())
        });
        rows.collect()
    }
}

fn format_minute(minute: Minute) -> String {
    format_timestamp(&format!("10:{minute:02}"))
}

fn format_row(values: &Values) -> Row {
    values
        .iter()
        .map(|value| value.as_deref().unwrap_or("NULL").to_owned())
        .collect()
}
