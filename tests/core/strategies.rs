//! The proptest strategies that the tests of searches share.

use credloci::scores::Criterion;
use proptest::prelude::*;
use proptest::sample::select;

use crate::dataset::DatasetParameters;

pub fn generate_dataset_parameters(
    sample_count: impl Strategy<Value = usize>,
    snp_count: impl Strategy<Value = usize>,
) -> impl Strategy<Value = DatasetParameters> {
    let other_parameters = (
        select(&[0.05, 0.5, 0.9]),
        select(&[0.0, 0.0, 0.01, 0.2]),
        select(&[1, 1, 2, 4]),
        any::<u64>(),
    );
    (sample_count, snp_count, other_parameters).prop_map(
        |(sample_count, snp_count, (case_fraction, missing_rate, stratum_count, seed))| {
            DatasetParameters {
                sample_count,
                snp_count,
                case_fraction,
                missing_rate,
                stratum_count,
                seed,
            }
        },
    )
}

/// Generates values within 2 of one of `boundaries`.
pub fn generate_near(boundaries: &'static [usize]) -> impl Strategy<Value = usize> {
    (select(boundaries), 0..5usize).prop_map(|(boundary, offset)| boundary + offset - 2)
}

pub fn generate_criteria() -> impl Strategy<Value = (&'static str, f64)> {
    (select(Criterion::list_names()), select(&[0.001, 1.0, 15.0, 162.0, 1e4]))
}
