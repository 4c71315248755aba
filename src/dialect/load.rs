//! Loads a target's dialect file, merges it with the one that it extends, and validates the result.

use std::path::Path;

use include_dir::{Dir, include_dir};
use serde_json::{Map, Value};

use super::{LogicalTypeKind, Target};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::{text, yaml};

static BUILT_IN_TARGETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/dialects/targets");

/// The types that every target must define. Every other logical type falls back to one of them.
const REQUIRED_TYPES: [LogicalTypeKind; 4] = [
    LogicalTypeKind::Boolean,
    LogicalTypeKind::Int64,
    LogicalTypeKind::Text,
    LogicalTypeKind::Timestamp,
];

/// The lowest valid `max_bytes`. A generated name must fit its pattern and a fingerprint.
const MIN_NAME_BYTES: usize = 30;

/// The top-level keys of a dialect file, before deserialization.
type DialectDocument = Map<String, Value>;

impl Target {
    /// Returns the names of the built-in targets, sorted.
    pub fn list_built_in_names() -> Vec<&'static str> {
        let stems = BUILT_IN_TARGETS
            .files()
            .filter_map(|file| file.path().file_stem());
        let mut names: Vec<_> = stems.filter_map(|stem| stem.to_str()).collect();
        names.sort_unstable();
        names
    }

    /// Returns whether `target` is the path of a dialect file instead of a built-in name.
    pub(crate) fn is_path(target: &str) -> bool {
        target.contains(['.', '/', '\\'])
    }

    /// Returns the target `target`, a built-in name or a dialect file path, with `variant` applied.
    pub fn load(target: &str, variant: Option<&str>) -> Result<Self> {
        let mut document = match Self::is_path(target) {
            true => yaml::load_file(Path::new(target), parse_user_document)?,
            false => load_built_in_document(target)?,
        };
        if let Some(variant) = variant {
            let variants = match document.remove("variants") {
                Some(Value::Object(variants)) => variants,
                _ => DialectDocument::new(),
            };
            let Some(Value::Object(overrides)) = variants.get(&variant.to_lowercase()) else {
                let hint = match variants.is_empty() {
                    true => "remove the variant: this target has none".to_owned(),
                    false => format!("use one of: {}", text::join_strings(variants.keys(), ", ")),
                };
                let message = format!("{target} has no variant `{variant}`");
                return Err(Diagnostic::new(DiagnosticCode::Target, message).with_hint(hint));
            };
            apply_overrides(&mut document, overrides.clone());
        }
        let build_error =
            |cause| Diagnostic::new(DiagnosticCode::Target, format!("{target}: {cause}"));
        let mut loaded: Self = serde_json::from_value(document.into())
            .map_err(|cause| build_error(cause.to_string()))?;
        loaded.validate_settings().map_err(build_error)?;
        loaded.name = target.to_owned();
        Ok(loaded)
    }

    /// Returns the built-in target whose marker occurs last in `version`, the result of
    /// `version()`. A derived server, such as Greenplum, lists PostgreSQL before its own name.
    pub fn from_server_version(version: &str) -> Result<Self> {
        let targets = Self::list_built_in_names()
            .into_iter()
            .map(|name| Self::load(name, None));
        let find_last_marker = |target: &Self| {
            target
                .server_markers
                .iter()
                .filter_map(|marker| version.find(marker))
                .max()
        };
        let targets = targets.collect::<Result<Vec<_>>>()?.into_iter();
        targets
            .filter(|target| find_last_marker(target).is_some())
            .max_by_key(find_last_marker)
            .ok_or_else(|| {
                Diagnostic::new(
                    DiagnosticCode::Target,
                    format!("no built-in target matches the server version `{version}`"),
                )
                .with_hint("specify the target with --target")
            })
    }

    fn validate_settings(&self) -> std::result::Result<(), String> {
        if let Some(kind) = REQUIRED_TYPES
            .iter()
            .find(|kind| self.find_type(**kind).is_none())
        {
            return Err(format!("`types` requires an entry for {kind:?}").to_lowercase());
        }
        if self.default_schema.is_empty() {
            return Err("`default_schema` is missing".to_owned());
        }
        let names = &self.names;
        let format_limits = self
            .storage
            .formats
            .iter()
            .flat_map(|format| &format.column);
        let mut limits = [&names.schema, &names.table, &names.column]
            .into_iter()
            .chain(format_limits);
        if let Some(limits) = limits.find(|limits| limits.max_bytes < MIN_NAME_BYTES) {
            return Err(format!(
                "`max_bytes` must be at least {MIN_NAME_BYTES}, found {}",
                limits.max_bytes
            ));
        }
        match [self.metadata_batch, self.max_index_columns].contains(&Some(0)) {
            true => Err("`metadata_batch` and `max_index_columns` cannot be 0".to_owned()),
            false => Ok(()),
        }
    }
}

fn load_built_in_document(name: &str) -> Result<DialectDocument> {
    let file = BUILT_IN_TARGETS.get_file(format!("{}.yaml", name.to_lowercase()));
    let Some(text) = file.and_then(|file| file.contents_utf8()) else {
        let names = Target::list_built_in_names().join(", ");
        return Err(
            Diagnostic::new(DiagnosticCode::Target, format!("unknown target `{name}`")).with_hint(
                format!("choose one of {names}, or pass the path of a dialect file"),
            ),
        );
    };
    merge_with_parent(yaml::parse_document(text, name, DiagnosticCode::Target)?)
}

/// Returns the user's dialect file merged with its parent. `text` is first deserialized as a
/// `Target`, so that an invalid setting is reported with its line number.
fn parse_user_document(text: &str, file: &str) -> Result<DialectDocument> {
    yaml::parse_document::<Target>(text, file, DiagnosticCode::Target)?;
    merge_with_parent(yaml::parse_document(text, file, DiagnosticCode::Target)?)
}

/// Returns `child` merged into the built-in target that it `extends`. Variants are not inherited.
fn merge_with_parent(child: DialectDocument) -> Result<DialectDocument> {
    let Some(Value::String(parent)) = child.get("extends") else {
        return Ok(child);
    };
    let mut document = load_built_in_document(parent)?;
    document.remove("variants");
    apply_overrides(&mut document, child);
    Ok(document)
}

/// Merges `overrides` into `document`. Sections merge entry by entry, and an entry, such as one
/// type, is replaced as a whole.
fn apply_overrides(document: &mut DialectDocument, overrides: DialectDocument) {
    for (key, override_value) in overrides {
        match (document.entry(key).or_insert(Value::Null), override_value) {
            (Value::Object(section), Value::Object(entries)) => section.extend(entries),
            (value, override_value) => *value = override_value,
        }
    }
}
