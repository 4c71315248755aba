//! Describes each schema change and assigns its severity. The messages also appear in the headers
//! of migrations.

use std::fmt;

use serde::Serialize;

use super::{Alteration, ColumnPair, ViewRole};
use crate::dialect::{LogicalTypeKind, Target};
use crate::lockfile::LockedTable;
use crate::model::{Columns, Protection, TablePlan};
use crate::text;

/// The impact of a schema change on queries and loaders.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Queries and loaders are unaffected.
    Safe,
    /// They still run, but their results or performance may differ.
    Review,
    /// Some of them fail until they are updated.
    Breaking,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Safe => "safe",
            Self::Review => "review",
            Self::Breaking => "breaking",
        })
    }
}

/// One reported change to a table or a column.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SchemaChange {
    /// The impact on queries and loaders.
    #[serde(rename = "grade")]
    pub severity: Severity,
    /// A stable identifier, such as `add-column`.
    pub kind: &'static str,
    /// The table's name in the source.
    pub table: String,
    /// The column's name in the source, or `None` for a table-level change.
    pub column: Option<String>,
    /// A description that follows the object's name, such as `is added, as bigint`.
    pub message: String,
    /// Whether the migration rewrites every row of the table.
    #[serde(rename = "rewrites")]
    pub rewrites_table: bool,
}

impl SchemaChange {
    fn new(severity: Severity, kind: &'static str, table: String, message: String) -> Self {
        Self {
            severity,
            kind,
            table,
            column: None,
            message,
            rewrites_table: false,
        }
    }

    /// Returns `table`, or `table.column` for a column-level change.
    pub fn format_object_name(&self) -> String {
        text::join_strings([&self.table].into_iter().chain(&self.column), ".")
    }
}

/// Returns the `add-table` change of `table`.
pub(super) fn describe_added_table(table: &TablePlan) -> SchemaChange {
    let message = format!("is new, as {}.{}", table.schema, table.names.history);
    SchemaChange::new(
        Severity::Safe,
        "add-table",
        table.source.to_string(),
        message,
    )
}

/// Returns the `change-feed` change of `feed`.
pub(super) fn describe_changed_feed(feed: &TablePlan) -> SchemaChange {
    let message = "is a new or changed feed, and the views of its files are replaced".to_owned();
    SchemaChange::new(
        Severity::Review,
        "change-feed",
        feed.source.to_string(),
        message,
    )
}

/// Returns the `drop-table` change of `table`, whose message starts with `reason`.
pub(super) fn describe_dropped_table(table: &LockedTable, reason: &str) -> SchemaChange {
    let history = table.build_object_names().history;
    let message = format!("{reason}; its history stays in {}.{history}", table.schema);
    SchemaChange::new(
        Severity::Review,
        "drop-table",
        table.table.to_string(),
        message,
    )
}

/// Returns the `end-history` change of a `table` that `new_history` supersedes.
pub(super) fn describe_ended_history(table: &LockedTable) -> SchemaChange {
    let (id, schema, view) = (table.table.to_string(), &table.schema, &table.view);
    let message = format!("starts a new history; {schema}.{view} stays, but gets no more rows");
    SchemaChange::new(Severity::Breaking, "end-history", id, message)
}

const RECORD_RENAME_MESSAGE: &str =
    "keeps its history; the lock file now records the names that the scripts gave it before";

