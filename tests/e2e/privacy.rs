//! Secrets, private entries and purges.

use crate::world::*;

#[test]
fn a_secret_is_held_back_still_receives_and_never_reaches_the_remote() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two"]);
    a.append("one.md", &format!("\nThe token is {}.\n", token()));
    a.write(&format!("{}.md", token()), "In its name.\n");
    a.learn("three");
    b.replace("one.md", "About one", "From b");
    b.ok("sync");
    a.mem("sync")
        .exits(1)
        .says("held back one.md: line 11")
        .says("--allow-secret")
        .never_says(&token());
    for command in [
        "status",
        "diff",
        "check",
        "log",
        "search token",
        "status --json",
        "blame one",
    ] {
        a.mem(command).never_says(&token()[8..]);
    }
    assert!(a.read("one.md").contains("From b"));
    a.ok("archive one");
    a.mem("sync").exits(1);
    a.ok("restore one");
    a.replace("one.md", &token(), "in the vault");
    std::fs::remove_file(a.memory.join(format!("{}.md", token()))).unwrap();
    converge(&[&a, &b]);
    assert!(
        b.has("three.md")
            && b.read("one.md").contains("vault")
            && !world.objects_in(&world.remote).contains(&token())
    );
}

#[test]
fn a_false_alarm_can_be_allowed() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.append(
        "MEMORY.md",
        "- the demo is at https://demo:s3cr3tw0rd@example.com\n",
    );
    let report = a
        .mem("sync --json")
        .exits(1)
        .never_says("s3cr3tw0rd")
        .json();
    let remedy = report["memories"][0]["held"][0]["remedy"]
        .as_str()
        .unwrap()
        .to_owned();
    a.ok(remedy
        .split('`')
        .nth(1)
        .unwrap()
        .trim_start_matches("git mem "));
    converge(&[&a, &b]);
}

#[test]
fn credentials_in_a_remotes_url_are_never_printed() {
    let world = World::new();
    let a = world.machine("a");
    a.git(&format!(
        "config url.{}.insteadOf https://me:hunter2x@example.com/m",
        world.remote
    ));
    for command in [
        "init --remote https://me:hunter2x@example.com/m",
        "status",
        "sync --json",
        "doctor",
    ] {
        a.ok(command)
            .says("https://example.com/m")
            .never_says("hunter2x");
    }
    assert!(!world.objects_in(&world.remote).contains("hunter2x"));
}

#[test]
fn private_entries_stay_here_with_their_lines_through_renames_and_evictions() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.ok("policy max_lines 10");
    a.learn("salary");
    a.ok("private salary 'local_*'");
    a.learn("local_keys");
    a.append("MEMORY.md", "- see `salary.md` for the figure\n");
    b.learn_many("n", 9);
    b.ok("sync");
    a.ok("sync").says("archived");
    std::fs::rename(a.memory.join("salary.md"), a.memory.join("wage.md")).unwrap();
    a.replace("MEMORY.md", "salary.md", "wage.md");
    a.ok("sync");
    a.ok("archive local_keys");
    a.ok("sync");
    let sent = world.objects_in(&world.remote);
    assert!(
        !["salary", "wage", "local_keys"]
            .iter()
            .any(|name| sent.contains(name)),
        "{sent}"
    );
    assert!(a.index().contains("(wage.md)") && a.index().contains("for the figure"));
    a.ok("private --remove wage");
    a.ok("sync").says("wage.md (added)");
}

#[test]
fn purge_removes_an_entry_from_all_history_the_archive_and_the_store() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "clients"]);
    a.append("clients.md", "\nA later version.\n");
    a.ok("sync");
    a.ok("archive clients");
    converge(&[&a, &b]);
    a.mem("purge clients").exits(1).says("--yes");
    a.ok("purge clients --yes")
        .says("forge")
        .says("--accept-rewrite");
    world.on_remote("gc -q --prune=now");
    for repository in [a.store(), world.remote.clone().into()] {
        assert!(!world.objects_in(repository).contains("clients"));
    }
    b.learn("two");
    b.mem("sync").exits(1);
    b.ok("sync --accept-rewrite");
    b.ok("purge clients --yes");
    converge(&[&a, &b]);
    assert!(
        !world.objects_in(b.store()).contains("fact of clients")
            && !world.objects_in(&world.remote).contains("clients")
    );
    assert_eq!(a.index(), pointer("one") + &pointer("two"));
}

#[test]
fn purge_can_keep_the_file_here() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "clients"]);
    let before = a.files();
    a.ok("private clients").says("purge --keep");
    a.ok("purge --keep --yes clients");
    a.ok("sync");
    assert!(a.files() == before && !world.on_remote("log --all -p").contains("clients"));
}

#[test]
fn a_purged_entry_can_be_purged_elsewhere_and_an_old_copy_does_not_send_it_again() {
    let world = World::new();
    let ((a, b), c) = (world.pair(&["one", "clients"]), world.bound("c"));
    a.ok("purge clients --yes");
    b.ok("sync --accept-rewrite");
    b.ok("purge clients --yes");
    assert!(!world.objects_in(b.store()).contains("fact of clients"));
    std::fs::remove_dir_all(c.store()).unwrap();
    c.mem("sync").exits(1).says("held back clients.md");
    assert!(!world.on_remote("log --all -p").contains("clients"));
}

#[test]
fn purging_moved_text_takes_it_out_of_old_indexes_too() {
    let world = World::new();
    let (a, _) = world.pair(&[]);
    a.write(
        "MEMORY.md",
        "# Notes\n- one\n\n## Clients\n- a confidential name\n- another\n- a third\n",
    );
    for command in [
        "sync",
        "policy max_lines 6",
        "sync",
        "purge clients.md --yes",
    ] {
        a.ok(command);
    }
    assert!(!world.on_remote("log --all -p").contains("confidential"));
}

#[test]
fn a_name_that_became_private_offline_is_not_sent_nor_is_an_edited_rename() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.learn("layoffs");
    a.ok("pin layoffs");
    a.ok("private layoffs");
    a.ok("sync");
    a.write(
        "plans.md",
        a.read("layoffs.md").replace(
            "The fact",
            "A much longer and quite different line about it",
        ),
    );
    a.forget("layoffs");
    a.ok("sync");
    assert!(!world.objects_in(&world.remote).contains("layoffs"));
}
