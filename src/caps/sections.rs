//! Moves inline text out of an index into topic files, word for word.

use super::{Limits, Loaded};
use crate::memory::archive::Stamp;
use crate::memory::comment::DisagreementComment;
use crate::memory::frontmatter::Field;
use crate::memory::text::{shorten, slug};
use crate::memory::tree::free_name;
use crate::memory::{Blob, Block, BlockKind, Document, Tree, pointer};
use crate::merge::moves::MOVED_FROM;
use std::collections::BTreeSet;
use std::ops::Range;

/// About the size of the pointer that a move leaves.
const POINTER_SIZE: usize = 160;

/// Blocks that move together, and the section that they are in.
struct Piece {
    section: Range<usize>,
    blocks: Vec<usize>,
}

/// The inline text that could move, from the top down.
pub struct Candidates<'a> {
    index: &'a Document,
    files: &'a Tree,
    pieces: Vec<Piece>,
    /// Sections share a file when a pointer to each would crowd the index.
    most_pointers: usize,
}

pub struct Topic {
    pub path: String,
    pub title: String,
    hook: String,
    blocks: Vec<Block>,
}

pub struct Outcome {
    pub index: Document,
    pub topics: Vec<Topic>,
}

impl Topic {
    fn pointer(&self) -> Block {
        Block::new(
            BlockKind::Item,
            pointer::format(&self.title, &self.path, &self.hook),
        )
    }

    pub fn into_file(mut self, index_name: &str, stamp: &Stamp) -> Blob {
        let mut file = Document::default();
        file.front
            .push(&Field::new("name", crate::memory::tree::stem(&self.path)));
        let description = if self.hook.is_empty() {
            self.title
        } else {
            format!("{}; {}", self.title, self.hook)
        };
        file.front.push(&Field::new("description", &description));
        for (key, value) in [
            ("type", "project"),
            (MOVED_FROM, index_name),
            ("modified", &stamp.date()),
        ] {
            file.front.push(&Field {
                nested: true,
                ..Field::new(key, value)
            });
        }
        self.blocks
            .first_mut()
            .into_iter()
            .for_each(|first| first.gap = "\n".to_owned());
        Document {
            blocks: self.blocks,
            ..file
        }
        .to_blob()
    }
}

/// Whether a block holds pointers together: a table's head, or the item that they are nested in.
fn frames_pointers(blocks: &[Block], position: usize) -> bool {
    let block = &blocks[position];
    let belongs = |next: &&Block| match block.kind {
        BlockKind::Row => matches!(next.kind, BlockKind::Row | BlockKind::Comment),
        _ => block.kind == BlockKind::Item && next.is_nested(),
    };
    block.is_nested()
        || blocks[position + 1..]
            .iter()
            .take(8)
            .take_while(belongs)
            .any(|next| next.link.is_some())
}

