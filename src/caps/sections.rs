//! Moves text that is written in the index itself out to topic files, word for word.

use super::{Limits, Loaded, Measure};
use crate::memory::archive::Stamp;
use crate::memory::comment::DisagreementComment;
use crate::memory::frontmatter::Field;
use crate::memory::path::stem;
use crate::memory::text::{shorten, slug};
use crate::memory::tree::free_name;
use crate::memory::{Blob, Block, BlockKind, Document, MemoryPath, Tree, pointer};
use crate::merge::moves::MOVED_FROM;
use crate::profile::AGENT;
use std::collections::BTreeSet;
use std::ops::Range;

/// About the size of the pointer that a move leaves.
const POINTER_SIZE: usize = 160;
/// The pointers that moves leave take up at most one part in this many of the index.
const POINTER_SHARE: usize = 4;
/// How many blocks below a table's head or a list item are searched for a pointer that it holds.
const POINTER_LOOKAHEAD: usize = 8;
const LONGEST_TITLE: usize = 60;
const LONGEST_SUMMARY: usize = 120;

/// Blocks that move together.
struct IndexPassage {
    /// The positions of the whole section that they are in, with its heading.
    section: Range<usize>,
    positions: Vec<usize>,
}

/// The text of an index that could move, from the top down.
pub struct MovableText<'a> {
    index: &'a Document,
    files: &'a Tree,
    passages: Vec<IndexPassage>,
    /// Sections share a file when a pointer to each would crowd the index.
    most_pointers: usize,
}

/// A new file for text that moves.
pub struct TopicFile {
    pub path: MemoryPath,
    /// The title of its first section.
    pub title: String,
    /// Names its other sections. It is empty if there are none.
    summary: String,
    blocks: Vec<Block>,
    /// The positions in the index that the text leaves.
    vacated: BTreeSet<usize>,
}

/// An index after text has moved out of it, and the files that the text is in.
pub struct SplitIndex {
    pub index: Document,
    pub topics: Vec<TopicFile>,
}

impl TopicFile {
    fn pointer(&self) -> Block {
        let line = pointer::format(&self.title, &self.path, &self.summary);
        Block::new(BlockKind::Item, line)
    }

    /// The file's content: frontmatter like that of any note, and then the text.
    pub fn into_file(self, index_name: &str, stamp: &Stamp) -> Blob {
        let description = if self.summary.is_empty() {
            self.title
        } else {
            format!("{}; {}", self.title, self.summary)
        };
        let mut file = Document {
            blocks: self.blocks,
            ..Document::default()
        };
        file.front
            .push(&Field::new(AGENT.name_key, stem(&self.path)));
        file.front.push(&Field::new("description", &description));
        file.front.push(&nested("type", AGENT.moved_text_type));
        file.front.push(&nested(MOVED_FROM, index_name));
        file.front.push(&nested(AGENT.modified_key, &stamp.date()));
        if let Some(first) = file.blocks.first_mut() {
            first.gap = "\n".to_owned();
        }
        file.to_blob()
    }
}

fn nested(key: &str, value: &str) -> Field {
    Field {
        nested: true,
        ..Field::new(key, value)
    }
}

impl<'a> MovableText<'a> {
    /// The blocks at the `immovable` positions stay. No new file gets the name of one of `files`.
    pub fn find(
        index: &'a Document,
        immovable: &BTreeSet<usize>,
        target: Limits,
        files: &'a Tree,
    ) -> MovableText<'a> {
        let blocks = &index.blocks;
        let mut passages = Vec::new();
        let mut start = 0;
        for section_blocks in blocks.chunk_by(|_, next| next.level().is_none()) {
            let section = start..start + section_blocks.len();
            start = section.end;
            let movable = section
                .clone()
                .filter(|position| !immovable.contains(position) && can_move(blocks, *position))
                .collect();
            passages.extend(passages_of(blocks, section, movable, target));
        }
        let pointers_that_fit = target.most.lines.min(target.most.size / POINTER_SIZE);
        MovableText {
            index,
            files,
            passages,
            most_pointers: (pointers_that_fit / POINTER_SHARE).max(1),
        }
    }

    pub fn passage_count(&self) -> usize {
        self.passages.len()
    }

    /// Moves the last `count` passages to topic files, each with a pointer in the place of its text.
    pub fn move_last(&self, count: usize) -> SplitIndex {
        let topics = self.topics(count);
        let mut vacated: BTreeSet<usize> = BTreeSet::new();
        for topic in &topics {
            vacated.extend(&topic.vacated);
        }
        let mut index = self.index.clone();
        index.remove(|position, _| vacated.contains(&position));
        // From the bottom up, so that no pointer shifts the place of the next.
        for topic in topics.iter().rev() {
            let first = *topic.vacated.first().expect("a passage has blocks");
            let removed_above = vacated.range(..first).count();
            index.insert(first - removed_above, &topic.pointer());
        }
        SplitIndex { index, topics }
    }

    /// The index down to the lowest passage that would stay, and the pointers that the last `count`
    /// passages would leave.
    pub fn above_last(&self, count: usize) -> Document {
        let staying = &self.passages[..self.passages.len() - count];
        let end = match staying.last().and_then(|passage| passage.positions.last()) {
            Some(last_position) => last_position + 1,
            None => 0,
        };
        let mut above = Document {
            blocks: self.index.blocks[..end].to_vec(),
            ..Document::default()
        };
        for topic in self.topics(count) {
            above.insert(above.blocks.len(), &topic.pointer());
        }
        above
    }

    /// The topic files that the last `count` passages make.
    fn topics(&self, count: usize) -> Vec<TopicFile> {
        let moving = &self.passages[self.passages.len() - count..];
        let sections: Vec<&[IndexPassage]> =
            moving.chunk_by(|a, b| a.section == b.section).collect();
        let sections_per_file = sections.len().div_ceil(self.most_pointers).max(1);
        let mut taken_names = self.files.clone();
        let mut topics = Vec::new();
        for bundle in sections.chunks(sections_per_file) {
            let topic = self.topic(bundle, &taken_names);
            taken_names.insert(topic.path.clone(), Blob::new(""));
            topics.push(topic);
        }
        topics
    }

    /// One file for the passages of one or more sections.
    fn topic(&self, sections: &[&[IndexPassage]], taken_names: &Tree) -> TopicFile {
        let mut blocks = Vec::new();
        let mut vacated = BTreeSet::new();
        let mut titles = Vec::new();
        for passages in sections {
            let section = &passages[0].section;
            let first_block = &self.index.blocks[section.start];
            if first_block.level().is_some() {
                titles.push(shorten(&first_block.title(), LONGEST_TITLE));
                blocks.push(first_block.clone());
                if self.heading_leaves_with(passages) {
                    vacated.insert(section.start);
                }
            } else {
                titles.push("Notes".to_owned());
            }
            for position in passages.iter().flat_map(|passage| &passage.positions) {
                blocks.push(self.index.blocks[*position].clone());
                vacated.insert(*position);
            }
        }
        let title = titles.remove(0);
        TopicFile {
            path: free_name(taken_names, &file_name_for(&title)),
            title,
            summary: summary_of(&titles),
            blocks,
            vacated,
        }
    }

    /// Whether the heading of a section leaves the index when these passages of it do. The heading
    /// at the top always stays, and so does one with anything left under it.
    fn heading_leaves_with(&self, passages: &[IndexPassage]) -> bool {
        let section = &passages[0].section;
        let blocks = &self.index.blocks;
        let next_level = blocks.get(section.end).and_then(Block::level);
        let has_subsections = next_level > blocks[section.start].level();
        let moving: usize = passages.iter().map(|passage| passage.positions.len()).sum();
        section.start > 0 && !has_subsections && moving + 1 == section.len()
    }
}

