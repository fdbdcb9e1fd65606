//! The part of the network that turns curves into features. Everything after it is the same for every kind.

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::bank::{FilterBank, Recipe};
use super::frame::Frame;
use super::lens::Lens;
use super::paper::Network;
use super::weights::tensor;
use crate::domain::{Channels, Trial};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Extractor {
    Bank(Box<FilterBank>),
    Paper(Box<Network>),
    BankThrough(Lens, Box<FilterBank>),
}

impl Extractor {
    /// A bank of `width` random filters that suit the `sample`, which holds a few trials of each person.
    pub(super) fn draw(recipe: Recipe, width: usize, seed: u64, frame: Frame, sample: &[Vec<&Trial>]) -> Self {
        let bank =
            |frame, sample: &[Vec<&Trial>]| Box::new(FilterBank::draw(recipe, width, seed, frame, &sample.concat()));
        let Some((clock, curves)) = recipe.lens else { return Self::Bank(bank(frame, sample)) };
        let lens = Lens::fit(clock, curves, frame, &sample.concat());
        let shown: Vec<_> = sample.iter().map(|own| lens.show_each(own)).collect();
        let shown: Vec<_> = shown.iter().map(|own| own.iter().collect()).collect();
        Self::BankThrough(lens, bank(Frame::fit(&shown, Channels::Both), &shown))
    }

    /// `[trials, width]`, for a small batch. A row does not depend on the rest of its batch.
    pub(super) fn forward(&self, trials: &[&Trial]) -> Tensor<2> {
        match self {
            Self::Bank(bank) => bank.forward(trials),
            Self::BankThrough(lens, bank) => bank.forward(&lens.show_each(trials).iter().collect::<Vec<_>>()),
            Self::Paper(network) => {
                tensor(network.features(trials).concat(), [trials.len(), network.recipe().architecture.features()])
            }
        }
    }

    /// The share of an owner's usual score that one stranger in a thousand reaches, as measured on small rosters.
    pub(super) fn anchor(&self) -> f32 {
        match self {
            Self::Bank(_) | Self::BankThrough(..) => 0.62,
            Self::Paper(_) => 0.8,
        }
    }

    /// The number of features. `None` if the weights do not fit together, as may happen in a file.
    pub(super) fn width(&self) -> Option<usize> {
        match self {
            Self::Bank(bank) | Self::BankThrough(_, bank) => bank.width(),
            Self::Paper(network) => Some(network.recipe().architecture.features()),
        }
    }
}
