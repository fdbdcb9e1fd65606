//! Verification and identification of live pushes and logs: lock-out, verdict, journal and audit.

mod caution;
mod hearing;

use std::slice::from_ref;

use anyhow::Result;
pub(super) use hearing::Hearing;

use super::driver::Duty;
use super::judge::bar;
use super::lab::now;
use super::logbook::Logbook;
use super::{Ending, Face, Judge, Lab, Refusal};
use crate::domain::{Name, PerChannel, PersonId};
use crate::engine::{Aim, Effect, Event, Plan, Retry, Settled, Source, Status, Verdict};
use crate::signal::Push;
use crate::store::audit::{Action, Entry as Audit};
use crate::store::journal::{Circumstances, Entry, Purpose};
use crate::store::{Change, Gate, Profile, Roster, StoreError, View};

pub(super) enum Claim {
    Name(Name),
    Anyone,
    /// As `Anyone`, for one push after another.
    Everyone,
}

pub(super) struct Deciding {
    purpose: Purpose,
    pushes: usize,
    roster: Roster,
    /// Only the station goes on without a model, or while paused.
    judge: Result<Judge, Refusal>,
    weakest: PerChannel<f64>,
    /// Whether the store has been read, and a live attempt charged, for the decision under way.
    begun: bool,
    has_usable_push: bool,
}

impl Deciding {
    pub fn new(lab: &Lab, claim: Claim, pushes: usize) -> Result<Self> {
        let view = lab.store.read()?;
        let roster = view.roster()?;
        let purpose = match claim {
            Claim::Name(name) => {
                let profile = roster.require(&name)?;
                Purpose::Verify { person: profile.id, subject: profile.name.clone() }
            }
            Claim::Anyone => Purpose::Identify,
            Claim::Everyone => Purpose::Station,
        };
        let judge = Err(Refusal::Untrained);
        let mut duty = Self {
            purpose,
            pushes,
            roster,
            judge,
            weakest: PerChannel::default(),
            begun: false,
            has_usable_push: false,
        };
        duty.consult(lab, &view)?;
        Ok(duty)
    }

    fn claim(&self) -> Option<PersonId> {
        self.purpose.subject().map(|(person, _)| person)
    }

    fn gate(&self) -> Gate {
        self.claim().map_or(Gate::Identification, Gate::Name)
    }

    fn claimed(&self) -> Result<Option<&Profile>> {
        let find = |(person, name): (_, &Name)| self.roster.get(person).ok_or(StoreError::NoSuchPerson(name.clone()));
        Ok(self.purpose.subject().map(find).transpose()?)
    }

    /// Works out from `self.roster` whether a decision is allowed.
    fn consult(&mut self, lab: &Lab, view: &View) -> Result<()> {
        let guard = view.guard()?;
        let claimed = self.claimed()?;
        let judge = Judge::current(lab, view, &self.roster).and_then(|judge| {
            match claimed {
                Some(profile) => judge.admit(lab, &self.roster, &guard, profile).map(drop)?,
                None => lab.may_identify(&guard)?,
            }
            Ok(judge)
        });
        self.weakest = self.roster.weakest(lab.channels());
        self.allow(judge)
    }

    fn allow(&mut self, judge: Result<Judge, Refusal>) -> Result<()> {
        self.judge = judge;
        match &self.judge {
            Err(refusal) if self.purpose != Purpose::Station => Err(refusal.clone().into()),
            _ => Ok(()),
        }
    }

    fn check_units(&mut self, logbook: &Logbook) -> Result<()> {
        match logbook.check_rig().and_then(|()| logbook.check_scale(&self.roster)) {
            Err(refusal) => self.allow(Err(refusal)),
            Ok(()) => Ok(()),
        }
    }

    /// As a push begins, which leaves the verdict itself little to wait for.
    fn begin(&mut self, logbook: &Logbook) -> Result<()> {
        let mut change = logbook.lab.store.write()?;
        self.roster = change.roster()?;
        self.consult(&logbook.lab.with_current_recognition(), &change)?;
        self.check_units(logbook)?;
        if self.charges_ahead(logbook) {
            change.update_tallies(&[self.gate()], |tally| tally.charge(logbook.lab.policy(self.gate()), now()))?;
        }
        self.begun = true;
        Ok(change.commit()?)
    }

    /// Nobody at an unattended station can kill it, and every bump of the piston would cost two writes.
    fn charges_ahead(&self, logbook: &Logbook) -> bool {
        logbook.source() == Source::Live && self.purpose != Purpose::Station
    }

