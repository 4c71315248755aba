//! Runs the shell examples of a documentation page and checks their output.

use std::path::Path;
use std::process::Command;

use crate::support::{get_repository_path, run_command};

const BLOCK_SEPARATOR: &str = "-- next block --\n";
const FAILURE_MARKER: &str = "-- a command failed with status ";
const EXPECTED_FAILURE: &str = "# exit status ";

/// Returns the language and text of each fenced code block in `markdown`.
pub fn parse_code_blocks(markdown: &str) -> Vec<(&str, &str)> {
    let fenced = markdown.split("\n```").skip(1).step_by(2);
    fenced.filter_map(|block| block.split_once('\n')).collect()
}

/// Runs the `sh` blocks of `page` in one shell, in an empty directory, after `setup`. Each must print
/// the `text` block that follows it, if any, in which `...` matches any text. Each command must
/// succeed, unless its line ends in `# exit status N`.
#[track_caller]
pub fn run_examples(page: &str, setup: &str) {
    let blocks = parse_code_blocks(page);
    let steps = blocks
        .iter()
        .enumerate()
        .filter(|(_, block)| block.0 == "sh");
    let steps: Vec<_> = steps
        .map(|(index, block)| {
            (
                block.1,
                blocks.get(index + 1).filter(|next| next.0 == "text"),
            )
        })
        .collect();
    assert!(!steps.is_empty());
    let bin_directory = Path::new(env!("CARGO_BIN_EXE_lastrow")).parent().unwrap();
    let mut script = format!(
        "exec 2>&1; set -o pipefail; trap 'echo \"{FAILURE_MARKER}$?\"' ERR\nPATH='{}':$PATH\n{setup}\n",
        bin_directory.display()
    );
    for (commands, _) in &steps {
        script += &format!("echo '{}'\n{commands}\n", BLOCK_SEPARATOR.trim_end());
    }
    let directory = tempfile::tempdir().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-c", &script]).current_dir(directory.path());
    let output = run_command(
        bash.env("ENGINE", get_repository_path("scripts/engines/engine")),
        b"",
    )
    .stdout;
    let actual: Vec<_> = output.split(BLOCK_SEPARATOR).skip(1).collect();
    assert_eq!(actual.len(), steps.len(), "{output}");
    for ((commands, expected), actual) in steps.iter().zip(actual) {
        let (failures, output_lines): (Vec<_>, Vec<_>) = actual
            .lines()
            .partition(|line| line.contains(FAILURE_MARKER));
        let statuses = failures
            .iter()
            .filter_map(|line| line.split_once(FAILURE_MARKER));
        let expected_statuses = commands
            .lines()
            .filter_map(|line| line.split_once(EXPECTED_FAILURE));
        assert!(
            statuses
                .map(|pair| pair.1)
                .eq(expected_statuses.map(|pair| pair.1))
                && expected
                    .is_none_or(|(_, expected)| matches_output(expected, &output_lines.join("\n"))),
            "{commands}\nprinted:\n{actual}"
        );
    }
}

fn matches_output(expected: &str, actual: &str) -> bool {
    let trim_lines =
        |text: &str| Vec::from_iter(text.trim_end().lines().map(str::trim_end)).join("\n");
    let pattern = trim_lines(expected)
        .replace("...\n", "\0")
        .replace("...", "\0");
    wildmatch::WildMatchPattern::<'\0', '\u{1}'>::new(&pattern).matches(&trim_lines(actual))
}
