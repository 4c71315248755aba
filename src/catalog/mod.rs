//! The tables and columns of a source, in a deterministic order and independent of any target.

mod schema_change_tables;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::diagnostic::SourceLocation;
pub(crate) use schema_change_tables::parse_original_name;

/// The type of server that a schema comes from. `MySql` includes MariaDB.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::VariantArray, strum::EnumMessage)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    #[strum(serialize = "sqlserver", serialize = "mssql")]
    SqlServer,
    #[strum(serialize = "mysql", serialize = "mariadb")]
    MySql,
}

impl<'de> Deserialize<'de> for SourceKind {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        crate::keyword::deserialize_keyword(deserializer)
    }
}

impl fmt::Display for SourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SqlServer => "SQL Server",
            Self::MySql => "MySQL",
        })
    }
}

/// The tables of a source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Catalog {
    /// The type of the source server.
    pub kind: SourceKind,
    /// The tables, sorted by id.
    pub tables: Vec<Table>,
    /// Excluded tables that could not be read. Rules may still refer to them.
    pub unreadable_tables: Vec<TableId>,
    /// The server's UTC offset in minutes, at a time of year when it is not zero. `None` for a
    /// server on UTC, and for a script.
    pub utc_offset_minutes: Option<i32>,
}

impl Catalog {
    /// Returns a catalog with tables and unique keys sorted, so that it does not depend on the
    /// order in which they were read. Also marks the tables of online schema change tools.
    pub fn new(kind: SourceKind, mut tables: Vec<Table>) -> Self {
        tables.sort_by(|a, b| a.id.cmp(&b.id));
        tables.iter_mut().for_each(Table::sort_unique_keys);
        schema_change_tables::mark_schema_change_tables(&mut tables);
        Self {
            kind,
            tables,
            unreadable_tables: Vec::new(),
            utc_offset_minutes: None,
        }
    }

    /// Returns the catalog of a project that has no source database. Its kind affects nothing.
    pub(crate) fn empty() -> Self {
        Self::new(SourceKind::MySql, Vec::new())
    }

    /// Returns the table with exactly this id.
    pub fn find_table(&self, id: &TableId) -> Option<&Table> {
        let index = self
            .tables
            .binary_search_by(|table| table.id.cmp(id))
            .ok()?;
        Some(&self.tables[index])
    }

    /// Returns the ids of `tables`, followed by `unreadable_tables`.
    pub(crate) fn iter_table_ids(&self) -> impl Iterator<Item = &TableId> {
        self.tables
            .iter()
            .map(|table| &table.id)
            .chain(&self.unreadable_tables)
    }
}

/// A table's qualified name, in the letter case of its definition.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableId {
    /// The SQL Server database, if the source specifies one. Always `None` for MySQL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub database: Option<String>,
    /// The SQL Server schema or the MySQL database.
    pub schema: Option<String>,
    /// The unqualified table name.
    pub name: String,
}

/// Formats the id as `schema.table`, the form that rules use.
impl fmt::Display for TableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.schema {
            Some(schema) => write!(f, "{schema}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// A source table.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Table {
    /// The qualified name.
    #[serde(flatten)]
    pub id: TableId,
    /// The table comment. It is never an empty string.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// Set if the table belongs to the server or a tool instead of the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub internal: Option<InternalTableKind>,
    /// Column names, in the same letter case as in `columns`. Empty if there is no primary key.
    #[serde(default)]
    pub primary_key: Vec<String>,
    /// The columns of each unique constraint or index, ordered by column count. Filtered, disabled
    /// and expression indexes are omitted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unique_keys: Vec<Vec<String>>,
    /// The columns, in definition order.
    pub columns: Vec<Column>,
    /// The names that the table had before each rename in the scripts, oldest first.
    /// Ignored by `==`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub previous_names: Vec<TableId>,
    /// The location of the table's definition in a script. Ignored by `==`.
    #[serde(skip)]
    pub location: Option<SourceLocation>,
}

impl Table {
    /// Records that the column at `index` is a SQL Server column set, which contains the values of
    /// the sparse columns. Any other nullable column may be sparse.
    pub(crate) fn mark_column_set(&mut self, index: usize) {
        let columns = self.columns.iter().enumerate();
        let inputs =
            columns.filter(|(other_index, column)| *other_index != index && column.nullable);
        self.columns[index].inputs = inputs.map(|(_, column)| column.name.clone()).collect();
    }

    /// Returns the index of the column with exactly this name.
    pub fn find_column_index(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|c| c.name == column)
    }

    /// Sorts and deduplicates `unique_keys` by their columns, because index names are often
    /// generated by the server.
    fn sort_unique_keys(&mut self) {
        let mut keys = std::mem::take(&mut self.unique_keys);
        keys.retain(|key| *key != self.primary_key);
        keys.sort_by_cached_key(|key| {
            let column_indexes: Vec<_> = key
                .iter()
                .map(|name| self.find_column_index(name))
                .collect();
            (key.len(), column_indexes)
        });
        keys.dedup();
        self.unique_keys = keys;
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.comment, self.internal) == (&other.id, &other.comment, other.internal)
            && (&self.primary_key, &self.unique_keys) == (&other.primary_key, &other.unique_keys)
            && self.columns == other.columns
    }
}

