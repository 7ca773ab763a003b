//! Scratch machines with made-up memory, and a stopwatch.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Instant;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_git-mem");
/// Stands in for ssh: it waits 100 ms, then runs the remote's side on this machine.
const SLOW_SSH: &str =
    "echo >>\"$HOME/../connections\"; sleep 0.1; for last; do :; done; exec sh -c \"$last\"";

pub struct Scratch(tempfile::TempDir);

pub struct Work {
    home: PathBuf,
    pub project: PathBuf,
    pub memory: PathBuf,
    pub remote: String,
    notes: Cell<usize>,
}

/// The median of each, in milliseconds. They take turns, so that both meet the same load.
pub fn compare(runs: usize, sides: [&dyn Fn() -> f64; 2]) -> [f64; 2] {
    let rounds: Vec<[f64; 2]> = (0..=runs)
        .map(|_| sides.map(|side| side()))
        .skip(1)
        .collect();
    [0, 1].map(|side| {
        let mut times: Vec<f64> = rounds.iter().map(|round| round[side]).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    })
}

/// It needs GNU time.
pub fn peak_megabytes(work: &Work, words: &[&str]) -> f64 {
    work.run(&[&["time", "-f", "%M", "-o", "../peak"], words].concat());
    fs::read_to_string(work.home.join("peak"))
        .unwrap()
        .trim()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    pub fn machine(&self, name: &str, files: usize) -> Work {
        let home = self.0.path().join(name);
        let mut work = Work {
            project: home.join("app"),
            memory: PathBuf::new(),
            remote: String::new(),
            notes: Cell::new(0),
            home,
        };
        fs::create_dir_all(&work.project).unwrap();
        fs::write(self.0.path().join("slow-ssh"), SLOW_SSH).unwrap();
        let settings = "[user]\nname = a\nemail = a@example.com\n[ssh]\nvariant = ssh\n[core]\nsshCommand = sh ~/../slow-ssh\n[init]\ndefaultBranch = main\n";
        fs::write(work.home.join(".gitconfig"), settings).unwrap();
        work.run(&["git", "init", "-q"]);
        work.memory = work.output(&[PROGRAM, "path"]).into();
        work.learn(files);
        work
    }

    fn two(
        &self,
        name: &str,
        files: usize,
        host: &str,
        set_up: impl Fn(&mut Work, bool),
    ) -> [Work; 2] {
        let remote = self
            .0
            .path()
            .join(format!("{name}.git"))
            .display()
            .to_string();
        [("a", files), ("b", 0)].map(|(side, files)| {
            let mut work = Work {
                remote: format!("{host}{remote}"),
                ..self.machine(&format!("{name}-{side}"), files)
            };
            work.run(&["git", "init", "-q", "--bare", &remote]);
            set_up(&mut work, files > 0);
            work
        })
    }

    pub fn pair(&self, name: &str, files: usize, host: &str) -> [Work; 2] {
        self.two(name, files, host, |work, _| {
            work.run(&[
                PROGRAM,
                "init",
                "--project",
                "app",
                "--remote",
                &work.remote,
            ])
        })
    }

    /// For the script, the memory directory is itself a clone.
    pub fn script_pair(&self, name: &str, files: usize, host: &str) -> [Work; 2] {
        self.two(name, files, host, |work, is_first| {
            work.project = work.memory.clone();
            let first = "git init -q && git add -A && git commit -qm start && git remote add origin \"$0\" && git push -qu origin main";
            work.run(&["sh", "-c", if is_first { first } else { "git clone -q \"$0\" ." }, &work.remote]);
        })
    }

    pub fn connections(&self, work: impl Fn()) -> usize {
        let log = self.0.path().join("connections");
        fs::write(&log, "").unwrap();
        work();
        fs::read(log).unwrap().len()
    }
}

impl Work {
    fn start(&self, words: &[&str]) -> std::io::Result<Output> {
        let path = format!(
            "{}:{}",
            Path::new(PROGRAM).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        // Looking a program up on a changed PATH is slower, so both sides are started by their full path.
        let found = std::env::split_paths(&path)
            .map(|folder| folder.join(words[0]))
            .find(|file| file.is_file());
        let mut command = Command::new(found.unwrap_or_else(|| self.project.join(words[0])));
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", path)
            .current_dir(&self.project)
            .args(&words[1..])
            .stdin(Stdio::null())
            .output()
    }

    pub fn succeeds(&self, words: &[&str]) -> bool {
        self.start(words)
            .is_ok_and(|output| output.status.success())
    }

    pub fn output(&self, words: &[&str]) -> String {
        let output = self.start(words).unwrap();
        assert!(
            output.status.success(),
            "{words:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned()
    }

    pub fn run(&self, words: &[&str]) {
        self.output(words);
    }

    pub fn time(&self, work: impl Fn(&Work)) -> f64 {
        let started = Instant::now();
        work(self);
        started.elapsed().as_secs_f64() * 1000.0
    }

    fn append(&self, path: &str, text: &str) {
        fs::File::options()
            .create(true)
            .append(true)
            .open(self.memory.join(path))
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    pub fn edit(&self) -> &Work {
        self.append("note0.md", "One more line.\n");
        self
    }

    /// Adds topic files of the usual size, 2.5 KB. Of a large first batch only 150 are indexed, as in real memory.
    pub fn learn(&self, count: usize) -> &Work {
        fs::create_dir_all(&self.memory).unwrap();
        for (nth, n) in (self.notes.replace(self.notes.get() + count)..self.notes.get()).enumerate()
        {
            let mut rng = fastrand::Rng::with_seed(n as u64);
            let body: String = (1..280)
                .map(|at| {
                    format!(
                        "{}{}{}",
                        ["word", "term", "item", "fact"][at % 4],
                        rng.u32(..5000),
                        if at % 14 == 0 { ".\n" } else { " " }
                    )
                })
                .collect();
            self.append(
                &format!("note{n}.md"),
                &format!("---\nname: note{n}\ndescription: Note {n}\nmetadata:\n  type: project\n---\n\n{body}\n"),
            );
            if nth < 150 {
                self.append(
                    "MEMORY.md",
                    &format!("- [Note {n}](note{n}.md) — what note {n} is about\n"),
                );
            }
        }
        self
    }
}
