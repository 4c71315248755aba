//! Queries the `sys` views of the current database, and builds tables from the rows.
//!
//! Each query reads one view, and the rows are joined in memory. Joins on catalog views are slow
//! when their statistics are stale, and an inner join would drop a column whose type is not
//! visible.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::session::Session;
use crate::catalog::{Column, InternalTableKind, SourceKind, SourceType, Table, TableId};
use crate::diagnostic::Result;
use crate::dialect::SourceDialect;
use crate::source::live::collector::add_key;

/// Catalog columns added after SQL Server 2008. A query that references a missing one fails.
const NEWER_COLUMNS: [(&str, &str); 6] = [
    ("sys.tables", "temporal_type"),
    ("sys.tables", "ledger_type"),
    ("sys.tables", "is_dropped_ledger_table"),
    ("sys.columns", "graph_type"),
    ("sys.columns", "is_dropped_ledger_column"),
    ("sys.columns", "vector_dimensions"),
];

const SCHEMAS_QUERY: &str = "SELECT schema_id, name FROM sys.schemas";

const TABLES_QUERY: &str = "SELECT object_id, schema_id, name, is_ms_shipped, \
    temporal_type, ledger_type, is_dropped_ledger_table FROM sys.tables";

const TYPES_QUERY: &str = "SELECT user_type_id, name, is_user_defined FROM sys.types";

const COLUMNS_QUERY: &str = "SELECT object_id, column_id, name, user_type_id, system_type_id, \
    max_length, [precision], scale, vector_dimensions, is_nullable, is_computed, \
    graph_type, is_dropped_ledger_column FROM sys.columns ORDER BY object_id, column_id";

const UNIQUE_INDEXES_QUERY: &str = "SELECT object_id, index_id, is_primary_key FROM sys.indexes \
    WHERE is_unique = 1 AND has_filter = 0 AND is_disabled = 0 AND is_hypothetical = 0";

/// `key_ordinal` is 0 for included columns, and for partitioning columns that are not in the key.
const KEY_COLUMNS_QUERY: &str = "SELECT object_id, index_id, column_id FROM sys.index_columns \
    WHERE key_ordinal > 0 ORDER BY object_id, index_id, key_ordinal";

const COLUMN_SETS_QUERY: &str =
    "SELECT object_id, column_id FROM sys.all_columns WHERE is_column_set = 1";

const PROPERTIES_QUERY: &str = "SELECT major_id, minor_id, name, CAST(value AS nvarchar(max)) \
    FROM sys.extended_properties \
    WHERE class = 1 AND name IN ('MS_Description', 'microsoft_database_tools_support')";

/// The `graph_type` values of selectable columns: `$node_id` or `$edge_id`, `$from_id` and
/// `$to_id`.
const READABLE_GRAPH_COLUMNS: [&str; 3] = ["2", "5", "8"];

/// An object, column, index or type id. Ids are only compared, so they are not parsed as numbers.
type CatalogId = String;

/// The session's current database, and the `NEWER_COLUMNS` that its server lacks.
pub struct Database {
    /// The result of `DB_NAME()`.
    pub name: String,
    missing_columns: Vec<&'static str>,
}

impl Database {
    /// Returns the current database of `session`.
    pub async fn read_current(session: &mut Session<'_>) -> Result<Self> {
        let probes =
            NEWER_COLUMNS.map(|(view, column)| format!("COL_LENGTH('{view}', '{column}')"));
        let sql = format!("SELECT DB_NAME(), {}", probes.join(", "));
        let row = session
            .query_rows::<{ NEWER_COLUMNS.len() + 1 }>(&sql)
            .await?
            .pop();
        let [name, lengths @ ..] =
            row.ok_or_else(|| session.build_query_error("the DB_NAME() query returned no rows"))?;
        let probed = NEWER_COLUMNS.iter().zip(lengths);
        let missing = probed.filter(|(_, length)| length.is_empty());
        Ok(Self {
            name,
            missing_columns: missing.map(|((_, column), _)| *column).collect(),
        })
    }

