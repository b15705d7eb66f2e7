//! The crate's error types: an enum for each area, with a variant for each failure.

mod analysis;
mod finemap;
mod input;
mod scan;
mod scores;

pub use analysis::AnalysisError;
pub use finemap::{FinemapError, MismatchCause, MismatchSymptom};
pub use input::InputError;
pub use scan::{ScanError, SplitKind, Workload};
pub use scores::ScoreError;

/// The result of a fallible operation of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Any failure. Its message is written for the user who ran the analysis.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A failure in `assess`, `simulate` or `study`.
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
    /// A failure in `finemap` or `ld`.
    #[error(transparent)]
    Finemap(#[from] FinemapError),
    /// A failure in `io`, `genotypes`, `stats` or `runtime`.
    #[error(transparent)]
    Input(#[from] InputError),
    /// A failure in `scan`.
    #[error(transparent)]
    Scan(#[from] ScanError),
    /// A failure in `scores` or `simd`.
    #[error(transparent)]
    Score(#[from] ScoreError),
    /// A Cholesky factorisation failed. Fine-mapping first retries with a larger ridge.
    #[error(
        "the LD matrix is not a correlation matrix: it is further from positive semidefinite than \
         rounding explains; compute all of it from the same samples, with no window or threshold"
    )]
    Indefinite,
    /// The job was cancelled through its [`JobMonitor`](crate::JobMonitor).
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// Whether the job exceeds a size or resource limit, as opposed to having invalid input.
    pub fn is_too_large(&self) -> bool {
        match self {
            Self::Analysis(error) => error.is_too_large(),
            Self::Finemap(error) => error.is_too_large(),
            Self::Input(error) => error.is_too_large(),
            Self::Scan(error) => error.is_too_large(),
            Self::Score(_) | Self::Indefinite | Self::Cancelled => false,
        }
    }
}
