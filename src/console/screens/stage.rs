//! What enrolling, verifying and replaying all show: the cue, the rig, the last push and the attempts so far.

use std::collections::VecDeque;

use ratatui::prelude::*;
use unicode_width::UnicodeWidthStr;

use crate::console::desk::{Desk, Link};
use crate::console::feed::{Notice, Progress};
use crate::console::theme::{self, Tone};
use crate::console::widgets::{Banner, Curves, bar, framed, placeholder, prose, sentence};
use crate::domain::{Channels, PerChannel, Trial};
use crate::engine::{Event, Outcome, Prompt, Retry, Status, Verdict};
use crate::runtime::Ending;

const ATTEMPTS_KEPT: usize = 200;
const LIST_WIDTH: u16 = 33;

#[derive(Default)]
pub struct Stage {
    /// Newest first.
    attempts: VecDeque<Line<'static>>,
    last_push: Option<Trial>,
    /// Why the last attempt was not kept, if it was not.
    setback: Option<Retry>,
}

/// What the stage is drawn with.
pub struct Props<'a> {
    pub banner: Banner,
    pub usual: Option<&'a Trial>,
    pub channels: Channels,
    pub units: PerChannel<&'a str>,
}

impl Stage {
    pub fn notice(&mut self, notice: &Notice) {
        let row = |tone: Tone, text: String, figure: String| {
            let gap = " ".repeat(usize::from(LIST_WIDTH - 6).saturating_sub(text.width() + figure.len()).max(1));
            Line::from(vec![tone.mark(), text.into(), gap.into(), Span::styled(figure, theme::FAINT)])
        };
        let line = match notice {
            Notice::Pushed(trial) => return self.last_push = Some(trial.clone()),
            Notice::Event(Event::Trial(report)) => {
                let r = report.correlation.map(|r| format!("r {r:.3}")).unwrap_or_default();
                self.setback = None;
                // An attempt that gave no curve must not borrow the one before.
                self.last_push.take_if(|_| report.digest.is_none());
                match report.status {
                    Status::Kept if report.needed == 1 => return,
                    Status::Kept => row(Tone::Good, format!("kept {}", report.kept), r),
                    Status::Practice => row(Tone::Plain, "practice".into(), r),
                    Status::Rejected { reason } => {
                        self.setback = Some(reason);
                        row(Tone::Bad, reason.label().into(), r)
                    }
                }
            }
            Notice::Event(Event::Undone { kept, .. }) => {
                row(Tone::Warning, format!("undone, {kept} left"), String::new())
            }
            Notice::Event(Event::Verdict(verdict)) => {
                let Banner { word, tone, .. } = of_verdict(verdict);
                let name = verdict.subject.as_ref().filter(|_| verdict.outcome == Outcome::Identified);
                row(
                    tone,
                    name.map_or(word.to_lowercase(), ToString::to_string),
                    format!("{:.3}", verdict.score.value()),
                )
            }
            Notice::Event(_) => return,
        };
        self.attempts.push_front(line);
        self.attempts.truncate(ATTEMPTS_KEPT);
    }

    /// Forgets the last push, for the next person.
    pub fn clear(&mut self) {
        (self.last_push, self.setback) = (None, None);
    }

    /// What the person at the rig should do now.
    pub fn cue(&self, desk: &Desk) -> Banner {
        let setback = self.setback.map(|reason| format!("Not kept: {}. {}", reason.label(), reason.remedy()));
        let advice = |usual: &str| setback.clone().unwrap_or(usual.into());
        let calm = if setback.is_some() { Tone::Warning } else { Tone::Plain };
        match (&desk.link, desk.gauges.lock().task.map(|task| task.prompt)) {
            (Link::Down(cause), _) => Banner::new("NO RIG", Tone::Bad, sentence(format!("The rig is down: {cause}"))),
            (_, None) => Banner::new("WAIT", Tone::Plain, "Waiting for the rig."),
            (_, Some(Prompt::HoldStill | Prompt::Rest { .. })) => {
                Banner::new("REST", calm, advice("Keep the finger still."))
            }
            (_, Some(Prompt::Push)) => Banner::new("PUSH NOW", Tone::Good, advice("Fast and hard, then let go.")).lit(),
            (_, Some(Prompt::Release)) => Banner::new("LET GO", Tone::Plain, "Let the piston come back."),
            (_, Some(Prompt::Paused)) => Banner::new("PAUSED", Tone::Warning, "Press space to go on."),
        }
    }

