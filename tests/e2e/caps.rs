//! The caps, the archive and `check`.

use crate::world::*;

/// Two machines with thirty entries, under a cap of thirty lines.
fn full_pair(world: &World) -> (Machine, Machine) {
    let (a, b) = world.pair(&[]);
    a.ok("policy max_lines 30");
    a.learn_many("n", 30);
    converge(&[&a, &b]);
    (a, b)
}

fn archived(machine: &Machine) -> Vec<String> {
    let list = machine.ok("archive --list --json").json();
    let mut paths: Vec<String> = list["archived"]
        .as_array()
        .unwrap()
        .iter()
        .map(|record| record["path"].as_str().unwrap().to_owned())
        .collect();
    paths.sort();
    paths
}

#[test]
fn two_legal_indexes_merge_within_the_caps_with_every_new_entry_live() {
    let world = World::new();
    let (a, b) = world.pair(&[]);
    a.learn_many("old", 196);
    converge(&[&a, &b]);
    a.learn_many("a", 3);
    b.learn_many("b", 3);
    a.ok("sync");
    b.ok("sync")
        .says("archived old0.md")
        .says("git mem restore old0.md");
    converge(&[&a, &b]);
    assert_eq!((a.index().lines().count(), archived(&a).len()), (180, 22));
    assert!(
        ["a0", "a1", "a2", "b0", "b1", "b2"]
            .iter()
            .all(|name| a.index().contains(&pointer(name)))
    );
    a.ok("archive --list")
        .says("b-box")
        .says("the index was over a cap");
}

#[test]
fn eviction_on_both_at_once_converges() {
    let world = World::new();
    let (a, b) = full_pair(&world);
    a.learn("from-a");
    b.learn("from-b");
    world.offline(|| [&a, &b].map(|machine| machine.mem("sync").exits(3).says("archived n0.md")));
    converge(&[&a, &b]);
    assert_eq!(archived(&a), ["n0.md", "n1.md", "n2.md", "n3.md"]);
}

#[test]
fn an_edit_beats_an_eviction_and_so_does_a_delete() {
    let world = World::new();
    let (a, b) = full_pair(&world);
    a.learn("new");
    b.append("n0.md", "\nStill needed.\n");
    b.replace("MEMORY.md", "hook of n1\n", "reworded\n");
    b.forget("n2");
    converge(&[&a, &b]);
    assert!(
        a.read("n0.md").contains("Still needed.")
            && a.index().contains(&pointer("n0"))
            && a.has("n1.md")
            && !a.has("n2.md")
    );
    assert_eq!(archived(&a), ["n3.md"]);
}

#[test]
fn an_edit_follows_a_section_that_moved_out() {
    let world = World::new();
    let (a, b) = world.pair(&[]);
    let section = |n: usize| format!("\n## Part {n}\n- first of {n}\n- second of {n}\n");
    a.write(
        "MEMORY.md",
        format!("# Notes\n{}", (0..49).map(section).collect::<String>()),
    );
    converge(&[&a, &b]);
    a.append("MEMORY.md", &section(49));
    b.replace(
        "MEMORY.md",
        "- second of 48\n",
        "- second of 48, corrected\n- third of 48\n",
    );
    converge(&[&a, &b]);
    assert!(
        a.read("part-48.md")
            .ends_with("## Part 48\n- first of 48\n- second of 48, corrected\n- third of 48\n"),
        "{}",
        a.all_text()
    );
    assert!(
        a.index().contains("(part-48.md)")
            && !a.index().contains("of 48")
            && a.index().contains(&section(0))
    );
}

#[test]
fn restore_puts_line_heading_and_file_back_on_any_machine() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.append("MEMORY.md", "\n## Alone\n\n");
    a.learn("two");
    let before = a.files();
    a.ok("archive two --reason 'not now'");
    assert_eq!(a.index(), pointer("one"));
    converge(&[&a, &b]);
    b.ok("restore two");
    assert_eq!((b.files(), archived(&b).len()), (before, 0));
}

#[test]
fn a_restored_entry_and_a_pinned_one_are_not_the_next_to_go() {
    let world = World::new();
    let (a, _) = full_pair(&world);
    a.ok("pin n1");
    a.learn("new");
    a.ok("sync");
    a.ok("restore n0");
    a.learn_many("more", 4);
    a.ok("sync").says("archived n5.md");
    assert!(a.has("n0.md") && a.has("n1.md"));
}

