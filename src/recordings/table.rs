//! A file as numbered lines, and a line as cells.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use csv_core::{ReadRecordResult, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::error::{Fault, Problem};

pub(super) const MAX_ROW_BYTES: usize = 64 * 1024;
pub(super) const MAX_PREAMBLE_LINES: usize = 1_000;
/// In order of precedence: a comma beside a semicolon or a tab is a decimal mark.
pub(super) const SEPARATORS: [u8; 4] = *b"\t;, ";
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Opens a file or a pipe as UTF-8. Gzip is unpacked, and a byte-order mark is obeyed and removed.
pub fn open_text(path: &Path) -> io::Result<impl Read + use<>> {
    text_of(File::open(path)?)
}

pub fn text_of<'a, R: Read + 'a>(mut source: R) -> io::Result<impl Read + use<'a, R>> {
    let mut start = Vec::new();
    source.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start)?;
    let is_gzip = start == GZIP_MAGIC;
    let whole = Cursor::new(start).chain(source);
    let bytes: Box<dyn Read + 'a> = if is_gzip { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

#[derive(Clone, Default)]
pub(super) struct Line {
    /// From 1, as an editor shows it.
    pub number: u64,
    pub text: Vec<u8>,
}

impl Line {
    /// Whether it holds a NUL, as workbooks, archives and UTF-16 without its mark do.
    pub fn is_binary(&self) -> bool {
        self.text.contains(&0)
    }
}

/// The lines of a text, which may end in LF, CRLF or CR.
pub(super) struct Lines<R> {
    text: BufReader<R>,
    count: u64,
    after_cr: bool,
    put_back: VecDeque<Line>,
}

impl<R: Read> Lines<R> {
    pub fn new(text: R) -> Self {
        Self { text: BufReader::with_capacity(64 * 1024, text), count: 0, after_cr: false, put_back: VecDeque::new() }
    }

    /// Makes `lines` the next to be read.
    pub fn put_back(&mut self, lines: Vec<Line>) {
        for line in lines.into_iter().rev() {
            self.put_back.push_front(line);
        }
    }

    /// Reads the next line into `line`; `false` at the end.
    pub fn next(&mut self, line: &mut Line) -> Result<bool, Fault> {
        if let Some(earlier) = self.put_back.pop_front() {
            *line = earlier;
            return Ok(true);
        }
        self.count += 1;
        line.number = self.count;
        line.text.clear();
        loop {
            let buffer = match self.text.fill_buf() {
                Ok([]) => return Ok(!line.text.is_empty()),
                Ok(buffer) => buffer,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error.into()),
            };
            let start = usize::from(std::mem::take(&mut self.after_cr) && buffer[0] == b'\n');
            let end = memchr::memchr2(b'\n', b'\r', &buffer[start..]).map(|length| start + length);
            line.text.extend_from_slice(&buffer[start..end.unwrap_or(buffer.len())]);
            self.after_cr = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.text.consume(used);
            if line.text.len() > MAX_ROW_BYTES {
                return Err(if line.is_binary() { Problem::NotText } else { Problem::LongRow }.at(line.number));
            }
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

/// The cells of one row, split at one separator.
pub(super) struct Cells {
    separator: u8,
    parser: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    length: usize,
    count: usize,
}

impl Cells {
    pub fn new(separator: u8) -> Self {
        // A row may pass its limit by one line before that is noticed.
        let room = 2 * (MAX_ROW_BYTES + 2);
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Self { separator, parser, bytes: vec![0; room], ends: vec![0; room], length: 0, count: 0 }
    }

    /// Splits one line. `false` if it ends inside quotes.
    pub fn split(&mut self, line: &Line) -> bool {
        self.parser.reset();
        (self.length, self.count) = (0, 0);
        let is_whole = self.extend(&line.text);
        if self.separator == b' ' {
            // Columns are aligned with runs of spaces.
            let mut previous = 0;
            let mut ends = self.ends[..self.count].to_vec();
            ends.retain(|&end| std::mem::replace(&mut previous, end) != end);
            self.count = ends.len();
            self.ends[..ends.len()].copy_from_slice(&ends);
        }
        is_whole
    }

    /// Splits the row that begins with `line`, reading on while a quoted cell holds line breaks.
    pub fn split_row(&mut self, line: &Line, lines: &mut Lines<impl Read>) -> Result<(), Fault> {
        let mut is_whole = self.split(line);
        let mut more = Line::default();
        while !is_whole {
            if self.length + self.count > MAX_ROW_BYTES || !lines.next(&mut more)? {
                return Err(Problem::OpenQuote.at(line.number));
            }
            is_whole = self.extend(&more.text);
        }
        Ok(())
    }

    fn extend(&mut self, text: &[u8]) -> bool {
        let is_blank = text.is_empty() && self.length + self.count == 0;
        // To the parser, empty input is the end of the file.
        [text, b"\n"].into_iter().filter(|input| !input.is_empty()).fold(false, |_, input| {
            let (bytes, ends) = (&mut self.bytes[self.length..], &mut self.ends[self.count..]);
            let (result, _, written, ended) = self.parser.read_record(input, bytes, ends);
            self.length += written;
            self.count += ended;
            result == ReadRecordResult::Record || is_blank
        })
    }

    pub fn separator(&self) -> u8 {
        self.separator
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// A cell without the spaces around it; empty past the end of the row.
    pub fn get(&self, position: usize) -> &[u8] {
        if position >= self.count {
            return &[];
        }
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.bytes[start..self.ends[position]].trim_ascii()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.count).map(|position| self.get(position))
    }

    pub fn texts(&self) -> Vec<String> {
        self.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
    }

    /// The number of cells up to the last that holds something.
    pub fn filled(&self) -> usize {
        (0..self.count).rfind(|&position| !self.get(position).is_empty()).map_or(0, |last| last + 1)
    }
}
