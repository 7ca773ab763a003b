//! The sync engine. Start reading at [`steps::sync_batch`], which shows the steps in order.
//!
//! To look at a memory, open a [`View`]. To change one, call [`sync`] or [`edit`].

// What callers use.
mod between_syncs;
mod driver;
mod editor;
pub mod merged_copies;
mod options;
pub mod purge;
mod report;
pub mod rescue;
pub mod rewrite;
mod shrunk;
pub mod unsent;
mod view;

// A sync, step by step, and the pure function that decides what it does.
mod planner;
mod steps;

// One memory on this machine.
mod branch;
mod first_base;
pub mod guard;
mod later_base;
mod limits;
mod locked;
pub mod message;
mod moving;
mod old_store;
pub mod placement;
mod privacy;
pub mod private_list;
mod rebuild;
mod replica;
mod resend;
mod revivals;
pub mod usage;

// Its directory.
mod ages;
pub mod archive_folder;
mod delivery;
pub mod directory;
mod file_times;
pub mod folders;
mod followups;
mod held;
mod late_writes;
pub mod left_behind;
mod leftovers;
mod observed;
mod old_copy;
mod past_pieces;
mod snapshot;
mod staging;
mod swap;
mod walk;

// What it remembers between syncs.
mod back_off;
mod first_contact;
pub mod last_sync;
pub mod reads;
mod rest;
pub mod setbacks;
pub mod state;
pub mod twins;

mod checkpoint;
#[cfg(test)]
mod simulation;

pub use back_off::Retry;
pub use between_syncs::{held_at_rest, last_snapshot, may_have_changes, snapshot, update_state};
pub use driver::{edit, edit_with, sync, sync_one, sync_with};
pub use editor::Editor;
pub use first_contact::suspect_typo;
pub use held::{Held, Hold, link_remedy};
pub use locked::enter_store;
pub use moving::MovedHistory;
pub use options::{Options, Reach};
pub use planner::REASON_TRAILER;
pub use privacy::{make_private, release};
pub use replica::{Replica, stored_meta};
pub use report::Report;
pub use staging::discard_staged;
pub use view::View;
