//! The values of number literals.

use crate::U256;
use crate::ir::{Expr, ExprKind};
use crate::model::{Int, Type};

/// `None` for a fraction, or a number beyond 256 bits.
pub(super) fn value(digits: &str, unit: Option<&str>) -> Option<U256> {
    let digits = digits.replace('_', "").to_ascii_lowercase();
    let unit = U256::from(unit.map_or(1, multiplier));
    if let Some(hex) = digits.strip_prefix("0x") {
        return U256::from_str_radix(hex, 16).ok()?.checked_mul(unit);
    }
    let (mantissa, exponent) = digits.split_once('e').unwrap_or((&digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i64>().ok()?.checked_sub(fraction.len() as i64)?;
    let scaled = U256::from_str_radix(&format!("{whole}{fraction}"), 10).ok()?.checked_mul(unit)?;
    let power = U256::from(10).checked_pow(U256::from(exponent.unsigned_abs()))?;
    if exponent >= 0 { scaled.checked_mul(power) } else { (scaled % power).is_zero().then(|| scaled / power) }
}

fn multiplier(unit: &str) -> u64 {
    const DAY: u64 = 24 * 60 * 60;
    match unit {
        "gwei" => 10_u64.pow(9),
        "szabo" => 10_u64.pow(12),
        "finney" => 10_u64.pow(15),
        "ether" => 10_u64.pow(18),
        "minutes" => 60,
        "hours" => 60 * 60,
        "days" => DAY,
        "weeks" => 7 * DAY,
        "years" => 365 * DAY,
        _ => 1,
    }
}

/// The type that `var` gives: for a literal the smallest that holds it, so `var i = 0` is a `uint8`.
pub(super) fn inferred_type(value: &Expr, component: usize) -> Type {
    match (value.ty.component(component), &value.kind) {
        (Type::Literal, ExprKind::Const(number)) => Type::Int(Int::unsigned(8 * number.byte_len().max(1) as u16)),
        (Type::Literal, _) => Type::WORD,
        (ty, _) => ty,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_notation() {
        let read = |digits, unit| value(digits, unit).map(|number| number.to::<u128>());
        assert_eq!(read("1_000", None), Some(1000));
        assert_eq!(read("0xFe", None), Some(254));
        assert_eq!(read("2.5e3", None), Some(2500));
        assert_eq!(read(".5", Some("ether")), Some(500_000_000_000_000_000));
        assert_eq!(read("20e-1", Some("minutes")), Some(120));
        assert_eq!(read("0.5", None), None);
        assert_eq!(read("1e999999", None), None);
    }
}
