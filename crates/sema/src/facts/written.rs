//! What the source says of roles, whether or not any trace runs it.

use miesc_syntax::Loc;
use miesc_syntax::ast::BinaryOp;
use rustc_hash::FxHashMap;

use super::Facts;
use crate::ir::{Env, ExprKind};
use crate::model::VariableId;
use crate::term::TermId;

impl Facts<'_, '_> {
    /// A comparison of the variable with `msg.sender`, even in a modifier that nothing uses.
    pub fn written_check(&self, place: TermId) -> Option<Loc> {
        let variable = self.terms.variable(place)?;
        self.written_checks.get_or_init(|| self.first_checks()).get(&variable).copied()
    }

    fn first_checks(&self) -> FxHashMap<VariableId, Loc> {
        let mut checks = FxHashMap::default();
        for function in self.contract.into_iter().flat_map(|contract| self.model.effective_functions(contract)) {
            for expr in self.model.body(function).exprs() {
                if let ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, _, left, right) = &expr.kind
                    && let (ExprKind::Env(Env::Sender), ExprKind::State(id))
                    | (ExprKind::State(id), ExprKind::Env(Env::Sender)) = (&left.kind, &right.kind)
                {
                    checks.entry(*id).or_insert(Loc::new(self.model[function].site.file, expr.span));
                }
            }
        }
        checks
    }
}
