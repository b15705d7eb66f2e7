//! Tests the numerical routines of `credloci::stats`.

use credloci::stats::normal::convert_log_p_to_z;
use credloci::stats::posterior::log_sum_exp;
use proptest::prelude::*;

use crate::build_proptest_config;

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn log_p_to_z_inverts_the_normal_tail_probability(z in 0.0..37.0f64) {
        let log_p = libm::erfc(z / 2f64.sqrt()).ln();
        prop_assert!((convert_log_p_to_z(log_p) - z).abs() < 1e-9);
    }
}

#[test]
fn log_sum_exp_does_not_overflow() {
    let terms = [f64::NEG_INFINITY, 2e4, 2e4 + 3f64.ln(), -2e4];
    assert!((log_sum_exp(terms) - 2e4 - 4f64.ln()).abs() < 1e-10);
    assert_eq!(log_sum_exp([]), f64::NEG_INFINITY);
}
