//! Maps source schemas and databases to the target's schemas.

use std::collections::HashMap;

use wildmatch::WildMatch;

use super::identifier::{self, Affixes, IdentifierNormalizer, Namespace};
use crate::catalog::TableId;
use crate::config::{Config, Located};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::rules::pattern::has_wildcard;

/// Maps each source schema to a target schema, and caches the results.
pub(crate) struct SchemaMapper<'a> {
    normalizer: IdentifierNormalizer<'a>,
    default: &'a str,
    mappings: Vec<(WildMatch, &'a Located<String>, &'a str)>,
    cache: HashMap<(Option<&'a str>, Option<&'a str>), String>,
}

impl<'a> SchemaMapper<'a> {
    /// Returns a mapper for `config.schemas`. It warns about each pattern that matches none of
    /// `ids`.
    pub(crate) fn new(
        ids: &[&TableId],
        target: &'a Target,
        config: &'a Config,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let mut mappings = Vec::new();
        for (pattern, schema) in &config.schemas {
            let glob = WildMatch::new_case_insensitive(pattern);
            if schema.is_empty() {
                return Err(
                    config.build_error(pattern.line, format!("`{pattern}` in `schemas` is mapped to an empty name; expected a schema name"))
                );
            }
            let matches = |id: &&TableId| {
                iter_schema_names(id).any(|source_schema| glob.matches(&source_schema))
            };
            if !ids.iter().any(matches) {
                let message = format!("`{pattern}` in `schemas` matches no schema");
                warnings.push(
                    (config.build_diagnostic(DiagnosticCode::UnmatchedRule, pattern.line, message))
                        .with_hint("write `schema`, `database.schema`, or * to match all tables, including those without a schema"),
                );
            }
            mappings.push((glob, pattern, schema.as_str()));
        }
        Ok(Self {
            normalizer: IdentifierNormalizer::new(&target.names.schema, config.names.case, target),
            default: &target.default_schema,
            mappings,
            cache: HashMap::new(),
        })
    }

    /// Returns the target schema of table `id`. `warnings` is `None` for a table that is not
    /// selected.
    pub(crate) fn resolve_schema(
        &mut self,
        id: &'a TableId,
        warnings: Option<&mut Vec<Diagnostic>>,
    ) -> String {
        let source_schema = (id.database.as_deref(), id.schema.as_deref());
        if let Some(schema) = self.cache.get(&source_schema) {
            return schema.clone();
        }
        let (source, base_name) = match (self.find_configured_schema(id), &id.schema) {
            (Some(configured), _) => (
                configured.clone(),
                self.normalizer
                    .with_preserved_case()
                    .normalize_name(&configured),
            ),
            (None, Some(schema)) => (schema.clone(), self.normalizer.normalize_name(schema)),
            (None, None) => return self.default.to_owned(),
        };
        let name = Namespace::new(self.normalizer, 1).allocate_name(
            &base_name.text,
            Affixes::default(),
            &source,
        );
        if let Some(warnings) = warnings {
            if let Some(reason) = identifier::describe_rename(
                &base_name,
                &base_name.text,
                &name,
                self.normalizer.limits,
            ) {
                let message = format!("schema {source} is named {name}: {reason}");
                warnings.push(
                    Diagnostic::new(DiagnosticCode::RenamedSchema, message)
                        .with_hint("to choose a name, use --schema or `schemas`"),
                );
            }
            self.cache.insert(source_schema, name.clone());
        }
        name
    }

    /// Returns the schema that `schemas` configures for `id`. An exact name takes precedence over a
    /// name in another case, and that over a wildcard pattern.
    fn find_configured_schema(&self, id: &TableId) -> Option<String> {
        let matching = (self.mappings.iter()).filter(|(glob, ..)| {
            iter_schema_names(id).any(|source_schema| glob.matches(&source_schema))
        });
        let (_, _, schema) = matching.max_by_key(|(_, pattern, _)| {
            let is_exact =
                iter_schema_names(id).any(|source_schema| source_schema == pattern.value);
            (!has_wildcard(pattern), pattern.contains('.'), is_exact)
        })?;
        let normalize_name = |name: &Option<String>| {
            name.as_ref()
                .map_or_default(|name| self.normalizer.normalize_name(name).text)
        };
        Some(
            schema
                .replace("{database}", &normalize_name(&id.database))
                .replace("{schema}", &normalize_name(&id.schema)),
        )
    }
}

/// Returns the names that a pattern can match: `schema` and `database.schema`. A missing schema is
/// the empty string.
fn iter_schema_names(id: &TableId) -> impl Iterator<Item = String> {
    let schema = id.schema.clone().unwrap_or_default();
    let qualified = id
        .database
        .as_ref()
        .map(|database| format!("{database}.{schema}"));
    [schema].into_iter().chain(qualified)
}
