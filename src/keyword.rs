//! Enums that are written as one keyword in `lastrow.yaml` and on the command line.

use serde::de::{Deserialize, Deserializer, Error};
use strum::{EnumMessage, VariantArray};

use crate::text;

/// An enum whose variants declare their keywords with `strum` attributes.
pub trait Keyword: VariantArray + EnumMessage + Copy {
    /// Returns the keyword of this variant, followed by its aliases.
    fn get_keywords(self) -> &'static [&'static str] {
        self.get_serializations()
    }

    /// Returns the keyword of this variant.
    fn get_keyword(self) -> &'static str {
        self.get_keywords()[0]
    }

    /// Returns the variant that has `text` as its keyword or alias, in any letter case.
    fn parse_keyword(text: &str) -> Result<Self, String> {
        let is_match = |variant: &Self| {
            (variant.get_keywords().iter()).any(|keyword| keyword.eq_ignore_ascii_case(text))
        };
        let variants = Self::VARIANTS.iter().copied();
        variants.clone().find(is_match).ok_or_else(|| {
            let keywords = text::join_strings(variants.map(Self::get_keyword), ", ");
            format!("`{text}` is not one of {keywords}")
        })
    }
}

impl<T: VariantArray + EnumMessage + Copy> Keyword for T {}

/// Deserializes a [`Keyword`] as its command-line flag would parse it.
pub(crate) fn deserialize_keyword<'de, T: Keyword, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    T::parse_keyword(&String::deserialize(deserializer)?).map_err(D::Error::custom)
}
