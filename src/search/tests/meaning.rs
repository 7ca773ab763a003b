//! The same fixture with real models, which are in the folders under `GIT_MEM_MODELS`.

use super::{SampleEntry, corpus, count_found, queries};
use crate::agent::Installation;
use crate::config::Machine;
use crate::meaning::{self, Meaning, MeaningEvent, Source};
use crate::search::find::ranked;
use crate::search::{Item, Query, contents_of, recall};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// `fixtures/search/meaning.toml`.
#[derive(Deserialize)]
struct MeaningFixture {
    nothing: Vec<String>,
    reworded: Vec<SampleEntry>,
}

/// How many of each kind of sample came out right.
#[derive(Debug)]
struct Scores {
    keywords: usize,
    paraphrases: usize,
    nothing_found: usize,
    recalled: usize,
    silent: usize,
    /// Related prompts that get nothing once their own entry is gone.
    silent_without_own_entry: usize,
    rewordings_paired: usize,
    /// Pairs of notes that were taken for near-duplicates, and are none.
    wrong_pairs: usize,
}

fn models() -> PathBuf {
    let folder = std::env::var_os("GIT_MEM_MODELS");
    folder.expect("GIT_MEM_MODELS is set, as in .ci/run").into()
}

fn install(model: &Path, home: &Path) -> Meaning {
    let machine = Machine {
        name: "test".to_owned(),
        home: home.to_owned(),
        config_dir: home.join("config"),
        data_dir: home.join("data"),
        agent: Installation::new(home, None, None),
        time: jiff::Timestamp::UNIX_EPOCH,
    };
    let source = Source::Folder(model.to_owned());
    meaning::install(&machine, &source, &|_, _, content| content).unwrap();
    Meaning::open(&machine, |event| {
        if let MeaningEvent::Failed(error) = event {
            panic!("{error}");
        }
    })
}

fn search<'a>(text: &str, items: &'a [Item], meaning: &Meaning) -> Vec<&'a Item> {
    let hits = ranked(&Query::words(text).unwrap(), items, meaning);
    hits.iter().map(|hit| hit.item).collect()
}

fn recalled<'a>(prompt: &str, archive: &'a [Item], meaning: &Meaning) -> Vec<&'a Item> {
    let closeness = meaning.closeness(prompt, &contents_of(archive));
    recall::clear_matches(prompt, archive, closeness.as_ref())
}

fn count_silent_without_own_entry(meaning: &Meaning) -> usize {
    let mut silent = 0;
    for prompt in queries().related {
        let mut archive = corpus();
        archive.retain(|item| Some(&item.path) != prompt.file.as_ref());
        silent += usize::from(recalled(&prompt.text, &archive, meaning).is_empty());
    }
    silent
}

fn score(meaning: &Meaning) -> Scores {
    let fixture: MeaningFixture =
        toml::from_str(include_str!("../../../fixtures/search/meaning.toml")).unwrap();
    let items = corpus();
    let queries = queries();
    let finds_nothing = |text: &&String| search(text, &items, meaning).is_empty();
    let unrelated = queries.unrelated.iter();

    let mut with_rewordings = corpus();
    with_rewordings.extend(fixture.reworded.iter().map(SampleEntry::item));
    let (right_pairs, wrong_pairs): (Vec<_>, Vec<_>) = meaning
        .alike_pairs(&contents_of(&with_rewordings))
        .into_iter()
        .partition(|&(one, other)| with_rewordings[one].path == with_rewordings[other].path);

    Scores {
        keywords: count_found(&queries.query, |text| search(text, &items, meaning)),
        paraphrases: count_found(&queries.paraphrase, |text| search(text, &items, meaning)),
        nothing_found: fixture.nothing.iter().filter(finds_nothing).count(),
        recalled: count_found(&queries.related, |text| recalled(text, &items, meaning)),
        silent: unrelated
            .filter(|prompt| recalled(&prompt.text, &items, meaning).is_empty())
            .count(),
        silent_without_own_entry: count_silent_without_own_entry(meaning),
        rewordings_paired: right_pairs.len(),
        wrong_pairs: wrong_pairs.len(),
    }
}

/// It prints the scores of every model in the folder, for `docs/performance.md`.
#[test]
#[ignore = "needs the models"]
fn a_model_finds_paraphrases_and_loses_no_keyword() {
    let by_words = score(&Meaning::none());
    println!("words alone: {by_words:?}");
    assert!(models().join("default").is_dir());
    for model in crate::disk::list_folder(&models()).unwrap() {
        let home = tempfile::tempdir().unwrap();
        let scores = score(&install(&model, home.path()));
        println!("{}: {scores:?}", crate::disk::file_name(&model));

        assert_eq!(scores.keywords, 40);
        assert!(scores.paraphrases >= 20);
        if model.ends_with("default") {
            assert!(scores.paraphrases >= 30);
            assert!(scores.nothing_found + 2 >= by_words.nothing_found);
            assert!(scores.recalled >= 29);
            assert!(scores.silent >= 57);
            assert!(scores.silent_without_own_entry >= 24);
            assert!(scores.rewordings_paired >= 8);
            assert_eq!(scores.wrong_pairs, 0);
        }
    }
}
