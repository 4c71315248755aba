//! Loads, updates and verifies a table of every MySQL type, with boundary and special values.

use crate::jobs::pipeline::{LoadPipeline, assert_exit};
use crate::support::warehouse::{Warehouse, encode_hex};

/// Each column's name, value kind and values in the rows of `every_type.sql`. `~` is NULL.
#[rustfmt::skip]
const EXPECTED: &[(&str, ValueKind, [&str; 4])] = &[
    ("tiny", ValueKind::Plain, ["-128", "127", "~", "0"]),
    ("flag", ValueKind::Plain, ["0", "7", "~", "1"]),
    ("small", ValueKind::Plain, ["0", "65535", "~", "1"]),
    ("medium", ValueKind::Plain, ["-8388608", "8388607", "~", "0"]),
    ("padded", ValueKind::Plain, ["7", "4294967295", "~", "0"]),
    ("big", ValueKind::Plain, ["-9223372036854775808", "9223372036854775807", "~", "0"]),
    ("huge", ValueKind::Plain, ["0", "18446744073709551615", "~", "1"]),
    ("price", ValueKind::Plain, ["-9999999999999999999999999999.9999999999", "9999999999999999999999999999.9999999999", "~", "0.1"]),
    ("wide", ValueKind::Plain, ["-0.000000000000000000000000000001", "99999999999999999999999999999999999.999999999999999999999999999999", "~", "1"]),
    ("single", ValueKind::Single, ["-1.17549435e-38", "3.4028234e38", "~", "16777215"]),
    ("double", ValueKind::Double, ["-2.2250738585072014e-308", "1.7976931348623157e308", "~", "0.30000000000000004"]),
    ("one_bit", ValueKind::Plain, ["false", "true", "~", "true"]),
    ("bits", ValueKind::Plain, ["0", "18446744073709551615", "~", "1"]),
    ("year", ValueKind::Plain, ["1901", "2155", "~", "0"]),
    ("letter", ValueKind::Text, ["", "\\N", "~", "E"]),
    ("latin", ValueKind::Text, ["", "é€", "~", "NULL"]),
    ("utf16", ValueKind::Text, ["", "😀", "~", " "]),
    ("note", ValueKind::Text, ["", "tab\tline\nreturn\rslash\\ \\011 \\. \"q\" $ ", "~", "a\0b"]),
    ("size", ValueKind::Text, ["a\tb", "NULL", "~", "~"]),
    ("tags", ValueKind::Text, ["", "x,y", "~", "y"]),
    ("doc", ValueKind::Text, [r#"{"a": "\u0000\n\\"}"#, "[]", "~", "null"]),
    ("fixed", ValueKind::Bytes, ["000000", "000a5c", "~", "010000"]),
    ("bytes", ValueKind::Bytes, ["", "00ff0d0a095c4e", "~", "5c4e"]),
    ("place", ValueKind::Bytes, ["000000000101000000000000000000f03f0000000000000040", "~", "~", "~"]),
    ("day", ValueKind::Plain, ["1000-01-01", "9999-12-31", "~", "~"]),
    ("span", ValueKind::Plain, ["-838:59:59", "838:59:59", "~", "00:00:00.000001"]),
    ("wall", ValueKind::Time, ["1000-01-01 00:00:00", "9999-12-31 23:59:59.999999", "~", "~"]),
    ("moment", ValueKind::Time, ["1970-01-01 00:00:01", "2038-01-19 03:14:07.999999", "~", "~"]),
];

#[derive(Clone, Copy)]
enum ValueKind {
    Plain,
    Time,
    Single,
    Double,
    Text,
    Bytes,
}

impl ValueKind {
    fn build_select_expression(self, column: &str, warehouse: &Warehouse) -> String {
        let text_type = warehouse.get_text_type();
        let quote = if text_type == "string" { '`' } else { '"' };
        let column = format!("{quote}{column}{quote}");
        let text = match warehouse.engine {
            "hive" => format!("concat({column})"),
            "trino" | "presto" if matches!(self, Self::Single) => {
                format!("CAST(CAST({column} AS double) AS varchar)")
            }
            _ => format!("CAST({column} AS {text_type})"),
        };
        let value = match self {
            Self::Text => warehouse.build_hex_expression(&text, true),
            Self::Bytes => warehouse.build_hex_expression(&column, false),
            _ => format!("lower({text})"),
        };
        format!("coalesce({value}, '~')")
    }

    /// Returns `cell` in a canonical form, since engines format values differently.
    fn normalize_value(self, cell: &str) -> String {
        let cell = cell.trim_end_matches("+00").trim_end_matches(" utc");
        match self {
            _ if cell == "~" => cell.to_owned(),
            Self::Single => format!("{:e}", cell.parse::<f32>().unwrap()),
            Self::Double => format!("{:e}", cell.parse::<f64>().unwrap()),
            _ if cell.contains('.') => cell.trim_end_matches('0').trim_end_matches('.').to_owned(),
            _ => cell.to_owned(),
        }
    }

    fn get_expected_value(self, value: &str, warehouse: &Warehouse) -> String {
        match (self, warehouse.engine) {
            _ if value == "~" => value.to_owned(),
            (Self::Text, "postgres") => encode_hex(&value.replace('\0', "\u{fffd}")),
            (Self::Text, _) => encode_hex(value),
            (Self::Time, "trino" | "presto") => value.replace(".999999", ".999"),
            _ => self.normalize_value(value),
        }
    }
}

/// Loads the table, asserts that each value equals its literal in `EXPECTED`, and returns the
/// pipeline.
fn load_and_assert_values(warehouse: &Warehouse) -> LoadPipeline<'_> {
    let pipeline = LoadPipeline::new(warehouse, include_str!("every_type.sql"), "");
    // The result must not depend on the time zone of the source, the client or the warehouse.
    let mut load = pipeline.create_script_command("load.sh", &[]);
    load.env("PGTZ", "Asia/Tokyo")
        .env("TZ", "America/Lima")
        .env(
            "LASTROW_SOURCE_OPTIONS",
            "--init-command=SET@@time_zone='+05:30'",
        );
    assert_exit(
        crate::support::run_command(&mut load, b""),
        0,
        "4 new, 0 changed, 0 deleted",
    );

    let cells = EXPECTED
        .iter()
        .map(|(name, kind, _)| kind.build_select_expression(name, warehouse));
    let cells = Vec::from_iter(cells).join(",\n");
    let query = format!("SELECT id, {cells} FROM {}.every_type", pipeline.schema);
    let rows = &warehouse.run_queries("", &[query])[0];
    assert_eq!(rows.len(), 4);
    let mut mismatches = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        assert_eq!(row.len(), EXPECTED.len() + 1, "{row:?}");
        for (cell, (name, kind, values)) in row[1..].iter().zip(EXPECTED) {
            let expected = kind.get_expected_value(values[index], warehouse);
            if kind.normalize_value(cell) != expected {
                mismatches.push(format!(
                    "{name} of row {}: {cell}, expected {expected}",
                    row[0]
                ));
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
    pipeline
}

const CHANGES: &str = "
    SET sql_mode = '';
    UPDATE every_type SET note = NULL WHERE id = 1;
    DELETE FROM every_type WHERE id = 3;
    UPDATE every_type SET id = 5 WHERE id = 4;";

const HISTORY: (&str, &str) = (
    "SELECT update_version > 4, id, delete_flag, note IS NULL FROM @.every_type_hist",
    "false | 1 | false | false
     false | 2 | false | false
     false | 3 | false | true
     false | 4 | false | false
     true | 1 | false | true
     true | 3 | true | true
     true | 4 | true | true
     true | 5 | false | false",
);

test_on!(loads_changes_and_verifies_all_types from on_mysql: on_postgres, greenplum_on_postgres, on_duckdb, on_hive);
fn loads_changes_and_verifies_all_types(warehouse: &Warehouse) {
    let pipeline = load_and_assert_values(warehouse);
    pipeline.execute_on_source(CHANGES);
    let killed = pipeline.run_load_with_variable("TAP", "head -n 1; kill -KILL $$", &[]);
    assert_exit(killed, 1, "the extract failed, so nothing was loaded");
    assert_exit(pipeline.run_load(&[]), 0, "1 new, 1 changed, 2 deleted");
    assert_exit(pipeline.run_verify(), 0, "equal, row count 3");

    let history = "@.every_type_hist";
    let tamper = match warehouse.is_file_based() {
        false => format!("UPDATE {history} SET price = -price WHERE id = 2;"),
        true => {
            let names = EXPECTED.iter().map(|(name, ..)| format!("`{name}`"));
            let columns = Vec::from_iter(names)
                .join(", ")
                .replace("`price`", "if(id = 2, -price, price)");
            format!(
                "INSERT OVERWRITE TABLE {history}
                 SELECT update_version, delete_flag, changed_at, id, {columns} FROM {history};"
            )
        }
    };
    pipeline.assert_query_results_after(&tamper, &[HISTORY]);
    let output = assert_exit(pipeline.run_verify(), 1, "DIFFERS: checksum");
    assert!(output.contains(&format!("not equal: {}.every_type", pipeline.schema)));
    assert_eq!(pipeline.count_temporary_files(), 0);
}

test_on!(loads_and_updates_all_types from on_mysql: on_spark, on_trino, on_presto);
fn loads_and_updates_all_types(warehouse: &Warehouse) {
    let pipeline = load_and_assert_values(warehouse);
    pipeline.execute_on_source(CHANGES);
    assert_exit(pipeline.run_load(&[]), 0, "1 new, 1 changed, 2 deleted");
    pipeline.assert_query_results(&[HISTORY]);
    assert_exit(pipeline.run_verify(), 0, "equal, row count 3");
}

test_on!(detects_change_in_each_column_type from on_mysql: on_postgres, on_duckdb);
fn detects_change_in_each_column_type(warehouse: &Warehouse) {
    // Insert one copy of row 2 per column, then set that column to its value in row 1.
    let pipeline = LoadPipeline::new(warehouse, include_str!("every_type.sql"), "");
    let names = Vec::from_iter(EXPECTED.iter().map(|(name, ..)| format!("`{name}`")));
    let (mut copies, mut changes) = (String::new(), String::new());
    for (id, name) in (10..).zip(&names) {
        let column_list = names.join(", ");
        copies += &format!(
            "INSERT INTO every_type SELECT {id}, {column_list} FROM every_type WHERE id = 2;"
        );
        changes += &format!(
            "UPDATE every_type a, every_type b SET a.{name} = b.{name} WHERE a.id = {id} AND b.id = 1;"
        );
    }
    pipeline.execute_on_source(&copies);
    pipeline.run_load(&[]).expect_success();
    assert_exit(pipeline.run_load(&[]), 0, "0 new, 0 changed, 0 deleted");
    pipeline.execute_on_source(&changes);
    let counts = format!("0 new, {} changed, 0 deleted", names.len());
    assert_exit(pipeline.run_load(&[]), 0, &counts);
    pipeline.run_verify().expect_success();
}
