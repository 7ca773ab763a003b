use crate::cli::output::Style;
use crate::cli::{Context, render};
use crate::config::Binding;
use crate::error::{Error, Exit, Result};
use crate::git::{self, Settings};
use crate::memory::text::squeeze;
use crate::setup::defaults;
use crate::store::upkeep;
use crate::sync::Session;

const OLDEST_GIT: [u32; 2] = [2, 39];

/// Check this machine's set-up: git, the config, the store, the remote and the hooks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git mem doctor")]
pub struct Doctor {}

fn git_version(cx: &Context) -> Result<String> {
    let text = git::run(git::in_folder(&cx.cwd).arg("--version"))?;
    let version: Vec<u32> = text.split([' ', '.']).filter_map(|part| part.parse().ok()).collect();
    if version[..] < OLDEST_GIT[..] {
        Err(Error::refused(format!("{text} is too old"), "install git 2.39 or later"))
    } else {
        Ok(text)
    }
}

fn store(cx: &Context) -> Result<String> {
    let path = cx.machine.store_path();
    if path.exists() && !upkeep::is_sound(&path) {
        return Err(Error::refused(
            format!("{} is damaged", path.display()),
            "a sync rebuilds it when it meets the damage; to do so now, move that folder away",
        ));
    }
    Ok(cx.machine.show(&path))
}

fn remote(cx: &Context, binding: &Binding) -> Result<String> {
    let settings = Settings::read(&binding.root)?;
    let Some(address) = binding.url(&settings) else { return Ok("none".to_owned()) };
    let has_branch = defaults::branches_of(&cx.machine, &address, &settings, None)?.contains(&binding.branch);
    Ok(format!(
        "{} answers, and has {}branch {}",
        git::url::redact(&address),
        if has_branch { "" } else { "no " },
        binding.branch
    ))
}

impl Doctor {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let config = cx.config().map(|_| cx.machine.show(&crate::config::Config::path(&cx.machine)));
        let bindings = cx.bindings().unwrap_or_default();
        let mut checks = vec![("git", git_version(cx)), ("config", config), ("store", store(cx))];
        checks.extend(bindings.is_empty().then(|| {
            (
                "memory",
                cx.binding_or_proposed()
                    .map(|binding| format!("{} (not set up; run `git mem init`)", cx.machine.show(&binding.dir))),
            )
        }));
        for binding in bindings
            .iter()
            .flat_map(|binding| [binding.clone()].into_iter().chain(crate::team::binding_of(&cx.machine, binding)))
        {
            checks.push(("memory", Session::look(&cx.machine, &binding).map(|_| cx.machine.show(&binding.dir))));
            checks.push(("remote", remote(cx, &binding)));
        }
        let has_hooks = super::hooks::are_in_claude(cx);
        checks.push((
            "hooks",
            Ok(if has_hooks {
                "in Claude Code's settings"
            } else {
                "not in Claude Code's settings; see `git mem hooks install -h`"
            }
            .to_owned()),
        ));
        let detail = |result: &Result<String>| {
            result
                .as_ref()
                .map_or_else(|error| squeeze(&format!("{error}; {}", error.hint().unwrap_or_default())), String::clone)
        };
        let entries: Vec<_> = checks
            .iter()
            .map(|(name, result)| serde_json::json!({ "name": name, "ok": result.is_ok(), "detail": detail(result) }))
            .collect();
        if !cx.out.json(&serde_json::json!({ "checks": entries })) {
            let row = |(name, result): &(&str, Result<String>)| {
                vec![
                    if result.is_ok() { Style::Green.on("ok") } else { Style::Red.on("FAIL") },
                    name.to_string(),
                    detail(result),
                ]
            };
            render::table(&cx.out, &checks.iter().map(row).collect::<Vec<_>>());
        }
        Ok(if checks.iter().all(|(_, result)| result.is_ok()) { Exit::Done } else { Exit::Attention })
    }
}
