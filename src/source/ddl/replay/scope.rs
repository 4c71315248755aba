//! The current database and default schema, which qualify the names in statements.

use std::collections::{HashMap, HashSet};

use super::names;
use crate::catalog::{SourceKind, TableId};
use crate::source::ddl::statement::Charset;

/// The context in which names are resolved.
pub struct Scope {
    kind: SourceKind,
    /// The current database. It persists from one script to the next.
    pub database: Option<String>,
    /// The default schema inside SQL Server's `CREATE SCHEMA`.
    pub schema: Option<String>,
    /// The schemas that the scripts create, which may differ only in case.
    declared_schemas: HashSet<String>,
    /// The first-seen case of each SQL Server schema name, by lower-case name. `databases` is the
    /// same for databases.
    schemas: HashMap<String, String>,
    databases: HashMap<String, String>,
    /// The default character set of each MySQL database.
    pub charsets: HashMap<Option<String>, Charset>,
}

impl Scope {
    /// Returns a scope with no current database.
    pub fn new(kind: SourceKind) -> Self {
        Self {
            kind,
            database: None,
            schema: None,
            declared_schemas: HashSet::new(),
            schemas: HashMap::from([("dbo".to_owned(), "dbo".to_owned())]),
            databases: HashMap::new(),
            charsets: HashMap::new(),
        }
    }

    /// Records that a script creates schema `name` with exactly this case.
    pub fn declare_schema(&mut self, name: &str) {
        self.declared_schemas.insert(name.to_owned());
        normalize_case(&mut self.schemas, &mut name.to_owned());
    }

    /// Returns `id` with the current database and default schema added where they are omitted.
    pub fn qualify_name(&self, mut id: TableId) -> TableId {
        if self.kind == SourceKind::MySql {
            id.schema = id.schema.or_else(|| self.database.clone());
        } else {
            id.database = id.database.or_else(|| self.database.clone());
            let default = || self.schema.as_deref().unwrap_or("dbo").to_owned();
            id.schema.get_or_insert_with(default);
        }
        id
    }

    /// Returns the qualified name of a new table, with its schema and database in the case that the
    /// server would store.
    pub fn qualify_new_name(&mut self, id: TableId) -> TableId {
        let mut id = self.qualify_name(id);
        if self.kind == SourceKind::SqlServer {
            if let Some(schema) = id
                .schema
                .as_mut()
                .filter(|schema| !self.declared_schemas.contains(*schema))
            {
                normalize_case(&mut self.schemas, schema);
            }
            if let Some(database) = &mut id.database {
                normalize_case(&mut self.databases, database);
            }
        }
        id
    }

    /// Returns the part of `id` that `USE` selects: the schema in MySQL, the database in SQL
    /// Server.
    pub fn get_database<'a>(&self, id: &'a TableId) -> Option<&'a str> {
        match self.kind {
            SourceKind::MySql => id.schema.as_deref(),
            SourceKind::SqlServer => id.database.as_deref(),
        }
    }

    /// Returns `id` without the part that `USE` selects.
    pub fn strip_database(&self, mut id: TableId) -> TableId {
        match self.kind {
            SourceKind::MySql => id.schema = None,
            SourceKind::SqlServer => id.database = None,
        }
        id
    }
}

fn normalize_case(exact_names: &mut HashMap<String, String>, name: &mut String) {
    match exact_names.get(&*names::fold_case(name)) {
        Some(first) => name.clone_from(first),
        None => drop(exact_names.insert(name.to_lowercase(), name.clone())),
    }
}
