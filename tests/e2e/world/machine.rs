//! One scratch machine: the commands that run on it, and its memory directory.

use super::files::{files_under, native, pointer, read, topic, write};
use super::run::{Run, words};
use super::{ARCHIVE_INDEX, PROGRAM};
use serde_json::Value;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;

const INDEX: &str = "MEMORY.md";

/// A home folder, and one project in it.
#[derive(Clone)]
pub struct Machine {
    pub home: PathBuf,
    /// Where commands run.
    pub project: PathBuf,
    /// The folder that `read`, `write` and the like take their paths from.
    pub memory: PathBuf,
    /// The name and value of each extra environment variable.
    pub variables: Vec<(String, String)>,
}

/// Variations of a machine.
impl Machine {
    /// The same machine, in a new git repository at `folder` of its home.
    pub fn with_project(&self, folder: &str, origin: &str) -> Machine {
        let machine = self.at(self.home.join(native(folder)));
        fs::create_dir_all(&machine.project).unwrap();
        machine.git("init -q");
        machine.git(&format!("remote add origin {origin}"));
        machine
    }

    /// The same machine, in the project at another path.
    pub fn at(&self, project: PathBuf) -> Machine {
        // Claude Code names a project's folder after its path.
        let path = project.to_str().unwrap();
        let slug = path.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Machine {
            memory: self
                .home
                .join(native(&format!(".claude/projects/{slug}/memory"))),
            project,
            ..self.clone()
        }
    }

    /// The same machine, with its memory at `folder`, which is relative to the project.
    pub fn with_memory_at(&self, folder: &str) -> Machine {
        Machine {
            memory: self.project.join(native(folder)),
            ..self.clone()
        }
    }

    /// The same machine, with one more environment variable.
    pub fn with(&self, name: &str, value: impl AsRef<Path>) -> Machine {
        let value = value.as_ref().to_str().unwrap();
        let mut machine = self.clone();
        machine.variables.push((name.to_owned(), value.to_owned()));
        machine
    }
}

/// Commands. Arguments that are given as one string are split as a shell would split them.
impl Machine {
    /// A command with a cleared environment. A program in `~/bin` stands in for the real one.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut path = vec![
            self.home.join("bin"),
            Path::new(PROGRAM).parent().unwrap().to_owned(),
        ];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap()));
        let mut command = Command::new(program);
        command.env_clear();
        if cfg!(windows) {
            self.add_windows_variables(&mut command);
        }
        command
            .env("HOME", &self.home)
            .env("PATH", env::join_paths(path).unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("TZ", "UTC")
            .envs(self.variables.clone())
            .current_dir(&self.project);
        command
    }

    /// Without the first three, Windows gives a program the real user's folders. They are laid out
    /// as on the other systems, so that a test finds a file at one path everywhere.
    fn add_windows_variables(&self, command: &mut Command) {
        command
            .env("USERPROFILE", &self.home)
            .env("APPDATA", self.home.join(".config"))
            .env("LOCALAPPDATA", self.home.join(native(".local/share")))
            .env("TMP", env::temp_dir())
            // Wine takes longer to sync than a start usually waits.
            .env("GIT_MEM_WAIT_MS", "60000")
            .env("PATHEXT", ".COM;.EXE;.BAT;.CMD")
            .env("SystemRoot", env::var_os("SystemRoot").unwrap());
    }

    /// Runs any program, which may fail.
    pub fn run_program(&self, program: &str, arguments: &[&str]) -> Run {
        Run::of(self.command(program).args(arguments), "")
    }

    /// Runs git, which may fail.
    pub fn try_git(&self, arguments: &str) -> Run {
        Run::of(self.command("git").args(words(arguments)), "")
    }

    /// Runs git, which must succeed. Returns its output without the last newline.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let run = self.try_git(arguments).exits(0);
        run.stdout.trim_end().to_owned()
    }

    /// Like `git`, in git-mem's own repository.
    #[track_caller]
    pub fn git_in_store(&self, arguments: &str) -> String {
        self.git(&format!("--git-dir {} {arguments}", self.store().display()))
    }

    /// Tries to commit everything in the project. A git hook may refuse.
    pub fn commit_all(&self) -> Run {
        self.git("add -A");
        self.try_git("commit -q --allow-empty -m change")
    }

    #[track_caller]
    pub fn commit_and_push(&self) {
        self.commit_all().exits(0);
        self.git("push -q");
    }

    /// Runs `git mem`, which may fail.
    pub fn mem(&self, arguments: &str) -> Run {
        self.try_git(&format!("mem {arguments}"))
    }

    /// Runs `git mem`, which must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.mem(arguments).exits(0)
    }

    /// Runs a hook as Claude Code does, with the project as the `cwd` of its input.
    #[track_caller]
    pub fn hook(&self, event: &str, mut input: Value) -> Run {
        input["cwd"] = self.project.to_str().into();
        let mut command = self.command(PROGRAM);
        command.args(["hook", event]);
        Run::of(&mut command, &input.to_string()).exits(0)
    }

    /// The path of git-mem's own repository.
    pub fn store(&self) -> PathBuf {
        self.home.join(native(".local/share/git-mem/store.git"))
    }
}

