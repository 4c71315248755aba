//! `init`, `migrate` and `check`: the output directory that they maintain, and the changes that they reject.

use std::collections::BTreeMap;
use std::fs;

use crate::cli::snapshots::{assert_snapshot, format_diff};
use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;
use crate::support::get_repository_path;

const LOCK_PATH: &str = "out/lastrow.lock";
const INITIAL_MIGRATION_PATH: &str = "out/migrations/V0001__initial.sql";
const SHOP: &str = "CREATE TABLE deal (id int PRIMARY KEY, amount int, name varchar(9), day date);\n\
                    CREATE TABLE city (code char(3) PRIMARY KEY);\n\
                    CREATE TABLE visit (url text);\n";

/// Returns a project for `SHOP` after its initial migration.
fn create_migrated_project() -> TestDirectory {
    let directory = TestDirectory::with_sqlserver_script(SHOP, "out: out");
    directory.run_command_line("migrate").expect_success();
    directory
}

fn replace_in_file(directory: &TestDirectory, name: &str, old: &str, new: &str) {
    let text = directory.read_file(name);
    assert!(text.contains(old), "{text}");
    fs::write(directory.get_path(name), text.replacen(old, new, 1)).unwrap();
}

fn read_output_files(directory: &TestDirectory) -> BTreeMap<String, String> {
    let read = |path: String| (directory.read_file(&format!("out/{path}")), path);
    let files = directory.list_files("out").into_iter().map(read);
    files.map(|(text, path)| (path, text)).collect()
}

/// Returns the stdout of a command that must exit with status 1, which reports drift.
#[track_caller]
fn run_expecting_drift(directory: &TestDirectory, arguments: &str) -> String {
    let finished = directory.run_command_line(arguments);
    assert_eq!(
        finished.exit_code,
        Some(1),
        "{}{}",
        finished.stdout,
        finished.stderr
    );
    finished.stdout
}

/// Returns the error of `migrate`, and asserts that it changed no file.
#[track_caller]
fn run_failing_migrate(directory: &TestDirectory) -> String {
    let before = read_output_files(directory);
    let error = directory.run_command_line("migrate").expect_failure();
    assert_eq!(read_output_files(directory), before);
    error
}

/// Returns the changes that `check` reports, each as `grade kind subject`, with `!` appended for a rewrite.
fn list_changes(directory: &TestDirectory) -> Vec<String> {
    let report: serde_json::Value =
        serde_json::from_str(&run_expecting_drift(directory, "check --format json")).unwrap();
    let changes = report["changes"].as_array().unwrap().iter().map(|change| {
        let subject = change["column"]
            .as_str()
            .or(change["table"].as_str())
            .unwrap();
        let rewrite_marker = if change["rewrites"] == true { "!" } else { "" };
        format!(
            "{} {} {subject}{rewrite_marker}",
            change["grade"], change["kind"]
        )
        .replace('"', "")
    });
    changes.collect()
}

#[test]
fn init_writes_the_flags_and_never_overwrites() {
    let directory = TestDirectory::with_example_schema();
    directory
        .run_command_line("init sales.sql --target hive --key Order=Customer")
        .expect_success();
    assert_eq!(
        directory
            .run_command_line("generate --out -")
            .expect_success(),
        TestDirectory::with_example_schema()
            .run_command_line("generate sales.sql --target hive --key Order=Customer")
            .expect_success()
    );
    assert_contains_all(
        &directory
            .run_command_line("init sales.sql --target hive")
            .expect_failure(),
        &["already exists"],
    );
    directory.run_command_line("migrate").expect_success();
    assert!(directory.get_path("warehouse/lastrow.lock").exists());
    assert_contains_all(
        &directory.read_file("lastrow.yaml"),
        &["# yaml-language-server: $schema=lastrow.schema.json\n"],
    );
    assert_eq!(
        directory.read_file("lastrow.schema.json"),
        directory.run_command_line("schema").expect_success()
    );
}

#[test]
fn writes_nothing_if_the_source_is_unchanged() {
    let directory = create_migrated_project();
    let before = read_output_files(&directory);
    assert_contains_all(
        &directory.run_command_line("migrate").expect_success(),
        &["Nothing was written"],
    );
    assert_contains_all(
        &directory.run_command_line("check").expect_success(),
        &["up to date"],
    );
    assert_eq!(read_output_files(&directory), before);
}

