//! `credloci._native`: type conversion, exceptions, the GIL and signals. The logic is in the core
//! crate.

mod assess;
mod calling;
mod cohort;
mod errors;
mod finemap;
mod genotypes;
mod interaction;
mod interruptible;
mod jobs;
mod order_results;
mod region;
mod relatedness;
mod scan;
mod simulate;
mod statistics;
mod text;

use pyo3::prelude::*;

type Array<'py, T> = Bound<'py, numpy::PyArray1<T>>;

#[pymodule]
mod _native {
    use credloci::stats::posterior::CredibleSetThresholds;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::assess::{
        compute_subset_posteriors, compute_test_p_values, estimate_product_effects,
        finemap_interactions, fit_null_logistic, test_interactions,
    };
    #[pymodule_export]
    use crate::calling::{SnpCaller, encode_dosages, read_ped, read_tped};
    #[pymodule_export]
    use crate::cohort::Cohort;
    #[pymodule_export]
    use crate::finemap::{compute_log_bayes_factor, finemap, validate_finemap_settings};
    #[pymodule_export]
    use crate::genotypes::{Genotypes, Packer, read_bed};
    #[pymodule_export]
    use crate::interaction::{compute_gains, compute_interaction_statistics, rank_interactions};
    #[pymodule_export]
    use crate::jobs::{Permutations, Scan, resolve_thread_count};
    #[pymodule_export]
    use crate::order_results::merge_results;
    #[pymodule_export]
    use crate::region::{
        Region, normalise_chromosome, parse_chromosome_name, parse_id_coordinates,
    };
    #[pymodule_export]
    use crate::relatedness::{RelationshipPanel, prune_snps};
    #[pymodule_export]
    use crate::scan::{
        beam_search, compute_risks, count_table, list_backends, list_criteria, mdr, scan,
        score_model, validate_scan,
    };
    #[pymodule_export]
    use crate::simulate::{Penetrance, run_study, simulate};
    #[pymodule_export]
    use crate::statistics::{compute_correlations, compute_hardy_weinberg_p, convert_log_p_to_z};
    #[pymodule_export]
    use crate::text::{Column, TextTable, read_text};

    #[pymodule_init]
    fn add_constants(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        module.add("DEFAULT_MAX_CAUSAL", credloci::finemap::DEFAULT_MAX_CAUSAL)?;
        module.add("DEFAULT_TOP_CONFIGURATIONS", credloci::finemap::DEFAULT_TOP)?;
        module.add("DEFAULT_COVERAGE", CredibleSetThresholds::DEFAULT.coverage)?;
        module.add("DEFAULT_MIN_ABS_R", CredibleSetThresholds::DEFAULT.min_abs_r)?;
        module.add("MAX_CAUSAL", credloci::finemap::MAX_CAUSAL)?;
        module.add("MAX_ORDER", credloci::scan::MAX_ORDER)?;
        module.add("MAX_SCREENING_SNPS", credloci::relatedness::MAX_SCREENING_SNPS)?;
        module.add("PREVIEW_ROW_COUNT", credloci::io::text::PREVIEW_ROW_COUNT)?;
        module.add("PRODUCT_WEIGHT", credloci::scores::PRODUCT_WEIGHT)?;
        module.add("MAX_VARIANTS", credloci::ld::MAX_VARIANTS)?;
        module
            .add("SEPARATORS", String::from_iter(credloci::io::text::SEPARATORS.map(char::from)))?;
        module.add("MISSING_TOKENS", credloci::io::text::MISSING_TOKENS)
    }
}
