//! The weights of record linkage, from pairs that the labels show to be one bug or two.

use std::collections::BTreeMap;

use miesc_findings::Comparison;

/// Added to each count, so that an outcome never seen in one class has a finite weight.
const SMOOTHING: f64 = 0.5;

/// Each weight is the base-2 logarithm of how much likelier an outcome is for one bug than for two.
pub(crate) fn print_fit(pairs: &[(Comparison, bool)]) {
    let mut counts: BTreeMap<String, [f64; 2]> = BTreeMap::new();
    let mut totals = [0.0; 2];
    for (Comparison { place, same_weakness, .. }, is_one_bug) in pairs {
        let class = usize::from(*is_one_bug);
        totals[class] += 1.0;
        for outcome in [format!("place {place:?}"), format!("same weakness {same_weakness}")] {
            counts.entry(outcome).or_default()[class] += 1.0;
        }
    }
    let prior = f64::log2(totals[1] / totals[0]);
    println!("{} pairs are one bug and {} are two; one is the likelier above {:.1}", totals[1], totals[0], -prior);
    for (outcome, [two, one]) in counts {
        println!("{outcome}\t{one}\t{two}\t{:.1}", ((one + SMOOTHING) / (two + SMOOTHING)).log2() - prior);
    }
}
