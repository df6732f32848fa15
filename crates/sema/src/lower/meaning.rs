//! Names and member accesses, which may stand for a type, a namespace or something to call as well as for a value.

use miesc_syntax::{FileId, Loc, ast};

use super::*;
use crate::model::FunctionId;

pub(super) enum Meaning {
    Value(Expr),
    Type(Type),
    /// `type(T)`
    TypeInfo(Type),
    Module(FileId),
    Super,
    /// Overloads, and how the chosen one is dispatched.
    Functions(Vec<FunctionId>, fn(FunctionId) -> Callee),
    /// `receiver.name` or `new T`, resolved once the arguments are known.
    Method(Box<Method>),
    /// `method.value` or `method.gas`, as written before 0.7.
    Option(Box<Method>, Name),
    /// A built-in name, such as `msg` or `abi.encode`.
    Global(Name),
    Event,
    Error,
    Unknown,
}

pub(super) struct Method {
    pub(super) receiver: Receiver,
    pub(super) value: Option<Expr>,
    pub(super) gas: Option<Expr>,
}

pub(super) enum Receiver {
    Member(Expr, Name),
    New(Type),
    /// An external function value.
    Function(Expr),
}

impl Method {
    fn on(receiver: Receiver) -> Meaning {
        Meaning::Method(Box::new(Self { receiver, value: None, gas: None }))
    }

