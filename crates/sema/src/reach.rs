//! The functions that some code can reach in a deployed contract, and all that they may change.

use rustc_hash::FxHashSet;

use crate::ir::{Callee, Footprint};
use crate::model::{ContractId, FunctionId, Model, VariableId};

impl Model<'_> {
    /// The function that runs when code in `caller` names `callee`. `None` for an assembly function.
    pub(crate) fn resolve(
        &self,
        contract: Option<ContractId>,
        caller: Option<ContractId>,
        callee: Callee,
    ) -> Option<FunctionId> {
        Some(match (callee, contract, caller) {
            (Callee::Routine(_), ..) => return None,
            (Callee::Virtual(id), Some(contract), _) => self.dispatch(contract, id),
            (Callee::Super(id), Some(contract), Some(caller)) => self.dispatch_super(contract, caller, id),
            (Callee::Static(id) | Callee::Virtual(id) | Callee::Super(id), ..) => id,
        })
    }

    /// These functions, and all that they call or use as values, directly or not.
    pub(crate) fn reachable(&self, contract: Option<ContractId>, mut functions: Vec<FunctionId>) -> Vec<FunctionId> {
        let mut seen = FxHashSet::default();
        functions.retain(|&function| seen.insert(function));
        let mut next = 0;
        while let Some(&function) = functions.get(next) {
            next += 1;
            let named = self.named_by(contract, self[function].site.contract, self.body(function).footprint());
            functions.extend(named.filter(|&callee| seen.insert(callee)));
        }
        functions
    }

    pub(crate) fn named_by(
        &self,
        contract: Option<ContractId>,
        caller: Option<ContractId>,
        footprint: &Footprint,
    ) -> impl Iterator<Item = FunctionId> {
        let callees = footprint.callees.iter().chain(&footprint.function_values);
        callees.filter_map(move |&callee| self.resolve(contract, caller, callee))
    }

    /// The functions that a transaction can start in.
    pub(crate) fn entry_functions(&self, contract: ContractId) -> Vec<FunctionId> {
        let mut functions = self.effective_functions(contract);
        functions.retain(|&function| self[function].is_entry() && self[function].ast.body.is_some());
        functions
    }

    pub(crate) fn constructors(&self, contract: ContractId) -> Vec<FunctionId> {
        self[contract].linearization.iter().filter_map(|&base| self.constructor(base)).collect()
    }

    /// Those that take up persistent storage, in the order of their slots.
    pub(crate) fn stored_variables(&self, contract: ContractId) -> impl Iterator<Item = VariableId> {
        self.state_variables(contract).filter(|&id| self[id].ast.storage == miesc_syntax::ast::Storage::Persistent)
    }
}
