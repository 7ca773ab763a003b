//! `git mem setup` with no terminal. `terminal` has the guided way.

use crate::world::*;
use serde_json::json;

const SITE: &str = "git@example.com:me/site.git";
const EMPLOYERS: &str = "git@example.com:employer/api.git";

#[track_caller]
pub fn set_up(world: &World, machine: &Machine) -> Run {
    machine.ok(&format!("setup --remote {} --yes", world.remote))
}

fn branches(world: &World) -> Vec<String> {
    let names = world.on_remote("for-each-ref --format=%(refname:short)");
    names.lines().map(str::to_owned).collect()
}

fn settings(machine: &Machine) -> String {
    read(&machine.home.join(".claude/settings.json"))
}

#[test]
fn one_command_on_each_machine_carries_a_note_and_can_be_run_again() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    set_up(&world, &a).says("This machine is set up.");
    let b = world.machine("b");
    set_up(&world, &b);
    assert_eq!(b.files(), a.files());
    b.ok("doctor");

    let config = b.home.join(".config/git-mem/config.toml");
    let before = (settings(&b), read(&config), world.commits());
    assert_contains(&before.0, "hook SessionStart");
    set_up(&world, &b);
    b.ok("setup --yes").says("Up to date.");
    assert_eq!((settings(&b), read(&config), world.commits()), before);
}

#[test]
fn yes_takes_only_the_current_project_and_those_that_the_repo_holds() {
    let world = World::new();
    let a = world.machine("a");
    let site_on_a = a.with_project("site", SITE);
    site_on_a.learn("from-a");
    set_up(&world, &site_on_a);

    let b = world.machine("b");
    b.learn("current");
    let site = b.with_project("site", SITE);
    site.learn("from-b");
    let work = b.with_project("work", EMPLOYERS);
    work.learn("trade-secret");
    set_up(&world, &b).says("Left out  ~");
    assert!(site.has("from-a.md"));
    work.hook("SessionStart", json!({}));
    work.ok("sync --all");
    let sent = world.objects_in(&world.remote);
    assert_contains(&sent, "The fact of current.");
    assert_contains(&sent, "The fact of from-b.");
    assert_lacks(&sent, "trade-secret");

    // A later run in a project adds it, and the first machine gets it when the agent starts there.
    work.ok("setup --yes");
    let work_on_a = a.with_project("work", EMPLOYERS);
    work_on_a.hook("SessionStart", json!({}));
    eventually(|| work_on_a.has("trade-secret.md"));
}

#[test]
fn a_project_that_belongs_to_another_repo_is_left_there() {
    let world = World::new();
    let employers_repo = world.bare("work.git");
    let a = world.machine("a");
    let work = a.with_project("work", EMPLOYERS);
    work.learn("trade-secret");
    a.ok(&format!(
        "init --all --remote {employers_repo} --for example.com/employer"
    ));
    set_up(&world, &work).says("to move it: git mem remote");
    let new = a.with_project("new", "git@example.com:employer/new.git");
    new.learn("trade-secret");
    set_up(&world, &new).says("no project yet");
    assert_eq!(branches(&world), ["main"]);
    a.mem("setup --yes").exits(2).says("several repos");
}

#[test]
fn a_folder_that_is_no_project_is_not_taken() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    set_up(&world, &a);
    let b = world.machine("b");
    set_up(&world, &b.at(b.home.clone()))
        .says("no project yet")
        .says("1 project that only the repo has");
    b.hook("SessionStart", json!({}));
    eventually(|| b.has("one.md"));
    assert_eq!(branches(&world).len(), 2);
}

#[test]
fn an_empty_repo_gets_a_readme_on_the_branch_that_a_clone_checks_out() {
    for default_branch in ["main", "master", "trunk/one"] {
        let world = World::new();
        world.on_remote(&format!("symbolic-ref HEAD refs/heads/{default_branch}"));
        let a = world.machine("a");
        a.learn("one");
        set_up(&world, &a);
        world
            .admin()
            .git(&format!("clone -q {} plain", world.remote));
        assert_contains(&read(&world.root.join("plain/README.md")), "mem/project/");
        assert_eq!(branches(&world).len(), 2);
    }
}

#[test]
fn neither_init_nor_a_repo_with_a_branch_gets_a_readme() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    a.ok(&format!("init --all --remote {} --yes", world.remote));
    set_up(&world, &world.machine("b"));
    assert_eq!(branches(&world), [world.branch()]);
    assert!(world.branch().starts_with("mem/project/"));
}

#[test]
#[cfg_attr(windows, ignore = "needs a shell for git's hooks")]
fn memory_is_sent_though_the_remote_refuses_the_readme() {
    let world = World::new();
    world.set_remote_hook("update", "test \"$1\" != refs/heads/main");
    let a = world.machine("a");
    a.learn("one");
    set_up(&world, &a).says("the repo got no README");
    assert_contains(&world.objects_in(&world.remote), "The fact of one.");
}

