//! Real processes that are killed, raced and starved. Each run is bounded.

use crate::world::*;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// A line that is no part of any other number's line.
fn fact(number: usize) -> String {
    format!("fact-{number}-end")
}

/// Requires that `text` has each of the first `count` facts exactly once.
#[track_caller]
fn assert_each_fact_once(text: &str, count: usize) {
    let wrong: Vec<usize> = (0..count)
        .filter(|&number| text.matches(&fact(number)).count() != 1)
        .collect();
    assert!(wrong.is_empty(), "lost or repeated: {wrong:?}\n{text}");
}

/// Starts a sync, and kills it and its children after `delay`. Returns false if it ended first.
#[cfg(unix)]
fn kill_sync_after(machine: &Machine, delay: Duration) -> bool {
    use rustix::io::Errno;
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::unix::process::CommandExt;

    let mut sync = machine
        .command(PROGRAM)
        .arg("sync")
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    thread::sleep(delay);
    match kill_process_group(Pid::from_child(&sync), Signal::KILL) {
        // A group that has ended gives ESRCH, or EPERM on macOS.
        Ok(()) | Err(Errno::SRCH | Errno::PERM) => {}
        Err(error) => panic!("cannot kill the sync: {error}"),
    }
    let status = sync.wait().unwrap();
    status.code().is_none()
}

/// Starts a sync, and kills it after `delay`. Returns false if it ended first.
#[cfg(windows)]
fn kill_sync_after(machine: &Machine, delay: Duration) -> bool {
    const LONGEST_LIFE_OF_ORPHAN: Duration = Duration::from_secs(30);
    let mut command = machine.command(PROGRAM);
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let mut sync = command.arg("sync").spawn().unwrap();
    thread::sleep(delay);
    let was_running = sync.try_wait().unwrap().is_none();
    sync.kill().unwrap();
    // Its children live on. They have inherited its output, so that ends when they have ended.
    // But a child that was only half created never runs, and holds it open for good.
    let (sender, ended) = std::sync::mpsc::channel();
    thread::spawn(move || sender.send(sync.wait_with_output().unwrap()));
    if ended.recv_timeout(LONGEST_LIFE_OF_ORPHAN).is_err() {
        println!("going on, though a killed sync's output is still open");
    }
    was_running
}

/// A kill also hits the remote's own git, whose locks git-mem must not remove.
fn remove_locks_on_remote(world: &World) {
    // A git that is still dying may remove a file as we pass, so one that is gone is no error.
    for entry in walkdir::WalkDir::new(&world.remote).into_iter().flatten() {
        let is_lock = entry.path().extension().is_some_and(|end| end == "lock");
        if is_lock && let Err(error) = fs::remove_file(entry.path()) {
            assert_eq!(error.kind(), ErrorKind::NotFound, "{error}");
        }
    }
}

#[track_caller]
fn assert_no_store_was_set_aside(machine: &Machine) {
    for entry in machine.store().parent().unwrap().read_dir().unwrap() {
        let name = entry.unwrap().file_name();
        assert_lacks(&name.to_string_lossy(), "damaged");
    }
}

/// Two machines take turns to add a fact and start a sync, which is killed at a random moment.
fn kill_syncs(wanted_kills: usize) {
    const MOST_TRIES_PER_KILL: usize = 20;
    const LOG_FILES: usize = 5;
    // The longest delay follows the length of a sync, so that kills fall on its last steps too.
    const GROWTH_AFTER_A_KILL: f64 = 1.02;
    const SHRINKAGE_AFTER_A_MISS: f64 = 0.93;

    let world = World::new();
    let (a, b) = world.pair(&["start"]);
    let started = Instant::now();
    a.learn("timed");
    a.ok("sync");
    let mut longest_delay = started.elapsed() * 2;

    let mut random = fastrand::Rng::with_seed(1);
    let mut kills = 0;
    let mut tries = 0;
    while kills < wanted_kills {
        assert!(
            tries < wanted_kills * MOST_TRIES_PER_KILL,
            "the syncs end before they can be killed"
        );
        let machine = if tries % 2 == 0 { &a } else { &b };
        let log = format!("log{}.md", tries % LOG_FILES);
        machine.append(&log, &format!("- {}\n", fact(tries)));
        if kill_sync_after(machine, longest_delay.mul_f64(random.f64())) {
            kills += 1;
            longest_delay = longest_delay.mul_f64(GROWTH_AFTER_A_KILL);
        } else {
            longest_delay = longest_delay.mul_f64(SHRINKAGE_AFTER_A_MISS);
        }
        tries += 1;
        remove_locks_on_remote(&world);
    }

    converge(&[&a, &b]);
    let text = a.all_text();
    assert_each_fact_once(&text, tries);
    // The comment that records a disagreement has this word.
    assert_lacks(&text, "git-mem");
    assert_no_store_was_set_aside(&a);
}