#[test]
fn a_reused_name_overwrites_nothing() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    a.ok("archive two");
    a.learn("two-more");
    a.mem("archive two").exits(2);
    a.write("two.md", "A newer note.\n");
    a.ok("restore two").says("two-2.md");
    assert!(
        a.read("two-2.md").contains("The fact of two.") && a.read("two.md") == "A newer note.\n"
    );
}

#[test]
fn under_refuse_the_index_is_held_and_the_rest_syncs() {
    let world = World::new();
    let (a, b) = full_pair(&world);
    a.ok("policy on_overflow refuse");
    a.learn("new");
    a.mem("sync").exits(1).says("held back MEMORY.md");
    a.ok("status").says("31 of 30 lines, 1 over");
    b.ok("sync");
    assert!(b.has("new.md") && b.index().lines().count() == 30);
    a.ok("check --fix");
    converge(&[&a, &b]);
}

#[test]
fn bytes_can_be_counted_in_place_of_characters() {
    let world = World::new();
    let (a, _) = world.pair(&[]);
    a.write("MEMORY.md", format!("- {}\n", "記".repeat(200)).repeat(50));
    a.ok("check");
    a.ok("policy size_unit bytes");
    assert!(a.index().len() <= 22_500 && a.files().len() == 2);
    a.mem("policy max_lines many").exits(2);
}

#[test]
fn check_names_each_fault_with_its_line() {
    let world = World::new();
    let a = Machine {
        memory: world.root.join("notes"),
        ..world.admin()
    };
    a.learn("fine");
    a.append(
        "MEMORY.md",
        &(pointer("dead")
            + &pointer("fine")
            + &pointer("odd").replace("hook", &"long ".repeat(50))
            + "- [Out](../x.md)\n"),
    );
    a.write(
        "odd.md",
        topic("odd", "```\n<<<<<<< a\n>>>>>>> b\n```").replace("project", "diary"),
    );
    a.write("loose.md", "No frontmatter.\n");
    let found = |arguments: &str, code| {
        let report = a
            .mem(&format!("check --json {arguments}"))
            .exits(code)
            .json();
        let line = |finding: &serde_json::Value| {
            format!(
                "{}:{} {}",
                finding["path"], finding["line"], finding["rule"]
            )
            .replace(['"'], "")
            .replace("notes/", "")
        };
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect::<Vec<_>>()
    };
    let warnings = [
        "MEMORY.md:2 dead-pointer",
        "MEMORY.md:1 repeated-pointer",
        "MEMORY.md:4 long-line",
        "loose.md:1 unindexed",
        "loose.md:1 frontmatter",
        "odd.md:1 unknown-type",
    ];
    assert_eq!(found("notes", 0), warnings);
    assert_eq!(found("notes --strict", 1), warnings);
    a.append(
        "fine.md",
        "<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n",
    );
    a.append("MEMORY.md", &"- a note\n".repeat(197));
    assert_eq!(
        found("notes", 1)[..2],
        ["MEMORY.md:201 over-cap", "fine.md:10 conflict-markers"]
    );
    a.mem("check notes --github")
        .says("::error file=notes/MEMORY.md,line=201::")
        .says("hides 2 entries");
    write(&world.root.join("CLAUDE.md"), "x".repeat(40_001));
    assert_eq!(found("CLAUDE.md", 0), ["CLAUDE.md:1 long-instructions"]);
}

#[test]
fn fix_in_a_committed_folder_keeps_what_it_evicts_beside_the_index() {
    let world = World::new();
    let a = world.machine("a");
    let a = Machine {
        memory: a.project.join("web/.claude/agent-memory/reviewer"),
        ..a
    };
    a.learn_many("n", 205);
    a.commit_all().exits(0);
    a.git(
        "mv web/.claude/agent-memory/reviewer/n100.md web/.claude/agent-memory/reviewer/hundred.md",
    );
    a.write("loose.md", topic("loose", "Unlisted."));
    a.mem("check").exits(1);
    a.ok("check --fix --index-unlisted")
        .says("followed n100.md to hundred.md")
        .says("MEMORY-archive.md");
    a.ok("check --strict");
    assert!(
        a.index().contains("(hundred.md)")
            && a.index().ends_with("- [loose](loose.md) — About loose\n")
    );
    assert!(a.read("MEMORY-archive.md").contains(&pointer("n0")) && a.has("n0.md"));
}
