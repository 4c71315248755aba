//! Script directories: SSDT projects, migrations and includes.

use lastrow::catalog::SourceKind::{self, MySql, SqlServer};
use lastrow::source::ddl::ScriptOptions;
use tempfile::TempDir;

use crate::scripts::{build_options, describe_result, read_path};

fn create_directory(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, sql) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, sql).unwrap();
    }
    directory
}

fn read_directory(kind: SourceKind, files: &[(&str, &str)]) -> String {
    describe_result(read_path(
        create_directory(files).path(),
        &build_options(kind),
    ))
}

#[test]
fn project_result_is_independent_of_file_order() {
    let mut scripts = [
        "CREATE TABLE s.t (a Code, b int)",
        "CREATE TYPE Code FROM char(2) NOT NULL",
        "ALTER TABLE s.t ADD CONSTRAINT k PRIMARY KEY (b)",
        "CREATE UNIQUE INDEX i ON s.t (a)",
        "EXEC sp_addextendedproperty 'MS_Description', 'Rows', 'SCHEMA', 's', 'TABLE', 't'",
    ];
    for _ in 0..scripts.len() {
        scripts.rotate_left(1);
        let names = ["a.sql", "b/c.sql", "d e.SQL", "f.sql", "g.sql"];
        let actual = read_directory(SqlServer, &Vec::from_iter(names.into_iter().zip(scripts)));
        assert_eq!(
            actual,
            "s.t(a char(2)!, b int!) key(b) unique(a) \"Rows\"\n"
        );
    }
}

#[test]
fn excludes_build_output_and_pre_deployment_scripts() {
    let ignored_sql = "CREATE TABLE stray (a int)";
    let files = [
        ("bin/Debug/Create.sql", ignored_sql),
        ("obj/Model.sql", ignored_sql),
        (".vs/query.sql", ignored_sql),
        ("notes.txt", ignored_sql),
        ("Script.PreDeployment.sql", ignored_sql),
        ("Script.PostDeployment.sql", "DROP TABLE scratch"),
        ("Tables/Drill_Down.sql", "CREATE TABLE Drill_Down (a int)"),
        ("Tables/scratch.sql", "CREATE TABLE scratch (a int)"),
    ];
    assert_eq!(read_directory(SqlServer, &files), "dbo.Drill_Down(a int)\n");
}

#[test]
fn tables_and_schemas_named_like_ignored_paths_are_read() {
    let files = [
        ("obj/Tables/a.sql", "CREATE TABLE obj.a (a int)"),
        ("dbo/Tables/Down.sql", "CREATE TABLE Down (a int)"),
        ("dbo/Tables/dbo.Undo.sql", "CREATE TABLE Undo (a int)"),
        ("dbo.Revert.Table.sql", "CREATE TABLE [Revert] (a int)"),
        ("dbo/Tables/2_a.down.sql", "CREATE TABLE stray (a int)"),
    ];
    let expected = "dbo.Down(a int)\ndbo.Revert(a int)\ndbo.Undo(a int)\nobj.a(a int)\n";
    assert_eq!(read_directory(SqlServer, &files), expected);
}

#[test]
fn an_included_script_shares_the_sql_mode() {
    let files = [
        (
            "main.sql",
            "source mode.inc\nCREATE TABLE a (v real);\nsource table.inc\n",
        ),
        ("mode.inc", "SET sql_mode = 'ANSI';"),
        ("table.inc", "CREATE TABLE b (v real);"),
        ("next.sql", "CREATE TABLE c (v real);"),
    ];
    assert_eq!(
        read_directory(MySql, &files),
        "a(v float)\nb(v float)\nc(v double)\n"
    );
}

#[test]
fn replays_migrations_in_order_and_skips_undo_scripts() {
    let forward_name_sets = [
        [
            "V1__a.sql",
            "V1_1__b.sql",
            "z/V2__c_down.sql",
            "V10__d.sql",
            "R__e.sql",
        ],
        [
            "1_a.up.sql",
            "1_1_b.sql",
            "2.do.c.sql",
            "010_d.sql",
            "11/up.sql",
        ],
        [
            "v1.9/a.sql",
            "v1.10/a.sql",
            "v1.10/b2.sql",
            "v1.10/B10.sql",
            "v2.sql",
        ],
    ];
    let undo_names = [
        "U2__c.sql",
        "1_a.down.sql",
        "2.undo.c.sql",
        "11/down.sql",
        "revert/a.sql",
    ];
    let steps = [
        "CREATE TABLE t (a int);",
        "ALTER TABLE t CHANGE a b int;",
        "ALTER TABLE t CHANGE b c int;",
        "ALTER TABLE t CHANGE c d int;",
        "ALTER TABLE t CHANGE d e int;",
    ];
    for names in forward_name_sets {
        let undo_files = undo_names.map(|name| (name, "CREATE TABLE undone (a int);"));
        let files = Vec::from_iter(names.into_iter().zip(steps).chain(undo_files));
        assert_eq!(read_directory(MySql, &files), "t(e int)\n", "{names:?}");
    }
}

