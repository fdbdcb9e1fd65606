//! The station's error rates, and its DET curve.

use ratatui::prelude::*;
use ratatui::widgets::{Chart, Dataset, GraphType, Row, Table};

use super::{BACK, HELP, Move, Screen};
use crate::console::desk::Desk;
use crate::console::errand::Errand;
use crate::console::look::Look;
use crate::console::theme::{self, Tone};
use crate::console::widgets::{Hint, axis, framed, heading, placeholder};
use crate::learn::Occasion;
use crate::metrics::{DetPoint, Estimate};
use crate::report::{Errors, Summary};

/// The lowest rate on each axis. A lower one is drawn on the edge.
const LEAST_RATE: f64 = 0.0001;

pub struct Report(Errand<Summary>);

impl Report {
    pub fn compute(desk: &Desk) -> Self {
        Self(Errand::start(desk, &["report"], |_| Ok(())))
    }
}

impl Screen for Report {
    fn title(&self, _: &Desk) -> String {
        "Report".into()
    }

    fn hints(&self, _: &Desk) -> Vec<Hint> {
        vec![HELP, BACK]
    }

    fn status(&self, _: &Desk) -> Option<Line<'static>> {
        Some(Tone::Plain.line("From pushes and people left out of each fit. More in data/work/report."))
    }

    fn tick(&mut self, _: &mut Desk) -> Move {
        self.0.work.poll();
        Move::Stay
    }

    fn draw(&mut self, area: Rect, frame: &mut Buffer, desk: &Desk) {
        let Some(summary) = self.0.work.value() else {
            let text =
                self.0.work.error().unwrap_or("Fitting the model several times, each without some of the people…");
            return placeholder(text, framed(theme::panel("Error rates"), area, frame), frame);
        };
        let [figures, curve] = Layout::vertical([Constraint::Length(8), Constraint::Fill(1)]).areas(area);
        let aside = format!("{} people · percent, with 95% intervals", summary.people);
        let inside = framed(theme::panel("Error rates").title(theme::aside(&aside)), figures, frame);
        Widget::render(table(summary), inside, frame);
        let panel = theme::panel("DET curve").title(theme::aside("owners refused ↑ against strangers accepted →, %"));
        draw_det(summary, framed(panel, curve, frame), frame, desk.look);
    }
}

/// Later sessions are dotted, so that colour alone does not tell the curves apart.
fn legend(occasion: Occasion) -> (&'static str, Style, GraphType) {
    match occasion {
        Occasion::Same => ("─── same session", theme::ACCENT, GraphType::Line),
        Occasion::Later => ("··· later session", Tone::Warning.style(), GraphType::Scatter),
    }
}

fn percent(Estimate { value, low, high }: Estimate) -> Line<'static> {
    let interval = Span::styled(format!("  {:.2} to {:.2}", 100.0 * low, 100.0 * high), theme::FAINT);
    Line::from(vec![Span::styled(format!("{:5.2}", 100.0 * value), theme::STRONG), interval])
}

fn table(summary: &Summary) -> Table<'static> {
    let row = |label: &'static str, figure: fn(&Errors) -> Estimate| {
        Row::new([label.into()].into_iter().chain(summary.occasions.iter().map(|errors| percent(figure(errors)))))
    };
    let rows = [
        Row::new(["Strangers accepted (FMR)".into()].into_iter().chain(summary.false_match.map(percent))),
        row("Owners refused (FNMR)", |errors| errors.false_non_match),
        row("Equal error rate", |errors| errors.eer),
        row("FNMR at 0.1% FMR", |errors| errors.fnmr_at_fmr_tenth_percent),
        row("Owner not ranked first", |errors| errors.rank1_error),
    ];
    let titles = summary.occasions.iter().map(|errors| legend(errors.occasion));
    let titles = titles.map(|(title, style, _)| Line::styled(title, style.not_dim()));
    Table::new(rows, [26, 24, 24].map(Constraint::Max)).header(heading([Line::default()].into_iter().chain(titles)))
}

fn draw_det(summary: &Summary, area: Rect, frame: &mut Buffer, look: Look) {
    let place = |rate: f64| rate.max(LEAST_RATE).log10();
    let point = |point: &DetPoint| (place(point.fmr), place(point.fnmr));
    let points = |errors: &Errors| errors.det.iter().map(point).collect();
    let curves: Vec<Vec<_>> = summary.occasions.iter().map(points).collect();
    let sets = summary.occasions.iter().zip(&curves).map(|(errors, points)| {
        let (_, style, kind) = legend(errors.occasion);
        let marker = if kind == GraphType::Line { look.pen() } else { symbols::Marker::Custom('·') };
        Dataset::default().marker(marker).graph_type(kind).style(style).data(points)
    });
    // Labels are spaced evenly, and only on a logarithmic scale does that make them round.
    let scale = || axis([place(0.0), place(1.0)], ["0.01", "1", "100"].map(String::from));
    let chart = Chart::new(sets.rev().collect()).x_axis(scale());
    chart.y_axis(scale().labels_alignment(Alignment::Right)).render(area, frame);
}
