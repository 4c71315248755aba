//! Decides which stages the queries of a feed need.

use serde::Serialize;

use super::{FeedPlan, Layout};

/// The value that templates read as `feed.stages`.
#[derive(Debug, Serialize)]
pub(super) struct FeedStages {
    /// Whether a regular expression splits each line, in place of a delimiter.
    splits_by_pattern: bool,
    /// Whether each line is classified by its quotes, or as a header.
    classifies_lines: bool,
    /// Whether the records can differ from the lines, which requires the CTEs between them.
    builds_records: bool,
    /// Whether a quoted field can span lines.
    joins_lines: bool,
    /// Whether a header row that matches the pattern is rejected, because it may be data.
    checks_header_pattern: bool,
    /// The numbers of the fields from which a URL component is extracted.
    url_fields: Vec<usize>,
    /// The numbers of the fields whose times can omit leading zeros.
    unpadded_fields: Vec<usize>,
    /// Whether any value is a URL component or a time with a format.
    derives_values: bool,
    /// Whether a load must detect differing lines for one key, because their order is unknown.
    detects_conflicts: bool,
}

impl FeedStages {
    /// Returns the stages of `feed`.
    pub fn new(feed: &FeedPlan) -> Self {
        let splits_by_pattern = matches!(feed.layout, Layout::Pattern { .. });
        let has_quoting =
            matches!(&feed.layout, Layout::Delimited { quoting, .. } if quoting.is_some());
        let classifies_lines = has_quoting || feed.header.is_some();
        let parsers = || feed.parsers.iter();
        let url_parsers = parsers().filter(|parser| parser.part.is_some());
        let unpadded_parsers = parsers().filter(|parser| {
            parser
                .format
                .as_ref()
                .is_some_and(|format| format.needs_zero_padding)
        });
        let table = &feed.table;
        let has_value_column = (table.columns.iter()).any(|column| {
            !column.is_key && table.order.iter().all(|other| other.name != column.name)
        });
        Self {
            splits_by_pattern,
            classifies_lines,
            builds_records: classifies_lines || (feed.header_rows > 0 && feed.has_line_order),
            joins_lines: has_quoting && feed.has_line_order,
            checks_header_pattern: splits_by_pattern && feed.check_header,
            url_fields: url_parsers.map(|parser| parser.field).collect(),
            unpadded_fields: unpadded_parsers.map(|parser| parser.field).collect(),
            derives_values: parsers()
                .any(|parser| parser.part.is_some() || parser.format.is_some()),
            detects_conflicts: !feed.has_line_order && has_value_column,
        }
    }
}
