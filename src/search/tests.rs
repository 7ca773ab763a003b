//! `cargo test --lib search -- --nocapture` prints the figures that `docs/performance.md` gives.

use super::*;
use toml::Table;

fn fixture(text: &str, list: &str) -> Vec<Table> {
    text.parse::<Table>().unwrap()[list]
        .clone()
        .try_into()
        .unwrap()
}

fn queries(list: &str) -> Vec<Table> {
    fixture(include_str!("../../fixtures/search/queries.toml"), list)
}

fn get<'a>(table: &'a Table, key: &str) -> &'a str {
    table[key].as_str().unwrap()
}

fn corpus() -> Vec<Item> {
    let item = |entry: Table| {
        let text = format!(
            "---\nname: {}\ndescription: {}\ntype: {}\n---\n{}",
            get(&entry, "title"),
            get(&entry, "description"),
            get(&entry, "type"),
            get(&entry, "body")
        );
        Item::new(get(&entry, "file"), State::Archived, Blob::new(text))
    };
    fixture(include_str!("../../fixtures/search/entries.toml"), "entry")
        .into_iter()
        .map(item)
        .collect()
}

/// How many queries of a list have their entry among the first five that `search` gives.
fn found(list: &str, search: impl Fn(&str) -> Vec<String>) -> usize {
    queries(list)
        .iter()
        .filter(|query| {
            search(get(query, "text"))
                .iter()
                .take(5)
                .any(|path| path == get(query, "file"))
        })
        .count()
}

#[test]
fn the_right_entry_is_in_the_top_five() {
    let items = corpus();
    let ranked = |text: &str| {
        rank(&Query::words(text).unwrap(), &items)
            .hits
            .iter()
            .map(|hit| hit.item.path.clone())
            .collect()
    };
    // What `grep -il` lists, in the order of the file names.
    let grep = |patterns: Vec<&str>| {
        let has = |item: &&Item| {
            patterns.iter().any(|pattern| {
                item.content
                    .lossy()
                    .to_lowercase()
                    .contains(&pattern.to_lowercase())
            })
        };
        items
            .iter()
            .filter(has)
            .map(|item| item.path.clone())
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    };
    for list in ["query", "paraphrase"] {
        let (phrase, any_word) = (
            found(list, |text| grep(vec![text])),
            found(list, |text| grep(text.split(' ').collect())),
        );
        println!(
            "{list}: search {} of {}, grep -i phrase {phrase}, grep -i any word {any_word}",
            found(list, ranked),
            queries(list).len()
        );
    }
    assert!(items.len() >= 100 && found("query", ranked) * 10 >= queries("query").len() * 9);
}

#[test]
fn recall_is_silent_on_unrelated_prompts() {
    let items = corpus();
    let recalled = |text: &str| {
        recall::clear_matches(text, &items)
            .iter()
            .map(|item| item.path.clone())
            .collect::<Vec<_>>()
    };
    let (unrelated, related) = (queries("unrelated"), found("related", recalled));
    let noisy: Vec<&str> = unrelated
        .iter()
        .map(|query| get(query, "text"))
        .filter(|text| !recalled(text).is_empty())
        .collect();
    println!(
        "recall: silent on {} of {}, right on {related} of {}",
        unrelated.len() - noisy.len(),
        unrelated.len(),
        queries("related").len()
    );
    assert!(noisy.len() * 20 <= unrelated.len(), "{noisy:?}");
    assert!(related * 10 >= queries("related").len() * 7);
}

#[test]
fn identifiers_inflections_and_unspaced_scripts_match() {
    for (query, text, marked) in [
        ("retries", "set maxRetryCount", "Retry"),
        ("HTTP_SERVER", "the HTTPServer class", "HTTPServer"),
        ("배포", "금요일에는배포하지않는다", "배포"),
        ("本番環境", "これは本番環境です", "本番環境"),
    ] {
        let (line, ranges) = excerpt(
            &Query::words(query).unwrap(),
            &Item::new("a.md", State::Live, Blob::new(text)),
        );
        assert_eq!(
            ranges
                .iter()
                .map(|range| &line[range.clone()])
                .collect::<Vec<_>>(),
            [marked],
            "{query}"
        );
    }
    assert!(
        rank(
            &Query::words("cat").unwrap(),
            &[Item::new(
                "a.md",
                State::Live,
                Blob::new("concatenate catalogs")
            )]
        )
        .hits
        .is_empty()
    );
}
