//! Recordings in files: trials files, and continuous recordings of one person.
//!
//! Both are read as a stream, so a pipe will do and memory does not grow with the file.

mod continuous;
mod error;
mod layout;
mod numbers;
mod table;
mod trials;
mod trials_header;
mod write;

#[cfg(test)]
mod tests;

pub use continuous::read_continuous;
pub use error::{Problem, RecordingError};
pub use layout::{ColumnRef, Layout};
pub use table::{open_text, text_of};
pub use trials::{TrialKey, read_trials};
pub use write::write_trials;
