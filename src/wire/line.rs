//! One line of text, on its own.

use serde::{Deserialize, Serialize};

use super::format::LARGEST_VALUE;
use super::names::is_known;
use super::splitter::CUT;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Line {
    /// A whole sample.
    Row(Row),
    /// One channel of a sample.
    Part(Part),
    Header(Header),
    /// Plainly no sample, and so no lost one: a comment, or a line without the configured prefix.
    Remark,
    /// A message or a damaged sample; there is no telling which.
    Junk,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Row {
    /// One for each value, and empty where the value has none.
    pub labels: Vec<String>,
    pub values: Vec<f64>,
}

impl Row {
    /// Byte by byte, since `==` on two empty strings, the usual case, is very slow with glibc on AVX-512.
    pub fn is_labelled(&self, labels: &[String]) -> bool {
        self.labels.len() == labels.len() && self.labels.iter().zip(labels).all(|(a, b)| a.bytes().eq(b.bytes()))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Part {
    pub label: String,
    pub stamp: Option<f64>,
    pub value: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Header(Vec<String>);

impl Header {
    /// The names of `width` values. It may go on to name words after them.
    pub fn names_of(&self, width: usize) -> Option<&[String]> {
        let (names, rest) = self.0.split_at_checked(width)?;
        (!rest.iter().any(|name| is_known(name))).then_some(names)
    }
}

impl Line {
    pub fn parse(text: &str, prefix: Option<&str>) -> Self {
        let text = without_monitor_time(text.trim_start_matches('\u{feff}').trim());
        if text.ends_with(CUT) || !is_text(text) {
            return Self::Junk;
        }
        let Some(body) = prefix.map_or(Some(text), |prefix| text.strip_prefix(prefix.trim())) else {
            // Numbers that lost their prefix on the way are a damaged sample.
            let otherwise = if plain(text).is_some() { Self::Junk } else { Self::Remark };
            return header(text).map_or(otherwise, Self::Header);
        };
        let body = if prefix.is_some() { body.trim_start_matches(is_separator) } else { body };
        let body = body.trim_end_matches(is_separator);
        if body.starts_with('#') || body.starts_with(">:") {
            return header(body).map_or(Self::Remark, Self::Header);
        }
        (plain(body).map(Self::Row))
            .or_else(|| part(body).map(Self::Part))
            .or_else(|| labelled(body).map(Self::Row))
            .or_else(|| header(body).map(Self::Header))
            .unwrap_or(Self::Junk)
    }
}

pub(super) fn is_text(text: &str) -> bool {
    !text.contains(|c: char| c == char::REPLACEMENT_CHARACTER || (c.is_control() && c != '\t'))
}

fn is_separator(c: char) -> bool {
    matches!(c, ',' | ';' | '\t' | ' ')
}

/// The Arduino serial monitor can put `12:34:56.789 -> ` before each line of a saved log.
fn without_monitor_time(text: &str) -> &str {
    let is_time = |time: &str| time.len() == 12 && time.bytes().all(|b| b.is_ascii_digit() || b == b':' || b == b'.');
    match text.split_at_checked(12) {
        Some((time, rest)) if is_time(time) => rest.strip_prefix(" -> ").unwrap_or(text),
        _ => text,
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value: &f64| value.abs() <= LARGEST_VALUE)
}

/// The strongest separator in a line. Below a semicolon or a tab, a comma is a decimal mark.
fn separator(text: &str) -> char {
    [';', '\t', ','].into_iter().find(|&c| text.contains(c)).unwrap_or(' ')
}

fn fields(text: &str) -> impl Iterator<Item = &str> {
    let separator = separator(text);
    let fields = text.split(separator).map(|field| field.trim_matches([' ', '\t', ',', '"']));
    fields.filter(move |field| !(separator.is_whitespace() && field.is_empty()))
}

/// `12,1.5,0.2`. Words after the numbers, such as a status, are dropped.
fn plain(text: &str) -> Option<Row> {
    let value = |field: &str| number(field).or_else(|| number(&field.replace(',', ".")));
    let values: Vec<f64> = fields(text).map_while(value).collect();
    // Between spaces, a number and then words is a message.
    let is_status = |field: &str| separator(text) != ' ' && field.chars().all(|c| c.is_alphabetic() || c == '_');
    (!values.is_empty() && fields(text).skip(values.len()).all(is_status))
        .then(|| Row { labels: vec![String::new(); values.len()], values })
}

/// Teleplot's `>force:123:1.5§N|g`, where the time, the unit and the flags are optional, or `force: 1.5`.
fn part(text: &str) -> Option<Part> {
    let (label, rest) = text.trim_start_matches('>').split_once([':', '='])?;
    if !label.starts_with(char::is_alphabetic) || label.contains([',', ';', '\t']) {
        return None;
    }
    let numbers = rest.split(['§', '|']).next()?;
    let (stamp, value) = match numbers.split_once(':') {
        Some((stamp, value)) => (Some(number(stamp)?), value),
        None => (None, numbers),
    };
    Some(Part { label: label.trim().to_owned(), stamp, value: number(value)? })
}

/// The Arduino plotter's `force: 1.5, displacement: 0.2`. A unit after a value is dropped.
fn labelled(text: &str) -> Option<Row> {
    let mut row = Row::default();
    for field in text.trim_start_matches('>').split([',', ';', '\t']) {
        let mut label = String::new();
        let mut awaits_value = false;
        for token in field.split_inclusive([' ', ':', '=']).map(str::trim).filter(|token| !token.is_empty()) {
            if awaits_value || (label.is_empty() && number(token).is_some()) {
                row.values.push(number(token)?);
                row.labels.push(std::mem::take(&mut label).trim().to_owned());
                awaits_value = false;
            } else {
                awaits_value = token.ends_with([':', '=']);
                label.extend([token.trim_end_matches([':', '=']), " "]);
            }
        }
        if awaits_value {
            return None;
        }
    }
    row.labels.iter().any(|label| !label.is_empty()).then_some(row)
}

/// `time_ms,force (N),displacement`, but not a greeting such as `Force rig ready`.
fn header(text: &str) -> Option<Header> {
    let text = text.trim_start_matches(['#', ' ']).trim_end_matches(is_separator);
    let mut names: Vec<String> = Vec::new();
    for field in fields(text) {
        match names.last_mut() {
            Some(name) if field.starts_with(['(', '[']) => name.push_str(field),
            _ => names.push(field.to_owned()),
        }
    }
    let is_one_word = |name: &String| {
        let bare = name.split(['(', '[']).next().unwrap_or_default().trim();
        bare.starts_with(char::is_alphabetic) && bare.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    let known = names.iter().filter(|name| is_known(name)).count();
    let is_list = separator(text) != ' ' && names.iter().all(is_one_word);
    let is_bare = !names.iter().any(|name| name.ends_with(|c: char| c.is_ascii_digit()) && name.contains([':', '=']));
    let is_header = match names.as_slice() {
        [only] => known == 1 && is_one_word(only),
        _ => known > 0 && (known == names.len() || is_list) && is_bare,
    };
    is_header.then_some(Header(names))
}
