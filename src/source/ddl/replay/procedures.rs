//! Replays the SQL Server system procedures that affect tables.

use super::Replay;
use super::dynamic::UNKNOWN_TEXT;
use super::flow::{ControlFlow, Reachability};
use crate::catalog::TableId;
use crate::diagnostic::Result;
use crate::source::ddl::grammar::names::{build_table_id, split_qualified_name};
use crate::source::ddl::grammar::{build_statement_error, parse_type_string};
use crate::source::ddl::input;
use crate::source::ddl::split::RawStatement;
use crate::source::ddl::statement::{AliasType, Change, Statement, SystemProcedure, TextPart};

impl Replay {
    /// Evaluates `arguments` and applies `procedure`. Returns an error if the new name is missing
    /// or a limit is exceeded.
    pub(super) fn call_system_procedure(
        &mut self,
        procedure: SystemProcedure,
        database: Option<String>,
        arguments: Vec<Option<TextPart>>,
        raw_statement: &RawStatement,
    ) -> Result<()> {
        let is_uncertain = arguments
            .iter()
            .flatten()
            .any(|part| self.is_uncertain_text(part));
        let texts = arguments
            .into_iter()
            .map(|argument| self.evaluate_text(argument));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let statement = match procedure {
            SystemProcedure::SetProperty => resolve_set_property(database, texts),
            SystemProcedure::Rename | SystemProcedure::ChangeOwner
                if texts.iter().any(|text| text.contains(UNKNOWN_TEXT)) =>
            {
                self.warn_unknown_text(raw_statement);
                None
            }
            SystemProcedure::Rename | SystemProcedure::ChangeOwner if texts[1].is_empty() => {
                return Err(build_statement_error(
                    "the new name passed to sp_rename or sp_changeobjectowner is missing or empty",
                ));
            }
            SystemProcedure::Rename => self.resolve_sp_rename(texts),
            SystemProcedure::ChangeOwner => resolve_change_owner(texts),
            SystemProcedure::AddType => resolve_add_type(texts),
        };
        match statement {
            Some(Statement::AlterTable { table, actions, .. })
                if raw_statement.has_invalid_bytes
                    && actions.iter().any(|action| is_undecodable(&action.change)) =>
            {
                self.mark_unreadable(
                    table,
                    false,
                    raw_statement.attach_location(input::build_encoding_error(), 0),
                    raw_statement,
                );
                Ok(())
            }
            Some(statement) if is_uncertain => {
                let control = std::mem::replace(
                    &mut self.control,
                    ControlFlow::with_reachability(Reachability::Unknown),
                );
                let result = self.apply_statement(statement, raw_statement);
                self.control = control;
                result
            }
            Some(statement) => self.apply_statement(statement, raw_statement),
            None => Ok(()),
        }
    }

    /// Returns the statement equivalent to `sp_rename`. Without `@objtype`, it tries an object, a
    /// column and then an index.
    fn resolve_sp_rename(&mut self, arguments: Vec<String>) -> Option<Statement> {
        let [path, to, kind] = arguments.try_into().ok()?;
        let (kind, path) = (kind.to_lowercase(), split_qualified_name(&path));
        let object = self.scope.qualify_name(build_table_id(&path));
        if matches!(&*kind, "" | "object") && self.find_table(&object).is_some() {
            let (schema, name) = (None, Some(to));
            return Some(Statement::from_change(
                object,
                Change::Move { schema, name },
            ));
        }
        let (from, parent) = path.split_last()?;
        let (from, parent) = (
            from.clone(),
            self.scope.qualify_name(build_table_id(parent)),
        );
        let parent_builder = self.find_table(&parent).and_then(|id| self.tables.get(id));
        let parent_builder = parent_builder.and_then(|entry| entry.builder.as_ref().ok());
        let table = match &*kind {
            "column" => {
                return Some(Statement::from_change(
                    parent,
                    Change::RenameColumn { from, to },
                ));
            }
            "" if parent_builder.is_some_and(|builder| builder.has_column(&from)) => {
                return Some(Statement::from_change(
                    parent,
                    Change::RenameColumn { from, to },
                ));
            }
            "" | "object" | "index" if parent_builder.is_some() => parent,
            "" | "object" => self.find_constraint_table(&object)?,
            "userdatatype" => {
                let alias = self.aliases.get(&super::fold_table_id(&object))?.clone();
                return Some(Statement::CreateType(TableId { name: to, ..object }, alias));
            }
            _ => return None,
        };
        Some(Statement::from_change(
            table,
            Change::RenameIndex { from, to },
        ))
    }

    fn find_constraint_table(&mut self, constraint: &TableId) -> Option<TableId> {
        self.budget.consume_bytes(self.tables.iter().len()).ok()?;
        let owners = self.tables.iter().filter(|(id, entry)| {
            (entry.builder.as_ref()).is_ok_and(|builder| builder.has_index(&constraint.name))
                && super::fold_table_id(id).schema == super::fold_table_id(constraint).schema
                && id.database == constraint.database
        });
        owners.map(|(id, _)| id).min().cloned()
    }
}

fn is_undecodable(change: &Change) -> bool {
    match change {
        Change::Comment(_, text)
        | Change::RenameColumn { to: text, .. }
        | Change::Move {
            name: Some(text), ..
        } => text.contains(char::REPLACEMENT_CHARACTER),
        _ => false,
    }
}

fn resolve_set_property(database: Option<String>, arguments: Vec<String>) -> Option<Statement> {
    let [property, value, _, schema, level1, name, level2, part] = arguments.try_into().ok()?;
    let is_keyword = |text: &str, expected: &str| text.eq_ignore_ascii_case(expected);
    if !is_keyword(&level1, "TABLE") || value.contains(UNKNOWN_TEXT) {
        return None;
    }
    let change = if is_keyword(&property, "MS_Description") && is_keyword(&level2, "COLUMN") {
        Change::Comment(Some(part), value)
    } else if is_keyword(&property, "MS_Description") && level2.is_empty() {
        Change::Comment(None, value)
    } else if is_keyword(&property, "microsoft_database_tools_support") && level2.is_empty() {
        Change::MarkAsToolTable
    } else {
        return None;
    };
    // Scripts pass `SCHEMA_NAME()` in a variable to mean the default schema.
    let schema = (!schema.contains(UNKNOWN_TEXT)).then_some(schema);
    let table = TableId {
        database,
        schema,
        name,
    };
    Some(Statement::from_change(table, change))
}

fn resolve_change_owner(arguments: Vec<String>) -> Option<Statement> {
    let [path, owner] = arguments.try_into().ok()?;
    let (schema, name) = (Some(owner), None);
    Some(Statement::from_change(
        build_table_id(&split_qualified_name(&path)),
        Change::Move { schema, name },
    ))
}

fn resolve_add_type(arguments: Vec<String>) -> Option<Statement> {
    let [name, base, nullability] = arguments.try_into().ok()?;
    let alias = AliasType {
        base: parse_type_string(&base)?,
        nullable: !matches!(&*nullability.to_lowercase(), "not null" | "nonull"),
    };
    Some(Statement::CreateType(build_table_id(&[name]), alias))
}
