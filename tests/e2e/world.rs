//! Scratch machines. Every command runs with a cleared environment and a home of its own.

use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_git-mem");
pub const ORIGIN: &str = "git@example.com:acme/app.git";

pub struct World {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    /// A bare repository for memory.
    pub remote: String,
}

#[derive(Clone)]
pub struct Machine {
    pub home: PathBuf,
    pub project: PathBuf,
    pub memory: PathBuf,
    pub variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    /// Both streams.
    pub text: String,
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Run {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run {
            code: output.status.code().unwrap_or(-1),
            text: format!("{stdout}{stderr}"),
            stdout,
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Run {
        assert!(self.text.contains(part), "no {part:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn never_says(self, part: &str) -> Run {
        assert!(!self.text.contains(part), "{part:?} in:\n{}", self.text);
        self
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}", self.text))
    }
}

/// It is dated in the past, so that a shortened file is not waited for as half-written.
pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    fs::File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(60))
        .unwrap();
}

pub fn script(path: &Path, body: &str) {
    // Another process writes it: a thread that forks while we hold it open would make it busy.
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    Run::of(
        Command::new("sh").args(["-c", "cat >\"$0\""]).arg(path),
        &format!("#!/bin/sh\n{body}\n"),
    )
    .exits(0);
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub fn topic(name: &str, body: &str) -> String {
    format!(
        "---\nname: {name}\ndescription: About {name}\nmetadata:\n  type: project\n  modified: 2026-03-01T10:00:00.000Z\n---\n\n{body}\n"
    )
}

pub fn pointer(name: &str) -> String {
    format!("- [{name}]({name}.md) — hook of {name}\n")
}

/// Put together here, so that the source holds nothing that a scanner would flag.
pub fn token() -> String {
    format!("ghp_{}", "k3Jw9Qz7Lm2X".repeat(3))
}

#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never came true"
        );
        std::thread::sleep(Duration::from_millis(30));
    }
}

impl World {
    pub fn new() -> World {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let mut world = World {
            _folder: folder,
            root,
            remote: String::new(),
        };
        world.remote = world.bare("memory.git");
        world
    }

    pub fn bare(&self, name: &str) -> String {
        self.admin().git(&format!("init -q --bare -b main {name}"));
        self.root.join(name).to_str().unwrap().to_owned()
    }

    /// Runs commands in the world's top folder.
    pub fn admin(&self) -> Machine {
        let names = ["GIT_AUTHOR", "GIT_COMMITTER"].map(|role| {
            [
                (format!("{role}_NAME"), "reviewer".to_owned()),
                (format!("{role}_EMAIL"), "reviewer@example.com".to_owned()),
            ]
        });
        Machine {
            home: self.root.clone(),
            project: self.root.clone(),
            memory: PathBuf::new(),
            variables: names.concat(),
        }
    }

    /// A machine with the project checked out at a path of its own, and no binding.
    pub fn machine(&self, name: &str) -> Machine {
        let home = self.root.join(name);
        write(
            &home.join(".gitconfig"),
            format!(
                "[user]\nname = {name}\nemail = {name}@example.com\n[init]\ndefaultBranch = main\n"
            ),
        );
        write(
            &home.join(".config/git-mem/config.toml"),
            format!("machine = \"{name}-box\"\n"),
        );
        Machine {
            home,
            project: PathBuf::new(),
            memory: PathBuf::new(),
            variables: Vec::new(),
        }
        .with_project(&format!("{name}-app"), ORIGIN)
    }

    pub fn bound(&self, name: &str) -> Machine {
        let machine = self.machine(name);
        machine.ok(&format!("init --remote {}", self.remote));
        machine
    }

    /// Two machines that have the same notes.
    pub fn pair(&self, notes: &[&str]) -> (Machine, Machine) {
        let a = self.machine("a");
        notes.iter().for_each(|name| a.learn(name));
        a.ok(&format!("init --remote {}", self.remote));
        (a, self.bound("b"))
    }

    pub fn on_remote(&self, arguments: &str) -> String {
        self.admin().git(&format!("-C {} {arguments}", self.remote))
    }

    pub fn branch(&self) -> String {
        self.on_remote("for-each-ref --format=%(refname:short) --count=1")
    }

    pub fn commits(&self) -> usize {
        self.on_remote("rev-list --all --count").parse().unwrap()
    }

    /// Every object of a repository, reachable or not.
    pub fn objects_in(&self, repository: impl AsRef<Path>) -> String {
        self.admin().git(&format!(
            "--git-dir {} cat-file --batch-all-objects --batch",
            repository.as_ref().display()
        ))
    }

