//! How the last sync of a binding went, for `status` and for the hooks. Losing it loses no memory.

use crate::config::Machine;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// When the remote was last reached, in seconds since 1970.
    pub synced: Option<i64>,
    pub failure: Option<String>,
    pub login_refused: bool,
}

fn path(machine: &Machine, key: &str) -> PathBuf {
    super::state::folder(&machine.store_path()).join(format!("{key}.outcome.json"))
}

impl Outcome {
    pub fn load(machine: &Machine, key: &str) -> Outcome {
        std::fs::read(path(machine, key))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    /// Written in place and padded: truncating a file makes some file systems flush it, on every idle sync.
    pub fn save(&self, machine: &Machine, key: &str) {
        let write = || {
            let _ = std::fs::create_dir(super::state::folder(&machine.store_path()));
            let mut file = std::fs::File::options()
                .create(true)
                .write(true)
                .truncate(false)
                .open(path(machine, key))?;
            let mut text = serde_json::to_vec(self)?;
            text.resize(text.len().max(file.metadata()?.len() as usize), b' ');
            std::io::Write::write_all(&mut file, &text)
        };
        let _: std::io::Result<()> = write();
    }
}
