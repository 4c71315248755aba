//! Every line of a file becomes either a row or a reject, with the same result on every engine.

use crate::support::assertions::assert_rows;
use crate::support::directory::TestDirectory;
use crate::support::warehouse::Warehouse;

test_on!(parses_common_encodings_line_endings_and_quoting: file_readers);
fn parses_common_encodings_line_endings_and_quoting(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("saved"),
    );
    directory.write_feed_config(
        warehouse,
        &format!(
            r#"
feeds:
  {schema}.people:
    location: HERE/it's $here
    header_rows: 1
    columns: {{ name: text, id: integer, note: text }}
"#
        ),
    );
    let write = |name: &str, text: &str| directory.write_file(&format!("it's $here/{name}"), text);
    write("clean.csv", "name,id,note\nZoë,1,C:\\new\n");
    write(
        "windows.csv",
        "\u{feff}name,id,note\r\nb,2,x\r\n\r\n  \r\nc, 3 ,\r\n",
    );
    write(
        "mixed.csv",
        "name,id,note\nd,4,x\r\ne,5,y\nff,6,no final newline",
    );
    write("empty.csv", "");
    // DuckDB fails on a file that is not UTF-8, so it gets the replacement character.
    let invalid: &[u8] = match warehouse.engine {
        "duckdb" => "\u{fffd}".as_bytes(),
        _ => b"\xeb",
    };
    directory.write_file(
        "it's $here/bytes.csv",
        [
            b"name,id,note\r\nZo",
            invalid,
            b",13,x\rm,14,a\0b\r",
            "é€😀,15,x\r".as_bytes(),
        ]
        .concat(),
    );
    let many_quotes = "x\"\"".repeat(8000);
    write(
        "json.csv",
        &format!("name,id,note\nl,12,\"{many_quotes}\"\n"),
    );
    write(".hidden.csv", "name,id,note\nhidden,0,x\n");
    write("_SUCCESS", "name,id,note\nhidden,0,x\n");
    write(
        "quoted.csv",
        "\"name\",\"id\",\"note\"\n\"g, h\",\"7\",\"\"\n\"\"\"i\"\",\",8,5\" nail\n,9,\"$1\\1\"\n",
    );
    write(
        "faulty.csv",
        "name,id,note\nshort,1\nlong,1,x,y\nname,id,note\nj,ten,x\nj,10, \"x\"\n\"k\"k,11,x\n\\N\n\\.\n",
    );

    let sql = directory.run_for_warehouse(warehouse, &["generate"]);
    let actual = warehouse.run_queries(
        &sql,
        &[
            format!("SELECT id, replace(name, '\"', '^'), replace(substr(note, 1, 16), '\"', '^') FROM {schema}.people"),
            format!("SELECT CASE WHEN file_name LIKE '%faulty.csv' THEN replace(line, '\"', '^') END, reason FROM {schema}.people_rejects"),
        ],
    );
    assert_rows(
        &actual[0],
        r"1 | Zoë | C:\new
          2 | b | x
          3 | c | NULL
          4 | d | x
          5 | e | y
          6 | ff | no final newline
          7 | g, h | NULL
          8 | ^i^, | 5^ nail
          9 | NULL | $1\1
          12 | l | x^x^x^x^x^x^x^x^
          15 | é€😀 | x",
    );
    assert_rows(
        &actual[1],
        r"short,1 | the number of fields is not 3
          long,1,x,y | the number of fields is not 3
          j,10, ^x^ | the line has a stray or unclosed quote
          j,ten,x | id is not a valid integer
          NULL | the line is not UTF-8
          NULL | the line contains a NUL byte, or the file is UTF-16
          ^k^k,11,x | the line has a stray or unclosed quote
          \N | the number of fields is not 3
          \. | the number of fields is not 3",
    );
}

// Presto supports neither title rows nor the \001 delimiter.
test_on!(parses_other_delimiters_and_skips_title_rows: on_postgres, on_duckdb, on_hive, on_spark, on_trino);
fn parses_other_delimiters_and_skips_title_rows(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("titled"),
    );
    directory.write_config(&format!(
        r#"
feeds:
  {schema}.plain:
    location: HERE/plain
    delimiter: \001
    quote: none
    null_marker: \N
    columns: {{ Order: text, select: integer }}
  {schema}.titled:
    location: HERE/titled
    delimiter: "|"
    quote: "'"
    header_rows: 3
    columns: {{ a: text, b: text }}
"#
    ));
    directory.write_file(
        "plain/0",
        "\u{feff}\"a,b\"\u{1}1\n\\N\u{1}\\N\nnull\u{1}\n\u{1}2\n",
    );
    directory.write_file("titled/a", "Report\n\na|b\n'x|''y'''|z\n");
    directory.write_file("titled/b", "Report\r\nMarch\r\na|b\r\nv|w\r\n");

    let actual = warehouse.run_queries(
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &[
            format!("SELECT 'row', p.* FROM {schema}.plain AS p"),
            format!("SELECT * FROM {schema}.titled"),
        ],
    );
    assert_rows(
        &actual[0],
        "row | \"a,b\" | 1\nrow | NULL | NULL\nrow | null | NULL\nrow |  | 2",
    );
    assert_rows(&actual[1], "x|'y' | z\nv | w");
}

