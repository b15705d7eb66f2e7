//! Compares the study's single pass over a data set with a separate search for each criterion.

use credloci::JobMonitor;
use credloci::scan::{Cohort, Scan, Settings, mdr, select_best_order};
use credloci::scores::Criterion;
use credloci::simd::Backend;
use credloci::simulate::{Design, Penetrance};
use credloci::study::{Outcome, Study};
use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::sample::select;

use crate::build_proptest_config;

fn run_separate_searches(study: &Study) -> Vec<Outcome> {
    let monitor = JobMonitor::default();
    let mut outcomes = Vec::new();
    for (design_index, model_index, replicate_index) in
        iproduct!(0..study.designs.len(), 0..study.models.len(), 0..study.replicate_count)
    {
        let (dataset, folds) =
            study.simulate_dataset(model_index, design_index, replicate_index, &monitor).unwrap();
        let genotypes = &dataset.genotypes;
        let is_case = dataset.is_case.iter().copied().map(Some).collect_vec();
        let settings = Settings::new(0..genotypes.snp_count(), 1..=study.max_order);
        for &criterion in &study.criteria {
            let selected_model = if criterion.is_logarithmic() {
                let cohort = Cohort::new(&is_case, None, criterion).unwrap();
                let scan = Scan::new(genotypes, &cohort, settings.clone(), &monitor).unwrap();
                let order_results = scan.run(scan.units(), &monitor).unwrap();
                let best_hits = order_results.iter().filter_map(|result| result.by_score.first());
                best_hits.min_by(|a, b| b.score.total_cmp(&a.score)).unwrap().model
            } else {
                let mdr_results = mdr(genotypes, &folds, settings.clone(), &monitor).unwrap();
                select_best_order(&mdr_results).unwrap().model
            };
            let true_positives =
                selected_model.indices().filter(|snp| dataset.causal_snps.contains(snp));
            outcomes.push(Outcome {
                true_positive_count: true_positives.count() as u8,
                order: selected_model.snps().len() as u8,
            });
        }
    }
    outcomes
}

proptest! {
    #![proptest_config(build_proptest_config(20))]

    #[test]
    fn study_matches_separate_searches(
        (case_count, control_count, snp_count) in (10..200usize, 10..200usize, 5..21usize),
        (missing_rate, max_maf) in (select(&[0.0, 0.1]), select(&[0.02, 0.5])),
        (max_order, has_mdr, seed) in (3..=5usize, any::<bool>(), any::<u64>()),
    ) {
        let designs = [case_count, 3 * case_count].map(|case_count| Design {
            case_count,
            control_count,
            snp_count,
            noise_maf: [0.0, max_maf],
            missing_rate,
            causal_snps: None,
        });
        let models = [2, 3]
            .map(|order| Penetrance::generate_pure(&vec![0.4; order], 0.1, None, seed).unwrap());
        let criteria = Criterion::list_names()
            .into_iter()
            .chain(["bdeu3", "bdeu162", "bde54"])
            .filter(|&name| has_mdr || name != "mdr")
            .map(|name| name.parse().unwrap())
            .collect();
        let study = Study {
            models: models.into(),
            designs: designs.into(),
            replicate_count: 2,
            criteria,
            max_order,
            fold_count: 10,
            seed,
            thread_count: None,
            backend: Backend::default(),
        };
        let expected = run_separate_searches(&study);
        for (backend, thread_count) in Backend::list_available().into_iter().zip([3, 1, 2]) {
            let study = Study { backend, thread_count: Some(thread_count), ..study.clone() };
            let monitor = JobMonitor::default();
            prop_assert_eq!(&study.run(&monitor).unwrap(), &expected);
            let (completed_work, total_work) = monitor.progress();
            prop_assert_eq!(completed_work, total_work);
        }
    }
}
