use crate::cli::{Cli, Context};
use crate::disk;
use crate::error::{At, Exit, Result};
use clap::{Command, CommandFactory};
use std::path::PathBuf;

const COMPLETIONS: [(&str, &str); 3] = [
    (
        "bash-completion/completions/git-mem",
        include_str!("../../../hooks/completions/git-mem.bash"),
    ),
    (
        "zsh/site-functions/_git-mem",
        include_str!("../../../hooks/completions/git-mem.zsh"),
    ),
    (
        "fish/vendor_conf.d/git-mem.fish",
        include_str!("../../../hooks/completions/git-mem.fish"),
    ),
];

/// Install the man pages, and the completions for bash, zsh and fish
///
/// `git mem --help` needs the man pages. They go beside this program's `bin` folder, where `man` looks, and the
/// completions go to your data directory.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem manual\n  sudo git mem manual --prefix /usr/local")]
pub struct Manual {
    /// Put everything under DIR/share
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
    /// Print the command reference as Markdown, and install nothing
    #[arg(long, conflicts_with = "prefix")]
    markdown: bool,
}

/// A command, then all that are under it.
fn family(command: &Command) -> Vec<&Command> {
    std::iter::once(command)
        .chain(
            command
                .get_subcommands()
                .filter(|sub| !sub.is_hide_set())
                .flat_map(family),
        )
        .collect()
}

impl Manual {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let mut top = Cli::command().disable_help_subcommand(true);
        top.build();
        if self.markdown {
            cx.out
                .print("# Commands\n\nThis page is the output of `git mem manual --markdown`.");
            family(&top)
                .into_iter()
                .for_each(|command| cx.out.print(section(command)));
            return Ok(Exit::Done);
        }
        let share = self.prefix.as_ref().map_or_else(
            || cx.machine.data_dir.with_file_name(""),
            |prefix| prefix.join("share"),
        );
        let beside = cx
            .program()?
            .parent()
            .filter(|folder| self.prefix.is_none() && folder.ends_with("bin"))
            .map(|folder| folder.with_file_name("share"));
        let pages = beside.map(|share| share.join("man/man1")).filter(|pages| {
            std::fs::create_dir_all(pages).is_ok() && tempfile::tempfile_in(pages).is_ok()
        });
        let pages = pages.unwrap_or_else(|| share.join("man/man1"));
        for command in family(&top) {
            // Line breaks in the examples survive as paragraphs.
            let examples = command
                .get_after_help()
                .map(|text| text.to_string().replace("\n\n", "\n"))
                .unwrap_or_default();
            let (page, mut text) = (
                clap_mangen::Man::new(command.clone().after_help(examples)).manual("Git Manual"),
                Vec::new(),
            );
            page.render(&mut text).at(&pages)?;
            disk::replace(&pages.join(page.get_filename()), text)?;
        }
        COMPLETIONS
            .iter()
            .try_for_each(|(path, script)| disk::replace(&share.join(path), script))?;
        cx.out.say(format!(
            "Man pages are in {}. If `git mem --help` does not find them, add its parent to MANPATH.",
            cx.machine.show(&pages)
        ));
        cx.out.say(format!(
            "Completions work in a new bash or fish. For zsh, add {} to fpath before compinit.",
            cx.machine.show(&share.join("zsh/site-functions"))
        ));
        Ok(Exit::Done)
    }
}

fn section(command: &Command) -> String {
    let is_top = command.get_name() == "git-mem";
    let about = command
        .get_long_about()
        .or(command.get_about())
        .map(ToString::to_string)
        .unwrap_or_default();
    let row = |argument: &clap::Arg| {
        let values: Vec<String> = argument
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        let values = if values.is_empty() || !argument.get_action().takes_values() {
            String::new()
        } else {
            format!(": {}", values.join(", "))
        };
        let short = argument
            .get_short()
            .filter(|_| argument.get_long().is_some())
            .map(|short| format!("-{short}, "))
            .unwrap_or_default();
        format!(
            "| `{short}{}` | {}{values} |\n",
            argument.to_string().replace('|', "\\|"),
            argument
                .get_help()
                .map(ToString::to_string)
                .unwrap_or_default()
        )
    };
    let own = command
        .get_arguments()
        .filter(|argument| argument.is_global_set() == is_top && argument.get_id() != "help");
    let rows: String = own.map(row).collect();
    let table = if rows.is_empty() {
        rows
    } else {
        format!("| Argument | Meaning |\n| --- | --- |\n{rows}\n")
    };
    let examples = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    format!(
        "\n## {}\n\n{about}\n\n{table}```text\n{examples}\n```",
        command.get_bin_name().unwrap_or_default()
    )
}
