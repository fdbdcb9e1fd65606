//! A rig's check-up: a few seconds of rest, one push, and what they say about the rig.

mod finding;
mod measure;
#[cfg(test)]
mod tests;

pub use finding::{Fault, Finding};

use self::measure::{Quiet, Swing};
use super::{Mains, is_clipped};
use crate::domain::{Channel, Channels, PerChannel, Sample, figure};
use crate::wire::LineStats;

const LISTEN_SECONDS: f64 = 3.0;
const WAIT_SECONDS: f64 = 8.0;
const PUSH_SECONDS: f64 = 1.5;
/// A restart begins the check-up again, but not for ever.
const MOST_RESTARTS: usize = 3;
/// A push is a departure from rest that lasts this long, which a spike does not.
const MOVING_SECONDS: f64 = 0.05;

/// A fast push rises in about 0.1 s, and its shape needs some ten samples of that.
const LEAST_RATE_HZ: f64 = 100.0;
/// As a share of the sample period. Timestamps rounded to milliseconds stay below it.
const MOST_JITTER: f64 = 0.3;
/// At this share of samples, one push in five has a hole in it.
const MOST_LOSS: f64 = 0.001;
/// These three are shares of the push's height.
const MOST_NOISE: f64 = 0.02;
const MOST_NOTCHED_HUM: f64 = 0.05;
const MOST_UNNOTCHED_HUM: f64 = 0.005;
/// Force moves the piston, so travel cannot come first by more than the sensors' own delays.
const MOST_TRAVEL_LEAD_SECONDS: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Listening,
    AwaitingPush,
    Done,
}

/// Collects the samples of a check-up, timed on the rig's clock.
#[derive(Clone, Debug)]
pub struct Checkup {
    channels: Channels,
    mains: Mains,
    samples: Vec<Sample>,
    quiet: Option<PerChannel<Quiet>>,
    /// The last sample at rest since the push was asked for.
    rested: Option<usize>,
    onset: Option<usize>,
    restarts: usize,
}

impl Checkup {
    pub fn new(channels: Channels, mains: Mains) -> Self {
        Self { channels, mains, samples: Vec::new(), quiet: None, rested: None, onset: None, restarts: 0 }
    }

    pub fn step(&self) -> Step {
        let since = |from: usize| self.samples[self.samples.len() - 1].time - self.samples[from].time;
        match self.onset {
            _ if self.restarts == MOST_RESTARTS => Step::Done,
            _ if self.quiet.is_none() => Step::Listening,
            Some(onset) if since(onset) >= PUSH_SECONDS => Step::Done,
            None if since(0) >= LISTEN_SECONDS + WAIT_SECONDS => Step::Done,
            _ => Step::AwaitingPush,
        }
    }

    pub fn add(&mut self, sample: Sample) {
        if self.step() == Step::Done {
            return;
        }
        if self.samples.last().is_some_and(|last| sample.time <= last.time) {
            *self = Self { restarts: self.restarts + 1, ..Self::new(self.channels, self.mains) };
        }
        self.samples.push(sample);
        match self.quiet {
            None if sample.time - self.samples[0].time >= LISTEN_SECONDS => {
                self.quiet = Some(PerChannel::from_fn(|channel| Quiet::of(&self.samples, channel)));
            }
            Some(quiet) if self.onset.is_none() => {
                if !self.channels.used().iter().any(|&channel| quiet[channel].is_left_by(sample[channel])) {
                    self.rested = Some(self.samples.len() - 1);
                }
                let lasts = |&from: &usize| sample.time - self.samples[from].time >= MOVING_SECONDS;
                self.onset = self.rested.filter(|from| self.samples.len() - from > 2).filter(lasts);
            }
            _ => {}
        }
    }

    /// Everything measured so far.
    pub fn findings(&self, stats: &LineStats) -> Vec<Finding> {
        let Some(quiet) = self.quiet else {
            return (self.step() == Step::Done).then(|| loss(stats)).into_iter().collect();
        };
        let rate_hz = measure::rate_hz(&self.samples);
        let mut findings = line_findings(rate_hz, stats);
        let push = self.onset.filter(|_| self.step() == Step::Done).map(|onset| &self.samples[onset..]);
        let swings = PerChannel::from_fn(|channel| push.and_then(|push| Swing::of(push, channel, &quiet[channel])));

        for &channel in self.channels.used() {
            let (quiet, swing) = (&quiet[channel], swings[channel].as_ref());
            findings.extend([noise(channel, quiet, swing), hum(channel, quiet, swing, self.mains)]);
            if let Some(push) = push {
                findings.extend(range(channel, quiet, swing, push));
                findings.extend(swing.map(|swing| updates(channel, swing, rate_hz)));
            }
        }
        if self.step() == Step::Done && push.is_none() {
            findings.push(Finding::new("push", None, "none seen".into(), Some(Fault::NoPush)));
        }
        // A clipped push has lost the shape that its timing is read from.
        let is_whole = findings.iter().all(|finding| finding.fault != Some(Fault::Clipped));
        if let (Channels::Both, Some(force), Some(travel)) = (self.channels, &swings.force, &swings.displacement)
            && is_whole
        {
            findings.push(order(force, travel, rate_hz));
        }
        findings
    }
}

