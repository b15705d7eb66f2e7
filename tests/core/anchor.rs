//! Compares scans that have a multi-level anchor locus in every model with brute force.

use credloci::JobMonitor;
use credloci::scan::{ListLimits, Scan, Settings, score_model};
use credloci::simd::Backend;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use rand::prelude::*;

use crate::build_proptest_config;
use crate::dataset::TestDataset;
use crate::reference::Reference;
use crate::scan::assert_top_list;
use crate::strategies::{generate_criteria, generate_dataset_parameters};

proptest! {
    #![proptest_config(build_proptest_config(200))]

    #[test]
    fn anchored_scan_matches_brute_force(
        parameters in generate_dataset_parameters(20..600usize, 4..14usize),
        (criterion_name, alpha) in generate_criteria(),
        level_count in 2..6u32,
        (missing_rate, effect) in (select(&[0.0, 0.0, 0.3]), select(&[0.0, 0.7])),
    ) {
        let dataset = TestDataset::new(parameters);
        let mut rng = SmallRng::seed_from_u64(parameters.seed);
        let mut draw_level = |is_case: &Option<bool>| {
            let follows_class = *is_case == Some(true) && rng.random_bool(effect);
            let level = if follows_class { 0 } else { rng.random_range(0..level_count) };
            (!rng.random_bool(missing_rate)).then_some(level)
        };
        let mut levels = dataset.is_case.iter().map(&mut draw_level).collect_vec();
        levels[..2].fill(Some(1));
        let cohort = dataset
            .build_cohort(criterion_name, alpha)
            .with_anchor(&levels, level_count as usize)
            .unwrap();
        let mut reference = Reference::new(&dataset, criterion_name, alpha)
            .with_anchor(&levels, level_count as usize);
        let (genotypes, monitor) = (dataset.build_genotypes(), JobMonitor::default());

        let direct_score = score_model(&genotypes, &cohort, &[]).unwrap().unwrap().score;
        prop_assert!((direct_score - reference.compute_score(&[]).unwrap().0).abs() < 1e-7);
        let list_limits = ListLimits { top: Some(4), threshold: None };
        for backend in Backend::list_available() {
            let settings =
                Settings { list_limits, backend, ..Settings::new(0..parameters.snp_count, 1..=4) };
            let scan = Scan::new(&genotypes, &cohort, settings, &monitor).unwrap();
            for result in scan.run(scan.units(), &monitor).unwrap() {
                let models = (0..parameters.snp_count).combinations(result.order);
                let scores =
                    models.filter_map(|snps| Some(reference.compute_score(&snps)?.0)).collect();
                assert_top_list(&result.by_score, |hit| hit.score, scores, list_limits);
            }
        }
    }
}
