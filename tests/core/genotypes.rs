//! Compares genotype packing, subsets and the Hardy-Weinberg test with naive implementations.

use credloci::genotypes::{SampleMajorBuilder, SampleSet, compute_hardy_weinberg_p};
use credloci::simd::Backend;
use credloci::{Genotypes, JobMonitor};
use itertools::Itertools;
use proptest::prelude::*;
use rand::prelude::*;

use crate::build_proptest_config;

/// Returns calls indexed by SNP and then by sample.
pub fn draw_calls(seed: u64, sample_count: usize, snp_count: usize) -> Vec<Vec<i8>> {
    let mut rng = StdRng::seed_from_u64(seed);
    (0..snp_count).map(|_| (0..sample_count).map(|_| rng.random_range(-1..3)).collect()).collect()
}

proptest! {
    #![proptest_config(build_proptest_config(300))]

    #[test]
    fn genotype_packing_round_trips(
        sample_count in 0..200usize,
        snp_count in 0..140usize,
        seed in any::<u64>(),
    ) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let calls: Vec<Vec<i8>> = (0..snp_count)
            .map(|_| (0..sample_count).map(|_| rng.random_range(-1..=2)).collect())
            .collect();
        let genotypes =
            Genotypes::from_fn(sample_count, snp_count, |sample, snp| calls[snp][sample]).unwrap();
        let mut builder = SampleMajorBuilder::new(snp_count);
        for sample in 0..sample_count {
            builder.push(&calls.iter().map(|snp| snp[sample]).collect::<Vec<_>>()).unwrap();
        }
        prop_assert_eq!(&builder.finish(&JobMonitor::default()).unwrap(), &genotypes);
        for (snp, expected) in calls.iter().enumerate() {
            let mut actual = vec![9; sample_count];
            genotypes.unpack(&[snp], &mut actual, &JobMonitor::default()).unwrap();
            prop_assert_eq!(&actual, expected);
        }
    }
}

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn subsets_match_naive_indexing(
        seed: u64,
        sample_mask in prop::collection::vec(any::<bool>(), 0..300),
    ) {
        let sample_count = sample_mask.len();
        let calls = draw_calls(seed, sample_count, 3);
        let genotypes = Genotypes::from_fn(sample_count, 3, |i, snp| calls[snp][i]).unwrap();
        let indices = sample_mask.iter().positions(|&is_selected| is_selected).collect_vec();
        let samples = SampleSet::new(indices.iter().copied(), sample_count).unwrap();
        let expected = Genotypes::from_fn(indices.len(), 2, |i, j| calls[[2, 0][j]][indices[i]]);
        for backend in Backend::list_available() {
            let subset = genotypes.select(&samples, &[2, 0], backend, &JobMonitor::default());
            prop_assert_eq!(&subset.unwrap(), expected.as_ref().unwrap());
        }
        let count_call = |call| indices.iter().filter(|&&i| calls[1][i] == call).count() as u32;
        prop_assert_eq!(genotypes.count_genotypes(1, &samples), [0, 1, 2, -1].map(count_call));
    }

    #[test]
    fn hardy_weinberg_p_matches_full_enumeration(counts in prop::array::uniform3(0..150u32)) {
        let n = counts.iter().sum::<u32>();
        let minor_allele_count = counts[1] + 2 * counts[0].min(counts[2]);
        let compute_log_weight = |heterozygote_count: u32| {
            let minor_homozygote_count = (minor_allele_count - heterozygote_count) / 2;
            let major_homozygote_count = n - heterozygote_count - minor_homozygote_count;
            let table = [heterozygote_count, minor_homozygote_count, major_homozygote_count];
            let log_factorials = table.map(|k| libm::lgamma(f64::from(k + 1)));
            f64::from(heterozygote_count) * 2f64.ln() - log_factorials.iter().sum::<f64>()
        };
        let heterozygote_counts = (minor_allele_count % 2..=minor_allele_count).step_by(2);
        let ratios = heterozygote_counts
            .map(|count| (compute_log_weight(count) - compute_log_weight(counts[1])).exp());
        let tail_sum: f64 = ratios.clone().filter(|&ratio| ratio <= 1.0 + 1e-9).sum();
        let p = compute_hardy_weinberg_p(counts);
        prop_assert!((p * ratios.sum::<f64>() / tail_sum - 1.0).abs() < 1e-9);
    }
}
