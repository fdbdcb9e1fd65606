//! The recogniser as its callers see it, on simulated people.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::domain::{Channel, Digest, PerChannel, Score, TRIAL_LEN};
use crate::rig::simulator::Cohort;
use crate::signal::{Mains, cut_recording};

const PEOPLE: usize = 8;
const KEPT: usize = 10;

pub(super) fn pushes(person: usize, day: usize, trials: usize) -> Vec<Trial> {
    let recordings = Cohort { trials, ..Cohort::default() }.session(person, day);
    recordings.map(|push| cut_recording(&push.samples, Channels::Both, Mains::default()).unwrap().trial).collect()
}

fn enrolled(person: usize, sessions: Vec<Vec<Trial>>) -> Enrolled {
    Enrolled { id: PersonId(Digest(person as u64)), sessions }
}

fn lab(people: usize, trials: usize) -> Vec<Enrolled> {
    (0..people).map(|person| enrolled(person, vec![pushes(person, 0, trials)])).collect()
}

fn fitted(people: &[Enrolled]) -> Model {
    fit(people, FitSettings::default(), &|_| ()).unwrap()
}

static MODEL: LazyLock<Model> = LazyLock::new(|| fitted(&lab(PEOPLE, KEPT)));

/// Pushes of the enrollment's sitting that the model has not seen.
fn unseen(person: usize) -> Vec<Trial> {
    pushes(person, 0, KEPT + 5).split_off(KEPT)
}

fn column(model: &Model, person: usize) -> usize {
    model.people().iter().position(|id| id.0.0 == person as u64).unwrap()
}

/// Everyone whom some of these pushes pass for, once for each push that does.
fn accepted(model: &Model, trials: &[Trial]) -> Vec<usize> {
    let passes = |row: Vec<Score>| (0..row.len()).filter(move |&claim| row[claim] >= model.verify_threshold(claim, 1));
    model.score_each(trials).into_iter().flat_map(passes).map(|claim| model.people()[claim].0.0 as usize).collect()
}

#[test]
fn owners_are_accepted_as_themselves_alone() {
    let mut total = 0;
    for person in 0..PEOPLE {
        let claims = accepted(&MODEL, &unseen(person));
        assert!(claims.iter().all(|&claim| claim == person));
        total += claims.len();
    }
    assert!(total >= 38, "{total} of 40");
}

#[test]
fn pushes_are_seen_through_lenses_and_rhythms_are_not() {
    let has_lens =
        |model: &Model| model.network.heads.iter().any(|head| matches!(head.extractor, Extractor::BankThrough(..)));
    let thrice = |push: &Trial| Trial::from_fn(|channel, i| push.curve(channel)[i * 3 % TRIAL_LEN]);
    let rhythms: Vec<_> = (0..5).map(|i| enrolled(i, vec![pushes(i, 0, 4).iter().map(thrice).collect()])).collect();
    assert!(has_lens(&MODEL) && !has_lens(&fitted(&rhythms)));
}

#[test]
fn strangers_are_rejected() {
    let strangers: Vec<_> = (PEOPLE..PEOPLE + 40).flat_map(|person| pushes(person, 0, 3)).collect();
    let matches = accepted(&MODEL, &strangers).len();
    assert!(matches <= 4, "{matches} of 960");
}

#[test]
fn flat_scaled_reversed_and_noisy_recordings_are_nobody() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for push in (0..PEOPLE).flat_map(unseen) {
        let junk = [
            Trial::from_fn(|channel, _| push.curve(channel)[60]),
            push.scaled(PerChannel::from_fn(|_| 5.0)),
            push.scaled(PerChannel { force: 5.0, displacement: 1.0 }),
            Trial::from_fn(|channel, i| push.curve(channel)[TRIAL_LEN - 1 - i]),
            Trial::from_fn(|channel, _| push.span(channel) * rng.random_range(0.0..1.0)),
            Trial::from_fn(|_, i| [f32::MAX, f32::NAN, f32::MIN][i % 3]),
        ];
        assert!(accepted(&MODEL, &junk).is_empty());
    }
}

