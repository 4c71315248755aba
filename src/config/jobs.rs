//! The `load` setting of a table.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor, value::MapAccessDeserializer};

use super::{List, Located, Rules, SOURCE_POSITION};
use crate::keyword::Keyword;

/// How a load job finds the rows that changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "snake_case")]
pub enum LoadMode {
    #[default]
    Snapshot,
    Incremental,
    Cdc,
}

/// The `load` setting, written as `MODE`, `incremental:COLUMN`, or a map.
#[derive(Debug, Clone, Default)]
pub struct Load {
    pub mode: LoadMode,
    /// The watermark column: a modification time, a rowversion or an increasing id.
    pub column: Option<String>,
    /// How far before the watermark each run starts: in seconds for a time, or in values for an id.
    pub overlap: Option<u32>,
    /// Whether every run detects hard deletes.
    pub detects_deletes: bool,
}

impl Rules {
    /// Returns `order_by`. If it is unset and `load` is `cdc`, returns `source_position`, the position in the
    /// change log.
    pub(crate) fn get_order_by(&self) -> Option<&List> {
        static BY_POSITION: LazyLock<List> = LazyLock::new(|| List::from_iter([SOURCE_POSITION]));
        let is_cdc = |load: &&Located<Load>| load.mode == LoadMode::Cdc;
        let implied = self.load.as_ref().filter(is_cdc).map(|_| &*BY_POSITION);
        self.order_by.as_ref().or(implied)
    }
}

impl Load {
    /// Returns `self`, or an error if it has options that its mode does not support.
    fn validate_options(self) -> Result<Self, String> {
        let has_options = self.column.is_some() || self.overlap.is_some() || self.detects_deletes;
        match has_options && self.mode != LoadMode::Incremental {
            true => Err(format!(
                "`column`, `overlap` and `sweep` require load mode `incremental`, found `{}`",
                self.mode.get_keyword()
            )),
            false => Ok(self),
        }
    }
}

impl FromStr for Load {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mode, column) = text
            .split_once(':')
            .map_or((text, None), |(mode, column)| (mode, Some(column)));
        let load = Self {
            mode: LoadMode::parse_keyword(mode.trim())?,
            column: column.map(|column| column.trim().to_owned()),
            ..Self::default()
        };
        load.validate_options()
    }
}

impl<'de> Deserialize<'de> for Load {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LoadVisitor)
    }
}

struct LoadVisitor;

impl<'de> Visitor<'de> for LoadVisitor {
    type Value = Load;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("snapshot, incremental, cdc, or { mode: incremental, column: NAME }")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Load, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Load, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fields {
            #[serde(deserialize_with = "crate::keyword::deserialize_keyword")]
            mode: LoadMode,
            column: Option<String>,
            overlap: Option<u32>,
            #[serde(default)]
            sweep: bool,
        }
        let Fields {
            mode,
            column,
            overlap,
            sweep,
        } = Fields::deserialize(MapAccessDeserializer::new(map))?;
        Load {
            mode,
            column,
            overlap,
            detects_deletes: sweep,
        }
        .validate_options()
        .map_err(de::Error::custom)
    }
}
