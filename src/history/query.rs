//! Renders the time-travel queries of `lastrow query`.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use minijinja::{Value, context};

use crate::diagnostic::{self, Diagnostic, DiagnosticCode};
use crate::dialect::{LogicalTypeKind, Target};
use crate::model::{KEY_HINT, TablePlan};
use crate::template::{TemplateRenderer, values};

/// A UTC timestamp, or a variable that the client or a scheduler substitutes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PointInTime(TimeValue);

#[derive(Debug, Clone, PartialEq, Eq)]
enum TimeValue {
    Utc(DateTime),
    Variable(String),
}

impl PointInTime {
    /// Returns the variable `name`, or `None` unless `name` has only ASCII letters, digits and
    /// underscores.
    pub fn from_variable(name: &str) -> Option<Self> {
        let is_valid =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_valid.then(|| Self(TimeValue::Variable(name.to_owned())))
    }

    fn is_after(&self, other: &Self) -> bool {
        matches!((&self.0, &other.0), (TimeValue::Utc(this), TimeValue::Utc(other)) if this > other)
    }
}

impl From<Timestamp> for PointInTime {
    fn from(time: Timestamp) -> Self {
        Self(TimeValue::Utc(Offset::UTC.to_datetime(time)))
    }
}

impl FromStr for PointInTime {
    type Err = String;

    /// Parses an ISO date or timestamp, which is UTC unless it has an offset, or
    /// `${hiveconf:name}`.
    fn from_str(text: &str) -> Result<Self, String> {
        let build_error = || {
            "expected a time such as 2024-05-04, '2024-05-04 10:30:00' or 2024-05-04T10:30:00+02:00, or '${name}'".to_owned()
        };
        let text = text.trim();
        if let Some(variable) = text.strip_circumfix("${", '}') {
            return Self::from_variable(variable.trim_start_matches("hiveconf:"))
                .ok_or_else(build_error);
        }
        // SQL Server prints a space before the offset.
        let text = text
            .replace(" +", "+")
            .replace(" -", "-")
            .replace(" UTC", "Z");
        let pieces = Pieces::parse(&text)
            .ok()
            .filter(|pieces| pieces.time_zone_annotation().is_none());
        let utc = pieces.and_then(|pieces| {
            let local_time = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            local_time
                .checked_sub(
                    pieces
                        .to_numeric_offset()
                        .unwrap_or(Offset::UTC)
                        .duration_since(Offset::UTC),
                )
                .ok()
        });
        utc.filter(|time| time.year() >= 1)
            .map(|time| Self(TimeValue::Utc(time)))
            .ok_or_else(build_error)
    }
}

/// A time-travel query on one history table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Query {
    /// The table's rows at a point in time, inclusive.
    AsOf(PointInTime),
    /// The change to each key in `(since, until]`. If `all` is true, unchanged keys are listed too.
    Changes {
        since: PointInTime,
        until: PointInTime,
        all: bool,
    },
}

/// Returns one query that reads only the history table of `plan`.
pub(crate) fn render_query(
    renderer: &TemplateRenderer<'_>,
    plan: &TablePlan,
    query: &Query,
) -> diagnostic::Result<String> {
    let table = renderer.create_table_value(plan);
    let sql = match query {
        Query::AsOf(point) => renderer.render_template(
            "as_of_query.sql",
            context! { table, at => create_time_value(&renderer.target, point) },
        )?,
        Query::Changes { .. } if plan.key.is_empty() => {
            let message = format!(
                "table {} has no key, which a changes query needs to match the versions of a row",
                plan.source
            );
            return Err(Diagnostic::new(DiagnosticCode::NeedsKey, message).with_hint(KEY_HINT));
        }
        Query::Changes { since, until, .. } if since.is_after(until) => {
            return Err(Diagnostic::new(
                DiagnosticCode::Usage,
                "--since is later than --until",
            ));
        }
        Query::Changes { since, until, all } => {
            let (since, until) = (
                create_time_value(&renderer.target, since),
                create_time_value(&renderer.target, until),
            );
            renderer.render_template(
                "changes_query.sql",
                context! { table, since, until, all => *all },
            )?
        }
    };
    Ok(sql + "\n")
}

/// Returns the template value of `point`, truncated to the timestamp precision of `target`. An
/// engine would round the extra digits, which could include a later row.
fn create_time_value(target: &Target, point: &PointInTime) -> Value {
    match &point.0 {
        TimeValue::Variable(name) => context! { variable => values::mark_as_sql(name) },
        TimeValue::Utc(time) => {
            let precision = target
                .find_type(LogicalTypeKind::Timestamp)
                .and_then(|target_type| target_type.precision);
            let formatted = time.strftime("%Y-%m-%d %H:%M:%S%.f").to_string();
            let truncated = crate::text::truncate_bytes(
                &formatted,
                "0000-00-00 00:00:00.".len() + precision.unwrap_or(9) as usize,
            );
            context! { variable => (), utc => values::mark_as_sql(truncated.trim_end_matches('.')) }
        }
    }
}
