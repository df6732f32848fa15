use ast::{DataLocation, Visibility};
use ir::ExprKind;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "could-be-calldata",
    weakness: "gas",
    explanation: "Reports a list that an external function copies to memory, and then only reads element by element.",
    confidence: 0.7,
    query: Query::Declarations(check),
};

/// Decoding one element into memory, less the dearer access to call data. The optimizer lowers it.
const PER_ELEMENT: u32 = 120;

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    // Before 0.6.9 an external function had no choice.
    if model.predates(contract.file, 6, 9) {
        return;
    }
    let functions = contract.functions.iter().map(|&id| &model[id]);
    for function in functions.filter(|it| it.ast.visibility == Some(Visibility::External) && it.ast.body.is_some()) {
        let body = model.body(function.id);
        for (param, &local) in function.ast.params.iter().zip(&body.main.params) {
            let is_list = matches!(&body[local].ty, Type::Array { element, dynamic: true } if !element.is_reference());
            if param.location == Some(DataLocation::Memory) && is_list && is_only_indexed(body, local) {
                let message = format!(
                    "`{}` is only read; as `calldata` it saves about {PER_ELEMENT} gas for each element",
                    body[local].name
                );
                out.at(Loc::new(function.site.file, param.span), message);
            }
        }
    }
}

fn is_only_indexed(body: &ir::Body, local: ir::LocalId) -> bool {
    let is_it = |expr: &ir::Expr| matches!(expr.kind, ExprKind::Local(id) if id == local);
    let exprs = body.exprs();
    let is_read =
        |expr: &&&ir::Expr| matches!(&expr.kind, ExprKind::Index(base, _) | ExprKind::Length(base) if is_it(base));
    let is_changed = |expr: &&ir::Expr| match &expr.kind {
        ExprKind::Assign { target, .. } | ExprKind::Update { target, .. } | ExprKind::Delete(target) => {
            match &target.kind {
                ExprKind::Tuple(targets) => targets.iter().flatten().any(|target| is_it(target.base())),
                _ => is_it(target.base()),
            }
        }
        _ => false,
    };
    body.gaps.is_empty()
        && exprs.iter().filter(is_read).count() == exprs.iter().filter(|it| is_it(it)).count()
        && !exprs.iter().any(is_changed)
}
