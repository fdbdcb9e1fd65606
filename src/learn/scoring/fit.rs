//! Fits the scoring layer in closed form, and again for each rehearsal. The costly sums are shared between them.

use faer::{Col, Mat, MatRef};
use rayon::prelude::*;

use super::linear::{flatten, mean, product, side_by_side};
use super::profile::profile;
use super::whitening::{GROUP, Scatter, Weighted, Whitening};
use super::{References, ScoringLayer};
use crate::learn::lesson::{Examples, Lesson, Rehearsal};
use crate::learn::roster::{FOLDS, sits_out};
use crate::learn::weights::{param, tensor, values};
use crate::learn::{Extractor, LearnError};

/// A person differs from day to day a little as people differ from each other: by this share of the variance.
const DAY_TO_DAY: f32 = 0.06;
/// The pushes that a rehearsal scores at once.
const PROBES_AT_ONCE: usize = 512;

pub struct Fitted {
    pub layer: ScoringLayer,
    /// For each of the lesson's rehearsals, `[probes, enrolled]` similarities.
    pub rehearsed: Vec<Vec<f32>>,
}

/// A person's profile without the examples that can be held out, and with them.
struct Profiles {
    kept: Mat<f32>,
    all: Mat<f32>,
}

/// One person's features, a column for each example, less the mean of those that are always kept.
struct Person {
    residuals: Vec<f32>,
    weights: Vec<f32>,
    mean: Col<f32>,
    kept: usize,
}

impl Person {
    fn new(examples: &Examples, extractor: &Extractor, seed: u64) -> Self {
        let mut residuals = values(extractor.forward(&examples.draw(seed).iter().collect::<Vec<_>>()));
        let (width, kept) = (residuals.len() / examples.count(), examples.kept());
        let mean = mean(MatRef::from_column_major_slice(&residuals[..width * kept], width, kept));
        for column in residuals.chunks_mut(width) {
            column.iter_mut().zip(mean.iter()).for_each(|(value, mean)| *value -= mean);
        }
        Self { residuals, weights: examples.weights(), mean, kept }
    }

    fn all(&self) -> MatRef<'_, f32> {
        let width = self.mean.nrows();
        MatRef::from_column_major_slice(&self.residuals, width, self.residuals.len() / width)
    }

    /// The examples that are always kept, and the rest.
    fn parts(&self) -> (Weighted<'_>, Weighted<'_>) {
        let (residuals, weights) = (self.all().split_at_col(self.kept), self.weights.split_at(self.kept));
        ((residuals.0, weights.0), (residuals.1, weights.1))
    }
}

/// One fold's residuals.
struct Fold {
    kept: Scatter,
    held_out: Scatter,
}

impl Fold {
    fn new(people: &[Person], fold: usize, width: usize) -> Self {
        let members = people.iter().enumerate().filter(|(i, _)| sits_out(*i, fold));
        let (kept, held_out): (Vec<_>, Vec<_>) = members.map(|(_, own)| own.parts()).unzip();
        Self { kept: Scatter::of(width, &kept), held_out: Scatter::of(width, &held_out) }
    }
}

