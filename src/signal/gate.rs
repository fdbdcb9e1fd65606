//! The correlation gate: which of a session's trials agree with each other.

use crate::domain::{Curve, TRIAL_LEN};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judged {
    pub kept: bool,
    /// The mean correlation with the other trials that are kept; `None` if there are no others.
    pub correlation: Option<f64>,
}

/// Judges `candidates` against each other and against `settled` trials, which stay whatever happens.
///
/// The trial that agrees least with the rest goes, again and again, until each one left reaches `least` and at
/// most `room` are left. Order counts only in a tie, so an odd first trial has no privilege.
pub fn select(settled: &[&Shape], candidates: &[&Shape], least: f64, room: usize) -> Vec<Judged> {
    let mut group = Group::of(settled.iter().map(|&&shape| shape));
    let floor = group.consistency().map_or(least, |settled| settled.min(least));
    candidates.iter().for_each(|shape| group.add(shape, 1.0));

    // Of two that disagree, nothing says which is the odd one.
    let undecidable = settled.len() + candidates.len() < 3;
    let mut kept: Vec<usize> = (0..candidates.len()).collect();
    loop {
        let mut ranked: Vec<_> =
            kept.iter().filter_map(|&i| Some((i, group.agreement(candidates[i], true)?))).collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)));
        let failing = if undecidable { 0 } else { ranked.partition_point(|&(_, r)| r < least) };
        let loose = !undecidable && group.consistency().is_some_and(|r| r < floor);
        // Large sessions shed a hundredth at a time, which keeps the work near linear.
        let leaving = failing.min(ranked.len().div_ceil(100)).max(usize::from(loose || kept.len() > room));
        if leaving == 0 || ranked.is_empty() {
            break;
        }
        for &(i, _) in &ranked[..leaving] {
            group.add(candidates[i], -1.0);
        }
        kept = ranked[leaving..].iter().map(|&(i, _)| i).collect();
    }

    kept.sort_unstable();
    let judge = |(i, shape)| {
        let kept = kept.binary_search(&i).is_ok();
        Judged { kept, correlation: group.agreement(shape, kept) }
    };
    candidates.iter().copied().enumerate().map(judge).collect()
}

/// The paper's measure: the mean correlation over all pairs. `None` of fewer than two curves.
pub fn consistency<'a>(curves: impl IntoIterator<Item = &'a Curve>) -> Option<f64> {
    Group::of(curves.into_iter().map(shape)).consistency()
}

/// A curve with zero mean and unit length: the dot product of two is their correlation.
pub type Shape = [f64; TRIAL_LEN];

pub fn shape(curve: &Curve) -> Shape {
    let mean = curve.iter().map(|&value| f64::from(value)).sum::<f64>() / TRIAL_LEN as f64;
    let centred = curve.map(|value| f64::from(value) - mean);
    let length = dot(&centred, &centred).sqrt().max(f64::MIN_POSITIVE);
    centred.map(|value| value / length)
}

fn dot(a: &Shape, b: &Shape) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The sum of a set's shapes, from which every mean correlation follows without visiting pairs.
struct Group {
    sum: Shape,
    count: f64,
}

impl Group {
    fn of(shapes: impl Iterator<Item = Shape>) -> Self {
        let mut group = Self { sum: [0.0; TRIAL_LEN], count: 0.0 };
        shapes.for_each(|shape| group.add(&shape, 1.0));
        group
    }

    fn add(&mut self, shape: &Shape, weight: f64) {
        self.sum.iter_mut().zip(shape).for_each(|(sum, value)| *sum += weight * value);
        self.count += weight;
    }

    fn agreement(&self, shape: &Shape, is_member: bool) -> Option<f64> {
        let own = f64::from(u8::from(is_member));
        (self.count > own).then(|| ((dot(shape, &self.sum) - own) / (self.count - own)).clamp(-1.0, 1.0))
    }

    fn consistency(&self) -> Option<f64> {
        let pairs = self.count * (self.count - 1.0);
        (pairs > 0.0).then(|| ((dot(&self.sum, &self.sum) - self.count) / pairs).clamp(-1.0, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn bell(centre: f32) -> Curve {
        std::array::from_fn(|i| (-((i as f32 - centre) / 25.0).powi(2)).exp())
    }

    fn kept(settled: &[f32], centres: &[f32], least: f64) -> Vec<bool> {
        let [settled, curves] =
            [settled, centres].map(|centres| centres.iter().map(|&c| shape(&bell(c))).collect::<Vec<_>>());
        let [settled, curves] = [&settled, &curves].map(|curves| curves.iter().collect::<Vec<_>>());
        select(&settled, &curves, least, usize::MAX).iter().map(|judged| judged.kept).collect()
    }

    #[test]
    fn an_odd_first_trial_is_dropped() {
        assert_eq!(kept(&[], &[120.0, 50.0], 0.95), [true, true]);
        assert_eq!(kept(&[], &[120.0, 50.0, 51.0], 0.95), [false, true, true]);
        assert_eq!(kept(&[], &[120.0, 121.0, 50.0, 51.0, 49.0], 0.95), [false, false, true, true, true]);
    }

    #[test]
    fn settled_trials_are_never_outvoted() {
        assert_eq!(kept(&[50.0, 51.0, 49.0], &[120.0; 5], 0.95), [false; 5]);
    }

    #[test]
    fn minus_one_keeps_all() {
        assert_eq!(kept(&[], &[10.0, 100.0, 190.0], -1.0), [true; 3]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_kept_set_meets_the_mean_correlation(centres in prop::collection::vec(40f32..70.0, 3..40)) {
            let flags = kept(&[], &centres, 0.95);
            let curves: Vec<_> = centres.iter().zip(flags).filter(|pair| pair.1).map(|(&c, _)| bell(c)).collect();
            prop_assert!(!curves.is_empty());
            prop_assert!(consistency(&curves).is_none_or(|r| r >= 0.95));
        }
    }
}
