//! A stand-in for ssh, which counts connections and uses no network.

use crate::world::{Machine, read, script, write};
use std::path::PathBuf;

/// The `ssh` of one machine.
pub struct MockSsh {
    program: PathBuf,
    /// Each connection adds a line to this file.
    log: PathBuf,
}

impl MockSsh {
    /// Makes a remote named `host:path` reach `path` on this computer.
    pub fn install(machine: &Machine) -> MockSsh {
        let ssh = MockSsh {
            program: machine.home.join("bin/ssh"),
            log: machine.home.join("connections"),
        };
        ssh.reset_count();
        ssh.accept_logins();
        ssh
    }

    /// Each connection runs the remote's command, which is the last argument.
    pub fn accept_logins(&self) {
        self.on_connection("for last; do :; done\nexec sh -c \"$last\"");
    }

    pub fn refuse_logins(&self) {
        self.on_connection("echo 'Permission denied (publickey).' >&2; exit 255");
    }

    /// Each connection runs these shell commands.
    pub fn on_connection(&self, commands: &str) {
        // `ssh -G` only prints settings, so it is no connection.
        let log = self.log.display();
        let body = format!("[ \"$1\" = -G ] && exit\necho >>{log}\n{commands}");
        script(&self.program, &body);
    }

    pub fn reset_count(&self) {
        write(&self.log, "");
    }

    /// How many connections were made since the count was last reset.
    pub fn connections(&self) -> usize {
        read(&self.log).lines().count()
    }
}
