//! The core of credloci: exhaustive epistasis scans and Bayesian fine-mapping.
//!
//! ```
//! use credloci::scan::{Cohort, Scan, Settings};
//! use credloci::scores::Criterion;
//! use credloci::{Genotypes, JobMonitor};
//!
//! // The cases are the samples in which exactly one of SNPs 0 and 2 is heterozygous.
//! let get_call = |sample: usize, snp: usize| (sample >> snp & 1) as i8;
//! let genotypes = Genotypes::from_fn(400, 4, get_call)?;
//! let is_case: Vec<_> = (0..400).map(|i| Some(get_call(i, 0) != get_call(i, 2))).collect();
//!
//! let cohort = Cohort::new(&is_case, None, Criterion::default())?;
//! let monitor = JobMonitor::default();
//! let scan = Scan::new(&genotypes, &cohort, Settings::new(0..4, [2]), &monitor)?;
//! let results = scan.run(scan.units(), &monitor)?;
//! assert_eq!(results[0].by_score[0].snps(), [0, 2]);
//! # Ok::<(), credloci::Error>(())
//! ```

#![warn(missing_docs)]

pub mod assess;
pub mod error;
pub mod finemap;
pub mod genotypes;
pub mod io;
pub mod ld;
pub mod relatedness;
pub mod runtime;
pub mod scan;
pub mod scores;
pub mod simd;
pub mod simulate;
pub mod stats;
pub mod study;

pub use error::{Error, Result};
pub use genotypes::Genotypes;
pub use runtime::JobMonitor;
