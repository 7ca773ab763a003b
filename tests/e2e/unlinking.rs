//! Stopping the sync of a project, and taking it up again.

use crate::first_run::set_up;
use crate::way_out::pair_with_crowded_archive;
use crate::world::*;

#[test]
fn status_does_not_promise_that_an_unlinked_project_will_sync() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    set_up(&world, &a);
    a.ok("unlink");
    a.ok("status")
        .says("it was unlinked")
        .never_says("when the agent")
        .never_says("Last sync")
        .never_says("(added)");
}

#[test]
fn it_warns_of_what_was_never_sent_and_names_a_command_that_sends_it() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "old"]);
    a.ok("archive old");
    a.ok("sync");
    a.append("one.md", "\nMore.\n");
    a.ok("restore --all");
    let run = a
        .ok("unlink --all")
        .says("will not get the last changes to 1 file");

    let command = run.text.split('`').nth(1).unwrap();
    a.ok(command.strip_prefix("git mem ").unwrap());
    a.ok("unlink --all").never_says("will not get");
    assert!(a.has("old.md"));
    b.ok("sync");
    assert_contains(&b.read("one.md"), "More.");
}

#[test]
fn emptying_the_archive_first_is_no_reason_to_warn() {
    let world = World::new();
    let (a, b) = pair_with_crowded_archive(&world);

    a.ok("restore --all").says("MEMORY-archive.md");
    a.ok("unlink --all")
        .never_says("will not get")
        .never_says("restore --all");
    b.ok("unlink --all").says("git mem restore --all");
}

#[test]
fn what_changed_meanwhile_on_either_side_merges_as_after_a_time_offline() {
    for syncs_meanwhile in [false, true] {
        let world = World::new();
        let (a, b) = world.pair(&["edited", "deleted", "theirs"]);
        a.ok("unlink");
        a.replace("edited.md", "The fact of edited.", "Version 9 only.");
        if syncs_meanwhile {
            a.ok("sync").says("was unlinked");
        }
        a.replace("MEMORY.md", "hook of edited", "which version");
        a.forget("deleted");
        b.replace("theirs.md", "The fact of theirs.", "A better fact.");
        b.ok("sync");
        let mut expected = a.files();
        expected.insert("theirs.md".to_owned(), b.read("theirs.md").into());

        world.bind(&a).never_says("disagreement");
        b.ok("sync");
        assert_eq!(a.files(), expected);
        assert_eq!(b.files(), expected);
    }
}

#[test]
fn a_directory_that_was_cleared_meanwhile_deletes_nothing_elsewhere() {
    for is_written_to in [false, true] {
        let world = World::new();
        let (a, b) = world.pair(&["one", "two", "three"]);
        a.ok("unlink --all");
        remove(&a.memory);
        if is_written_to {
            a.learn("new");
        }
        let run = a.mem(&format!("init --remote {}", world.remote));
        run.says(if is_written_to {
            "held back"
        } else {
            "refilled"
        });
        b.ok("sync");
        for name in ["one", "two", "three"] {
            assert!(b.has(&format!("{name}.md")));
            assert_contains(&b.index(), &pointer(name));
        }
    }
}

#[test]
fn a_deletion_that_was_held_stays_held() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two", "three"]);
    for name in ["one", "two", "three"] {
        a.forget(name);
    }
    a.mem("sync").exits(1);
    a.ok("restore one");
    a.ok("unlink");

    a.mem(&format!("init --remote {}", world.remote))
        .exits(1)
        .says("held back");
    b.ok("sync");
    assert!(b.has("two.md") && b.has("three.md"));
}

#[test]
fn another_remote_gets_none_of_the_history() {
    let world = World::new();
    let (a, _) = world.pair(&["kept", "deleted"]);
    a.forget("deleted");
    a.ok("sync");
    a.ok("unlink");

    let other = world.bare("other.git");
    a.ok(&format!("init --remote {other}"));
    let objects = world.objects_in(&other);
    assert_contains(&objects, "The fact of kept.");
    assert_lacks(&objects, "The fact of deleted.");
}

#[test]
fn a_branch_that_was_deleted_meanwhile_is_made_anew() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.ok("unlink");
    a.learn("two");
    world.on_remote(&format!("update-ref -d refs/heads/{}", world.branch()));

    world.bind(&a);
    assert_eq!(world.bound("c").files(), a.files());
}

