//! Applies one statement's actions to a table.
//!
//! MySQL does not apply actions sequentially. Actions on existing columns use the names from before
//! the statement, then columns are positioned in order, and keys are added last. SQL Server does
//! not mix action types in a statement, so the same order is correct for it.

use std::collections::HashSet;

use super::{ColumnState, TableBuilder, charset};
use crate::catalog::{SourceKind, SourceType};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::column_matcher::ColumnMatcher;
use crate::source::ddl::grammar::build_statement_error;
use crate::source::ddl::limits;
use crate::source::ddl::replay::names;
use crate::source::ddl::statement::{
    Action, Change, Charset, ColumnDefinition, DataType, Index, IndexKind, Position,
};

/// The actions that the first pass defers. Columns are identified by serial number.
#[derive(Default)]
struct DeferredActions {
    dropped: Vec<u32>,
    renamed: Vec<u32>,
    placements: Vec<Placement>,
    /// Each new index, and whether its action is optional.
    indexes: Vec<(Index, bool)>,
    conversion: Option<Charset>,
    /// The name of a new period, and the names of its end and start columns.
    period: Option<(String, [String; 2])>,
}

enum Placement {
    New {
        definition: ColumnDefinition,
        position: Option<Position>,
        optional: bool,
    },
    Moved(u32, Position),
}

impl TableBuilder {
    /// Applies `actions`, and returns an error if a required one does not apply. If `lenient` is
    /// true, every action is optional.
    pub fn apply_actions(&mut self, mut actions: Vec<Action>, lenient: bool) -> Result<()> {
        self.remove_redundant_additions(&mut actions);
        let mut targets = Vec::with_capacity(actions.len());
        for action in &mut actions {
            action.optional |= lenient;
            targets.push(self.prepare_action(action)?);
        }
        let mut deferred = DeferredActions::default();
        deferred.placements.reserve(actions.len().saturating_sub(1));
        for (action, target) in actions.into_iter().zip(targets) {
            self.apply_in_place(action, target, &mut deferred);
        }
        let is_dropped = |column: &mut ColumnState| deferred.dropped.contains(&column.serial);
        let dropped = match deferred.dropped.is_empty() {
            true => Vec::new(),
            false => self.columns.extract_if(.., is_dropped).collect(),
        };
        self.check_duplicate_names(&deferred.renamed)?;
        self.columns.reserve(deferred.placements.len());
        for placement in deferred.placements {
            self.place_column(placement)?;
        }
        if self.columns.is_empty() {
            return Err(build_statement_error(
                "the statement leaves the table with no columns; expected at least one",
            ));
        }
        for column in dropped {
            // In MySQL, a column that is dropped and added in one statement stays in its keys.
            let same_name_index = self.find_column_index(&column.definition.name);
            let replacement_serial = (same_name_index.map(|index| self.columns[index].serial))
                .filter(|serial| {
                    self.kind == SourceKind::MySql && !deferred.renamed.contains(serial)
                });
            self.indexes
                .replace_column(column.serial, replacement_serial);
            for computed in &mut self.columns {
                if computed.inputs.remove(&column.serial) {
                    computed.inputs.extend(replacement_serial);
                }
            }
        }
        self.resolve_inputs(&deferred.renamed);
        if let Some((name, columns)) = deferred.period {
            self.add_period(name, columns)?;
        }
        for (index, optional) in deferred.indexes {
            self.add_index(index, optional)?;
        }
        self.set_primary_key_not_null();
        if let Some(charset) = deferred.conversion {
            self.convert_charset(charset);
        }
        Ok(())
    }

    /// Removes each `ADD IF NOT EXISTS` whose column exists. MariaDB checks the columns from before
    /// the statement and the names in earlier actions, even those that do not apply.
    fn remove_redundant_additions(&self, actions: &mut Vec<Action>) {
        if !actions.iter().any(|action| action.optional) {
            return;
        }
        let mut defined = HashSet::new();
        actions.retain(|action| match &action.change {
            Change::AddColumn(new, _) => {
                let is_first = defined.insert(new.name.to_lowercase());
                !action.optional || (is_first && !self.has_column(&new.name))
            }
            Change::ReplaceColumn(_, new, _) => {
                defined.insert(new.name.to_lowercase());
                true
            }
            _ => true,
        });
    }

