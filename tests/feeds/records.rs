//! Header lines, and quoted fields that span lines.

use crate::support::assertions::{assert_query_results, assert_rows};
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

const HEADER_REASON: &str = "expected a header with: id, clicks, views, Ad text (set `header` on a column to change its name)";

/// Returns whether the engine exposes the order of a file's lines.
pub fn has_line_order(warehouse: &Warehouse) -> bool {
    !matches!(warehouse.engine, "trino" | "presto")
}

test_on!(headers_are_checked_and_fields_span_lines: file_readers);
fn headers_are_checked_and_fields_span_lines(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("records"),
    );
    directory.write_feed_config(
        warehouse,
        &format!(
            "
feeds:
  {schema}.t:
    location: HERE/in
    header_rows: 1
    columns: {{ id: int, clicks: int, views: int, note: {{ header: Ad text }} }}"
        ),
    );
    let header = "id,clicks,views,ad_text\n";
    let swapped_header = "id,views,clicks,ad_text\n";
    let files = [
        (
            "styled",
            "\u{feff}\n\"ID\", Clicks ,VIEWS,Ad Text\n1,1,1,a\n".to_owned(),
        ),
        ("repeated", format!("{header}2,2,2,b\n{header}3,3,3,c\n")),
        ("swapped", format!("{swapped_header}4,40,4,d\n")),
        ("renamed", "id,orders,views,ad_text\n5,5,5,e\n".to_owned()),
        ("headless", "6,6,6,f\n7,7,7,g\n".to_owned()),
        (
            "joined",
            format!("{header}8,8,8,h\n{swapped_header}9,90,9,i\n"),
        ),
        (
            "multiline",
            format!(
                "{header}10,0,0,\"x\n1,9,9,inner\ny\"\n11,0,0,5\" nail\n\
                 12,0,0,\"\r\n\r\n\"\"q\"\"\r\n\"\r\n13,0,0,\"{swapped_header}{header}z\"\n"
            ),
        ),
        (
            "unclosed",
            format!(
                "{header}14,0,0,\"x\n15,0,0,\"y\n1,8,8,inner\nz\"\n16,0,0,j\n17,0,0,\"x\n1,7,7,inner\n"
            ),
        ),
    ];
    for (name, content) in files {
        directory.write_file(&format!("in/{name}"), content);
    }

    let mut rows = "1 | 1 | 1 | a\n2 | 2 | 2 | b\n3 | 3 | 3 | c\n".to_owned();
    let mut rejects = format!(
        "swapped | 2 | {HEADER_REASON}\nrenamed | 2 | {HEADER_REASON}\nheadless | 2 | {HEADER_REASON}\n"
    );
    if has_line_order(warehouse) {
        rows += "8 | 8 | 8 | h
            10 | 0 | 0 | x/1,9,9,inner/y
            11 | 0 | 0 | 5^ nail
            12 | 0 | 0 | //^q^/
            13 | 0 | 0 | id,views,clicks,ad_text/id,clicks,views,ad_text/z
            16 | 0 | 0 | j";
        rejects += &format!(
            "joined | 2 | {HEADER_REASON}\nunclosed | 2 | the line has a stray or unclosed quote"
        );
    } else {
        let reason = "the file has a quoted field that spans lines or is not closed, \
            which this engine cannot read";
        rejects += &format!(
            "joined | 3 | {HEADER_REASON}\nmultiline | 9 | {reason}\nunclosed | 7 | {reason}"
        );
    }
    let line_feed = match warehouse.engine {
        "hive" | "spark" => r"'\n'",
        _ => "chr(10)",
    };
    let actual = warehouse.run_queries(
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &[
            format!("SELECT id, clicks, views, replace(replace(note, {line_feed}, '/'), '\"', '^') FROM {schema}.t"),
            format!("SELECT file_name, count(*), reason FROM {schema}.t_rejects GROUP BY file_name, reason"),
        ],
    );
    assert_rows(&actual[0], &rows);
    let mut counts = actual[1].clone();
    for row in &mut counts {
        row[0] = row[0].rsplit('/').next().unwrap().to_owned();
    }
    assert_rows(&counts, &rejects);
}

test_on!(skips_header_rows_without_checking_names: on_postgres, on_duckdb);
fn skips_header_rows_without_checking_names(warehouse: &Warehouse) {
    let directory = TestDirectory::new();
    directory.write_feed_config(
        warehouse,
        r"
feeds:
  s.titled: { location: HERE/in, header_rows: 1, check_header: false, columns: { a: text } }
  s.matched: { location: HERE/in, header_rows: 1, pattern: '(\d+)', columns: { a: int } }",
    );
    directory.write_file("in/a", "Report\n1\n");
    directory.write_file("in/b", "2\n3\n");
    assert_query_results(
        warehouse,
        "s",
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &[
            ("SELECT * FROM @.titled", "1\n3"),
            ("SELECT * FROM @.matched", "1\n3"),
            (
                "SELECT line FROM @.matched_rejects WHERE reason LIKE '%may be data%'",
                "2",
            ),
            ("SELECT count(*) FROM @.matched_rejects", "1"),
        ],
    );
}

// PostgreSQL joins lines in awk, and the other engines in SQL.
test_on!(random_quoted_fields_round_trip: on_postgres, on_duckdb);
fn random_quoted_fields_round_trip(warehouse: &Warehouse) {
    let mut random = fastrand::Rng::with_seed(4180);
    let directory = TestDirectory::new();
    let mut yaml = "feeds:\n".to_owned();
    let (mut queries, mut expected) = (Vec::new(), Vec::new());
    for (index, (delimiter, quote)) in [(",", "\""), ("§", "'"), (" ", "|")].iter().enumerate() {
        yaml += &format!(
            "  s.t{index}: {{ location: HERE/{index}, delimiter: {delimiter:?}, quote: {quote:?}, \
             header_rows: 1, columns: {{ a: text, id: int, b: text }} }}\n"
        );
        let mut content = ["a", "id", "b\n"].join(delimiter);
        let mut rows = String::new();
        for id in 0..300 {
            let [a, b] = [(); 2].map(|()| {
                let symbols = [*delimiter, *quote, "\n", "x"];
                String::from_iter((0..random.usize(1..6)).map(|_| symbols[random.usize(..4)]))
            });
            let encode = |text: &str| match text.starts_with(quote)
                || text.contains(delimiter)
                || text.contains('\n')
            {
                true => format!("{quote}{}{quote}", text.replace(quote, &quote.repeat(2))),
                false => text.replace(&quote.repeat(2), "x"),
            };
            let decode = |text: &str| match encode(text) {
                field if field.starts_with(quote) => text.to_owned(),
                field => field,
            };
            content += &[encode(&a), id.to_string(), encode(&b) + "\n"].join(delimiter);
            let [a, b] = [a, b].map(|text| crate::support::warehouse::encode_hex(&decode(&text)));
            rows += &format!("{id} | {a} | {b}\n");
        }
        directory.write_file(&format!("{index}/a"), content);
        let [a, b] = ["a", "b"].map(|column| warehouse.build_hex_expression(column, true));
        queries.push(format!("SELECT id, {a}, {b} FROM s.t{index}"));
        expected.push(rows);
    }
    directory.write_feed_config(warehouse, &yaml);
    let actual = warehouse.run_queries(
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &queries,
    );
    for (rows, expected_rows) in actual.iter().zip(&expected) {
        assert_rows(rows, expected_rows);
    }
}
