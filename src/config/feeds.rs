//! The `feeds` setting, which declares text files as tables. `docs/feeds.md` describes each key.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::{Deserializer, Error, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Serialize};

use super::{List, Located};

/// Feeds by `name` or `schema.name`.
pub type Feeds = IndexMap<Located<String>, Feed>;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feed {
    /// A folder, a file or a pattern of files, as the warehouse sees it.
    pub location: Located<String>,
    #[serde(default, deserialize_with = "deserialize_non_null")]
    pub delimiter: Option<Located<String>>,
    #[serde(default, deserialize_with = "deserialize_non_null")]
    pub quote: Option<Located<String>>,
    /// A regular expression with a group for each field, in place of a delimiter.
    pub pattern: Option<Located<String>>,
    #[serde(default)]
    pub header_rows: Located<u32>,
    /// Whether the last header row must have the names of the columns.
    #[serde(default = "get_default_check_header")]
    pub check_header: bool,
    #[serde(default, deserialize_with = "deserialize_non_null")]
    pub null_marker: Option<Located<String>>,
    /// Whether `\"` and `\\` in a field stand for their second character.
    #[serde(default)]
    pub backslash_escapes: bool,
    #[serde(default)]
    pub key: List,
    #[serde(deserialize_with = "deserialize_columns")]
    #[schemars(with = "IndexMap<String, TypeOrMap>")]
    pub columns: Vec<(Located<String>, FeedColumn)>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FeedColumn {
    /// `text` unless stated.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// The field's name in the header, if that is not the column's name.
    pub header: Option<String>,
    /// How a date or a time is written, such as `%d/%m/%Y`.
    pub format: Option<String>,
    /// The column that this one is derived from. Without it, the column is a field of the file.
    pub from: Option<String>,
    pub part: Option<UrlPart>,
    /// Whether a line without it is a reject.
    pub required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UrlPart {
    Host,
    HostWithoutWww,
    Path,
    FileName,
}

fn get_default_check_header() -> bool {
    true
}

/// Returns the deserialized string, and rejects null. YAML parses an unquoted `~`, `NULL` or tab as null, which
/// would otherwise select the default without an error.
fn deserialize_non_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Located<String>>, D::Error> {
    let parsed = Option::deserialize(deserializer)?;
    let message = "expected a string, found YAML null: put quotes around the value";
    parsed.map(Some).ok_or_else(|| D::Error::custom(message))
}

fn deserialize_columns<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(Located<String>, FeedColumn)>, D::Error> {
    let parsed = IndexMap::<Located<String>, TypeOrMap>::deserialize(deserializer)?;
    Ok(Vec::from_iter(
        parsed.into_iter().map(|(name, column)| (name, column.0)),
    ))
}

/// A feed column, written as a type name or as a map of settings.
pub(super) struct TypeOrMap(FeedColumn);

impl<'de> Deserialize<'de> for TypeOrMap {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TypeOrMapVisitor).map(Self)
    }
}

struct TypeOrMapVisitor;

impl<'de> Visitor<'de> for TypeOrMapVisitor {
    type Value = FeedColumn;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a type name or a map of column settings; inside { }, put quotes around a type that contains a comma")
    }

    fn visit_str<E>(self, type_name: &str) -> Result<FeedColumn, E> {
        Ok(FeedColumn {
            type_name: Some(type_name.to_owned()),
            ..FeedColumn::default()
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<FeedColumn, A::Error> {
        FeedColumn::deserialize(MapAccessDeserializer::new(map))
    }
}
