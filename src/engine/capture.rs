//! Finds rest, gives the cue, and follows a push to its release. All time is the rig's.

use serde::{Deserialize, Serialize};

use super::inspect::{Context, inspect};
use super::{Retry, Settings};
use crate::domain::{Channel, PerChannel, Sample};
use crate::signal::{Block, Push, REST_BLOCKS, Rest, Trace};
use crate::wire::Decoded;

/// Rest kept ahead of a push, in blocks.
const HISTORY_BLOCKS: usize = 20;
/// Recorded past the trial's end, so that the filters settle outside it.
const MARGIN_SECONDS: f64 = 0.04;
/// A movement starts this many noise widths from rest.
const TRIGGER_NOISE: f64 = 4.5;
/// Shares of a push that count as nothing: drift at rest, a touch after the cue, a fidget before it.
const NEGLIGIBLE_DRIFT: f64 = 0.015;
const NEGLIGIBLE_TOUCH: f64 = 0.02;
const NEGLIGIBLE_FIDGET: f64 = 0.1;
/// A push is released once it has stayed below this share of its peak for [`RELEASE_SECONDS`].
const RELEASE_SHARE: f64 = 0.2;
const RELEASE_SECONDS: f64 = 0.14;
/// A finger is never steadier than the bare sensor, so a level with this share of the rest's noise is the true rest.
const STILLER_SHARE: f64 = 0.5;
/// After this long without a good push, the next may be another person's, on a re-seated piston.
const MEMORY_SECONDS: f64 = 60.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pace {
    /// The person rests, then answers a cue in time.
    Cued,
    /// Nobody follows cues: every push that follows rest is an attempt.
    Free,
}

impl Pace {
    /// Recordings made elsewhere hold their pushes for longer.
    fn longest_push_seconds(self) -> f64 {
        match self {
            Self::Cued => 4.0,
            Self::Free => 15.0,
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Heard {
    Cue,
    Attempt(Result<Push, Retry>),
}

/// What the person at the rig should be doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prompt {
    HoldStill,
    Rest { seconds_left: f64 },
    Push,
    Release,
    Paused,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Cue {
    NotBefore(Option<f64>),
    Given,
    ShownAt(f64),
    Paused,
}

/// The last good push: its size gives the scale of things, and its rest is where the piston belongs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Memory {
    pub time: f64,
    pub size: PerChannel<f64>,
    pub home: f64,
}

#[derive(Clone, Debug)]
struct Movement {
    rest: Rest,
    began: f64,
    peak: PerChannel<f64>,
    /// When the push was last high.
    high_at: f64,
    /// When the trial is complete; known from the release on.
    ends_at: Option<f64>,
}

impl Movement {
    /// Whether its "rest" was a held push, and it has been at the true rest for a second. No noise at all is clipping.
    fn is_letting_go(&self, blocks: &[Block], channel: Channel, least_noise: f64) -> bool {
        let noise = blocks.last_chunk::<HISTORY_BLOCKS>().map_or(0.0, |last| Rest::wandering(last).noise[channel]);
        0.0 < noise && noise.max(least_noise) < STILLER_SHARE * self.rest.noise[channel]
    }
}

/// Journals store this between movements.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capture {
    pace: Pace,
    /// The size of the weakest push to expect, or zero: the scale of things until there has been one.
    weakest: PerChannel<f64>,
    cue: Cue,
    rest: Option<Rest>,
    memory: Option<Memory>,
    /// The smallest step each channel has made: at most one count of its converter.
    resolution: PerChannel<Option<f64>>,
    lost_at: Vec<f64>,
    blocks: Vec<Block>,
    samples: Vec<Sample>,
    /// How many of the last samples are in no block yet.
    loose: usize,
    #[serde(skip)]
    movement: Option<Movement>,
}

impl Capture {
    pub fn new(pace: Pace, weakest: PerChannel<f64>) -> Self {
        Self {
            pace,
            weakest,
            cue: Cue::NotBefore(None),
            rest: None,
            memory: None,
            resolution: PerChannel::default(),
            lost_at: Vec::new(),
            blocks: Vec::new(),
            samples: Vec::new(),
            loose: 0,
            movement: None,
        }
    }

