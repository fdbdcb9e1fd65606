//! An enrollment's dealings with the store: every attempt is journalled, and every kept trial saved, before it is shown.

use anyhow::{Result, bail};

use super::driver::Duty;
use super::logbook::Logbook;
use super::sitting::{self, Enrollee, JUDGED_TRIALS};
use super::{Ending, EnrollRequest, Face, Lab};
use crate::domain::{Digest, PerChannel, PersonId, Trial};
use crate::engine::{Aim, Attendance, Effect, EnrollPlan, Event, Plan, Retry, Settled};
use crate::store::audit::{Action, Entry as Audit};
use crate::store::journal::{Entry, Purpose};
use crate::store::{self, Change, Goal, Profile, Roster, SessionState, Unit};

/// The attempts of a log that may be stored in one change, since each change rewrites the sitting's file.
const LOG_BATCH: usize = 128;

pub(super) struct Enrolling {
    enrollee: Enrollee,
    plan: EnrollPlan,
    weakest: PerChannel<f64>,
    /// As it stood at the start.
    roster: Roster,
    unsaved: Unsaved,
}

/// What has come of the attempts since the last save. None of it has been shown.
#[derive(Default)]
struct Unsaved {
    entries: Vec<Entry>,
    events: Vec<Event>,
    marks: Vec<Digest>,
    /// All the sitting's kept trials, if they have changed.
    kept: Option<Vec<Trial>>,
}

#[derive(Clone, Copy)]
enum Progress {
    UnderWay,
    Complete,
    GivenUp(Retry),
}

impl Enrolling {
    pub fn new(lab: &Lab, request: &EnrollRequest, attendance: Attendance) -> Result<Self> {
        let view = lab.store.read()?;
        let (roster, rig_scale) = (view.roster()?, lab.rig_scale(view.calibration()?.as_ref()));
        let profile = roster.named(&request.name);
        let name = profile.map_or(&request.name, |profile| &profile.name);
        let is_enrolled = profile.is_some_and(Profile::is_enrolled);
        let resumed = profile.and_then(|profile| profile.enrolling);
        let resumed = resumed.filter(|unfinished| request.goal != Goal::Replace || unfinished.goal == Goal::Replace);
        let mut enrolling = match (resumed, request.goal) {
            (Some(unfinished), Goal::Add) if unfinished.goal == Goal::Replace => bail!(
                "{name} has an unfinished enrollment that will replace their profile; \
                 resume it with --replace, or drop it with `forceprint discard`"
            ),
            (Some(unfinished), _) => store::Enrolling { failed: None, ..unfinished },
            (None, Goal::First) if is_enrolled => {
                bail!("{name} is already enrolled; use --add for a later session, or --replace to start afresh")
            }
            (None, Goal::Add) if !is_enrolled => bail!("{name} is not enrolled yet; enroll them without --add"),
            (None, goal) => {
                let hand = profile.map(|profile| profile.hand).unwrap_or_default();
                let hand = request.hand.unwrap_or(hand);
                store::Enrolling {
                    visit: Digest(rand::random()),
                    goal,
                    needed: lab.config.enroll.trials,
                    hand,
                    failed: None,
                }
            }
        };
        let kept_hand = profile.filter(|_| enrolling.goal == Goal::Add).map_or(enrolling.hand, |profile| profile.hand);
        if request.hand.is_some_and(|hand| hand != kept_hand) {
            bail!("{name} pushes with the {kept_hand} hand; to change hands, enroll them with --replace");
        }

        let (mut carried, mut stored) = (Vec::new(), Vec::new());
        for (person, session) in profile.iter().flat_map(|p| p.sessions.iter().map(|session| (p.id, session))) {
            if enrolling.goal == Goal::Replace && session.sitting.visit != enrolling.visit {
                continue;
            }
            let trials = view.pooled(person, [session])?;
            stored.extend(trials.iter().map(Trial::digest));
            if session.state == SessionState::Open {
                carried.extend(trials);
            }
        }
        enrolling.needed = request.trials.unwrap_or(enrolling.needed).max(carried.len() + 1);
        let (settled, provisional) =
            if carried.len() < JUDGED_TRIALS { (Vec::new(), carried) } else { (carried, Vec::new()) };
        let practice = if attendance == Attendance::Technician { lab.config.enroll.practice } else { 0 };
        let plan = EnrollPlan { needed: enrolling.needed, practice, settled, provisional, stored };
        let is_comparable = roster.scale().is_some_and(|scale| scale.agrees_with(&rig_scale));
        let weakest = if is_comparable { roster.weakest(lab.channels()) } else { PerChannel::default() };
        let person = profile.map_or(PersonId(Digest(rand::random())), |profile| profile.id);
        let enrollee = Enrollee { person, name: name.clone(), enrolling };
        Ok(Self { enrollee, plan, weakest, roster: roster.clone(), unsaved: Unsaved::default() })
    }

