//! Eviction, moved sections, the archive, pins and the policy.

use super::transcript::Transcript;
use crate::world::pointer;

#[test]
fn eviction() {
    let t = Transcript::new();
    let (a, b) = t.pair(&[]);
    a.learn_many("n", 10);
    t.run_all(&a, &["policy max_lines 10", "pin n1", "sync", "status"]);
    t.prepare(&b, "sync");
    t.comment("Each adds an entry to the full index.");
    a.learn("from-a");
    b.learn("from-b");
    t.run(&a, "status");
    t.run_both(&a, "sync -n");
    t.run(&a, "sync");
    t.run_all(
        &b,
        &["sync", "status", "restore n0", "restore n2 --json", "sync"],
    );
    t.file(&b, "MEMORY.md");
    t.run_both(&b, "archive --list");

    t.comment("A dead pointer and a repeated one go first.");
    t.run(&a, "sync");
    a.append(
        "MEMORY.md",
        &(pointer("dead") + &pointer("n9") + &pointer("gone")),
    );
    t.run(&a, "sync");
    t.file(&a, "MEMORY.md");
    t.remote_log();
    t.finish("caps_eviction");
}

#[test]
fn moved_sections() {
    let t = Transcript::new();
    let (a, b) = t.pair(&[]);
    let mut index = "# Notes\n".to_owned();
    for n in 0..4 {
        index += &format!("\n## Part {n}\n- first of {n}\n- second of {n}\n- third of {n}\n");
    }
    a.write("MEMORY.md", index);
    t.prepare(&a, "sync");
    t.prepare(&b, "sync");
    t.run_all(
        &a,
        &["pin --section 'Part 3'", "policy max_lines 18", "sync"],
    );
    t.comment("b edits a section that a has moved out.");
    b.replace("MEMORY.md", "second of 2", "second of 2, corrected");
    t.run(&b, "sync");
    t.file(&b, "MEMORY.md");
    t.file(&b, "part-2.md");
    t.run_all(&b, &["policy max_lines 14 --json", "log -n 3", "undo"]);

    t.comment("The size is counted in bytes.");
    let c = b.with_project("wide", "git@example.com:acme/wide.git");
    c.write(
        "MEMORY.md",
        format!("- {}\n- {}\n- short\n", "記".repeat(90), "憶".repeat(90)),
    );
    t.run_all(
        &c,
        &[
            "policy max_size 500",
            "status",
            "policy size_unit bytes",
            "status",
        ],
    );
    t.file(&c, "MEMORY.md");
    t.finish("caps_moved_sections");
}

#[test]
fn archive_and_pins() {
    let t = Transcript::new();
    let a = t.bound("a", &["one", "two"]);
    a.append(
        "MEMORY.md",
        "\n## Rules\n- be brief\n\n## Empty\n\n## Alone\n",
    );
    a.learn("three");
    t.run_both(&a, "archive");
    t.run_all(&a, &["pin", "pin one Rules", "pin two --json"]);
    t.run_both(&a, "pin");
    t.run_all(
        &a,
        &[
            "archive one",
            "archive Rules",
            "archive Empty",
            "archive MEMORY.md",
            "unpin one --json",
            "unpin --section Rules",
            "archive three Rules --reason 'not  now'",
            "archive one --json",
            "sync",
        ],
    );
    t.file(&a, "MEMORY.md");
    let clone = t.world.clone_of(&t.world.remote, &t.world.branch());
    for path in clone.git("ls-files .mem").lines() {
        t.file(&clone, path);
    }

    t.comment("The name of an archived entry is used again.");
    a.write("one.md", "A newer note.\n");
    t.run_all(
        &a,
        &[
            "archive one -q",
            "archive --list",
            "restore one",
            "restore one",
            "restore three Rules",
        ],
    );
    t.file(&a, "MEMORY.md");
    t.listing(&a);
    t.finish("caps_archive_and_pins");
}

#[test]
fn policy() {
    let t = Transcript::new();
    let a = t.bound("a", &["one"]);
    t.run_both(&a, "policy");
    t.run_both(&a, "policy size_unit");
    t.run_all(
        &a,
        &[
            "policy max_lines many",
            "policy max_lines 0",
            "policy target_percent 500",
            "policy size_unit words",
            "policy on_overflow explode",
            "policy index ../outside.md",
            "policy --allow-secret xyz",
            "policy --allow-secret 1A2B3C4D --json",
            "policy target_percent 80",
            "policy index NOTES.md",
            "policy",
            "sync",
            "status",
        ],
    );
    t.remote_log();
    t.finish("caps_policy");
}
