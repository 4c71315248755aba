//! Source dialects: their quoting rules, and the canonical name and logical type of each source
//! type.

use std::collections::BTreeMap;

use foldhash::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::logical_type::{LogicalType, LogicalTypeKind};
use crate::catalog::{SourceKind, SourceType, TableId};

/// The contents of one file in `dialects/sources`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceDialect {
    #[serde(default)]
    syntax: Syntax,
    /// Whether the qualifier of a table name is a database instead of a schema.
    #[serde(default)]
    pub(crate) schema_is_database: bool,
    /// The settings that load jobs use.
    #[serde(default)]
    pub(crate) loading: SourceLoading,
    synonyms: HashMap<String, SourceType>,
    types: HashMap<String, TypeDefinition>,
    #[serde(default)]
    #[serde(rename = "read_alike")]
    type_families: Vec<Vec<String>>,
}

/// How the source's SQL quotes identifiers and string literals.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Syntax {
    /// The opening and the closing character. The closing one is doubled inside a name.
    identifier_quotes: (char, char),
    literal_prefix: String,
    backslash_escapes: bool,
}

/// The source settings that load jobs use.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SourceLoading {
    /// The source's directory under `templates/jobs` and `templates/jobs/sqoop`.
    pub templates: String,
    /// The prefix of the source's JDBC URLs.
    pub jdbc_prefix: String,
    /// Whether `load: cdc` is supported.
    pub has_change_tables: bool,
    /// Whether a job's type check compares lower-case names as bytes, because the collation of the
    /// source's catalog may treat `é` and `e` as equal.
    pub compares_lower_case_names: bool,
}

/// An entry of `types`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct TypeDefinition {
    #[serde(rename = "holds")]
    logical_type: LogicalTypeKind,
    /// The meaning and default value of each parameter, in order.
    #[serde(default)]
    parameters: IndexMap<Parameter, u32>,
    #[serde(default)]
    keeps_parameters: bool,
    /// A display width that is significant for the signed type, as in `tinyint(1)`, and is
    /// therefore kept in the canonical type.
    keeps_width: Option<u32>,
    length: Option<u32>,
    precision: Option<u32>,
    scale: Option<u32>,
    first_year: Option<u32>,
    unsigned: Option<Box<TypeDefinition>>,
    /// The type that the server creates, keyed by the upper bound of the only parameter.
    #[serde(default)]
    resolves_to: BTreeMap<u32, String>,
    /// A narrower logical type that is sufficient, keyed by the upper bound of the first parameter.
    #[serde(default)]
    narrower: BTreeMap<u32, LogicalTypeKind>,
}

#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Parameter {
    Length,
    Precision,
    Scale,
}

