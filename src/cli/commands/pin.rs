use crate::cli::Context;
use crate::error::{Error, Exit, Result};
use crate::memory::Policy;
use crate::resolver::{Names, Target};

/// Keep entries or sections in the index whatever the caps say, or list the pins
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem pin use-pnpm\n  git mem pin --section 'Standing rules'"
)]
pub struct Pin {
    /// Entries, or headings of the index
    #[arg(value_name = "ENTRY", add = super::complete::entries())]
    entries: Vec<String>,
    /// The names are headings, though an entry may be called the same
    #[arg(long)]
    section: bool,
}

/// Let pinned entries or sections be evicted again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git mem unpin use-pnpm")]
pub struct Unpin {
    /// Entries, or headings of the index
    #[arg(value_name = "ENTRY", required = true, add = super::complete::entries())]
    entries: Vec<String>,
    /// The names are headings, though an entry may be called the same
    #[arg(long)]
    section: bool,
}

/// Each pin as `Names` has it: a path, or `# Title`.
fn pins(policy: &Policy) -> Vec<String> {
    policy
        .pins
        .iter()
        .cloned()
        .chain(
            policy
                .pinned_sections
                .iter()
                .map(|title| format!("# {title}")),
        )
        .collect()
}

fn set_pins(
    cx: &Context,
    entries: &[String],
    only_sections: bool,
    is_pinned: bool,
) -> Result<Exit> {
    let binding = cx.binding_or_local()?;
    cx.edit(&binding, "Pin", |memory, session, mut policy| {
        let mut names = if is_pinned {
            Names::live_and_sections(memory)
        } else {
            Names::pinned(memory)
        };
        names.retain(|target| match target {
            Target::Section(_) => true,
            entry => !only_sections && entry.name() != policy.index,
        });
        let mut done = Vec::new();
        for given in entries {
            let target = {
                let name = crate::resolver::entry_name(&binding, given);
                if is_pinned {
                    names.pick_live(&name, &memory.meta)
                } else {
                    names.pick(&name, "pinned")
                }?
            };
            let found = target.name();
            if is_pinned
                && (session.private().is_match(&found)
                    || !crate::check::secrets::find(&found).is_empty())
            {
                return Err(Error::refused(
                    format!("{found} stays on this machine, and a pin would publish its name"),
                    "it is never evicted anyway",
                ));
            }
            let (set, name) = match target {
                Target::Section(title) => (&mut policy.pinned_sections, title),
                _ => (&mut policy.pins, &found),
            };
            let _ = if is_pinned {
                set.insert(name.to_owned())
            } else {
                set.remove(name)
            };
            done.push(format!(
                "{} {found}.",
                if is_pinned { "Pinned" } else { "Unpinned" }
            ));
        }
        memory.set_policy(policy)?;
        Ok(done)
    })?;
    Ok(Exit::Done)
}

impl Pin {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if !self.entries.is_empty() {
            return set_pins(cx, &self.entries, self.section, true);
        }
        let policy = cx.view()?.local().clone().policy().clone();
        if !cx.out.json(
            &serde_json::json!({ "pins": policy.pins, "pinned_sections": policy.pinned_sections }),
        ) {
            pins(&policy).iter().for_each(|pin| cx.out.print(pin));
        }
        Ok(Exit::Done)
    }
}

impl Unpin {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        set_pins(cx, &self.entries, self.section, false)
    }
}
