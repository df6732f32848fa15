//! What the project tells of the token that a call goes to.

use miesc_sema::ir::{Callee, Expr, ExprKind, StmtKind};
use miesc_sema::model::Symbol;

use crate::prelude::*;

/// In lower case. A type with such a name stands for any token, even if it is a contract, as solmate's `ERC20` is.
const STANDARD_NAMES: [&str; 3] = ["erc20", "eip20", "bep20"];
/// How many calls such as `return super.transfer(to, amount)` are followed.
const MAX_DEPTH: u32 = 8;

/// The token's type, if it is meant for one token in particular, and no outsider picks the address.
pub(crate) fn own_type(facts: &Facts, event: &Event, call: &Call) -> Option<ContractId> {
    if facts.is_outsider(call.target, event) {
        return None;
    }
    let types = [declared_type(facts, call), type_at_call(facts, event)];
    types.into_iter().flatten().find_map(|ty| match *ty {
        Type::Contract(id) if !is_generic(&facts.model[id]) => Some(id),
        _ => None,
    })
}

fn is_generic(contract: &Contract) -> bool {
    let name = contract.name().to_lowercase();
    STANDARD_NAMES.iter().any(|standard| name.contains(standard))
}

/// `IHouseCoin coin;`, even if a helper takes it as an `IERC20`.
fn declared_type<'f>(facts: &'f Facts, call: &Call) -> Option<&'f Type> {
    match facts.terms[call.target] {
        Term::Load(place) if let Term::State(variable) = facts.terms[place] => Some(&facts.model[variable].ty),
        Term::Param(function, position) => facts.model[function].params.get(position),
        _ => None,
    }
}

/// `IHouseCoin(account).transfer(…)` or `directory.coin().transfer(…)`
fn type_at_call<'f>(facts: &'f Facts, event: &Event) -> Option<&'f Type> {
    let body = facts.model.body(facts[event.frame].function?);
    body.exprs().into_iter().find_map(|expr| match &expr.kind {
        ExprKind::External(call) if expr.span == event.loc.span => call.target.as_ref().map(|target| &target.ty),
        _ => None,
    })
}

/// Where the token is declared, which all findings about it share.
pub(crate) fn declaration(facts: &Facts, call: &Call) -> Option<Loc> {
    let place = facts.terms.loaded(call.target).filter(|&place| facts.terms.keys(place).next().is_none())?;
    let Term::State(variable) = facts.terms[place] else { return None };
    Some(facts.model[variable].loc())
}

/// Whether the project has code of this type, and all of it answers the call with `true` or reverts.
pub(crate) fn never_answers_false(model: &Model, ty: ContractId, declaration: FunctionId) -> bool {
    let mut bodies = model.implementations(declaration);
    bodies.retain(|&(contract, _)| model[contract].linearization.contains(&ty));
    !bodies.is_empty() && bodies.into_iter().all(|(contract, function)| returns_true(model, contract, function, 0))
}

fn returns_true(model: &Model, contract: ContractId, function: FunctionId, depth: u32) -> bool {
    let is_true = |value: &Expr| {
        let callee = match value.kind {
            ExprKind::Const(constant) => return constant == U256::ONE,
            ExprKind::Internal(Callee::Static(id), _) => Some(id),
            ExprKind::Internal(Callee::Virtual(id), _) => Some(model.dispatch(contract, id)),
            ExprKind::Internal(Callee::Super(id), _) => {
                model[function].site.contract.map(|caller| model.dispatch_super(contract, caller, id))
            }
            _ => None,
        };
        depth < MAX_DEPTH && callee.is_some_and(|callee| returns_true(model, contract, callee, depth + 1))
    };
    let body = model.body(function);
    // `modifier onlyOwner { if (msg.sender == owner) _; }` makes the function answer `false`.
    let always_runs_body = |modifier: &ir::Modifier| {
        modifier
            .function
            .is_some_and(|id| model.body(id).main.block.iter().any(|it| matches!(it.kind, StmtKind::Placeholder)))
    };
    let ends_with_true = body.main.block.last().is_some_and(|last| match &last.kind {
        StmtKind::Return(_) => true,
        // `success = true;`
        StmtKind::Eval(Expr { kind: ExprKind::Assign { target, value }, .. }) => {
            matches!(target.kind, ExprKind::Local(local) if body.main.returns[..] == [local]) && is_true(value)
        }
        _ => false,
    });
    ends_with_true
        && body.modifiers.iter().all(always_runs_body)
        && body.stmts().iter().all(|stmt| match &stmt.kind {
            StmtKind::Return(value) => value.as_ref().is_some_and(is_true),
            _ => true,
        })
}

/// A token with a payable `deposit()` and a `withdraw(uint256)`.
pub(crate) fn is_wrapped_ether(model: &Model, ty: ContractId) -> bool {
    let functions = |name| model.members(ty, name).iter().filter_map(Symbol::function).collect::<Vec<_>>();
    functions("deposit").into_iter().any(|id| model[id].is_payable() && model[id].params.is_empty())
        && functions("withdraw").into_iter().any(|id| model[id].params.len() == 1)
}
