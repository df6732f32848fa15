//! Which contracts are taken to be deployed.

use miesc_sema::Model;
use miesc_sema::model::ContractId;
use miesc_syntax::ast::ContractKind;

/// A base with fewer functions that change state is a mixin, as `Ownable` is.
const LEAST_FUNCTIONS: usize = 3;
/// Each standalone base is traced anew, which in a longer line of heirs would take the square of its length.
const MAX_BASES: usize = 48;
/// An heir with one of these in its name only wraps its base for tests.
const HELPER_WORDS: [&str; 6] = ["Harness", "Helper", "Mock", "Simulation", "Test", "Exposed"];

pub(super) fn has_entry_points(model: &Model, contract: ContractId) -> bool {
    matches!(model[contract].ast.kind, ContractKind::Contract | ContractKind::Abstract)
}

pub(crate) fn is_deployed(model: &Model, contract: ContractId) -> bool {
    model.is_final(contract) || stands_alone(model, contract)
}

/// The contracts that are inherited, and likely to be deployed by themselves as well.
pub(crate) fn standalone_bases(model: &Model) -> Vec<ContractId> {
    model.contracts.iter().map(|it| it.id).filter(|&id| stands_alone(model, id)).collect()
}

/// `contract L2Pool is Pool`, `contract EntryPointSimulations is EntryPoint`: each heir is only a variant of it.
fn stands_alone(model: &Model, base: ContractId) -> bool {
    if !model.is_base(base) || !model.file(model[base].file).in_scope || !model.is_deployable(base) {
        return false;
    }
    if model[base].linearization.len() > MAX_BASES {
        return false;
    }
    let own = changing_functions(model, base);
    // Before 0.6 nothing could be declared abstract, so that a base is not says nothing.
    let is_whole = own >= LEAST_FUNCTIONS && !model.predates(model[base].file, 6, 0);
    let is_variant = |&heir: &ContractId| {
        HELPER_WORDS.iter().any(|word| model[heir].name().contains(word))
            || is_whole && model.is_deployable(heir) && changing_functions(model, heir) <= 2 * own
    };
    model[base].derived.iter().filter(|&&heir| model.file(model[heir].file).in_scope).all(is_variant)
}

fn changing_functions(model: &Model, contract: ContractId) -> usize {
    let functions = model.effective_functions(contract).into_iter().map(|id| &model[id]);
    functions.filter(|function| function.is_entry() && !function.is_read_only()).count()
}
