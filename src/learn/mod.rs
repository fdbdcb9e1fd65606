//! The shared network and its thresholds.
//!
//! A push passes through a few heads. In each, an [`Extractor`] turns curves into features and a scoring layer
//! compares them with each person's. Thresholds come from rehearsals of the fit with whole people left out.
//! `docs/recognition.md` explains the method.

mod augment;
mod bank;
mod calibration;
mod evaluate;
mod expected;
mod extractor;
mod fit;
mod frame;
mod guard;
mod lens;
mod lesson;
mod model;
mod network;
pub mod paper;
mod rehearsed;
mod resemble;
mod roster;
mod scoring;
#[cfg(test)]
mod tests;
mod thresholds;
mod weights;

use burn::tensor::Device;
use serde::{Deserialize, Serialize};

pub use evaluate::{Evaluation, Genuine, Impostor, Occasion, evaluate};
pub use expected::Expected;
pub use extractor::Extractor;
pub use fit::{fit, fit_with};
pub use model::Model;
pub use resemble::resembles;

use crate::domain::{Channels, PersonId, Trial};

/// With fewer people there is nobody to leave out and try as a stranger.
pub const MIN_PEOPLE: usize = 5;
/// The most pushes that one decision can rest on.
pub const MAX_PUSHES: usize = 5;

/// A person's kept trials, by sitting.
#[derive(Clone, Debug)]
pub struct Enrolled {
    pub id: PersonId,
    pub sessions: Vec<Vec<Trial>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitSettings {
    pub channels: Channels,
    /// The share of a stranger's attempts that may be accepted, as a fraction.
    pub false_match_rate: f64,
}

impl Default for FitSettings {
    fn default() -> Self {
        Self { channels: Channels::default(), false_match_rate: 0.001 }
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LearnError {
    #[error("recognition needs {MIN_PEOPLE} enrolled people and there are {have}: enroll {} more", MIN_PEOPLE - have)]
    TooFewPeople { have: usize },
    #[error("a false-match rate of {0} is impossible: give a fraction above 0 and below 1")]
    ImpossibleRate(f64),
    #[error("the trials hold values too large to learn from: look for a recording in the wrong units")]
    Unlearnable,
    #[error("the model was written by another version of forceprint: run `forceprint train`")]
    OtherVersion,
    #[error("the model is damaged: run `forceprint train`")]
    Damaged,
}

/// The back end that every network runs on.
pub fn device() -> Device {
    #[cfg(feature = "ndarray")]
    #[allow(deprecated)]
    return Device::ndarray();
    #[cfg(not(feature = "ndarray"))]
    Device::flex()
}
