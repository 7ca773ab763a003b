//! Merges a block by sentence, and never finer: mixing words would make statements that nobody wrote.

use super::align::Alignment;
use super::{three_way, weave::weave};
use crate::memory::comment::DisagreementComment;
use crate::memory::pointer::marker_len;
use crate::memory::text::squeeze;
use crate::memory::{Block, BlockKind};
use std::collections::{HashMap, HashSet};

const ABBREVIATIONS: [&str; 11] = [
    "e.g", "i.e", "vs", "cf", "approx", "etc", "incl", "mr", "mrs", "dr", "no",
];
/// At a line break, one of these shows that the sentence goes on.
const LINKING_WORDS: &str =
    "and as at before but by for from if in is not of on or than that to unless when with";
/// A line this wide that ends in mid-sentence was probably wrapped.
const WRAP_WIDTH: usize = 55;

pub enum Outcome {
    /// One block. Lines of it that are in dispute stand twice, and each pair has a note.
    Joined(String, Vec<DisagreementComment>),
    /// Two versions of the whole block.
    Split([String; 2]),
}

/// A sentence, or a line of code, with the whitespace and bullet before it.
#[derive(Clone, Copy)]
struct Sentence<'a> {
    lead: &'a str,
    text: &'a str,
}

fn ends_sentence(text: &str) -> bool {
    let text = text
        .trim_end()
        .trim_end_matches(['*', '_', ')', '"', '\'', '”']);
    let last_word = text
        .rsplit(|c: char| c.is_whitespace() || c == '(')
        .next()
        .unwrap_or_default();
    let is_short_form = |word: &str| {
        ABBREVIATIONS
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
    };
    text.ends_with(['.', '!', '?', '。', '！', '？'])
        && !last_word.strip_suffix('.').is_some_and(is_short_form)
}

/// For each line, whether it goes on with the sentence of the line above.
fn continuations(lines: &[&str]) -> Vec<bool> {
    let mut continues = vec![false; lines.len()];
    let mut reaches_full_stop = false;
    for at in (1..lines.len()).rev() {
        let [above, line] = [lines[at - 1], lines[at]]
            .map(|line| line.trim_start_matches([' ', '\t', '>']).trim_end());
        let is_structure =
            |line: &str| line.is_empty() || line.starts_with(['|', '#']) || line.starts_with("```");
        let is_apart = is_structure(above)
            || is_structure(line)
            || marker_len(line).is_some()
            || line.starts_with("**")
            || ends_sentence(above)
            || above.ends_with(':');
        reaches_full_stop = ends_sentence(line)
            || line.contains(". ")
            || (reaches_full_stop && continues.get(at + 1) == Some(&true));
        let mut at_break = [above.rsplit(' ').next(), line.split(' ').next()]
            .into_iter()
            .flatten();
        let is_linked = above.ends_with(',')
            || at_break.any(|word| LINKING_WORDS.split(' ').any(|known| known == word));
        let hangs = lines[at].starts_with([' ', '\t', '>']);
        let signs = [
            reaches_full_stop,
            line.starts_with(char::is_lowercase),
            above.len() >= WRAP_WIDTH,
            is_linked,
            hangs,
        ];
        continues[at] = !is_apart && signs.into_iter().filter(|sign| *sign).count() >= 2;
    }
    continues
}

