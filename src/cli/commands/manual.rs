//! `git mem manual`: the man pages, the shell completions and the command reference.

mod windows;

use crate::cli::{Cli, Context, help};
use crate::disk;
use crate::error::{At, Exit, Result};
use clap::builder::StyledStr;
use clap::{Arg, Command, CommandFactory};
use std::path::{Path, PathBuf};

/// Where the man pages go, under a `share` folder.
const MAN_FOLDER: &str = "man/man1";

/// The completions for one shell.
struct CompletionScript {
    /// Where that shell looks for it, under a `share` folder.
    path: &'static str,
    text: &'static str,
}

const COMPLETION_SCRIPTS: [CompletionScript; 3] = [
    CompletionScript {
        path: "bash-completion/completions/git-mem",
        text: include_str!("../../../hooks/completions/git-mem.bash"),
    },
    CompletionScript {
        path: "zsh/site-functions/_git-mem",
        text: include_str!("../../../hooks/completions/git-mem.zsh"),
    },
    CompletionScript {
        path: "fish/vendor_conf.d/git-mem.fish",
        text: include_str!("../../../hooks/completions/git-mem.fish"),
    },
];

/// Install the man pages and the shell completions
///
/// `git mem --help` needs the man pages. They go beside this program's `bin` folder, where `man` looks, and the
/// completions go to your data directory. On Windows it installs the page that `git mem --help` opens, and the
/// completions for Git Bash.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem manual\n  sudo git mem manual --prefix /usr/local\n  git mem manual --remove"
)]
pub struct Manual {
    /// Put everything under DIR/share
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
    /// Remove what it installed
    #[arg(long)]
    remove: bool,
    /// Print the command reference as Markdown, and install nothing
    #[arg(long, conflicts_with_all = ["prefix", "remove"])]
    markdown: bool,
}

impl Manual {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let top = built_command();
        let is_for_windows = cfg!(windows) && self.prefix.is_none();
        if self.markdown {
            cx.out.print(reference(&top));
        } else if self.remove && is_for_windows {
            windows::remove(cx)?;
            cx.out.say("Removed the help page and the completions.");
        } else if self.remove {
            remove(cx, self.prefix.as_deref())?;
            cx.out.say("Removed the man pages and the completions.");
        } else if is_for_windows {
            cx.out.say(format!("Installed {}.", windows::install(cx)?));
        } else {
            self.install(cx, &top)?;
        }
        Ok(Exit::Done)
    }

    fn install(&self, cx: &Context, top: &Command) -> Result<()> {
        let Installed { man_folder, share } = install(cx, top, self.prefix.as_deref())?;
        cx.out.say(format!(
            "Man pages are in {}. If `git mem --help` does not find them, add its parent to MANPATH.",
            cx.machine.show(&man_folder)
        ));
        cx.out.say(format!(
            "Completions work in a new bash or fish. For zsh, add {} to fpath before compinit.",
            cx.machine.show(&share.join("zsh/site-functions"))
        ));
        Ok(())
    }
}

struct Installed {
    man_folder: PathBuf,
    share: PathBuf,
}

/// Installs what suits this system, and returns a short sentence on it.
pub fn install_quietly(cx: &Context) -> Result<String> {
    if cfg!(windows) {
        return windows::install(cx);
    }
    let installed = install(cx, &built_command(), None)?;
    let man_folder = cx.machine.show(&installed.man_folder);
    Ok(format!(
        "man pages in {man_folder}, and completions for bash, zsh and fish"
    ))
}

fn install(cx: &Context, top: &Command, prefix: Option<&Path>) -> Result<Installed> {
    let share = share_folder(cx, prefix);
    let mut man_folder = share.join(MAN_FOLDER);
    if prefix.is_none()
        && let Some(beside) = share_beside(&cx.program()?)
        && make_writable(&beside.join(MAN_FOLDER))
    {
        man_folder = beside.join(MAN_FOLDER);
    }
    for command in with_subcommands(top) {
        write_man_page(command, &man_folder)?;
    }
    for script in COMPLETION_SCRIPTS {
        disk::replace(&share.join(script.path), script.text)?;
    }
    Ok(Installed { man_folder, share })
}

fn remove(cx: &Context, prefix: Option<&Path>) -> Result<()> {
    let share = share_folder(cx, prefix);
    for script in COMPLETION_SCRIPTS {
        disk::remove_with_empty_folders(&share.join(script.path), &share)?;
    }
    remove_man_pages(&share, &share)?;
    if prefix.is_none()
        && let Some(beside) = share_beside(&cx.program()?)
    {
        remove_man_pages(&beside, &beside.with_file_name(""))?;
    }
    Ok(())
}

