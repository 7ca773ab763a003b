//! Real processes that are killed, raced and starved. Each run is bounded.

use crate::world::*;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

fn kill_syncs(kills: usize) {
    let world = World::new();
    let (a, b) = world.pair(&["start"]);
    let (mut rng, started) = (fastrand::Rng::with_seed(1), Instant::now());
    a.learn("timed");
    a.ok("sync");
    let (mut longest, mut killed, mut n) = (started.elapsed() * 2, 0, 0);
    while killed < kills {
        assert!(n < kills * 20, "the syncs end before they can be killed");
        let machine = [&a, &b][n % 2];
        machine.append(&format!("log{}.md", n % 5), &format!("- fact-{n}-end\n"));
        let mut sync = machine
            .command(PROGRAM)
            .arg("sync")
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(longest.mul_f64(rng.f64()));
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&sync),
            rustix::process::Signal::KILL,
        );
        let was_killed = sync.wait().unwrap().code().is_none();
        // The window follows the length of a sync, so that kills fall on its last steps too.
        longest = longest.mul_f64(if was_killed { 1.02 } else { 0.93 });
        (killed, n) = (killed + usize::from(was_killed), n + 1);
        // The kill also hits the remote's own git, whose locks are not ours to remove.
        let remote = walkdir::WalkDir::new(&world.remote).into_iter().flatten();
        remote
            .filter(|file| file.path().extension().is_some_and(|end| end == "lock"))
            .for_each(|lock| drop(std::fs::remove_file(lock.path())));
    }
    converge(&[&a, &b]);
    let text = a.all_text();
    assert_eq!(
        (0..n)
            .filter(|n| text.matches(&format!("fact-{n}-end")).count() != 1)
            .collect::<Vec<_>>(),
        [0; 0],
        "{text}"
    );
    assert!(
        !text.contains("git-mem")
            && a.store()
                .parent()
                .unwrap()
                .read_dir()
                .unwrap()
                .all(|entry| !entry
                    .unwrap()
                    .file_name()
                    .to_string_lossy()
                    .contains("damaged"))
    );
}

fn race_appends(appends: usize) {
    let world = World::new();
    let (a, b) = world.pair(&["start"]);
    a.write("log.md", "# Log\n\n");
    converge(&[&a, &b]);
    let is_writing = AtomicBool::new(true);
    std::thread::scope(|scope| {
        for machine in [&a, &b] {
            scope.spawn(|| {
                std::iter::repeat_with(|| machine.ok("sync"))
                    .take(appends)
                    .take_while(|_| is_writing.load(Ordering::Relaxed))
                    .count()
            });
        }
        for n in 0..appends {
            let mut file = std::fs::File::options()
                .append(true)
                .open([&a, &b][n % 2].memory.join("log.md"))
                .unwrap();
            std::thread::sleep(std::time::Duration::from_millis(10));
            file.write_all(format!("- fact-{n}-end\n").as_bytes())
                .unwrap();
        }
        is_writing.store(false, Ordering::Relaxed);
    });
    converge(&[&a, &b]);
    let text = a.read("log.md");
    assert_eq!(
        (0..appends)
            .filter(|n| text.matches(&format!("fact-{n}-end")).count() != 1)
            .collect::<Vec<_>>(),
        [0; 0],
        "{text}"
    );
}

fn push_at_once(count: usize) {
    let world = World::new();
    let machines: Vec<Machine> = (0..count).map(|n| world.bound(&format!("m{n}"))).collect();
    machines
        .iter()
        .enumerate()
        .for_each(|(n, machine)| machine.learn(&format!("from{n}")));
    // Two syncs start on the first machine, and must queue up.
    std::thread::scope(|scope| {
        machines
            .iter()
            .chain(&machines[..1])
            .for_each(|machine| drop(scope.spawn(|| machine.ok("sync"))))
    });
    converge(&Vec::from_iter(&machines));
    assert_eq!(
        (machines[0].index().lines().count(), world.commits()),
        (count, count + 1)
    );
}

#[test]
fn a_few_kills_lose_nothing() {
    kill_syncs(25);
}

#[test]
fn a_few_appends_race_syncs() {
    race_appends(80);
}

#[test]
fn four_machines_push_at_once() {
    push_at_once(4);
}

#[test]
#[ignore = "slow"]
fn five_hundred_kills_lose_nothing() {
    kill_syncs(500);
}

#[test]
#[ignore = "slow"]
fn a_thousand_appends_race_syncs() {
    race_appends(1000);
}

#[test]
#[ignore = "slow"]
fn twenty_machines_push_at_once() {
    push_at_once(20);
}

#[test]
#[ignore = "needs root, to mount a small file system"]
fn a_full_disk_at_any_step_loses_nothing() {
    struct Mount(std::path::PathBuf);
    impl Drop for Mount {
        fn drop(&mut self) {
            let _ = std::process::Command::new("umount").arg(&self.0).status();
        }
    }
    let world = World::new();
    let disk = Mount(world.root.join("a"));
    std::fs::create_dir(&disk.0).unwrap();
    Run::of(
        world
            .admin()
            .command("mount")
            .args(["-t", "tmpfs", "-o", "size=8m", "tmpfs", "a"]),
        "",
    )
    .exits(0);
    let (a, b) = world.pair(&["start"]);
    let (filler, mut failures) = (disk.0.join("filler"), 0);
    for free_pages in 0..40 {
        a.learn(&format!("a{free_pages}"));
        b.learn(&format!("b{free_pages}"));
        b.ok("sync");
        assert!(std::fs::write(&filler, vec![0; 8 << 20]).is_err());
        let file = std::fs::File::options().write(true).open(&filler).unwrap();
        file.set_len(file.metadata().unwrap().len() - free_pages * 4096)
            .unwrap();
        drop(file);
        failures += usize::from(
            a.mem("sync")
                .never_says("panicked")
                .never_says("damaged")
                .code
                != 0,
        );
        std::fs::remove_file(&filler).unwrap();
        a.ok("sync").never_says("damaged");
    }
    converge(&[&a, &b]);
    assert!((1..40).contains(&failures), "{failures}");
    assert_eq!((b.files().len(), b.index().lines().count()), (82, 81));
}
