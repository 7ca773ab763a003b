//! Cuts a block into sentences. In a code block, each line counts as one.

use crate::memory::BlockKind;
use crate::memory::pointer::marker_len;
use crate::memory::text::squeeze;
use std::ops::Range;

/// A full stop after one of these does not end a sentence.
const ABBREVIATIONS: [&str; 11] = [
    "e.g", "i.e", "vs", "cf", "approx", "etc", "incl", "mr", "mrs", "dr", "no",
];
/// At a line break, one of these suggests that the sentence goes on.
const LINKING_WORDS: [&str; 21] = [
    "and", "as", "at", "before", "but", "by", "for", "from", "if", "in", "is", "not", "of", "on",
    "or", "than", "that", "to", "unless", "when", "with",
];
/// The stops that end a sentence if a space follows.
const STOPS: [char; 3] = ['.', '!', '?'];
/// The stops of Chinese and Japanese, which need no space after them.
const WIDE_STOPS: [char; 3] = ['。', '！', '？'];
/// What may follow a sentence's stop, as in `**Never.**`.
const CLOSING_MARKS: [char; 6] = ['*', '_', ')', '"', '\'', '”'];
/// What indents a line, or quotes it.
const MARGIN_CHARS: [char; 3] = [' ', '\t', '>'];
/// A line this wide that ends in mid-sentence was probably wrapped.
const WRAP_WIDTH: usize = 55;
/// How many signs of wrapping it takes to read two lines as one sentence.
const LEAST_WRAP_SIGNS: usize = 2;

/// A sentence, or a line of code.
pub struct Sentence<'a> {
    /// The whitespace, and any nested bullet, between it and the sentence before.
    pub lead: &'a str,
    pub text: &'a str,
    /// What it is compared by: prose without its spacing, and code as it is.
    pub key: String,
}

/// A block, cut up. `- Use pnpm. Never npm.` has the bullet `- ` and two sentences.
pub struct SplitBlock<'a> {
    /// All that stands before the first sentence.
    pub bullet: &'a str,
    pub sentences: Vec<Sentence<'a>>,
}

pub fn split(kind: BlockKind, text: &str) -> SplitBlock<'_> {
    let text = text.trim_end();
    let is_code = kind == BlockKind::Code;
    let spans = if is_code {
        code_spans(text)
    } else {
        prose_spans(text)
    };
    let bullet_end = spans.first().map_or(text.len(), |first| first.start);

    let mut sentences = Vec::new();
    let mut previous_end = None;
    for span in spans {
        let lead = match previous_end {
            Some(end) => &text[end..span.start],
            None => first_lead(kind, text),
        };
        previous_end = Some(span.end);
        let text = &text[span];
        let key = if is_code {
            text.to_owned()
        } else {
            squeeze(text)
        };
        sentences.push(Sentence { lead, text, key });
    }
    SplitBlock {
        bullet: &text[..bullet_end],
        sentences,
    }
}

/// The lead that a block's first sentence gets if the merge puts another one before it.
fn first_lead(kind: BlockKind, text: &str) -> &'static str {
    match kind {
        BlockKind::Code => "\n",
        BlockKind::Paragraph if text.contains('\n') => "\n",
        _ => " ",
    }
}

/// Where each line that is not blank stands in `text`.
fn code_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut offset = 0;
    for line in text.split('\n') {
        let length = line.trim_end().len();
        if length > 0 {
            spans.push(offset..offset + length);
        }
        offset += line.len() + 1;
    }
    spans
}

/// Where each sentence stands in `text`. A wrapped sentence spans several lines.
fn prose_spans(text: &str) -> Vec<Range<usize>> {
    let lines: Vec<&str> = text.split('\n').collect();
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut offset = 0;
    for (line, mut continues) in lines.iter().zip(continuations(&lines)) {
        for piece in cut_line(line) {
            if continues && let Some(unfinished) = spans.last_mut() {
                unfinished.end = offset + piece.end;
                continues = false;
            } else if !piece.is_empty() {
                spans.push(offset + piece.start..offset + piece.end);
            }
        }
        offset += line.len() + 1;
    }
    spans
}

