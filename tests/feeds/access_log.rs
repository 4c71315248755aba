//! Tests of `lastrow recipe access-log`.

use std::process::Command;

use crate::support::assertions::assert_rows;
use crate::support::directory::TestDirectory;
use crate::support::run_command;
use crate::support::warehouse::Warehouse;

const LOG: &str = r#"192.0.2.1 - - [21/Jun/2014:12:30:00 +0000] "GET /noon HTTP/1.1" 200 100
192.0.2.1 - ann lee [21/Jun/2014:10:00:00 -0730] "GET /west HTTP/1.1" 200 3000000000 "http://example.com/" "curl/8"
192.0.2.1 - - [21/Jun/2014:20:00:00 -0730] "GET /next-day HTTP/1.1" 200 7
2001:db8::1 - - [01/Jan/2015:00:30:00 +0100] "HEAD /last-year HTTP/2.0" 304 - "-" "-"
192.0.2.2 - - [21/Jun/2014:13:00:00 +0000] "GET /a\"b HTTP/1.0" 404 5 "-" "say \"hi\" \\"
192.0.2.2 - - [21/Jun/2014:14:00:00 +0000] "-" 408 - "C:\\" "-"
192.0.2.2 - - [21/Jun/2014:15:00:00 +0000] "BINARY a b c" 408 0
192.0.2.4 - - [21/Jun/2014:16:00:00 +0000] "GET /time HTTP/1.1" 200 1 "-" "a\" b" 1234
192.0.2.4 - - [21/Jun/2014:16:00:00 +0000] "GET /proxy HTTP/1.1" 200 1 "-" "c" "192.0.2.9, 192.0.2.8" rt=0.1 up="0.2"
192.0.2.4 - - [21/Jun/2014:16:00:00 +0000] "GET /common HTTP/1.1" 200 1 0.003

192.0.2.3 - - [21/Jun/2014:15:00:00 +0000] "GET / HTTP/1.1" 200 1 "-" "truncated agent
192.0.2.3 - - [21/Jun/2014:15:00:00 +0000] "GET / HTTP/1.1" 200 1192.0.2.3 - - [21/Jun/2014:15:00:00 +0000] "GET / HTTP/1.1" 200 1
192.0.2.3 - - [31/Jun/2014:15:00:00 +0000] "GET / HTTP/1.1" 200 1
example.com:80 192.0.2.3 - - [21/Jun/2014:15:00:00 +0000] "GET / HTTP/1.1" 200 1
192.0.2.3 - - [21/Jun/2014:15:00:00 +0000] "GET /cut
"#;

test_on!(counts_requests_by_utc_day: file_readers);
fn counts_requests_by_utc_day(warehouse: &Warehouse) {
    let (directory, schema) = (TestDirectory::new(), warehouse.generate_schema_name("logs"));
    let binary = r"GET /\x16\x03".to_owned() + &r"\x90".repeat(8000);
    directory.write_file("logs/access.log", LOG.replace("BINARY", &binary));
    directory.write_file(
        "logs/access.log.2",
        LOG.lines().next().unwrap().to_owned() + "\r\n",
    );
    run_command(
        Command::new("gzip").arg(directory.get_path("logs/access.log.2")),
        b"",
    )
    .expect_success();
    let location = directory.get_feed_location(warehouse, "logs");
    let sql = directory.run_for_warehouse(
        warehouse,
        &[
            "recipe",
            "access-log",
            "--location",
            &location,
            "--schema",
            &schema,
        ],
    );
    let set_time_zone = match warehouse.engine {
        "postgres" | "duckdb" | "spark" | "trino" => "SET TIME ZONE 'Asia/Tokyo';\n",
        _ => "",
    };
    let actual = warehouse.run_queries(
        &sql.repeat(2),
        &[
            format!("SELECT requested_at, user_name, method, replace(url, '\"', '^'), response_bytes, replace(user_agent, '\"', '^') FROM {schema}.access"),
            format!("SELECT reason FROM {schema}.access_rejects"),
            format!("{set_time_zone}SELECT day, response_code, ip_address, requests, total_bytes FROM {schema}.access_daily"),
        ],
    );
    assert_rows(
        &actual[0],
        r"2014-06-21 12:30:00 | NULL | GET | /noon | 100 | NULL
          2014-06-21 12:30:00 | NULL | GET | /noon | 100 | NULL
          2014-06-21 17:30:00 | ann lee | GET | /west | 3000000000 | curl/8
          2014-06-22 03:30:00 | NULL | GET | /next-day | 7 | NULL
          2014-12-31 23:30:00 | NULL | HEAD | /last-year | NULL | NULL
          2014-06-21 13:00:00 | NULL | GET | /a^b | 5 | say ^hi^ \
          2014-06-21 16:00:00 | NULL | GET | /time | 1 | a^ b
          2014-06-21 16:00:00 | NULL | GET | /proxy | 1 | c
          2014-06-21 16:00:00 | NULL | GET | /common | 1 | NULL
          2014-06-21 14:00:00 | NULL | NULL | NULL | NULL | NULL
          2014-06-21 15:00:00 | NULL | NULL | NULL | 0 | NULL",
    );
    assert_rows(
        &actual[1],
        "requested_at is not a valid timestamptz(0) as %d/%b/%Y:%H:%M:%S %z
         the line does not match the pattern
         the line does not match the pattern
         the line does not match the pattern
         the line does not match the pattern",
    );
    // Spark's server prints a row for SET.
    let daily = Vec::from_iter(actual[2].iter().filter(|row| row.len() == 5).cloned());
    assert_rows(
        &daily,
        "2014-06-21 | 200 | 192.0.2.1 | 3 | 3000000200
         2014-06-22 | 200 | 192.0.2.1 | 1 | 7
         2014-12-31 | 304 | 2001:db8::1 | 1 | 0
         2014-06-21 | 200 | 192.0.2.4 | 3 | 3
         2014-06-21 | 404 | 192.0.2.2 | 1 | 5
         2014-06-21 | 408 | 192.0.2.2 | 2 | 0",
    );
}
