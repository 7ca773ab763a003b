//! Keeps the hooks from trying a default remote again after it has refused the login, since
//! repeated bad logins can lock an account. The engine does the same for the remote of a binding.

use crate::config::{Config, Machine};
use crate::error::{Error, RemoteError, Result};
use crate::git::Settings;
use crate::memory::text::short_hash;
use crate::setup;
use crate::sync::last_sync::LastSync;

/// The key under which a default remote's refusal is recorded.
fn key_of(address: &str) -> String {
    format!("default-{}", short_hash(address))
}

/// The branches of a default remote. One that refused the last login is not asked, and counts as
/// having none.
pub fn branches_of(machine: &Machine, address: &str, settings: &Settings) -> Result<Vec<String>> {
    let key = key_of(address);
    if LastSync::load(machine, &key).login_refused {
        tracing::debug!(address, "not asking a remote that refused the last login");
        return Ok(Vec::new());
    }
    let branches = setup::branches_unattended(machine, address, settings);
    if let Err(Error::Remote(RemoteError::Login(_))) = &branches {
        tracing::debug!(address, "the login was refused, so the hooks stop trying");
        let refused = LastSync {
            login_refused: true,
            ..LastSync::default()
        };
        refused.save(machine, &key);
    }
    branches
}

/// Lets the hooks ask the default remotes again.
pub fn allow_again(machine: &Machine, config: &Config) {
    for default in &config.defaults {
        let key = key_of(&default.remote);
        if LastSync::load(machine, &key).login_refused {
            LastSync::default().save(machine, &key);
        }
    }
}
