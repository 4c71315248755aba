//! A server that is not on UTC requires `source_time_zone` for an `order_by` timestamp.

use crate::live::sqlserver::server::{MockServer, answer_query};
use crate::live::sqlserver::tds;
use crate::support::directory::TestDirectory;

/// Asserts that `--order-by column` requires `--source-time-zone`. `url` is a source at UTC+09:00,
/// and `column` is a timestamp without a time zone.
#[track_caller]
pub fn assert_requires_time_zone(url: &str, column: &str) {
    let directory = TestDirectory::new();
    directory.write_file(
        "saved.json",
        directory
            .run_lastrow(&["inspect", url, "--format=json"])
            .expect_success(),
    );
    for source in [url, "saved.json"] {
        let generate = |flags: &[&str]| {
            directory.run_lastrow(
                &[
                    &["generate", source, "--target=postgres", "--views=all"],
                    flags,
                ]
                .concat(),
            )
        };
        generate(&[]).expect_success();
        let error = generate(&["--order-by", column]).expect_failure();
        assert!(
            error.contains("UTC+09:00") && error.contains("source_time_zone"),
            "{error}"
        );
        let sql =
            generate(&["--order-by", column, "--source-time-zone=Asia/Tokyo"]).expect_success();
        assert!(sql.contains("AT TIME ZONE 'Asia/Tokyo'"));
        generate(&["--order-by", column, "--source-time-zone=UTC"]).expect_success();
    }
}

#[test]
fn sql_server_requires_a_time_zone() {
    let server = MockServer {
        query_handler: Box::new(|_, sql| match sql.contains("TZOFFSET") {
            true => tds::build_result_set("540"),
            false => answer_query(sql),
        }),
        ..MockServer::default()
    };
    let server = server.start();
    assert_requires_time_zone(
        &format!("sqlserver://etl:s3cret@127.0.0.1:{}", server.port),
        "v",
    );
}
