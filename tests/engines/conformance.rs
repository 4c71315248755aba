//! Stores the extreme values of every source type, and reads them back.

use std::collections::BTreeSet;

use lastrow::catalog::SourceKind;
use lastrow::dialect::SourceDialect;
use lastrow::plan::ColumnPlan;

use crate::engines::project::{self, HistoryRow, Project, format_timestamp, is_binary, is_text};
use crate::support::warehouse::{Warehouse, encode_hex};

/// Source types, each with two boundary values. Binary values are in hex.
type Extremes = Vec<(&'static str, String, String)>;

fn expand_extremes(rows: &[(&'static str, &str, &str)]) -> Extremes {
    let expanded = rows.iter().flat_map(|&(types, low, high)| {
        types
            .split("; ")
            .map(move |name| (name, low.into(), high.into()))
    });
    expanded.collect()
}

const TEXT: &str = " it's \\ \"a\"\tb\r\n-- ; ${x} é 客 🙂 null ";
const BYTES: &str = "00ff0a0d015c80";
const FLOAT: (&str, &str) = ("1.17549435E-38", "-3.4028235E38");
const DOUBLE: (&str, &str) = ("2.2250738585072014E-308", "-1.7976931348623157E308");
const UUID: (&str, &str) = (
    "00000000-0000-0000-0000-000000000000",
    "ffffffff-ffff-ffff-ffff-ffffffffffff",
);
const JSON: &str = r#"{"b": 1.10, "a": "\u0000"}"#;

fn list_sql_server_extremes() -> Extremes {
    let (nines, long) = ("9".repeat(38), "é".repeat(70_000));
    expand_extremes(&[
        ("bit", "false", "true"),
        ("tinyint", "0", "255"),
        ("smallint", "-32768", "32767"),
        ("int", "-2147483648", "2147483647"),
        ("bigint", "-9223372036854775808", "9223372036854775807"),
        ("decimal(38,0)", &format!("-{nines}"), &nines),
        (
            "numeric(38,38)",
            &format!("-0.{nines}"),
            &format!("0.{nines}"),
        ),
        ("money", "-922337203685477.5808", "922337203685477.5807"),
        ("smallmoney", "-214748.3648", "214748.3647"),
        ("real", FLOAT.0, FLOAT.1),
        ("float", DOUBLE.0, DOUBLE.1),
        (
            "char(60); varchar(60); nchar(60); nvarchar(60); text; ntext; sql_variant",
            "",
            TEXT,
        ),
        ("nvarchar(max)", "\\N", &long),
        (
            "binary(7); varbinary(max); image; geometry; geography",
            "",
            BYTES,
        ),
        ("rowversion", "0000000000000000", "ffffffffffffffff"),
        ("date", "0001-01-01", "9999-12-31"),
        ("time(7)", "00:00:00.0000001", "23:59:59.1234567"),
        ("time(6)", "00:00:00", "23:59:59.999999"),
        (
            "smalldatetime",
            "1900-01-01 00:00:00",
            "2079-06-06 23:59:00",
        ),
        (
            "datetime",
            "1753-01-01 00:00:00.003",
            "9999-12-31 23:59:59.997",
        ),
        (
            "datetime2(3)",
            "0001-01-01 00:00:00.001",
            "9999-12-31 23:59:59.999",
        ),
        (
            "datetime2(6)",
            "0001-01-01 00:00:00.000001",
            "9999-12-31 23:59:59.999999",
        ),
        (
            "datetime2(7)",
            "0001-01-01 00:00:00.0000001",
            "9999-12-31 23:59:59.1234567",
        ),
        (
            "datetimeoffset(3)",
            "0001-01-02 00:00:00.001+14:00",
            "9999-12-30 23:59:59.999-14:00",
        ),
        ("uniqueidentifier", UUID.0, UUID.1),
        ("xml", "text <a/> and <b c=\"&lt;\">more</b>", "<a>客</a>"),
        ("json", "[]", JSON),
        ("hierarchyid", "/", "/1/-2.3/"),
        ("vector(2)", "[0,0]", "[1.0e+000,-3.4e+038]"),
    ])
}

fn list_mysql_extremes() -> Extremes {
    let wide = format!("{}.{}", "9".repeat(35), "9".repeat(30));
    expand_extremes(&[
        ("tinyint; tinyint(1)", "-128", "127"),
        ("tinyint unsigned", "0", "255"),
        ("smallint", "-32768", "32767"),
        ("smallint unsigned; bit(16)", "0", "65535"),
        ("mediumint", "-8388608", "8388607"),
        ("mediumint unsigned", "0", "16777215"),
        ("int", "-2147483648", "2147483647"),
        ("int unsigned; bit(32)", "0", "4294967295"),
        ("bigint", "-9223372036854775808", "9223372036854775807"),
        ("bigint unsigned; bit(64)", "0", "18446744073709551615"),
        ("bit(1)", "false", "true"),
        ("bit(15)", "0", "32767"),
        ("decimal(65,30)", &format!("-{wide}"), &wide),
        ("float", FLOAT.0, FLOAT.1),
        ("double", DOUBLE.0, DOUBLE.1),
        (
            "char(60); varchar(60); tinytext; text; mediumtext; longtext",
            "",
            TEXT,
        ),
        ("enum('a','b'); set('a','b')", "", "b"),
        (
            "binary(7); varbinary(9); tinyblob; blob; mediumblob; longblob; vector(2)",
            "",
            BYTES,
        ),
        (
            "geometry; point; linestring; polygon; multipoint; multilinestring; multipolygon; geometrycollection",
            "",
            BYTES,
        ),
        ("date", "1000-01-01", "9999-12-31"),
        ("year", "0", "2155"),
        ("time(6)", "-838:59:58.999999", "838:59:59"),
        (
            "datetime(6)",
            "1000-01-01 00:00:00.000001",
            "9999-12-31 23:59:59.123456",
        ),
        ("datetime", "1000-01-01 00:00:00", "9999-12-31 23:59:59"),
        (
            "timestamp(6)",
            "1970-01-01 00:00:01",
            "2038-01-19 03:14:07.999999",
        ),
        ("json", "null", JSON),
        ("uuid", UUID.0, UUID.1),
        ("inet4", "0.0.0.0", "255.255.255.255"),
        ("inet6", "::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"),
    ])
}

fn list_extremes_by_source() -> [(SourceKind, Extremes); 2] {
    [
        (SourceKind::SqlServer, list_sql_server_extremes()),
        (SourceKind::MySql, list_mysql_extremes()),
    ]
}

fn build_catalog(kind: SourceKind, extremes: &Extremes) -> lastrow::Catalog {
    let columns: String = extremes
        .iter()
        .enumerate()
        .map(|(index, (name, ..))| format!(", c{index} {name}"))
        .collect();
    project::read_catalog(
        kind,
        &format!("CREATE TABLE extremes (id int PRIMARY KEY{columns});"),
    )
}

#[test]
fn covers_every_source_type() {
    for (kind, extremes) in list_extremes_by_source() {
        let catalog = build_catalog(kind, &extremes);
        let covered: BTreeSet<_> = catalog.tables[0]
            .columns
            .iter()
            .map(|column| &*column.source_type.name)
            .collect();
        assert_eq!(
            covered,
            SourceDialect::from_kind(kind).iter_type_names().collect()
        );
    }
}

test_on!(preserves_extreme_values_or_warns: every_target);
fn preserves_extreme_values_or_warns(warehouse: &Warehouse) {
    let mut mismatches = Vec::new();
    for (kind, extremes) in list_extremes_by_source() {
        let project = Project::new(warehouse, &build_catalog(kind, &extremes), "");
        let table = project.get_table("extremes");
        let columns = &table.columns[1..];
        let rows: [Vec<&String>; 2] = [
            extremes.iter().map(|(_, low, _)| low).collect(),
            extremes.iter().map(|(_, _, high)| high).collect(),
        ];
        let changes = rows.iter().enumerate().map(|(id, row)| HistoryRow {
            version: Some(id),
            deleted: Some(false),
            changed_at: Some(format_timestamp("10:00")),
            values: [id.to_string()]
                .into_iter()
                .chain(
                    row.iter()
                        .zip(columns)
                        .map(|(value, column)| format_load_value(value, column)),
                )
                .map(Some)
                .collect(),
        });
        let setup =
            project.render_script() + &project.build_insert(table, &changes.collect::<Vec<_>>());
        let expressions: Vec<_> = columns
            .iter()
            .map(|column| build_select_expression(warehouse, column))
            .collect();
        let query = format!(
            "SELECT id, {} FROM {}",
            expressions.join(", "),
            project.qualify_name(table, &table.names.latest)
        );
        let result = warehouse.run_queries(&setup, &[query]).remove(0);
        assert_eq!(result.len(), 2);
        for (written, read) in rows.iter().zip(&result) {
            assert_eq!(read.len(), columns.len() + 1);
            for ((written, read), column) in written.iter().zip(&read[1..]).zip(columns) {
                let column_reference = format!(".{} ", column.name);
                let mut warnings = project.plan.warnings.iter();
                let is_warned = warnings.any(|warning| {
                    warning.code().as_str().starts_with("lossy")
                        && warning.message().contains(&column_reference)
                });
                // Text can store any value, so a warning does not permit a difference there.
                if !is_same_value(written, read, &column.sql_type)
                    && (!is_warned || is_text(&column.sql_type))
                {
                    let source = extremes[column.source_index.unwrap() - 1].0;
                    mismatches.push(format!(
                        "{source} as {}: wrote {written:.80}, read {read:.80}",
                        column.sql_type
                    ));
                }
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

/// Returns `value` as a loader writes it: without its offset if the type of `column` has no zone.
fn format_load_value(value: &str, column: &ColumnPlan) -> String {
    match column.time_encoding.is_some() && &*column.sql_type == "timestamp" {
        true => value
            .trim_end_matches("+14:00")
            .trim_end_matches("-14:00")
            .to_owned(),
        false => value.to_owned(),
    }
}

/// Returns an expression that selects `column` in a format that can be compared.
fn build_select_expression(warehouse: &Warehouse, column: &ColumnPlan) -> String {
    match &*column.sql_type {
        sql if is_text(sql) || is_binary(sql) => {
            warehouse.build_hex_expression(&column.name, is_text(sql))
        }
        // Beeline would format a date or time with its own calendar.
        sql if sql.starts_with("time") || sql == "date" => {
            format!("CAST({} AS {})", column.name, warehouse.get_text_type())
        }
        _ => column.name.clone(),
    }
}

/// Returns whether `written` and `read` are the same value of `sql_type`.
fn is_same_value(written: &str, read: &str, sql_type: &str) -> bool {
    let normalize = |text: &str| {
        let text = text
            .trim_end_matches(" UTC")
            .trim_end_matches("+00")
            .replace("-0.", "-.");
        let text = text
            .strip_prefix("0.")
            .map_or(text.clone(), |digits| format!(".{digits}"));
        match text.contains('.') && !text.contains('"') {
            true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => text,
        }
    };
    match sql_type {
        _ if is_text(sql_type) => encode_hex(written) == read,
        "real" | "float" => written.parse::<f32>() == read.parse(),
        "double" | "double precision" => written.parse::<f64>() == read.parse(),
        _ => normalize(written) == normalize(read),
    }
}
