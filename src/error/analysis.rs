//! The failures of assessment, simulation and simulation studies.

/// A failure in `assess`, `simulate`, `study` or the bindings.
#[derive(Debug, thiserror::Error)]
pub enum AnalysisError {
    /// The covariate matrix does not have a row for each included sample.
    #[error(
        "`covariates` has {value_count} values, which is not a multiple of the {included_count} \
         samples that have a trait value"
    )]
    CovariateShapeMismatch {
        /// The number of entries in the matrix.
        value_count: usize,
        /// The number of samples whose trait is not NaN.
        included_count: usize,
    },
    /// A covariate is NaN or infinite.
    #[error("`covariates` must be finite, but contains {value}")]
    NonFiniteCovariate {
        /// The first non-finite value.
        value: f64,
    },
    /// A trait value is infinite.
    #[error("the trait is infinite at sample index {sample_index}")]
    InfiniteTrait {
        /// The index of the first such sample.
        sample_index: usize,
    },
    /// The trait and the genotypes differ in their numbers of samples.
    #[error(
        "the trait has {trait_sample_count} samples, but the genotypes have {genotype_sample_count}"
    )]
    SampleCountMismatch {
        /// The length of the trait.
        trait_sample_count: usize,
        /// The number of genotyped samples.
        genotype_sample_count: usize,
    },
    /// A logistic regression was requested for a design of another family.
    #[error("a logistic regression needs a design of `Family::Logistic`, not `Family::Linear`")]
    NonLogisticDesign,
    /// The trait of a logistic regression is neither 0 nor 1.
    #[error("the trait of a logistic regression must be 0 or 1, not {value}")]
    NonBinaryTrait {
        /// The first invalid value.
        value: f64,
    },
    /// The null logistic model did not converge.
    #[error(
        "the logistic regression of the trait on the covariates did not converge (the Newton \
         decrement is {decrement:.1e}); check whether a covariate separates cases from controls"
    )]
    LogisticNotConverged {
        /// The decrease in deviance that another Newton step is predicted to give.
        decrement: f64,
    },
    /// No combination of a group has a score.
    #[error("the trait does not vary among the samples that are called at the model's SNPs")]
    ConstantTrait,
    /// The r² threshold for LD partners is outside (0, 1].
    #[error("min_r2 must be above 0 and at most 1, not {min_r2}")]
    InvalidMinR2 {
        /// The requested threshold.
        min_r2: f64,
    },
    /// The coverage of a credible set is outside (0, 1].
    #[error("coverage must be above 0 and at most 1, not {coverage}")]
    InvalidCoverage {
        /// The requested coverage.
        coverage: f64,
    },

    /// A simulated cohort would have no cases or no controls.
    #[error("a cohort needs both classes, not {case_count} cases and {control_count} controls")]
    EmptyClass {
        /// The requested number of cases.
        case_count: usize,
        /// The requested number of controls.
        control_count: usize,
    },
    /// A simulated cohort would exceed a size limit.
    #[error(
        "{sample_count} samples at {snp_count} SNPs exceed the limits of {max_samples} samples, \
         {max_snps} SNPs and {max_calls} calls"
    )]
    CohortTooLarge {
        /// The requested number of samples.
        sample_count: usize,
        /// The requested number of SNPs.
        snp_count: usize,
        /// The limit on samples.
        max_samples: usize,
        /// The limit on SNPs.
        max_snps: usize,
        /// The limit on samples times SNPs.
        max_calls: usize,
    },
    /// A simulated cohort would have fewer SNPs than its causal model.
    #[error("the model has {order} SNPs, more than the {snp_count} to simulate")]
    TooFewSnps {
        /// The number of SNPs in the model.
        order: usize,
        /// The requested number of SNPs.
        snp_count: usize,
    },
    /// The MAF range of the non-causal SNPs is reversed or outside [0, 0.5].
    #[error("`noise_maf` must be a range within 0 to 0.5, not {min_maf} to {max_maf}")]
    InvalidNoiseMaf {
        /// The range's start.
        min_maf: f64,
        /// The range's end.
        max_maf: f64,
    },
    /// The rate of missing calls is outside [0, 1).
    #[error("the rate of missing calls must be at least 0 and below 1, not {missing_rate}")]
    InvalidMissingRate {
        /// The requested rate.
        missing_rate: f64,
    },
    /// The indices of the causal SNPs are repeated, out of range, or of the wrong number. The
    /// message names the parameter of the Python function `simulate`.
    #[error("`places` must be {order} different indices below {snp_count}")]
    InvalidCausalIndices {
        /// The number of SNPs in the model.
        order: usize,
        /// The requested number of SNPs.
        snp_count: usize,
    },
    /// A penetrance table has an unsupported order, or the wrong length for its order.
    #[error(
        "a model has 1 to {max_order} SNPs, with a MAF for each and a penetrance for each \
         combination of genotypes, not {maf_count} MAFs and {penetrance_count} penetrances"
    )]
    InvalidPenetranceShape {
        /// The number of MAFs.
        maf_count: usize,
        /// The length of the table.
        penetrance_count: usize,
        /// The limit on a model's SNPs.
        max_order: usize,
    },
    /// A penetrance is outside [0, 1].
    #[error("a penetrance is a probability from 0 to 1, not {penetrance}")]
    InvalidPenetrance {
        /// The first invalid value.
        penetrance: f64,
    },
    /// A penetrance table has a prevalence of 0 or 1.
    #[error("the penetrances are all 0 or all 1, so there is one class only")]
    DegeneratePenetrance,
    /// A minor allele frequency is outside (0, 0.5].
    #[error("a MAF must be above 0 and at most 0.5, not {maf}")]
    InvalidMaf {
        /// The first invalid value.
        maf: f64,
    },
    /// The order of a random model is unsupported.
    #[error("a random model has {min_order} to {max_order} SNPs, not {order}")]
    InvalidRandomModelOrder {
        /// The requested order.
        order: usize,
        /// The lowest supported order.
        min_order: usize,
        /// The highest supported order.
        max_order: usize,
    },
    /// A heritability is outside (0, 1).
    #[error("the heritability must be between 0 and 1, not {heritability}")]
    InvalidHeritability {
        /// The requested heritability.
        heritability: f64,
    },
    /// A prevalence is outside (0, 1).
    #[error("the prevalence must be between 0 and 1, not {prevalence}")]
    InvalidPrevalence {
        /// The requested prevalence.
        prevalence: f64,
    },
    /// The search for a pure model did not reach the requested heritability.
    #[error(
        "no pure model of {order} SNPs was found with heritability {heritability}: at this MAF and \
         prevalence, the highest found was {}; lower it, or raise the MAF{}",
        (max_heritability * 1e5).floor() / 1e5,
        if *is_prevalence_fixed { ", or try another prevalence" } else { "" }
    )]
    HeritabilityNotReached {
        /// The number of SNPs in the model.
        order: usize,
        /// The requested heritability.
        heritability: f64,
        /// The highest heritability that the search reached.
        max_heritability: f64,
        /// Whether the caller chose the prevalence.
        is_prevalence_fixed: bool,
    },

    /// A study has no model, design, replicate or criterion.
    #[error("a study needs a model, a sample size, a replicate and a criterion")]
    EmptyStudy,
    /// A study would have too many outcomes to hold in memory.
    #[error(
        "the study has {outcome_count} outcomes (data sets times criteria), past the limit of \
         {max_outcomes}; choose fewer replicates"
    )]
    TooManyOutcomes {
        /// The number of data sets times the number of criteria.
        outcome_count: usize,
        /// The limit on that number.
        max_outcomes: usize,
    },
    /// A study's `max_order` is below the order of a true model, or unsupported.
    #[error(
        "max_order must be from {true_order}, the highest order of a true model, to {order_limit}, \
         not {max_order}"
    )]
    InvalidStudyOrder {
        /// The requested maximum order.
        max_order: usize,
        /// The highest order among the true models.
        true_order: usize,
        /// The highest supported order.
        order_limit: usize,
    },
    /// A study includes MDR, but has too few folds for cross-validation.
    #[error("MDR needs at least 2 folds to choose among orders, not {fold_count}")]
    TooFewFolds {
        /// The requested number of folds.
        fold_count: usize,
    },
}

impl AnalysisError {
    /// Whether the job exceeds a size or resource limit, as opposed to having invalid input.
    pub fn is_too_large(&self) -> bool {
        matches!(self, Self::CohortTooLarge { .. } | Self::TooManyOutcomes { .. })
    }
}
