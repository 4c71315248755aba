//! Runs the script of `examples/drift.yml` against a local Git repository.

use std::fs;
use std::process::Command;

use crate::support::directory::TestDirectory;
use crate::support::{get_repository_path, run_command};

/// Three nightly runs. The `gh` stub stores the branch of the open pull request in a file.
const SCENARIO: &str = r#"
set -e
export RUNNER_TEMP=$PWD GITHUB_STEP_SUMMARY=$PWD/summary GIT_CONFIG_GLOBAL=/dev/null
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
lastrow() { "$LASTROW" "$@"; }
gh() {
  case $2 in
    list) cat "$RUNNER_TEMP/open_branch" ;;
    create) echo "$4" >"$RUNNER_TEMP/open_branch" ;&
    *) echo "$2" >>"$RUNNER_TEMP/gh_calls" ;;
  esac
}
export -f lastrow gh
run_workflow() { git clone origin "run$1"; (cd "run$1"; GITHUB_RUN_ID=$1 bash -e ../step.sh); }

touch open_branch
echo 'CREATE TABLE deal (id int PRIMARY KEY);' >source.sql
git init --initial-branch main origin
(cd origin; lastrow init ../source.sql --from mysql --target postgres; lastrow migrate; git add .; git commit -m initial)

echo 'ALTER TABLE deal ADD a int;' >>source.sql
run_workflow 1
(cd run1; git commit --allow-empty -m review; git push origin HEAD)
run_workflow 2
echo 'ALTER TABLE deal ADD b int;' >>source.sql
run_workflow 3
git -C origin log --format=%s source-drift-1 >log
"#;

#[test]
fn later_runs_preserve_commits_on_the_pull_request_branch() {
    let workflow = fs::read_to_string(get_repository_path("examples/drift.yml")).unwrap();
    let directory = TestDirectory::with_example_schema()
        .with_file("step.sh", workflow.split_once("run: |\n").unwrap().1);
    let mut bash = Command::new("bash");
    bash.args(["-c", SCENARIO])
        .current_dir(directory.get_path(""));
    run_command(bash.env("LASTROW", env!("CARGO_BIN_EXE_lastrow")), b"").expect_success();
    assert_eq!(
        directory.read_file("log"),
        "Migrate to the source's schema\nreview\nMigrate to the source's schema\ninitial\n"
    );
    assert_eq!(directory.read_file("gh_calls"), "create\ncomment\n");
}
