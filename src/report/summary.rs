//! The report's figures as plain data, for the page, the console and `--json`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::axis::deviate;
use crate::learn::{Evaluation, Genuine, Occasion};
use crate::metrics::{DetPoint, Estimate, Evidence, Tally, cmc};

const WORST_RANK: usize = 20;
const CONFUSED_PAIRS: usize = 10;
/// Neighbouring points of a DET curve differ by at least this, in normal deviates.
const DET_RESOLUTION: f64 = 0.015;

/// Every rate is a fraction, for one push. A `person` or `claim` is a position in [`Evaluation::people`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub people: usize,
    pub impostor_comparisons: usize,
    /// Strangers accepted at the thresholds in force.
    pub false_match: Option<Estimate>,
    /// Same-session first. Later sessions appear if anyone has a second one.
    pub occasions: Vec<Errors>,
    #[serde(skip)]
    pub by_person: Vec<PersonErrors>,
    #[serde(skip)]
    pub confused: Vec<Confusion>,
}

/// The errors on owners' pushes of one occasion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Errors {
    pub occasion: Occasion,
    pub people: usize,
    pub pushes: usize,
    /// Owners refused at the thresholds in force.
    pub false_non_match: Estimate,
    pub eer: Estimate,
    pub fnmr_at_fmr_1_percent: Estimate,
    pub fnmr_at_fmr_tenth_percent: Estimate,
    pub rank1_error: Estimate,
    /// By rising threshold, thinned to a few hundred points.
    pub det: Vec<DetPoint>,
    /// Entry `i` is the share of pushes whose owner ranked `i + 1` or better.
    #[serde(skip)]
    pub cmc: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PersonErrors {
    pub refused_same: Tally,
    pub refused_later: Tally,
    /// Strangers accepted as this person.
    pub imitated: Tally,
    /// This person accepted as someone else.
    pub imitating: Tally,
}

impl PersonErrors {
    /// On either occasion.
    pub fn refused(&self) -> Tally {
        let (same, later) = (self.refused_same, self.refused_later);
        Tally { errors: same.errors + later.errors, attempts: same.attempts + later.attempts }
    }

    pub(super) fn tallies(&self) -> [Tally; 4] {
        [self.refused_same, self.refused_later, self.imitated, self.imitating]
    }
}

/// How one person's pushes fare under another's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confusion {
    pub person: usize,
    pub claim: usize,
    pub accepted: Tally,
    /// The mean of the score less the threshold.
    pub margin: f64,
}

impl Summary {
    pub fn of(evaluation: &Evaluation) -> Self {
        let people = evaluation.people.len();
        let mut by_person = vec![PersonErrors::default(); people];
        for push in &evaluation.genuine {
            let own = &mut by_person[push.person];
            let tally = if push.occasion == Occasion::Same { &mut own.refused_same } else { &mut own.refused_later };
            tally.count(!push.score.reaches(push.threshold));
        }
        let mut pairs: HashMap<_, (Tally, f64)> = HashMap::new();
        for push in &evaluation.impostor {
            let accepted = push.score.reaches(push.threshold);
            by_person[push.claim].imitated.count(accepted);
            by_person[push.person].imitating.count(accepted);
            let (tally, margins) = pairs.entry((push.person, push.claim)).or_default();
            tally.count(accepted);
            *margins += f64::from(push.score.value() - push.threshold.value());
        }
        let occasions = [Occasion::Same, Occasion::Later].into_iter();
        Self {
            people,
            impostor_comparisons: evaluation.impostor.len(),
            false_match: false_match(people, &pairs),
            occasions: occasions.filter_map(|occasion| Errors::of(evaluation, occasion)).collect(),
            by_person,
            confused: most_confused(pairs),
        }
    }
}

/// A false match involves two people, so a resample counts it by how often each of them was drawn.
fn false_match(people: usize, pairs: &HashMap<(usize, usize), (Tally, f64)>) -> Option<Estimate> {
    // One person's tries at one name mostly succeed or fail together, so the pairs are the evidence.
    Estimate::resampling(people, Evidence { people, attempts: pairs.len() }, |draws| {
        let (errors, attempts) = pairs.iter().fold((0.0, 0.0), |(errors, attempts), (&(person, claim), (tally, _))| {
            let weight = draws[person] * draws[claim];
            (errors + weight * tally.errors as f64, attempts + weight * tally.attempts as f64)
        });
        (attempts > 0.0).then(|| errors / attempts)
    })
}

fn most_confused(pairs: HashMap<(usize, usize), (Tally, f64)>) -> Vec<Confusion> {
    let mut confused: Vec<_> = (pairs.into_iter())
        .map(|((person, claim), (accepted, sum))| Confusion {
            person,
            claim,
            accepted,
            margin: sum / accepted.attempts as f64,
        })
        .collect();
    let order = |c: &Confusion| (share(c.accepted), c.margin, c.person, c.claim);
    confused.sort_by(|a, b| order(b).partial_cmp(&order(a)).unwrap_or(std::cmp::Ordering::Equal));
    confused.truncate(CONFUSED_PAIRS);
    confused
}

/// Zero without attempts.
pub(super) fn share(tally: Tally) -> f64 {
    tally.errors as f64 / tally.attempts.max(1) as f64
}

impl Errors {
    fn of(evaluation: &Evaluation, occasion: Occasion) -> Option<Self> {
        let comparisons = evaluation.comparisons(occasion)?;
        let pushes: Vec<_> = evaluation.genuine.iter().filter(|push| push.occasion == occasion).collect();
        let tallies = |is_error: fn(&Genuine) -> bool| {
            let mut tallies = vec![Tally::default(); evaluation.people.len()];
            pushes.iter().for_each(|push| tallies[push.person].count(is_error(push)));
            tallies
        };
        let refused = tallies(|push| !push.score.reaches(push.threshold));
        let ranks: Vec<_> = pushes.iter().map(|push| push.rank).collect();
        Some(Self {
            occasion,
            people: refused.iter().filter(|tally| tally.attempts > 0).count(),
            pushes: pushes.len(),
            false_non_match: Estimate::of_rate(&refused)?,
            eer: comparisons.eer(),
            fnmr_at_fmr_1_percent: comparisons.fnmr_at_fmr(0.01),
            fnmr_at_fmr_tenth_percent: comparisons.fnmr_at_fmr(0.001),
            rank1_error: Estimate::of_rate(&tallies(|push| push.rank > 1))?,
            det: thinned(comparisons.det()),
            cmc: cmc(&ranks, (evaluation.people.len() * 4).div_ceil(5).min(WORST_RANK)),
        })
    }
}

fn thinned(mut points: Vec<DetPoint>) -> Vec<DetPoint> {
    let last = points.last().copied();
    let near = |a, b| (deviate(a) - deviate(b)).abs() < DET_RESOLUTION;
    points.dedup_by(|next, kept| near(next.fmr, kept.fmr) && near(next.fnmr, kept.fnmr));
    points.extend(last.filter(|last| Some(last) != points.last()));
    points
}
