//! What search, recall, `tidy` and `share` do with a model, and what becomes of its cache.

use super::models::*;
use crate::team::{merge, team};
use crate::world::*;
use serde_json::json;
use std::path::PathBuf;

const REWORDED: &str = "---\nname: Late payment\ndescription: When a bill is not paid\n---\n\
    If an account is past due we remind them three times, then block their credit.";

fn found(machine: &Machine, arguments: &str) -> Vec<String> {
    let report = machine.ok(&format!("search --json {arguments}")).json();
    let results = json_array(&report["results"]).iter();
    results
        .map(|it| json_text(&it["path"]).to_owned())
        .collect()
}

fn cached(machine: &Machine) -> Vec<PathBuf> {
    let folder = in_data(machine, "vectors");
    if !folder.exists() {
        return Vec::new();
    }
    files_under(&folder)
}

/// What the prompt hook prints and logs, if it may wait this long for the model.
fn prompt(machine: &Machine, wait_ms: &str, text: &str) -> Run {
    let machine = machine.with("GIT_MEM_WAIT_MS", wait_ms);
    let conversation = fastrand::u64(..).to_string();
    let input = json!({ "cwd": machine.project, "session_id": conversation, "prompt": text });
    let mut command = machine.command(PROGRAM);
    command.args(["hook", "UserPromptSubmit", "--verbose"]);
    Run::of(&mut command, &input.to_string()).exits(0)
}

#[test]
#[ignore = "needs the models"]
fn search_finds_other_words_and_stays_exact_on_request() {
    let world = World::new();
    let a = machine_with_notes(&world);
    install(&a, "default");
    a.ok(&format!("search {LATE_PAYERS}"))
        .says("dunning.md (live, by meaning)");
    assert_eq!(found(&a, LATE_PAYERS), ["dunning.md"]);
    for exact in ["--words", "--regex"] {
        a.mem(&format!("search {exact} {LATE_PAYERS}")).exits(1);
    }
    for nothing in [
        "zzqxv",
        "asdf qwer zxcv",
        "volcano eruption",
        "続けてください",
    ] {
        a.mem(&format!("search {nothing}")).exits(1);
    }

    // A note that has the word comes before one that is only about it.
    remember(
        &a,
        "mention",
        "The logo is blue. It is also on each invoice.",
    );
    remember(
        &a,
        "bills",
        "Bills and receipts are sent to customers for payment.",
    );
    assert_eq!(found(&a, "invoice")[..2], ["mention.md", "bills.md"]);

    let filler = "The build runs on two servers in the basement, and takes an hour.\n".repeat(25);
    remember(
        &a,
        "long",
        &format!(
            "{filler}\n{}",
            "Charts must not use red beside green.\n".repeat(8)
        ),
    );
    assert_eq!(found(&a, "colourblind friendly graphs")[0], "long.md");

    // The model does not read this far, so most of the query's words have to be enough.
    a.append("long.md", &filler.repeat(3));
    a.append("long.md", "Certificates are renewed monthly.\n");
    remember(
        &a,
        "login",
        "A session expires, and its token is then refreshed.",
    );
    assert_eq!(found(&a, "renew secure certificates")[0], "long.md");
}

#[test]
#[ignore = "needs the models"]
fn the_cache_can_be_deleted_or_damaged_and_a_purge_clears_it() {
    let world = World::new();
    let a = machine_with_notes(&world);
    install(&a, "default");
    assert_eq!(cached(&a).len(), 3);
    let results = a.ok(&format!("search --json {LATE_PAYERS}")).stdout;
    for file in cached(&a) {
        write(&file, "junk");
    }
    assert_eq!(
        a.ok(&format!("search --json {LATE_PAYERS}")).stdout,
        results
    );
    remove(in_data(&a, "vectors"));
    assert_eq!(
        a.ok(&format!("search --json {LATE_PAYERS}")).stdout,
        results
    );

    // The machine that only follows the purge has read the note too.
    let b = world.bound("b");
    install(&b, "default");
    assert_eq!(cached(&b).len(), 3);
    a.ok("purge dunning --yes");
    b.ok("sync");
    for machine in [a, b] {
        assert_eq!(cached(&machine).len(), 0);
        machine.mem(&format!("search {LATE_PAYERS}")).exits(1);
    }
}

