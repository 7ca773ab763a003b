//! How it behaves as a git subcommand: help, completion, pipes and colour.

use crate::world::*;

#[test]
fn the_reference_is_current_and_each_command_has_an_example() {
    let reference = World::new().admin().ok("manual --markdown").stdout;
    assert!(
        reference == include_str!("../../docs/commands.md"),
        "write `git mem manual --markdown` to docs/commands.md"
    );
    assert!(
        reference
            .split("\n## ")
            .skip(1)
            .all(|section| section.contains("```text\nExample"))
    );
}

#[test]
fn commands_flags_and_entries_complete_in_bash() {
    let world = World::new();
    let (a, _) = world.pair(&["deploys", "ports"]);
    a.ok("manual --prefix ../prefix");
    assert!(
        a.home
            .join("prefix/share/man/man1/git-mem-team-join.1")
            .exists()
    );
    for (words, expected) in [
        ("git mem sy", "sync \n"),
        ("git -C . mem sync --dr", "--dry-run \n"),
        ("git mem show dep", "deploys.md \n"),
    ] {
        let script = format!(
            ". ../prefix/share/bash-completion/completions/git-mem; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}}-1)); _git_mem; printf '%s\\n' \"${{COMPREPLY[@]}}\""
        );
        assert_eq!(
            Run::of(a.command("bash").args(["-c", &script]), "").text,
            expected
        );
    }
}

#[test]
fn quiet_colour_and_a_closed_pipe_are_as_in_git() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.write(
        "long.md",
        "A line that is printed many times.\n".repeat(20_000),
    );
    assert_eq!(a.ok("sync --quiet").text, "");
    assert_eq!(
        Run::of(
            a.command("sh")
                .args(["-c", "git mem show long | head -c 6"]),
            ""
        )
        .text,
        "A line"
    );
    a.git("config color.ui always");
    a.ok("log").says("\x1b[");
    a.with("NO_COLOR", "1").ok("log").never_says("\x1b[");
    a.mem("sync --nonsense").exits(2);
}

#[test]
fn users_text_stays_text() {
    let world = World::new();
    let (a, _) = world.pair(&["one"]);
    a.write(
        "--x $(touch gone) [skip ci].md",
        "Escape \x1b]0;title\x07 here.\n",
    );
    a.ok("sync");
    a.ok("search escape").never_says("\x1b");
    assert!(!world.on_remote("log --all").contains("[skip ci]"));
    for arguments in [
        "--branch=a..b",
        "--project='x y'",
        "--remote=--upload-pack=touch",
    ] {
        a.mem(&format!("init {arguments}")).exits(2);
    }
}
