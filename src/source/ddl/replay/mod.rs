//! Applies statements in order, as a server would, to compute the final tables.

mod assumptions;
mod builder;
mod calls;
mod conditions;
mod constants;
mod dynamic;
mod finish;
mod flow;
mod lifecycle;
mod names;
mod procedures;
mod routines;
mod scope;
mod skipped;
mod tables;
mod transaction;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::condition::Constant;
use super::limits::{self, ExpansionBudget};
use super::split::{Ending, Flow, RawStatement, RawStatementKind};
use super::statement::{AliasType, Statement};
use crate::catalog::{SourceKind, TableId};
use crate::diagnostic::{Diagnostic, Result};
use assumptions::Assumptions;
use calls::CallGraph;
use flow::{ControlFlow, Reachability};
use lifecycle::DeferredChange;
use routines::StoredProcedure;
use scope::Scope;
use tables::{Tables, fold_table_id};
use transaction::OpenTransaction;

/// The simulated server state: tables, procedures, variables and control flow.
pub struct Replay {
    kind: SourceKind,
    tables: Tables,
    scope: Scope,
    control: ControlFlow,
    transaction: OpenTransaction,
    /// Alias types by lower-case name. They are resolved at the end, because files can be in any
    /// order.
    aliases: HashMap<TableId, AliasType>,
    /// MySQL's temporary tables, which shadow permanent tables of the same name.
    temporary_tables: HashSet<TableId>,
    /// Changes to tables that a later file may create, by lower-case table name.
    deferred_changes: HashMap<TableId, Vec<DeferredChange>>,
    /// The last dropped table, if the `DROP` statement named it in different case.
    case_mismatched_drop: Option<TableId>,
    call_graph: CallGraph,
    /// By lower-case name. `None` if the current definition is not known.
    stored_procedures: HashMap<TableId, Option<Rc<StoredProcedure>>>,
    call_stack: Vec<Rc<StoredProcedure>>,
    variables: HashMap<String, String>,
    /// The variables whose text depends on an unknown condition.
    uncertain_variables: HashSet<String>,
    /// The variables that have not been read since their last assignment.
    unread_variables: HashSet<String>,
    constants: HashMap<String, Constant>,
    /// The last dynamic table statement or procedure call in the current `WHILE` loop.
    loop_statement: Option<RawStatement>,
    assumptions: Assumptions,
    /// The nesting depth of dynamic SQL and procedure calls.
    depth: usize,
    budget: ExpansionBudget,
    warnings: Vec<Diagnostic>,
}

impl Replay {
    /// Returns the state of an empty server of dialect `kind`.
    pub fn new(kind: SourceKind) -> Self {
        Self {
            kind,
            tables: Tables::default(),
            scope: Scope::new(kind),
            control: ControlFlow::default(),
            transaction: OpenTransaction::default(),
            aliases: HashMap::new(),
            temporary_tables: HashSet::new(),
            deferred_changes: HashMap::new(),
            case_mismatched_drop: None,
            call_graph: CallGraph::default(),
            stored_procedures: HashMap::new(),
            call_stack: Vec::new(),
            variables: HashMap::new(),
            uncertain_variables: HashSet::new(),
            unread_variables: HashSet::new(),
            constants: HashMap::new(),
            loop_statement: None,
            assumptions: Assumptions::default(),
            depth: 0,
            budget: ExpansionBudget::default(),
            warnings: Vec::new(),
        }
    }