    pub fn hear(&mut self, decoded: &Decoded, settings: &Settings) -> Option<Heard> {
        match decoded {
            Decoded::Sample(sample) => self.sample(*sample, settings),
            Decoded::Lost(_) => {
                self.lost_at.push(self.now());
                self.lost_at.dedup();
                None
            }
            Decoded::Restarted | Decoded::Unreadable(_) => self.interrupt(),
        }
    }

    fn sample(&mut self, sample: Sample, settings: &Settings) -> Option<Heard> {
        self.note_resolution(sample);
        self.samples.push(sample);
        self.loose += 1;
        if self.movement.as_ref().and_then(|movement| movement.ends_at).is_some_and(|end| sample.time >= end) {
            return self.conclude(settings);
        }
        let block = Block::of(&self.samples[self.samples.len() - self.loose..])?;
        self.loose = 0;
        self.blocks.push(block);
        if self.pace == Pace::Free && self.rest.is_none() && self.cue == Cue::NotBefore(None) {
            self.rest = Rest::in_hindsight(&self.blocks, settings.lead());
            self.movement = self.movement_in(&block);
            if self.movement.is_some() {
                self.cue = Cue::Given;
                return Some(Heard::Cue);
            }
            self.rest = None;
        }
        if self.movement.is_none() {
            self.movement = self.movement_in(&block);
        }
        if self.movement.is_some() { self.follow(&block, settings) } else { self.idle(settings) }
    }

    /// The stream broke, or its clock restarted: only a push in flight is void.
    pub fn interrupt(&mut self) -> Option<Heard> {
        let voided = self.is_answering().then_some(Heard::Attempt(Err(Retry::LostSamples)));
        let cue = if self.cue == Cue::Paused { Cue::Paused } else { Cue::NotBefore(None) };
        *self = Self { cue, ..Self::new(self.pace, self.weakest) };
        voided
    }

    /// The stream has ended. A push that has come down by then still counts.
    pub fn finish(&mut self, settings: &Settings) -> Option<Heard> {
        let (movement, last) = (self.movement.as_ref()?, self.samples.last()?);
        let lead = settings.lead();
        let down = (last[lead] - movement.rest.level[lead]).abs() < RELEASE_SHARE * movement.peak[lead];
        if down || movement.ends_at.is_some() { self.conclude(settings) } else { None }
    }

    pub fn cue_shown(&mut self) {
        if self.cue == Cue::Given {
            self.cue = Cue::ShownAt(self.now());
        }
    }

    pub fn pause(&mut self) {
        self.cue = Cue::Paused;
        self.movement = None;
    }

    pub fn resume(&mut self, settings: &Settings) {
        if self.cue == Cue::Paused {
            self.cue = Cue::NotBefore(Some(self.now() + settings.rest_seconds));
        }
    }

    /// Withdraws the cue and rests again.
    pub fn start_over(&mut self, settings: &Settings) {
        if self.cue != Cue::Paused {
            self.await_rest(self.now(), settings);
        }
    }

    pub fn is_cued(&self) -> bool {
        matches!(self.cue, Cue::Given | Cue::ShownAt(_))
    }

    pub fn is_moving(&self) -> bool {
        self.movement.is_some()
    }

    /// Whether a push that answers a cue is under way.
    pub fn is_answering(&self) -> bool {
        self.is_cued() && self.is_moving()
    }

    pub fn prompt(&self) -> Prompt {
        match self.cue {
            Cue::Paused => Prompt::Paused,
            _ if self.is_moving() => Prompt::Release,
            Cue::Given | Cue::ShownAt(_) => Prompt::Push,
            Cue::NotBefore(Some(due)) if due > self.now() => Prompt::Rest { seconds_left: due - self.now() },
            Cue::NotBefore(_) => Prompt::HoldStill,
        }
    }

    pub fn now(&self) -> f64 {
        self.samples.last().map_or(0.0, |sample| sample.time)
    }

