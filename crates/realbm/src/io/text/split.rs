//! Delimited text cut into records.
//!
//! The `csv` crate takes a quote after a space for text, lets an unclosed quote swallow the rest of the
//! file, and counts no lines that end in a bare CR. Files that people save need all three.

use std::io::{self, BufRead};
use std::ops::ControlFlow;

use crate::base::limits::LINE_BYTES;
use crate::data::{Cell, Visitor, unguard_formulas};

/// Why text could not be split.
pub enum Fault {
    Io(io::Error),
    /// A quote that opens on this line is never closed.
    OpenQuote(usize),
    /// The record that starts on this line is over the limit.
    TooLong(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    CellStart,
    Plain,
    Quoted,
    /// Just after a quote inside a quoted cell: its end, or the first of a pair.
    AfterQuote,
    Comment,
}

struct Splitter {
    delimiter: u8,
    state: State,
    text: Vec<u8>,
    cell_ends: Vec<usize>,
    line: usize,
    record_line: usize,
    quote_line: usize,
}

/// Show `visit` each record of UTF-8 `text`, with the line that it starts on.
pub fn split(text: &mut dyn BufRead, delimiter: u8, visit: &mut Visitor<'_>) -> Result<(), Fault> {
    let (state, cell_ends) = (State::CellStart, Vec::new());
    let mut splitter =
        Splitter { delimiter, state, text: Vec::new(), cell_ends, line: 1, record_line: 1, quote_line: 1 };
    let mut previous = 0;
    loop {
        let chunk = text.fill_buf().map_err(Fault::Io)?;
        if chunk.is_empty() {
            break;
        }
        for &byte in chunk {
            let second_half = byte == b'\n' && previous == b'\r';
            previous = byte;
            if second_half {
                splitter.text.extend((splitter.state == State::Quoted).then_some(byte));
            } else if splitter.push(byte)? {
                splitter.check_length()?;
                if splitter.emit(visit).is_break() {
                    return Ok(());
                }
            }
        }
        let length = chunk.len();
        text.consume(length);
        splitter.check_length()?;
    }
    if splitter.state == State::Quoted {
        return Err(Fault::OpenQuote(splitter.quote_line));
    }
    let _ = splitter.emit(visit);
    Ok(())
}

impl Splitter {
    /// Take one byte, and say whether it ends a record.
    fn push(&mut self, byte: u8) -> Result<bool, Fault> {
        let ends_line = matches!(byte, b'\n' | b'\r');
        self.line += usize::from(ends_line);
        let separates = byte == self.delimiter || (self.delimiter == b' ' && byte == b'\t');
        match self.state {
            State::Quoted if byte == b'"' => self.state = State::AfterQuote,
            State::Quoted => self.text.push(byte),
            _ if ends_line => return Ok(true),
            State::Comment => self.text.push(byte),
            State::CellStart if separates && self.delimiter == b' ' => {}
            _ if separates => {
                self.cell_ends.push(self.text.len());
                self.state = State::CellStart;
            }
            State::CellStart if byte == b'"' => {
                self.text.truncate(self.cell_ends.last().copied().unwrap_or(0));
                (self.state, self.quote_line) = (State::Quoted, self.line);
            }
            State::CellStart if byte == b' ' || byte == b'\t' => self.text.push(byte),
            State::CellStart if byte == b'#' && self.delimiter == b' ' && self.cell_ends.is_empty() => {
                self.text.push(byte);
                self.state = State::Comment;
            }
            State::AfterQuote if byte == b'"' => {
                self.text.push(byte);
                self.state = State::Quoted;
            }
            // Two stray quotes would otherwise make one cell of all the rows between them.
            State::AfterQuote if self.quote_line != self.line && byte != b' ' => {
                return Err(Fault::OpenQuote(self.quote_line));
            }
            _ => {
                self.text.push(byte);
                self.state = State::Plain;
            }
        }
        Ok(false)
    }

    fn check_length(&self) -> Result<(), Fault> {
        match self.state {
            _ if self.text.len() + self.cell_ends.len() <= LINE_BYTES => Ok(()),
            State::Quoted => Err(Fault::OpenQuote(self.quote_line)),
            _ => Err(Fault::TooLong(self.record_line)),
        }
    }

    fn emit(&mut self, visit: &mut Visitor<'_>) -> ControlFlow<()> {
        // A blank line has no cell, unlike one that is `""`.
        if self.state != State::CellStart || self.delimiter != b' ' && !self.cell_ends.is_empty() {
            self.cell_ends.push(self.text.len());
        }
        // The decoder gave UTF-8, and only ASCII bytes have been cut out of it.
        let text = std::str::from_utf8(&self.text).unwrap_or_default();
        let starts = std::iter::once(0).chain(self.cell_ends.iter().copied());
        let may_be_guarded = text.contains('\'');
        let cell = |(start, &end): (usize, &usize)| match text.get(start..end).unwrap_or_default() {
            text if may_be_guarded => Cell::Text(unguard_formulas(text, self.delimiter)),
            text => text.into(),
        };
        let cells: Vec<Cell<'_>> = starts.zip(&self.cell_ends).map(cell).collect();
        let flow = visit(self.record_line, &cells);
        self.text.clear();
        self.cell_ends.clear();
        (self.state, self.record_line) = (State::CellStart, self.line);
        flow
    }
}