#[test]
fn a_note_that_was_purged_meanwhile_does_not_go_back() {
    let world = World::new();
    let (a, b) = world.pair(&["kept", "purged"]);
    a.ok("unlink");
    a.append("kept.md", "\nMore.\n");
    b.ok("purge purged --yes");

    world.bind(&a);
    b.ok("sync");
    assert_contains(&b.read("kept.md"), "More.");
    assert!(!a.has("purged.md"));
    assert_lacks(&world.objects_in(a.store()), "The fact of purged.");
}

#[test]
fn once_it_syncs_again_a_deleted_branch_stops_the_sync_as_usual() {
    for has_news in [false, true] {
        let world = World::new();
        let (a, _) = world.pair(&["one"]);
        a.ok("unlink");
        if has_news {
            a.learn("two");
        }
        world.bind(&a);
        world.on_remote(&format!("update-ref -d refs/heads/{}", world.branch()));
        a.mem("sync").exits(1).says("was deleted on the remote");
    }
}

#[test]
fn a_command_that_gives_it_a_local_history_says_that_nothing_is_sent() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    a.ok("unlink");
    a.ok("archive one").says("was unlinked");
}

/// The guide's last step.
fn delete_config_and_data(machine: &Machine) {
    let checks = machine.mem("doctor --json").json();
    for check in json_array(&checks["checks"]) {
        if check["name"] == "config" || check["name"] == "store" {
            let in_home = json_text(&check["detail"]).strip_prefix('~').unwrap();
            remove(machine.home.join(&in_home[1..]).parent().unwrap());
        }
    }
}

#[test]
fn private_notes_stay_private_through_an_uninstall_until_they_are_released() {
    let world = World::new();
    let (a, b) = world.pair(&["shared"]);
    for name in ["salary", "archived", "health"] {
        a.learn(name);
    }
    a.ok("promote health");
    a.ok("private salary archived");
    a.ok("private global-memory/health.md");
    a.ok("archive archived");
    a.ok("sync");
    a.ok("restore --all");
    a.ok("unlink --all").says("stay private");
    delete_config_and_data(&a);

    set_up(&world, &a);
    a.ok("sync --all");
    let published = world.objects_in(&world.remote);
    for name in ["salary", "archived", "health"] {
        assert_lacks(&published, &format!("of {name}"));
    }
    a.ok("private").says("salary.md");

    a.ok("private --remove salary");
    a.ok("private --remove global-memory/health.md");
    a.ok("sync");
    b.ok("sync");
    assert!(b.has("salary.md") && b.has("global-memory/health.md"));
    assert!(!b.has("archived.md"));
}

#[test]
fn a_list_of_private_notes_is_read_as_an_editor_saves_it_and_a_wrong_one_is_named() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("salary");
    a.learn("other");
    a.write(".git-mem-private", "[oops\n");
    a.mem(&format!("init --remote {}", world.remote))
        .exits(4)
        .says(".git-mem-private");

    a.write(".git-mem-private", "\u{feff}Salary.md\r\n\r\n");
    a.ok("sync");
    let b = world.bound("b");
    assert!(b.has("other.md") && !b.has("salary.md"));
}

#[test]
fn private_global_notes_stay_private_when_they_are_taken_to_another_repo_by_hand() {
    for starts_new_global_memory in [false, true] {
        let world = World::new();
        let (a, _) = world.pair(&["shared"]);
        for name in ["style", "health"] {
            a.learn(name);
        }
        a.ok("promote style health");
        a.ok("private global-memory/health.md");
        a.ok("private").says("global-memory/health.md");
        a.ok("sync");
        a.ok("unlink --all");
        delete_config_and_data(&a);

        let other = world.bare("other.git");
        a.ok(&format!("setup --remote {other} --yes"))
            .says("global notes of an earlier set-up");
        let mut folders = ("global-memory", ".");
        if starts_new_global_memory {
            a.ok("promote shared").says(".global-memory-left-1");
            folders = (".global-memory-left-1", "global-memory");
        }
        let (from, to) = folders;
        for name in ["style.md", "health.md"] {
            a.rename_file(&format!("{from}/{name}"), &format!("{to}/{name}"));
        }
        a.ok("sync");
        let published = world.objects_in(&other);
        assert_contains(&published, "The fact of style.");
        assert_lacks(&published, "of health");
    }
}