#[test]
fn what_cannot_work_changes_nothing() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    let remote = &world.remote;
    a.mem(&format!("setup --remote {remote}"))
        .exits(2)
        .says("--yes");
    a.mem("setup --yes").exits(2).says("--remote URL");
    a.mem("setup --remote origin --yes")
        .exits(2)
        .says("git mem init --remote origin");
    a.mem(&format!("setup --remote {remote} --yes --dir notes"))
        .exits(2);
    a.mem(&format!("setup --remote {remote}.typo --yes"))
        .exits(3)
        .says("nothing was changed");
    assert!(!a.home.join(".claude/settings.json").exists());
    a.ok("status").says("not set up");
    assert_eq!(world.commits(), 0);
}

#[test]
fn a_step_that_fails_stops_no_other_and_the_summary_says_so() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    write(&a.home.join(".claude/settings.json"), "{ broken");
    a.mem(&format!("setup --remote {} --yes", world.remote))
        .exits(4)
        .says("Not everything worked")
        .never_says("is set up");
    assert_eq!(settings(&a), "{ broken");
    assert_contains(&world.objects_in(&world.remote), "The fact of one.");
}

#[test]
fn a_local_history_is_taken_along_and_so_is_a_project_that_was_unlinked() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    a.ok("sync");
    set_up(&world, &a);
    a.ok("unlink --all --yes");
    a.learn("two");
    set_up(&world, &a);
    let b = world.bound("b");
    assert_eq!(b.index(), pointers(&["one", "two"]));
}

#[test]
fn outside_a_project_no_command_suggests_that_the_memory_is_gone() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    set_up(&world, &a);
    let outside = a.at(a.home.clone());
    for command in ["log", "status", "sync"] {
        outside.ok(command).says("in none of your projects");
    }
    // The sync has given that folder a memory of its own.
    for command in ["restore one", "show one"] {
        outside.mem(command).exits(2).says("run the command there");
    }
    a.mem("show other").never_says("run the command there");
    let waiting = a.with_project("site", SITE);
    waiting.ok("status").says("If your repo holds it");
}

#[test]
fn a_typo_in_the_name_of_a_deleted_note_gets_a_suggestion() {
    let world = World::new();
    let (a, _) = world.pair(&["old-ci", "deploys"]);
    a.forget("old-ci");
    a.ok("sync");
    a.mem("restore old-cl.md").says("did you mean old-ci.md?");
    a.mem("pin depolys").says("did you mean deploys.md?");
    a.mem("restore other").never_says("did you mean");
}

#[test]
fn the_repo_may_be_given_without_its_flag() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    a.ok(&format!("setup {} --yes", world.remote));
    assert_eq!(world.bound("b").files(), a.files());
}

#[test]
fn status_shows_a_link_to_a_deleted_note_until_it_is_mended() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    a.ok("status").never_says("Dead link");
    a.remove_file("two.md");
    a.ok("sync");

    a.ok("status").says("links to two.md, which is gone");
    a.ok("status --all").says("dead link");
    let status = a.ok("status --json").json();
    assert_eq!(status["memories"][0]["dead_links"], json!(["two.md"]));
    a.ok("restore two.md");
    a.ok("status").never_says("Dead link");
}

#[test]
fn a_newcomers_guesses_are_told_what_to_run() {
    let world = World::new();
    let a = world.machine("a");
    a.mem("delete old-ci").exits(2).says("git mem purge NAME");
    a.mem("push").exits(2).says("git mem sync");
    a.mem("restore").exits(2).says("git mem log");

    let outside = a.at(a.home.clone());
    set_up(&world, &outside);
    outside
        .ok("status")
        .says("in none of your projects")
        .never_says("Remote");
}

#[test]
fn a_usage_error_suggests_help_that_needs_no_man_page() {
    let world = World::new();
    let a = world.machine("a");
    a.mem("frobnicate").exits(2).says("try '-h'");
    a.ok("-h").says("Start here");
}

#[test]
fn the_command_that_a_sync_suggests_restores_each_deleted_note() {
    let world = World::new();
    let (a, b) = world.pair(&["-dash", "one", "two", "p", "q", "r", "s", "t"]);
    let before = b.files();
    for name in ["-dash", "one", "two"] {
        a.forget(name);
    }
    a.ok("sync");

    let command = "restore ./-dash.md one.md two.md";
    b.ok("sync").says(&format!("git mem {command}\n"));
    b.ok(command);
    assert_eq!(
        Vec::from_iter(b.files().keys()),
        Vec::from_iter(before.keys())
    );
}
