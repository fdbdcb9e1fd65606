//! The kinds of bank in the default network. They differ so that the banks make different mistakes.

use super::traces::{Edges, STEPS};
use crate::domain::Channel::{self, Displacement, Force};
use crate::learn::lens::{Clock, Curves};

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub(super) reads: &'static [Reads],
    pub(super) edges: Edges,
    /// How strongly slopes and bends are flattened, for each of their standard deviations.
    pub(super) squash: f32,
    /// What a tap's channel is drawn from.
    pub(super) channels: &'static [Channel],
    /// The share of filters that are pooled over only a part of the trial, and that part's reach in steps.
    pub(super) local_share: f64,
    pub(super) local_reach: u16,
    pub lens: Option<(Clock, Curves)>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Reads {
    /// Levels, slopes and bends at one instant: where the movement is, and how it is going there.
    State,
    /// Two differences between nearby instants: a local shape, at any level.
    Shape,
    /// One such difference, and a little of the state.
    ShapeInState,
}

impl Recipe {
    const SHAPE_IN_STATE: Self = Self {
        reads: &[Reads::ShapeInState],
        edges: Edges::RestToRest,
        squash: 2.0,
        // Force is what the person does, and displacement mostly follows it.
        channels: &[Force, Displacement, Force],
        local_share: 0.2,
        local_reach: STEPS as u16 / 2,
        lens: None,
    };
    const SHAPE: Self = Self { reads: &[Reads::Shape], squash: 0.0, ..Self::SHAPE_IN_STATE };
    pub const MIXED: Self =
        Self { reads: &[Reads::State, Reads::Shape], edges: Edges::FromRest, ..Self::SHAPE_IN_STATE };

    pub const FOR_ANY_MOVEMENT: [Self; 4] = [Self::SHAPE_IN_STATE, Self::SHAPE, Self::MIXED, Self::SHAPE_IN_STATE];
    pub const FOR_PULSES: [Self; 4] = [
        Self::SHAPE_IN_STATE.through(Clock::Recorded, Curves::ForceByTravel),
        Self::SHAPE.through(Clock::Stretched, Curves::ForceByTravel),
        Self::MIXED,
        Self::SHAPE_IN_STATE.through(Clock::Stretched, Curves::Recorded),
    ];

    const fn through(mut self, clock: Clock, curves: Curves) -> Self {
        if let Clock::Stretched = clock {
            // Pushes line up well enough for most filters to say where in one they respond.
            (self.local_share, self.local_reach) = (0.7, STEPS as u16 / 5);
        }
        if let Curves::ForceByTravel = curves {
            self.channels = &Channel::ALL;
        }
        Self { lens: Some((clock, curves)), ..self }
    }
}
