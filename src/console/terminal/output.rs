//! Writes to the terminal from a thread of its own, and gives the terminal back.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crossterm::terminal::{self, EnableLineWrap, LeaveAlternateScreen};
use crossterm::{cursor, queue, style};

use super::receipts::Receipts;

/// How long a terminal gets to take the last bytes before the program leaves without it.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long it gets to send its last receipts, which would otherwise be typed at the shell.
const PATIENCE_FOR_RECEIPTS: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Output {
    chunks: mpsc::Sender<Vec<u8>>,
    unwritten: Arc<AtomicUsize>,
    closed: Arc<AtomicBool>,
    pub receipts: Receipts,
}

impl Output {
    pub fn start() -> io::Result<Self> {
        // A write stuck inside `Stdout` would hold its lock against the rest of the program.
        let mut screen = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let (chunks, queue) = mpsc::channel::<Vec<u8>>();
        let unwritten = Arc::new(AtomicUsize::new(0));
        let output =
            Self { chunks, unwritten: unwritten.clone(), closed: Arc::default(), receipts: Receipts::default() };
        thread::Builder::new().name("screen".into()).spawn(move || {
            for chunk in queue {
                // A hang-up is noticed when the next frame asks for the size.
                screen.write_all(&chunk).ok();
                unwritten.fetch_sub(1, Ordering::Release);
            }
        })?;
        Ok(output)
    }

    pub fn send(&self, mut bytes: Vec<u8>) {
        self.receipts.request(&mut bytes);
        self.write(bytes);
    }

    fn write(&self, bytes: Vec<u8>) {
        self.unwritten.fetch_add(1, Ordering::Release);
        self.chunks.send(bytes).ok();
    }

    pub fn is_written(&self) -> bool {
        self.unwritten.load(Ordering::Acquire) == 0
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    /// Acts once. Returns whether the terminal took it.
    pub fn restore(&self) -> bool {
        if self.closed.swap(true, Ordering::AcqRel) {
            return false;
        }
        let mut bytes = Vec::new();
        self.receipts.request(&mut bytes);
        let plain = style::SetAttribute(style::Attribute::Reset);
        queue!(bytes, plain, EnableLineWrap, LeaveAlternateScreen, cursor::Show).ok();
        self.write(bytes);
        let is_taken =
            wait(PATIENCE, || self.is_written()) && wait(PATIENCE_FOR_RECEIPTS, || !self.receipts.are_coming());
        terminal::disable_raw_mode().is_ok() && is_taken
    }
}

/// Says whether it came true in time.
fn wait(patience: Duration, is_done: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !is_done() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
    is_done()
}
