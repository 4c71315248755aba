//! Parses the text of one statement into its effects on tables.
//!
//! Column definitions and `ALTER TABLE` actions are parsed strictly, because a skipped word there
//! could be a column. Expressions and storage options are skipped.

mod condition;
mod cursor;
mod dynamic;
mod expression;
mod lexer;
mod lookup;
mod mysql;
pub mod names;
pub mod procedure;
mod query;
mod sqlserver;
mod tokens;

use super::limits;
use super::split::{Ending, RawStatement, RawStatementKind, build_truncation_error};
use super::statement::Statement;
use crate::catalog::{SourceKind, SourceType, TableId};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use cursor::{Cursor, ParseError, ParseResult};
use lexer::Lexer;
pub use mysql::SessionVariables;

/// The statement parser for one dialect.
pub struct Parser {
    kind: SourceKind,
    lexer: Lexer,
}

/// The partial result of parsing one raw statement.
#[derive(Default)]
struct ParseOutput {
    statements: Vec<Statement>,
    /// The table to which a subsequent syntax error is attributed, and whether the statement
    /// creates it.
    target_table: Option<(TableId, bool)>,
}

impl ParseOutput {
    fn push_statement(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    /// Returns the name of the table that the statement changes, and records it in `target_table`.
    fn parse_altered_table(&mut self, cursor: &mut Cursor) -> ParseResult<TableId> {
        let table = cursor.parse_table_name()?;
        self.target_table = Some((table.clone(), false));
        Ok(table)
    }

    fn parse_created_table(&mut self, cursor: &mut Cursor) -> ParseResult<TableId> {
        let start = *cursor;
        let table = cursor.parse_table_name()?;
        self.target_table = Some((table.clone(), true));
        (table.schema.iter().chain([&table.name])).try_for_each(|part| start.check_name(part))?;
        Ok(table)
    }
}

impl Parser {
    /// Returns a parser for dialect `kind`.
    pub fn new(kind: SourceKind) -> Self {
        let lexer = Lexer::new(kind);
        Self { kind, lexer }
    }

    /// Returns the statements in `raw_statement`. A syntax error becomes `Statement::Unreadable` if
    /// it can be attributed to a table, and `Err` otherwise.
    pub fn parse_raw_statement(&mut self, raw_statement: &RawStatement) -> Result<Vec<Statement>> {
        if raw_statement.content == RawStatementKind::Procedure {
            return Ok(Vec::from_iter(procedure::parse_header(
                &mut self.lexer,
                self.kind,
                raw_statement,
            )));
        }
        let RawStatementKind::Sql(ending) = raw_statement.content else {
            return Ok(Vec::new());
        };
        if raw_statement.text.len() > limits::MAX_STATEMENT_BYTES {
            return Err(
                limits::build_statement_size_error().with_location(raw_statement.location.clone())
            );
        }
        let tokens = (self.lexer.tokenize_text(&raw_statement.text))
            .map_err(|error| raw_statement.attach_location(error, 0))?;
        let mut cursor = Cursor::new(tokens, self.kind, raw_statement.has_invalid_bytes);
        cursor.settings = raw_statement.settings;
        let mut output = ParseOutput::default();
        let parsed = match self.kind {
            SourceKind::MySql => mysql::parse_statement(&mut cursor, &mut output),
            SourceKind::SqlServer => sqlserver::parse_statement(&mut cursor, ending, &mut output),
        };
        let Err(parse_error) = parsed else {
            return Ok(output.statements);
        };
        let ParseError {
            error,
            line,
            is_unexpected_end: ran_out,
        } = parse_error;
        if ran_out && ending == Ending::EndOfInput {
            return Err(raw_statement.attach_location(
                build_truncation_error("a statement", raw_statement.location.clone()),
                0,
            ));
        }
        let Some((table, creates)) = output.target_table else {
            return Err(raw_statement.attach_location(error, line));
        };
        let error = raw_statement.attach_location(error, line);
        Ok(vec![Statement::Unreadable {
            table,
            creates,
            error,
        }])
    }
}

/// Returns the SQL Server type named in `text`, as passed to `sp_addtype`.
pub fn parse_type_string(text: &str) -> Option<SourceType> {
    let mut lexer = Lexer::new(SourceKind::SqlServer);
    let tokens = lexer.tokenize_text(text).ok()?;
    sqlserver::parse_system_type(&mut Cursor::new(tokens, SourceKind::SqlServer, false)).ok()
}

/// Returns an `unreadable-statement` diagnostic with `message`.
pub fn build_statement_error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(DiagnosticCode::UnreadableStatement, message)
}
