//! How far the user's screen is behind.
//!
//! SSH accepts megabytes that it cannot yet carry, so a finished write proves nothing. Each frame therefore ends by
//! asking where the cursor is, and the reply is its receipt. The column differs from frame to frame, so that a
//! receipt also stands for any that were lost before it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const COLUMNS: u16 = 32;
/// A terminal that has never replied by now is taken not to.
const FIRST_REPLY: Duration = Duration::from_millis(400);
/// The last receipt may be the lost one, so after this long another is asked for.
const REMINDER: Duration = Duration::from_secs(1);

/// The column in ECMA-48's cursor position report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Receipt(pub u16);

impl Receipt {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let position = str::from_utf8(bytes).ok()?.strip_prefix("\x1b[")?.strip_suffix('R')?;
        position.split_once(';')?.1.parse().ok().map(Self)
    }
}

#[derive(Clone, Default)]
pub struct Receipts(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    /// With the size of its chunk.
    awaited: VecDeque<(Receipt, usize)>,
    last_request: Option<(Receipt, Instant)>,
    replies: bool,
}

impl Ledger {
    fn asked_within(&self, time: Duration) -> bool {
        self.last_request.is_some_and(|(_, at)| at.elapsed() < time)
    }
}

impl Receipts {
    /// Ends `chunk` with a request. A terminal that has not replied to the first is sent no more.
    pub fn request(&self, chunk: &mut Vec<u8>) {
        let mut ledger = self.ledger();
        if ledger.replies || ledger.last_request.is_none() {
            let receipt = Receipt(ledger.last_request.map_or(0, |(last, _)| last.0) % COLUMNS + 1);
            chunk.extend(format!("\x1b[{}G\x1b[6n", receipt.0).bytes());
            ledger.awaited.push_back((receipt, chunk.len()));
            ledger.last_request = Some((receipt, Instant::now()));
        }
    }

    pub fn receive(&self, receipt: Receipt) {
        let mut ledger = self.ledger();
        // A very narrow terminal reports its last column instead.
        let earlier = ledger.awaited.iter().position(|&(awaited, _)| awaited == receipt).unwrap_or(0);
        ledger.awaited.drain(..earlier);
        ledger.awaited.pop_front();
        ledger.replies = true;
    }

    /// Starts afresh, as with a terminal that may not reply.
    pub fn forget(&self) {
        *self.ledger() = Ledger::default();
    }

    /// The bytes that are known to be still on their way.
    pub fn under_way(&self) -> usize {
        let ledger = self.ledger();
        if ledger.replies { ledger.awaited.iter().map(|(_, size)| size).sum() } else { 0 }
    }

    pub fn need_reminder(&self) -> bool {
        self.under_way() > 0 && !self.ledger().asked_within(REMINDER)
    }

    /// Whether the terminal is still expected to send any.
    pub fn are_coming(&self) -> bool {
        let ledger = self.ledger();
        !ledger.awaited.is_empty() && (ledger.replies || ledger.asked_within(FIRST_REPLY))
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send(receipts: &Receipts, size: usize) -> Vec<u8> {
        let mut chunk = vec![b' '; size];
        receipts.request(&mut chunk);
        chunk.split_off(size)
    }

    #[test]
    fn a_terminal_that_never_replies_is_asked_once_and_never_behind() {
        let receipts = Receipts::default();
        assert_eq!(send(&receipts, 0), b"\x1b[1G\x1b[6n");
        assert_eq!((send(&receipts, 5000), receipts.under_way()), (Vec::new(), 0));
    }

    #[test]
    fn a_receipt_stands_for_those_lost_before_it() {
        let receipts = Receipts::default();
        send(&receipts, 0);
        receipts.receive(Receipt(1));
        let requests = [100, 200, 300].map(|size| send(&receipts, size));
        receipts.receive(Receipt(3));
        assert_eq!(receipts.under_way(), 300 + requests[2].len());
        receipts.receive(Receipt(4));
        assert!(!receipts.are_coming());
    }
}