/// Each type with its `(input, expected value)` pairs. An empty expected value means that the line is rejected.
const TYPE_CASES: &[(&str, &[(&str, &str)])] = &[
    (
        "boolean",
        &[("TRUE", "true"), ("0", "false"), ("y", "true"), ("2", "")],
    ),
    (
        "smallint",
        &[
            ("-32768", "-32768"),
            ("32768", ""),
            ("+007", "7"),
            ("1.0", ""),
            ("1e2", ""),
        ],
    ),
    (
        "integer",
        &[
            ("2147483647", "2147483647"),
            ("2147483648", ""),
            ("1,000", ""),
        ],
    ),
    (
        "bigint",
        &[
            ("-9223372036854775808", "-9223372036854775808"),
            ("9223372036854775808", ""),
            ("99999999999999999999999999999999999999999", ""),
        ],
    ),
    (
        "'decimal(5,2)'",
        &[
            ("-999.99", "-999.99"),
            ("1000", ""),
            ("1.005", ""),
            ("+01.5000", "1.5"),
            (".5", "0.5"),
            (".", ""),
        ],
    ),
    (
        "double",
        &[
            ("1.5E2", "150"),
            ("-.25", "-0.25"),
            ("1e999", ""),
            ("NaN", ""),
            ("1d", ""),
        ],
    ),
    (
        "date",
        &[
            ("2016-02-29", "2016-02-29"),
            ("2000-02-29", "2000-02-29"),
            ("1900-02-29", ""),
            ("2016-02-30", ""),
            ("2016-04-31", ""),
            ("0000-00-00", ""),
            ("today", ""),
        ],
    ),
    (
        "date, format: '%d.%m.%Y'",
        &[
            ("04.05.2016", "2016-05-04"),
            ("31.06.2016", ""),
            ("2016-05-04", ""),
        ],
    ),
    (
        "timestamp(3)",
        &[
            ("2016-05-04 00:08:51.0", "2016-05-04 00:08:51"),
            ("2016-05-04T12:30:00.125000", "2016-05-04 12:30:00.125"),
            ("2016-05-04 12:30:00.1251", ""),
            ("2016-05-04 24:00:00", ""),
            ("2016-05-04 12:30:00+02:00", ""),
        ],
    ),
    (
        "timestamp(0), format: '%b %d %Y %H:%M'",
        &[
            ("DEC 31 2016 12:30", "2016-12-31 12:30:00"),
            ("Dez 31 2016 12:30", ""),
        ],
    ),
    (
        "timestamp(0), format: '%-m/%-d/%Y %-H:%M'",
        &[
            ("3/4/2025 7:05", "2025-03-04 07:05:00"),
            ("12/04/2025 17:05", "2025-12-04 17:05:00"),
            ("13/4/2025 7:05", ""),
        ],
    ),
    (
        "timestamptz(3)",
        &[
            ("2016-05-04 20:00:00.5 -07:30", "2016-05-05 03:30:00.5"),
            ("2016-05-04T00:10:00+0545", "2016-05-03 18:25:00"),
            ("2016-05-04 10:00:00-0030", "2016-05-04 10:30:00"),
            ("2016-05-04 10:00:00+02", "2016-05-04 08:00:00"),
            ("2016-05-04T10:00:00Z", "2016-05-04 10:00:00"),
            ("2016-05-04 10:00:00", "2016-05-04 10:00:00"),
            ("2016-05-04 10:00:00+25:00", ""),
        ],
    ),
];

test_on!(values_are_exact_or_rejected: file_readers);
fn values_are_exact_or_rejected(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("typed"),
    );
    let mut yaml =
        format!("feeds:\n  {schema}.t:\n    location: HERE/in\n    delimiter: ';'\n    columns:\n");
    let (mut lines, mut rows, mut rejects) = (String::new(), String::new(), String::new());
    for (index, (type_name, cases)) in TYPE_CASES.iter().enumerate() {
        yaml += &format!("      c{index}: {{ type: {type_name} }}\n");
        let line = |text, empty, separator| {
            let mut cells = vec![empty; TYPE_CASES.len()];
            cells[index] = text;
            cells.join(separator) + "\n"
        };
        for &(text, value) in *cases {
            lines += &line(text, "", ";");
            match value {
                "" => rejects += &line(text, "", ";"),
                _ => rows += &line(value, "NULL", " | "),
            }
        }
    }
    directory.write_feed_config(warehouse, &yaml);
    directory.write_file("in/values", lines);
    let actual = warehouse.run_queries(
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &[
            format!("SELECT * FROM {schema}.t"),
            format!("SELECT line FROM {schema}.t_rejects"),
        ],
    );
    assert_rows(&actual[0], &rows);
    assert_rows(&actual[1], &rejects);
}

