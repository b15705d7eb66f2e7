//! Reads dosages from a text table.

use super::calling::cell::parse_dosage;
use super::text::{Record, Table};
use crate::genotypes::encode_dosage;
use crate::{JobMonitor, Result};

/// Reads the cells at `row_indices` and `column_indices` as encoded dosages, in row-major order.
///
/// Both lists must be ascending. A cell that is not a dosage is missing.
pub fn read_dosages(
    table: &mut Table,
    row_indices: &[usize],
    column_indices: &[usize],
    monitor: &JobMonitor,
) -> Result<Vec<u16>> {
    let mut remaining_indices = row_indices.iter().peekable();
    let mut dosages = Vec::new();
    let mut row = Record::default();
    let mut row_index = 0;
    while remaining_indices.peek().is_some() && table.read_row(&mut row)? {
        monitor.check_cancelled()?;
        if remaining_indices.next_if_eq(&&row_index).is_some() {
            let cells = row.select_cells(column_indices);
            let values = cells.map(|cell| parse_dosage(cell).unwrap_or(f64::NAN));
            dosages.extend(values.map(|value| encode_dosage(value as f32)));
        }
        row_index += 1;
    }
    Ok(dosages)
}
