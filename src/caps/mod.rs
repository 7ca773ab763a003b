//! Measures an index as the client does, and brings it within its caps.

mod fit;
mod measure;
mod sections;
pub mod team_index;
#[cfg(test)]
mod tests;

pub use fit::{Guards, Moved, Remedy, Stuck, faulty_pointers, fit};
pub use measure::{Limits, Loaded, Measure};
