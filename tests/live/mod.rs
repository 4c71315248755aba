//! Tests the live readers against real engines and mock servers.

mod certificates;
mod command;
mod mysql;
mod sqlserver;
mod time_zone;
mod transport;
mod warehouse;

use std::fmt::Write;

use lastrow::Diagnostic;
use lastrow::catalog::Catalog;
use lastrow::source::ReadResult;
use lastrow::source::ddl::{self, Script, ScriptOptions};
use lastrow::source::live::{self, LiveOptions};

fn read_catalog(connection: &str) -> lastrow::Result<ReadResult> {
    live::read_catalog(connection, &LiveOptions::default())
}

fn build_ca_options(ca_file: impl Into<std::path::PathBuf>) -> LiveOptions {
    LiveOptions {
        ca_file: Some(ca_file.into()),
        ..LiveOptions::default()
    }
}

fn build_database_options(names: &[&str]) -> LiveOptions {
    LiveOptions {
        databases: names.iter().map(ToString::to_string).collect(),
        ..LiveOptions::default()
    }
}

/// Asserts that `result` is an error with `code` and every one of `phrases`, and that it does not
/// contain `s3cret`, which is part of every password and token in these tests.
#[track_caller]
fn assert_error<T>(result: lastrow::Result<T>, code: &str, phrases: &[&str]) {
    let error: Diagnostic = result.err().expect("an error");
    assert_eq!(error.code(), code, "{error}");
    for phrase in phrases {
        assert!(
            error.to_string().contains(phrase),
            "no {phrase:?} in {error}"
        );
    }
    assert!(!format!("{error:?}").contains("s3cret"), "{error}");
}

/// Asserts that the script reader produces the catalog `live` from `script`, run in `database`.
#[track_caller]
fn assert_matches_script(live: &Catalog, database: &str, script: &str) {
    let script = Script::Text {
        name: "script".into(),
        sql: format!("USE {database};\n{script}"),
    };
    let options = ScriptOptions {
        from: Some(live.kind),
        ..ScriptOptions::default()
    };
    let scripted = ddl::read(&[script], &options).unwrap().catalog;
    assert_eq!(format_catalog(live), format_catalog(&scripted));
    assert_eq!(*live, scripted);
}

/// Returns `catalog` as text, with one line per table or column.
fn format_catalog(catalog: &Catalog) -> String {
    let format_comment = |text: &Option<String>| text.as_ref().map(|text| format!("-- {text:?}"));
    let mut output = String::new();
    let mut write_line = |start: String, attributes: Vec<Option<String>>| {
        let words: Vec<_> = [start]
            .into_iter()
            .chain(attributes.into_iter().flatten())
            .collect();
        writeln!(output, "{}", words.join(" ")).unwrap();
    };
    for table in &catalog.tables {
        let key = &table.primary_key;
        let mut attributes = vec![(!key.is_empty()).then(|| format!("key({})", key.join(", ")))];
        let unique = table.unique_keys.iter();
        attributes.extend(unique.map(|key| Some(format!("unique({})", key.join(", ")))));
        attributes.push(table.internal.map(|kind| format!("[{kind}]")));
        attributes.push(format_comment(&table.comment));
        write_line(table.id.to_string(), attributes);
        for column in &table.columns {
            let attributes = vec![
                (!column.nullable).then(|| "not null".to_owned()),
                column.computed.then(|| "computed".to_owned()),
                format_comment(&column.comment),
            ];
            write_line(
                format!("  {} {}", column.name, column.source_type),
                attributes,
            );
        }
    }
    output
}
