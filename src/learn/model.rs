//! A fitted network with its thresholds, and its bytes.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::frame::Frame;
use super::guard::{Guard, Outline};
use super::network::{BATCH, Network, Opinion, to_scores};
use super::thresholds::Thresholds;
use super::{Expected, LearnError, MAX_PUSHES};
use crate::domain::{PersonId, Score, Trial};

const MAGIC: &[u8] = b"forceprint model\n";
/// Raised with any change to what is stored, or to how it is used. Version 1 is version 2 without lenses.
const VERSION: u8 = 2;
/// The most that a push can score if it is backwards or a guard refuses it. Every threshold is above this.
pub(super) const REFUSED: f32 = 0.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub(super) people: Vec<PersonId>,
    pub(super) known: Vec<Known>,
    pub(super) frame: Frame,
    pub(super) network: Network,
    pub(super) calibration: Calibration,
    pub(super) expected: Expected,
}

/// What the model holds on one person, outside the network.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Known {
    pub guard: Guard,
    pub thresholds: Thresholds,
    pub lookalike: (usize, Score),
}

impl Model {
    /// Everyone the model knows, in the order of every row of scores. A `person` is a position in it.
    pub fn people(&self) -> &[PersonId] {
        &self.people
    }

    /// A row of scores for each trial.
    pub fn score_each(&self, trials: &[Trial]) -> Vec<Vec<Score>> {
        let score = |batch: &[Trial]| -> Vec<_> {
            self.network
                .opinions(batch)
                .into_iter()
                .zip(batch)
                .map(|(opinion, push)| self.judge(push, opinion))
                .collect()
        };
        trials.par_chunks(BATCH).flat_map_iter(score).collect()
    }

    fn judge(&self, push: &Trial, Opinion { similarities: mut row, backwards }: Opinion) -> Vec<Score> {
        to_scores(&mut row, self.people.len());
        let outline = Outline::of(push, &self.frame);
        // Lowered together, the scores keep their order.
        let excess = if backwards { row.iter().copied().fold(REFUSED, f32::max) - REFUSED } else { 0.0 };
        let guarded = |(score, known): (f32, &Known)| {
            let score = score - excess;
            Score::new(if known.guard.admits(&outline) { score } else { score.min(REFUSED) })
        };
        row.into_iter().zip(&self.known).map(guarded).collect()
    }

    /// One row of scores for up to [`MAX_PUSHES`] pushes by the same person: the mean of their own rows.
    pub fn score_together(&self, pushes: &[Trial]) -> Vec<Score> {
        let rows = self.score_each(pushes);
        let total = |person: usize| rows.iter().map(|row| row[person].value()).sum::<f32>();
        (0..self.people.len()).map(|person| Score::new(total(person) / rows.len().max(1) as f32)).collect()
    }

    pub fn verify_threshold(&self, person: usize, pushes: usize) -> Score {
        self.known[person].thresholds.verify[pushes.clamp(1, MAX_PUSHES) - 1]
    }

    /// Never below [`Self::verify_threshold`]: here a stranger has a try at everyone.
    pub fn identify_threshold(&self, person: usize, pushes: usize) -> Score {
        self.known[person].thresholds.identify[pushes.clamp(1, MAX_PUSHES) - 1]
    }

    /// The chance that a push with this score is the owner's, if owner and stranger were equally likely before.
    pub fn probability(&self, score: Score) -> f32 {
        self.calibration.probability(score)
    }

    pub fn expected(&self) -> &Expected {
        &self.expected
    }

    /// The other person whom this one's pushes most resemble, and their usual score as them.
    pub fn lookalike(&self, person: usize) -> Option<(usize, Score)> {
        self.known.get(person).map(|known| known.lookalike)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_extend(self, [MAGIC, &[VERSION]].concat()).expect("every part of a model has a known length")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LearnError> {
        match bytes.strip_prefix(MAGIC) {
            Some([1..=VERSION, body @ ..]) => {
                postcard::from_bytes(body).ok().filter(Self::fits_together).ok_or(LearnError::Damaged)
            }
            Some([_, ..]) => Err(LearnError::OtherVersion),
            _ => Err(LearnError::Damaged),
        }
    }

    fn fits_together(&self) -> bool {
        let people = self.people.len();
        self.network.has_shape(people)
            && self.known.len() == people
            && self.known.iter().all(|known| known.lookalike.0 < people)
    }
}
