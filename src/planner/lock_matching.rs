//! Matches each source table and column to its entry in the lock file.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::renames::{NameHistory, ScriptRename, find_script_rename};
use crate::catalog::{Catalog, Table, TableId};
use crate::config::{ColumnRule, Config, Located};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::lockfile::{Lock, LockedTable};
use crate::model::LockMatch;
use crate::rules::InputTable;
use crate::rules::pattern::{TableIndex, has_wildcard};

/// A database and a schema.
type Qualifier = (Option<String>, Option<String>);

fn get_qualifier(id: &TableId) -> Qualifier {
    (id.database.clone(), id.schema.clone())
}

/// Updates the database and schema names in `catalog` to match `lock`, where they differ only in
/// case or one side omits them. A script may omit the database name that a server reports.
pub(crate) fn align_table_ids(catalog: &mut Catalog, lock: &Lock) {
    fn group_by_qualifier<'a>(
        ids: impl Iterator<Item = &'a TableId>,
    ) -> BTreeMap<Qualifier, HashSet<String>> {
        let mut groups: BTreeMap<_, HashSet<_>> = BTreeMap::new();
        ids.for_each(|id| {
            _ = groups
                .entry(get_qualifier(id))
                .or_default()
                .insert(id.name.to_lowercase())
        });
        groups
    }
    let live = lock.tables.iter().filter(|table| !table.dropped);
    let (locked, current) = (
        group_by_qualifier(live.map(|table| &table.table)),
        group_by_qualifier(catalog.iter_table_ids()),
    );
    let is_compatible = |left: &Option<String>, right: &Option<String>| match (left, right) {
        (Some(left), Some(right)) => left.eq_ignore_ascii_case(right),
        _ => true,
    };
    let mut renamed: HashMap<Qualifier, Qualifier> = HashMap::default();
    for (old, names) in locked.iter().filter(|(old, _)| !current.contains_key(old)) {
        let overlaps = current.iter().filter_map(|(new, others)| {
            let is_unmatched = !locked.contains_key(new) && !renamed.contains_key(new);
            let has_compatible_names =
                is_compatible(&old.0, &new.0) && is_compatible(&old.1, &new.1);
            (is_unmatched && has_compatible_names)
                .then(|| (names.intersection(others).count(), new))
        });
        if let Some((1.., new)) = overlaps.max() {
            renamed.insert(new.clone(), old.clone());
        }
    }
    if renamed.is_empty() {
        return;
    }
    // A schema that is not in the lock gets the same database name as the schemas that are.
    let databases: HashMap<_, _> = (renamed.iter())
        .map(|(new, old)| (new.0.clone(), old.0.clone()))
        .collect();
    let ids = (catalog.tables.iter_mut())
        .flat_map(|table| table.previous_names.iter_mut().chain([&mut table.id]));
    for id in ids.chain(&mut catalog.unreadable_tables) {
        match renamed.get(&get_qualifier(id)) {
            Some(old) => (id.database, id.schema) = old.clone(),
            None => id.database = databases.get(&id.database).unwrap_or(&id.database).clone(),
        }
    }
    catalog.tables.sort_by(|left, right| left.id.cmp(&right.id));
}

