//! From trials to a model.

use std::sync::Mutex;

use rayon::prelude::*;

use super::bank::Recipe;
use super::calibration::Calibration;
use super::frame::Frame;
use super::guard::Guard;
use super::lens::are_pulses;
use super::lesson::{Examples, Lesson};
use super::model::Known;
use super::network::{BATCH, Head, Network, average, to_scores};
use super::rehearsed::Rehearsed;
use super::roster::{FOLDS, Member, roster, sits_out};
use super::scoring;
use super::thresholds::thresholds;
use super::{Enrolled, Expected, Extractor, FitSettings, LearnError, Model};
use crate::domain::{Score, Trial};

/// In each bank.
const FILTERS: usize = 768;
const LOOKALIKE_PUSHES: usize = 2;
/// The trials that set the frame and the filters' biases.
const SAMPLE: usize = 192;
/// Heads are fitted side by side while their examples number no more than this.
const EXAMPLES_IN_MEMORY: usize = 20_000;

/// Fits the default network and every threshold. `progress` is told the share done, from 0 to 1.
pub fn fit(people: &[Enrolled], settings: FitSettings, progress: &(dyn Fn(f32) + Sync)) -> Result<Model, LearnError> {
    fit_banks(&roster(people)?, settings, progress)
}

/// Fits a model on the features of a network that learns who is who.
///
/// `train` gets each person's trials, in a fixed order, with a fifth of the people left out.
/// Only those people can then stand in for strangers when the thresholds are set.
pub fn fit_with<E: From<LearnError>>(
    people: &[Enrolled],
    settings: FitSettings,
    train: impl FnOnce(&[Vec<&Trial>]) -> Result<Extractor, E>,
) -> Result<Model, E> {
    let members = roster(people)?;
    let taught = members.iter().enumerate().filter(|(i, _)| !sits_out(*i, 0));
    let extractor = train(&taught.map(|(_, member)| member.trials().collect()).collect::<Vec<_>>())?;
    let frame = Frame::fit(&sample(&members), settings.channels);
    Ok(assemble(&members, frame, vec![extractor], 1, settings.false_match_rate, &|_| ())?)
}

pub(super) fn fit_banks(
    members: &[Member],
    settings: FitSettings,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Model, LearnError> {
    let sample = sample(members);
    let frame = Frame::fit(&sample, settings.channels);
    let recipes = if are_pulses(&sample.concat(), &frame) { Recipe::FOR_PULSES } else { Recipe::FOR_ANY_MOVEMENT };
    let bank = |(seed, recipe)| Extractor::draw(recipe, FILTERS, seed as u64, frame, &sample);
    let banks = recipes.into_par_iter().enumerate().map(bank).collect();
    assemble(members, frame, banks, FOLDS, settings.false_match_rate, progress)
}

fn sample<'a>(members: &[Member<'a>]) -> Vec<Vec<&'a Trial>> {
    let each = (SAMPLE / members.len()).max(2);
    members.iter().take(SAMPLE / each).map(|member| member.trials().take(each).collect()).collect()
}

fn assemble(
    members: &[Member],
    frame: Frame,
    extractors: Vec<Extractor>,
    folds: usize,
    rate: f64,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<Model, LearnError> {
    if !(rate > 0.0 && rate < 1.0) {
        return Err(LearnError::ImpossibleRate(rate));
    }
    let (steps, done) = (extractors.len() + 2, Mutex::new(0));
    let step = || {
        // Reported under the lock, so that the share never falls.
        if let Ok(mut done) = done.lock() {
            *done += 1;
            progress(*done as f32 / steps as f32);
        }
    };
    let lesson = Lesson::new(members, frame, folds);
    step();
    let (network, rehearsed) = teach(extractors, lesson, &step)?;
    let thresholds = thresholds(&rehearsed, members.len(), rate, network.heads[0].extractor.anchor());
    let expected = Expected::new(&rehearsed, &thresholds, rate).ok_or(LearnError::Unlearnable)?;
    let calibration = Calibration::fit(&rehearsed)?;
    let known = (members.iter().zip(thresholds).zip(lookalikes(&network, members)))
        .map(|((member, thresholds), lookalike)| Known {
            guard: Guard::fit(member.trials(), &frame),
            thresholds,
            lookalike,
        })
        .collect();
    step();
    Ok(Model { people: members.iter().map(|member| member.id).collect(), known, frame, network, calibration, expected })
}

/// Fits a scoring layer to each extractor, and gathers the rehearsals' scores.
fn teach(
    extractors: Vec<Extractor>,
    lesson: Lesson,
    step: &(dyn Fn() + Sync),
) -> Result<(Network, Rehearsed), LearnError> {
    let examples: usize = lesson.people.iter().map(Examples::count).sum();
    let mut fitted = Vec::new();
    for group in extractors.chunks((EXAMPLES_IN_MEMORY / examples).max(1)) {
        let first = fitted.len();
        let fit = |(i, extractor)| scoring::fit(extractor, &lesson, (first + i) as u64).inspect(|_| step());
        fitted.extend(group.par_iter().enumerate().map(fit).collect::<Result<Vec<_>, _>>()?);
    }
    let mut rehearsed = Rehearsed::default();
    for (i, rehearsal) in lesson.rehearsals.iter().enumerate() {
        let heads: Vec<_> = fitted.iter().map(|head| &head.rehearsed[i]).collect();
        rehearsed.add(rehearsal, average(&heads), lesson.people.len());
    }
    let heads = extractors.into_iter().zip(fitted).map(|(extractor, head)| Head { extractor, layer: head.layer });
    Ok((Network { heads: heads.collect() }, rehearsed))
}

/// Whom each person would best pass for, if they were not enrolled themselves.
fn lookalikes(network: &Network, members: &[Member]) -> Vec<(usize, Score)> {
    let pushes = members.iter().flat_map(|member| member.sessions[0].iter().cycle().take(LOOKALIKE_PUSHES));
    let pushes: Vec<_> = pushes.map(|&push| push.clone()).collect();
    let opinions = pushes.par_chunks(BATCH).flat_map_iter(|batch| network.opinions(batch));
    let rows: Vec<_> = opinions.map(|opinion| opinion.similarities).collect();
    let lookalike = |(person, rows): (usize, &[Vec<f32>])| {
        let mut others = average(rows);
        others.remove(person);
        to_scores(&mut others, members.len());
        let best = (0..others.len()).max_by(|&a, &b| others[a].total_cmp(&others[b])).unwrap_or_default();
        (best + usize::from(best >= person), Score::new(others[best]))
    };
    rows.chunks(LOOKALIKE_PUSHES).enumerate().map(lookalike).collect()
}
