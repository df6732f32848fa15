//! Declarations other than functions.

use super::recovery::Sequence;
use super::{Parse, Parser};
use crate::ast::*;
use crate::{TokenKind as T, VersionRange};

impl Parser<'_> {
    pub(super) fn source_unit(&mut self) -> SourceUnit {
        let mut items = Vec::new();
        while !self.at(T::End) {
            let first = self.cursor;
            match self.file_item() {
                Ok(item) => items.push(item),
                Err(failure) => self.recover(failure, first, Sequence::Members),
            }
        }
        SourceUnit { items }
    }

    fn file_item(&mut self) -> Parse<Item> {
        match self.kind() {
            T::Pragma => self.pragma().map(Item::Pragma),
            T::Import => self.import().map(Item::Import),
            T::Abstract | T::Contract | T::Interface | T::Library => self.contract().map(Item::Contract),
            _ => self.member(),
        }
    }

    fn member(&mut self) -> Parse<Item> {
        match (self.kind(), self.token_text(), self.peek(1)) {
            (T::Using, ..) => self.using().map(Item::Using),
            (T::Struct, ..) => self.structure().map(Item::Struct),
            (T::Enum, ..) => self.enumeration().map(Item::Enum),
            (T::Type, ..) => self.value_type().map(Item::ValueType),
            (T::Event, ..) => self.signal().map(Item::Event),
            (_, "error", T::Ident) if self.peek(2) == T::OpenParen => self.signal().map(Item::Error),
            (T::Function, _, T::OpenParen) if self.at_function_variable() => self.state_variable().map(Item::Variable),
            (T::Function, _, T::OpenParen) | (_, "fallback", T::OpenParen) => self.function(FunctionKind::Fallback),
            (T::Function, ..) => self.function(FunctionKind::Function),
            (T::Modifier, ..) => self.function(FunctionKind::Modifier),
            (_, "constructor", T::OpenParen) => self.function(FunctionKind::Constructor),
            (_, "receive", T::OpenParen) => self.function(FunctionKind::Receive),
            (T::Ident | T::Mapping | T::Var, ..) => self.state_variable().map(Item::Variable),
            _ => Err(self.expected("a declaration")),
        }
    }

    fn pragma(&mut self) -> Parse<Pragma> {
        let start = self.bump().start;
        let name = self.ident()?;
        let mut value = String::new();
        while !matches!(self.kind(), T::Semicolon | T::End) && !self.at_declaration() {
            if !value.is_empty() && self.end() < self.start() {
                value.push(' ');
            }
            value.push_str(self.token_text());
            self.bump();
        }
        self.semicolon()?;
        if name.name == "solidity"
            && let Ok(range) = VersionRange::parse(&value)
        {
            self.note_versions(&range);
        }
        Ok(Pragma { name, value, span: self.since(start) })
    }

    fn import(&mut self) -> Parse<Import> {
        let start = self.bump().start;
        let leading_names = match self.kind() {
            T::OpenBrace => Some(ImportNames::Symbols(self.in_braces(|p| Ok((p.ident()?, p.alias()?)))?)),
            T::Star => {
                self.bump();
                self.expect(T::As)?;
                Some(ImportNames::Module(self.ident()?))
            }
            _ => None,
        };
        if leading_names.is_some() && !self.eat_word("from") {
            return Err(self.expected("`from`"));
        }
        let path_span = self.token().span;
        let path = String::from_utf8_lossy(&self.string()?).into_owned();
        let names = match leading_names {
            Some(names) => names,
            None => self.alias()?.map_or(ImportNames::All, ImportNames::Module),
        };
        self.semicolon()?;
        Ok(Import { path, path_span, names, span: self.since(start) })
    }

    fn alias(&mut self) -> Parse<Option<Ident>> {
        self.after(T::As, Self::ident)
    }

    fn using(&mut self) -> Parse<Using> {
        let start = self.bump().start;
        let attached = match self.kind() {
            T::OpenBrace => self.in_braces(|p| Ok((p.path()?, p.after(T::As, Self::operator_name)?)))?,
            _ => vec![(self.path()?, None)],
        };
        self.expect(T::For)?;
        let target = if self.eat(T::Star) { None } else { Some(self.type_name()?) };
        let global = self.eat_word("global");
        self.semicolon()?;
        Ok(Using { attached, target, global, span: self.since(start) })
    }

    fn operator_name(&mut self) -> Parse<Name> {
        let is_operator = self.at(T::Tilde) || super::expr::binary_operator(self.kind()).is_some();
        if is_operator { Ok(self.bump_ident().name) } else { Err(self.expected("an operator")) }
    }

    fn contract(&mut self) -> Parse<Contract> {
        let start = self.start();
        let kind = match self.kind() {
            T::Abstract => ContractKind::Abstract,
            T::Interface => ContractKind::Interface,
            T::Library => ContractKind::Library,
            _ => ContractKind::Contract,
        };
        self.bump();
        if kind == ContractKind::Abstract {
            self.expect(T::Contract)?;
        }
        let name = self.ident()?;
        let mut contract =
            Contract { kind, name, bases: Vec::new(), layout: None, items: Vec::new(), span: self.since(start) };
        // A slip in the header must not cost all the members.
        if let Err(failure) = self.contract_header(&mut contract) {
            self.report(failure);
            self.skip_header();
            self.open_list_braces = 0;
        }
        contract.items = self.braced(Sequence::Members, Self::member, |_| None)?;
        contract.span = self.since(start);
        Ok(contract)
    }

    fn contract_header(&mut self, contract: &mut Contract) -> Parse<()> {
        while !self.at(T::OpenBrace) {
            if self.eat(T::Is) || (!contract.bases.is_empty() && self.eat(T::Comma)) {
                contract.bases.push(self.invocation()?);
            } else if self.eat_word("layout") && self.eat_word("at") {
                contract.layout = Some(self.expr()?);
            } else {
                return Err(self.expected("`{`"));
            }
        }
        Ok(())
    }

    fn structure(&mut self) -> Parse<Record> {
        let start = self.bump().start;
        let name = self.ident()?;
        let field = |p: &mut Self| {
            let field = p.named_variable()?;
            p.semicolon().map(|()| field)
        };
        let fields = self.braced(Sequence::Statements, field, |_| None)?;
        Ok(Record { name, fields, anonymous: false, span: self.since(start) })
    }

    /// An event or an error.
    fn signal(&mut self) -> Parse<Record> {
        let start = self.bump().start;
        let name = self.ident()?;
        let fields = self.optional_parameters()?;
        let anonymous = self.eat(T::Anonymous);
        self.semicolon()?;
        Ok(Record { name, fields, anonymous, span: self.since(start) })
    }

    fn enumeration(&mut self) -> Parse<Enum> {
        let start = self.bump().start;
        Ok(Enum { name: self.ident()?, variants: self.in_braces(Self::ident)?, span: self.since(start) })
    }

    fn value_type(&mut self) -> Parse<ValueType> {
        let start = self.bump().start;
        let name = self.ident()?;
        self.expect(T::Is)?;
        let underlying = self.type_name()?;
        self.semicolon()?;
        Ok(ValueType { name, underlying, span: self.since(start) })
    }

    /// Tells `function () external hook;` from the unnamed fallback function, which starts alike.
    fn at_function_variable(&mut self) -> bool {
        let before = (self.cursor, self.open_list_braces);
        let is_variable = self.state_variable_head().is_ok() && matches!(self.kind(), T::Semicolon | T::Eq);
        (self.cursor, self.open_list_braces) = before;
        is_variable
    }

    fn state_variable(&mut self) -> Parse<StateVariable> {
        let head = self.state_variable_head()?;
        let value = self.after(T::Eq, Self::expr)?;
        self.semicolon()?;
        Ok(StateVariable { value, span: self.since(head.span.start), ..head })
    }

    fn state_variable_head(&mut self) -> Parse<StateVariable> {
        let ty = self.type_name()?;
        let (mut visibility, mut storage, mut overrides) = (None, Storage::Persistent, None);
        // Words such as `immutable` were free to use as names before they got a meaning.
        while !matches!(self.peek(1), T::Semicolon | T::Eq) {
            if let Some(written) = self.visibility() {
                visibility = Some(written);
            } else if self.eat(T::Constant) {
                storage = Storage::Constant;
            } else if self.eat_word("immutable") {
                storage = Storage::Immutable;
            } else if self.eat_word("transient") {
                storage = Storage::Transient;
            } else if self.eat_word("override") {
                overrides = Some(self.overridden()?);
            } else {
                break;
            }
        }
        let name = self.ident()?;
        Ok(StateVariable { span: ty.span.to(name.span), ty, name, visibility, storage, overrides, value: None })
    }
}
