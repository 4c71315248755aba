//! Replays SQL Server's transactions, in which `ROLLBACK` undoes table changes.

use super::tables::Tables;
use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::source::ddl::split::RawStatement;
use crate::source::ddl::statement::Transaction;

/// The state of the current transaction. `depth` is 0 if there is none.
#[derive(Default)]
pub struct OpenTransaction {
    depth: u64,
    /// The name of each checkpoint in `Tables` after the first.
    savepoints: Vec<String>,
    /// The last `ROLLBACK` under an unknown condition.
    uncertain_rollback: Option<RawStatement>,
}

impl OpenTransaction {
    /// Returns the nesting depth, or `None` if the scripts have no open transaction, because the
    /// tool that runs them may have started one.
    pub fn get_depth(&self) -> Option<u64> {
        (self.depth > 0).then_some(self.depth)
    }

    /// Applies `step` to `tables`, and returns any warning from ending the transaction. An
    /// uncertain `ROLLBACK` is assumed not to run, because it is usually an error handler.
    pub fn apply_statement(
        &mut self,
        step: Transaction,
        is_certain: bool,
        tables: &mut Tables,
        raw_statement: &RawStatement,
    ) -> Option<Diagnostic> {
        match step {
            Transaction::Commit if is_certain && self.depth > 1 => self.depth -= 1,
            Transaction::Commit => return self.end_transaction(tables),
            Transaction::Begin if is_certain => {
                if self.depth == 0 {
                    tables.add_checkpoint();
                }
                self.depth += 1;
            }
            Transaction::Save(name) if self.depth > 0 => {
                self.savepoints.push(name);
                tables.add_checkpoint();
            }
            Transaction::Rollback(name) if is_certain => {
                match (self.savepoints.iter())
                    .rposition(|savepoint| Some(savepoint) == name.as_ref())
                {
                    Some(index) => {
                        self.savepoints.truncate(index + 1);
                        tables.restore_checkpoint(index + 1);
                        tables.add_checkpoint();
                    }
                    None => {
                        tables.restore_checkpoint(0);
                        return self.end_transaction(tables);
                    }
                }
            }
            Transaction::Rollback(_) if self.depth > 0 => {
                self.uncertain_rollback = Some(raw_statement.to_first_line())
            }
            _ => {}
        }
        None
    }

    /// Ends the transaction. Returns a warning if an uncertain `ROLLBACK` would have restored a
    /// table or column.
    pub fn end_transaction(&mut self, tables: &mut Tables) -> Option<Diagnostic> {
        let uncertain_rollback = std::mem::take(self).uncertain_rollback;
        let warning = uncertain_rollback.and_then(|rollback| {
            let table = tables.list_destructively_changed().min()?;
            let message = format!(
                "table {table} or one of its columns is dropped, renamed or retyped, unless this ROLLBACK runs"
            );
            let warning = Diagnostic::new(DiagnosticCode::GuessedCondition, message)
                .with_hint("the ROLLBACK is assumed not to run; if it does, read the live database instead");
            Some(rollback.attach_location(warning, 0))
        });
        tables.clear_checkpoints();
        warning
    }
}
