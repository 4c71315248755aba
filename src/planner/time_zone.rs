//! Resolves `source_time_zone`: the time zone of the source's timestamps without a time zone.

use std::sync::Arc;

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZoneDatabase;

use super::Planner;
use crate::catalog::Table;
use crate::config::{Config, Located};
use crate::diagnostic::Result;
use crate::dialect::LogicalTypeKind;
use crate::model::TablePlan;
use crate::rules::ResolvedRules;

const SECONDS_PER_HOUR: i32 = 3600;

impl Planner<'_> {
    /// Returns the zone of the table's time column, if its type has no zone and its values are not
    /// in UTC.
    pub(super) fn select_time_zone(
        &self,
        table: &Table,
        plan: &TablePlan,
        rules: &ResolvedRules,
    ) -> Result<Option<Arc<str>>> {
        let setting = rules.get(|rules| rules.source_time_zone.as_ref());
        let zone = setting
            .map(|setting| resolve_time_zone(setting, self.config))
            .transpose()?;
        let Some((column, index)) = plan
            .get_time_column()
            .and_then(|column| Some((column, column.source_index?)))
        else {
            return Ok(None);
        };
        let source_column = &table.columns[index];
        if self
            .source
            .get_logical_type(&source_column.source_type)
            .is_none_or(|logical| logical.kind != LogicalTypeKind::Timestamp)
        {
            return Ok(None);
        }
        let name = format!("{}.{}", table.id, source_column.name);
        if let (None, Some(minutes)) = (setting, self.utc_offset_minutes) {
            let (sign, hours, minutes) = (
                if minutes < 0 { '-' } else { '+' },
                minutes.abs() / 60,
                minutes.abs() % 60,
            );
            let message = format!(
                "`order_by` column {name} has no time zone, and the source server is at UTC{sign}{hours:02}:{minutes:02}"
            );
            return Err(self.config.build_error(None, message).with_hint(
                "set `source_time_zone` to the zone of its values, such as Europe/Oslo, or to UTC if the application writes UTC",
            ));
        }
        let zone = zone.flatten();
        let is_stored_as_instant = column
            .logical_type
            .is_some_and(|stored| stored.kind == LogicalTypeKind::Instant);
        if let Some(zone) = zone.as_ref().filter(|_| is_stored_as_instant) {
            let message = format!(
                "column {name} is stored as {}, which interprets its values as UTC, but `source_time_zone` is {zone}",
                column.sql_type
            );
            return Err((self
                .config
                .build_error(setting.and_then(|setting| setting.line), message))
            .with_hint("remove the column's type override"));
        }
        Ok(zone)
    }
}

/// Returns the IANA name of the zone that `setting` gives as a name or an offset, or `None` for UTC.
///
/// Engines disagree on the sign of a bare offset and on abbreviations, and Hive interprets an
/// unknown name as UTC. They agree on the `Area/Location` names, so the SQL uses only those.
fn resolve_time_zone(setting: &Located<String>, config: &Config) -> Result<Option<Arc<str>>> {
    let database = TimeZoneDatabase::bundled();
    let zone = DateTimeParser::new()
        .parse_time_zone_with(&database, setting.trim())
        .ok();
    let name = zone.and_then(|zone| match (zone.iana_name(), zone.to_fixed_offset()) {
        (Some(name), _) => Some(name.to_owned()),
        // The sign in these names is inverted by definition.
        (None, Ok(offset)) if offset.seconds() % SECONDS_PER_HOUR == 0 => {
            Some(format!("Etc/GMT{:+}", -offset.seconds() / SECONDS_PER_HOUR))
        }
        _ => None,
    });
    match name.as_deref() {
        Some("UTC" | "GMT" | "Etc/UTC" | "Etc/GMT" | "Etc/GMT+0") => Ok(None),
        Some(name) if name.contains('/') && database.get(name).is_ok() => Ok(Some(name.into())),
        _ => Err(config
            .build_error(setting.line, format!("`{setting}` in `source_time_zone` is not a known time zone"))
            .with_hint("write an IANA name such as Europe/Oslo, UTC, or an offset in whole hours such as \"+09:00\"")),
    }
}