#[test]
fn a_new_column_changes_one_schema_file_one_migration_and_one_lock_file_line() {
    let directory = create_migrated_project();
    let before = read_output_files(&directory);
    replace_in_file(
        &directory,
        "sales.sql",
        "amount int,",
        "amount int, note text,",
    );
    run_expecting_drift(&directory, "check");
    assert_eq!(
        read_output_files(&directory),
        before,
        "`check` must not write files"
    );
    directory.run_command_line("migrate").expect_success();
    let mut after = read_output_files(&directory);
    after.retain(|path, text| before.get(path) != Some(text));
    assert_eq!(
        Vec::from_iter(after.keys()),
        [
            "lastrow.lock",
            "migrations/V0002__add_column_dbo_deal_note.sql",
            "schema/dbo/deal.sql"
        ]
    );
    let other_lines = after["lastrow.lock"]
        .lines()
        .filter(|line| !line.contains("note"));
    assert!(other_lines.eq(before["lastrow.lock"].lines()));
    assert!(
        !directory
            .run_command_line("inspect")
            .expect_success()
            .contains("excluded")
    );
    assert_contains_all(
        &after["schema/dbo/deal.sql"],
        &["day date,\n    note text\n"],
    );
}

#[test]
fn reports_the_severity_of_each_change() {
    let directory = create_migrated_project();
    replace_in_file(
        &directory,
        "sales.sql",
        "amount int, name varchar(9), day date",
        "amount bigint, name varchar(2), n bit",
    );
    replace_in_file(&directory, "sales.sql", "visit (url text)", "shop (id int)");
    assert_eq!(
        list_changes(&directory),
        [
            "review widen-column amount!",
            "safe source-type name",
            "breaking drop-column day",
            "safe add-column n",
            "safe add-table dbo.shop",
            "review drop-table dbo.visit"
        ]
    );
    assert_snapshot(
        "check_markdown",
        &run_expecting_drift(&directory, "check --format markdown"),
    );
    directory
        .run_command_line("migrate --name Week-19")
        .expect_success();
    assert_snapshot(
        "migration_postgres",
        &directory.read_file("out/migrations/V0002__week_19.sql"),
    );
}

#[test]
fn a_narrower_type_does_not_alter_the_table() {
    let directory = create_migrated_project();
    replace_in_file(&directory, "sales.sql", "amount int", "amount smallint");
    assert_eq!(list_changes(&directory), ["safe source-type amount"]);
    directory.run_command_line("migrate").expect_success();
    assert_contains_all(
        &directory.read_file("out/schema/dbo/deal.sql"),
        &["amount integer"],
    );
    let migrations = directory.list_files("out/migrations").into_iter().skip(1);
    assert!(
        migrations
            .map(|name| directory.read_file(&format!("out/migrations/{name}")))
            .all(|sql| !sql.contains("deal_hist"))
    );
}

#[test]
fn a_likely_rename_suggests_two_settings_that_each_resolve_it() {
    for (setting, change) in [
        ("renamed_from: amount", "breaking rename-column total"),
        ("new: true", "safe add-column total"),
    ] {
        let directory = create_migrated_project();
        replace_in_file(&directory, "sales.sql", "amount", "total");
        assert_contains_all(
            &run_failing_migrate(&directory),
            &["likely-rename", &format!("total: {{ {setting} }}")],
        );
        let yaml =
            format!("out: out\ntables: {{dbo.deal: {{columns: {{total: {{ {setting} }}}}}}}}");
        replace_in_file(&directory, "lastrow.yaml", "out: out", &yaml);
        assert!(list_changes(&directory).contains(&change.to_owned()));
        directory.run_command_line("migrate").expect_success();
        directory.run_command_line("check").expect_success();
    }
}

#[test]
fn a_renamed_table_can_be_declared_by_a_flag() {
    let directory = create_migrated_project();
    replace_in_file(&directory, "sales.sql", "deal", "offer");
    assert_contains_all(
        &run_failing_migrate(&directory),
        &["table dbo.deal was removed and new table dbo.offer shares"],
    );
    assert_contains_all(
        &directory
            .run_command_line("migrate --renamed-table deal=offer")
            .expect_success(),
        &["with its history"],
    );
    directory.run_command_line("check").expect_success();
    assert!(!directory.get_path("out/schema/dbo/deal.sql").exists());
}