    fn note_resolution(&mut self, sample: Sample) {
        let Some(previous) = self.samples.last() else { return };
        for channel in Channel::ALL {
            let step = (sample[channel] - previous[channel]).abs();
            if step > 0.0 && step < self.resolution[channel].unwrap_or(f64::MAX) {
                self.resolution[channel] = Some(step);
            }
        }
    }

    /// A converter hides whatever is under half a count.
    fn least_noise(&self, channel: Channel) -> f64 {
        self.resolution[channel].unwrap_or(0.0) / 2.0
    }

    fn share_of_a_push(&self, share: f64) -> PerChannel<f64> {
        let last = self.memory.map(|memory| memory.size).unwrap_or_default();
        PerChannel::from_fn(|channel| share * last[channel].max(self.weakest[channel]))
    }

    fn movement_in(&self, block: &Block) -> Option<Movement> {
        let mut rest = self.rest.filter(|_| self.cue != Cue::Paused)?;
        let negligible = self.share_of_a_push(if self.is_cued() { NEGLIGIBLE_TOUCH } else { NEGLIGIBLE_FIDGET });
        for channel in Channel::ALL {
            rest.noise[channel] = rest.noise[channel].max(self.least_noise(channel));
        }
        let departs = |channel| {
            let distance = (block.level[channel] - rest.level[channel]).abs();
            distance > (TRIGGER_NOISE * rest.noise[channel]).max(negligible[channel])
        };
        let now = self.now();
        let movement = Movement { rest, began: now, peak: PerChannel::default(), high_at: now, ends_at: None };
        Channel::ALL.into_iter().any(departs).then_some(movement)
    }

    fn idle(&mut self, settings: &Settings) -> Option<Heard> {
        let now = self.now();
        self.keep_last_blocks(HISTORY_BLOCKS);
        self.memory = self.memory.filter(|memory| now - memory.time < MEMORY_SECONDS);
        let still = self.present_rest();
        self.rest = still.or(self.rest.filter(|_| self.cue != Cue::Paused));
        match self.cue {
            Cue::NotBefore(due) if still.is_some() && due.is_none_or(|due| now >= due) => {
                self.cue = Cue::Given;
                Some(Heard::Cue)
            }
            Cue::ShownAt(shown) if self.pace == Pace::Cued && now - shown >= settings.push_timeout_seconds => {
                self.cue = Cue::NotBefore(Some(now + settings.rest_seconds));
                Some(Heard::Attempt(Err(Retry::NoPush)))
            }
            _ => None,
        }
    }

    fn present_rest(&mut self) -> Option<Rest> {
        let still = self.stillness();
        if still.is_some() && self.rest.is_none() {
            // What came before was movement, which says nothing of the noise.
            self.keep_last_blocks(REST_BLOCKS);
        }
        let (wandering, fidget) = (Rest::wandering(&self.blocks), self.share_of_a_push(NEGLIGIBLE_FIDGET));
        let is_unscaled = fidget == PerChannel::default();
        match still {
            // With no push to compare it with, only its own past shows how far rest can stray.
            Some(still) if is_unscaled => {
                Some(Rest { noise: PerChannel::from_fn(|c| still.noise[c].max(wandering.noise[c])), ..still })
            }
            None if self.blocks.len() == HISTORY_BLOCKS => {
                let is_slight = Channel::ALL.into_iter().all(|c| 3.0 * wandering.noise[c] <= fidget[c]);
                (is_unscaled || is_slight).then_some(wandering)
            }
            _ => still,
        }
    }

    fn stillness(&self) -> Option<Rest> {
        let blocks = self.blocks.last_chunk::<REST_BLOCKS>()?;
        let count: usize = blocks.iter().map(|block| block.samples).sum();
        let samples = &self.samples[self.samples.len().saturating_sub(count)..];
        Rest::find(blocks, samples, self.share_of_a_push(NEGLIGIBLE_DRIFT))
    }