impl SourceDialect {
    /// Returns the built-in dialect of the source `kind`.
    pub fn from_kind(kind: SourceKind) -> &'static Self {
        fn parse_dialect(yaml: &str) -> SourceDialect {
            serde_saphyr::from_str(yaml).expect("bundled source dialects are valid")
        }
        static SQL_SERVER: LazyLock<SourceDialect> =
            LazyLock::new(|| parse_dialect(include_str!("../../dialects/sources/sqlserver.yaml")));
        static MYSQL: LazyLock<SourceDialect> =
            LazyLock::new(|| parse_dialect(include_str!("../../dialects/sources/mysql.yaml")));
        match kind {
            SourceKind::SqlServer => &SQL_SERVER,
            SourceKind::MySql => &MYSQL,
        }
    }

    /// Returns `name` as a quoted identifier in the source's SQL.
    pub(crate) fn quote_identifier(&self, name: &str) -> String {
        let (open, close) = self.syntax.identifier_quotes;
        format!(
            "{open}{}{close}",
            name.replace(close, &format!("{close}{close}"))
        )
    }

    /// Returns `text` as a string literal in the source's SQL.
    pub(crate) fn quote_literal(&self, text: &str) -> String {
        let mut escaped = text.replace('\'', "''");
        if self.syntax.backslash_escapes {
            escaped = escaped.replace('\\', "\\\\");
        }
        format!("{}'{escaped}'", self.syntax.literal_prefix)
    }

    /// Returns the database that contains the table `id`, if the source names it.
    pub(crate) fn get_database<'a>(&self, id: &'a TableId) -> Option<&'a str> {
        match self.schema_is_database {
            true => id.schema.as_deref(),
            false => id.database.as_deref(),
        }
    }

    /// Returns whether `name`, in lower case with single spaces, is a built-in type or a synonym.
    pub fn is_known_type(&self, name: &str) -> bool {
        self.types.contains_key(name) || self.synonyms.contains_key(name)
    }

    /// Returns `source_type` with its synonym resolved, default parameters added, and parameters
    /// that do not constrain values removed. An unknown type is returned unchanged.
    pub fn canonicalize_type(&self, mut source_type: SourceType) -> SourceType {
        if let Some(canonical) = self.synonyms.get(&source_type.name) {
            source_type.name.clone_from(&canonical.name);
            source_type.unsigned |= canonical.unsigned;
            if !canonical.parameters.is_empty() {
                source_type.parameters.clone_from(&canonical.parameters);
            }
        }
        let Some(definition) = self.types.get(&source_type.name) else {
            return source_type;
        };
        if source_type.parameters.len() == 1
            && let Some(name) = find_by_upper_bound(
                &definition.resolves_to,
                source_type.get_numeric_parameter(0),
            )
        {
            source_type.name.clone_from(name);
        }
        let has_kept_width = !source_type.unsigned
            && (definition.keeps_width)
                .is_some_and(|width| source_type.get_numeric_parameter(0) == Some(width));
        if !definition.keeps_parameters && !has_kept_width {
            source_type.parameters.truncate(definition.parameters.len());
            let defaults = definition
                .parameters
                .values()
                .skip(source_type.parameters.len());
            source_type.parameters.extend(defaults.map(u32::to_string));
        }
        source_type
    }

    /// Returns the logical type that can store every value of the canonical `source_type`, or
    /// `None` if the type is unknown.
    pub fn get_logical_type(&self, source_type: &SourceType) -> Option<LogicalType> {
        let signed = self.types.get(&source_type.name)?;
        let definition = match &signed.unsigned {
            Some(unsigned) if source_type.unsigned => unsigned,
            _ => signed,
        };
        if let Some(kind) =
            find_by_upper_bound(&definition.narrower, source_type.get_numeric_parameter(0))
        {
            return Some(LogicalType::from_kind(*kind));
        }
        let get_parameter = |parameter| {
            source_type.get_numeric_parameter(definition.parameters.get_index_of(&parameter)?)
        };
        Some(LogicalType {
            kind: definition.logical_type,
            length: get_parameter(Parameter::Length).or(definition.length),
            precision: get_parameter(Parameter::Precision).or(definition.precision),
            scale: get_parameter(Parameter::Scale).or(definition.scale),
            first_year: definition.first_year,
        })
    }

    /// Returns the names of the types that a load job reads in the same way as `source_type`, or
    /// `None` if jobs do not check this type.
    pub fn find_type_family(&self, source_type: &SourceType) -> Option<&[String]> {
        let mut families = self.type_families.iter().map(Vec::as_slice);
        families.find(|family| family.contains(&source_type.name))
    }

    /// Returns the built-in type names, in arbitrary order.
    pub fn iter_type_names(&self) -> impl Iterator<Item = &str> {
        self.types.keys().map(String::as_str)
    }
}

/// Returns the entry of `entries` with the smallest key that is at least `value`.
fn find_by_upper_bound<T>(entries: &BTreeMap<u32, T>, value: Option<u32>) -> Option<&T> {
    entries.range(value?..).next().map(|(_, entry)| entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonicalizes_synonyms_and_parameters() {
        for (kind, declared, expected) in [
            (
                SourceKind::MySql,
                "INT(11) UNSIGNED ZEROFILL",
                "int unsigned",
            ),
            (SourceKind::MySql, "boolean", "tinyint(1)"),
            (SourceKind::MySql, "int1(1)", "tinyint(1)"),
            (SourceKind::MySql, "tinyint(2)", "tinyint"),
            (SourceKind::MySql, "tinyint(1) zerofill", "tinyint unsigned"),
            (SourceKind::MySql, "numeric(7)", "decimal(7,0)"),
            (SourceKind::MySql, "float(30)", "double"),
            (SourceKind::MySql, "float(30,2)", "float"),
            (SourceKind::MySql, "blob(300)", "blob"),
            (SourceKind::MySql, "serial", "bigint unsigned"),
            (
                SourceKind::MySql,
                "enum('a,b','c''d)')",
                "enum('a,b','c''d)')",
            ),
            (SourceKind::SqlServer, "float(24)", "real"),
            (SourceKind::SqlServer, "sysname", "nvarchar(128)"),
            (SourceKind::SqlServer, "datetime2", "datetime2(7)"),
            (SourceKind::SqlServer, "varchar(max)", "varchar(max)"),
        ] {
            let actual =
                SourceDialect::from_kind(kind).canonicalize_type(declared.parse().unwrap());
            assert_eq!(actual.to_string(), expected);
        }
    }
}
