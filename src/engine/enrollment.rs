//! Collects one sitting's trials until enough of them agree.

use serde::{Deserialize, Serialize};

use super::{Retry, Settings, Status};
use crate::domain::{Channel, Digest, Trial};
use crate::signal::{gate, median};

/// A trial below this share of the sitting's usual size was not a full effort.
const WEAK_SHARE: f64 = 0.4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EnrollPlan {
    pub needed: usize,
    pub practice: usize,
    /// From earlier sittings. They have passed the gate, and no newcomer can outvote them.
    pub settled: Vec<Trial>,
    /// From an earlier sitting too short to judge; they are judged again with this one's.
    pub provisional: Vec<Trial>,
    /// Every trial that the profile holds, so that a log read twice does not count twice.
    pub stored: Vec<Digest>,
}

/// A trial with what the gate needs of it, worked out once.
#[derive(Clone, Debug)]
struct Measured {
    trial: Trial,
    size: f64,
    shape: gate::Shape,
}

impl Measured {
    fn new(trial: Trial, lead: Channel) -> Self {
        Self { size: f64::from(trial.span(lead)), shape: gate::shape(trial.curve(lead)), trial }
    }
}

#[derive(Clone, Debug)]
pub struct Enrollment {
    needed: usize,
    practice_left: usize,
    settled: Vec<Measured>,
    stored: Vec<Digest>,
    /// Every usable trial, kept or not: a later one may show that an early refusal was wrong.
    pool: Vec<Measured>,
    kept: Vec<usize>,
}

impl Enrollment {
    pub fn new(plan: EnrollPlan, lead: Channel) -> Self {
        let measured = |trials: Vec<Trial>| trials.into_iter().map(|trial| Measured::new(trial, lead)).collect();
        let kept = (0..plan.provisional.len()).collect();
        Self {
            needed: plan.needed,
            practice_left: plan.practice,
            settled: measured(plan.settled),
            stored: plan.stored,
            pool: measured(plan.provisional),
            kept,
        }
    }

    pub fn needed(&self) -> usize {
        self.needed
    }

    pub fn practice_left(&self) -> usize {
        self.practice_left
    }

    pub fn skip_practice(&mut self) {
        self.practice_left = 0;
    }

    /// The trials kept in this sitting.
    pub fn sitting(&self) -> Vec<Trial> {
        self.kept.iter().map(|&i| self.pool[i].trial.clone()).collect()
    }

    /// Which of the sitting's usable trials are kept.
    pub fn choice(&self) -> &[usize] {
        &self.kept
    }

    pub fn all_kept(&self) -> impl Iterator<Item = &Trial> {
        self.settled.iter().chain(self.kept.iter().map(|&i| &self.pool[i])).map(|kept| &kept.trial)
    }

    /// Returns what became of the trial, and its correlation with the kept ones.
    pub fn add(&mut self, trial: Trial, settings: &Settings) -> (Status, Option<f64>) {
        if self.practice_left > 0 {
            self.practice_left -= 1;
            return (Status::Practice, None);
        }
        if self.stored.contains(&trial.digest()) {
            return (Status::Rejected { reason: Retry::AlreadyStored }, None);
        }
        self.pool.push(Measured::new(trial, settings.lead()));
        match self.judge(settings) {
            None => (Status::Rejected { reason: Retry::TooWeak }, None),
            Some(gate::Judged { kept: true, correlation }) => (Status::Kept, correlation),
            Some(gate::Judged { correlation, .. }) => (Status::Rejected { reason: Retry::LowCorrelation }, correlation),
        }
    }

    /// Forgets the last kept trial and the refused ones since. Says whether there was one.
    pub fn undo(&mut self) -> bool {
        let Some(last) = self.kept.pop() else { return false };
        self.pool.truncate(last);
        true
    }

    /// Judges the whole pool afresh. Returns the gate's word on the newest trial, unless it is too weak.
    fn judge(&mut self, settings: &Settings) -> Option<gate::Judged> {
        let usual = median(self.settled.iter().chain(&self.pool).map(|trial| trial.size));
        let strong: Vec<usize> = (0..self.pool.len()).filter(|&i| self.pool[i].size >= WEAK_SHARE * usual).collect();

        let settled: Vec<_> = self.settled.iter().map(|trial| &trial.shape).collect();
        let candidates: Vec<_> = strong.iter().map(|&i| &self.pool[i].shape).collect();
        let room = self.needed.saturating_sub(settled.len());
        let judged = gate::select(&settled, &candidates, settings.min_correlation, room);
        self.kept = strong.iter().zip(&judged).filter(|(_, judged)| judged.kept).map(|(&i, _)| i).collect();
        judged.last().copied().filter(|_| strong.last() == Some(&(self.pool.len() - 1)))
    }
}
