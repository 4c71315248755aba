//! Replays dynamic SQL whose text is known, and reports the rest.

use super::Replay;
use super::flow::{ControlFlow, Reachability};
use crate::catalog::SourceKind;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::source::ddl::condition::Condition;
use crate::source::ddl::grammar::{Parser, build_statement_error};
use crate::source::ddl::limits;
use crate::source::ddl::split::{self, RawStatement, has_table_statement};
use crate::source::ddl::statement::{Change, NewTable, Statement, TextPart};

/// The placeholder for text that is known only at run time. U+FFA0 is an invisible letter, so it is
/// tokenized as an identifier and does not occur in real scripts.
pub const UNKNOWN_TEXT: &str = "\u{FFA0}";

impl Replay {
    /// Assigns the concatenation of `value` to `variable`. Returns an error if the expansion budget
    /// is exceeded.
    pub(super) fn assign_text(
        &mut self,
        variable: String,
        value: Vec<TextPart>,
        raw_statement: &RawStatement,
    ) -> Result<()> {
        match self.control.is_uncertain() || value.iter().any(|part| self.is_uncertain_text(part)) {
            true => self.uncertain_variables.insert(variable.clone()),
            false => self.uncertain_variables.remove(&variable),
        };
        // A loop is replayed once, but its next iteration would run with the new value.
        let is_in_loop = self.control.is_in_loop();
        if is_in_loop
            && self
                .variables
                .get(&variable)
                .is_some_and(|text| !text.contains(UNKNOWN_TEXT))
            && let Some(statement) = self.loop_statement.take()
        {
            self.warn_unknown_text(&statement);
        }
        let mut parts = value.into_iter().peekable();
        // Append in place, so that only the appended text consumes the budget.
        let is_self_reference =
            |part: &TextPart| matches!(part, TextPart::Variable(name) if *name == variable);
        let self_reference =
            (self.variables.contains_key(&variable)).then(|| parts.next_if(is_self_reference));
        let added = self.evaluate_text(parts)?;
        let was_unread = !self.unread_variables.insert(variable.clone());
        let text = self.variables.entry(variable).or_default();
        if self_reference.flatten().is_some() {
            text.push_str(&added);
            text.extend(is_in_loop.then_some(UNKNOWN_TEXT));
            return Ok(());
        }
        let replaced = std::mem::replace(text, added);
        // If this assignment is not executed, the statement in the previous value may be.
        if was_unread && self.control.is_uncertain() && has_table_statement(replaced.as_bytes()) {
            self.warn_unknown_text(raw_statement);
        }
        Ok(())
    }

    /// Returns the concatenation of `parts`, with `UNKNOWN_TEXT` for each unknown value.
    pub(super) fn evaluate_text(
        &mut self,
        parts: impl IntoIterator<Item = TextPart>,
    ) -> Result<String> {
        let mut text = String::new();
        for part in parts {
            match part {
                TextPart::Literal(literal) if text.is_empty() => text = literal,
                TextPart::Literal(literal) => text.push_str(&literal),
                TextPart::Variable(name) => {
                    self.unread_variables.remove(&name);
                    let value = self
                        .variables
                        .get(&name)
                        .map_or(UNKNOWN_TEXT, String::as_str);
                    self.budget.consume_bytes(value.len())?;
                    text.push_str(value);
                }
                TextPart::Conditional(condition, [then_parts, else_parts]) => {
                    let chosen = match self.evaluate_condition(&condition) {
                        Reachability::Always => self.evaluate_text(then_parts)?,
                        Reachability::Never => self.evaluate_text(else_parts)?,
                        // The condition is unknown, so both branches are replayed with errors
                        // ignored.
                        _ => format!(
                            "{};{};",
                            self.evaluate_text(then_parts)?,
                            self.evaluate_text(else_parts)?
                        ),
                    };
                    text.push_str(&chosen);
                }
                TextPart::QuoteName(name) => {
                    let name = self.evaluate_text(name)?.replace(']', "]]");
                    self.budget.consume_bytes(name.len())?;
                    text.extend(["[", &name, "]"]);
                }
                TextPart::RequiresRow => {}
                TextPart::Unknown => text.push_str(UNKNOWN_TEXT),
            }
        }
        Ok(text)
    }