/// The severity, kind and message of a `SchemaChange`.
type ChangeDescription = (Severity, &'static str, String);

/// Returns the table-level and column-level changes of `alteration`. `was_dropped` is true if the
/// lock file marks the table as dropped, and `needs_sql` if the migration has statements for it.
pub(super) fn describe_alteration(
    alteration: &Alteration,
    after: &TablePlan,
    was_dropped: bool,
    needs_sql: bool,
    target: &Target,
) -> Vec<SchemaChange> {
    let build_change = |(severity, kind, message): ChangeDescription| {
        SchemaChange::new(severity, kind, after.source.to_string(), message)
    };
    let mut descriptions = Vec::new();
    if was_dropped {
        descriptions.push((
            Severity::Review,
            "return-table",
            "is back, and its history goes on".to_owned(),
        ));
    }
    describe_table_changes(alteration, after, &mut descriptions);
    let mut changes: Vec<_> = descriptions.into_iter().map(build_change).collect();
    for pair in &alteration.columns {
        let source_column = pair.new.source_column.as_ref();
        changes.extend(
            describe_column_changes(pair)
                .into_iter()
                .map(|description| SchemaChange {
                    column: Some(
                        source_column
                            .map_or(&pair.new.name, |source_column| &source_column.name)
                            .clone(),
                    ),
                    rewrites_table: description.1 == "widen-column"
                        && pair.requires_rewrite(target),
                    ..build_change(description)
                }),
        );
    }
    changes.extend(
        describe_protection_changes(alteration, after)
            .into_iter()
            .map(|(column, description)| SchemaChange {
                column: Some(column.to_owned()),
                ..build_change(description)
            }),
    );
    if alteration.is_copied {
        let message = "cannot be changed in place, so its rows are copied; the old table is kept";
        changes.push(SchemaChange {
            rewrites_table: true,
            ..build_change((Severity::Review, "copy-table", message.to_owned()))
        });
    }
    if needs_sql
        && changes
            .iter()
            .all(|change| ["source-type", "exclude-column", "record-rename"].contains(&change.kind))
    {
        let message = "has other SQL, from a template, a setting or this version of lastrow";
        changes.push(build_change((
            Severity::Review,
            "respell-table",
            message.to_owned(),
        )));
    }
    changes
}

/// Returns the name and change of each protected column that the lock file starts or stops
/// recording.
fn describe_protection_changes<'a>(
    alteration: &'a Alteration,
    after: &'a TablePlan,
) -> Vec<(&'a str, ChangeDescription)> {
    let find = |table: &'a TablePlan, name: &str| {
        table
            .protected
            .iter()
            .find(|record| record.name.to_lowercase() == name.to_lowercase())
    };
    let mut descriptions = Vec::new();
    for old in &alteration.before.protected {
        if find(after, &old.name).is_none() {
            let message = format!(
                "is no longer {}, and is loaded in clear text",
                old.protection
            );
            descriptions.push((&*old.name, (Severity::Review, "unprotect-column", message)));
        }
    }
    for new in after
        .protected
        .iter()
        .filter(|record| record.protection == Protection::Excluded)
    {
        let old =
            find(&alteration.before, &new.name).filter(|old| old.protection == new.protection);
        let message = match (
            old.is_some_and(|old| old.source.is_some()),
            new.source.is_some(),
        ) {
            (false, true) => "is excluded, which the lock file now records",
            (true, false) => "was excluded, and is no longer in the source",
            _ => continue,
        };
        descriptions.push((
            &*new.name,
            (Severity::Safe, "exclude-column", message.to_owned()),
        ));
    }
    descriptions
}

/// Returns the names of `columns` as `(a, b)`, or `nothing` if there are none.
pub(super) fn format_column_list(columns: &Columns) -> String {
    match columns.is_empty() {
        true => "nothing".to_owned(),
        false => format!(
            "({})",
            text::join_strings(columns.iter().map(|c| &c.name), ", ")
        ),
    }
}

/// Appends the table-level changes of `alteration` to `descriptions`.
fn describe_table_changes(
    alteration: &Alteration,
    after: &TablePlan,
    descriptions: &mut Vec<ChangeDescription>,
) {
    use Severity::*;
    let before = &alteration.before;
    let mut record_if = |condition: bool, severity, kind, message: String| {
        descriptions.extend(condition.then_some((severity, kind, message)));
    };
    let is_latest_view_moved = alteration
        .views
        .iter()
        .any(|view| view.role == ViewRole::Latest && view.is_moved);
    let (old, new) = (&before.names, &after.names);
    let (old_schema, new_schema) = (&before.schema, &after.schema);
    let message = format!(
        "moves from {old_schema}.{} to {new_schema}.{}, with its history",
        old.history, new.history
    );
    record_if(alteration.is_moved, Breaking, "rename-table", message);
    let message = format!(
        "was {}, and keeps its names in the warehouse",
        before.source
    );
    let keeps_object_names = !alteration.is_moved && !is_latest_view_moved;
    record_if(
        before.source != after.source && keeps_object_names,
        Safe,
        "rename-table",
        message,
    );
    record_if(
        before.source == after.source && before.previous_names != after.previous_names,
        Safe,
        "record-rename",
        RECORD_RENAME_MESSAGE.to_owned(),
    );
    for view in &alteration.views {
        let (old, new) = (view.role.get_name(old), view.role.get_name(new));
        record_if(
            view.is_removed,
            Breaking,
            "drop-view",
            format!("no longer has {old_schema}.{old}"),
        );
        let is_view_renamed = view.is_moved && !view.is_removed && !alteration.is_moved;
        record_if(
            is_view_renamed,
            Breaking,
            "rename-view",
            format!("has {new_schema}.{new} in place of {old_schema}.{old}"),
        );
    }
    for role in ViewRole::ALL {
        let is_added = role.is_enabled_for(after) && !role.is_enabled_for(before);
        record_if(
            is_added,
            Safe,
            "add-view",
            format!("gains {new_schema}.{}", role.get_name(new)),
        );
    }
    let message = format!(
        "is keyed by {} and not {}, for its past too; rows are appended so that the same ones stay live",
        format_column_list(&after.key),
        format_column_list(&before.key)
    );
    record_if(alteration.is_rekeyed, Breaking, "change-key", message);
    let message = format!(
        "is ordered by {} and not {}",
        format_column_list(&after.order),
        format_column_list(&before.order)
    );
    record_if(alteration.is_reordered, Review, "change-order", message);
    let get_soft_delete = |table: &TablePlan| {
        (table.deleted_when.as_ref()).map(|d| (d.column.ordinal, d.condition.clone()))
    };
    let message = "has another `deleted_when`, for its past too".to_owned();
    record_if(
        get_soft_delete(before) != get_soft_delete(after),
        Review,
        "change-deleted-when",
        message,
    );
    let message = match after.has_current_table {
        true => format!("keeps its latest rows in {new_schema}.{}", new.current),
        false => format!("no longer has {old_schema}.{}", old.current),
    };
    record_if(
        before.has_current_table != after.has_current_table,
        Review,
        "change-latest",
        message,
    );
    record_if(
        alteration.changes_storage,
        Review,
        "change-storage",
        "has other storage options".to_owned(),
    );
    let comment = |table: &TablePlan| table.comment.as_ref().map(|comment| comment.text.clone());
    record_if(
        comment(before) != comment(after),
        Safe,
        "change-comment",
        "has another comment".to_owned(),
    );
}

