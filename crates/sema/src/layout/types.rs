//! Types, as exact as their place in storage needs them.

use crate::U256;
use crate::model::{ContractId, EnumId, Site, StructId, Symbol, ValueTypeId};
use miesc_syntax::Loc;
use miesc_syntax::ast::{Elementary, TypeKind, TypeName, Visibility};

use super::{Error, Layouts, Result, WORD};
use crate::constant;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Elementary(Elementary),
    Contract(ContractId),
    Enum(EnumId),
    /// A user-defined value type, and what it wraps.
    Value(ValueTypeId, Elementary),
    Function {
        external: bool,
    },
    Struct(StructId),
    Array {
        element: Box<Ty>,
        length: Option<U256>,
    },
    Mapping {
        key: Box<Ty>,
        value: Box<Ty>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// A value, which can share a slot.
    Bytes(u8),
    Slots(U256),
}

impl Layouts<'_> {
    pub fn resolve(&self, site: Site, name: &TypeName) -> Result<Ty> {
        let model = self.model;
        let inner = |name| self.resolve(site, name).map(Box::new);
        let unknown = || Error::UnknownType(model.text(Loc::new(site.file, name.span)).to_owned());
        Ok(match &name.kind {
            TypeKind::Elementary(elementary) => Ty::Elementary(*elementary),
            TypeKind::Mapping { key, value } => Ty::Mapping { key: inner(key)?, value: inner(value)? },
            TypeKind::Function(function) => {
                Ty::Function { external: function.visibility == Some(Visibility::External) }
            }
            TypeKind::Array { element, length } => {
                let length = length.as_ref().map(|length| self.number(site, length)).transpose()?;
                Ty::Array { element: inner(element)?, length }
            }
            TypeKind::Named(path) => {
                match model.lookup_path(site, path).into_iter().find(|it| it.as_type().is_some()) {
                    Some(Symbol::Contract(id)) => Ty::Contract(id),
                    Some(Symbol::Struct(id)) => Ty::Struct(id),
                    Some(Symbol::Enum(id)) => Ty::Enum(id),
                    Some(Symbol::ValueType(id))
                        if let TypeKind::Elementary(wrapped) = model[id].ast.underlying.kind =>
                    {
                        Ty::Value(id, wrapped)
                    }
                    _ => return Err(unknown()),
                }
            }
            TypeKind::Inferred => return Err(unknown()),
        })
    }

    pub(super) fn number(&self, site: Site, expr: &miesc_syntax::ast::Expr) -> Result<U256> {
        let text = || self.model.text(Loc::new(site.file, expr.span)).to_owned();
        constant::of_expr(self.model, site, expr).ok_or_else(|| Error::UnknownNumber(text()))
    }

    pub fn size(&self, ty: &Ty) -> Result<Size> {
        Ok(match ty {
            Ty::Elementary(elementary) | Ty::Value(_, elementary) => match *elementary {
                Elementary::Bool => Size::Bytes(1),
                Elementary::Address { .. } => Size::Bytes(20),
                Elementary::Int { bits, .. } | Elementary::FixedPoint { bits, .. } => Size::Bytes((bits / 8) as u8),
                Elementary::FixedBytes(bytes) => Size::Bytes(bytes),
                Elementary::Bytes | Elementary::String => Size::Slots(U256::ONE),
            },
            Ty::Contract(_) => Size::Bytes(20),
            // Before 0.8 an enum could have more than 256 members.
            Ty::Enum(id) => Size::Bytes(U256::from(self.model[*id].variants.len().max(2) - 1).byte_len() as u8),
            Ty::Function { external } => Size::Bytes(if *external { 24 } else { 8 }),
            Ty::Mapping { .. } | Ty::Array { length: None, .. } => Size::Slots(U256::ONE),
            Ty::Struct(id) => Size::Slots(self.record(*id)?.slots),
            Ty::Array { element, length: Some(length) } => Size::Slots(match self.size(element)? {
                Size::Bytes(bytes) => length.div_ceil(U256::from(WORD / bytes)),
                Size::Slots(slots) => slots.checked_mul(*length).ok_or(Error::TooLarge)?,
            }),
        })
    }

    /// As it is written, less any qualification.
    pub fn label(&self, ty: &Ty) -> String {
        let model = self.model;
        match ty {
            Ty::Elementary(elementary) => elementary.to_string(),
            Ty::Contract(id) => model[*id].name().to_string(),
            Ty::Enum(id) => model[*id].name.name.to_string(),
            Ty::Value(id, _) => model[*id].ast.name.name.to_string(),
            Ty::Struct(id) => model[*id].ast.name.name.to_string(),
            Ty::Function { external } => format!("function {}", if *external { "external" } else { "internal" }),
            Ty::Array { element, length: Some(length) } => format!("{}[{length}]", self.label(element)),
            Ty::Array { element, length: None } => format!("{}[]", self.label(element)),
            Ty::Mapping { key, value } => format!("mapping({} => {})", self.label(key), self.label(value)),
        }
    }
}
