//! Replays calls of the stored procedures that the scripts define.

use std::mem::{replace, take};
use std::rc::Rc;

use super::dynamic::UNKNOWN_TEXT;
use super::flow::{ControlFlow, Reachability};
use super::tables::fold_table_id;
use super::{Replay, names};
use crate::catalog::{SourceKind, TableId};
use crate::diagnostic::{DiagnosticCode, Result};
use crate::source::ddl::condition::Constant;
use crate::source::ddl::grammar::names::{build_table_id, split_qualified_name};
use crate::source::ddl::grammar::procedure::{parse_mysql_procedure, parse_sqlserver_parameters};
use crate::source::ddl::limits;
use crate::source::ddl::split::{RawStatement, has_table_statement, procedure};
use crate::source::ddl::statement::{Argument, TextPart};

/// The expansion budget that a call consumes in addition to its text, in bytes.
const CALL_OVERHEAD_BYTES: usize = 4096;

/// A procedure that a script has defined.
pub struct StoredProcedure {
    /// The database in which its unqualified names are resolved.
    database: Option<String>,
    definition: RawStatement,
}

/// An argument, evaluated in the caller's scope.
struct EvaluatedArgument {
    name: Option<String>,
    text: String,
    constant: Option<Constant>,
    is_uncertain: bool,
}

impl Replay {
    /// Stores `definition` as procedure `name`, and adds it to the call graph.
    pub(super) fn define_procedure(
        &mut self,
        name: TableId,
        if_missing: bool,
        definition: &RawStatement,
    ) {
        let text = definition.text.as_bytes();
        let changes_tables = procedure::can_change_tables(text, self.kind == SourceKind::SqlServer);
        self.call_graph.add_procedure(
            name.name.to_lowercase(),
            procedure::list_callees(text),
            changes_tables,
        );
        let id = self.scope.qualify_name(name);
        let key = fold_table_id(&id);
        let may_keep_previous = (if_missing || self.control.is_uncertain())
            && self.stored_procedures.contains_key(&key);
        let is_complete = text.len() <= limits::MAX_STATEMENT_BYTES;
        let stored = (is_complete && !may_keep_previous).then(|| {
            Rc::new(StoredProcedure {
                database: self.scope.get_database(&id).map(str::to_owned),
                definition: definition.clone(),
            })
        });
        self.stored_procedures.insert(key, stored);
    }

    /// Replays a call that may change tables, or warns if it cannot. Returns an error if a limit is
    /// exceeded.
    pub(super) fn call_procedure(
        &mut self,
        name: TableId,
        arguments: Vec<Argument>,
        call: &RawStatement,
    ) -> Result<()> {
        let arguments = self.evaluate_arguments(arguments)?;
        let Some(name) = self.resolve_procedure_name(name)? else {
            if self.call_graph.has_table_changing_procedure() {
                self.warn_unknown_text(call);
            }
            return Ok(());
        };
        let unqualified_name = name.name.to_lowercase();
        let changes_tables = self.call_graph.can_change_tables(&unqualified_name);
        let passes_statement =
            (arguments.iter()).any(|argument| has_table_statement(argument.text.as_bytes()));
        let passes_statement = passes_statement || self.has_unread_table_statement()?;
        let key = fold_table_id(&self.scope.qualify_name(name));
        if (changes_tables || passes_statement)
            && let Some(Some(stored)) = self.stored_procedures.get(&key).cloned()
            && !self
                .call_stack
                .iter()
                .any(|caller| Rc::ptr_eq(caller, &stored))
            && !self.has_tables_in_own_schema(&key)?
            && self.replay_call(stored, arguments)?
        {
            if self.control.is_in_loop() {
                self.loop_statement = Some(call.to_first_line());
            }
            return Ok(());
        }
        if self.kind == SourceKind::MySql {
            // The procedure may have set any session variable.
            self.constants.clear();
        }
        if changes_tables {
            let subject =
                format!("the procedure {unqualified_name}, which creates or changes tables,");
            self.warn_not_replayed(&subject, call);
        } else if passes_statement {
            self.warn_unknown_text(call);
        }
        Ok(())
    }

    /// Replays MariaDB's compound statement like a procedure, or warns if it cannot. Returns an
    /// error if a limit is exceeded.
    pub(super) fn run_compound_statement(&mut self, raw_statement: &RawStatement) -> Result<()> {
        let stored = Rc::new(StoredProcedure {
            database: self.scope.database.clone(),
            definition: raw_statement.clone(),
        });
        let text = raw_statement.text.as_bytes();
        if text.len() <= limits::MAX_STATEMENT_BYTES && self.replay_call(stored, Vec::new())? {
            return Ok(());
        }
        self.constants.clear();
        let callees = procedure::list_callees(text);
        if procedure::can_change_tables(text, false)
            || callees
                .iter()
                .any(|callee| self.call_graph.can_change_tables(callee))
            || self.has_unread_table_statement()?
        {
            self.warn_not_replayed("a compound statement that may change tables", raw_statement);
        }
        Ok(())
    }

    /// Resolves T-SQL's `EXEC @variable`. Returns `None` if the variable's value is unknown.
    fn resolve_procedure_name(&mut self, name: TableId) -> Result<Option<TableId>> {
        if self.kind == SourceKind::MySql || !name.name.starts_with('@') {
            return Ok(Some(name));
        }
        let text = self.evaluate_text([TextPart::Variable(name.name.to_lowercase())])?;
        Ok((!text.contains(UNKNOWN_TEXT)).then(|| build_table_id(&split_qualified_name(&text))))
    }