/// Cuts one line, less its bullet or indent, after each sentence. It makes no cut inside
/// backticks. The last piece is what follows the last cut, and may be empty.
fn cut_line(line: &str) -> Vec<Range<usize>> {
    let indent = marker_len(line).unwrap_or(line.len() - line.trim_start().len());
    let mut pieces = Vec::new();
    let mut piece_start = indent;
    let mut word_start = indent;
    let mut in_backticks = false;
    for (offset, character) in line[indent..].char_indices() {
        let at = indent + offset;
        let after = at + character.len_utf8();
        let mut sentence_end = None;
        if character == '`' {
            in_backticks = !in_backticks;
        } else if character == ' ' {
            if ends_sentence(&line[word_start..at]) {
                sentence_end = Some(at);
            }
            word_start = after;
        } else if WIDE_STOPS.contains(&character) {
            sentence_end = Some(after);
        }
        if let Some(end) = sentence_end
            && !in_backticks
            && end > piece_start
        {
            pieces.push(piece_start..end);
            piece_start = line.len() - line[after..].trim_start().len();
        }
    }
    pieces.push(piece_start..line.trim_end().len().max(piece_start));
    pieces
}

/// Whether `text` ends as a sentence does. `Ask first.` and `(Why?)` do, and `see e.g.` does not.
fn ends_sentence(text: &str) -> bool {
    let text = text.trim_end().trim_end_matches(CLOSING_MARKS);
    let has_stop = text.ends_with(STOPS) || text.ends_with(WIDE_STOPS);
    has_stop && !ends_with_abbreviation(text)
}

fn ends_with_abbreviation(text: &str) -> bool {
    let Some(text) = text.strip_suffix('.') else {
        return false;
    };
    let last_word = match text.rsplit_once(|c: char| c.is_whitespace() || c == '(') {
        Some((_, word)) => word,
        None => text,
    };
    ABBREVIATIONS
        .iter()
        .any(|known| last_word.eq_ignore_ascii_case(known))
}

/// For each line, whether it goes on with the sentence of the line above.
///
/// Agents often write one fact on each line with no full stop, so a line break ends a sentence
/// unless there are signs of wrapping. `Deploy only` above `after a review.` is one sentence, and
/// `Uses pnpm` above `Tests in CI` is two.
fn continuations(lines: &[&str]) -> Vec<bool> {
    let mut continues = vec![false; lines.len()];
    // We go upwards, so that we know whether the lines that continue this one come to a stop.
    let mut stops_further_down = false;
    for at in (1..lines.len()).rev() {
        let above = without_margin(lines[at - 1]);
        let line = without_margin(lines[at]);
        let reaches_stop = stops_further_down || ends_sentence(line) || line.contains(". ");
        let signs = [
            reaches_stop,
            line.starts_with(char::is_lowercase),
            above.len() >= WRAP_WIDTH,
            are_linked(above, line),
            lines[at].starts_with(MARGIN_CHARS),
        ];
        let sign_count = signs.into_iter().filter(|sign| *sign).count();
        continues[at] = sign_count >= LEAST_WRAP_SIGNS && !must_stay_apart(above, line);
        stops_further_down = continues[at] && reaches_stop;
    }
    continues
}

fn without_margin(line: &str) -> &str {
    line.trim_start_matches(MARGIN_CHARS).trim_end()
}

/// Whether a comma or a linking word stands at the break between two lines.
fn are_linked(above: &str, line: &str) -> bool {
    let word_before = above.rsplit_once(' ').map_or(above, |(_, word)| word);
    let word_after = line.split_once(' ').map_or(line, |(word, _)| word);
    above.ends_with(',')
        || LINKING_WORDS.contains(&word_before)
        || LINKING_WORDS.contains(&word_after)
}

/// Whether two lines are two sentences, whatever signs of wrapping they show.
fn must_stay_apart(above: &str, line: &str) -> bool {
    let above_is_finished = ends_sentence(above) || above.ends_with(':');
    let starts_item_or_label = marker_len(line).is_some() || line.starts_with("**");
    above_is_finished || starts_item_or_label || is_structure(above) || is_structure(line)
}

/// Whether a line is blank, a table row, a heading or a fence.
fn is_structure(line: &str) -> bool {
    line.is_empty() || line.starts_with(['|', '#']) || line.starts_with("```")
}
