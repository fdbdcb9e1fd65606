//! Other ways to look at a single pulse of effort. Banks that see it differently make different mistakes.

use serde::{Deserialize, Serialize};

use super::augment::between;
use super::frame::{Frame, median};
use crate::domain::{Channel, Curve, TRIAL_LEN, Trial};

/// The sample to which a stretched push's centre of effort moves, so that it about fills the trial.
const CENTRE: f32 = 0.45 * TRIAL_LEN as f32;
/// Effort below this share of a push's peak is rest, and has no say in where its centre is.
const REST: f32 = 0.1;
/// A pulse rises above this share of its peak once, and falls back.
const PULSE_LEVEL: f32 = 1.0 / 3.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Clock {
    Recorded,
    /// Every push takes as long, so a quick and a slow one line up part for part.
    Stretched,
}

#[derive(Clone, Copy, Debug)]
pub enum Curves {
    Recorded,
    /// The force, shared between the two ends of the piston's travel by how near it is to each.
    ForceByTravel,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lens {
    frame: Frame,
    clock: Clock,
    /// The usual ends of the displacement, if the force is shared between them.
    travel: Option<(f32, f32)>,
}

impl Lens {
    /// With only one channel, the curves stay as they are.
    pub fn fit(clock: Clock, curves: Curves, frame: Frame, sample: &[&Trial]) -> Self {
        let sample: Vec<_> = sample.iter().map(|trial| frame.standard(trial)).collect();
        let usual = |end: fn(f32, f32) -> f32| {
            median(sample.iter().filter_map(|trial| trial.curve(Channel::Displacement).iter().copied().reduce(end)))
        };
        let is_shared = matches!(curves, Curves::ForceByTravel) && frame.live().eq(Channel::ALL);
        Self { frame, clock, travel: is_shared.then(|| (usual(f32::min), usual(f32::max))) }
    }

    pub fn show_each(&self, trials: &[&Trial]) -> Vec<Trial> {
        trials.iter().map(|trial| self.show(trial)).collect()
    }

    fn show(&self, trial: &Trial) -> Trial {
        let mut trial = self.frame.standard(trial);
        if let Clock::Stretched = self.clock {
            let pace = centre(&effort(&trial, &self.frame)) / CENTRE;
            trial = Trial::from_fn(|channel, i| between(trial.curve(channel), i as f32 * pace));
        }
        let Some((near, far)) = self.travel else { return trial };
        Trial::from_fn(|channel, i| {
            let way = (trial.curve(Channel::Displacement)[i] - near) / (far - near);
            trial.curve(Channel::Force)[i] * if channel == Channel::Force { way } else { 1.0 - way }
        })
    }
}

/// Whether most trials are one pulse from rest to rest. Of any other movement a lens hides more than it shows.
pub fn are_pulses(sample: &[&Trial], frame: &Frame) -> bool {
    let is_pulse = |trial: &Trial| {
        let is_high = effort(&frame.standard(trial), frame).map(|share| share > PULSE_LEVEL);
        is_high.chunk_by(|a, b| a == b).map(|run| run[0]).eq([false, true, false])
    };
    frame.keeps_time() && 2 * sample.iter().filter(|trial| is_pulse(trial)).count() > sample.len()
}

/// The leading channel of a trial in the frame's units, as shares of its peak.
fn effort(trial: &Trial, frame: &Frame) -> Curve {
    let levels = trial.curve(frame.live().next().unwrap_or(Channel::Force)).map(f32::abs);
    let peak = levels.into_iter().fold(f32::MIN_POSITIVE, f32::max);
    levels.map(|level| level / peak)
}

fn centre(effort: &Curve) -> f32 {
    let weights = || effort.iter().map(|share| (share - REST).max(0.0));
    let moment: f32 = weights().enumerate().map(|(i, weight)| i as f32 * weight).sum();
    moment / weights().sum::<f32>().max(f32::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;
    use crate::domain::Channels;

    /// Humps of force, each `width` samples long, against a spring.
    fn humps(width: f32, count: f32) -> Trial {
        Trial::from_fn(|_, i| (PI * (i as f32 / width).min(count)).sin().powi(2))
    }

    fn frame(trial: &Trial) -> Frame {
        Frame::fit(&[vec![trial, trial]], Channels::Both)
    }

    fn gap(a: &Curve, b: &Curve) -> f32 {
        a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    }

    #[test]
    fn a_stretched_push_is_the_same_at_any_tempo() {
        let (quick, slow) = (humps(80.0, 1.0), humps(130.0, 1.0));
        let lens = Lens::fit(Clock::Stretched, Curves::Recorded, frame(&quick), &[&quick]);
        assert!(gap(lens.show(&quick).curve(Channel::Force), lens.show(&slow).curve(Channel::Force)) < 0.01);
    }

    #[test]
    fn the_shares_of_the_force_add_up_to_it() {
        let push = humps(100.0, 1.0);
        let shown = Lens::fit(Clock::Recorded, Curves::ForceByTravel, frame(&push), &[&push]).show(&push);
        let [far, near] = Channel::ALL.map(|channel| shown.curve(channel));
        let whole = std::array::from_fn(|i| far[i] + near[i]);
        assert!(gap(&whole, frame(&push).standard(&push).curve(Channel::Force)) < 1e-5);
        assert!(near[50].abs() < 1e-5 && near[10] > far[10]);
    }

    #[test]
    fn only_one_hump_that_ends_is_a_pulse() {
        let is_pulse = |trial: Trial| are_pulses(&[&trial], &frame(&trial));
        assert!(is_pulse(humps(100.0, 1.0)));
        assert!(is_pulse(humps(100.0, 1.0).scaled(crate::domain::PerChannel::from_fn(|_| -1.0))));
        assert!(!is_pulse(humps(60.0, 3.0)));
        assert!(!is_pulse(humps(100.0, 0.5)));
    }
}
