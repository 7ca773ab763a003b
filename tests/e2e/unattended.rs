//! The client's hooks, default remotes, the other kinds of memory, and `watch`.

use crate::transport::with_counted_ssh;
use crate::world::*;
use serde_json::{Value, json};
use std::fs;

fn start(machine: &Machine) -> Value {
    serde_json::from_str(&machine.hook("SessionStart", json!({})).stdout).unwrap_or_default()
}

/// A slow machine may outlast the start's wait, so this also waits for the sync itself.
fn start_fully(machine: &Machine) {
    machine.ok("background start");
}

#[test]
fn installing_keeps_the_rest_of_the_settings_byte_for_byte() {
    let world = World::new();
    let a = world.machine("a");
    let (file, text) = (
        a.home.join(".claude/settings.json"),
        "{\n    \"z\": 1.50,\n    \"hooks\": {\n        \"Stop\": [\n            {\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n        ]\n    }\n}\n",
    );
    write(&file, text);
    (0..2).for_each(|_| drop(a.ok("hooks install --claude --recall")));
    let settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(
        (
            settings["hooks"].as_object().unwrap().len(),
            settings["hooks"]["Stop"].as_array().unwrap().len()
        ),
        (5, 2)
    );
    a.ok("hooks uninstall --claude");
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
    write(&file, "{ broken");
    a.mem("hooks install --claude")
        .exits(4)
        .says("settings.json is not valid");
}

#[test]
fn a_hook_never_fails_and_does_nothing_where_nothing_is_bound() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    for arguments in ["", "Nonsense --flag", "SessionStart", "stop", "PostToolUse"] {
        assert_eq!(
            Run::of(
                a.command(PROGRAM)
                    .arg("hook")
                    .args(arguments.split_whitespace()),
                "not json"
            )
            .exits(0)
            .text,
            ""
        );
    }
    for input in ["", "{}"] {
        let mut hook = a
            .command(PROGRAM)
            .args(["hook", "Stop"])
            .stdin(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        let mut left_open = hook.stdin.take().unwrap();
        std::io::Write::write_all(&mut left_open, input.as_bytes()).unwrap();
        assert!(hook.wait().unwrap().success());
    }
    assert!(!a.store().exists());
}

#[test]
fn a_turn_sends_its_changes_and_an_idle_one_starts_no_process() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.learn("two");
    a.hook("Stop", json!({}));
    eventually(|| world.commits() == 2);
    start_fully(&b);
    assert!(b.has("two.md"));
    script(&b.home.join("bin/git"), "touch ~/ran");
    b.hook("Stop", json!({}));
    b.hook(
        "PostToolUse",
        json!({ "tool_input": { "file_path": b.project.join("code.c") } }),
    );
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(!b.home.join("ran").exists());
}

#[test]
fn the_foreground_mode_has_sent_when_it_returns_and_receive_only_never_sends() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.ok("hooks install --claude --mode foreground");
    b.ok("hooks install --claude --mode receive-only");
    a.learn("two");
    b.learn("three");
    a.hook("SessionEnd", json!({}));
    assert_eq!(world.commits(), 2);
    start_fully(&b);
    b.ok("background send");
    assert!(b.has("two.md") && world.commits() == 2);
}

#[test]
fn a_version_that_another_agent_overwrote_can_be_got_back() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    for text in ["From the first agent.\n", "From the second agent.\n"] {
        a.write("one.md", text);
        a.hook(
            "PostToolUse",
            json!({ "tool_input": { "file_path": a.memory.join("one.md") } }),
        );
    }
    a.ok("sync");
    let log = a.ok("log one --json").json();
    a.ok(&format!(
        "restore one --at {}",
        log["events"]
            .as_array()
            .unwrap()
            .iter()
            .find(|event| event["local"] == true)
            .unwrap()["commit"]
    ));
    assert_eq!(a.read("one.md"), "From the first agent.\n");
}

#[test]
fn the_start_tells_the_agent_what_it_cannot_see_and_the_person_once() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two", "three"]);
    assert_eq!(start(&b), Value::Null);
    a.forget("one");
    a.ok("archive two");
    a.replace("three.md", "The fact", "One fact");
    a.ok("sync");
    b.replace("three.md", "The fact", "Another fact");
    b.write("key.md", token());
    start_fully(&b);
    let reply = start(&b);
    let (context, message) = (
        reply["hookSpecificOutput"]["additionalContext"].to_string(),
        reply["systemMessage"].to_string(),
    );
    assert!(
        [
            "archive holds 1 entry",
            "One fact of three.",
            "Another fact of three."
        ]
        .iter()
        .all(|part| context.contains(part)),
        "{context}"
    );
    assert!(
        [
            "held back key.md",
            "deleted 1 entry: one.md",
            "archived 1 entry: two.md"
        ]
        .iter()
        .all(|part| message.contains(part)),
        "{message}"
    );
    assert_eq!(start(&b)["systemMessage"], Value::Null);
    b.ok("status")
        .says("deleted 1 entry: one.md")
        .says("held back key.md");
}

#[test]
fn after_a_refused_login_the_hooks_stop_trying_until_a_sync_by_hand() {
    let world = World::new();
    let a = world.machine("a");
    let connections = with_counted_ssh(&a);
    a.ok(&format!("init --remote host:{}", world.remote));
    script(
        &a.home.join("bin/ssh"),
        "[ \"$1\" = -G ] && exit\necho >>~/connections; echo 'Permission denied (publickey).' >&2; exit 255",
    );
    connections();
    (0..3).for_each(|_| start_fully(&a));
    assert_eq!(connections(), 1);
    assert!(
        start(&a)["systemMessage"]
            .to_string()
            .contains("refused the login")
    );
    let _ = with_counted_ssh(&a);
    a.ok("sync");
    start_fully(&a);
    assert_eq!(connections(), 2);
}

