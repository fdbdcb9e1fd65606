//! The rules of a decision, shared by live verdicts, `score` and replay.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use super::Lab;
use crate::domain::{Digest, Name, PersonId, Score};
use crate::learn::{MIN_PEOPLE, Model};
use crate::store::{Gate, Guard, Profile, Provenance, Roster, Scale, StoreError, View};

/// Why no decision is allowed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("recognition needs {MIN_PEOPLE} enrolled people; enroll {missing} more")]
    TooFew { missing: usize },
    #[error("there is no model; run `forceprint train`")]
    Untrained,
    #[error("the model is stale, since trials or settings have changed; run `forceprint train`")]
    Stale,
    #[error("{0}")]
    Damaged(String),
    #[error("the model does not know {0} yet; run `forceprint train`")]
    NotLearned(Name),
    #[error("{0} has not finished enrolling; run `forceprint enroll` for them to resume")]
    Unfinished(Name),
    #[error("{0} was enrolled in other units or channels than the station now uses; enroll them again with --replace")]
    Incomparable(Name),
    #[error("{0} is disabled; `forceprint enable` lets them in again")]
    Disabled(Name),
    #[error("{name} is locked out after too many rejections; wait {seconds} s, or run `forceprint unlock` for them")]
    Locked { name: Name, seconds: u64 },
    #[error(
        "identification is paused after too many unknown pushes; wait {seconds} s, or run `forceprint unlock --all`"
    )]
    Paused { seconds: u64 },
    #[error(
        "people were enrolled in {stored}, but the rig now gives {rig}; run `forceprint calibrate`, or restore the scale in config.toml"
    )]
    Units { stored: Scale, rig: Scale },
    #[error("the station's calibration is of another rig; run `forceprint calibrate` on this one")]
    OtherRig,
}

/// One person's score against their threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruling {
    pub person: PersonId,
    pub score: Score,
    pub threshold: Score,
    pub matched: bool,
}

#[derive(Clone, Debug)]
pub struct Judge {
    pub id: Digest,
    pub model: Arc<Model>,
    provenance: Arc<Provenance>,
}

impl Judge {
    /// The station's model, if it may decide.
    pub fn current(lab: &Lab, view: &View, roster: &Roster) -> Result<Self, Refusal> {
        let enrolled = roster.enrolled(lab.channels()).count();
        if enrolled < MIN_PEOPLE {
            return Err(Refusal::TooFew { missing: MIN_PEOPLE - enrolled });
        }
        let id = view.current_model().map_err(damaged)?.ok_or(Refusal::Untrained)?;
        let mut loaded = lab.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let judge = loaded.take().filter(|judge| judge.id == id).map_or_else(|| Self::load(view, id), Ok)?;
        *loaded = Some(judge.clone());
        let fitted = &judge.provenance;
        let is_fresh = (fitted.channels, fitted.mains, fitted.false_match_rate) == lab.model_settings()
            && fitted.sessions.is_subset(&roster.fingerprints(lab.channels()));
        if is_fresh { Ok(judge) } else { Err(Refusal::Stale) }
    }

    /// Any stored model, stale or not: replay needs the one that decided at the time.
    pub fn load(view: &View, id: Digest) -> Result<Self, Refusal> {
        let bundle = view.bundle(id).map_err(damaged)?;
        let model = Model::from_bytes(&bundle.model).map_err(|error| Refusal::Damaged(error.to_string()))?;
        Ok(Self { id, model: Arc::new(model), provenance: Arc::new(bundle.provenance) })
    }

    /// Whether the store holds people or sessions that the model lacks.
    pub fn is_behind(&self, roster: &Roster) -> bool {
        self.provenance.sessions != roster.fingerprints(self.provenance.channels)
    }

    /// The person's place in a row of scores.
    pub fn column(&self, person: PersonId) -> Option<usize> {
        self.model.people().iter().position(|&known| known == person)
    }

    /// The column of a person who may be verified now.
    pub fn admit(&self, lab: &Lab, roster: &Roster, guard: &Guard, profile: &Profile) -> Result<usize, Refusal> {
        let name = profile.name.clone();
        bar(lab, guard, profile)?;
        match self.column(profile.id) {
            Some(column) => Ok(column),
            None if !profile.is_enrolled() => Err(Refusal::Unfinished(name)),
            None if roster.usable(profile, lab.channels()).next().is_none() => Err(Refusal::Incomparable(name)),
            None => Err(Refusal::NotLearned(name)),
        }
    }

    pub fn verify(&self, scores: &[Score], column: usize, pushes: usize) -> Ruling {
        self.rule(scores, column, self.model.verify_threshold(column, pushes))
    }

    /// The best match, unless that person is `barred`: then nobody, and no score shows that it would have been them.
    pub fn identify(&self, scores: &[Score], pushes: usize, barred: &BTreeSet<PersonId>) -> Ruling {
        let people = self.model.people();
        let nearest = best(scores, |_| true);
        let shown = best(scores, |column| !barred.contains(&people[column]));
        let column = shown.or(nearest).unwrap_or(0);
        let ruling = self.rule(scores, column, self.model.identify_threshold(column, pushes));
        Ruling { matched: ruling.matched && shown == nearest, ..ruling }
    }

    /// Whom a push is most like, whatever the verdict.
    pub fn nearest(&self, scores: &[Score]) -> Option<PersonId> {
        best(scores, |_| true).map(|column| self.model.people()[column])
    }

    fn rule(&self, scores: &[Score], column: usize, threshold: Score) -> Ruling {
        let score = scores[column];
        Ruling { person: self.model.people()[column], score, threshold, matched: score.reaches(threshold) }
    }
}

fn best(scores: &[Score], eligible: impl Fn(usize) -> bool) -> Option<usize> {
    (0..scores.len())
        .filter(|&column| eligible(column))
        .max_by(|&a, &b| scores[a].value().total_cmp(&scores[b].value()))
}

fn damaged(error: StoreError) -> Refusal {
    Refusal::Damaged(match error {
        StoreError::Damaged { path, cause } => {
            format!("{} is damaged: {cause}; run `forceprint train`", path.display())
        }
        other => other.to_string(),
    })
}

/// Refuses a person who is disabled or locked out.
pub(super) fn bar(lab: &Lab, guard: &Guard, profile: &Profile) -> Result<(), Refusal> {
    match lab.closed_for(guard, Gate::Name(profile.id)) {
        _ if profile.disabled => Err(Refusal::Disabled(profile.name.clone())),
        Some(seconds) => Err(Refusal::Locked { name: profile.name.clone(), seconds }),
        None => Ok(()),
    }
}

impl Lab {
    /// Everyone who must not be identified.
    pub fn barred(&self, roster: &Roster, guard: &Guard) -> BTreeSet<PersonId> {
        roster.profiles().iter().filter(|profile| bar(self, guard, profile).is_err()).map(|p| p.id).collect()
    }

    pub fn may_identify(&self, guard: &Guard) -> Result<(), Refusal> {
        self.closed_for(guard, Gate::Identification).map_or(Ok(()), |seconds| Err(Refusal::Paused { seconds }))
    }
}
