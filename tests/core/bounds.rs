//! Tests the upper bounds in isolation, because one that is too low silently drops a scan's hits.

use bytemuck::cast_slice;
use credloci::scores::{
    BinaryBound, BinaryScorer, Criterion, LaneTables, PrefilterBound, Strata, TableScorer,
    count_genotype_rows,
};
use credloci::simd::{Backend, Simd, SimdJob};
use proptest::prelude::*;
use proptest::sample::select;
use rand::prelude::*;

use crate::build_proptest_config;

/// Broadcasts one table, indexed by part and then by row, to every lane.
struct BroadcastTables<'a, S> {
    simd: S,
    table: &'a [Vec<[u32; 2]>],
    has_missing_calls: bool,
}

fn sum_rows<'a>(rows: impl Iterator<Item = &'a [u32; 2]>) -> [u32; 2] {
    rows.fold([0; 2], |sum, row| [sum[0] + row[0], sum[1] + row[1]])
}

impl<S: Simd> LaneTables<S> for BroadcastTables<'_, S> {
    fn called_counts(&self) -> Option<[S::Floats; 2]> {
        let called_counts = sum_rows(self.table.iter().flatten());
        self.has_missing_calls.then(|| called_counts.map(|count| self.simd.splat(count as f32)))
    }

    fn for_each_triple(&self, part: usize, mut visit: impl FnMut(usize, [[S::Floats; 2]; 3])) {
        for (i, triple) in self.table[part].as_chunks::<3>().0.iter().enumerate() {
            visit(3 * i, triple.map(|row| row.map(|count| self.simd.splat(count as f32))));
        }
    }
}

#[derive(Clone, Copy)]
struct BoundJob<'a> {
    bound: &'a BinaryBound,
    prefilter: Option<&'a PrefilterBound>,
    table: &'a [Vec<[u32; 2]>],
    has_missing_calls: bool,
    cutoff: f64,
}

impl SimdJob for BoundJob<'_> {
    /// Whether the table is a candidate under the bound, and then under the prefilter, if any.
    type Output = Vec<bool>;

    fn run<S: Simd>(self, simd: S) -> Vec<bool> {
        let Self { bound, prefilter, table, has_missing_calls, cutoff } = self;
        let cutoff = simd.splat(cutoff as f32);
        let tables = &BroadcastTables { simd, table, has_missing_calls };
        let bound_mask = bound.compute_candidate_mask(simd, tables, cutoff);
        let prefilter_mask =
            prefilter.map(|prefilter| prefilter.compute_candidate_mask(simd, tables, cutoff));
        let lane_count = cast_slice::<_, f32>(&[cutoff]).len();
        let is_candidate = |mask: u32| {
            assert!(mask == 0 || mask.count_ones() as usize == lane_count);
            mask != 0
        };
        [bound_mask].into_iter().chain(prefilter_mask).map(is_candidate).collect()
    }
}

/// Returns, for each back end and bound, whether the bound reaches the exact score plus `margin`;
/// `None` if the score is undefined. Each stratum has `missing_count` controls with missing calls,
/// and a third as many cases.
fn compute_candidate_flags(
    criterion: Criterion,
    table: &[Vec<[u32; 2]>],
    anchor_level_count: usize,
    missing_count: u32,
    margin: f64,
) -> Option<Vec<bool>> {
    let order = table[0].len().ilog(3) as usize;
    let class_counts: Vec<_> = table
        .chunks(anchor_level_count)
        .map(|parts| sum_rows(parts.iter().flatten()))
        .map(|[x, y]| [x + missing_count, y + missing_count / 3])
        .collect();
    if criterion.is_bde() && class_counts.as_flattened().contains(&0) {
        return None;
    }
    let empty_level_count = f64::from(missing_count % 2);
    let strata = Strata {
        level_count: class_counts.len() as f64 + empty_level_count,
        class_counts,
        anchor_level_count,
    };
    let score = BinaryScorer::new(criterion, &strata, order)
        .score(order, |part, row| table[part][row])?
        .score;
    let prefilter = PrefilterBound::new(criterion, &strata, order);
    let job = BoundJob {
        bound: &BinaryBound::new(criterion, &strata, order),
        prefilter: prefilter.as_ref(),
        table,
        has_missing_calls: missing_count > 0,
        cutoff: score + margin,
    };
    Some(Backend::list_available().into_iter().flat_map(|backend| backend.run(job)).collect())
}

