//! The temporary folder that holds every machine and remote.

use crate::machine::{Machine, PROGRAM};
use std::fs;

/// How many notes a memory has, unless a row says otherwise.
pub const USUAL_NOTES: usize = 100;

/// Stands in for ssh: it logs the connection, waits 100 ms, and runs the remote's side here.
const SLOW_SSH: &str = r#"
echo >>"$HOME/../connections"
sleep 0.1
for last; do :; done
exec sh -c "$last"
"#;

/// How machines reach their remote.
#[derive(Clone, Copy)]
pub enum Transport {
    Path,
    Ssh,
}

/// Two machines that have the same memory, and a remote of their own.
pub struct Pair {
    pub first: Machine,
    pub second: Machine,
    pub remote: String,
}

/// A temporary folder. Each machine or pair in it needs a name of its own.
pub struct Scratch {
    folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Scratch {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("slow-ssh"), SLOW_SSH).unwrap();
        Scratch { folder }
    }

    pub fn machine(&self, name: &str) -> Machine {
        Machine::new(self.folder.path().join(name))
    }

    /// Two machines and an empty remote. Only the first has the notes so far.
    fn unsynced_pair(&self, name: &str, notes: usize, transport: Transport) -> Pair {
        let first = self.machine(&format!("{name}-a"));
        let second = self.machine(&format!("{name}-b"));
        first.learn(notes);
        let path = format!("{}/{name}.git", self.folder.path().display());
        first.run(&["git", "init", "-q", "--bare", &path]);
        let remote = match transport {
            Transport::Path => path,
            Transport::Ssh => format!("host:{path}"),
        };
        Pair {
            first,
            second,
            remote,
        }
    }

    /// A pair that syncs with git-mem.
    pub fn pair(&self, name: &str, notes: usize, transport: Transport) -> Pair {
        let pair = self.unsynced_pair(name, notes, transport);
        let remote = &pair.remote;
        let init = [PROGRAM, "init", "--project", "app", "--remote", remote];
        pair.first.run(&init);
        pair.second.run(&init);
        pair
    }

    /// A pair that syncs with plain git. Each memory directory is a clone, and commands run in it.
    pub fn git_pair(&self, name: &str, notes: usize, transport: Transport) -> Pair {
        let mut pair = self.unsynced_pair(name, notes, transport);
        pair.first.project = pair.first.memory.clone();
        pair.second.project = pair.second.memory.clone();

        let first = &pair.first;
        first.run(&["git", "init", "-q"]);
        first.run(&["git", "add", "-A"]);
        first.run(&["git", "commit", "-qm", "start"]);
        first.run(&["git", "remote", "add", "origin", &pair.remote]);
        first.run(&["git", "push", "-qu", "origin", "main"]);
        pair.second.run(&["git", "clone", "-q", &pair.remote, "."]);
        pair
    }

    /// How many ssh connections a command makes.
    pub fn connections(&self, machine: &Machine, words: &[&str]) -> usize {
        let log = self.folder.path().join("connections");
        fs::write(&log, "").unwrap();
        machine.run(words);
        fs::read_to_string(log).unwrap().lines().count()
    }
}