    /// Returns whether the run-time value of `part` may differ from the result of `evaluate_text`.
    pub(super) fn is_uncertain_text(&self, part: &TextPart) -> bool {
        match part {
            TextPart::Variable(name) => self.uncertain_variables.contains(name),
            TextPart::Conditional(condition, [then_parts, else_parts]) => {
                match self.evaluate_condition(condition) {
                    Reachability::Always => {
                        then_parts.iter().any(|part| self.is_uncertain_text(part))
                    }
                    Reachability::Never => {
                        else_parts.iter().any(|part| self.is_uncertain_text(part))
                    }
                    _ => true,
                }
            }
            TextPart::QuoteName(name) => name.iter().any(|part| self.is_uncertain_text(part)),
            TextPart::RequiresRow => true,
            TextPart::Literal(_) | TextPart::Unknown => false,
        }
    }

    /// Replays the SQL built from `parts`, and warns at `outer` if it cannot. Returns an error only
    /// if a limit is exceeded.
    pub(super) fn execute_dynamic_sql(
        &mut self,
        parts: Vec<TextPart>,
        outer: &RawStatement,
    ) -> Result<()> {
        if self.depth == limits::MAX_SCRIPT_DEPTH {
            return Err(limits::build_depth_error(
                "dynamic SQL statements",
                self.depth,
            ));
        }
        let is_uncertain =
            self.control.is_uncertain() || parts.iter().any(|part| self.is_uncertain_text(part));
        let text = self.evaluate_text(parts)?;
        if self.control.is_in_loop() && has_table_statement(text.as_bytes()) {
            self.loop_statement = Some(outer.to_first_line());
        }
        // MySQL scripts use `PREPARE` to make a statement conditional, so errors are ignored.
        let reachability = match self.kind {
            _ if is_uncertain => Reachability::Unknown,
            SourceKind::MySql => Reachability::ErrorsIgnored,
            SourceKind::SqlServer => self.control.get_reachability(),
        };
        let control = std::mem::replace(
            &mut self.control,
            ControlFlow::with_reachability(reachability),
        );
        let scope = (self.scope.database.clone(), self.scope.schema.take());
        // T-SQL variables are local to their batch, and dynamic SQL is a separate batch.
        let constants =
            (self.kind == SourceKind::SqlServer).then(|| std::mem::take(&mut self.constants));
        self.depth += 1;
        let replay_result = self.replay_text(&text, outer);
        self.depth -= 1;
        self.control = control;
        if let Some(constants) = constants {
            self.constants = constants;
        }
        (self.scope.database, self.scope.schema) = scope;
        if has_obscured_statement(&text) {
            self.warn_unknown_text(outer);
        }
        match replay_result {
            Err(error) if error.code() == DiagnosticCode::ScriptLimit => return Err(error),
            Err(_) if has_table_statement(text.as_bytes()) => self.warn_unknown_text(outer),
            _ => {}
        }
        Ok(())
    }

    /// Splits, parses and replays `text`, with locations relative to `outer`. Returns the first
    /// fatal error.
    pub(super) fn replay_text(&mut self, text: &str, outer: &RawStatement) -> Result<()> {
        // The line break and semicolon prevent the last statement from being reported as truncated.
        let stream = Box::new(std::io::Read::chain(text.as_bytes(), &b"\n;"[..]));
        let mut splitter = split::create_splitter(self.kind, outer.location.file.clone(), stream);
        if let Some(variables) = splitter.get_session_variables() {
            variables.settings = outer.settings;
        }
        let mut parser = Parser::new(self.kind);
        while let Some(mut raw_statement) = splitter.next_statement()? {
            raw_statement.location.line += outer.location.line - 1;
            raw_statement.has_invalid_bytes = outer.has_invalid_bytes;
            let mut statements = parser.parse_raw_statement(&raw_statement)?;
            if raw_statement.text.contains(UNKNOWN_TEXT)
                && self.control.get_reachability() != Reachability::Never
            {
                let parsed_statements = statements.into_iter();
                statements = parsed_statements
                    .filter_map(|statement| {
                        self.filter_unknown_text(statement, &raw_statement, outer)
                    })
                    .collect();
            }
            self.run_statements(&raw_statement, statements)?;
        }
        Ok(())
    }

