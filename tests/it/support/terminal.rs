use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Action, LocalModes, Winsize, tcflow, tcgetattr, tcsetwinsize};

/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
/// Each frame ends by resetting the style.
const FRAME_END: &[u8] = b"\x1b[0m";

/// The program on an 80x24 terminal. It is not its controlling terminal, so a hang-up brings no signal.
pub struct Terminal {
    child: Child,
    master: Option<File>,
    slave: File,
    parser: vt100::Parser,
    pub bytes: Vec<u8>,
    /// How many of `bytes` are on the screen.
    shown: usize,
    replies: usize,
}

impl Terminal {
    pub fn start(command: &mut Command) -> Self {
        Self::start_in(&[("LANG", "C.UTF-8")], command)
    }

    pub fn start_in(environment: &[(&str, &str)], command: &mut Command) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        tcsetwinsize(&master, Winsize { ws_col: 80, ws_row: 24, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let slave = File::from(ioctl_tiocgptpeer(&master, flags).unwrap());
        let end = || slave.try_clone().unwrap();
        command.env_clear().env("TERM", "xterm").envs(environment.iter().copied());
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        Self {
            child,
            master: Some(master.into()),
            slave,
            parser: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
            bytes: Vec::new(),
            shown: 0,
            replies: 0,
        }
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents()
    }

    /// Reads what the program has written, waiting a moment for it.
    fn read(&mut self) {
        let Some(master) = &mut self.master else { return std::thread::sleep(Duration::from_millis(5)) };
        let mut buffer = [0; 8192];
        let moment = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
        while poll(&mut [PollFd::new(&master, PollFlags::IN)], Some(&moment)) == Ok(1) {
            let count = master.read(&mut buffer).unwrap();
            self.bytes.extend(&buffer[..count]);
        }
    }

    /// Returns false if the screen is up to date.
    fn show_next_frame(&mut self) -> bool {
        let unshown = &self.bytes[self.shown..];
        let length = memchr::memmem::find(unshown, FRAME_END).map_or(unshown.len(), |at| at + FRAME_END.len());
        self.parser.process(&unshown[..length]);
        self.shown += length;
        length > 0
    }

    fn catch_up(&mut self) {
        while self.show_next_frame() {}
    }

    #[track_caller]
    fn read_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> &mut Self {
        let began = Instant::now();
        while !is_done(self) {
            assert!(began.elapsed() < PATIENCE, "it never happened; the screen is\n{}", self.text());
            self.read();
        }
        self
    }

    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> &mut Self {
        self.read_until(|terminal| {
            terminal.catch_up();
            is_done(terminal)
        })
    }

    /// It looks at every frame, so that a test that was held up misses nothing brief.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.read_until(|terminal| {
            while !terminal.text().contains(text) && terminal.show_next_frame() {}
            terminal.text().contains(text)
        })
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.master.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    /// The replies to the requests for the cursor's position that have come since the last call.
    pub fn take_replies(&mut self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        let reply = |(at, _): (usize, _)| format!("\x1b[1;{}R", text[..at].rsplit('[').next().unwrap());
        let replies: Vec<_> = text.match_indices("G\x1b[6n").skip(self.replies).map(reply).collect();
        self.replies += replies.len();
        replies.concat()
    }

    pub fn answer(&mut self) -> &mut Self {
        let replies = self.take_replies();
        self.press(&replies)
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        tcsetwinsize(&self.slave, Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        self.signal(Signal::WINCH)
    }

    /// From now on every write to the terminal blocks.
    pub fn stall(&mut self) -> &mut Self {
        tcflow(&self.slave, Action::OOff).unwrap();
        self
    }

    pub fn hang_up(&mut self) -> &mut Self {
        self.master = None;
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) -> &mut Self {
        self.until(|terminal| terminal.child.try_wait().unwrap().is_some()).read();
        self.catch_up();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn is_restored(&mut self) -> &mut Self {
        assert!(tcgetattr(&self.slave).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO));
        assert!(!self.parser.screen().alternate_screen() && !self.parser.screen().hide_cursor());
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
