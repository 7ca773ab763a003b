//! Team memory on a plain git remote, with a reviewer who has only git.

use crate::world::*;

/// People who follow one team on the project's remote, and a reviewer's clone of it.
pub fn team<const N: usize>(world: &World, names: [&str; N]) -> ([Machine; N], Machine) {
    let code = world.bare("code.git");
    let people = names.map(|name| world.machine(name).with_project("code", &code));
    people
        .iter()
        .enumerate()
        .for_each(|(n, person)| drop(person.ok(if n == 0 { "team init" } else { "team join" })));
    (people, world.clone_of(&code, "mem/team"))
}

pub fn merge(reviewer: &Machine, proposal: &str, how: &str) {
    reviewer.git("pull -q");
    reviewer.git(&format!("merge -q {how} origin/mem/proposal/{proposal}"));
    if how == "--squash" {
        reviewer.commit_all().exits(0);
    }
    reviewer.git("push -q");
}

#[test]
fn an_entry_reaches_the_team_only_after_review_and_then_stands_once() {
    let world = World::new();
    let ([a, b], reviewer) = team(&world, ["a", "b"]);
    ["shared", "personal"].iter().for_each(|name| a.learn(name));
    a.ok("share shared")
        .says("The fact of shared.")
        .never_says("modified");
    a.ok("status")
        .says("shared.md: mem/proposal/a-example-com/shared");
    b.ok("sync");
    assert_eq!(
        Vec::from_iter(b.files().into_keys()),
        ["MEMORY.md", "team-memory/MEMORY.md"]
    );
    reviewer.git("pull -q");
    reviewer.git("merge -q --squash origin/mem/proposal/a-example-com/shared");
    reviewer.replace("shared.md", "The fact of shared.", "Put quite differently.");
    reviewer.commit_all().exits(0);
    reviewer.git("push -q");
    b.ok("sync").says("shared.md (added) from reviewer");
    assert_eq!(
        b.read("team-memory/MEMORY.md"),
        "# Team memory\n\n- [shared](shared.md) — About shared\n"
    );
    a.ok("sync").says("your own copy was archived");
    assert!(
        !a.has("shared.md") && a.has("team-memory/shared.md") && !a.index().contains("(shared.md)")
    );
    a.ok("status").never_says("Proposal");
    assert!(
        !world
            .objects_in(world.root.join("code.git"))
            .contains("fact of personal")
    );
}

#[test]
fn ten_proposals_merge_in_any_order_with_no_driver() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    a.learn_many("n", 10);
    (0..10).for_each(|n| drop(a.ok(&format!("share n{n}"))));
    a.append("n4.md", "\nChanged since.\n");
    for n in [7, 2, 9, 0, 4, 1, 8, 3, 6, 5] {
        merge(
            &reviewer,
            &format!("a-example-com/n{n}"),
            ["--no-edit", "--squash"][n % 2],
        );
    }
    a.ok("sync");
    assert_eq!(a.read("team-memory/MEMORY.md").lines().count(), 12);
    assert_eq!(
        Vec::from_iter(a.files().into_keys().filter(|path| !path.contains('/'))),
        ["MEMORY.md", "n4.md"]
    );
}

#[test]
fn share_refuses_what_must_not_leave_and_warns_of_the_rest() {
    let world = World::new();
    let ([a], _) = team(&world, ["a"]);
    a.write("key.md", topic("key", &token()));
    a.write("hidden.md", topic("hidden", "Plain \u{202e}text."));
    a.write(
        "me.md",
        topic("me", "Likes tea.").replace("project", "user"),
    );
    a.write("bare.md", "Logs are in /home/someone/logs.\n");
    a.mem("share key")
        .exits(1)
        .says("possible secret")
        .never_says(&token());
    a.mem("share hidden").exits(1).says("U+202E");
    a.mem("share me --yes").exits(1).says("--force");
    a.ok("share me --force --dry-run");
    assert_eq!(a.git("ls-remote origin mem/proposal/*"), "");
    a.ok("share bare")
        .says("description: Logs are in")
        .says("home folder");
    a.ok("share --withdraw bare");
    assert_eq!(a.git("ls-remote origin mem/proposal/*"), "");
}