proptest! {
    #![proptest_config(build_proptest_config(20_000))]

    #[test]
    fn bound_is_never_below_exact_score(
        name in select(Criterion::list_names()),
        log_alpha in -3.0..6.0f64,
        order in 1..=6usize,
        (part_count, anchor_level_count) in
            select(&[(1, 1), (1, 1), (1, 1), (2, 1), (9, 1), (6, 3)]),
        log_sample_count in 0.0..6.7f64,
        (log_odds, log_odds_range) in (-12.0..12.0f64, select(&[0.0, 0.01, 0.3, 2.0, 20.0])),
        occupancy in select(&[0.05, 0.5, 1.0]),
        missing_count in select(&[0, 0, 1, 30, 5000]),
        seed in any::<u64>(),
    ) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let row_count = count_genotype_rows(order);
        let log_odds = log_odds * rng.random::<f64>().powi(2);
        let mean_size = 10f64.powf(log_sample_count) / (row_count * part_count) as f64;
        let mut draw_row = || {
            let is_occupied = rng.random_bool(occupancy);
            let size = if is_occupied { mean_size * rng.random_range(0.0..2.0) } else { 0.0 };
            let row_log_odds = log_odds + log_odds_range * rng.random_range(-1.0..1.0);
            let risk = 1.0 / (1.0 + row_log_odds.exp());
            [1.0 - risk, risk].map(|fraction| (size * fraction + rng.random::<f64>()) as u32)
        };
        let table: Vec<Vec<_>> =
            (0..part_count).map(|_| (0..row_count).map(|_| draw_row()).collect()).collect();
        let criterion = Criterion::new(name, 10f64.powf(log_alpha)).unwrap();
        let flags =
            compute_candidate_flags(criterion, &table, anchor_level_count, missing_count, 0.0);
        if let Some(flags) = flags {
            prop_assert!(!flags.contains(&false), "{:?}", table);
        }
    }
}

/// Repeating one small row amplifies any error in its term beyond the bound's absolute margin.
#[test]
fn bound_holds_for_repeated_small_rows() {
    for (name, alpha) in [
        ("bde", 0.1),
        ("bde", 15.0),
        ("bde", 500.0),
        ("bde", 2500.0),
        ("bdeu", 5800.0),
        ("bdeu", 54.0),
        ("k2", 1.0),
        ("mdln", 1.0),
    ] {
        for (x, y) in itertools::iproduct!((0..8).chain([12, 20, 50, 200]), (0..8).chain([12, 20]))
        {
            for first_row in [[100_000, 100_000], [1_000_000, 20_000], [x, y]] {
                let mut rows = vec![[x, y]; 729];
                rows[0] = first_row;
                let flags = compute_candidate_flags(
                    Criterion::new(name, alpha).unwrap(),
                    &[rows],
                    1,
                    0,
                    0.0,
                );
                assert!(
                    !flags.unwrap_or_default().contains(&false),
                    "{name} {x} {y} {first_row:?}"
                );
            }
        }
    }
}

#[test]
fn bound_rejects_cutoff_slightly_above_score() {
    for name in Criterion::list_names() {
        for cases in [90, 10] {
            let table = [(0..9).map(|row| [90 + 3 * row, cases + row % 4]).collect()];
            let margin = if name == "mdr" { 1e-4 } else { 0.5 };
            let compute_flags = |margin| {
                compute_candidate_flags(name.parse().unwrap(), &table, 1, 0, margin).unwrap()
            };
            let flags = compute_flags(margin);
            let bounds_per_backend = flags.len() / Backend::list_available().len();
            let mut main_bound_flags = flags.into_iter().step_by(bounds_per_backend);
            assert!(!main_bound_flags.any(|flag| flag), "{name}, {cases} cases");
            assert!(!compute_flags(15.0).contains(&true), "{name}, {cases} cases, with prefilter");
        }
    }
}
