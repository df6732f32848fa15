//! Types, as exact as the choice of an overload and the range of a number need them.

use std::fmt;
use std::sync::Arc;

use miesc_syntax::ast::{self, Elementary, TypeKind, Visibility};

use super::{ContractId, EnumId, Model, Site, StructId, Symbol, ValueTypeId};
use crate::U256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Address,
    Int(Int),
    /// A number that takes the type of whatever it meets.
    Literal,
    FixedBytes(u8),
    Bytes,
    String,
    Contract(ContractId),
    Struct(StructId),
    Enum(EnumId),
    Value(ValueTypeId),
    Array {
        element: Arc<Type>,
        dynamic: bool,
    },
    Mapping {
        key: Arc<Type>,
        value: Arc<Type>,
    },
    Function {
        external: bool,
        returns: Arc<Type>,
    },
    Tuple(Arc<[Type]>),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    pub signed: bool,
    pub bits: u16,
}

impl Int {
    pub const WORD: Self = Self::unsigned(256);

    pub const fn unsigned(bits: u16) -> Self {
        Self { signed: false, bits }
    }

    pub fn max(self) -> U256 {
        U256::MAX >> (256 - usize::from(self.bits.clamp(8, 256)) + usize::from(self.signed))
    }

    /// Whether every value of `other` is also one of this type.
    pub fn holds(self, other: Self) -> bool {
        (self.signed || !other.signed) && self.max() >= other.max()
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}int{}", if self.signed { "" } else { "u" }, self.bits)
    }
}

impl Type {
    pub const WORD: Self = Self::Int(Int::WORD);

    /// The type of a function's results taken together.
    pub fn tuple(types: &[Type]) -> Self {
        match types {
            [only] => only.clone(),
            _ => Self::Tuple(types.into()),
        }
    }

    pub fn component(&self, index: usize) -> Type {
        match self {
            Self::Tuple(types) => types.get(index).cloned().unwrap_or(Self::Unknown),
            _ if index == 0 => self.clone(),
            _ => Self::Unknown,
        }
    }

    pub fn is_void(&self) -> bool {
        matches!(self, Self::Tuple(types) if types.is_empty())
    }

    pub fn is_reference(&self) -> bool {
        matches!(self, Self::Bytes | Self::String | Self::Struct(_) | Self::Array { .. } | Self::Mapping { .. })
    }

    pub fn is_address(&self) -> bool {
        matches!(self, Self::Address | Self::Contract(_))
    }

    pub fn has_dynamic_length(&self) -> bool {
        matches!(self, Self::Bytes | Self::String | Self::Array { dynamic: true, .. })
    }

    /// What indexing gives.
    pub fn element(&self) -> Type {
        match self {
            Self::Array { element: inner, .. } | Self::Mapping { value: inner, .. } => Type::clone(inner),
            Self::Bytes | Self::FixedBytes(_) => Self::FixedBytes(1),
            _ => Self::Unknown,
        }
    }

    /// Implicit conversion in any compiler version. An unknown type converts both ways.
    pub fn converts_to(&self, target: &Type, model: &Model) -> bool {
        match (self, target) {
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            (Self::Int(from), Self::Int(to)) => to.holds(*from),
            (Self::Literal, Self::Int(_) | Self::FixedBytes(_) | Self::Address) => true,
            (Self::String, Self::Bytes | Self::FixedBytes(_)) | (Self::Contract(_), Self::Address) => true,
            (Self::FixedBytes(from), Self::FixedBytes(to)) => from <= to,
            (Self::Contract(heir), Self::Contract(base)) => model.inherits(*heir, *base),
            (Self::Function { .. }, Self::Function { .. }) => true,
            _ => self == target,
        }
    }

    /// The type of arithmetic on both.
    pub fn common(&self, other: &Type) -> Type {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) if right.holds(*left) => other.clone(),
            (Self::Literal, _) | (Self::Unknown, Self::Int(_)) => other.clone(),
            _ => self.clone(),
        }
    }
}

impl From<Elementary> for Type {
    fn from(elementary: Elementary) -> Self {
        match elementary {
            Elementary::Bool => Self::Bool,
            Elementary::Address { .. } => Self::Address,
            Elementary::Int { signed, bits } => Self::Int(Int { signed, bits }),
            Elementary::FixedBytes(size) => Self::FixedBytes(size),
            Elementary::Bytes => Self::Bytes,
            Elementary::String => Self::String,
            Elementary::FixedPoint { .. } => Self::Unknown,
        }
    }
}

impl Symbol {
    pub fn as_type(self) -> Option<Type> {
        match self {
            Self::Contract(id) => Some(Type::Contract(id)),
            Self::Struct(id) => Some(Type::Struct(id)),
            Self::Enum(id) => Some(Type::Enum(id)),
            Self::ValueType(id) => Some(Type::Value(id)),
            _ => None,
        }
    }
}

impl Model<'_> {
    pub fn resolve_type(&self, site: Site, name: &ast::TypeName) -> Type {
        let inner = |name| Arc::new(self.resolve_type(site, name));
        match &name.kind {
            TypeKind::Elementary(elementary) => (*elementary).into(),
            TypeKind::Named(path) => {
                self.lookup_path(site, path).into_iter().find_map(Symbol::as_type).unwrap_or(Type::Unknown)
            }
            TypeKind::Array { element, length } => Type::Array { element: inner(element), dynamic: length.is_none() },
            TypeKind::Mapping { key, value } => Type::Mapping { key: inner(key), value: inner(value) },
            TypeKind::Function(function) => Type::Function {
                external: function.visibility == Some(Visibility::External),
                returns: Arc::new(Type::tuple(&self.types_of(site, &function.returns))),
            },
            TypeKind::Inferred => Type::Unknown,
        }
    }

    pub(super) fn types_of(&self, site: Site, variables: &[ast::Variable]) -> Vec<Type> {
        variables.iter().map(|variable| self.resolve_type(site, &variable.ty)).collect()
    }

    /// A user-defined value type as the type that it wraps; any other as it is.
    pub fn underlying(&self, ty: &Type) -> Type {
        match ty {
            Type::Value(id) => self.resolve_type(self[*id].site, &self[*id].ast.underlying),
            _ => ty.clone(),
        }
    }

    /// Whether a value of this type has a mapping inside, which `delete` and copying pass over.
    pub fn contains_mapping(&self, ty: &Type) -> bool {
        let mut seen = Vec::new();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            match ty {
                Type::Mapping { .. } => return true,
                Type::Array { element, .. } => pending.push(element),
                Type::Struct(id) if !seen.contains(id) => {
                    seen.push(*id);
                    pending.extend(self[*id].fields.iter().map(|(_, ty)| ty));
                }
                _ => {}
            }
        }
        false
    }
}
