use std::time::Duration;

use lastrow::source::live;

use super::server::MockServer;
use super::{real, tds};
use crate::live::{
    assert_error, assert_matches_script, build_database_options, format_catalog, read_catalog,
};

#[test]
fn reads_every_kind_of_column_and_key() {
    let script = include_str!("shop.sql");
    let result = match std::env::var("LASTROW_TEST_SQLSERVER_URL") {
        Ok(url) => real::create_and_read_database(&url, script),
        Err(_) => read_catalog(&MockServer::default().start().build_ado_string("")).unwrap(),
    };
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false}, {
        insta::assert_snapshot!("shop", format_catalog(&result.catalog));
    });
    assert_matches_script(&result.catalog, "lastrow_test", script);
}

/// Returns a server that responds with the rows in `views`, and with no rows for other views.
/// Unless `has_newer_columns` is true, it rejects a query that references a newer catalog column.
fn build_mock_server(has_newer_columns: bool, views: &'static [(&str, &str)]) -> MockServer {
    let handler = move |login: &tds::Login, sql: &str| {
        if sql.contains("DB_NAME()") {
            let length = if has_newer_columns { ",1" } else { ",-" };
            return tds::build_result_set(
                &(login.database.clone() + &length.repeat(sql.matches("COL_LENGTH").count())),
            );
        }
        if !has_newer_columns
            && ["temporal", "ledger", "graph", "vector"]
                .iter()
                .any(|word| sql.contains(word))
        {
            return tds::build_error_response(207, "Invalid column name");
        }
        let view = views
            .iter()
            .find(|(view, _)| sql.contains(&format!("FROM sys.{view}")));
        tds::build_result_set(view.map_or("", |(_, rows)| rows))
    };
    MockServer {
        query_handler: Box::new(handler),
        ..MockServer::default()
    }
}

const ONE_TABLE: &[(&str, &str)] = &[
    ("schemas", "1, dbo"),
    ("tables", "1, 1, T, 0, -, -, -"),
    ("types", "56, int, 0"),
    ("columns", "1, 1, A, 56, 56, 4, 10, 0, -, 1, 0, -, -"),
];

/// Rows for features that Babelfish lacks, based on Microsoft's catalog view reference.
const NEWER_FEATURES: &[(&str, &str)] = &[
    ("schemas", "1, dbo \n 5, cdc"),
    (
        "tables",
        "1, 1, Edge, 0, 0, 0, 0
         2, 1, Ledger, 0, 0, 2, 0
         3, 1, Temporal, 0, 2, 0, 0
         4, 1, TemporalHistory, 0, 1, 0, 0
         5, 1, LedgerHistory, 0, 0, 1, 0
         6, 1, MSSQL_DroppedLedgerTable_1, 0, 0, 2, 1
         7, 5, dbo_Temporal_CT, 1, 0, 0, 0
         8, 1, systranschemas, 1, 0, 0, 0
         9, 1, __RefactorLog, 0, 0, 0, 0
         10, 1, spt_monitor, 1, 0, 0, 0",
    ),
    (
        "extended_properties",
        "9, 0, microsoft_database_tools_support, refactoring log",
    ),
    (
        "types",
        "127, bigint, 0 \n 128, hierarchyid, 0 \n 165, varbinary, 0 \n 189, timestamp, 0
         231, nvarchar, 0 \n 255, vector, 0 \n 257, Complex, 1",
    ),
    (
        "columns",
        "1, 1, graph_id_1F, 127, 127, 8, 19, 0, -, 0, 0, 1, 0
         1, 2, $edge_id_2F, 231, 231, 2000, 0, 0, -, 0, 1, 2, 0
         2, 1, Version, 189, 189, 8, 0, 0, -, 0, 0, -, 0
         2, 2, MSSQL_DroppedLedgerColumn_1, 127, 127, 8, 19, 0, -, 1, 0, -, 1
         3, 1, Path, 128, 240, 892, 0, 0, -, 0, 0, -, 0
         3, 2, Embedding, 255, 165, 20, 0, 0, 3, 1, 0, -, 0
         3, 3, OfHiddenAlias, 300, 231, 50, 0, 0, -, 1, 0, -, 0
         3, 4, OfClrType, 257, 240, 9, 0, 0, -, 1, 0, -, 0",
    ),
    ("indexes", "1, 2, 0 \n 3, 1, 1"),
    ("index_columns", "1, 2, 1 \n 3, 1, 1"),
];