    /// Returns the tables of this database, with their columns, keys and comments.
    pub async fn read_tables(&self, session: &mut Session<'_>) -> Result<Vec<Table>> {
        let mut comments = HashMap::new();
        let mut tool_table_ids = HashSet::new();
        for [object, column, name, value] in session.query_rows(PROPERTIES_QUERY).await? {
            if !name.eq_ignore_ascii_case("MS_Description") {
                tool_table_ids.insert(object);
            } else if !value.is_empty() {
                comments.insert([object, column], value);
            }
        }
        let mut tables = self.read_table_headers(session, &tool_table_ids).await?;
        for (object, table) in &mut tables {
            table.comment = comments.remove(&[object.clone(), "0".to_owned()]);
        }
        let names = self.add_columns(session, &mut tables, comments).await?;
        add_keys(session, &mut tables, &names).await?;
        for id in session.query_rows::<2>(COLUMN_SETS_QUERY).await? {
            if let Some((table, name)) = tables.get_mut(&id[0]).zip(names.get(&id))
                && let Some(index) = table.find_column_index(name)
            {
                table.mark_column_set(index);
            }
        }
        Ok(tables.into_values().collect())
    }

    /// Returns `sql` with NULL in place of each column that this server lacks.
    fn replace_missing_columns(&self, sql: &str) -> String {
        let missing = self.missing_columns.iter();
        missing.fold(sql.to_owned(), |sql, column| {
            sql.replace(column, "CAST(NULL AS int)")
        })
    }

    /// Returns the tables by object id, without columns, keys or comments.
    async fn read_table_headers(
        &self,
        session: &mut Session<'_>,
        tool_table_ids: &HashSet<CatalogId>,
    ) -> Result<BTreeMap<CatalogId, Table>> {
        let schemas = session.query_rows(SCHEMAS_QUERY).await?.into_iter();
        let schemas: HashMap<CatalogId, String> = schemas.map(|[id, name]| (id, name)).collect();
        let mut tables = BTreeMap::new();
        for row in session
            .query_rows(&self.replace_missing_columns(TABLES_QUERY))
            .await?
        {
            let [
                object,
                schema,
                name,
                shipped,
                temporal_type,
                ledger_type,
                dropped,
            ] = row;
            let schema = schemas.get(&schema).cloned();
            let is_named = |names: &[&str]| names.iter().any(|n| name.eq_ignore_ascii_case(n));
            let internal = match schema.as_deref() {
                Some("dbo") if is_named(&["sysdiagrams", "dtproperties"]) => {
                    Some(InternalTableKind::Diagram)
                }
                Some("dbo") if is_named(&["systranschemas"]) => {
                    Some(InternalTableKind::ChangeDataCapture)
                }
                Some("cdc") if shipped == "1" => Some(InternalTableKind::ChangeDataCapture),
                _ if temporal_type == "1" || ledger_type == "1" => {
                    Some(InternalTableKind::TemporalHistory)
                }
                _ if shipped == "1" || dropped == "1" => Some(InternalTableKind::System),
                _ => tool_table_ids
                    .contains(&object)
                    .then_some(InternalTableKind::Diagram),
            };
            let database = Some(self.name.clone());
            let id = TableId {
                database,
                schema,
                name,
            };
            tables.insert(
                object,
                Table {
                    id,
                    internal,
                    ..Table::default()
                },
            );
        }
        Ok(tables)
    }

