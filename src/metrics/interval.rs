//! 95% intervals. One person's pushes resemble each other, so whole people are resampled, not pushes.

use std::fmt;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

const RESAMPLES: u64 = 200;
const TAIL: f64 = 0.025;
const Z_95: f64 = 1.96;

/// A rate and its 95% interval, as fractions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// One person's errors among their attempts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub errors: usize,
    pub attempts: usize,
}

impl Tally {
    pub fn count(&mut self, error: bool) {
        self.errors += usize::from(error);
        self.attempts += 1;
    }
}

/// What a rate was counted on.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub people: usize,
    pub attempts: usize,
}

impl Estimate {
    /// The rate over everyone's attempts, given a tally for each person. `None` without attempts.
    pub fn of_rate(people: &[Tally]) -> Option<Self> {
        let people: Vec<_> = people.iter().filter(|tally| tally.attempts > 0).collect();
        let evidence = Evidence { people: people.len(), attempts: people.iter().map(|tally| tally.attempts).sum() };
        Self::resampling(people.len(), evidence, |draws| {
            let total = |part: fn(&Tally) -> usize| -> f64 {
                people.iter().zip(draws).map(|(tally, draws)| part(tally) as f64 * draws).sum()
            };
            let attempts = total(|tally| tally.attempts);
            (attempts > 0.0).then(|| total(|tally| tally.errors) / attempts)
        })
    }

    /// `statistic` is told how many times each of `people` was drawn.
    pub fn resampling(
        people: usize,
        evidence: Evidence,
        statistic: impl Fn(&[f64]) -> Option<f64> + Sync,
    ) -> Option<Self> {
        let value = statistic(&vec![1.0; people])?;
        let resample = |seed| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let mut draws = vec![0.0; people];
            (0..people).for_each(|_| draws[rng.random_range(0..people)] += 1.0);
            statistic(&draws)
        };
        let mut values: Vec<f64> = (0..RESAMPLES).into_par_iter().filter_map(resample).collect();
        values.sort_by(f64::total_cmp);
        let tail = (TAIL * values.len() as f64) as usize;
        let low = values.get(tail).map_or(0.0, |low| low.min(value));
        let high = values.iter().nth_back(tail).map_or(1.0, |high| high.max(value));
        Some(Self { value, low, high }.allowing_for(evidence, values.population_variance()))
    }

    /// Resampling alone is too sure with few people, and certain when it saw no error. After Korn and Graubard
    /// (1998), this counts the independent attempts that would vary as much, and takes Student's t over people.
    fn allowing_for(self, evidence: Evidence, resampled_variance: f64) -> Self {
        let people = evidence.people as f64;
        let Ok(student) = StudentsT::new(0.0, 1.0, people - 1.0) else {
            // One person says nothing of how people differ.
            return Self { low: 0.0, high: 1.0, ..self };
        };
        let variance = resampled_variance * people / (people - 1.0);
        let independent = Some(self.value * (1.0 - self.value) / variance).filter(|&count| count > 0.0);
        let attempts = independent.unwrap_or(f64::INFINITY).min(evidence.attempts as f64);
        self.covering_wilson(attempts, student.inverse_cdf(1.0 - TAIL))
    }

    /// Widens the interval to what so many independent attempts would give.
    pub fn no_surer_than(self, attempts: usize) -> Self {
        self.covering_wilson(attempts as f64, Z_95)
    }

    fn covering_wilson(self, attempts: f64, deviates: f64) -> Self {
        let n = attempts.max(1.0);
        let prior = deviates * deviates / n;
        let centre = (self.value + prior / 2.0) / (1.0 + prior);
        let reach = deviates * ((self.value * (1.0 - self.value) + prior / 4.0) / n).sqrt() / (1.0 + prior);
        Self { low: self.low.min(centre - reach).max(0.0), high: self.high.max(centre + reach).min(1.0), ..self }
    }
}

/// In percent, with two decimals unless a precision is given: `0.08% (0.02 to 0.21)`.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().unwrap_or(2);
        let [value, low, high] = [self.value, self.low, self.high].map(|rate| rate * 100.0);
        write!(f, "{value:.decimals$}% ({low:.decimals$} to {high:.decimals$})")
    }
}

#[cfg(test)]
mod tests {
    use rand_distr::Beta;

    use super::*;

    fn rate(errors: [usize; 10]) -> Estimate {
        Estimate::of_rate(&errors.map(|errors| Tally { errors, attempts: 100 })).unwrap()
    }

    #[test]
    fn errors_that_all_come_from_one_person_are_less_sure() {
        let (spread, bunched) = (rate([5; 10]), rate([50, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
        assert_eq!((spread.value, bunched.value), (0.05, 0.05));
        assert!(bunched.high - bunched.low > 3.0 * (spread.high - spread.low));
    }

    #[test]
    fn seeing_no_error_is_not_certainty() {
        assert_eq!(rate([0; 10]).to_string(), "0.00% (0.00 to 0.51)");
        assert_eq!(Estimate::of_rate(&[Tally::default()]), None);
    }

    #[test]
    fn the_interval_holds_the_true_rate_however_few_the_people() {
        // Each person has a rate of their own, and these average a quarter.
        let (rates, mut rng) = (Beta::new(0.6, 1.8).unwrap(), ChaCha8Rng::seed_from_u64(1));
        let mut person = || {
            let rate = rng.sample(rates);
            Tally { errors: (0..20).filter(|_| rng.random_bool(rate)).count(), attempts: 20 }
        };
        for people in [1, 2, 3, 5, 10, 40] {
            let estimates = (0..400).map(|_| Estimate::of_rate(&(0..people).map(|_| person()).collect::<Vec<_>>()));
            let held = estimates.flatten().filter(|estimate| (estimate.low..=estimate.high).contains(&0.25)).count();
            assert!(held >= 364 && (people < 40 || held < 392), "{held} of 400 with {people} people");
        }
    }
}