    fn save(&mut self, logbook: &mut Logbook, progress: Progress, face: &mut dyn Face) -> Result<Option<Ending>> {
        let Unsaved { entries, events, marks, kept } = std::mem::take(&mut self.unsaved);
        let lab = logbook.lab.clone();
        let mut change = lab.store.write()?;
        let mut profile = self.enrollee.profile(&change)?;
        if profile.sessions_in(SessionState::Kept).any(|session| session.sitting.visit == logbook.sitting.visit) {
            bail!("another command has finished enrolling {}", profile.name);
        }
        if let Some(trials) = &kept {
            sitting::keep(&mut change, &mut profile, &logbook.sitting, trials)?;
            let judged = profile.sessions_in(SessionState::Open).filter(|session| session.trials >= JUDGED_TRIALS);
            sitting::check_size(&lab, &self.roster, judged)?;
        }
        logbook.write(&change, &entries)?;

        let mut closing = Vec::new();
        let ending = match progress {
            Progress::UnderWay => None,
            Progress::GivenUp(reason) => Some(self.fail(logbook, &mut change, &mut profile, Some(reason))),
            Progress::Complete => {
                let trials = kept.unwrap_or_default();
                closing = sitting::complete(&lab, &mut change, &mut profile, &logbook.sitting, &trials)?;
                Some(match closing.last() {
                    Some(Event::Held { subject, .. }) => Ending::Unusable(format!(
                        "some trials are unlike {subject}'s, and are held until you `confirm` or `discard` them"
                    )),
                    _ => self.succeed(logbook, &mut change, &profile)?,
                })
            }
        };
        change.add_marks(profile.id, marks);
        change.save(&profile)?;
        change.commit()?;

        closing.iter().try_for_each(|event| match event {
            // It names someone else, whom an erasure would not look for in this journal.
            Event::Lookalike { .. } => Ok(()),
            _ => logbook.note(event),
        })?;
        events.iter().chain(&closing).for_each(|event| face.event(event));
        Ok(ending)
    }

    fn succeed(&self, logbook: &Logbook, change: &mut Change, profile: &Profile) -> Result<Ending> {
        let action = Action::Enrolled { trials: self.plan.needed, source: logbook.source(), effort: logbook.effort };
        change.audit(Audit::about(profile, action));
        change.await_training(profile.id, self.enrollee.enrolling.goal)?;
        Ok(Ending::Enrolled)
    }

    fn fail(&self, logbook: &Logbook, change: &mut Change, profile: &mut Profile, reason: Option<Retry>) -> Ending {
        profile.enrolling = profile.enrolling.map(|enrolling| store::Enrolling { failed: reason, ..enrolling });
        let action = Action::FailedToEnroll { reason, source: logbook.source(), effort: logbook.effort };
        change.audit(Audit::about(profile, action));
        let cause = reason.map_or("the log ended".into(), |reason| format!("{}. {}", reason.label(), reason.remedy()));
        Ending::Unusable(format!(
            "failure to enroll {}: {}. {} of {} trials are kept; enroll again to resume",
            profile.name,
            cause.trim_end_matches('.'),
            profile.trials_in(SessionState::Open),
            self.plan.needed
        ))
    }
}

impl Duty for Enrolling {
    fn plan(&self) -> Plan {
        Plan { aim: Aim::Enroll(self.plan.clone()), weakest: self.weakest }
    }

    fn attach(&mut self, logbook: &mut Logbook, face: &mut dyn Face) -> Result<()> {
        let Enrollee { person, name, enrolling } = self.enrollee.clone();
        // A calibrated rig may always enroll: it is the way out of any disagreement over units.
        let units = if logbook.sitting.scale.unit == Unit::Si {
            logbook.check_rig()
        } else {
            logbook.check_scale(&self.roster)
        };
        units.map_err(|refusal| anyhow::anyhow!("{refusal}"))?;
        let earlier = self.roster.get(person).into_iter().flat_map(|profile| profile.sessions_in(SessionState::Open));
        let mut earlier = earlier.filter(|session| session.sitting.visit == enrolling.visit);
        if earlier.any(|session| {
            !session.scale().agrees_with(&logbook.sitting.scale) || !session.has(logbook.sitting.channels)
        }) {
            bail!(
                "{name}'s enrollment began in other units or channels; run `forceprint discard` for them, and start again"
            );
        }
        logbook.sitting.visit = enrolling.visit;
        logbook.open(Purpose::Enroll { person, subject: name, enrolling }, None, face)
    }

    fn cue(&mut self, face: &mut dyn Face) {
        match self.unsaved.entries.is_empty() {
            true => face.event(&Event::Cue),
            false => self.unsaved.events.push(Event::Cue),
        }
    }

    fn settle(&mut self, logbook: &mut Logbook, settled: Settled, face: &mut dyn Face) -> Result<Option<Ending>> {
        let Settled { tape, push, event, effect } = settled;
        logbook.count(event.as_ref());
        self.unsaved.events.extend(event.clone());
        self.unsaved.entries.push(Entry { events: event.into_iter().collect(), circumstances: None, tape: Some(tape) });
        self.unsaved.marks.extend(push.map(|push| push.mark));
        match effect {
            Effect::Keep(trials) => self.unsaved.kept = Some(trials),
            Effect::Complete(trials) => {
                self.unsaved.kept = Some(trials);
                return self.save(logbook, Progress::Complete, face);
            }
            Effect::GiveUp(reason) => return self.save(logbook, Progress::GivenUp(reason), face),
            Effect::None | Effect::Pause | Effect::Decide(_) => {}
        }
        let may_wait = logbook.attendance == Attendance::Log && self.unsaved.entries.len() < LOG_BATCH;
        if may_wait { Ok(None) } else { self.save(logbook, Progress::UnderWay, face) }
    }

    fn catch_up(&mut self, logbook: &mut Logbook, face: &mut dyn Face) -> Result<()> {
        if self.unsaved.entries.is_empty() { Ok(()) } else { self.save(logbook, Progress::UnderWay, face).map(drop) }
    }

    fn run_out(&mut self, logbook: &mut Logbook) -> Result<Ending> {
        if logbook.effort.attempts == 0 {
            return Ok(Ending::Unusable("the log holds no push; each needs 0.4 s of rest before it".into()));
        }
        let mut change = logbook.lab.store.write()?;
        let mut profile = self.enrollee.profile(&change)?;
        let ending = self.fail(logbook, &mut change, &mut profile, None);
        change.save(&profile)?;
        change.commit()?;
        Ok(ending)
    }
}
