//! How often git-mem flushes to disk, and what it does when a flush fails. strace counts the calls
//! of git-mem and its children, and makes them fail.
//!
//! A flush is slow on macOS and on network drives, so their number is limited. To see the counts:
//! `cargo test --test e2e flushes -- --ignored --nocapture`.
#![cfg(target_os = "linux")]

use crate::world::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use std::fs;
use std::time::SystemTime;

const FLUSH_CALLS: &str = "fsync,fdatasync,syncfs,sync,sync_file_range";
const MOST_FOR_THE_WRITE_HOOK: usize = 3;
const MOST_TO_SEND: usize = 8;
const MOST_TO_RECEIVE: usize = 8;

/// A run of git-mem under strace.
struct Trace {
    run: Run,
    /// strace's line for each flush, which names the file.
    flushes: Vec<String>,
}

impl Trace {
    fn of(machine: &Machine, options: &[&str], arguments: &[&str], input: &str) -> Trace {
        let log = machine.home.join("strace.log");
        let mut strace = machine.command("strace");
        // Follow children, print the path of each file, and log nothing but the flushes.
        strace.args(["-f", "-y", "-qq", "-e", "signal=none"]);
        strace.args(["-e", &format!("trace={FLUSH_CALLS}")]);
        strace.arg("-o").arg(&log).args(options);
        strace.arg(PROGRAM).args(arguments);
        let run = Run::of(&mut strace, input);

        let flushes = read(&log)
            .lines()
            .filter(|line| starts_a_flush(line))
            .map(str::to_owned)
            .collect();
        Trace { run, flushes }
    }

    fn of_sync(machine: &Machine) -> Trace {
        Trace::of(machine, &[], &["sync"], "")
    }
}

/// A call that overlaps another process's takes two lines, and only the first has `name(`.
fn starts_a_flush(line: &str) -> bool {
    let mut names = FLUSH_CALLS.split(',');
    names.any(|name| line.contains(&format!(" {name}(")))
}

/// Runs a sync in which each `fsync` and `fdatasync` fails with `errno`.
#[track_caller]
fn sync_with_failing_flushes(machine: &Machine, errno: &str) -> Run {
    let inject = format!("inject=fsync,fdatasync:error={errno}");
    let trace = Trace::of(machine, &["-e", &inject], &["sync"], "");
    assert!(!trace.flushes.is_empty(), "no flush: {}", trace.run.text);
    trace.run
}

/// Two machines with one note, and a remote that makes no flush. The remote's git is a child of
/// git-mem here, but stands for another computer, so it is neither counted nor made to fail.
fn pair_with_unflushed_remote(world: &World) -> (Machine, Machine) {
    world.on_remote("config core.fsync none");
    world.pair(&["one"])
}

/// Prints the count, and requires at least one flush, since what was saved must survive a crash.
#[track_caller]
fn assert_flushes_at_most(limit: usize, work: &str, trace: Trace) {
    trace.run.exits(0);
    let count = trace.flushes.len();
    println!("{work}: {count} flushes");
    assert!(count >= 1, "{work} made no flush");
    assert!(
        count <= limit,
        "{work} made {count} flushes, over the limit of {limit}:\n{}",
        trace.flushes.join("\n")
    );
}

#[test]
#[ignore = "needs strace"]
fn the_write_hook_makes_few_flushes() {
    let world = World::new();
    let (a, _) = pair_with_unflushed_remote(&world);
    a.learn("two");
    let input = json!({ "cwd": a.project, "tool_input": { "file_path": a.memory.join("two.md") } });

    let hook = Trace::of(&a, &[], &["hook", "PostToolUse"], &input.to_string());
    // A hook exits 0 whatever happens, so only the store shows that it did its work.
    assert_contains(&world.objects_in(a.store()), "The fact of two.");
    assert_flushes_at_most(MOST_FOR_THE_WRITE_HOOK, "the write hook", hook);
}