#[test]
fn undo_suffix_requires_a_matching_forward_migration() {
    let undo = "DROP TABLE t;";
    let files = [
        ("001_create.sql", "CREATE TABLE t (a int);"),
        ("1-remove-down.sql", undo),
        ("002_scale_down.sql", "ALTER TABLE t ADD b int;"),
        ("002_scale_down_rollback.sql", undo),
        ("003_1_add_drill_down.sql", "ALTER TABLE t ADD c int;"),
        ("003_2_more_up.sql", "ALTER TABLE t ADD d int;"),
        ("back/003_2_more_down.sql", undo),
        ("004/001_count_down.sql", "ALTER TABLE t ADD e int;"),
    ];
    let actual = read_directory(MySql, &files);
    assert_eq!(actual, "t(a int, b int, c int, d int, e int)\n");
}

#[test]
fn flyway_starts_at_its_latest_baseline() {
    let files = [
        ("B1__old.sql", "CREATE TABLE old (a int);"),
        ("V1__a.sql", "CREATE TABLE t (a int);"),
        ("V2.0__b.sql", "ALTER TABLE t ADD b int;"),
        ("z/B2__base.sql", "CREATE TABLE t (a int, b int);"),
        ("V2_1__c.sql", "ALTER TABLE t ADD c int;"),
    ];
    assert_eq!(read_directory(MySql, &files), "t(a int, b int, c int)\n");
}

#[test]
fn placeholder_is_substituted_or_reported_as_undefined() {
    for (kind, name, expected) in [
        (MySql, "${my.env}.t", "x.t(a int)\n"),
        (MySql, "t_${my.env}", "t_x(a int)\n"),
        (MySql, "`${my.env}`.t", "x.t(a int)\n"),
        (SqlServer, "${my.env}.t", "x.t(a int)\n"),
        (SqlServer, "t_${my.env}", "dbo.t_x(a int)\n"),
        (SqlServer, "[${my.env}].t", "x.t(a int)\n"),
    ] {
        let project = create_directory(&[("V1__a.sql", &format!("CREATE TABLE {name} (a int);"))]);
        let mut options = build_options(kind);
        let error = read_path(project.path(), &options).map_or_else(
            |error| error,
            |read_result| read_result.unreadable[0].1.clone(),
        );
        assert_eq!(error.code(), "undefined-variable", "{name}");
        assert!(error.hint().unwrap().contains("--var my.env="), "{error}");
        options.variables = vec![("my.env".to_owned(), "x".to_owned())];
        assert_eq!(
            describe_result(read_path(project.path(), &options)),
            expected
        );
    }
}

#[test]
fn noexec_and_transactions_end_with_their_script() {
    let files = [
        ("1.sql", "BEGIN TRAN CREATE TABLE t (a int) SET NOEXEC ON"),
        ("2.sql", "ROLLBACK ALTER TABLE t ADD b int"),
    ];
    assert_eq!(read_directory(SqlServer, &files), "dbo.t(a int, b int)\n");
}

#[test]
fn unqualified_name_matches_table_from_another_script() {
    let files = [
        ("1.sql", "CREATE TABLE shop.t (a int);"),
        ("2.sql", "ALTER TABLE t ADD b int;"),
    ];
    assert_eq!(read_directory(MySql, &files), "shop.t(a int, b int)\n");
}

#[test]
fn reads_includes_and_option_variables_override_setvar() {
    let main = ":setvar S script\n:setvar T a\n:r .\\parts\\table.sql\n:setvar T b\n:r \"parts/table.sql\"";
    let table = "CREATE TABLE $(S).$(T) (x int)";
    let project = create_directory(&[("main.sql", main), ("parts/table.sql", table)]);
    let options = ScriptOptions {
        variables: vec![("s".to_owned(), "given".to_owned())],
        ..build_options(SqlServer)
    };
    for path in [project.path(), &project.path().join("main.sql")] {
        let actual = describe_result(read_path(path, &options));
        assert_eq!(actual, "given.a(x int)\ngiven.b(x int)\n");
    }
}

#[test]
fn a_file_that_is_listed_and_included_is_read_once() {
    let files = [
        ("1.sql", "CREATE TABLE t (a int);"),
        ("2.sql", "ALTER TABLE t ADD b int;"),
        ("3.sql", "source 2.sql ;\n\\. 4.sql\nALTER TABLE t DROP c;"),
        ("4.sql", "ALTER TABLE t ADD c int, DROP a;"),
    ];
    assert_eq!(read_directory(MySql, &files), "t(b int)\n");
}

#[test]
fn rejects_include_cycle() {
    let files = [("a.sql", "source b.inc"), ("b.inc", "source b.inc")];
    assert_eq!(
        read_directory(MySql, &files),
        "error: script-limit on line 1\n"
    );
}

#[test]
fn error_names_missing_file_or_empty_directory() {
    let empty = create_directory(&[]);
    for path in [empty.path(), &empty.path().join("absent.sql")] {
        let error = read_path(path, &ScriptOptions::default()).unwrap_err();
        assert_eq!(error.code(), "io");
        assert!(error.message().contains(path.to_str().unwrap()), "{error}");
    }
}
