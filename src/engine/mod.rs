//! Capture, enrollment and probes, as state machines with no IO.
//!
//! The [`Engine`] takes one [`Input`] and returns [`Output`]s. It reads no clock, file or random source, so the
//! console, scripts and replay share every rule and a recorded session replays exactly.

pub mod calibration;
mod capture;
mod enrollment;
mod event;
mod inspect;
pub mod lockout;
mod retry;
mod tape;
mod task;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use capture::{Capture, Heard, Pace, Prompt};
pub use enrollment::EnrollPlan;
pub use event::{Caution, Event, LinkState, Outcome, Source, Status, TrialReport, Verdict};
pub use retry::Retry;
use serde::{Deserialize, Serialize};
use tape::Recorder;
pub use tape::{Bookmark, Input, Tape};
pub use task::{Aim, Attendance, Effect, Plan, Task};

use crate::domain::{Channel, PerChannel, Sample};
use crate::signal::{Mains, Push};
use crate::wire::{Decoded, Decoder, LineFormat, Origin, WireError};

/// Everything outside the inputs that can change an outcome. Journals record it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub line: LineFormat,
    pub mains: Mains,
    /// From the rig's units to the station's.
    pub gain: PerChannel<f64>,
    pub rest_seconds: f64,
    pub push_timeout_seconds: f64,
    pub min_correlation: f64,
}

impl Settings {
    pub fn lead(&self) -> Channel {
        self.line.channels.lead()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Command {
    Pause,
    Resume,
    Undo,
    SkipPractice,
}

pub enum Output {
    Sample(Sample),
    /// The rig rebooted, or its clock restarted.
    Restarted,
    Unreadable(WireError),
    Cue,
    Settled(Box<Settled>),
}

/// An attempt, or a command that changed the task: one entry of a journal.
pub struct Settled {
    pub tape: Tape,
    pub push: Option<Push>,
    pub event: Option<Event>,
    pub effect: Effect,
}

struct Session {
    task: Task,
    capture: Capture,
    recorder: Recorder,
}

pub struct Engine {
    settings: Settings,
    origin: Origin,
    decoder: Decoder,
    session: Option<Session>,
}

impl Engine {
    /// An engine with no task, which only decodes.
    pub fn new(settings: Settings, origin: Origin) -> Self {
        Self { decoder: Decoder::new(settings.line.clone(), origin), settings, origin, session: None }
    }

    pub fn begin(&mut self, plan: Plan, attendance: Attendance) {
        let weakest = PerChannel::from_fn(|channel| plan.weakest[channel] / self.settings.gain[channel].abs());
        let capture = Capture::new(attendance.pace(), weakest);
        let recorder = Recorder::new(Bookmark { decoder: self.decoder.clone(), capture: capture.clone() });
        self.session = Some(Session { task: Task::new(plan, attendance, self.settings.lead()), capture, recorder });
    }

    /// For a calibration made since the engine was created.
    pub fn set_gain(&mut self, gain: PerChannel<f64>) {
        self.settings.gain = gain;
    }

    pub fn abandon(&mut self) {
        self.session = None;
    }

    /// Moves to where a recorded attempt starts. `None` if the bookmark is no state this engine can be in.
    pub fn seek(&mut self, start: &Bookmark) -> Option<()> {
        start.capture.is_coherent().then_some(())?;
        self.decoder = start.decoder.clone();
        if let Some(session) = &mut self.session {
            session.capture = start.capture.clone();
            session.recorder = Recorder::new(start.clone());
        }
        Some(())
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    pub fn task(&self) -> Option<&Task> {
        self.session.as_ref().map(|session| &session.task)
    }

    pub fn capture(&self) -> Option<&Capture> {
        self.session.as_ref().map(|session| &session.capture)
    }

    pub fn step(&mut self, input: &Input, out: &mut Vec<Output>) {
        if let (Some(session), false) = (&mut self.session, matches!(input, Input::Bytes(..))) {
            session.recorder.record(input.clone());
        }
        match input {
            // Line by line, so that an attempt ends at the same byte however the reads fell.
            Input::Bytes(at, bytes) => {
                bytes.split_inclusive(|&b| b == b'\n').for_each(|line| self.read(*at, line, out))
            }
            Input::Command(command) => self.obey(*command, out),
            Input::CueShown => self.listen(out, |capture, _| {
                capture.cue_shown();
                None
            }),
            Input::Unplugged => {
                self.decoder = Decoder::new(self.settings.line.clone(), self.origin);
                self.listen(out, |capture, _| capture.interrupt());
            }
            Input::End => {
                let mut decoded = Vec::new();
                self.decoder.finish(&mut decoded);
                self.hear(decoded, out);
                self.listen(out, Capture::finish);
            }
        }
    }

    fn read(&mut self, at: u64, line: &[u8], out: &mut Vec<Output>) {
        if let Some(session) = &mut self.session {
            session.recorder.trim(&self.decoder, &session.capture);
            session.recorder.record_bytes(at, line);
        }
        let mut decoded = Vec::new();
        self.decoder.feed(line, Duration::from_micros(at), &mut decoded);
        self.hear(decoded, out);
    }

    fn hear(&mut self, decoded: Vec<Decoded>, out: &mut Vec<Output>) {
        // Samples decoded along with an attempt's last would be on no tape, so the capture skips them.
        let mut settled = false;
        for item in decoded {
            let before = out.len();
            if !settled {
                self.listen(out, |capture, settings| capture.hear(&item, settings));
            }
            settled |= matches!(out[before..], [Output::Settled(_)]);
            match item {
                Decoded::Sample(sample) => out.insert(before, Output::Sample(sample)),
                Decoded::Restarted => out.push(Output::Restarted),
                Decoded::Unreadable(error) => out.push(Output::Unreadable(error)),
                Decoded::Lost(_) => {}
            }
        }
    }

    fn listen(&mut self, out: &mut Vec<Output>, act: impl FnOnce(&mut Capture, &Settings) -> Option<Heard>) {
        let Some(session) = &mut self.session else { return };
        match act(&mut session.capture, &self.settings) {
            None => {}
            Some(Heard::Cue) => out.push(Output::Cue),
            Some(Heard::Attempt(result)) => {
                let (event, effect) = session.task.attempt(&result, &self.settings);
                self.settle(result.ok(), Some(event), effect, out);
            }
        }
    }

    fn obey(&mut self, command: Command, out: &mut Vec<Output>) {
        let Some(Session { task, capture, .. }) = &mut self.session else { return };
        match command {
            Command::Pause => capture.pause(),
            Command::Resume => capture.resume(&self.settings),
            Command::Undo => {
                let Some((event, effect)) = task.undo() else { return };
                capture.start_over(&self.settings);
                self.settle(None, Some(event), effect, out);
            }
            Command::SkipPractice if task.practice_left() > 0 => {
                task.skip_practice();
                capture.start_over(&self.settings);
                self.settle(None, None, Effect::None, out);
            }
            Command::SkipPractice => {}
        }
    }

    fn settle(&mut self, push: Option<Push>, event: Option<Event>, effect: Effect, out: &mut Vec<Output>) {
        let Some(Session { task, capture, recorder }) = &mut self.session else { return };
        if effect == Effect::Pause {
            capture.pause();
        }
        let tape = recorder.cut(Bookmark { decoder: self.decoder.clone(), capture: capture.clone() });
        if task.ends_with(&effect) {
            self.session = None;
        }
        out.push(Output::Settled(Box::new(Settled { tape, push, event, effect })));
    }
}
