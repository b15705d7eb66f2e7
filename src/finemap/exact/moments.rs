//! The posterior moments of the effects of a prefix's members, summed over all its extensions.
//!
//! Conditional on the later effects, a member's effect is `(whitened_z + noise - shift) / pivot`,
//! where `shift` is the sum of the later effects times their loadings on the member. So only the
//! first two moments of the shifts need to be propagated up the search tree.

use itertools::izip;

use crate::finemap::accumulator::PosteriorAccumulator;
use crate::finemap::likelihood::extensions::Extensions;
use crate::finemap::likelihood::factor::{Factor, StackBasis};
use crate::simd::Doubles;
use crate::stats::linalg::count_triangle_entries;

/// Weighted sums over the configurations that extend one prefix.
#[derive(Clone)]
pub(super) struct ShiftMoments {
    weight: f64,
    /// The shift of each member.
    shifts: Vec<f64>,
    /// The product of each pair of shifts, as a lower triangle in row-major order.
    products: Vec<f64>,
}

impl ShiftMoments {
    pub fn new(prefix_size: usize) -> Self {
        Self {
            weight: 0.0,
            shifts: vec![0.0; prefix_size],
            products: vec![0.0; count_triangle_entries(prefix_size)],
        }
    }

    /// Adds the one-variant extensions of the prefix to these sums and to `accumulator`.
    #[inline(always)]
    pub fn add_extensions<D: Doubles>(
        &mut self,
        factor: &Factor<D, StackBasis>,
        extensions: &Extensions,
        accumulator: &mut PosteriorAccumulator,
        scratch: &mut Vec<D::Vector>,
    ) {
        self.weight += extensions.total_weight;
        let size = self.shifts.len();
        let zero = factor.simd.splat(0.0);
        // With a compile-time size, the sums stay in registers.
        match size {
            1 => self.sum_shifts(1, &mut [zero; 2], factor, extensions, accumulator),
            2 => self.sum_shifts(2, &mut [zero; 5], factor, extensions, accumulator),
            3 => self.sum_shifts(3, &mut [zero; 9], factor, extensions, accumulator),
            4 => self.sum_shifts(4, &mut [zero; 14], factor, extensions, accumulator),
            _ => {
                scratch.clear();
                scratch.resize(size + count_triangle_entries(size), zero);
                self.sum_shifts(size, scratch, factor, extensions, accumulator);
            }
        }
    }

    /// `lane_sums` has a zero vector for each shift and each product.
    #[inline(always)]
    fn sum_shifts<D: Doubles>(
        &mut self,
        size: usize,
        lane_sums: &mut [D::Vector],
        factor: &Factor<D, StackBasis>,
        extensions: &Extensions,
        accumulator: &mut PosteriorAccumulator,
    ) {
        let simd = factor.simd;
        let mut loading_chunks = factor.loading_chunks();
        let (shifts, products) = lane_sums.split_at_mut(size);
        extensions.accumulate_effects(
            factor,
            1.0,
            accumulator,
            #[inline(always)]
            |effect, squared_effect| {
                let loadings = &loading_chunks.next().expect("every vector has a chunk")[..size];
                for a in 0..size {
                    shifts[a] = simd.mul_add(effect, loadings[a], shifts[a]);
                    let row_factor = simd.mul(squared_effect, loadings[a]);
                    for (product, &other_loading) in
                        products[count_triangle_entries(a)..][..=a].iter_mut().zip(loadings)
                    {
                        *product = simd.mul_add(row_factor, other_loading, *product);
                    }
                }
            },
        );
        for (total, &lane_sum) in self.shifts[..size].iter_mut().zip(&*shifts) {
            *total += simd.reduce_sum(lane_sum);
        }
        for (total, &lane_sum) in
            self.products[..count_triangle_entries(size)].iter_mut().zip(&*products)
        {
            *total += simd.reduce_sum(lane_sum);
        }
    }

    /// Adds the sums of the factor's last member to `accumulator` and the shifts of the other
    /// members to `parent`, then resets `self`.
    #[inline(always)]
    pub fn flush_to_parent<D: Doubles>(
        &mut self,
        factor: &Factor<D, StackBasis>,
        parent: &mut Self,
        accumulator: &mut PosteriorAccumulator,
    ) {
        let last_index = self.shifts.len() - 1;
        let member = factor.members()[last_index];
        let whitened_z = member.whitened_z;
        let inverse_pivot = 1.0 / member.pivot;
        let (earlier_rows, last_row) =
            self.products.split_at_mut(count_triangle_entries(last_index));

        let effect = (whitened_z * self.weight - self.shifts[last_index]) * inverse_pivot;
        let sum_of_squares = (whitened_z * whitened_z + 1.0) * self.weight + last_row[last_index];
        let squared_effect = (sum_of_squares - 2.0 * whitened_z * self.shifts[last_index])
            * inverse_pivot
            * inverse_pivot;
        accumulator.inclusion_weights[member.variant] += self.weight;
        accumulator.effect_sums[member.variant] += effect;
        accumulator.squared_effect_sums[member.variant] += squared_effect;

        parent.weight += self.weight;
        // The loop overwrites `shifts` with the member's loadings, and `last_row` with the
        // products of its effect and each shift.
        for a in 0..last_index {
            let loading = factor.loading(a, member.variant);
            last_row[a] = (whitened_z * self.shifts[a] - last_row[a]) * inverse_pivot;
            parent.shifts[a] += self.shifts[a] + loading * effect;
            self.shifts[a] = loading;
            let row = count_triangle_entries(a)..count_triangle_entries(a + 1);
            let cross_term = last_row[a] + loading * squared_effect;
            for (total, product, other_loading, other_cross_term) in izip!(
                &mut parent.products[row.clone()],
                &earlier_rows[row],
                &self.shifts,
                &*last_row
            ) {
                *total += product + loading * other_cross_term + other_loading * cross_term;
            }
        }
        self.weight = 0.0;
        self.shifts.fill(0.0);
        self.products.fill(0.0);
    }
}
