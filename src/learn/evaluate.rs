//! Cross-validation of the whole fit, thresholds included, for the report.

use serde::{Deserialize, Serialize};

use super::fit::fit_banks;
use super::roster::{FOLDS, Member, roster, sits_out};
use super::{Enrolled, FitSettings, LearnError};
use crate::domain::{PersonId, Score, Trial};
use crate::metrics::{Comparison, Comparisons, rank_of};

/// Every push is compared with everyone, so past this many comparisons each person tries fewer of theirs.
const COMPARISONS: usize = 2_000_000;

/// When a genuine push was made, relative to the trials that the fit saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    /// In the same sitting as some of them.
    Same,
    /// In a session that was left out whole. Only people with several sessions have these.
    Later,
}

/// An enrolled person's push, left out of the fit and scored as themselves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Genuine {
    pub person: usize,
    pub occasion: Occasion,
    pub score: Score,
    pub threshold: Score,
    /// From 1, among the four fifths of the roster who were in that fit.
    pub rank: usize,
}

/// A push by someone left out of the fit, scored as someone in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impostor {
    pub person: usize,
    pub claim: usize,
    pub score: Score,
    pub threshold: Score,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// Every `person` and `claim` is a position in this list.
    pub people: Vec<PersonId>,
    pub genuine: Vec<Genuine>,
    pub impostor: Vec<Impostor>,
}

impl Evaluation {
    /// One occasion's genuine scores with all the impostors'. `None` if there are none of that occasion.
    pub fn comparisons(&self, occasion: Occasion) -> Option<Comparisons> {
        let genuine = self.genuine.iter().filter(|push| push.occasion == occasion);
        let genuine = genuine.map(|&Genuine { person, score, .. }| Comparison { person, claim: person, score });
        let impostor =
            self.impostor.iter().map(|&Impostor { person, claim, score, .. }| Comparison { person, claim, score });
        Comparisons::new(genuine.chain(impostor))
    }
}

/// Fits the default model five times. Each fit lacks a fifth of the people, who try it as strangers, and some
/// trials of the rest, which try it as their owners.
pub fn evaluate(people: &[Enrolled], settings: FitSettings) -> Result<Evaluation, LearnError> {
    let members = roster(people)?;
    let tries = (COMPARISONS / members.len().pow(2)).max(1);
    let (mut genuine, mut impostor) = (Vec::new(), Vec::new());
    for fold in 0..FOLDS {
        let (strangers, owners): (Vec<_>, Vec<_>) = (0..members.len()).partition(|&person| sits_out(person, fold));
        // Each owner is in four fits, numbered from 0 whichever one they sit out.
        let turn = |person: usize| (fold + FOLDS - 1 - person % FOLDS) % FOLDS;
        let (kept, probes): (Vec<_>, Vec<_>) = owners.iter().map(|&i| split(&members[i], turn(i), tries)).unzip();
        let model = fit_banks(&kept, settings, &|_| ())?;

        let (labels, trials): (Vec<_>, Vec<_>) = (probes.into_iter().enumerate())
            .flat_map(|(column, own)| own.into_iter().map(move |(occasion, trial)| ((column, occasion), trial.clone())))
            .unzip();
        for ((column, occasion), row) in labels.into_iter().zip(model.score_each(&trials)) {
            let (score, threshold) = (row[column], model.verify_threshold(column, 1));
            genuine.push(Genuine { person: owners[column], occasion, score, threshold, rank: rank_of(score, &row) });
        }

        let (labels, trials): (Vec<_>, Vec<_>) = (strangers.iter())
            .flat_map(|&person| members[person].trials().take(tries).map(move |trial| (person, trial.clone())))
            .unzip();
        for (person, row) in labels.into_iter().zip(model.score_each(&trials)) {
            impostor.extend(row.into_iter().enumerate().map(|(column, score)| Impostor {
                person,
                claim: owners[column],
                score,
                threshold: model.verify_threshold(column, 1),
            }));
        }
    }
    Ok(Evaluation { people: members.iter().map(|member| member.id).collect(), genuine, impostor })
}

/// What stays of a person on their `turn`th fit, and what is tried on it: at most `tries` pushes of a session.
/// No trial is tried twice on one occasion.
fn split<'a>(member: &Member<'a>, turn: usize, tries: usize) -> (Member<'a>, Vec<(Occasion, &'a Trial)>) {
    let (mut sessions, mut probes) = (Vec::new(), Vec::new());
    for (index, session) in member.sessions.iter().enumerate() {
        if member.sessions.len() > 1 && index % (FOLDS - 1) == turn {
            probes.extend(session.iter().take(tries).map(|&trial| (Occasion::Later, trial)));
            continue;
        }
        let (left_out, kept): (Vec<_>, Vec<_>) =
            (0..session.len()).partition(|&i| session.len() > 1 && sits_out(i, turn));
        probes.extend(left_out.into_iter().take(tries).map(|i| (Occasion::Same, session[i])));
        sessions.push(kept.into_iter().map(|i| session[i]).collect());
    }
    (Member { id: member.id, sessions }, probes)
}