    pub fn offline<T>(&self, work: impl FnOnce() -> T) -> T {
        fs::rename(&self.remote, self.root.join("away")).unwrap();
        let result = work();
        fs::rename(self.root.join("away"), &self.remote).unwrap();
        result
    }

    /// A working copy of a branch, as a person without git-mem would have.
    pub fn clone_of(&self, repository: &str, branch: &str) -> Machine {
        let project = tempfile::tempdir_in(&self.root).unwrap().keep();
        self.admin().git(&format!(
            "clone -q -b {branch} {repository} {}",
            project.display()
        ));
        Machine {
            memory: project.clone(),
            project,
            ..self.admin()
        }
    }
}

impl Machine {
    pub fn with_project(&self, folder: &str, origin: &str) -> Machine {
        let machine = self.at(self.home.join(folder));
        fs::create_dir_all(&machine.project).unwrap();
        machine.git("init -q");
        machine.git(&format!("remote add origin {origin}"));
        machine
    }

    /// The same machine, in the project at another path.
    pub fn at(&self, project: PathBuf) -> Machine {
        let slug: String = project
            .to_str()
            .unwrap()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Machine {
            memory: self.home.join(".claude/projects").join(slug).join("memory"),
            project,
            ..self.clone()
        }
    }

    pub fn with(&self, name: &str, value: impl AsRef<Path>) -> Machine {
        let variable = (name.to_owned(), value.as_ref().to_str().unwrap().to_owned());
        Machine {
            variables: [self.variables.clone(), vec![variable]].concat(),
            ..self.clone()
        }
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let path = format!(
            "{}/bin:{}:{}",
            self.home.display(),
            Path::new(PROGRAM).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", path)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("TZ", "UTC");
        command
            .envs(self.variables.clone())
            .current_dir(&self.project);
        command
    }

    pub fn try_git(&self, arguments: &str) -> Run {
        Run::of(
            self.command("git").args(shlex::split(arguments).unwrap()),
            "",
        )
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.try_git(arguments)
            .exits(0)
            .stdout
            .trim_end()
            .to_owned()
    }

    pub fn commit_all(&self) -> Run {
        self.git("add -A");
        self.try_git("commit -q --allow-empty -m change")
    }

    pub fn mem(&self, arguments: &str) -> Run {
        self.try_git(&format!("mem {arguments}"))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.mem(arguments).exits(0)
    }

    pub fn hook(&self, event: &str, mut input: Value) -> Run {
        input["cwd"] = self.project.to_str().into();
        Run::of(
            self.command(PROGRAM).args(["hook", event]),
            &input.to_string(),
        )
        .exits(0)
    }

    pub fn store(&self) -> PathBuf {
        self.home.join(".local/share/git-mem/store.git")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.memory.join(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.memory.join(path)).unwrap_or_default()
    }

    pub fn has(&self, path: &str) -> bool {
        self.memory.join(path).exists()
    }

    pub fn index(&self) -> String {
        self.read("MEMORY.md")
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(
            self.read(path).contains(old),
            "no {old:?} in {}",
            self.read(path)
        );
        self.write(path, self.read(path).replace(old, new));
    }

    /// Writes a topic file and its pointer, as the agent does.
    pub fn learn(&self, name: &str) {
        self.write(
            &format!("{name}.md"),
            topic(name, &format!("The fact of {name}.")),
        );
        self.append("MEMORY.md", &pointer(name));
    }

    pub fn learn_many(&self, prefix: &str, count: usize) {
        (0..count).for_each(|n| self.learn(&format!("{prefix}{n}")));
    }

    pub fn forget(&self, name: &str) {
        fs::remove_file(self.memory.join(format!("{name}.md"))).unwrap();
        self.replace("MEMORY.md", &pointer(name), "");
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let files = walkdir::WalkDir::new(&self.memory)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files
            .map(|file| {
                (
                    file.path()
                        .strip_prefix(&self.memory)
                        .unwrap()
                        .display()
                        .to_string(),
                    fs::read(file.path()).unwrap(),
                )
            })
            .collect()
    }

    pub fn all_text(&self) -> String {
        String::from_utf8_lossy(&self.files().into_values().collect::<Vec<_>>().concat())
            .into_owned()
    }
}

/// Syncs each machine, then each again, and requires that they end alike and at rest.
#[track_caller]
pub fn converge(machines: &[&Machine]) {
    machines
        .iter()
        .chain(machines)
        .for_each(|machine| drop(machine.ok("sync")));
    for machine in machines {
        machine.ok("sync").says("Up to date.");
        assert_eq!(
            (machine.all_text(), machine.files()),
            (machines[0].all_text(), machines[0].files())
        );
    }
}
