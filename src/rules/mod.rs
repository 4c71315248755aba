//! Resolves which tables are selected and which rules apply to each, and reports rules that match nothing.

pub(crate) mod pattern;
pub(crate) mod selection;
pub(crate) mod type_pattern;

use std::sync::Arc;

use crate::catalog::{Catalog, Table};
use crate::config::{Config, List, Located, Rules, SOURCE_POSITION};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::SourceDialect;
use pattern::{TableIndex, find_column, find_matching_columns, has_wildcard};
use selection::{TableSelection, build_unmatched_table_diagnostic, select_tables};
use type_pattern::TypePattern;

/// A table to plan, with the rules and the selection that the config gives it.
#[derive(Debug)]
pub(crate) struct InputTable<'a> {
    pub table: &'a Table,
    pub rules: ResolvedRules,
    pub selection: TableSelection,
    /// The dialect of its column types.
    pub type_dialect: &'static SourceDialect,
    pub is_feed: bool,
}

impl InputTable<'_> {
    /// Returns whether the table gets a history table. An internal table does only if `include` lists its exact
    /// name.
    pub fn is_selected(&self) -> bool {
        self.selection == TableSelection::Named
            || (self.selection == TableSelection::Included && self.table.internal.is_none())
    }
}

/// The rules that apply to one table, in ascending order of precedence.
#[derive(Debug, Clone, Default)]
pub(crate) struct ResolvedRules(Vec<RuleLayer>);

/// One entry of rules from the config or from flags.
#[derive(Debug, Clone)]
pub(crate) struct RuleLayer {
    pub rules: Arc<Rules>,
    /// Whether the entry has the table's exact name. A wildcard or top-level rule skips the tables that it
    /// cannot apply to.
    pub is_exact_name: bool,
}

impl ResolvedRules {
    /// Returns the layers, highest precedence first.
    pub fn iter_by_precedence(&self) -> impl Iterator<Item = &RuleLayer> {
        self.0.iter().rev()
    }

    /// Returns `setting` from the layer of highest precedence that has it.
    pub fn get<'a, T>(&'a self, setting: impl Fn(&'a Rules) -> Option<T>) -> Option<T> {
        self.iter_by_precedence()
            .find_map(|layer| setting(&layer.rules))
    }
}

/// Returns the tables of `catalog` and then `feed_tables`, each with its rules and selection.
/// `feed_dialect` is the dialect of the feeds' column types.
pub(crate) fn resolve_tables<'a>(
    catalog: &'a Catalog,
    (feed_tables, feed_dialect): (&'a [Table], &'static SourceDialect),
    config: &Config,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<InputTable<'a>>> {
    let source_dialect = SourceDialect::from_kind(catalog.kind);
    let tables = (catalog.tables.iter().map(|table| (table, false)))
        .chain(feed_tables.iter().map(|table| (table, true)));
    let iter_table_ids = || tables.clone().map(|(table, _)| &table.id);
    let (selections, unmatched) =
        select_tables(iter_table_ids().chain(&catalog.unreadable_tables), config)?;
    warnings.extend(unmatched);
    let inputs = tables
        .clone()
        .zip(selections)
        .map(|((table, is_feed), selection)| InputTable {
            table,
            rules: ResolvedRules::default(),
            selection,
            type_dialect: if is_feed {
                feed_dialect
            } else {
                source_dialect
            },
            is_feed,
        });
    let mut inputs: Vec<_> = inputs.collect();

    let (index, unreadable_index) = (
        TableIndex::new(iter_table_ids()),
        TableIndex::new(&catalog.unreadable_tables),
    );
    let mut scopes = vec![(&config.all_tables, false, (0..inputs.len()).collect())];
    // An exact table name takes precedence over a wildcard pattern, regardless of their order in the file.
    let (patterns, names): (Vec<_>, Vec<_>) = config
        .tables
        .iter()
        .partition(|(pattern, _)| has_wildcard(pattern));
    for (pattern, rules) in patterns.into_iter().chain(names).chain(&config.overrides) {
        let table_indexes = index.find_matches(pattern);
        if !table_indexes.is_empty() {
            scopes.push((rules, !has_wildcard(pattern), table_indexes));
        } else if unreadable_index.find_matches(pattern).is_empty() {
            return Err(build_unmatched_table_diagnostic(
                config,
                "tables",
                pattern,
                pattern.line,
            ));
        }
    }
    for (rules, is_exact_name, indexes) in scopes {
        let tables = indexes.iter().map(|&index| inputs[index].table).collect();
        let scope = Scope {
            tables,
            is_exact_name,
            config,
        };
        scope.check_columns(rules)?;
        warnings.extend(scope.find_unmatched_types(rules, catalog));
        let layer = RuleLayer {
            rules: Arc::new(rules.clone()),
            is_exact_name,
        };
        for index in indexes {
            inputs[index].rules.0.push(layer.clone());
        }
    }
    Ok(inputs)
}

