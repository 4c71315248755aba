//! Limits that keep time and memory proportional to the input size. Real scripts stay far below
//! them.

use crate::catalog::SourceKind;
use crate::diagnostic::{Diagnostic, DiagnosticCode};

/// The maximum size of a table statement, excluding comments. Skipped statements have no limit.
pub const MAX_STATEMENT_BYTES: usize = 4 << 20;
/// The maximum nesting depth of parentheses or blocks.
pub const MAX_NESTING_DEPTH: usize = 256;
/// The maximum nesting depth of included scripts or dynamic SQL.
pub const MAX_SCRIPT_DEPTH: usize = 16;
/// The maximum number of times that one script may be included.
pub const MAX_INCLUDE_COUNT: usize = 1_000;
/// The maximum number of columns in a key: twice the limit of either server.
pub const MAX_KEY_COLUMNS: usize = 64;

/// Returns the server's maximum number of columns per table.
pub fn get_max_columns(kind: SourceKind) -> usize {
    match kind {
        SourceKind::MySql => 4_096,
        SourceKind::SqlServer => 30_000,
    }
}

/// Returns the server's maximum number of indexes per table.
pub fn get_max_indexes(kind: SourceKind) -> usize {
    match kind {
        SourceKind::MySql => 128,
        SourceKind::SqlServer => 1_000,
    }
}

/// Returns the error for a statement larger than `MAX_STATEMENT_BYTES`.
pub fn build_statement_size_error() -> Diagnostic {
    let message = format!(
        "the statement exceeds the size limit of {} MiB",
        MAX_STATEMENT_BYTES >> 20
    );
    Diagnostic::new(DiagnosticCode::ScriptLimit, message)
        .with_hint("look for a missing quote, parenthesis or delimiter")
}

/// Returns the error for `subject`, a plural noun, nested more than `limit` levels deep.
pub fn build_depth_error(subject: &str, limit: usize) -> Diagnostic {
    Diagnostic::new(
        DiagnosticCode::ScriptLimit,
        format!("{subject} are nested more than {limit} levels deep"),
    )
}

/// Returns the error for a table with more than `limit` of `subject`, a plural noun.
pub fn build_count_error(subject: &str, limit: usize) -> Diagnostic {
    Diagnostic::new(
        DiagnosticCode::ScriptLimit,
        format!("the table exceeds the limit of {limit} {subject}"),
    )
}

/// The number of bytes that variable expansion and table copies may still produce. Without a
/// budget, the output could double with each line of input.
pub struct ExpansionBudget(usize);

impl Default for ExpansionBudget {
    fn default() -> Self {
        Self(16 * MAX_STATEMENT_BYTES)
    }
}

impl ExpansionBudget {
    /// Increases the budget by 16 times `input_bytes`.
    pub fn add_input(&mut self, input_bytes: usize) {
        self.0 = self.0.saturating_add(16 * input_bytes);
    }

    /// Subtracts `bytes` from the budget. Returns an error if the budget is exceeded.
    pub fn consume_bytes(&mut self, bytes: usize) -> crate::diagnostic::Result<()> {
        let message = "variables or copies of tables expand the script beyond 16 times its size";
        self.0 = (self.0.checked_sub(bytes))
            .ok_or_else(|| Diagnostic::new(DiagnosticCode::ScriptLimit, message))?;
        Ok(())
    }
}