impl Eq for Table {}

/// The kind of a table that contains no user data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InternalTableKind {
    System,
    Diagram,
    ChangeDataCapture,
    TemporalHistory,
    OnlineSchemaChange,
}

impl fmt::Display for InternalTableKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::System => "system table",
            Self::Diagram => "diagram table",
            Self::ChangeDataCapture => "change data capture table",
            Self::TemporalHistory => "temporal history table",
            Self::OnlineSchemaChange => "table of an online schema change",
        })
    }
}

/// A column of a source table.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    /// The name, in the letter case of its definition.
    pub name: String,
    /// The canonical source type.
    #[serde(rename = "type")]
    pub source_type: SourceType,
    /// Whether the column accepts NULL.
    #[serde(default = "get_default_nullable")]
    pub nullable: bool,
    /// Whether the column is computed or generated.
    #[serde(default)]
    pub computed: bool,
    /// The column comment. It is never an empty string.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// The names that the column had before each rename in the scripts, oldest first.
    /// Ignored by `==`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub previous_names: Vec<String>,
    /// For a computed column, the current names of the columns that its expression references
    /// directly, in table order. It may include false positives, and is empty if the references are
    /// unknown. Ignored by `==`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.source_type) == (&other.name, &other.source_type)
            && (self.nullable, self.computed) == (other.nullable, other.computed)
            && self.comment == other.comment
    }
}

impl Eq for Column {}

fn get_default_nullable() -> bool {
    true
}

/// A type in the source's SQL dialect, such as `decimal(10,2) unsigned`.
///
/// Readers pass each type through `SourceDialect::canonicalize_type`, so that a script and a live
/// server produce equal values.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SourceType {
    /// The type name in lower case.
    pub name: String,
    /// Numbers, `max`, or the members of an `enum` or `set` in single quotes (`'` doubled).
    pub parameters: Vec<String>,
    /// Whether the type is `unsigned` or `zerofill`.
    pub unsigned: bool,
}

impl SourceType {
    /// The type name of a computed column that has no declared type.
    pub(crate) const UNSPECIFIED_NAME: &str = "unknown";

    /// Returns the signed type `name` with no parameters.
    pub fn from_name(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            parameters: Vec::new(),
            unsigned: false,
        }
    }

    /// Returns the placeholder type of a computed column whose script declares no type.
    pub fn new_unspecified() -> Self {
        Self::from_name(Self::UNSPECIFIED_NAME)
    }

    /// Returns whether this is the placeholder that `new_unspecified` returns.
    pub fn is_unspecified(&self) -> bool {
        self.name == Self::UNSPECIFIED_NAME
    }

    /// Returns the parameter at `index`, if it is a number.
    pub fn get_numeric_parameter(&self, index: usize) -> Option<u32> {
        self.parameters.get(index)?.parse().ok()
    }
}

impl fmt::Display for SourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.parameters.is_empty() {
            write!(f, "({})", self.parameters.join(","))?;
        }
        f.write_str(if self.unsigned { " unsigned" } else { "" })
    }
}

impl FromStr for SourceType {
    type Err = String;

    /// Parses the output of [`Display`](fmt::Display), and MySQL's `COLUMN_TYPE`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (prefix, parameter_list, suffix) = match (text.find('('), text.rfind(')')) {
            (Some(open), Some(close)) if open < close => {
                (&text[..open], &text[open + 1..close], &text[close + 1..])
            }
            (None, None) => (text, "", ""),
            _ => return Err(format!("`{text}` has unbalanced parentheses")),
        };
        let is_unsigned_keyword = |word: &&str| matches!(*word, "unsigned" | "zerofill");
        let (prefix, suffix) = (prefix.to_lowercase(), suffix.to_lowercase());
        let words: Vec<_> = prefix
            .split_whitespace()
            .filter(|word| !is_unsigned_keyword(word))
            .collect();
        if words.is_empty() {
            return Err(format!("`{text}` has no type name"));
        }
        let mut is_in_quotes = false;
        let parameters = parameter_list.split(|character| {
            is_in_quotes ^= character == '\'';
            character == ',' && !is_in_quotes
        });
        Ok(Self {
            name: words.join(" "),
            parameters: parameters
                .map(str::trim)
                .filter(|parameter| !parameter.is_empty())
                .map(str::to_owned)
                .collect(),
            unsigned: (prefix.split_whitespace().chain(suffix.split_whitespace()))
                .any(|word| is_unsigned_keyword(&word)),
        })
    }
}

impl TryFrom<String> for SourceType {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<SourceType> for String {
    fn from(source_type: SourceType) -> Self {
        source_type.to_string()
    }
}
