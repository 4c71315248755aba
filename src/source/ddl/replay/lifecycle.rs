//! Replays the statements that create, alter, rename and drop tables.

use super::Replay;
use super::builder::TableBuilder;
use super::flow::Reachability;
use super::tables::{TableEntry, fold_table_id};
use super::{assumptions, finish, names};
use crate::catalog::{SourceKind, TableId};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::source::ddl::grammar::build_statement_error;
use crate::source::ddl::split::RawStatement;
use crate::source::ddl::statement::{Action, Change, CopySource, NewTable};

/// An `ALTER TABLE`, index or comment that precedes the creation of its table.
pub struct DeferredChange {
    /// The qualified table name.
    pub table: TableId,
    /// The actions to apply once the table exists.
    pub actions: Vec<Action>,
    /// The statement's location and excerpt, for diagnostics.
    pub raw_statement: RawStatement,
}

impl Replay {
    /// Returns the stored ID of the table that the qualified name `id` refers to. A script that
    /// selects no database is assumed to use the same database as the other scripts.
    pub(super) fn find_table(&self, id: &TableId) -> Option<&TableId> {
        self.tables.find_id(id).or_else(|| {
            let to_unqualified_key =
                |id: &TableId| fold_table_id(&self.scope.strip_database(id.clone()));
            if self.scope.get_database(id).is_some() {
                return self.tables.find_id(&to_unqualified_key(id));
            }
            let mut candidates = self
                .tables
                .find_by_name(&id.name)
                .filter(|candidate| to_unqualified_key(candidate) == to_unqualified_key(id));
            candidates.next().filter(|_| candidates.next().is_none())
        })
    }

    /// Returns whether `id` names a temporary table.
    pub(super) fn is_temporary(&self, id: &TableId) -> bool {
        match self.kind {
            SourceKind::MySql => self.temporary_tables.contains(id),
            SourceKind::SqlServer => id.name.starts_with('#'),
        }
    }

    /// Returns the table that `IF [NOT] EXISTS` matches. For MySQL the match is case-sensitive, so
    /// that a dump with both `Tag` and `tag` keeps both.
    fn find_table_for_existence_check(&self, id: &TableId) -> Option<&TableId> {
        match self.kind {
            SourceKind::MySql => self.tables.find_id(id).filter(|found| *found == id),
            SourceKind::SqlServer => self.tables.find_id(id),
        }
    }

    fn is_lenient(&self) -> bool {
        self.control.get_reachability() < Reachability::Always
    }

    /// Replays `CREATE TABLE`. Returns an error only if the expansion budget is exceeded; other
    /// errors are stored in the table's entry.
    pub(super) fn create_table(
        &mut self,
        new: NewTable,
        raw_statement: &RawStatement,
    ) -> Result<()> {
        let id = self.scope.qualify_new_name(new.table);
        if new.is_temporary {
            self.temporary_tables.insert(id);
            return Ok(());
        }
        if self.kind == SourceKind::SqlServer && self.is_temporary(&id) {
            return Ok(());
        }
        let is_optional = new.if_missing || self.is_lenient();
        let existing = self
            .find_table_for_existence_check(&id)
            .filter(|_| is_optional)
            .cloned();
        let replaced = self.case_mismatched_drop.take();
        if let Some(other) = existing.as_ref().or(replaced.as_ref())
            && *other != id
            && fold_table_id(other) == fold_table_id(&id)
        {
            let message =
                format!("{id} and {other} differ only in case and are treated as one table");
            let warning = Diagnostic::new(DiagnosticCode::NameCase, message).with_hint(
                "if table names are case-sensitive on the server, read the live database",
            );
            self.add_warning(raw_statement.attach_location(warning, 0));
        }
        let is_uncertain = self.control.is_uncertain();
        let is_alternative = is_uncertain && self.assumptions.is_assumed(&id, None);
        if existing.is_some() && !is_alternative {
            return Ok(());
        }
        let mut builder = self
            .create_builder(&id, new.copy_source)?
            .and_then(|mut builder| {
                builder.apply_actions(new.actions, false)?;
                if new.generates_primary_key {
                    builder.generate_primary_key()?;
                }
                Ok(builder)
            });
        if let Some(existing) = existing.and_then(|existing| self.tables.get(&existing)) {
            if !matches!((&existing.builder, &builder), (Ok(old), Ok(new)) if old.has_columns_of(new))
            {
                self.add_warning(assumptions::create_conflict_warning(
                    &id.to_string(),
                    raw_statement,
                ));
            }
            return Ok(());
        }
        // `DROP SEQUENCE` is not replayed, so a sequence does not reserve its name.
        let is_table = |entry: &&TableEntry| {
            !entry
                .builder
                .as_ref()
                .is_ok_and(|builder| builder.is_sequence)
        };
        if let Some(previous_entry) = self
            .tables
            .get(&id)
            .filter(is_table)
            .filter(|_| !new.or_replace)
        {
            match (&previous_entry.builder, &builder) {
                (Ok(old), Ok(new)) if old.has_same_columns(new) => return Ok(()),
                (Err(_), _) => return Ok(()),
                (Ok(_), Err(_)) => {}
                (Ok(_), Ok(_)) => {
                    let message = format!(
                        "table {id} already has a different definition at {}",
                        previous_entry.location
                    );
                    builder = Err(Diagnostic::new(DiagnosticCode::DuplicateTable, message));
                }
            }
        }
        let entry = TableEntry {
            location: raw_statement.location.clone(),
            builder: builder.map_err(|error| raw_statement.attach_location(error, 0)),
        };
        self.tables.insert(id.clone(), entry);
        self.assumptions.clear_warnings(&id);
        self.assumptions.set_assumed(&id, None, is_uncertain);
        self.apply_deferred_changes(&id, raw_statement);
        Ok(())
    }

