//! Converts the core crate's errors to Python exceptions.

use pyo3::prelude::*;

pyo3::import_exception!(credloci.errors, InputError);
pyo3::import_exception!(credloci.errors, TooLargeError);

/// The only conversion from the core crate's errors to Python exceptions.
pub trait OrRaise<T> {
    /// Maps an exceeded size or resource limit to `TooLargeError`, and any other error to
    /// `InputError`.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for credloci::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            if error.is_too_large() {
                TooLargeError::new_err(error.to_string())
            } else {
                InputError::new_err(error.to_string())
            }
        })
    }
}
