//! The best models of each order, by score, by gain and by interaction score.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use itertools::Itertools;

use crate::Result;
use crate::error::ScanError;
use crate::runtime::top_k::{RankedEntry, TopList};
use crate::scan::{Model, Rankings};
use crate::scores::ModelScore;

/// The maximum total length of a scan's top lists.
pub const MAX_HITS: usize = 1_100_000;

/// A scored model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The model's SNPs.
    pub model: Model,
    /// The number of samples called at all of the SNPs.
    pub sample_count: u32,
    /// The score under the cohort's criterion.
    pub score: f64,
    /// The score minus the best score of a proper subset.
    pub gain: f64,
}

impl Hit {
    pub(crate) fn new(model: Model, model_score: ModelScore, gain: f64) -> Self {
        Self { model, sample_count: model_score.sample_count, score: model_score.score, gain }
    }

    /// Indices into the genotypes, in ascending order.
    pub fn snps(&self) -> &[u32] {
        self.model.snps()
    }
}

/// A model with its interaction score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InteractionHit {
    /// The model's SNPs.
    pub model: Model,
    /// Minus the log of the interaction's p-value times the number of models of its order.
    pub score: f64,
}

/// The best models of one order, best first. Ties go to the lower SNP indices.
#[derive(Clone, Debug, PartialEq)]
pub struct OrderResult {
    /// The number of SNPs in each model.
    pub order: usize,
    /// The top list by score.
    pub by_score: Vec<Hit>,
    /// The top list by gain. It is empty at order 1.
    pub by_gain: Vec<Hit>,
    /// The top list by interaction score. It is empty at order 1.
    pub by_interaction: Vec<InteractionHit>,
    /// The number of models with no called case or no called control, or in whose samples a
    /// quantitative trait is constant.
    pub unscored_count: u64,
}

/// Which models a list keeps: the best `top` of those that reach `threshold`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListLimits {
    /// The maximum length, or `None` for no limit.
    pub top: Option<usize>,
    /// The minimum score, gain or interaction score, or `None` for no minimum.
    pub threshold: Option<f64>,
}

impl ListLimits {
    /// Returns the length above which a list fails. Without a threshold there is none, because
    /// validation has checked `top` against [`MAX_HITS`].
    pub(crate) fn compute_max_len(self, orders: impl Iterator<Item = usize>) -> usize {
        let list_count: usize = orders.map(count_lists).sum();
        if self.threshold.is_some() { MAX_HITS / list_count.max(1) } else { usize::MAX }
    }
}

/// Order 1 has only a list by score. Higher orders also have one by gain or interaction.
pub(crate) fn count_lists(order: usize) -> usize {
    order.min(2)
}

/// Returns the result that one run over all units of `partial_results` would give. They must have
/// the same orders, and come from disjoint units, except that a model may be in several lists by
/// interaction score, as from several scales of a trait. It then keeps its highest.
pub fn merge_results(
    partial_results: &[Vec<OrderResult>],
    list_limits: ListLimits,
) -> Result<Vec<OrderResult>> {
    let iter_orders = || partial_results.iter().take(1).flatten().map(|result| result.order);
    let merge_order = |order| {
        let top_lists = TopLists::new(list_limits, list_limits.compute_max_len(iter_orders()));
        let results = partial_results.iter().flatten().filter(|result| result.order == order);
        let interaction_hits = results.clone().flat_map(|result| &result.by_interaction);
        let sorted_hits = interaction_hits
            .sorted_by(|a, b| a.model.cmp(&b.model).then(b.score.total_cmp(&a.score)));
        for &hit in sorted_hits.dedup_by(|a, b| a.model == b.model) {
            top_lists.by_interaction.try_insert(hit)?;
        }
        for result in results {
            for &hit in &result.by_score {
                top_lists.by_score.try_insert(hit)?;
            }
            for &hit in &result.by_gain {
                top_lists.by_gain.try_insert(hit)?;
            }
            top_lists.add_unscored(result.unscored_count);
        }
        Ok(top_lists.into_result(order))
    };
    iter_orders().map(merge_order).collect()
}

impl RankedEntry for Hit {
    fn variants(&self) -> &[u32] {
        self.snps()
    }
}

