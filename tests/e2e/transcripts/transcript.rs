//! Records commands and what they print, in a form that is the same on every machine.

use crate::world::{Machine, PROGRAM, Run, World, token, words};
use jiff::Timestamp;
use regex::{Captures, Regex};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::path::Path;

/// 2026-03-02T09:00:00Z, the day after the stamp that `world::topic` writes.
const START_SECOND: i64 = 1_772_442_000;
const SECONDS_PER_COMMAND: i64 = 60;

/// A commit's full name anywhere, or its short name at the start of a line of output.
const COMMIT_NAME: &str = r"(?m)([0-9a-f]{40})|^1 (?:\\e\[\d+m)?([0-9a-f]{8})\b";

/// What differs from machine to machine, and what is written in its place.
const FILTERS: [(&str, &str); 3] = [
    (r"\.tmp[A-Za-z0-9]{6}", "[scratch]"),
    (r"git version [0-9][^\s\x22]*", "git version [version]"),
    // Git's own words, up to the end of the line or of the JSON string.
    (
        r"fatal: (?:[^\n\x22;\\]|\\n|\\\\)*(?:\nfatal: .*)*",
        "[git's words]",
    ),
];

/// A scratch world, a clock that moves one minute for each command, and the record so far.
pub struct Transcript {
    pub world: World,
    text: RefCell<String>,
    second: Cell<i64>,
}

impl Transcript {
    pub fn new() -> Transcript {
        Transcript {
            world: World::new(),
            text: RefCell::default(),
            second: Cell::new(START_SECOND),
        }
    }

    /// A machine that has these notes, and is bound to the world's remote.
    pub fn bound(&self, name: &str, notes: &[&str]) -> Machine {
        let machine = self.world.machine(name);
        for note in notes {
            machine.learn(note);
        }
        self.prepare(&machine, &format!("init --remote {}", self.world.remote));
        machine
    }

    /// The machines `a` and `b`, with the same notes.
    pub fn pair(&self, notes: &[&str]) -> (Machine, Machine) {
        let a = self.bound("a", notes);
        let b = self.bound("b", &[]);
        (a, b)
    }

    pub fn skip_days(&self, days: i64) {
        self.second.set(self.second.get() + days * 24 * 3600);
    }

    /// Moves the clock on, and returns the machine with that time in its environment.
    fn tick(&self, machine: &Machine) -> Machine {
        self.second.set(self.second.get() + SECONDS_PER_COMMAND);
        let now = Timestamp::from_second(self.second.get()).unwrap();
        machine
            .with("GIT_MEM_NOW", now.to_string())
            .with("GIT_AUTHOR_DATE", now.to_string())
            .with("GIT_COMMITTER_DATE", now.to_string())
    }

    /// Starts the program directly, which is quicker than through git.
    fn mem(&self, machine: &Machine, arguments: &str) -> Run {
        Run::of(
            self.tick(machine).command(PROGRAM).args(words(arguments)),
            "",
        )
    }

    /// Says in the record what the test is about to do, or has done by hand.
    pub fn comment(&self, text: &str) {
        self.add(&format!("\n# {text}\n"));
    }

    /// Runs `git mem` off the record. It must succeed.
    #[track_caller]
    pub fn prepare(&self, machine: &Machine, arguments: &str) -> Run {
        self.mem(machine, arguments).exits(0)
    }

    /// Runs git off the record. It must succeed.
    #[track_caller]
    pub fn git(&self, machine: &Machine, arguments: &str) -> String {
        self.tick(machine).git(arguments)
    }

    pub fn commit(&self, machine: &Machine) {
        // Git would miss a file that was rewritten within a second, at the same size.
        machine.git("read-tree --empty");
        self.tick(machine).commit_all().exits(0);
    }

    /// Commits and pushes in a plain clone.
    pub fn push(&self, clone: &Machine) {
        self.commit(clone);
        clone.git("push -q");
    }

