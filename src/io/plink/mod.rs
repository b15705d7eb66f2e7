//! PLINK 1 genotype files: binary (.bed) and text (.ped and .tped).

mod bed;
mod ped;

pub use bed::{Bed, encode_bed};
