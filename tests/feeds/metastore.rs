//! Tests of `lastrow recipe local-metastore`.

use std::fs;
use std::process::Command;

use crate::support::directory::{TestDirectory, get_engine_directory};
use crate::support::{get_repository_path, run_command};

#[test]
#[ignore = "needs an engine"]
fn two_working_directories_share_the_metastore_on_hive2() {
    let directory = TestDirectory::new();
    directory
        .run_lastrow(&[
            "recipe",
            "local-metastore",
            "--location",
            "R&D <data>",
            "--out",
            "conf",
        ])
        .expect_success();
    let hive = get_engine_directory("hive2");
    let class_path = format!(
        "{}:{1}/classes:{1}/jars/*",
        directory.get_path_string("conf"),
        hive.display()
    );
    let mut javac = Command::new(hive.join("java/bin/javac"));
    javac.args([
        "-proc:none",
        "-cp",
        &class_path,
        "-d",
        &directory.get_path_string("conf"),
    ]);
    run_command(
        javac.arg(get_repository_path("tests/feeds/HiveOnce.java")),
        b"",
    )
    .expect_success();
    // Starts a separate Hive process whose only config file is the generated one.
    let run_hive_in = |name: &str, sql: &str| {
        fs::create_dir(directory.get_path(name)).unwrap();
        let mut java = Command::new(hive.join("java/bin/java"));
        java.current_dir(directory.get_path(name))
            .args(["-XX:TieredStopAtLevel=1", "-Dderby.system.durability=test"])
            .arg(format!("-Duser.home={}", directory.get_path_string(name)))
            .arg(format!(
                "-Dhive.exec.scratchdir={}",
                directory.get_path_string("scratch")
            ))
            .args(["-Dhive.cbo.enable=false", "-cp"])
            .arg(&class_path)
            .args(["HiveOnce", sql]);
        run_command(&mut java, b"").expect_success()
    };
    run_hive_in("first", "CREATE TABLE made_in_first (a int)");
    assert!(run_hive_in("second", "SHOW TABLES").contains("made_in_first"));
    assert!(
        directory
            .get_path("R&D <data>/warehouse/made_in_first")
            .is_dir()
    );
    assert!(!directory.get_path("first/metastore_db").exists());
}
