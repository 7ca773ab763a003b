//! Open proposals, after a purge has dropped a version of a note that they name.

use crate::team::{merge, team};
use crate::world::{Machine, World};
use std::fs;

/// Leaves `one.md` proposed, with what was last sent of it gone from the store. A reviewer's edit
/// was merged into that version, so no commit holds it, and a purge of any entry drops it.
fn drop_what_was_sent(a: &Machine, reviewer: &Machine) {
    a.learn("one");
    a.learn("unrelated");
    a.ok("share one");
    reviewer.git("fetch -q");
    reviewer.git("checkout -q mem/proposal/a-example-com/one");
    reviewer.replace("one.md", "The fact", "The reviewed fact");
    reviewer.commit_and_push();
    reviewer.git("checkout -q mem/team");
    a.append("one.md", "\nMore.\n");
    a.ok("share one");
    a.ok("purge unrelated --yes");
}

#[test]
fn a_dropped_version_is_not_taken_for_a_deletion() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    drop_what_was_sent(&a, &reviewer);

    reviewer.write("rule.md", "A team rule.\n");
    reviewer.commit_and_push();
    a.ok("sync").says("rule.md").never_says("archived");
    assert!(a.has("one.md"));
    a.ok("status").says("Proposal");

    merge(&reviewer, "a-example-com/one", "--no-edit");
    a.ok("sync").says("your own copy was archived");
    a.ok("status").never_says("Proposal");
}

#[test]
fn an_update_is_refused_only_while_the_last_version_is_unknown() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    drop_what_was_sent(&a, &reviewer);
    let pushed = a.git("ls-remote origin mem/proposal/*");

    a.replace("one.md", "More.", "Less.");
    a.mem("share one").exits(1).says("a purge dropped");
    assert_eq!(a.git("ls-remote origin mem/proposal/*"), pushed);

    a.replace("one.md", "Less.", "More.");
    a.ok("share one").says("Updated");
    assert_eq!(a.git("ls-remote origin mem/proposal/*"), pushed);
}

#[test]
fn a_purged_note_is_not_archived_when_its_proposal_is_merged() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    a.learn("one");
    a.ok("share one");
    a.ok("purge one --yes");

    merge(&reviewer, "a-example-com/one", "--no-edit");
    a.ok("sync").never_says("archived");
    assert!(a.has("team-memory/one.md"));
    a.ok("status").never_says("Proposal");
}

/// Makes the open proposal name an original that the store does not have.
fn drop_original(a: &Machine) {
    let file = fs::read_dir(a.store().join("state"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.to_string_lossy().ends_with(".proposals.json"))
        .unwrap();
    let mut open: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    open[0]["files"][0]["original"] = "1".repeat(40).into();
    fs::write(file, open.to_string()).unwrap();
}

#[test]
fn a_team_edit_whose_original_is_dropped_keeps_what_was_written_since() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    let front = "---\nname: rule\ndescription: d\n---\n\n";
    reviewer.write("rule.md", format!("{front}First.\n\nSecond.\n"));
    reviewer.commit_and_push();
    a.ok("sync");
    a.append("team-memory/rule.md", "\nShared.\n");
    a.ok("share team-memory/rule.md");
    a.replace("team-memory/rule.md", "First.\n\n", "");
    a.append("team-memory/rule.md", "\nWritten since.\n");
    drop_original(&a);

    merge(&reviewer, "a-example-com/rule", "--no-edit");
    a.ok("sync");
    assert_eq!(
        a.read("team-memory/rule.md"),
        format!("{front}Second.\n\nShared.\n\nWritten since.\n")
    );
    a.ok("status").never_says("Proposal").says("changed here");
}
