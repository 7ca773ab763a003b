use super::disagreement::{self, Choice};
use super::merge_markdown as merge;
use crate::memory::{Blob, Document, Tree};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::path::Path;

fn case(name: &str) -> [String; 4] {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures/merge")
        .join(name);
    ["base", "ours", "theirs", "expected"]
        .map(|file| std::fs::read_to_string(folder.join(format!("{file}.md"))).unwrap())
}

#[test]
fn every_fixture_merges_to_its_expected_bytes() {
    let folders: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/merge"))
        .unwrap()
        .collect();
    assert!(folders.len() > 30);
    for name in folders
        .into_iter()
        .map(|folder| folder.unwrap().file_name().into_string().unwrap())
    {
        let [base, ours, theirs, expected] = case(&name);
        assert_eq!(merge(&base, &ours, &theirs), expected, "{name}");
        assert_eq!(merge(&base, &theirs, &ours), expected, "{name}, swapped");
        for side in [ours, theirs].iter().filter(|_| expected != base) {
            assert_eq!(merge(&base, &expected, side), expected, "{name}, again");
        }
    }
}

fn settled(name: &str, choice: Choice) -> String {
    let mut files = Tree::from([("a.md".to_owned(), Blob::new(case(name)[3].clone()))]);
    let found = disagreement::in_tree(&files);
    assert_eq!(found.len(), 1);
    found[0].settle(&mut files, &choice);
    files["a.md"].lossy().into_owned()
}

#[test]
fn prose_disagreements_settle_each_way() {
    let name = "prose-one-sentence-two-words";
    assert_eq!(
        settled(name, Choice::First),
        "Always deploy to production.\n"
    );
    assert_eq!(settled(name, Choice::Second), "Never deploy to staging.\n");
    assert_eq!(
        settled(name, Choice::Both),
        "Always deploy to production.\n\nNever deploy to staging.\n"
    );
    assert_eq!(settled(name, Choice::Edited("Ask.".into())), "Ask.\n");
    let nested = settled("prose-nested-line-twice", Choice::Second);
    assert_eq!(
        nested,
        "- Ports\n  - web is on 82\n  - db is on 5432\n  - cache is on 6379\n"
    );
}

#[test]
fn hidden_versions_can_be_made_live() {
    let (name, start) = (
        "index-hook-reworded-twice",
        "# Memory\n\n- [Build](build.md) — run make\n- [Deploy](deploy.md) — ",
    );
    assert_eq!(
        settled(name, Choice::Second),
        format!("{start}ask the owner\n")
    );
    assert_eq!(
        settled(name, Choice::Both),
        format!("{start}never --> on Fridays; ask the owner\n")
    );
    let topic = settled("frontmatter-description-twice", Choice::Second);
    assert!(
        topic.contains("\ndescription: Shipping rules\n") && topic.ends_with("---\n\nAsk first.\n"),
        "{topic}"
    );
}

/// Fragments that make odd Markdown when strung together.
fn any_text() -> impl Strategy<Value = String> {
    let pieces = [
        "\n",
        "\n",
        "\r\n",
        "\r",
        "\n\n",
        "- ",
        "  - ",
        "1. ",
        "# ",
        "## ",
        "---",
        "```",
        "| a |",
        "<!--",
        "-->",
        "[t](a.md)",
        "[",
        "](",
        "word",
        "Two words. ",
        "記憶。",
        "😀",
        "\u{feff}",
        "key: v",
        "metadata:",
        "  ",
        "\t",
        "> ",
        "\\",
        "`",
        "\u{a0}",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..24)
        .prop_map(|pieces| pieces.concat())
}

