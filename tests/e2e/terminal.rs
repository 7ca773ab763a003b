//! The prompts, in a real terminal.

use crate::world::*;

struct Terminal(Machine, tempfile::TempDir);

impl Terminal {
    fn run(machine: &Machine, command: &str) -> Terminal {
        let terminal = Terminal(
            machine.with("LANG", "C.UTF-8").with("SHELL", "/bin/sh"),
            tempfile::tempdir().unwrap(),
        );
        terminal.tmux(&[
            "new-session",
            "-d",
            "-x",
            "110",
            "-y",
            "50",
            &format!("trap : INT; git mem {command}; echo \"exit $?.\"; sleep 60"),
        ]);
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        Run::of(
            self.0
                .command("tmux")
                .arg("-S")
                .arg(self.1.path().join("socket"))
                .args(arguments),
            "",
        )
        .stdout
    }

    /// Waits for `text` on the screen, then presses `keys`.
    #[track_caller]
    fn on(self, text: &str, keys: &[&str]) -> Terminal {
        eventually(|| self.tmux(&["capture-pane", "-p"]).contains(text));
        for key in keys {
            std::thread::sleep(std::time::Duration::from_millis(100));
            self.tmux(&["send-keys", key]);
        }
        self
    }

    #[track_caller]
    fn exits(self, code: i32) {
        let terminal = self.on(&format!("exit {code}."), &[]);
        assert_eq!(terminal.tmux(&["display", "-p", "#{cursor_flag}"]), "1\n");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

#[test]
#[ignore = "needs tmux"]
fn init_guides_and_asks_before_the_first_eviction() {
    let world = World::new();
    let a = world.machine("a");
    a.learn_many("n", 201);
    Terminal::run(&a, "init")
        .on("Where should", &["C-c"])
        .exits(130);
    a.ok("status").says("not set up");
    let terminal = Terminal::run(&a, "init")
        .on("Where should", &["Enter"])
        .on("Its URL", &[&world.remote, "Enter"]);
    terminal
        .on("archive  n0.md", &["y"])
        .on("whenever Claude Code", &["n"])
        .exits(0);
    assert!(
        world.commits() == 1 && !a.has("n0.md") && !a.home.join(".claude/settings.json").exists()
    );
}

#[test]
#[ignore = "needs tmux"]
fn resolve_asks_and_opens_the_editor() {
    let world = World::new();
    let (a, b) = world.pair(&["one"]);
    a.replace("one.md", "The fact", "One fact");
    b.replace("one.md", "The fact", "Another fact");
    converge(&[&a, &b]);
    let before = a.files();
    Terminal::run(&a, "resolve")
        .on("Which is right?", &["C-c"])
        .exits(130);
    assert_eq!(a.files(), before);
    script(&a.home.join("bin/editor"), "echo 'The right fact.' >\"$1\"");
    Terminal::run(&a.with("EDITOR", "editor"), "resolve")
        .on("Which is right?", &["Down", "Down", "Down", "Enter"])
        .exits(0);
    assert_eq!(a.read("one.md"), topic("one", "The right fact."));
}

#[test]
#[ignore = "needs tmux"]
fn share_offers_a_list_and_shows_what_leaves() {
    let world = World::new();
    let ([a], _) = crate::team::team(&world, ["a"]);
    a.learn_many("n", 2);
    let pick =
        || Terminal::run(&a, "share").on("n1.md (project)  About n1", &["Down", "Space", "Enter"]);
    pick().on("Send exactly this", &["C-c"]).exits(130);
    assert_eq!(a.git("ls-remote origin mem/proposal/*"), "");
    pick().on("The fact of n1.", &["y"]).exits(0);
    assert!(a.git("ls-remote origin mem/proposal/*").ends_with("/n1"));
}

#[test]
#[ignore = "needs tmux"]
fn tidy_walks_through_its_findings_and_undo_takes_all_back() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two"]);
    let shared = "Always install packages with pnpm, never with npm or yarn.";
    a.write(
        "one.md",
        topic("one", &format!("{shared}\n\nPin it.")).replace("project", "feedback"),
    );
    a.write("two.md", topic("two", shared).replace("2026", "2999"));
    let before = a.files();
    Terminal::run(&a, "tidy")
        .on("What now?", &["C-c"])
        .exits(130);
    Terminal::run(&a, "tidy")
        .on("Merge it into two.md", &["Down", "Down", "Enter"])
        .exits(0);
    assert!(
        !a.has("one.md")
            && a.read("two.md")
                .ends_with(&format!("---\n\n{shared}\n\nPin it.\n"))
    );
    a.ok("undo");
    assert_eq!(a.files(), before);
}
