//! Parses the values of flags.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use lastrow::config::{ColumnRule, List, Load, Rules};
use lastrow::keyword::Keyword;

/// The table pattern of a flag that names no table.
pub const ALL_TABLES: &str = "*";

/// Returns the parser of a flag whose value is one of the keywords of `T`.
pub fn build_keyword_parser<T: Keyword + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let values = T::VARIANTS.iter().map(|variant| {
        PossibleValue::new(variant.get_keyword())
            .aliases(&variant.get_keywords()[1..])
            .help(variant.get_documentation().map(Into::into).map_or(
                clap::builder::Resettable::Reset,
                clap::builder::Resettable::Value,
            ))
    });
    PossibleValuesParser::new(values).try_map(|keyword| T::parse_keyword(&keyword))
}

/// Returns the scope and the value of `scope=value`. Without `=`, the scope is `ALL_TABLES`.
pub fn split_scope(flag: &str) -> (&str, &str) {
    flag.split_once('=').unwrap_or((ALL_TABLES, flag))
}

/// Returns the non-empty items of the comma-separated `names`.
pub fn parse_name_list(names: &str) -> List {
    names
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .collect()
}

/// Returns the name and the value of `NAME=VALUE`.
pub fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Returns the new table name and the `renamed_from` rule of `OLD=NEW`.
pub fn parse_renamed_table(text: &str) -> Result<(String, Rules), &'static str> {
    let (old, new) = text.split_once('=').ok_or("expected OLD=NEW")?;
    let rules = Rules {
        renamed_from: Some(old.into()),
        ..Rules::default()
    };
    Ok((new.to_owned(), rules))
}

/// Returns the table name and the column's `renamed_from` rule of `TABLE.OLD=NEW`.
pub fn parse_renamed_column(text: &str) -> Result<(String, Rules), &'static str> {
    let parts = text
        .split_once('=')
        .and_then(|(old, new)| Some((old.rsplit_once('.')?, new)));
    let ((table, old), new) = parts.ok_or("expected TABLE.OLD=NEW")?;
    let rule = ColumnRule {
        renamed_from: Some(old.into()),
        ..ColumnRule::default()
    };
    let rules = Rules {
        columns: [(new.into(), rule)].into(),
        ..Rules::default()
    };
    Ok((table.to_owned(), rules))
}

/// Returns the table pattern and the `load` setting of `[TABLE=]MODE`.
pub fn parse_scoped_load(flag: &str) -> Result<(String, Load), String> {
    let (table, load) = split_scope(flag);
    Ok((table.to_owned(), load.parse()?))
}
