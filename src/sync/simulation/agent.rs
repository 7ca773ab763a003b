//! An agent that writes to a memory directory, and a ledger of what it did. Each fact has a token of its own.

use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

#[derive(Default)]
pub struct Ledger {
    next: u32,
    pub written: BTreeSet<String>,
    pub deleted: BTreeSet<String>,
    /// For each deleted fact, its entry.
    pub deleted_with: BTreeMap<String, String>,
    /// The entry and the machine of each edit and deletion.
    pub edits: Vec<(String, usize)>,
    pub log: Vec<String>,
    pub tick: u32,
}

pub fn tokens(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.starts_with("fact"))
        .map(str::to_owned)
        .collect()
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// An entry keeps its number through renames.
fn entry_of(name: &str) -> String {
    name.split(['-', '.']).next().unwrap().to_owned()
}

impl Ledger {
    /// A sentence with a new token, in words that no other has.
    fn fact(&mut self) -> String {
        self.next += 1;
        self.written.insert(format!("fact{}", self.next));
        format!("Some{0} thing{0} is fact{0}.", self.next)
    }

    /// Writes in place or by rename, as shells and the client do.
    fn write(&mut self, rng: &mut Rng, path: &Path, text: String) {
        let draft = if rng.bool() {
            path.with_file_name(".draft")
        } else {
            path.to_owned()
        };
        fs::write(&draft, text).unwrap();
        fs::rename(draft, path).unwrap();
    }

    pub fn act(&mut self, rng: &mut Rng, machine: usize, dir: &Path) {
        self.tick += 1;
        fs::create_dir_all(dir).unwrap();
        let (index_path, index) = (dir.join("MEMORY.md"), read(&dir.join("MEMORY.md")));
        let mut topics: Vec<String> = fs::read_dir(dir)
            .unwrap()
            .map(|file| file.unwrap().file_name().into_string().unwrap())
            .filter(|name| name.starts_with("entry"))
            .collect();
        topics.sort();
        let name = rng.choice(topics).unwrap_or_default();
        let (path, text) = (dir.join(&name), read(&dir.join(&name)));
        let without = |text: &str, part: &str| {
            text.split_inclusive('\n')
                .filter(|line| !line.contains(part))
                .collect::<String>()
        };
        let action = if name.is_empty() { 0 } else { rng.u8(..14) };
        self.log.push(format!(
            "{machine}: action {action} on {name}, next fact {}",
            self.next + 1
        ));
        if (4..11).contains(&action) {
            self.edits.push((entry_of(&name), machine));
        }
        match action {
            0..4 => {
                let (name, body) = (
                    format!("entry{}.md", self.next),
                    [self.fact(), self.fact()].join("\n\n"),
                );
                let stamp = format!("{}-01-01T00:00:00Z", 2000 + rng.u32(..50));
                self.write(
                    rng,
                    &dir.join(&name),
                    format!(
                        "---\nmetadata:\n  type: project\n  modified: {stamp}\n---\n\n{body}\n"
                    ),
                );
                let line = format!("- [Note]({name}) — {}\n", self.fact());
                self.write(
                    rng,
                    &index_path,
                    if index.is_empty() {
                        format!("# Memory\n\n{line}")
                    } else {
                        index + &line
                    },
                );
            }
            4 | 5 => {
                let fact = self.fact();
                self.write(rng, &path, format!("{text}\n{fact}\n"));
            }
            6 => {
                let hook = format!("({name}) — {} ", self.fact());
                let Some(edited) = Some(index.replace(&format!("({name}) — "), &hook))
                    .filter(|edited| *edited != index)
                else {
                    self.written.remove(&format!("fact{}", self.next));
                    return;
                };
                self.write(rng, &index_path, edited);
            }
            7 if tokens(&text).len() > 2 => {
                let token = tokens(&text).pop().unwrap();
                self.write(
                    rng,
                    &path,
                    without(&text, &format!("{token}.")).trim_end().to_owned() + "\n",
                );
                self.deleted_with.insert(token.clone(), entry_of(&name));
                self.deleted.insert(token);
            }
            8 => {
                let new = format!("{}-{}.md", entry_of(&name), self.tick);
                fs::rename(&path, dir.join(&new)).unwrap();
                self.write(
                    rng,
                    &index_path,
                    index.replace(&format!("({name})"), &format!("({new})")),
                );
            }
            9 => {
                let fact = self.fact();
                self.edits.pop();
                self.write(rng, &index_path, format!("{index}- {fact}\n"));
            }
            10 => {
                // A rewrite: other bullets, and the pointers in another order.
                let mut lines: Vec<String> = index
                    .lines()
                    .map(|line| line.replacen("- [", "* [", 1) + "\n")
                    .collect();
                let pointers = lines
                    .iter()
                    .take_while(|line| !line.starts_with('*'))
                    .count();
                rng.shuffle(&mut lines[pointers..]);
                self.edits.pop();
                self.write(rng, &index_path, lines.concat());
            }
            11 | 12 => {
                let rest = without(&index, &format!("({name})"));
                let lines = tokens(&index)
                    .into_iter()
                    .filter(|token| !tokens(&rest).contains(token));
                for token in tokens(&text).into_iter().chain(lines) {
                    self.deleted_with.insert(token.clone(), entry_of(&name));
                    self.deleted.insert(token);
                }
                self.edits
                    .push((format!("deleted {}", entry_of(&name)), machine));
                fs::remove_file(&path).unwrap();
                self.write(rng, &index_path, rest);
            }
            _ => self.write(rng, &path, text.replace("T00:", "T01:")),
        }
    }

    /// Whether one machine deleted a fact's whole entry and another edited it, which brings back all of its version.
    pub fn may_return(&self, token: &str) -> bool {
        let Some(entry) = self.deleted_with.get(token) else {
            return false;
        };
        let deleters: Vec<usize> = self
            .edits
            .iter()
            .filter(|edit| edit.0 == format!("deleted {entry}"))
            .map(|edit| edit.1)
            .collect();
        self.edits.iter().any(|(edited, machine)| {
            edited == entry && deleters.iter().any(|deleter| deleter != machine)
        })
    }
}
