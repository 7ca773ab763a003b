//! An old copy of the memory directory is put back.

use super::Backup;
use crate::world::{Machine, World, assert_contains, assert_lacks, converge, pointer, topic};
use serde_json::json;
use std::fs;

const REPLACE: &str = r#"rm -r "$ORIGINAL"; cp -a "$COPY" "$ORIGINAL""#;
const REPLACE_WITH_NEW_TIMES: &str = r#"rm -r "$ORIGINAL"; cp -R "$COPY" "$ORIGINAL""#;
const COPY_OVER: &str = r#"cp -a "$COPY/." "$ORIGINAL""#;
const COPY_OVER_WITH_NEW_TIMES: &str = r#"cp -R "$COPY/." "$ORIGINAL""#;
/// As `rsync -a --delete` does, it leaves alone the files that are the same.
const MIRROR: &str = r#"cd "$ORIGINAL"
    for file in *; do cmp -s "$file" "$COPY/$file" || rm "$file"; done
    cd "$COPY"
    for file in *; do test -e "$ORIGINAL/$file" || cp -a "$file" "$ORIGINAL"; done"#;
const WAYS: [&str; 5] = [
    REPLACE,
    REPLACE_WITH_NEW_TIMES,
    COPY_OVER,
    COPY_OVER_WITH_NEW_TIMES,
    MIRROR,
];
const NOTES: [&str; 5] = ["same", "edited", "deleted", "archived", "other"];

/// One change of each kind, which reaches `a`.
fn change_everything(a: &Machine, b: &Machine) {
    b.learn("added");
    b.replace("edited.md", "The fact of edited.", "A better fact.");
    b.forget("deleted");
    b.ok("archive archived");
    b.ok("sync");
    a.ok("sync");
}

/// Writes with the time of now, as an agent does.
fn rewrite(machine: &Machine, path: &str, text: &str) {
    fs::write(machine.memory.join(path), text).unwrap();
}

#[test]
fn restoring_all_leaves_it_and_names_a_command_that_works_in_any_folder() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let backup = Backup::of(&world, &a.memory);
    change_everything(&a, &b);
    backup.put_back();

    let outside = a.at(a.home.clone());
    let run = outside
        .ok("restore --all")
        .says("Left an old copy as it is");
    let command = run.stdout.split('`').nth(1).unwrap();
    outside.run_program("sh", &["-c", command]).exits(0);
    assert!(a.has("added.md") && a.has("archived.md"));
}

#[test]
#[cfg_attr(windows, ignore = "needs a shell")]
fn it_is_held_however_it_is_put_back_and_new_work_still_flows() {
    for way in WAYS {
        let world = World::new();
        let (a, b) = world.pair(&NOTES);
        let backup = Backup::of(&world, &a.memory);
        change_everything(&a, &b);
        let mut expected = b.files();
        backup.run(way);
        rewrite(&a, "since.md", &topic("since", "A new fact."));
        rewrite(&a, "MEMORY.md", &(a.index() + &pointer("since")));

        let run = a.mem("sync").exits(1).says("an old copy");
        run.says("restore --held").says("sync --allow-deletes");
        b.ok("sync");
        assert_contains(&b.index(), &pointer("since"));
        expected.insert("since.md".into(), a.read("since.md").into());
        expected.insert("MEMORY.md".into(), b.index().into());
        assert_eq!(b.files(), expected, "{way}");
        assert_contains(&b.index(), &pointer("added"));
        assert_lacks(&b.index(), "deleted.md");

        b.learn("later");
        b.ok("sync");
        a.mem("sync").exits(1).says("an old copy");
        a.mem("status").says("an old copy");
        assert_contains(&a.index(), &pointer("later"));
        assert!(a.has("later.md") && a.has("deleted.md"));

        a.ok("restore --held").says("Removed deleted.md");
        assert_eq!(a.files(), b.files(), "{way}");
        a.ok("sync").says("Up to date.");
    }
}

#[test]
fn edits_to_files_that_are_behind_their_history_are_no_old_copy() {
    let world = World::new();
    let names = ["a", "b", "c", "d", "e"];
    let (a, b) = world.pair(&names);
    for name in names {
        a.append(&format!("{name}.md"), &format!("\nTheirs, on {name}.\n"));
    }
    a.ok("sync");
    // While its files are in the cloud, b takes in the changes and cannot write them.
    let files = b.files();
    for name in names {
        b.remove_file(&format!("{name}.md"));
        b.write(&format!(".{name}.md.icloud"), "");
    }
    b.ok("sync");

    for name in names {
        let path = format!("{name}.md");
        b.remove_file(&format!(".{path}.icloud"));
        b.write(&path, &files[&path]);
        b.append(&path, &format!("\nOurs, on {name}.\n"));
        // A sync that is killed leaves the edits in the store, and in no history.
        b.git_in_store(&format!("hash-object -w {}", b.memory.join(path).display()));
    }
    converge(&[&b, &a]);
    for name in names {
        let text = a.read(&format!("{name}.md"));
        assert_contains(&text, "Theirs");
        assert_contains(&text, "Ours");
    }
}

