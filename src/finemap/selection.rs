//! Maps between the variants of the input locus and the subset that is analysed.

use itertools::Itertools;

use super::configuration::WeightedConfiguration;
use super::likelihood::information::Information;
use super::likelihood::model::{Model, compute_default_prior_variance};
use super::prior::Prior;
use super::search::SearchResult;
use super::{
    Configuration, EffectSettings, Estimate, Exclusion, Locus, Noise, Settings, SizePrior,
};
use crate::Result;
use crate::error::FinemapError;
use crate::stats::posterior::CredibleSet;

pub(super) struct Selection<'a> {
    pub locus: &'a Locus<'a>,
    effects: &'a EffectSettings,
    /// One entry for each input variant.
    exclusions: Vec<Option<Exclusion>>,
    /// The input index of each analysed variant, in ascending order.
    pub input_indices: Vec<usize>,
    /// Whether z is adjusted for the variance that it explains.
    pub is_z_adjusted: bool,
    /// As in `Settings`. `None` stands for 1 at every variant.
    pub relative_sample_sizes: Option<&'a [f64]>,
}

impl<'a> Selection<'a> {
    pub fn new(
        locus: &'a Locus,
        effects: &'a EffectSettings,
        exclusions: Vec<Option<Exclusion>>,
    ) -> Self {
        Self {
            locus,
            effects,
            input_indices: exclusions.iter().positions(Option::is_none).collect(),
            exclusions,
            is_z_adjusted: effects.n.is_some(),
            relative_sample_sizes: None,
        }
    }

    /// Excludes one analysed variant. The indices of the later ones decrease by 1.
    pub fn exclude_variant(&mut self, analysed_index: usize, reason: Exclusion) {
        let input_index = self.input_indices.remove(analysed_index);
        self.exclusions[input_index] = Some(reason);
    }

    /// Returns the index of an input variant among the analysed ones; `None` if it is excluded.
    pub fn find_analysed_index(&self, input_index: usize) -> Option<usize> {
        self.input_indices.binary_search(&input_index).ok()
    }

    fn relative_sample_size(&self, input_index: usize) -> f64 {
        self.relative_sample_sizes.map_or(1.0, |sizes| sizes[input_index])
    }

    /// Returns the z of these variants, rescaled to the median sample size of the locus and
    /// adjusted if `is_z_adjusted`.
    pub fn compute_z(&self, input_indices: &[usize]) -> Vec<f64> {
        input_indices
            .iter()
            .map(|&j| self.locus.z[j] / self.relative_sample_size(j).sqrt())
            .map(|z| if self.is_z_adjusted { self.effects.adjust_z(z) } else { z })
            .collect()
    }