    /// Runs `git mem`, and records it.
    pub fn run(&self, machine: &Machine, arguments: &str) -> Run {
        let run = self.mem(machine, arguments);
        self.record(machine, &format!("git mem {arguments}"), &run);
        run
    }

    pub fn run_all(&self, machine: &Machine, commands: &[&str]) {
        for arguments in commands {
            self.run(machine, arguments);
        }
    }

    /// Records a command as text, and then again as JSON.
    pub fn run_both(&self, machine: &Machine, arguments: &str) {
        self.run(machine, arguments);
        self.run(machine, &format!("{arguments} --json"));
    }

    /// Runs git, and records it.
    pub fn run_git(&self, machine: &Machine, arguments: &str) {
        let run = self.tick(machine).try_git(arguments);
        self.record(machine, &format!("git {arguments}"), &run);
    }

    /// Runs one of the agent's hooks, records it, and waits for the work that it left running.
    pub fn hook(&self, machine: &Machine, arguments: &str, input: Value) {
        let mut with_cwd = input.clone();
        with_cwd["cwd"] = machine.project.to_str().into();
        // Background jobs inherit descriptor 3, so the output ends only when the last has exited.
        let line = format!("exec \"$0\" hook {arguments} 3>&1");
        let mut shell = self.tick(machine).command("sh");
        let run = Run::of(shell.args(["-c", &line, PROGRAM]), &with_cwd.to_string());
        self.record(
            machine,
            &format!("git mem hook {arguments} <<< {input}"),
            &run,
        );
    }

    /// Records the start of a conversation. The hook waits only so long for its sync, so the sync
    /// is done beforehand, and the reply is the same on a busy machine.
    pub fn start_conversation(&self, machine: &Machine) {
        self.prepare(machine, "background start");
        self.hook(machine, "SessionStart", json!({}));
    }

    /// Records a file of the machine's memory.
    pub fn file(&self, machine: &Machine, path: &str) {
        self.file_at(machine, &machine.memory.join(path));
    }

    pub fn file_at(&self, machine: &Machine, path: &Path) {
        let shown = path.strip_prefix(&machine.memory).unwrap_or(path);
        self.add_prompt(machine, &format!("cat {}", shown.display()));
        if path.exists() {
            self.add_stream("|", &String::from_utf8_lossy(&std::fs::read(path).unwrap()));
        } else {
            self.add("(no such file)\n");
        }
    }

    /// Records the names of the files in the machine's memory.
    pub fn listing(&self, machine: &Machine) {
        let names: Vec<String> = machine.files().into_keys().collect();
        self.add_prompt(machine, "ls");
        self.add_stream("|", &(names.join(" ") + "\n"));
    }

    /// Records every commit on the world's remote, with its message and its files.
    pub fn remote_log(&self) {
        self.log_of(&self.world.remote, "--all");
    }

    pub fn log_of(&self, repository: &str, revisions: &str) {
        let log = self.world.admin().git(&format!(
            "-C {repository} log {revisions} --topo-order --no-renames --name-status \
             --format='--- %H %an <%ae> %at %D%n%B'"
        ));
        self.add(&format!("\nThe log of {repository}:\n"));
        self.add_stream("|", &(log + "\n"));
    }

    /// Compares the record with `snapshots/<name>.snap`.
    pub fn finish(&self, name: &str) {
        let text = self.without_scratch_paths(&self.text.borrow());
        let text = self.without_unpublished_ids(&text);
        let mut settings = insta::Settings::clone_current();
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        for (pattern, replacement) in FILTERS {
            settings.add_filter(pattern, replacement);
        }
        settings.bind(|| insta::assert_snapshot!(name, text.trim_start()));
    }

