//! Verification errors over every possible threshold.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Estimate, Evidence};
use crate::domain::Score;

/// One push scored against one claim. People are numbered from 0; it is genuine when the two are the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    pub person: usize,
    pub claim: usize,
    pub score: Score,
}

impl Comparison {
    pub fn is_genuine(&self) -> bool {
        self.person == self.claim
    }
}

/// The error rates when scores at or above `threshold` are accepted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DetPoint {
    pub threshold: Score,
    pub fmr: f64,
    pub fnmr: f64,
}

/// Genuine and impostor comparisons, at least one of each.
#[derive(Clone, Debug)]
pub struct Comparisons {
    by_score: Vec<Comparison>,
    people: usize,
    genuine: Evidence,
}

impl Comparisons {
    /// `None` unless there are both genuine and impostor comparisons.
    pub fn new(comparisons: impl IntoIterator<Item = Comparison>) -> Option<Self> {
        let mut by_score: Vec<_> = comparisons.into_iter().collect();
        by_score.par_sort_by(|a, b| a.score.value().total_cmp(&b.score.value()));
        let people = by_score.iter().map(|c| c.person.max(c.claim)).max()? + 1;
        let owners = || by_score.iter().filter(|c| c.is_genuine()).map(|c| c.person);
        let genuine = Evidence { people: owners().collect::<BTreeSet<_>>().len(), attempts: owners().count() };
        (1..by_score.len()).contains(&genuine.attempts).then_some(Self { by_score, people, genuine })
    }

    /// The detection error trade-off: a point for each distinct score, by rising threshold.
    pub fn det(&self) -> Vec<DetPoint> {
        self.sweep(&vec![1.0; self.people]).into_iter().flatten().collect()
    }

    /// The equal error rate, as FVC2000 defines it: the mean of the two rates on the better side of their crossing.
    pub fn eer(&self) -> Estimate {
        self.estimate(|points| {
            // Where the rates never cross, they do so on the way to accepting nothing.
            let (mut before, mut after) = (f64::INFINITY, 1.0);
            for DetPoint { fmr, fnmr, .. } in points {
                if fmr == fnmr {
                    return fmr;
                } else if fmr < fnmr {
                    after = fmr + fnmr;
                    break;
                }
                before = fmr + fnmr;
            }
            before.min(after) / 2.0
        })
    }

    /// The lowest false non-match rate at which no more than `fmr` of impostors match.
    pub fn fnmr_at_fmr(&self, fmr: f64) -> Estimate {
        self.estimate(|points| points.filter(|point| point.fmr <= fmr).map(|point| point.fnmr).next().unwrap_or(1.0))
    }

    fn estimate(&self, statistic: impl Fn(&mut dyn Iterator<Item = DetPoint>) -> f64 + Sync) -> Estimate {
        Estimate::resampling(self.people, self.genuine, |draws| Some(statistic(&mut self.sweep(draws)?)))
            .expect("`new` saw both kinds of comparison")
    }

    /// The curve with each person counted `draws` times, as the one who pushed and as the one claimed.
    fn sweep(&self, draws: &[f64]) -> Option<impl Iterator<Item = DetPoint>> {
        let weigh = move |comparisons: &[Comparison]| {
            comparisons.iter().fold((0.0, 0.0), |(genuine, impostor), c| match c.is_genuine() {
                true => (genuine + draws[c.person], impostor),
                false => (genuine, impostor + draws[c.person] * draws[c.claim]),
            })
        };
        let (genuine, impostor) = weigh(&self.by_score);
        let (mut refused, mut matched) = (0.0, impostor);
        let points = self.by_score.chunk_by(|a, b| a.score == b.score).map(move |tied| {
            let point = DetPoint { threshold: tied[0].score, fmr: matched / impostor, fnmr: refused / genuine };
            let passed = weigh(tied);
            refused += passed.0;
            matched -= passed.1;
            point
        });
        (genuine > 0.0 && impostor > 0.0).then_some(points)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comparisons(genuine: &[f32], impostor: &[f32]) -> Option<Comparisons> {
        let side = |scores: &[f32], offset: usize| -> Vec<_> {
            let comparison = |(i, &score)| Comparison { person: i, claim: i + offset, score: Score::new(score) };
            scores.iter().enumerate().map(comparison).collect()
        };
        Comparisons::new([side(genuine, 0), side(impostor, 1)].concat())
    }

    #[test]
    fn overlapping_scores_with_ties() {
        let all = comparisons(&[0.3, 0.5, 0.7, 0.9], &[0.1, 0.2, 0.3, 0.4, 0.7]).unwrap();
        assert_eq!(all.eer().value, (0.2 + 0.25) / 2.0);
        assert_eq!(all.fnmr_at_fmr(0.2).value, 0.25);
        assert_eq!(all.fnmr_at_fmr(0.001).value, 0.75);
        assert_eq!(all.det()[2], DetPoint { threshold: Score::new(0.3), fmr: 0.6, fnmr: 0.0 });
    }

    #[test]
    fn separate_scores_have_no_error_and_an_honest_interval() {
        let eer = comparisons(&[0.8, 0.9], &[0.1, 0.2]).unwrap().eer();
        assert_eq!(eer.value, 0.0);
        assert!(eer.high > 0.5);
    }

    #[test]
    fn one_kind_alone_has_no_rates() {
        assert!(comparisons(&[0.8], &[]).is_none() && comparisons(&[], &[0.8]).is_none());
    }
}
