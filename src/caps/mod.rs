//! Measures an index as the agent does, and brings it within its caps.

mod fit;
mod measure;
mod pointers;
mod sections;
pub mod team_index;
#[cfg(test)]
mod tests;

pub use fit::{Guards, Moved, Remedy, Stuck, fit};
pub use measure::{Limits, Loaded, Measure};
pub use pointers::{dead_pointers, repeated_pointers};