    pub fn draw(&self, area: Rect, frame: &mut Buffer, desk: &Desk, mut props: Props) {
        let Props { channels, units, .. } = props;
        let scope_height = channels.used().len() as u16 * (area.height / 14).clamp(1, 3);
        let heights = [Banner::height(frame.area), scope_height].map(Constraint::Length);
        let [top, scope, below] = Layout::vertical([heights[0], heights[1], Constraint::Fill(1)]).areas(area);
        let [left, list] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(LIST_WIDTH)]).areas(below);

        // A long message takes the place of the curves rather than be cut short.
        if props.banner.detail.width() + 24 > 2 * usize::from(area.width) {
            prose(std::mem::take(&mut props.banner.detail)).block(theme::panel("What happened")).render(left, frame);
        } else {
            self.draw_curves(left, frame, desk, &props);
        }
        props.banner.draw(top, frame, desk.look);
        desk.gauges.lock().scope.draw(scope.inner(Margin::new(2, 0)), frame, channels, units);

        let inside = framed(theme::panel("Trials"), list, frame);
        self.attempts.iter().zip(inside.rows()).for_each(|(attempt, row)| attempt.render(row, frame));
        if self.attempts.is_empty() {
            placeholder("None yet", inside, frame);
        }
    }

    fn draw_curves(&self, area: Rect, frame: &mut Buffer, desk: &Desk, props: &Props) {
        let Props { usual, channels, units, .. } = *props;
        let shown = if area.width >= 76 { channels.used() } else { &channels.used()[..1] };
        let areas = Layout::horizontal(shown.iter().map(|_| Constraint::Fill(1))).split(area);
        for (&channel, &area) in shown.iter().zip(areas.iter()) {
            let title = if usual.is_some() { "Last push over the usual" } else { "Last push" };
            let inside = framed(theme::panel(title).title(theme::aside(&channel.to_string())), area, frame);
            if self.last_push.is_none() && usual.is_none() {
                placeholder("Each push is drawn here", inside, frame);
            }
            let (behind, front) = (usual.into_iter().collect(), self.last_push.as_ref());
            Curves { channel, unit: units[channel], behind, front }.draw(inside, frame, desk.look);
        }
    }
}

pub fn is_cued(desk: &Desk) -> bool {
    desk.gauges.lock().task.is_some_and(|task| task.prompt == Prompt::Push)
}

pub fn is_paused(desk: &Desk) -> bool {
    desk.gauges.lock().task.is_some_and(|task| task.prompt == Prompt::Paused)
}

pub fn progress(Progress { kept, needed, practice_left, .. }: Progress) -> Line<'static> {
    let [done, left] = bar(kept as f64 / needed.max(1) as f64, 30, Tone::Good.style());
    let practice = if practice_left > 0 { format!("  {practice_left} to practise first") } else { String::new() };
    Line::from(vec![done, left, Span::styled(format!(" {kept} of {needed}"), theme::STRONG), practice.into()])
}

pub fn of_verdict(verdict: &Verdict) -> Banner {
    let (word, tone) = match verdict.outcome {
        Outcome::Accept => ("ACCEPTED", Tone::Good),
        Outcome::Identified => ("IDENTIFIED", Tone::Good),
        Outcome::Reject => ("REJECTED", Tone::Bad),
        Outcome::Unknown => ("UNKNOWN", Tone::Bad),
    };
    Banner::new(word, tone, verdict.to_string())
}

pub fn of_ending(ending: &Ending) -> Banner {
    match ending {
        Ending::Enrolled => Banner::new("ENROLLED", Tone::Good, "Every trial is saved. Thank you."),
        Ending::Decided(verdict, _) => of_verdict(verdict),
        Ending::Unusable(cause) => Banner::new("STOPPED", Tone::Warning, sentence(cause)),
        Ending::Refused(refusal) => no_decision(refusal),
        Ending::Stopped => Banner::new("STOPPED", Tone::Warning, ""),
        Ending::Failed(error) => Banner::new("ERROR", Tone::Bad, sentence(error)),
    }
}

pub fn no_decision(cause: impl std::fmt::Display) -> Banner {
    Banner::new("NO DECISION", Tone::Warning, sentence(format!("No decision: {cause}")))
}
