//! What is different on Windows: its folders, its drive letters, its handles and its shell.
#![cfg(windows)]

use crate::world::*;
use serde_json::json;
use std::fs::{self, File};
use std::io::Read;
use std::net::TcpListener;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// What a program that has a file open still allows others to do with it.
const SHARE_NOTHING: u32 = 0;
const SHARE_READING: u32 = 1;

fn hold_open(file: &Path, sharing: u32) -> File {
    let mut options = File::options();
    options.read(true).share_mode(sharing).open(file).unwrap()
}

/// Gives the agent's folder for the project a small drive letter, and returns the new path.
fn lower_drive_letter(machine: &Machine) -> PathBuf {
    let folder = machine.memory.parent().unwrap();
    let mut slug = folder.file_name().unwrap().to_str().unwrap().to_owned();
    slug[..1].make_ascii_lowercase();
    // Not every file system takes a rename that changes only the case.
    let aside = folder.with_file_name("aside");
    fs::rename(folder, &aside).unwrap();
    fs::rename(&aside, folder.with_file_name(&slug)).unwrap();
    folder.with_file_name(slug).join("memory")
}

/// A remote on this computer that takes connections and never answers.
fn silent_remote() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("git://{}/memory.git", listener.local_addr().unwrap());
    (listener, address)
}

#[test]
fn the_config_roams_and_a_new_store_does_not() {
    let world = World::new();
    let a = world.machine("a");
    let roaming = a.home.join("Roaming");
    let local = a.home.join("Local");
    let a = a.with("APPDATA", &roaming).with("LOCALAPPDATA", &local);
    a.learn("one");
    world.bind(&a);
    assert_eq!(files_under(&roaming), [roaming.join("git-mem/config.toml")]);
    assert!(local.join("git-mem/store.git/HEAD").exists());
    assert_eq!(Path::new(a.ok("path").stdout.trim()), a.memory);
}

#[test]
fn a_store_in_the_roaming_profile_stays_in_use() {
    let world = World::new();
    let a = world.machine("a");
    a.learn("one");
    world.bind(&a.with("LOCALAPPDATA", a.home.join(".config")));
    a.learn("two");
    a.ok("sync").says("two.md").never_says("one.md");
    assert!(a.home.join(".config/git-mem/store.git").exists());
    assert!(!a.store().exists());
}

#[test]
fn a_slug_leads_back_to_its_project_with_either_drive_letter() {
    let world = World::new();
    let a = world.machine("a");
    let other = a.with_project("my code/other.app", "git@example.com:acme/other.git");
    a.learn("one");
    other.learn("two");
    lower_drive_letter(&other);
    let at_home = a.at(a.home.clone());
    at_home.ok(&format!("init --all --yes --remote {}", world.remote));
    let branches = world.on_remote("branch");
    assert_contains(&branches, "/app-");
    assert_contains(&branches, "/other-");
    other.ok("sync").says("Up to date.");
}

#[test]
fn the_case_of_the_drive_letter_makes_no_second_project() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    let mut project = a.project.to_str().unwrap().to_owned();
    project[..1].make_ascii_lowercase();
    let lower = a.at(project.into());
    lower.learn("two");
    lower.hook("Stop", json!({}));
    eventually(|| b.ok("sync").text.contains("two.md"));
    lower.ok("sync");

    lower_drive_letter(&a);
    a.learn("three");
    a.hook("Stop", json!({}));
    eventually(|| b.ok("sync").text.contains("three.md"));
    lower.ok("sync");
    converge(&[&a, &b]);
    let config = read(&a.home.join(".config/git-mem/config.toml"));
    assert_eq!(config.matches("[[binding]]").count(), 1, "{config}");
    a.mem("doctor").never_says("symlink").never_says("is gone");
}

#[test]
fn two_names_that_differ_by_case_lose_neither_text() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.write("Deploy.md", "Deploy on Mondays.\n");
    b.write("deploy.md", "Ask before a deploy.\n");
    for machine in [&a, &b, &a, &b] {
        machine.mem("sync");
    }
    assert_contains(&a.all_text(), "Deploy on Mondays.");
    assert_contains(&b.all_text(), "Ask before a deploy.");
    let on_branch = world.on_remote(&format!("grep -h -i deploy {}", world.branch()));
    assert_contains(&on_branch, "Deploy on Mondays.");
    assert_contains(&on_branch, "Ask before a deploy.");
    b.mem("sync").exits(1).says("takes it for deploy.md");

    b.rename_file("deploy.md", "asking.md");
    b.ok("sync");
    converge(&[&a, &b]);
    assert_eq!(b.read("Deploy.md"), "Deploy on Mondays.\n");
    assert_eq!(a.read("asking.md"), "Ask before a deploy.\n");
}

#[test]
fn a_rename_that_changes_only_the_case_arrives() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.rename_file("one.md", "aside");
    a.rename_file("aside", "One.md");
    a.replace("MEMORY.md", "(one.md)", "(One.md)");
    converge(&[&a, &b]);
    assert_eq!(b.file_paths(), ["MEMORY.md", "One.md"]);
}

