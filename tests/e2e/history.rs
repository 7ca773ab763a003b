//! Looking back, undoing, searching and tidying.

use crate::world::*;

#[test]
fn log_tells_an_entrys_story_across_a_rename() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two"]);
    a.append("one.md", "\nFrom a.\n");
    b.replace("one.md", "About one", "From b");
    converge(&[&a, &b]);
    std::fs::rename(b.memory.join("one.md"), b.memory.join("first.md")).unwrap();
    for command in ["sync", "archive first", "sync", "restore first", "sync"] {
        b.ok(command);
    }
    a.ok("sync");
    let log = a.ok("log first --json").json();
    let story: Vec<String> = log["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| format!("{} {}", event["action"], event["machine"]).replace('"', ""))
        .collect();
    assert_eq!(
        story,
        [
            "restored b-box",
            "archived b-box",
            "renamed b-box",
            "merged b-box",
            "changed a-box",
            "added a-box"
        ]
    );
    assert_eq!(
        a.ok(&format!("show first --at {}", log["events"][5]["commit"]))
            .stdout,
        topic("one", "The fact of one.")
    );
}

#[test]
fn diff_marks_words_and_hides_restamps_and_blame_names_origins() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two"]);
    b.learn("three");
    converge(&[&b, &a]);
    ["one.md", "two.md"]
        .iter()
        .for_each(|path| a.replace(path, "2026-03-01", "2026-09-09"));
    a.replace("one.md", "The fact", "The truth");
    a.ok("diff")
        .says("The [-fact-]{+truth+} of one.")
        .never_says("two.md")
        .never_says("2026");
    a.ok("diff HEAD~1").says("added three.md");
    a.ok("diff --since 2001-01-01").says("added two.md");
    a.append("MEMORY.md", "- new\n");
    let blame = a.ok("blame --json").json();
    let machines: Vec<_> = blame["lines"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| line["origin"]["machine"].as_str())
        .collect();
    assert_eq!(
        machines,
        [Some("a-box"), Some("a-box"), Some("b-box"), None]
    );
}

#[test]
fn undo_takes_back_the_last_sync_and_keeps_what_was_written_since() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two"]);
    b.forget("one");
    b.learn("wrong");
    converge(&[&b, &a]);
    let commits = world.commits();
    a.learn("since");
    a.ok("undo");
    converge(&[&a, &b]);
    assert_eq!(
        (b.index(), b.has("wrong.md"), world.commits()),
        (
            pointer("one") + &pointer("two") + &pointer("since"),
            false,
            commits + 1
        )
    );
    b.ok("undo HEAD");
    assert!(b.has("wrong.md") && !b.has("since.md"));
}

#[test]
fn restore_brings_back_deleted_entries_and_earlier_versions() {
    let world = World::new();
    let (a, b) = world.pair(&["one", "two"]);
    let before = a.files();
    a.forget("one");
    a.replace("two.md", "The fact", "A mistake");
    converge(&[&a, &b]);
    b.mem("search fact").exits(1);
    b.ok("search --deleted fact")
        .says("one.md (deleted")
        .says("The fact of two.");
    b.ok("restore one");
    b.mem("restore two").exits(2).says("--at");
    b.ok("restore two --at HEAD~1");
    assert_eq!(b.files(), before);
}

#[test]
fn search_ranks_filters_and_covers_all_projects() {
    let world = World::new();
    let (a, _) = world.pair(&["deploys", "other", "old"]);
    a.append("other.md", "\nWe deployed it with maxRetryCount 3.\n");
    a.replace("old.md", "project", "feedback");
    a.append("old.md", "\nDeploying was manual.\n");
    a.ok("archive old");
    let paths = |query: &str| {
        a.ok(&format!("search --json {query}")).json()["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["path"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(paths("deploy"), ["deploys.md", "old.md", "other.md"]);
    assert_eq!(
        paths("deploy --state archived"),
        paths("deploy --type feedback")
    );
    assert_eq!(paths(r"--regex 'count \d'"), ["other.md"]);
    a.ok("search retries --color")
        .says("max\x1b[33mRetry\x1b[0mCount");
    let second = a.with_project("second", "git@example.com:acme/second.git");
    second.learn("kafka");
    second.ok("sync");
    assert_eq!(paths("--all kafka"), ["kafka.md"]);
}

#[test]
fn tidy_only_reports_where_there_is_no_terminal() {
    let world = World::new();
    let (a, _) = world.pair(&["paths"]);
    write(&a.project.join("src/kept.rs"), "");
    a.append("paths.md", "\nSee `src/kept.rs` and `src/gone.rs`.\n");
    a.write(
        "pnpm.md",
        topic(
            "pnpm",
            "Always install packages with pnpm, never with npm or yarn.",
        )
        .replace("2026", "2999"),
    );
    a.write(
        "tools.md",
        topic(
            "tools",
            "Always install the packages with pnpm, and never with npm or yarn.",
        )
        .replace("2026", "2001"),
    );
    let before = a.files();
    a.ok("tidy --yes")
        .says("tools.md is a near-duplicate of pnpm.md")
        .says("project: src/gone.rs\n")
        .says("tools.md is a project note, unchanged")
        .says("no index line");
    assert_eq!(a.files(), before);
}

#[test]
fn a_commands_rewrite_is_checked_merged_and_archived() {
    let world = World::new();
    let (a, _) = world.pair(&["one", "two", "mine"]);
    a.write("secret-plan.md", "Stays here.\n");
    a.ok("private secret-plan");
    let before = a.files();
    let command = format!(
        "test ! -e secret-plan.md && rm two.md && sed -i /two/d MEMORY.md && sed -i s/fact/gist/ one.md && echo Meanwhile. >>{}/mine.md",
        a.memory.display()
    );
    a.mem("tidy --yes --with false").exits(1);
    a.mem("tidy --yes --with 'seq 300 >MEMORY.md'")
        .exits(1)
        .says("over a cap");
    a.ok("tidy --with 'rm two.md'")
        .says("deleted two.md")
        .says("--yes");
    assert_eq!(a.files(), before);
    a.ok(&format!("tidy --yes --with '{command}'"));
    assert!(
        !a.has("two.md")
            && a.read("one.md").contains("gist")
            && a.read("mine.md").contains("Meanwhile.")
            && a.has("secret-plan.md")
    );
    a.ok("search --state archived 'fact'")
        .says("The fact of two.")
        .says("The fact of one.");
    a.ok("undo");
    assert_eq!(
        (a.index().as_bytes(), a.read("one.md").as_bytes()),
        (&before["MEMORY.md"][..], &before["one.md"][..])
    );
}
