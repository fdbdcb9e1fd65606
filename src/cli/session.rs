//! `enroll`, `verify` and `identify`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;

use anyhow::{Context as _, Result};
use clap::Args;

use super::output::{Output, log};
use super::printer::{IfClosed, Printer};
use super::{Context, Exit, ranged, train};
use crate::config;
use crate::domain::Name;
use crate::engine::{Attendance, Event};
use crate::learn::MAX_PUSHES;
use crate::runtime::{Ending, EnrollRequest, Face, Hangup, Job, Lab, Live, on_stop_signal, run_log, training};
use crate::store::{Goal, Hand};

#[derive(Args)]
struct Rig {
    /// The rig's serial port [default: the configured one, or the only USB serial device]
    #[arg(long, value_name = "P")]
    port: Option<PathBuf>,
    /// A plain log of a rig's lines, in place of a port
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    input: Option<PathBuf>,
    /// The sample rate of lines that have no time
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
}

/// Guide a person through their trials, then train. Run again, it resumes
#[derive(Args)]
pub struct Enroll {
    /// A name or a participant code
    name: Name,
    #[command(flatten)]
    rig: Rig,
    /// Kept trials to record [default: 30]
    #[arg(long, value_name = "N", value_parser = ranged(config::TRIALS))]
    trials: Option<usize>,
    /// Record a later session for someone already enrolled
    #[arg(long)]
    add: bool,
    /// Start the profile afresh; the old one stays until the new is complete
    #[arg(long, conflicts_with = "add")]
    replace: bool,
    /// The hand that pushes [default: right]
    #[arg(long)]
    hand: Option<Hand>,
}

/// Check one person's claim: exit code 0 accepts, 1 rejects
#[derive(Args)]
pub struct Verify {
    /// Who the person claims to be
    name: Name,
    #[command(flatten)]
    probe: Identify,
}

/// Say who is pushing: exit code 0 names them, 1 is unknown
#[derive(Args)]
#[group(skip)]
pub struct Identify {
    #[command(flatten)]
    rig: Rig,
    /// Decide on this many pushes together
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = ranged(1..=MAX_PUSHES))]
    pushes: usize,
}

impl Enroll {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let lab = self.rig.lab(context)?;
        let goal = match (self.add, self.replace) {
            (true, _) => Goal::Add,
            (_, true) => Goal::Replace,
            _ => Goal::First,
        };
        if training::was_cut_short(&lab, &self.name, goal)? {
            log("the last enrollment lacked only its training, so nothing new is recorded");
            context.out.show(&Event::Enrolled { subject: self.name })?;
            return train::and_report(&lab, context.out);
        }
        let request = EnrollRequest { name: self.name, goal, trials: self.trials, hand: self.hand };
        self.rig.run(context.out, &lab, Job::Enroll(request))
    }
}

impl Verify {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        let Identify { rig, pushes } = self.probe;
        let lab = rig.lab(context)?;
        if context.out == Output::Text && !context.out.is_interactive() {
            let roster = lab.store.read()?.roster()?;
            if let Some(profile) = roster.named(&self.name) {
                context.out.say(format_args!("{} pushes with the {} index finger.", profile.name, profile.hand))?;
            }
        }
        rig.run(context.out, &lab, Job::Verify { name: self.name, pushes })
    }
}

impl Identify {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        self.rig.run(context.out, &self.rig.lab(context)?, Job::Identify { pushes: self.pushes })
    }
}

impl Rig {
    fn lab(&self, context: &Context) -> Result<Lab> {
        let mut lab = context.lab()?;
        lab.config.rig.rate_hz = self.rate.or(lab.config.rig.rate_hz);
        lab.config.line_format().check()?;
        Ok(lab)
    }

    fn run(&self, out: Output, lab: &Lab, job: Job) -> Result<Exit> {
        let ending = match &self.input {
            Some(file) => {
                let (endings, ended) = channel();
                let printer = Printer::start(out, None, IfClosed::GoOn, endings);
                run_log(lab, file, job, Box::new(printer.clone()))?;
                printer.flush(&AtomicBool::new(false))?;
                ended.recv()?
            }
            None if out.is_interactive() => return super::console::attend(out, lab, self.port.clone(), job),
            None => on_port(out, lab, self.port.clone(), Attendance::Script, Some(job), |printer| printer)?,
        };
        conclude(out, lab, ending)
    }
}

/// Runs a session with no console until it ends or a signal stops it, and frees the port before it waits for output.
pub(super) fn on_port<F: Face + 'static>(
    out: Output,
    lab: &Lab,
    port: Option<PathBuf>,
    attendance: Attendance,
    job: Option<Job>,
    face: impl FnOnce(Printer) -> F,
) -> Result<Ending> {
    let (endings, ended) = channel();
    let (stop, stopping) = (endings.clone(), Arc::new(AtomicBool::new(false)));
    let flag = stopping.clone();
    let hangup = if attendance == Attendance::Nobody { Hangup::AsInherited } else { Hangup::Stops };
    on_stop_signal(hangup, move || {
        flag.store(true, Ordering::Relaxed);
        if stop.send(Ending::Stopped).is_err() {
            // The session is over, and what follows it, such as training, is safe to cut short.
            std::process::exit(Exit::Unusable as i32);
        }
    })?;
    let if_closed = if attendance == Attendance::Nobody { IfClosed::GoOn } else { IfClosed::Stop };
    let mut printer = None;
    let live = Live::start(lab, port, attendance, job, |remote| {
        face(printer.insert(Printer::start(out, Some(remote), if_closed, endings)).clone())
    })?;
    let ending = ended.recv()?;
    drop(live);
    let flushed = printer.context("the session did not start")?.flush(&stopping);
    if if_closed == IfClosed::Stop {
        flushed?;
    }
    Ok(ending)
}

/// Trains after an enrollment, says why a session came to nothing, and gives the exit code.
pub(super) fn conclude(out: Output, lab: &Lab, ending: Ending) -> Result<Exit> {
    let (exit, cause) = match ending {
        Ending::Enrolled => return train::and_report(lab, out),
        Ending::Decided(verdict, _) if verdict.outcome.is_match() => return Ok(Exit::Done),
        Ending::Decided(_, closure) => {
            closure.into_iter().for_each(log);
            return Ok(Exit::No);
        }
        Ending::Failed(error) => return Err(error),
        Ending::Unusable(cause) => (Exit::Unusable, cause),
        Ending::Stopped => (
            Exit::Unusable,
            "stopped before the end; an enrollment keeps its trials, and the same command resumes it".into(),
        ),
        Ending::Refused(refusal) => (Exit::Undecided, format!("no decision: {refusal}")),
    };
    out.explain(cause);
    Ok(exit)
}
