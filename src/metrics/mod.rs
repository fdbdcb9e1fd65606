//! Error rates, as fractions, and how sure they are.

mod comparisons;
mod interval;
mod ranks;

pub use comparisons::{Comparison, Comparisons, DetPoint};
pub use interval::{Estimate, Evidence, Tally};
pub use ranks::{cmc, rank_of};
