use super::Refusal;
use crate::domain::{Sample, Trial};
use crate::engine::{Engine, Event, Verdict};

/// Whatever shows a session: the console, or a script's standard output.
///
/// In a live session it is called on the driver's thread, so it must never wait for a terminal or a pipe. Once it has
/// shown an [`Event::Cue`] it calls [`Remote::cue_shown`](super::Remote::cue_shown).
pub trait Face: Send {
    fn event(&mut self, event: &Event);

    fn ended(&mut self, ending: Ending);

    /// The port has opened, on a rig with this USB identity.
    fn connected(&mut self, _rig: Option<&str>) {}

    /// Each reading, in the rig's own units.
    fn sample(&mut self, _sample: Sample) {}

    /// The curves of an attempt, before its event.
    fn pushed(&mut self, _trial: &Trial) {}

    /// After each input, and several times a second in any case.
    fn state(&mut self, _engine: &Engine) {}

    /// Lets a replay be left part of the way through.
    fn has_left(&self) -> bool {
        false
    }
}

/// How a job ended.
#[derive(Debug)]
pub enum Ending {
    /// The profile is complete, and the model is now behind.
    Enrolled,
    /// With the lock or pause that a failed attempt has brought on.
    Decided(Verdict, Option<Refusal>),
    /// No usable recording, or a failure to enroll: the cause and the remedy.
    Unusable(String),
    Refused(Refusal),
    /// By the user or a signal.
    Stopped,
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Ending {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().map_or_else(Self::Failed, Self::Refused)
    }
}