#[test]
fn a_push_scores_the_same_alone_and_in_a_batch() {
    let batch: Vec<_> = (0..PEOPLE).flat_map(|person| pushes(person, 1, 9)).collect();
    for (push, row) in batch.chunks(1).zip(MODEL.score_each(&batch)).step_by(5) {
        assert_eq!(MODEL.score_together(push), row);
    }
}

#[test]
fn several_pushes_decide_together_and_identify_is_stricter() {
    let owner = column(&MODEL, 0);
    for count in 1..=MAX_PUSHES {
        let threshold = MODEL.verify_threshold(owner, count);
        assert!(MODEL.score_together(&unseen(0)[..count])[owner] >= threshold);
        assert!(MODEL.score_together(&pushes(PEOPLE, 0, count))[owner] < threshold);
        assert!(MODEL.identify_threshold(owner, count) > threshold);
    }
}

#[test]
fn a_stricter_rate_raises_every_threshold() {
    let settings = FitSettings { false_match_rate: 0.0001, ..FitSettings::default() };
    let strict = fit(&lab(PEOPLE, KEPT), settings, &|_| ()).unwrap();
    assert!((0..PEOPLE).all(|person| strict.verify_threshold(person, 1) > MODEL.verify_threshold(person, 1)));
}

#[test]
fn probabilities_follow_the_scores() {
    let row = MODEL.score_together(&unseen(0)[..1]);
    assert!(MODEL.probability(row[column(&MODEL, 0)]) > 0.9);
    assert!(MODEL.probability(row[column(&MODEL, 1)]) < 0.1);
}

#[test]
fn a_young_station_says_how_unsure_it_is() {
    let expected = MODEL.expected();
    assert!(!expected.supported && expected.false_match.high > 0.01);
    assert!(expected.to_string().contains("62 people"));
}

#[test]
fn the_same_trials_give_the_same_bytes_in_any_order_on_any_threads() {
    let sessions = |person| enrolled(person, vec![pushes(person, 0, 4), pushes(person, 1, 3)]);
    let mut people: Vec<_> = (0..6).map(sessions).collect();
    let on = |threads, people: &[Enrolled]| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| fitted(people).to_bytes())
    };
    let first = on(1, &people);
    people.reverse();
    for person in &mut people {
        person.sessions.reverse();
        person.sessions[0].reverse();
    }
    assert!(first == on(3, &people));
}

#[test]
fn units_and_ids_change_no_score() {
    let gain = PerChannel { force: 1024.0, displacement: 1.0 / 512.0 };
    let convert = |trials: Vec<Trial>| -> Vec<_> { trials.iter().map(|trial| trial.scaled(gain)).collect() };
    let people: Vec<_> = (0..PEOPLE).map(|i| enrolled(100 - i, vec![convert(pushes(i, 0, KEPT))])).collect();
    let model = fitted(&people);
    assert_eq!(accepted(&model, &convert(unseen(2))), [98; 5]);
    let renamed: Vec<_> = (0..PEOPLE).map(|i| enrolled(100 - i, vec![pushes(i, 0, KEPT)])).collect();
    assert_eq!(fitted(&renamed).score_each(&unseen(2)), MODEL.score_each(&unseen(2)));
}

#[test]
fn bytes_load_again_and_damage_is_an_error() {
    let mut bytes = MODEL.to_bytes();
    assert_eq!(Model::from_bytes(&bytes).unwrap().score_each(&unseen(1)), MODEL.score_each(&unseen(1)));
    for length in [0, 17, 18, 300, bytes.len() / 2, bytes.len() - 1] {
        assert_eq!(Model::from_bytes(&bytes[..length]).err(), Some(LearnError::Damaged));
    }
    let (mut rng, probe) = (ChaCha8Rng::seed_from_u64(0), unseen(1));
    for _ in 0..40 {
        let (at, flip) = (rng.random_range(18..20_000), rng.random_range(1..=u8::MAX));
        bytes[at] ^= flip;
        if let Ok(model) = Model::from_bytes(&bytes) {
            assert_eq!(model.score_together(&probe).len(), model.people().len());
        }
        bytes[at] ^= flip;
    }
    bytes[17] += 1;
    assert_eq!(Model::from_bytes(&bytes).err(), Some(LearnError::OtherVersion));
}

