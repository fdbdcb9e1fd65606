//! A session's journal: a header line, then a line for each attempt, which can be replayed or erased alone.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::{At, Result, StoreError};
use super::{Change, Enrolling, Sitting, View, disk, sealed};
use crate::domain::{Digest, Name, PersonId, local_time};
use crate::engine::{Attendance, Caution, Event, Plan, Settings, Tape};

const FOLDER: &str = "journals";
const COUNTER_FILE: &str = "journals.toml";
/// Some ten times a 15 s push at the highest rate.
const MAX_LINE_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub purpose: Purpose,
    pub model: Option<Digest>,
    pub attendance: Attendance,
    pub sitting: Sitting,
    pub settings: Settings,
    pub plan: Plan,
}

impl Header {
    pub const FORMAT: u32 = sealed::FORMAT;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Purpose {
    Enroll { person: PersonId, subject: Name, enrolling: Enrolling },
    Verify { person: PersonId, subject: Name },
    Identify,
    Station,
}

impl Purpose {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Enroll { .. } => "enroll",
            Self::Verify { .. } => "verify",
            Self::Identify => "identify",
            Self::Station => "station",
        }
    }

    pub fn subject(&self) -> Option<(PersonId, &Name)> {
        match self {
            Self::Enroll { person, subject, .. } | Self::Verify { person, subject } => Some((*person, subject)),
            Self::Identify | Self::Station => None,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Entry {
    pub events: Vec<Event>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub circumstances: Option<Circumstances>,
    /// `None` for what is not an attempt, such as the link going down.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tape: Option<Tape>,
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.purpose.subject().map(|(_, name)| format!(" {name}")).unwrap_or_default();
        write!(f, "{}{subject}, {}", self.purpose.word(), local_time(self.sitting.recorded, "%F %R"))
    }
}

/// What a verdict depended on beside the pushes and the model, and whom it concerns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Circumstances {
    /// Whom the push was most like: it may be theirs, whatever the verdict.
    pub nearest: Option<PersonId>,
    /// It was too unlike even them to be theirs.
    #[serde(default)]
    pub is_strangers: bool,
    /// Who was disabled or locked out.
    pub barred: BTreeSet<PersonId>,
    pub caution: Option<Caution>,
}

/// A journal's file. Its name gives its place in order, its kind and the model it cites.
#[derive(Clone, Debug)]
pub struct Journal {
    pub path: PathBuf,
    pub number: u32,
    pub is_station: bool,
    pub model: Option<Digest>,
}

impl Journal {
    fn at(path: PathBuf) -> Option<Self> {
        let mut parts = path.file_name()?.to_str()?.strip_suffix(".jsonl")?.split('-');
        let (number, is_station) = (parts.next()?.parse().ok()?, parts.next()? == Purpose::Station.word());
        let model = parts.next().and_then(|id| id.parse().ok());
        Some(Self { path, number, is_station, model })
    }

    /// Zero if it has been erased.
    pub fn bytes(&self) -> u64 {
        self.path.metadata().map_or(0, |file| file.len())
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Counter {
    last: u32,
}

impl View {
    /// Oldest first.
    pub fn journals(&self) -> Result<Vec<Journal>> {
        let mut journals: Vec<_> = disk::list(&self.data(FOLDER))?.into_iter().filter_map(Journal::at).collect();
        journals.sort_by_key(|journal| journal.number);
        Ok(journals)
    }

    /// It keeps a number that the audit log cites from being used again once its journal is gone.
    pub(super) fn journal_counter(&self) -> Result<u32> {
        Ok(sealed::read::<Counter>(&self.data(COUNTER_FILE))?.unwrap_or_default().last)
    }

    /// Returns once the entries are on disk. The file is opened afresh, since an erasure may have rewritten it.
    pub fn append(&self, journal: &Journal, entries: &[Entry]) -> Result<()> {
        if !journal.path.exists() {
            return Err(StoreError::JournalErased);
        }
        let lines: Vec<_> = entries.iter().map(disk::json_line).collect();
        disk::append(&journal.path, &lines.concat())?.sync_data().at(&journal.path)
    }
}

impl Change {
    pub fn start_journal(&mut self, header: &Header) -> Result<Journal> {
        let counted = self.journal_counter().unwrap_or(0);
        let number = self.journals()?.last().map_or(0, |journal| journal.number).max(counted).saturating_add(1);
        let cited = header.model.map(|model| format!("-{model}")).unwrap_or_default();
        let path = self.data(FOLDER).join(format!("{number:06}-{}{cited}.jsonl", header.purpose.word()));
        self.write_sealed(&self.data(COUNTER_FILE), &Counter { last: number })?;
        self.write(&path, &disk::json_line(header))?;
        Ok(Journal { path, number, is_station: header.purpose == Purpose::Station, model: header.model })
    }

    pub fn remove_journal(&mut self, journal: &Journal) {
        self.remove(&journal.path);
    }

    /// Removes the unattended station's own journals, oldest first, until they fit in `cap` bytes.
    pub fn prune_station_journals(&mut self, cap: u64) -> Result<()> {
        let mut total = 0;
        for journal in self.journals()?.iter().rev().filter(|journal| journal.is_station) {
            total += journal.bytes();
            if total > cap {
                self.remove_journal(journal);
            }
        }
        Ok(())
    }
}

/// Reads a journal an entry at a time, up to where it was cut off.
pub struct Reader {
    pub header: Header,
    lines: Lines,
}

struct Lines {
    path: PathBuf,
    file: BufReader<File>,
    number: usize,
    cut_off: bool,
}

impl Lines {
    fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        self.file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).at(&self.path)?;
        self.number += 1;
        self.cut_off |= line.last().is_some_and(|&last| last != b'\n');
        Ok(line.ends_with(b"\n").then_some(line))
    }
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let file = BufReader::new(File::open(path).at(path)?);
        let mut lines = Lines { path: path.to_owned(), file, number: 0, cut_off: false };
        let first = lines.next()?.unwrap_or_default();
        let no_journal = |_| StoreError::NotAJournal(path.to_owned());
        sealed::check_format(serde_json::from_slice::<Version>(&first).map_err(no_journal)?.format, path)?;
        Ok(Self { header: serde_json::from_slice(&first).map_err(no_journal)?, lines })
    }

    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        let Some(line) = self.lines.next()? else { return Ok(None) };
        let unreadable = |error| StoreError::damaged(&self.lines.path, format!("line {}: {error}", self.lines.number));
        serde_json::from_slice(&line).map(Some).map_err(unreadable)
    }

    /// Whether the last line was incomplete. Known once the entries have run out.
    pub fn was_cut_off(&self) -> bool {
        self.lines.cut_off
    }
}