/// They are found by name, so that the page of a command that an older version had goes too.
fn remove_man_pages(share: &Path, folder_to_keep: &Path) -> Result<()> {
    for page in disk::list_folder(&share.join(MAN_FOLDER))? {
        let name = disk::file_name(&page);
        if name == "git-mem.1" || name.starts_with("git-mem-") && name.ends_with(".1") {
            disk::remove_with_empty_folders(&page, folder_to_keep)?;
        }
    }
    Ok(())
}

fn share_folder(cx: &Context, prefix: Option<&Path>) -> PathBuf {
    match prefix {
        Some(prefix) => prefix.join("share"),
        None => cx.machine.data_dir.with_file_name(""),
    }
}

/// `git mem` and all the commands under it, as the manual describes them.
fn built_command() -> Command {
    let mut top = Cli::command().disable_help_subcommand(true);
    top.build();
    top
}

/// A command, then all the visible ones under it.
fn with_subcommands(command: &Command) -> Vec<&Command> {
    let mut commands = vec![command];
    for subcommand in command.get_subcommands() {
        if !subcommand.is_hide_set() {
            commands.extend(with_subcommands(subcommand));
        }
    }
    commands
}

/// Where `man` looks for the pages of a program in a `bin` folder.
fn share_beside(program: &Path) -> Option<PathBuf> {
    let bin = program.parent()?;
    bin.ends_with("bin").then(|| bin.with_file_name("share"))
}

/// Makes the folder, and says whether we can write there.
fn make_writable(folder: &Path) -> bool {
    std::fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
}

fn write_man_page(command: &Command, folder: &Path) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone()).manual("Git Manual");
    let mut text = Vec::new();
    if command.get_name() == "git-mem" {
        render_top_page(&page, command, &mut text).at(folder)?;
    } else {
        page.render(&mut text).at(folder)?;
    }
    disk::replace(&folder.join(page.get_filename()), text)
}

/// As `Man::render`, with the commands in their groups.
fn render_top_page(
    page: &clap_mangen::Man,
    top: &Command,
    text: &mut Vec<u8>,
) -> std::io::Result<()> {
    page.render_title(text)?;
    page.render_name_section(text)?;
    page.render_synopsis_section(text)?;
    text.extend(help::man_sections(top).bytes());
    page.render_options_section(text)?;
    page.render_extra_section(text)?;
    page.render_version_section(text)
}

/// The command reference, as Markdown.
fn reference(top: &Command) -> String {
    let mut text =
        "# Commands\n\nThis page is the output of `git mem manual --markdown`.".to_owned();
    for command in with_subcommands(top) {
        text.push('\n');
        text += &reference_section(command);
    }
    text
}

fn reference_section(command: &Command) -> String {
    let name = command.get_bin_name().expect("`build` names every command");
    let about = help_text(command.get_long_about().or(command.get_about()));
    let table = argument_table(command);
    let examples = help_text(command.get_after_help());
    format!("\n## {name}\n\n{about}\n\n{table}```text\n{examples}\n```")
}

/// The global options are listed once, under `git mem` itself. Empty if there is nothing to list.
fn argument_table(command: &Command) -> String {
    let is_top = command.get_name() == "git-mem";
    let rows: String = command
        .get_arguments()
        .filter(|argument| argument.is_global_set() == is_top && argument.get_id() != "help")
        .map(argument_row)
        .collect();
    if rows.is_empty() {
        return String::new();
    }
    format!("| Argument | Meaning |\n| --- | --- |\n{rows}\n")
}

fn argument_row(argument: &Arg) -> String {
    // Clap shows the short form only of an option that has no long one.
    let mut usage = argument.to_string().replace('|', "\\|");
    if let Some(short) = argument.get_short()
        && argument.get_long().is_some()
    {
        usage = format!("-{short}, {usage}");
    }

    let mut meaning = help_text(argument.get_help());
    let values: Vec<String> = argument
        .get_possible_values()
        .iter()
        .map(|value| format!("`{}`", value.get_name()))
        .collect();
    if argument.get_action().takes_values() && !values.is_empty() {
        meaning = format!("{meaning}: {}", values.join(", "));
    }
    format!("| `{usage}` | {meaning} |\n")
}

/// A part of the help as plain text. A part that a command does not have is empty.
fn help_text(part: Option<&StyledStr>) -> String {
    match part {
        Some(text) => text.to_string(),
        None => String::new(),
    }
}