/// Returns the lock match of each of `inputs`. A table that is not selected matches no entry.
pub(crate) fn match_tables(
    inputs: &[InputTable<'_>],
    catalog: &Catalog,
    lock: &Lock,
    config: &Config,
) -> Result<Vec<LockMatch>> {
    let fold_case = |id: &TableId| (get_qualifier(id), id.name.to_lowercase());
    // Live entries sort last, so that in the maps they replace dropped entries of the same name.
    let mut locked: Vec<_> = lock.tables.iter().enumerate().collect();
    locked.sort_by_key(|(_, table)| !table.dropped);
    let by_exact_name: HashMap<_, _> = locked
        .iter()
        .map(|(index, table)| (&table.table, *index))
        .collect();
    let by_folded_name: HashMap<_, _> = locked
        .iter()
        .map(|(index, table)| (fold_case(&table.table), *index))
        .collect();
    let table_index = TableIndex::new(lock.tables.iter().map(|table| &table.table));
    let source_ids: HashSet<_> = (inputs.iter().map(|input| &input.table.id))
        .chain(&catalog.unreadable_tables)
        .collect();
    let mut requests = Vec::with_capacity(inputs.len());
    for input @ InputTable { table, rules, .. } in inputs {
        if !input.is_selected() {
            requests.push(MatchRequest::default());
            continue;
        }
        let same_name_index = by_exact_name.get(&table.id).copied();
        let declared = rules.get(|rules| rules.renamed_from.as_ref());
        let applied = same_name_index.and_then(|index| lock.tables[index].renamed_from.as_deref());
        let mut request = MatchRequest::new(declared, applied, rules.get(|rules| rules.new));
        if let Some(old) =
            declared.filter(|_| request.has_pending_rename && !lock.tables.is_empty())
        {
            let found = table_index
                .find_matches(&old.replace('*', &table.id.name))
                .into_iter();
            let others = found.filter(|&index| Some(index) != same_name_index);
            request.candidate_indexes[0] = others.max_by_key(|&index| !lock.tables[index].dropped);
            if request.candidate_indexes[0].or(same_name_index).is_none() && !has_wildcard(old) {
                return Err(build_unmatched_rename_error(config, old, "table"));
            }
        }
        let find_locked = |id: &TableId| {
            let index = by_exact_name
                .get(id)
                .copied()
                .filter(|&index| !lock.tables[index].dropped)?;
            let LockedTable {
                table: name,
                previous_names,
                ..
            } = &lock.tables[index];
            Some((
                index,
                NameHistory {
                    name,
                    previous_names,
                },
            ))
        };
        let history = NameHistory {
            name: &table.id,
            previous_names: &table.previous_names,
        };
        let script_rename = find_script_rename(history, find_locked, |id| source_ids.contains(id));
        request.apply_script_rename(script_rename, config, |index| {
            applied.is_some_and(|name| {
                TableIndex::new([&lock.tables[index].table]).find_matches(name) == [0]
            })
        });
        request.candidate_indexes[1] = same_name_index;
        request.candidate_indexes[2] =
            same_name_index.or_else(|| by_folded_name.get(&fold_case(&table.id)).copied());
        let new_history = rules.get(|rules| Some(&rules.new_history.as_ref()?.value));
        let locked_index = request.candidate_indexes.iter().flatten().next();
        let applied = locked_index.and_then(|&index| lock.tables[index].new_history.as_ref());
        if new_history.is_some() && new_history != applied {
            (
                request.candidate_indexes,
                request.lock_match.is_declared_new,
            ) = ([None; 3], true);
        }
        request.lock_match.new_history = new_history.or(applied).cloned();
        requests.push(request);
    }
    Ok(resolve_matches(requests))
}

/// Returns the lock match of each column of `table`. A dropped entry matches only if `renamed_from`
/// names it, because a column that is added again has unrelated values.
pub(crate) fn match_columns(
    table: &Table,
    kept_flags: &[bool],
    rules: &[ColumnRule],
    locked_table: Option<&LockedTable>,
    config: &Config,
) -> Result<Vec<LockMatch>> {
    let locked = locked_table.map_or(&[][..], |locked_table| &locked_table.columns);
    let iter_source_names = || {
        (locked.iter().enumerate())
            .filter_map(|(index, column)| Some((column.column.as_ref()?, index)))
    };
    let live: HashMap<_, _> = iter_source_names()
        .filter(|&(_, index)| !locked[index].dropped)
        .collect();
    let find_ignoring_case = |name: &str, dropped: bool| {
        let name = name.to_lowercase();
        let mut columns =
            iter_source_names().filter(|&(_, index)| locked[index].dropped == dropped);
        Some(columns.rfind(|(other, _)| other.to_lowercase() == name)?.1)
    };
    let mut requests = Vec::with_capacity(table.columns.len());
    for ((column, rule), &is_kept) in table.columns.iter().zip(rules).zip(kept_flags) {
        if !is_kept {
            requests.push(MatchRequest::default());
            continue;
        }
        let same_name_index = live.get(&column.name).copied();
        let applied = same_name_index.and_then(|index| locked[index].renamed_from.as_deref());
        let mut request = MatchRequest::new(rule.renamed_from.as_ref(), applied, rule.new);
        if let Some(old) = (rule.renamed_from.as_ref()).filter(|_| request.has_pending_rename) {
            let found = live
                .get(&old.value)
                .copied()
                .or_else(|| find_ignoring_case(old, false));
            request.candidate_indexes[0] = found
                .or_else(|| find_ignoring_case(old, true).filter(|_| same_name_index.is_none()));
            if locked_table.is_some() && request.candidate_indexes[0].or(same_name_index).is_none()
            {
                return Err(build_unmatched_rename_error(
                    config,
                    old,
                    &format!("column of {}", table.id),
                ));
            }
        }
        let find_locked = |name: &String| {
            let (&name, &index) = live.get_key_value(name)?;
            Some((
                index,
                NameHistory {
                    name,
                    previous_names: &locked[index].previous_names,
                },
            ))
        };
        let history = NameHistory {
            name: &column.name,
            previous_names: &column.previous_names,
        };
        let script_rename = find_script_rename(history, find_locked, |name| {
            table.find_column_index(name).is_some()
        });
        request.apply_script_rename(script_rename, config, |index| {
            locked[index].column.as_deref() == applied
        });
        request.candidate_indexes[1] = same_name_index;
        request.candidate_indexes[2] =
            same_name_index.or_else(|| find_ignoring_case(&column.name, false));
        requests.push(request);
    }
    Ok(resolve_matches(requests))
}

/// The lock entries that one table or column can match.
#[derive(Default)]
struct MatchRequest {
    /// Lock entry indexes in order of precedence: the renamed entry, the entry with the same name,
    /// and an entry whose name differs only in case.
    candidate_indexes: [Option<usize>; 3],
    /// Whether `renamed_from` declares a rename that the lock file does not record yet.
    has_pending_rename: bool,
    lock_match: LockMatch,
}

impl MatchRequest {
    /// Returns a request without candidates. `declared` and `applied` are the `renamed_from` values
    /// of the configuration and of the lock entry.
    fn new(declared: Option<&Located<String>>, applied: Option<&str>, new: Option<bool>) -> Self {
        let declared = declared.map(|name| name.as_str());
        Self {
            candidate_indexes: [None; 3],
            has_pending_rename: declared.is_some() && declared != applied,
            lock_match: LockMatch {
                locked_index: None,
                renamed_from: declared.or(applied).map(str::to_owned),
                is_declared_new: new == Some(true),
                ..LockMatch::default()
            },
        }
    }

    /// Applies a rename from a script, unless a setting overrides it. `was_declared` tests whether
    /// an earlier migration applied a `renamed_from` setting to the lock entry at an index.
    fn apply_script_rename(
        &mut self,
        rename: Option<ScriptRename>,
        config: &Config,
        was_declared: impl Fn(usize) -> bool,
    ) {
        if self.has_pending_rename || self.lock_match.is_declared_new || config.not_renamed {
            return;
        }
        match rename {
            Some(ScriptRename::Certain(index)) => self.candidate_indexes[0] = Some(index),
            Some(ScriptRename::Ambiguous(index)) if !was_declared(index) => {
                self.lock_match.ambiguous_rename = Some(index)
            }
            _ => {}
        }
    }
}

/// Returns the match of each request. Each lock entry is assigned to the request for which it has
/// the highest precedence.
fn resolve_matches(mut requests: Vec<MatchRequest>) -> Vec<LockMatch> {
    let mut assigned = BTreeSet::new();
    for precedence in 0..3 {
        for request in requests
            .iter_mut()
            .filter(|request| request.lock_match.locked_index.is_none())
        {
            request.lock_match.locked_index =
                request.candidate_indexes[precedence].filter(|&index| assigned.insert(index));
        }
    }
    requests
        .into_iter()
        .map(|request| request.lock_match)
        .collect()
}

/// Returns the error for a `renamed_from` value, `old`, that matches no lock entry.
fn build_unmatched_rename_error(
    config: &Config,
    old: &Located<String>,
    object_kind: &str,
) -> Diagnostic {
    let message = format!("`{old}` in `renamed_from` matches no {object_kind} in the lock file");
    (config.build_diagnostic(DiagnosticCode::UnmatchedRule, old.line, message))
        .with_hint("set it to the previous name in the source, or remove the setting")
}