    /// SQL Server looks for an unqualified table in the procedure's schema before `dbo`, which the
    /// replay does not. `procedure` is in lower case.
    fn has_tables_in_own_schema(&mut self, procedure: &TableId) -> Result<bool> {
        let schema = procedure.schema.as_deref();
        let Some(schema) =
            schema.filter(|&name| self.kind == SourceKind::SqlServer && name != "dbo")
        else {
            return Ok(false);
        };
        self.budget.consume_bytes(self.tables.iter().len())?;
        let mut table_schemas = self
            .tables
            .iter()
            .filter_map(|(id, _)| id.schema.as_deref());
        Ok(table_schemas.any(|name| names::is_same_name(name, schema)))
    }

    /// Returns whether an unread MySQL session variable, which any procedure can execute, contains
    /// a table statement.
    fn has_unread_table_statement(&mut self) -> Result<bool> {
        if self.kind != SourceKind::MySql || self.stored_procedures.is_empty() {
            return Ok(false);
        }
        for name in &self.unread_variables {
            let text = self.variables.get(name).map_or("", String::as_str);
            self.budget.consume_bytes(1 + text.len())?;
            if has_table_statement(text.as_bytes()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn evaluate_arguments(&mut self, arguments: Vec<Argument>) -> Result<Vec<EvaluatedArgument>> {
        let evaluate = |Argument { name, text, value }| {
            Ok(EvaluatedArgument {
                name,
                is_uncertain: text.iter().any(|part| self.is_uncertain_text(part)),
                constant: self.evaluate_value(&value),
                text: self.evaluate_text(text)?,
            })
        };
        arguments.into_iter().map(evaluate).collect()
    }

    /// Returns false if the body cannot be replayed.
    fn replay_call(
        &mut self,
        stored: Rc<StoredProcedure>,
        arguments: Vec<EvaluatedArgument>,
    ) -> Result<bool> {
        if self.depth == limits::MAX_SCRIPT_DEPTH {
            return Ok(false);
        }
        self.budget
            .consume_bytes(CALL_OVERHEAD_BYTES + stored.definition.text.len())?;
        let reachability = match self.control.is_uncertain() {
            true => Reachability::Unknown,
            false => self.control.get_reachability(),
        };
        let control = replace(
            &mut self.control,
            ControlFlow::with_reachability(reachability),
        );
        let database = replace(&mut self.scope.database, stored.database.clone());
        self.depth += 1;
        self.call_stack.push(Rc::clone(&stored));
        let result = match self.kind {
            SourceKind::MySql => self.replay_mysql_body(&stored.definition, arguments),
            SourceKind::SqlServer => self.replay_sqlserver_body(&stored.definition, arguments),
        };
        self.call_stack.pop();
        self.depth -= 1;
        (self.control, self.scope.database) = (control, database);
        match result {
            Err(error) if error.code() != DiagnosticCode::ScriptLimit => Ok(false),
            result => result,
        }
    }

    fn replay_mysql_body(
        &mut self,
        definition: &RawStatement,
        arguments: Vec<EvaluatedArgument>,
    ) -> Result<bool> {
        let prefix = format!("@$local{}$", self.depth);
        let Some(procedure) = parse_mysql_procedure(definition, &prefix) else {
            return Ok(false);
        };
        if procedure.ignores_errors {
            self.control = ControlFlow::with_reachability(
                self.control
                    .get_reachability()
                    .min(Reachability::ErrorsIgnored),
            );
        }
        self.bind_parameters(procedure.parameters, arguments)?;
        for (raw_statement, statements) in procedure.steps {
            self.run_statements(&raw_statement, statements)?;
        }
        Ok(true)
    }

    fn replay_sqlserver_body(
        &mut self,
        definition: &RawStatement,
        arguments: Vec<EvaluatedArgument>,
    ) -> Result<bool> {
        let Some(offset) = procedure::find_body_offset(&definition.text) else {
            return Ok(false);
        };
        let (header, body) = definition.text.split_at(offset);
        let Some(parameters) = parse_sqlserver_parameters(header) else {
            return Ok(false);
        };
        // The line breaks keep the body's line numbers.
        let body = "\n".repeat(header.matches('\n').count()) + body;
        let text_variables = (take(&mut self.variables), take(&mut self.unread_variables));
        let other_variables = (
            take(&mut self.constants),
            take(&mut self.uncertain_variables),
        );
        let result = (self.bind_parameters(parameters, arguments))
            .and_then(|()| self.replay_text(&body, definition));
        (self.variables, self.unread_variables) = text_variables;
        (self.constants, self.uncertain_variables) = other_variables;
        result.map(|()| true)
    }

    /// Assigns the defaults in `parameters`, and then `arguments` by name or position.
    fn bind_parameters(
        &mut self,
        parameters: Vec<Argument>,
        mut arguments: Vec<EvaluatedArgument>,
    ) -> Result<()> {
        let defaults = self.evaluate_arguments(parameters)?;
        for (argument, default) in arguments.iter_mut().zip(&defaults) {
            argument.name = argument.name.take().or_else(|| default.name.clone());
        }
        for argument in defaults.into_iter().chain(arguments) {
            let Some(name) = argument.name else { continue };
            match argument.constant {
                Some(constant) => self.constants.insert(name.clone(), constant),
                None => self.constants.remove(&name),
            };
            match argument.is_uncertain {
                true => self.uncertain_variables.insert(name.clone()),
                false => self.uncertain_variables.remove(&name),
            };
            self.variables.insert(name, argument.text);
        }
        Ok(())
    }
}
