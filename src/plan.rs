//! Combines the planning stages to build a [`Plan`] from a catalog, a target and a config. It does
//! no I/O.

use std::collections::HashSet;

use crate::catalog::{Catalog, InternalTableKind, TableId};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::feed;
use crate::load::sqoop::{self, Import, Imports};
use crate::lockfile::Lock;
use crate::planner;
use crate::rules;
use crate::rules::pattern::TableIndex;
use crate::rules::selection::TableSelection;

pub use crate::feed::FeedPlan;
pub use crate::model::{AUDIT_COLUMNS, ColumnPlan, TablePlan};

/// The planned tables and feeds of one source on one target.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// The source's tables, and then the feeds that have a key.
    pub tables: Vec<TablePlan>,
    /// The plan of each feed.
    pub feeds: Vec<FeedPlan>,
    /// The skipped tables that belong to the server or its tools. They get no history table.
    pub skipped_system_tables: Vec<(TableId, InternalTableKind)>,
    /// The warnings raised during planning.
    pub warnings: Vec<Diagnostic>,
    /// Errors for the changes since the lock file that the user must resolve before SQL is
    /// rendered.
    pub(crate) unresolved_changes: Vec<Diagnostic>,
    /// Whether the plan was built against a lock file.
    pub(crate) is_locked: bool,
    /// The Sqoop import of each table. Empty unless Sqoop loads the tables.
    pub(crate) imports: Imports,
}

/// Returns the plan of the tables of `catalog` that `config` selects. It ignores any lock file:
/// [`Project`](crate::Project) applies one.
pub fn plan(catalog: &Catalog, target: &Target, config: &Config) -> Result<Plan> {
    build_plan(catalog, target, config, None)
}

/// Returns the plan of the selected tables and feeds. Those in `lock` keep their names and their
/// column order, and get types that can store every existing value.
pub(crate) fn build_plan(
    catalog: &Catalog,
    target: &Target,
    config: &Config,
    lock: Option<&Lock>,
) -> Result<Plan> {
    let mut diagnostics = Vec::new();
    let feed_tables = feed::declare_tables(catalog, config)?;
    let inputs = rules::resolve_tables(
        catalog,
        (&feed_tables, &feed::FEED_DIALECT),
        config,
        &mut diagnostics,
    )?;
    feed::reject_hashing(&inputs, config)?;
    let mut tables =
        planner::plan_tables(&inputs, catalog, target, config, lock, &mut diagnostics)?;
    let feeds = feed::plan_feeds(&mut tables, target, config)?;
    let skipped_system_tables: Vec<_> = (inputs
        .iter()
        .filter(|input| input.selection == TableSelection::Included))
    .filter_map(|input| Some((input.table.id.clone(), input.table.internal?)))
    .collect();
    if tables.is_empty() && feeds.is_empty() {
        return Err(build_no_tables_error(&skipped_system_tables));
    }
    let imports = match sqoop::is_via_sqoop(&inputs, config, lock) {
        true => sqoop::plan_imports(&mut tables, &feeds, catalog, target, config, lock)?,
        false => Imports::new(),
    };
    // A warning about a rule is raised once for each table that the rule covers.
    let mut seen = HashSet::new();
    diagnostics.retain(|warning| {
        warning.code() != DiagnosticCode::NoTableFunctions
            || seen.insert(warning.message().to_owned())
    });
    let (warnings, unresolved_changes) = diagnostics
        .into_iter()
        .partition(|diagnostic| diagnostic.code().is_warning());
    Ok(Plan {
        tables,
        feeds,
        skipped_system_tables,
        warnings,
        unresolved_changes,
        is_locked: lock.is_some(),
        imports,
    })
}

impl Plan {
    /// Returns the Sqoop import of `table`, if it has one.
    pub(crate) fn get_import(&self, table: &TablePlan) -> Option<&Import> {
        self.imports.get(&table.source)
    }

    /// Returns the table whose source name, or else whose view name, matches `name`. It fails
    /// unless exactly one table matches.
    pub fn find_table(&self, name: &str) -> Result<&TablePlan> {
        let mut matches =
            TableIndex::new(self.tables.iter().map(|table| &table.source)).find_matches(name);
        if matches.is_empty() {
            let views = self.tables.iter().map(|table| TableId {
                database: None,
                schema: Some(table.schema.clone()),
                name: table.names.latest.clone(),
            });
            matches = TableIndex::new(&views.collect::<Vec<_>>()).find_matches(name);
        }
        match matches[..] {
            [index] => Ok(&self.tables[index]),
            [] => Err(Diagnostic::new(
                DiagnosticCode::Usage,
                format!("no selected table is named `{name}`"),
            )
            .with_hint("`lastrow inspect` lists the tables")),
            [first, second, ..] => {
                let (first, second) = (&self.tables[first].source, &self.tables[second].source);
                Err(Diagnostic::new(
                    DiagnosticCode::Usage,
                    format!("table name `{name}` is ambiguous: it matches {first} and {second}"),
                )
                .with_hint("qualify the name with its schema or database"))
            }
        }
    }
}

/// Returns the error for a selection that contains no table and no feed.
fn build_no_tables_error<T>(skipped_system_tables: &[(TableId, T)]) -> Diagnostic {
    match skipped_system_tables.first() {
        Some((id, _)) => Diagnostic::new(
            DiagnosticCode::NoTables,
            "every selected table is a system table of the server or its tools, and is skipped",
        )
        .with_hint(format!("to include one, select it by name: --include {id}")),
        None => Diagnostic::new(
            DiagnosticCode::NoTables,
            "`include` and `exclude` select no table",
        ),
    }
}
