use miesc_sema::ir::{Callee, Expr, ExprKind, Payload};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "swapped-arguments",
    weakness: "logic-error",
    explanation: "Reports a call in which two arguments each have the name of the other's parameter.\n\n\
        It lets pass a function that makes the same call in the declared order too, as one that handles both \
        directions of a trade does. It is Low for a view, which is often asked about the opposite direction.",
    confidence: 0.5,
    query: Query::Code(check),
};

const BOTH_ORDERS: Exception = Exception::proved("both-orders", "the function also makes this call in the other order");

fn check(code: &Code, out: &mut Sink) {
    let calls = || code.exprs.iter().filter_map(|expr| Some((*expr, call_in(expr)?)));
    for (expr, (callee, args)) in calls().filter(|(_, (callee, _))| *callee != code.function.id) {
        let Some((first, second)) = swapped_pair(code, callee, args) else { continue };
        let loc = code.loc(expr.span);
        let is_straight =
            calls().any(|(_, (other, args))| other == callee && swapped_pair(code, other, args).is_none());
        if !out.lets_pass_at(loc, is_straight.then_some(BOTH_ORDERS)) {
            let callee = &code.model[callee];
            let message =
                format!("`{}` takes `{first}` before `{second}`, and gets them the other way round", callee.name());
            out.at(loc, message)
                .severity(if callee.is_read_only() { Low } else { Medium })
                .note_at(callee.header(), "it is declared here");
        }
    }
}

fn call_in(expr: &Expr) -> Option<(FunctionId, &[Expr])> {
    match &expr.kind {
        ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id) | Callee::Super(id), args) => Some((*id, args)),
        ExprKind::External(call) if let Payload::Named { declaration: Some(id), args, .. } = &call.payload => {
            Some((*id, args))
        }
        _ => None,
    }
}

/// The names of the two parameters, without the underscores around them.
fn swapped_pair<'m>(code: &Code<'m>, callee: FunctionId, args: &[Expr]) -> Option<(&'m str, &'m str)> {
    let params = &code.model[callee].ast.params;
    let declared = |position: usize| Some(params.get(position)?.name.as_ref()?.name.trim_matches('_'));
    let is_named = |position: usize, name: &str| match &args[position].kind {
        ExprKind::Local(local) => code.body[*local].name.trim_matches('_') == name,
        ExprKind::Field(_, field) => field.trim_matches('_') == name,
        _ => false,
    };
    let mut pairs = (0..args.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.find_map(|(first, second)| {
        let names = (declared(first)?, declared(second)?);
        (names.0 != names.1 && is_named(first, names.1) && is_named(second, names.0)).then_some(names)
    })
}
