//! Runs SQL for the `greenplum` and `hawq` targets on a server that lacks some of their storage clauses.
//!
//! PostgreSQL has none of them. If `LASTROW_TEST_GREENPLUM_URL` is set, the tests of both targets
//! use that Greenplum or Cloudberry server instead, which lacks only HAWQ's Parquet and Snappy.

/// Returns the URL of the server for `target`, or `None` if it is the test PostgreSQL.
pub fn get_server_url(target: &str) -> Option<String> {
    let url = std::env::var("LASTROW_TEST_GREENPLUM_URL").ok();
    url.filter(|_| matches!(target, "greenplum" | "hawq"))
}

/// Validates each storage clause in `sql`, and replaces what the server for `target` rejects.
pub fn adapt_storage_clauses(sql: &str, target: &str) -> String {
    let lines = Vec::from_iter(sql.lines());
    let has_server = get_server_url(target).is_some();
    let mut adapted = String::new();
    for (index, &line) in lines.iter().enumerate() {
        let is_options = line.starts_with("WITH (APPENDONLY");
        let is_distribution = line.starts_with("DISTRIBUTED ");
        if is_options {
            validate_options(line, target);
            validate_distribution(&lines[..index], lines[index + 1]);
        }
        if has_server && is_options && target == "hawq" {
            adapted += &line
                .replace("=PARQUET", "=COLUMN")
                .replace("=SNAPPY", "=ZLIB")
                .replace("=GZIP", "=ZLIB");
        } else if has_server || !(is_options || is_distribution) {
            adapted += line;
        } else if line.ends_with(';') {
            adapted.push(';');
        }
        adapted.push('\n');
    }
    adapted
}

/// Checks a `WITH (...)` line against the combinations that the target's `reloptions` code accepts.
fn validate_options(line: &str, target: &str) {
    let get_option = |name: &str| {
        line.split_once(&format!("{name}="))?
            .1
            .split([',', ')'])
            .next()
    };
    let codecs: &[&str] = match (target, get_option("ORIENTATION")) {
        ("hawq", Some("PARQUET")) => &["NONE", "SNAPPY", "GZIP"],
        ("hawq", Some("ROW")) => &["NONE", "SNAPPY", "ZLIB"],
        ("greenplum", Some("ROW")) => &["NONE", "ZLIB", "ZSTD"],
        ("greenplum", Some("COLUMN")) => &["NONE", "ZLIB", "ZSTD", "RLE_TYPE"],
        _ => panic!("{target} rejects the orientation in: {line}"),
    };
    let codec = get_option("COMPRESSTYPE").unwrap_or("NONE");
    let max_level = match codec {
        "ZSTD" => 19,
        "ZLIB" | "GZIP" => 9,
        "RLE_TYPE" => 4,
        _ => 0,
    };
    let level = get_option("COMPRESSLEVEL").map(|level| level.parse::<u8>().unwrap());
    assert!(
        codecs.contains(&codec) && level.is_none_or(|level| (1..=max_level).contains(&level)),
        "{target} rejects the compression in: {line}"
    );
}

/// Checks that `line` is a distribution clause whose columns are defined in `previous_lines`.
fn validate_distribution(previous_lines: &[&str], line: &str) {
    let clause = line.trim_end_matches(';');
    if clause == "DISTRIBUTED RANDOMLY" {
        return;
    }
    let columns = (clause.strip_prefix("DISTRIBUTED BY ("))
        .and_then(|rest| rest.strip_suffix(')'))
        .unwrap_or_else(|| panic!("expected a distribution clause, found: {line}"));
    // `CREATE TABLE ... AS` has no column list.
    let Some((&")", previous_lines)) = previous_lines.split_last() else {
        return;
    };
    let definitions = (previous_lines.iter().rev()).map_while(|line| line.strip_prefix("    "));
    let mut is_quoted = false;
    for column in columns.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    }) {
        let prefix = format!("{} ", column.trim_start());
        assert!(
            definitions.clone().any(|line| line.starts_with(&prefix)),
            "the table has no column {column} for: {line}"
        );
    }
}

#[test]
fn invalid_storage_clauses_are_detected() {
    let is_valid = |target: &'static str, options: &str, key: &str| {
        let sql = format!(
            "CREATE TABLE t (\n    id int,\n    \"a, b\" text\n)\n\
             WITH (APPENDONLY=TRUE, ORIENTATION={options})\nDISTRIBUTED BY ({key});"
        );
        std::panic::catch_unwind(|| adapt_storage_clauses(&sql, target)).is_ok()
    };
    assert!(is_valid("hawq", "PARQUET", "id, \"a, b\""));
    assert!(!is_valid("hawq", "PARQUET", "id, missing"));
    assert!(!is_valid("hawq", "PARQUET, COMPRESSTYPE=ZLIB", "id"));
    assert!(!is_valid(
        "hawq",
        "ROW, COMPRESSTYPE=SNAPPY, COMPRESSLEVEL=1",
        "id"
    ));
    assert!(!is_valid("greenplum", "PARQUET", "id"));
}
