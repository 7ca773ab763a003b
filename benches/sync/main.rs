//! `cargo bench` measures each goal of docs/performance.md as a ratio, with both sides timed in turn in one run.
//! `cargo bench -- WORD` runs the groups whose name has that word.

mod scratch;

use scratch::{PROGRAM, Scratch, Work, compare, peak_megabytes};
use std::fmt::Write;

const SCRIPT: &str = "git add -A; git diff --cached --quiet || git commit -qm sync; git pull -q --rebase && git push -q";

fn report(work: &str, [ours, theirs]: [f64; 2], against: &str, goal: Option<f64>) {
    let verdict = goal.map_or(String::new(), |goal| {
        format!(
            "{goal}, {}",
            if ours / theirs <= goal {
                "met"
            } else {
                "MISSED"
            }
        )
    });
    println!(
        "| {work} | {ours:.1} | {theirs:.1} ({against}) | {:.2} | {verdict} |",
        ours / theirs
    );
}

/// Idle, sending and receiving, for git-mem and for the script, each with two machines and a remote of its own.
fn against_script(scratch: &Scratch, host: &str, goals: [f64; 3], runs: usize) {
    let [a, b] = scratch.pair(&format!("mem{}", host.len()), 100, host);
    let [c, d] = scratch.script_pair(&format!("script{}", host.len()), 100, host);
    let (sync, script) = (
        |machine: &Work| machine.run(&["git", "mem", "sync"]),
        |machine: &Work| machine.run(&["sh", "-c", SCRIPT]),
    );
    let over = if host.is_empty() { "" } else { " over ssh" };
    let idle = compare(runs, [&|| a.time(sync), &|| c.time(script)]);
    report(&format!("Idle{over}"), idle, "script", Some(goals[0]));
    let send = compare(runs, [&|| a.edit().time(sync), &|| c.edit().time(script)]);
    report(&format!("Send{over}"), send, "script", Some(goals[1]));
    let receive = |from: &Work, to: &Work, how: &dyn Fn(&Work)| {
        how(from.edit());
        to.time(how)
    };
    report(
        &format!("Receive{over}"),
        compare(
            runs,
            [&|| receive(&a, &b, &sync), &|| receive(&c, &d, &script)],
        ),
        "script",
        Some(goals[2]),
    );
    if host.is_empty() {
        let floor = || a.time(|a| a.run(&["git", "ls-remote", &a.remote]));
        report(
            "Idle",
            compare(runs, [&|| a.time(sync), &floor]),
            "ls-remote",
            Some(2.0),
        );
    } else {
        let counts = [
            scratch.connections(|| sync(&a)),
            scratch.connections(|| sync(a.edit())),
            scratch.connections(|| sync(&b)),
        ];
        println!(
            "| Connections to idle, send, receive | {counts:?} | | | 1, {} |",
            if counts == [1; 3] { "met" } else { "MISSED" }
        );
    }
}

fn against_rival(scratch: &Scratch) {
    let ([a, _], [rival, _]) = (
        scratch.pair("mem-rival", 100, ""),
        scratch.script_pair("rival", 1, ""),
    );
    if !rival.succeeds(&["claude-code-sync", "--help"]) {
        return println!("| Idle | | claude-code-sync is not installed | | |");
    }
    let theirs = scratch.machine("rival-home", 100);
    theirs.run(&[
        "claude-code-sync",
        "init",
        "--local",
        &rival.project.to_string_lossy(),
        "--remote",
        &rival.remote,
    ]);
    let sync = || theirs.time(|theirs| theirs.run(&["claude-code-sync", "sync"]));
    report(
        "Idle",
        compare(15, [&|| a.time(|a| a.run(&["git", "mem", "sync"])), &sync]),
        "claude-code-sync",
        None,
    );
}

fn hooks(scratch: &Scratch) {
    let [a, _] = scratch.pair("hooks", 100, "");
    a.run(&["git", "mem", "hooks", "install", "--git"]);
    std::fs::write(a.project.join("code.c"), "int x;").unwrap();
    a.run(&["git", "add", "-A"]);
    let time = |words: &[&str]| a.time(|a| a.run(words));
    let times = compare(
        100,
        [&|| time(&[".git/hooks/pre-commit"]), &|| {
            time(&["git", "diff", "--cached", "--name-only"])
        }],
    );
    report(
        "Pre-commit hook, no memory touched",
        times,
        "git diff",
        Some(3.0),
    );
    report(
        "Stop hook, nothing to do",
        compare(
            200,
            [&|| time(&[PROGRAM, "hook", "Stop"]), &|| {
                time(&["git", "--version"])
            }],
        ),
        "git --version",
        Some(2.0),
    );
}

