//! Evaluates conditions against the current tables and variables.

use std::cmp::Ordering;

use super::Replay;
use super::dynamic::UNKNOWN_TEXT;
use super::flow::Reachability;
use crate::catalog::{SourceKind, TableId};
use crate::source::ddl::condition::{Condition, Constant, Field, Lookup, Value};
use crate::source::ddl::grammar::names::{build_table_id, split_qualified_name};
use crate::source::ddl::sqlcmd;

impl Replay {
    /// Evaluates `condition` and enters its branch.
    pub(super) fn enter_if(&mut self, condition: &Condition) {
        let (condition_result, has_missing_table) = (
            self.evaluate_condition(condition),
            self.has_missing_table(condition),
        );
        self.control.enter_if(condition_result, has_missing_table);
    }

    fn has_missing_table(&self, condition: &Condition) -> bool {
        let is_missing = |lookup: &Lookup| {
            let is_for_table = lookup
                .filters
                .iter()
                .all(|(field, _)| *field != Field::Column);
            is_for_table && self.evaluate_lookup(lookup) == Some(false)
        };
        match condition {
            Condition::Exists(lookup) => is_missing(lookup),
            Condition::Compare(Value::Count(lookup), ..)
            | Condition::Compare(.., Value::Count(lookup)) => is_missing(lookup),
            Condition::Not(inner) => self.has_missing_table(inner),
            Condition::All(terms) | Condition::Any(terms) => {
                terms.iter().any(|term| self.has_missing_table(term))
            }
            Condition::Compare(..) | Condition::Unknown => false,
        }
    }

    /// Returns the reachability of a branch that depends on `condition`.
    pub(super) fn evaluate_condition(&self, condition: &Condition) -> Reachability {
        let evaluate_terms = |terms: &'_ [Condition]| {
            Vec::from_iter(terms.iter().map(|term| self.evaluate_condition(term)))
        };
        let result = match condition {
            Condition::Unknown => None,
            Condition::Not(inner) => return self.evaluate_condition(inner).to_negated(),
            Condition::All(terms) => {
                return evaluate_terms(terms)
                    .into_iter()
                    .min()
                    .unwrap_or(Reachability::Always);
            }
            Condition::Any(terms) => {
                return evaluate_terms(terms)
                    .into_iter()
                    .max()
                    .unwrap_or(Reachability::Never);
            }
            Condition::Compare(left, orderings, right) => {
                self.compare_values(left, orderings, right)
            }
            Condition::Exists(lookup) => self.evaluate_lookup(lookup),
        };
        result.map_or(Reachability::Unknown, Reachability::from)
    }

    /// Returns the constant that `value` evaluates to, or `None` if it is unknown.
    pub(super) fn evaluate_value(&self, value: &Value) -> Option<Constant> {
        match value {
            Value::Constant(Constant::Text(text))
                if text.contains(UNKNOWN_TEXT)
                    || sqlcmd::find_reference(text, self.kind).is_some() =>
            {
                None
            }
            Value::Constant(constant) => Some(constant.clone()),
            Value::Variable(name) => match &**name {
                // The replay assumes that no statement fails.
                "@@error" => Some(Constant::Number(0)),
                "@@trancount" => self.transaction.get_depth().map(Constant::Number),
                _ => self.constants.get(name).cloned(),
            },
            Value::CurrentDatabase => (self.scope.database.clone())
                .map_or(Some(Constant::NoDatabase), |name| {
                    Some(Constant::Text(name))
                }),
            Value::Count(lookup) => self
                .evaluate_lookup(lookup)
                .map(|is_found| Constant::Number(is_found.into())),
            Value::Unknown => None,
        }
    }

    fn compare_values(&self, left: &Value, orderings: &[Ordering], right: &Value) -> Option<bool> {
        match (self.evaluate_value(left)?, self.evaluate_value(right)?) {
            (Constant::Number(a), Constant::Number(b)) => Some(orderings.contains(&a.cmp(&b))),
            (Constant::Text(a), Constant::Text(b)) if a == b => {
                Some(orderings.contains(&Ordering::Equal))
            }
            // Order, case, accents and trailing spaces depend on the collation.
            (Constant::Text(a), Constant::Text(b)) => {
                let [less, greater] = [Ordering::Less, Ordering::Greater]
                    .map(|ordering| orderings.contains(&ordering));
                let differ =
                    a.is_ascii() && b.is_ascii() && !a.trim().eq_ignore_ascii_case(b.trim());
                (differ && less == greater).then_some(less)
            }
            _ => None,
        }
    }

    fn evaluate_lookup(&self, lookup: &Lookup) -> Option<bool> {
        let (mut table, mut any_schema) = (TableId::default(), true);
        let (mut column, mut types) = (None, Vec::new());
        for (field, value) in &lookup.filters {
            any_schema &= !matches!(field, Field::Path | Field::Schema);
            match (field, self.evaluate_value(value)?) {
                (Field::Path, Constant::Text(path)) if table.schema.is_none() => {
                    table = build_table_id(&split_qualified_name(&path));
                }
                (Field::Schema, Constant::Text(name)) if table.schema.is_none() => {
                    table.schema = Some(name);
                }
                (Field::Schema, Constant::NoDatabase) => {}
                (Field::Table, Constant::Text(name)) => table.name = name,
                (Field::Column, Constant::Text(name)) => column = Some(name),
                (Field::Type, Constant::Text(name)) => types.push((name, true)),
                (Field::OtherType, Constant::Text(name)) => types.push((name, false)),
                _ => return None,
            }
        }
        let Some(column) = column else {
            return (self.has_table(&table, any_schema))
                .filter(|&exists| exists || lookup.only_tables);
        };
        let entry = self
            .tables
            .get(self.find_lookup_table(&table, any_schema)?)?;
        let builder = entry.builder.as_ref().ok()?;
        let mut is_found = builder.has_column(&column);
        for (name, should_match) in types {
            is_found = is_found && builder.has_type(&column, &name)? == should_match;
        }
        Some(is_found)
    }

    fn has_table(&self, table: &TableId, any_schema: bool) -> Option<bool> {
        let database = self.scope.get_database(table);
        let is_in_other_database = database.is_some() && database != self.scope.database.as_deref();
        match self.find_lookup_table(table, any_schema) {
            // Whether a name in different case matches depends on the collation.
            Some(found) => (found.name == table.name).then_some(true),
            // Temporary tables and other databases are not tracked, so their tables may exist.
            None => (!is_in_other_database && !self.is_temporary(table)).then_some(false),
        }
    }

    fn find_lookup_table(&self, table: &TableId, any_schema: bool) -> Option<&TableId> {
        let is_listed =
            |id: &TableId| self.kind == SourceKind::MySql || id.database == self.scope.database;
        let in_any_schema = || {
            let mut candidates = self.tables.find_by_name(&table.name);
            candidates.find(|id| any_schema && is_listed(id))
        };
        (self.find_table(&self.scope.qualify_name(table.clone()))).or_else(in_any_schema)
    }
}
