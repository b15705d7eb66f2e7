//! Dense linear algebra.

mod cholesky;
mod gram;
mod orthonormal;

pub(crate) use cholesky::{Cholesky, count_triangle_entries, dot};
pub(crate) use gram::Gram;
pub(crate) use orthonormal::orthonormalise;
