//! A scratch machine with made-up memory. Each command has a cleared environment and its own home.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_git-mem");
pub const SYNC: &[&str] = &["git", "mem", "sync"];

/// `slow-ssh` is beside each home: see `Scratch::new`.
const GIT_CONFIG: &str = "[user]\nname = a\nemail = a@example.com\n\
    [ssh]\nvariant = ssh\n\
    [core]\nsshCommand = sh ~/../slow-ssh\n\
    [init]\ndefaultBranch = main\n";
/// Of a large batch of notes only this many get a pointer, as in real memory.
const MOST_INDEXED: usize = 150;
/// They make a topic file of the usual size, 2.5 KB.
pub const USUAL_WORDS: usize = 279;

/// A home folder with one project. A command is given as its words, with the program first.
pub struct Machine {
    home: PathBuf,
    /// Where commands run.
    pub project: PathBuf,
    pub memory: PathBuf,
    /// How many notes it has ever written. The next is `note{notes}.md`.
    notes: Cell<usize>,
    /// How many words each new note has.
    pub note_words: usize,
}

impl Machine {
    /// A machine with an empty memory directory, which is not bound.
    pub fn new(home: PathBuf) -> Machine {
        Machine::with_project(home, "app")
    }

    /// The same machine, in a new project.
    pub fn in_new_project(&self, name: &str) -> Machine {
        Machine::with_project(self.home.clone(), name)
    }

    fn with_project(home: PathBuf, name: &str) -> Machine {
        let mut machine = Machine {
            project: home.join(name),
            memory: PathBuf::new(),
            notes: Cell::new(0),
            note_words: USUAL_WORDS,
            home,
        };
        fs::create_dir_all(&machine.project).unwrap();
        fs::write(machine.home.join(".gitconfig"), GIT_CONFIG).unwrap();
        machine.run(&["git", "init", "-q"]);
        machine.memory = machine.run(&[PROGRAM, "path"]).into();
        fs::create_dir_all(&machine.memory).unwrap();
        machine
    }

    fn command(&self, words: &[&str]) -> Command {
        let search_path = format!(
            "{}:{}",
            Path::new(PROGRAM).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(self.locate(words[0], &search_path));
        command
            .args(&words[1..])
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", search_path)
            .current_dir(&self.project)
            .stdin(Stdio::null());
        command
    }

    fn try_run(&self, words: &[&str]) -> std::io::Result<Output> {
        self.command(words).output()
    }

    /// A program is slower to start by name on a changed PATH, so each side gets its full path.
    fn locate(&self, program: &str, search_path: &str) -> PathBuf {
        for folder in std::env::split_paths(search_path) {
            let file = folder.join(program);
            if file.is_file() {
                return file;
            }
        }
        self.project.join(program)
    }

    pub fn succeeds(&self, words: &[&str]) -> bool {
        self.try_run(words)
            .is_ok_and(|output| output.status.success())
    }

    /// Runs a command, which must succeed. Returns its output without the last newline.
    pub fn run(&self, words: &[&str]) -> String {
        let output = match self.try_run(words) {
            Ok(output) => output,
            Err(error) => panic!("cannot start {}: {error}", words[0]),
        };
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{words:?}: {stderr}");
        let stdout = String::from_utf8_lossy(&output.stdout);
        stdout.trim_end().to_owned()
    }

    pub fn time(&self, words: &[&str]) -> Duration {
        let started = Instant::now();
        self.run(words);
        started.elapsed()
    }

    /// Times a command that gets `input` through a pipe, as a hook does.
    pub fn time_with_input(&self, words: &[&str], input: &str) -> Duration {
        let started = Instant::now();
        let mut command = self.command(words);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        drop(stdin);
        assert!(child.wait_with_output().unwrap().status.success());
        started.elapsed()
    }

    /// Changes one note, and times the command that sends the change.
    pub fn time_send(&self, words: &[&str]) -> Duration {
        self.edit();
        self.time(words)
    }

    /// The most memory that a command uses. It needs GNU time.
    pub fn peak_megabytes(&self, words: &[&str]) -> f64 {
        let report = self.home.join("peak");
        let mut command = vec!["time", "-f", "%M", "-o", report.to_str().unwrap()];
        command.extend(words);
        self.run(&command);
        let kilobytes: f64 = fs::read_to_string(report).unwrap().trim().parse().unwrap();
        kilobytes / 1024.0
    }

    fn append(&self, path: &str, text: &str) {
        let mut file = fs::File::options()
            .create(true)
            .append(true)
            .open(self.memory.join(path))
            .unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    /// Adds a line to the first note.
    pub fn edit(&self) {
        self.append("note0.md", "One more line.\n");
    }

    /// Adds `count` topic files.
    pub fn learn(&self, count: usize) {
        let first = self.notes.get();
        self.notes.set(first + count);
        for number in first..first + count {
            let path = format!("note{number}.md");
            self.append(&path, &made_up_note(number, self.note_words));
            if number < first + MOST_INDEXED {
                let pointer = format!("- [Note {number}]({path}) — what note {number} is about\n");
                self.append("MEMORY.md", &pointer);
            }
        }
    }
}

/// One number always gives the same text.
fn made_up_note(number: usize, words: usize) -> String {
    const WORDS_PER_LINE: usize = 14;
    const STEMS: [&str; 4] = ["word", "term", "item", "fact"];
    const WORDS_PER_STEM: u32 = 5000;

    let mut random = fastrand::Rng::with_seed(number as u64);
    let mut body = String::new();
    for position in 1..=words {
        body += STEMS[position % STEMS.len()];
        body += &random.u32(..WORDS_PER_STEM).to_string();
        let ends_line = position.is_multiple_of(WORDS_PER_LINE);
        body += if ends_line { ".\n" } else { " " };
    }
    format!(
        "---\n\
         name: note{number}\n\
         description: Note {number}\n\
         metadata:\n  type: project\n\
         ---\n\n\
         {body}\n"
    )
}
