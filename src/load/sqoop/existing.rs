//! Plans the reading of directories that existing Sqoop jobs write. Each line has the columns that
//! the source table had when the line was imported.

use super::TableContext;
use crate::config::Existing;
use crate::diagnostic::Result;
use crate::feed::{escape_regex_character, parse_character};
use crate::lockfile::{FileLayout, LockedImport};

/// Sqoop's default field delimiter and NULL marker.
const DEFAULT_DELIMITER: char = ',';
const DEFAULT_NULL_MARKER: &str = "null";

/// The format of the files that an existing Sqoop job writes.
#[derive(Debug, Clone)]
pub struct ExistingFiles {
    /// The field delimiter, escaped for a regular expression.
    pub delimiter_pattern: String,
    /// The text that represents NULL.
    pub null_marker: String,
    /// The field layouts, oldest first. A line is parsed with the newest layout that matches its
    /// file name and field count.
    pub layouts: Vec<FileLayout>,
}

impl FileLayout {
    /// Returns whether both layouts describe the same fields, ignoring renamed, excluded and
    /// re-included columns.
    fn is_equivalent(&self, other: &Self) -> bool {
        let mut pairs = self.fields.iter().zip(&other.fields);
        self.fields.len() == other.fields.len()
            && pairs.all(|(a, b)| a.0 == b.0 || (a.1.is_some() && a.1 == b.1))
    }
}

impl TableContext<'_> {
    /// Returns the file format from `settings`, with the layouts of `locked_import` and the current
    /// layout.
    pub(super) fn plan_existing_files(
        &self,
        settings: &Existing,
        locked_import: Option<&LockedImport>,
    ) -> Result<ExistingFiles> {
        let line = settings.directory.line;
        if self.job.table.position_column.is_some()
            || self.job.fields.iter().any(|field| field.is_hashed)
        {
            let reason = "has a hashed column or source_position, which an existing Sqoop job does not write";
            return Err(self.build_error(line, reason));
        }
        let delimiter = match &settings.delimiter {
            None => DEFAULT_DELIMITER,
            Some(text) => (parse_character(text).ok().flatten()).ok_or_else(|| {
                (self.config.build_error(
                    text.line,
                    format!("`delimiter` is {:?}, expected one character", text.value),
                ))
                .with_hint("write the character itself, or tab or \\001")
            })?,
        };
        Ok(ExistingFiles {
            delimiter_pattern: escape_regex_character(delimiter),
            null_marker: (settings
                .null_marker
                .as_deref()
                .unwrap_or(DEFAULT_NULL_MARKER))
            .to_owned(),
            layouts: self.update_layouts(
                settings,
                locked_import.map_or_default(|import| import.layouts.clone()),
            )?,
        })
    }

    /// Returns `layouts` with the source's current layout last. Fails if an older layout has the
    /// same field count and `changed_from` does not distinguish them.
    fn update_layouts(
        &self,
        settings: &Existing,
        mut layouts: Vec<FileLayout>,
    ) -> Result<Vec<FileLayout>> {
        let find_ordinal = |index| {
            let mut columns = self.job.table.columns.iter();
            Some(
                columns
                    .find(|column| column.source_index == Some(index))?
                    .ordinal,
            )
        };
        let fields = self.source.columns.iter().enumerate();
        let mut current = FileLayout {
            fields: (fields.map(|(index, column)| (column.name.clone(), find_ordinal(index))))
                .collect(),
            from: None,
        };
        if let Some(last) = layouts.pop_if(|last| last.is_equivalent(&current)) {
            current.from = last.from;
            // A column that was excluded later keeps its ordinal in the history.
            (current.fields.iter_mut().zip(last.fields))
                .for_each(|(new, old)| new.1 = new.1.or(old.1));
        } else if layouts
            .iter()
            .any(|old| old.fields.len() == current.fields.len())
        {
            let is_unused =
                |from: &String| layouts.iter().all(|old| old.from.as_ref() != Some(from));
            let from = settings
                .changed_from
                .as_ref()
                .map(|from| from.value.clone());
            current.from = Some(from.filter(is_unused).ok_or_else(|| {
                let reason = "has different columns from its older files but the same column count, so their lines cannot be distinguished";
                self.build_error(settings.directory.line, reason).with_hint(
                    "name the first file that has the current columns, under `existing`: `changed_from: part-m-00042`",
                )
            })?);
        }
        layouts.push(current);
        Ok(layouts)
    }
}
