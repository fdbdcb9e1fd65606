//! Enrolls people from recordings made elsewhere, through the same gate as a live enrollment, as one change.

mod read;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use read::Cut;
pub use read::{Extent, Kind};
use serde::Serialize;

use super::{Judge, Lab, sitting};
use crate::domain::{Digest, Name, PersonId, Trial};
use crate::engine::Retry;
use crate::learn::resembles;
use crate::signal::{Push, gate, mark_of_trial};
use crate::store::audit::{Action, Entry as Audit};
use crate::store::{Hand, Origin, Profile, Roster, Scale, Session, SessionState, Sitting, View};

/// Kept trials that make a new profile.
pub const LEAST_TRIALS: usize = 10;
/// People prepared at once, which bounds the memory held by their files.
const BATCH: usize = 32;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NothingUsable(pub String);

pub struct Options {
    pub kind: Kind,
    pub min_correlation: f64,
    pub hand: Hand,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
#[serde(tag = "event", rename = "import")]
pub struct Outcome {
    pub subject: Name,
    pub status: Status,
    pub found: usize,
    /// New trials that passed the gate.
    pub kept: usize,
    pub held: usize,
    /// How many trials were refused for each reason.
    pub refused: BTreeMap<String, usize>,
    pub lookalike: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Enrolled,
    Added,
    Held,
    /// The profile already has every usable trial.
    Unchanged,
    TooFew,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, found, kept, held, .. } = self;
        match self.status {
            Status::Enrolled => write!(f, "{subject}: enrolled with {kept} of {found} trials"),
            Status::Added | Status::Held => write!(f, "{subject}: added {} of {found} trials", kept - held),
            Status::Unchanged => write!(f, "{subject}: nothing new in {found} trials"),
            Status::TooFew => {
                write!(f, "{subject}: not imported; {kept} of {found} trials kept, {LEAST_TRIALS} needed")
            }
        }?;
        let refused: Vec<_> = self.refused.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        if !refused.is_empty() {
            write!(f, " ({})", refused.join(", "))?;
        }
        if *held > 0 {
            write!(f, "; {held} do not look like them and are held aside for `forceprint confirm` or `discard`")?;
        }
        self.lookalike.iter().try_for_each(|like| write!(f, "; matches {like}, so check that they are two people"))
    }
}

struct Importer<'a> {
    lab: &'a Lab,
    options: &'a Options,
    roster: Roster,
    erased: BTreeSet<PersonId>,
    judge: Option<Judge>,
    scale: Scale,
}

/// What importing one person would store.
struct Prepared {
    profile: Profile,
    sessions: Vec<(Session, Vec<u8>)>,
    marks: Vec<Digest>,
}

pub fn import(lab: &Lab, files: &[PathBuf], options: &Options) -> Result<(Vec<Extent>, Vec<Outcome>)> {
    let (found, extents) = read::read(lab, files, &options.kind)?;
    let mut found: Vec<_> = found.into_iter().collect();
    let mut change = lab.store.write()?;
    let roster = change.roster()?;
    // A file says nothing of its units, so it is taken to be in the station's; `check_size` catches those that are not.
    let scale = roster.scale().unwrap_or(lab.rig_scale(change.calibration()?.as_ref()));
    let judge = Judge::current(lab, &change, &roster).ok();
    let importer = Importer { lab, options, erased: change.erased()?, roster, judge, scale };

    let (mut outcomes, mut sessions, mut ids) = (Vec::new(), Vec::new(), BTreeSet::new());
    while !found.is_empty() {
        let batch: Vec<_> = found.drain(..found.len().min(BATCH)).collect();
        let prepared = batch.into_par_iter().map(|(name, sessions)| importer.person(&change, name, sessions));
        for (outcome, prepared) in prepared.collect::<Result<Vec<_>>>()? {
            if let Some(Prepared { mut profile, sessions: new, marks }) = prepared {
                // Two names may have been given the very same trials.
                while !ids.insert(profile.id) {
                    profile.id = importer.fresh_id(profile.id.0);
                }
                if !options.dry_run {
                    new.iter().try_for_each(|(session, file)| change.write_trials(profile.id, session, file))?;
                    change.add_marks(profile.id, marks);
                    change.save(&profile)?;
                    let (trials, held) = (outcome.kept - outcome.held, outcome.held);
                    let actions = [(trials, Action::Imported { trials }), (held, Action::Held { trials: held })];
                    for (_, action) in actions.into_iter().filter(|(count, _)| *count > 0) {
                        change.audit(Audit::about(&profile, action));
                    }
                }
                sessions.extend(new.into_iter().map(|(session, _)| session));
            }
            outcomes.push(outcome);
        }
    }
    sitting::check_size(lab, &importer.roster, sessions.iter())?;
    change.commit()?;
    Ok((extents, outcomes))
}

