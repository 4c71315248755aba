//! Stores the current tables, with case-insensitive lookup and checkpoints for rollback.

use std::collections::{BTreeMap, HashMap};

use super::builder::TableBuilder;
use super::names;
use crate::catalog::TableId;
use crate::diagnostic::{Diagnostic, SourceLocation};

/// The state of one table.
#[derive(Clone)]
pub struct TableEntry {
    /// The location of the statement that created the table or made it unreadable.
    pub location: SourceLocation,
    /// The definition, or the table's first error. An unreadable table can be renamed, and stays
    /// unreadable until it is dropped.
    pub builder: Result<TableBuilder, Diagnostic>,
}

/// The current tables by qualified name.
#[derive(Default)]
pub struct Tables {
    entries: HashMap<TableId, TableEntry>,
    /// The exact-case IDs, by lower-case table name and then by lower-case qualified name.
    name_index: HashMap<String, BTreeMap<TableId, Vec<TableId>>>,
    /// For each checkpoint, the previous entry of every table changed after it.
    checkpoints: Vec<HashMap<TableId, Option<TableEntry>>>,
}

/// Returns `id` with every part in lower case.
pub fn fold_table_id(id: &TableId) -> TableId {
    TableId {
        database: id.database.as_deref().map(str::to_lowercase),
        schema: id.schema.as_deref().map(str::to_lowercase),
        name: id.name.to_lowercase(),
    }
}

impl Tables {
    /// Returns the entry whose ID is exactly `id`.
    pub fn get(&self, id: &TableId) -> Option<&TableEntry> {
        self.entries.get(id)
    }

    /// Returns the entry whose ID is exactly `id`, after saving it for rollback.
    pub fn get_mut(&mut self, id: &TableId) -> Option<&mut TableEntry> {
        self.save_for_rollback(id);
        self.entries.get_mut(id)
    }

    /// Returns the stored ID equal to `id`, or otherwise one that differs only in case.
    pub fn find_id(&self, id: &TableId) -> Option<&TableId> {
        match self.entries.get_key_value(id) {
            Some((exact, _)) => Some(exact),
            None => self
                .name_index
                .get(&*names::fold_case(&id.name))?
                .get(&fold_table_id(id))?
                .first(),
        }
    }

    /// Returns the tables named `name` in any schema or database, or nothing if more than 64
    /// schemas have one.
    pub fn find_by_name(&self, name: &str) -> impl Iterator<Item = &TableId> {
        let ids_by_key = self.name_index.get(&*names::fold_case(name));
        let ids_by_key = ids_by_key.filter(|ids_by_key| ids_by_key.len() <= 64);
        ids_by_key.into_iter().flat_map(BTreeMap::values).flatten()
    }

    /// Returns all entries in arbitrary order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&TableId, &TableEntry)> {
        self.entries.iter()
    }

    /// Adds or replaces the entry for `id`.
    pub fn insert(&mut self, id: TableId, entry: TableEntry) {
        self.save_for_rollback(&id);
        if self.entries.insert(id.clone(), entry).is_none() {
            let key = fold_table_id(&id);
            let ids_by_key = self.name_index.entry(key.name.clone()).or_default();
            ids_by_key.entry(key).or_default().push(id);
        }
    }

    /// Removes and returns the entry whose ID is exactly `id`.
    pub fn remove(&mut self, id: &TableId) -> Option<TableEntry> {
        self.save_for_rollback(id);
        let key = fold_table_id(id);
        let ids_by_key = self.name_index.get_mut(&key.name)?;
        let exact_ids = ids_by_key.get_mut(&key)?;
        exact_ids.retain(|exact_id| exact_id != id);
        if exact_ids.is_empty() {
            ids_by_key.remove(&key);
        }
        self.entries.remove(id)
    }

    /// Adds a checkpoint that `restore_checkpoint` can roll back to.
    pub fn add_checkpoint(&mut self) {
        self.checkpoints.push(HashMap::new());
    }

    /// Rolls back to the zero-based `checkpoint_index`, and keeps only earlier checkpoints.
    pub fn restore_checkpoint(&mut self, checkpoint_index: usize) {
        let mut checkpoints = std::mem::take(&mut self.checkpoints);
        for (id, entry) in checkpoints.drain(checkpoint_index..).rev().flatten() {
            match entry {
                Some(entry) => self.insert(id, entry),
                None => drop(self.remove(&id)),
            }
        }
        self.checkpoints = checkpoints;
    }

    /// Returns the tables that were removed, or had a column removed or retyped, since any
    /// checkpoint.
    pub fn list_destructively_changed(&self) -> impl Iterator<Item = &TableId> {
        self.checkpoints.iter().flatten().filter_map(|(id, old)| {
            let old = old.as_ref()?.builder.as_ref().ok()?;
            let has_all_columns = |current: &TableEntry| {
                current
                    .builder
                    .as_ref()
                    .is_ok_and(|builder| builder.has_columns_of(old))
            };
            (!self.get(id).is_some_and(has_all_columns)).then_some(id)
        })
    }

    /// Discards all checkpoints, which makes the changes permanent.
    pub fn clear_checkpoints(&mut self) {
        self.checkpoints.clear();
    }

    fn save_for_rollback(&mut self, id: &TableId) {
        if let Some(saved) = self.checkpoints.last_mut() {
            (saved.entry(id.clone())).or_insert_with(|| self.entries.get(id).cloned());
        }
    }

    /// Returns all entries in arbitrary order.
    pub fn into_entries(self) -> impl Iterator<Item = (TableId, TableEntry)> {
        self.entries.into_iter()
    }
}
