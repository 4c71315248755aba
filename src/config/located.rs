//! Config values with their line numbers.

use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use serde_saphyr::Spanned;

/// A value and its line number in the config file. `line` is `None` for a value from a flag.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Located<T> {
    pub value: T,
    pub line: Option<u64>,
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self { value, line: None }
    }
}

impl From<&str> for Located<String> {
    fn from(value: &str) -> Self {
        value.to_owned().into()
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Display> fmt::Display for Located<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<T>::deserialize(deserializer)?;
        Ok(Self {
            value: spanned.value,
            line: Some(spanned.referenced.line()),
        })
    }
}

/// A list of names, patterns or values. In YAML, a single item can be written without brackets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct List(pub Vec<Located<String>>);

impl Deref for List {
    type Target = [Located<String>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<S: Into<String>> FromIterator<S> for List {
    fn from_iter<I: IntoIterator<Item = S>>(items: I) -> Self {
        Self(items.into_iter().map(|item| item.into().into()).collect())
    }
}

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Located { value, line } = Located::<Items>::deserialize(deserializer)?;
        let mut items = value.0;
        items
            .iter_mut()
            .for_each(|item| item.line = item.line.or(line));
        Ok(Self(items))
    }
}

struct Items(Vec<Located<String>>);

impl<'de> Deserialize<'de> for Items {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ItemsVisitor)
    }
}

struct ItemsVisitor;

impl<'de> Visitor<'de> for ItemsVisitor {
    type Value = Items;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, or a list of names in brackets")
    }

    fn visit_str<E>(self, item: &str) -> Result<Items, E> {
        Ok(Items(vec![item.into()]))
    }

    fn visit_bool<E>(self, item: bool) -> Result<Items, E> {
        Ok(Items(vec![item.to_string().into()]))
    }

    fn visit_i64<E>(self, item: i64) -> Result<Items, E> {
        Ok(Items(vec![item.to_string().into()]))
    }

    fn visit_u64<E>(self, item: u64) -> Result<Items, E> {
        Ok(Items(vec![item.to_string().into()]))
    }

    fn visit_unit<E>(self) -> Result<Items, E> {
        Ok(Items(Vec::new()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Items, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element()? {
            items.push(item);
        }
        Ok(Items(items))
    }
}
