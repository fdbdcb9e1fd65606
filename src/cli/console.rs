//! The console: with no command, and for `enroll`, `verify` and `identify` on a terminal.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::output::Output;
use super::session::conclude;
use super::{Context, Exit};
use crate::console;
use crate::engine::Event;
use crate::runtime::{Ending, Job, Lab};

const UNTRAINED: &str = "training did not finish; run `forceprint train`";

pub(super) fn require_terminal(out: Output) -> Result<()> {
    ensure!(
        out.is_interactive(),
        "the console needs a terminal, and no --json; over SSH use `ssh -t`, and for scripts see `forceprint --help`"
    );
    Ok(())
}

pub(super) fn open(context: &Context, port: Option<PathBuf>) -> Result<Exit> {
    require_terminal(context.out)?;
    let parting = console::open(&context.lab()?, port)?;
    if parting.can_print && (parting.is_untrained || parting.training_error.is_some()) {
        context.out.explain(UNTRAINED);
    }
    Ok(Exit::Done)
}

/// Runs one job on its screen, then leaves its outcome on the terminal.
pub(super) fn attend(out: Output, lab: &Lab, port: Option<PathBuf>, job: Job) -> Result<Exit> {
    if let Err(error) = job.check(lab) {
        return conclude(out, lab, error.into());
    }
    let parting = console::attend(lab, port, job.clone())?;
    if !parting.can_print {
        // A verdict that nobody can see is not an accept.
        return Ok(Exit::Error);
    }
    let ending = parting.ending.unwrap_or(Ending::Stopped);
    match (&ending, job) {
        (Ending::Enrolled, Job::Enroll(request)) => {
            out.show(&Event::Enrolled { subject: request.name })?;
            if let Some(error) = parting.training_error {
                bail!("training failed: {error}");
            }
            if parting.is_untrained {
                out.explain(UNTRAINED);
            }
            return Ok(if parting.is_untrained { Exit::Unusable } else { Exit::Done });
        }
        (Ending::Decided(verdict, _), _) => out.say(verdict)?,
        _ => {}
    }
    conclude(out, lab, ending)
}