/// Whether a block is text that can stand in a topic file as well as in the index.
fn can_move(blocks: &[Block], position: usize) -> bool {
    let block = &blocks[position];
    let hides_a_version =
        DisagreementComment::of(block).is_some_and(|comment| comment.hidden().is_some());
    block.link.is_none()
        && block.level().is_none()
        && !block.is_nested()
        && !hides_a_version
        && !holds_pointers(block, &blocks[position + 1..])
}

/// Whether pointers depend on a block: it is the head of their table, or they are nested in it.
fn holds_pointers(block: &Block, below: &[Block]) -> bool {
    below
        .iter()
        .take(POINTER_LOOKAHEAD)
        .take_while(|next| belongs_to(block, next))
        .any(|next| next.link.is_some())
}

fn belongs_to(block: &Block, next: &Block) -> bool {
    match block.kind {
        BlockKind::Row => matches!(next.kind, BlockKind::Row | BlockKind::Comment),
        BlockKind::Item => next.is_nested(),
        _ => false,
    }
}

/// Groups the `movable` positions of one section into passages.
fn passages_of(
    blocks: &[Block],
    section: Range<usize>,
    movable: Vec<usize>,
    target: Limits,
) -> Vec<IndexPassage> {
    let cost = measure_blocks(blocks, &movable, target);
    let takes_heading = section.start > 0 && movable.len() + 1 == section.len();
    let lines_freed = cost.lines + usize::from(takes_heading);
    // A move gains nothing unless the text takes more room than its pointer would.
    if lines_freed <= 1 && cost.size <= POINTER_SIZE {
        return Vec::new();
    }
    let is_most_of_index = cost.lines * 2 > target.most.lines || cost.size * 2 > target.most.size;
    if section.start > 0 && !is_most_of_index {
        return vec![IndexPassage {
            section,
            positions: movable,
        }];
    }
    // The top of the index, and a section that is most of it, give up only their ends.
    let mut passages = Vec::new();
    for positions in movable.chunk_by(|a, b| stay_together(&blocks[*a], &blocks[*b])) {
        passages.push(IndexPassage {
            section: section.clone(),
            positions: positions.to_vec(),
        });
    }
    passages
}

fn measure_blocks(blocks: &[Block], positions: &[usize], limits: Limits) -> Measure {
    // The line break keeps a rule at the start from being taken for frontmatter.
    let mut text = String::from("\n");
    for position in positions {
        text += &blocks[*position].gap;
        text += &blocks[*position].text;
    }
    limits.measure(&Loaded::of(&text))
}

/// A comment stays with the block below it, and a table stays whole.
fn stay_together(upper: &Block, lower: &Block) -> bool {
    match upper.kind {
        BlockKind::Comment => true,
        BlockKind::Row => lower.kind == BlockKind::Row,
        _ => false,
    }
}

fn file_name_for(title: &str) -> MemoryPath {
    let stem = slug(title);
    let name = if stem.is_empty() {
        "notes.md".to_owned()
    } else if AGENT.reserved_stems.contains(&stem.as_str()) {
        format!("{stem}-notes.md")
    } else {
        format!("{stem}.md")
    };
    MemoryPath::new(&name).expect("a slug has only letters, digits and hyphens")
}

fn summary_of(other_titles: &[String]) -> String {
    if other_titles.is_empty() {
        return String::new();
    }
    let summary = format!("also: {}", other_titles.join("; "));
    // A link in a title must not become a second link of the pointer.
    shorten(&summary, LONGEST_SUMMARY).replace("](", "] (")
}
