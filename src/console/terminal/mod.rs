//! The user's terminal: keys in, frames out, and restored on every exit.
//!
//! Both directions run on threads of their own, so a terminal that stalls or hangs up never holds up sampling.
//! Frames are dropped instead.

mod input;
mod output;
mod receipts;

use std::time::{Duration, Instant};
use std::{io, panic, thread};

use anyhow::Context;
use crossterm::event::KeyEvent;
use crossterm::terminal::{self, Clear, ClearType, DisableLineWrap, EnterAlternateScreen};
use crossterm::{cursor, queue};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use rustix::termios::tcgetwinsize;

use self::output::Output;
use super::look::Look;

/// What a slow SSH link is asked to carry.
const BYTES_PER_SECOND: f64 = 20_000.0;
/// Drawing may run this far ahead of that rate, so that a new screen comes at once.
const BURST: Duration = Duration::from_millis(200);
/// No frame is drawn while more bytes than this are on their way. A distant terminal still gets several frames in
/// each round trip, and a slow one is never far behind.
const MOST_UNDER_WAY: usize = 600;
/// A larger terminal is drawn on in its top left corner.
const LARGEST: Rect = Rect::new(0, 0, 500, 200);

pub struct Terminal {
    output: Output,
    pub look: Look,
    shown: Buffer,
    /// When the bytes sent so far will have been carried.
    carried: Instant,
}

impl Terminal {
    /// `typed` is given each key, and `None` if keys cannot be read.
    pub fn open(mut typed: impl FnMut(Option<KeyEvent>) + Send + 'static) -> anyhow::Result<Self> {
        let output = Output::start()?;
        let (on_panic, report) = (output.clone(), panic::take_hook());
        panic::set_hook(Box::new(move |panic| {
            on_panic.restore();
            report(panic);
        }));
        let (look, shown) = (Look::of_environment(), Buffer::default());
        let terminal = Self { output, look, shown, carried: Instant::now() };

        terminal::enable_raw_mode().context("cannot take keys from this terminal")?;
        let mut bytes = Vec::new();
        queue!(bytes, EnterAlternateScreen, DisableLineWrap, cursor::Hide)?;
        terminal.output.send(bytes);
        let receipts = terminal.output.receipts.clone();
        thread::Builder::new().name("keys".into()).spawn(move || {
            input::listen(&receipts, |key| typed(Some(key)));
            receipts.forget();
            typed(None);
        })?;
        Ok(terminal)
    }

    /// Whether the terminal has taken every frame drawn so far. If it is long in saying, it is asked again.
    pub fn is_current(&self) -> bool {
        if self.output.is_written() && self.output.receipts.need_reminder() {
            self.output.send(Vec::new());
        }
        self.output.is_written() && self.output.receipts.under_way() == 0
    }

    /// Draws a frame and returns true, unless the terminal is behind. An error means that it is gone.
    pub fn draw(&mut self, view: impl FnOnce(&mut Buffer)) -> io::Result<bool> {
        if self.output.is_closed() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        // These fail after a hang-up, whether or not a signal came with it.
        let size = tcgetwinsize(io::stdin()).and(tcgetwinsize(io::stdout()))?;
        let is_behind = !self.output.is_written() || self.output.receipts.under_way() > MOST_UNDER_WAY;
        if is_behind || Instant::now() + BURST < self.carried {
            return Ok(false);
        }
        let mut bytes = Vec::new();
        let area = Rect::new(0, 0, size.ws_col, size.ws_row).intersection(LARGEST);
        // A serial console or a bare pseudo-terminal reports no size. It gets just enough to ask for more.
        let area = if area.is_empty() { Rect::new(0, 0, 40, 6) } else { area };
        if area != self.shown.area {
            queue!(bytes, Clear(ClearType::All))?;
            self.shown = Buffer::empty(area);
        }
        let mut frame = Buffer::empty(area);
        view(&mut frame);
        self.look.adapt(&mut frame);
        if frame != self.shown {
            CrosstermBackend::new(&mut bytes).draw(self.shown.diff_iter(&frame))?;
            self.carried =
                self.carried.max(Instant::now()) + Duration::from_secs_f64(bytes.len() as f64 / BYTES_PER_SECOND);
            self.output.send(bytes);
            self.shown = frame;
        }
        Ok(true)
    }

    /// Has the next frame drawn in full, over whatever else was written, and even if receipts have stopped.
    pub fn forget_frame(&mut self) {
        self.shown = Buffer::default();
        self.output.receipts.forget();
    }

    /// Gives the terminal back. False if it no longer listens, when anything more written to it could block.
    pub fn close(self) -> bool {
        self.output.restore()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.output.restore();
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::Read;
    use std::process::Command;

    use rustix::pty::{self, OpenptFlags};
    use rustix::termios::{LocalModes, tcgetattr};

    use super::*;

    /// It runs itself again on a pseudo-terminal, where a thread other than the terminal's owner panics.
    #[test]
    fn a_panic_restores_the_terminal_before_it_is_reported() {
        const INNER: &str = "FORCEPRINT_TEST_PANIC";
        if std::env::var_os(INNER).is_some() {
            std::mem::forget(Terminal::open(drop).unwrap());
            return assert!(thread::spawn(|| panic!("on purpose")).join().is_err());
        }
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let mut master = File::from(pty::openpt(flags).unwrap());
        pty::unlockpt(&master).unwrap();
        let slave = || pty::ioctl_tiocgptpeer(&master, flags).unwrap();
        let status = Command::new(std::env::current_exe().unwrap())
            .args(["a_panic_restores_the_terminal", "--nocapture"])
            .envs([(INNER, "1"), ("RUST_BACKTRACE", "0")])
            .stdin(slave())
            .stdout(slave())
            .stderr(slave())
            .status();
        assert!(status.unwrap().success());
        assert!(tcgetattr(&master).unwrap().local_modes.contains(LocalModes::ICANON));

        let mut written = Vec::new();
        // A master reports the end as an error.
        master.read_to_end(&mut written).ok();
        let written = String::from_utf8_lossy(&written);
        assert!(["\x1b[?1049h", "\x1b[?1049l", "on purpose"].map(|text| written.find(text).unwrap()).is_sorted());
    }
}
