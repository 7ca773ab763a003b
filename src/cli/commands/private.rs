use crate::cli::Context;
use crate::config::{Binding, Config};
use crate::error::{Error, Exit, Result, quoted};
use crate::resolver::Names;
use crate::sync::{self, View};

/// Keep an entry, or all that match a pattern, on this machine; or list what is private
///
/// Its index lines stay here too. A version that was sent earlier stays on the branch until it is purged.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem private salary-notes\n  git mem private 'local_*'\n  git mem private --remove salary-notes"
)]
pub struct Private {
    /// Entries, or patterns over file and folder names
    #[arg(value_name = "ENTRY|PATTERN", add = super::complete::entries())]
    names: Vec<String>,
    /// Let them be sent again
    #[arg(long, requires = "names")]
    remove: bool,
}

impl Private {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.names.is_empty() {
            let patterns = cx.binding_or_proposed()?.private;
            if !cx.out.json(&serde_json::json!({ "private": patterns })) {
                patterns.iter().for_each(|pattern| cx.out.print(pattern));
            }
            return Ok(Exit::Done);
        }
        let binding = cx.binding_or_local()?;
        let session = View::open(&cx.machine, &binding)?;
        let (memory, published) = (
            session.local().clone(),
            session.memory_at(session.state.tip)?.files,
        );
        let names = Names::live(&memory.files, &memory.policy().index);
        let pattern_of = |given: &String| {
            let name = crate::resolver::entry_name(&binding, given);
            let is_pattern = name.contains(['*', '?', '[', '{', '/', '.'])
                || binding.private.contains(&name)
                || binding.dir.join(&name).is_dir();
            match is_pattern && !memory.files.contains_key(name.as_str()) {
                true => Ok(name),
                false => names
                    .pick_live(&name, &memory.meta)
                    .map(|entry| globset::escape(&entry.name())),
            }
        };
        let patterns = self
            .names
            .iter()
            .map(pattern_of)
            .collect::<Result<Vec<_>>>()?;
        let named = Binding {
            private: patterns.clone(),
            ..binding.clone()
        }
        .private_patterns()
        .map_err(|error| Error::usage(error.to_string(), "correct the pattern"))?;
        let now = Config::update_binding(&cx.machine, &binding.key, |binding| {
            binding
                .private
                .retain(|pattern| !patterns.contains(pattern));
            binding
                .private
                .extend(patterns.iter().filter(|_| !self.remove).cloned());
        })?;
        if self.remove {
            sync::update_state(&cx.machine, &binding.key, |state, _| {
                let _: () = state
                    .removed_by_rewrite
                    .retain(|path| !named.is_match(path));
                Ok(())
            })?;
            let still = now.private_patterns().unwrap_or_default();
            if let Some(path) = memory
                .files
                .keys()
                .find(|path| named.is_match(path) && still.is_match(path))
            {
                return Err(Error::refused(
                    format!("{path} is still private, by another pattern"),
                    "`git mem private` lists them",
                ));
            }
        }
        cx.out.json(&serde_json::json!({ "private": now.private }));
        patterns.iter().for_each(|pattern| {
            cx.out.say(format!(
                "{pattern} {}.",
                if self.remove {
                    "will be sent by the next sync"
                } else {
                    "stays on this machine"
                }
            ))
        });
        for path in published
            .keys()
            .filter(|path| !self.remove && binding.remote.is_some() && named.is_match(path))
        {
            crate::cli::output::problem(&format!(
                "warning: {path} was sent earlier. To take it off the branch: git mem purge --keep {}",
                quoted(path)
            ));
        }
        Ok(Exit::Done)
    }
}
