//! `cargo test --lib search -- --nocapture` prints the figures that `docs/performance.md` gives.

#[cfg(feature = "meaning")]
mod meaning;

use super::excerpt::Excerpt;
use super::rank::rank;
use super::{Item, ItemState, Query, recall};
use crate::memory::Blob;
use serde::Deserialize;

/// A query counts if its entry is among this many first results.
const TOP: usize = 5;

/// `fixtures/search/entries.toml`.
#[derive(Deserialize)]
struct EntriesFixture {
    entry: Vec<SampleEntry>,
}

#[derive(Deserialize)]
struct SampleEntry {
    file: String,
    title: String,
    description: String,
    r#type: String,
    body: String,
}

impl SampleEntry {
    fn item(&self) -> Item {
        let text = format!(
            "---\nname: {}\ndescription: {}\ntype: {}\n---\n{}",
            self.title, self.description, self.r#type, self.body
        );
        Item::new(&self.file, ItemState::Archived, Blob::new(text))
    }
}

/// `fixtures/search/queries.toml`.
#[derive(Deserialize)]
struct QueriesFixture {
    query: Vec<SampleQuery>,
    paraphrase: Vec<SampleQuery>,
    related: Vec<SampleQuery>,
    unrelated: Vec<SampleQuery>,
}

#[derive(Deserialize)]
struct SampleQuery {
    text: String,
    /// The entry that it should find. An unrelated prompt has none.
    file: Option<String>,
}

fn queries() -> QueriesFixture {
    toml::from_str(include_str!("../../../fixtures/search/queries.toml")).unwrap()
}

fn corpus() -> Vec<Item> {
    let fixture: EntriesFixture =
        toml::from_str(include_str!("../../../fixtures/search/entries.toml")).unwrap();
    fixture.entry.iter().map(SampleEntry::item).collect()
}

fn live_item(text: &str) -> Item {
    Item::new("a.md", ItemState::Live, Blob::new(text))
}

/// How many of `queries` have their entry among the first results that `find` gives.
fn count_found<'a>(queries: &[SampleQuery], find: impl Fn(&str) -> Vec<&'a Item>) -> usize {
    let mut found = 0;
    for query in queries {
        let wanted = query.file.as_ref().unwrap();
        let results = find(&query.text);
        if results.iter().take(TOP).any(|item| item.path == *wanted) {
            found += 1;
        }
    }
    found
}

fn search<'a>(text: &str, items: &'a [Item]) -> Vec<&'a Item> {
    let ranking = rank(&Query::words(text).unwrap(), items);
    ranking.hits.iter().map(|hit| hit.item).collect()
}

/// What `grep -il` lists, in the order of the file names.
fn grep<'a>(patterns: &[&str], items: &'a [Item]) -> Vec<&'a Item> {
    let patterns: Vec<String> = patterns.iter().map(|text| text.to_lowercase()).collect();
    let mut listed = Vec::new();
    for item in items {
        let text = item.content.lossy().to_lowercase();
        if patterns.iter().any(|pattern| text.contains(pattern)) {
            listed.push(item);
        }
    }
    listed.sort_by_key(|item| &item.path);
    listed
}

fn grep_any_word<'a>(text: &str, items: &'a [Item]) -> Vec<&'a Item> {
    let words: Vec<&str> = text.split(' ').collect();
    grep(&words, items)
}

fn print_comparison(label: &str, queries: &[SampleQuery], items: &[Item]) {
    println!(
        "{label}: search {} of {}, grep -i phrase {}, grep -i any word {}",
        count_found(queries, |text| search(text, items)),
        queries.len(),
        count_found(queries, |text| grep(&[text], items)),
        count_found(queries, |text| grep_any_word(text, items)),
    );
}

#[test]
fn the_right_entry_is_in_the_top_five() {
    let items = corpus();
    let queries = queries();
    print_comparison("query", &queries.query, &items);
    print_comparison("paraphrase", &queries.paraphrase, &items);

    assert!(items.len() >= 100);
    let found = count_found(&queries.query, |text| search(text, &items));
    assert!(found * 100 >= queries.query.len() * 90, "found {found}");
}

