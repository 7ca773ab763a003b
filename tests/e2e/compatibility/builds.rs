//! Puts either build of the program on a scratch machine.

use crate::world::{Machine, PROGRAM, Run, World};
use serde_json::Value;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug)]
pub enum Build {
    Released,
    Current,
}

impl Build {
    pub fn program(self) -> PathBuf {
        match self {
            Build::Current => PathBuf::from(PROGRAM),
            Build::Released => {
                let path = std::env::var_os("GIT_MEM_RELEASED")
                    .expect("GIT_MEM_RELEASED must name the released program; see .ci/run");
                std::fs::canonicalize(path).expect("GIT_MEM_RELEASED names no file")
            }
        }
    }

    /// Makes this build the machine's `git mem`. Both builds get the same path, as in a real
    /// upgrade. A symlink would not do, since installed hooks name the file that it leads to.
    pub fn install(self, machine: &Machine) {
        let install = r#"mkdir -p ~/bin && rm -f ~/bin/git-mem &&
            { ln "$0" ~/bin/git-mem || cp "$0" ~/bin/git-mem; }"#;
        let mut shell = machine.command("sh");
        Run::of(shell.args(["-c", install]).arg(self.program()), "").exits(0);
    }

    /// A machine that has this build, and no binding.
    pub fn machine(self, world: &World, name: &str) -> Machine {
        let machine = world.machine(name);
        self.install(&machine);
        machine
    }

    /// A machine that has this build, and is bound to the world's remote.
    pub fn bound(self, world: &World, name: &str) -> Machine {
        let machine = self.machine(world, name);
        machine.ok(&format!("init --remote {}", world.remote));
        machine
    }
}

/// Runs a hook's command line as the agent does, and waits for the work that it leaves running.
pub fn run_hook(machine: &Machine, command: &str, mut input: Value) -> Run {
    input["cwd"] = machine.project.to_str().into();
    // Background jobs inherit descriptor 3, so the output ends only when the last has exited.
    let line = format!("exec 3>&1; {command}");
    Run::of(
        machine.command("sh").args(["-c", &line]),
        &input.to_string(),
    )
}

/// The string under `key` in each object of a JSON array.
#[track_caller]
pub fn column<'a>(rows: &'a Value, key: &str) -> Vec<&'a str> {
    let mut cells = Vec::new();
    for row in rows.as_array().expect("an array") {
        cells.push(row[key].as_str().expect("a string"));
    }
    cells
}
