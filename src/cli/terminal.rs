//! Writes diagnostics and progress to stderr. Colour and progress are shown only if stderr is a terminal.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use lastrow::output::WriteSummary;
use lastrow::project::{Output, ProjectPlan};
use lastrow::source::Progress;
use lastrow::{Diagnostic, DiagnosticCode, Result, diagnostic};

const LABELS: [(&str, Style); 4] = [
    ("error:", AnsiColor::Red.on_default().bold()),
    ("warning:", AnsiColor::Yellow.on_default().bold()),
    ("note:", Style::new().bold()),
    ("  hint:", AnsiColor::Cyan.on_default()),
];

/// The delay before the progress indicator appears.
const PROGRESS_DELAY: Duration = Duration::from_millis(700);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

const MAX_TABLES_IN_NOTE: usize = 3;
const MAX_RELATED_ERRORS: usize = 10;

/// Prints diagnostics and progress reports on standard error.
#[derive(Clone, Copy)]
pub struct Terminal {
    /// Whether lists of diagnostics are printed without truncation.
    pub is_verbose: bool,
}

impl Terminal {
    /// Prints the warnings of `output`, and returns its text.
    pub fn report_output(self, output: Output) -> String {
        print_stderr(&diagnostic::format_summary(
            "warning",
            &output.warnings,
            self.is_verbose,
        ));
        output.text
    }

    /// Prints the warnings of `plan` and the tables that it skips. Under `strict`, returns an error if there is
    /// a warning.
    pub fn report_plan(self, plan: &ProjectPlan<'_>) -> Result<()> {
        print_stderr(&diagnostic::format_summary(
            "warning",
            &plan.check_warnings()?,
            self.is_verbose,
        ));
        let skipped = &plan.get_plan().skipped_system_tables;
        if !skipped.is_empty() {
            let mut names: Vec<_> = skipped
                .iter()
                .take(MAX_TABLES_IN_NOTE)
                .map(|(id, reason)| format!("{id} ({reason})"))
                .collect();
            let remaining_count = skipped.len() - names.len();
            names.extend((remaining_count > 0).then(|| format!("and {remaining_count} more")));
            let note = Diagnostic::new(DiagnosticCode::LeftOut, names.join(", "))
                .with_hint("to select a skipped table, list its exact name and '*' in `include`");
            print_stderr(&format!("note: {note}\n"));
        }
        Ok(())
    }

    /// Prints how many files in `directory` were written, unchanged and removed.
    pub fn report_file_counts(self, directory: &Path, written: &WriteSummary) {
        let WriteSummary {
            changed_count: changed,
            unchanged_count: unchanged,
            removed_count: removed,
        } = written;
        print_stderr(&format!(
            "{}: {changed} written, {unchanged} unchanged, {removed} removed\n",
            directory.display()
        ));
    }

    /// Returns the text of `error`, preceded by its related errors.
    pub fn format_error(self, error: &Diagnostic) -> String {
        let related = error.get_related();
        let mut text = String::new();
        if error.code() == DiagnosticCode::Strict {
            text += &diagnostic::format_summary("error", related, self.is_verbose);
        } else {
            let limit = if self.is_verbose {
                usize::MAX
            } else {
                MAX_RELATED_ERRORS
            };
            text.extend(
                related
                    .iter()
                    .take(limit)
                    .map(|error| format!("error: {error}\n")),
            );
            if related.len() > limit {
                text += &format!("and {} more; --verbose lists all\n", related.len() - limit);
            }
        }
        text + &format!("error: {error}\n")
    }
}

/// Prints `message` to stderr with coloured labels. Unlike `eprint!`, it does not panic if stderr is closed.
pub fn print_stderr(message: &str) {
    let lines = message.split_inclusive('\n').map(|line| {
        match LABELS.iter().find(|(label, _)| line.starts_with(label)) {
            Some((label, style)) => format!("{style}{label}{style:#}{}", &line[label.len()..]),
            None => line.to_owned(),
        }
    });
    let _ = anstream::stderr().write_all(lines.collect::<String>().as_bytes());
}

/// Returns the result of `read`. Shows `progress` if `read` takes longer than `PROGRESS_DELAY`.
pub fn run_with_progress<T>(progress: &Progress, read: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return read();
    }
    let (sender, receiver) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
            let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
            let mut timeout = PROGRESS_DELAY;
            while receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                bar.set_message(match progress.get_byte_count() {
                    0 => "Waiting for the source".to_owned(),
                    bytes => format!("Read {}", HumanBytes(bytes)),
                });
                bar.tick();
                timeout = PROGRESS_INTERVAL;
            }
            bar.finish_and_clear();
        });
        // Dropping the sender when `read` returns stops the progress thread.
        let _sender = sender;
        read()
    })
}