    pub(super) fn set(&mut self, option: &str, value: Option<Expr>) {
        match option {
            "value" => self.value = value,
            "gas" => self.gas = value,
            _ => {}
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn meaning(&mut self, expr: &ast::Expr) -> Meaning {
        match &expr.kind {
            ast::ExprKind::Ident(name) => self.name(name, expr.span),
            ast::ExprKind::Elementary(elementary) => Meaning::Type((*elementary).into()),
            ast::ExprKind::TypeOf(ty) => Meaning::TypeInfo(self.model.resolve_type(self.site, ty)),
            ast::ExprKind::New(ty) => Method::on(Receiver::New(self.model.resolve_type(self.site, ty))),
            ast::ExprKind::Member { base, member } => {
                let base = self.meaning(base);
                self.member(base, &member.name, expr.span)
            }
            ast::ExprKind::Index { base, index } => match (self.meaning(base), index) {
                (Meaning::Type(element), _) => {
                    Meaning::Type(Type::Array { element: element.into(), dynamic: index.is_none() })
                }
                (meaning, Some(index)) => {
                    let base = self.value_of(meaning, base.span);
                    let ty = base.ty.element();
                    Meaning::Value(typed(ExprKind::Index(Box::new(base), Box::new(self.expr(index))), ty, expr.span))
                }
                (_, None) => Meaning::Unknown,
            },
            ast::ExprKind::CallOptions { callee, options } => {
                let mut meaning = match self.meaning(callee) {
                    Meaning::Value(function) => Method::on(Receiver::Function(function)),
                    meaning => meaning,
                };
                if let Meaning::Method(method) = &mut meaning {
                    options.iter().for_each(|(name, value)| method.set(&name.name, Some(self.expr(value))));
                }
                meaning
            }
            ast::ExprKind::Call { callee, args } => self.call(callee, args, expr.span),
            ast::ExprKind::Tuple(parts) => match parts.as_slice() {
                [Some(only)] => self.meaning(only),
                _ => Meaning::Value(self.expr(expr)),
            },
            _ => Meaning::Value(self.expr(expr)),
        }
    }

    pub(super) fn name(&mut self, name: &Name, span: Span) -> Meaning {
        if let Some(local) = self.local(name) {
            return Meaning::Value(typed(ExprKind::Local(local), self.body[local].ty.clone(), span));
        }
        let symbols = self.model.lookup(self.site, name);
        if !symbols.is_empty() {
            return self.symbols(&symbols, Callee::Virtual, span);
        }
        match name.as_str() {
            "super" => Meaning::Super,
            "this" => {
                let ty = self.site.contract.map_or(Type::Address, Type::Contract);
                Meaning::Value(typed(ExprKind::Env(Env::This), ty, span))
            }
            _ if globals::is_global(name) => globals::global(name.clone(), span),
            _ => {
                self.unknown_name(name, span);
                Meaning::Unknown
            }
        }
    }

    fn symbols(&self, symbols: &[Symbol], dispatch: fn(FunctionId) -> Callee, span: Span) -> Meaning {
        match symbols.first() {
            Some(&Symbol::Variable(id)) => Meaning::Value(typed(ExprKind::State(id), self.model[id].ty.clone(), span)),
            Some(Symbol::Function(_)) => {
                Meaning::Functions(symbols.iter().filter_map(Symbol::function).collect(), dispatch)
            }
            Some(&Symbol::Module(file)) => Meaning::Module(file),
            Some(Symbol::Event) => Meaning::Event,
            Some(Symbol::Error) => Meaning::Error,
            other => other.and_then(|symbol| symbol.as_type()).map_or(Meaning::Unknown, Meaning::Type),
        }
    }

    fn member(&mut self, base: Meaning, name: &Name, span: Span) -> Meaning {
        let model = self.model;
        match base {
            Meaning::Value(function @ Expr { ty: Type::Function { .. }, .. }) if matches!(&**name, "value" | "gas") => {
                self.member(Method::on(Receiver::Function(function)), name, span)
            }
            Meaning::Value(base) => self.member_of_value(base, name, span),
            Meaning::Module(file) => self.symbols(&model.top_level(file, name), Callee::Static, span),
            Meaning::Type(Type::Contract(id)) => self.symbols(&model.members(id, name), Callee::Static, span),
            Meaning::Type(Type::Enum(id)) => match model[id].variants.iter().position(|it| it.name == *name) {
                Some(index) => Meaning::Value(typed(ExprKind::Const(U256::from(index)), Type::Enum(id), span)),
                None => Meaning::Unknown,
            },
            Meaning::Type(ty @ Type::Value(_)) => {
                Meaning::Type(if name == "wrap" { ty } else { model.underlying(&ty) })
            }
            Meaning::Type(Type::Bytes | Type::String) => Meaning::Global(Name::new_static("concat")),
            Meaning::TypeInfo(ty) => Meaning::Value(self.type_info(ty, name, span)),
            Meaning::Super => {
                let own = |symbol: &Symbol| symbol.function().is_some_and(|id| model[id].site == self.site);
                let mut inherited = self.site.contract.map(|id| model.members(id, name)).unwrap_or_default();
                inherited.retain(|symbol| !own(symbol));
                self.symbols(&inherited, Callee::Super, span)
            }
            Meaning::Global(outer) => globals::global(format!("{outer}.{name}").into(), span),
            Meaning::Functions(functions, _) if name == "selector" => selector(model[functions[0]].name().into(), span),
            Meaning::Error | Meaning::Event => selector(Name::default(), span),
            Meaning::Method(method) if self.takes_option(&method, name) => Meaning::Option(method, name.clone()),
            Meaning::Method(method) => match method.receiver {
                Receiver::Member(_, function) if name == "selector" => selector(function, span),
                _ => {
                    let base = self.value_of(Meaning::Method(method), span);
                    self.member_of_value(base, name, span)
                }
            },
            _ => Meaning::Unknown,
        }
    }

    fn takes_option(&self, method: &Method, name: &str) -> bool {
        let on_contract = match &method.receiver {
            Receiver::Member(receiver, function) => receiver.ty != Type::Unknown || function == "call",
            Receiver::New(_) | Receiver::Function(_) => true,
        };
        on_contract && matches!(name, "value" | "gas")
    }

    fn member_of_value(&mut self, base: Expr, name: &Name, span: Span) -> Meaning {
        let field = match base.ty {
            Type::Struct(id) => self.model[id].fields.iter().find(|(field, _)| field == name),
            _ => None,
        };
        match field {
            Some((_, ty)) => Meaning::Value(typed(ExprKind::Field(Box::new(base), name.clone()), ty.clone(), span)),
            None => Method::on(Receiver::Member(base, name.clone())),
        }
    }

    pub(super) fn value_of(&mut self, meaning: Meaning, span: Span) -> Expr {
        match meaning {
            Meaning::Value(value) => value,
            Meaning::Functions(functions, dispatch) => {
                let returns = Type::tuple(&self.model[functions[0]].returns).into();
                typed(ExprKind::Function(dispatch(functions[0])), Type::Function { external: false, returns }, span)
            }
            Meaning::Method(method) => match method.receiver {
                Receiver::Member(base, name) => match self.type_of_member(&base.ty, &name) {
                    Some(ty) => external_function(base, name, ty, span),
                    None => property(base, name, span),
                },
                Receiver::Function(function) => function,
                Receiver::New(_) => unknown(Vec::new(), span),
            },
            // A type is a value among the arguments of `abi.decode`.
            Meaning::Type(ty) => typed(ExprKind::Const(U256::ZERO), ty, span),
            _ => unknown(Vec::new(), span),
        }
    }

    /// Of a contract's function or getter, as a value.
    fn type_of_member(&self, receiver: &Type, name: &str) -> Option<Type> {
        let &Type::Contract(contract) = receiver else { return None };
        let returns = match *self.model.members(contract, name).first()? {
            Symbol::Function(id) if self.model[id].is_entry() => Type::tuple(&self.model[id].returns),
            Symbol::Variable(id) if self.model[id].is_public() => Type::Unknown,
            _ => return None,
        };
        Some(Type::Function { external: true, returns: returns.into() })
    }

    fn type_info(&self, ty: Type, member: &str, span: Span) -> Expr {
        let kind = match (&ty, member) {
            (Type::Int(int), "max") => ExprKind::Const(int.max()),
            (Type::Int(int), "min") if int.signed => ExprKind::Const(!int.max()),
            (_, "min") => ExprKind::Const(U256::ZERO),
            _ => {
                let written = self.model.text(Loc::new(self.site.file, span));
                return other(written, Vec::new(), Type::Unknown, span);
            }
        };
        typed(kind, ty, span)
    }
}

/// `token.transfer` as a value has the two members that Solidity gives it.
fn external_function(account: Expr, name: Name, ty: Type, span: Span) -> Expr {
    let selector = typed(ExprKind::Selector(name), Type::FixedBytes(4), span);
    let fields = vec![(Name::new_static("address"), account), (Name::new_static("selector"), selector)];
    typed(ExprKind::Record(fields), ty, span)
}

/// A member that is not called.
fn property(base: Expr, name: Name, span: Span) -> Expr {
    let builtin = |builtin, operands, ty| typed(ExprKind::Builtin(builtin, operands), ty, span);
    match (name.as_str(), base) {
        ("length", Expr { kind: ExprKind::Builtin(Builtin::CodeSize, account), .. }) => {
            builtin(Builtin::CodeSize, account, Type::WORD)
        }
        ("length", base) => typed(ExprKind::Length(Box::new(base)), Type::WORD, span),
        ("balance", base) => builtin(Builtin::Balance, vec![base], Type::WORD),
        ("code" | "codehash", base) => builtin(Builtin::CodeSize, vec![base], Type::Bytes),
        (_, base) if base.ty.is_address() => typed(ExprKind::Selector(name), Type::Unknown, span),
        (_, base) => typed(ExprKind::Field(Box::new(base), name), Type::Unknown, span),
    }
}

fn selector(function: Name, span: Span) -> Meaning {
    Meaning::Value(typed(ExprKind::Selector(function), Type::FixedBytes(4), span))
}
