//! Drawing a bank's filters to a recipe.

use std::array::from_fn;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::recipe::{Reads, Recipe};
use super::traces::{self, Edges, LANES, MARGIN, STEPS, TRACES, TRACES_PER_CHANNEL, Trace};
use super::{Filter, FilterBank, Layout, TAPS, Tap, Window};
use crate::domain::{Channel, Trial};
use crate::learn::frame::Frame;
use crate::learn::weights::param;

/// How far, in steps, a tap of a [`Reads::Shape`] filter lies from the middle.
const SHAPE_REACH: usize = 6;

/// A filter's taps, with weights for traces of unit variance.
type Kernel = [(Tap, f32); TAPS];

impl FilterBank {
    /// Draws filters, scaled and biased so that each responds to some part of the `sample` trials.
    pub fn draw(recipe: Recipe, width: usize, seed: u64, frame: Frame, sample: &[&Trial]) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        // Where a movement does not keep time with its start, when a thing happens says nothing of who did it.
        let (edges, local_share) =
            if frame.keeps_time() { (recipe.edges, recipe.local_share) } else { (Edges::Held, 0.0) };
        let sample: Vec<_> = sample.iter().map(|trial| frame.standard(trial)).collect();
        let gains = Sample::of(&sample, edges, &[0.0; TRACES]).gains();
        let squash = from_fn(|trace| if trace % TRACES_PER_CHANNEL == 0 { 0.0 } else { recipe.squash * gains[trace] });
        let sample = Sample::of(&sample, edges, &squash);
        let gains = sample.gains();

        let channels: Vec<_> =
            recipe.channels.iter().copied().filter(|&c| frame.live().any(|live| live == c)).collect();
        let mut kernels: Vec<_> =
            recipe.reads.iter().cycle().take(width).map(|reads| reads.draw(&channels, rng)).collect();
        // Neighbours that read the same traces find them in the cache.
        kernels.sort_by_key(|kernel| kernel.map(|(tap, _)| tap.trace));
        let (mut filters, mut weights, mut biases) = (Vec::new(), Vec::new(), Vec::new());
        for kernel in kernels {
            let window = match rng.random_bool(local_share) {
                true => Window { centre: rng.random_range(0..STEPS as u8), reach: recipe.local_reach },
                false => Window { centre: 0, reach: u16::MAX },
            };
            let filter = Filter { taps: kernel.map(|(tap, _)| tap), window };
            let scaled = kernel.map(|(tap, weight)| weight * gains[tap.trace]);
            biases.push(sample.output(&filter, &scaled, rng));
            weights.extend(scaled);
            filters.push(filter);
        }
        let layout = Layout { frame, edges, squash, filters };
        Self { weights: param(weights, [width, TAPS]), biases: param(biases, [width]), layout }
    }
}

impl Reads {
    fn draw(self, channels: &[Channel], rng: &mut ChaCha8Rng) -> Kernel {
        let ([a, b], [c, d]) = match self {
            Self::State => (state(channels, 1.0, rng), state(channels, 1.0, rng)),
            Self::Shape => (difference(channels, rng), difference(channels, rng)),
            Self::ShapeInState => (difference(channels, rng), state(channels, 0.2, rng)),
        };
        [a, b, c, d]
    }
}

fn state(channels: &[Channel], size: f32, rng: &mut ChaCha8Rng) -> [(Tap, f32); 2] {
    from_fn(|_| {
        let kind = if rng.random_bool(0.33) { 0 } else { rng.random_range(1..TRACES_PER_CHANNEL) };
        (Tap { trace: level(channels, rng) + kind, offset: MARGIN }, size * weight(rng))
    })
}

/// Of a channel's level or of its finest slope.
fn difference(channels: &[Channel], rng: &mut ChaCha8Rng) -> [(Tap, f32); 2] {
    let (trace, weight) = (level(channels, rng) + rng.random_range(0..2), weight(rng));
    let places = 2 * SHAPE_REACH + 1;
    let first = rng.random_range(0..places);
    let second = (first + rng.random_range(1..places)) % places;
    [(first, weight), (second, -weight)].map(|(at, weight)| (Tap { trace, offset: MARGIN - SHAPE_REACH + at }, weight))
}

/// The first trace of a random channel.
fn level(channels: &[Channel], rng: &mut ChaCha8Rng) -> usize {
    let channel = channels.get(rng.random_range(0..channels.len().max(1)));
    channel.map_or(0, |&channel| channel as usize * TRACES_PER_CHANNEL)
}

fn weight(rng: &mut ChaCha8Rng) -> f32 {
    rng.random_range(-1.0..1.0f32) + rng.random_range(-1.0..1.0f32)
}

/// The traces of some real trials.
struct Sample {
    batches: Vec<Vec<Trace>>,
    trials: usize,
}

impl Sample {
    fn of(trials: &[Trial], edges: Edges, squash: &[f32; TRACES]) -> Self {
        let batch = |trials| {
            let mut batch = traces::blank();
            traces::traces(trials, edges, squash, &mut batch);
            batch
        };
        Self { batches: trials.chunks(LANES).map(batch).collect(), trials: trials.len() }
    }

    fn at(&self, trial: usize, trace: usize, step: usize) -> f32 {
        self.batches[trial / LANES][trace][step].0[trial % LANES]
    }

    /// For each trace, one over its standard deviation, or zero if it never moves.
    fn gains(&self) -> [f32; TRACES] {
        from_fn(|trace| {
            let all = || (0..self.trials).flat_map(|i| (MARGIN..MARGIN + STEPS).map(move |at| self.at(i, trace, at)));
            let count = (self.trials * STEPS) as f32;
            let mean = all().sum::<f32>() / count;
            let variance = all().map(|value| (value - mean).powi(2)).sum::<f32>() / count;
            if variance > 1e-12 { variance.sqrt().recip() } else { 0.0 }
        })
    }

    /// The filter's output at a random place in its window.
    fn output(&self, filter: &Filter, weights: &[f32; TAPS], rng: &mut ChaCha8Rng) -> f32 {
        let (trial, step) = (rng.random_range(0..self.trials), rng.random_range(filter.window.steps()));
        filter.taps.iter().zip(weights).map(|(tap, weight)| weight * self.at(trial, tap.trace, step + tap.offset)).sum()
    }
}
