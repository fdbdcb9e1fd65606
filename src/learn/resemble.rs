//! Whether trials added under a name could be that person's.

use super::bank::Recipe;
use super::frame::Frame;
use super::lesson::Examples;
use super::roster::by_digest;
use super::scoring::separation;
use super::{Extractor, Model};
use crate::domain::{Channels, Trial};

/// The trials of each side that are looked at.
const MAX_TRIALS: usize = 30;
const FILTERS: usize = 128;
/// The separation that another day alone may bring.
const ANOTHER_DAY: f32 = 0.6;
/// The least likeness, by a model, of one person's two long sessions.
const LEAST_LIKENESS: f32 = 0.36;
/// A young model takes some strangers for each other, so a gross separation overrules it.
const GROSS: f32 = 3.0;

/// Could `new` come from the person who made `known`? True when either is empty.
///
/// A model need not know the person: it says how people differ, and so makes the answer much surer.
pub fn resembles(known: &[Trial], new: &[Trial], channels: Channels, model: Option<&Model>) -> bool {
    if known.is_empty() || new.is_empty() {
        return true;
    }
    let [known, new] = [known, new].map(|trials| {
        let (_, mut trials) = by_digest(trials.iter().map(|trial| (trial.digest(), trial)));
        trials.truncate(MAX_TRIALS);
        trials
    });
    // The variance that chance gives the gap between two means, as a share of one trial's.
    let doubt = 1.0 / known.len() as f32 + 1.0 / new.len() as f32;
    let strangeness = || strangeness(&known, &new, channels, doubt);
    // The least likeness was measured on filter banks, and does not carry over to other features.
    match model.filter(|model| !matches!(model.network.heads[0].extractor, Extractor::Paper(_))) {
        Some(model) => {
            model.network.likeness(&known, &new) > LEAST_LIKENESS - 0.14 * doubt
                && (!model.frame.keeps_time() || strangeness() < GROSS)
        }
        None => strangeness() < 1.0,
    }
}

/// How far apart the two sets are, where 1 is as far as one person's might be.
fn strangeness(known: &[&Trial], new: &[&Trial], channels: Channels, doubt: f32) -> f32 {
    let sample = [known.to_vec()];
    let frame = Frame::fit(&sample, channels);
    let bank = Extractor::draw(Recipe::MIXED, FILTERS, 0, frame, &sample);
    let apart = |sets: [&[&Trial]; 2]| separation(&bank, &sets.map(|set| Examples::new(set, frame))).ok();
    let (one, other) = dealt(known, new);
    // A few known trials also give a poor idea of how the person varies. The factors are set by measurement.
    let leeway = 1.0 + doubt + 25.0 * doubt * doubt / known.len() as f32;
    match (apart([known, new]), apart([&one, &other])) {
        (Some(seen), Some(by_chance)) => seen / ((ANOTHER_DAY + 2.0 * by_chance) * leeway),
        _ => f32::INFINITY,
    }
}

/// The same trials in two sets of the same sizes, each with its share of both sides.
fn dealt<'a>(known: &[&'a Trial], new: &[&'a Trial]) -> (Vec<&'a Trial>, Vec<&'a Trial>) {
    let (mut one, mut other) = (known.to_vec(), new.to_vec());
    let swaps = (one.len() * other.len()).div_ceil(one.len() + other.len());
    one[..swaps].swap_with_slice(&mut other[..swaps]);
    (one, other)
}
