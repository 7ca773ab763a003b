//! What git does for a sync, with the project's settings.

use crate::world::*;
use std::path::Path;

/// Makes `host:path` reach this machine through a stand-in for ssh, which logs each connection.
pub fn with_counted_ssh(machine: &Machine) -> impl Fn() -> usize + use<> {
    let log = machine.home.join("connections");
    script(
        &machine.home.join("bin/ssh"),
        &format!(
            "[ \"$1\" = -G ] && exit\necho >>{}\nfor last; do :; done\nexec sh -c \"$last\"",
            log.display()
        ),
    );
    move || {
        let count = std::fs::read(&log).unwrap_or_default().len();
        write(&log, "");
        count
    }
}

#[test]
fn offline_exits_3_and_the_work_follows_later() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.learn("two");
    world.offline(|| a.mem("sync").exits(3).says("saved locally"));
    a.ok("log").says("(local)");
    a.ok("status").says("could not reach the remote");
    converge(&[&a, &b]);
    assert!(b.has("two.md"));
}

#[test]
fn a_push_that_loses_a_race_is_merged_and_made_again() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.learn("from-a");
    b.learn("from-b");
    // While the remote is taking a's push, b's lands.
    let race = format!(
        "rm \"$0\"\ncd {} && env -i HOME={} PATH=\"$PATH\" git-mem sync -q",
        b.project.display(),
        b.home.display()
    );
    script(&Path::new(&world.remote).join("hooks/pre-receive"), &race);
    a.ok("sync").says("merged   MEMORY.md");
    converge(&[&a, &b]);
    assert!(b.has("from-a.md") && b.has("from-b.md"));
}

#[test]
fn a_remote_that_demands_signed_commits() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    let demand = "read old new ref\ngit cat-file commit $new | grep -q ^gpgsig || { echo 'sign your commits'; exit 1; }";
    script(&Path::new(&world.remote).join("hooks/pre-receive"), demand);
    a.learn("two");
    a.mem("sync")
        .exits(4)
        .says("refused the push")
        .says("sign your commits");
    Run::of(
        a.command("ssh-keygen")
            .args(["-q", "-t", "ed25519", "-N", "", "-f", "../key"]),
        "",
    )
    .exits(0);
    write(
        &a.home.join("work.inc"),
        "[user]\nemail = work@example.com\nsigningkey = ~/key\n[gpg]\nformat = ssh\n[commit]\ngpgsign\n",
    );
    a.git(&format!(
        "config --global includeIf.gitdir:{}/.path work.inc",
        a.project.display()
    ));
    a.ok("sync");
    assert_eq!(
        world.on_remote("log --all -1 --format=%ae"),
        "work@example.com"
    );
}

#[test]
fn the_projects_transport_settings_are_used_and_its_hooks_and_environment_are_not() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    a.git(&format!(
        "config url.{}/.insteadOf short:",
        world.root.display()
    ));
    script(&a.home.join("hooks/pre-push"), "exit 1");
    a.git("config --global core.hooksPath ~/hooks");
    a.with("GIT_DIR", a.project.join(".git"))
        .with("GIT_INDEX_FILE", "/nowhere")
        .ok("init --remote short:memory.git");
    assert_eq!(
        (world.commits(), a.git("count-objects")),
        (1, "0 objects, 0 kilobytes".to_owned())
    );
}

#[test]
fn idle_send_and_receive_each_take_one_connection() {
    let world = World::new();
    let [a, b] = ["a", "b"].map(|name| world.machine(name));
    let [from_a, from_b] = [&a, &b].map(with_counted_ssh);
    [&a, &b]
        .iter()
        .for_each(|machine| drop(machine.ok(&format!("init --remote host:{}", world.remote))));
    let _ = (from_a(), from_b());
    a.learn("one");
    for (machine, connections) in [(&a, &from_a), (&a, &from_a), (&b, &from_b)] {
        machine.ok("sync");
        assert_eq!(connections(), 1);
    }
    assert!(b.has("one.md"));
}