/// Returns the changes to the column `pair`.
fn describe_column_changes(pair: &ColumnPair) -> Vec<ChangeDescription> {
    use Severity::*;
    let new = &pair.new;
    let Some(old) = &pair.old else {
        return vec![(Safe, "add-column", format!("is added, as {}", new.sql_type))];
    };
    let mut descriptions = Vec::new();
    let source = |column: &crate::model::ColumnPlan| column.source_column.as_deref().cloned();
    let (old_source, new_source) = (source(old), source(new));
    match (pair.was_live, pair.is_live) {
        (true, false) => {
            let message = format!(
                "leaves the views; its past stays in the column {}",
                new.name
            );
            descriptions.push((Breaking, "drop-column", message));
        }
        (false, true) => {
            descriptions.push((Review, "return-column", "is back, with its past".to_owned()))
        }
        (false, false) if pair.is_renamed() => {
            let message = format!(
                "was dropped before; its past makes way, in the column {}",
                new.name
            );
            descriptions.push((Review, "set-column-aside", message));
        }
        (true, true) if pair.is_renamed() || old.view_column_name != new.view_column_name => {
            descriptions.push((
                Breaking,
                "rename-column",
                format!("was {}, and keeps its history", old.view_column_name),
            ));
        }
        _ => {}
    }
    if old_source
        .as_ref()
        .zip(new_source.as_ref())
        .is_some_and(|(old_source, new_source)| {
            old_source.name == new_source.name
                && old_source.previous_names != new_source.previous_names
        })
    {
        descriptions.push((Safe, "record-rename", RECORD_RENAME_MESSAGE.to_owned()));
    }
    if pair.is_retyped() {
        let severity =
            match pair.has_implicit_cast() || pair.type_kinds[0] == Some(LogicalTypeKind::Date) {
                true => Review,
                false => Breaking,
            };
        descriptions.push((
            severity,
            "widen-column",
            format!("is widened from {} to {}", old.sql_type, new.sql_type),
        ));
    } else if let Some((old_source, new_source)) = old_source.zip(new_source) {
        if old_source.source_type != new_source.source_type {
            let (old, new, target_type) = (
                &old_source.source_type,
                &new_source.source_type,
                &new.sql_type,
            );
            descriptions.push((
                Safe,
                "source-type",
                format!("is {new} and not {old} in the source, and stays {target_type}"),
            ));
        }
        if old_source.name != new_source.name && old.view_column_name == new.view_column_name {
            descriptions.push((
                Safe,
                "rename-column",
                format!(
                    "was {}, and keeps its name in the warehouse",
                    old_source.name
                ),
            ));
        }
    }
    if pair.is_made_nullable() && pair.is_live && new.is_key {
        descriptions.push((
            Review,
            "allow-null",
            "is in the key, and can now be NULL".to_owned(),
        ));
    }
    if pair.has_changed_comment() {
        descriptions.push((Safe, "change-comment", "has another comment".to_owned()));
    }
    descriptions
}
