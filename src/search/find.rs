//! `git mem search`: gathers what is asked for from some memories, and returns the best matches.

use super::excerpt::Excerpt;
use super::hybrid;
use super::item::{Item, ItemState, archived_items, contents_of, items_of};
use super::query::Query;
use super::rank::{Hit, rank};
use crate::caps::archive_pointer;
use crate::config::{Binding, Machine};
use crate::error::{Error, Exit, Result};
use crate::meaning::Meaning;
use crate::memory::INDEX;
use crate::sync::directory::Directory;
use crate::sync::{self, View};
use crate::{committed, disk, global, history, team};
use serde::Serialize;

/// What to look for, and where.
pub struct SearchRequest {
    pub query: Query,
    /// With [`Meaning::none`], only the words count.
    pub meaning: Meaning,
    /// Only items in these states. With none, all but the deleted ones.
    pub states: Vec<ItemState>,
    /// Deleted items too, whatever `states` says.
    pub with_deleted: bool,
    /// Only entries of these types, in any letter case. With none, any item.
    pub types: Vec<String>,
    /// At most this many results.
    pub limit: usize,
}

/// What a search found. It is also the JSON of `git mem search`.
#[derive(Default, Serialize)]
pub struct SearchReport {
    /// Best first.
    pub results: Vec<SearchResult>,
    #[serde(skip)]
    pub unsearched: Vec<UnsearchedMemory>,
}

/// One item that was found.
#[derive(Serialize)]
pub struct SearchResult {
    pub project: String,
    pub path: String,
    pub state: ItemState,
    #[serde(rename = "type")]
    pub entry_type: Option<String>,
    pub title: String,
    /// When it was archived or deleted.
    pub date: Option<String>,
    /// `date` without the time.
    #[serde(skip)]
    pub day: Option<String>,
    pub score: f64,
    /// It has no word of the query.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_meaning: bool,
    pub excerpt: Excerpt,
}

/// A memory that could not be read.
pub struct UnsearchedMemory {
    pub project: String,
    pub error: Error,
}

impl SearchReport {
    /// Fills what room is left with the best matches in committed `folders`. They are ranked apart,
    /// so that they change neither the order nor the scores of the others.
    pub fn add_committed(&mut self, folders: &[Binding], request: &SearchRequest) {
        if !request.wants_state(ItemState::Committed) {
            return;
        }
        let mut items = Vec::new();
        for folder in folders {
            match committed_items(folder) {
                Ok(gathered) => items.extend(gathered),
                Err(error) => self.unsearched.push(UnsearchedMemory {
                    project: folder.label(),
                    error,
                }),
            }
        }
        self.results.extend(best_matches(&items, request));
        self.results.truncate(request.limit);
    }

    /// As for `git grep`, it is 1 if nothing was found.
    pub fn exit(&self) -> Exit {
        if self.results.is_empty() {
            Exit::Attention
        } else {
            Exit::Done
        }
    }
}

/// Searches one memory and its layers.
pub fn in_one(
    machine: &Machine,
    binding: &Binding,
    request: &SearchRequest,
) -> Result<SearchReport> {
    let items = gather_with_global(machine, binding, &|state| request.wants_state(state))?;
    Ok(SearchReport {
        results: best_matches(&items, request),
        unsearched: Vec::new(),
    })
}

/// Has the model read what a usual search of this memory looks at.
pub fn read_ahead(machine: &Machine, binding: &Binding, meaning: &Meaning) -> Result<()> {
    let items = gather_with_global(machine, binding, &|state| state != ItemState::Deleted)?;
    meaning.read_ahead(&contents_of(&items));
    Ok(())
}

/// Searches several memories as one. One that cannot be read does not stop the others.
pub fn in_all(machine: &Machine, bindings: &[Binding], request: &SearchRequest) -> SearchReport {
    let mut items = Vec::new();
    let mut unsearched = Vec::new();
    for binding in bindings {
        match gather(machine, binding, &|state| request.wants_state(state)) {
            Ok(gathered) => items.extend(gathered),
            Err(error) => unsearched.push(UnsearchedMemory {
                project: binding.label(),
                error,
            }),
        }
    }
    SearchReport {
        results: best_matches(&items, request),
        unsearched,
    }
}

impl SearchRequest {
    fn wants_state(&self, state: ItemState) -> bool {
        if self.states.contains(&state) {
            return true;
        }
        match state {
            ItemState::Deleted => self.with_deleted,
            _ => self.states.is_empty(),
        }
    }

