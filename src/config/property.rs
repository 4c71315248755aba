//! The value of a storage property, with its YAML type.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

/// The value of a storage property. Values are compared as text, because the lock file records only the text.
#[derive(Debug, Clone, Eq)]
pub enum PropertyValue {
    Text(String),
    /// A number or a boolean.
    Unquoted(String),
    List(Vec<PropertyValue>),
}

impl PropertyValue {
    /// Returns the list in Trino's `ARRAY['a', 'b']` syntax, or `None` if `text` is not an array of string
    /// literals.
    fn parse_array(text: &str) -> Option<Self> {
        let mut rest = text.trim().strip_circumfix("ARRAY[", ']')?.trim();
        let mut items = Vec::new();
        while !rest.is_empty() {
            let (item, after) = rest.strip_prefix('\'')?.split_once('\'')?;
            items.push(Self::Text(item.to_owned()));
            rest = match after.trim_start() {
                "" => "",
                separated => separated.strip_prefix(',')?.trim_start(),
            };
        }
        Some(Self::List(items))
    }
}

/// A list is comma-separated, as in Hive's and Spark's properties.
impl fmt::Display for PropertyValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Unquoted(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str(&Vec::from_iter(items.iter().map(Self::to_string)).join(","))
            }
        }
    }
}

impl PartialEq for PropertyValue {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Serialize for PropertyValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for PropertyValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PropertyVisitor)
    }
}

struct PropertyVisitor;

impl<'de> Visitor<'de> for PropertyVisitor {
    type Value = PropertyValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a number, a boolean or a list")
    }

    fn visit_str<E>(self, text: &str) -> Result<PropertyValue, E> {
        Ok(PropertyValue::parse_array(text).unwrap_or_else(|| PropertyValue::Text(text.into())))
    }

    fn visit_bool<E>(self, value: bool) -> Result<PropertyValue, E> {
        Ok(PropertyValue::Unquoted(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<PropertyValue, E> {
        Ok(PropertyValue::Unquoted(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<PropertyValue, E> {
        Ok(PropertyValue::Unquoted(value.to_string()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<PropertyValue, E> {
        match value.is_finite() {
            true => Ok(PropertyValue::Unquoted(format!("{value:?}"))),
            false => Err(E::custom(format!(
                "the property value is {value}, expected a finite number"
            ))),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<PropertyValue, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element()? {
            items.push(item);
        }
        Ok(PropertyValue::List(items))
    }
}