    /// Returns the index of the existing column that `action` targets. Also applies a table
    /// character set, which is written after the columns that it affects.
    fn prepare_action(&mut self, action: &Action) -> Result<Option<usize>> {
        match &action.change {
            Change::ReplaceColumn(name, ..)
            | Change::RetypeColumn(ColumnDefinition { name, .. })
            | Change::DropColumn(name) => self.resolve_column(name, action.optional),
            Change::RenameColumn { from, to } if action.optional && self.has_column(to) => Ok(self
                .find_column_index(from)
                .filter(|_| names::is_same_name(from, to))),
            Change::RenameColumn { from, .. } => self.resolve_column(from, action.optional),
            Change::Comment(Some(name), _) | Change::SetHidden(name, _) => {
                self.resolve_column(name, true)
            }
            Change::DefaultCharset(charset) | Change::ConvertCharset(charset) => {
                self.charset = *charset;
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    /// Applies the part of `action` that moves no column, and adds the remainder to `deferred`.
    fn apply_in_place(
        &mut self,
        action: Action,
        target: Option<usize>,
        deferred: &mut DeferredActions,
    ) {
        let Action { change, optional } = action;
        match (change, target) {
            (Change::AddColumn(definition, position), _) => {
                deferred.placements.push(Placement::New {
                    definition,
                    position,
                    optional,
                })
            }
            (Change::ReplaceColumn(_, definition, position), Some(index)) => {
                let serial = self.columns[index].serial;
                let mut replacement = self.build_column(serial, definition);
                let column = &mut self.columns[index];
                column.set_name(replacement.definition.name.clone());
                replacement.previous_names = std::mem::take(&mut column.previous_names);
                *column = replacement;
                deferred.renamed.push(serial);
                (deferred.placements).extend(position.map(|to| Placement::Moved(serial, to)));
            }
            (Change::RetypeColumn(definition), Some(index)) => {
                let retyped = self.build_column(0, definition).definition;
                let column = &mut self.columns[index].definition;
                column.data_type = retyped.data_type;
                column.nullable = retyped.nullable.or(Some(true));
            }
            (Change::RenameColumn { to, .. }, Some(index)) => {
                self.columns[index].set_name(to);
                deferred.renamed.push(self.columns[index].serial);
            }
            (Change::DropColumn(_), Some(index)) => {
                deferred.dropped.push(self.columns[index].serial)
            }
            (Change::Comment(Some(_), text), Some(index)) => {
                self.columns[index].definition.comment = text;
            }
            (Change::Comment(None, text), _) => self.comment = text,
            (Change::AddIndex(index), _) => deferred.indexes.push((index, optional)),
            (Change::DropIndex(name), _) => self.indexes.drop_index(&name),
            (Change::DropPrimaryKey, _) => self.indexes.drop_primary_key(),
            (Change::RenameIndex { from, to }, _) => self.indexes.rename_index(&from, to),
            (Change::EnableIndex(name, is_enabled), _) => {
                self.indexes.set_enabled(name.as_deref(), is_enabled)
            }
            (Change::ConvertCharset(charset), _) => deferred.conversion = Some(charset),
            (Change::HistoryTable(table), _) => self.history_table = table,
            (Change::SetHidden(_, is_hidden), Some(index)) => {
                self.columns[index].definition.is_hidden = is_hidden
            }
            (Change::SetSequence(is_sequence), _) => self.is_sequence = is_sequence,
            (Change::AddPeriod { name, start, end }, _) => {
                deferred.period = Some((name, [end, start]))
            }
            (Change::MarkAsToolTable, _) => self.is_tool_table = true,
            _ => {}
        }
    }

    /// Binds new expressions to columns. MariaDB lets an expression use the name that a column
    /// had before the statement, so the columns in `renamed` match under both names.
    fn resolve_inputs(&mut self, renamed: &[u32]) {
        if self
            .columns
            .iter()
            .all(|column| column.definition.expression.is_none())
        {
            return;
        }
        let matcher = ColumnMatcher::new(self.columns.iter().flat_map(|column| {
            let previous_name = column.previous_names.last();
            let previous_name = previous_name.filter(|_| renamed.contains(&column.serial));
            let names = previous_name.into_iter().chain([&column.definition.name]);
            names.map(|name| (name.as_str(), column.serial))
        }));
        for column in &mut self.columns {
            if let Some(expression) = column.definition.expression.take() {
                column.inputs = matcher.find_inputs(&expression, column.serial);
            }
        }
    }

    fn check_duplicate_names(&self, renamed: &[u32]) -> Result<()> {
        for column in self
            .columns
            .iter()
            .filter(|column| renamed.contains(&column.serial))
        {
            let has_same_name = |other: &&ColumnState| {
                other.name_hash == column.name_hash
                    && other.definition.name == column.definition.name
            };
            if self.columns.iter().filter(has_same_name).count() > 1 {
                return Err(build_duplicate_column_error(&column.definition.name));
            }
        }
        Ok(())
    }

    fn place_column(&mut self, placement: Placement) -> Result<()> {
        let (column, position) = match placement {
            Placement::New {
                definition,
                position,
                optional,
            } => {
                let existing = self.find_column_index(&definition.name);
                match existing.map(|index| &self.columns[index].definition.name) {
                    Some(_) if optional => return Ok(()),
                    Some(name) if *name == definition.name => {
                        return Err(build_duplicate_column_error(name));
                    }
                    _ if self.columns.len() == limits::get_max_columns(self.kind) => {
                        return Err(limits::build_count_error("columns", self.columns.len()));
                    }
                    _ => self.last_serial += 1,
                }
                (self.build_column(self.last_serial, definition), position)
            }
            Placement::Moved(serial, position) => {
                let Some(index) = self
                    .columns
                    .iter()
                    .position(|column| column.serial == serial)
                else {
                    return Ok(());
                };
                (self.columns.remove(index), Some(position))
            }
        };
        let index = match position {
            None => self.columns.len(),
            Some(Position::First) => 0,
            Some(Position::After(name)) => self
                .resolve_column(&name, false)?
                .map_or(0, |index| index + 1),
        };
        self.columns.insert(index, column);
        Ok(())
    }

    /// The columns of a period become `NOT NULL`.
    fn add_period(&mut self, name: String, column_names: [String; 2]) -> Result<()> {
        let mut serials = [0; 2];
        for (serial, column_name) in serials.iter_mut().zip(column_names) {
            if let Some(index) = self.resolve_column(&column_name, false)? {
                self.columns[index].definition.nullable = Some(false);
                *serial = self.columns[index].serial;
            }
        }
        self.period = Some((name, serials));
        Ok(())
    }

    /// Adds MySQL's generated invisible primary key, unless the table has a primary key. Returns an
    /// error if the column cannot be added.
    pub fn generate_primary_key(&mut self) -> Result<()> {
        if !self.indexes.get_primary_key().is_empty() {
            return Ok(());
        }
        let name = "my_row_id".to_owned();
        let data_type = SourceType {
            unsigned: true,
            ..SourceType::from_name("bigint")
        };
        let mut column = ColumnDefinition::new(name.clone(), DataType::BuiltIn(data_type));
        column.is_hidden = true;
        let key = Index {
            kind: IndexKind::Primary,
            name: None,
            columns: vec![name],
        };
        let changes = [
            Change::AddColumn(column, Some(Position::First)),
            Change::AddIndex(key),
        ];
        self.apply_actions(changes.map(Action::from).into(), false)
    }

    fn add_index(&mut self, index: Index, optional: bool) -> Result<()> {
        let mut columns = Vec::new();
        for name in &index.columns {
            // For `period WITHOUT OVERLAPS`, MariaDB indexes the period's end and then its start.
            if let Some((period_name, serials)) = &self.period
                && names::is_same_name(period_name, name)
                && !self.has_column(name)
            {
                let find_column =
                    |&serial| self.columns.iter().find(|column| column.serial == serial);
                columns.extend(serials.iter().filter_map(find_column));
                continue;
            }
            match self.resolve_column(name, optional || index.kind == IndexKind::Other)? {
                Some(position) => columns.push(&self.columns[position]),
                None => return Ok(()),
            }
        }
        let serials = columns.iter().map(|column| column.serial).collect();
        let first = columns.first().map(|column| &*column.definition.name);
        self.indexes.add_index(index, serials, first, optional)
    }

    /// Makes the primary key's columns `NOT NULL`. They remain so if the key is dropped later.
    fn set_primary_key_not_null(&mut self) {
        for serial in self.indexes.get_primary_key() {
            if let Some(column) = self
                .columns
                .iter_mut()
                .find(|column| column.serial == *serial)
            {
                column.definition.nullable = Some(false);
            }
        }
    }

    fn convert_charset(&mut self, to: Charset) {
        for ColumnState { definition, .. } in &mut self.columns {
            if let DataType::BuiltIn(source_type) = &mut definition.data_type
                && definition.charset != Some(Charset::Binary)
                && let Some(from) = definition.charset.replace(to)
            {
                charset::convert_charset(source_type, from, to);
            }
        }
    }
}

fn build_duplicate_column_error(column: &str) -> Diagnostic {
    build_statement_error(format!("duplicate column name `{column}`"))
}
