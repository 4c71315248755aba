//! Parses a format such as `%d/%b/%Y` into the segments that convert a matching text to ISO 8601.
//!
//! The engines' date parsers accept different inputs, and most fail the whole query on an invalid one.

use std::collections::HashMap;

use serde::Serialize;

use super::escape_regex_character;
use crate::dialect::LogicalTypeKind;

/// A parsed date or timestamp format. `pattern` matches the texts in this format.
#[derive(Debug, Clone, Serialize)]
pub struct TimeFormat {
    /// Whether single digits are zero-padded before `pattern` and `segments` apply, as `%-d` requires.
    #[serde(rename = "lacks_zeros")]
    pub needs_zero_padding: bool,
    pub pattern: String,
    #[serde(rename = "pieces")]
    pub segments: Vec<FormatSegment>,
}

/// One segment of the ISO 8601 text: a literal, or a substring of the input from the 1-based position `start`.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FormatSegment {
    Text { text: &'static str },
    Digits { start: usize, length: usize },
    MonthName { start: usize },
    Rest { start: usize },
}

impl TimeFormat {
    /// Returns the parsed `format` of a column of type `kind`, or the reason that it is invalid.
    pub(super) fn parse(format: &str, kind: LogicalTypeKind) -> Result<Self, String> {
        let codes = match kind {
            LogicalTypeKind::Date => "Ymbd",
            LogicalTypeKind::Timestamp => "YmbdHMS",
            LogicalTypeKind::Instant => "YmbdHMSz",
            _ => return Err("`format` requires type date, timestamp or timestamptz".into()),
        };
        let (mut pattern, mut start, mut segments_by_unit) = (String::new(), 1, HashMap::new());
        let padded_format = format.replace("%-", "%");
        let mut characters = padded_format.chars();
        while let Some(character) = characters.next() {
            if character != '%' {
                pattern += &escape_regex_character(character);
                start += 1;
                continue;
            }
            let code = characters.next().filter(|code| codes.contains(*code));
            let code = code.ok_or_else(|| {
                let supported_codes =
                    crate::text::join_strings(codes.chars().map(|code| format!("%{code}")), " ");
                format!("format `{format}` has an unsupported code, expected only {supported_codes} for this type")
            })?;
            let (code_pattern, length, segment) = match code {
                'z' if !characters.as_str().is_empty() => {
                    return Err(format!("%z must be at the end of format `{format}`"));
                }
                'z' => ("(?:Z|[+-][0-9:]+)", 0, FormatSegment::Rest { start }),
                'b' => ("[A-Za-z]{3}", 3, FormatSegment::MonthName { start }),
                'Y' => ("[0-9]{4}", 4, FormatSegment::Digits { start, length: 4 }),
                _ => ("[0-9]{2}", 2, FormatSegment::Digits { start, length: 2 }),
            };
            let unit = if code == 'b' { 'm' } else { code };
            if segments_by_unit.insert(unit, segment).is_some() {
                return Err(format!(
                    "%{code} in format `{format}` repeats an earlier date or time component"
                ));
            }
            pattern += code_pattern;
            start += length;
        }
        let mut segments = Vec::new();
        let units = codes.chars().filter(|code| *code != 'b');
        for (unit, text) in units.zip(["", "-", "-", " ", ":", ":", ""]) {
            segments.extend((!text.is_empty()).then_some(FormatSegment::Text { text }));
            match segments_by_unit.remove(&unit) {
                Some(segment) => segments.push(segment),
                None if "Ymd".contains(unit) => {
                    return Err(format!(
                        "format `{format}` has no %{unit}, which is required"
                    ));
                }
                None if unit == 'z' => {}
                None => segments.push(FormatSegment::Text { text: "00" }),
            }
        }
        let pattern = format!("^{pattern}$");
        Ok(Self {
            needs_zero_padding: padded_format != format,
            pattern,
            segments,
        })
    }
}