    /// Returns an empty builder, or a copy of `copy_source`. The outer error is fatal; the inner
    /// error affects only this table.
    fn create_builder(
        &mut self,
        id: &TableId,
        copy_source: Option<CopySource>,
    ) -> Result<Result<TableBuilder>> {
        let charset = self.scope.charsets.get(&id.schema).copied();
        let empty = TableBuilder::new(self.kind, charset.unwrap_or_default());
        let Some(CopySource::Definition(name) | CopySource::Columns(name)) = &copy_source else {
            return Ok(Ok(empty));
        };
        let found = self.find_table(&self.scope.qualify_name(name.clone()));
        let Some(Ok(original)) = found
            .and_then(|id| self.tables.get(id))
            .map(|entry| &entry.builder)
        else {
            let message = format!(
                "table {id} is a copy of {name}, which is undefined or unreadable at this statement"
            );
            return Ok(Err(build_statement_error(message)));
        };
        self.budget.consume_bytes(original.estimate_size())?;
        Ok(Ok(match copy_source {
            Some(CopySource::Definition(_)) => original.copy_definition(),
            _ => empty.with_columns_of(original),
        }))
    }

    /// Applies the deferred changes to the new table `id` from other files. A change earlier in the
    /// same file gives a warning, because statement order within a file is significant.
    fn apply_deferred_changes(&mut self, id: &TableId, creation: &RawStatement) {
        if self.deferred_changes.is_empty() {
            return;
        }
        for change in self
            .deferred_changes
            .remove(&fold_table_id(id))
            .unwrap_or_default()
        {
            if change.raw_statement.location.file != creation.location.file {
                self.alter_table(id.clone(), change.actions, false, &change.raw_statement);
            } else {
                self.warnings
                    .extend(finish::build_unknown_table_warning(&[change]));
            }
        }
    }

    /// Applies `actions` to `table`, or defers them if the table does not exist yet.
    pub(super) fn alter_table(
        &mut self,
        table: TableId,
        mut actions: Vec<Action>,
        if_exists: bool,
        raw_statement: &RawStatement,
    ) {
        let qualified_id = self.scope.qualify_name(table);
        let is_rename =
            |action: &mut Action| matches!(action.change, Change::Rename(_) | Change::Move { .. });
        if self.is_temporary(&qualified_id) {
            if let Some(Change::Rename(to)) = actions.pop_if(is_rename).map(|action| action.change)
            {
                self.temporary_tables.remove(&qualified_id);
                self.temporary_tables.insert(self.scope.qualify_name(to));
            }
            return;
        }
        let Some(id) = self.find_table(&qualified_id).cloned() else {
            if !if_exists && !self.control.is_conditional() && !actions.is_empty() {
                let changes = self
                    .deferred_changes
                    .entry(fold_table_id(&qualified_id))
                    .or_default();
                changes.push(DeferredChange {
                    table: qualified_id,
                    actions,
                    raw_statement: raw_statement.to_first_line(),
                });
            }
            return;
        };
        let rename = actions.extract_if(.., is_rename).last();
        let is_lenient = self.is_lenient();
        if let Some(entry) = self.tables.get_mut(&id)
            && let Ok(builder) = &mut entry.builder
        {
            let uncertain_statement = self.control.is_uncertain().then_some(raw_statement);
            if uncertain_statement.is_some() {
                (self.warnings).extend(self.assumptions.check_added_columns(
                    &id,
                    &actions,
                    builder,
                    raw_statement,
                ));
            }
            let previous_types = match uncertain_statement.is_some() || !self.assumptions.is_empty()
            {
                true => assumptions::list_column_types(&actions, builder),
                false => Vec::new(),
            };
            match builder.apply_actions(actions, is_lenient) {
                Ok(()) => self.assumptions.record_column_changes(
                    &id,
                    previous_types,
                    builder,
                    uncertain_statement,
                ),
                Err(error) => entry.builder = Err(raw_statement.attach_location(error, 0)),
            }
        }
        match rename.map(|action| action.change) {
            Some(Change::Rename(to)) => self.rename_table(&id, to, raw_statement),
            Some(Change::Move { schema, name }) => {
                let to = TableId {
                    database: id.database.clone(),
                    schema: schema.or_else(|| id.schema.clone()),
                    name: name.unwrap_or_else(|| id.name.clone()),
                };
                self.rename_table(&id, to, raw_statement);
            }
            _ => {}
        }
    }

