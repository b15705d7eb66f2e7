//! The samples' phenotypes and strata, and the criterion that scores them.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::quantitative::QuantitativeTrait;
use crate::error::{ScanError, SplitKind};
use crate::runtime::random::SeededRng;
use crate::scores::{Criterion, QuantitativeScorer, Strata};
use crate::{Genotypes, Result};

/// The maximum number of samples. Bounds hold counts as `f32`, which is exact up to 2^24.
pub const MAX_SAMPLES: usize = 10_000_000;
/// The maximum number of strata, and of parts.
pub const MAX_STRATA: usize = 256;

/// The conditioning loci or columns, which are parents of the trait in every model.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    /// Each sample's combination of levels, under any numbering; `None` if one is missing.
    pub strata: &'a [Option<u32>],
    /// The number of possible combinations.
    pub level_count: f64,
}

/// The phenotype and stratum of each sample, with the criterion that scores models.
///
/// Each stratum is one *part*, unless an anchor or folds split it into several. Samples fall into
/// *groups*: group `2p` is the controls of part `p`, and `2p + 1` its cases. With a quantitative
/// trait, all samples are controls.
#[derive(Clone, Debug)]
pub struct Cohort {
    criterion: Criterion,
    strata: Strata,
    parts_per_stratum: usize,
    groups: Vec<Option<u16>>,
    quantitative_trait: Option<QuantitativeTrait>,
}

impl Cohort {
    /// Builds a case-control cohort. `is_case` is `None` for a sample with no phenotype.
    pub fn new(
        is_case: &[Option<bool>],
        given: Option<Given>,
        criterion: Criterion,
    ) -> Result<Self> {
        let mut class_counts = count_classes(is_case, given)?;
        check_classes(&class_counts, given.is_some())?;
        let mut level_count =
            given.map_or(1.0, |given| given.level_count).max(class_counts.len() as f64);
        // A prior centred on a stratum's case fraction is improper unless it has both classes.
        if criterion.is_bde() {
            class_counts.retain(|_, counts| !counts.contains(&0));
            level_count = class_counts.len() as f64;
        }
        if class_counts.is_empty() {
            return Err(ScanError::NoStratumWithBothClasses.into());
        }
        Self::from_strata(is_case, given, class_counts, level_count, criterion)
    }

    /// Builds a cohort with a quantitative trait, in which NaN is a missing value. `criterion`
    /// must be `bde`, of which only α is used.
    pub fn from_quantitative_trait(
        values: &[f64],
        given: Option<Given>,
        criterion: Criterion,
    ) -> Result<Self> {
        if !criterion.is_bde() {
            return Err(ScanError::CriterionRequiresClasses.into());
        }
        let is_case: Vec<_> =
            values.iter().map(|value| (!value.is_nan()).then_some(false)).collect();
        let class_counts = count_classes(&is_case, given)?;
        let level_count = class_counts.len() as f64;
        let cohort = Self::from_strata(&is_case, given, class_counts, level_count, criterion)?;
        let phenotype = QuantitativeTrait::new(values, &cohort.list_part_samples())?;
        Ok(Self { quantitative_trait: Some(phenotype), ..cohort })
    }

    fn from_strata(
        is_case: &[Option<bool>],
        given: Option<Given>,
        class_counts: ClassCounts,
        level_count: f64,
        criterion: Criterion,
    ) -> Result<Self> {
        if level_count > MAX_STRATA as f64 {
            return Err(ScanError::TooManyStrata {
                stratum_count: level_count,
                max_count: MAX_STRATA,
            }
            .into());
        }

        let (stratum_codes, class_counts): (Vec<_>, Vec<_>) = class_counts.into_iter().unzip();
        let find_group = |(stratum, class)| {
            Some((2 * stratum_codes.binary_search(&stratum).ok()? + class) as u16)
        };
        let groups =
            iter_stratum_classes(is_case, given).map(|key| key.and_then(find_group)).collect();
        let strata = Strata { level_count, ..Strata::new(class_counts) };
        Ok(Self { criterion, strata, parts_per_stratum: 1, groups, quantitative_trait: None })
    }

    fn list_part_samples(&self) -> Vec<Vec<usize>> {
        let mut part_samples = vec![Vec::new(); self.part_count()];
        for (sample, group) in self.groups.iter().enumerate() {
            if let Some(group) = group {
                part_samples[usize::from(group / 2)].push(sample);
            }
        }
        part_samples
    }

    /// Returns a copy with the trait permuted within each part.
    pub(crate) fn with_permuted_trait(&self, seed: u64) -> Self {
        let mut rng = SeededRng::seed_from_u64(seed);
        self.with_reassigned_trait(self.list_part_samples().into_iter().flat_map(|samples| {
            let mut source_samples = samples.clone();
            source_samples.shuffle(&mut rng);
            samples.into_iter().zip(source_samples)
        }))
    }

    /// Returns a copy in which the first sample of each pair has the trait of the second. The pairs
    /// must form a permutation within each part.
    pub(crate) fn with_reassigned_trait(
        &self,
        pairs: impl Iterator<Item = (usize, usize)>,
    ) -> Self {
        let mut cohort = self.clone();
        for (sample, source_sample) in pairs {
            cohort.groups[sample] = self.groups[source_sample];
            if let (Some(target), Some(source)) =
                (&mut cohort.quantitative_trait, &self.quantitative_trait)
            {
                target.values[sample] = source.values[source_sample];
            }
        }
        cohort
    }