    /// Returns the statement to replay in place of `statement`, which contains `UNKNOWN_TEXT`, or
    /// `None` to skip it.
    fn filter_unknown_text(
        &mut self,
        statement: Statement,
        raw_statement: &RawStatement,
        outer: &RawStatement,
    ) -> Option<Statement> {
        let (table, creates) = match statement {
            Statement::Use(_) => return Some(Statement::Use(None)),
            Statement::If(_) => return Some(Statement::If(Condition::Unknown)),
            Statement::While(_) => return Some(Statement::While(Condition::Unknown)),
            Statement::DropDatabase(_) | Statement::CreateSchema(_) => return None,
            Statement::CreateTable(new_table) if new_table.is_temporary => return None,
            Statement::CreateTable(new_table)
                if is_unknown_only_in_history_name(&new_table, raw_statement) =>
            {
                return Some(Statement::CreateTable(new_table));
            }
            Statement::CreateTable(new_table) => (new_table.table, true),
            Statement::Unreadable { table, creates, .. } => (table, creates),
            Statement::DropTable { table, .. } => (table, false),
            Statement::AlterTable { table, actions, .. } => {
                let changes = || actions.iter().map(|action| &action.change);
                if changes().all(Change::is_schema_neutral) {
                    return None;
                }
                if changes().all(|change| {
                    matches!(change, Change::DropIndex(_)) || change.is_schema_neutral()
                }) {
                    self.warn_unknown_text(outer);
                    return None;
                }
                (table, false)
            }
            other => return Some(other),
        };
        if self.is_temporary(&table) {
            return None;
        }
        if table.to_string().contains(UNKNOWN_TEXT) {
            self.warn_unknown_text(outer);
            return None;
        }
        let error = build_statement_error(
            "a dynamic SQL statement about the table contains text that is known only at run time",
        );
        Some(Statement::Unreadable {
            table,
            creates,
            error: outer
                .attach_location(error, 0)
                .with_location(raw_statement.location.clone()),
        })
    }

    /// Adds a warning that the dynamic SQL in `raw_statement` is not replayed.
    pub(super) fn warn_unknown_text(&mut self, raw_statement: &RawStatement) {
        self.warn_not_replayed(
            "dynamic SQL that is built or selected at run time",
            raw_statement,
        );
    }

    /// Adds a warning that `subject` is not replayed, unless the last warning has the same
    /// location.
    pub(super) fn warn_not_replayed(&mut self, subject: &str, raw_statement: &RawStatement) {
        if self.warnings.last().and_then(Diagnostic::location) != Some(&raw_statement.location) {
            let warning = Diagnostic::new(
                DiagnosticCode::DynamicSql,
                format!("{subject} is not replayed"),
            )
            .with_hint("if it changes columns or keys, read the live database instead");
            self.add_warning(raw_statement.attach_location(warning, 0));
        }
    }
}

/// Returns whether all unknown text in `raw_statement` is in the name of the temporal history
/// table.
fn is_unknown_only_in_history_name(new_table: &NewTable, raw_statement: &RawStatement) -> bool {
    new_table.actions.iter().any(|action| match &action.change {
        Change::HistoryTable(Some(name)) => {
            name.to_string().matches(UNKNOWN_TEXT).count()
                == raw_statement.text.matches(UNKNOWN_TEXT).count()
        }
        _ => false,
    })
}

/// Returns whether all of `text` is unknown, or unknown text directly precedes the first keyword of
/// a table statement.
fn has_obscured_statement(text: &str) -> bool {
    const KEYWORD_PAIR_BYTES: usize = 16;
    let starts_with_statement = |rest: &str| {
        rest.starts_with(char::is_alphabetic)
            && has_table_statement(&rest.as_bytes()[..rest.len().min(KEYWORD_PAIR_BYTES)])
    };
    text.trim() == UNKNOWN_TEXT || text.split(UNKNOWN_TEXT).skip(1).any(starts_with_statement)
}