#[test]
fn allow_deletes_sends_it() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let old = a.files();
    let backup = Backup::of(&world, &a.memory);
    change_everything(&a, &b);
    backup.put_back();
    a.mem("sync").exits(1);
    a.ok("sync --allow-deletes --dry-run");
    a.mem("sync").exits(1);
    a.ok("sync --allow-deletes");
    converge(&[&a, &b]);
    assert_eq!(b.files(), old);
    b.ok("archive").never_says("archived.md");
}

#[test]
fn it_is_held_when_a_hook_or_an_offline_sync_sees_it_first() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let backup = Backup::of(&world, &a.memory);
    change_everything(&a, &b);
    let expected = b.files();
    backup.put_back();
    let input =
        json!({"tool_name": "Write", "tool_input": {"file_path": a.memory.join("same.md")}});
    a.hook("PostToolUse", input);
    world.offline(|| a.mem("sync").exits(3).says("an old copy"));
    let report = a.mem("sync --json").exits(1).json();
    assert_eq!(report["memories"][0]["held"][0]["kind"], "old_copy");
    b.ok("sync");
    assert_eq!(b.files(), expected);
}

#[test]
fn edits_on_both_sides_of_a_held_file_are_kept() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let backup = Backup::of(&world, &a.memory);
    change_everything(&a, &b);
    backup.put_back();
    a.mem("sync").exits(1);
    a.append("edited.md", "\nWritten on the old text.\n");
    b.append("added.md", "\nWritten elsewhere.\n");
    b.ok("sync");
    a.mem("sync").exits(1);
    assert_eq!(a.read("added.md"), b.read("added.md"));
    b.ok("sync");
    assert_contains(&b.read("edited.md"), "A better fact.\n\nWritten on the old");
    a.ok("restore edited");
    assert_eq!(a.read("edited.md"), b.read("edited.md"));
    a.mem("sync").exits(1).never_says("edited.md");
}

#[test]
fn notes_that_stand_in_the_index_are_guarded_too() {
    let world = World::new();
    let (a, b) = world.pair(&[]);
    a.write("MEMORY.md", "- Use pnpm.\n");
    a.ok("sync");
    let backup = Backup::of(&world, &a.memory);
    for line in ["- Deploy on Mondays.\n", "- Ask before a release.\n"] {
        a.append("MEMORY.md", line);
        a.ok("sync");
    }
    backup.put_back();
    a.mem("sync").exits(1).says("an old copy");
    b.ok("sync");
    assert_contains(&b.index(), "Ask before a release.");
}

#[test]
fn taking_things_back_by_hand_or_with_undo_is_sent() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let index = a.index();
    let text = a.read("edited.md");
    for count in [1, 4] {
        b.learn_many("new", count);
        converge(&[&b, &a]);
        for number in 0..count {
            a.remove_file(&format!("new{number}.md"));
        }
        rewrite(&a, "MEMORY.md", &index);
        converge(&[&a, &b]);
        assert!(!b.has("new0.md"));
    }
    a.append("edited.md", "\nA second thought.\n");
    a.ok("sync");
    rewrite(&a, "edited.md", &text);
    a.ok("sync").says("edited.md");

    b.learn_many("many", 6);
    converge(&[&b, &a]);
    a.ok("undo");
    converge(&[&a, &b]);
    assert_eq!(b.index(), index);
}

#[test]
fn taking_much_back_by_hand_is_no_old_copy() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let old = a.files();
    for name in &NOTES[..3] {
        b.replace(&format!("{name}.md"), "fact", "truth");
    }
    converge(&[&b, &a]);
    for name in &NOTES[..3] {
        let path = format!("{name}.md");
        rewrite(&a, &path, &a.read(&path).replace("truth", "fact"));
    }
    converge(&[&a, &b]);
    assert_eq!(b.files(), old);

    let index = a.index();
    a.learn_many("new", 5);
    a.ok("sync");
    for number in 0..5 {
        a.remove_file(&format!("new{number}.md"));
    }
    rewrite(&a, "MEMORY.md", &index);
    a.mem("sync").never_says("old copy");
}

