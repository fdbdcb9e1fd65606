use std::io::Read;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::Rig;

/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text) || self.stdout.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn all(&self, kind: &str) -> Vec<Value> {
        let events = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }

    #[track_caller]
    pub fn last(&self, kind: &str) -> Value {
        self.all(kind).pop().unwrap_or_else(|| panic!("no {kind} event in\n{}\n{}", self.stdout, self.stderr))
    }

    pub fn journal(&self) -> String {
        self.last("session")["path"].as_str().unwrap().into()
    }
}

/// A command with `--json` whose events the test reads as they come.
pub struct Running {
    child: Child,
    stdout: Vec<u8>,
    consumed: usize,
    /// Whether a cue awaits its push.
    is_cued: bool,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self::reading(Stdio::null(), command)
    }

    pub fn reading(input: impl Into<Stdio>, command: &mut Command) -> Self {
        let child = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { child, stdout: Vec::new(), consumed: 0, is_cued: false }
    }

    /// The next event, or `None` once the output has ended. `meanwhile` runs every few milliseconds.
    pub fn next(&mut self, mut meanwhile: impl FnMut()) -> Option<Value> {
        let began = Instant::now();
        loop {
            if let Some(length) = memchr::memchr(b'\n', &self.stdout[self.consumed..]) {
                let event: Value = serde_json::from_slice(&self.stdout[self.consumed..][..length]).unwrap();
                self.consumed += length + 1;
                self.is_cued = event["event"] == "cue" || (self.is_cued && event["event"] == "session");
                return Some(event);
            }
            assert!(began.elapsed() < PATIENCE, "no event came after\n{}", String::from_utf8_lossy(&self.stdout));
            let pipe = self.child.stdout.as_mut()?;
            if poll(&mut [PollFd::new(&pipe, PollFlags::IN)], Some(&Timespec { tv_sec: 0, tv_nsec: 3_000_000 }))
                != Ok(1)
            {
                meanwhile();
                continue;
            }
            let mut buffer = [0; 4096];
            match pipe.read(&mut buffer).unwrap() {
                0 => return None,
                count => self.stdout.extend(&buffer[..count]),
            }
        }
    }

    /// The next event of this kind, while the rig rests.
    #[track_caller]
    pub fn await_event(&mut self, rig: &mut Rig, kind: &str) -> Value {
        let found = std::iter::from_fn(|| self.next(|| rig.run(0.2))).find(|event| event["event"] == kind);
        found.unwrap_or_else(|| panic!("no {kind} event in\n{}", String::from_utf8_lossy(&self.stdout)))
    }

    /// Answers the next cue, and returns the next event of this kind.
    #[track_caller]
    pub fn answer(&mut self, rig: &mut Rig, kind: &str) -> Value {
        if !self.is_cued {
            self.await_event(rig, "cue");
        }
        rig.push(None);
        self.await_event(rig, kind)
    }

    /// Answers every cue until the command ends, or until `enough` says to kill it.
    pub fn attend_until(mut self, rig: &mut Rig, enough: impl Fn() -> bool) -> Finished {
        let pid = Pid::from_child(&self.child);
        let mut play = |is_cued: bool| match is_cued {
            _ if enough() => kill_process(pid, Signal::KILL).unwrap(),
            true => rig.push(None),
            false => rig.run(0.4),
        };
        if self.is_cued {
            play(true);
        }
        while self.next(|| play(false)).is_some() {
            if self.is_cued {
                play(true);
            }
        }
        self.finish()
    }

    pub fn attend(self, rig: &mut Rig) -> Finished {
        self.attend_until(rig, || false)
    }

    pub fn close_output(&mut self) {
        self.child.stdout = None;
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn send(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn signal(self, signal: Signal) -> Finished {
        self.send(signal);
        self.finish()
    }

    pub fn finish(mut self) -> Finished {
        while self.next(|| ()).is_some() {}
        let mut stderr = Vec::new();
        self.child.stderr.take().unwrap().read_to_end(&mut stderr).unwrap();
        Output { status: self.child.wait().unwrap(), stdout: std::mem::take(&mut self.stdout), stderr }.into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