fn line_findings(rate_hz: f64, stats: &LineStats) -> Vec<Finding> {
    let clock = stats.clock.map(|clock| format!(", {clock}")).unwrap_or_default();
    let slow = (rate_hz < 0.99 * LEAST_RATE_HZ).then_some(Fault::LowRate);
    let rate = Finding::new("rate", None, format!("{rate_hz:.1} Hz{clock}"), slow).valued(rate_hz);
    let jitter = match stats.jitter_seconds {
        Some(seconds) => {
            let fault = (seconds * rate_hz > MOST_JITTER).then_some(Fault::Jitter);
            Finding::new("jitter", None, format!("{:.2} ms", 1e3 * seconds), fault).valued(seconds)
        }
        None => Finding::new("jitter", None, "unknown without a time column".into(), None),
    };
    vec![rate, jitter, loss(stats)]
}

fn loss(stats: &LineStats) -> Finding {
    let LineStats { samples, lost, unreadable, restarts, .. } = *stats;
    let share = lost.max(unreadable) as f64 / (samples + lost).max(1) as f64;
    let fault = if restarts > 0 { Some(Fault::Restarts) } else { (share > MOST_LOSS).then_some(Fault::Loss) };
    let measured = format!("{lost} of {} samples, {unreadable} bad lines, {restarts} restarts", samples + lost);
    Finding::new("loss", None, measured, fault).valued(share)
}

fn against_push(size: f64, swing: Option<&Swing>) -> (String, f64) {
    match swing.map(|swing| size / swing.height.abs()) {
        Some(share) => (format!("{}, {:.2}% of the push", figure(size), 100.0 * share), share),
        None => (figure(size), 0.0),
    }
}

fn noise(channel: Channel, quiet: &Quiet, swing: Option<&Swing>) -> Finding {
    let (measured, share) = against_push(quiet.noise, swing);
    Finding::new("noise", Some(channel), measured, (share > MOST_NOISE).then_some(Fault::Noise)).valued(quiet.noise)
}

fn hum(channel: Channel, quiet: &Quiet, swing: Option<&Swing>, notch: Mains) -> Finding {
    let Some((mains, amplitude)) = quiet.hum else {
        return Finding::new("hum", Some(channel), "none above the noise".into(), None);
    };
    let (measured, share) = against_push(amplitude, swing);
    let hz = u32::from(mains);
    let fault = if mains == notch {
        (share > MOST_NOTCHED_HUM).then_some(Fault::Hum)
    } else {
        (share > MOST_UNNOTCHED_HUM).then_some(Fault::WrongMains { hz })
    };
    Finding::new("hum", Some(channel), format!("{hz} Hz, {measured}"), fault).valued(amplitude)
}

fn range(channel: Channel, quiet: &Quiet, swing: Option<&Swing>, push: &[Sample]) -> Vec<Finding> {
    let finding = |check, measured, fault| Finding::new(check, Some(channel), measured, fault);
    let Some(swing) = swing else {
        return vec![finding("range", format!("stays at {}", figure(quiet.level)), Some(Fault::Dead))];
    };
    let span = format!("{} to {}", figure(quiet.level), figure(quiet.level + swing.height));
    let range = finding("range", span, is_clipped(push, channel).then_some(Fault::Clipped)).valued(swing.height);
    let inverted = || finding("sign", "falls in a push".into(), Some(Fault::Inverted { channel }));
    [range].into_iter().chain((swing.height < 0.0).then(inverted)).collect()
}

fn updates(channel: Channel, swing: &Swing, rate_hz: f64) -> Finding {
    let fresh_hz = rate_hz / swing.repeats;
    let fault = (swing.repeats > 1.4 && fresh_hz < LEAST_RATE_HZ).then_some(Fault::SlowConverter);
    Finding::new("updates", Some(channel), format!("{fresh_hz:.0} new values a second"), fault).valued(fresh_hz)
}

fn order(force: &Swing, travel: &Swing, rate_hz: f64) -> Finding {
    let lag = travel.middle - force.middle;
    // A converter that holds each value delays its channel by up to that long.
    let allowed = MOST_TRAVEL_LEAD_SECONDS + (force.repeats - 1.0) / rate_hz;
    let verb = if lag < 0.0 { "leads" } else { "follows" };
    let measured = format!("displacement {verb} force by {:.0} ms", 1e3 * lag.abs());
    Finding::new("order", None, measured, (lag < -allowed).then_some(Fault::Swapped)).valued(lag)
}
