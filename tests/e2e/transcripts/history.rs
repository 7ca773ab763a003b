//! `log`, `show`, `diff`, `blame`, `restore` and `undo`.

use super::transcript::{Transcript, rename};
use crate::world::Machine;

/// Machine `a`, after three days on which each kind of change was made.
fn with_a_past(t: &Transcript) -> Machine {
    let (a, b) = t.pair(&["one", "two", "old", "gone"]);
    t.skip_days(1);
    a.append("one.md", "\nFrom a.\n");
    b.replace("one.md", "About one", "From b");
    b.learn("three");
    t.prepare(&a, "sync");
    t.prepare(&b, "sync");
    t.skip_days(1);
    rename(&b, "one.md", "first.md");
    b.replace("MEMORY.md", "(one.md)", "(first.md)");
    b.forget("gone");
    for arguments in ["sync", "archive old two", "sync", "restore two", "sync"] {
        t.prepare(&b, arguments);
    }
    t.prepare(&a, "sync");
    a
}

#[test]
fn log_and_blame() {
    let t = Transcript::new();
    let a = with_a_past(&t);
    t.run_all(
        &a,
        &[
            "log",
            "log -n 1 --color",
            "log gone",
            "log old",
            "log MEMORY.md",
            "log team-memory",
        ],
    );
    t.run_both(&a, "log first");
    t.run(&a, "log -n 2 --json");
    t.comment("A change that is not sent.");
    a.append("MEMORY.md", "- not sent\n");
    t.run_both(&a, "blame");
    t.run_all(&a, &["blame first", "pin two", "log -n 2"]);

    t.comment("A project that is not set up.");
    let c = t.world.machine("c");
    c.learn("one");
    t.run_all(
        &c,
        &[
            "log",
            "blame",
            "diff",
            "show one",
            "show one --at HEAD",
            "undo",
            "restore one",
            "purge one",
        ],
    );
    t.finish("history_log_and_blame");
}

#[test]
fn show_and_diff() {
    let t = Transcript::new();
    let a = with_a_past(&t);
    for entry in ["first", "old", "gone", "first --at 2026-03-02"] {
        t.run_both(&a, &format!("show {entry}"));
    }
    t.run_all(
        &a,
        &[
            "show old -q",
            "show MEMORY.md --at yesterday",
            "show MEMORY.md --at '2 days ago'",
            "show MEMORY.md --at HEAD~1",
            "show three --at 2026-03-02T12:00:00Z",
            "show first --at 2001-01-01",
            "show first --at nonsense",
        ],
    );
    t.run_both(&a, "diff");
    t.comment("A reworded note, a new stamp, a new note and a picture.");
    a.replace("two.md", "The fact", "The truth");
    a.replace("three.md", "2026-03-01", "2026-03-04");
    a.learn("four");
    a.write("image.png", [0, 159, 1]);
    t.run_both(&a, "diff");
    t.run_all(
        &a,
        &[
            "diff two --color",
            "diff HEAD~3",
            "diff yesterday first",
            "diff --since 2001-01-01 three",
            "diff HEAD~99",
            "diff nonsense two",
        ],
    );
    t.finish("history_show_and_diff");
}

#[test]
fn restore_and_undo() {
    let t = Transcript::new();
    let a = with_a_past(&t);
    t.run_all(
        &a,
        &[
            "restore gone",
            "restore old --json",
            "restore first",
            "restore first --at 2026-03-02",
            "restore first --at nonsense",
            "restore three --at 2026-03-02",
        ],
    );
    t.file(&a, "MEMORY.md");
    t.file(&a, "first.md");
    t.run_all(&a, &["undo", "undo --json", "sync"]);

    t.comment("A sync brings a wrong note, and another is written before the undo.");
    let c = t.bound("c", &[]);
    c.learn("wrong");
    t.prepare(&c, "sync");
    t.prepare(&a, "sync");
    a.learn("since");
    t.run_all(&a, &["undo", "sync"]);
    t.listing(&a);
    t.run_all(
        &a,
        &["undo HEAD", "undo HEAD", "undo nonsense", "undo 2001-01-01"],
    );
    t.listing(&a);
    t.remote_log();
    t.finish("history_restore_and_undo");
}
