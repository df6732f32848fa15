//! Types as they are written.

use super::{Expr, Mutability, Path, Variable, Visibility};
use crate::Span;

#[derive(Debug)]
pub struct TypeName {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Elementary(Elementary),
    Named(Path),
    Array {
        element: Box<TypeName>,
        length: Option<Box<Expr>>,
    },
    Mapping {
        key: Box<TypeName>,
        value: Box<TypeName>,
    },
    Function(Box<FunctionType>),
    /// 0.4's `var`, also given to each name of `var (a, b) = ...`.
    Inferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Elementary {
    Bool,
    Address {
        payable: bool,
    },
    Int {
        signed: bool,
        bits: u16,
    },
    /// `bytes1` to `bytes32`, and `byte`.
    FixedBytes(u8),
    Bytes,
    String,
    FixedPoint {
        signed: bool,
        bits: u16,
        decimals: u8,
    },
}

#[derive(Debug)]
pub struct FunctionType {
    pub params: Vec<Variable>,
    pub returns: Vec<Variable>,
    pub visibility: Option<Visibility>,
    pub mutability: Mutability,
}

impl Elementary {
    /// The type that a word such as `uint`, `bytes4` or `fixed128x18` names.
    pub fn from_name(name: &str) -> Option<Self> {
        let (signed, rest) = name.strip_prefix('u').map_or((true, name), |rest| (false, rest));
        let bits = |digits| size(digits, 256).filter(|bits| bits % 8 == 0);
        if let Some(digits) = rest.strip_prefix("int") {
            return Some(Self::Int { signed, bits: if digits.is_empty() { 256 } else { bits(digits)? } });
        }
        if let Some(sizes) = rest.strip_prefix("fixed") {
            let (width, decimals) = if sizes.is_empty() { ("128", "18") } else { sizes.split_once('x')? };
            let decimals = if decimals == "0" { 0 } else { size(decimals, 80)? as u8 };
            return Some(Self::FixedPoint { signed, bits: bits(width)?, decimals });
        }
        Some(match name {
            "bool" => Self::Bool,
            "address" => Self::Address { payable: false },
            "string" => Self::String,
            "bytes" => Self::Bytes,
            "byte" => Self::FixedBytes(1),
            _ => Self::FixedBytes(size(name.strip_prefix("bytes")?, 32)? as u8),
        })
    }
}

/// A number from 1 to `max` with no leading zero.
fn size(digits: &str, max: u16) -> Option<u16> {
    digits.parse().ok().filter(|&size| size <= max && !digits.starts_with(['0', '+']))
}

/// The canonical name, such as `uint256` for `uint`.
impl std::fmt::Display for Elementary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sign = |signed| if signed { "" } else { "u" };
        match *self {
            Self::Bool => f.write_str("bool"),
            Self::Address { payable } => f.write_str(if payable { "address payable" } else { "address" }),
            Self::Int { signed, bits } => write!(f, "{}int{bits}", sign(signed)),
            Self::FixedBytes(length) => write!(f, "bytes{length}"),
            Self::Bytes => f.write_str("bytes"),
            Self::String => f.write_str("string"),
            Self::FixedPoint { signed, bits, decimals } => write!(f, "{}fixed{bits}x{decimals}", sign(signed)),
        }
    }
}
