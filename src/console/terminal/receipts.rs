//! How far the user's screen is behind.
//!
//! SSH accepts megabytes that it cannot yet carry, so a finished write proves nothing. Each frame therefore ends with
//! a request for the terminal's status, and the reply is its receipt.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// ECMA-48's device status report, and the answer "ready".
const REQUEST: &[u8] = b"\x1b[5n";
pub const REPLY: &[u8] = b"\x1b[0n";
/// A terminal that has never replied by now is taken not to.
const FIRST_REPLY: Duration = Duration::from_millis(400);
/// After this long without one, the awaited receipts are taken for lost.
const NEXT_REPLY: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub struct Receipts(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    /// The size of each chunk that awaits its receipt.
    awaited: VecDeque<usize>,
    /// `None` before the first request.
    expires: Option<Instant>,
    replies: bool,
}

impl Receipts {
    /// Ends `chunk` with a request. A terminal that has not replied to the first is sent no more.
    pub fn request(&self, chunk: &mut Vec<u8>) {
        let mut ledger = self.ledger();
        if ledger.replies || ledger.expires.is_none() {
            if ledger.awaited.is_empty() {
                ledger.expires = Some(Instant::now() + if ledger.replies { NEXT_REPLY } else { FIRST_REPLY });
            }
            chunk.extend(REQUEST);
            ledger.awaited.push_back(chunk.len());
        }
    }

    pub fn receive(&self) {
        let mut ledger = self.ledger();
        ledger.awaited.pop_front();
        (ledger.replies, ledger.expires) = (true, Some(Instant::now() + NEXT_REPLY));
    }

    /// For when no reply can be read any more.
    pub fn give_up(&self) {
        *self.ledger() = Ledger { expires: Some(Instant::now()), ..Ledger::default() };
    }

    pub fn are_awaited(&self) -> bool {
        !self.ledger().awaited.is_empty()
    }

    /// The bytes that are known to be still on their way.
    pub fn under_way(&self) -> usize {
        let ledger = self.ledger();
        if ledger.replies { ledger.awaited.iter().sum() } else { 0 }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        let mut ledger = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if ledger.expires.is_some_and(|expires| expires < Instant::now()) {
            ledger.awaited.clear();
        }
        ledger
    }
}
