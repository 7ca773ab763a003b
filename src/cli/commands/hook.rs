use crate::agent::protocol::{HookEvent, HookInput, reply};
use crate::agent::settings::has_hooks;
use crate::cli::{Context, Global};
use crate::config::{Binding, Config, SendMode};
use crate::disk::real_path;
use crate::error::{Exit, Result};
use crate::unattended::{self, GENERAL, briefing, notices};
use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

/// How long a start waits for its sync, which then goes on in the background.
const START_BUDGET: Duration = Duration::from_millis(2500);

/// Answer one of Claude Code's hook events; it always exits 0
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  echo '{\"cwd\": \"/path/to/project\"}' | git mem hook SessionStart"
)]
pub struct Hook {
    /// SessionStart, UserPromptSubmit, PostToolUse, Stop or SessionEnd; the client's JSON comes on stdin
    #[arg(
        value_name = "EVENT",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    words: Vec<String>,
}

impl Hook {
    pub fn run(self, _: &Context) -> Result<Exit> {
        run_words(&self.words);
        Ok(Exit::Done)
    }
}

pub fn run_words(words: &[String]) {
    let answer = || {
        let event = HookEvent::parse(words.first()?)?;
        let (input, cx) = (
            HookInput::from_stdin(),
            Context::new(Global::default())
                .inspect_err(|error| tracing::error!("{error}"))
                .ok()?,
        );
        // With both the plugin and the settings' hooks, the plugin's stand back.
        if words.iter().any(|word| word == "--plugin")
            && has_hooks(&cx.machine.agent.user_settings(), event)
        {
            return None;
        }
        let cwd = input.cwd.as_deref().map_or(cx.cwd.clone(), real_path);
        let text = answer(&cx, event, &input, &cwd).unwrap_or_else(|error| {
            tracing::error!("{error}");
            notices::set(&cx.machine, GENERAL, &[notices::of_error(&error)], &[]);
            (event == HookEvent::SessionStart).then(|| reply(event, "", &untold(&cx, &[])))?
        })?;
        std::io::Write::write_all(&mut std::io::stdout(), (text + "\n").as_bytes()).ok()
    };
    let _ = std::panic::catch_unwind(answer);
}

fn answer(cx: &Context, event: HookEvent, input: &HookInput, cwd: &Path) -> Result<Option<String>> {
    let (machine, config) = (&cx.machine, cx.config()?);
    let bindings = unattended::bindings_at(machine, &config, cwd);
    match event {
        HookEvent::SessionStart => return start(cx, &config, &bindings, cwd),
        HookEvent::UserPromptSubmit => {
            if let Some(binding) = bindings.first().filter(|_| config.hooks.recall) {
                return Ok(reply(
                    event,
                    &briefing::for_prompt(machine, binding, &input.conversation, &input.prompt)?,
                    "",
                ));
            }
        }
        HookEvent::PostToolUse => {
            let Some(file) = input
                .written_file
                .as_ref()
                .map(|file| real_path(&cwd.join(file)))
            else {
                return Ok(None);
            };
            let teams = bindings
                .iter()
                .filter(|binding| file.starts_with(&binding.dir))
                .filter_map(|binding| crate::team::binding_of(machine, binding));
            let holds_file = |binding: &Binding| {
                file.strip_prefix(&binding.dir)
                    .is_ok_and(|path| binding.covers(&path.to_string_lossy().replace('\\', "/")))
            };
            bindings
                .iter()
                .cloned()
                .chain(teams)
                .filter(holds_file)
                .try_for_each(|binding| crate::sync::snapshot(machine, &binding))?;
        }
        HookEvent::Stop | HookEvent::SessionEnd
            if unattended::has_work(machine, &config, &bindings) =>
        {
            let sender = cx.start_background("send", cwd);
            if config.hooks.mode == SendMode::Foreground {
                wait(sender, 2 * crate::git::remote::TIMEOUT);
            }
        }
        HookEvent::Stop | HookEvent::SessionEnd => {}
    }
    Ok(None)
}

fn wait(child: Option<Child>, budget: Duration) {
    let (Some(mut child), started) = (child, Instant::now()) else {
        return;
    };
    while started.elapsed() < budget && child.try_wait().is_ok_and(|status| status.is_none()) {
        std::thread::sleep(Duration::from_millis(4));
    }
}

fn start(cx: &Context, config: &Config, known: &[Binding], cwd: &Path) -> Result<Option<String>> {
    if known.is_empty()
        && !config.defaults.iter().any(|default| default.adopt)
        && !crate::setup::find::could_be_known(config, cwd)
    {
        return Ok(None);
    }
    wait(cx.start_background("start", cwd), START_BUDGET);
    let bindings = unattended::bindings_at(&cx.machine, &Config::load(&cx.machine)?, cwd);
    let context = briefing::at_start(&cx.machine, &bindings).unwrap_or_default();
    Ok(reply(
        HookEvent::SessionStart,
        &context,
        &untold(cx, &bindings),
    ))
}

fn untold(cx: &Context, bindings: &[Binding]) -> String {
    let keys = bindings
        .iter()
        .map(|binding| binding.key.as_str())
        .chain([GENERAL]);
    let lines: Vec<String> = keys
        .flat_map(|key| notices::take_untold(&cx.machine, key))
        .map(|text| format!("git-mem: {text}"))
        .collect();
    crate::cli::output::printable(&lines.join("\n"), false)
}
