//! What a fit learns from, and the rehearsals that try it on people and trials it has not seen.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::frame::{Frame, median};
use super::roster::{Member, sits_out};
use super::{MAX_PUSHES, augment};
use crate::domain::{Channel, Trial};

/// A person with more trials than this is learned from an even choice of them.
const MAX_TRIALS: usize = 60;
/// Varied copies bring each person to about this many examples.
const EXAMPLES: usize = 60;
const MAX_COPIES: usize = 7;
/// The least and the most that a trial counts for, beside one that is as odd as most.
const WEIGHTS: (f32, f32) = (0.25, 25.0);
/// The pushes that all strangers together try, and the most strangers in one rehearsal. Every push is scored
/// against every person, so without these limits time would grow with the square of the roster.
const PROBES: usize = 2000;
const MAX_CALLERS: usize = 200;

pub struct Lesson<'a> {
    pub people: Vec<Examples<'a>>,
    /// Those with strangers, then the one with owners.
    pub rehearsals: Vec<Rehearsal>,
}

/// One person's trials. Each gives a run of examples: itself, then its varied copies.
pub struct Examples<'a> {
    frame: Frame,
    /// Those that are held out when owners are rehearsed come last.
    trials: Vec<&'a Trial>,
    kept_trials: usize,
    run: usize,
    /// The push that some copies are moved away from.
    usual: Option<Trial>,
    /// How much each trial's examples count in learning how people vary.
    weights: Vec<f32>,
}

/// A fit that lacks something, and the pushes that are tried on it.
pub struct Rehearsal {
    /// The fold whose people are left out, to call as strangers. With `None` everyone is enrolled without their
    /// held-out examples, and calls with those.
    pub absent_fold: Option<usize>,
    pub enrolled: Vec<usize>,
    pub callers: Vec<Caller>,
}

pub struct Caller {
    pub person: usize,
    pub examples: Vec<usize>,
}

impl<'a> Lesson<'a> {
    /// People sit out in turn until `folds` of them have.
    pub fn new(members: &[Member<'a>], frame: Frame, folds: usize) -> Self {
        let examples = |member: &Member<'a>| Examples::new(&member.trials().collect::<Vec<_>>(), frame).exaggerating();
        let mut people: Vec<_> = members.iter().map(examples).collect();
        weigh(&mut people);
        let tries = (PROBES / people.len()).max(MAX_PUSHES);
        let callers = |who: &[usize], from: fn(&Examples) -> usize| -> Vec<_> {
            let caller = |&person: &usize| {
                let own = &people[person];
                let unseen = (from(own)..own.count()).step_by(own.run);
                Caller { person, examples: unseen.take(tries).collect() }
            };
            who.iter().take(MAX_CALLERS).map(caller).collect()
        };
        let strangers = |fold| {
            let (absent, enrolled): (Vec<_>, _) = (0..people.len()).partition(|&person| sits_out(person, fold));
            Rehearsal { absent_fold: Some(fold), enrolled, callers: callers(&absent, |_| 0) }
        };
        let everyone: Vec<_> = (0..people.len()).collect();
        let owners = Rehearsal { absent_fold: None, callers: callers(&everyone, |own| own.kept()), enrolled: everyone };
        let rehearsals = (0..folds).map(strangers).chain([owners]).collect();
        Self { people, rehearsals }
    }
}

/// A push is refused when it is odd, so the odd trials are those to learn most from.
fn weigh(people: &mut [Examples]) {
    let oddness: Vec<_> = people.iter().map(Examples::oddness).collect();
    let common = median(oddness.iter().flatten().copied()).max(f32::MIN_POSITIVE);
    for (person, oddness) in people.iter_mut().zip(oddness) {
        for (weight, oddness) in person.weights.iter_mut().zip(oddness) {
            *weight = (oddness / common).clamp(WEIGHTS.0, WEIGHTS.1);
        }
    }
}

impl<'a> Examples<'a> {
    /// From at least one trial.
    pub fn new(all: &[&'a Trial], frame: Frame) -> Self {
        let count = all.len().min(MAX_TRIALS);
        // The third of every five, so that someone with three trials has one to hold out.
        let (held_out, kept): (Vec<_>, Vec<_>) = (0..count).partition(|&i| sits_out(i, 2));
        Self {
            frame,
            trials: kept.iter().chain(&held_out).map(|i| all[i * all.len() / count]).collect(),
            kept_trials: kept.len(),
            run: EXAMPLES.div_ceil(count).clamp(2, 1 + MAX_COPIES),
            usual: None,
            weights: vec![1.0; count],
        }
    }

    /// Half the copies then lie farther from the person's usual push than their trial does, so that the fit
    /// forgives an odd push in the ways that people really are odd. Trials that do not keep time have no usual one.
    fn exaggerating(self) -> Self {
        Self {
            usual: Trial::mean(self.trials[..self.kept_trials].iter().copied()).filter(|_| self.frame.keeps_time()),
            ..self
        }
    }

    /// Each trial's squared distance from the usual push, if there is one.
    fn oddness(&self) -> Vec<f32> {
        let Some(usual) = self.usual.as_ref().map(|usual| self.frame.standard(usual)) else { return Vec::new() };
        let distance = |trial: Trial| {
            let pairs =
                Channel::ALL.into_iter().flat_map(|channel| trial.curve(channel).iter().zip(usual.curve(channel)));
            pairs.map(|(level, usual)| (level - usual).powi(2)).sum()
        };
        self.trials.iter().map(|trial| distance(self.frame.standard(trial))).collect()
    }

    /// One for each example.
    pub fn weights(&self) -> Vec<f32> {
        self.weights.iter().flat_map(|&weight| std::iter::repeat_n(weight, self.run)).collect()
    }

    /// The examples. Each `seed` gives other copies, so that the heads do not share their luck.
    pub fn draw(&self, seed: u64) -> Vec<Trial> {
        let mut examples = Vec::new();
        for (index, &trial) in self.trials.iter().enumerate() {
            let mut rng = ChaCha8Rng::seed_from_u64(trial.digest().0 ^ seed);
            let far = self.usual.as_ref().map(|usual| augment::exaggerated(trial, usual));
            let sources = [trial, far.as_ref().unwrap_or(trial)];
            examples.push(trial.clone());
            for copy in 1..self.run {
                examples.push(augment::varied(sources[(index + copy + seed as usize) % 2], &self.frame, &mut rng));
            }
        }
        examples
    }

    pub fn count(&self) -> usize {
        self.trials.len() * self.run
    }

    /// The examples from here on are held out when owners are rehearsed.
    pub fn kept(&self) -> usize {
        self.kept_trials * self.run
    }
}

impl Rehearsal {
    /// Each push that is tried, as a person and one of their examples.
    pub fn probes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.callers.iter().flat_map(|caller| caller.examples.iter().map(|&example| (caller.person, example)))
    }
}
