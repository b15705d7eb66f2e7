//! The errors of `scan`.

use std::fmt;

/// A failure in `scan`.
#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    /// `orders` is empty.
    #[error("no order to search was given")]
    NoOrders,
    /// An order is 0 or too high.
    #[error("an order must be from 1 to {max_order}, not {order}")]
    InvalidOrder {
        /// The number of SNPs in a model.
        order: usize,
        /// The highest supported order.
        max_order: usize,
    },
    /// An order exceeds the number of SNPs.
    #[error("there are fewer SNPs to search ({snp_count}) than the order ({order})")]
    TooFewSnps {
        /// The number of SNPs searched.
        snp_count: usize,
        /// The number of SNPs in a model.
        order: usize,
    },
    /// `partners` is set, and `orders` is not `[2]`.
    #[error("a search between two lists is for pairs: its only order is 2")]
    PartnersRequirePairs,
    /// `snps` and `partners` form no pair.
    #[error("the two lists make no pair of different SNPs")]
    NoPairsBetweenLists,
    /// `top` is 0.
    #[error("top must be at least 1")]
    ZeroTop,
    /// `threshold` is NaN.
    #[error("the threshold is not a number")]
    NanThreshold,
    /// The inflation factor of interaction scores is not positive and finite.
    #[error("invalid inflation factor {inflation}: expected a positive, finite number")]
    InvalidInflation {
        /// The factor.
        inflation: f64,
    },
    /// A beam search has `partners`.
    #[error("a beam search takes one list of SNPs")]
    BeamWithPartners,
    /// `starts` is empty, or has a SNP that is not searched.
    #[error("the starts must be one or more of the SNPs searched")]
    InvalidBeamStarts,
    /// A model has too many SNPs, or a duplicate.
    #[error("a model holds at most {max_order} SNPs, all different")]
    InvalidModel {
        /// The highest supported order.
        max_order: usize,
    },
    /// A stored model has no SNPs or too many.
    #[error("a model cannot have {order} SNPs")]
    InvalidStoredOrder {
        /// The number of SNPs in a model.
        order: usize,
    },
    /// A range of unit numbers is reversed or out of bounds.
    #[error("invalid unit range {start}..{end}: expected start <= end <= {unit_count}")]
    InvalidUnitRange {
        /// The first unit of the range.
        start: u64,
        /// The end of the range, exclusive.
        end: u64,
        /// The number of units in the job.
        unit_count: u64,
    },
    /// A unit belongs to another scan.
    #[error("a unit has order {order}, which this scan does not search")]
    UnitOrderMismatch {
        /// The number of SNPs in a model.
        order: usize,
    },
    /// The cohort and the genotypes have different numbers of samples.
    #[error("there are {phenotype_count} phenotypes for {sample_count} samples")]
    PhenotypeCountMismatch {
        /// The number of phenotypes.
        phenotype_count: usize,
        /// The number of samples.
        sample_count: usize,
    },
    /// `given` does not have one value for each sample.
    #[error("`given` and the phenotype differ in length: {given_count} and {sample_count}")]
    GivenLengthMismatch {
        /// The length of `given`.
        given_count: usize,
        /// The number of samples.
        sample_count: usize,
    },
    /// The arrays of a latent model do not match each other or the cohort.
    #[error("a latent model needs ascending samples of the cohort, and arrays of matching sizes")]
    InvalidLatentModel,
    /// There are no cases or no controls.
    #[error(
        "there are {}{} ({case_count} cases, {control_count} controls); a score needs both classes",
        describe_missing_classes(*case_count, *control_count),
        if *has_given { " among the samples with a value for `given`" } else { "" }
    )]
    MissingClass {
        /// The number of cases.
        case_count: u32,
        /// The number of controls.
        control_count: u32,
        /// Whether samples with no value for `given` were excluded.
        has_given: bool,
    },
    /// Every stratum lacks cases or controls.
    #[error("no stratum of `given` has both cases and controls")]
    NoStratumWithBothClasses,
    /// A quantitative trait has a criterion other than `bde`.
    #[error("a quantitative trait has one score, the default; the others need cases and controls")]
    CriterionRequiresClasses,
    /// A quantitative trait has an infinite value.
    #[error("the trait has an infinite value")]
    InfiniteTrait,
    /// A quantitative trait has no variance within strata.
    #[error(
        "the trait does not vary{}, among the {sample_count} samples that can be used",
        if *is_stratified { " within any stratum of `given`" } else { "" }
    )]
    ConstantTrait {
        /// The number of samples.
        sample_count: usize,
        /// Whether there are several strata.
        is_stratified: bool,
    },
    /// An anchor or folds are used with a quantitative trait.
    #[error("the {kind} need cases and controls")]
    SplitRequiresClasses {
        /// What splits the strata.
        kind: SplitKind,
    },
    /// The levels are invalid, or the strata are already split.
    #[error(
        "the {kind} do not fit the cohort: expected one level below {level_count} for each \
         sample, and strata that are not already split"
    )]
    InvalidSplit {
        /// What splits the strata.
        kind: SplitKind,
        /// The number of parts in each stratum.
        level_count: usize,
    },
    /// The anchor is missing in every sample.
    #[error("no case or control has a value for the anchor")]
    NoAnchorValues,
    /// The number of folds is 0, or exceeds the size of a class.
    #[error(
        "{fold_count} folds each need a case and a control, but there are {case_count} cases and \
         {control_count} controls"
    )]
    InvalidFoldCount {
        /// The requested number of folds.
        fold_count: usize,
        /// The number of cases.
        case_count: u32,
        /// The number of controls.
        control_count: u32,
    },
    /// The cohort has too many samples.
    #[error("{sample_count} samples are past the limit of {max_count}")]
    TooManySamples {
        /// The number of samples.
        sample_count: usize,
        /// The limit that was exceeded.
        max_count: usize,
    },
    /// `given` has too many combinations of levels.
    #[error(
        "`given` makes {stratum_count} strata, past the limit of {max_count}; it is meant for SNPs \
         and columns with a few levels, not for measurements such as age"
    )]
    TooManyStrata {
        /// The number of strata.
        stratum_count: f64,
        /// The limit that was exceeded.
        max_count: usize,
    },
    /// An anchor or folds split the strata into too many parts.
    #[error(
        "{level_count} {kind}{} are past the limit of {max_count} in all",
        if *stratum_count > 1 { format!(" in {stratum_count} strata") } else { String::new() }
    )]
    TooManyParts {
        /// What splits the strata.
        kind: SplitKind,
        /// The number of parts in each stratum.
        level_count: usize,
        /// The number of strata.
        stratum_count: usize,
        /// The limit that was exceeded.
        max_count: usize,
    },
    /// Too many permutations are requested.
    #[error("{permutation_count} permutations are past the limit of {max_count}")]
    TooManyPermutations {
        /// The number of permutations.
        permutation_count: usize,
        /// The limit that was exceeded.
        max_count: usize,
    },
    /// `top` allows too many models over all top lists.
    #[error("top would keep {hit_count} models in all, past the limit of {max_count}; lower it")]
    TopTooLarge {
        /// The total length of the top lists.
        hit_count: f64,
        /// The limit that was exceeded.
        max_count: usize,
    },
    /// Too many models of one order reach `threshold`.
    #[error(
        "more than {max_count} models of order {order} reach the threshold; raise it, or set a \
         lower `top`"
    )]
    TooManyHits {
        /// The number of SNPs in a model.
        order: usize,
        /// The limit that was exceeded.
        max_count: usize,
    },
    /// The estimated run time is too long.
    #[error(
        "the search is too large: {workload}, which would take a core about {} years (the limit \
         is {max_core_years}); {}",
        format_years(*core_years),
        workload.remedy()
    )]
    RunTimeTooLong {
        /// The search.
        workload: Workload,
        /// The estimated time on one core.
        core_years: f64,
        /// The limit that was exceeded.
        max_core_years: f64,
    },
}

