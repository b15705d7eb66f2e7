//! Failures of fine-mapping and of LD matrices.

/// A failure in [`crate::finemap`] or [`crate::ld`].
#[derive(Debug, thiserror::Error)]
pub enum FinemapError {
    /// The name of the method is not recognised.
    #[error("method must be auto, exact or sampled, not '{0}'")]
    UnknownMethod(String),
    /// The sample size is not a finite number above 2.
    #[error("n is the sample size, and must be above 2, not {0}")]
    InvalidSampleSize(f64),
    /// There are no prior variances, or too many.
    #[error("prior_variance must have 1 to {max_count} values, not {count}")]
    InvalidPriorVarianceCount {
        /// The number of values.
        count: usize,
        /// The limit on that number.
        max_count: usize,
    },
    /// A prior variance is outside the supported range.
    #[error("prior_variance (W) must be positive, from 1e-12 to 1e10, not {0}")]
    InvalidPriorVariance(f64),
    /// A prior weight is negative, infinite or NaN.
    #[error("{parameter} must be numbers of at least 0, not {value}")]
    InvalidWeight {
        /// The setting that has the weight.
        parameter: &'static str,
        /// The weight.
        value: f64,
    },
    /// Prior weights sum to 0.
    #[error("{parameter} must not all be 0")]
    AllWeightsZero {
        /// The setting that has the weights.
        parameter: &'static str,
    },
    /// The prior allows only the null configuration.
    #[error("the prior must allow at least one causal variant")]
    NoCausalVariantAllowed,
    /// `prior_weights` does not have one value for each variant.
    #[error("there are {weight_count} prior_weights for {variant_count} variants")]
    PriorWeightCountMismatch {
        /// The number of weights.
        weight_count: usize,
        /// The number of variants in the locus.
        variant_count: usize,
    },
    /// `relative_sample_sizes` does not have one positive value for each variant.
    #[error("the relative sample sizes must have one finite, positive value for each variant")]
    InvalidRelativeSampleSizes,
    /// `prior_configurations` is empty.
    #[error("prior_configurations must not be empty")]
    EmptyPriorConfigurations,
    /// `prior_configurations` is combined with the sampled method.
    #[error("listed configurations are summed exactly, so method cannot be sampled")]
    SampledPriorConfigurations,
    /// The prior allows more causal variants than are supported.
    #[error("{size} causal variants are past the limit of {max_size}")]
    TooManyCausalVariants {
        /// The largest configuration size that the prior allows.
        size: usize,
        /// The limit on that size.
        max_size: usize,
    },
    /// `top` exceeds its limit.
    #[error("top is past the limit of {max_top}")]
    TopTooLarge {
        /// The limit.
        max_top: usize,
    },
    /// `top` is 0.
    #[error("top must be at least 1")]
    ZeroTop,
    /// The coverage of credible sets is not strictly between 0 and 1.
    #[error("coverage must be between 0 and 1, such as 0.95, not {0}")]
    InvalidCoverage(f64),
    /// A threshold on |r| is outside 0 to 1.
    #[error("{parameter} must be from 0 to 1, not {value}")]
    InvalidCorrelationThreshold {
        /// The name of the setting.
        parameter: &'static str,
        /// Its value.
        value: f64,
    },
    /// The sampler's tolerance is not positive.
    #[error("tolerance must be above 0, not {0}")]
    InvalidTolerance(f64),

