//! The phenotype and strata of a scan's samples.

pub(super) mod cohort;
pub(super) mod quantitative;
pub(super) mod sorted_trait;
