//! Deletions, damage, rewritten branches and live writers.

use crate::world::*;
use std::fs;
use std::io::Write;
use std::path::Path;

#[test]
fn a_missing_or_empty_directory_is_refilled() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    let (before, commits) = (a.files(), world.commits());
    for keeps_folder in [false, true] {
        fs::remove_dir_all(&a.memory).unwrap();
        keeps_folder.then(|| fs::create_dir(&a.memory));
        a.ok("sync").says("refilled");
        assert_eq!((&a.files(), world.commits()), (&before, commits));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_not_a_deleted_one() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two"]);
    let saved = a.read("one.md");
    fs::File::create(a.memory.join("one.md"))
        .unwrap()
        .set_len(11 << 20)
        .unwrap();
    fs::remove_file(a.memory.join("two.md")).unwrap();
    std::os::unix::fs::symlink("elsewhere", a.memory.join("two.md")).unwrap();
    b.append("one.md", "\nFrom b.\n");
    b.ok("sync");
    a.mem("sync")
        .exits(1)
        .says("over the limit of 10 MB")
        .says("skipped two.md");
    a.write("one.md", saved);
    a.ok("sync");
    b.ok("sync");
    assert!(a.read("one.md").ends_with("From b.\n") && b.has("two.md"));
}

#[test]
fn many_deletions_are_held_with_their_pointers_while_the_rest_syncs() {
    let world = World::new();
    let (a, b) = world.pair(&[]);
    a.learn_many("n", 14);
    converge(&[&a, &b]);
    (0..10).for_each(|n| a.forget(&format!("n{n}")));
    a.learn("new");
    a.mem("sync --yes")
        .exits(1)
        .says("held back n9.md")
        .says("--allow-deletes");
    b.ok("sync");
    assert_eq!((b.files().len(), b.index().lines().count()), (16, 15));
    a.ok("restore n0");
    a.mem("sync").exits(1);
    a.ok("sync --allow-deletes").says("git mem restore n1.md");
    converge(&[&a, &b]);
    assert_eq!((b.files().len(), b.index().lines().count()), (7, 6));
}

#[test]
fn a_wipe_and_one_new_note_deletes_nothing_elsewhere() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two", "three"]);
    a.append("MEMORY.md", "- an inline rule\n");
    converge(&[&a, &b]);
    fs::remove_dir_all(&a.memory).unwrap();
    a.learn("new");
    (0..2).for_each(|_| drop(a.mem("sync").exits(1)));
    b.ok("sync");
    assert!(
        b.files().len() == 5 && b.index().lines().count() == 5,
        "{}",
        b.index()
    );
    a.ok("restore --held");
    converge(&[&a, &b]);
    assert_eq!(a.index().lines().count(), 5);
}

#[test]
fn an_emptied_index_or_topic_is_held() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two"]);
    a.write("MEMORY.md", "");
    a.write("one.md", "");
    a.mem("sync")
        .exits(1)
        .says("held back MEMORY.md")
        .says("held back one.md");
    b.ok("sync").says("Up to date.");
    a.ok("restore --held");
    assert_eq!(a.files(), b.files());
}

#[test]
fn renames_and_evictions_do_not_count_as_deletions() {
    let world = World::new();
    let (a, b) = world.pair(&[]);
    a.learn_many("n", 24);
    a.ok("sync");
    (0..12).for_each(|n| {
        fs::rename(
            a.memory.join(format!("n{n}.md")),
            a.memory.join(format!("m{n}.md")),
        )
        .unwrap()
    });
    a.ok(&format!(
        "archive {}",
        (12..24).map(|n| format!("n{n} ")).collect::<String>()
    ));
    converge(&[&a, &b]);
    assert_eq!(b.files().len(), 13);
}

#[test]
fn a_rewritten_or_deleted_branch_stops_the_sync() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    ["edited", "untouched"]
        .iter()
        .for_each(|name| a.learn(name));
    converge(&[&a, &b]);
    world.on_remote(&format!("update-ref refs/heads/{0} {0}~1", world.branch()));
    b.append("edited.md", "\nMore.\n");
    b.learn("unsent");
    let before = b.files();
    b.mem("sync --yes")
        .exits(1)
        .says("rewritten")
        .says("--accept-rewrite");
    assert_eq!(b.files(), before);
    b.mem("sync --accept-rewrite")
        .exits(1)
        .says("held back edited.md");
    assert_eq!(
        world.on_remote(&format!("show {}:MEMORY.md", world.branch())) + "\n",
        pointer("one") + &pointer("unsent")
    );
    assert!(b.has("edited.md") && !b.has("untouched.md"));
    b.ok("private --remove edited");
    b.ok("sync").says("edited.md");
    world.on_remote(&format!("update-ref -d refs/heads/{}", world.branch()));
    b.mem("sync").exits(1).says("was deleted");
    assert_eq!(world.branch(), "");
}