/// The block's own bullet, and its sentences.
fn split(kind: BlockKind, text: &str) -> (&str, Vec<Sentence<'_>>) {
    let text = text.trim_end();
    let lines: Vec<&str> = text.split('\n').collect();
    let continues = if kind == BlockKind::Code {
        vec![false; lines.len()]
    } else {
        continuations(&lines)
    };
    let (mut spans, mut offset): (Vec<(usize, usize)>, _) = (Vec::new(), 0);
    for (line, continues) in lines.iter().zip(continues) {
        let indent = if kind == BlockKind::Code {
            0
        } else {
            marker_len(line).unwrap_or(line.len() - line.trim_start().len())
        };
        let (mut start, mut in_code, mut joins) = (indent, false, continues);
        let mut push = |from: usize, to: usize| match spans.last_mut() {
            Some(last) if std::mem::take(&mut joins) => last.1 = offset + to,
            _ if from < to => spans.push((offset + from, offset + to)),
            _ => {}
        };
        let mut word = indent;
        for (at, c) in line
            .char_indices()
            .filter(|(at, _)| *at >= indent && kind != BlockKind::Code)
        {
            in_code ^= c == '`';
            let after = at + c.len_utf8();
            let end = if c == ' ' { at } else { after };
            let is_stop = if c == ' ' {
                ends_sentence(&line[word..at])
            } else {
                matches!(c, '。' | '！' | '？')
            };
            if is_stop && !in_code && end > start {
                push(start, end);
                start = line.len() - line[after..].trim_start().len();
            }
            word = if c == ' ' { after } else { word };
        }
        push(start, line.trim_end().len().max(start));
        offset += line.len() + 1;
    }
    let mut end = spans.first().map_or(text.len(), |first| first.0);
    let bullet = &text[..end];
    let sentence = |(from, to): (usize, usize)| {
        let lead = &text[std::mem::replace(&mut end, to)..from];
        let first_lead =
            if kind == BlockKind::Code || lines.len() > 1 && kind == BlockKind::Paragraph {
                "\n"
            } else {
                " "
            };
        Sentence {
            lead: if from == bullet.len() {
                first_lead
            } else {
                lead
            },
            text: &text[from..to],
        }
    };
    (bullet, spans.into_iter().map(sentence).collect())
}

fn keys(kind: BlockKind, sentences: &[Sentence]) -> Vec<String> {
    sentences
        .iter()
        .map(|sentence| {
            if kind == BlockKind::Code {
                sentence.text.to_owned()
            } else {
                squeeze(sentence.text)
            }
        })
        .collect()
}

fn keys_of(block: &Block) -> Vec<String> {
    keys(block.kind, &split(block.kind, &block.text).1)
}

pub fn opening(block: &Block) -> String {
    keys_of(block).into_iter().next().unwrap_or_default()
}

pub fn one_contains_other(a: &Block, b: &Block) -> bool {
    let [a, b] = [a, b].map(|block| keys_of(block).into_iter().collect::<HashSet<_>>());
    a.is_subset(&b) || b.is_subset(&a)
}

/// A merged sentence. Its two texts differ if the sides disagree.
struct Merged<'a> {
    lead: &'a str,
    texts: [String; 2],
}

pub fn merge(kind: BlockKind, base: &str, x: &str, y: &str) -> Outcome {
    let [(old_bullet, old), (x_bullet, ours), (y_bullet, theirs)] =
        [base, x, y].map(|text| split(kind, text));
    let versions = [old, ours, theirs];
    let keys = versions.each_ref().map(|sentences| keys(kind, sentences));
    let (places, lists) = identify(&keys);
    let rank = |node: usize| (1..3).find_map(|which| Some(&keys[which][places[node][which]?]));
    let present = [1, 2].map(|which| keys[which].iter().collect::<HashSet<_>>());
    let mut merged = Vec::new();
    for node in weave(&lists[0], [&lists[1], &lists[2]], &rank) {
        let [old, ours, theirs] =
            [0, 1, 2].map(|which| places[node][which].map(|at| versions[which][at]));
        let [old_key, x_key, y_key] =
            [0, 1, 2].map(|which| places[node][which].map(|at| &keys[which][at]));
        let (lead, texts) = match (ours, theirs) {
            (Some(x), Some(y)) => {
                let agreed = three_way(old_key, x_key, y_key)
                    .or_else(|| {
                        [(x_key, y_key), (y_key, x_key)]
                            .iter()
                            .zip(&present)
                            .find(|((_, other), has)| other.is_some_and(|key| has.contains(key)))
                            .map(|(pair, _)| pair.0)
                    })
                    .map(|key| if key == x_key { x.text } else { y.text }.to_owned())
                    .or_else(|| both_added_lines(old?.text, x.text, y.text));
                let lead = three_way(old.map(|old| old.lead), Some(x.lead), Some(y.lead))
                    .flatten()
                    .unwrap_or(x.lead);
                (
                    lead,
                    agreed.map_or([x.text.to_owned(), y.text.to_owned()], |text| {
                        [text.clone(), text]
                    }),
                )
            }
            (Some(only), None) | (None, Some(only)) if x_key.or(y_key) != old_key => {
                (only.lead, [only.text; 2].map(str::to_owned))
            }
            _ => continue,
        };
        merged.push(Merged { lead, texts });
    }
    let Some(first) = merged.first_mut() else {
        return Outcome::Joined(String::new(), Vec::new());
    };
    first.lead = three_way(old_bullet, x_bullet, y_bullet).unwrap_or(x_bullet);
    write_out(kind, &merged)
}

