//! Formats the result of `migrate` and `check` as text, Markdown or JSON.

use std::fmt::Write;

use serde_json::json;

use crate::diagnostic::{Diagnostic, escape_control_characters};
use crate::diff::{SchemaChange, Severity};
use crate::inspect::{Format, escape_markdown};
use crate::output::FileDifference;
use crate::text;

/// The maximum number of listed changes that fits a terminal screen.
const MAX_LISTED: usize = 40;
/// The maximum number of listed changes that fits a pull request comment.
const MAX_LISTED_IN_MARKDOWN: usize = 150;

/// The pending changes to the output directory.
#[derive(Debug, Default)]
pub struct Report {
    /// The changes since the last migration, sorted by table name.
    pub schema_changes: Vec<SchemaChange>,
    /// The errors that prevent a migration from being written.
    pub errors: Vec<Diagnostic>,
    /// The path of the next migration, if one is pending.
    pub migration_path: Option<String>,
    /// The generated files that are missing, changed or stale.
    pub outdated_files: Vec<(String, FileDifference)>,
}

impl Report {
    /// Returns whether the output directory is up to date.
    pub fn is_up_to_date(&self) -> bool {
        self.schema_changes.is_empty() && self.errors.is_empty() && self.outdated_files.is_empty()
    }

    /// Returns the output of `check` in `format`. Long lists are truncated unless `is_verbose` is
    /// true.
    pub fn format_report(&self, format: Format, is_verbose: bool) -> String {
        match format {
            Format::Text => self.format_text(is_verbose),
            Format::Markdown => self.format_markdown(is_verbose),
            Format::Json => self.format_json(),
        }
    }

    /// Returns one line for each change and a summary line. The list is truncated unless
    /// `is_verbose` is true.
    pub fn format_changes(&self, is_verbose: bool) -> String {
        let mut output = String::new();
        let (listed, omitted_count) = self.select_changes(MAX_LISTED, is_verbose);
        for change in listed {
            let rewrites = if change.rewrites_table {
                " (rewrites the table)"
            } else {
                ""
            };
            let line = format!(
                "{:9} {} {}{rewrites}",
                change.severity,
                change.format_object_name(),
                change.message
            );
            let _ = writeln!(output, "{}", escape_control_characters(&line));
        }
        if omitted_count > 0 {
            let _ = writeln!(output, "and {omitted_count} more; --verbose lists all");
        }
        output + &self.format_summary() + "\n"
    }

    fn format_summary(&self) -> String {
        if self.schema_changes.is_empty() {
            return "No schema changes.".to_owned();
        }
        let severity_counts = [Severity::Breaking, Severity::Review, Severity::Safe]
            .into_iter()
            .filter_map(|severity| {
                let count = self
                    .schema_changes
                    .iter()
                    .filter(|change| change.severity == severity)
                    .count();
                (count > 0).then(|| format!("{count} {severity}"))
            });
        format!(
            "{}: {}.",
            text::format_count(self.schema_changes.len(), "change"),
            text::join_strings(severity_counts, ", ")
        )
    }

    /// Returns the `limit` most severe changes in their original order, and the number omitted.
    fn select_changes(&self, limit: usize, is_verbose: bool) -> (Vec<&SchemaChange>, usize) {
        let mut listed: Vec<_> = self.schema_changes.iter().enumerate().collect();
        listed.sort_by_key(|(_, change)| std::cmp::Reverse(change.severity));
        listed.truncate(if is_verbose { usize::MAX } else { limit });
        listed.sort_by_key(|(index, _)| *index);
        let omitted_count = self.schema_changes.len() - listed.len();
        (
            listed.into_iter().map(|(_, change)| change).collect(),
            omitted_count,
        )
    }

    /// Returns the path and state of up to `limit` files that `migrate` would write or remove.
    fn list_file_states(&self, limit: usize, is_verbose: bool) -> Vec<(&str, &'static str)> {
        let files = self.outdated_files.iter().map(|(path, difference)| {
            let state = match difference {
                FileDifference::Missing => "is missing",
                FileDifference::Changed if self.schema_changes.is_empty() => {
                    "has been edited, or is stale"
                }
                FileDifference::Changed => "is out of date",
                FileDifference::Stale => "is no longer generated",
            };
            (&**path, state)
        });
        let migration = self
            .migration_path
            .iter()
            .map(|path| (&**path, "is pending"));
        migration
            .chain(files)
            .take(if is_verbose { usize::MAX } else { limit })
            .collect()
    }

    fn get_next_action(&self) -> &'static str {
        match () {
            _ if self.is_up_to_date() => "The output directory is up to date.",
            _ if self.errors.is_empty() => "Run `lastrow migrate` to update the output directory.",
            _ => "`lastrow migrate` will fail until these problems are resolved.",
        }
    }

    fn format_text(&self, is_verbose: bool) -> String {
        let mut output = self.format_changes(is_verbose);
        for (path, state) in self.list_file_states(MAX_LISTED / 4, is_verbose) {
            let _ = writeln!(output, "{} {state}", escape_control_characters(path));
        }
        for error in &self.errors {
            let _ = writeln!(output, "problem: {error}");
        }
        output + self.get_next_action() + "\n"
    }

    fn format_markdown(&self, is_verbose: bool) -> String {
        let mut output = format!("### lastrow: {}\n\n", self.format_summary());
        let (listed, omitted_count) = self.select_changes(MAX_LISTED_IN_MARKDOWN, is_verbose);
        if !listed.is_empty() {
            output += "| Severity | Object | Change | Rewrites the table |\n|---|---|---|---|\n";
            for change in listed {
                let severity = match change.severity {
                    Severity::Breaking => "**breaking**".to_owned(),
                    severity => severity.to_string(),
                };
                let (object_name, message) = (
                    escape_markdown(&change.format_object_name()),
                    escape_markdown(&change.message),
                );
                let rewrites = if change.rewrites_table { "yes" } else { "" };
                let _ = writeln!(
                    output,
                    "| {severity} | {object_name} | {message} | {rewrites} |"
                );
            }
            output += &if omitted_count > 0 {
                format!("\nAnd {omitted_count} more.\n\n")
            } else {
                "\n".to_owned()
            };
        }
        let files = self.list_file_states(MAX_LISTED, is_verbose);
        for (path, state) in &files {
            let _ = writeln!(output, "- {} {state}", escape_markdown(path));
        }
        output += if files.is_empty() { "" } else { "\n" };
        for error in self
            .errors
            .iter()
            .take(if is_verbose { usize::MAX } else { MAX_LISTED })
        {
            // Unlike a fenced code block, an indented one cannot be terminated by its content.
            let _ = writeln!(
                output,
                "**Problem**\n\n    {}\n",
                error.to_string().replace('\n', "\n    ")
            );
        }
        output + self.get_next_action() + "\n"
    }

    fn format_json(&self) -> String {
        let errors = self.errors.iter().map(|error| {
            json!({"name": error.code().as_str(), "message": error.message(), "excerpt": error.excerpt(), "hint": error.hint()})
        });
        let files = self
            .outdated_files
            .iter()
            .map(|(path, state)| json!({"path": path, "state": state}));
        let report = json!({
            "format": 1,
            "drift": !self.is_up_to_date(),
            "changes": self.schema_changes,
            "migration": self.migration_path,
            "files": Vec::from_iter(files),
            "problems": Vec::from_iter(errors),
        });
        format!("{report:#}\n")
    }
}
