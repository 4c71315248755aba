//! Template overrides with `--templates`, and the command `lastrow template`.

use lastrow::{Config, Project};

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;

fn create_project_with_override(name: &str, text: &str) -> TestDirectory {
    TestDirectory::with_example_project("templates: mine").with_file(&format!("mine/{name}"), text)
}

#[test]
fn an_override_can_include_the_built_in_template() {
    let text = "{% include \"builtin/latest_view.sql\" %}\r\n\r\n{{ grant(to=\"Read Only\") }}\r\n";
    let directory = create_project_with_override("latest_view.sql", text).with_file(
        "mine/parts/grant.sql",
        "GRANT SELECT ON {{ table.latest }} TO {{ to | identifier }};",
    );
    let output = directory.run_command_line("generate").expect_success();
    assert_contains_all(
        &output,
        &[
            "CREATE OR REPLACE VIEW sales.\"order\"",
            "\nGRANT SELECT ON sales.\"order\" TO \"Read Only\";",
        ],
    );
    assert!(!output.contains('\r'));
}

#[test]
fn an_override_in_a_directory_applies_only_to_targets_that_search_it() {
    let directory = create_project_with_override("hive/parts/storage_clause.sql", "STORED AS AVRO");
    assert_contains_all(
        &directory
            .run_command_line("generate -t hive")
            .expect_success(),
        &["STORED AS AVRO"],
    );
    assert!(
        !directory
            .run_command_line("generate")
            .expect_success()
            .contains("AVRO")
    );
}

#[test]
fn reports_invalid_templates_with_their_location() {
    for (name, text, expected) in [
        (
            "table_end.sql",
            "\n{{ table.source }}",
            &["table_end.sql:2", "`literal`"][..],
        ),
        (
            "table_end.sql",
            "{{ table.nope }}",
            &["mine/table_end.sql:1", "undefined", "table.nope"],
        ),
        (
            "table_end.sql",
            "{{ nope | literal }}",
            &["undefined", "nope"],
        ),
        ("table_end.sql", "{{ nope | sql }}", &["undefined", "nope"]),
        (
            "table_end.sql",
            "{{ is_live(row=nope) }}",
            &["undefined", "row"],
        ),
        ("table_end.sql", "{{ no_such() }}", &["no_such"]),
        (
            "table_end.sql",
            "\n\n{{ is_live(rwo=row) }}",
            &[
                "mine/table_end.sql:3",
                "part `is_live` has no parameter `rwo`",
                "is_live(row=row)",
            ],
        ),
        (
            "table_end.sql",
            "{{ regex_match(text=row) }}",
            &["part `regex_match` requires the argument `pattern`"],
        ),
        (
            "table_end.sql",
            "{{ is_live(row) }}",
            &["part `is_live` got a positional argument"],
        ),
        (
            "table_end.sql",
            "{{ table.key | listed(indnet=2) }}",
            &["`indnet`", "indent or key_row"],
        ),
        (
            "table_end.sql",
            "{{ row | indent(99999999999) }}",
            &["99999999999", "at most"],
        ),
        (
            "parts.jinja",
            "{# A. #}\n\n{% macro is_live(row=row) %}\ntrue\n{{ nope }}\n{% endmacro %}",
            &["mine/parts.jinja:5", "nope"],
        ),
        (
            "parts.jinja",
            "\nSELECT 1",
            &["mine/parts.jinja:2", "`SELECT 1` outside a part"],
        ),
        (
            "parts.jinja",
            "{% import 'a' as a %}",
            &["mine/parts.jinja:1", "outside a part"],
        ),
        (
            "parts.jinja",
            "{% macro is_live() %}",
            &["`is_live` has no `{% endmacro %}`"],
        ),
        (
            "parts.jinja",
            "{% macro is_live %}{% endmacro %}",
            &["expected `name(parameters)`"],
        ),
        (
            "parts.jinja",
            "{% macro is_live(a=b) %}{% endmacro %}",
            &["`a` has the default `b`"],
        ),
        (
            "parts.jinja",
            "{% macro is_live() %}{% endmacro %}\n{% macro is_live() %}{% endmacro %}",
            &["mine/parts.jinja:2", "defined twice"],
        ),
        (
            "parts.jinja",
            "{% macro is_lvie() %}{% endmacro %}",
            &["part `is_lvie`", "overrides no template"],
        ),
        (
            "parts/is_lvie.sql",
            "{% include 'builtin/parts/is_lvie.sql' %}",
            &["overrides no template"],
        ),
        (
            "hvie/parts/storage_clause.sql",
            "{{ storage_clause() }}",
            &["`hvie`", "hive"],
        ),
        ("jobs/psq/target.sh", "", &["`jobs/psq`"]),
        ("part/is_live.sql", "", &["`part`"]),
        ("latest_view.sql.j2", "", &["rename it to latest_view.sql"]),
        (
            "parts/convert_to_instant.sql",
            "{% extends 'shared/parts/convert_to_instant.sql' %}{% block nwo %}now(){% endblock %}",
            &["block `nwo`"],
        ),
        (
            "parts/is_live.sql",
            "{% if %}",
            &["mine/parts/is_live.sql:1", "syntax"],
        ),
        ("parts/is_live.sql", "{{ is_live() }}", &["calls itself"]),
        (
            "table_end.sql",
            "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
            &["fuel"],
        ),
        (
            "latest.sql",
            "",
            &[
                "mine/latest.sql overrides no template",
                "lastrow template list",
            ],
        ),
    ] {
        assert_contains_all(
            &create_project_with_override(name, text)
                .run_command_line("generate --include Order")
                .expect_failure(),
            expected,
        );
    }
}

