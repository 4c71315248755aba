//! The script reader, through its public interface.

mod cases;
mod completeness;
mod dialects;
mod directories;
mod encodings;
mod limits;
mod lineage;
mod malformed;
mod mutations;
mod random_schema;
mod servers;

use std::fmt::Write;
use std::path::Path;

use lastrow::catalog::{SourceKind, Table};
use lastrow::source::ReadResult;
use lastrow::source::ddl::{self, Script, ScriptOptions};
use lastrow::{Diagnostic, Result};

fn build_options(kind: SourceKind) -> ScriptOptions {
    ScriptOptions {
        from: Some(kind),
        ..ScriptOptions::default()
    }
}

fn build_script(sql: &str) -> Script {
    Script::Text {
        name: "script.sql".to_owned(),
        sql: sql.to_owned(),
    }
}

fn read_sql(kind: SourceKind, sql: &str) -> Result<ReadResult> {
    ddl::read(&[build_script(sql)], &build_options(kind))
}

fn read_path(path: &Path, options: &ScriptOptions) -> Result<ReadResult> {
    ddl::read(&[Script::Path(path.to_owned())], options)
}

/// Returns one line per table and per diagnostic, in the format of the case files.
fn describe_result(result: Result<ReadResult>) -> String {
    let describe_diagnostic = |diagnostic: &Diagnostic| match diagnostic.location() {
        Some(location) => format!("{} on line {}\n", diagnostic.code(), location.line),
        None => format!("{}\n", diagnostic.code()),
    };
    let read_result = match result {
        Ok(read_result) => read_result,
        Err(error) => return format!("error: {}", describe_diagnostic(&error)),
    };
    let tables = read_result.catalog.tables.iter().map(describe_table);
    let unreadable = (read_result.unreadable.iter())
        .map(|(id, error)| format!("{id}: {}", describe_diagnostic(error)));
    let warnings = (read_result.warnings.iter())
        .map(|warning| format!("warning: {}", describe_diagnostic(warning)));
    tables.chain(unreadable).chain(warnings).collect()
}

/// Returns a line such as `dbo.t(id int!, total money computed "Net") key(id) unique(total)`, where
/// `!` means `NOT NULL`.
fn describe_table(table: &Table) -> String {
    let quote_comment =
        |comment: &Option<String>| comment.as_ref().map(|text| format!(" {text:?}"));
    let columns = table.columns.iter().map(|column| {
        let mut text = format!("{} {}", column.name, column.source_type);
        text.extend((!column.nullable).then_some("!"));
        text.extend(column.computed.then_some(" computed"));
        text.extend(quote_comment(&column.comment));
        text
    });
    let mut line = String::from_iter(table.id.database.iter().map(|name| format!("{name}.")));
    write!(line, "{}({})", table.id, Vec::from_iter(columns).join(", ")).unwrap();
    if !table.primary_key.is_empty() {
        write!(line, " key({})", table.primary_key.join(", ")).unwrap();
    }
    line.extend((table.unique_keys.iter()).map(|key| format!(" unique({})", key.join(", "))));
    line.extend(quote_comment(&table.comment));
    line.extend(table.internal.map(|reason| format!(" [{reason}]")));
    line + "\n"
}
