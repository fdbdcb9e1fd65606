//! Removes people from every file of the station, as one change.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::audit::{Action, Entry};
use super::journal::{Circumstances, Journal, Purpose, Reader};
use super::roster::{ERASED_FILE, Erased};
use super::{Change, Gate, Result, StoreError, View, disk};
use crate::domain::{Name, PersonId};

impl View {
    /// People whose enrollment ended before anything was saved, so that only a journal's header names them.
    pub fn journalled_only(&self) -> Result<Vec<(PersonId, Name)>> {
        let mut people = Vec::new();
        for journal in self.journals()?.iter().filter(|journal| journal.model.is_none()) {
            if let Some(Purpose::Enroll { person, subject, .. }) = purpose_of(journal)? {
                people.extend((!self.folder_of(person).exists()).then_some((person, subject)));
            }
        }
        Ok(people)
    }
}

impl Change {
    /// Erases whichever of `people` are here, and remembers them all so that no merge brings them back.
    pub fn erase(&mut self, people: &BTreeSet<PersonId>) -> Result<()> {
        let known = self.erased()?;
        let new: BTreeSet<_> = people.difference(&known).copied().collect();
        let mut here: BTreeSet<_> = people.iter().copied().filter(|&person| self.folder_of(person).exists()).collect();
        if !new.is_empty() {
            here.extend(self.journalled_only()?.into_iter().map(|(person, _)| person).filter(|p| new.contains(p)));
            self.write_sealed(&self.data(ERASED_FILE), &Erased { people: &known | &new })?;
        }
        if here.is_empty() {
            return Ok(());
        }

        for journal in self.journals()? {
            self.scrub_journal(&journal, &here)?;
        }
        self.remove_models_of(&here)?;
        self.remove(&self.store.work_folder());
        self.scrub_audit(&here)?;
        let gates: Vec<_> = here.iter().map(|&person| Gate::Name(person)).collect();
        self.update_tallies(&gates, |tally| *tally = Default::default())?;
        for &person in &here {
            self.remove(&self.folder_of(person));
            self.audit(Entry::new(Action::Erased));
        }
        Ok(())
    }

    /// A push that cannot be shown to be someone else's is removed.
    fn scrub_journal(&mut self, journal: &Journal, people: &BTreeSet<PersonId>) -> Result<()> {
        let is_theirs = |purpose: &Purpose| purpose.subject().is_some_and(|(person, _)| people.contains(&person));
        let Some(purpose) = purpose_of(journal)?.filter(|purpose| !is_theirs(purpose)) else {
            self.remove_journal(journal);
            return Ok(());
        };
        if matches!(purpose, Purpose::Enroll { .. }) {
            return Ok(());
        }

        let bytes = disk::read(&journal.path)?.unwrap_or_default();
        let mut lines = disk::whole_lines(&bytes);
        let header = lines.next().unwrap_or_default();
        let may_be_theirs = |line| {
            let judged = circumstances(line)?;
            Some(!judged.is_strangers && people.contains(&judged.nearest?))
        };
        let entries: Vec<_> = lines.map(|line| (line, may_be_theirs(line))).collect();
        let concerns_them = entries.iter().any(|(_, is_theirs)| *is_theirs == Some(true));
        let unattributed = purpose == Purpose::Identify && entries.iter().all(|(_, is_theirs)| is_theirs.is_none());
        if purpose == Purpose::Station {
            let others = entries.iter().filter(|(_, is_theirs)| *is_theirs == Some(false));
            let kept: Vec<u8> = header.iter().chain(others.flat_map(|(line, _)| *line)).copied().collect();
            if kept != bytes {
                self.write(&journal.path, &kept)?;
            }
        } else if concerns_them || unattributed {
            self.remove_journal(journal);
        }
        Ok(())
    }
}

/// `None` if the header is damaged.
fn purpose_of(journal: &Journal) -> Result<Option<Purpose>> {
    match Reader::open(&journal.path) {
        Ok(reader) => Ok(Some(reader.header.purpose)),
        Err(StoreError::NotAJournal(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

fn circumstances(line: &[u8]) -> Option<Circumstances> {
    #[derive(Deserialize)]
    struct Glance {
        circumstances: Option<Circumstances>,
    }
    serde_json::from_slice::<Glance>(line).ok()?.circumstances
}