#[test]
fn finds_a_new_part_in_a_target_directory() {
    let directory =
        create_project_with_override("postgres/table_end.sql", "COMMIT; {{ vacuum_history() }}")
            .with_file(
                "mine/postgres/parts/vacuum_history.sql",
                "VACUUM {{ table.history }};",
            );
    assert_contains_all(
        &directory.run_command_line("generate").expect_success(),
        &["COMMIT; VACUUM sales.order_hist;"],
    );
}

#[test]
fn concatenates_names_without_quotes() {
    let template =
        "{{ ('/' ~ table.history.name ~ ' ' ~ table.history ~ ' ' ~ table.key[0]) | literal }}";
    let output = create_project_with_override("table_end.sql", template)
        .run_command_line("generate --include Order")
        .expect_success();
    assert_contains_all(&output, &["'/order_hist sales.order_hist orderid'"]);
}

/// Returns a project with the tables `a` and `b`, whose first migration is written.
fn create_project_with_location(target: &str, yaml: &str, location: &str) -> TestDirectory {
    let template = format!("USING PARQUET LOCATION {{{{ ({location}) | literal }}}}");
    TestDirectory::with_example_schema()
        .with_file(
            "t.sql",
            "CREATE TABLE a (id int PRIMARY KEY, v int); CREATE TABLE b (id int PRIMARY KEY);",
        )
        .with_file("mine/parts/storage_clause.sql", template)
        .with_file(
            "lastrow.yaml",
            format!("source: t.sql\nfrom: mysql\nout: out\ntarget: {target}\n{yaml}"),
        )
}

fn widen_column(directory: TestDirectory) -> TestDirectory {
    let script = directory
        .read_file("t.sql")
        .replace("v int", "v decimal(20,0)");
    directory.with_file("t.sql", script)
}

#[test]
fn a_storage_clause_receives_the_created_table_and_its_role() {
    let location = "'/' ~ created.role ~ '/' ~ created.name.name";
    let directory = create_project_with_location("spark", "templates: mine", location);
    directory.run_command_line("migrate").expect_success();
    let directory = widen_column(directory);
    directory
        .run_command_line("migrate --name widen")
        .expect_success();
    assert_contains_all(
        &directory.read_file("out/migrations/V0002__widen.sql"),
        &[
            "'/history/a_hist'",
            "'/backup/a_hist_before_v2'",
            "'/metadata/lastrow_migrations'",
        ],
    );
}

#[test]
fn rejects_tables_that_share_a_location() {
    let properties = "storage: { properties: { external_location: 's3://x/t' } }";
    for (target, yaml, location) in [
        ("spark", "templates: mine", "'/data'"),
        ("hive", "templates: mine", "'/data/' ~ created.role"),
        (
            "hive",
            "templates: mine",
            "'/a_hist/' ~ created.name.name | replace('a_hist', '')",
        ),
        ("trino", properties, ""),
    ] {
        let directory = create_project_with_location(target, yaml, location);
        for command in ["generate --out -", "migrate"] {
            assert_contains_all(
                &directory.run_command_line(command).expect_failure(),
                &["shared-location"],
            );
        }
        assert!(!directory.get_path("out/lastrow.lock").exists());
    }
}

