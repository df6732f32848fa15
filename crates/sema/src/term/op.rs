//! Binary operations, and their values on constants.

use miesc_syntax::ast::BinaryOp;

use crate::U256;

/// `>`, `<=`, `>=` and `!=` are written with `Lt`, `Eq` and [`Term::Not`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Lt,
}

impl Op {
    /// `None` for a comparison.
    pub(crate) fn of(op: BinaryOp) -> Option<Self> {
        Some(match op {
            BinaryOp::Add => Self::Add,
            BinaryOp::Sub => Self::Sub,
            BinaryOp::Mul => Self::Mul,
            BinaryOp::Div => Self::Div,
            BinaryOp::Mod => Self::Mod,
            BinaryOp::Pow => Self::Pow,
            BinaryOp::Shl => Self::Shl,
            BinaryOp::Shr => Self::Shr,
            BinaryOp::BitAnd | BinaryOp::And => Self::BitAnd,
            BinaryOp::BitOr | BinaryOp::Or => Self::BitOr,
            BinaryOp::BitXor => Self::BitXor,
            BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge => return None,
        })
    }

    /// The result on unsigned words, as the EVM computes it. `None` for a division by zero.
    pub(crate) fn apply(self, a: U256, b: U256) -> Option<U256> {
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a.checked_div(b)?,
            Self::Mod => a.checked_rem(b)?,
            Self::Pow => a.wrapping_pow(b),
            Self::Shl => a.wrapping_shl(b.saturating_to()),
            Self::Shr => a.wrapping_shr(b.saturating_to()),
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::And => U256::from(!a.is_zero() && !b.is_zero()),
            Self::Or => U256::from(!a.is_zero() || !b.is_zero()),
            Self::Eq => U256::from(a == b),
            Self::Lt => U256::from(a < b),
        })
    }
}