#[test]
fn recall_is_silent_on_unrelated_prompts() {
    let items = corpus();
    let queries = queries();
    let mut noisy = Vec::new();
    for prompt in &queries.unrelated {
        if !recall::clear_matches(&prompt.text, &items, None).is_empty() {
            noisy.push(&prompt.text);
        }
    }
    let right = count_found(&queries.related, |text| {
        recall::clear_matches(text, &items, None)
    });
    println!(
        "recall: silent on {} of {}, right on {right} of {}",
        queries.unrelated.len() - noisy.len(),
        queries.unrelated.len(),
        queries.related.len()
    );

    assert!(
        noisy.len() * 100 <= queries.unrelated.len() * 5,
        "{noisy:?}"
    );
    assert!(
        right * 100 >= queries.related.len() * 70,
        "right on {right}"
    );
}

#[track_caller]
fn assert_marks(query: &str, text: &str, expected: &str) {
    let excerpt = Excerpt::of(&Query::words(query).unwrap(), &live_item(text));
    let marked: Vec<&str> = excerpt
        .matches
        .into_iter()
        .map(|range| &excerpt.text[range])
        .collect();
    assert_eq!(marked, [expected]);
}

#[test]
fn identifiers_inflections_and_unspaced_scripts_match() {
    assert_marks("retries", "set maxRetryCount", "Retry");
    assert_marks("HTTP_SERVER", "the HTTPServer class", "HTTPServer");
    assert_marks("배포", "금요일에는배포하지않는다", "배포");
    assert_marks("本番環境", "これは本番環境です", "本番環境");
}

#[test]
fn a_word_does_not_match_inside_another() {
    let items = [live_item("concatenate catalogs")];
    assert!(search("cat", &items).is_empty());
}

#[test]
fn accents_and_width_are_folded_in_the_query_and_in_the_text() {
    for spellings in [
        &["cafe", "café", "cafe\u{301}", "CAFÉ", "ｃａｆｅ"][..],
        &["Grosse", "Größe", "Gro\u{308}ße"],
        &["lodz", "Łódź"],
        &["Viet", "Việt", "Vie\u{323}\u{302}t"],
        &["οδος", "οδός"],
        &["8080", "８０８０"],
        &["file", "ﬁle"],
        &["ガイド", "ｶﾞｲﾄﾞ", "カ\u{3099}イト\u{3099}"],
        &["배포", "\u{1107}\u{1162}\u{1111}\u{1169}"],
    ] {
        for query in spellings {
            for word in spellings {
                // The words around it change their length when they are folded.
                let text = format!("{} — {word}™ née", "Ｘé ".repeat(60));
                assert_eq!(
                    search(query, &[live_item(&text)]).len(),
                    1,
                    "{query} {word}"
                );
                assert_marks(query, &text, word);
            }
        }
    }
}

#[test]
fn marks_that_make_another_word_are_kept() {
    for (query, text) in [
        ("かき", "かぎ"),
        ("かき", "かき\u{3099}"),
        ("ハン", "ﾊﾟﾝ"),
        ("바", "\u{1107}\u{1161}\u{11b8}"),
        ("мои", "мой"),
        ("мои", "мои\u{306}"),
    ] {
        assert!(search(query, &[live_item(text)]).is_empty(), "{text}");
    }
}

#[test]
fn a_regular_expression_is_not_folded() {
    let items = [live_item("café")];
    assert!(rank(&Query::regex("cafe").unwrap(), &items).hits.is_empty());
    assert_eq!(rank(&Query::regex("fé").unwrap(), &items).hits.len(), 1);
}

#[test]
fn recall_folds_too() {
    let items = [live_item("---\nname: Zürich Büro\n---\nClosed in May.")];
    assert_eq!(recall::clear_matches("zurich buro", &items, None).len(), 1);
}
