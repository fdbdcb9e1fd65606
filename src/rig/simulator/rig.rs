//! A piston and two sensors, one sample at a time.

use std::f64::consts::TAU;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::person::{Style, ease};
use super::{Flaw, Person, stream};
use crate::domain::{PerChannel, Sample, TRIAL_RATE_HZ};

const OFFSET: PerChannel<f64> = PerChannel { force: 0.4, displacement: 1.5 };
const NOISE: PerChannel<f64> = PerChannel { force: 0.03, displacement: 0.008 };
const HUM: PerChannel<f64> = PerChannel { force: 0.04, displacement: 0.005 };
const MAINS_HZ: f64 = 50.0;
/// How long a stuck piston sits part of the way in before the push.
const STUCK_SECONDS: f64 = 2.2;
/// The time the piston gets to come home after a release.
const RETURN_SECONDS: f64 = 0.25;

/// An endless stream of samples at 180 Hz that rests until told to push. A lost sample is a jump in time.
#[derive(Clone, Debug)]
pub struct SimulatedRig {
    /// Two streams, so that the length of a rest does not change the pushes that follow it.
    push_rng: ChaCha8Rng,
    noise_rng: ChaCha8Rng,
    person: Person,
    pushes: usize,
    tick: u64,
    travel: f64,
    damping: f64,
    push: Option<Push>,
}

#[derive(Clone, Debug)]
struct Push {
    onset: f64,
    style: Style,
    flaw: Option<Flaw>,
}

impl Push {
    fn force(&self, t: f64) -> f64 {
        match self.flaw {
            Some(Flaw::Double) => self.style.force(t) + 0.9 * self.style.force(t - self.style.duration() - 0.02),
            _ => self.style.force(t),
        }
    }

    fn duration(&self) -> f64 {
        self.style.duration() * if self.flaw == Some(Flaw::Double) { 2.1 } else { 1.0 }
    }

    /// Where the piston would come to rest under the force at `t`.
    fn travel(&self, t: f64) -> f64 {
        let free = self.force(t) / self.style.stiffness;
        if self.flaw == Some(Flaw::NotAtStart) && t < self.style.hold {
            free.max(0.4 * self.style.strength / self.style.stiffness * ease((t + STUCK_SECONDS) / 0.2))
        } else {
            free
        }
    }
}

impl SimulatedRig {
    pub fn new(person: Person, take: u64) -> Self {
        let keys = [&person.keys()[..], &[take]].concat();
        let (push_rng, noise_rng) = (stream("pushes", &keys), stream("noise", &keys));
        Self { push_rng, noise_rng, person, pushes: 0, tick: 0, travel: 0.0, damping: 0.02, push: None }
    }

    /// Hands the rig to another person, who comes rested.
    pub fn seat(&mut self, person: Person) {
        if person != self.person {
            (self.person, self.pushes) = (person, 0);
        }
    }

    /// Starts a push at the next sample, unless one is under way.
    pub fn push(&mut self, flaw: Option<Flaw>) {
        if self.is_pushing() {
            return;
        }
        let usual = self.person.next_push(self.pushes, &mut self.push_rng);
        let style = match flaw {
            Some(Flaw::Weak) => Style { strength: usual.strength * 0.2, ..usual },
            Some(Flaw::Double) => Style { rise: usual.rise.min(0.08), hold: 0.22, release: 0.14, ..usual },
            Some(Flaw::Slow) => Style { rise: 0.6, steepness: 1.6, sag: 0.0, hold: 0.85, release: 0.15, ..usual },
            Some(Flaw::Clipped) => Style { strength: usual.strength * 1.6, ..usual },
            _ => usual,
        };
        let wait = if flaw == Some(Flaw::NotAtStart) { STUCK_SECONDS } else { 0.0 };
        // People do not start on a tick of the rig's clock.
        let onset = self.time() + wait + self.push_rng.random::<f64>() / TRIAL_RATE_HZ;
        self.pushes += 1;
        self.damping = style.damping;
        self.push = Some(Push { onset, style, flaw });
    }

    /// A flaw of any kind with probability `share`, else none.
    pub fn draw_flaw(&mut self, share: f64) -> Option<Flaw> {
        (self.push_rng.random::<f64>() < share).then(|| Flaw::ALL.choose(&mut self.push_rng).copied()).flatten()
    }

    pub fn is_pushing(&self) -> bool {
        self.push.is_some()
    }