    fn rename_table(&mut self, from: &TableId, to: TableId, raw_statement: &RawStatement) {
        let to = self.scope.qualify_new_name(to);
        let is_duplicate = to != *from && self.tables.get(&to).is_some();
        if is_duplicate && self.is_lenient() {
            return;
        }
        if let Some(mut entry) = self.tables.remove(from) {
            if is_duplicate {
                let message =
                    format!("cannot rename table {from} to {to}: a table with that name exists");
                entry.builder = Err(raw_statement
                    .attach_location(Diagnostic::new(DiagnosticCode::DuplicateTable, message), 0));
            }
            if let Ok(builder) = &mut entry.builder
                && to != *from
            {
                builder.previous_names.push(from.clone());
            }
            self.assumptions.move_warnings(from, &to);
            if self.control.is_uncertain() && to != *from {
                self.assumptions
                    .record_table_removal(from, "renamed", raw_statement);
            }
            self.tables.insert(to, entry);
        }
    }

    fn remove_table(&mut self, id: &TableId, raw_statement: &RawStatement) {
        match (self.tables.remove(id), self.control.is_uncertain()) {
            (Some(_), true) => self
                .assumptions
                .record_table_removal(id, "dropped", raw_statement),
            (None, true) => {}
            (_, false) => self.assumptions.clear_warnings(id),
        }
    }

    /// Replays `DROP TABLE`. A MySQL temporary table is dropped in preference to a permanent one.
    pub(super) fn drop_table(
        &mut self,
        table: TableId,
        if_exists: bool,
        only_temporary: bool,
        raw_statement: &RawStatement,
    ) {
        let qualified_id = self.scope.qualify_name(table);
        if self.temporary_tables.remove(&qualified_id) || only_temporary {
            return;
        }
        let found = match if_exists {
            true => self.find_table_for_existence_check(&qualified_id),
            false => self.find_table(&qualified_id),
        };
        let found = found.cloned();
        self.remove_table(found.as_ref().unwrap_or(&qualified_id), raw_statement);
        if let Some(id) = found {
            self.case_mismatched_drop = (id.name != qualified_id.name).then_some(id);
        } else if !self.deferred_changes.is_empty() {
            self.deferred_changes.remove(&fold_table_id(&qualified_id));
        }
    }

    /// Removes the tables of database `name`. Returns an error if the expansion budget is exceeded.
    pub(super) fn drop_database(&mut self, name: &str, raw_statement: &RawStatement) -> Result<()> {
        self.budget.consume_bytes(self.tables.iter().len())?;
        let is_dropped = |database: &str| match self.kind {
            SourceKind::MySql => database == name,
            SourceKind::SqlServer => names::is_same_name(database, name),
        };
        let ids = self.tables.iter().map(|(id, _)| id);
        let ids = ids.filter(|id| self.scope.get_database(id).is_some_and(is_dropped));
        for id in Vec::from_iter(ids.cloned()) {
            self.remove_table(&id, raw_statement);
        }
        self.scope.charsets.remove(&Some(name.to_owned()));
        Ok(())
    }

    /// Stores `error` for `table`, unless it already has one: the first error usually causes the
    /// later ones.
    pub(super) fn mark_unreadable(
        &mut self,
        table: TableId,
        creates: bool,
        error: Diagnostic,
        raw_statement: &RawStatement,
    ) {
        let qualified_id = self.scope.qualify_new_name(table);
        let is_skipped = creates
            && self.is_lenient()
            && self.find_table_for_existence_check(&qualified_id).is_some();
        if is_skipped || self.is_temporary(&qualified_id) {
            return;
        }
        let existing = self.find_table(&qualified_id).filter(|_| !creates).cloned();
        let id = existing.unwrap_or(qualified_id);
        if (self.tables.get(&id)).is_none_or(|entry| entry.builder.is_ok()) {
            let (location, builder) = (raw_statement.location.clone(), Err(error));
            self.tables.insert(id, TableEntry { location, builder });
        }
    }
}