    /// The movement was no usable push, so it costs no attempt.
    fn withdraw(&mut self, logbook: &Logbook) -> Result<()> {
        if !self.has_usable_push && std::mem::take(&mut self.begun) && self.charges_ahead(logbook) {
            let mut change = logbook.lab.store.write()?;
            change.update_tallies(&[self.gate()], |tally| tally.refund())?;
            change.commit()?;
        }
        Ok(())
    }

    /// Fails with a [`Refusal`] if no decision is allowed, which may have come about during the push.
    fn judge_pushes(&self, logbook: &Logbook, view: &View, pushes: &[Push]) -> Result<Decision> {
        let (lab, judge) = (&logbook.lab, self.judge.as_ref().map_err(Refusal::clone)?);
        let hearing = Hearing::new(judge, self.claim(), pushes);
        // Only the profile that matters is read again, since the whole roster would delay the verdict.
        let profile = self.claim().or(hearing.nearest()).map(|person| view.profile(person)).transpose()?.flatten();
        let is_unchanged = |now: &Profile| self.roster.get(now.id).is_some_and(|then| then.retired == now.retired);
        let profile = profile.filter(|now| is_unchanged(now) && view.has_model(judge.id)).ok_or(Refusal::Stale)?;

        let mut circumstances = Circumstances { nearest: hearing.nearest(), ..Circumstances::default() };
        if self.claim().is_none() {
            let guard = view.guard()?;
            circumstances.barred = lab.barred(&self.roster, &guard);
            circumstances.barred.extend(bar(lab, &guard, &profile).is_err().then_some(profile.id));
        } else if profile.disabled {
            return Err(Refusal::Disabled(profile.name).into());
        }
        if logbook.source() == Source::Live {
            let mut stored = view.marks(profile.id)?;
            if let Some(nearest) = hearing.nearest().filter(|&nearest| nearest != profile.id) {
                stored.extend(view.marks(nearest)?);
            }
            circumstances.caution = caution::repeats(pushes, stored);
        }
        let mut verdict =
            hearing.verdict(Some(&profile.name), logbook.source(), &circumstances).ok_or(Refusal::Stale)?;
        if !verdict.outcome.is_match() && verdict.caution.is_none() {
            verdict.caution = caution::changed_rig(&pushes[0].trial, &logbook.sitting, &profile, &self.roster);
            circumstances.caution = verdict.caution;
        }
        // On a changed rig, an owner looks like a stranger too.
        circumstances.is_strangers = verdict.caution.is_none() && hearing.is_strangers();
        Ok(Decision { verdict, circumstances, profile })
    }

    fn decide(
        &mut self,
        logbook: &mut Logbook,
        mut entry: Entry,
        pushes: &[Push],
        face: &mut dyn Face,
    ) -> Result<Option<Ending>> {
        (self.begun, self.has_usable_push) = (false, false);
        let change = logbook.lab.store.write()?;
        let decision = match self.judge_pushes(logbook, &change, pushes) {
            Err(refusal) if refusal.is::<Refusal>() && self.purpose == Purpose::Station => {
                face.event(&Event::Refused { cause: refusal.to_string() });
                return Ok(None);
            }
            decision => decision?,
        };

        let verdict = &decision.verdict;
        entry.events.push(Event::Verdict(verdict.clone()));
        entry.circumstances = Some(decision.circumstances.clone());
        logbook.write(&change, from_ref(&entry))?;
        // A live push that was refused under one name must not work later under its owner's.
        let likely_owner = decision.circumstances.nearest.filter(|_| verdict.source == Source::Live);
        if let Some(owner) = verdict.outcome.is_match().then_some(decision.profile.id).or(likely_owner) {
            change.append_marks(owner, pushes.iter().map(|push| push.mark))?;
        }
        let Verdict { outcome, score, threshold, source, model, caution, .. } = *verdict;
        let (journal, effort) =
            (logbook.journal().map_or(0, |journal| journal.number), std::mem::take(&mut logbook.effort));
        let action = Action::Verdict { outcome, score, threshold, source, model, caution, journal, effort };
        let logged = change.log_unsynced(&[decision.audit(action)])?;
        entry.events.iter().for_each(|event| face.event(event));
        logged.sync()?;

        let closed_for = if source == Source::Live { self.tally(logbook, change, &decision)? } else { None };
        let closure = closed_for.map(|seconds| match self.gate() {
            Gate::Name(_) => Refusal::Locked { name: decision.profile.name, seconds },
            Gate::Identification => Refusal::Paused { seconds },
        });
        if self.purpose != Purpose::Station {
            return Ok(Some(Ending::Decided(decision.verdict, closure)));
        }
        closure.into_iter().for_each(|refusal| face.event(&Event::Refused { cause: refusal.to_string() }));
        Ok(None)
    }

