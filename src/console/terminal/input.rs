//! What the terminal sends: keys, and receipts among them, which crossterm's own reader keeps to itself.

use std::io;

use crossterm::event::{KeyCode, KeyEvent};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, read};
use terminput::Event;
use terminput_crossterm::to_crossterm_key;

use super::receipts::{Receipt, Receipts};

const ESCAPE: u8 = 0x1b;
/// A serial line can deliver a receipt in pieces, the first of which looks like the Escape key.
const REST_OF_RECEIPT: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
/// No key is this many bytes long.
const LONGEST: usize = 32;

/// Returns when the terminal hangs up.
pub fn listen(receipts: &Receipts, mut typed: impl FnMut(KeyEvent)) {
    let (stdin, mut decoder, mut bytes) = (io::stdin(), Decoder::default(), [0; 256]);
    loop {
        let wait = decoder.holds_escape().then_some(&REST_OF_RECEIPT);
        let ready = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], wait);
        let heard: Vec<_> = match ready.and_then(|ready| (ready > 0).then(|| read(&stdin, &mut bytes)).transpose()) {
            Ok(None) => decoder.finish().into_iter().collect(),
            Ok(Some(count @ 1..)) => decoder.read(&bytes[..count]),
            Err(Errno::INTR | Errno::AGAIN) => continue,
            Ok(Some(0)) | Err(_) => return,
        };
        heard.into_iter().for_each(|heard| match heard {
            Heard::Key(key) => typed(key),
            Heard::Receipt(receipt) => receipts.receive(receipt),
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Heard {
    Key(KeyEvent),
    Receipt(Receipt),
}

/// The bytes of a sequence that is not yet whole.
#[derive(Default)]
struct Decoder(Vec<u8>);

impl Decoder {
    fn read(&mut self, bytes: &[u8]) -> Vec<Heard> {
        // Alt and a key come in one read. In two, they were Escape and then that key.
        let is_apart = self.holds_escape() && !matches!(bytes, [b'[' | b'O', ..]);
        let escape = is_apart.then(|| self.finish()).flatten();
        escape.into_iter().chain(bytes.iter().filter_map(|&byte| self.feed(byte))).collect()
    }

    fn feed(&mut self, byte: u8) -> Option<Heard> {
        if byte == ESCAPE {
            let before = self.finish();
            self.0.push(byte);
            return before;
        }
        self.0.push(byte);
        let heard = match Event::parse_from(&self.0) {
            _ if self.0.ends_with(b"R") && self.0.starts_with(b"\x1b[") => Receipt::parse(&self.0).map(Heard::Receipt),
            Ok(None) if self.0.len() < LONGEST => return None,
            Ok(Some(Event::Key(key))) => Some(Heard::Key(to_crossterm_key(key))),
            _ => None,
        };
        self.0.clear();
        heard
    }

    fn holds_escape(&self) -> bool {
        self.0 == [ESCAPE]
    }

    /// No more of the sequence is coming.
    fn finish(&mut self) -> Option<Heard> {
        let heard = self.holds_escape().then(|| Heard::Key(KeyCode::Esc.into()));
        self.0.clear();
        heard
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const REPLY: &[u8] = b"\x1b[24;7R";
    const RECEIPT: Heard = Heard::Receipt(Receipt(7));

    fn decode(bytes: &[u8], read_size: usize) -> Vec<Heard> {
        let mut decoder = Decoder::default();
        let heard: Vec<_> = bytes.chunks(read_size).flat_map(|bytes| decoder.read(bytes)).collect();
        heard.into_iter().chain(decoder.finish()).collect()
    }

    fn sent() -> impl Strategy<Value = (Vec<u8>, Heard)> {
        let keys = [("q", KeyCode::Char('q')), ("é", KeyCode::Char('é')), ("\r", KeyCode::Enter)];
        let keys = keys.into_iter().chain([("\x1b[A", KeyCode::Up), ("\x1b[6~", KeyCode::PageDown)]);
        let keys = keys.map(|(text, code)| (text.into(), Heard::Key(code.into())));
        prop::sample::select(keys.chain([(REPLY.into(), RECEIPT)]).collect::<Vec<_>>())
    }

    #[test]
    fn escape_is_a_key_alone_and_just_before_a_receipt_or_another_key() {
        let escape = Heard::Key(KeyCode::Esc.into());
        assert_eq!(decode(b"\x1b\x1b[24;7R\x1b", 64), [escape, RECEIPT, escape]);
        assert_eq!(decode(b"\x1bq", 1), [escape, Heard::Key(KeyCode::Char('q').into())]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn keys_and_receipts_come_through_in_order_after_any_noise(
            noise in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(b"\x1b[O;~019u".to_vec())], 0..40),
            sent in prop::collection::vec(sent(), 0..20),
            read_size in 1..9usize,
        ) {
            let (bytes, expected): (Vec<_>, Vec<_>) = sent.into_iter().unzip();
            let heard = decode(&[&noise, REPLY, &bytes.concat()].concat(), read_size);
            prop_assert!(heard.ends_with(&[&[RECEIPT], &expected[..]].concat()));
        }
    }
}
