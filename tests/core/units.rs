//! Tests the unit numbering, and the merging of time slices.

use std::time::Duration;

use credloci::JobMonitor;
use credloci::scan::{ListLimits, OrderResult, Scan, Settings, TimeSlice, merge_results};
use itertools::Itertools;
use proptest::prelude::*;
use rand::prelude::*;

use crate::dataset::{DatasetParameters, TestDataset, TraitDistribution};
use crate::{build_proptest_config, build_unlimited_time_slice};

fn build_scan(dataset: &TestDataset, settings: Settings) -> Scan {
    Scan::new(
        &dataset.build_genotypes(),
        &dataset.build_cohort("bde", 15.0),
        settings,
        &JobMonitor::default(),
    )
    .unwrap()
}

/// Covers several tiles, conditioning sets and blocks, with block sizes down to one SNP.
fn build_example_scans() -> Vec<Scan> {
    let build_unstratified = |snp_count| TestDataset::new(DatasetParameters::new(100, snp_count));
    let build_stratified = |snp_count, stratum_count| {
        TestDataset::new(DatasetParameters {
            stratum_count,
            ..DatasetParameters::new(3000, snp_count)
        })
    };
    let partners = Settings { partners: Some((500..1100).collect()), ..Settings::new(0..900, [2]) };
    vec![
        build_scan(&build_unstratified(17_000), Settings::new(0..17_000, [1, 2])),
        build_scan(&build_unstratified(1100), partners),
        build_scan(&build_unstratified(578), Settings::new(0..578, 1..=3)),
        build_scan(&build_unstratified(68), Settings::new(0..68, 3..=6)),
        build_scan(&build_stratified(21, 12), Settings::new(0..21, 2..=6)),
        build_scan(&build_stratified(14, 250), Settings::new(0..14, 2..=6)),
        build_scan(
            &TestDataset::new_quantitative(
                DatasetParameters::new(100, 2000),
                TraitDistribution::Normal,
            ),
            Settings::new(0..2000, [2]),
        ),
    ]
}

#[test]
fn unit_ranges_match_full_enumeration() {
    let mut rng = SmallRng::seed_from_u64(1);
    for scan in build_example_scans() {
        let (units, unit_count) = (scan.units().collect_vec(), scan.unit_count() as usize);
        assert_eq!(units.len(), unit_count);
        assert_eq!(
            units.iter().map(|unit| unit.model_count()).sum::<u64>(),
            scan.model_counts().sum::<u64>()
        );
        for start in (0..300).map(|_| rng.random_range(0..=unit_count)).chain([0, unit_count]) {
            let end = unit_count.min(start + 40);
            assert_eq!(
                scan.iter_unit_range(start as u64..end as u64).collect_vec(),
                units[start..end]
            );
        }
    }
}

/// Stored checkpoints and shards hold these numbers. If this fails, they need a migration.
#[test]
fn unit_numbering_is_stable() {
    let summarise_units = |scan: &Scan| {
        let text = scan.units().flat_map(|unit| format!("{unit:?}").into_bytes());
        let digits = text.filter(u8::is_ascii_digit);
        (
            scan.unit_count(),
            digits.fold(0u32, |hash, digit| hash.wrapping_mul(31) ^ u32::from(digit)),
        )
    };
    let expected = [
        (1158, 2229427957),
        (6, 3743566499),
        (199, 1098843148),
        (61286, 354464352),
        (4372, 1082612813),
        (861, 159105317),
        (15, 2297595932),
    ];
    assert_eq!(build_example_scans().iter().map(summarise_units).collect_vec(), expected);
}

fn get_cutoffs(results: &[OrderResult], top: usize) -> Vec<[f64; 2]> {
    let get_order_cutoffs = |result: &OrderResult| {
        let (score, gain) = (result.by_score.get(top - 1), result.by_gain.get(top - 1));
        [score.map(|hit| hit.score), gain.map(|hit| hit.gain)]
            .map(|key| key.unwrap_or(f64::NEG_INFINITY))
    };
    results.iter().map(get_order_cutoffs).collect()
}

proptest! {
    #![proptest_config(build_proptest_config(12))]

    /// The sample counts are small, to produce many ties.
    #[test]
    fn time_slices_merge_in_any_order(
        sample_count in 12..120usize,
        top in 1..60usize,
        threshold in prop::option::of(0.0..2.0),
        is_quantitative in any::<bool>(),
        seed in any::<u64>(),
    ) {
        let parameters = DatasetParameters {
            seed,
            missing_rate: 0.3,
            ..DatasetParameters::new(sample_count, 70)
        };
        let dataset = if is_quantitative {
            TestDataset::new_quantitative(parameters, TraitDistribution::Normal)
        } else {
            TestDataset::new(parameters)
        };
        let list_limits = ListLimits { top: Some(top), threshold };
        let scan = build_scan(&dataset, Settings { list_limits, ..Settings::new(0..70, 1..=3) });
        let monitor = JobMonitor::default();
        let mut remaining_units = (0..scan.unit_count()).map(|unit| unit..unit + 1).collect_vec();
        remaining_units.shuffle(&mut SmallRng::seed_from_u64(seed));
        let mut merged = scan.run(std::iter::empty(), &monitor).unwrap();
        while !remaining_units.is_empty() {
            let time_slice =
                TimeSlice { units: remaining_units.clone(), time_limit: Duration::ZERO };
            let (completed_count, results) =
                scan.run_time_slice(&time_slice, &get_cutoffs(&merged, top), &monitor).unwrap();
            prop_assert_eq!(completed_count, 1);
            remaining_units.remove(0);
            merged = merge_results(&[results, merged], list_limits).unwrap();
        }
        prop_assert_eq!(merged, scan.run(scan.units(), &monitor).unwrap());
    }
}

#[test]
fn time_slice_rejects_out_of_range_units() {
    let scan =
        build_scan(&TestDataset::new(DatasetParameters::new(100, 10)), Settings::new(0..10, [2]));
    assert!(
        scan.run_time_slice(&build_unlimited_time_slice(0..2), &[], &JobMonitor::default())
            .is_err()
    );
}
