//! Detects the separator and the header of a table from its first lines.

use std::cmp::Reverse;

use itertools::Itertools;

use super::parse_number_or_missing;
use super::records::{Record, RecordReader, WHITESPACE};

/// The candidate separators, in order of priority. The space denotes any run of spaces and tabs.
///
/// The semicolon precedes the comma because, in a file with both, the commas are decimal commas.
pub const SEPARATORS: [u8; 4] = [b'\t', b';', b',', WHITESPACE];

pub(super) struct Layout {
    pub separator: u8,
    /// The header or, if the table has none, its first row of data.
    pub header: Record,
    /// R writes no header cell for its column of row names.
    pub has_unnamed_first_column: bool,
    /// The number of trailing empty cells in `header`, if it is a row of data.
    pub unnamed_last_column_count: usize,
}

/// The first lines of a table, split with one candidate separator.
struct Candidate {
    separator: u8,
    records: Vec<Record>,
    /// The most frequent cell count above 1 among the non-comment records, or 1 if there is none.
    modal_cell_count: usize,
    /// The number of records that have `modal_cell_count` cells, or 0 if that is 1.
    modal_record_count: usize,
}

impl Candidate {
    fn new(head: &[u8], separator: u8) -> Self {
        let mut reader = RecordReader::new(head, separator, true);
        let mut record = Record::default();
        let mut records = Vec::new();
        while reader.read(&mut record).unwrap_or(false) {
            records.push(record.clone());
        }
        let cell_counts = records.iter().filter(|record| !record.is_comment()).map(Record::len);
        let frequencies = cell_counts.filter(|&cell_count| cell_count > 1).counts();
        let (modal_cell_count, modal_record_count) = frequencies
            .into_iter()
            .max_by_key(|&(cell_count, record_count)| (record_count, cell_count))
            .unwrap_or((1, 0));
        Self { separator, records, modal_cell_count, modal_record_count }
    }
}

/// Returns `None` if `head` has only blank lines and comments.
pub(super) fn detect_layout(head: &[u8]) -> Option<Layout> {
    // Unlike `max_by_key`, `min_by_key` returns the first of tied candidates.
    let Candidate { separator, records, modal_cell_count, .. } = SEPARATORS
        .into_iter()
        .map(|separator| Candidate::new(head, separator))
        .min_by_key(|candidate| Reverse(candidate.modal_record_count))?;

    let iter_rows = || records.iter().enumerate().filter(|(_, record)| !record.is_comment());
    let max_width = iter_rows()
        .filter(|(_, record)| record.len() == modal_cell_count)
        .map(|(_, record)| record.width())
        .max()
        .unwrap_or(0);
    // Earlier lines are a title, which a spreadsheet may have padded with separators.
    let is_table_row = |record: &Record| {
        record.width() == max_width
            || (record.len() == modal_cell_count && 2 * record.width() > max_width)
    };
    let (first_index, first_row) =
        iter_rows().find(|(_, record)| is_table_row(record)).or_else(|| iter_rows().next())?;

    // The header is the preceding record if that is a comment or has too few cells to be a row.
    let is_first_row_data =
        is_mostly_numeric(first_row) || has_repeated_cell(first_row, &records[first_index + 1..]);
    let is_one_cell_short =
        |record: &Record| !record.is_comment() && record.len() + 1 == modal_cell_count;
    let is_header = |record: &&Record| {
        if record.is_comment() {
            is_plink2_header(record)
                || ((is_first_row_data || is_snp_header(record))
                    && iter_column_names(record).count() == max_width)
        } else if is_one_cell_short(record) {
            is_first_row_data || first_row.cells().next() == Some(b"1")
        } else {
            is_first_row_data && record.width() > 1
        }
    };
    let preceding_header = records[..first_index].last().filter(is_header);

    let unnamed_last_column_count = if is_first_row_data && preceding_header.is_none() {
        max_width.saturating_sub(first_row.width())
    } else {
        0
    };
    Some(Layout {
        separator,
        header: preceding_header.unwrap_or(first_row).clone(),
        has_unnamed_first_column: preceding_header.is_some_and(is_one_cell_short),
        unnamed_last_column_count,
    })
}

/// Yields the cells of `header`, without a leading "#" or trailing empty cells.
pub(super) fn iter_column_names(header: &Record) -> impl Iterator<Item = &[u8]> {
    let mut cells = header.cells().take(header.width());
    let first_cell = cells.next().filter(|&cell| cell != b"#");
    let first_name = first_cell.map(|cell| cell.strip_prefix(b"#").unwrap_or(cell).trim_ascii());
    first_name.into_iter().chain(cells)
}

fn is_plink2_header(record: &Record) -> bool {
    is_first_cell_in(record, &["#FID", "#IID", "#CHROM"])
}

fn is_snp_header(record: &Record) -> bool {
    is_first_cell_in(record, &["#SNP", "#RSID"])
}

fn is_first_cell_in(record: &Record, names: &[&str]) -> bool {
    let first_cell = record.cells().next().unwrap_or_default();
    names.iter().any(|name| first_cell.eq_ignore_ascii_case(name.as_bytes()))
}

/// Whether a cell of `record` occurs again in its column. Labels such as "case" do, and column
/// names do not.
fn has_repeated_cell(record: &Record, later_records: &[Record]) -> bool {
    later_records.iter().any(|later_record| {
        record.cells().zip(later_record.cells()).any(|(a, b)| a == b && !a.is_empty())
    })
}

/// Whether at least half of the cells are numbers or missing values.
fn is_mostly_numeric(record: &Record) -> bool {
    let cells = record.cells().take(record.width());
    let numeric_count = cells.filter(|cell| parse_number_or_missing(cell).is_some()).count();
    2 * numeric_count >= record.width()
}
