//! The covariance of features within a person, and its removal.

use faer::{Col, Mat, MatRef, Scale};

use super::linear::{Cholesky, add_scatter, mean, side_by_side};
use crate::learn::LearnError;

/// People whose examples go through one matrix product.
pub const GROUP: usize = 8;
/// The share of its variance that is added to a feature that tells people apart well. Poorer ones get more.
const SHRINKAGE: f32 = 0.015;
/// No feature is believed steadier than this share of the average.
const FLOOR: f32 = 0.001;

/// Some of one person's residuals, as columns, and a weight for each.
pub type Weighted<'a> = (MatRef<'a, f32>, &'a [f32]);

/// The lower triangle of a weighted sum of residuals' outer products.
pub struct Scatter {
    sum: Mat<f32>,
    weight: f32,
}

impl Scatter {
    pub fn of(width: usize, people: &[Weighted]) -> Self {
        let mut sum = Mat::zeros(width, width);
        for group in people.chunks(GROUP) {
            let (residuals, weights): (Vec<_>, Vec<_>) = group.iter().copied().unzip();
            let mut residuals = side_by_side(&residuals);
            for (mut residual, weight) in residuals.col_iter_mut().zip(weights.concat()) {
                residual *= Scale(weight.sqrt());
            }
            add_scatter(&mut sum, residuals.as_ref());
        }
        Self { sum, weight: people.iter().flat_map(|(_, weights)| *weights).sum() }
    }
}

pub struct Whitening {
    /// The average person's features.
    pub centre: Col<f32>,
    pub factor: Cholesky,
}

impl Whitening {
    /// `means` holds a column for each person. `between_share` of their covariance is added to that within.
    pub fn fit(scatters: &[&Scatter], means: &[MatRef<f32>], between_share: f32) -> Result<Self, LearnError> {
        let mut gaps = side_by_side(means);
        let (width, people, centre) = (gaps.nrows(), gaps.ncols() as f32, mean(gaps.as_ref()));
        gaps.col_iter_mut().for_each(|mut gap| gap -= &centre);

        let share = 1.0 / scatters.iter().map(|scatter| scatter.weight).sum::<f32>();
        let mut covariance = Mat::<f32>::zeros(width, width);
        for column in 0..width {
            let lower = &mut covariance.col_as_slice_mut(column)[column..];
            for scatter in scatters {
                let sums = &scatter.sum.col_as_slice(column)[column..];
                lower.iter_mut().zip(sums).for_each(|(value, sum)| *value += sum * share);
            }
        }

        let floor = FLOOR * (0..width).map(|i| covariance[(i, i)]).sum::<f32>() / width as f32 + 1e-12;
        for (i, gaps) in gaps.row_iter().enumerate() {
            let within = covariance[(i, i)] + floor;
            let between = gaps.iter().map(|gap| gap * gap).sum::<f32>() / people + floor;
            covariance[(i, i)] += floor + SHRINKAGE * within * (within + between) / (between + 0.02 * within);
        }
        add_scatter(&mut covariance, (gaps * Scale((between_share / people).sqrt())).as_ref());
        Ok(Self { centre, factor: Cholesky::of(covariance)? })
    }
}