    /// Builds the model without a noise correction, and with the default W whatever the settings.
    pub fn build_base_model(&self) -> Result<Model<'a>> {
        if self.input_indices.is_empty() {
            return Err(FinemapError::NoUsableVariants.into());
        }
        // The variance of the difference between the means of two nested samples.
        let excess_variances = self
            .input_indices
            .iter()
            .map(|&j| (self.relative_sample_size(j).recip() - 1.0).abs())
            .collect();
        let z = self.compute_z(&self.input_indices);
        let ld = self.locus.ld.select(&self.input_indices)?;
        Ok(Model { excess_variances, ..Model::without_noise(z, ld, None) })
    }

    /// Builds the model for the search, with the result of the LD check applied.
    pub fn build_model(
        &self,
        noise: Noise,
        information: Option<&'a Information>,
    ) -> Result<Model<'a>> {
        let base_model = self.build_base_model()?;
        let prior_variances = match &self.effects.prior_variances {
            Some(prior_variances) => prior_variances.iter().map(|w| w / noise.inflation).collect(),
            None => {
                let z = base_model.z.iter().map(|z| z / noise.inflation.sqrt()).collect_vec();
                vec![compute_default_prior_variance(&z)]
            }
        };
        let Some(information) = information else {
            return Ok(Model { prior_variances, ..base_model });
        };
        let scores = information.scores.clone();
        let model = Model::without_noise(scores, information.matrix()?, Some(&prior_variances));
        Ok(Model { correlations: base_model.correlations, ..model })
    }

    pub fn build_prior(&self, settings: &Settings) -> Result<Prior> {
        let weights = match &settings.prior_weights {
            Some(weights) => self.input_indices.iter().map(|&j| weights[j]).collect(),
            None => vec![1.0; self.input_indices.len()],
        };
        // Explicit configurations replace the size prior, which then must not cause an error.
        let size_prior = if settings.prior_configurations.is_some() {
            &SizePrior::UpTo(1)
        } else {
            &settings.size_prior
        };
        Prior::new(size_prior, &weights, settings.max_abs_r)
    }

    /// Returns the entries of `prior_configurations` that have a positive prior and no excluded
    /// variant, weighted by their priors.
    pub fn build_explicit_configurations(
        &self,
        settings: &Settings,
    ) -> Result<Option<Vec<WeightedConfiguration>>> {
        let Some(prior_configurations) = &settings.prior_configurations else { return Ok(None) };
        let mut configurations = Vec::new();
        for (input_indices, prior) in prior_configurations {
            let variants = input_indices
                .iter()
                .sorted()
                .dedup()
                .map(|&j| self.find_analysed_index(j).map(|index| index as u32))
                .collect();
            if let Some(variants) = variants
                && *prior > 0.0
            {
                configurations.push(WeightedConfiguration { variants, log_weight: prior.ln() });
            }
        }
        if configurations.is_empty() {
            return Err(FinemapError::AllConfigurationsExcluded.into());
        }
        Ok(Some(configurations))
    }

    /// Returns the estimate or the exclusion of each input variant.
    pub fn build_estimates(
        &self,
        result: &SearchResult,
        noise: Noise,
    ) -> Vec<std::result::Result<Estimate, Exclusion>> {
        let accumulator = &result.posterior.accumulator;
        let sampling = result.posterior.sampling.as_ref();
        let total_weight = accumulator.total_weight();
        let effect_scale = (noise.inflation / self.effects.n.unwrap_or(1.0)).sqrt();
        let mut estimates = (0..self.input_indices.len()).map(|j| {
            let mean = accumulator.effect_sums[j] / total_weight;
            let mean_square = accumulator.squared_effect_sums[j] / total_weight;
            Estimate {
                pip: result.pips[j],
                pip_error: sampling.map_or(0.0, |sampling| sampling.pip_errors[j]),
                effect_mean: mean * effect_scale,
                effect_sd: (mean_square - mean * mean).max(0.0).sqrt() * effect_scale,
            }
        });
        self.exclusions
            .iter()
            .map(|exclusion| match exclusion {
                Some(reason) => Err(*reason),
                None => Ok(estimates.next().expect("every analysed variant has an estimate")),
            })
            .collect()
    }

    /// Returns the top configurations, with input indices.
    pub fn build_configurations(&self, result: &SearchResult) -> Vec<Configuration> {
        let posterior = &result.posterior;
        posterior
            .top_configurations
            .iter()
            .zip(&result.log_bfs)
            .map(|(WeightedConfiguration { variants, log_weight }, &log_bf)| Configuration {
                variants: variants.iter().map(|&j| self.input_indices[j as usize]).collect(),
                log_bf,
                posterior: (log_weight - posterior.log_evidence).exp().min(1.0),
            })
            .collect()
    }

    /// Converts the members of `sets` from analysed indices to input indices.
    pub fn reindex_credible_sets(&self, mut sets: Vec<CredibleSet>) -> Vec<CredibleSet> {
        for variant in sets.iter_mut().flat_map(|set| &mut set.variants) {
            *variant = self.input_indices[*variant];
        }
        sets
    }
}