pub fn fit(extractor: &Extractor, lesson: &Lesson, seed: u64) -> Result<Fitted, LearnError> {
    let width = extractor.width().ok_or(LearnError::Unlearnable)?;
    let people: Vec<_> = lesson.people.par_iter().map(|examples| Person::new(examples, extractor, seed)).collect();
    let folds: Vec<_> = (0..FOLDS).into_par_iter().map(|fold| Fold::new(&people, fold, width)).collect();
    let scatters_without = |absent: Option<usize>| -> Vec<_> {
        let present = folds.iter().enumerate().filter(|(i, _)| Some(*i) != absent);
        present.flat_map(|(_, fold)| [&fold.kept, &fold.held_out]).collect()
    };
    let means: Vec<_> = people.iter().map(|person| person.mean.as_mat()).collect();
    let whitening = Whitening::fit(&scatters_without(None), &means, DAY_TO_DAY)?;
    let profiles: Vec<_> = people.par_chunks(GROUP).flat_map_iter(|group| profiles(group, &whitening)).collect();

    let rehearse = |rehearsal: &Rehearsal| {
        let enrolled = rehearsal.enrolled.iter().copied();
        let (scatters, profiles): (_, Vec<_>) = match rehearsal.absent_fold {
            Some(_) => (scatters_without(rehearsal.absent_fold), enrolled.map(|i| profiles[i].all.as_ref()).collect()),
            None => {
                (folds.iter().map(|fold| &fold.kept).collect(), enrolled.map(|i| profiles[i].kept.as_ref()).collect())
            }
        };
        let means: Vec<_> = rehearsal.enrolled.iter().map(|&i| means[i]).collect();
        let whitening = Whitening::fit(&scatters, &means, DAY_TO_DAY)?;
        let references = References::new(&profiles, &whitening)?;
        let probes: Vec<_> = rehearsal.probes().map(|(person, example)| (&people[person], example)).collect();
        Ok(probes.chunks(PROBES_AT_ONCE).flat_map(|probes| similarities(probes, &whitening, &references)).collect())
    };
    let layer = || {
        let profiles: Vec<_> = profiles.iter().map(|profiles| profiles.all.as_ref()).collect();
        Ok(ScoringLayer {
            centre: param(flatten(whitening.centre.as_mat()), [1, width]),
            whitening: param(flatten(whitening.factor.inverse().as_ref()), [width, width]),
            references: References::new(&profiles, &whitening)?,
        })
    };
    let (rehearsed, layer) =
        rayon::join(|| lesson.rehearsals.par_iter().map(rehearse).collect::<Result<_, _>>(), layer);
    Ok(Fitted { layer: layer?, rehearsed: rehearsed? })
}

fn profiles(group: &[Person], whitening: &Whitening) -> Vec<Profiles> {
    let mut white = side_by_side(&group.iter().map(Person::all).collect::<Vec<_>>());
    whitening.factor.whiten(white.as_mut());
    let mut rest = white.as_ref();
    let of = |person: &Person| {
        let own;
        (own, rest) = rest.split_at_col(person.all().ncols());
        let gram = product(own.transpose(), own);
        let from_first = |count: usize| {
            let mut profile = profile(person.all().subcols(0, count), gram.get(..count, ..count));
            let mut mean = profile.col_mut(0);
            mean += &person.mean;
            profile
        };
        Profiles { kept: from_first(person.kept), all: from_first(own.ncols()) }
    };
    group.iter().map(of).collect()
}

/// `[probes, people]`, for probes given as a person and one of their examples.
fn similarities(probes: &[(&Person, usize)], whitening: &Whitening, references: &References) -> Vec<f32> {
    let mut white = side_by_side(&probes.iter().map(|(person, i)| person.all().subcols(*i, 1)).collect::<Vec<_>>());
    for (mut column, (person, _)) in white.col_iter_mut().zip(probes) {
        column += &person.mean;
        column -= &whitening.centre;
    }
    whitening.factor.whiten(white.as_mut());
    values(references.forward(tensor(flatten(white.as_ref()), [probes.len(), white.nrows()])))
}

/// The squared distance between two people's means, in their own standard deviations, for each feature.
pub fn separation(extractor: &Extractor, pair: &[Examples; 2]) -> Result<f32, LearnError> {
    let [one, other] = pair.each_ref().map(|examples| Person::new(examples, extractor, 0));
    let scatter = Scatter::of(one.mean.nrows(), &[(one.all(), &one.weights), (other.all(), &other.weights)]);
    let whitening = Whitening::fit(&[&scatter], &[one.mean.as_mat(), other.mean.as_mat()], 0.0)?;
    let mut gap = &one.mean - &other.mean;
    whitening.factor.whiten(gap.as_mat_mut());
    Ok(gap.squared_norm_l2() / gap.nrows() as f32)
}
