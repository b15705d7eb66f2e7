//! The errors of `scores` and `simd`.

/// A failure to select a criterion or a SIMD back end.
#[derive(Debug, thiserror::Error)]
pub enum ScoreError {
    /// The criterion's name ends in a value of α, and `alpha` is neither that nor the default.
    #[error("the score '{name}' specifies its own alpha, which conflicts with alpha = {alpha}")]
    ConflictingAlpha {
        /// The criterion's name, with its suffix.
        name: String,
        /// The separate `alpha` argument.
        alpha: f64,
    },
    /// No criterion has this name.
    #[error("unknown score '{name}'; choose from {}", valid_names.join(", "))]
    UnknownCriterion {
        /// The requested name.
        name: String,
        /// The names of all criteria.
        valid_names: Vec<&'static str>,
    },
    /// The prior's equivalent sample size is out of range or NaN.
    #[error("alpha must be from {min_alpha} to {max_alpha}, not {alpha}")]
    InvalidAlpha {
        /// The requested value.
        alpha: f64,
        /// The lowest valid value.
        min_alpha: f64,
        /// The highest valid value.
        max_alpha: f64,
    },
    /// No back end that this CPU supports has this name.
    #[error("this CPU has no back end '{name}'; choose from {}", valid_names.join(", "))]
    UnavailableBackend {
        /// The requested name.
        name: String,
        /// The names of the supported back ends.
        valid_names: Vec<&'static str>,
    },
}