    /// Adds a locus with `level_count` levels, such as APOE status, to every model. Unlike
    /// [`Given`], it is not in the empty model, so a score includes its effect. `levels` has each
    /// sample's level, or `None` if it is missing.
    pub fn with_anchor(&self, levels: &[Option<u32>], level_count: usize) -> Result<Self> {
        let mut cohort = self.split_strata(levels, level_count, SplitKind::Anchor)?;
        cohort.strata.anchor_level_count = level_count;
        Ok(cohort)
    }

    /// Splits each stratum into `level_count` parts, by each sample's entry in `levels`.
    pub(crate) fn split_strata(
        &self,
        levels: &[Option<u32>],
        level_count: usize,
        kind: SplitKind,
    ) -> Result<Self> {
        if self.is_quantitative() {
            return Err(ScanError::SplitRequiresClasses { kind }.into());
        }
        let is_in_range = levels.iter().flatten().all(|&level| (level as usize) < level_count);
        if self.parts_per_stratum > 1
            || level_count == 0
            || levels.len() != self.groups.len()
            || !is_in_range
        {
            return Err(ScanError::InvalidSplit { kind, level_count }.into());
        }
        let stratum_count = self.strata.class_counts.len();
        if level_count > MAX_STRATA / stratum_count {
            return Err(ScanError::TooManyParts {
                kind,
                level_count,
                stratum_count,
                max_count: MAX_STRATA,
            }
            .into());
        }
        let split_group = |(group, level): (&Option<u16>, &Option<u32>)| {
            let (group, level) = group.zip(*level)?;
            Some(2 * (group / 2 * level_count as u16 + level as u16) + group % 2)
        };
        Ok(Self {
            criterion: self.criterion,
            strata: self.strata.clone(),
            parts_per_stratum: level_count,
            groups: self.groups.iter().zip(levels).map(split_group).collect(),
            quantitative_trait: None,
        })
    }

    /// The number of parts over all strata.
    pub fn part_count(&self) -> usize {
        self.strata.class_counts.len() * self.parts_per_stratum
    }

    /// The criterion that scores models.
    pub fn criterion(&self) -> Criterion {
        self.criterion
    }

    /// The class counts and level counts of the strata.
    pub fn strata(&self) -> &Strata {
        &self.strata
    }

    /// Whether the trait is quantitative rather than case-control.
    pub fn is_quantitative(&self) -> bool {
        self.quantitative_trait.is_some()
    }

    pub(crate) fn quantitative_trait(&self) -> Option<&QuantitativeTrait> {
        self.quantitative_trait.as_ref()
    }

    pub(crate) fn build_quantitative_scorer(&self) -> QuantitativeScorer {
        QuantitativeScorer::new(&self.strata, self.criterion.alpha())
    }

    /// Each sample's group, or `None` if it is excluded.
    pub fn groups(&self) -> &[Option<u16>] {
        &self.groups
    }

    /// A bit mask of the samples that are not excluded.
    pub(crate) fn build_sample_mask(&self) -> Vec<u64> {
        let pack_bits = |groups: &[Option<u16>]| {
            groups.iter().rfold(0, |bits, group| bits << 1 | u64::from(group.is_some()))
        };
        self.groups.chunks(64).map(pack_bits).collect()
    }

    /// The first sample of each stratum.
    pub fn representatives(&self) -> Vec<usize> {
        let mut first_samples = vec![0; self.strata.class_counts.len()];
        for (sample, group) in self.groups.iter().enumerate().rev() {
            if let Some(group) = group {
                first_samples[usize::from(group / 2) / self.parts_per_stratum] = sample;
            }
        }
        first_samples
    }

    /// Checks that `genotypes` has one sample for each phenotype.
    pub(crate) fn check_sample_count(&self, genotypes: &Genotypes) -> Result<()> {
        let (phenotype_count, sample_count) = (self.groups.len(), genotypes.sample_count());
        if phenotype_count != sample_count {
            return Err(ScanError::PhenotypeCountMismatch { phenotype_count, sample_count }.into());
        }
        Ok(())
    }
}

/// The `[controls, cases]` of each non-empty stratum, by stratum code.
type ClassCounts = BTreeMap<u32, [u32; 2]>;

/// Yields each sample's stratum code and class, or `None` if either is missing.
fn iter_stratum_classes(
    is_case: &[Option<bool>],
    given: Option<Given>,
) -> impl Iterator<Item = Option<(u32, usize)>> {
    is_case.iter().enumerate().map(move |(sample, is_case)| {
        given.map_or(Some(0), |given| given.strata[sample]).zip(is_case.map(usize::from))
    })
}

fn count_classes(is_case: &[Option<bool>], given: Option<Given>) -> Result<ClassCounts> {
    let sample_count = is_case.len();
    if sample_count > MAX_SAMPLES {
        return Err(ScanError::TooManySamples { sample_count, max_count: MAX_SAMPLES }.into());
    }
    if let Some(given) = given
        && given.strata.len() != sample_count
    {
        return Err(ScanError::GivenLengthMismatch {
            given_count: given.strata.len(),
            sample_count,
        }
        .into());
    }
    let mut class_counts = ClassCounts::new();
    for (stratum, class) in iter_stratum_classes(is_case, given).flatten() {
        class_counts.entry(stratum).or_default()[class] += 1;
    }
    Ok(class_counts)
}

fn check_classes(class_counts: &ClassCounts, has_given: bool) -> Result<()> {
    let [control_count, case_count] =
        [0, 1].map(|class| class_counts.values().map(|counts| counts[class]).sum::<u32>());
    if control_count == 0 || case_count == 0 {
        return Err(ScanError::MissingClass { case_count, control_count, has_given }.into());
    }
    Ok(())
}