#[test]
fn a_migration_that_would_reuse_a_location_is_rejected() {
    let by_view = "'/' ~ (table.latest.name if table is defined else created.name.name)";
    let by_role =
        "'/' ~ created.role ~ (table.latest.name if table is defined else created.name.name)";
    for location in [by_view, by_role] {
        let directory = create_project_with_location("spark", "templates: mine", location);
        directory.run_command_line("migrate").expect_success();
        let error = widen_column(directory)
            .run_command_line("migrate")
            .expect_failure();
        assert_contains_all(
            &error,
            &["shared-location", "a_hist_before_v2", "created.name"],
        );
    }
    let yaml = "tables:\n  a:\n    storage: { properties: { external_location: /a } }\n";
    for rule in ["name: c", "new_history: c"] {
        let directory = create_project_with_location("trino", yaml, "");
        directory.run_command_line("migrate").expect_success();
        let config = format!("{}    {rule}\n", directory.read_file("lastrow.yaml"));
        let error = directory
            .with_file("lastrow.yaml", config)
            .run_command_line("migrate")
            .expect_failure();
        assert_contains_all(&error, &["shared-location", "a_hist", "c_hist"]);
    }
}

#[test]
fn properties_keep_their_yaml_types() {
    let properties = r#"storage: { properties: { a: [x, "it's"], b: "ARRAY['day(c)', 'd']", c: 2, d: 0.5, e: true, f: "0" } }"#;
    let directory = create_project_with_location("trino", properties, "");
    assert_contains_all(
        &directory
            .run_command_line("generate --out -")
            .expect_success(),
        &["a = ARRAY['x', 'it''s'], b = ARRAY['day(c)', 'd'], c = 2, d = 0.5, e = true, f = '0')"],
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --out - -t spark")
            .expect_success(),
        &["'b'='day(c),d', 'c'='2'"],
    );
    directory.run_command_line("migrate").expect_success();
    directory.run_command_line("check").expect_success();
}

#[test]
fn names_with_the_internal_prefix_are_reserved_unless_locked() {
    let script = "CREATE TABLE lastrow_rows (id int PRIMARY KEY); CREATE TABLE LASTROW_verdict (id int PRIMARY KEY);";
    let directory = create_project_with_location("duckdb", "", "").with_file("t.sql", script);
    assert_contains_all(
        &directory
            .run_command_line("generate --out -")
            .expect_success(),
        &[
            "VIEW main.source_lastrow_rows AS",
            "VIEW main.source_lastrow_verdict AS",
        ],
    );
    directory.run_command_line("migrate").expect_success();
    let lock = directory
        .read_file("out/lastrow.lock")
        .replace("source_lastrow", "lastrow");
    std::fs::remove_dir_all(directory.get_path("out/migrations")).unwrap();
    let directory = directory.with_file("out/lastrow.lock", lock);
    assert_contains_all(
        &directory
            .run_command_line("generate --out -")
            .expect_success(),
        &["VIEW main.lastrow_rows AS"],
    );
}

#[test]
fn locates_an_error_in_a_built_in_part_file() {
    let error = create_project_with_override("table_end.sql", "{{ is_live(row=nope) }}")
        .run_command_line("generate")
        .expect_failure();
    let (_, rest) = error
        .split_once("built-in template parts/views.jinja:")
        .expect(&error);
    let line_number = rest
        .split(|character: char| !character.is_ascii_digit())
        .next();
    let line_index = line_number.unwrap().parse::<usize>().unwrap() - 1;
    let line = include_str!("../../templates/parts/views.jinja")
        .lines()
        .nth(line_index);
    assert_contains_all(line.unwrap(), &["NOT {{ row }}.delete_flag"]);
}

#[test]
fn a_part_file_overrides_parts_and_defines_new_ones() {
    let parts = "{% macro is_live(row=row) %}{{ call_function() }} OR {{ call_function(name=\"g\", number=2) }}{% endmacro %}\n\
        {% macro call_function(name=\"f\", number=1) %}{{ name | identifier }}({{ number }}){% endmacro %}\n";
    let directory = create_project_with_override("postgres/parts.jinja", parts);
    assert_contains_all(
        &directory.run_command_line("generate").expect_success(),
        &["WHERE f(1) OR g(2);"],
    );
    let directory = directory.with_file("mine/postgres/parts/is_live.sql", "true");
    assert_contains_all(
        &directory.run_command_line("generate").expect_failure(),
        &["both", "parts.jinja", "parts/is_live.sql"],
    );
}

#[test]
fn a_plain_override_of_a_part_receives_defaults_and_extra_arguments() {
    let directory = create_project_with_override(
        "table_end.sql",
        "{{ partition_by_key(order=row, extra=7) }}",
    )
    .with_file(
        "mine/parts/partition_by_key.sql",
        "{% if frame is none %}SELECT {{ extra }};{% endif %}",
    );
    assert_contains_all(
        &directory
            .run_command_line("generate --include Order")
            .expect_success(),
        &["SELECT 7;"],
    );
}