impl ScanError {
    /// Whether the job exceeds a size or resource limit, as opposed to having invalid input.
    pub fn is_too_large(&self) -> bool {
        matches!(
            self,
            Self::TooManySamples { .. }
                | Self::TooManyStrata { .. }
                | Self::TooManyParts { .. }
                | Self::TooManyPermutations { .. }
                | Self::TopTooLarge { .. }
                | Self::TooManyHits { .. }
                | Self::RunTimeTooLong { .. }
        )
    }
}

/// What splits each stratum of a cohort into parts.
#[derive(Clone, Copy, Debug)]
pub enum SplitKind {
    /// The levels of an anchor locus.
    Anchor,
    /// Cross-validation folds.
    Folds,
}

impl fmt::Display for SplitKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Anchor => "levels of the anchor",
            Self::Folds => "folds",
        })
    }
}

/// The kind and size of a search whose run time is checked.
#[derive(Clone, Copy, Debug)]
pub enum Workload {
    /// An exhaustive scan, described by its order with the most models.
    Scan {
        /// The number of SNPs in a model.
        order: usize,
        /// The number of SNPs searched.
        snp_count: usize,
        /// The number of models of that order.
        model_count: f64,
    },
    /// A beam search.
    BeamSearch {
        /// The number of starting SNPs.
        beam_count: usize,
        /// The number of SNPs searched.
        snp_count: usize,
    },
    /// A scan repeated for each permutation.
    Permutations {
        /// The number of permutations.
        permutation_count: usize,
    },
    /// A simulation study.
    Study {
        /// The number of simulated data sets.
        dataset_count: usize,
    },
}

impl Workload {
    fn remedy(&self) -> &'static str {
        match self {
            Self::Scan { .. } => "choose fewer SNPs or a lower order",
            Self::BeamSearch { .. } => "choose fewer `starts` (--starts)",
            Self::Permutations { .. } => "ask for fewer permutations",
            Self::Study { .. } => "choose fewer SNPs or replicates, or a lower order",
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scan { order, snp_count, model_count } => write!(
                formatter,
                "order {order} of {snp_count} SNPs has {model_count:.1e} combinations"
            ),
            Self::BeamSearch { beam_count, snp_count } => {
                write!(formatter, "it has {beam_count} beams over {snp_count} SNPs")
            }
            Self::Permutations { permutation_count } => {
                write!(formatter, "it is run {permutation_count} times")
            }
            Self::Study { dataset_count } => {
                write!(formatter, "it has {dataset_count} data sets")
            }
        }
    }
}

fn describe_missing_classes(case_count: u32, control_count: u32) -> &'static str {
    match (case_count, control_count) {
        (0, 0) => "no cases and no controls",
        (0, _) => "no cases",
        _ => "no controls",
    }
}

fn format_years(years: f64) -> String {
    if years < 1e4 { format!("{years:.1}") } else { format!("{years:.1e}") }
}
