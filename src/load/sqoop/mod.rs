//! Plans each table's Sqoop import, and the Hive objects that read its files.

mod directories;
mod existing;
mod import_options;
pub(crate) mod render;

use std::collections::{BTreeMap, HashSet};

use super::{Job, plan_jobs};
use crate::catalog::{Catalog, Table, TableId};
use crate::config::{Config, Located, Pattern, Sqoop, Via};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LogicalTypeKind, SourceDialect, Target};
use crate::feed::FeedPlan;
use crate::lockfile::{Lock, LockedImport, LockedTable};
use crate::model::{KEY_HINT, TablePlan};
use crate::output;
use crate::planner::naming::identifier::derive_table_name;
use crate::rules::{InputTable, ResolvedRules};
use directories::ImportDirectories;
use existing::ExistingFiles;
use import_options::ImportOptions;

/// The plan of one table's Sqoop import.
#[derive(Debug, Clone)]
pub struct Import {
    pub source: &'static SourceDialect,
    pub pattern: Pattern,
    pub directories: ImportDirectories,
    pub names: ImportNames,
    /// Whether a generated job or an existing job writes the files.
    pub origin: FileOrigin,
    /// The logical kind of each stored column's type, if the dialect file lists the type.
    pub type_kinds: Vec<Option<LogicalTypeKind>>,
    /// Whether a lock file fixes each column's position in the files.
    pub is_locked: bool,
    /// Whether the previous migration created a view with the name that the history table now
    /// needs.
    pub replaces_view: bool,
    /// The import's entry in the lock file.
    pub locked: LockedImport,
}

/// The job that writes an import's files.
#[derive(Debug, Clone)]
pub enum FileOrigin {
    /// A saved job that lastrow generates.
    GeneratedJob(ImportOptions),
    /// A job that the user already runs.
    ExistingJob(ExistingFiles),
}

/// The names of an import's Hive objects.
#[derive(Debug, Clone)]
pub struct ImportNames {
    /// The external table over the imported files.
    pub files: String,
    pub rejects: String,
    pub recon: String,
    pub dimension: String,
}

impl Import {
    /// Returns whether the pattern is a type 1 or type 2 dimension, which has a history table.
    pub fn is_dimension(&self) -> bool {
        self.pattern != Pattern::History
    }

    /// Fails if `table` has no timestamp for time-travel queries. Only the files of generated jobs
    /// have the import time in their names.
    pub(crate) fn check_has_timestamp(&self, table: &TablePlan) -> Result<()> {
        if !self.is_dimension()
            && matches!(self.origin, FileOrigin::ExistingJob(_))
            && table.get_time_column().is_none()
        {
            let message = format!(
                "table {} has no timestamp column in `order_by`, which time-travel queries require",
                table.source
            );
            return Err(Diagnostic::new(DiagnosticCode::Config, message).with_hint(
                "set `order_by` to the check column of its Sqoop job, if that column is a timestamp",
            ));
        }
        Ok(())
    }
}

/// The import of each source table, by its id.
pub(crate) type Imports = BTreeMap<TableId, Import>;

/// Returns the imports of those `tables` that are in `catalog`, and adjusts their views to them.
pub(crate) fn plan_imports(
    tables: &mut [TablePlan],
    feeds: &[FeedPlan],
    catalog: &Catalog,
    target: &Target,
    config: &Config,
    lock: Option<&Lock>,
) -> Result<Imports> {
    if !target.jobs.sqoop {
        let message = format!("target {} does not support Sqoop jobs", target.name);
        return Err(Diagnostic::new(DiagnosticCode::Target, message)
            .with_hint("pass --target hive or --via client"));
    }
    import_options::check_split_columns(catalog, config)?;
    let jobs = plan_jobs(catalog, tables, target, config)?;
    let paths = output::build_table_paths(
        (jobs.tables.iter()).map(|job| (&*job.table.schema, &*job.table.names.latest)),
    );
    let imports = jobs.tables.iter().zip(paths).map(|(job, path)| {
        let context = TableContext {
            job,
            source: job.source_table,
            rules: &job.table.rules,
            locked_table: (lock.zip(job.table.lock_match.locked_index))
                .map(|(lock, index)| &lock.tables[index]),
            target,
            config,
        };
        Ok((
            job.table.source.clone(),
            context.plan_import(path, jobs.source, lock.is_some())?,
        ))
    });
    let imports = imports.collect::<Result<Imports>>()?;
    directories::check_disjoint(&imports)?;
    check_name_conflicts(tables, feeds, &imports)?;
    for table in tables {
        if let Some(import) = imports.get(&table.source) {
            table.views.versions |= import.pattern == Pattern::Type2;
            // An implied delete copies the deleted row, so it always has `order_by` values.
            table.audit_columns.unordered_deletes &= import.is_dimension();
        }
    }
    Ok(imports)
}

/// Returns whether the project loads with Sqoop. `config.via` decides if it is set; otherwise any
/// `sqoop` rule or locked import implies Sqoop.
pub(crate) fn is_via_sqoop(
    inputs: &[InputTable<'_>],
    config: &Config,
    lock: Option<&Lock>,
) -> bool {
    let has_settings =
        |input: &InputTable<'_>| input.rules.get(|rules| rules.sqoop.as_ref()).is_some();
    let mut locked = lock.iter().flat_map(|lock| &lock.tables);
    match config.via {
        Some(via) => via == Via::Sqoop,
        None => {
            inputs.iter().any(has_settings)
                || locked.any(|table| !table.dropped && table.import.is_some())
        }
    }
}

/// The inputs for planning one table's import.
struct TableContext<'a> {
    job: &'a Job<'a>,
    source: &'a Table,
    rules: &'a ResolvedRules,
    locked_table: Option<&'a LockedTable>,
    target: &'a Target,
    config: &'a Config,
}

