//! Reads a square matrix of correlations, with or without row and column names.

use super::{Record, Table, is_missing, parse_number_or_missing};
use crate::error::InputError;
use crate::{Error, JobMonitor, Result};

/// A square matrix from a text file.
#[derive(Debug)]
pub struct Matrix {
    /// The entries in row-major order. A missing entry is NaN.
    pub values: Vec<f64>,
    /// The number of rows, and of columns.
    pub dimension: usize,
    /// The header, if the file has one.
    pub column_names: Option<Vec<String>>,
    /// The first column, if it holds names.
    pub row_names: Option<Vec<String>>,
}

/// The first cell of a row, which is either its name or its first entry.
struct FirstCell {
    line: u64,
    text: String,
}

impl Matrix {
    /// Reads all of `table`, whose column names are either a header or the first row of entries.
    ///
    /// Names can be numbers, so only the shape of the complete table shows whether it has a header
    /// and a column of row names.
    pub fn read(table: &mut Table, max_dimension: usize, monitor: &JobMonitor) -> Result<Self> {
        let column_count = table.column_names().len();
        if column_count > max_dimension + 1 {
            let path = table.path().into();
            return Err(
                InputError::TooManyMatrixColumns { path, column_count, max_dimension }.into()
            );
        }
        let (mut values, mut first_cells) = read_rows(table, monitor)?;
        let first_row = table.column_names();
        restore_blank_rows(first_row, &mut values, &mut first_cells);

        let has_header = detect_header(table, first_cells.len())?;
        if !has_header {
            values.splice(..0, first_row.iter().map(|cell| parse_entry(cell).unwrap_or(f64::NAN)));
            first_cells
                .insert(0, FirstCell { line: table.header_line(), text: first_row[0].clone() });
        }
        let dimension = first_cells.len();
        let has_row_names = column_count == dimension + 1;
        if has_row_names {
            // If the first column holds correlations, a row is missing.
            if !are_row_names(&first_cells, has_header) {
                return Err(build_shape_error(table, dimension));
            }
            for i in 0..dimension {
                values.copy_within(i * column_count + 1..(i + 1) * column_count, i * dimension);
            }
            values.truncate(dimension * dimension);
        } else if column_count != dimension {
            return Err(build_shape_error(table, dimension));
        } else if let Some(cell) = first_cells.iter().find(|cell| !is_entry(&cell.text)) {
            return Err(build_cell_error(table, cell.line, &cell.text));
        }

        let column_names = has_header.then(|| first_row[column_count - dimension..].to_vec());
        let row_names =
            has_row_names.then(|| first_cells.into_iter().map(|cell| cell.text).collect());
        Ok(Self { values, dimension, column_names, row_names })
    }
}

/// Returns the values of the rows after the first, in row-major order, and each row's first cell.
/// The value of a first cell that is not a number is NaN.
fn read_rows(table: &mut Table, monitor: &JobMonitor) -> Result<(Vec<f64>, Vec<FirstCell>)> {
    let column_count = table.column_names().len();
    let mut first_cells = Vec::new();
    let mut values = Vec::new();
    values
        .try_reserve_exact(column_count * (column_count + 1))
        .map_err(|_| InputError::MatrixAllocationFailed { path: table.path().into() })?;
    let mut row = Record::default();
    while table.read_row(&mut row).map_err(convert_ragged_row_error)? {
        monitor.check_cancelled()?;
        if first_cells.len() == column_count {
            let path = table.path().into();
            return Err(InputError::TooManyMatrixRows { path, column_count }.into());
        }
        let mut cells = row.cells().take(column_count);
        let first_cell = cells.next().unwrap_or_default();
        let text = table.decode_cell(&row, first_cell)?.to_owned();
        first_cells.push(FirstCell { line: row.line, text });
        values.push(parse_number_or_missing(first_cell).unwrap_or(f64::NAN));
        for cell in cells {
            let build_error = || build_cell_error(table, row.line, &String::from_utf8_lossy(cell));
            values.push(parse_number_or_missing(cell).ok_or_else(build_error)?);
        }
    }
    Ok((values, first_cells))
}

