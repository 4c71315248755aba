//! The effect of a statement on tables, represented identically for both dialects.
//!
//! Table names are as written: the replay adds the current database and default schema.

use super::condition::{Condition, Value};
use crate::catalog::{SourceType, TableId};
use crate::diagnostic::Diagnostic;

/// A parsed statement.
#[derive(Debug)]
pub enum Statement {
    /// `None` if the database name is an undefined variable.
    Use(Option<String>),
    /// SQL Server's `CREATE SCHEMA`. Tables created within the statement belong to the schema.
    CreateSchema(String),
    /// Sets a MySQL database's default character set. `None` means the current database.
    DatabaseCharset(Option<String>, Charset),
    DropDatabase(String),
    CreateType(TableId, AliasType),
    CreateTable(NewTable),
    AlterTable {
        table: TableId,
        actions: Vec<Action>,
        if_exists: bool,
    },
    DropTable {
        table: TableId,
        if_exists: bool,
        only_temporary: bool,
    },
    /// A call of a system procedure. Its effect depends on variable values, so the replay resolves
    /// it. A `NULL` argument is `None`.
    SystemCall {
        procedure: SystemProcedure,
        database: Option<String>,
        arguments: Vec<Option<TextPart>>,
    },
    /// A statement about `table` that could not be parsed.
    Unreadable {
        table: TableId,
        creates: bool,
        error: Diagnostic,
    },
    /// SQL Server's `IF`.
    If(Condition),
    While(Condition),
    Transaction(Transaction),
    Halt(Halt),
    /// Sets the variable's value for evaluating conditions.
    AssignConstant {
        variable: String,
        value: Value,
    },
    /// Sets the variable's text for building dynamic SQL.
    AssignText {
        variable: String,
        value: Vec<TextPart>,
    },
    /// Dynamic SQL.
    Execute(Vec<TextPart>),
    DefineProcedure {
        name: TableId,
        if_missing: bool,
    },
    Call {
        procedure: TableId,
        arguments: Vec<Argument>,
    },
    /// A string that contains a table statement and may be executed in a way that the replay cannot
    /// trace.
    PossibleDynamicSql,
}

impl Statement {
    /// Returns an `ALTER TABLE` statement that applies `change` to `table`.
    pub fn from_change(table: TableId, change: Change) -> Self {
        Self::AlterTable {
            table,
            actions: vec![change.into()],
            if_exists: false,
        }
    }
}

/// An argument of a call, or a parameter with its default.
#[derive(Debug)]
pub struct Argument {
    /// The parameter's variable name, or `None` for a positional argument.
    pub name: Option<String>,
    /// The value as dynamic SQL uses it.
    pub text: Vec<TextPart>,
    /// The value as conditions use it.
    pub value: Value,
}

/// A SQL Server transaction statement, which also applies to DDL. Savepoint names are in lower
/// case.
#[derive(Debug)]
pub enum Transaction {
    Begin,
    Save(String),
    Commit,
    Rollback(Option<String>),
}

/// A T-SQL statement that prevents subsequent statements from running.
#[derive(Debug, Clone, Copy)]
pub enum Halt {
    NoExec(bool),
    Return,
    Goto,
}

/// A SQL Server system procedure that affects tables.
#[derive(Debug, Clone, Copy)]
pub enum SystemProcedure {
    /// `sp_addextendedproperty`, `sp_updateextendedproperty` or `sp_dropextendedproperty`.
    SetProperty,
    Rename,
    ChangeOwner,
    AddType,
}

/// A `CREATE TABLE` or `SELECT ... INTO` statement.
#[derive(Debug, Default)]
pub struct NewTable {
    /// The name as written.
    pub table: TableId,
    /// MySQL's `TEMPORARY`.
    pub is_temporary: bool,
    /// `IF NOT EXISTS`.
    pub if_missing: bool,
    /// MariaDB's `OR REPLACE`.
    pub or_replace: bool,
    /// MySQL adds the column `my_row_id` as the primary key if the table declares none.
    pub generates_primary_key: bool,
    /// The table whose definition is copied, if any.
    pub copy_source: Option<CopySource>,
    /// The definition, as changes to an empty table.
    pub actions: Vec<Action>,
}

/// The table that a new one copies.
#[derive(Debug)]
pub enum CopySource {
    /// `LIKE`: copies the whole definition.
    Definition(TableId),
    /// `SELECT *`: copies only the columns.
    Columns(TableId),
}

/// One clause of a table statement.
#[derive(Debug)]
pub struct Action {
    /// The effect on the table.
    pub change: Change,
    /// True under `IF EXISTS` or `IF NOT EXISTS`: a change that does not apply is not an error.
    pub optional: bool,
}

impl From<Change> for Action {
    fn from(change: Change) -> Self {
        let optional = false;
        Self { change, optional }
    }
}

