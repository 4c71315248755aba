//! The mutable definition of a table during the replay.

mod alter;
mod charset;
mod indexes;

use std::collections::{BTreeSet, HashMap};

use super::names;
use crate::catalog::{Column, InternalTableKind, SourceKind, SourceType, Table, TableId};
use crate::diagnostic::Result;
use crate::dialect::SourceDialect;
use crate::source::ddl::grammar::build_statement_error;
use crate::source::ddl::statement::{AliasType, Charset, ColumnDefinition, DataType};
use indexes::Indexes;

/// Accumulates the changes to one table, and builds the final `Table`.
#[derive(Clone)]
pub struct TableBuilder {
    kind: SourceKind,
    columns: Vec<ColumnState>,
    /// The last serial number assigned to a column. Keys refer to columns by serial number, which
    /// is stable across renames and moves.
    last_serial: u32,
    indexes: Indexes,
    comment: String,
    charset: Charset,
    /// The history table of a SQL Server temporal table.
    pub history_table: Option<TableId>,
    is_tool_table: bool,
    /// The table's previous names, oldest first.
    pub previous_names: Vec<TableId>,
    /// MariaDB's `SEQUENCE=1` makes a sequence, which is omitted from the catalog.
    pub is_sequence: bool,
    /// The name of MariaDB's application-time period, and the serial numbers of its end and start.
    period: Option<(String, [u32; 2])>,
}

#[derive(Clone)]
struct ColumnState {
    serial: u32,
    name_hash: u64,
    definition: ColumnDefinition,
    previous_names: Vec<String>,
    /// The serial numbers of the columns that a computed column references.
    inputs: BTreeSet<u32>,
}

impl ColumnState {
    fn set_name(&mut self, name: String) {
        self.name_hash = names::hash_name(&name);
        if name != self.definition.name {
            let previous_name = std::mem::replace(&mut self.definition.name, name);
            self.previous_names.push(previous_name);
        }
    }
}

impl TableBuilder {
    /// Returns a table with no columns and the default character set `charset`.
    pub fn new(kind: SourceKind, charset: Charset) -> Self {
        Self {
            kind,
            columns: Vec::new(),
            last_serial: 0,
            indexes: Indexes::new(kind),
            comment: String::new(),
            charset,
            history_table: None,
            is_tool_table: false,
            is_sequence: false,
            period: None,
            previous_names: Vec::new(),
        }
    }

    /// Returns the copy that `CREATE TABLE ... LIKE` makes, which has no rename history.
    pub fn copy_definition(&self) -> Self {
        let mut copy = self.clone();
        copy.previous_names.clear();
        for column in &mut copy.columns {
            column.previous_names.clear();
        }
        copy
    }

    /// Returns this table with the columns that `SELECT *` copies from `copy_source`.
    pub fn with_columns_of(mut self, copy_source: &Self) -> Self {
        self.columns.clone_from(&copy_source.columns);
        self.columns.retain(|column| !column.definition.is_hidden);
        self.last_serial = copy_source.last_serial;
        for column in &mut self.columns {
            column.previous_names.clear();
            column.inputs.clear();
            column.definition.computed = false;
            column.definition.is_row_end = false;
            if self.kind == SourceKind::SqlServer {
                column.definition.comment.clear();
            }
        }
        self
    }

    /// Returns the approximate size of a copy, in bytes.
    pub fn estimate_size(&self) -> usize {
        let column = |ColumnState { definition, .. }: &ColumnState| {
            let members = match &definition.data_type {
                DataType::BuiltIn(built_in) => built_in.parameters.iter().map(String::len).sum(),
                DataType::Alias(alias) => alias.name.len(),
            };
            16 + definition.name.len() + definition.comment.len() + members
        };
        self.comment.len()
            + self.indexes.estimate_size()
            + self.columns.iter().map(column).sum::<usize>()
    }

    /// Returns whether both tables have the same column names and types in the same order.
    pub fn has_same_columns(&self, other: &Self) -> bool {
        let [own_columns, other_columns] = [self, other].map(|builder| {
            let definitions = builder.columns.iter().map(|column| &column.definition);
            definitions.map(|definition| (&definition.name, &definition.data_type))
        });
        own_columns.eq(other_columns)
    }

    /// Returns whether every column of `other` exists here with the same type.
    pub fn has_columns_of(&self, other: &Self) -> bool {
        let mut other_columns = other.columns.iter().map(|column| &column.definition);
        other_columns.all(|column| self.get_column_type(&column.name) == Some(&column.data_type))
    }

    /// Returns whether a column with the name of `definition` exists and has a different type.
    pub fn has_type_conflict(&self, definition: &ColumnDefinition) -> bool {
        let new_type = self
            .build_column(0, definition.clone())
            .definition
            .data_type;
        self.get_column_type(&definition.name)
            .is_some_and(|existing| *existing != new_type)
    }

    /// Returns whether a column is named `name`, ignoring case.
    pub fn has_column(&self, name: &str) -> bool {
        self.find_column_index(name).is_some()
    }

    /// Returns the type of `column`, or `None` if there is no such column.
    pub fn get_column_type(&self, column: &str) -> Option<&DataType> {
        Some(
            &self.columns[self.find_column_index(column)?]
                .definition
                .data_type,
        )
    }

