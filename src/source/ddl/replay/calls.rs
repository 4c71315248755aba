//! Tracks which procedures change tables, directly or through their callees.

use std::collections::{HashMap, HashSet};

/// The call graph, keyed by lower-case procedure name.
#[derive(Default)]
pub struct CallGraph {
    table_changing_procedures: HashSet<String>,
    /// The callers of each procedure that is not known to change tables, and may be defined later.
    callers: HashMap<String, Vec<String>>,
}

impl CallGraph {
    /// Records that procedure `name` calls `callees`. If it changes tables, so do its transitive
    /// callers.
    pub fn add_procedure(&mut self, name: String, callees: Vec<String>, mut changes_tables: bool) {
        for callee in callees {
            changes_tables |= self.can_change_tables(&callee);
            self.callers.entry(callee).or_default().push(name.clone());
        }
        let mut pending_names = Vec::from_iter(changes_tables.then_some(name));
        while let Some(name) = pending_names.pop() {
            pending_names.extend(self.callers.remove(&name).unwrap_or_default());
            self.table_changing_procedures.insert(name);
        }
    }

    /// Returns whether any procedure changes tables.
    pub fn has_table_changing_procedure(&self) -> bool {
        !self.table_changing_procedures.is_empty()
    }

    /// Returns whether calling the procedure `name` can change a table.
    pub fn can_change_tables(&self, name: &str) -> bool {
        name == "sp_rename" || self.table_changing_procedures.contains(name)
    }
}
