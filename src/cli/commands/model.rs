//! `git mem model`.

use crate::cli::context::variable;
use crate::cli::{Context, output};
use crate::error::{Exit, Result};
use crate::meaning::{self, DEFAULT_MODEL, ModelTrial, Source, in_time};
use crate::search;
use serde::Serialize;
use std::io::Read;
use std::path::{Path, PathBuf};

const HUB: &str = "https://huggingface.co";
/// Hugging Face's own tools read this too, to use a mirror.
const HUB_VARIABLE: &str = "HF_ENDPOINT";
const MEGABYTE: u64 = 1_000_000;

/// Install a model, to search by meaning as well as by words
///
/// With a model, `search` and recall also find a note that says the same in other words, and `tidy` and `share` find
/// more near-duplicates. It runs on this machine, and no note is sent anywhere. With no command, this shows which
/// model is installed, and tests it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem model install\n  git mem model\n  git mem model remove"
)]
pub struct ModelCommand {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download a sentence-embedding model from Hugging Face, or copy one from a folder
    ///
    /// It takes the place of the one that is installed. HF_ENDPOINT can name a mirror.
    #[command(after_help = "Examples:
  git mem model install
  git mem model install paraphrase-multilingual-MiniLM-L12-v2
  git mem model install ~/models/all-MiniLM-L6-v2")]
    Install {
        /// A model's name on Hugging Face, or a folder [default: sentence-transformers/all-MiniLM-L12-v2, of 134 MB]
        #[arg(value_name = "NAME|DIR")]
        model: Option<PathBuf>,
    },
    /// Remove the model, and go back to searching by words
    #[command(after_help = "Example:\n  git mem model remove")]
    Remove,
}

#[derive(Serialize)]
struct ModelJson<'a> {
    /// Its name, or null if there is none.
    model: Option<&'a str>,
}

impl ModelCommand {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        match self.action {
            None => show(cx)?,
            Some(Action::Install { model }) => install(cx, model.as_deref())?,
            Some(Action::Remove) => remove(cx)?,
        }
        Ok(Exit::Done)
    }
}

fn show(cx: &Context) -> Result<()> {
    let trial = meaning::try_out(&cx.machine)?;
    let model = trial.as_ref().map(|trial| trial.name.as_str());
    if cx.out.json(&ModelJson { model }) {
        return Ok(());
    }
    let Some(trial) = trial else {
        cx.out.say(
            "No model is installed, so search goes by words. To get one: git mem model install",
        );
        return Ok(());
    };
    cx.out.say(format!(
        "Search and recall go by meaning too, with {} ({} MB in {}).",
        trial.name,
        trial.size.div_ceil(MEGABYTE),
        cx.machine.show(&cx.machine.model_path())
    ));
    warn_if_slow(&trial);
    Ok(())
}

fn warn_if_slow(trial: &ModelTrial) {
    if trial.time > in_time::BUDGET {
        output::problem(&format!(
            "warning: it took {} ms to start. Recall waits only {} ms, and then goes by words",
            trial.time.as_millis(),
            in_time::BUDGET.as_millis()
        ));
    }
}

fn install(cx: &Context, given: Option<&Path>) -> Result<()> {
    let endpoint = variable(HUB_VARIABLE).unwrap_or_else(|| HUB.to_owned());
    let source = match given {
        Some(given) => Source::named(given, &endpoint)?,
        None => Source::on_hub(DEFAULT_MODEL, &endpoint),
    };
    meaning::install(&cx.machine, &source, &|name, size, content| {
        with_bar(cx, name, size, content)
    })?;
    show(cx)?;
    read_this_project(cx);
    Ok(())
}

fn with_bar(cx: &Context, name: &str, size: Option<u64>, content: Box<dyn Read>) -> Box<dyn Read> {
    let bar = cx.progress_bar("{msg} {bar:30} {decimal_bytes} of {decimal_total_bytes}");
    bar.set_length(size.unwrap_or(0));
    Box::new(bar.with_message(name.to_owned()).wrap_read(content))
}

/// So that the next prompt here is already matched by meaning. Any search or hook would do it too.
fn read_this_project(cx: &Context) {
    let read = cx
        .binding()
        .and_then(|binding| search::read_ahead(&cx.machine, &binding, &cx.meaning()));
    if let Err(error) = read {
        tracing::debug!(%error, "no notes were read ahead");
    }
}

fn remove(cx: &Context) -> Result<()> {
    if meaning::remove(&cx.machine)? {
        cx.out
            .say("Removed the model. Search and recall go by words.");
    } else {
        cx.out.say("No model is installed.");
    }
    cx.out.json(&ModelJson { model: None });
    Ok(())
}
