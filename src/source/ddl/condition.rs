//! The conditions of `IF` and `WHILE`, in a form that the replay can evaluate.

use std::cmp::Ordering;

/// A Boolean expression. `Unknown` is any expression that the grammar does not recognize.
#[derive(Debug)]
pub enum Condition {
    Unknown,
    /// True if comparing the left value with the right one gives one of the listed orderings.
    Compare(Value, &'static [Ordering], Value),
    Exists(Lookup),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// An operand of a comparison.
#[derive(Debug)]
pub enum Value {
    Constant(Constant),
    /// A variable's lower-case name, including `@`.
    Variable(String),
    CurrentDatabase,
    /// 1 if the lookup finds its table or column, otherwise 0.
    Count(Box<Lookup>),
    Unknown,
}

impl Value {
    /// Returns a string constant.
    pub fn from_text(text: &str) -> Self {
        Self::Constant(Constant::Text(text.to_owned()))
    }

    /// Returns whether this is a string constant equal to `expected`, ignoring case and surrounding
    /// spaces.
    pub fn is_text(&self, expected: &str) -> bool {
        matches!(self, Self::Constant(Constant::Text(text)) if text.trim().eq_ignore_ascii_case(expected))
    }

    /// Returns a numeric constant.
    pub fn from_number(number: u64) -> Self {
        Self::Constant(Constant::Number(number))
    }
}

/// A value that is known without a server.
#[derive(Debug, Clone)]
pub enum Constant {
    Number(u64),
    Text(String),
    /// The value of `DATABASE()` in a script that selects no database.
    NoDatabase,
}

/// A search of the server's catalog for one table or column.
#[derive(Debug, Default)]
pub struct Lookup {
    /// The required value of each field.
    pub filters: Vec<(Field, Value)>,
    /// If false, the query can also match a view or another object that the replay does not track.
    pub only_tables: bool,
}

/// A catalog attribute that a `Lookup` filters on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// A qualified name, as passed to `OBJECT_ID`.
    Path,
    Schema,
    Table,
    Column,
    Type,
    /// A type that the column must not have.
    OtherType,
}
