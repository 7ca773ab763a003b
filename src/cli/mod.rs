//! The command line: arguments, prompts and rendering. Nothing below it prints.

mod audit_report;
mod commands;
mod context;
mod curation_report;
mod disagreements;
mod global_notes;
mod guesses;
mod guests;
mod help;
mod model_use;
mod output;
mod prompt;
mod render;
mod team_check;
mod team_notes;
mod tidy_questions;
mod whereabouts;

use crate::error::{Exit, Result};
use crate::log;
use clap::{ArgMatches, Args, ColorChoice, FromArgMatches, Parser};
use context::Context;
use std::convert::Infallible;
use std::path::PathBuf;
use std::process::ExitCode;

const AFTER_HELP: &str = "Examples:
  git mem setup
  git mem search deploy
  git mem help restore

A memory is an index (MEMORY.md), which the agent loads at each start, and the notes that it links to.
An ENTRY is one note with its line in the index. Name it by its file, its title, or a part of either.
The caps are the most that the agent loads of an index: 200 lines and 25,000 characters.

Exit codes:
  0  done
  1  needs attention: a check failed, or something was held back
  2  usage
  3  the remote was unreachable; the work is saved locally
  4  any other failure";

/// Sync, merge, cap and share the memory of coding agents through git
#[derive(Parser)]
#[command(name = "git-mem", bin_name = "git mem", version, long_version = crate::release::long_version(), after_help = AFTER_HELP)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: commands::Command,
}

// The options of every command. Clap would show a doc comment here in the help.
#[derive(Args, Default)]
#[command(next_help_heading = "Options of every command")]
struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, value_hint = clap::ValueHint::DirPath, value_parser = path_or_empty)]
    start_in: Vec<PathBuf>,
    /// Use this memory folder in place of Claude Code's
    #[arg(long, value_name = "DIR", global = true, value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,
    /// Print only problems, and what was asked for
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Show each step, decision and git command on stderr
    #[arg(short, long, global = true)]
    verbose: bool,
    /// Report as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Say yes to each question; a risky step still needs its own flag
    #[arg(short, long, global = true)]
    yes: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", global = true, default_value = "auto", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    color: ColorChoice,
}

/// Clap's own parser refuses an empty path, but git accepts `-C ""`.
fn path_or_empty(text: &str) -> Result<PathBuf, Infallible> {
    Ok(PathBuf::from(text))
}

/// Runs `git mem` on the arguments and the environment of this process.
pub fn run() -> ExitCode {
    let arguments: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();

    // A hook must never fail, so it does not go through the parser. The parser exits with 2 on a
    // bad argument, which would tell the agent to keep running.
    if let Some((command, words)) = arguments.split_first()
        && command == "hook"
        && !has_flag(words, "-h", "--help")
    {
        log::start(log::Sink {
            to_stderr: has_flag(words, "-v", "--verbose"),
            unattended_command: Some(arguments.join(" ")),
        });
        commands::hook::run_words(words);
        return ExitCode::SUCCESS;
    }

    if let Some(error) = arguments.first().and_then(|word| guesses::refusal(word)) {
        output::error("", &error);
        return ExitCode::from(error.exit() as u8);
    }

    let matches = help::matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let is_unattended = cli.command.is_unattended();
    log::start(log::Sink {
        to_stderr: cli.global.verbose,
        unattended_command: is_unattended.then(|| arguments.join(" ")),
    });
    let exit = match execute(cli, &matches) {
        Ok(exit) => exit,
        Err(error) => {
            if is_unattended {
                tracing::error!("{}", error.for_log());
            }
            output::error("", &error);
            error.exit()
        }
    };
    ExitCode::from(exit as u8)
}

fn has_flag(words: &[String], short: &str, long: &str) -> bool {
    words.iter().any(|word| word == short || word == long)
}

fn execute(cli: Cli, matches: &ArgMatches) -> Result<Exit> {
    let given_dir = cli.global.dir.clone();
    let mut cx = Context::new(cli.global)?;
    let is_global = global_notes::aim(&mut cx, matches, given_dir.as_deref())?;
    let intent = cli.command.on_team_note();
    let mut error = match cli.command.run(&cx) {
        Ok(exit) => return Ok(exit),
        Err(error) => error,
    };
    if is_global {
        output::error_in("", &error, cx.dir.as_deref());
        return Ok(error.exit());
    }
    if let Some(intent) = intent {
        error = team_notes::explain(&cx, error, intent);
    }
    Err(whereabouts::suspect_folder(&cx, error))
}
