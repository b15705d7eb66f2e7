//! The tables of one vector of lanes, materialised for repeated reads.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::scores::{LaneTables, count_genotype_rows};
use crate::simd::{CacheLine, Simd};

type Row<S> = [<S as Simd>::Floats; 2];

/// A row is as wide as the back end's vectors, so each accessor takes the back end `S`.
pub(crate) struct TableBuffer {
    lines: Vec<CacheLine>,
    part_count: usize,
    /// May be lowered from its initial value, for a model of lower order.
    pub rows_per_part: usize,
}

impl TableBuffer {
    pub fn new(part_count: usize, order: usize) -> Self {
        let rows_per_part = count_genotype_rows(order);
        Self {
            lines: vec![CacheLine::default(); 2 * part_count * rows_per_part],
            part_count,
            rows_per_part,
        }
    }

    #[inline(always)]
    pub fn rows<S: Simd>(&self) -> &[Row<S>] {
        &cast_slice(&self.lines)[..self.part_count * self.rows_per_part]
    }

    #[inline(always)]
    pub fn rows_mut<S: Simd>(&mut self) -> &mut [Row<S>] {
        &mut cast_slice_mut(&mut self.lines)[..self.part_count * self.rows_per_part]
    }

    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, tables: &impl LaneTables<S>) {
        let rows_per_part = self.rows_per_part;
        for (part, rows) in self.rows_mut::<S>().chunks_exact_mut(rows_per_part).enumerate() {
            tables.for_each_triple(
                part,
                #[inline(always)]
                |first_row, triple| rows[first_row..first_row + 3].copy_from_slice(&triple),
            );
        }
    }

    /// `has_missing` is whether a table can hold fewer samples than the strata do.
    #[inline(always)]
    pub fn as_tables<S: Simd>(&self, s: S, has_missing: bool) -> impl LaneTables<S> {
        let rows = self.rows::<S>();
        let mut called_counts = has_missing.then_some([s.splat(0.0); 2]);
        if let Some(called_counts) = &mut called_counts {
            for row in rows {
                *called_counts = [s.add(called_counts[0], row[0]), s.add(called_counts[1], row[1])];
            }
        }
        BufferedTables::<S> { rows, rows_per_part: self.rows_per_part, called_counts }
    }

    #[inline(always)]
    pub fn get_lane_table<S: Simd>(&self, lane: usize) -> BufferedLane<'_> {
        let counts = &cast_slice(&self.lines)[lane..];
        BufferedLane { counts, lane_count: S::LANES, rows_per_part: self.rows_per_part }
    }
}

struct BufferedTables<'a, S: Simd> {
    rows: &'a [Row<S>],
    rows_per_part: usize,
    called_counts: Option<Row<S>>,
}

impl<S: Simd> LaneTables<S> for BufferedTables<'_, S> {
    #[inline(always)]
    fn called_counts(&self) -> Option<Row<S>> {
        self.called_counts
    }

    #[inline(always)]
    fn for_each_triple(&self, part: usize, mut visit: impl FnMut(usize, [Row<S>; 3])) {
        let rows = &self.rows[part * self.rows_per_part..][..self.rows_per_part];
        for (index, &triple) in rows.as_chunks().0.iter().enumerate() {
            visit(3 * index, triple);
        }
    }
}

/// The table of one lane.
#[derive(Clone, Copy)]
pub(crate) struct BufferedLane<'a> {
    counts: &'a [f32],
    lane_count: usize,
    rows_per_part: usize,
}

impl BufferedLane<'_> {
    #[inline(always)]
    pub fn get_cell(&self, part: usize, row: usize) -> [u32; 2] {
        self.get_floats(part, row).map(convert_count)
    }

    #[inline(always)]
    pub fn get_floats(&self, part: usize, row: usize) -> [f32; 2] {
        let first_index = 2 * (part * self.rows_per_part + row) * self.lane_count;
        [self.counts[first_index], self.counts[first_index + self.lane_count]]
    }
}

/// Converts a count that `f32` holds exactly. `as` is slower, because it saturates.
#[inline(always)]
fn convert_count(count: f32) -> u32 {
    (f64::from(count) + (1u64 << 52) as f64).to_bits() as u32
}