    /// Records `warning` for the result.
    pub fn add_warning(&mut self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// Replays `statements`, which were parsed from `raw_statement`, if they are reachable. Returns
    /// the first fatal error.
    pub fn run_statements(
        &mut self,
        raw_statement: &RawStatement,
        statements: Vec<Statement>,
    ) -> Result<()> {
        if self.depth == 0 {
            self.budget.add_input(raw_statement.text.len());
        }
        if self.control.get_depth() > 2 * limits::MAX_NESTING_DEPTH {
            return Err(raw_statement.attach_location(
                limits::build_depth_error("conditions", limits::MAX_NESTING_DEPTH),
                0,
            ));
        }
        match (raw_statement.content, &statements[..]) {
            (RawStatementKind::Flow(flow), _) => {
                self.control.apply_flow(flow);
                self.scope.schema.take_if(|_| flow == Flow::EndOfBatch);
                if flow == Flow::EndOfScript {
                    self.warnings
                        .extend(self.transaction.end_transaction(&mut self.tables));
                }
                return Ok(());
            }
            (_, [Statement::If(condition)]) => {
                self.enter_if(condition);
                return Ok(());
            }
            (_, [Statement::While(condition)]) => {
                // Variables may have different values in a later iteration.
                self.constants.clear();
                self.enter_if(condition);
                self.control.mark_loop();
                self.loop_statement = None;
                return Ok(());
            }
            (_, [Statement::Halt(halt)]) => self.control.apply_halt(*halt),
            (RawStatementKind::Ignored(reason), _) => {
                self.warn_ignored_text(reason, raw_statement);
                return Ok(());
            }
            (RawStatementKind::Compound, _) => self.run_compound_statement(raw_statement)?,
            _ if self.control.is_in_catch() => self.warn_skipped_catch(&statements, raw_statement),
            _ if self.control.get_reachability() == Reachability::Never => {}
            _ => {
                let invalidated_variables =
                    self.list_invalidated_variables(&raw_statement.text, &statements);
                for statement in statements {
                    self.apply_statement(statement, raw_statement)
                        .map_err(|error| match error.location() {
                            Some(_) => error,
                            None => raw_statement.attach_location(error, 0),
                        })?;
                }
                for variable in invalidated_variables {
                    self.constants.remove(&variable);
                }
            }
        }
        self.control.end_statement();
        Ok(())
    }

    fn apply_statement(
        &mut self,
        statement: Statement,
        raw_statement: &RawStatement,
    ) -> Result<()> {
        match statement {
            Statement::Use(database) => self.scope.database = database,
            Statement::CreateSchema(name) => {
                self.scope.declare_schema(&name);
                let has_elements =
                    raw_statement.content == RawStatementKind::Sql(Ending::NextStatement);
                self.scope.schema = has_elements.then_some(name);
            }
            Statement::DatabaseCharset(database, charset) => {
                let database = database.or_else(|| self.scope.database.clone());
                self.scope.charsets.insert(database, charset);
            }
            Statement::DropDatabase(name) => self.drop_database(&name, raw_statement)?,
            Statement::CreateType(name, alias) => {
                self.aliases
                    .insert(fold_table_id(&self.scope.qualify_name(name)), alias);
            }
            Statement::CreateTable(new) => self.create_table(new, raw_statement)?,
            Statement::AlterTable {
                table,
                actions,
                if_exists,
            } => self.alter_table(table, actions, if_exists, raw_statement),
            Statement::DropTable {
                table,
                if_exists,
                only_temporary,
            } => self.drop_table(table, if_exists, only_temporary, raw_statement),
            Statement::Unreadable {
                table,
                creates,
                error,
            } => self.mark_unreadable(table, creates, error, raw_statement),
            Statement::SystemCall {
                procedure,
                database,
                arguments,
            } => self.call_system_procedure(procedure, database, arguments, raw_statement)?,
            Statement::AssignText { variable, value } => {
                self.assign_text(variable, value, raw_statement)?
            }
            Statement::AssignConstant { variable, value } => self.assign_constant(variable, &value),
            Statement::Execute(text) => self.execute_dynamic_sql(text, raw_statement)?,
            Statement::DefineProcedure { name, if_missing } => {
                self.define_procedure(name, if_missing, raw_statement)
            }
            Statement::Call {
                procedure,
                arguments,
            } => self.call_procedure(procedure, arguments, raw_statement)?,
            Statement::PossibleDynamicSql => self.warn_unknown_text(raw_statement),
            Statement::Transaction(step) => {
                let is_certain = self.control.is_certain();
                let warning = (self.transaction).apply_statement(
                    step,
                    is_certain,
                    &mut self.tables,
                    raw_statement,
                );
                self.warnings.extend(warning);
            }
            Statement::If(_) | Statement::While(_) | Statement::Halt(_) => {}
        }
        Ok(())
    }
}