    /// Returns whether `information_schema` reports `name` as the type of `column`, or `None` if
    /// that is unknown.
    pub fn has_type(&self, column: &str, name: &str) -> Option<bool> {
        let DataType::BuiltIn(actual) = self.get_column_type(column)? else {
            return None;
        };
        match (&*actual.name, &*name.to_ascii_lowercase()) {
            // MariaDB lists its `json` as `longtext`.
            (SourceType::UNSPECIFIED_NAME, _) | ("json", "json" | "longtext") => None,
            ("rowversion", name) => Some(name == "timestamp"),
            (actual, name) => Some(actual == name),
        }
    }

    /// Returns whether an index is named `name`, ignoring case.
    pub fn has_index(&self, name: &str) -> bool {
        self.indexes.has_index(name)
    }

    /// Returns the index of column `name`, preferring an exact-case match.
    fn find_column_index(&self, name: &str) -> Option<usize> {
        let name_hash = names::hash_name(name);
        let mut case_insensitive_match = None;
        for (index, column) in self.columns.iter().enumerate() {
            if column.name_hash != name_hash {
                continue;
            }
            if column.definition.name == name {
                return Some(index);
            }
            case_insensitive_match =
                case_insensitive_match
                    .or(names::is_same_name(&column.definition.name, name).then_some(index));
        }
        case_insensitive_match
    }

    /// Returns the index of column `name`. If it is absent, returns `None` when `optional` is true
    /// and an error otherwise.
    fn resolve_column(&self, name: &str, optional: bool) -> Result<Option<usize>> {
        match self.find_column_index(name) {
            None if !optional => Err(build_statement_error(format!(
                "column `{name}` does not exist in the table at this statement"
            ))),
            found => Ok(found),
        }
    }

    fn build_column(&self, serial: u32, mut definition: ColumnDefinition) -> ColumnState {
        if let DataType::BuiltIn(source_type) = &mut definition.data_type {
            if self.kind == SourceKind::SqlServer
                && matches!(&*source_type.name, "sysname" | "timestamp" | "rowversion")
            {
                definition.nullable.get_or_insert(false);
            }
            let length = source_type.get_numeric_parameter(0);
            let declared_type = std::mem::replace(source_type, SourceType::from_name(""));
            *source_type = SourceDialect::from_kind(self.kind).canonicalize_type(declared_type);
            if self.kind == SourceKind::MySql {
                charset::apply_charset(
                    source_type,
                    length,
                    *definition.charset.get_or_insert(self.charset),
                );
            }
        }
        ColumnState {
            serial,
            name_hash: names::hash_name(&definition.name),
            definition,
            previous_names: Vec::new(),
            inputs: BTreeSet::new(),
        }
    }

    /// Returns the input names of each computed column, by its serial number.
    fn get_input_names(&self) -> HashMap<u32, Vec<String>> {
        let computed_columns = self
            .columns
            .iter()
            .filter(|column| !column.inputs.is_empty());
        let get_names = |computed: &ColumnState| {
            let inputs =
                (self.columns.iter()).filter(|column| computed.inputs.contains(&column.serial));
            let names = inputs.map(|column| column.definition.name.clone());
            (computed.serial, names.collect())
        };
        computed_columns.map(get_names).collect()
    }

    /// Returns the table without its ID and location. `find_alias` resolves alias types.
    pub fn finish<'a>(self, find_alias: impl Fn(&TableId) -> Option<&'a AliasType>) -> Table {
        let names = |serials: &[u32]| -> Vec<String> {
            let column = |&serial| self.columns.iter().find(|column| column.serial == serial);
            let columns = serials.iter().filter_map(column);
            columns
                .filter(|column| !column.definition.is_row_end)
                .map(|column| column.definition.name.clone())
                .collect()
        };
        let primary_key = names(self.indexes.get_primary_key());
        let unique_keys = self.indexes.list_unique_keys().map(names);
        let unique_keys = unique_keys.filter(|key| !key.is_empty()).collect();
        let dialect = SourceDialect::from_kind(self.kind);
        let mut input_names = self.get_input_names();
        let column_set = (self.columns.iter()).position(|column| column.definition.is_column_set);
        let columns = self.columns.into_iter().map(|column| {
            let definition = column.definition;
            let (source_type, nullable) = match definition.data_type {
                DataType::BuiltIn(built_in) => (built_in, true),
                DataType::Alias(name) => match find_alias(&name) {
                    Some(alias) => (
                        dialect.canonicalize_type(alias.base.clone()),
                        alias.nullable,
                    ),
                    None => (SourceType::from_name(name.name.to_lowercase()), true),
                },
            };
            Column {
                name: definition.name,
                source_type,
                nullable: definition.nullable.unwrap_or(nullable),
                computed: definition.computed,
                comment: to_optional_comment(definition.comment),
                previous_names: column.previous_names,
                inputs: input_names.remove(&column.serial).unwrap_or_default(),
            }
        });
        let mut table = Table {
            comment: to_optional_comment(self.comment),
            internal: self.is_tool_table.then_some(InternalTableKind::System),
            primary_key,
            unique_keys,
            columns: columns.collect(),
            previous_names: self.previous_names,
            ..Table::default()
        };
        if let Some(index) = column_set {
            table.mark_column_set(index);
        }
        table
    }
}

fn to_optional_comment(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}
