//! Tokenises delimited text into records of cells.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::source::ByteReplacer;

/// The separator that denotes any run of spaces and tabs.
pub(super) const WHITESPACE: u8 = b' ';

/// The cells of one non-blank line.
#[derive(Clone, Default)]
pub struct Record {
    /// The line number, from 1.
    pub line: u64,
    fields: ByteRecord,
    is_whitespace_separated: bool,
}

impl Record {
    /// The cells, trimmed of surrounding whitespace.
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> + Clone {
        Cells { fields: self.fields.iter(), skip_empty: self.is_whitespace_separated }
    }

    /// Returns one cell, which is empty if `column_index` is out of range.
    pub fn get_cell(&self, column_index: usize) -> &[u8] {
        self.cells().nth(column_index).unwrap_or_default()
    }

    /// Yields the cells at `column_indices`, which must be ascending.
    pub fn select_cells(&self, column_indices: &[usize]) -> impl Iterator<Item = &[u8]> {
        let mut cells = self.cells();
        let mut next_index = 0;
        column_indices.iter().map(move |&column_index| {
            let skip_count = column_index.saturating_sub(next_index);
            next_index = column_index + 1;
            cells.nth(skip_count).unwrap_or_default()
        })
    }

    /// The number of cells.
    pub(super) fn len(&self) -> usize {
        if self.is_whitespace_separated { self.cells().count() } else { self.fields.len() }
    }

    /// The number of cells, excluding trailing empty ones.
    pub(super) fn width(&self) -> usize {
        let non_empty_cells = self.cells().enumerate().filter(|(_, cell)| !cell.is_empty());
        non_empty_cells.last().map_or(0, |(index, _)| index + 1)
    }

    /// Whether a quoted cell spans lines, and its later lines have enough separators to be a row
    /// of `column_count` cells.
    pub(super) fn has_unclosed_quote(&self, separator: u8, column_count: usize) -> bool {
        let contains_row = |cell: &[u8]| {
            let later_lines = cell.split(|&byte| byte == b'\n').skip(1);
            let separator_count = later_lines.flatten().filter(|&&byte| byte == separator).count();
            separator_count + 1 >= column_count.max(2)
        };
        self.fields.as_slice().contains(&b'\n') && self.fields.iter().any(contains_row)
    }

    pub(super) fn is_comment(&self) -> bool {
        self.cells().next().is_some_and(|cell| cell.starts_with(b"#"))
    }
}

/// A hand-written iterator, because the standard adaptors are not inlined, and a wide table has
/// many cells.
#[derive(Clone)]
struct Cells<'a> {
    fields: csv::ByteRecordIter<'a>,
    skip_empty: bool,
}

impl<'a> Iterator for Cells<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            match self.fields.next()? {
                cell @ [b'!'..=b'~'] => return Some(cell),
                cell => match trim_cell(cell) {
                    [] if self.skip_empty => {}
                    cell => return Some(cell),
                },
            }
        }
    }
}

fn trim_cell(cell: &[u8]) -> &[u8] {
    const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
    match cell.trim_ascii() {
        // The CSV parser treats a quote that follows a space as a literal character.
        [b'"', content @ .., b'"'] if cell[0] == b' ' => content,
        cell => {
            let cell = cell.strip_prefix(NO_BREAK_SPACE).unwrap_or(cell);
            cell.strip_suffix(NO_BREAK_SPACE).unwrap_or(cell)
        }
    }
}

pub(super) struct RecordReader<R> {
    reader: csv::Reader<ByteReplacer<io::Chain<R, &'static [u8]>>>,
    pub separator: u8,
}

impl<R: Read> RecordReader<R> {
    pub fn new(source: R, separator: u8, parse_quotes: bool) -> Self {
        let alternative_separator = if separator == WHITESPACE { b'\t' } else { separator };
        // If every line ends with a line feed, the CSV reader's position gives exact line numbers.
        let reader = source.chain(&b"\n"[..]);
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .terminator(Terminator::Any(b'\n'))
            .quoting(parse_quotes)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(1 << 16)
            .from_reader(ByteReplacer { reader, from: alternative_separator, to: separator });
        Self { reader, separator }
    }

    /// Reads the next non-blank line into `record`. Returns false at the end of the text.
    pub fn read(&mut self, record: &mut Record) -> csv::Result<bool> {
        record.is_whitespace_separated = self.separator == WHITESPACE;
        while self.reader.read_byte_record(&mut record.fields)? {
            if record.cells().any(|cell| !cell.is_empty()) {
                record.line = self.reader.position().line() - 1;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
