//! The settings of Sqoop imports. `docs/sqoop.md` describes each setting.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::Located;

/// The tool that transfers rows from the source to the warehouse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "snake_case")]
pub enum Via {
    /// The source database's command-line client
    Client,
    /// Saved Sqoop jobs, for Hive
    Sqoop,
}

impl<'de> Deserialize<'de> for Via {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::keyword::deserialize_keyword(deserializer)
    }
}

/// Anything unset falls back to an earlier rule, then to the default.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Sqoop {
    pub pattern: Option<Located<Pattern>>,
    #[serde(rename = "folder")]
    pub directory: Option<Located<String>>,
    pub archive: Option<Located<String>>,
    /// A JDBC URL, in place of the one that the scripts make.
    pub connect: Option<Located<String>>,
    pub password_file: Option<Located<String>>,
    pub metastore: Option<Located<String>>,
    pub split_by: Option<Located<String>>,
    pub mappers: Option<Located<u32>>,
    /// Whether an incremental table can also be imported in full, to find rows that have gone.
    pub hard_deletes: Option<bool>,
    pub existing: Option<Existing>,
}

/// How a table's imported files are stored.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, strum::VariantArray, strum::EnumMessage, Serialize,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// The files are retained, and the history table reads them.
    #[default]
    History,
    /// The files are loaded into a dimension with each key's latest row, and then archived.
    Type1,
    /// The files are loaded into a dimension with every version of each row, and then archived.
    Type2,
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::keyword::deserialize_keyword(deserializer)
    }
}

/// A folder that a plain Sqoop job of the user's fills.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Existing {
    #[serde(rename = "folder")]
    pub directory: Located<String>,
    pub delimiter: Option<Located<String>>,
    pub null_marker: Option<String>,
    /// The first file with today's columns, where the number of fields does not tell.
    pub changed_from: Option<Located<String>>,
}
