//! Standard output as JSON lines or as text for people. Logs and errors go to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use rustix::termios::tcgetwinsize;
use serde::Serialize;
use serde_json::json;
use textwrap::{Options, WordSplitter};

use super::Exit;
use crate::domain::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Json,
    Text,
}

/// Adds the `event` field to a type that has none.
#[derive(Serialize)]
pub struct Tagged<T> {
    pub event: &'static str,
    #[serde(flatten)]
    pub body: T,
}

impl Output {
    pub fn new(json: bool) -> Self {
        if json { Self::Json } else { Self::Text }
    }

    /// Whether someone is at a terminal, to be prompted and drawn for.
    pub fn is_interactive(self) -> bool {
        self == Self::Text && io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    pub fn line(self, data: &impl Serialize, text: impl Display) -> String {
        match self {
            Self::Json => serde_json::to_string(data).unwrap_or_else(|error| error_event(&error).to_string()) + "\n",
            Self::Text => lines_for(io::stdout(), text),
        }
    }

    pub fn print(self, data: &impl Serialize, text: impl Display) -> io::Result<()> {
        write_flushed(&self.line(data, text))
    }

    pub fn show(self, item: &(impl Serialize + Display)) -> io::Result<()> {
        self.print(item, item)
    }

    /// Text that scripts have no use for.
    pub fn say(self, text: impl Display) -> io::Result<()> {
        if self == Self::Text { write_flushed(&lines_for(io::stdout(), text)) } else { Ok(()) }
    }

    pub fn fail(self, error: &anyhow::Error) -> Exit {
        let is_closed_pipe = error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe);
        if !is_closed_pipe {
            self.explain(format!("{error:#}"));
        }
        Exit::Error
    }

    /// Says why a command did not succeed.
    pub fn explain(self, cause: impl Display) {
        log(&cause);
        if self == Self::Json {
            // The exit code is already not 0.
            let _ = self.print(&error_event(&cause), "");
        }
    }
}

fn error_event(cause: &impl Display) -> serde_json::Value {
    json!({ "event": "error", "message": cause.to_string() })
}

/// Printable lines. On a terminal they break only at spaces, so that a long path can still be copied.
fn lines_for(stream: impl AsFd, text: impl Display) -> String {
    let lines: String = text.to_string().split('\n').map(|line| printable(line) + "\n").collect();
    match tcgetwinsize(stream).map(|size| usize::from(size.ws_col)) {
        Ok(width @ 1..) => {
            textwrap::fill(&lines, Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation))
        }
        _ => lines,
    }
}

pub fn write_flushed(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

pub fn write_error(text: impl Display) -> io::Result<()> {
    io::stderr().write_all(lines_for(io::stderr(), text).as_bytes())
}

/// Unlike `eprintln!`, it does not panic when the terminal has gone.
pub fn log(message: impl Display) {
    let _ = write_error(format_args!("forceprint: {message}"));
}
