//! From the syntax tree to the IR.

mod call;
mod expr;
mod globals;
mod literal;
mod meaning;
mod stmt;
mod yul;
mod yul_builtins;

use miesc_syntax::Span;
use miesc_syntax::ast::{self, DataLocation, FunctionKind, Name};

use crate::U256;
use crate::ir::*;
use crate::model::{Function, Model, Site, Symbol, Type};

pub(crate) fn function(model: &Model, function: &Function) -> Body {
    let mut lowerer = Lowerer::new(model, function.site);
    let ast = function.ast;
    let params = ast.params.iter().map(|param| lowerer.declare(param, Role::Parameter)).collect();
    let returns = ast.returns.iter().map(|result| lowerer.declare(result, Role::Parameter)).collect();
    ast.modifiers.iter().for_each(|modifier| lowerer.modifier(function, modifier));
    let block = ast.body.as_ref().map(|body| lowerer.block(&body.stmts)).unwrap_or_default();
    Body { main: Routine { params, returns, block }, ..lowerer.body }
}

pub(crate) fn initializer(model: &Model, site: Site, value: &ast::Expr) -> Body {
    let mut lowerer = Lowerer::new(model, site);
    let (span, value) = (value.span, lowerer.expr(value));
    let result = lowerer.add_local(Name::default(), value.ty.clone(), span);
    let block = vec![Stmt { kind: StmtKind::Return(Some(value)), span }];
    Body { main: Routine { params: Vec::new(), returns: vec![result], block }, ..lowerer.body }
}

struct Lowerer<'m, 'p> {
    model: &'m Model<'p>,
    site: Site,
    body: Body,
    /// Variables in scope, the innermost last.
    scope: Vec<LocalId>,
    /// Assembly functions in scope, with their numbers of results.
    routines: Vec<(Name, RoutineId, usize)>,
    /// Every assignment to a local so far; a loop takes those made inside it.
    assigned: Vec<LocalId>,
    arithmetic: Arithmetic,
    before_0_5: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Parameter,
    Local,
}

impl<'m, 'p> Lowerer<'m, 'p> {
    fn new(model: &'m Model<'p>, site: Site) -> Self {
        Self {
            model,
            site,
            body: Body::default(),
            scope: Vec::new(),
            routines: Vec::new(),
            assigned: Vec::new(),
            arithmetic: Arithmetic::Default,
            before_0_5: model.predates(site.file, 5, 0),
        }
    }

    fn modifier(&mut self, function: &Function, invocation: &ast::Invocation) {
        let args = invocation.args.as_ref().map(|args| self.arguments(args).values).unwrap_or_default();
        let resolved = match self.model.lookup_path(self.site, &invocation.path).first() {
            Some(&Symbol::Contract(base)) => return self.body.base_arguments.push((base, args)),
            Some(&Symbol::Function(modifier)) => Some(modifier),
            _ => None,
        };
        if resolved.is_none() {
            self.unknown_name(&invocation.path.segments[0].name, invocation.span);
        }
        if resolved.is_some() || function.kind != FunctionKind::Constructor {
            self.body.modifiers.push(Modifier { function: resolved, args, span: invocation.span });
        }
    }

    fn declare(&mut self, variable: &ast::Variable, role: Role) -> LocalId {
        let ty = self.model.resolve_type(self.site, &variable.ty);
        let points_to_storage = match variable.location {
            Some(location) => location == DataLocation::Storage,
            // Before 0.5 the location may be left out: a local is then in storage, and a parameter in memory.
            None => matches!(ty, Type::Mapping { .. }) || (role == Role::Local && ty.is_reference()),
        };
        let name = variable.name.as_ref().map(|name| name.name.clone()).unwrap_or_default();
        let id = self.add_local(name, ty, variable.span);
        let local = &mut self.body.locals[id.index()];
        local.points_to_storage = points_to_storage;
        local.in_calldata = variable.location == Some(DataLocation::Calldata);
        id
    }

    fn add_local(&mut self, name: Name, ty: Type, span: Span) -> LocalId {
        let id = LocalId::new(self.body.locals.len());
        let (points_to_storage, in_calldata, is_reassigned) = Default::default();
        self.body.locals.push(Local { name, ty, points_to_storage, in_calldata, is_reassigned, span });
        self.scope.push(id);
        id
    }

    fn local(&self, name: &str) -> Option<LocalId> {
        self.scope.iter().rev().copied().find(|&id| self.body[id].name == name)
    }

    fn gap(&mut self, kind: GapKind, span: Span) {
        self.body.gaps.push(Gap { kind, span });
    }

    fn unknown_name(&mut self, name: &Name, span: Span) {
        self.gap(GapKind::UnknownName(name.clone()), span);
    }

    fn note_assignment(&mut self, target: &Expr) {
        match &target.kind {
            ExprKind::Local(id) => {
                self.body.locals[id.index()].is_reassigned = true;
                self.assigned.push(*id);
            }
            ExprKind::Tuple(targets) => targets.iter().flatten().for_each(|target| self.note_assignment(target)),
            _ => {}
        }
    }

    /// Lowers the parts of a loop, and notes which of the variables declared outside it they assign.
    fn repeat(&mut self, parts: impl FnOnce(&mut Self) -> (Option<Expr>, Block, Block)) -> StmtKind {
        let (first_assignment, first_local) = (self.assigned.len(), self.body.locals.len());
        let (condition, body, step) = parts(self);
        let mut assigned = self.assigned[first_assignment..].to_vec();
        assigned.retain(|local| local.index() < first_local);
        assigned.sort();
        assigned.dedup();
        StmtKind::Loop(Box::new(Loop { condition, body, step, assigned }))
    }
}

fn typed(kind: ExprKind, ty: Type, span: Span) -> Expr {
    Expr { kind, ty, span }
}

fn number(value: u64, span: Span) -> Expr {
    typed(ExprKind::Const(U256::from(value)), Type::Literal, span)
}

fn unknown(operands: Vec<Expr>, span: Span) -> Expr {
    typed(ExprKind::Unknown(operands), Type::Unknown, span)
}

/// The label keeps `addmod(a, b, c)` and `mulmod(a, b, c)` from being one value.
fn other(label: &str, mut operands: Vec<Expr>, ty: Type, span: Span) -> Expr {
    operands.push(typed(ExprKind::Text(label.as_bytes().into()), Type::String, span));
    typed(ExprKind::Builtin(Builtin::Other, operands), ty, span)
}

fn effect(effect: Effect, operands: Vec<Expr>, span: Span) -> Expr {
    typed(ExprKind::Effect(effect, operands), Type::WORD, span)
}
