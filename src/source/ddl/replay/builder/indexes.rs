//! Tracks a table's indexes by name, so that later statements can drop or rename them.

use crate::catalog::SourceKind;
use crate::diagnostic::Result;
use crate::source::ddl::limits;
use crate::source::ddl::replay::names;
use crate::source::ddl::statement::{Index, IndexKind};

/// The indexes and key constraints of one table.
#[derive(Clone)]
pub struct Indexes {
    dialect: SourceKind,
    entries: Vec<IndexState>,
}

#[derive(Clone)]
struct IndexState {
    kind: IndexKind,
    /// `None` if SQL Server generates the name.
    name: Option<String>,
    /// The serial numbers of the indexed columns.
    columns: Vec<u32>,
    is_enabled: bool,
}

impl IndexState {
    fn is_named(&self, name: &str) -> bool {
        self.name
            .as_ref()
            .is_some_and(|index_name| names::is_same_name(index_name, name))
    }
}

impl Indexes {
    /// Returns an empty set with the naming rules of `dialect`.
    pub fn new(dialect: SourceKind) -> Self {
        let entries = Vec::new();
        Self { dialect, entries }
    }

    /// Returns the approximate size of a copy, in bytes.
    pub fn estimate_size(&self) -> usize {
        let name = |index: &IndexState| index.name.as_ref().map_or(0, String::len);
        self.entries
            .iter()
            .map(|index| 16 + name(index) + index.columns.len())
            .sum()
    }

    /// Returns whether an index is named `name`, ignoring case.
    pub fn has_index(&self, name: &str) -> bool {
        self.entries.iter().any(|index| index.is_named(name))
    }

    /// Adds an index, or returns an error if a limit is exceeded. Unless `only_if_missing` is true,
    /// it replaces an index of the same name, and a primary key replaces the existing one: the
    /// script must have dropped that in a statement that was not replayed.
    pub fn add_index(
        &mut self,
        Index { kind, name, .. }: Index,
        columns: Vec<u32>,
        first_column: Option<&str>,
        only_if_missing: bool,
    ) -> Result<()> {
        if columns.len() > limits::MAX_KEY_COLUMNS {
            return Err(limits::build_count_error(
                "columns in one index",
                limits::MAX_KEY_COLUMNS,
            ));
        }
        let name = match (self.dialect, kind, name) {
            (SourceKind::MySql, IndexKind::Primary, _) => None,
            (SourceKind::MySql, _, None) => Some(self.generate_name(first_column)),
            (_, _, name) => name,
        };
        let conflicting_index = self.entries.iter().position(|index| {
            (kind == IndexKind::Primary && index.kind == kind)
                || name.as_ref().is_some_and(|name| index.is_named(name))
        });
        let mut index = IndexState {
            kind,
            name,
            columns,
            is_enabled: true,
        };
        match conflicting_index.map(|position| &mut self.entries[position]) {
            Some(_) if only_if_missing => {}
            Some(conflicting_index) => {
                // `DROP_EXISTING` rebuilds the index of a primary key, which remains the primary
                // key.
                if conflicting_index.kind == IndexKind::Primary {
                    index.kind = conflicting_index.kind;
                }
                *conflicting_index = index;
            }
            None => self.entries.push(index),
        }
        match limits::get_max_indexes(self.dialect) {
            limit if self.entries.len() > limit => Err(limits::build_count_error("indexes", limit)),
            _ => Ok(()),
        }
    }

    /// Returns MySQL's default index name: `first_column`, with a suffix such as `_2` if that name
    /// is in use.
    fn generate_name(&self, first_column: Option<&str>) -> String {
        let base_name = first_column.unwrap_or("functional_index");
        let (mut name, mut number) = (base_name.to_owned(), 1);
        while self.has_index(&name) || name.eq_ignore_ascii_case("PRIMARY") {
            number += 1;
            name = format!("{base_name}_{number}");
        }
        name
    }

    /// Removes the index `name`. An unknown name is not an error: it may be a default, check or
    /// foreign key.
    pub fn drop_index(&mut self, name: &str) {
        if self.has_index(name) {
            return self.entries.retain(|index| !index.is_named(name));
        }
        // SQL Server generates names such as `PK__Orders__3214EC07A1B2C3D4`.
        let kind = match name.get(..4) {
            Some("PK__") => IndexKind::Primary,
            Some("UQ__") => IndexKind::Unique,
            _ => return,
        };
        // The name could match any unnamed key of this kind. All are removed, because a missing key
        // is safer than an incorrect one.
        self.entries
            .retain(|index| index.kind != kind || index.name.is_some());
    }

    /// Removes the primary key, if there is one.
    pub fn drop_primary_key(&mut self) {
        self.entries
            .retain(|index| index.kind != IndexKind::Primary);
    }

    /// Renames the index `from`, if it exists, to `to`.
    pub fn rename_index(&mut self, from: &str, to: String) {
        if let Some(index) = self.entries.iter_mut().find(|index| index.is_named(from)) {
            index.name = Some(to);
        }
    }

    /// Enables or disables the index `name`, or all indexes if `name` is `None`.
    pub fn set_enabled(&mut self, name: Option<&str>, is_enabled: bool) {
        for index in &mut self.entries {
            if name.is_none_or(|name| index.is_named(name)) {
                index.is_enabled = is_enabled;
            }
        }
    }

    /// Replaces column `serial` with `replacement_serial` in each index, or removes it for `None`,
    /// as MySQL does. SQL Server cannot drop an indexed column, so there the index must already
    /// have been dropped, and is removed.
    pub fn replace_column(&mut self, serial: u32, replacement_serial: Option<u32>) {
        self.entries.retain_mut(|index| {
            let Some(position) = index.columns.iter().position(|&c| c == serial) else {
                return true;
            };
            index
                .columns
                .splice(position..=position, replacement_serial);
            self.dialect == SourceKind::MySql && !index.columns.is_empty()
        });
    }

    /// Returns the serial numbers of the primary key's columns, or an empty slice.
    pub fn get_primary_key(&self) -> &[u32] {
        let key = self
            .entries
            .iter()
            .find(|index| index.kind == IndexKind::Primary);
        key.map_or(&[], |index| &index.columns)
    }

    /// Returns the column serial numbers of each enabled unique index.
    pub fn list_unique_keys(&self) -> impl Iterator<Item = &[u32]> {
        let is_key = |index: &&IndexState| index.kind == IndexKind::Unique && index.is_enabled;
        self.entries
            .iter()
            .filter(is_key)
            .map(|index| &*index.columns)
    }
}