#[test]
fn local_edits_stay_merge_with_what_comes_and_go_out_by_share() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    let publish = |edit: &dyn Fn()| {
        edit();
        reviewer.commit_all().exits(0);
        reviewer.git("push -q");
    };
    publish(&|| {
        ["rule", "other"].iter().for_each(|name| {
            reviewer.write(
                &format!("{name}.md"),
                format!("---\nname: {name}\ndescription: d\n---\n\nFirst {name}.\n"),
            )
        })
    });
    a.ok("sync");
    a.append("team-memory/rule.md", "\nMine.\n");
    std::fs::remove_file(a.memory.join("team-memory/other.md")).unwrap();
    a.ok("status")
        .says("team-memory/rule.md (changed here)")
        .says("team-memory/other.md (deleted here)");
    a.ok("share --discard other");
    a.ok("share team-memory/rule.md");
    publish(&|| reviewer.append("rule.md", "\nTheirs.\n"));
    a.ok("share team-memory/rule.md").says("Updated");
    assert!(
        a.read("team-memory/rule.md")
            .ends_with("Mine.\n\nTheirs.\n")
            && a.has("team-memory/other.md")
    );
    merge(&reviewer, "a-example-com/rule", "--ff-only");
    publish(&|| reviewer.replace("rule.md", "Mine.", "Reworded by a reviewer."));
    a.ok("sync");
    assert_eq!(a.read("team-memory/rule.md"), reviewer.read("rule.md"));
    a.ok("status").never_says("Unshared");
}

#[test]
fn the_persons_other_machines_follow_and_leave_too() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    reviewer.write("rule.md", "A team rule.\n");
    reviewer.commit_all().exits(0);
    reviewer.git("push -q");
    a.learn("own");
    let laptop = world
        .machine("laptop")
        .with_project("code", world.root.join("code.git").to_str().unwrap());
    [&a, &laptop]
        .iter()
        .for_each(|machine| drop(machine.ok(&format!("init --remote {}", world.remote))));
    converge(&[&a, &laptop]);
    assert!(
        laptop.has("team-memory/rule.md") && laptop.index().contains("(team-memory/MEMORY.md)")
    );
    assert!(
        !["A team rule", "team-memory"]
            .iter()
            .any(|text| world.objects_in(&world.remote).contains(text))
    );
    a.ok("team leave");
    converge(&[&a, &laptop]);
    assert_eq!(
        (laptop.index(), laptop.has("team-memory")),
        (pointer("own"), false)
    );
}

#[test]
fn check_fails_a_team_branch_over_the_cap_and_the_index_still_lists_everything() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    reviewer.ok("check --strict");
    (0..230).for_each(|n| {
        reviewer.write(
            &format!("n{n}.md"),
            format!("---\nname: n{n}\ndescription: d\n---\nText.\n"),
        )
    });
    reviewer
        .mem("check .")
        .exits(1)
        .says("generated index would be over a cap");
    reviewer.commit_all().exits(0);
    reviewer.git("push -q");
    a.ok("sync");
    let index = a.read("team-memory/MEMORY.md");
    assert!(index.matches(".md)").count() == 230 && index.lines().count() <= 200);
}

