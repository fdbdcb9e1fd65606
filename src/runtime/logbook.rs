//! The circumstances of a session, and its journal.

use anyhow::Result;
use jiff::Timestamp;

use super::{Face, Lab, Refusal};
use crate::domain::Digest;
use crate::engine::{Attendance, Event, Plan, Source, Status};
use crate::store::audit::Effort;
use crate::store::journal::{Entry, Header, Journal, Purpose};
use crate::store::{Origin, Roster, Sitting, StoreError, View};

/// The station starts a new journal at this share of its cap, so that pruning takes little at a time.
const ROLL_SHARE: u64 = 20;

pub(super) struct Logbook {
    pub lab: Lab,
    pub attendance: Attendance,
    pub sitting: Sitting,
    pub plan: Plan,
    pub effort: Effort,
    /// The USB identity of the rig that the station's calibration was made on.
    calibrated_rig: Option<String>,
    journal: Option<Journal>,
    holds_attempts: bool,
}

impl Logbook {
    pub fn new(lab: &Lab, attendance: Attendance, rig: Option<String>, plan: Plan) -> Result<Self> {
        let calibration = lab.store.read()?.calibration()?;
        let (id, recorded) = (Digest(rand::random()), Timestamp::now());
        let sitting = Sitting {
            id,
            visit: id,
            label: recorded.strftime("%F").to_string(),
            recorded,
            origin: Origin::Rig,
            channels: lab.channels(),
            mains: lab.config.capture.mains_hz,
            rig,
            scale: lab.rig_scale(calibration.as_ref()),
        };
        let calibrated_rig = calibration.and_then(|calibration| calibration.rig);
        let effort = Effort::default();
        Ok(Self {
            lab: lab.clone(),
            attendance,
            sitting,
            plan,
            effort,
            calibrated_rig,
            journal: None,
            holds_attempts: false,
        })
    }

    pub fn source(&self) -> Source {
        if self.attendance == Attendance::Log { Source::File } else { Source::Live }
    }

    /// Refuses a calibration that was made on another rig than this one.
    pub fn check_rig(&self) -> Result<(), Refusal> {
        match (&self.calibrated_rig, &self.sitting.rig) {
            (Some(calibrated), Some(rig)) if calibrated != rig => Err(Refusal::OtherRig),
            _ => Ok(()),
        }
    }

    /// Refuses readings that cannot be compared with the roster's trials.
    pub fn check_scale(&self, roster: &Roster) -> Result<(), Refusal> {
        let rig = self.sitting.scale;
        roster
            .scale()
            .filter(|stored| !stored.agrees_with(&rig))
            .map_or(Ok(()), |stored| Err(Refusal::Units { stored, rig }))
    }

    pub fn journal(&self) -> Option<&Journal> {
        self.journal.as_ref()
    }

    /// Makes sure of a journal that cites `model`. Only the station ever needs more than one.
    pub fn open(&mut self, purpose: Purpose, model: Option<Digest>, face: &mut dyn Face) -> Result<()> {
        let cap = self.lab.config.station.journal_megabytes << 20;
        let is_spent = |journal: &Journal| journal.is_station && !(1..cap / ROLL_SHARE).contains(&journal.bytes());
        if self.journal.as_ref().is_some_and(|journal| journal.model == model && !is_spent(journal)) {
            return Ok(());
        }
        let mut change = self.lab.store.write()?;
        if let Some(empty) = self.journal.as_ref().filter(|_| !self.holds_attempts) {
            change.remove_journal(empty);
        }
        if purpose == Purpose::Station {
            change.prune_station_journals(cap - 2 * (cap / ROLL_SHARE))?;
        }
        let journal = change.start_journal(&Header {
            format: Header::FORMAT,
            purpose,
            model,
            attendance: self.attendance,
            sitting: self.sitting.clone(),
            settings: self.lab.engine_settings(self.sitting.scale.gain),
            plan: self.plan.clone(),
        })?;
        change.commit()?;
        face.event(&Event::Session { path: journal.path.clone() });
        (self.journal, self.holds_attempts) = (Some(journal), false);
        Ok(())
    }

    pub fn count(&mut self, event: Option<&Event>) {
        if let Some(Event::Trial(report)) = event {
            self.effort.attempts += 1;
            self.effort.unusable += usize::from(matches!(report.status, Status::Rejected { .. }));
        }
    }

    /// Returns once the entries are on disk.
    pub fn write(&mut self, view: &View, entries: &[Entry]) -> Result<()> {
        view.append(self.journal.as_ref().ok_or(StoreError::JournalErased)?, entries)?;
        self.holds_attempts |= entries.iter().any(|entry| entry.tape.is_some());
        Ok(())
    }

    /// Records an event that is no attempt. The station's idle hours go unrecorded, however the link comes and goes.
    pub fn note(&mut self, event: &Event) -> Result<()> {
        if self.attendance == Attendance::Nobody || self.journal.is_none() {
            return Ok(());
        }
        let view = self.lab.store.read()?;
        self.write(&view, &[Entry { events: vec![event.clone()], ..Entry::default() }])
    }

    /// The station's journal of idle hours is not worth keeping.
    pub fn close(self) {
        if let Some(journal) = self.journal.as_ref().filter(|journal| journal.is_station && !self.holds_attempts) {
            let _harmless_if_left = self.lab.store.write().and_then(|mut change| {
                change.remove_journal(journal);
                change.commit()
            });
        }
    }
}
