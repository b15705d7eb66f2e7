//! A streaming reader of text tables, which skips comments and checks the length of each row.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::Column;
use super::layout::{detect_layout, iter_column_names};
use super::records::{Record, RecordReader, WHITESPACE};
use super::source::{Source, open_table_source};
use crate::error::InputError;
use crate::io::build_read_error;
use crate::{Error, Result};

/// The number of rows that [`Table::preview_rows`] reads ahead.
pub const PREVIEW_ROW_COUNT: usize = 32;

/// A text table that is read one row at a time.
pub struct Table {
    path: PathBuf,
    column_names: Vec<String>,
    has_header: bool,
    header_line: u64,
    reader: RecordReader<Source>,
    /// The rows that have been previewed but not yet returned by `read_row`.
    buffered_rows: VecDeque<Record>,
}

impl Table {
    /// Opens a table, and detects its separator and header. If it has no header, the cells of its
    /// first row become the column names.
    pub fn open(path: &Path) -> Result<Self> {
        let (source, head) = open_table_source(path)?;
        let layout =
            detect_layout(&head).ok_or_else(|| InputError::EmptyFile { path: path.into() })?;
        let mut table = Self::new(path, RecordReader::new(source, layout.separator, true), true);
        let mut header = Record::default();
        while header.line < layout.header.line && table.read_record(&mut header)? {}
        table.header_line = header.line;

        let mut column_names = Vec::new();
        if layout.has_unnamed_first_column {
            column_names.push(String::new());
        }
        for name in iter_column_names(&header) {
            column_names.push(table.decode_cell(&header, name)?.to_owned());
        }
        column_names.resize(column_names.len() + layout.unnamed_last_column_count, String::new());
        Ok(Self { column_names, ..table })
    }

    /// Opens a whitespace-separated PLINK table, which has no header and no quoting.
    ///
    /// The column count is that of the first row if it is in `valid_column_counts`, and otherwise
    /// the first of `valid_column_counts`.
    pub fn open_plink(path: &Path, valid_column_counts: &[usize]) -> Result<Self> {
        let (source, head) = open_table_source(path)?;
        let mut head_reader = RecordReader::new(&head[..], WHITESPACE, false);
        let mut first_row = Record::default();
        while head_reader.read(&mut first_row).unwrap_or(false) && first_row.is_comment() {}
        let column_count = if valid_column_counts.contains(&first_row.len()) {
            first_row.len()
        } else {
            valid_column_counts.first().copied().unwrap_or(0)
        };
        let table = Self::new(path, RecordReader::new(source, WHITESPACE, false), false);
        Ok(Self { column_names: vec![String::new(); column_count], ..table })
    }

    fn new(path: &Path, reader: RecordReader<Source>, has_header: bool) -> Self {
        Self {
            path: path.to_owned(),
            column_names: Vec::new(),
            has_header,
            header_line: 1,
            reader,
            buffered_rows: VecDeque::new(),
        }
    }

    /// The path of the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name of each column, which is empty for an unnamed column.
    pub fn column_names(&self) -> &[String] {
        &self.column_names
    }

    /// The line number of the column names, from 1.
    pub fn header_line(&self) -> u64 {
        self.header_line
    }

    /// Returns up to [`PREVIEW_ROW_COUNT`] of the next rows, without consuming them.
    pub fn preview_rows(&mut self) -> Result<&VecDeque<Record>> {
        let mut row = self.buffered_rows.back().cloned().unwrap_or_default();
        while self.buffered_rows.len() < PREVIEW_ROW_COUNT && self.parse_row(&mut row)? {
            self.buffered_rows.push_back(row.clone());
        }
        Ok(&self.buffered_rows)
    }

    /// Reads the next row, which has at least one cell for each column, into `record`. Returns
    /// false at the end of the file.
    pub fn read_row(&mut self, record: &mut Record) -> Result<bool> {
        let Some(row) = self.buffered_rows.pop_front() else { return self.parse_row(record) };
        *record = row;
        Ok(true)
    }

    /// On entry, `record` is the previous row, whose line number an error may cite.
    fn parse_row(&mut self, record: &mut Record) -> Result<bool> {
        let column_count = self.column_names.len();
        let mut previous_line = record.line;
        while self.read_record(record)? {
            if record.has_unclosed_quote(self.reader.separator, column_count) {
                return Err(Error::Input(InputError::UnclosedQuote {
                    path: self.path.clone(),
                    previous_line: previous_line.max(1),
                }));
            }
            previous_line = record.line;
            let cell_count = record.len();
            let has_valid_length = cell_count == column_count
                || (cell_count > column_count && record.width() <= column_count);
            // An ID may start with "#", so such a line is a row if it has the cells of one.
            if record.is_comment()
                && (!has_valid_length || record.width() == 1 || record.cells().next() == Some(b"#"))
            {
                continue;
            }
            if has_valid_length {
                return Ok(true);
            }
            return Err(Error::Input(InputError::RaggedRow {
                path: self.path.clone(),
                line: record.line,
                cell_count: if cell_count < column_count { cell_count } else { record.width() },
                column_count,
                has_header: self.has_header,
            }));
        }
        Ok(false)
    }

    fn read_record(&mut self, record: &mut Record) -> Result<bool> {
        self.reader.read(record).map_err(|cause| build_read_error(&self.path, cause.into()))
    }

    /// Validates `cell` as UTF-8. `row` provides the line number for the error.
    pub fn decode_cell<'a>(&self, row: &Record, cell: &'a [u8]) -> Result<&'a str> {
        std::str::from_utf8(cell)
            .map_err(|_| InputError::InvalidUtf8 { path: self.path.clone(), line: row.line }.into())
    }

    /// Appends the first `columns.len()` cells of `row` to `columns`.
    pub fn push_cells(&self, row: &Record, columns: &mut [Column]) -> Result<()> {
        for (column, cell) in columns.iter_mut().zip(row.cells()) {
            column.push(self.decode_cell(row, cell)?);
        }
        Ok(())
    }
}