    /// Adds the columns to `tables`, and returns their names by `[object_id, column_id]`.
    async fn add_columns(
        &self,
        session: &mut Session<'_>,
        tables: &mut BTreeMap<CatalogId, Table>,
        mut comments: HashMap<[CatalogId; 2], String>,
    ) -> Result<HashMap<[CatalogId; 2], String>> {
        let types = TypeNames::read_from_server(session).await?;
        let mut names = HashMap::new();
        for row in session
            .query_rows::<13>(&self.replace_missing_columns(COLUMNS_QUERY))
            .await?
        {
            let [object, id, name, declared, base, rest @ ..] = row;
            let [
                bytes,
                precision,
                scale,
                dimensions,
                nullable,
                computed,
                graph,
                dropped,
            ] = rest;
            let is_readable = graph.is_empty() || READABLE_GRAPH_COLUMNS.contains(&graph.as_str());
            let table = tables.get_mut(&object);
            let Some(table) = table.filter(|_| is_readable && dropped != "1") else {
                continue;
            };
            let type_name = types.resolve_name(&declared, &base);
            let id = [object, id];
            table.columns.push(Column {
                name: name.clone(),
                source_type: build_source_type(type_name, &bytes, precision, scale, dimensions),
                nullable: nullable != "0",
                computed: computed == "1",
                comment: comments.remove(&id),
                previous_names: Vec::new(),
                inputs: Vec::new(),
            });
            names.insert(id, name);
        }
        Ok(names)
    }
}

async fn add_keys(
    session: &mut Session<'_>,
    tables: &mut BTreeMap<CatalogId, Table>,
    names: &HashMap<[CatalogId; 2], String>,
) -> Result<()> {
    let indexes = session.query_rows(UNIQUE_INDEXES_QUERY).await?;
    let mut parts: HashMap<[CatalogId; 2], Vec<_>> = HashMap::new();
    for [object, index, column] in session.query_rows(KEY_COLUMNS_QUERY).await? {
        let name = names.get(&[object.clone(), column]).cloned();
        parts.entry([object, index]).or_default().push(name);
    }
    for [object, index, is_primary] in indexes {
        if let (Some(table), Some(parts)) =
            (tables.get_mut(&object), parts.remove(&[object, index]))
        {
            add_key(table, is_primary == "1", parts);
        }
    }
    Ok(())
}

/// The names in `sys.types`, by `user_type_id`.
#[derive(Default)]
struct TypeNames {
    built_in: HashMap<CatalogId, String>,
    user_defined: HashMap<CatalogId, String>,
}

impl TypeNames {
    async fn read_from_server(session: &mut Session<'_>) -> Result<Self> {
        let mut types = Self::default();
        for [id, name, is_user_defined] in session.query_rows(TYPES_QUERY).await? {
            match is_user_defined.as_str() {
                "1" => types.user_defined.insert(id, name),
                _ => types.built_in.insert(id, name),
            };
        }
        Ok(types)
    }

    /// Returns the name of type `declared`, or of `base` if it is an alias type. A CLR type has no
    /// base type, and is reported as `assembly` if the login cannot see it.
    fn resolve_name(&self, declared: &str, base: &str) -> &str {
        (self.built_in.get(declared))
            .or_else(|| self.built_in.get(base))
            .or_else(|| self.user_defined.get(declared))
            .map_or("assembly", String::as_str)
    }
}

/// Returns the canonical type for a `sys.columns` row. `bytes` is its `max_length`.
fn build_source_type(
    name: &str,
    bytes: &str,
    precision: String,
    scale: String,
    dimensions: String,
) -> SourceType {
    let format_length = |bytes_per_unit: u32| match bytes.parse::<u32>() {
        Ok(bytes) => (bytes / bytes_per_unit).to_string(),
        Err(_) => "max".to_owned(), // Stored as -1.
    };
    let mut source_type = SourceType::from_name(name.to_lowercase());
    source_type.parameters = match source_type.name.as_str() {
        "char" | "varchar" | "binary" | "varbinary" => vec![format_length(1)],
        "nchar" | "nvarchar" => vec![format_length(2)],
        "decimal" | "numeric" => vec![precision, scale],
        "time" | "datetime2" | "datetimeoffset" => vec![scale],
        "vector" if !dimensions.is_empty() => vec![dimensions],
        _ => Vec::new(),
    };
    SourceDialect::from_kind(SourceKind::SqlServer).canonicalize_type(source_type)
}
