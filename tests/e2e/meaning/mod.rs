//! Search and recall by meaning. `.ci/run` builds these with the feature, and fetches the models.

#[cfg(feature = "meaning")]
mod finding;
#[cfg(feature = "meaning")]
mod installing;

use crate::world::*;

#[test]
fn with_no_model_nothing_is_said_of_one_until_it_is_asked_for() {
    let world = World::new();
    let (a, _) = world.pair(&["deploys"]);
    assert_eq!(
        a.ok("search deploys").text,
        a.ok("search --words deploys").text
    );
    a.ok("doctor").never_says("model");
    a.ok("model").says("git mem model install");
    assert!(a.ok("model --json").json()["model"].is_null());
    a.ok("model remove").says("No model is installed.");
}

#[test]
#[cfg(not(feature = "meaning"))]
fn a_build_without_the_feature_says_how_to_get_it() {
    let world = World::new();
    let a = world.machine("a");
    a.mem("model install .").exits(4).says("--features meaning");
}

#[cfg(feature = "meaning")]
mod models {
    use crate::world::*;
    use std::path::{Path, PathBuf};

    /// `name` is `default` or `multilingual`.
    pub fn model(name: &str) -> PathBuf {
        let folder = std::env::var_os("GIT_MEM_MODELS");
        Path::new(&folder.expect("GIT_MEM_MODELS is set, as in .ci/run")).join(name)
    }

    pub fn install(machine: &Machine, name: &str) {
        machine.ok(&format!("model install {}", model(name).display()));
    }

    /// A file or a folder beside the store.
    pub fn in_data(machine: &Machine, name: &str) -> PathBuf {
        machine.store().with_file_name(name)
    }

    /// Writes a note that has only a body, and its line in the index.
    pub fn remember(machine: &Machine, name: &str, body: &str) {
        machine.write(&format!("{name}.md"), format!("{body}\n"));
        machine.append("MEMORY.md", &pointer(name));
    }

    pub const DUNNING: &str = "Overdue accounts get three reminders, and then a credit hold.";
    /// It has no word of `DUNNING`.
    pub const LATE_PAYERS: &str = "chasing customers who pay their bills late";

    /// A machine with three notes that have nothing to do with each other.
    pub fn machine_with_notes(world: &World) -> Machine {
        let a = world.bound("a");
        remember(&a, "dunning", DUNNING);
        remember(&a, "editor", "The user edits in Neovim, with a dark theme.");
        remember(
            &a,
            "pnpm",
            "Install front-end packages with pnpm, never yarn.",
        );
        a.ok("sync");
        a
    }
}