    fn without_scratch_paths(&self, text: &str) -> String {
        let root = self.world.root.to_str().unwrap();
        let slug = root.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let program = dunce::canonicalize(PROGRAM).unwrap();
        let bin = program.parent().unwrap().to_str().unwrap();
        let mut text = text.to_owned();
        for (folder, name) in [(bin, "[bin]"), (root, "[root]")] {
            // JSON doubles a backslash.
            text = text.replace(&folder.replace('\\', r"\\"), name);
            text = text.replace(folder, name);
        }
        if cfg!(windows) {
            text = with_unix_quotes(&with_unix_paths(&text));
        }
        text.replace(&slug, "[root-slug]")
            .replace(&token(), "[the whole token]")
    }

    /// Hides the names of commits that the world's remote never got. Those are the store's own
    /// business, or depend on a scratch path.
    fn without_unpublished_ids(&self, text: &str) -> String {
        let published = self
            .world
            .on_remote("cat-file --batch-all-objects --batch-check");
        let commit = Regex::new(COMMIT_NAME).unwrap();
        let hidden = commit.replace_all(text, |found: &Captures| {
            let id = found.get(1).or(found.get(2)).unwrap().as_str();
            if published.contains(id) {
                found[0].to_owned()
            } else {
                found[0].replace(id, "[commit]")
            }
        });
        hidden.into_owned()
    }

    pub fn record(&self, machine: &Machine, command: &str, run: &Run) {
        self.add_prompt(machine, command);
        self.add_stream("1", &run.stdout);
        self.add_stream("2", &run.text[run.stdout.len()..]);
        self.add(&format!("exit {}\n", run.code));
    }

    /// The prompt names the folder that the command ran in, which starts with the machine's name.
    fn add_prompt(&self, machine: &Machine, command: &str) {
        let folder = machine.project.strip_prefix(&self.world.root).unwrap();
        self.add(&format!("\n{}$ {command}\n", folder.display()));
    }

    /// Each line starts with `mark`: 1 for stdout, 2 for stderr, and a bar for anything else.
    fn add_stream(&self, mark: &str, text: &str) {
        let visible = text
            .replace('\x1b', "\\e")
            .replace('\r', "\\r")
            .replace('\0', "\\0");
        for line in visible.lines() {
            if line.is_empty() {
                self.add(&format!("{mark}\n"));
            } else {
                self.add(&format!("{mark} {line}\n"));
            }
        }
        if !text.is_empty() && !text.ends_with('\n') {
            self.add("(no newline at the end)\n");
        }
    }

    fn add(&self, text: &str) {
        self.text.borrow_mut().push_str(text);
    }
}

/// Gives the paths in a record from Windows the slashes of the snapshots, and takes away the
/// quotes that a backslash needs in a command.
fn with_unix_paths(text: &str) -> String {
    let in_command = Regex::new(r#"(--dir|-C|--remote) \\?"(\[root\][^" ]*?)\\?""#).unwrap();
    let text = in_command.replace_all(text, "$1 $2");
    let path = Regex::new(r"(?m)(?:\[root\]|\[bin\]|~|^\w+|\.claude)(?:\\+[\w.-]+)+").unwrap();
    let text = path.replace_all(&text, |found: &Captures| {
        found[0].replace(r"\\", "/").replace('\\', "/")
    });
    text.into_owned()
}

/// Gives the last word of a command between backticks the quotes of the snapshots.
fn with_unix_quotes(text: &str) -> String {
    let last_word = Regex::new(r#"(`git mem [^`"]*)"([^`"]*)"`"#).unwrap();
    last_word.replace_all(text, "$1'$2'`").into_owned()
}

pub fn rename(machine: &Machine, old: &str, new: &str) {
    std::fs::rename(machine.memory.join(old), machine.memory.join(new)).unwrap();
}

pub fn delete(machine: &Machine, path: &str) {
    std::fs::remove_file(machine.memory.join(path)).unwrap();
}

/// Index lines that point to no file.
pub fn inline_notes(count: usize) -> String {
    (0..count).map(|n| format!("- note {n}\n")).collect()
}