impl<'a> TableContext<'a> {
    fn plan_import(
        &self,
        path: String,
        source: &'static SourceDialect,
        is_locked: bool,
    ) -> Result<Import> {
        let table = self.job.table;
        let locked = self.locked_table.and_then(|locked| locked.import.as_ref());
        let pattern = self.resolve_pattern()?;
        let path = locked.map_or(path, |locked| locked.path.clone());
        let existing = self.get_setting(|sqoop| sqoop.existing.as_ref());
        let origin = match existing {
            Some((existing, _)) => {
                FileOrigin::ExistingJob(self.plan_existing_files(existing, locked)?)
            }
            None => FileOrigin::GeneratedJob(self.resolve_import_options(source)?),
        };
        let derive_name = |name, suffix| derive_table_name(name, suffix, self.target);
        let kinds =
            (table.list_stored_columns().into_iter()).map(|column| Some(column.logical_type?.kind));
        Ok(Import {
            source,
            pattern,
            directories: self.resolve_directories(&path)?,
            names: ImportNames {
                files: derive_name(&table.names.history, "_files"),
                rejects: derive_name(&table.names.history, "_rejects"),
                recon: derive_name(&table.names.history, "_recon"),
                dimension: derive_name(&table.names.latest, "_dim"),
            },
            type_kinds: kinds.collect(),
            is_locked,
            replaces_view: locked.is_some_and(|locked| !locked.is_dimension),
            locked: LockedImport {
                path,
                is_dimension: pattern != Pattern::History,
                layouts: match &origin {
                    FileOrigin::ExistingJob(files) => files.layouts.clone(),
                    FileOrigin::GeneratedJob(_) => Vec::new(),
                },
            },
            origin,
        })
    }

    /// Returns the table's `pattern`. A rule for several tables skips those that have no key.
    fn resolve_pattern(&self) -> Result<Pattern> {
        let pattern = match self.get_setting(|sqoop| sqoop.pattern.as_ref()) {
            Some((pattern, _)) if !self.job.table.key.is_empty() => pattern.value,
            Some((pattern, true)) if pattern.value != Pattern::History => {
                let reason = "has no key, so it cannot be a dimension";
                return Err(self.build_error(pattern.line, reason).with_hint(KEY_HINT));
            }
            _ => Pattern::History,
        };
        let has_table = |locked: &LockedTable| {
            locked
                .import
                .as_ref()
                .is_none_or(|import| import.is_dimension)
        };
        if pattern == Pattern::History && self.locked_table.is_some_and(has_table) {
            let reason =
                "already has a history table, whose rows a view over Sqoop's files would hide";
            return Err(self.build_error(None, reason).with_hint(
                "set `sqoop: { pattern: type1 }`, which loads that table, or start a project with another --out and schema",
            ));
        }
        Ok(pattern)
    }

    /// Returns the value from the highest-precedence rule that sets it, and whether that rule names
    /// this table exactly.
    fn get_setting<T>(&self, get: impl Fn(&'a Sqoop) -> Option<T>) -> Option<(T, bool)> {
        (self.rules.iter_by_precedence())
            .find_map(|layer| Some((get(layer.rules.sqoop.as_ref()?)?, layer.is_exact_name)))
    }

    fn get_string_setting(
        &self,
        get: impl Fn(&'a Sqoop) -> Option<&'a Located<String>>,
    ) -> Option<String> {
        self.get_setting(get).map(|(text, _)| text.value.clone())
    }

    fn build_error(&self, line: Option<u64>, reason: &str) -> Diagnostic {
        (self.config).build_error(line, format!("table {} {reason}", self.source.id))
    }
}

/// Fails if an import's object has the name of another object, which a dimension load would
/// overwrite.
fn check_name_conflicts(plans: &[TablePlan], feeds: &[FeedPlan], imports: &Imports) -> Result<()> {
    let tables = plans.iter().chain(feeds.iter().map(|feed| &feed.table));
    let mut used_names: HashSet<_> = tables
        .flat_map(|TablePlan { schema, names, .. }| {
            [&names.latest, &names.history, &names.versions].map(|name| (schema, name))
        })
        .collect();
    for (table, import) in plans
        .iter()
        .filter_map(|table| Some((table, imports.get(&table.source)?)))
    {
        let names = &import.names;
        let objects = [
            (&names.files, true),
            (
                &names.rejects,
                matches!(import.origin, FileOrigin::ExistingJob(_)),
            ),
            (&names.recon, import.is_dimension()),
            (&names.dimension, import.is_dimension()),
        ];
        for (name, is_created) in objects {
            if is_created && !used_names.insert((&table.schema, name)) {
                let message = format!(
                    "the import of table {} needs the name {name}, which another object uses",
                    table.source
                );
                return Err(Diagnostic::new(DiagnosticCode::Config, message)
                    .with_hint("set `name` under one of the two tables in lastrow.yaml"));
            }
        }
    }
    Ok(())
}