/// Lines that were appended to an unfinished sentence are additions, though they read as part of it.
fn both_added_lines(base: &str, x: &str, y: &str) -> Option<String> {
    let [x, y] = [x, y].map(|side| {
        side.strip_prefix(base)
            .filter(|added| added.starts_with('\n'))
    });
    let shared: usize = x?
        .split('\n')
        .zip(y?.split('\n'))
        .take_while(|(a, b)| a == b)
        .map(|(line, _)| line.len() + 1)
        .sum();
    Some(format!("{base}{}{}", x?, &y?[shared - 1..]))
}

/// Each node's position in the three versions, and each version as a list of nodes.
fn identify(keys: &[Vec<String>; 3]) -> (Vec<[Option<usize>; 3]>, [Vec<usize>; 3]) {
    let mut places: Vec<_> = (0..keys[0].len())
        .map(|at| [Some(at), None, None])
        .collect();
    let mut lists = [(0..keys[0].len()).collect(), Vec::new(), Vec::new()];
    let mut added: HashMap<&String, Vec<usize>> = HashMap::new();
    for which in [1, 2] {
        let (base, side) = (&keys[0], &keys[which]);
        let mut alignment = Alignment::exact(base, side);
        for gap in alignment.gaps() {
            alignment.pair_alike(
                &gap,
                0.3,
                |b| Some(((), base[b].as_str())),
                |s| Some(((), side[s].as_str())),
            );
        }
        for gap in alignment.gaps() {
            gap.base
                .iter()
                .zip(&gap.side)
                .for_each(|(b, s)| alignment.pair(*b, *s));
        }
        for (at, origin) in alignment.origin.into_iter().enumerate() {
            let twin = || added.get_mut(&side[at]).filter(|_| which == 2)?.pop();
            let node = origin.or_else(twin).unwrap_or_else(|| {
                places.push([None; 3]);
                if which == 1 {
                    added
                        .entry(&side[at])
                        .or_default()
                        .insert(0, places.len() - 1);
                }
                places.len() - 1
            });
            places[node][which] = Some(at);
            lists[which].push(node);
        }
    }
    (places, lists)
}

fn write_out(kind: BlockKind, merged: &[Merged]) -> Outcome {
    let versions = |sentences: &[Merged]| {
        [0, 1].map(|which| {
            sentences
                .iter()
                .flat_map(|sentence| [sentence.lead, &sentence.texts[which]])
                .collect::<String>()
        })
    };
    let lines: Vec<_> = merged
        .chunk_by(|_, next| !next.lead.contains('\n'))
        .map(versions)
        .collect();
    if lines[0][0] != lines[0][1] && lines.len() == 1
        || kind == BlockKind::Code && lines.iter().any(|[a, b]| a != b)
    {
        return Outcome::Split(versions(merged).map(|text| text + "\n"));
    }
    let (mut text, mut notes) = (String::new(), Vec::new());
    for [a, b] in lines {
        text.push_str(&a);
        if a != b {
            text.extend([
                if b.contains('\n') && b.starts_with(char::is_whitespace) {
                    ""
                } else {
                    "\n"
                },
                &b,
            ]);
            notes.push(DisagreementComment::prose(&a, &b));
        }
    }
    Outcome::Joined(text + "\n", notes)
}