/// The memory directory. Each path is relative to it.
impl Machine {
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.memory.join(path), content);
    }

    /// The text of a file, which must exist and be UTF-8.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        read(&self.memory.join(path))
    }

    #[track_caller]
    pub fn has(&self, path: &str) -> bool {
        self.memory.join(path).try_exists().unwrap()
    }

    /// The text of `MEMORY.md`, which must exist.
    #[track_caller]
    pub fn index(&self) -> String {
        self.read(INDEX)
    }

    /// Adds `text` to the end of a file, or makes a file of it.
    #[track_caller]
    pub fn append(&self, path: &str, text: &str) {
        if self.has(path) {
            self.write(path, self.read(path) + text);
        } else {
            self.write(path, text);
        }
    }

    /// Replaces each `old` in a file. There must be at least one.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "no {old:?} in {text}");
        self.write(path, text.replace(old, new));
    }

    #[track_caller]
    pub fn rename_file(&self, from: &str, to: &str) {
        fs::rename(self.memory.join(from), self.memory.join(to)).unwrap();
    }

    #[track_caller]
    pub fn remove_file(&self, path: &str) {
        fs::remove_file(self.memory.join(path)).unwrap();
    }

    /// Writes a topic file and its pointer, as the agent does.
    pub fn learn(&self, name: &str) {
        let text = topic(name, &format!("The fact of {name}."));
        self.write(&format!("{name}.md"), text);
        self.append(INDEX, &pointer(name));
    }

    /// Learns `{prefix}0`, `{prefix}1` and so on.
    pub fn learn_many(&self, prefix: &str, count: usize) {
        for number in 0..count {
            self.learn(&format!("{prefix}{number}"));
        }
    }

    /// Deletes a topic file and its pointer.
    #[track_caller]
    pub fn forget(&self, name: &str) {
        self.remove_file(&format!("{name}.md"));
        self.replace(INDEX, &pointer(name), "");
    }

    /// The content of each file, by its path. The directory must exist.
    #[track_caller]
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for file in files_under(&self.memory) {
            let path = file.strip_prefix(&self.memory).unwrap();
            let path = path.display().to_string().replace(MAIN_SEPARATOR, "/");
            files.insert(path, fs::read(&file).unwrap());
        }
        files
    }

    /// The index without the line that points to `.archive/`.
    #[track_caller]
    pub fn synced_index(&self) -> String {
        let index = self.index();
        let lines = index.split_inclusive('\n');
        lines.filter(|line| !line.contains(ARCHIVE_INDEX)).collect()
    }

    /// As `files`, without what each machine generates from the archive.
    #[track_caller]
    pub fn synced_files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.files();
        if files.contains_key(ARCHIVE_INDEX) && self.has(INDEX) {
            files.insert(INDEX.to_owned(), self.synced_index().into_bytes());
        }
        files.retain(|path, _| !path.starts_with(".archive/"));
        files
    }

    /// The path of each file, in order.
    #[track_caller]
    pub fn file_paths(&self) -> Vec<String> {
        self.files().into_keys().collect()
    }

    /// All files as one text, in the order of their paths.
    #[track_caller]
    pub fn all_text(&self) -> String {
        let bytes: Vec<u8> = self.files().into_values().flatten().collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
