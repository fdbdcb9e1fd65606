//! Runs the engine against ports, clocks and the store.
//!
//! A driver feeds the engine, carries out its effects, and tells a [`Face`] only what is already on disk.
//! [`Live`] runs a driver on its own thread, fed from a port under tokio; [`run_log`] feeds one from a file; and
//! [`Replay`](replay::Replay) feeds the engine from a journal. The rest are the station's other jobs, as functions
//! of a [`Lab`].

pub mod calibrate;
mod deciding;
mod driver;
mod enrolling;
mod executor;
mod face;
pub mod hooks;
pub mod import;
mod judge;
mod lab;
mod link;
mod live;
mod log;
mod logbook;
pub mod overview;
pub mod replay;
pub mod report;
pub mod roster;
pub mod scoring;
mod sitting;
pub mod training;
pub mod transfer;

pub use driver::{EnrollRequest, Job};
pub use executor::{Hangup, on_stop_signal};
pub use face::{Ending, Face};
pub use judge::{Judge, Refusal, Ruling};
pub use lab::Lab;
pub use live::{Live, Remote};
pub use log::run_log;
