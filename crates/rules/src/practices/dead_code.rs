use ast::{FunctionKind, Visibility, yul};
use miesc_syntax::visit::{self, Visitor};
use rustc_hash::FxHashSet;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "dead-code",
    weakness: "no-effect",
    explanation: "Reports functions, modifiers and state variables that nothing uses and nothing else could.\n\n\
        Those are the private ones, and the internal ones of a deployable contract that none inherits. It lets pass \
        overrides, initialisers, and the variables of code that is written for a proxy, which hold their slots.",
    confidence: 0.7,
    query: Query::Declarations(check),
};

fn check(model: &Model, contract: &Contract, out: &mut Sink) {
    let is_final = model.is_final(contract.id) && contract.missing_bases.is_empty();
    let is_sealed = |visibility| match visibility {
        Some(Visibility::Private) => true,
        Some(Visibility::Internal) | None => is_final,
        _ => false,
    };
    let functions = contract.functions.iter().map(|&id| &model[id]).filter(|it| {
        let is_named =
            it.kind == FunctionKind::Modifier || it.kind == FunctionKind::Function && it.ast.visibility.is_some();
        is_named
            && !it.is_initializer()
            && is_sealed(it.ast.visibility)
            && !it.ast.is_virtual
            && it.ast.overrides.is_none()
            && model.members(contract.id, it.name()).len() == 1
    });
    let variables = contract.variables.iter().map(|&id| &model[id]).filter(|it| {
        let holds_slot = it.ast.storage == ast::Storage::Persistent
            && (it.name().contains("_gap") || proxy::is_written_for_proxy(model, contract.id));
        is_sealed(it.ast.visibility) && !holds_slot
    });
    let mut sealed: Vec<_> = functions
        .map(|it| (it.name(), it.header()))
        .chain(variables.map(|it| (it.name().as_str(), it.loc())))
        .collect();
    if sealed.is_empty() || !model.file(contract.file).errors.is_empty() {
        return;
    }
    let mut mentions = Mentions::default();
    contract.ast.items.iter().for_each(|item| mentions.visit_item(item));
    contract.ast.bases.iter().flat_map(|base| &base.args).for_each(|args| visit::walk_args(&mut mentions, args));
    sealed.retain(|(name, _)| !mentions.0.contains(name));
    for (name, loc) in sealed {
        out.at(loc, format!("`{name}` is never used"));
    }
}

#[derive(Default)]
struct Mentions<'a>(FxHashSet<&'a str>);

impl<'a> Visitor<'a> for Mentions<'a> {
    fn visit_function(&mut self, function: &'a ast::Function) {
        self.0.extend(function.modifiers.iter().flat_map(|it| &it.path.segments).map(|it| it.name.as_str()));
        visit::walk_function(self, function);
    }

    fn visit_item(&mut self, item: &'a ast::Item) {
        if let ast::Item::Using(using) = item {
            self.0.extend(using.attached.iter().flat_map(|(path, _)| &path.segments).map(|it| it.name.as_str()));
        }
        visit::walk_item(self, item);
    }

    fn visit_expr(&mut self, expr: &'a ast::Expr) {
        if let ast::ExprKind::Ident(name) | ast::ExprKind::Member { member: ast::Ident { name, .. }, .. } = &expr.kind {
            self.0.insert(name);
        }
        visit::walk_expr(self, expr);
    }

    fn visit_yul_expr(&mut self, expr: &'a yul::Expr) {
        if let yul::ExprKind::Path(path) = &expr.kind {
            // Before 0.7 a variable's slot was written `name_slot`.
            let name = path.segments[0].name.as_str();
            self.0.extend([name, name.trim_end_matches("_slot")]);
        }
        visit::walk_yul_expr(self, expr);
    }
}