    /// The locus is empty.
    #[error("there are no variants")]
    NoVariants,
    /// The locus has more variants than are supported.
    #[error("{variant_count} variants are past the limit of {max_count}; choose a narrower region")]
    TooManyVariants {
        /// The number of variants in the locus.
        variant_count: usize,
        /// The limit on that number.
        max_count: usize,
    },
    /// The number of z-scores differs from the dimension of the LD matrix.
    #[error(
        "the sizes differ: there are {z_count} z-scores, but the LD matrix is {dimension} x \
         {dimension}; both must have the same variants in the same order"
    )]
    DimensionMismatch {
        /// The number of z-scores.
        z_count: usize,
        /// The number of rows of the LD matrix.
        dimension: usize,
    },
    /// The number of names differs from the number of z-scores.
    #[error("there are {name_count} names for {variant_count} variants")]
    NameCountMismatch {
        /// The number of names.
        name_count: usize,
        /// The number of z-scores.
        variant_count: usize,
    },
    /// A z-score is infinite or implausibly large.
    #[error(
        "{name:?} has a z of {z}, past the limit of {max_abs_z}; compute z as beta / SE, not from \
         a p-value that was rounded to 0"
    )]
    ExtremeZ {
        /// The name of the variant.
        name: String,
        /// Its z-score.
        z: f64,
        /// The limit on |z|.
        max_abs_z: f64,
    },
    /// A diagonal entry of the LD matrix is not 1.
    #[error(
        "the LD matrix is not a correlation matrix: its diagonal has {value} at {name:?}, not 1; \
         if it is a covariance, divide it by the standard deviations"
    )]
    NonUnitDiagonal {
        /// The name of the variant.
        name: String,
        /// The diagonal entry.
        value: f64,
    },
    /// An entry of the LD matrix is outside -1 to 1.
    #[error(
        "the LD matrix is not a correlation matrix: it has {r} for {:?} and {:?}, outside -1 to 1",
        .names[0],
        .names[1]
    )]
    CorrelationOutOfRange {
        /// The names of the two variants.
        names: Box<[String; 2]>,
        /// The entry.
        r: f64,
    },
    /// An entry of the LD matrix differs from the transposed entry.
    #[error(
        "the LD matrix is not symmetric: it has {r} for {:?} and {:?}, but {transposed_r} in the \
         transposed entry{}",
        .names[0],
        .names[1],
        format_triangle_hint([*.r, *.transposed_r])
    )]
    AsymmetricLd {
        /// The names of the variants of the row and of the column.
        names: Box<[String; 2]>,
        /// The entry.
        r: f64,
        /// The entry with row and column exchanged.
        transposed_r: f64,
    },
    /// Every variant is excluded.
    #[error("no variant has both a z and LD")]
    NoUsableVariants,
    /// The LD check found a locus-wide mismatch between z and the LD matrix.
    #[error(
        "z disagrees with the LD matrix: {symptom}. {cause}. To analyse them as they are, turn \
         check_ld off"
    )]
    LdMismatch {
        /// What the check observed.
        symptom: MismatchSymptom,
        /// The most likely explanation.
        cause: MismatchCause,
    },

    /// The prior's minimum size exceeds the number of variants with a positive prior weight.
    #[error("the prior needs more causal variants than the {candidate_count} that can be causal")]
    TooFewCandidates {
        /// The number of variants with a positive prior weight.
        candidate_count: usize,
    },
    /// No configuration of the prior's minimum size satisfies `max_abs_r`.
    #[error(
        "found no {min_size} variants that max_abs_r allows together; raise max_abs_r, or allow \
         fewer causal variants"
    )]
    NoFeasibleConfiguration {
        /// The smallest configuration size that the prior allows.
        min_size: usize,
    },
    /// Every entry of `prior_configurations` with a positive prior contains an excluded variant.
    #[error("every configuration in prior_configurations contains an excluded variant")]
    AllConfigurationsExcluded,
    /// The sampler changes the size by one at a time, so a size with prior 0 disconnects the chain.
    #[error(
        "prior_sizes has a 0 between two allowed sizes, which the MCMC sampler cannot cross; give \
         each size in between a positive prior"
    )]
    SizePriorGap,
    /// Exact enumeration would exceed its time limit.
    #[error(
        "the enumeration is too large: up to {max_size} of {variant_count} variants make \
         {configuration_count:.1e} configurations, which would take about {core_days:.1e} days on \
         one core (the limit is {max_core_days}); lower max_causal, or set method to auto or \
         sampled"
    )]
    EnumerationTooLarge {
        /// The largest configuration size that the prior allows.
        max_size: usize,
        /// The number of analysed variants.
        variant_count: usize,
        /// The number of configurations.
        configuration_count: f64,
        /// The estimated run time on one core, in days.
        core_days: f64,
        /// The limit on that time.
        max_core_days: f64,
    },
    /// A Bayes factor was requested for a configuration with too many variants.
    #[error("a configuration has at most {max_size} variants")]
    ConfigurationTooLarge {
        /// The limit on the size.
        max_size: usize,
    },
    /// A Bayes factor was requested for a configuration that contains an excluded variant.
    #[error("{name:?} has no Bayes factor: {reason}")]
    ExcludedMember {
        /// The name of the variant.
        name: String,
        /// The text of its [`Exclusion`](crate::finemap::Exclusion).
        reason: &'static str,
    },

    /// The number of entries of an LD matrix is not a square.
    #[error("the LD matrix is not square: it has {entry_count} entries")]
    NonSquareLd {
        /// The number of entries.
        entry_count: usize,
    },
    /// A row index is out of bounds for the LD matrix.
    #[error("the LD matrix has no row {row_index}")]
    LdRowOutOfBounds {
        /// The index, from 0.
        row_index: usize,
    },
    /// LD was requested for more variants than are supported.
    #[error(
        "LD for {variant_count} variants is past the limit of {max_count}; choose a region \
         (--region)"
    )]
    TooManyLdVariants {
        /// The number of variants.
        variant_count: usize,
        /// The limit on that number.
        max_count: usize,
    },
    /// The genotypes are empty, or a regression vector does not have one value for each sample.
    #[error(
        "LD needs at least one variant and one sample, and covariates for every sample; there are \
         {variant_count} variants and {sample_count} samples"
    )]
    InvalidLdInputShape {
        /// The number of variants.
        variant_count: usize,
        /// The number of samples.
        sample_count: usize,
    },
}

