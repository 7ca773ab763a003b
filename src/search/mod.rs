//! Ranked search over memory. It reads the files each time, so there is no index to keep.
//!
//! A search gathers [`Item`]s, ranks them against a [`Query`], and makes an excerpt of the best.
//! With a model, the ranking by words is fused with one by meaning.

mod excerpt;
mod find;
mod fold;
mod hybrid;
mod item;
mod query;
mod rank;
pub mod recall;
#[cfg(test)]
mod tests;

pub use find::{SearchReport, SearchRequest, SearchResult, in_all, in_one, read_ahead};
pub use item::{Item, ItemState, contents_of};
pub use query::Query;