/// Returns whether the first row is a header, given that `row_count` rows follow it. Fails if the
/// shape implies a header but the row holds correlations.
fn detect_header(table: &Table, row_count: usize) -> Result<bool> {
    let first_row = table.column_names();
    let has_extra_column = row_count + 1 == first_row.len();
    let has_corner_cell = first_row[0].is_empty() || (has_extra_column && !is_entry(&first_row[0]));
    let has_names = has_corner_cell || !first_row[1..].iter().all(|cell| is_entry(cell));
    let is_header = row_count == first_row.len() || (row_count > 0 && has_names);

    let is_fraction = |cell: &String| parse_entry(cell).is_some_and(|r| r.abs() < 1.0 && r != 0.0);
    if is_header && first_row.iter().any(is_fraction) {
        return Err(match first_row.iter().find(|cell| !is_entry(cell)) {
            Some(cell) => build_cell_error(table, table.header_line(), cell),
            None if has_extra_column => build_cell_error(table, table.header_line(), ""),
            None => build_shape_error(table, row_count + 1),
        });
    }
    Ok(is_header)
}

/// Whether the first column holds names: text, or integers that are not all valid correlations.
/// Below a header, any non-negative integers are names.
fn are_row_names(first_cells: &[FirstCell], has_header: bool) -> bool {
    let integers: Option<Vec<u64>> =
        first_cells.iter().map(|cell| cell.text.parse().ok()).collect();
    let are_row_numbers =
        integers.is_some_and(|integers| has_header || integers.iter().any(|&integer| integer > 1));
    are_row_numbers || !first_cells.iter().all(|cell| is_entry(&cell.text))
}

/// Inserts a row of NaN for each empty column, if that makes the matrix square.
///
/// pandas writes NaN as an empty cell, so the row of a monomorphic variant is skipped as a blank
/// line. The variant's column is empty too, and gives the index of the row.
fn restore_blank_rows(
    first_row: &[String],
    values: &mut Vec<f64>,
    first_cells: &mut Vec<FirstCell>,
) {
    let column_count = first_row.len();
    let is_column_empty =
        |&j: &usize| values.iter().skip(j).step_by(column_count).all(|value| value.is_nan());
    let empty_column_indices: Vec<_> = (0..column_count).filter(is_column_empty).collect();
    let is_first_row_data = first_row.iter().any(|cell| is_missing(cell.as_bytes()));
    // The index in the matrix of the first row in `values`.
    let row_offset = usize::from(is_first_row_data);
    let restored_row_count = row_offset + first_cells.len() + empty_column_indices.len();
    if first_cells.is_empty() || restored_row_count != column_count {
        return;
    }
    let is_row_name = |cell: &FirstCell| parse_entry(&cell.text).is_none_or(|r| r >= 2.0);
    if first_cells.iter().any(is_row_name)
        || (is_first_row_data && empty_column_indices.first() == Some(&0))
    {
        return;
    }
    for column_index in empty_column_indices {
        let row_index = column_index - row_offset;
        let start = row_index * column_count;
        values.splice(start..start, std::iter::repeat_n(f64::NAN, column_count));
        first_cells.insert(row_index, FirstCell { line: 0, text: String::new() });
    }
}

fn parse_entry(cell: &str) -> Option<f64> {
    parse_number_or_missing(cell.as_bytes())
}

fn is_entry(cell: &str) -> bool {
    parse_entry(cell).is_some()
}

fn convert_ragged_row_error(error: Error) -> Error {
    match error {
        Error::Input(cause @ InputError::RaggedRow { .. }) => {
            InputError::RaggedMatrix { cause: Box::new(cause) }.into()
        }
        error => error,
    }
}

fn build_shape_error(table: &Table, row_count: usize) -> Error {
    let column_count = table.column_names().len();
    InputError::NonSquareMatrix { path: table.path().into(), column_count, row_count }.into()
}

fn build_cell_error(table: &Table, line: u64, cell: &str) -> Error {
    InputError::NonNumericCell { path: table.path().into(), line, cell: cell.into() }.into()
}
