//! What the pushes are for: an enrollment or a decision, and when to give up on either.

use serde::{Deserialize, Serialize};

use super::enrollment::{EnrollPlan, Enrollment};
use super::{Event, Pace, Retry, Settings, Status, TrialReport};
use crate::domain::{Channel, PerChannel, Trial};
use crate::signal::Push;

/// Unanswered cues in a row that mean nobody is there.
const ABSENT_AFTER: usize = 3;
/// Unusable attempts in a row that end a verification, and an enrollment.
const PROBE_PATIENCE: usize = 5;
const ENROLL_PATIENCE: usize = 12;
/// A probe below this share of the weakest enrolled person's push is a touch, not a try.
const TOUCH_SHARE: f64 = 0.15;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub aim: Aim,
    /// The size of the weakest enrolled person's push, or zero. It is the same for every claim: gating a probe
    /// against the claimed person would give an impostor free retries.
    pub weakest: PerChannel<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aim {
    Enroll(EnrollPlan),
    Probe { pushes: usize },
}

/// Who is at the rig, which settles what happens when attempts keep failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Attendance {
    /// A technician at the console, who can resume after a pause.
    Technician,
    Script,
    /// A log, read to its end.
    Log,
    /// An unattended station, which never finishes.
    Nobody,
}

impl Attendance {
    pub(super) fn pace(self) -> Pace {
        match self {
            Self::Technician | Self::Script => Pace::Cued,
            Self::Log | Self::Nobody => Pace::Free,
        }
    }
}

/// What must be done, and be on disk, before an attempt's events are shown.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    None,
    /// The sitting's kept trials are now these.
    Keep(Vec<Trial>),
    /// As `Keep`, and they complete the enrollment.
    Complete(Vec<Trial>),
    Decide(Vec<Push>),
    Pause,
    GiveUp(Retry),
}

#[derive(Clone, Debug)]
enum Goal {
    Enroll(Enrollment),
    Probe { needed: usize, pushes: Vec<Push> },
}

#[derive(Clone, Debug)]
pub struct Task {
    goal: Goal,
    weakest: PerChannel<f64>,
    attendance: Attendance,
    attempts: usize,
    /// The retries since the last usable push.
    setbacks: Vec<Retry>,
}

impl Task {
    pub(super) fn new(plan: Plan, attendance: Attendance, lead: Channel) -> Self {
        let goal = match plan.aim {
            Aim::Enroll(plan) => Goal::Enroll(Enrollment::new(plan, lead)),
            Aim::Probe { pushes } => Goal::Probe { needed: pushes, pushes: Vec::new() },
        };
        Self { goal, weakest: plan.weakest, attendance, attempts: 0, setbacks: Vec::new() }
    }

    pub fn kept(&self) -> Vec<&Trial> {
        match &self.goal {
            Goal::Enroll(enrollment) => enrollment.all_kept().collect(),
            Goal::Probe { pushes, .. } => pushes.iter().map(|push| &push.trial).collect(),
        }
    }

    pub fn needed(&self) -> usize {
        match &self.goal {
            Goal::Enroll(enrollment) => enrollment.needed(),
            Goal::Probe { needed, .. } => *needed,
        }
    }

    pub fn practice_left(&self) -> usize {
        match &self.goal {
            Goal::Enroll(enrollment) => enrollment.practice_left(),
            Goal::Probe { .. } => 0,
        }
    }

    pub(super) fn ends_with(&self, effect: &Effect) -> bool {
        match effect {
            Effect::Complete(_) | Effect::GiveUp(_) => true,
            Effect::Decide(_) => self.attendance != Attendance::Nobody,
            Effect::None | Effect::Keep(_) | Effect::Pause => false,
        }
    }

    pub(super) fn attempt(&mut self, result: &Result<Push, Retry>, settings: &Settings) -> (Event, Effect) {
        let before = if let Goal::Enroll(enrollment) = &self.goal { enrollment.choice().to_vec() } else { Vec::new() };
        let least = TOUCH_SHARE * self.weakest[settings.lead()];
        let is_touch = |push: &Push| f64::from(push.trial.span(settings.lead())) < least;
        let (status, correlation) = match (result, &mut self.goal) {
            (Err(reason), _) => (Status::Rejected { reason: *reason }, None),
            (Ok(push), Goal::Enroll(enrollment)) => enrollment.add(push.trial.clone(), settings),
            (Ok(push), Goal::Probe { .. }) if is_touch(push) => (Status::Rejected { reason: Retry::TooWeak }, None),
            (Ok(push), Goal::Probe { pushes, .. }) => {
                pushes.push(push.clone());
                (Status::Kept, None)
            }
        };
        let report = TrialReport {
            status,
            correlation: correlation.map(|r| (r * 1e4).round() / 1e4),
            kept: self.kept().len(),
            needed: self.needed(),
            digest: result.as_ref().ok().map(|push| push.trial.digest()),
        };

        let setback = self.note(status);
        let effect = match &mut self.goal {
            Goal::Enroll(enrollment) if report.kept >= report.needed => Effect::Complete(enrollment.sitting()),
            Goal::Enroll(enrollment) if enrollment.choice() != before => Effect::Keep(enrollment.sitting()),
            Goal::Probe { pushes, .. } if report.kept >= report.needed => Effect::Decide(std::mem::take(pushes)),
            _ => setback,
        };
        (Event::Trial(report), effect)
    }

    pub(super) fn undo(&mut self) -> Option<(Event, Effect)> {
        let Goal::Enroll(enrollment) = &mut self.goal else { return None };
        if !enrollment.undo() {
            return None;
        }
        let effect = Effect::Keep(enrollment.sitting());
        Some((Event::Undone { kept: self.kept().len(), needed: self.needed() }, effect))
    }

    pub(super) fn skip_practice(&mut self) {
        if let Goal::Enroll(enrollment) = &mut self.goal {
            enrollment.skip_practice();
        }
    }

    /// Counts the attempt, and says whether things have gone badly for too long.
    fn note(&mut self, status: Status) -> Effect {
        self.attempts += 1;
        let (Status::Rejected { reason }, Pace::Cued) = (status, self.attendance.pace()) else {
            self.setbacks.clear();
            return Effect::None;
        };
        self.setbacks.push(reason);
        let absent = self.setbacks.ends_with(&[Retry::NoPush; ABSENT_AFTER]);
        let exhausted = match self.goal {
            Goal::Enroll(_) => self.setbacks.len() >= ENROLL_PATIENCE || self.attempts >= 3 * self.needed() + 20,
            Goal::Probe { .. } => self.setbacks.len() >= PROBE_PATIENCE,
        };
        if absent && self.attendance == Attendance::Technician {
            self.setbacks.clear();
            Effect::Pause
        } else if absent || exhausted {
            Effect::GiveUp(reason)
        } else {
            Effect::None
        }
    }
}