impl Importer<'_> {
    fn person(
        &self,
        view: &View,
        name: Name,
        sessions: BTreeMap<String, Vec<Cut>>,
    ) -> Result<(Outcome, Option<Prepared>)> {
        let channels = self.lab.channels();
        let existing = self.roster.named(&name);
        let subject = existing.map_or(name, |profile| profile.name.clone());
        let found = sessions.values().map(Vec::len).sum();
        let mut outcome = Outcome {
            subject,
            status: Status::Added,
            found,
            kept: 0,
            held: 0,
            refused: BTreeMap::new(),
            lookalike: None,
        };

        let stored =
            existing.map(|profile| view.pooled(profile.id, &profile.sessions)).transpose()?.unwrap_or_default();
        // A trial comes back as itself from its original file, and as its own samples from an export.
        let stored: BTreeSet<_> = stored.iter().flat_map(|t| [t.digest(), mark_of_trial(t, channels.lead())]).collect();
        let mut new = Vec::new();
        for (label, cuts) in sessions {
            let mut pushes = self.gate(cuts, &mut outcome.refused);
            pushes.retain(|push| !stored.contains(&push.trial.digest()) && !stored.contains(&push.mark));
            outcome.kept += pushes.len();
            new.extend((!pushes.is_empty()).then_some((label, pushes)));
        }
        let is_enrolled = existing.is_some_and(Profile::is_enrolled);
        if outcome.kept < if is_enrolled { 1 } else { LEAST_TRIALS } {
            let had_them = is_enrolled && outcome.refused.values().sum::<usize>() < found;
            outcome.status = if had_them { Status::Unchanged } else { Status::TooFew };
            return Ok((outcome, None));
        }

        let pushes = || new.iter().flat_map(|(_, pushes)| pushes);
        let marks = pushes().flat_map(|push| [push.mark, mark_of_trial(&push.trial, channels.lead())]).collect();
        let content = Digest::of_set(pushes().map(|push| push.trial.digest()));
        let mut profile = existing
            .cloned()
            .unwrap_or_else(|| Profile::new(self.fresh_id(content), outcome.subject.clone(), self.options.hand));
        let vouched = profile.sessions.iter().filter(|session| session.state != SessionState::Held);
        let known =
            view.pooled(profile.id, vouched.filter(|s| s.scale().agrees_with(&self.scale) && s.has(channels)))?;
        if !is_enrolled && self.judge.is_some() {
            let trials: Vec<_> = pushes().map(|push| push.trial.clone()).collect();
            outcome.lookalike =
                sitting::lookalike(self.lab, view, &self.roster, self.judge.as_ref(), profile.id, &trials)?;
        }

        let mut sessions = Vec::new();
        for (label, pushes) in new {
            let trials: Vec<Trial> = pushes.into_iter().map(|push| push.trial).collect();
            let model = self.judge.as_ref().map(|judge| &*judge.model);
            let is_theirs = !(is_enrolled && known.is_empty()) && resembles(&known, &trials, channels, model);
            outcome.held += if is_theirs { 0 } else { trials.len() };
            let state = if is_theirs { SessionState::Kept } else { SessionState::Held };
            let (session, file) = Session::new(self.sitting(label, &profile, &trials), state, &trials);
            profile.put(session.clone());
            sessions.push((session, file));
        }
        outcome.status = match is_enrolled {
            _ if outcome.held == outcome.kept => Status::Held,
            true => Status::Added,
            false => Status::Enrolled,
        };
        Ok((outcome, Some(Prepared { profile, sessions, marks })))
    }

    fn gate(&self, cuts: Vec<Cut>, refused: &mut BTreeMap<String, usize>) -> Vec<Push> {
        let mut refuse = |reason: String| *refused.entry(reason).or_default() += 1;
        let mut pushes: Vec<Push> = cuts.into_iter().filter_map(|cut| cut.map_err(&mut refuse).ok()).collect();
        // The order of a file's rows must not change which trials are kept.
        pushes.sort_by_cached_key(|push| push.trial.digest());
        let shapes: Vec<_> =
            pushes.iter().map(|push| gate::shape(push.trial.curve(self.lab.channels().lead()))).collect();
        let mut judged =
            gate::select(&[], &Vec::from_iter(&shapes), self.options.min_correlation, usize::MAX).into_iter();
        // The gate cannot choose between just two that disagree, and here no third is coming.
        let passes =
            |judged: gate::Judged| judged.kept && judged.correlation.is_none_or(|r| r >= self.options.min_correlation);
        pushes.retain(|_| {
            judged.next().is_some_and(passes) || {
                refuse(Retry::LowCorrelation.label().into());
                false
            }
        });
        pushes
    }

    /// It follows from the trials, so that two stations that import one file hold the same person.
    fn fresh_id(&self, mut seed: Digest) -> PersonId {
        loop {
            seed = Digest::of_set([seed]);
            if !self.erased.contains(&PersonId(seed)) && self.roster.get(PersonId(seed)).is_none() {
                return PersonId(seed);
            }
        }
    }

    fn sitting(&self, label: String, profile: &Profile, trials: &[Trial]) -> Sitting {
        let mut id = Digest::of_set(trials.iter().map(Trial::digest));
        // Trials that were discarded and are imported again are a new session.
        while profile.retired.contains(&id) {
            id = Digest::of_set([id]);
        }
        Sitting {
            id,
            visit: Digest::of_set([profile.id.0, Digest::of(label.as_bytes())]),
            label,
            recorded: jiff::Timestamp::now(),
            origin: Origin::Import,
            channels: self.lab.channels(),
            mains: self.lab.config.capture.mains_hz,
            rig: None,
            scale: self.scale,
        }
    }
}
