//! Two or three machines, and what the merge makes of their edits.

use crate::world::*;
use std::os::unix::fs::MetadataExt;

/// Edits two machines that have `one`, `two` and `three`, and returns the first once they agree.
fn after(world: &World, on_a: impl Fn(&Machine), on_b: impl Fn(&Machine)) -> Machine {
    let (a, b) = world.pair(&["one", "two", "three"]);
    on_a(&a);
    on_b(&b);
    converge(&[&a, &b]);
    a
}

fn rename_two(machine: &Machine) {
    std::fs::rename(
        machine.memory.join("two.md"),
        machine.memory.join("second.md"),
    )
    .unwrap();
    machine.replace("MEMORY.md", "(two.md)", "(second.md)");
}

fn lines(names: &[&str]) -> String {
    names.iter().map(|name| pointer(name)).collect()
}

#[test]
fn both_append() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.learn("two");
    b.learn("three");
    a.ok("sync");
    let report = "Received 1, sent 1, merged 1.\n  received two.md (added)\n  sent     three.md (added)\n  merged   MEMORY.md\n";
    assert_eq!(b.ok("sync").text, report);
    converge(&[&a, &b]);
    assert_eq!(a.index(), lines(&["one", "three", "two"]));
    assert_eq!(world.on_remote("rev-list --all --merges"), "");
    assert!(
        world
            .on_remote("log --all -1 --format=%an%n%B")
            .starts_with("b\nAdd three.md, change MEMORY.md\n")
    );
}

#[test]
fn the_last_entry_is_deleted_while_the_other_appends() {
    let world = World::new();
    let a = after(&world, |a| a.forget("three"), |b| b.learn("four"));
    assert_eq!(
        (a.index(), a.has("three.md")),
        (lines(&["one", "two", "four"]), false)
    );
}

#[test]
fn neighbouring_lines_are_reworded() {
    let world = World::new();
    let a = after(
        &world,
        |a| a.replace("MEMORY.md", "hook of one", "first"),
        |b| b.replace("MEMORY.md", "hook of two", "second"),
    );
    assert_eq!(
        a.index(),
        format!(
            "- [one](one.md) — first\n- [two](two.md) — second\n{}",
            pointer("three")
        )
    );
}

#[test]
fn the_same_line_is_reworded_and_then_resolved() {
    let world = World::new();
    let a = after(
        &world,
        |a| a.replace("MEMORY.md", "hook of two", "short"),
        |b| b.replace("MEMORY.md", "hook of two", "longer"),
    );
    assert!(
        a.index()
            .contains("entry: - [two](two.md) — short -->\n- [two](two.md) — longer\n")
    );
    a.ok("status").says("disagreement at MEMORY.md:2");
    a.ok("resolve")
        .says("first:  - [two](two.md) — longer")
        .says("second: - [two](two.md) — short");
    a.ok("resolve 1 --keep second");
    assert_eq!(
        a.index(),
        lines(&["one", "two", "three"]).replace("hook of two", "short")
    );
}

#[test]
fn a_hidden_version_that_a_rewrite_drops_is_archived() {
    let world = World::new();
    let a = after(
        &world,
        |a| a.replace("MEMORY.md", "hook of two", "unseen"),
        |b| b.replace("MEMORY.md", "hook of two", "the live one"),
    );
    a.write("MEMORY.md", lines(&["one", "two", "three"]));
    a.ok("sync");
    a.ok("search unseen").says("archived");
}

#[test]
fn the_index_is_rewritten_while_the_other_appends() {
    let (world, rewritten) = (
        World::new(),
        "# Notes\n\n* [3](./three.md): c\n* [1](./one.md): a\n* [2](./two.md): b\n",
    );
    let a = after(
        &world,
        |a| a.write("MEMORY.md", rewritten),
        |b| b.learn("four"),
    );
    assert_eq!(a.index().replace(&pointer("four"), ""), rewritten);
    assert!(a.index().contains(&pointer("four")));
}

#[test]
fn an_edit_follows_a_rename() {
    let world = World::new();
    let a = after(&world, rename_two, |b| {
        b.append("two.md", "\nMore.\n");
        b.replace("MEMORY.md", "hook of two", "reworded");
    });
    assert!(a.read("second.md").ends_with("More.\n") && !a.has("two.md"));
    assert_eq!(
        a.index(),
        format!(
            "{}- [two](second.md) — reworded\n{}",
            pointer("one"),
            pointer("three")
        )
    );
}

#[test]
fn a_rename_is_no_edit_and_leaves_no_dead_pointer() {
    let world = World::new();
    let a = after(&world, rename_two, |b| {
        std::fs::remove_file(b.memory.join("two.md")).unwrap()
    });
    assert_eq!((a.index(), a.files().len()), (lines(&["one", "three"]), 3));
}

#[test]
fn an_edit_outlives_a_delete_but_a_restamp_does_not() {
    let world = World::new();
    let a = after(
        &world,
        |a| ["one", "two"].into_iter().for_each(|name| a.forget(name)),
        |b| {
            b.replace("one.md", "2026-03-01", "2026-04-01");
            b.append("two.md", "\nMore.\n");
        },
    );
    assert_eq!(
        (a.index(), a.has("one.md")),
        (lines(&["two", "three"]), false)
    );
    assert!(a.read("two.md").ends_with("More.\n"));
}