#[test]
fn a_changed_key_or_incompatible_type_suggests_a_setting() {
    let directory = create_migrated_project();
    replace_in_file(
        &directory,
        "sales.sql",
        "id int PRIMARY KEY, amount int",
        "id int, amount int PRIMARY KEY",
    );
    assert_contains_all(
        &run_failing_migrate(&directory),
        &["changed-key", "key: [amount]", "key: [id]"],
    );
    let directory = create_migrated_project();
    replace_in_file(&directory, "sales.sql", "day date", "day int");
    assert_contains_all(
        &run_failing_migrate(&directory),
        &["changed-type", "new: true", "type: text"],
    );
}

#[test]
fn a_mass_drop_requires_accept_drops() {
    let directory = create_migrated_project();
    fs::write(
        directory.get_path("sales.sql"),
        SHOP.lines().next().unwrap(),
    )
    .unwrap();
    assert_contains_all(
        &run_failing_migrate(&directory),
        &["mass-drop", "2 of its 3 tables", "--accept-drops"],
    );
    assert_contains_all(
        &directory
            .run_command_line("migrate --accept-drops")
            .expect_success(),
        &["its history stays in dbo.city_hist"],
    );
    fs::write(directory.get_path("sales.sql"), "").unwrap();
    assert_contains_all(&run_failing_migrate(&directory), &["no-tables"]);
}

#[test]
fn a_conflicting_name_does_not_rename_existing_objects() {
    let directory = create_migrated_project();
    let before = directory.read_file("out/schema/dbo/deal.sql");
    replace_in_file(
        &directory,
        "sales.sql",
        "CREATE TABLE city",
        "CREATE TABLE deal_hist (x bit);\nCREATE TABLE [DEAL] (y bit);\nCREATE TABLE city",
    );
    directory.run_command_line("migrate").expect_success();
    assert_eq!(directory.read_file("out/schema/dbo/deal.sql"), before);
}

#[test]
fn a_changed_template_creates_a_migration() {
    let template = "{% include \"builtin/latest_view.sql\" %}\n\nGRANT SELECT ON {{ table.latest }} TO analysts;";
    let directory = create_migrated_project().with_file("own/latest_view.sql", template);
    directory
        .run_command_line("migrate --templates own --name grants")
        .expect_success();
    assert_contains_all(
        &directory.read_file("out/migrations/V0002__grants.sql"),
        &["GRANT SELECT ON dbo.city TO"],
    );
}

#[test]
fn escapes_flyway_placeholders_in_comments() {
    let sql = "CREATE TABLE `t` (`a` int COMMENT 'costs ${price}');";
    for target in lastrow::Target::list_built_in_names() {
        let directory = TestDirectory::with_example_schema().with_file("t.sql", sql);
        directory
            .run_command_line(&format!("migrate t.sql --target {target} --out out"))
            .expect_success();
        let migration = directory.read_file(INITIAL_MIGRATION_PATH);
        assert!(
            migration.contains("price}") && !migration.contains("${"),
            "{migration}"
        );
    }
}

#[test]
fn check_detects_edited_and_missing_files() {
    let directory = create_migrated_project();
    let before = read_output_files(&directory);
    replace_in_file(
        &directory,
        "out/schema/dbo/deal.sql",
        "amount integer",
        "amount bigint",
    );
    fs::remove_file(directory.get_path("out/schema/dbo/city.sql")).unwrap();
    assert_contains_all(
        &run_expecting_drift(&directory, "check"),
        &["deal.sql has been edited", "city.sql is missing"],
    );
    directory.run_command_line("migrate").expect_success();
    assert_eq!(read_output_files(&directory), before);

    replace_in_file(
        &directory,
        INITIAL_MIGRATION_PATH,
        "amount integer",
        "amount bigint",
    );
    assert_contains_all(
        &run_expecting_drift(&directory, "check"),
        &["edited-migration"],
    );
    assert_contains_all(
        &run_failing_migrate(&directory),
        &["V0001__initial.sql has been edited"],
    );
}

#[test]
fn check_detects_duplicate_migration_numbers() {
    let (ours, theirs) = (create_migrated_project(), create_migrated_project());
    for (directory, name) in [(&ours, "a"), (&theirs, "b")] {
        replace_in_file(
            directory,
            "sales.sql",
            "url text",
            &format!("url text, {name} int"),
        );
        directory
            .run_command_line(&format!("migrate --name {name}"))
            .expect_success();
    }
    let sql = theirs.read_file("out/migrations/V0002__b.sql");
    let merged = ours.with_file("out/migrations/V0002__b.sql", sql);
    assert_contains_all(
        &run_expecting_drift(&merged, "check"),
        &["have the same number"],
    );
    fs::rename(
        merged.get_path("out/migrations/V0002__b.sql"),
        merged.get_path("out/migrations/V0003__b.sql"),
    )
    .unwrap();
    assert_contains_all(
        &run_expecting_drift(&merged, "check"),
        &["V0003__b.sql does not follow"],
    );
}

