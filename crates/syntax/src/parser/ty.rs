//! Type names.

use super::{MAX_NESTING, Parse, Parser};
use crate::TokenKind as T;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn type_name(&mut self) -> Parse<TypeName> {
        self.nested(|p| p.chain(Self::array_type))
    }

    fn array_type(&mut self) -> Parse<TypeName> {
        let start = self.start();
        let mut ty = TypeName { kind: self.base_type()?, span: self.since(start) };
        while self.eat(T::OpenBracket) {
            let length = self.unless_at(T::CloseBracket, Self::boxed_expr)?;
            self.expect(T::CloseBracket)?;
            self.link()?;
            ty = TypeName { kind: TypeKind::Array { element: Box::new(ty), length }, span: self.since(start) };
        }
        Ok(ty)
    }

    fn base_type(&mut self) -> Parse<TypeKind> {
        match self.kind() {
            T::Ident => match self.elementary() {
                Some(elementary) => Ok(TypeKind::Elementary(elementary)),
                None => self.path().map(TypeKind::Named),
            },
            T::Mapping => self.mapping_type(),
            T::Function => self.function_type(),
            T::Var => self.expect(T::Var).map(|_| TypeKind::Inferred),
            _ => Err(self.expected("a type")),
        }
    }

    pub(super) fn elementary(&mut self) -> Option<Elementary> {
        let elementary = Elementary::from_name(self.token_text())?;
        self.bump();
        Some(match elementary {
            Elementary::Address { .. } => Elementary::Address { payable: self.eat(T::Payable) },
            other => other,
        })
    }

    fn mapping_type(&mut self) -> Parse<TypeKind> {
        self.bump();
        self.expect(T::OpenParen)?;
        let key = self.mapping_side(T::FatArrow)?;
        let value = self.mapping_side(T::CloseParen)?;
        Ok(TypeKind::Mapping { key, value })
    }

    fn mapping_side(&mut self, end: T) -> Parse<Box<TypeName>> {
        let ty = self.type_name()?;
        // A name here is only documentation.
        self.eat(T::Ident);
        self.expect(end)?;
        Ok(Box::new(ty))
    }

    fn function_type(&mut self) -> Parse<TypeKind> {
        self.bump();
        let params = self.parameters()?;
        let (mut visibility, mut mutability) = (None, None);
        // A second visibility belongs to the variable that has this type, and since 0.5 so does `constant`.
        loop {
            if visibility.is_none() && matches!(self.kind(), T::Internal | T::External) {
                visibility = self.visibility();
            } else if mutability.is_none()
                && (self.predates(5) || !self.at(T::Constant) || self.peek(1) == T::Returns)
                && let Some(written) = self.mutability()
            {
                mutability = Some(written);
            } else {
                break;
            }
        }
        let mutability = mutability.unwrap_or(Mutability::NonPayable);
        Ok(TypeKind::Function(Box::new(FunctionType { params, returns: self.returns()?, visibility, mutability })))
    }

    /// Whether a variable is declared so many tokens ahead. `a.b[c] d` declares one, while `a.b[c] = d` does not.
    pub(super) fn declares_variable(&self, mut ahead: usize) -> bool {
        match self.peek(ahead) {
            T::Mapping | T::Function | T::Var => return true,
            T::Ident => ahead += 1,
            _ => return false,
        }
        while self.peek(ahead) == T::Dot {
            ahead += 2;
        }
        let mut brackets = 0;
        loop {
            match (self.peek(ahead), brackets) {
                (T::OpenBracket, ..MAX_NESTING) => brackets += 1,
                (next, 0) => return matches!(next, T::Ident | T::Memory | T::Storage | T::Payable),
                (T::CloseBracket, _) => brackets -= 1,
                (T::OpenBracket | T::Semicolon | T::OpenBrace | T::CloseBrace | T::End, _) => return false,
                _ => {}
            }
            ahead += 1;
        }
    }
}
