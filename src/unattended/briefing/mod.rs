//! What the model is told beside its own index, within the size that a hook may hand over.

mod budget;
mod prompt;
mod start;

pub use prompt::for_prompt;
pub use start::at_start;
