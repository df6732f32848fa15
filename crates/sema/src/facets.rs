//! Contracts that run on one storage, as a diamond's facets do.
//!
//! No source says which facets a diamond is given. They are known by their make: they keep their state in the same
//! struct or inherited variables, set none of it when they are deployed, and no two of them change it by the same function.

use miesc_syntax::ast::{DataLocation, FunctionKind, Storage};
use rustc_hash::FxHashSet;

use crate::model::{ContractId, Function, Model, StructId, Type, VariableId};

/// Storage that several contracts may have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Area {
    /// `function layout() returns (Layout storage)`, or a sole variable `AppStorage s`.
    Struct(StructId),
    /// The variables of a common base, known by the last of them.
    Inherited(VariableId),
}

struct Member {
    contract: ContractId,
    areas: Vec<Area>,
    /// Its fallback function delegates, so it is the one that holds the storage.
    is_router: bool,
}

#[derive(Default)]
struct Group<'m> {
    members: Vec<Member>,
    areas: FxHashSet<Area>,
    functions: FxHashSet<(&'m str, &'m [Type])>,
}

/// Each group has at least two contracts, and starts with its router if it has one.
pub(crate) fn groups(model: &Model, contracts: &[ContractId]) -> Vec<Vec<ContractId>> {
    let mut groups: Vec<Group> = Vec::new();
    for member in contracts.iter().filter_map(|&contract| Member::of(model, contract)) {
        let mut joined = Group::of(model, member);
        for mut group in std::mem::take(&mut groups) {
            if !group.areas.is_disjoint(&joined.areas) && group.admits(&joined) {
                group.absorb(std::mem::take(&mut joined));
                joined = group;
            } else {
                groups.push(group);
            }
        }
        groups.push(joined);
    }
    groups.into_iter().filter(|group| group.members.len() > 1).map(Group::into_contracts).collect()
}

impl Member {
    fn of(model: &Model, contract: ContractId) -> Option<Self> {
        let variables: Vec<_> = model.stored_variables(contract).collect();
        let is_router = is_router(model, contract);
        let mut areas = Vec::new();
        match *variables.as_slice() {
            [] => {}
            [only] if let Type::Struct(id) = model[only].ty => areas.push(Area::Struct(id)),
            [.., last] if is_in_storage_base(model, contract, last) => areas.push(Area::Inherited(last)),
            _ if is_router => {}
            _ => return None,
        }
        if !model.is_deployable(contract) || !is_router && sets_up_storage(model, contract) {
            return None;
        }
        let roots = [model.entry_functions(contract), model.constructors(contract)].concat();
        let reached = model.reachable(Some(contract), roots);
        areas.extend(reached.into_iter().filter_map(|function| accessed_struct(&model[function])).map(Area::Struct));
        (!areas.is_empty()).then_some(Self { contract, areas, is_router })
    }
}

impl<'m> Group<'m> {
    fn of(model: &'m Model, member: Member) -> Self {
        let functions = model.entry_functions(member.contract).into_iter().map(|id| &model[id]);
        let routed = functions.filter(|function| function.kind == FunctionKind::Function && !function.is_read_only());
        Self {
            functions: routed.map(|function| (function.name(), &*function.params)).collect(),
            areas: member.areas.iter().copied().collect(),
            members: vec![member],
        }
    }

    /// A selector leads to one facet. Two contracts with the same function are two versions, or two deployments.
    /// Views do not count, since each facet may have its own `version` or `supportsInterface`.
    fn admits(&self, other: &Self) -> bool {
        let routers = self.members.iter().chain(&other.members).filter(|member| member.is_router);
        routers.count() < 2 && self.functions.is_disjoint(&other.functions)
    }

    fn absorb(&mut self, other: Self) {
        self.members.extend(other.members);
        self.areas.extend(other.areas);
        self.functions.extend(other.functions);
    }

    fn into_contracts(mut self) -> Vec<ContractId> {
        self.members.sort_by_key(|member| (!member.is_router, member.contract));
        self.members.iter().map(|member| member.contract).collect()
    }
}

/// Whether a variable is inherited from a contract that has no functions to call, as `contract Storage { … }`.
fn is_in_storage_base(model: &Model, contract: ContractId, variable: VariableId) -> bool {
    let is_passive = |base: ContractId| !model[base].functions.iter().any(|&id| model[id].is_entry());
    model[variable].site.contract.is_some_and(|base| base != contract && is_passive(base))
}

fn is_router(model: &Model, contract: ContractId) -> bool {
    let functions = model[contract].linearization.iter().flat_map(|&base| &model[base].functions);
    let fallback = functions.copied().filter(|&id| model[id].kind == FunctionKind::Fallback).take(1);
    model.reachable(Some(contract), fallback.collect()).into_iter().any(|id| model.body(id).footprint().delegates)
}

/// What a facet's constructor stores is lost, so a contract whose constructor stores something stands alone.
fn sets_up_storage(model: &Model, contract: ContractId) -> bool {
    let writes = |function| {
        let writes = &model.body(function).footprint().storage;
        let sets_variable = writes.variables.iter().any(|&id| model[id].ast.storage != Storage::Immutable);
        sets_variable || !writes.fields.is_empty() || writes.elements || writes.slots
    };
    model.stored_variables(contract).any(|id| model[id].ast.value.is_some())
        || model.reachable(Some(contract), model.constructors(contract)).into_iter().any(writes)
}

/// The struct of `function layout() internal pure returns (Layout storage)`.
fn accessed_struct(function: &Function) -> Option<StructId> {
    let ([], &[Type::Struct(id)]) = (function.params.as_slice(), function.returns.as_slice()) else { return None };
    (function.ast.returns[0].location == Some(DataLocation::Storage)).then_some(id)
}
