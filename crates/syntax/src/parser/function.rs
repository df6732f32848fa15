//! Functions, modifiers, and their parameters and attributes.

use super::{Parse, Parser};
use crate::TokenKind as T;
use crate::ast::*;

impl Parser<'_> {
    pub(super) fn function(&mut self, kind: FunctionKind) -> Parse<Item> {
        let keyword = self.bump();
        let is_modifier = kind == FunctionKind::Modifier;
        let mut function = Function {
            kind,
            name: (is_modifier || kind == FunctionKind::Function).then(|| self.ident()).transpose()?,
            params: if is_modifier { self.optional_parameters()? } else { self.parameters()? },
            returns: Vec::new(),
            visibility: None,
            mutability: Mutability::NonPayable,
            is_virtual: false,
            overrides: None,
            modifiers: Vec::new(),
            body: None,
            header: keyword,
            span: keyword,
        };
        self.attributes(&mut function)?;
        function.returns = self.returns()?;
        function.header = self.since(keyword.start);
        match self.kind() {
            T::OpenBrace => {
                self.in_modifier = is_modifier;
                function.body = Some(self.block()?);
            }
            T::Semicolon => _ = self.bump(),
            _ => return Err(self.expected("`{` or `;`")),
        }
        function.span = self.since(keyword.start);
        Ok(Item::Function(function))
    }

    fn attributes(&mut self, function: &mut Function) -> Parse<()> {
        loop {
            if let Some(visibility) = self.visibility() {
                function.visibility = Some(visibility);
            } else if let Some(mutability) = self.mutability() {
                function.mutability = mutability;
            } else if self.eat_word("virtual") {
                function.is_virtual = true;
            } else if self.eat_word("override") {
                function.overrides = Some(self.overridden()?);
            } else if self.at(T::Ident) {
                function.modifiers.push(self.invocation()?);
            } else {
                return Ok(());
            }
        }
    }

    pub(super) fn visibility(&mut self) -> Option<Visibility> {
        let visibility = match self.kind() {
            T::Private => Visibility::Private,
            T::Internal => Visibility::Internal,
            T::Public => Visibility::Public,
            T::External => Visibility::External,
            _ => return None,
        };
        self.bump();
        Some(visibility)
    }

    pub(super) fn mutability(&mut self) -> Option<Mutability> {
        let mutability = match self.kind() {
            T::Pure => Mutability::Pure,
            T::View | T::Constant => Mutability::View,
            T::Payable => Mutability::Payable,
            _ => return None,
        };
        self.bump();
        Some(mutability)
    }

    /// The contracts that follow `override`, if any do.
    pub(super) fn overridden(&mut self) -> Parse<Vec<Path>> {
        if self.at(T::OpenParen) { self.in_parens(Self::path) } else { Ok(Vec::new()) }
    }

    pub(super) fn invocation(&mut self) -> Parse<Invocation> {
        let path = self.path()?;
        let args = self.at(T::OpenParen).then(|| self.arguments()).transpose()?;
        Ok(Invocation { span: self.since(path.span.start), path, args })
    }

    pub(super) fn parameters(&mut self) -> Parse<Vec<Variable>> {
        self.in_parens(Self::variable)
    }

    pub(super) fn optional_parameters(&mut self) -> Parse<Vec<Variable>> {
        if self.at(T::OpenParen) { self.parameters() } else { Ok(Vec::new()) }
    }

    pub(super) fn returns(&mut self) -> Parse<Vec<Variable>> {
        Ok(self.after(T::Returns, Self::parameters)?.unwrap_or_default())
    }

    pub(super) fn named_variable(&mut self) -> Parse<Variable> {
        let variable = self.variable()?;
        if variable.name.is_some() { Ok(variable) } else { Err(self.expected("a name")) }
    }

    fn variable(&mut self) -> Parse<Variable> {
        let ty = self.type_name()?;
        let indexed = self.eat(T::Indexed);
        let location = self.data_location();
        let name = self.optional_ident();
        Ok(Variable { span: self.since(ty.span.start), ty, location, indexed, name })
    }

    fn data_location(&mut self) -> Option<DataLocation> {
        let location = match self.kind() {
            T::Storage => DataLocation::Storage,
            T::Memory => DataLocation::Memory,
            T::Ident if self.token_text() == "calldata" && !self.calldata_is_a_name() => DataLocation::Calldata,
            _ => return None,
        };
        self.bump();
        Some(location)
    }

    /// `calldata` became a keyword in 0.5.
    fn calldata_is_a_name(&self) -> bool {
        match self.peek(1) {
            T::Ident => false,
            T::Eq | T::Semicolon => true,
            _ => self.predates(5),
        }
    }
}