impl FinemapError {
    /// Whether the job exceeds a size or resource limit, as opposed to having invalid input.
    pub fn is_too_large(&self) -> bool {
        matches!(
            self,
            Self::TooManyCausalVariants { .. }
                | Self::TopTooLarge { .. }
                | Self::TooManyVariants { .. }
                | Self::EnumerationTooLarge { .. }
                | Self::ConfigurationTooLarge { .. }
                | Self::TooManyLdVariants { .. }
        )
    }
}

/// An entry of 0 or NaN opposite another value suggests a triangular matrix.
fn format_triangle_hint(entries: [f64; 2]) -> &'static str {
    if entries.iter().any(|&r| r == 0.0 || r.is_nan()) {
        "; is only one triangle filled in?"
    } else {
        ""
    }
}

/// The evidence for a locus-wide mismatch between z and the LD matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MismatchSymptom {
    /// The matrix is non-negative, with the near-zero entries that a sign change of r leaves in r².
    #[error("no entry is negative, though many are near 0")]
    NoNegativeCorrelation,
    /// Many variants have a positive z but a negative r with the lead variant.
    #[error("{variant_count} variants have a negative r with the lead variant")]
    NegativeCorrelationsWithLead {
        /// The number of such variants.
        variant_count: usize,
    },
    /// Too many variants have a z that is discordant with that of their closest LD partner.
    #[error("in {discordant_count} of {pair_count} pairs in high LD, the two z are discordant")]
    DiscordantPairs {
        /// The number of discordant pairs.
        discordant_count: usize,
        /// The number of pairs tested.
        pair_count: usize,
    },
    /// Clumps of strongly associated variants have z of inconsistent signs.
    #[error(
        "of {clumped_count} strongly associated variants in high LD, {conflict_count} have a z of \
         the wrong sign"
    )]
    SignConflictsInClumps {
        /// The number of variants whose sign is in the minority in their clump.
        conflict_count: usize,
        /// The number of variants in clumps of at least two.
        clumped_count: usize,
    },
    /// Variants in LD with the lead variant have a z of the sign opposite to the predicted one.
    #[error("{variant_count} variants in LD with the lead variant have a z of the wrong sign")]
    SignConflictsWithLead {
        /// The number of such variants.
        variant_count: usize,
    },
    /// The outlier test excluded more variants than isolated errors explain.
    #[error("more than {max_count} variants have a z that contradicts their LD partners")]
    TooManyOutliers {
        /// The limit on the number of exclusions.
        max_count: usize,
    },
}

/// The most likely explanation of a [`MismatchSymptom`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MismatchCause {
    /// The counted alleles of z and of the matrix differ.
    #[error(
        "The likely cause is that z and the matrix count different alleles at many variants; if \
         they do not, check that the variants are in the same order"
    )]
    UnalignedAlleles,
    /// The variants of z and of the matrix differ, or are ordered differently.
    #[error(
        "The likely cause is that the variants are in a different order in z and in the matrix, \
         or are not the same variants"
    )]
    VariantOrder,
    /// The matrix has r² or |r|.
    #[error("The likely cause is that it holds r² (r2, r squared) or |r|; give r with its sign")]
    UnsignedLd,
    /// The z-scores have lost their signs.
    #[error(
        "No z is negative, so the likely cause is that they came from p-values or are \
         chi-squared; give z with its sign"
    )]
    UnsignedZ,
}
