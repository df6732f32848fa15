//! OpenZeppelin's `@custom:oz-upgrades-unsafe-allow`, with which authors accept a fault.

use miesc_sema::natspec;

use crate::prelude::*;

/// Whether an annotation on a function, or on its contract, accepts a fault.
pub(super) fn function_allows(model: &Model, function: FunctionId, fault: &str) -> bool {
    natspec::allows(model, model[function].loc(), fault)
        || model[function].site.contract.is_some_and(|contract| contract_allows(model, contract, fault))
}

pub(super) fn contract_allows(model: &Model, contract: ContractId, fault: &str) -> bool {
    natspec::allows(model, Loc::new(model[contract].file, model[contract].ast.span), fault)
}
