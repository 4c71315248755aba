//! The JSON Schema of `lastrow.yaml`. Types with a custom `Deserialize` declare their schemas here.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::feeds::TypeOrMap;
use super::file::ConfigFile;
use super::{
    DeletedWhen, FeedColumn, Latest, List, Load, LoadMode, Located, NameCase, Pattern, Via,
};
use crate::catalog::SourceKind;
use crate::keyword::Keyword;

/// The name of the schema file that `lastrow init` writes to the config's directory.
pub const SCHEMA_FILE: &str = "lastrow.schema.json";

/// Returns the JSON Schema in draft 7, which has the widest editor support.
pub fn render_json_schema() -> String {
    let generator = SchemaSettings::draft07().into_generator();
    format!(
        "{:#}\n",
        generator.into_root_schema_for::<ConfigFile>().as_value()
    )
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

macro_rules! impl_json_schema {
    ($($name:ident, $generator:pat => $schema:expr;)+) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    )+};
}

impl_json_schema! {
    SourceKind, _ => build_keyword_schema::<Self>();
    Latest, _ => build_keyword_schema::<Self>();
    NameCase, _ => build_keyword_schema::<Self>();
    Pattern, _ => build_keyword_schema::<Self>();
    Via, _ => build_keyword_schema::<Self>();
    TypeOrMap, generator => json_schema!({
        "anyOf": [{ "type": "string" }, generator.subschema_for::<FeedColumn>()],
    });
    List, _ => json_schema!({
        "type": ["array", "string", "integer", "boolean", "null"],
        "items": { "type": ["string", "number", "boolean"] },
    });
    DeletedWhen, generator => json_schema!({
        "type": ["string", "object"],
        "properties": { "column": { "type": "string" }, "equals": generator.subschema_for::<List>() },
        "required": ["column"],
        "additionalProperties": false,
    });
    Load, _ => json_schema!({
        "type": ["string", "object"],
        "examples": ["snapshot", "incremental", "incremental:COLUMN", "cdc"],
        "properties": {
            "mode": build_keyword_schema::<LoadMode>(),
            "column": { "type": "string" },
            "overlap": { "type": "integer", "minimum": 0 },
            "sweep": { "type": "boolean" },
        },
        "required": ["mode"],
        "additionalProperties": false,
    });
}

fn build_keyword_schema<T: Keyword>() -> Schema {
    let keywords = T::VARIANTS
        .iter()
        .flat_map(|variant| variant.get_keywords());
    json_schema!({ "enum": Vec::from_iter(keywords) })
}