    /// The time of the next sample, in seconds.
    pub fn time(&self) -> f64 {
        self.tick as f64 / TRIAL_RATE_HZ
    }

    /// When the force of the push under way begins.
    pub(super) fn onset(&self) -> Option<f64> {
        self.push.as_ref().map(|push| push.onset)
    }

    /// The samples of the next `seconds`.
    pub fn run(&mut self, seconds: f64) -> Vec<Sample> {
        (0..(seconds * TRIAL_RATE_HZ).round() as u64).filter_map(|_| self.step()).collect()
    }

    /// Advances one tick. `None` is a sample lost on the way.
    pub fn step(&mut self) -> Option<Sample> {
        let time = self.time();
        self.tick += 1;
        self.push.take_if(|push| time - push.onset > push.duration() + RETURN_SECONDS);
        let (force, travel) = match &self.push {
            Some(push) => (push.force(time - push.onset), push.travel(time - push.onset)),
            None => (0.0, 0.0),
        };
        self.travel += (travel - self.travel) * (1.0 - (-1.0 / (self.damping * TRIAL_RATE_HZ)).exp());

        let truth = PerChannel { force, displacement: self.travel };
        let hum = (TAU * MAINS_HZ * time).sin();
        let mut read = PerChannel::from_fn(|channel| {
            let noise: f64 = self.noise_rng.sample(StandardNormal);
            truth[channel] + OFFSET[channel] + NOISE[channel] * noise + HUM[channel] * hum
        });
        if let Some(push) = &self.push {
            match push.flaw {
                Some(Flaw::Clipped) => read.force = read.force.min(0.6 * push.style.strength),
                Some(Flaw::DeadChannel) => read.displacement = OFFSET.displacement,
                Some(Flaw::LostSamples) if (0.2..0.27).contains(&(time - push.onset)) => return None,
                _ => {}
            }
        }
        Some(Sample { time, force: read.force, displacement: read.displacement })
    }
}

/// A sample as the rig sends it: `time,force,displacement` and a newline, with time in microseconds.
pub fn line(sample: &Sample) -> String {
    format!("{:.0},{:.3},{:.3}\n", sample.time * 1e6, sample.force, sample.displacement)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pushed(flaw: Option<Flaw>) -> Vec<Sample> {
        let mut rig = SimulatedRig::new(Person::new(1, 0), 1);
        rig.push(flaw);
        rig.run(4.0)
    }

    fn peak(samples: &[Sample]) -> f64 {
        samples.iter().map(|s| s.force).fold(f64::MIN, f64::max)
    }

    #[test]
    fn it_rests_until_told_to_push() {
        assert!(peak(&SimulatedRig::new(Person::new(1, 0), 1).run(5.0)) < 1.0);
        assert!(peak(&pushed(None)) > 10.0);
    }

    #[test]
    fn a_take_gives_the_same_pushes_after_any_rest() {
        let styles = |take, rest| {
            let mut rig = SimulatedRig::new(Person::new(1, 0), take);
            [(); 3].map(|()| {
                rig.run(rest);
                rig.push(None);
                rig.push.as_ref().unwrap().style
            })
        };
        assert_eq!(styles(1, 2.0), styles(1, 3.3));
        assert_ne!(styles(1, 2.0), styles(2, 2.0));
    }

    #[test]
    fn each_flaw_leaves_its_mark() {
        let good = pushed(None);
        let crossings = |samples: &[Sample]| {
            let half = peak(samples) / 2.0;
            samples.windows(2).filter(|pair| pair[0].force < half && pair[1].force >= half).count()
        };
        assert!(peak(&pushed(Some(Flaw::Weak))) < 0.3 * peak(&good));
        assert_eq!((crossings(&good), crossings(&pushed(Some(Flaw::Double)))), (1, 2));
        assert!(pushed(Some(Flaw::Slow))[36].force < 0.3 * good[36].force);
        let clipped = pushed(Some(Flaw::Clipped));
        assert!(clipped.iter().filter(|s| s.force == peak(&clipped)).count() > 20);
        let stuck = pushed(Some(Flaw::NotAtStart))[300];
        assert!(stuck.force < 1.0 && stuck.displacement > OFFSET.displacement + 1.0);
        assert!(pushed(Some(Flaw::LostSamples)).len() < good.len() - 10);
        assert!(pushed(Some(Flaw::DeadChannel))[..100].iter().all(|s| s.displacement == OFFSET.displacement));
    }
}
