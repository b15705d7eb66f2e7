//! Stratified cross-validation folds, and MDR's balanced accuracy on them.

use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::Result;
use crate::error::{ScanError, SplitKind};
use crate::runtime::random::{SeededRng, derive_seed};
use crate::scan::Cohort;
use crate::scores::{Strata, is_high_risk, sum_rows};

/// A cohort whose strata are split into folds. With one fold, no sample is held out.
#[derive(Clone, Debug)]
pub struct Folds {
    pub(crate) cohort: Cohort,
    fold_count: usize,
}

impl Folds {
    /// Shuffles each class, and assigns its samples to the folds round-robin.
    pub fn new(cohort: &Cohort, fold_count: usize, seed: u64) -> Result<Self> {
        let [control_count, case_count] = cohort.strata().class_totals();
        if !(1..=control_count.min(case_count) as usize).contains(&fold_count) {
            return Err(
                ScanError::InvalidFoldCount { fold_count, case_count, control_count }.into()
            );
        }
        let groups = cohort.groups();
        let mut rng = SeededRng::seed_from_u64(derive_seed(seed, &[0]));
        let mut folds = vec![None; groups.len()];
        for class in 0..2 {
            let is_member =
                |&sample: &usize| groups[sample].is_some_and(|group| group % 2 == class);
            let mut samples: Vec<_> = (0..groups.len()).filter(is_member).collect();
            samples.shuffle(&mut rng);
            for (index, sample) in samples.into_iter().enumerate() {
                folds[sample] = Some((index % fold_count) as u32);
            }
        }
        Ok(Self { cohort: cohort.split_strata(&folds, fold_count, SplitKind::Folds)?, fold_count })
    }

    /// The number of folds.
    pub fn fold_count(&self) -> usize {
        self.fold_count
    }

    /// Each sample's fold, or `None` if it is excluded.
    pub fn assignments(&self) -> impl Iterator<Item = Option<usize>> {
        self.cohort.groups().iter().map(|group| Some(usize::from((*group)? / 2) % self.fold_count))
    }

    /// Returns, for each fold, the strata of its training samples.
    pub(crate) fn build_training_strata(&self) -> Vec<Strata> {
        let mut training_strata = vec![self.cohort.strata().clone(); self.fold_count];
        if self.fold_count == 1 {
            return training_strata;
        }
        for group in self.cohort.groups().iter().flatten() {
            let (part, class) = (usize::from(group / 2), usize::from(group % 2));
            training_strata[part % self.fold_count].class_counts[part / self.fold_count][class] -=
                1;
        }
        training_strata
    }
}

/// Returns MDR's balanced accuracy on the training samples and on the held-out samples, or `None`
/// where a class is absent. Each row has the counts of all samples and of the held-out ones.
#[inline(always)]
pub(crate) fn compute_accuracies(
    rows: impl Iterator<Item = [[u32; 2]; 2]> + Clone,
) -> [Option<f64>; 2] {
    let subtract =
        |pooled: [u32; 2], held_out: [u32; 2]| [pooled[0] - held_out[0], pooled[1] - held_out[1]];
    let totals = sum_rows(rows.clone().map(|[pooled, _]| pooled));
    let mut held_out = [0; 2];
    // The class counts in high-risk rows: of the training samples, and of the held-out ones.
    let mut high_risk = [[0; 2]; 2];
    for [pooled, test_counts] in rows {
        let training = subtract(pooled, test_counts);
        let is_high = u32::from(is_high_risk(training, totals));
        for class in 0..2 {
            held_out[class] += test_counts[class];
            high_risk[0][class] += is_high * training[class];
            high_risk[1][class] += is_high * test_counts[class];
        }
    }
    let training_totals = subtract(totals, held_out);
    [
        compute_balanced_accuracy(training_totals, high_risk[0]),
        compute_balanced_accuracy(held_out, high_risk[1]),
    ]
}

/// `high_risk` is the part of `class_counts` that is predicted to be cases.
#[inline(always)]
fn compute_balanced_accuracy(class_counts: [u32; 2], high_risk: [u32; 2]) -> Option<f64> {
    let [control_count, case_count] = class_counts.map(u64::from);
    let [false_positive_count, true_positive_count] = high_risk.map(u64::from);
    let numerator =
        true_positive_count * control_count + (control_count - false_positive_count) * case_count;
    (control_count * case_count > 0)
        .then(|| numerator as f64 / (2 * control_count * case_count) as f64)
}
