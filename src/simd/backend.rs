//! Run-time selection of a SIMD back end.

use std::str::FromStr;

use super::{Simd, portable::Portable};
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};
use crate::error::ScoreError;
use crate::{Error, Result};

/// A computation that is generic over the back end.
pub trait SimdJob {
    /// The computation's result.
    type Output;

    /// Runs the computation with the back end `simd`.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// A back end that this CPU supports. The default is the fastest.
#[derive(Clone, Copy, Debug)]
pub struct Backend(Token);

#[derive(Clone, Copy, Debug)]
enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    Portable,
}

impl Backend {
    /// Lists the back ends that this CPU supports, fastest first.
    pub fn list_available() -> Vec<Self> {
        let tokens = [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Token::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Token::Avx2),
            Some(Token::Portable),
        ];
        tokens.into_iter().flatten().map(Self).collect()
    }

    /// The name that [`FromStr`] accepts.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            Token::Portable => "portable",
        }
    }

    /// Dispatches `job` to this back end.
    pub fn run<J: SimdJob>(self, job: J) -> J::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => job.run(simd),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => job.run(simd),
            Token::Portable => job.run(Portable),
        }
    }
}

impl Default for Backend {
    fn default() -> Self {
        Self::list_available()[0]
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let backends = Self::list_available();
        let backend = backends.iter().find(|backend| backend.name().eq_ignore_ascii_case(name));
        backend.copied().ok_or_else(|| {
            let valid_names = backends.iter().map(|backend| backend.name()).collect();
            ScoreError::UnavailableBackend { name: name.into(), valid_names }.into()
        })
    }
}
