//! The stack of screens, and where each message goes.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::prelude::*;

use super::chrome;
use super::desk::{Desk, Link};
use super::feed::{Message, Notice};
use super::screens::{Help, Move, Screen};
use super::theme::Tone;
use super::widgets::sentence;
use crate::engine::{Event, LinkState};
use crate::runtime::Ending;

pub struct App {
    pub desk: Desk,
    /// The console ends when it is empty.
    screens: Vec<Box<dyn Screen>>,
    /// How the last job ended.
    pub ending: Option<Ending>,
    cue: Cue,
}

/// A cue's wait starts only once the terminal has taken the frame that shows it.
#[derive(Clone, Copy, PartialEq)]
enum Cue {
    Settled,
    Given,
    Drawn,
}

impl App {
    pub fn new(desk: Desk, first: Box<dyn Screen>) -> Self {
        Self { desk, screens: vec![first], ending: None, cue: Cue::Settled }
    }

    pub fn is_open(&self) -> bool {
        !self.screens.is_empty()
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Key(key) => self.key(key),
            Message::Notice(notice) => self.notice(&notice),
            Message::Ended(ending) => self.end(ending),
            Message::Wake => {}
            Message::Changed => self.desk.refresh(),
            Message::Leave => self.screens.clear(),
        }
    }

    pub fn tick(&mut self) {
        self.desk.tick();
        if let Some(top) = self.screens.last_mut() {
            let next = top.tick(&mut self.desk);
            self.make(next);
        }
    }

    fn key(&mut self, key: KeyEvent) {
        let Some(top) = self.screens.last_mut() else { return };
        if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
            match key.code {
                KeyCode::Char('c' | 'd') if key.modifiers == KeyModifiers::CONTROL => self.screens.clear(),
                // What some terminals send for Backspace, and for Enter.
                KeyCode::Char('h') if key.modifiers == KeyModifiers::CONTROL => self.key(KeyCode::Backspace.into()),
                KeyCode::Char('j') if key.modifiers == KeyModifiers::CONTROL => self.key(KeyCode::Enter.into()),
                _ => {}
            }
            return;
        }
        let next = top.key(key.code, &mut self.desk).unwrap_or_else(|| match key.code {
            KeyCode::Char('?') => Move::open(Help),
            KeyCode::Esc | KeyCode::Char('q') => Move::Back,
            code => {
                self.desk.actor.as_mut().map(|actor| actor.key(code));
                Move::Stay
            }
        });
        self.make(next);
    }

    fn make(&mut self, next: Move) {
        match next {
            Move::Stay => {}
            Move::Open(screen) => {
                self.screens.last_mut().into_iter().for_each(|top| top.covered(&mut self.desk));
                self.screens.push(screen);
            }
            Move::Back => self.screens.pop().into_iter().for_each(|mut top| top.closed(&mut self.desk)),
            Move::Swap(screen) => {
                self.make(Move::Back);
                self.screens.push(screen);
            }
        }
    }

    fn notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Event(Event::Link { state: LinkState::Up, .. }) => self.desk.link = Link::Up,
            Notice::Event(Event::Link { cause, .. }) => self.desk.link = Link::Down(cause.clone().unwrap_or_default()),
            Notice::Event(Event::Cue) => self.cue = Cue::Given,
            _ => {}
        }
        self.screens.iter_mut().for_each(|screen| screen.notice(notice, &mut self.desk));
    }

    fn end(&mut self, ending: Ending) {
        match &ending {
            Ending::Stopped => return,
            Ending::Enrolled => self.desk.train(),
            Ending::Decided(_, Some(closure)) => self.desk.say(Tone::Warning, sentence(closure)),
            Ending::Failed(error) => self.desk.say(Tone::Bad, sentence(error)),
            _ => {}
        }
        self.desk.refresh();
        self.screens.iter_mut().for_each(|screen| screen.ended(&ending, &mut self.desk));
        self.ending = Some(ending);
    }

    pub fn draw(&mut self, frame: &mut Buffer) {
        let base = self.screens.iter().rposition(|screen| !screen.is_dialog()).unwrap_or(0);
        let Some(top) = self.screens.last() else { return };
        let Some(body) = chrome::draw(frame, &self.desk, self.screens[base].as_ref(), top.as_ref()) else { return };
        self.screens[base..].iter_mut().for_each(|screen| screen.draw(body, frame, &self.desk));
        if self.cue == Cue::Given && self.screens[base].shows_cue(&self.desk) {
            self.cue = Cue::Drawn;
        }
    }

    pub fn awaits_sight(&self) -> bool {
        self.cue == Cue::Drawn
    }

    /// The terminal has taken every frame drawn.
    pub fn seen(&mut self) {
        if self.awaits_sight() {
            self.cue = Cue::Settled;
            self.desk.remote.iter().for_each(|remote| remote.cue_shown());
            self.desk.actor.iter_mut().for_each(|actor| actor.see_cue());
        }
    }
}