#[test]
fn a_fork_proposes_upstream_through_each_forges_own_way() {
    let world = World::new();
    let ([_], _) = team(&world, ["a"]);
    let b = world
        .machine("b")
        .with_project("fork", "https://forge.example.com/b/app.git");
    let fork = world.bare("fork.git");
    b.git("remote add upstream https://forge.example.com/acme/app.git");
    b.git(&format!(
        "config url.{fork}.insteadOf https://forge.example.com/b/app.git"
    ));
    b.git(&format!(
        "config url.{}/code.git.insteadOf https://forge.example.com/acme/app.git",
        world.root.display()
    ));
    b.ok("team join");
    b.learn_many("n", 4);
    let share = |forge: &str, n: usize| {
        b.git(&format!("config mem.forge {forge}"));
        (
            b.ok(&format!("share n{n}")),
            std::fs::read_to_string(b.home.join("asked")).unwrap_or_default(),
        )
    };
    script(
        &b.home.join("bin/gh"),
        "echo \"$@\" >~/asked; echo 'not logged in' >&2; exit 4",
    );
    let (run, asked) = share("github", 0);
    run.says("not logged in")
        .says("https://forge.example.com/acme/app/compare/mem/team...b:mem/proposal/b-example-com/n0?expand=1");
    assert!(asked.starts_with("pr create --repo forge.example.com/acme/app --base mem/team --head b:mem/proposal/b-example-com/n0 --title Add n0.md in team memory, from b --body "));
    script(
        &b.home.join("bin/glab"),
        "echo \"$@\" >~/asked; echo https://forge.example.com/acme/app/-/merge_requests/7",
    );
    let (run, asked) = share("gitlab", 1);
    run.says("Pull request: https://forge.example.com/acme/app/-/merge_requests/7");
    assert!(
        asked.contains("--source-branch mem/proposal/b-example-com/n1 --target-branch mem/team")
            && asked.ends_with("--yes --head https://forge.example.com/b/app\n")
    );
    b.git(&format!(
        "-C {fork} config receive.advertisePushOptions true"
    ));
    script(
        &std::path::Path::new(&fork).join("hooks/pre-receive"),
        "env | grep ^GIT_PUSH_OPTION_ >~/asked",
    );
    let (_, asked) = share("unknown", 2);
    assert!(
        [
            "=merge_request.create\n",
            "=merge_request.target=mem/team\n",
            "=merge_request.target_project=acme/app\n"
        ]
        .iter()
        .all(|option| asked.contains(option))
    );
    assert_eq!(b.git("ls-remote upstream mem/proposal/*"), "");
}

#[test]
fn a_teammates_lookalike_is_not_taken_for_ones_own_proposal() {
    let world = World::new();
    let ([a, b], reviewer) = team(&world, ["a", "b"]);
    for (person, part) in [(&a, "backend"), (&b, "frontend")] {
        person.write(
            "deploy.md",
            topic("deploy", &format!("Deploy the {part} on Tuesdays.")),
        );
        person.ok("share deploy");
    }
    merge(&reviewer, "b-example-com/deploy", "--no-ff --no-edit");
    a.ok("sync").never_says("archived");
    a.ok("status").says("Proposal");
    b.ok("sync").says("archived");
}

#[test]
fn a_clash_with_a_reviewers_edit_is_never_pushed() {
    let world = World::new();
    let ([a], reviewer) = team(&world, ["a"]);
    a.learn("one");
    a.ok("share one");
    reviewer.git("fetch -q");
    reviewer.git("checkout -q mem/proposal/a-example-com/one");
    reviewer.replace("one.md", "The fact", "Their fact");
    reviewer.commit_all().exits(0);
    reviewer.git("push -q");
    a.replace("one.md", "The fact", "My fact");
    a.mem("share one").exits(1).says("Their fact");
    assert!(
        !world
            .objects_in(world.root.join("code.git"))
            .contains("My fact")
    );
}

#[test]
fn what_the_agent_writes_under_team_memory_is_kept_and_not_called_reviewed() {
    let world = World::new();
    let ([a], _) = team(&world, ["a"]);
    a.append("team-memory/MEMORY.md", "A stray note.\n");
    a.write("team-memory/draft.md", "A draft.\n");
    a.ok("sync");
    assert_eq!(
        a.read("team-memory/MEMORY.md"),
        "# Team memory\n\n- [draft](draft.md) — A draft.\n\nA stray note.\n"
    );
    a.hook("SessionStart", serde_json::json!({}))
        .says("A draft. (edited here, and not reviewed)");
    a.ok("diff").says("added team-memory/draft.md");
    a.ok("share --discard");
    a.ok("restore team-memory/draft.md");
    assert_eq!(a.read("team-memory/draft.md"), "A draft.\n");
}