#[test]
fn shallow_partial_reftable_and_sha256_projects_work() {
    let world = World::new();
    let a = world.machine("a");
    (0..2).for_each(|_| drop(a.commit_all().exits(0)));
    a.git("config uploadpack.allowFilter true");
    let source = format!("file://{}", a.project.display());
    let makers = [
        format!("clone -q --depth 1 {source}"),
        format!("clone -q --filter=blob:none {source}"),
        "init -q --object-format=sha256".into(),
        "init -q --ref-format=reftable".into(),
    ];
    for (n, maker) in makers.iter().enumerate() {
        // Git has had reftable since 2.45.
        if a.try_git(&format!("{maker} ../kind{n}")).code == 0 || !maker.contains("reftable") {
            let project = a.at(a.home.join(format!("kind{n}")));
            project.learn(&format!("note{n}"));
            project
                .ok(&format!("init --remote {}", world.remote))
                .says(&format!("note{n}.md"));
        }
    }
    a.git("init -q --bare --object-format=sha256 ../new.git");
    a.mem("init --remote ../new.git")
        .exits(4)
        .says("SHA-256")
        .says("dedicated repo");
}

#[test]
fn a_stale_lock_on_a_path_remote_is_named() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    let lock = format!("refs/heads/{}.lock", world.branch());
    write(&Path::new(&world.remote).join(&lock), "");
    a.learn("two");
    a.mem("sync").exits(4).says(&lock).says("stale lock");
}

#[test]
fn what_a_remote_sends_is_validated_before_any_write() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    let (branch, before) = (world.branch(), a.files());
    let [tip, listing] =
        ["rev-parse", "ls-tree"].map(|verb| world.on_remote(&format!("{verb} {branch}")));
    let plumbing = |verb: &str, input: &str| {
        Run::of(
            world
                .admin()
                .command("git")
                .args(["-C", &world.remote])
                .args(verb.split(' ')),
            input,
        )
        .exits(0)
        .stdout
        .trim()
        .to_owned()
    };
    let [text, huge] = ["Text.".to_owned(), "x".repeat(11 << 20)]
        .map(|content| plumbing("hash-object -w --stdin", &content));
    let folder = plumbing("mktree", &format!("100644 blob {text}\tescaped.md\n"));
    let publish = |entries: &str| {
        let commit = plumbing(
            &format!(
                "commit-tree -p {tip} {}",
                plumbing("mktree --missing", &format!("{listing}\n{entries}\n"))
            ),
            "change",
        );
        world.on_remote(&format!("update-ref refs/heads/{branch} {commit}"));
    };
    for (entry, name) in [
        (format!("120000 blob {text}"), "link.md"),
        (format!("160000 commit {tip}"), "module"),
        (format!("040000 tree {folder}"), ".."),
        (format!("040000 tree {folder}"), ".GIT"),
        (format!("100644 blob {text}"), "bell\x07.md"),
        (format!("100644 blob {huge}"), "huge.md"),
    ] {
        publish(&format!("{entry}\t{name}"));
        a.mem("sync").exits(4).says(&name[..2]).never_says("\x07");
        assert_eq!(a.files(), before);
    }
    publish(
        &[
            "100755 blob _\trun.md",
            "100644 blob _\t.profile",
            "100644 blob _\tONE.md",
            "100644 blob _\tcon.md",
        ]
        .join("\n")
        .replace('_', &text),
    );
    a.ok("sync")
        .says("differs from ONE.md only in case")
        .says("con.md:1: Windows forbids");
    let mode = |path: &Path| {
        std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions())
    };
    assert!(
        mode(&a.memory.join("run.md")) & 0o111 == 0
            && !a.has(".profile")
            && a.read("one.md").contains("The fact")
    );
    assert_eq!(
        [
            mode(a.store().parent().unwrap()),
            mode(&a.home.join(".config/git-mem/config.toml"))
        ]
        .map(|mode| mode & 0o077),
        [0, 0]
    );
}

#[test]
fn a_remote_that_hangs_times_out() {
    let world = World::new();
    let a = world.machine("a");
    script(&a.home.join("bin/ssh"), "[ \"$1\" = -G ] || read -r never");
    a.git("config mem.timeout 1");
    a.mem("init --remote host:memory.git")
        .exits(3)
        .says("timed out");
}
