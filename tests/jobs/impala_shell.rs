//! The arguments that the jobs give to `impala-shell`.

use std::process::Command;

use crate::support::directory::TestDirectory;
use crate::support::run_command;

/// Runs the password command as impala-shell 4.6 does. Prints whether TLS is on, the password, and
/// whether the command line contains it.
const IMPALA_SHELL: &str = r#"impala-shell() {
  python3 -c '
import shlex, subprocess, sys
options = dict(argument.partition("=")[::2] for argument in sys.argv[1:])
password = subprocess.check_output(shlex.split(options["--ldap_password_cmd"]), text=True)
print("--ssl" in options, repr(password), password in " ".join(sys.argv))' "$@"
}"#;

#[test]
fn ldap_login_sends_password_over_tls() {
    let directory = TestDirectory::new();
    directory.write_file("shop.sql", "CREATE TABLE shop.t (id int) ENGINE=InnoDB;");
    directory
        .run_lastrow(&["jobs", "shop.sql", "--target", "impala", "--out", "out"])
        .expect_success();
    for (options, uses_tls) in [("", "True"), ("--auth_creds_ok_in_clear", "False")] {
        let script = format!(
            "{IMPALA_SHELL}\ntarget_options=({options})\nsource out/jobs/lib/target.sh\nrun_script query.sql"
        );
        let mut bash = Command::new("bash");
        bash.current_dir(directory.get_path(""))
            .env("LASTROW_TARGET_PASSWORD", "a $b \"c\" %s");
        assert_eq!(
            run_command(&mut bash, script.as_bytes()).expect_success(),
            format!("{uses_tls} 'a $b \"c\" %s' False\n")
        );
    }
}
