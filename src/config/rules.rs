//! Table rules: the settings that can be set for all tables or by table pattern.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor, value::MapAccessDeserializer};

use super::{List, Load, Located};

/// Values by name or pattern, in file order. A later entry takes precedence.
pub type ByPattern<T> = IndexMap<Located<String>, T>;

/// What to do with a table. Anything unset falls back to an earlier rule, then to the default.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Replaces the table's name in the target.
    pub name: Option<Located<String>>,
    pub key: Option<List>,
    /// Source columns, or `source_position`, that say which of a key's rows is newest.
    pub order_by: Option<List>,
    pub deleted_when: Option<DeletedWhen>,
    pub latest: Option<Located<Latest>>,
    /// `versions`, `as_of`, `changes` or `all`.
    pub views: Option<List>,
    pub include_columns: Option<List>,
    pub exclude_columns: List,
    pub columns: ByPattern<ColumnRule>,
    /// Target types by source type.
    pub types: ByPattern<Located<String>>,
    pub keep_lengths: Option<bool>,
    pub storage: Storage,
    /// The name that the table had in the source. A `*` stands for its own.
    pub renamed_from: Option<Located<String>>,
    /// It continues no other table.
    pub new: Option<bool>,
    /// The table's name in the target, under which its history starts again. The old one stays.
    pub new_history: Option<Located<String>>,
    pub load: Option<Located<Load>>,
    /// Columns that leave the source only as a digest.
    pub hash: List,
    pub sqoop: Option<super::Sqoop>,
    /// The time zone of the source's timestamps that have none, such as `Europe/Oslo`.
    pub source_time_zone: Option<Located<String>>,
}

/// The `latest` setting: how the latest row of each key is provided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "snake_case")]
pub enum Latest {
    /// A view that queries the history table
    View,
    /// A table that a trigger maintains
    Table,
}

impl<'de> Deserialize<'de> for Latest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::keyword::deserialize_keyword(deserializer)
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ColumnRule {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub sql_type: Option<Located<String>>,
    /// The name that the column had in the source.
    pub renamed_from: Option<Located<String>>,
    /// It continues no other column, nor its own past where no type holds both.
    pub new: Option<bool>,
    /// Confirms that the column may be stored in clear text, although its values may come from a
    /// hashed or excluded column.
    pub unprotected: Option<Located<bool>>,
}

impl ColumnRule {
    /// Returns whether `unprotected` is set to true.
    pub(crate) fn is_unprotected(&self) -> bool {
        self.unprotected
            .as_ref()
            .is_some_and(|setting| setting.value)
    }
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Storage {
    pub format: Option<Located<String>>,
    pub compression: Option<Located<String>>,
    pub compression_level: Option<Located<u32>>,
    /// Passed to the engine. Each value is a string, a number, a boolean or a list.
    #[schemars(with = "IndexMap<String, serde_json::Value>")]
    pub properties: ByPattern<super::PropertyValue>,
}

/// The `deleted_when` setting: the soft-delete column of a source table.
#[derive(Debug, Clone)]
pub struct DeletedWhen {
    pub column: Located<String>,
    /// The values that mark a row as deleted. If empty: true, non-zero, or for a timestamp, not NULL.
    pub equals: List,
}

impl<'de> Deserialize<'de> for DeletedWhen {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Located { value, line } = Located::<ColumnOrMap>::deserialize(deserializer)?;
        let mut rule = value.0;
        rule.column.line = rule.column.line.or(line);
        Ok(rule)
    }
}

struct ColumnOrMap(DeletedWhen);

impl<'de> Deserialize<'de> for ColumnOrMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ColumnOrMapVisitor).map(Self)
    }
}

struct ColumnOrMapVisitor;

impl<'de> Visitor<'de> for ColumnOrMapVisitor {
    type Value = DeletedWhen;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a column name, or { column: NAME, equals: VALUES }")
    }

    fn visit_str<E>(self, column: &str) -> Result<DeletedWhen, E> {
        Ok(DeletedWhen {
            column: column.into(),
            equals: List::default(),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<DeletedWhen, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fields {
            column: Located<String>,
            #[serde(default)]
            equals: List,
        }
        let Fields { column, equals } = Fields::deserialize(MapAccessDeserializer::new(map))?;
        Ok(DeletedWhen { column, equals })
    }
}