#[test]
fn lists_the_file_that_each_name_resolves_to() {
    let directory = create_project_with_override("parts/is_live.sql", "true");
    let find_line = |flags: &str, name: &str| {
        let list = directory
            .run_command_line(&format!("template list {flags}"))
            .expect_success();
        let line = list.lines().find(|line| line.starts_with(name));
        line.map(|line| Vec::from_iter(line.split_whitespace()).join(" "))
    };
    for (flags, name, expected) in [
        (
            "-t hive",
            "is_live(",
            "is_live(row=row) mine/parts/is_live.sql:1",
        ),
        (
            "-t hive",
            "latest_view.sql",
            "built-in template latest_view.sql:1",
        ),
        (
            "-t spark",
            "regex_match(text, pattern)",
            "built-in template hive/parts.jinja:",
        ),
        (
            "-t postgres",
            "regex_match(",
            "built-in template parts/functions.jinja:",
        ),
        ("-t hive", "load.sh", "built-in template jobs/load.sh:1"),
        (
            "-t hive --via sqoop",
            "load.sh",
            "built-in template jobs/sqoop/load.sh:1",
        ),
        (
            "-t hive --from mysql",
            "source.sh",
            "built-in template jobs/mysql/source.sh:1",
        ),
    ] {
        assert_contains_all(&find_line(flags, name).expect(name), &[expected]);
    }
    assert_eq!(find_line("-t postgres", "format_table_properties"), None);
}

#[test]
fn shows_a_template_with_its_signature_and_override_path() {
    let directory = TestDirectory::with_example_project("");
    let expected = directory
        .run_command_line("generate -t spark")
        .expect_success();
    let text = directory
        .run_command_line("template show storage_clause -t spark")
        .expect_success();
    assert_contains_all(
        &text,
        &[
            "storage_clause(storage, key=none",
            "ends the `CREATE TABLE`",
            "as spark/parts/storage_clause.sql",
        ],
    );
    let directory = directory.with_file(
        "mine/spark/parts/storage_clause.sql",
        text.replace("USING", "using"),
    );
    let actual = directory
        .run_command_line("generate -t spark --templates mine")
        .expect_success();
    assert_eq!(actual, expected.replace("USING", "using"));
    assert_ne!(actual, expected);
    assert_contains_all(
        &directory
            .run_command_line("template show latest")
            .expect_failure(),
        &["`latest`", "latest_view.sql"],
    );
}

/// Returns the files of two migrations and of the jobs, which it writes under `out`.
fn generate_all_files(directory: &TestDirectory, flags: &str) -> Vec<(String, String)> {
    for column_type in ["int", "decimal(20,0)"] {
        let script = format!("CREATE TABLE a (id int PRIMARY KEY, v {column_type}, t datetime);");
        directory.write_file("t.sql", script);
        directory
            .run_command_line(&format!("migrate --out out{flags}"))
            .expect_success();
    }
    directory
        .run_command_line(&format!("jobs --out out{flags}"))
        .expect_success();
    let read_file = |path: String| {
        let content = directory.read_file(&format!("out/{path}"));
        (path, content)
    };
    directory
        .list_files("out")
        .into_iter()
        .map(read_file)
        .collect()
}

#[test]
fn copies_of_all_shown_templates_generate_the_same_files() {
    let feeds = "feeds: { f: { location: /f/, key: id, columns: { id: bigint, v: text } } }";
    for settings in [
        "target: postgres",
        "target: spark",
        "target: hive\nvia: sqoop",
    ] {
        let yaml =
            format!("source: t.sql\nfrom: mysql\nviews: all\norder_by: t\n{feeds}\n{settings}");
        let directory = TestDirectory::new().with_file("lastrow.yaml", yaml);
        let config = Config::load(&directory.get_path("lastrow.yaml")).unwrap();
        let templates = Project::new(config).unwrap().list_templates().unwrap();
        assert!(templates.len() > 150, "{settings}");
        for template in &templates {
            directory.write_file(
                &format!("mine/{}", template.override_path),
                template.format_override(),
            );
        }
        assert_eq!(
            directory
                .run_command_line("template show is_live")
                .expect_success(),
            directory.read_file("mine/parts/is_live.sql")
        );
        let list = directory
            .run_command_line("template list --templates mine")
            .expect_success();
        assert!(!list.contains("built-in"), "{list}");

        let expected = generate_all_files(&directory, "");
        std::fs::remove_dir_all(directory.get_path("out")).unwrap();
        assert_eq!(
            generate_all_files(&directory, " --templates mine"),
            expected
        );
    }
}