#[test]
fn a_change_to_a_file_that_is_held_open_arrives_once_it_is_closed() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two", "three"]);
    a.append("one.md", "\nMore about one.\n");
    a.forget("two");
    a.learn("four");
    a.ok("sync");

    let edited = hold_open(&b.memory.join("one.md"), SHARE_READING);
    let deleted = hold_open(&b.memory.join("two.md"), SHARE_READING);
    let run = b.mem("sync").exits(1).says("one.md").says("two.md");
    run.says("another program has it open");
    assert!(b.has("four.md"));
    b.mem("sync").exits(1);
    drop((edited, deleted));

    converge(&[&b, &a]);
    assert_contains(&b.read("one.md"), "More about one.");
    assert!(!b.has("two.md"));
}

#[test]
fn a_file_that_cannot_even_be_read_is_not_taken_for_deleted() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.append("one.md", "\nFrom a.\n");
    a.ok("sync");
    b.replace("one.md", "About one", "About one, from b");

    let held = hold_open(&b.memory.join("one.md"), SHARE_NOTHING);
    let run = b.mem("sync").says("one.md");
    run.says("another program has it open");
    a.ok("sync");
    assert!(a.has("one.md"));
    drop(held);

    converge(&[&b, &a]);
    assert_contains(&a.read("one.md"), "From a.");
    assert_contains(&a.read("one.md"), "from b");
}

#[test]
fn the_output_of_a_hook_ends_while_its_job_is_still_running() {
    let world = World::new();
    let (listener, address) = silent_remote();
    let (a, _) = world.pair(&["one"]);
    let remote = &world.remote;
    a.git(&format!("config --global url.{address}.insteadOf {remote}"));
    a.git("config mem.timeout 120");
    a.learn("two");

    // Through git, so that the hook inherits more handles than its own three.
    let started = std::time::Instant::now();
    let input = json!({ "cwd": a.project }).to_string();
    Run::of(a.command("git").args(["mem", "hook", "Stop"]), &input).exits(0);
    assert!(started.elapsed().as_secs() < 60);
    listener.set_nonblocking(true).unwrap();
    eventually(|| listener.accept().is_ok());
}

#[test]
fn a_hook_ends_although_its_input_stays_open() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    let mut command = a.command(PROGRAM);
    command.args(["hook", "Stop"]).stdin(Stdio::piped());
    let hook = std::cell::RefCell::new(command.spawn().unwrap());
    eventually(|| hook.borrow_mut().try_wait().unwrap().is_some());
    assert!(hook.into_inner().wait().unwrap().success());
}

#[test]
fn a_time_out_ends_what_git_has_started() {
    let world = World::new();
    let (listener, address) = silent_remote();
    let a = world.machine("a");
    // Git starts another git in place of ssh, and that one holds the connection.
    a.git(&format!(
        "config --global core.sshCommand 'git ls-remote {address}'"
    ));
    a.git("config --global ssh.variant simple");
    a.git("config mem.timeout 10");
    let mut command = a.command(PROGRAM);
    command.args(["init", "--remote", "localhost:memory.git"]);
    let mut init = command.stdout(Stdio::null()).spawn().unwrap();

    let (mut connection, _) = listener.accept().unwrap();
    let patience = std::time::Duration::from_secs(60);
    connection.set_read_timeout(Some(patience)).unwrap();
    if let Err(error) = connection.read_to_end(&mut Vec::new()) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    drop(listener);
    assert_eq!(init.wait().unwrap().code(), Some(3));
}

#[test]
fn a_consolidation_counts_only_while_its_process_lives() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    // This git lives until its input ends.
    let mut agent = a.command("git");
    agent.args(["hash-object", "--stdin"]);
    agent.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut agent = agent.spawn().unwrap();
    fs::write(a.memory.join(".consolidate-lock"), agent.id().to_string()).unwrap();
    std::thread::scope(|threads| {
        let sync = threads.spawn(|| a.ok("sync"));
        std::thread::sleep(std::time::Duration::from_secs(8));
        a.learn("two");
        agent.wait().unwrap();
        sync.join().unwrap().says("two.md");
    });
}

#[test]
fn tidy_runs_its_command_on_the_copy_even_if_that_lies_in_a_checkout() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    let temporary = a.project.join("temp");
    fs::create_dir(&temporary).unwrap();
    let a = a.with("TMP", &temporary);
    a.ok("tidy --yes --with 'git config --file facts.txt deploy.day Monday'");
    assert_contains(&a.read("facts.txt"), "day = Monday");
    assert!(!a.project.join("facts.txt").exists());
}

#[test]
fn the_manual_is_a_page_where_git_looks_or_else_says_what_to_use() {
    let world = World::new();
    let a = world.machine("a");
    a.ok("manual").says("`git mem --help` opens");
    let page = a.home.join("git-doc/git-mem.html");
    assert_contains(&read(&page), "<h2>git mem sync</h2>");
    assert!(a.home.join("bash_completion.d/git-mem.bash").exists());

    a.ok("manual --remove");
    assert!(!page.exists());
    assert!(!a.home.join("bash_completion.d").exists());

    // No folder can be made where a file is.
    write(&page, "");
    a.git(&format!("config help.htmlPath {}", page.display()));
    a.ok("manual")
        .says("use `git mem -h` and `git mem help COMMAND`");
    a.ok("-h").says("Usage: git mem");
    a.ok("help sync").says("Usage: git mem sync");
}

#[test]
fn a_path_is_printed_with_one_kind_of_slash() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.ok("path").never_says("/");
    a.ok("status").says(r"~\.claude\projects\");
    write(&a.project.join(".claude/memory/deep/key.md"), token());
    let found = a.mem("check .claude/memory").exits(1);
    found.says(r".claude\memory\deep\key.md");
}