fn many_files(scratch: &Scratch) {
    let ([large, _], [small, _]) = (
        scratch.pair("large", 5000, ""),
        scratch.pair("small", 500, ""),
    );
    let (sync, search) = (
        ["git", "mem", "sync"],
        ["git", "mem", "search", "word17", "word4242"],
    );
    let grep = || {
        large.time(|large| large.run(&["grep", "-r", "word4242", &large.memory.to_string_lossy()]))
    };
    report(
        "Idle, 5,000 files",
        compare(15, [&|| large.time(|large| large.run(&sync)), &grep]),
        "grep -r",
        Some(3.0),
    );
    report(
        "Search, 5,000 files",
        compare(15, [&|| large.time(|large| large.run(&search)), &grep]),
        "grep -r",
        Some(5.0),
    );
    let peak = peak_megabytes(&large, &sync)
        .max(peak_megabytes(&large, &search))
        .max(peak_megabytes(large.edit(), &sync));
    report("Peak MB, 5,000 files", [peak, 100.0], "limit", Some(1.0));
    let send = |machine: &Work| machine.edit().time(|machine| machine.run(&sync));
    report(
        "Send, 5,000 files",
        compare(9, [&|| send(&large), &|| send(&small)]),
        "500 files",
        Some(12.0),
    );
    report(
        "Peak MB of that",
        [&large, &small].map(|machine| peak_megabytes(machine.edit(), &sync)),
        "500 files",
        Some(12.0),
    );
}

fn long_merges(scratch: &Scratch) {
    let machine = scratch.machine("merge", 0);
    let words = [
        "git",
        "mem",
        "merge-file",
        "base.md",
        "ours.md",
        "theirs.md",
    ];
    let prepare = |lines: usize| {
        for (side, step) in [("base", usize::MAX), ("ours", 7), ("theirs", 11)] {
            let line = |n: usize| {
                format!(
                    "- {} {}\n",
                    if n.is_multiple_of(2) {
                        format!("[T](t{n}.md) — hook")
                    } else {
                        format!("note n{n} on a{n}")
                    },
                    if (n + 1).is_multiple_of(step) {
                        side
                    } else {
                        "plain"
                    }
                )
            };
            std::fs::write(
                machine.project.join(format!("{side}.md")),
                (0..lines).map(line).collect::<String>(),
            )
            .unwrap();
        }
        &machine
    };
    let time = |lines| prepare(lines).time(|machine| machine.run(&words));
    report(
        "Merge, 20,000 lines",
        compare(7, [&|| time(20_000), &|| time(2000)]),
        "2,000 lines",
        Some(12.0),
    );
    report(
        "Peak MB of that",
        [20_000, 2000].map(|lines| peak_megabytes(prepare(lines), &words)),
        "2,000 lines",
        Some(12.0),
    );
}

fn long_history(scratch: &Scratch) {
    let [long, short] = [10_000, 100].map(|commits| {
        let [a, _] = scratch.pair(&format!("history{commits}"), 100, "");
        let branch = a.output(&["git", "-C", &a.remote, "for-each-ref", "--format=%(refname)"]);
        let mut stream = String::new();
        for n in 0..commits {
            let (from, text) = (if n == 0 { format!("from {branch}^0\n") } else { String::new() }, format!("Version {n}.\n"));
            write!(stream, "commit {branch}\ncommitter a <a@example.com> {n} +0000\ndata 0\n{from}M 644 inline log.md\ndata {}\n{text}", text.len()).unwrap();
        }
        std::fs::write(a.project.join("stream"), stream).unwrap();
        a.run(&["sh", "-c", "git -C \"$0\" fast-import --quiet <stream && git mem policy max_lines 100 && git mem sync", &a.remote]);
        a
    });
    let sync = |machine: &Work| machine.time(|machine| machine.run(&["git", "mem", "sync"]));
    report(
        "Idle, 10,000 commits",
        compare(25, [&|| sync(&long), &|| sync(&short)]),
        "100 commits",
        Some(1.5),
    );
    report(
        "Send, 10,000 commits",
        compare(25, [&|| sync(long.edit()), &|| sync(short.edit())]),
        "100 commits",
        Some(1.5),
    );
    report(
        "Evict, 10,000 commits",
        compare(15, [&|| sync(long.learn(11)), &|| sync(short.learn(11))]),
        "100 commits",
        Some(1.5),
    );
}

fn main() {
    let (scratch, wanted) = (
        Scratch::new(),
        std::env::args()
            .skip(1)
            .find(|word| !word.starts_with('-'))
            .unwrap_or_default(),
    );
    let groups: [(&str, &dyn Fn()); 7] = [
        ("local", &|| {
            against_script(&scratch, "", [0.5, 0.75, 1.0], 40)
        }),
        ("rival", &|| against_rival(&scratch)),
        ("ssh", &|| against_script(&scratch, "host:", [0.65; 3], 7)),
        ("hooks", &|| hooks(&scratch)),
        ("files", &|| many_files(&scratch)),
        ("merge", &|| long_merges(&scratch)),
        ("history", &|| long_history(&scratch)),
    ];
    println!(
        "| Work | git-mem, ms | Against, ms | Ratio | Goal |\n| --- | --- | --- | --- | --- |"
    );
    groups
        .iter()
        .filter(|(name, _)| name.contains(&wanted))
        .for_each(|(_, group)| group());
}
