//! The product of the SNPs' centred allele counts, in each cell of a table.

use crate::scan::cpu::filter::get_lane_mut;
use crate::scan::cpu::panel::Panel;
use crate::scan::cpu::subtile::Subtile;
use crate::scan::plan::Plan;
use crate::scores::{ProductFactors, count_genotype_rows};
use crate::simd::{CacheLine, LINE_LANES, Simd};

/// Writes the product for each row of the table of `snps`, in which the last SNP varies fastest.
pub(super) fn fill_products(panel: &Panel, snps: &[usize], products: &mut [f64]) {
    products[0] = 1.0;
    for (axis, &snp) in snps.iter().enumerate() {
        for row in (0..count_genotype_rows(axis)).rev() {
            let product = products[row];
            let factors = panel.centred_counts[snp].map(|count| count * product);
            products[3 * row..][..3].copy_from_slice(&factors);
        }
    }
}

/// The factors of the product terms of the current tile and prefix, above order 2.
pub(super) struct TileProducts<'a> {
    panel: &'a Panel,
    plan: &'a Plan,
    /// The first lane of the tile that `lanes` holds.
    tile_start: Option<usize>,
    /// By cache line of lanes, and then by row of the lane SNPs.
    lanes: Vec<CacheLine>,
    conditioning: [f32; 9],
    prefix: [f32; 9],
}

impl<'a> TileProducts<'a> {
    pub fn new(panel: &'a Panel, plan: &'a Plan) -> Self {
        let line_count = plan.lanes_per_tile() / LINE_LANES;
        let lanes =
            vec![CacheLine::default(); line_count * count_genotype_rows(plan.lane_snp_count)];
        Self { panel, plan, tile_start: None, lanes, conditioning: [0.0; 9], prefix: [0.0; 9] }
    }

    pub fn select_tile(&mut self, tile_start: usize, conditioning_snps: &[usize]) {
        self.conditioning = self.compute_factors(conditioning_snps);
        if self.tile_start.replace(tile_start) == Some(tile_start) {
            return;
        }
        let plan = self.plan;
        let row_count = count_genotype_rows(plan.lane_snp_count);
        for lane in 0..plan.count_tile_lanes(tile_start, usize::MAX) {
            let snps = plan.get_lane_snps(tile_start + lane);
            let factors = self.compute_factors(&snps[..plan.lane_snp_count]);
            for (row, factor) in factors[..row_count].iter().enumerate() {
                let lines = &mut self.lanes[lane / LINE_LANES * row_count + row..];
                *get_lane_mut(lines, lane % LINE_LANES) = factor.to_bits();
            }
        }
    }

    pub fn select_prefix(&mut self, prefix: &[usize]) {
        self.prefix = self.compute_factors(prefix);
    }

    #[inline(always)]
    pub fn get_factors<S: Simd>(&self, subtile: &Subtile, vector: usize) -> ProductFactors<'_> {
        let row_count = count_genotype_rows(self.plan.lane_snp_count);
        let first_line = subtile.index * self.plan.lanes_per_subtile() / LINE_LANES;
        let line = first_line + vector / S::PARTS_PER_LINE;
        ProductFactors {
            conditioning: &self.conditioning,
            lanes: &self.lanes[line * row_count..][..row_count],
            line_part: vector % S::PARTS_PER_LINE,
            prefix: &self.prefix,
        }
    }

    /// `snps` has at most two entries.
    fn compute_factors(&self, snps: &[usize]) -> [f32; 9] {
        let mut products = [0.0; 9];
        fill_products(self.panel, snps, &mut products);
        products.map(|product| product as f32)
    }
}