#[test]
fn marks_internal_tables_and_omits_unselectable_columns() {
    let result = read_catalog(
        &build_mock_server(true, NEWER_FEATURES)
            .start()
            .build_ado_string("Database=Shop"),
    )
    .unwrap();
    insta::assert_snapshot!(format_catalog(&result.catalog), @r"
    cdc.dbo_Temporal_CT [change data capture table]
    dbo.Edge
      $edge_id_2F nvarchar(1000) not null computed
    dbo.Ledger
      Version rowversion not null
    dbo.LedgerHistory [temporal history table]
    dbo.MSSQL_DroppedLedgerTable_1 [system table]
    dbo.Temporal key(Path)
      Path hierarchyid not null
      Embedding vector(3)
      OfHiddenAlias nvarchar(25)
      OfClrType complex
    dbo.TemporalHistory [temporal history table]
    dbo.__RefactorLog [diagram table]
    dbo.spt_monitor [system table]
    dbo.systranschemas [change data capture table]
    ");
}

#[test]
fn reads_several_databases_of_a_server_without_the_newer_columns() {
    let server = build_mock_server(false, ONE_TABLE).start();
    let result = live::read_catalog(
        &server.build_ado_string("Database=C"),
        &build_database_options(&["B", "A", "B"]),
    )
    .unwrap();
    assert_eq!(
        format_catalog(&result.catalog),
        "dbo.T\n  A int\n".repeat(2)
    );
    let database_names = result
        .catalog
        .tables
        .iter()
        .map(|table| table.id.database.as_deref());
    assert_eq!(database_names.collect::<Vec<_>>(), [Some("A"), Some("B")]);
}

#[test]
fn suggests_grant_when_no_table_is_visible() {
    let result = read_catalog(
        &build_mock_server(true, &[])
            .start()
            .build_ado_string("Database=Shop"),
    );
    assert_error(
        result,
        "no-visible-tables",
        &["`Shop`", "GRANT VIEW DEFINITION"],
    );
}

#[test]
fn a_table_without_columns_is_unreadable() {
    let result = read_catalog(
        &build_mock_server(true, &ONE_TABLE[..3])
            .start()
            .build_ado_string(""),
    )
    .unwrap();
    assert_eq!(result.catalog.tables, []);
    assert_eq!(result.unreadable[0].1.code(), "no-visible-columns");
}

#[test]
fn reports_denied_malformed_and_timed_out_queries() {
    let read_with_response = |respond: fn() -> Vec<u8>| {
        let answers = Box::new(move |_: &_, _: &_| respond());
        read_catalog(
            &MockServer {
                query_handler: answers,
                ..MockServer::default()
            }
            .start()
            .build_ado_string("Command Timeout=1"),
        )
    };
    let expected_code = "catalog-query-failed";
    assert_error(
        read_with_response(|| tds::build_error_response(229, "SELECT was denied")),
        expected_code,
        &["denied", "229"],
    );
    assert_error(
        read_with_response(|| tds::build_result_set("one value")),
        expected_code,
        &["unexpected columns"],
    );
    assert_error(
        read_with_response(|| vec![0x01, 2, 3]),
        expected_code,
        &["127.0.0.1"],
    );
    let respond_after_timeout = || {
        std::thread::sleep(Duration::from_secs(30));
        tds::build_done_token()
    };
    assert_error(
        read_with_response(respond_after_timeout),
        "timeout",
        &["a catalog query within 1s"],
    );
}

#[test]
fn a_column_set_has_the_nullable_columns_as_its_inputs() {
    const VIEWS: &[(&str, &str)] = &[
        ("schemas", "1, dbo"),
        ("tables", "1, 1, T, 0, -, -, -"),
        ("types", "56, int, 0 \n 241, xml, 0"),
        (
            "columns",
            "1, 1, Id, 56, 56, 4, 10, 0, -, 0, 0, -, -
             1, 2, Pin, 56, 56, 4, 10, 0, -, 1, 0, -, -
             1, 3, Extras, 241, 241, -1, 0, 0, -, 1, 0, -, -",
        ),
        ("all_columns", "1, 3"),
    ];
    let result =
        read_catalog(&build_mock_server(true, VIEWS).start().build_ado_string("")).unwrap();
    assert_eq!(result.catalog.tables[0].columns[2].inputs, ["Pin"]);
}