#[test]
#[ignore = "needs strace"]
fn a_send_makes_few_flushes() {
    let world = World::new();
    let (a, _) = pair_with_unflushed_remote(&world);
    a.learn("two");

    let send = Trace::of_sync(&a);
    assert_eq!(world.commits(), 2, "{}", send.run.text);
    assert_flushes_at_most(MOST_TO_SEND, "a send", send);
}

#[test]
#[ignore = "needs strace"]
fn a_receive_makes_few_flushes() {
    let world = World::new();
    let (a, b) = pair_with_unflushed_remote(&world);
    a.learn("two");
    a.ok("sync");

    let receive = Trace::of_sync(&b);
    assert_eq!(b.files(), a.files(), "{}", receive.run.text);
    assert_flushes_at_most(MOST_TO_RECEIVE, "a receive", receive);
}

/// Runs a sync that must have nothing to do. Prints its count, and returns its flushes.
#[track_caller]
fn idle_flushes(machine: &Machine, when: &str) -> Vec<String> {
    let trace = Trace::of_sync(machine);
    trace.run.exits(0).says("Up to date.");
    println!("an idle sync {when}: {} flushes", trace.flushes.len());
    let flushes = trace.flushes.iter();
    flushes.map(|flush| format!("{when}: {flush}")).collect()
}

#[test]
#[ignore = "needs strace"]
fn an_idle_sync_makes_no_flush() {
    let world = World::new();
    let (a, b) = pair_with_unflushed_remote(&world);
    let mut flushes = idle_flushes(&a, "after init");

    a.learn("two");
    a.ok("sync");
    flushes.extend(idle_flushes(&a, "after a send"));
    b.ok("sync").says("received two.md");
    flushes.extend(idle_flushes(&b, "after a receive"));
    flushes.extend(idle_flushes(&b, "after an idle sync"));

    let note = fs::File::open(a.memory.join("one.md")).unwrap();
    note.set_modified(SystemTime::now()).unwrap();
    flushes.extend(idle_flushes(&a, "after a touch"));

    let later = Timestamp::now() + SignedDuration::from_mins(10);
    let a_later = a.with("GIT_MEM_NOW", later.to_string());
    flushes.extend(idle_flushes(&a_later, "ten minutes later"));

    assert!(flushes.is_empty(), "{}", flushes.join("\n"));
}

#[test]
#[ignore = "needs strace"]
fn a_file_system_that_cannot_flush_still_syncs() {
    for errno in ["EINVAL", "EOPNOTSUPP"] {
        let world = World::new();
        let (a, b) = pair_with_unflushed_remote(&world);
        a.learn("two");

        let send = sync_with_failing_flushes(&a, errno);
        send.exits(0).says("sent     two.md");
        let receive = sync_with_failing_flushes(&b, errno);
        receive.exits(0).says("received two.md");
        assert_eq!(b.files(), a.files());

        converge(&[&a, &b]);
        assert_eq!(b.index(), pointers(&["one", "two"]));
    }
}

/// Requires that a sync on a failing disk says so and loses no text, and that the next succeeds.
#[track_caller]
fn assert_survives_a_disk_error(machine: &Machine) {
    let before = machine.files();
    sync_with_failing_flushes(machine, "EIO")
        .exits(4)
        .says("Input/output error")
        .never_says("panicked")
        .never_says("damaged");

    // What it receives in this test only adds to the end of a file.
    for (path, content) in before {
        let text = machine.read(&path);
        assert!(text.as_bytes().starts_with(&content), "{path}: {text}");
    }
    machine.ok("sync").never_says("damaged");
}

#[test]
#[ignore = "needs strace"]
fn a_flush_that_fails_stops_the_sync_and_loses_nothing() {
    let world = World::new();
    let (a, b) = pair_with_unflushed_remote(&world);
    a.learn("two");
    let written = a.files();

    // It is a send on a, and then a receive on b.
    assert_survives_a_disk_error(&a);
    assert_survives_a_disk_error(&b);
    converge(&[&a, &b]);
    assert_eq!(b.files(), written);
}
