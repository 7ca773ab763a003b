//! The git hooks and the merge driver, under real commits, merges and pushes.

use crate::world::*;
use std::path::Path;

fn notes(count: usize) -> String {
    (0..count).map(|n| format!("- note {n}\n")).collect()
}

/// A code repository that commits a subagent's memory.
fn repository(world: &World) -> Machine {
    let a = world.machine("a");
    let a = Machine {
        memory: a.project.join("sub/.claude/agent-memory/helper"),
        ..a
    };
    a.write("MEMORY.md", notes(198));
    a.commit_all().exits(0);
    a
}

#[test]
fn the_staged_content_is_what_is_judged() {
    let world = World::new();
    let a = repository(&world);
    a.ok("hooks install --git");
    a.write("MEMORY.md", notes(201));
    a.try_git("commit -qam over")
        .exits(1)
        .says("MEMORY.md:201: error: over a cap");
    a.try_git("commit -qm over sub").exits(1);
    a.git("add -A");
    a.write("MEMORY.md", notes(199));
    a.try_git("commit -qm over").exits(1);
    assert_eq!(a.try_git("commit -qm fine sub").exits(0).text, "");
    a.git("worktree add -q ../side");
    write(&a.home.join("side/.claude/memory/key.md"), token());
    a.at(a.home.join("side"))
        .commit_all()
        .exits(1)
        .says("possible secret")
        .never_says(&token());
}

#[test]
fn an_index_that_was_over_blocks_only_its_own_growth() {
    let world = World::new();
    let a = repository(&world);
    a.write("MEMORY.md", notes(210));
    a.commit_all().exits(0);
    a.ok("hooks install --git");
    write(&a.project.join("code.c"), "int x;");
    assert_eq!(a.commit_all().exits(0).text, "");
    a.write("topic.md", topic("topic", "A fact."));
    a.write("MEMORY.md", notes(205));
    a.commit_all().exits(0);
    a.write("MEMORY.md", notes(206));
    a.commit_all().exits(1);
}

#[test]
fn merges_go_by_structure_and_one_that_overflows_is_refused() {
    let world = World::new();
    let a = repository(&world);
    a.ok("hooks install --git");
    for branch in ["one", "two", "three"] {
        a.git(&format!("checkout -q -b {branch} main"));
        a.learn(branch);
        a.commit_all().exits(0);
    }
    a.git("merge -q --no-edit two");
    assert_eq!(a.index(), notes(198) + &pointer("three") + &pointer("two"));
    a.try_git("merge -q --no-edit one")
        .exits(1)
        .says("over a cap");
    a.try_git("commit -q --no-edit").exits(1);
}

#[test]
fn an_existing_hook_keeps_working_and_comes_back_whole() {
    let world = World::new();
    let a = repository(&world);
    a.git("config core.hooksPath ../hooks");
    let hook = a.home.join("hooks/pre-commit");
    script(
        &a.home.join("hooks/real"),
        "[ \"${0##*/}\" != pre-commit ] || echo theirs >&2",
    );
    for is_link in [false, true] {
        let _ = std::fs::remove_file(&hook);
        if is_link {
            std::os::unix::fs::symlink("real", &hook).unwrap()
        } else {
            script(&hook, "echo theirs >&2\nexit 0")
        }
        let before = std::fs::read(&hook).unwrap();
        (0..2).for_each(|_| drop(a.ok("hooks install --git")));
        assert_eq!(a.commit_all().exits(0).text, "theirs\n");
        a.write("MEMORY.md", notes(201));
        a.commit_all().exits(1);
        a.git("reset -q --hard");
        a.ok("hooks uninstall --git");
        assert_eq!(
            (std::fs::read(&hook).unwrap(), hook.is_symlink()),
            (before, is_link)
        );
    }
    assert!(
        !a.project.join(".git/info/attributes").exists() && !a.git("config -l").contains("git-mem")
    );
}

#[test]
fn a_clone_of_a_memory_branch_and_its_remote_are_guarded() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    script(
        &Path::new(&world.remote).join("hooks/pre-receive"),
        include_str!("../../hooks/pre-receive"),
    );
    a.ok("policy max_lines 20");
    a.ok("sync");
    let clone = world.clone_of(&world.remote, &world.branch());
    clone.ok("hooks install --git");
    clone.append("MEMORY.md", &notes(20));
    clone.commit_all().exits(1).says("21 of 20 lines");
    clone.git("commit -q --no-verify -m over");
    clone.try_git("push -q").exits(1).says("over a cap");
    clone.ok("check --fix");
    clone.commit_all().exits(0);
    clone.git("push -q");
}

#[test]
#[ignore = "needs pre-commit"]
fn the_pre_commit_framework_refuses_and_passes() {
    let world = World::new();
    let a = repository(&world);
    let hooks = a.with_project("hooks", ORIGIN);
    write(
        &hooks.project.join(".pre-commit-hooks.yaml"),
        include_str!("../../.pre-commit-hooks.yaml"),
    );
    hooks.commit_all().exits(0);
    let try_repo = || {
        Run::of(
            a.command("pre-commit")
                .args(["try-repo", "../hooks", "git-mem-system", "--all-files"]),
            "",
        )
    };
    try_repo().exits(0).says("Passed");
    a.write("MEMORY.md", notes(201));
    try_repo().exits(1).says("over a cap");
}
