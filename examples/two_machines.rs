//! Plays a real two-machine merge in a temporary folder: `cargo run --example two_machines`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Set when this program runs itself as `git mem`.
const AS_GIT_MEM: &str = "TWO_MACHINES_AS_GIT_MEM";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Machine {
    name: &'static str,
    home: PathBuf,
    memory: PathBuf,
}

impl Machine {
    fn new(root: &Path, name: &'static str) -> Result<Machine> {
        let mut machine = Machine {
            name,
            home: root.join(name),
            memory: PathBuf::new(),
        };
        fs::create_dir_all(machine.home.join("app"))?;
        machine.run("git".as_ref(), &["init", "-q"])?;
        machine.run(
            "git".as_ref(),
            &["remote", "add", "origin", "git@example.com:acme/app.git"],
        )?;
        machine.memory = machine
            .run(&std::env::current_exe()?, &["path"])?
            .trim_end()
            .into();
        fs::create_dir_all(&machine.memory)?;
        Ok(machine)
    }

    fn run(&self, program: &Path, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env(AS_GIT_MEM, "1");
        command
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home)
            .env("APPDATA", &self.home);
        let output = command
            .current_dir(self.home.join("app"))
            .args(arguments)
            .output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    fn git_mem(&self, arguments: &[&str]) -> Result<()> {
        println!(
            "{}$ git mem {}\n{}",
            self.name,
            arguments.join(" "),
            self.run(&std::env::current_exe()?, arguments)?
        );
        Ok(())
    }

    fn index(&self) -> String {
        fs::read_to_string(self.memory.join("MEMORY.md")).unwrap_or_default()
    }

    fn learn(&self, name: &str, fact: &str) -> Result<()> {
        fs::write(self.memory.join(format!("{name}.md")), format!("{fact}\n"))?;
        Ok(fs::write(
            self.memory.join("MEMORY.md"),
            format!("{}- [{name}]({name}.md) — {fact}\n", self.index()),
        )?)
    }
}

fn main() -> Result<ExitCode> {
    if std::env::var_os(AS_GIT_MEM).is_some() {
        return Ok(git_mem::run());
    }
    let root = tempfile::tempdir()?;
    let (desk, laptop) = (
        Machine::new(root.path(), "desk")?,
        Machine::new(root.path(), "laptop")?,
    );
    desk.run(
        "git".as_ref(),
        &["init", "-q", "--bare", "../../memory.git"],
    )?;
    desk.learn("use-pnpm", "never npm")?;
    desk.learn("old-ci", "builds run on the old server")?;
    desk.git_mem(&["init", "--remote", "../../memory.git"])?;
    laptop.git_mem(&["init", "--remote", "../../memory.git"])?;

    println!(
        "# The desk's agent deletes a note and learns another. The laptop's learns one too.\n"
    );
    fs::remove_file(desk.memory.join("old-ci.md"))?;
    fs::write(
        desk.memory.join("MEMORY.md"),
        "- [use-pnpm](use-pnpm.md) — never npm\n",
    )?;
    desk.learn("deploys", "not on Fridays")?;
    laptop.learn("flaky-test", "retry the upload test once")?;
    [&desk, &laptop, &desk]
        .iter()
        .try_for_each(|machine| machine.git_mem(&["sync"]))?;

    assert_eq!(desk.index(), laptop.index());
    println!("# MEMORY.md on both:\n{}", desk.index());
    Ok(ExitCode::SUCCESS)
}