#[test]
fn recall_hands_over_a_clear_match_once() {
    let world = World::new();
    let (a, _) = world.pair(&["kafka-rebalance", "other"]);
    a.ok("archive kafka-rebalance");
    let ask = |session: &str, prompt: &str| {
        a.hook(
            "UserPromptSubmit",
            json!({ "session_id": session, "prompt": prompt }),
        )
        .stdout
    };
    assert_eq!(ask("1", "why does kafka keep rebalancing?"), "");
    a.ok("hooks install --claude --recall");
    assert_eq!(ask("1", "fix the failing test"), "");
    assert!(
        ask("1", "why does kafka keep rebalancing?").contains("kafka-rebalance.md (archived 20")
    );
    assert_eq!(ask("1", "why does kafka keep rebalancing?"), "");
    assert!(ask("2", "kafka rebalance").contains("The fact of kafka-rebalance."));
}

#[test]
fn one_command_sets_up_a_new_machine_and_an_employers_notes_do_not_drift() {
    let world = World::new();
    let (a, b) = (world.machine("a"), world.machine("b"));
    let work = a.with_project("work", "git@example.com:employer/api.git");
    [&a, &work].iter().for_each(|project| project.learn("one"));
    a.ok(&format!(
        "init --all --remote {} --for example.com/acme",
        world.remote
    ))
    .says("left out ~/work");
    b.ok(&format!("init --all --remote {}", world.remote));
    start_fully(&b);
    assert!(b.has("one.md"));
    let future = [("new", "acme"), ("lookalike", "acme-corp")]
        .map(|(name, owner)| a.with_project(name, &format!("https://example.com/{owner}/{name}")));
    future.iter().chain([&work]).for_each(start_fully);
    assert_eq!(world.on_remote("for-each-ref").lines().count(), 2);
    a.ok("status --all")
        .says("Headroom")
        .says("new-")
        .never_says("api-");
}

#[test]
fn fifty_projects_share_their_connections_and_a_bad_one_stops_no_other() {
    let world = World::new();
    let [a, b] = ["a", "b"].map(|name| world.machine(name));
    let [connections, _] = [&a, &b].map(with_counted_ssh);
    let [on_a, on_b] = [&a, &b].map(|machine| {
        (0..50)
            .map(|n| machine.with_project(&format!("p{n}"), &format!("git@example.com:acme/p{n}")))
            .collect::<Vec<_>>()
    });
    for (projects, name) in [(&on_a, "a"), (&on_b, "b")] {
        projects.iter().for_each(|project| project.learn(name));
        projects[0].ok(&format!(
            "init --all --remote host:{} --for example.com/acme",
            world.remote
        ));
    }
    on_a.iter().for_each(|project| project.learn("later"));
    connections();
    a.ok("sync --all");
    assert!(connections() <= 3 && on_a.iter().all(|project| project.has("b.md")));
    a.ok("sync --all").says("Up to date.");
    assert_eq!(connections(), 1);
    world.on_remote(&format!("update-ref -d refs/heads/{}", world.branch()));
    b.mem("sync --all").exits(1).says("was deleted");
    assert_eq!(
        on_b.iter()
            .filter(|project| project.has("later.md"))
            .count(),
        49
    );
}

#[test]
fn the_other_memory_is_synced_and_nothing_beside_it() {
    let world = World::new();
    let [a, b] = ["a", "b"].map(|name| world.machine(name));
    let wanted = [
        ".claude/CLAUDE.md",
        ".claude/rules/go/style.md",
        ".claude/agent-memory/helper/MEMORY.md",
        "{}-app/CLAUDE.local.md",
        "{}-app/.claude/agent-memory-local/x/MEMORY.md",
    ];
    let others = [
        ".claude/.credentials.json",
        ".claude/settings.json",
        ".claude/history.jsonl",
        ".claude/rules/key.pem",
        ".claude/plans/plan.md",
        "{}-app/README.md",
    ];
    wanted
        .iter()
        .for_each(|path| write(&a.home.join(path.replace("{}", "a")), "Wanted.\n"));
    others
        .iter()
        .for_each(|path| write(&a.home.join(path.replace("{}", "a")), "{\"unwanted\": 1}"));
    for machine in [&a, &b] {
        machine.ok(&format!(
            "init --remote {} --with agents,local-agents,local-instructions,instructions",
            world.remote
        ));
    }
    assert!(
        wanted
            .iter()
            .all(|path| b.home.join(path.replace("{}", "b")).exists())
    );
    assert!(!world.objects_in(&world.remote).contains("unwanted"));
    write(
        &a.home.join(".claude/agent-memory/new/MEMORY.md"),
        "- a note\n".repeat(201),
    );
    a.ok("sync").says("was over a cap");
}

#[test]
fn watch_sends_receives_and_stops_cleanly() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    let mut watch = a
        .command(PROGRAM)
        .args(["watch", "-q", "--settle", "0", "--interval", "1"])
        .spawn()
        .unwrap();
    a.learn("two");
    eventually(|| b.ok("sync").code == 0 && b.index().contains("two.md"));
    b.learn("three");
    b.ok("sync");
    eventually(|| a.has("three.md"));
    a.write("last.md", "Written just before the end.\n");
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&watch),
        rustix::process::Signal::TERM,
    )
    .unwrap();
    assert!(watch.wait().unwrap().success());
    b.ok("sync").says("last.md");
}
