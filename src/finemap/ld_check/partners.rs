//! Finds each variant's closest partner: the other variant with the largest |r|.

use itertools::izip;
use rayon::prelude::*;

use crate::ld::Ld;
use crate::{JobMonitor, Result};

/// Values of |r| that differ by at most this are tied.
const TIE_TOLERANCE: f64 = 1e-6;
/// The number of independent minima and maxima, which lets the compiler vectorise the search.
const LANE_COUNT: usize = 8;

pub(super) struct Partners {
    /// The closest partner of each variant; `None` if all its r are 0.
    pub closest_indices: Vec<Option<usize>>,
    pub has_negative_r: bool,
}

impl Partners {
    pub fn from_ld(ld: &Ld, monitor: &JobMonitor) -> Result<Self> {
        let summaries: Vec<_> = (0..ld.variant_count())
            .into_par_iter()
            .map_init(
                || vec![0.0; ld.variant_count()],
                |row, variant| {
                    monitor.check_cancelled()?;
                    ld.copy_row(variant, 0..row.len(), row);
                    Ok(find_closest_partner(variant, row))
                },
            )
            .collect::<Result<_>>()?;
        Ok(Self {
            closest_indices: summaries.iter().map(|summary| summary.partner).collect(),
            has_negative_r: summaries.iter().any(|summary| summary.has_negative_r),
        })
    }
}

pub(super) struct RowSummary {
    pub partner: Option<usize>,
    pub has_negative_r: bool,
}

/// Searches `row`, the correlations of `variant`, and sets its diagonal entry to 0.
pub(super) fn find_closest_partner(variant: usize, row: &mut [f64]) -> RowSummary {
    row[variant] = 0.0;
    let (chunks, remainder) = row.as_chunks::<LANE_COUNT>();
    let mut minima = [0.0; LANE_COUNT];
    let mut maxima = [0.0; LANE_COUNT];
    let mut update_extrema = |values: &[f64]| {
        for (minimum, maximum, &r) in izip!(&mut minima, &mut maxima, values) {
            *minimum = if r < *minimum { r } else { *minimum };
            *maximum = if r > *maximum { r } else { *maximum };
        }
    };
    chunks.iter().for_each(|chunk| update_extrema(chunk));
    update_extrema(remainder);
    let min_r = minima.into_iter().fold(0.0, f64::min);
    let max_r = maxima.into_iter().fold(0.0, f64::max);
    let max_abs_r = max_r.max(-min_r);

    // Ties go to the nearest index, so that one erroneous variant is not the partner of an entire
    // LD block.
    let partner = if max_abs_r > 0.0 {
        (1..row.len())
            .flat_map(|distance| [variant.wrapping_sub(distance), variant + distance])
            .find(|&j| row.get(j).is_some_and(|r| r.abs() >= max_abs_r - TIE_TOLERANCE))
    } else {
        None
    };
    RowSummary { partner, has_negative_r: min_r < 0.0 }
}