#[test]
fn stale_locks_in_the_store_need_no_repair() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    let refs = a.git(&format!(
        "--git-dir {} for-each-ref --format=%(refname)",
        a.store().display()
    ));
    refs.lines()
        .chain(["packed-refs", "config", "HEAD"])
        .for_each(|name| write(&a.store().join(format!("{name}.lock")), ""));
    a.learn("two");
    b.learn("three");
    converge(&[&b, &a]);
}

#[test]
fn a_damaged_store_is_set_aside_and_rebuilt() {
    let damages: [&dyn Fn(&Path); 4] = [
        &|store| fs::remove_dir_all(store.join("objects")).unwrap(),
        &|store| fs::write(store.join("HEAD"), "junk").unwrap(),
        &|store| overwrite_all(&store.join("objects")),
        &|store| overwrite_all(&store.join("state")),
    ];
    fn overwrite_all(folder: &Path) {
        for file in walkdir::WalkDir::new(folder)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
        {
            fs::remove_file(file.path())
                .and_then(|()| fs::write(file.path(), "junk"))
                .unwrap();
        }
    }
    for damage in damages {
        let world = World::new();
        let (a, b) = world.pair(&["one", "two"]);
        b.forget("two");
        b.ok("sync");
        a.learn("three");
        damage(&a.store());
        a.ok("sync").says("damaged");
        converge(&[&a, &b]);
        assert_eq!(b.index(), pointer("one") + &pointer("three"));
    }
}

#[test]
fn writes_during_a_sync_survive() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two", "three"]);
    ["one.md", "two.md", "three.md"]
        .iter()
        .for_each(|path| b.append(path, "\nFrom b.\n"));
    b.ok("sync");
    a.learn("four");
    // The push falls between the reading of the directory and its write-back.
    let writes = "printf '\\nAppended.\\n' >>one.md; sed 's/About/In place/' two.md >.t; cat .t >two.md; rm .t; mv three.md third.md";
    script(
        &Path::new(&world.remote).join("hooks/post-receive"),
        &format!("rm \"$0\"; cd {}; {writes}", a.memory.display()),
    );
    converge(&[&a, &b]);
    assert_eq!(
        b.read("one.md"),
        topic("one", "The fact of one.\n\nAppended.\n\nFrom b.")
    );
    assert_eq!(
        b.read("two.md"),
        topic("two", "The fact of two.\n\nFrom b.").replace("About", "In place")
    );
    assert!(b.read("third.md").ends_with("From b.\n") && !b.has("three.md"));
}

#[test]
fn a_writer_that_still_has_the_replaced_file_open_is_heard() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    let mut open = fs::File::options()
        .append(true)
        .open(a.memory.join("MEMORY.md"))
        .unwrap();
    b.learn("two");
    converge(&[&b, &a]);
    open.write_all(b"- written late\n").unwrap();
    converge(&[&a, &b]);
    assert_eq!(
        b.index(),
        pointer("one") + &pointer("two") + "- written late\n"
    );
}

#[test]
fn a_half_written_file_is_not_taken_for_a_deletion() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    let (whole, mut file) = (
        a.index(),
        fs::File::create(a.memory.join("MEMORY.md")).unwrap(),
    );
    let sync = a
        .command(PROGRAM)
        .arg("sync")
        .stdout(std::process::Stdio::null())
        .spawn();
    for piece in whole.as_bytes().chunks(8) {
        file.write_all(piece).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert!(sync.unwrap().wait().unwrap().success());
    assert_eq!(world.commits(), 1);
}

#[test]
fn a_sync_waits_only_for_a_consolidation_that_is_really_running() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    let finish = format!(
        "sleep 0.5; echo '- consolidated' >>{}/MEMORY.md",
        a.memory.display()
    );
    let mut client = a.command("sh").args(["-c", &finish]).spawn().unwrap();
    fs::write(a.memory.join(".consolidate-lock"), client.id().to_string()).unwrap();
    a.ok("sync").says("sent     MEMORY.md");
    client.wait().unwrap();
    a.ok("sync").says("Up to date.");
}

#[test]
fn the_store_packs_itself_and_stays_whole() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    (0..2500).for_each(|n| a.write(&format!("logs/{n}.md"), format!("Log {n}.\n")));
    a.ok("sync");
    eventually(|| {
        a.git(&format!("--git-dir {} count-objects", a.store().display()))
            .starts_with("0 objects")
    });
    b.learn("two");
    converge(&[&b, &a]);
}
