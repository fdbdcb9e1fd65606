//! Verification and identification: a push, then a verdict.

use std::time::Instant;

use crossterm::event::KeyCode;
use ratatui::prelude::*;

use super::stage::{self, Props, Stage};
use super::{BACK, HELP, Move, Screen, Stay};
use crate::console::desk::Desk;
use crate::console::feed::Notice;
use crate::console::theme::Tone;
use crate::console::widgets::{Banner, Hint};
use crate::console::work::Work;
use crate::engine::Command;
use crate::runtime::overview::Page;
use crate::runtime::{Ending, Job};

pub struct Probe {
    job: Job,
    stage: Stage,
    outcome: Option<(Banner, Instant)>,
    /// Of whoever has matched. To anyone else it would be a curve to copy.
    page: Work<Page>,
    stay: Stay,
}

impl Probe {
    pub fn start(job: Job, stay: Stay, desk: &mut Desk) -> Self {
        desk.start(job.clone());
        Self { job, stage: Stage::default(), outcome: None, page: Work::default(), stay }
    }
}

impl Screen for Probe {
    fn title(&self, desk: &Desk) -> String {
        let Job::Verify { name, .. } = &self.job else { return "Identify".into() };
        match desk.overview.value().and_then(|overview| overview.roster.named(name)) {
            Some(profile) => format!("Verify {} · {} hand", profile.name, profile.hand),
            None => format!("Verify {name}"),
        }
    }

    fn hints(&self, desk: &Desk) -> Vec<Hint> {
        match (&self.outcome, self.stay) {
            (None, _) => vec![("space", if stage::is_paused(desk) { "go on" } else { "pause" }), HELP, BACK],
            (Some(_), Stay::UntilClosed) => vec![("enter", "again"), HELP, BACK],
            (Some(_), Stay::Briefly) => vec![HELP, BACK],
        }
    }

    fn progress(&self, desk: &Desk) -> Option<Line<'static>> {
        desk.gauges.lock().task.filter(|task| task.needed > 1).map(stage::progress)
    }

    fn status(&self, _: &Desk) -> Option<Line<'static>> {
        self.outcome.is_none().then(|| Tone::Plain.line("Index finger sideways against the piston, hand still."))
    }

    fn key(&mut self, key: KeyCode, desk: &mut Desk) -> Option<Move> {
        match (key, &self.outcome) {
            (KeyCode::Enter | KeyCode::Char(' '), Some(_)) if self.stay == Stay::Briefly => return Some(Move::Back),
            (KeyCode::Enter | KeyCode::Char(' '), Some(_)) => {
                (self.outcome, self.page) = (None, Work::default());
                self.stage.clear();
                desk.start(self.job.clone());
            }
            (KeyCode::Char(' '), None) => {
                desk.command(if stage::is_paused(desk) { Command::Resume } else { Command::Pause })
            }
            _ => return None,
        }
        Some(Move::Stay)
    }

    fn tick(&mut self, _: &mut Desk) -> Move {
        self.page.poll();
        if self.stay.is_over(self.outcome.as_ref().map(|(_, since)| *since)) { Move::Back } else { Move::Stay }
    }

    fn notice(&mut self, notice: &Notice, _: &mut Desk) {
        self.stage.notice(notice);
    }

    fn ended(&mut self, ending: &Ending, desk: &mut Desk) {
        if let Ending::Decided(verdict, _) = ending
            && verdict.outcome.is_match()
        {
            verdict.subject.iter().for_each(|name| desk.load_page(&mut self.page, name));
        }
        self.outcome = Some((stage::of_ending(ending), Instant::now()));
    }

    fn has_job(&self) -> bool {
        true
    }

    fn draw(&mut self, area: Rect, frame: &mut Buffer, desk: &Desk) {
        let banner = self.outcome.as_ref().map_or_else(|| self.stage.cue(desk), |(banner, _)| banner.clone());
        let usual = self.page.value().and_then(|page| page.usual.as_ref());
        self.stage.draw(area, frame, desk, Props { banner, usual, channels: desk.channels(), units: desk.rig_units() });
    }
}