test_on!(parses_lines_by_pattern_and_extracts_url_parts: file_readers);
fn parses_lines_by_pattern_and_extracts_url_parts(warehouse: &Warehouse) {
    let (directory, schema) = (TestDirectory::new(), warehouse.generate_schema_name("urls"));
    directory.write_feed_config(
        warehouse,
        &format!(
            r"
feeds:
  {schema}.t:
    location: HERE/in
    pattern: '#(\d+)(?: (\S+))?'
    columns:
      id: integer
      url: text
      host: {{ from: url, part: host }}
      site: {{ from: url, part: host_without_www }}
      path: {{ from: url, part: path }}
      file: {{ from: url, part: file_name }}
"
        ),
    );
    directory.write_file(
        "in/urls",
        "\u{feff}#1 http://www.example.com/2009/12/a-b.html\r\n\n\
        #2 HTTPS://me:pw@WWW.My-Shop.co.uk:8443/A/b.PDF?next=http://x.org/y#z/1\n\
        #3 example.museum\n#4 //cdn.www.example.com/dir/\n#5 /index.php?a@b\n\
        #6 http://[2001:db8::1]:80/x\n#7 wwwx.org?q=/\n#8\n\
        #9 two words\nsee #10\n",
    );
    let actual = warehouse.run_queries(
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &[
            format!("SELECT id, host, site, path, file FROM {schema}.t"),
            format!("SELECT line, reason FROM {schema}.t_rejects"),
        ],
    );
    assert_rows(
        &actual[0],
        "1 | www.example.com | example.com | /2009/12/a-b.html | a-b.html
         2 | www.my-shop.co.uk | my-shop.co.uk | /A/b.PDF | b.PDF
         3 | example.museum | example.museum | NULL | NULL
         4 | cdn.www.example.com | cdn.www.example.com | /dir/ | NULL
         5 | NULL | NULL | /index.php | index.php
         6 | [2001:db8::1] | [2001:db8::1] | /x | x
         7 | wwwx.org | wwwx.org | NULL | NULL
         8 | NULL | NULL | NULL | NULL",
    );
    assert_rows(
        &actual[1],
        "#9 two words | the line does not match the pattern
         see #10 | the line does not match the pattern",
    );
}

test_on!(a_script_replaces_the_previous_feed_objects: file_readers);
fn a_script_replaces_the_previous_feed_objects(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("replaced"),
    );
    directory.write_file("old/a", "1,x\n");
    directory.write_file("new/a", "b\n2.5\n");
    let script = |settings: &str| {
        directory.write_feed_config(
            warehouse,
            &format!("feeds: {{ {schema}.t: {{ {settings} }} }}"),
        );
        directory.run_for_warehouse(warehouse, &["generate"])
    };
    let old = script("location: HERE/old, columns: { a: integer, b: text }");
    let new = script("location: HERE/new, header_rows: 1, columns: { b: double }");
    let dependent_view = format!("CREATE VIEW {schema}.theirs AS SELECT * FROM {schema}.t;\n");
    let actual = warehouse.run_queries(
        &[&*old, &new, &dependent_view, &new].concat(),
        &[format!("SELECT * FROM {schema}.theirs")],
    );
    assert_rows(&actual[0], "2.5");
    assert!(directory.get_path("old/a").exists() && directory.get_path("new/a").exists());
}

test_on!(selects_files_by_name_or_wildcard: on_postgres, on_duckdb, on_spark);
fn selects_files_by_name_or_wildcard(warehouse: &Warehouse) {
    let (directory, schema) = (
        TestDirectory::new(),
        warehouse.generate_schema_name("files"),
    );
    directory.write_feed_config(
        warehouse,
        &format!(
            "feeds:
  {schema}.one: {{ location: HERE/in/a.csv, columns: {{ a: text }} }}
  {schema}.many: {{ location: HERE/in/a*, columns: {{ a: text }} }}"
        ),
    );
    for name in ["a.csv", "a 2.csv", "a.csv~", "b.csv"] {
        directory.write_file(&format!("in/{name}"), name);
    }
    let actual = warehouse.run_queries(
        &directory.run_for_warehouse(warehouse, &["generate"]),
        &["one", "many"].map(|name| format!("SELECT * FROM {schema}.{name}")),
    );
    assert_rows(&actual[0], "a.csv");
    assert_rows(&actual[1], "a.csv\na 2.csv");
}
