//! The published Claude Code, against a stand-in for its API on loopback. `CLAUDE_PROGRAM` names it.

use crate::world::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

fn client(machine: &Machine) -> std::process::Command {
    let mut command = machine
        .command(std::env::var("CLAUDE_PROGRAM").expect("set CLAUDE_PROGRAM, as .ci/run does"));
    command.envs([
        ("ANTHROPIC_API_KEY", "unused"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    ]);
    command
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}

/// Reads one request, and answers with the next file to write, or else with a word.
fn serve(mut stream: &TcpStream, writes: &mut Vec<(PathBuf, String)>) -> Option<String> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head
        .iter()
        .find_map(|line| {
            line.to_lowercase()
                .strip_prefix("content-length: ")?
                .parse()
                .ok()
        })
        .unwrap_or(0);
    let request: Value = serde_json::from_reader(reader.take(length)).unwrap_or_default();
    let is_turn = request["tools"]
        .as_array()
        .is_some_and(|tools| !tools.is_empty());
    let (block, delta, reason) = match writes.pop_if(|_| is_turn) {
        Some((path, content)) => {
            let input = json!({ "file_path": path, "content": content }).to_string();
            (
                json!({ "type": "tool_use", "id": format!("call{}", writes.len()), "name": "Write", "input": {} }),
                json!({ "type": "input_json_delta", "partial_json": input }),
                "tool_use",
            )
        }
        None => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": "Done." }),
            "end_turn",
        ),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let events = [
        json!({ "type": "message_start", "message": { "id": format!("reply{}{reason}", writes.len()), "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ];
    let body: String = events
        .iter()
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .collect();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .ok()?;
    is_turn.then(|| strings(&request["system"]) + &strings(&request["messages"]))
}

/// Holds one conversation in which the client writes `writes`. Returns all that its first request said.
fn converse(machine: &Machine, prompt: &str, mut writes: Vec<(PathBuf, String)>) -> String {
    let (listener, first) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        Arc::new(Mutex::new(None)),
    );
    let (address, seen) = (listener.local_addr().unwrap(), Arc::clone(&first));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut seen = seen.lock().unwrap();
            *seen = seen.take().or(serve(&stream, &mut writes));
        }
    });
    Run::of(
        client(machine)
            .env("ANTHROPIC_BASE_URL", format!("http://{address}"))
            .args(["-p", prompt]),
        "",
    )
    .exits(0);
    first.lock().unwrap().take().unwrap()
}

fn loaded(machine: &Machine) -> String {
    converse(machine, "hello", Vec::new())
}

