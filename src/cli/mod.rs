//! The command line: arguments, prompts and rendering. Nothing below it prints.

mod background;
mod commands;
mod context;
mod output;
mod prompt;
mod render;

use crate::error::{Exit, Result};
use clap::{Args, ColorChoice, Parser};
use context::Context;
use std::path::PathBuf;
use std::process::ExitCode;

const AFTER_HELP: &str = "Examples:
  git mem init --remote git@example.com:me/memory.git
  git mem sync

An ENTRY is a file name, or any name or title that fits only one entry.

Exit codes:
  0  done
  1  needs attention: a check failed, or something was held back
  2  usage
  3  the remote was unreachable; the work is saved locally
  4  any other failure";

/// Sync, merge, cap and share the memory of coding agents through git
#[derive(Parser)]
#[command(name = "git-mem", bin_name = "git mem", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: commands::Command,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Options of every command")]
struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, value_hint = clap::ValueHint::DirPath, value_parser = |dir: &str| Ok::<_, String>(PathBuf::from(dir)))]
    start_in: Vec<PathBuf>,
    /// Use this memory folder in place of Claude Code's
    #[arg(long, value_name = "DIR", global = true, value_hint = clap::ValueHint::DirPath)]
    dir: Option<PathBuf>,
    /// Print only problems, and what was asked for
    #[arg(short, long, global = true)]
    quiet: bool,
    /// Report as JSON
    #[arg(long, global = true)]
    json: bool,
    /// Answer prompts, except those that have a flag of their own
    #[arg(short, long, global = true)]
    yes: bool,
    /// When to use colour
    #[arg(long, value_name = "WHEN", global = true, default_value = "auto", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    color: ColorChoice,
}

/// Runs `git mem` on the arguments and the environment of this process.
pub fn run() -> ExitCode {
    let arguments: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    // A hook never fails, so it does not go through the parser, whose exit code would keep the agent running.
    if let Some(("hook", rest)) = arguments
        .split_first()
        .map(|(first, rest)| (first.as_str(), rest))
        && !rest.iter().any(|word| word == "--help" || word == "-h")
    {
        commands::hook::run_words(rest);
        return ExitCode::SUCCESS;
    }
    let exit = execute(Cli::parse()).unwrap_or_else(|error| {
        output::error("", &error);
        error.exit()
    });
    ExitCode::from(exit as u8)
}

fn execute(cli: Cli) -> Result<Exit> {
    cli.command.run(&Context::new(cli.global)?)
}