    fn wants_type_of(&self, item: &Item) -> bool {
        if self.types.is_empty() {
            return true;
        }
        let Some(entry_type) = item.entry_type() else {
            return false;
        };
        self.types
            .iter()
            .any(|wanted| wanted.eq_ignore_ascii_case(&entry_type))
    }
}

/// Whether the items in a state are wanted.
type Wants<'a> = &'a dyn Fn(ItemState) -> bool;

fn gather_with_global(machine: &Machine, binding: &Binding, wants: Wants) -> Result<Vec<Item>> {
    let mut items = gather(machine, binding, wants)?;
    if let Some(global) = global::shown_in(machine, binding)? {
        for mut item in gather(machine, &global, wants)? {
            item.path = global.path_for_people(&item.path);
            items.push(item);
        }
    }
    Ok(items)
}

/// The items of one memory and its team that are in a wanted state.
fn gather(machine: &Machine, binding: &Binding, wants: Wants) -> Result<Vec<Item>> {
    let stored = sync::stored_meta(machine, &binding.key)?;
    let mut items = Vec::new();
    if wants(ItemState::Archived) {
        items.extend(archived_items(&stored.meta));
    }
    if wants(ItemState::Live) {
        // Any one folder of a global memory may be behind.
        let mut files = if binding.is_global() {
            View::open(machine, binding)?.local().files.clone()
        } else {
            Directory::read(binding)?.files
        };
        stored.check_policy()?;
        if let Some(index) = files.get_mut(&stored.policy().index) {
            *index = archive_pointer::without(index);
        }
        items.extend(items_of(&files, &stored.policy().index, ItemState::Live));
    }
    if wants(ItemState::Team) {
        for team in team::followed_by(machine, binding)? {
            items.extend(team_items(&team)?);
        }
    }
    if wants(ItemState::Deleted) {
        items.extend(deleted_items(machine, binding)?);
    }

    let project = binding.label();
    for item in &mut items {
        item.project = project.clone();
    }
    Ok(items)
}

fn team_items(team: &Binding) -> Result<Vec<Item>> {
    let mut items = items_of(&Directory::read(team)?.files, INDEX, ItemState::Team);
    for item in &mut items {
        item.path = team.layer.path_of(&item.path);
    }
    Ok(items)
}

/// Their paths are from the top of the checkout.
fn committed_items(folder: &Binding) -> Result<Vec<Item>> {
    let memory = committed::read(&folder.dir)?;
    let mut items = items_of(&memory.files, &memory.policy().index, ItemState::Committed);
    for item in &mut items {
        item.project = disk::file_name(&folder.root).into_owned();
        item.path = format!("{}/{}", folder.label(), item.path);
    }
    Ok(items)
}

/// What only history holds: files that were deleted, and notes that were overwritten.
fn deleted_items(machine: &Machine, binding: &Binding) -> Result<Vec<Item>> {
    let view = View::open(machine, binding)?;
    let mut items = Vec::new();
    for lost in history::lost_texts(&view, view.local())? {
        let mut item = Item::new(&lost.path, ItemState::Deleted, lost.content);
        item.date = Some(lost.time.to_string());
        items.push(item);
    }
    Ok(items)
}

fn best_matches(items: &[Item], request: &SearchRequest) -> Vec<SearchResult> {
    ranked(&request.query, items, &request.meaning)
        .iter()
        .filter(|hit| request.wants_type_of(hit.item))
        .take(request.limit)
        .map(|hit| result_of(&request.query, hit))
        .collect()
}

/// What matches by words or by meaning, best first.
pub(super) fn ranked<'a>(query: &Query, items: &'a [Item], meaning: &Meaning) -> Vec<Hit<'a>> {
    let ranking = rank(query, items);
    match meaning.closeness(&query.text, &contents_of(items)) {
        Some(closeness) => hybrid::fuse(ranking, items, &closeness),
        None => ranking.hits,
    }
}

fn result_of(query: &Query, hit: &Hit) -> SearchResult {
    let item = hit.item;
    SearchResult {
        project: item.project.clone(),
        path: item.path.clone(),
        state: item.state,
        entry_type: item.entry_type(),
        title: item.title.clone(),
        date: item.date.clone(),
        day: item.day().map(str::to_owned),
        score: hit.score,
        by_meaning: !hit.has_a_term(),
        excerpt: Excerpt::of(query, item),
    }
}
