//! What one build stored, the other opens whole and carries on from.

use super::builds::{Build, column, run_hook};
use crate::world::{Machine, World, token, topic};
use serde_json::{Value, json};

const PROPOSAL: &str = "mem/proposal/a-example-com/proposed";

/// A machine in the middle of its work, and those that it works with.
struct Busy {
    world: World,
    machine: Machine,
    /// The same person's other machine.
    laptop: Machine,
    reviewer: Machine,
}

/// Leaves as much unfinished as can be, all of it by `build`.
fn make_busy(build: Build) -> Busy {
    let world = World::new();
    let a = build.bound(&world, "a");
    for name in [
        "plain", "pinned", "archived", "deleted", "disputed", "emptied", "proposed",
    ] {
        a.learn(name);
    }
    a.ok("sync");
    let laptop = build.bound(&world, "laptop");

    let team = world.bare("team.git");
    a.ok(&format!("team init --remote {team}"));
    let reviewer = world.clone_of(&team, "mem/team");
    reviewer.write("rule.md", "A team rule.\n");
    reviewer.commit_all().exits(0);
    reviewer.git("push -q");
    a.ok("share proposed");
    a.append("team-memory/rule.md", "An edit that is not shared.\n");

    a.learn("salary");
    a.learn("diary");
    for command in [
        "private salary diary",
        "archive archived diary",
        "pin pinned",
        "policy max_lines 150",
    ] {
        a.ok(command);
    }
    laptop.forget("deleted");
    laptop.replace("disputed.md", "The fact", "One fact");
    laptop.ok("sync");
    a.replace("disputed.md", "The fact", "Another fact");
    a.write("key.md", topic("key", &token()));
    a.write("emptied.md", "");
    // A sync with no one watching leaves notices that have not been told.
    run_hook(&a, "git mem hook Stop", json!({})).exits(0);

    a.learn("offline");
    world.offline(|| a.mem("sync").exits(3));
    a.learn("last-archived");
    a.ok("archive last-archived");
    Busy {
        world,
        machine: a,
        laptop,
        reviewer,
    }
}

fn status(machine: &Machine) -> Value {
    machine.ok("status --json").json()["memories"][0].take()
}

fn sorted(mut names: Vec<&str>) -> Vec<&str> {
    names.sort_unstable();
    names
}

fn commits(machine: &Machine) -> Vec<String> {
    let log = machine.ok("log --json").json();
    column(&log["events"], "commit")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn assert_all_is_found(a: &Machine) {
    let status = status(a);
    assert_eq!(status["caps"]["lines"], 150);
    assert!(status["last_sync"].is_string() && status["failure"].is_string());
    assert_eq!(
        sorted(column(&status["held"], "path")),
        ["emptied.md", "key.md"]
    );
    assert_eq!(
        sorted(column(&status["unsent"], "path")),
        ["MEMORY.md", "last-archived.md", "offline.md"]
    );
    assert_eq!(column(&status["team"]["proposals"], "branch"), [PROPOSAL]);
    assert_eq!(column(&status["team"]["unsent"], "path"), ["rule.md"]);

    let archive = a.ok("archive --list --json").json();
    assert_eq!(
        sorted(column(&archive["archived"], "path")),
        ["archived.md", "diary.md", "last-archived.md"]
    );
    let open = a.ok("resolve --list --json").json();
    assert_eq!(column(&open["disagreements"], "path"), ["disputed.md"]);
    assert_eq!(a.ok("pin --json").json()["pins"], json!(["pinned.md"]));
    assert_eq!(
        a.ok("private --json").json()["private"],
        json!(["salary.md", "diary.md"])
    );
    for name in ["plain", "salary", "diary", "archived", "deleted"] {
        a.ok(&format!("show {name}"))
            .says(&format!("The fact of {name}."));
    }
}

fn assert_work_goes_on(busy: &Busy) {
    let a = &busy.machine;
    // The last change before the switch of builds can be taken back.
    a.ok("undo");
    assert!(a.has("last-archived.md"));

    let reply = run_hook(a, "git mem hook SessionStart", json!({})).json();
    let told = reply["systemMessage"].as_str().unwrap();
    assert!(told.contains("deleted.md"), "{told}");

    let report = a.mem("sync --json").exits(1).json();
    let report = &report["memories"][0];
    assert_eq!(
        sorted(column(&report["held"], "path")),
        ["emptied.md", "key.md"]
    );
    assert_eq!(report["damaged_store"], Value::Null);

    a.write("key.md", topic("key", "It is in the vault."));
    for command in [
        "restore --held",
        "restore archived diary deleted",
        "resolve disputed --keep both",
    ] {
        a.ok(command);
    }
    busy.reviewer.git("pull -q");
    busy.reviewer
        .git(&format!("merge -q --no-edit origin/{PROPOSAL}"));
    busy.reviewer.git("push -q");
    a.ok("sync");
    assert!(a.has("team-memory/proposed.md") && !a.has("proposed.md"));
    assert!(a.read("team-memory/rule.md").contains("not shared"));

    busy.laptop.ok("sync");
    for name in [
        "offline", "archived", "deleted", "emptied", "disputed", "key",
    ] {
        let path = format!("{name}.md");
        assert_eq!(busy.laptop.read(&path), a.read(&path));
    }
    assert!(a.read("emptied.md").contains("The fact of emptied."));
    let published = busy.world.objects_in(&busy.world.remote);
    for secret in ["salary", "diary", &token()] {
        assert!(!published.contains(secret), "{secret} was sent");
    }
}

fn switch_builds(writer: Build, reader: Build) {
    let busy = make_busy(writer);
    let files = busy.machine.files();
    let history = commits(&busy.machine);
    reader.install(&busy.machine);
    assert_all_is_found(&busy.machine);
    assert_eq!(commits(&busy.machine), history);
    assert_eq!(busy.machine.files(), files);
    assert_work_goes_on(&busy);
}

#[test]
#[ignore = "needs the released build"]
fn what_the_released_build_stored_opens_whole() {
    switch_builds(Build::Released, Build::Current);
}

#[test]
#[ignore = "needs the released build"]
fn the_released_build_opens_what_this_one_stored() {
    switch_builds(Build::Current, Build::Released);
}
