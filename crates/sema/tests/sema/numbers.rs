//! Ratios and bounds.

use miesc_sema::U256;
use miesc_sema::facts::Rounding;
use miesc_sema::term::TermId;
use miesc_sema::trace::Event;

use super::*;

/// Asks about the value that the statements leave in `r`.
fn with_result<T>(statements: &str, query: impl FnOnce(&Facts, &Event, TermId) -> T) -> T {
    let run = format!("function run(uint x, uint y, uint d) external {{ uint r; {statements} out = r; }}");
    with_facts(&[("Main.sol", &format!("{PRAGMA} contract Main {{ uint out; uint kept; {run} }}"))], |facts| {
        let (event, write) = facts.writes().last().unwrap();
        query(facts, event, write.value)
    })
}

fn rounding(statements: &str) -> Option<Rounding> {
    with_result(statements, |facts, _, value| {
        let ratio = facts.ratio(value).filter(|ratio| ratio.is_scaled())?;
        assert_eq!([ratio.factors[0], ratio.factors[1], ratio.divisor].map(|it| facts.show(it)), ["x", "y", "d"]);
        Some(ratio.rounding)
    })
}

fn proved_bits(statements: &str) -> usize {
    with_result(statements, |facts, event, value| facts.proved_bounds(event).max(value).bit_len())
}

#[test]
fn a_ratio_is_known_with_its_rounding_however_it_is_written() {
    for (statements, expected) in [
        ("r = x * y / d;", Rounding::Down),
        ("assembly { r := div(mul(x, y), d) }", Rounding::Down),
        ("r = (x * y + d - 1) / d;", Rounding::Up),
        ("r = (x * y + (d - 1)) / d;", Rounding::Up),
        ("r = x * y == 0 ? 0 : (x * y - 1) / d + 1;", Rounding::Up),
        ("r = x * y / d; if (mulmod(x, y, d) > 0) r += 1;", Rounding::Up),
        ("assembly { r := add(gt(mod(mul(x, y), d), 0), div(mul(x, y), d)) }", Rounding::Up),
        ("r = (x * y + d / 2) / d;", Rounding::Nearest),
    ] {
        assert_eq!(rounding(statements), Some(expected), "{statements}");
    }
}

#[test]
fn what_only_contains_a_division_is_no_ratio() {
    for statements in ["r = x * y / d + 1;", "r = x * y / d + kept;", "r = x > 1e40 ? kept : x * y / d;"] {
        assert_eq!(rounding(statements), None, "{statements}");
    }
}

#[test]
fn shifts_and_masks_bound_a_value_as_comparisons_do() {
    for (check, bits) in [
        ("require(x <= type(uint128).max);", 128),
        ("require(x >> 128 == 0);", 128),
        ("require(x >> 120 < 256);", 128),
        ("require((x | y) >> 128 == 0);", 128),
        ("require(x / 2**128 == 0);", 128),
        ("require(x & type(uint128).max == x);", 128),
        ("require(x & ~uint(type(uint128).max) == 0);", 128),
        ("require(uint128(x) == x);", 128),
        ("assembly { if shr(128, x) { revert(0, 0) } }", 128),
        ("require(x >> 128 != 0);", 256),
        ("require(x << 128 == 0);", 256),
        ("require(x & type(uint128).max == 0);", 256),
        ("require(x >> 128 == 0 || y == 0);", 256),
    ] {
        assert_eq!(proved_bits(&format!("{check} r = x;")), bits, "{check}");
    }
}

#[test]
fn a_stored_amount_is_only_assumed_to_be_moderate() {
    let maxima = with_result("r = kept;", |facts, event, value| {
        (facts.proved_bounds(event).max(value), facts.bounds(event).max(value).bit_len())
    });
    assert_eq!(maxima, (U256::MAX, 112));
}

#[test]
fn a_narrow_operand_does_not_bound_a_wide_result() {
    for (statements, bits) in [
        ("r = d > 0 ? uint64(x) : y;", 256),
        ("r = uint64(x); for (uint i; i < d; i++) r += y;", 256),
        ("unchecked { kept = uint8(x) * uint8(y); } r = uint(uint8(x)) * uint8(y);", 16),
        ("unchecked { r = uint64(x) - y; }", 256),
        ("require(y <= uint64(x)); unchecked { r = uint64(x) - y; }", 64),
        ("r = uint64(x) - y;", 64),
    ] {
        assert_eq!(proved_bits(statements), bits, "{statements}");
    }
}
