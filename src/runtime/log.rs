//! A plain log of a rig's lines, in place of a port.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::driver::Driver;
use super::{Face, Job, Lab};
use crate::engine::{Attendance, Input};
use crate::recordings::text_of;

pub fn run_log(lab: &Lab, path: &Path, job: Job, face: Box<dyn Face>) -> Result<()> {
    let unreadable = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(unreadable)?;
    let mut log = text_of(&file).with_context(unreadable)?;
    let mut driver = Driver::new(lab.clone(), Attendance::Log, face)?;
    driver.start(job);
    let mut buffer = [0; 4096];
    while driver.is_active() {
        match log.read(&mut buffer).with_context(unreadable) {
            Ok(0) => driver.input(&Input::End),
            Ok(count) => driver.input(&Input::Bytes(0, buffer[..count].to_vec())),
            Err(error) => driver.guarded(|driver| driver.catch_up().and(Err(error))),
        }
        // Nothing stays unsaved while a pipe keeps the program waiting.
        if poll(&mut [PollFd::new(&file, PollFlags::IN)], Some(&Timespec::default())) != Ok(1) {
            driver.guarded(Driver::catch_up);
        }
    }
    Ok(())
}