    fn follow(&mut self, block: &Block, settings: &Settings) -> Option<Heard> {
        let (now, lead) = (self.now(), settings.lead());
        let least_noise = self.least_noise(lead);
        let movement = self.movement.as_mut()?;
        let distance = PerChannel::from_fn(|channel| (block.level[channel] - movement.rest.level[channel]).abs());
        movement.peak = PerChannel::from_fn(|channel| movement.peak[channel].max(distance[channel]));
        let stands_out = |channel, noises: f64| movement.peak[channel] > noises * movement.rest.noise[channel];

        // With a dead force sensor, the piston still shows when the push is over.
        let guide = if stands_out(lead, TRIGGER_NOISE) { lead } else { Channel::Displacement };
        if !stands_out(guide, 3.0 * TRIGGER_NOISE) && now - movement.began > 1.0 {
            // A finger laid on the piston, or drift: this is the new rest.
            self.movement = None;
            return self.idle(settings);
        }
        if distance[guide] > RELEASE_SHARE * movement.peak[guide] {
            (movement.high_at, movement.ends_at) = (now, None);
        } else if movement.ends_at.is_none() && now - movement.high_at >= RELEASE_SECONDS {
            let trace = Trace::despiked(&self.samples, settings.mains)?;
            movement.ends_at = Some(trace.onset(guide).end() + MARGIN_SECONDS);
        }
        let is_away = guide == lead && movement.high_at == now;
        let retry = if is_away && movement.is_letting_go(&self.blocks, lead, least_noise) {
            Retry::NotAtStart
        } else if movement.ends_at.is_none() && now - movement.began > self.pace.longest_push_seconds() {
            Retry::NotReleased
        } else {
            return None;
        };
        let reported = self.is_cued().then_some(Heard::Attempt(Err(retry)));
        self.await_rest(now, settings);
        reported
    }

    fn conclude(&mut self, settings: &Settings) -> Option<Heard> {
        let movement = self.movement.take()?;
        let context = Context { rest: movement.rest, memory: self.memory, lost_at: &self.lost_at };
        let Some(found) = inspect(&self.samples, &context, settings) else {
            self.forget_before(movement.high_at);
            return None;
        };
        let result = match found {
            _ if !self.is_cued() => Err(Retry::EarlyStart),
            Ok((push, memory)) => {
                self.memory = Some(memory);
                Ok(push)
            }
            Err(retry) => Err(retry),
        };
        self.await_rest(movement.high_at, settings);
        Some(Heard::Attempt(result))
    }

    fn await_rest(&mut self, released: f64, settings: &Settings) {
        let due = (self.pace == Pace::Cued).then_some(released + settings.rest_seconds);
        (self.cue, self.rest, self.movement) = (Cue::NotBefore(due), None, None);
        self.forget_before(released + RELEASE_SECONDS);
    }

    /// Drops a push that is over, so that no trace of it reaches the next attempt's journal entry.
    fn forget_before(&mut self, time: f64) {
        let mut later = self.samples.iter().filter(|sample| sample.time > time).count().saturating_sub(self.loose);
        let fits = |block: &&Block| later.checked_sub(block.samples).map(|left| later = left).is_some();
        let count = self.blocks.iter().rev().take_while(fits).count();
        self.keep_last_blocks(count.min(HISTORY_BLOCKS));
    }

    fn keep_last_blocks(&mut self, count: usize) {
        let dropped: usize = self.blocks.drain(..self.blocks.len().saturating_sub(count)).map(|b| b.samples).sum();
        // The newest sample stays, since it tells the time.
        let excess = dropped.min(self.samples.len().saturating_sub(1));
        self.loose += dropped - excess;
        self.samples.drain(..excess);
        let oldest = self.samples.first().map_or(f64::MAX, |sample| sample.time);
        self.lost_at.retain(|&time| time >= oldest);
    }

    /// Whether state read from a journal is one that this machine can be in.
    pub(super) fn is_coherent(&self) -> bool {
        let counted = self.blocks.iter().try_fold(self.loose, |sum, block| sum.checked_add(block.samples));
        counted == Some(self.samples.len())
    }
}
