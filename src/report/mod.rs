//! Self-contained HTML pages: a station's error rates, and the charts that the study's page shares.

pub(crate) mod axis;
pub(crate) mod chart;
mod curves;
pub(crate) mod page;
mod station;
mod summary;
#[cfg(test)]
mod tests;

pub use station::{Failure, Failures, PAGE, Report};
pub use summary::{Confusion, Errors, PersonErrors, Summary};
