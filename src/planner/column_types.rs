//! Resolves each column's target type, from the default mapping or from an override.

use foldhash::HashMap;

use super::Planner;
use crate::catalog::{Column, SourceType, Table};
use crate::config::Located;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LogicalType, LogicalTypeKind};
use crate::rules::ResolvedRules;
use crate::rules::type_pattern::TypePattern;
use crate::types::mapping::{self, Loss, TypeMapping};
use crate::types::parsing;

/// Which properties of a column's values the target type must preserve.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum TypeRequirement {
    /// A loss is allowed, with a warning.
    Values,
    /// An order column: only the UTC offset may be lost, because it does not affect the order.
    Order,
    /// A key column: distinct values must remain distinct.
    Identity,
}

/// The target type of a column, and how it was selected.
#[derive(Debug, Clone)]
pub(super) struct ResolvedType {
    /// The logical type of the source type, or `None` if the source type is unknown.
    pub source_logical_type: Option<LogicalType>,
    /// The target type.
    pub mapping: TypeMapping,
    /// Whether an override cannot store every value of the source type.
    pub is_narrowing: bool,
    /// Whether text is used because the default type could make two key or order values equal.
    pub is_text_fallback: bool,
    /// Whether the type comes from an override.
    pub is_override: bool,
}

/// The default mappings by source type, requirement and `keep_lengths`. A schema has many columns
/// but few distinct types.
pub(super) type TypeCache<'a> = HashMap<(&'a SourceType, TypeRequirement, bool), ResolvedType>;

/// Resolves column types with the type rules of one table.
pub(super) struct TypeResolver<'a> {
    planner: &'a Planner<'a>,
    table: &'a Table,
    /// The overrides under `types`, highest precedence first.
    type_overrides: Vec<(TypePattern, &'a Located<String>)>,
    keeps_lengths: bool,
}

impl<'a> TypeResolver<'a> {
    /// Returns a resolver for the columns of `table`.
    pub(super) fn new(
        planner: &'a Planner<'a>,
        table: &'a Table,
        rules: &'a ResolvedRules,
    ) -> Self {
        let mut type_overrides = Vec::new();
        for layer in rules.iter_by_precedence() {
            let layer_start = type_overrides.len();
            let overrides = layer.rules.types.iter().rev();
            type_overrides.extend(
                overrides.map(|(source, sql)| (TypePattern::new(source, planner.kind), sql)),
            );
            type_overrides[layer_start..].sort_by_key(|(pattern, _)| !pattern.is_specific());
        }
        let keeps_lengths = rules.get(|rules| rules.keep_lengths).unwrap_or(false);
        Self {
            planner,
            table,
            type_overrides,
            keeps_lengths,
        }
    }

