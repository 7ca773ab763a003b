use crate::cli::Context;
use crate::error::{Error, Exit, Result};
use crate::memory::Policy;

const KEYS: [&str; 6] = [
    "index",
    "max_lines",
    "max_size",
    "size_unit",
    "target_percent",
    "on_overflow",
];

/// Show or set the policy that all machines share
///
/// `size_unit` is `chars` (UTF-16 units, as Claude Code counts) or `bytes`. `on_overflow` is `evict` or `refuse`.
/// An index over a cap is brought down to `target_percent` of it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git mem policy\n  git mem policy on_overflow refuse\n  git mem policy --allow-secret 1a2b3c4d"
)]
pub struct PolicyCommand {
    /// The key to show or set
    #[arg(value_parser = KEYS)]
    key: Option<String>,
    /// Its new value
    value: Option<String>,
    /// Let a false alarm of the secret check pass, by the fingerprint that it printed
    #[arg(long, value_name = "FINGERPRINT", conflicts_with = "key")]
    allow_secret: Vec<String>,
}

impl PolicyCommand {
    pub fn run(self, cx: &Context) -> Result<Exit> {
        if self.value.is_none() && self.allow_secret.is_empty() {
            let mut table = cx.view()?.local().clone().policy().to_table();
            table.retain(|key, _| self.key.as_ref().is_none_or(|wanted| wanted == key));
            if !cx.out.json(&table) {
                let one = self
                    .key
                    .and_then(|key| table.get(&key))
                    .map(|value| value.as_str().map_or(value.to_string(), str::to_owned));
                cx.out.print(one.unwrap_or(table.to_string()).trim_end());
            }
            return Ok(Exit::Done);
        }
        if !self
            .allow_secret
            .iter()
            .all(|given| given.len() == 8 && given.chars().all(|c| c.is_ascii_hexdigit()))
        {
            return Err(Error::usage(
                "a fingerprint is eight hexadecimal digits",
                "`git mem check` prints it beside the alarm",
            ));
        }
        cx.edit(&cx.binding_or_local()?, "Policy", |memory, _, policy| {
            let (mut table, setting) =
                (policy.to_table(), self.key.clone().zip(self.value.clone()));
            table.extend(setting.clone().map(|(key, value)| {
                (
                    key,
                    value
                        .parse()
                        .map_or(toml::Value::String(value), toml::Value::Integer),
                )
            }));
            let mut policy = Policy::from_table(table)
                .map_err(|error| Error::usage(error.to_string(), "see `git mem policy --help`"))?;
            policy
                .allowed_secrets
                .extend(self.allow_secret.iter().map(|given| given.to_lowercase()));
            memory.set_policy(policy)?;
            Ok(vec![setting.map_or(
                "Allowed it, on every machine.".to_owned(),
                |(key, value)| format!("Set {key} to {value}."),
            )])
        })?;
        Ok(Exit::Done)
    }
}
