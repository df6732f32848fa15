//! Everything written with parentheses: calls of every kind, conversions and constructors.

use miesc_syntax::ast;

use super::meaning::{Meaning, Method, Receiver};
use super::*;
use crate::model::{ContractId, FunctionId};

pub(super) struct Arguments {
    pub(super) values: Vec<Expr>,
    /// Empty unless the arguments are named.
    names: Vec<Name>,
}

impl Arguments {
    /// In the order of the parameters, where `values` may start with a receiver that has no name.
    fn ordered(mut self, params: &[ast::Variable]) -> Vec<Expr> {
        let named = self.values.split_off(self.values.len() - self.names.len());
        let mut named: Vec<_> = self.names.into_iter().zip(named).collect();
        let is_called = |param: &ast::Variable, name: &Name| param.name.as_ref().is_some_and(|it| it.name == *name);
        named.sort_by_key(|(name, _)| params.iter().position(|param| is_called(param, name)));
        self.values.extend(named.into_iter().map(|(_, value)| value));
        self.values
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn arguments(&mut self, args: &ast::Args) -> Arguments {
        let (names, values) = match args {
            ast::Args::Positional(values) => (Vec::new(), values.iter().map(|value| self.expr(value)).collect()),
            ast::Args::Named(pairs) => pairs.iter().map(|(name, value)| (name.name.clone(), self.expr(value))).unzip(),
        };
        Arguments { values, names }
    }

    pub(super) fn call(&mut self, callee: &ast::Expr, args: &ast::Args, span: Span) -> Meaning {
        let meaning = self.meaning(callee);
        let mut args = self.arguments(args);
        Meaning::Value(match meaning {
            Meaning::Option(mut method, option) => {
                method.set(&option, args.values.pop());
                return Meaning::Method(method);
            }
            Meaning::Method(method) => self.method(*method, args, span),
            Meaning::Global(name) => globals::call(&name, args.values, span),
            Meaning::Event => effect(Effect::Emit, args.values, span),
            Meaning::Type(Type::Struct(id)) => {
                let names = self.model[id].fields.iter().filter(|(_, ty)| !matches!(ty, Type::Mapping { .. }));
                let fields = names.map(|(name, _)| name.clone()).zip(args.ordered(&self.model[id].ast.fields));
                typed(ExprKind::Record(fields.collect()), Type::Struct(id), span)
            }
            Meaning::Type(ty) => match args.values.pop() {
                Some(value) => typed(ExprKind::Convert(Box::new(value)), ty, span),
                None => unknown(Vec::new(), span),
            },
            Meaning::Functions(overloads, dispatch) => match self.overload(&overloads, &args) {
                Some(function) => self.internal(function, dispatch, args, span),
                None => unknown(args.values, span),
            },
            Meaning::Value(function) => {
                self.method(Method { receiver: Receiver::Function(function), value: None, gas: None }, args, span)
            }
            // `IToken(account)`, where the interface is missing.
            Meaning::Unknown if matches!(args.values.as_slice(), [only] if only.ty.is_address()) && is_type(callee) => {
                typed(ExprKind::Convert(Box::new(args.values.remove(0))), Type::Unknown, span)
            }
            _ => unknown(args.values, span),
        })
    }

    /// The overload that needs the fewest conversions; among equals, the first.
    fn overload(&self, overloads: &[FunctionId], args: &Arguments) -> Option<FunctionId> {
        let misfit = |&id: &FunctionId| -> usize {
            let cost = |(arg, param): (&Expr, &Type)| match &arg.ty {
                ty if ty == param => 0,
                ty if ty.converts_to(param, self.model) => 1,
                _ => 100,
            };
            args.values.iter().zip(&self.model[id].params).take(args.values.len() - args.names.len()).map(cost).sum()
        };
        overloads.iter().copied().filter(|&id| self.model[id].params.len() == args.values.len()).min_by_key(misfit)
    }

    fn internal(&self, id: FunctionId, dispatch: fn(FunctionId) -> Callee, args: Arguments, span: Span) -> Expr {
        let function = &self.model[id];
        let callee = if self.model.in_library(id) { Callee::Static(id) } else { dispatch(id) };
        typed(ExprKind::Internal(callee, args.ordered(&function.ast.params)), Type::tuple(&function.returns), span)
    }

    fn method(&mut self, method: Method, mut args: Arguments, span: Span) -> Expr {
        let Method { receiver, value, gas } = method;
        let external = |kind, target, payload, ty, value| {
            typed(ExprKind::External(Box::new(External { kind, target, payload, value, gas, output: None })), ty, span)
        };
        let (receiver, name) = match receiver {
            Receiver::Member(receiver, name) => (receiver, name),
            Receiver::Function(function) => {
                let args = args.values;
                return match function.ty.clone() {
                    Type::Function { external: true, returns } => {
                        let payload =
                            Payload::Named { name: Name::default(), declaration: None, read_only: false, args };
                        external(CallKind::Typed, Some(function), payload, Type::clone(&returns), value)
                    }
                    Type::Function { returns, .. } => {
                        typed(ExprKind::Indirect(Box::new(function), args), Type::clone(&returns), span)
                    }
                    _ => unknown(args, span),
                };
            }
            Receiver::New(ty) if ty.is_reference() => {
                return typed(ExprKind::Builtin(Builtin::Allocate, args.values), ty, span);
            }
            Receiver::New(ty) => {
                let constructor = if let Type::Contract(id) = ty { self.model.constructor(id) } else { None };
                let args = args.ordered(constructor.map_or(&[], |id| &self.model[id].ast.params));
                return external(CallKind::Create, None, Payload::Bytes(args), ty, value);
            }
        };
        if let Type::Contract(contract) = receiver.ty
            && let Some((declaration, ty)) = self.interface_member(contract, &name, &args)
        {
            let read_only = declaration.is_none_or(|id| self.model[id].is_read_only());
            let args = args.ordered(declaration.map_or(&[], |id| &self.model[id].ast.params));
            let payload = Payload::Named { name, declaration, read_only, args };
            return external(CallKind::Typed, Some(receiver), payload, ty, value);
        }
        let attached = self.model.attached(self.site, &receiver.ty, &name);
        args.values.insert(0, receiver);
        if let Some(function) = self.overload(&attached, &args) {
            return self.internal(function, Callee::Static, args, span);
        }
        let (receiver, mut args) = (args.values.remove(0), args.values);
        let is_array = receiver.ty.has_dynamic_length() || receiver.ty == Type::Unknown;
        let may_be_account = receiver.ty.is_address() || receiver.ty == Type::Unknown;
        let kind = match (name.as_str(), args.len()) {
            ("push", 0 | 1) if is_array => {
                let ty = if args.is_empty() { receiver.ty.element() } else { Type::WORD };
                return typed(ExprKind::Push(Box::new(receiver), args.pop().map(Box::new)), ty, span);
            }
            ("pop", 0) if is_array => return typed(ExprKind::Pop(Box::new(receiver)), Type::Unknown, span),
            ("send" | "transfer", 1) if may_be_account => {
                let kind = if name == "send" { CallKind::Send } else { CallKind::Transfer };
                return external(kind, Some(receiver), Payload::Bytes(Vec::new()), Type::Bool, args.pop());
            }
            ("call", _) if may_be_account => CallKind::Call,
            ("staticcall", _) if may_be_account => CallKind::Static,
            ("delegatecall" | "callcode", _) if may_be_account => CallKind::Delegate,
            _ => {
                self.unknown_name(&name, span);
                if !may_be_account || receiver.ty == Type::Address {
                    args.insert(0, receiver);
                    return missing_library_call(args, span);
                }
                let read_only = crate::interfaces::is_standard_view(&name);
                let payload = Payload::Named { name, declaration: None, read_only, args };
                return external(CallKind::Typed, Some(receiver), payload, Type::Unknown, value);
            }
        };
        // Before 0.5 the result is the flag alone. Evaluation takes the first component where one value is wanted.
        external(kind, Some(receiver), Payload::Bytes(args), Type::tuple(&[Type::Bool, Type::Bytes]), value)
    }

    /// A function, or a getter (`None`), with the type of its result.
    fn interface_member(&self, id: ContractId, name: &str, args: &Arguments) -> Option<(Option<FunctionId>, Type)> {
        let symbols = self.model.members(id, name);
        if let Some(&Symbol::Variable(variable)) = symbols.first() {
            let ty = match args.values.iter().fold(self.model[variable].ty.clone(), |ty, _| ty.element()) {
                Type::Struct(record) => {
                    let is_returned = |ty: &Type| !matches!(ty, Type::Array { .. } | Type::Mapping { .. });
                    let fields = self.model[record].fields.iter().map(|(_, ty)| ty.clone());
                    Type::tuple(&fields.filter(is_returned).collect::<Vec<_>>())
                }
                ty => ty,
            };
            return Some((None, ty));
        }
        let overloads = symbols.iter().filter_map(Symbol::function).filter(|&id| self.model[id].is_entry());
        let function = self.overload(&overloads.collect::<Vec<_>>(), args)?;
        Some((Some(function), Type::tuple(&self.model[function].returns)))
    }
}

/// By convention only a type's name is capitalised.
fn is_type(callee: &ast::Expr) -> bool {
    matches!(&callee.kind, ast::ExprKind::Ident(name) if name.starts_with(char::is_uppercase))
}

fn missing_library_call(args: Vec<Expr>, span: Span) -> Expr {
    let ty = if matches!(args[0].ty, Type::Int(_)) { args[0].ty.clone() } else { Type::Unknown };
    typed(ExprKind::Unknown(args), ty, span)
}