#[test]
#[ignore = "needs Claude Code"]
fn our_measure_agrees_with_the_clients_at_each_boundary() {
    let world = World::new();
    let a = world.machine("a");
    let lines = |count: usize| "- line\n".repeat(count);
    let at_cap = [
        lines(200),
        format!("\u{feff}---\nnot: valid: yaml\n---\n\n \n{}", lines(200)),
        format!("---\nAn opening rule.\n---\n{}", lines(200)),
        format!(
            "{}<!-- a\nb -->\n\n\n{}| a |\n<!-- c -->\n| b |\n",
            lines(100),
            lines(98)
        ),
        format!(
            "a <!-- c -->\n\n```\n<!-- c -->\n```\n- a\n  <!-- c -->\n{}",
            lines(193)
        ),
        format!("a\n  <!-- c -->\n\n<!-- c --> b\n{}", lines(196)),
        format!("{}<!-- open\n", lines(199)),
        "記".repeat(25_000),
        "😀".repeat(12_500),
        format!(
            "{}xx",
            format!("{}\r\n", "x".repeat(248)).repeat(100).trim_end()
        ),
        format!(
            "<!-- c -->\r\n{}x",
            format!("{}\r\n", "x".repeat(249)).repeat(100).trim_end()
        ),
    ];
    for (n, text) in at_cap.iter().enumerate() {
        for (extra, is_over) in [("", false), ("x", true)] {
            a.write("MEMORY.md", format!("{text}{extra}"));
            assert_eq!(
                (
                    loaded(&a).contains("Only part of it was loaded"),
                    a.mem("check").code == 1
                ),
                (is_over, is_over),
                "case {n}"
            );
        }
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn our_directory_agrees_with_the_clients() {
    let world = World::new();
    let a = world.machine("a");
    a.commit_all().exits(0);
    let library = a.with_project("library", ORIGIN);
    library.commit_all().exits(0);
    for command in [
        "worktree add -q ../linked",
        "clone -q --bare . ../bare.git",
        "-C ../bare.git worktree add -q ../of-bare",
        &format!(
            "-c protocol.file.allow=always submodule add -q {} module",
            library.project.display()
        ),
    ] {
        a.git(command);
    }
    std::os::unix::fs::symlink(&a.project, a.home.join("link")).unwrap();
    let long = "long-name/".repeat(24);
    let mut places: Vec<Machine> = [
        "a-app/src",
        "linked",
        "of-bare",
        "a-app/module",
        "link",
        "café記😀",
        "cafe\u{301}",
        &long,
    ]
    .map(|folder| a.at(a.home.join(folder)))
    .into();
    let named = a.with("CLAUDE_CODE_PROJECT_DIR_NAME", "fixed");
    places.extend([
        a.with("CLAUDE_CONFIG_DIR", a.home.join("config")),
        named.with("CLAUDE_CONFIG_DIR", a.home.join("config")),
        named,
    ]);
    let agrees = |place: &Machine| {
        std::fs::create_dir_all(&place.project).unwrap();
        let (dir, mark) = (
            PathBuf::from(place.ok("path").stdout.trim_end()),
            format!("mark-{}", fastrand::u64(..)),
        );
        write(&dir.join("MEMORY.md"), &mark);
        assert!(
            loaded(place).contains(&mark),
            "{} gave {}",
            place.project.display(),
            dir.display()
        );
    };
    places.iter().for_each(agrees);
    for (file, value) in [
        (".claude/settings.json", "~/user"),
        ("a-app/.claude/settings.json", "~/project"),
        ("a-app/.claude/settings.local.json", "~/local"),
        ("a-app/.claude/settings.local.json", "relative"),
    ] {
        write(
            &a.home.join(file),
            json!({ "autoMemoryDirectory": value }).to_string(),
        );
        [&a, &places[0], &places[1]].into_iter().for_each(agrees);
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn what_it_writes_on_one_machine_is_in_its_first_request_on_the_next() {
    let world = World::new();
    let (a, b) = (world.bound("a"), world.machine("b"));
    b.ok(&format!("init --all --remote {}", world.remote));
    [&a, &b]
        .iter()
        .for_each(|machine| drop(machine.ok("hooks install --claude --recall")));
    converse(
        &a,
        "remember",
        vec![
            (a.memory.join("MEMORY.md"), pointer("kafka-rebalance")),
            (
                a.memory.join("kafka-rebalance.md"),
                topic("kafka-rebalance", "Raise the poll interval."),
            ),
        ],
    );
    eventually(|| world.commits() == 2);
    assert!(loaded(&b).contains("hook of kafka-rebalance"));
    b.ok("archive kafka-rebalance");
    assert!(
        converse(&b, "why does kafka keep rebalancing?", Vec::new())
            .contains("Raise the poll interval.")
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn the_team_index_reaches_it_in_whole_lines() {
    let world = World::new();
    let ([a], reviewer) = crate::team::team(&world, ["a"]);
    a.ok("hooks install --claude");
    (0..150).for_each(|n| {
        reviewer.write(
            &format!("n{n:03}.md"),
            format!(
                "---\nname: n{n:03}\ndescription: {} end{n}.\n---\n",
                "word ".repeat(18)
            ),
        )
    });
    reviewer.commit_all().exits(0);
    reviewer.git("push -q");
    let request = loaded(&a);
    let shown: Vec<&str> = request
        .lines()
        .filter(|line| line.contains("(team-memory/n"))
        .collect();
    assert!(
        shown.len() > 50
            && shown
                .iter()
                .enumerate()
                .all(|(n, line)| line.ends_with(&format!("end{n}."))),
        "{request}"
    );
    assert!(request.contains(&format!("{} more lines are in", 150 - shown.len())));
}

#[test]
#[ignore = "needs Claude Code"]
fn it_starts_while_the_remote_still_hangs() {
    let world = World::new();
    let a = world.machine("a");
    let _ = crate::transport::with_counted_ssh(&a);
    a.learn("one");
    a.ok(&format!("init --remote host:{}", world.remote));
    a.ok("hooks install --claude");
    script(
        &a.home.join("bin/ssh"),
        "[ \"$1\" = -G ] && exit\necho $$ >~/hanging; exec sleep 50",
    );
    assert!(loaded(&a).contains("hook of one"));
    let hanging = std::fs::read_to_string(a.home.join("hanging"))
        .unwrap()
        .trim()
        .parse()
        .ok()
        .and_then(rustix::process::Pid::from_raw);
    rustix::process::kill_process(hanging.unwrap(), rustix::process::Signal::TERM)
        .expect("the start waited for the remote");
}

#[test]
#[ignore = "needs Claude Code"]
fn the_plugin_is_valid() {
    let world = World::new();
    for manifest in ["marketplace.json", "plugin.json"] {
        let path = format!("{}/.claude-plugin/{manifest}", env!("CARGO_MANIFEST_DIR"));
        Run::of(
            client(&world.admin()).args(["plugin", "validate", &path]),
            "",
        )
        .exits(0)
        .says("Validation passed");
    }
}
