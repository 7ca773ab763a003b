//! What git-mem says of global notes. A project may have a note of the same name, so each command
//! that it suggests is run here as it is printed.

use crate::global::{STYLE, bound_project, three_projects};
use crate::world::*;

/// Runs the first command in `run`'s output that starts with `git mem {start}`.
#[track_caller]
fn follow_hint(machine: &Machine, run: &Run, start: &str) -> Run {
    let position = run.text.find(&format!("git mem {start}"));
    let rest = &run.text[position.unwrap_or_else(|| panic!("no such hint: {}", run.text))..];
    let command = rest.split(['`', '\n']).next().unwrap();
    machine.ok(&format!("{} --yes", &command["git mem ".len()..]))
}

fn in_global_folder(project: &Machine) -> Machine {
    let mut global = project.clone();
    global.memory.push("global-memory");
    global
}

/// A project that has the global `style`, and an unrelated note of that name.
fn with_namesake(world: &World) -> Machine {
    let [_, site, _] = three_projects(world);
    site.write("style.md", topic("css", "Stylesheets are generated."));
    site.ok("sync");
    site
}

#[test]
fn the_way_back_from_the_archive_is_the_global_notes() {
    let world = World::new();
    let site = with_namesake(&world);
    let archived = site.ok(&format!("archive {STYLE}"));
    follow_hint(&site, &archived, "restore");
    assert!(site.has(STYLE));

    site.ok(&format!("archive {STYLE}"));
    follow_hint(&site, &site.ok(&format!("show {STYLE}")), "restore");
    assert!(site.has(STYLE));
}

#[test]
fn the_way_back_from_an_eviction_is_the_global_notes() {
    let world = World::new();
    let site = with_namesake(&world);
    site.ok("policy --dir global-memory max_lines 10");
    let global = in_global_folder(&site);
    global.learn_many("note", 12);
    let restored = follow_hint(&site, &site.ok("sync"), "restore");
    restored.says("Restored");
}

#[test]
fn the_purge_that_private_suggests_is_of_the_global_note() {
    let world = World::new();
    let site = with_namesake(&world);
    let warned = site.ok(&format!("private {STYLE}"));
    follow_hint(&site, &warned, "purge").says("of the global memory");
    assert_lacks(&world.on_remote("log -p mem/global"), "The fact of style.");
    assert_contains(&world.on_remote("log -p --all"), "Stylesheets");
}

#[test]
fn held_global_deletions_come_back_by_the_hint() {
    let world = World::new();
    let [app, ..] = three_projects(&world);
    let global = in_global_folder(&app);
    global.learn_many("note", 12);
    app.ok("sync");
    for number in 0..12 {
        remove(global.memory.join(format!("note{number}.md")));
    }
    follow_hint(&app, &app.mem("sync").exits(1), "restore --held");
    assert!(global.has("note0.md"));
}

#[test]
fn a_promoted_note_is_not_offered_back_and_its_return_or_purge_tells_of_the_global_one() {
    let world = World::new();
    let (a, _) = world.pair(&["style", "other"]);
    a.ok("promote style");
    follow_hint(&a, &a.ok("undo"), "promote --back");
    assert!(a.has("style.md") && !a.has(STYLE));

    a.ok("promote style");
    a.ok("sync")
        .says("moved out by promote")
        .never_says("restore");
    a.mem(&format!("promote {STYLE}"))
        .exits(2)
        .says("global already");
    follow_hint(&a, &a.ok("purge --yes style.md"), "purge global-memory");
    assert_lacks(&world.on_remote("log -p --all"), "The fact of style.");
}

#[test]
fn a_projects_private_wildcard_holds_for_global_notes() {
    let world = World::new();
    let [app, site, _] = three_projects(&world);
    let late = crate::global::project(&app, "late");
    late.ok("private 'health_*'");
    world.bind(&late);
    app.ok("private 'local_*'").says("global notes too");
    app.write("global-memory/local_pay.md", "Ninety florins.\n");
    late.write("global-memory/health_knee.md", "A sore knee.\n");
    site.ok("sync --all");
    for text in ["florins", "sore knee"] {
        assert_lacks(&world.objects_in(&world.remote), text);
    }

    site.mem("private --remove 'global-memory/local_*'")
        .exits(1)
        .says("is private in");
    follow_hint(&app, &app.ok("private --remove 'local_*'"), "private");
    app.ok("sync");
    assert_contains(&world.on_remote("log -p mem/global"), "florins");
    app.mem("private global-memory")
        .exits(2)
        .says("global-memory/*");
}

#[test]
fn a_folder_that_nothing_syncs_is_a_stall_and_is_not_set_aside_in_silence() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("style");
    a.learn("other");
    a.ok("promote style");
    a.ok("unlink --all");
    world.bind(&a);
    a.ok("status").says("which nothing syncs");
    a.mem("doctor").exits(1).says("which nothing syncs");

    a.ok("promote other").says(".global-memory-left-1");
    assert!(a.has(".global-memory-left-1/style.md"));
    a.ok("status").never_says("which nothing syncs");
}

#[test]
fn setting_a_project_up_again_sends_what_was_written_in_its_global_folder() {
    let world = World::new();
    let [app, _, far] = three_projects(&world);
    let third = bound_project(&world, &app, "third");
    third.ok("unlink");
    third.write("global-memory/new.md", topic("new", "Written meanwhile."));
    crate::first_run::set_up(&world, &third);
    far.ok("sync");
    assert!(far.has("global-memory/new.md"));
}

#[test]
fn another_machine_sees_a_promotion_as_a_move_and_gets_the_pointer_at_once() {
    let world = World::new();
    let (a, b) = world.pair(&["style", "deleted", "kept"]);
    a.ok("promote style");
    a.forget("deleted");
    a.ok("sync");

    b.ok("sync")
        .says("style.md (moved out by promote)")
        .says("git mem restore deleted.md\n");
    assert_contains(&b.index(), "(global-memory/MEMORY.md)");
    assert_contains(&world.bound("c").index(), "(global-memory/MEMORY.md)");
    b.ok("sync").says("Up to date.");

    a.ok("promote --back style");
    a.ok("sync");
    b.ok("sync").never_says("git mem restore");
}

#[test]
fn the_hint_for_a_private_note_names_the_pattern_that_covers_it() {
    for refused in ["promote local_keys", "private --remove local_keys"] {
        let world = World::new();
        let (a, _) = world.pair(&["one"]);
        a.learn("local_keys");
        a.ok("private local_*");
        let run = a
            .mem(refused)
            .exits(1)
            .says("every other file that matches");
        follow_hint(&a, &run, "private --remove");
        a.ok("promote local_keys");
    }
}
