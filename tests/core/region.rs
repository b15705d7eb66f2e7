//! Tests the parsing of genomic intervals, and membership in regions.

use credloci::io::region::{Interval, Region};
use proptest::prelude::*;

use crate::build_proptest_config;

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn arbitrary_text_parses_to_a_valid_interval_or_an_error(
        text in "(chr|é|X|[0-9]{1,22}|[-:, .])*",
    ) {
        if let Ok(interval) = text.parse::<Interval>() {
            let region = Region::new([interval.clone()]);
            prop_assert!(region.span().contains(&interval.start));
            prop_assert!(region.span().contains(&interval.end));
        }
    }

    #[test]
    fn region_is_the_union_of_its_intervals(
        intervals in prop::collection::vec((1..4u8, 0..40u64, 0..12u64), 0..9),
    ) {
        let region = Region::new(intervals.iter().map(|(chromosome, start, length)| {
            format!("chr{chromosome}:{start}-{}", start + length).parse().unwrap()
        }));
        for (chromosome, position) in itertools::iproduct!(0..5, 0..55) {
            let expected = intervals.iter().any(|&(interval_chromosome, start, length)| {
                interval_chromosome == chromosome && (start..=start + length).contains(&position)
            });
            prop_assert_eq!(region.contains(&chromosome.to_string(), position), expected);
            let variant_id = format!("chr{chromosome}_{position}_A_G");
            prop_assert_eq!(region.contains_variant_id(&variant_id), expected);
        }
    }
}