/// A change to one table.
#[derive(Debug)]
pub enum Change {
    AddColumn(ColumnDefinition, Option<Position>),
    /// MySQL's `CHANGE` and `MODIFY`, which replace the whole column definition.
    ReplaceColumn(String, ColumnDefinition, Option<Position>),
    /// SQL Server's `ALTER COLUMN`, which preserves the name and the comment.
    RetypeColumn(ColumnDefinition),
    RenameColumn {
        from: String,
        to: String,
    },
    DropColumn(String),
    AddIndex(Index),
    DropIndex(String),
    DropPrimaryKey,
    RenameIndex {
        from: String,
        to: String,
    },
    /// Enables or disables the named index, or all indexes for `None`.
    EnableIndex(Option<String>, bool),
    /// Sets the comment of the named column, or of the table for `None`. Empty text removes it.
    Comment(Option<String>, String),
    DefaultCharset(Charset),
    ConvertCharset(Charset),
    /// MySQL: a name without a database moves the table to the current one.
    Rename(TableId),
    /// SQL Server: changes the schema or the name. A part that is `None` is unchanged.
    Move {
        schema: Option<String>,
        name: Option<String>,
    },
    HistoryTable(Option<TableId>),
    MarkAsToolTable,
    /// Sets whether `SELECT *` omits the column.
    SetHidden(String, bool),
    /// MariaDB's `SEQUENCE` table option.
    SetSequence(bool),
    /// MariaDB's application-time period.
    AddPeriod {
        name: String,
        start: String,
        end: String,
    },
}

impl Change {
    /// Returns whether the change leaves columns, keys and comments unchanged for any names in it.
    pub fn is_schema_neutral(&self) -> bool {
        match self {
            Self::AddIndex(index) => index.kind == IndexKind::Other,
            Self::EnableIndex(_, is_enabled) => *is_enabled,
            Self::SetHidden(..) => true,
            Self::RenameIndex { .. } | Self::DefaultCharset(_) | Self::HistoryTable(_) => true,
            _ => false,
        }
    }
}

/// MySQL's `FIRST` or `AFTER column`.
#[derive(Debug)]
pub enum Position {
    First,
    After(String),
}

/// A column as a statement declares it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnDefinition {
    /// The unquoted name.
    pub name: String,
    /// The declared type.
    pub data_type: DataType,
    /// `None` if unspecified, in which case the type's default applies.
    pub nullable: Option<bool>,
    /// True for a computed or generated column.
    pub computed: bool,
    /// The identifiers in a computed column's expression, until the replay resolves them.
    pub expression: Option<String>,
    /// MariaDB's `AS ROW END`. The server adds this column to each key, but current rows are unique
    /// without it.
    pub is_row_end: bool,
    /// `INVISIBLE` or `HIDDEN`: `SELECT *` omits the column.
    pub is_hidden: bool,
    /// SQL Server's `COLUMN_SET`: its XML contains the values of the sparse columns.
    pub is_column_set: bool,
    /// Empty if the column has no comment.
    pub comment: String,
    /// `None` selects the table's default character set.
    pub charset: Option<Charset>,
}

impl ColumnDefinition {
    /// Returns a column with no attributes.
    pub fn new(name: String, data_type: DataType) -> Self {
        Self {
            name,
            data_type,
            nullable: None,
            computed: false,
            expression: None,
            is_row_end: false,
            is_hidden: false,
            is_column_set: false,
            comment: String::new(),
            charset: None,
        }
    }
}

/// A built-in type, or the name of a SQL Server alias type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DataType {
    /// The type as written, because a MySQL type can depend on the table's character set.
    BuiltIn(SourceType),
    Alias(Box<TableId>),
}

/// A type defined by `CREATE TYPE ... FROM` or `sp_addtype`.
#[derive(Debug, Clone)]
pub struct AliasType {
    /// The underlying built-in type.
    pub base: SourceType,
    /// The default nullability of columns of this type.
    pub nullable: bool,
}

/// The properties of a MySQL character set that affect column types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Charset {
    Binary,
    Text { max_character_bytes: u8 },
}

impl Default for Charset {
    fn default() -> Self {
        Self::from_name("utf8mb4")
    }
}

impl Charset {
    /// Returns the character set for `name`, which may also name a collation.
    pub fn from_name(name: &str) -> Self {
        let name = name.split('_').next().unwrap_or_default();
        let max_character_bytes = match &*name.to_ascii_lowercase() {
            "binary" => return Self::Binary,
            "utf8mb4" | "utf16" | "utf16le" | "utf32" | "gb18030" | "uca1400" | "default" => 4,
            "utf8" | "utf8mb3" | "ujis" | "eucjpms" => 3,
            "ucs2" | "big5" | "cp932" | "euckr" | "gb2312" | "gbk" | "sjis" => 2,
            _ => 1,
        };
        Self::Text {
            max_character_bytes,
        }
    }
}

/// Whether an index defines a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IndexKind {
    Primary,
    Unique,
    /// A non-unique, filtered or expression index. Only its name is used.
    Other,
}

/// An index or key constraint as a statement declares it.
#[derive(Debug)]
pub struct Index {
    /// Whether it is a primary key, a unique key or neither.
    pub kind: IndexKind,
    /// `None` if the server generates the name.
    pub name: Option<String>,
    /// The column names in key order.
    pub columns: Vec<String>,
}

/// A part of the text that dynamic SQL is built from.
#[derive(Debug)]
pub enum TextPart {
    Literal(String),
    /// A variable's lower-case name, including `@`.
    Variable(String),
    /// MySQL's `IF(condition, then_text, else_text)`.
    Conditional(Condition, [Vec<TextPart>; 2]),
    /// T-SQL's `QUOTENAME(text)`.
    QuoteName(Vec<TextPart>),
    /// Adds no text. The preceding parts are assigned only if a query returns a row.
    RequiresRow,
    Unknown,
}
