//! The assertions that forge-std leaves to the EVM.

use alloy_dyn_abi::DynSolValue as V;
use alloy_primitives::{I256, U256, U512};

use super::{Answer, Cheat, DONE, Failure, UNKNOWN, text};

pub(super) fn signatures() -> String {
    let mut all = "assert<True|False>(bool<|,string>)".to_owned();
    for ty in ["bool", "uint256", "int256", "address", "bytes32", "string", "bytes"] {
        all += &format!(" assert<Eq|NotEq>({ty},{ty}<|,string>) assert<Eq|NotEq>({ty}[],{ty}[]<|,string>)");
    }
    for ty in ["uint256", "int256"] {
        all += &format!(
            " assert<Lt|Le|Gt|Ge>({ty},{ty}<|,string>) assert<Eq|NotEq|Lt|Le|Gt|Ge>Decimal({ty},{ty},uint256<|,string>)
            assertApproxEq<Abs|Rel>({ty},{ty},uint256<|,string>)
            assertApproxEq<Abs|Rel>Decimal({ty},{ty},uint256,uint256<|,string>)"
        );
    }
    all
}

pub(super) fn run(_: &mut Cheat, name: &str, args: &[V]) -> Answer {
    let relation = name.trim_start_matches("assert").trim_end_matches("Decimal");
    let (holds, operands) = match (relation, args) {
        ("True" | "False", [V::Bool(value), ..]) => (*value == (relation == "True"), 1),
        ("Eq" | "NotEq", [left, right, ..]) => ((left == right) == (relation == "Eq"), 2),
        ("Lt", [left, right, ..]) => (ordered(left) < ordered(right), 2),
        ("Le", [left, right, ..]) => (ordered(left) <= ordered(right), 2),
        ("Gt", [left, right, ..]) => (ordered(left) > ordered(right), 2),
        ("Ge", [left, right, ..]) => (ordered(left) >= ordered(right), 2),
        ("ApproxEqAbs", [left, right, V::Uint(most, _), ..]) => (ordered(left).abs_diff(ordered(right)) <= *most, 3),
        ("ApproxEqRel", [left, right, V::Uint(most, _), ..]) => (is_near(left, right, *most), 3),
        _ => return Err(UNKNOWN),
    };
    if holds {
        return DONE;
    }
    let shown: Vec<_> = args[..operands].iter().map(text::show).collect();
    let label = args[operands..].last().and_then(V::as_str).map(|label| format!("{label}: "));
    Err(Failure::Error(format!("{}{name}({}) fails", label.unwrap_or_default(), shown.join(", "))))
}

/// A number that keeps the order of, and the distances between, numbers of its type.
fn ordered(value: &V) -> U256 {
    match *value {
        V::Int(number, _) => number.into_raw() ^ I256::MIN.into_raw(),
        _ => value.as_word().unwrap_or_default().into(),
    }
}

/// `most` is a share of `right`, in which 1e18 is all of it.
fn is_near(left: &V, right: &V, most: U256) -> bool {
    let size = right.as_int().map_or_else(|| ordered(right), |(number, _)| number.unsigned_abs());
    let distance = U512::from(ordered(left).abs_diff(ordered(right))) * U512::from(10_u64.pow(18));
    distance.checked_div(U512::from(size)).map_or(distance.is_zero(), |share| share <= U512::from(most))
}
