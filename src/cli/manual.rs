//! Renders the shell completions and the man page.

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use super::arguments::Arguments;

/// Returns the completion script for `shell`.
pub fn render_completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "lastrow", &mut script);
    String::from_utf8_lossy_owned(script)
}

/// Returns the man page: the overview, followed by the help text of each command.
pub fn render_man_page() -> String {
    let mut lastrow = Arguments::command().disable_help_subcommand(true);
    lastrow.build();
    let (man, mut page) = (Man::new(lastrow.clone()), Vec::new());
    let sections = [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
        Man::render_extra_section,
    ];
    for render in sections {
        render(&man, &mut page).expect("writing to a Vec cannot fail");
    }
    let mut commands = Roff::new();
    commands.control("SH", ["COMMANDS"]);
    append_command_help(&mut lastrow, &mut commands);
    String::from_utf8_lossy_owned(page) + &commands.render()
}

fn append_command_help(parent: &mut Command, page: &mut Roff) {
    for command in parent.get_subcommands_mut() {
        let name = command.get_bin_name().unwrap_or_default().to_owned();
        page.control("SS", []).text([bold(name)]).control("nf", []);
        for line in command
            .clone()
            .term_width(72)
            .render_help()
            .to_string()
            .lines()
        {
            page.text([roman(line)]);
        }
        page.control("fi", []);
        append_command_help(command, page);
    }
}
