//! Converts names, columns and tables to template values. Their attributes are in `attributes`.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use minijinja::value::{Object, ObjectRepr, Value};

use super::attributes::{self, COLUMN_ATTRIBUTES, STORAGE_ATTRIBUTES, TABLE_ATTRIBUTES};
use crate::dialect::Target;
use crate::model::{ColumnPlan, StoragePlan, TablePlan};

/// A target identifier. It prints with quotes if it needs them.
#[derive(Debug)]
pub(super) struct Name(pub String);

impl Object for Name {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    /// Writes the unquoted name, for `~` and the string filters. Their result is text, not SQL.
    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A target identifier with its schema.
#[derive(Debug)]
pub(super) struct QualifiedName {
    schema: String,
    name: String,
    cached_sql: OnceLock<String>,
}

impl QualifiedName {
    /// Returns `schema.name`, quoted for `target`. A value is rendered for only one target.
    pub fn to_sql(&self, target: &Target) -> &str {
        self.cached_sql.get_or_init(|| {
            [
                &*target.quote_identifier(&self.schema),
                ".",
                &target.quote_identifier(&self.name),
            ]
            .concat()
        })
    }
}

impl Object for QualifiedName {
    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.schema, self.name)
    }

    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        match key {
            "schema" => Some(create_name(&self.schema)),
            "name" => Some(create_name(&self.name)),
            _ => None,
        }
    }
}

/// Returns a value that prints as the identifier `text`.
pub(crate) fn create_name(text: &str) -> Value {
    Value::from_object(Name(text.to_owned()))
}

/// Returns a value that prints as the identifier `name` in `schema`.
pub(crate) fn create_qualified_name(schema: &str, name: &str) -> Value {
    Value::from_object(QualifiedName {
        schema: schema.to_owned(),
        name: name.to_owned(),
        cached_sql: OnceLock::new(),
    })
}

/// Returns a value that prints `sql` unchanged. `sql` must already be escaped or validated.
pub(crate) fn mark_as_sql(sql: impl Into<String>) -> Value {
    Value::from_safe_string(sql.into())
}

impl ColumnPlan {
    /// Returns the name that the template attribute `attribute` has, or `None` if it is not a name.
    pub(crate) fn get_name_by_attribute(&self, attribute: &str) -> Option<&str> {
        Some(match attribute {
            "name" => &self.name,
            "shown" => &self.view_column_name,
            "in_versions" => self
                .versions_column_name
                .as_ref()
                .unwrap_or(&self.view_column_name),
            "in_changes" => self
                .changes_column_name
                .as_ref()
                .unwrap_or(&self.view_column_name),
            _ => return None,
        })
    }
}

impl Object for ColumnPlan {
    fn render(self: &Arc<Self>, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }

    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        let attribute = (COLUMN_ATTRIBUTES.iter()).find(|attribute| attribute.name == key)?;
        Some((attribute.compute)(self))
    }
}

/// Returns the template value of `column`.
pub(crate) fn create_column(column: &Arc<ColumnPlan>) -> Value {
    Value::from_dyn_object(Arc::clone(column))
}

/// Returns the template value of `storage`.
pub(crate) fn create_storage(storage: &StoragePlan) -> Value {
    attributes::build_map(STORAGE_ATTRIBUTES, storage)
}

/// The inputs of a table's attributes. Each attribute is computed on its first use.
#[derive(Debug)]
pub(super) struct TableData {
    pub plan: TablePlan,
    pub target: Arc<Target>,
    /// In the order of `TABLE_ATTRIBUTES`.
    cached_attributes: Vec<OnceLock<Value>>,
}

#[derive(Debug)]
struct Table {
    data: Arc<TableData>,
    /// Replaces the attribute `history`.
    history: Option<Value>,
}

/// Returns the template value of `plan`.
pub(super) fn create_table(plan: &TablePlan, target: &Arc<Target>) -> Value {
    let data = TableData {
        plan: plan.clone(),
        target: Arc::clone(target),
        cached_attributes: TABLE_ATTRIBUTES.iter().map(|_| OnceLock::new()).collect(),
    };
    Value::from_object(Table {
        data: Arc::new(data),
        history: None,
    })
}

/// Returns `table` with `history` as its history table, or `None` if `table` is not a table.
pub(super) fn replace_history(table: &Value, history: Value) -> Option<Value> {
    let table: &Table = table.downcast_object_ref()?;
    Some(Value::from_object(Table {
        data: Arc::clone(&table.data),
        history: Some(history),
    }))
}

impl Object for Table {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        static INDEX_BY_NAME: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
            let names = TABLE_ATTRIBUTES.iter().map(|attribute| attribute.name);
            names.zip(0..).collect()
        });
        if key == "history" && self.history.is_some() {
            return self.history.clone();
        }
        let index = *INDEX_BY_NAME.get(key)?;
        let compute = || (TABLE_ATTRIBUTES[index].compute)(&self.data);
        Some(
            self.data.cached_attributes[index]
                .get_or_init(compute)
                .clone(),
        )
    }
}