#[test]
fn a_user_written_migration_keeps_its_number() {
    let directory = create_migrated_project().with_file(
        "out/migrations/V0002__grants.sql",
        "GRANT USAGE ON SCHEMA dbo TO PUBLIC;",
    );
    directory.run_command_line("check").expect_success();
    replace_in_file(&directory, "sales.sql", "url text", "url text, a int");
    assert_contains_all(
        &directory.run_command_line("migrate").expect_success(),
        &["V0003__"],
    );
}

#[test]
fn reports_an_invalid_lock_file_with_its_line_number() {
    for (old, new, error) in [
        (
            "\"format\":1",
            "\"format\":2",
            "lastrow.lock:1: the lock file has format version 2, expected 1",
        ),
        (
            "\n\n",
            "\n<<<<<<< HEAD\n",
            "lastrow.lock:2: the lock file has merge conflict markers",
        ),
        ("{\"end\":true}", "", "is missing from its last line"),
        (
            "\"slot\":1",
            "\"slot\":one",
            "lastrow.lock:4: the lock file is corrupt",
        ),
        ("\"slot\":1", "\"slot\":70", "has invalid `slot` values"),
        ("integer", "bigint", "lock-mismatch"),
        ("postgres", "hive", "is for engine hive"),
    ] {
        let directory = create_migrated_project();
        replace_in_file(&directory, LOCK_PATH, old, new);
        assert_contains_all(&run_failing_migrate(&directory), &[error]);
    }
}

#[test]
fn check_ignores_crlf_line_endings() {
    let directory = create_migrated_project();
    for (path, text) in read_output_files(&directory) {
        fs::write(
            directory.get_path(&format!("out/{path}")),
            text.replace('\n', "\r\n"),
        )
        .unwrap();
    }
    directory.run_command_line("check").expect_success();
}

#[test]
fn check_ignores_metadata_that_only_a_server_provides() {
    let directory = TestDirectory::with_sqlserver_script(
        "CREATE TABLE deal (id int PRIMARY KEY, twice AS id * 2)",
        "out: out",
    );
    let mut live: serde_json::Value = serde_json::from_str(
        &directory
            .run_command_line("inspect --format json")
            .expect_success(),
    )
    .unwrap();
    live["tables"][0]["database"] = "Shop".into();
    live["tables"][0]["columns"][1]["type"] = "int".into();
    let directory = directory.with_file("live.json", live.to_string());
    directory.run_command_line("migrate").expect_success();
    directory
        .run_command_line("check live.json")
        .expect_success();
    fs::remove_dir_all(directory.get_path("out")).unwrap();
    directory
        .run_command_line("migrate live.json")
        .expect_success();
    directory.run_command_line("check").expect_success();
}

#[test]
fn the_next_run_completes_an_interrupted_run() {
    let directory = create_migrated_project();
    let before = read_output_files(&directory);
    replace_in_file(&directory, "sales.sql", "url text", "url text, a int");
    directory.run_command_line("migrate").expect_success();
    let after = read_output_files(&directory);
    // Files are written in this order: the migration, the lock file, then all others.
    for unwritten in [
        &["lastrow.lock", "schema/dbo/visit.sql"][..],
        &["schema/dbo/visit.sql"],
    ] {
        for path in unwritten {
            fs::write(directory.get_path(&format!("out/{path}")), &before[*path]).unwrap();
        }
        run_expecting_drift(&directory, "check");
        directory.run_command_line("migrate").expect_success();
        assert_eq!(read_output_files(&directory), after);
    }
}

#[test]
fn concurrent_runs_write_one_migration() {
    let directory = TestDirectory::with_sqlserver_script(SHOP, "out: out");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let finished = directory.run_command_line("migrate");
                let lost_race = finished
                    .stderr
                    .contains("a concurrent lastrow process created");
                assert!(
                    finished.exit_code == Some(0) || lost_race,
                    "{}",
                    finished.stderr
                );
            });
        }
    });
    assert_eq!(
        read_output_files(&directory),
        read_output_files(&create_migrated_project())
    );
}

