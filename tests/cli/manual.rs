//! The examples in the README, the docs and `--help` match lastrow's behaviour.

use std::fs;

use crate::support::assertions::assert_contains_all;
use crate::support::directory::TestDirectory;
use crate::support::manual::{parse_code_blocks, run_examples};
use crate::support::{create_lastrow_command, get_repository_path, run_command};

#[test]
fn readme_example_matches_the_actual_input_and_output() {
    let readme = fs::read_to_string(get_repository_path("README.md")).unwrap();
    let mut blocks = readme
        .split("```sql\n")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    let example = get_repository_path("examples/customer.sql");
    assert_eq!(
        blocks.next().unwrap(),
        fs::read_to_string(&example).unwrap()
    );
    let output = run_command(
        create_lastrow_command()
            .arg("generate")
            .arg(example)
            .args(["--target", "postgres"]),
        b"",
    )
    .expect_success();
    for excerpt in blocks.next().unwrap().split("...\n") {
        assert!(output.contains(excerpt), "{excerpt}");
    }
}

/// Returns the text of the README and of each page under `docs/`.
pub fn read_doc_pages() -> Vec<String> {
    let docs = fs::read_dir(get_repository_path("docs")).unwrap();
    let paths = docs.map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let paths = paths.chain([get_repository_path("README.md")]);
    paths
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

#[test]
fn documented_drift_example_runs() {
    let page = fs::read_to_string(get_repository_path("docs/migrations.md")).unwrap();
    let section = page.split("\n## ").nth(1).unwrap();
    assert!(section.starts_with("A drift pull request"));
    run_examples(section, "");
}

#[test]
#[should_panic(expected = "a command failed with status 3")]
fn a_documented_command_with_the_expected_output_must_still_succeed() {
    run_examples(
        "\n```sh\necho done; (exit 3)\n```\n\n```text\ndone\n```\n",
        "",
    );
}

/// Asserts that lastrow parses the command in `line`. `--help` is appended, so nothing is executed, but an
/// unknown command, flag or value is still an error.
#[track_caller]
fn assert_command_parses(line: &str) {
    let command = line
        .split([' '])
        .take_while(|word| !["|", ">", "#", "\\"].contains(word));
    let command = Vec::from_iter(command).join(" ");
    let mut bash = std::process::Command::new("bash");
    let script = format!("lastrow() {{ \"$0\" \"$@\" --help; }}; {command}");
    let finished = run_command(
        bash.args(["-c", &script, env!("CARGO_BIN_EXE_lastrow")]),
        b"",
    );
    assert_eq!(finished.exit_code, Some(0), "{line}\n{}", finished.stderr);
}

#[test]
fn every_documented_command_parses() {
    let pages = read_doc_pages();
    let blocks = pages.iter().flat_map(|page| parse_code_blocks(page));
    let lines = blocks
        .filter(|block| block.0 == "sh")
        .flat_map(|block| block.1.lines());
    let commands = Vec::from_iter(lines.filter(|line| line.starts_with("lastrow ")));
    assert!(commands.len() > 20);
    commands.into_iter().for_each(assert_command_parses);
}

#[test]
fn every_link_in_the_docs_resolves() {
    for page in read_doc_pages() {
        let base = if page.starts_with("# lastrow") {
            ""
        } else {
            "docs/"
        };
        for link in page
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let path = get_repository_path(&format!("{base}{file}"));
            assert!(link.contains("://") || path.exists(), "{link}");
            let linked_page = fs::read_to_string(path)
                .unwrap_or(page.clone())
                .to_lowercase();
            let mut headings = linked_page
                .lines()
                .filter_map(|line| Some(line.split_once("# ")?.1));
            let matches_anchor =
                |title: &str| title.replace(['`', ',', ':'], "").replace(' ', "-") == heading;
            assert!(
                heading.is_empty() || link.contains("://") || headings.any(matches_anchor),
                "{link}"
            );
        }
    }
}

#[test]
fn every_command_has_an_example_and_a_man_page_section() {
    let directory =
        TestDirectory::with_example_schema().with_file("lastrow.yaml", "not: [a setting");
    let (help, man) = (
        directory.run_command_line("--help").expect_success(),
        directory.run_command_line("man").expect_success(),
    );
    let command_list = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let names = command_list
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = Vec::from_iter(names.filter(|name| !["", "help"].contains(name)));
    assert!(names.len() > 10, "{names:?}");
    for name in names {
        let help = directory
            .run_command_line(&format!("{name} --help"))
            .expect_success();
        let examples = help.split_once("\nExample").unwrap().1.lines().skip(1);
        examples.map(str::trim).for_each(assert_command_parses);
        assert_contains_all(&man, &[&format!("\\fBlastrow {name}\\fR")]);
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = TestDirectory::with_example_schema()
        .run_command_line("completions bash")
        .expect_success();
    let completion_request = "COMP_WORDS=(lastrow migrate --acc); COMP_CWORD=2; _lastrow lastrow --acc migrate; echo \"${COMPREPLY[@]}\"";
    let completion_result = run_command(
        &mut std::process::Command::new("bash"),
        (script + completion_request).as_bytes(),
    );
    assert_eq!(completion_result.expect_success(), "--accept-drops\n");
}