impl RankedEntry for InteractionHit {
    fn variants(&self) -> &[u32] {
        self.model.snps()
    }
}

/// One list, shared by all threads.
pub(crate) struct HitList<T> {
    hits: TopList<T>,
    /// The length above which insertion fails, for a list that `top` does not truncate first.
    max_len: usize,
}

impl<T: RankedEntry> HitList<T> {
    fn new(key: fn(&T) -> f64, list_limits: ListLimits, max_len: usize) -> Self {
        let (top, max_len) = match list_limits.top {
            Some(top) if top <= max_len => (top, usize::MAX),
            _ => (usize::MAX, max_len),
        };
        Self {
            hits: TopList::new(key, top, list_limits.threshold.unwrap_or(f64::NEG_INFINITY)),
            max_len,
        }
    }

    #[inline]
    pub fn cutoff(&self) -> f64 {
        self.hits.cutoff()
    }

    pub fn try_insert(&self, hit: T) -> Result<()> {
        let order = hit.variants().len();
        if self.hits.try_insert(hit) > self.max_len {
            return Err(ScanError::TooManyHits { order, max_count: self.max_len }.into());
        }
        Ok(())
    }
}

/// The shared state from which one [`OrderResult`] is built.
pub(crate) struct TopLists {
    pub by_score: HitList<Hit>,
    pub by_gain: HitList<Hit>,
    pub by_interaction: HitList<InteractionHit>,
    /// Whether models are scored under the criterion at all.
    pub is_scored: bool,
    unscored_count: AtomicU64,
}

impl TopLists {
    pub fn new(list_limits: ListLimits, max_len: usize) -> Self {
        Self::with_cutoffs(list_limits, max_len, [f64::NEG_INFINITY; 3])
    }

    /// Keeps the lists of `rankings` only. `cutoffs` are that of the list by score, and that of the
    /// other list.
    pub fn for_rankings(
        list_limits: ListLimits,
        max_len: usize,
        rankings: &Rankings,
        [score_cutoff, other_cutoff]: [f64; 2],
    ) -> Self {
        let is_scored = !matches!(rankings, Rankings::Interaction(_));
        let has_gain = matches!(rankings, Rankings::ScoreAndGain);
        let cutoffs = [
            if is_scored { score_cutoff } else { f64::INFINITY },
            if has_gain { other_cutoff } else { f64::INFINITY },
            other_cutoff,
        ];
        Self { is_scored, ..Self::with_cutoffs(list_limits, max_len, cutoffs) }
    }

    /// Keeps only the models that also reach `cutoffs`, which are `[score, gain, interaction]`.
    fn with_cutoffs(list_limits: ListLimits, max_len: usize, cutoffs: [f64; 3]) -> Self {
        let [score, gain, interaction] = cutoffs.map(|cutoff| ListLimits {
            threshold: Some(
                list_limits.threshold.map_or(cutoff, |threshold| threshold.max(cutoff)),
            ),
            ..list_limits
        });
        Self {
            by_score: HitList::new(|hit: &Hit| hit.score, score, max_len),
            by_gain: HitList::new(|hit: &Hit| hit.gain, gain, max_len),
            by_interaction: HitList::new(|hit: &InteractionHit| hit.score, interaction, max_len),
            is_scored: true,
            unscored_count: AtomicU64::new(0),
        }
    }

    /// Keeps the best model by score, if it reaches `cutoff`, and none by gain.
    pub fn for_best_score(cutoff: f64) -> Self {
        let list_limits = ListLimits { top: Some(1), threshold: None };
        Self::for_rankings(list_limits, 1, &Rankings::Score, [cutoff, f64::INFINITY])
    }

    pub fn add_unscored(&self, model_count: u64) {
        self.unscored_count.fetch_add(model_count, Relaxed);
    }

    pub fn into_result(self, order: usize) -> OrderResult {
        OrderResult {
            order,
            by_score: self.by_score.hits.into_sorted_vec(),
            by_gain: self.by_gain.hits.into_sorted_vec(),
            by_interaction: self.by_interaction.hits.into_sorted_vec(),
            unscored_count: self.unscored_count.into_inner(),
        }
    }
}
