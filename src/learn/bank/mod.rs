//! Banks of random filters. A feature is how far one filter's output exceeds its bias, averaged over a window.

mod draw;
mod recipe;
mod traces;

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

pub use self::recipe::Recipe;
use self::traces::{Edges, LANES, Lanes, STEPS, TRACE_LEN, TRACES, Trace, fill};
use super::frame::Frame;
use super::paper::values::dispatch;
use super::weights::{self, tensor, values};
use crate::domain::Trial;

/// The places that each filter reads.
const TAPS: usize = 4;

/// A one-dimensional convolution whose kernels are zero but for a few taps, then a rectifier and a pooling.
#[derive(Module, Debug, Serialize, Deserialize)]
pub struct FilterBank {
    /// `[filters, TAPS]`
    #[serde(with = "weights")]
    weights: Param<Tensor<2>>,
    #[serde(with = "weights")]
    biases: Param<Tensor<1>>,
    #[module(skip)]
    layout: Layout,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Layout {
    frame: Frame,
    edges: Edges,
    squash: [f32; TRACES],
    filters: Vec<Filter>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Filter {
    taps: [Tap; TAPS],
    window: Window,
}

/// At step `t` a tap reads its trace at `t + offset`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Tap {
    trace: usize,
    offset: usize,
}

/// Triangular weights over the steps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Window {
    centre: u8,
    reach: u16,
}

impl Window {
    fn steps(self) -> std::ops::Range<usize> {
        let (centre, reach) = (usize::from(self.centre), usize::from(self.reach));
        centre.saturating_sub(reach).min(STEPS)..(centre + reach).min(STEPS)
    }

    #[inline(always)]
    fn weights(self) -> [f32; STEPS] {
        let slope = 1.0 / f32::from(self.reach);
        fill(|step| (1.0 - (step as u8 as f32 - f32::from(self.centre)).abs() * slope).max(0.0) / STEPS as f32)
    }
}

impl FilterBank {
    /// `[trials, filters]`
    pub fn forward(&self, trials: &[&Trial]) -> Tensor<2> {
        let (weights, biases) = (values(self.weights.val()), values(self.biases.val()));
        let Layout { frame, edges, squash, filters } = &self.layout;
        let mut features = vec![0.0; trials.len() * filters.len()];
        let mut traces = traces::blank();
        for (trials, features) in trials.chunks(LANES).zip(features.chunks_mut(LANES * filters.len())) {
            let trials: Vec<_> = trials.iter().map(|trial| frame.standard(trial)).collect();
            dispatch(
                #[inline(always)]
                || {
                    traces::traces(&trials, *edges, squash, &mut traces);
                    for (i, (filter, weights)) in filters.iter().zip(weights.as_chunks().0).enumerate() {
                        let pooled = filter.pool(&traces, *weights, biases[i]);
                        (0..trials.len()).for_each(|lane| features[lane * filters.len() + i] = pooled.0[lane]);
                    }
                },
            );
        }
        tensor(features, [trials.len(), filters.len()])
    }

    /// The number of features, or `None` if the parts do not fit together.
    pub fn width(&self) -> Option<usize> {
        let width = self.layout.filters.len();
        let mut taps = self.layout.filters.iter().flat_map(|filter| filter.taps);
        let in_range = taps.all(|tap| tap.trace < TRACES && tap.offset <= TRACE_LEN - STEPS);
        (in_range && self.weights.val().dims() == [width, TAPS] && self.biases.val().dims() == [width]).then_some(width)
    }
}

impl Filter {
    /// Convolution, rectifier and pooling in one pass that never stores the filter's output.
    #[inline(always)]
    fn pool(&self, traces: &[Trace], weights: [f32; TAPS], bias: f32) -> Lanes {
        let (steps, window) = (self.window.steps(), self.window.weights());
        let input = |tap: Tap| &traces[tap.trace][tap.offset..][steps.clone()];
        let [a, b, c, d] = [input(self.taps[0]), input(self.taps[1]), input(self.taps[2]), input(self.taps[3])];
        let mut sum = [0.0; LANES];
        for ((((a, b), c), d), share) in a.iter().zip(b).zip(c).zip(d).zip(&window[steps.clone()]) {
            sum = fill(|lane| {
                let output = (weights[0] * a.0[lane] + weights[1] * b.0[lane])
                    + (weights[2] * c.0[lane] + weights[3] * d.0[lane] - bias);
                sum[lane] + share * if output > 0.0 { output } else { 0.0 }
            });
        }
        Lanes(fill(|lane| sum[lane].sqrt()))
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::activation::relu;
    use burn::tensor::module::conv1d;
    use burn::tensor::ops::ConvOptions;

    use super::*;
    use crate::domain::Channels;
    use crate::learn::tests::pushes;

    /// The bank by burn's own convolution, with its kernels written out in full.
    fn stock(bank: &FilterBank, trial: &Trial) -> Vec<f32> {
        let Layout { frame, edges, squash, filters } = &bank.layout;
        let mut traces = traces::blank();
        traces::traces(&[frame.standard(trial)], *edges, squash, &mut traces);
        let input = tensor(traces.as_flattened().iter().map(|step| step.0[0]).collect(), [1, TRACES, TRACE_LEN]);

        let reach = TRACE_LEN - STEPS + 1;
        let mut kernels = vec![0.0; filters.len() * TRACES * reach];
        let taps = filters.iter().enumerate().flat_map(|(i, filter)| filter.taps.map(|tap| (i, tap)));
        for ((filter, tap), weight) in taps.zip(values(bank.weights.val())) {
            kernels[(filter * TRACES + tap.trace) * reach + tap.offset] += weight;
        }
        let kernels = tensor(kernels, [filters.len(), TRACES, reach]);
        let windows = filters.iter().flat_map(|filter| filter.window.weights()).collect();

        let outputs = conv1d(input, kernels, Some(-bank.biases.val()), ConvOptions::new([1], [0], [1], 1));
        values((relu(outputs) * tensor(windows, [1, filters.len(), STEPS])).sum_dim(2).sqrt())
    }

    #[test]
    fn the_fused_pass_equals_the_stock_layers() {
        let trials = pushes(0, 0, 20);
        let trials: Vec<_> = trials.iter().collect();
        let frame = Frame::fit(std::slice::from_ref(&trials), Channels::Both);
        for recipe in [Recipe::FOR_ANY_MOVEMENT, Recipe::FOR_PULSES].concat() {
            let bank = FilterBank::draw(recipe, 48, 1, frame, &trials);
            let fused = values(bank.forward(&trials));
            assert!(fused.iter().filter(|&&feature| feature > 0.01).count() > fused.len() / 2);
            for row in [0, 7, 19] {
                for (fused, stock) in fused[row * 48..].iter().zip(stock(&bank, trials[row])) {
                    assert!((fused - stock).abs() < 1e-3, "{fused} against {stock}");
                }
            }
        }
    }
}