/// A block that carries the token `t<n>x`, in words of its own.
fn block(kind: u8, n: usize) -> String {
    match kind % 6 {
        0 | 1 => format!("- [T{n}](f{n}.md) — hook{n} t{n}x\n"),
        2 => format!("- note{n} about{n} t{n}x\n"),
        3 => format!("\nFirst{n} part{n} t{n}x. Second{n} part{n}.\n\n"),
        4 => format!("\n## Section t{n}x\n\n"),
        _ => format!("\n```\nrun{n} t{n}x\n```\n\n"),
    }
}

type Edits = Vec<(u8, usize, u8)>;

fn edited(base: &[String], edits: &Edits, first_token: usize, rearranges: bool) -> String {
    let mut blocks = base.to_vec();
    for (n, (action, at, kind)) in (first_token..).zip(edits) {
        let at = at % (blocks.len() + 1);
        let touches_heading =
            blocks.get(at).is_some_and(|block| block.contains('#')) || kind % 6 == 4;
        match action % 5 {
            action if !rearranges && (action == 2 || touches_heading) => {}
            0 if at < blocks.len() => drop(blocks.remove(at)),
            1 if at < blocks.len() => blocks[at] = blocks[at].replacen('x', &format!("x t{n}x"), 1),
            2 if at < blocks.len() && !blocks[at].contains('#') => {
                let moved = blocks.remove(at);
                blocks.insert(*kind as usize % (blocks.len() + 1), moved);
            }
            _ => blocks.insert(at, block(*kind, n)),
        }
    }
    blocks.concat()
}

fn any_case(rearranges: bool) -> impl Strategy<Value = [String; 3]> {
    let edits = || prop::collection::vec(any::<(u8, usize, u8)>(), 0..4);
    (prop::collection::vec(any::<u8>(), 0..9), edits(), edits()).prop_map(
        move |(kinds, ours, theirs)| {
            let base: Vec<String> = kinds
                .iter()
                .enumerate()
                .map(|(n, kind)| block(*kind, n))
                .collect();
            [
                base.concat(),
                edited(&base, &ours, 100, rearranges),
                edited(&base, &theirs, 200, rearranges),
            ]
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn parse_then_print_is_the_identity(text in any_text()) {
        prop_assert_eq!(Document::parse(&text).to_string(), text);
    }

    #[test]
    fn an_unchanged_side_gives_the_other_side(base in any_text(), other in any_text()) {
        prop_assert_eq!(&merge(&base, &base, &other), &other);
        prop_assert_eq!(&merge(&base, &other, &base), &other);
    }

    #[test]
    fn swapping_sides_changes_no_byte(base in any_text(), ours in any_text(), theirs in any_text()) {
        prop_assert_eq!(merge(&base, &ours, &theirs), merge(&base, &theirs, &ours));
    }

    #[test]
    fn additions_stay_and_deletions_hold([base, ours, theirs] in any_case(true)) {
        let merged = merge(&base, &ours, &theirs);
        for token in (100..104).chain(200..204).map(|n| format!("t{n}x")) {
            prop_assert_eq!(merged.contains(&token), ours.contains(&token) || theirs.contains(&token), "{}", merged);
        }
        for line in base.lines().filter(|line| line.contains('x') && !line.contains('#')) {
            let token = line.split([' ', '.']).find(|word| word.ends_with('x')).unwrap();
            let untouched = |side: &str| side.lines().any(|own| own == line);
            if untouched(&ours) && untouched(&theirs) {
                prop_assert_eq!(merged.matches(token).count(), 1, "{}", merged);
            } else if untouched(&ours) && !theirs.contains(token) || untouched(&theirs) && !ours.contains(token) {
                prop_assert!(!merged.contains(token), "{}", merged);
            }
        }
    }

    /// Two swapped neighbours do not show which of them moved, so rearrangements are left out here.
    #[test]
    fn merging_a_result_again_changes_nothing([base, ours, theirs] in any_case(false)) {
        let merged = merge(&base, &ours, &theirs);
        prop_assert_eq!(&merge(&base, &merged, &ours), &merged);
        prop_assert_eq!(&merge(&base, &merged, &theirs), &merged);
    }
}