    /// Counts a live verdict. Returns for how many seconds it has closed the gate, if it has.
    fn tally(&self, logbook: &Logbook, mut change: Change, decision: &Decision) -> Result<Option<u64>> {
        let policy = logbook.lab.policy(self.gate());
        let mut closed_for = None;
        change.update_tallies(&[self.gate()], |tally| {
            if decision.verdict.outcome.is_match() {
                *tally = Default::default();
            } else if !self.charges_ahead(logbook) {
                tally.charge(policy, now());
            }
            closed_for = tally.seconds_left(policy, &now());
        })?;
        closed_for.into_iter().for_each(|seconds| change.audit(decision.audit(Action::Locked { seconds })));
        change.commit()?;
        Ok(closed_for)
    }

    fn give_up(&self, logbook: &Logbook, reason: Option<Retry>) -> Result<Ending> {
        let action = Action::FailedToAcquire { reason, source: logbook.source(), effort: logbook.effort };
        let view = logbook.lab.store.read()?;
        let profile = self.claim().map(|person| view.profile(person)).transpose()?.flatten();
        view.log(&[profile.map_or(Audit::new(action.clone()), |profile| Audit::about(&profile, action))])?;
        Ok(Ending::Unusable(match reason {
            Some(reason) => format!("no usable push ({}). {}", reason.label(), reason.remedy()),
            None => "the log ended without enough usable pushes; each needs 0.4 s of rest before it".into(),
        }))
    }
}

struct Decision {
    verdict: Verdict,
    circumstances: Circumstances,
    profile: Profile,
}

impl Decision {
    /// An unknown push is logged as about nobody.
    fn audit(&self, action: Action) -> Audit {
        if self.verdict.subject.is_some() { Audit::about(&self.profile, action) } else { Audit::new(action) }
    }
}

impl Duty for Deciding {
    fn plan(&self) -> Plan {
        Plan { aim: Aim::Probe { pushes: self.pushes }, weakest: self.weakest }
    }

    fn attach(&mut self, logbook: &mut Logbook, face: &mut dyn Face) -> Result<()> {
        self.check_units(logbook)?;
        match &self.judge {
            Ok(judge) => logbook.open(self.purpose.clone(), Some(judge.id), face)?,
            Err(refusal) => face.event(&Event::Refused { cause: refusal.to_string() }),
        }
        Ok(())
    }

    fn watch(&mut self, logbook: &mut Logbook, pushing: bool) -> Result<()> {
        match (pushing, self.begun) {
            (true, false) => self.begin(logbook),
            (false, true) => self.withdraw(logbook),
            _ => Ok(()),
        }
    }

    fn settle(&mut self, logbook: &mut Logbook, settled: Settled, face: &mut dyn Face) -> Result<Option<Ending>> {
        let Settled { tape, event, effect, .. } = settled;
        let is_usable = matches!(&event, Some(Event::Trial(report)) if report.status == Status::Kept);
        if is_usable && !self.begun {
            // The whole push came in one read.
            self.begin(logbook)?;
        }
        self.has_usable_push |= is_usable;
        self.withdraw(logbook)?;
        logbook.count(event.as_ref());
        if let Ok(judge) = &self.judge {
            logbook.open(self.purpose.clone(), Some(judge.id), face)?;
        }

        let entry = Entry { events: event.into_iter().collect(), circumstances: None, tape: Some(tape) };
        if let Effect::Decide(pushes) = &effect {
            return self.decide(logbook, entry, pushes, face);
        }
        // Without a model, the station could not say whose push it kept, and so could not erase it.
        if self.judge.is_ok() {
            logbook.write(&logbook.lab.store.read()?, from_ref(&entry))?;
            entry.events.iter().for_each(|event| face.event(event));
        }
        match effect {
            Effect::GiveUp(reason) => self.give_up(logbook, Some(reason)).map(Some),
            _ => Ok(None),
        }
    }

    fn run_out(&mut self, logbook: &mut Logbook) -> Result<Ending> {
        self.give_up(logbook, None)
    }
}
