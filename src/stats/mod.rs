//! Statistical and numerical routines that are independent of genotypes.

pub mod chi_squared;
pub(crate) mod combinatorics;
pub(crate) mod linalg;
pub mod normal;
pub mod posterior;
