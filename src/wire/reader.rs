//! Reads lines whose layout is known.

use serde::{Deserialize, Serialize};

use super::cycle::{Cycle, Joined};
use super::decoder::Decoded;
use super::error::WireError;
use super::format::Column;
use super::line::Line;
use super::timeline::{Reading, Timeline};
use crate::domain::PerChannel;

/// How a sample is spread over lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Shape {
    /// One line, with these labels.
    Row(Vec<String>),
    Cycle(Cycle),
}

impl Shape {
    pub fn join(&mut self, line: &Line) -> Joined {
        match (self, line) {
            (Self::Row(labels), Line::Row(row)) if row.is_labelled(labels) => Joined::Row(row.values.clone()),
            (Self::Cycle(cycle), Line::Part(part)) => cycle.join(part),
            (_, Line::Remark) => Joined::Unfinished,
            _ => Joined::Broken,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Reader {
    pub shape: Shape,
    /// A channel that the station does not use is `Skip`.
    pub columns: Vec<Column>,
    pub timeline: Timeline,
}

/// What a line turned out to be.
#[derive(PartialEq)]
pub(super) enum Read {
    Sample,
    NoSampleYet,
    Unreadable,
}

impl Reader {
    pub fn read(&mut self, line: &Line, at: f64, out: &mut impl FnMut(Decoded)) -> Result<Read, WireError> {
        let row = match self.shape.join(line) {
            Joined::Row(row) => row,
            Joined::Unfinished => return Ok(Read::NoSampleYet),
            Joined::Broken => {
                let lines = if let Shape::Cycle(cycle) = &self.shape { cycle.names.len() } else { 1 };
                self.timeline.note_damage(1.0 / lines as f64);
                return Ok(Read::Unreadable);
            }
        };
        let value = |position: Option<usize>| position.and_then(|i| row.get(i)).copied().unwrap_or_default();
        let values = PerChannel::from_fn(|channel| value(self.columns.iter().position(|&c| c == channel.into())));
        self.timeline.push(Reading { stamp: value(Column::clock_among(&self.columns)), values, at }, out)?;
        Ok(Read::Sample)
    }
}