impl<'a> Candidates<'a> {
    pub fn find(
        index: &'a Document,
        fixed: &[bool],
        target: Limits,
        files: &'a Tree,
    ) -> Candidates<'a> {
        let blocks = &index.blocks;
        let can_move = |position: &usize| {
            let block = &blocks[*position];
            let hides_a_version =
                DisagreementComment::of(block).is_some_and(|note| note.hidden().is_some());
            !fixed[*position]
                && block.link.is_none()
                && block.level().is_none()
                && !hides_a_version
                && !frames_pointers(blocks, *position)
        };
        let (mut pieces, mut start) = (Vec::new(), 0);
        for section in blocks.chunk_by(|_, next| next.level().is_none()) {
            let section = start..start + section.len();
            start = section.end;
            let movable: Vec<usize> = section.clone().filter(can_move).collect();
            let text: String = movable
                .iter()
                .flat_map(|position| [blocks[*position].gap.as_str(), &blocks[*position].text])
                .collect();
            let cost = target.measure(&Loaded::of(&format!("\n{text}")));
            let takes_heading = section.start > 0 && movable.len() + 1 == section.len();
            if cost.lines + usize::from(takes_heading) < 2 && cost.size <= POINTER_SIZE {
                continue;
            }
            // The top of the file, and a section that is most of it, give up only their ends.
            if section.start == 0
                || cost.lines * 2 > target.most.lines
                || cost.size * 2 > target.most.size
            {
                let stays_together = |a: &usize, b: &usize| {
                    blocks[*a].kind == BlockKind::Comment
                        || (blocks[*a].kind == BlockKind::Row && blocks[*b].kind == BlockKind::Row)
                };
                pieces.extend(movable.chunk_by(stays_together).map(|blocks| Piece {
                    section: section.clone(),
                    blocks: blocks.to_vec(),
                }));
            } else {
                pieces.push(Piece {
                    section,
                    blocks: movable,
                });
            }
        }
        let most_pointers = (target.most.lines / 4)
            .min(target.most.size / (4 * POINTER_SIZE))
            .max(1);
        Candidates {
            index,
            files,
            pieces,
            most_pointers,
        }
    }

    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    /// The topic files that the last `count` pieces make, each with the positions that it empties.
    fn topics(&self, count: usize) -> Vec<(Topic, BTreeSet<usize>)> {
        let blocks = &self.index.blocks;
        let sections: Vec<&[Piece]> = self.pieces[self.pieces.len() - count..]
            .chunk_by(|a, b| a.section == b.section)
            .collect();
        let mut taken = self.files.clone();
        let topic = |bundle: &[&[Piece]]| {
            let (mut text, mut emptied, mut titles) = (Vec::new(), BTreeSet::new(), Vec::new());
            for pieces in bundle {
                let (section, moving) = (
                    &pieces[0].section,
                    pieces.iter().flat_map(|piece| piece.blocks.iter().copied()),
                );
                let heading = Some(&blocks[section.start]).filter(|block| block.level().is_some());
                let has_subsections =
                    blocks.get(section.end).and_then(Block::level) > blocks[section.start].level();
                if heading.is_some()
                    && section.start > 0
                    && !has_subsections
                    && moving.clone().count() + 1 == section.len()
                {
                    emptied.insert(section.start);
                }
                titles.push(heading.map_or_else(
                    || "Notes".to_owned(),
                    |heading| shorten(&heading.title(), 60),
                ));
                text.extend(
                    heading
                        .cloned()
                        .into_iter()
                        .chain(moving.clone().map(|position| blocks[position].clone())),
                );
                emptied.extend(moving);
            }
            let title = titles.remove(0);
            let name = Some(slug(&title))
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| "notes".to_owned());
            let is_reserved = ["memory", "claude", "agents"].contains(&name.as_str());
            let path = free_name(
                &taken,
                &format!("{name}{}.md", if is_reserved { "-notes" } else { "" }),
            );
            taken.insert(path.clone(), Blob::new(""));
            let hook = if titles.is_empty() {
                String::new()
            } else {
                shorten(&format!("also: {}", titles.join("; ")), 120)
            };
            (
                Topic {
                    path,
                    title,
                    hook: hook.replace("](", "] ("),
                    blocks: text,
                },
                emptied,
            )
        };
        sections
            .chunks(sections.len().div_ceil(self.most_pointers).max(1))
            .map(topic)
            .collect()
    }

    pub fn move_last(&self, count: usize) -> Outcome {
        let (mut index, topics) = (self.index.clone(), self.topics(count));
        let emptied: BTreeSet<usize> = topics
            .iter()
            .flat_map(|(_, emptied)| emptied)
            .copied()
            .collect();
        index.remove(|position, _| emptied.contains(&position));
        for (topic, own) in topics.iter().rev() {
            let first = own.first().copied().unwrap_or_default();
            index.insert(first - emptied.range(..first).count(), &topic.pointer());
        }
        Outcome {
            index,
            topics: topics.into_iter().map(|(topic, _)| topic).collect(),
        }
    }

    /// The index down to the lowest piece that would stay, and the pointers that the others would leave.
    pub fn above_last(&self, count: usize) -> Document {
        let staying = self.pieces[..self.pieces.len() - count]
            .last()
            .and_then(|piece| piece.blocks.last());
        let mut above = Document {
            blocks: self.index.blocks[..staying.map_or(0, |last| last + 1)].to_vec(),
            ..Document::default()
        };
        self.topics(count)
            .iter()
            .for_each(|(topic, _)| above.insert(above.blocks.len(), &topic.pointer()));
        above
    }
}
