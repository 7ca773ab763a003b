//! The list of commands, in groups, as the help and the man page show it.

use super::Cli;
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory};
use clap_mangen::roff::{Roff, roman};

/// Each group's title, and the names of its commands.
const GROUPS: [(&str, &[&str]); 7] = [
    (
        "Start here",
        &["setup", "sync", "status", "search", "restore"],
    ),
    (
        "Look at memory and its history",
        &["list", "show", "log", "diff", "blame", "path"],
    ),
    (
        "Put something right",
        &["doctor", "undo", "resolve", "private", "purge"],
    ),
    (
        "Keep the index short",
        &["pin", "unpin", "archive", "tidy", "check", "policy"],
    ),
    (
        "Share with your other projects, or with a team",
        &["promote", "team", "share"],
    ),
    (
        "Change the set-up",
        &[
            "init", "remote", "hooks", "watch", "model", "manual", "unlink",
        ],
    ),
    ("Run by git and by the agent", &["merge-file", "hook"]),
];

pub struct CommandGroup<'a> {
    pub title: &'static str,
    pub commands: Vec<&'a Command>,
}

/// The visible commands of `git mem`.
pub fn groups(top: &Command) -> Vec<CommandGroup<'_>> {
    let mut groups = Vec::new();
    for (title, names) in GROUPS {
        let mut commands = Vec::new();
        for name in names {
            commands.push(top.find_subcommand(name).expect("a group lists commands"));
        }
        groups.push(CommandGroup { title, commands });
    }
    groups
}

/// The one line that says what a command does.
pub fn summary_of(command: &Command) -> String {
    let about = command.get_about().expect("each command has a doc comment");
    about.to_string()
}

/// The parser, with a help that lists the commands in their groups. Clap can only make one list.
pub fn parser() -> Command {
    let top = Cli::command();
    let heading = *top.get_styles().get_header();
    let literal = *top.get_styles().get_literal();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for CommandGroup { title, commands } in groups(&top) {
        template += &format!("\n{heading}{title}:{heading:#}\n");
        for command in commands {
            let name = command.get_name();
            template += &format!(
                "  {literal}{name:<10}{literal:#}  {}\n",
                summary_of(command)
            );
        }
    }
    template +=
        &format!("\n{heading}Options of every command:{heading:#}\n{{options}}{{after-help}}");
    top.help_template(template)
}

/// Reads the arguments of this process. It prints the help or a usage error, and exits, if they call for that.
pub fn matches() -> ArgMatches {
    parser().try_get_matches().unwrap_or_else(|error| {
        // Clap would suggest `--help`, which git answers itself, with a man page that may not be
        // installed. It suggests the flag of whichever command the error is told about.
        let short_flag = Arg::new("help").short('h').action(ArgAction::Help);
        let with_short_flag = Command::default().disable_help_flag(true).arg(short_flag);
        error.with_cmd(&with_short_flag).exit()
    })
}

/// The groups as sections of a man page, each command by the name of its own page.
pub fn man_sections(top: &Command) -> String {
    let mut page = Roff::default();
    page.control("SH", ["COMMANDS"]);
    for CommandGroup { title, commands } in groups(top) {
        page.control("SS", [title]);
        for command in commands {
            page.control("TP", []);
            page.text([roman(format!("git-mem-{}(1)", command.get_name()))]);
            page.text([roman(summary_of(command))]);
        }
    }
    page.to_roff()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_visible_command_is_in_one_group() {
        let top = Cli::command();
        let visible = top.get_subcommands().filter(|it| !it.is_hide_set());
        let mut names: Vec<&str> = visible.map(Command::get_name).collect();
        let mut grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, it)| *it).copied().collect();
        names.sort();
        grouped.sort();
        assert_eq!(grouped, names);
    }
}
