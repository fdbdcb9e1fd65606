//! Copies of a push as it might have come out on another day. They teach the fit what to ignore.

use std::f64::consts::PI;
use std::sync::LazyLock;

use rand::{Rng, RngExt};

use super::frame::Frame;
use crate::domain::{Curve, PerChannel, TRIAL_LEN, Trial};

/// How much something varies, as standard deviations: for a whole trial, and along it.
struct Spread {
    overall: f32,
    along: f32,
}

const TEMPO: Spread = Spread { overall: 0.06, along: 0.025 };
const GAIN: Spread = Spread { overall: 0.03, along: 0.045 };
/// In the frame's units.
const DRIFT: Spread = Spread { overall: 0.02, along: 0.035 };
/// The standard deviation of the onset, in samples.
const ONSET: f32 = 1.0;
const EXAGGERATION: f32 = 1.6;

/// Half-cosines over the trial, the slowest first. A mix of them is a smooth random curve.
static WAVES: LazyLock<[Curve; 4]> = LazyLock::new(|| {
    std::array::from_fn(|wave| std::array::from_fn(|i| (PI * ((wave + 1) * i) as f64 / TRIAL_LEN as f64).cos() as f32))
});

/// The same push, a little faster or slower, stronger or weaker, and on sensors that have drifted.
pub fn varied(trial: &Trial, frame: &Frame, rng: &mut impl Rng) -> Trial {
    let trial = frame.standard(trial);
    let (tempo, mut next) = (TEMPO.wander(rng), draw(rng, ONSET));
    let times = tempo.map(|tempo| {
        let at = next;
        next += 1.0 + tempo;
        at
    });
    let gain = PerChannel::from_fn(|_| GAIN.wander(rng));
    let drift = PerChannel::from_fn(|_| DRIFT.wander(rng));
    frame.original(&Trial::from_fn(|channel, i| {
        between(trial.curve(channel), times[i]) * (1.0 + gain[channel][i]) + drift[channel][i]
    }))
}

pub fn exaggerated(trial: &Trial, usual: &Trial) -> Trial {
    Trial::from_fn(|channel, i| {
        let (level, usual) = (trial.curve(channel)[i], usual.curve(channel)[i]);
        usual + EXAGGERATION * (level - usual)
    })
}

impl Spread {
    /// A smooth random curve about zero.
    fn wander(&self, rng: &mut impl Rng) -> Curve {
        let mut curve = [draw(rng, self.overall); TRIAL_LEN];
        for wave in &*WAVES {
            let size = draw(rng, self.along * (2.0 / WAVES.len() as f32).sqrt());
            curve.iter_mut().zip(wave).for_each(|(value, wave)| *value += size * wave);
        }
        curve
    }
}

/// A uniform draw with the given standard deviation.
fn draw(rng: &mut impl Rng, deviation: f32) -> f32 {
    deviation * 3f32.sqrt() * rng.random_range(-1.0..1.0f32)
}

/// The level at any time, held beyond the ends.
pub fn between(curve: &Curve, at: f32) -> f32 {
    let at = at.clamp(0.0, (TRIAL_LEN - 1) as f32);
    let below = (at as usize).min(TRIAL_LEN - 2);
    curve[below] + (at - below as f32) * (curve[below + 1] - curve[below])
}
