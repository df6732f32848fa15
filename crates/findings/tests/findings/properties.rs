use std::collections::BTreeSet;

use miesc_findings::Severity;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::*;

/// Reports with any span at all, even one that starts inside a token or runs past the end.
fn reports() -> impl Strategy<Value = Vec<(&'static str, Observation)>> {
    let p = project(BANK);
    let telling =
        [FIRST_CALL, FIRST_STATEMENT, SECOND_CALL, "function withdraw", "contract Bank"].map(|text| at(&p, text));
    let anywhere = (0..BANK.len() as u32 + 9, 0..99u32)
        .prop_map(move |(start, length)| Loc { span: Span::new(start, start + length), ..telling[0] });
    let loc = prop_oneof![3 => select(telling.to_vec()), 1 => anywhere];
    let report = (
        select(vec!["static", "fuzz", "tool", "lint"]),
        select(vec!["reentrancy", "read-only-reentrancy", "unchecked-call", "style"]),
        (loc.clone(), prop::option::of(loc)),
        (prop::option::of(select(Severity::ALL.to_vec())), 0.0..1f32),
    );
    prop::collection::vec(report, 0..14).prop_map(|reports| {
        let numbered = reports.into_iter().zip(0..).map(|((name, weakness, (loc, related), judgement), number)| {
            let related = related.into_iter().map(|loc| (loc, "note".to_owned())).collect();
            let (severity, confidence) = judgement;
            let plain = Observation::new(weakness, weakness, loc, number.to_string());
            (name, Observation { severity, confidence, related, ..plain })
        });
        numbered.collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_order_of_reports_does_not_matter(
        (reports, shuffled) in reports().prop_flat_map(|reports| (Just(reports.clone()), Just(reports).prop_shuffle()))
    ) {
        let p = &project(BANK);
        prop_assert_eq!(merged(p, &reports), merged(p, &shuffled));
    }

    #[test]
    fn hearing_everything_twice_changes_nothing(reports in reports()) {
        let p = &project(BANK);
        prop_assert_eq!(merged(p, &[reports.clone(), reports.clone()].concat()), merged(p, &reports));
    }

    #[test]
    fn every_report_is_in_exactly_one_finding_and_ids_are_distinct(reports in reports()) {
        let findings = merged(&project(BANK), &reports);
        let mut kept: Vec<usize> = findings.iter().flat_map(|f| &f.reports).map(|r| r.message.parse().unwrap()).collect();
        kept.sort_unstable();
        prop_assert_eq!(kept, (0..reports.len()).collect::<Vec<_>>());
        prop_assert_eq!(findings.iter().map(|f| &f.id).collect::<BTreeSet<_>>().len(), findings.len());
    }
}
