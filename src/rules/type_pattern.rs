//! Matches the keys of `types` against source types.

use crate::catalog::{SourceKind, SourceType};
use crate::dialect::SourceDialect;

/// A key of the `types` setting. Without parameters, it matches the type with any parameters.
pub(crate) struct TypePattern(Option<SourceType>);

impl TypePattern {
    /// Returns the pattern for `type_name` in the dialect of `kind`. An unparsable name matches nothing.
    pub(crate) fn new(type_name: &str, kind: SourceKind) -> Self {
        Self(type_name.parse().ok().map(|parsed_type: SourceType| {
            let (dialect, has_no_parameters) = (
                SourceDialect::from_kind(kind),
                parsed_type.parameters.is_empty(),
            );
            let mut pattern = dialect.canonicalize_type(parsed_type);
            let defaults = dialect
                .canonicalize_type(SourceType::from_name(&pattern.name))
                .parameters;
            if has_no_parameters && pattern.parameters == defaults {
                pattern.parameters.clear();
            }
            pattern
        }))
    }

    /// Returns whether `source_type` matches this pattern.
    pub(crate) fn matches(&self, source_type: &SourceType) -> bool {
        self.0.as_ref().is_some_and(|pattern| {
            (&pattern.name, pattern.unsigned) == (&source_type.name, source_type.unsigned)
                && (pattern.parameters.is_empty() || pattern.parameters == source_type.parameters)
        })
    }

    /// Returns whether the pattern has parameters: `decimal(19,4)` takes precedence over `decimal`.
    pub(crate) fn is_specific(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|pattern| !pattern.parameters.is_empty())
    }
}
