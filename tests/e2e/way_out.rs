//! Leaving git-mem: emptying the archive, the guide's "Uninstall", and deleting the last file.

use crate::world::*;
use serde_json::json;
use std::fs;

/// The commands in the guide's section "Uninstall".
fn uninstall_commands() -> &'static str {
    let guide = include_str!("../../docs/guide.md");
    let (_, section) = guide.split_once("\n## Uninstall\n").unwrap();
    let (_, block) = section.split_once("```sh\n").unwrap();
    block.split_once("```").unwrap().0
}

#[test]
#[cfg_attr(windows, ignore = "needs a shell")]
fn the_guides_uninstall_leaves_plain_files_and_no_hook() {
    let world = World::new();
    let a = world.machine("a");
    let second = a.with_project("second", "git@example.com:acme/second.git");
    let unlinked = a.with_project("unlinked", "git@example.com:acme/unlinked.git");
    let unbound = a.with_project("unbound", "git@example.com:acme/unbound.git");
    for project in [&a, &second, &unlinked] {
        project.learn_many("note", 3);
    }
    let remote = &world.remote;
    a.ok(&format!(
        "init --all --yes --for example.com/acme --remote {remote}"
    ));
    for project in [&a, &second, &unlinked] {
        project.ok("archive note0");
    }
    for project in [&a, &second, &unlinked, &unbound] {
        project.ok("hooks install");
    }
    unlinked.ok("unlink");
    // These take the index over its cap, and no sync has seen them.
    a.learn_many("late", 210);
    let advice = a.mem("uninstall").exits(2).text;
    for command in uninstall_commands().lines() {
        assert_contains(&advice, command);
    }

    let outside = a.at(a.home.clone());
    outside
        .run_program("sh", &["-ec", uninstall_commands()])
        .exits(0);
    for project in [&a, &second, &unlinked] {
        assert_contains(&project.read("note0.md"), "The fact of note0.");
    }
    assert!((0..210).all(|number| a.has(&format!("late{number}.md"))));
    assert!(!a.home.join(".claude/settings.json").exists());
    for project in [&a, &second, &unlinked, &unbound] {
        for file in files_under(&project.project.join(".git")) {
            assert_lacks(
                &String::from_utf8_lossy(&fs::read(file).unwrap()),
                "git-mem",
            );
        }
    }
    unbound.hook("SessionStart", json!({}));
    let remotes = outside.ok("remote --all --json").json();
    assert_eq!(remotes, json!({"memories": [], "defaults": []}));
}

#[test]
#[cfg_attr(windows, ignore = "Windows gets no man pages")]
fn removing_the_manual_leaves_no_empty_folder_and_no_page_but_another_programs() {
    let world = World::new();
    let a = world.machine("a");
    let share = a.home.join(".local/share");
    a.ok("manual");
    assert!(share.join("zsh/site-functions/_git-mem").exists());
    a.ok("manual --remove");
    assert_eq!(fs::read_dir(&share).unwrap().count(), 0);

    let foreign_page = share.join("man/man1/git-memo.1");
    write(&foreign_page, "");
    a.ok("manual");
    a.ok("manual --remove");
    assert_eq!(files_under(&share), [foreign_page]);
}

/// The archive has more lines than fit in the index, and a note whose name is in use again.
pub fn pair_with_crowded_archive(world: &World) -> (Machine, Machine) {
    let (a, b) = world.pair(&["reused"]);
    a.ok("archive reused");
    a.write("reused.md", topic("reused", "Another matter."));
    a.learn_many("note", 230);
    converge(&[&a, &b]);
    (a, b)
}

#[test]
fn what_is_restored_stays_and_overwrites_nothing() {
    let world = World::new();
    let (a, b) = pair_with_crowded_archive(&world);

    a.ok("restore --all").says("MEMORY-archive.md");
    converge(&[&a, &b]);
    assert_contains(&b.read("reused.md"), "Another matter.");
    assert_contains(&b.read("reused-2.md"), "The fact of reused.");
    let lines = b.index() + &b.read("MEMORY-archive.md");
    for number in 0..230 {
        assert!(b.has(&format!("note{number}.md")));
        assert_contains(&lines, &format!("(note{number}.md)"));
    }
    b.ok("restore --all").says("Nothing is archived.");
}

#[test]
fn held_deletions_come_back_whether_or_not_a_sync_has_seen_them() {
    for was_synced in [true, false] {
        let world = World::new();
        let (a, _) = world.pair(&["emptied", "deleted"]);
        a.learn_many("note", 14);
        a.ok("sync");
        a.forget("deleted");
        a.ok("sync");
        a.write("emptied.md", "");
        for number in 0..10 {
            a.forget(&format!("note{number}"));
        }
        if was_synced {
            a.mem("sync").exits(1);
        }

        let outside = a.at(a.home.clone());
        outside
            .ok("restore --all")
            .says("Restored note0.md.")
            .never_says("held back");
        assert_contains(&a.read("emptied.md"), "The fact of emptied.");
        assert_contains(&a.index(), "(note9.md)");
        assert!(a.has("note9.md") && !a.has("deleted.md"));
        a.ok("sync");
    }
}

#[test]
fn the_last_file_is_deleted_only_on_request() {
    let world = World::new();
    let a = world.machine("a");
    a.write("only.md", "One note.\n");
    world.bind(&a);
    let b = world.bound("b");

    a.remove_file("only.md");
    a.ok("sync").says("refilled").says("--allow-deletes");
    fs::remove_dir_all(&a.memory).unwrap();
    a.ok("sync --allow-deletes").says("refilled");

    a.remove_file("only.md");
    a.ok("sync --allow-deletes --dry-run").says("only.md");
    a.ok("sync --allow-deletes").never_says("refilled");
    converge(&[&a, &b]);
    assert!(b.files().is_empty());
    b.ok("restore only");
    assert_eq!(b.read("only.md"), "One note.\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs a shell")]
fn a_project_that_has_just_moved_gets_its_notes_at_its_new_place() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    a.ok("archive two");
    let moved = a.with_project("moved", ORIGIN);
    remove(&a.project);
    moved
        .run_program("sh", &["-ec", uninstall_commands()])
        .exits(0);
    assert!(moved.has("one.md") && moved.has("two.md"));
}

#[test]
#[cfg_attr(windows, ignore = "needs symlinks")]
fn the_lines_for_an_index_that_is_a_link_go_beside_it() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    a.ok("archive two");
    let elsewhere = a.home.join("index.md");
    fs::rename(a.memory.join("MEMORY.md"), &elsewhere).unwrap();
    symlink(elsewhere, a.memory.join("MEMORY.md")).unwrap();
    a.ok("restore --all");
    assert_contains(&a.read("MEMORY-archive.md"), "(two.md)");
}