/// Puts back a copy with a draft that was finished before any snapshot saw it.
fn hold_a_draft(world: &World, a: &Machine, way: &str) {
    a.append("edited.md", "\nIt is half done.\n");
    let backup = Backup::of(world, &a.memory);
    a.replace("edited.md", "half", "all");
    a.replace("other.md", "fact", "truth");
    a.ok("sync");
    a.learn_many("new", 2);
    a.replace("deleted.md", "fact", "truth");
    a.ok("sync");
    backup.run(way);
    a.mem("sync").exits(1).says("old copy").says("edited.md");
    assert_contains(&a.read("edited.md"), "half done");
}

#[test]
#[cfg_attr(windows, ignore = "needs a shell")]
fn a_draft_is_held_with_the_copy_and_outlasts_the_hold() {
    for way in WAYS {
        let world = World::new();
        let (a, b) = world.pair(&NOTES);
        hold_a_draft(&world, &a, way);
        a.ok("restore --held");
        converge(&[&a, &b]);
        assert_contains(&b.read("edited.md"), "all done");
        assert_lacks(&world.on_remote("log --all -p"), "half done");
        let log = a.ok("log edited --json").json();
        let mut events = log["events"].as_array().unwrap().iter();
        let draft = events.find(|event| event["local"] == true).unwrap();
        let draft = draft["commit"].as_str().unwrap();
        a.ok(&format!("restore edited --at {draft}"));
        assert_contains(&a.read("edited.md"), "half done");
    }
}

#[test]
fn a_note_that_only_the_copy_has_is_held_with_its_pointer() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    a.learn("unseen");
    let backup = Backup::of(&world, &a.memory);
    a.forget("unseen");
    change_everything(&a, &b);
    backup.put_back();
    rewrite(&a, "MEMORY.md", &(a.index() + "- Use pnpm.\n"));
    a.mem("sync").exits(1).says("unseen.md");
    let history = world.on_remote("log --all -p");
    assert_contains(&history, "Use pnpm.");
    assert_lacks(&history, "unseen");
    a.ok("restore --held");
    a.ok("restore unseen");
    assert_contains(&a.read("unseen.md"), "The fact of unseen.");
}

#[test]
#[cfg_attr(windows, ignore = "needs a shell")]
fn a_draft_stays_in_the_directory_when_its_file_changes_elsewhere() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    hold_a_draft(&world, &a, REPLACE);
    b.ok("sync");
    b.ok("archive edited");
    b.ok("sync");
    a.mem("sync").exits(1);
    assert_contains(&a.read("edited.md"), "half done");
    a.ok("sync --allow-deletes");
    b.ok("sync");
    assert_contains(&b.read("edited.md"), "half done");
}

#[test]
#[cfg_attr(windows, ignore = "needs a shell")]
fn allow_deletes_sends_a_draft() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    hold_a_draft(&world, &a, REPLACE);
    a.ok("sync --allow-deletes");
    b.ok("sync");
    assert_contains(&b.read("edited.md"), "half done");
    assert_contains(&world.on_remote("log --all -p"), "all done");
}

#[test]
fn a_backup_that_mends_held_deletions_is_not_held() {
    let world = World::new();
    let (a, _) = world.pair(&NOTES);
    let backup = Backup::of(&world, &a.memory);
    for name in NOTES {
        a.forget(name);
    }
    a.mem("sync").exits(1).says("deleted here");
    backup.put_back();
    a.ok("sync").says("Up to date.");
}

#[test]
fn a_purge_takes_its_entry_out_of_a_copy_that_is_held() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let backup = Backup::of(&world, &a.memory);
    change_everything(&a, &b);
    backup.put_back();
    a.mem("sync").exits(1);
    b.ok("purge edited --yes");

    a.mem("sync").exits(1).says("was purged");
    assert_lacks(&a.all_text(), "edited");
    assert_lacks(&world.objects_in(a.store()), "The fact of edited.");
    assert!(a.has("deleted.md"));
}

#[test]
fn it_is_held_if_it_was_put_back_while_the_project_was_unlinked() {
    let world = World::new();
    let (a, b) = world.pair(&NOTES);
    let backup = Backup::of(&world, &a.memory);
    change_everything(&a, &b);
    let expected = b.files();
    a.ok("unlink");
    backup.put_back();

    a.mem(&format!("init --remote {}", world.remote))
        .exits(1)
        .says("old copy");
    b.ok("sync");
    assert_eq!(b.files(), expected);
}