/// The tables that one entry of rules matches.
struct Scope<'a> {
    tables: Vec<&'a Table>,
    is_exact_name: bool,
    config: &'a Config,
}

impl Scope<'_> {
    /// Returns an error if a column in `rules` matches nothing, because a misspelled column could produce wrong
    /// views or load confidential data.
    fn check_columns(&self, rules: &Rules) -> Result<()> {
        let patterns = (rules.include_columns.iter())
            .flat_map(|list| list.iter().map(|pattern| ("include_columns", pattern)))
            .chain(
                rules
                    .exclude_columns
                    .iter()
                    .map(|pattern| ("exclude_columns", pattern)),
            )
            .chain(rules.hash.iter().map(|pattern| ("hash", pattern)))
            .chain(rules.columns.keys().map(|pattern| ("columns", pattern)));
        for (setting, pattern) in patterns {
            let is_position = setting == "columns" && pattern.eq_ignore_ascii_case(SOURCE_POSITION);
            let matches = |table: &&Table| !find_matching_columns(table, pattern).is_empty();
            if !is_position && !self.tables.iter().any(matches) {
                return Err(self.build_unmatched_column_error(setting, pattern, &self.tables));
            }
        }
        self.check_column_list("key", rules.key.as_ref())?;
        self.check_column_list("order_by", rules.order_by.as_ref())?;
        let soft_delete = rules
            .deleted_when
            .as_ref()
            .map(|rule| List(vec![rule.column.clone()]));
        self.check_column_list("deleted_when", soft_delete.as_ref())
    }

    /// Returns an error unless the columns in `list` exist: in every table if `is_exact_name` is true, and
    /// otherwise in at least one table.
    fn check_column_list(&self, setting: &str, list: Option<&List>) -> Result<()> {
        let mut candidates = self.tables.clone();
        for name in list.iter().flat_map(|list| list.iter()) {
            if setting == "order_by" && name.eq_ignore_ascii_case(SOURCE_POSITION) {
                continue;
            }
            let (tables_with_column, tables_without_column): (Vec<_>, Vec<_>) = candidates
                .iter()
                .partition(|table| find_column(table, name).is_some());
            if tables_with_column.is_empty()
                || (self.is_exact_name && !tables_without_column.is_empty())
            {
                return Err(self.build_unmatched_column_error(
                    setting,
                    name,
                    &tables_without_column,
                ));
            }
            candidates = tables_with_column;
        }
        Ok(())
    }

    fn build_unmatched_column_error(
        &self,
        setting: &str,
        name: &Located<String>,
        tables: &[&Table],
    ) -> Diagnostic {
        let message = format!("`{name}` in `{setting}` matches no column");
        let build_error = |message| {
            self.config
                .build_diagnostic(DiagnosticCode::UnmatchedRule, name.line, message)
        };
        let [table] = tables else {
            return build_error(message);
        };
        let columns =
            crate::text::join_strings(table.columns.iter().map(|column| &column.name), ", ");
        build_error(format!("{message} of {}", table.id))
            .with_hint(format!("the table's columns are {columns}"))
    }

    /// Returns a warning for each key of `rules.types` that matches no column.
    fn find_unmatched_types(&self, rules: &Rules, catalog: &Catalog) -> Vec<Diagnostic> {
        let is_unused = |type_name: &&Located<String>| {
            let pattern = TypePattern::new(type_name, catalog.kind);
            let mut columns = self.tables.iter().flat_map(|table| &table.columns);
            !columns.any(|column| pattern.matches(&column.source_type))
        };
        let unmatched = rules.types.keys().filter(is_unused).map(|type_name| {
            let message = format!("`{type_name}` in `types` matches no column");
            (self
                .config
                .build_diagnostic(DiagnosticCode::UnmatchedRule, type_name.line, message))
            .with_hint("use the source type name that `lastrow inspect` prints")
        });
        unmatched.collect()
    }
}