#[test]
#[ignore = "needs the models"]
fn the_prompt_hook_waits_neither_for_the_cache_nor_long_for_the_model() {
    const AMPLE: &str = "60000";
    const LOADING: &str = "loading the model";
    let world = World::new();
    let a = machine_with_notes(&world);
    install(&a, "default");
    prompt(&a, AMPLE, LATE_PAYERS).never_says(LOADING);

    a.ok("archive dunning editor");
    remove(in_data(&a, "vectors"));
    prompt(&a, AMPLE, LATE_PAYERS)
        .never_says(LOADING)
        .never_says(DUNNING);
    eventually(|| prompt(&a, AMPLE, LATE_PAYERS).stdout.contains(DUNNING));
    prompt(&a, AMPLE, "fix the failing test")
        .says(LOADING)
        .never_says("archived memory");

    prompt(&a, "0", LATE_PAYERS)
        .says("took too long")
        .never_says(DUNNING);
    prompt(&a, "0", "overdue accounts reminders").says(DUNNING);
}

#[test]
#[ignore = "needs the models"]
fn a_rule_is_recalled_for_a_prompt_that_has_none_of_its_words() {
    let world = World::new();
    let a = machine_with_notes(&world);
    let rule = "Never run migrations against prod.";
    remember(&a, "migrations", rule);
    a.ok("archive migrations");
    let request = "apply the schema change to the production database";
    prompt(&a, "60000", request).never_says(rule);
    install(&a, "default");
    prompt(&a, "60000", request).says(rule);
}

#[test]
#[ignore = "needs the models"]
fn tidy_and_share_know_a_rewording() {
    let world = World::new();
    let ([a, b], reviewer) = team(&world, ["a", "b"]);
    let original =
        format!("---\nname: Dunning schedule\ndescription: Unpaid invoices\n---\n{DUNNING}");
    b.write("dunning.md", &original);
    b.ok("share dunning");
    merge(&reviewer, "b-example-com/dunning", "--squash");

    a.write("late.md", REWORDED);
    a.write("overdue.md", &original);
    // An English model cannot tell these apart, so it must not be asked to.
    remember(&a, "busan", "일요일 새벽에는 터미널이 응답하지 않는다");
    remember(&a, "tax", "세금계산서는 다음 달까지 발행해야 한다");
    a.ok("tidy").never_says("near-duplicate");
    a.ok("share late --dry-run").never_says("near-duplicate");

    install(&a, "default");
    let survey = a.ok("tidy --json").json();
    let [suggestion] = json_array(&survey["suggestions"]) else {
        panic!("{survey}");
    };
    assert_contains(&suggestion.to_string(), "late.md");
    assert_contains(&suggestion.to_string(), "overdue.md");
    a.ok("share late --dry-run")
        .says("near-duplicate of the team's dunning.md");
}

#[test]
#[ignore = "needs the models"]
fn a_multilingual_model_finds_a_note_from_another_language() {
    let world = World::new();
    let a = machine_with_notes(&world);
    remember(
        &a,
        "busan",
        "일요일 새벽에는 항구 터미널이 점검 때문에 응답하지 않는다",
    );
    install(&a, "multilingual");
    assert_eq!(
        found(&a, "harbour maintenance on Sunday morning")[0],
        "busan.md"
    );
    assert_eq!(
        found(&a, "Mahnungen für überfällige Rechnungen")[0],
        "dunning.md"
    );
    assert_eq!(found(&a, "支払いが遅れている顧客への督促")[0], "dunning.md");
}