#[test]
fn four_people_are_too_few() {
    let mut people = lab(5, 3);
    people[4].sessions = vec![Vec::new()];
    assert_eq!(fit(&people, FitSettings::default(), &|_| ()).err(), Some(LearnError::TooFewPeople { have: 4 }));
}

#[test]
fn three_trials_of_one_channel_are_enough_to_rank() {
    let settings = FitSettings { channels: Channels::Force, ..FitSettings::default() };
    let model = fit(&lab(5, 3), settings, &|_| ()).unwrap();
    let push = &unseen(3)[0];
    let force_only = Trial::from_fn(|channel, i| if channel == Channel::Force { push.curve(channel)[i] } else { 0.0 });
    let row = model.score_together(&[force_only]);
    assert_eq!(crate::metrics::rank_of(row[column(&model, 3)], &row), 1);
    assert_eq!(row, model.score_together(std::slice::from_ref(push)));
}

#[test]
fn people_who_cannot_be_told_apart_do_not_break_the_fit() {
    for push in [pushes(0, 0, 1).remove(0), Trial::from_fn(|_, _| 1.0)] {
        let people: Vec<_> = (0..5).map(|i| enrolled(i, vec![vec![push.clone(); 1 + i]])).collect();
        assert!(accepted(&fitted(&people), &pushes(1, 0, 3)).is_empty());
    }
}

#[test]
fn someone_enrolled_twice_is_their_own_lookalike() {
    let mut people = lab(6, KEPT);
    people.push(enrolled(6, vec![pushes(2, 1, KEPT)]));
    let model = fitted(&people);
    assert_eq!(model.lookalike(column(&model, 6)).unwrap().0, column(&model, 2));
}

#[test]
fn added_trials_resemble_their_owner_and_nobody_else() {
    for model in [None, Some(&*MODEL)] {
        for person in [0, 1, PEOPLE + 1] {
            let known = pushes(person, 0, KEPT);
            let resembles = |known: &[Trial], new: &[Trial]| resembles(known, new, Channels::Both, model);
            assert!(resembles(&known[..3], &known[3..4]));
            assert!(resembles(&known, &pushes(person, 1, KEPT)));
            assert!(!resembles(&known, &pushes(person + 2, 0, KEPT)));
        }
    }
}

#[test]
fn evaluation_tries_everyone_as_owner_and_as_stranger() {
    let mut people = lab(5, KEPT);
    people[0].sessions.push(pushes(0, 1, 4));
    let evaluation = evaluate(&people, FitSettings::default()).unwrap();
    let later: Vec<_> = evaluation.genuine.iter().filter(|push| push.occasion == Occasion::Later).collect();
    assert_eq!(later.len(), KEPT + 4);
    assert!(later.iter().all(|push| evaluation.people[push.person] == people[0].id));
    assert_eq!(evaluation.impostor.len(), (5 * KEPT + 4) * 4);
    assert!(evaluation.impostor.iter().all(|push| push.person != push.claim));
    assert!(evaluation.comparisons(Occasion::Same).unwrap().eer().value < 0.05);
}

/// Run with and without the `ndarray` feature, and on each kind of processor, this shows that they agree.
/// If the method is changed on purpose, so are these figures and the model's version.
#[test]
fn every_back_end_gives_the_same_scores() {
    // Whole numbers, so that the trials and their digests have the same bits everywhere.
    let push = |person: usize, take: usize| {
        let (rise, height) = (20 + 7 * person + take % 3, 900 + 130 * (person * 3 % 5) + 11 * take);
        Trial::from_fn(|channel, i| {
            let i = if channel == Channel::Force { i } else { i.saturating_sub(3 + person) };
            (height * i.min(rise) / rise * (400 - i * (1 + person % 2)) / 400 + (i * i + take) % 7) as f32
        })
    };
    let people: Vec<_> = (0..5).map(|i| enrolled(i, vec![(0..6).map(|take| push(i, take)).collect()])).collect();
    let model = fitted(&people);
    let mut figures = model.score_together(&[push(1, 6)]);
    figures.push(model.verify_threshold(0, 1));
    let recorded = [-0.0275, 0.2164, -0.0586, -0.0488, -0.0577, 0.4672];
    assert!(
        figures.iter().zip(recorded).all(|(score, recorded)| (score.value() - recorded).abs() < 0.005),
        "{figures:?}"
    );
}
