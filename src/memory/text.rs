//! Comparing and naming text, in any script.

use sha2::{Digest, Sha256};
use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The text with each run of whitespace as one space.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn short_hash(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(bytes)[..4])
}

/// Lower-case words joined by `-`, short enough for a file name.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|w| !w.is_empty())
        .collect();
    let short: String = words.join("-").chars().take(40).collect();
    short.trim_end_matches('-').to_owned()
}

/// A slug that is safe in a ref name on every forge.
pub fn ascii_slug(text: &str) -> String {
    slug(&text.replace(|c: char| !c.is_ascii(), " "))
}

pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some(_) => text
            .chars()
            .take(most.saturating_sub(1))
            .chain(['…'])
            .collect(),
        None => text.to_owned(),
    }
}

pub fn count(n: usize, one: &str) -> String {
    match one.strip_suffix("ry") {
        _ if n == 1 => format!("1 {one}"),
        Some(start) => format!("{n} {start}ries"),
        None => format!("{n} {one}s"),
    }
}

/// Characters that hide text from a reader, or reorder it.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}'
            | '\u{e0000}'..='\u{e01ef}')
}

/// The line and the first character in `text` that a reviewer would not see.
/// Joiners are part of emoji and of several scripts, so they count only beside ASCII.
pub fn find_invisible(text: &str) -> Option<(usize, char)> {
    let is_joining = |at: usize, c: char| {
        let is_other_script =
            |neighbour: Option<char>| neighbour.is_some_and(|c| !c.is_ascii() && !is_invisible(c));
        matches!(c, '\u{200c}' | '\u{200d}')
            && is_other_script(text[..at].chars().next_back())
            && is_other_script(text[at..].chars().nth(1))
    };
    let (at, c) = text
        .char_indices()
        .find(|(at, c)| is_invisible(*c) && !is_joining(*at, *c))?;
    Some((text[..at].matches('\n').count() + 1, c))
}

/// Chinese, Japanese and Korean, where spaces do not mark every word.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
}

/// Calls `each` with every word and its offset. Unspaced scripts give overlapping pairs.
pub fn for_each_word<'a>(text: &'a str, mut each: impl FnMut(usize, &'a str)) {
    let mut chars = text.char_indices().peekable();
    let mut in_pair = false;
    while let Some((start, c)) = chars.next() {
        let mut end = start + c.len_utf8();
        if is_unspaced(c) {
            let next = chars.peek().filter(|(_, next)| is_unspaced(*next));
            if next.is_some() || !in_pair {
                each(
                    start,
                    &text[start..end + next.map_or(0, |(_, next)| next.len_utf8())],
                );
            }
            in_pair = next.is_some();
        } else if c.is_alphanumeric() {
            while let Some((at, c)) =
                chars.next_if(|(_, c)| c.is_alphanumeric() && !is_unspaced(*c))
            {
                end = at + c.len_utf8();
            }
            each(start, &text[start..end]);
        }
    }
}

/// The distinct words of a text, for telling how alike two texts are.
pub struct Words(Vec<u64>);

impl Words {
    pub fn of(text: &str) -> Words {
        let mut hashes = Vec::new();
        for_each_word(&text.to_lowercase(), |_, word| {
            let mut hasher = DefaultHasher::new();
            word.hash(&mut hasher);
            hashes.push(hasher.finish());
        });
        hashes.sort_unstable();
        hashes.dedup();
        Words(hashes)
    }

    fn shared(&self, other: &Words) -> f64 {
        self.0
            .iter()
            .filter(|word| other.0.binary_search(word).is_ok())
            .count() as f64
    }

    /// From 0, for no word in common, to 1.
    pub fn likeness(&self, other: &Words) -> f64 {
        2.0 * self.shared(other) / (self.0.len() + other.0.len()).max(1) as f64
    }

    /// The pairs of texts that are at least this alike. Only texts that share a rare word are compared.
    pub fn alike_pairs(texts: &[Words], least: f64) -> Vec<(usize, usize)> {
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, words) in texts.iter().enumerate() {
            words
                .0
                .iter()
                .for_each(|word| holders.entry(*word).or_default().push(at));
        }
        let pairs = |(at, words): (usize, &Words)| {
            let mut shared: Vec<&Vec<usize>> = words
                .0
                .iter()
                .map(|word| &holders[word])
                .filter(|all| all.len() > 1)
                .collect();
            shared.sort_by_key(|all| all.len());
            let near: BTreeSet<usize> = shared
                .into_iter()
                .take(8)
                .flat_map(|all| all.iter().copied().filter(|other| *other > at).take(20))
                .collect();
            near.into_iter()
                .filter(|other| words.likeness(&texts[*other]) >= least)
                .map(|other| (at, other))
                .collect::<Vec<_>>()
        };
        texts.iter().enumerate().flat_map(pairs).collect()
    }

    /// As `likeness`, but a text that only grew or shrank still scores well.
    pub fn kinship(&self, other: &Words) -> f64 {
        let (shared, a, b) = (self.shared(other), self.0.len(), other.0.len());
        let contained = if a.min(b) > 1 && shared as usize == a.min(b) {
            0.6
        } else {
            0.0
        };
        (2.0 * shared / (a + b).max(1) as f64).max(contained)
    }
}
