use crate::cli::Context;
use crate::config::Config;
use crate::error::{Error, Exit, Result};
use crate::sync::{self, rewrite};

/// Stop syncing this project; no memory is deleted
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git mem unlink\n  git mem unlink --purge")]
pub struct Unlink {
    /// Also remove its history and archive from this machine's store
    #[arg(long)]
    purge: bool,
}

impl Unlink {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        let (machine, mut bindings) = (&cx.machine, cx.bindings()?);
        if bindings.is_empty() {
            // A project that was unlinked earlier is still in the store.
            bindings.push(
                self.purge
                    .then(|| cx.binding_or_proposed())
                    .ok_or(Error::Unbound)??,
            );
        }
        if self.purge
            && !cx.confirm(
                "Remove this project's history from the store? What no remote has is then gone for good",
                true,
            )?
        {
            return Err(Error::Cancelled);
        }
        Config::update(machine, |config| {
            config
                .bindings
                .retain(|binding| !bindings.iter().any(|gone| gone.key == binding.key));
            for binding in &bindings {
                config.unlinked.retain(|old| old.dir != binding.dir);
                config.unlinked.push(crate::config::Unlinked {
                    dir: binding.dir.clone(),
                    private: binding.private.clone(),
                });
            }
            Ok(())
        })?;
        for binding in &bindings {
            if self.purge {
                [binding.key.clone(), binding.team_key()]
                    .iter()
                    .try_for_each(|key| rewrite::forget(machine, key))?;
                sync::discard_staged(machine, binding)?;
                sync::discard_staged(
                    machine,
                    &crate::config::Binding {
                        key: binding.team_key(),
                        ..binding.clone()
                    },
                )?;
            } else if binding.remote.is_some() {
                sync::update_state(machine, &binding.key, |state, _| {
                    let _: () = state.forget_branch();
                    Ok(())
                })?;
            }
            crate::unattended::notices::forget(machine, &binding.key);
            cx.out.say(format!(
                "Unlinked {}. Its files and its remote are as they were.",
                machine.show(&binding.dir)
            ));
        }
        if self.purge {
            rewrite::drop_unreachable(machine)?;
            cx.out.say("Its history is gone from the store.");
        }
        cx.out
            .json(&serde_json::json!({ "unlinked": bindings.iter().map(|binding| &binding.dir).collect::<Vec<_>>() }));
        Ok(Exit::Done)
    }
}