/// Syncs again and again while `is_writing`, but at most `limit` times.
fn keep_syncing(machine: &Machine, is_writing: &AtomicBool, limit: usize) {
    for _ in 0..limit {
        machine.ok("sync");
        if !is_writing.load(Ordering::Relaxed) {
            return;
        }
    }
}

/// Pauses between opening and writing, so that a sync may replace the file meanwhile.
fn append_slowly(path: &Path, text: &str) {
    let mut file = fs::File::options().append(true).open(path).unwrap();
    thread::sleep(Duration::from_millis(10));
    file.write_all(text.as_bytes()).unwrap();
}

/// Appends facts to one file, on two machines in turn, while both keep syncing.
fn race_appends(appends: usize) {
    let world = World::new();
    let (a, b) = world.pair(&["start"]);
    a.write("log.md", "# Log\n\n");
    converge(&[&a, &b]);

    let is_writing = AtomicBool::new(true);
    thread::scope(|scope| {
        scope.spawn(|| keep_syncing(&a, &is_writing, appends));
        scope.spawn(|| keep_syncing(&b, &is_writing, appends));
        for number in 0..appends {
            let machine = if number % 2 == 0 { &a } else { &b };
            let line = format!("- {}\n", fact(number));
            append_slowly(&machine.memory.join("log.md"), &line);
        }
        is_writing.store(false, Ordering::Relaxed);
    });

    converge(&[&a, &b]);
    assert_each_fact_once(&a.read("log.md"), appends);
}

/// Each of `count` machines learns a note, and all sync at the same moment.
fn push_at_once(count: usize) {
    let world = World::new();
    let mut machines = Vec::new();
    for number in 0..count {
        let machine = world.bound(&format!("m{number}"));
        machine.learn(&format!("from{number}"));
        machines.push(machine);
    }

    thread::scope(|scope| {
        for machine in &machines {
            scope.spawn(|| machine.ok("sync"));
        }
        // A second sync starts on the first machine, and the two must queue up.
        scope.spawn(|| machines[0].ok("sync"));
    });

    converge(&Vec::from_iter(&machines));
    assert_eq!(machines[0].index().lines().count(), count);
    assert_eq!(world.commits(), count + 1);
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

/// A small file system in memory, which is unmounted when this is dropped.
struct SmallDisk {
    folder: PathBuf,
}

impl SmallDisk {
    const BYTES: usize = 8 << 20;
    const PAGE_BYTES: u64 = 4096;

    /// Mounts it where the machine of this name will have its home.
    fn mount(world: &World, machine_name: &str) -> SmallDisk {
        let folder = world.root.join(machine_name);
        fs::create_dir(&folder).unwrap();
        let size = format!("size={}", SmallDisk::BYTES);
        let arguments = ["-t", "tmpfs", "-o", &size, "tmpfs", machine_name];
        world.admin().run_program("mount", &arguments).exits(0);
        SmallDisk { folder }
    }

    fn filler(&self) -> PathBuf {
        self.folder.join("filler")
    }

    fn fill_all_but(&self, free_pages: u64) {
        assert!(fs::write(self.filler(), vec![0; SmallDisk::BYTES]).is_err());
        let file = fs::File::options().write(true).open(self.filler()).unwrap();
        let full_length = file.metadata().unwrap().len();
        file.set_len(full_length - free_pages * SmallDisk::PAGE_BYTES)
            .unwrap();
    }

    fn make_room(&self) {
        fs::remove_file(self.filler()).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        // This also runs when a test fails, and a second panic would abort all tests.
        if let Err(error) = Command::new("umount").arg(&self.folder).status() {
            eprintln!("cannot run umount: {error}");
        }
    }
}

#[test]
#[ignore = "needs root, to mount a small file system"]
fn a_full_disk_at_any_step_loses_nothing() {
    const ROUNDS: usize = 40;
    let world = World::new();
    let disk = SmallDisk::mount(&world, "a");
    let (a, b) = world.pair(&["start"]);

    // Each round leaves one more page free, so that the sync runs out of room at a later step.
    let mut failures = 0;
    for round in 0..ROUNDS {
        a.learn(&format!("a{round}"));
        b.learn(&format!("b{round}"));
        b.ok("sync");
        disk.fill_all_but(round as u64);
        let sync = a.mem("sync").never_says("panicked").never_says("damaged");
        if sync.code != 0 {
            failures += 1;
        }
        disk.make_room();
        a.ok("sync").never_says("damaged");
    }

    converge(&[&a, &b]);
    assert!(failures > 0, "the disk was never too full");
    assert!(failures < ROUNDS, "the disk never had room");
    let notes = 1 + 2 * ROUNDS;
    assert_eq!(b.index().lines().count(), notes);
    assert_eq!(b.files().len(), notes + 1);
}