/// The fixture tests backward compatibility, so never regenerate it. For a new format, add another directory.
#[test]
fn migrates_a_project_of_format_1() {
    let mut directory = TestDirectory::with_example_schema();
    let fixture_directory = get_repository_path("tests/cli/format-1");
    for file in walkdir::WalkDir::new(&fixture_directory)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let name = file
            .path()
            .strip_prefix(&fixture_directory)
            .unwrap()
            .to_str()
            .unwrap();
        directory = directory.with_file(name, fs::read(file.path()).unwrap());
    }
    let read_schema = || {
        directory.read_file("out/schema/dbo/deal.sql")
            + &directory.read_file("out/schema/dbo/visit.sql")
    };
    let stored_schema = read_schema();
    replace_in_file(
        &directory,
        "shop.json",
        "\"name\": \"url\"",
        "\"name\": \"address\"",
    );
    let report = run_expecting_drift(&directory, "check --not-renamed");
    assert_contains_all(
        &report,
        &[
            "dbo.visit.url leaves the views",
            "dbo.visit.address is added",
            "V0004__",
        ],
    );
    assert!(
        !report.contains("dbo.deal.") && !report.contains("problem"),
        "{report}"
    );
    directory
        .run_command_line("migrate --not-renamed")
        .expect_success();
    directory.run_command_line("check").expect_success();
    assert_contains_all(
        &read_schema(),
        &["total bigint", "name_dropped text", "name integer"],
    );
    // The snapshot shows every change that an upgrade makes to the SQL of a stored project.
    assert_snapshot(
        "format_1_upgrade",
        &format!("{report}\n{}", format_diff(&stored_schema, &read_schema())),
    );
}

#[test]
fn a_key_on_a_new_column_needs_the_old_key_or_a_new_history() {
    let directory = create_migrated_project();
    replace_in_file(
        &directory,
        "sales.sql",
        "code char(3) PRIMARY KEY",
        "code char(3), id int PRIMARY KEY",
    );
    let expected_fragments = [
        "is NULL in existing rows",
        "key: [code]",
        "new_history: city_2",
    ];
    assert_contains_all(&run_failing_migrate(&directory), &expected_fragments);
    let settings = directory.read_file("lastrow.yaml");
    let set_rules = |rules: &str| {
        let yaml = format!("{settings}\ntables: {{ city: {{ {rules} }} }}");
        fs::write(directory.get_path("lastrow.yaml"), yaml).unwrap();
    };
    set_rules("key: id");
    assert_contains_all(&run_failing_migrate(&directory), &expected_fragments);
    set_rules("new_history: city_2");
    assert_contains_all(
        &directory.run_command_line("migrate").expect_success(),
        &[
            "is new, as dbo.city_2_hist",
            "dbo.city stays, but gets no more rows",
        ],
    );
    directory.run_command_line("check").expect_success();
}

#[test]
fn a_key_can_be_extended_with_a_new_column() {
    let directory = create_migrated_project();
    replace_in_file(
        &directory,
        "sales.sql",
        "code char(3) PRIMARY KEY",
        "code char(3), zone int, PRIMARY KEY (zone, code)",
    );
    directory
        .run_command_line("migrate --key city=zone,code")
        .expect_success();
}

#[test]
fn rejects_changing_an_order_column_to_text() {
    let directory = TestDirectory::with_sqlserver_script(
        SHOP,
        "out: out\ntables: { deal: { order_by: amount } }",
    );
    directory.run_command_line("migrate").expect_success();
    replace_in_file(&directory, "sales.sql", "amount int", "amount varchar(20)");
    assert_contains_all(
        &run_failing_migrate(&directory),
        &["changed-type", "would change the sort order", "new: true"],
    );
}

#[test]
fn a_type_override_keeps_a_timestamp_column_that_gains_an_offset() {
    let directory = TestDirectory::with_sqlserver_script(
        "CREATE TABLE t (id int PRIMARY KEY, at datetime2(3));",
        "out: out",
    );
    directory.run_command_line("migrate").expect_success();
    replace_in_file(&directory, "sales.sql", "datetime2", "datetimeoffset");
    assert_contains_all(&run_failing_migrate(&directory), &["{ type: timestamp }"]);
    replace_in_file(
        &directory,
        "lastrow.yaml",
        "out: out",
        "out: out\ntables: { t: { columns: { at: { type: timestamp } } } }",
    );
    assert_contains_all(
        &directory.run_command_line("migrate").expect_success(),
        &["stays timestamp"],
    );
}
