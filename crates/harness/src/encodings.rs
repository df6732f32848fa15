//! What a function expects in its `bytes`, as told by `abi.decode`.

use alloy_json_abi::Param;
use miesc_sema::layout::Layouts;
use miesc_sema::model::{FunctionId, Site};
use miesc_sema::{Model, abi};
use miesc_syntax::ast::{Expr, ExprKind, Stmt, StmtKind, Variable};
use miesc_syntax::visit::{self, Visitor};

/// The variables of each `(address to, uint256 amount) = abi.decode(…)`.
pub(crate) fn of(model: &Model, function: FunctionId) -> Vec<Vec<Param>> {
    let mut declarations = Declarations(Vec::new());
    declarations.visit_function(model[function].ast);
    let params = |variables: &[Option<Variable>]| {
        let layouts = Layouts::new(model);
        variables.iter().map(|variable| param(&layouts, model[function].site, variable.as_ref()?)).collect()
    };
    declarations.0.into_iter().filter_map(params).collect()
}

fn param(layouts: &Layouts, site: Site, variable: &Variable) -> Option<Param> {
    let ty = abi::list(layouts, site, std::slice::from_ref(variable))?;
    Some(Param { name: variable.name.as_ref()?.name.to_string(), ..Param::parse(&ty).ok()? })
}

struct Declarations<'ast>(Vec<&'ast [Option<Variable>]>);

impl<'ast> Visitor<'ast> for Declarations<'ast> {
    fn visit_stmt(&mut self, stmt: &'ast Stmt) {
        match &stmt.kind {
            StmtKind::Declare { variables, value: Some(value) } if is_decoding(value) => self.0.push(variables),
            _ => visit::walk_stmt(self, stmt),
        }
    }
}

fn is_decoding(value: &Expr) -> bool {
    let ExprKind::Call { callee, .. } = &value.kind else { return false };
    let ExprKind::Member { base, member } = &callee.kind else { return false };
    member.name == "decode" && matches!(&base.kind, ExprKind::Ident(name) if name == "abi")
}
