//! Adds our hooks to the user's settings file and takes them out, leaving every other byte as it was.

use super::protocol::Event;
use crate::disk;
use crate::error::{Error, Result};
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use jsonc_parser::json;
use std::path::Path;

/// Seconds. A foreground send needs the time; every other hook returns long before.
const TIMEOUT: u32 = 90;

fn is_ours(hook: &CstNode) -> bool {
    let command = hook
        .to_serde_value()
        .and_then(|hook| shlex::split(hook.get("command")?.as_str()?))
        .unwrap_or_default();
    matches!(&command[..], [program, verb, ..] if verb == "hook" && Path::new(program).file_stem().is_some_and(|name| name == "git-mem"))
}

/// Makes the file hold our hook for each of `events`, and for no other. Returns whether it changed.
pub fn set_hooks(file: &Path, program: &Path, events: &[Event]) -> Result<bool> {
    let bad = |reason: String| Error::BadFile {
        path: file.to_owned(),
        reason,
    };
    let old = disk::read_text(file)?.unwrap_or_default();
    let root =
        CstRootNode::parse(&old, &Default::default()).map_err(|error| bad(error.to_string()))?;
    if events.is_empty() && !old.contains("git-mem") {
        return Ok(false);
    }
    let settings = root
        .object_value_or_create()
        .ok_or_else(|| bad("it is not a JSON object".into()))?;
    let hooks = settings
        .object_value_or_create("hooks")
        .ok_or_else(|| bad("`hooks` is not an object".into()))?;
    for event in Event::ALL {
        // An exit code other than 0 would reach the person, as after this program is removed.
        let command = format!(
            "{} hook {} || true",
            crate::error::quoted(&program.to_string_lossy()),
            event.name()
        );
        let wanted = events.contains(&event).then_some(command);
        if remove_others(&hooks, event, wanted.as_deref()) {
            continue;
        }
        if let Some(command) = wanted {
            let list = json!([{ "type": "command", "command": command, "timeout": TIMEOUT }]);
            let group = match event {
                Event::PostToolUse => json!({ "matcher": "Write|Edit|MultiEdit", "hooks": list }),
                _ => json!({ "hooks": list }),
            };
            hooks
                .array_value_or_create(&event.name())
                .ok_or_else(|| bad(format!("`hooks.{}` is not a list", event.name())))?
                .append(group);
        }
    }
    if let Some(empty) = settings
        .get("hooks")
        .filter(|_| hooks.properties().is_empty())
    {
        empty.remove();
    }
    let new = root.to_string();
    if new != old {
        disk::replace(file, &new)?;
    }
    Ok(new != old)
}

/// Removes each hook of ours but `wanted`, and says whether that one is there.
fn remove_others(hooks: &CstObject, event: Event, wanted: Option<&str>) -> bool {
    let Some(groups) = hooks.array_value(&event.name()) else {
        return false;
    };
    let (mut is_there, mut removed_any) = (false, false);
    for group in groups.elements() {
        let Some(list) = group
            .as_object()
            .and_then(|group| group.array_value("hooks"))
        else {
            continue;
        };
        for hook in list.elements().into_iter().filter(is_ours) {
            if !is_there
                && hook
                    .to_serde_value()
                    .is_some_and(|hook| hook["command"].as_str() == wanted)
            {
                is_there = true;
                continue;
            }
            removed_any = true;
            if list.elements().len() == 1 {
                group.clone().remove()
            } else {
                hook.remove()
            }
        }
    }
    if let Some(empty) = hooks
        .get(&event.name())
        .filter(|_| removed_any && groups.elements().is_empty())
    {
        empty.remove();
    }
    is_there
}

/// The program that our hooks run.
pub fn hooked_program(file: &Path) -> Option<String> {
    let settings: serde_json::Value = serde_json::from_str(&disk::read_text(file).ok()??).ok()?;
    let hooks = settings["hooks"]["SessionStart"]
        .as_array()?
        .iter()
        .filter_map(|group| group["hooks"].as_array())
        .flatten();
    hooks
        .filter_map(|hook| shlex::split(hook["command"].as_str()?)?.into_iter().next())
        .find(|program| program.contains("git-mem"))
}

pub fn has_hooks(file: &Path, event: Event) -> bool {
    let command = format!(" hook {} ", event.name());
    disk::read_text(file)
        .ok()
        .flatten()
        .is_some_and(|text| text.contains("git-mem") && text.contains(&command))
}