#[test]
fn both_create_one_file_name() {
    let world = World::new();
    let create = |machine: &Machine, body: &str| {
        machine.write("new.md", topic("new", body));
        machine.write("image.png", [&[0, 159][..], body.as_bytes()].concat());
        machine.append("MEMORY.md", &pointer("new"));
    };
    let a = after(&world, |a| create(a, "From a."), |b| create(b, "From b."));
    assert_eq!(a.read("new.md"), topic("new", "From a.\n\nFrom b."));
    assert_eq!(a.index(), lines(&["one", "two", "three", "new"]));
    assert_eq!(
        a.files()
            .keys()
            .filter(|path| path.ends_with(".png"))
            .count(),
        2
    );
}

#[test]
fn both_edit_one_topic_and_restamp_it() {
    let world = World::new();
    let edit = |machine: &Machine, month: &str, old: &str, new: &str| {
        machine.replace("one.md", "2026-03", month);
        machine.replace("one.md", old, new);
    };
    let a = after(
        &world,
        |a| edit(a, "2026-05", "About one", "Better"),
        |b| edit(b, "2026-04", "of one.", "of one. And more."),
    );
    assert_eq!(
        a.read("one.md"),
        topic("one", "The fact of one. And more.")
            .replace("2026-03", "2026-05")
            .replace("About one", "Better")
    );
}

#[test]
fn crlf_and_a_bom_on_one_side_only() {
    let world = World::new();
    let for_windows = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let a = after(
        &world,
        |a| a.write("MEMORY.md", for_windows(a.index() + &pointer("a"))),
        |b| b.learn("b"),
    );
    assert_eq!(
        a.index(),
        for_windows(lines(&["one", "two", "three", "a", "b"]))
    );
}

#[test]
fn a_utf16_index_is_merged_and_named_as_unreadable() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.write(
        "MEMORY.md",
        format!("\u{feff}{}", lines(&["one", "café"]))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    a.ok("sync").says("not UTF-8");
    a.mem("check").exits(1).says("not UTF-8");
    b.learn("two");
    converge(&[&b, &a]);
    assert_eq!(a.index(), lines(&["one", "café", "two"]));
}

#[test]
fn three_machines() {
    let world = World::new();
    let ((a, b), c) = (world.pair(&["one", "two"]), world.bound("c"));
    a.learn("from-a");
    b.forget("one");
    c.append("MEMORY.md", "\n## Inline\n- a note from c\n");
    converge(&[&a, &b, &c]);
    assert_eq!(
        a.index(),
        lines(&["two", "from-a"]) + "\n## Inline\n- a note from c\n"
    );
}

#[test]
fn an_old_copy_revives_nothing_even_if_it_was_written_to() {
    let world = World::new();
    let ((a, _), c) = (world.pair(&["one", "two", "three"]), world.machine("c"));
    a.files()
        .iter()
        .for_each(|(path, content)| c.write(path, content));
    a.forget("two");
    a.replace("one.md", "The fact", "The better fact");
    a.ok("sync");
    c.learn("four");
    c.ok(&format!("init --remote {}", world.remote));
    converge(&[&a, &c]);
    assert_eq!(
        (a.index(), a.has("two.md")),
        (lines(&["one", "three", "four"]), false)
    );
    assert_eq!(a.read("one.md"), topic("one", "The better fact of one."));
}

#[test]
fn an_idle_sync_makes_no_commit_and_rewrites_no_file() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.write(".consolidate-lock", "0");
    let stamps = || {
        a.files()
            .into_keys()
            .map(|path| a.memory.join(path).metadata().unwrap())
            .map(|file| (file.ino(), file.ctime_nsec()))
            .collect::<Vec<_>>()
    };
    let before = (
        world.commits(),
        stamps(),
        a.git(&format!("--git-dir {} for-each-ref", a.store().display())),
    );
    assert_eq!(a.ok("sync").text, "Up to date.\n");
    assert_eq!(
        (
            world.commits(),
            stamps(),
            a.git(&format!("--git-dir {} for-each-ref", a.store().display()))
        ),
        before
    );
    assert_eq!(
        a.git("status --porcelain --ignored") + &a.git("for-each-ref"),
        ""
    );
}

#[test]
fn a_dry_run_says_the_plan_and_changes_nothing() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.learn("two");
    a.ok("sync");
    b.learn("three");
    let before = (b.files(), world.commits());
    b.ok("sync --dry-run")
        .says("Would receive 1, send 1, merge 1.");
    assert_eq!(
        b.ok("status --json").json()["memories"][0]["unsent"][1]["path"],
        "three.md"
    );
    assert_eq!((b.files(), world.commits()), before);
}

#[test]
fn merge_file_leaves_its_result_in_ours() {
    let world = World::new();
    let a = Machine {
        memory: world.root.clone(),
        ..world.admin()
    };
    [
        ("base", "- a\n"),
        ("ours", "- a\n- b\n"),
        ("theirs", "- c\n- a\n"),
    ]
    .iter()
    .for_each(|(name, text)| a.write(name, text));
    a.ok("merge-file base ours theirs --name MEMORY.md");
    assert_eq!(a.read("ours"), "- c\n- a\n- b\n");
    a.mem("merge-file base ours theirs --name picture.png")
        .exits(1);
}
