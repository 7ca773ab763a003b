//! Finding the directory, and binding it.

use crate::world::*;
use std::fs;

#[test]
fn a_subfolder_and_a_worktree_share_the_main_checkouts_memory() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.commit_all().exits(0);
    a.git("worktree add -q ../side");
    fs::create_dir(a.project.join("src")).unwrap();
    for folder in ["src", "../side"] {
        assert_eq!(
            a.ok(&format!("-C {folder} path")).stdout.trim(),
            a.memory.to_str().unwrap()
        );
        a.ok(&format!("-C {folder} sync")).says("Up to date.");
    }
}

#[test]
fn sync_alone_starts_local_history_and_a_later_remote_gets_only_the_present() {
    let world = World::new();
    let a = world.machine("a");
    ["one", "gone"].iter().for_each(|name| a.learn(name));
    a.ok("sync").says("git mem init --remote URL");
    a.forget("gone");
    a.ok("sync");
    a.ok(&format!("init --remote {}", world.remote));
    assert!(world.commits() == 1 && !world.objects_in(&world.remote).contains("fact of gone"));
    a.ok("show gone").says("The fact of gone.");
}

#[test]
fn the_projects_own_remote_needs_its_flag_and_skips_ci() {
    let world = World::new();
    let a = world.machine("a").with_project("other", &world.remote);
    a.learn("one");
    for remote in ["origin --yes", &world.remote] {
        a.mem(&format!("init --remote {remote}"))
            .exits(1)
            .says("--allow-shared-remote");
    }
    a.ok("init --remote origin --allow-shared-remote");
    assert_eq!(world.branch(), "mem/user/a-example-com");
    assert!(
        world
            .on_remote("log --all --format=%s")
            .ends_with("[skip ci]")
    );
    assert_eq!(a.git("for-each-ref"), "");
}

#[test]
fn a_branch_of_code_and_a_newer_format_are_refused() {
    let world = World::new();
    let a = world.machine("a");
    write(&a.project.join("main.c"), "int main;");
    a.commit_all().exits(0);
    a.git(&format!("push -q {} main", world.remote));
    a.mem(&format!("init --remote {} --branch main", world.remote))
        .exits(4)
        .says("not a memory branch");
    a.ok(&format!("init --remote {} --branch notes", world.remote));
    let clone = world.clone_of(&world.remote, "notes");
    clone.write(".mem/format", "2\n");
    clone.write("new.md", "From the future.\n");
    clone.commit_all().exits(0);
    clone.git("push -q");
    a.mem("sync").exits(4).says("upgrade git-mem");
    assert!(!a.has("new.md") && !a.has("main.c"));
}

#[test]
fn a_folder_that_the_repository_chose_needs_consent() {
    let world = World::new();
    let a = world.machine("a");
    write(
        &a.project.join(".claude/settings.json"),
        r#"{"autoMemoryDirectory": "~/diary"}"#,
    );
    write(&a.home.join("diary/day.md"), "Dear diary.\n");
    a.mem(&format!("init --yes --remote {}", world.remote))
        .exits(1)
        .says("init --dir");
    a.mem("sync").exits(1);
    assert_eq!(world.commits(), 0);
    a.ok(&format!("init --remote {} --dir ../diary", world.remote));
    a.ok("sync").says("Up to date.");
}

#[test]
fn two_projects_on_one_directory_are_refused() {
    let world = World::new();
    let machine = world.machine("a");
    machine.with_project("my.app", ORIGIN).ok("sync");
    machine
        .with_project("my-app", "git@example.com:acme/other.git")
        .mem("sync")
        .exits(4)
        .says("already holds the memory of");
    machine
        .mem("init --dir ..")
        .exits(2)
        .says("more than a folder of memory");
}

#[test]
fn a_moved_project_gets_its_memory_back() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two", "three"]);
    a.learn("unsent");
    let moved = a.at(a.home.join("renamed"));
    fs::rename(&a.project, &moved.project).unwrap();
    moved.learn("since");
    converge(&[&moved, &b]);
    assert_eq!(b.index().lines().count(), 5);
    assert!(b.has("unsent.md") && b.has("since.md") && b.has("one.md"));
}

#[test]
fn a_fork_is_offered_the_memory_of_its_near_match() {
    let world = World::new();
    let a = world.machine("a");
    a.commit_all().exits(0);
    a.learn("one");
    a.ok(&format!("init --remote {}", world.remote));
    let fork = |name: &str| {
        let machine = world
            .machine(name)
            .with_project("fork", &format!("https://example.com/{name}/app"));
        machine.git(&format!("pull -q {} main", a.project.display()));
        machine
    };
    let (b, c) = (fork("b"), fork("c"));
    b.ok(&format!("init --yes --remote {}", world.remote));
    c.ok(&format!("init --remote {}", world.remote))
        .says("git mem init --project app-");
    assert!(b.has("one.md") && !c.has("one.md"));
}

#[test]
fn any_folder_can_be_bound_and_unlink_deletes_nothing() {
    let world = World::new();
    let [a, b] = ["a", "b"].map(|name| Machine {
        memory: world.root.join(name).join("agent"),
        ..world.machine(name)
    });
    a.write("NOTES.md", "A note.\n");
    a.write("token.json", "{}");
    for machine in [&a, &b] {
        machine.ok(&format!(
            "init --remote {} --dir ../agent --only NOTES.md",
            world.remote
        ));
    }
    assert_eq!(Vec::from_iter(b.files().into_keys()), ["NOTES.md"]);
    a.ok("policy index NOTES.md");
    a.write("NOTES.md", "- a note\n".repeat(201));
    a.mem("sync").exits(1).says("over a cap");
    assert_eq!(a.read("NOTES.md").lines().count(), 201);
    b.ok("unlink");
    b.ok("status").says("not set up");
    assert!(b.has("NOTES.md"));
    a.ok("unlink --purge");
    assert_eq!(world.objects_in(a.store()), "");
}

#[test]
fn a_config_as_windows_saves_it_is_read_and_a_broken_one_is_named() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    let file = a.home.join(".config/git-mem/config.toml");
    let text = fs::read_to_string(&file).unwrap();
    write(
        &file,
        format!("\u{feff}{}", text.replace('\n', " \r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    a.ok("sync").says("Up to date.");
    write(&file, text + "privat = [\"a.md\"]\n");
    a.mem("sync")
        .exits(4)
        .says("config.toml is not valid: line")
        .says("privat");
}

#[test]
fn a_path_that_is_reused_for_another_project_sends_nothing() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    fs::remove_dir_all(&a.project).unwrap();
    a.with_project("a-app", "git@example.com:employer/api.git")
        .learn("confidential");
    a.mem("sync")
        .exits(1)
        .says("now holds example.com/employer/api");
    assert_eq!(world.commits(), 1);
}

#[test]
fn doctor_finds_memory_that_is_off_or_stranded() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.ok("doctor").says("answers, and has branch");
    write(
        &a.home.join(".claude/settings.json"),
        r#"{"autoMemoryEnabled": false}"#,
    );
    a.at(a.home.join("old/a-app")).learn("lost");
    a.mem("doctor")
        .exits(1)
        .says("set autoMemoryEnabled to true")
        .says("old-a-app/memory holds memory of a path that is gone");
}
