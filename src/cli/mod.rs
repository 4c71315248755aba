//! Parses arguments, prints results and diagnostics, and sets the exit status.

mod arguments;
mod commands;
mod manual;
mod recipe;
mod settings;
mod template;
mod terminal;
mod values;

use std::env;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use lastrow::connection;
use lastrow::{Diagnostic, Result};

use arguments::Arguments;
use terminal::{Terminal, print_stderr};

const EXIT_DRIFT: u8 = 1;
const EXIT_FAILURE: u8 = 2;

/// The result of a command that finished without an error.
struct CommandOutput {
    output: String,
    has_drift: bool,
}

/// Runs the command line, and returns its exit status.
pub fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => return report_failure(&error.render().to_string()),
        Err(error) => error.exit(),
    };
    let terminal = Terminal {
        is_verbose: arguments.global_flags.verbose,
    };
    match commands::run_command(arguments, terminal)
        .and_then(|result| print_stdout(&result.output).map(|()| result.has_drift))
    {
        Ok(false) => ExitCode::SUCCESS,
        Ok(true) => ExitCode::from(EXIT_DRIFT),
        Err(error) => report_failure(&terminal.format_error(&error)),
    }
}

/// Returns `message` with each argument that contains a password redacted. An error can quote a misplaced
/// argument, which may be a connection string.
fn redact_connection_strings(message: &str) -> String {
    let arguments = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let values = arguments.map(|argument| match argument.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") => value.to_owned(),
        _ => argument,
    });
    let secrets = values.filter(|value| {
        connection::is_connection_string(value) && connection::contains_password(value)
    });
    secrets.fold(message.to_owned(), |message, secret| {
        message.replace(&secret, "<connection>")
    })
}

fn print_stdout(output: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(output.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::from_io("write", Path::new("<stdout>"), cause))
        }
        _ => Ok(()),
    }
}

fn report_failure(message: &str) -> ExitCode {
    print_stderr(&redact_connection_strings(message));
    ExitCode::from(EXIT_FAILURE)
}
