//! `demo`.

use anyhow::{Context as _, Result};
use clap::Args;
use tempfile::NamedTempFile;

use super::console::require_terminal;
use super::simulate::write_cohort;
use super::{Context, Exit};
use crate::console;
use crate::domain::PerChannel;
use crate::engine::calibration::Calibrated;
use crate::rig::simulator::{Cohort, Person, PtyRig, Setup};
use crate::runtime::import::{Kind, Options, import};
use crate::runtime::{Lab, calibrate};
use crate::store::Hand;

const LAB: Cohort = Cohort { seed: 1, take: 1, people: 12, sessions: 2, trials: 15, bad_share: 0.0 };

/// Look around the console, on a simulated rig and a simulated lab that are thrown away afterwards
#[derive(Args)]
pub struct Demo;

impl Demo {
    pub(super) fn run(self, context: &Context) -> Result<Exit> {
        require_terminal(context.out)?;
        let folder = tempfile::Builder::new().prefix("forceprint-demo-").tempdir();
        let folder = folder.context("cannot make the demo's station; set TMPDIR to a folder you can write to")?;
        let lab = Lab::open(folder.path())?;
        // The simulator speaks newtons and millimetres.
        let identity = Calibrated { zero: PerChannel::default(), gain: PerChannel::from_fn(|_| 1.0) };
        calibrate::store(&lab, identity, None, None)?;

        let setup = Setup { take: LAB.take + 1, ..Setup::new(Person::new(LAB.seed, 0)) };
        let rig = PtyRig::start(setup).context("cannot open a pseudo-terminal")?;
        let file = NamedTempFile::new_in(&folder)?;
        console::demo(&lab, &rig, LAB.seed, move |lab| populate(lab, &file))?;
        // The lab may still be filling. The lock is kept to the end, so that it cannot write the folder back.
        std::mem::forget(lab.store.write());
        Ok(folder.close().map(|()| Exit::Done)?)
    }
}

fn populate(lab: &Lab, file: &NamedTempFile) -> Result<()> {
    write_cohort(LAB, file)?;
    let min_correlation = lab.config.enroll.min_correlation;
    let options = Options { kind: Kind::Trials, min_correlation, hand: Hand::Right, dry_run: false };
    import(lab, &[file.path().into()], &options).map(drop)
}