    /// Returns the target type of `column`. `column_override` takes precedence over the overrides
    /// under `types`, which take precedence over the default mapping.
    pub(super) fn resolve_type<'c>(
        &self,
        column: &'c Column,
        requirement: TypeRequirement,
        column_override: Option<&Located<String>>,
        cache: &mut TypeCache<'c>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<ResolvedType> {
        let default_type = cache
            .entry((&column.source_type, requirement, self.keeps_lengths))
            .or_insert_with(|| self.resolve_default_type(&column.source_type, requirement))
            .clone();
        let type_overrides = self
            .type_overrides
            .iter()
            .find(|(pattern, _)| pattern.matches(&column.source_type));
        let Some(sql) = column_override.or(type_overrides.map(|(_, sql)| *sql)) else {
            self.report_mapping_warnings(column, &default_type, warnings);
            return Ok(default_type);
        };
        let overridden = self.resolve_override(sql, default_type.source_logical_type)?;
        let config = self.planner.config;
        let describe_column =
            || format!("{}.{} ({})", self.table.id, column.name, column.source_type);
        let is_unchecked = overridden.mapping.kind.is_none() && column_override.is_none();
        if requirement != TypeRequirement::Values && (overridden.is_narrowing || is_unchecked) {
            let message = format!(
                "type override `{sql}` could make two distinct values of key or order column {} equal",
                describe_column()
            );
            let diagnostic =
                (config.build_diagnostic(DiagnosticCode::UnsafeOverride, sql.line, message))
                    .with_hint("under `columns`, set a `type` that can store every value");
            if column_override.is_some() {
                return Err(diagnostic);
            }
            warnings.push(
                diagnostic.with_hint(
                    "the override is ignored for this column; to choose its type, set `type` under `columns`",
                ),
            );
            return Ok(default_type);
        }
        if overridden.is_narrowing {
            let message = format!(
                "type override `{sql}` cannot store every value of column {}",
                describe_column()
            );
            warnings.push(
                (config.build_diagnostic(DiagnosticCode::NarrowingOverride, sql.line, message))
                    .with_hint("if the data fits, add narrowing-override to `allow`"),
            );
        }
        Ok(overridden)
    }

    /// Returns the default mapping of `source_type`, or text if that does not meet `requirement`.
    fn resolve_default_type(
        &self,
        source_type: &SourceType,
        requirement: TypeRequirement,
    ) -> ResolvedType {
        let logical_type = self.planner.source.get_logical_type(source_type);
        let text = LogicalType::from_kind(LogicalTypeKind::Text);
        // Keep only a length that the source declares: `text` must not become varchar(65535).
        let declared_length = source_type.get_numeric_parameter(0);
        let length = logical_type
            .and_then(|source| source.length)
            .filter(|&length| self.keeps_lengths && Some(length) == declared_length);
        let mut type_mapping =
            mapping::map_type(logical_type.unwrap_or(text), length, self.planner.target);
        let is_text_fallback = type_mapping.losses.iter().any(|&loss| match requirement {
            TypeRequirement::Values => false,
            TypeRequirement::Order if loss == Loss::Offset => false,
            TypeRequirement::Order | TypeRequirement::Identity => !loss.is_unavoidable(),
        });
        if is_text_fallback {
            type_mapping = mapping::map_type(text, None, self.planner.target);
        }
        ResolvedType {
            source_logical_type: logical_type,
            mapping: type_mapping,
            is_narrowing: false,
            is_text_fallback,
            is_override: false,
        }
    }

    /// Returns the override `sql` as the type of a column whose source type is `logical_type`.
    pub(super) fn resolve_override(
        &self,
        sql: &Located<String>,
        logical_type: Option<LogicalType>,
    ) -> Result<ResolvedType> {
        let Planner { target, config, .. } = self.planner;
        if !parsing::is_type_name(sql) {
            return Err((config.build_error(
                sql.line,
                format!("type override `{sql}` is not a valid type name"),
            ))
            .with_hint("inside { }, put quotes around a type that has a comma"));
        }
        let stored = parsing::parse_target_type(sql, target);
        Ok(ResolvedType {
            source_logical_type: logical_type,
            mapping: TypeMapping {
                sql: sql.trim().into(),
                logical_type: stored,
                kind: stored.map(|stored| stored.kind),
                compare_as: mapping::get_comparison_type(sql, target),
                losses: Vec::new(),
            },
            is_narrowing: stored
                .zip(logical_type)
                .is_some_and(|(stored, source)| !parsing::can_store(stored, source)),
            is_text_fallback: false,
            is_override: true,
        })
    }

    /// Appends the warnings about the default mapping `resolved` of `column`.
    fn report_mapping_warnings(
        &self,
        column: &Column,
        resolved: &ResolvedType,
        warnings: &mut Vec<Diagnostic>,
    ) {
        let (source_type, sql) = (&column.source_type, &resolved.mapping.sql);
        let mut add_warning = |code, message: String, hint: String| {
            let message = format!("column {}.{} {message}", self.table.id, column.name);
            warnings.push(
                Diagnostic::new(code, message)
                    .with_location(self.table.location.clone())
                    .with_hint(hint),
            );
        };
        if source_type.is_unspecified() {
            let message = format!(
                "is computed and has no declared type in the script, so it is stored as {sql}"
            );
            add_warning(
                DiagnosticCode::ComputedType,
                message,
                "read the live database, or set its `type` under `columns`".into(),
            );
        } else if resolved.source_logical_type.is_none() {
            let message = format!("has the unknown type {source_type}, so it is stored as {sql}");
            add_warning(
                DiagnosticCode::UnknownType,
                message,
                "add the type's definition to the scripts, or map it under `types`".into(),
            );
        } else if resolved.is_text_fallback {
            let message = format!(
                "({source_type}) is stored as {sql}, because it is a key or order column and the default type is lossy"
            );
            add_warning(
                DiagnosticCode::KeptAsText,
                message,
                "load it in one format, such as 2024-05-04 10:00:00.1234567".into(),
            );
        }
        for &loss in &resolved.mapping.losses {
            let text = mapping::map_type(
                LogicalType::from_kind(LogicalTypeKind::Text),
                None,
                self.planner.target,
            )
            .sql;
            let hint = match loss.is_unavoidable() {
                true => "to choose another type, map it under `types` in lastrow.yaml".to_owned(),
                false => format!(
                    "to keep every value, set `types: {{ {}: {text} }}` in lastrow.yaml",
                    source_type.name
                ),
            };
            add_warning(
                loss.get_diagnostic_code(),
                format!(
                    "({source_type}) loses {} as {sql}",
                    loss.format_description()
                ),
                hint,
            );
        }
    }
}
