use super::*;
use crate::memory::archive::{self, Stamp};
use crate::memory::{Blob, Memory, Policy, policy};
use proptest::prelude::*;

const GUARDS: Guards = Guards {
    stays_here: &|path| path == "private.md",
    was_deleted: &|_| true,
};

fn fit_to(memory: &mut Memory, policy: &Policy) -> Result<Vec<Moved>, Stuck> {
    fit(
        memory,
        policy,
        &GUARDS,
        &Stamp {
            time: jiff::Timestamp::UNIX_EPOCH,
            machine: "desk".into(),
        },
    )
}

fn ten_lines() -> Policy {
    Policy {
        max_lines: 10,
        ..Policy::default()
    }
}

/// An index of one pointer for each `(name, type, year)`.
fn entries(list: &[(&str, &str, u16)]) -> Memory {
    let mut memory = Memory::default();
    let mut index = String::new();
    for (name, kind, year) in list {
        index += &format!("- [{name}]({name}.md) — hook\n");
        memory.files.insert(
            format!("{name}.md"),
            Blob::new(format!(
                "---\ntype: {kind}\nmodified: {year}-01-01\n---\n{name}\n"
            )),
        );
    }
    memory.files.insert("MEMORY.md".into(), Blob::new(index));
    memory
}

fn paths(moved: &[Moved]) -> Vec<&str> {
    moved.iter().map(|moved| moved.path.as_str()).collect()
}

#[test]
fn the_measure_follows_the_client() {
    let caps = Limits::caps(&Policy::default());
    for (source, lines, size) in [
        ("\u{feff}---\na: b: c\n---\n\n x\n\ny \n", 3, 4),
        ("- a\n<!-- c -->\n\n- b\n", 2, 7),
        ("- a <!-- c -->\n", 1, 14),
        ("```\n<!-- c -->\n```\n", 3, 18),
        ("a\n\n<!-- open\n", 3, 12),
        ("記😀\r\nb\r\n", 2, 6),
        ("<!-- c -->\r\na\r\nb\r\n", 2, 3),
        (" \n\n", 0, 0),
    ] {
        assert_eq!(
            caps.measure(&Loaded::of(source)),
            Measure { lines, size },
            "{source:?}"
        );
    }
    let source = format!("---\na: b\n---\n<!-- c -->\n{}", "x\n".repeat(201));
    assert_eq!(caps.first_hidden_line(&Loaded::of(&source)), Some(205));
}

#[test]
fn eviction_goes_by_type_then_age_and_spares_pins_private_and_recent_entries() {
    let mut memory = entries(&[
        ("liked", "user", 2001),
        ("pinned", "project", 2002),
        ("private", "project", 2003),
        ("recent", "project", 2004),
        ("a", "project", 2020),
        ("b", "project", 2020),
        ("c", "reference", 2010),
        ("d", "feedback", 2005),
        ("e", "project", 2021),
        ("f", "project", 2022),
        ("g", "project", 2023),
    ]);
    policy::mark_recent(&mut memory.meta, &["recent.md".into()]);
    let before = memory.files.clone();
    let moved = fit_to(
        &mut memory,
        &Policy {
            pins: ["pinned.md".into()].into(),
            ..ten_lines()
        },
    )
    .unwrap();
    assert_eq!(paths(&moved), ["a.md", "c.md"]);
    for record in archive::records(&memory.meta) {
        record.restore(&mut memory, "MEMORY.md");
    }
    assert_eq!(memory.files, before);
}

#[test]
fn pins_that_alone_exceed_a_cap_change_nothing() {
    let mut memory = Memory::default();
    memory.files.insert(
        "MEMORY.md".into(),
        Blob::new(format!("# Rules\n{}", "- rule\n".repeat(12))),
    );
    let before = memory.clone();
    assert_eq!(
        fit_to(
            &mut memory,
            &Policy {
                pinned_sections: ["Rules".into()].into(),
                ..ten_lines()
            }
        ),
        Err(Stuck::Pinned)
    );
    assert_eq!(memory, before);
}

#[test]
fn sections_past_the_target_move_and_the_top_stays() {
    let mut memory = Memory::default();
    let section = |name: &str| format!("\n## {name}\n- {name} one\n- {name} two\n- {name} three\n");
    memory.files.insert(
        "MEMORY.md".into(),
        Blob::new(format!(
            "# Notes\n{}{}",
            section("Rules"),
            section("Old: ports")
        )),
    );
    assert_eq!(
        paths(&fit_to(&mut memory, &ten_lines()).unwrap()),
        ["old-ports.md"]
    );
    assert_eq!(
        memory.files["MEMORY.md"].lossy(),
        format!(
            "# Notes\n{}- [Old: ports](old-ports.md)\n",
            section("Rules")
        )
    );
    assert!(
        memory.files["old-ports.md"]
            .lossy()
            .ends_with(&section("Old: ports"))
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn live_plus_archived_is_what_was_there(kinds in prop::collection::vec(0..9u8, 0..90), crlf: bool) {
        let mut memory = Memory::default();
        let mut line = |(n, kind): (usize, &u8)| match kind {
            0..4 => {
                memory.files.insert(format!("f{n}.md"), Blob::new(format!("body of <{n}>\n")));
                format!("- [T](f{n}.md) — hook <{n}>\n")
            }
            4 => format!("- [T](f{}.md) — again <{n}>\n", n / 2),
            5 => format!("\n## Heading <{n}>\n- first <{n}>\n"),
            6 => format!("- note <{n}> {}\n  - nested <{n}>\n", "word ".repeat(n)),
            7 => format!("\n```\ncode <{n}>\n```\n"),
            _ => format!("\nProse <{n}>.\n\n"),
        };
        let index: String = kinds.iter().enumerate().map(&mut line).collect();
        memory.files.insert("MEMORY.md".into(), Blob::new(if crlf { index.replace('\n', "\r\n") } else { index }));
        let text_of = |memory: &Memory| memory.whole().values().map(|blob| blob.lossy().into_owned()).collect::<String>();
        let (before, policy) = (text_of(&memory), Policy { max_lines: 30, max_size: 1500, ..Policy::default() });
        fit_to(&mut memory, &policy).unwrap();
        prop_assert!(Limits::caps(&policy).admit_text(&memory.files["MEMORY.md"].lossy()));
        let after = text_of(&memory);
        for line in before.lines().filter(|line| line.contains('<')) {
            let copies = after.lines().filter(|kept| *kept == line).count();
            prop_assert!(copies == 1 || (copies > 1 && line.starts_with('#')), "{} stands {} times", line, copies);
        }
    }
}
