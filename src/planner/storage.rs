//! Selects a table's storage format and compression, and validates them against the target.

use indexmap::IndexMap;

use super::Planner;
use crate::catalog::{SourceType, Table};
use crate::config::{Located, PropertyValue};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{LogicalTypeKind, StorageFormat};
use crate::lockfile::LockedTable;
use crate::model::StoragePlan;
use crate::rules::ResolvedRules;

impl<'a> Planner<'a> {
    /// Returns the storage settings of `table` and its format. `is_kept` is indexed by column.
    pub(super) fn plan_storage(
        &self,
        table: &Table,
        is_kept: &[bool],
        rules: &ResolvedRules,
        locked_table: Option<&LockedTable>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(StoragePlan, Option<&'a StorageFormat>)> {
        let format = self.select_format(table, is_kept, rules, locked_table, warnings)?;
        let codecs = format.map_or(&[][..], |format| &format.compression);
        let compression = match rules.get(|rules| rules.storage.compression.as_ref()) {
            Some(configured) => {
                Some(self.find_choice("compression", configured, codecs, |codec| codec, table)?)
            }
            None => codecs.first(),
        };
        let level = rules.get(|rules| rules.storage.compression_level.as_ref());
        let max_level = compression.and_then(|codec| self.target.storage.levels.get(codec));
        if let Some(level) =
            level.filter(|level| max_level.is_none_or(|limit| !(1..=*limit).contains(level)))
        {
            let codec = compression.map_or("the default compression", String::as_str);
            let allowed = max_level.map_or("no level".to_owned(), |limit| {
                format!("a level from 1 to {limit}")
            });
            return Err(self.config.build_error(
                level.line,
                format!(
                    "`compression_level` of table {} is {}, but {codec} accepts {allowed}",
                    table.id, level.value
                ),
            ));
        }
        let plan = StoragePlan {
            format: format.map(|format| format.name.clone()),
            compression: compression.cloned(),
            compression_level: level.map(|level| level.value),
            properties: self.resolve_properties(rules)?,
        };
        Ok((plan, format))
    }

    /// Returns the configured format, or else the target's first format that can store the table's
    /// largest values. `None` if the target declares no formats.
    fn select_format(
        &self,
        table: &Table,
        is_kept: &[bool],
        rules: &ResolvedRules,
        locked_table: Option<&LockedTable>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<&'a StorageFormat>> {
        let formats = &self.target.storage.formats;
        let find_oversized_column = |format: &StorageFormat| {
            let limit = format.max_value_bytes?;
            let mut columns = table
                .columns
                .iter()
                .zip(is_kept)
                .filter(|(_, is_kept)| **is_kept);
            columns
                .find(|(column, _)| self.can_exceed(&column.source_type, limit))
                .map(|(column, _)| column)
        };
        let Some(configured) = rules.get(|rules| rules.storage.format.as_ref()) else {
            // Values that were loaded into another format may be of any size.
            let locked_format =
                locked_table.and_then(|locked_table| locked_table.storage.format.as_ref());
            let can_store_history = |format: &StorageFormat| {
                format.max_value_bytes.is_none()
                    || locked_format.is_none_or(|name| *name == format.name)
            };
            return Ok(formats
                .iter()
                .find(|format| find_oversized_column(format).is_none() && can_store_history(format))
                .or(formats.first()));
        };
        let format =
            self.find_choice("format", configured, formats, |format| &format.name, table)?;
        if let Some(column) = find_oversized_column(format) {
            let message = format!(
                "column {}.{} can contain values that are too large for storage format {configured}",
                table.id, column.name
            );
            warnings.push(
                (self.config.build_diagnostic(
                    DiagnosticCode::LargeValues,
                    configured.line,
                    message,
                ))
                .with_hint(
                    "remove `format`, so that lastrow selects a format that can store these values",
                ),
            );
        }
        Ok(Some(format))
    }

    /// Returns whether a value of `source_type` can be larger than `bytes`.
    fn can_exceed(&self, source_type: &SourceType, bytes: u64) -> bool {
        const BYTES_PER_CHARACTER: u64 = 4;
        self.source
            .get_logical_type(source_type)
            .is_none_or(|logical_type| {
                matches!(
                    logical_type.kind,
                    LogicalTypeKind::Text
                        | LogicalTypeKind::Binary
                        | LogicalTypeKind::Json
                        | LogicalTypeKind::Xml
                ) && logical_type
                    .length
                    .is_none_or(|length| u64::from(length) * BYTES_PER_CHARACTER > bytes)
            })
    }

    /// Returns the element of `choices` whose name is `configured`, ignoring case. The error names
    /// `setting` and lists the choices.
    fn find_choice<'t, T>(
        &self,
        setting: &str,
        configured: &Located<String>,
        choices: &'t [T],
        name: impl Fn(&T) -> &String,
        table: &Table,
    ) -> Result<&'t T> {
        choices
            .iter()
            .find(|choice| name(choice).eq_ignore_ascii_case(configured))
            .ok_or_else(|| {
                let message = format!(
                    "{} cannot store table {} with {setting} `{configured}`",
                    self.target.name, table.id
                );
                self.config
                    .build_error(configured.line, message)
                    .with_hint(match choices {
                        [] => {
                            format!("remove `{setting}`: the engine's configuration determines it")
                        }
                        _ => format!(
                            "choose one of {}",
                            crate::text::join_strings(choices.iter().map(name), ", ")
                        ),
                    })
            })
    }

    /// Returns the validated storage properties. For each name, the rule with the highest
    /// precedence applies.
    fn resolve_properties(&self, rules: &ResolvedRules) -> Result<Vec<(String, PropertyValue)>> {
        let mut properties = IndexMap::new();
        for (name, value) in rules
            .iter_by_precedence()
            .flat_map(|layer| &layer.rules.storage.properties)
        {
            if self.target.storage.formats.is_empty() {
                return Err(self.config.build_error(
                    name.line,
                    format!(
                        "storage property `{name}` is set, but {} has no storage properties",
                        self.target.name
                    ),
                ));
            }
            // Most engines require the name unquoted, so it must be a plain identifier.
            if !name.split(['.', '_']).all(|word| {
                !word.is_empty()
                    && word
                        .chars()
                        .all(|character| character.is_ascii_alphanumeric())
            }) {
                return Err(self
                    .config
                    .build_error(name.line, format!("`{name}` is not a valid property name; expected ASCII letters and digits, separated by `.` or `_`")));
            }
            properties
                .entry(name.to_string())
                .or_insert_with(|| value.clone());
        }
        Ok(properties.into_iter().collect())
    }
}
