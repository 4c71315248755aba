//! Reports the table statements that are recognized but not replayed.

use super::Replay;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::source::ddl::split::{IgnoreReason, RawStatement, has_table_statement};
use crate::source::ddl::statement::{Statement, SystemProcedure};

impl Replay {
    /// Adds a warning that the table statement in `raw_statement` is skipped for `reason`.
    pub(super) fn warn_ignored_text(&mut self, reason: IgnoreReason, raw_statement: &RawStatement) {
        let (message, hint) = match reason {
            IgnoreReason::ClientCommand => (
                "a table statement on the line of a client command is not replayed",
                "move the statement to a line of its own",
            ),
            IgnoreReason::RoutineBatch => (
                "the rest of the batch has table statements, but is read as part of the routine before it",
                "add a GO line before this statement, or move the statements inside the routine's BEGIN and END",
            ),
        };
        self.warn_skipped_statement(message, hint, raw_statement);
    }

    /// Reports a statement in a `CATCH` block if it changes a permanent table.
    pub(super) fn warn_skipped_catch(
        &mut self,
        statements: &[Statement],
        raw_statement: &RawStatement,
    ) {
        let changes_table = |statement: &Statement| match statement {
            Statement::CreateTable(new) => !self.is_temporary(&new.table),
            Statement::AlterTable { table, .. }
            | Statement::DropTable { table, .. }
            | Statement::Unreadable { table, .. } => !self.is_temporary(table),
            Statement::SystemCall { procedure, .. } => matches!(procedure, SystemProcedure::Rename),
            Statement::Call { procedure, .. } => self
                .call_graph
                .can_change_tables(&procedure.name.to_lowercase()),
            Statement::Execute(_) | Statement::AssignText { .. } => {
                has_table_statement(raw_statement.text.as_bytes())
            }
            _ => false,
        };
        if statements.iter().any(changes_table) {
            let message = "a table statement in a CATCH block is not replayed";
            self.warn_skipped_statement(
                message,
                "if the TRY block fails on the server, read the live database",
                raw_statement,
            );
        }
    }

    fn warn_skipped_statement(&mut self, message: &str, hint: &str, raw_statement: &RawStatement) {
        let warning = Diagnostic::new(DiagnosticCode::SkippedStatement, message).with_hint(hint);
        self.add_warning(raw_statement.attach_location(warning, 0));
    }
}
