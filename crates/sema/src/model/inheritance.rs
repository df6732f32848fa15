//! C3 linearisation, and which override a call reaches.

use miesc_syntax::ast::{ContractKind, FunctionKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ContractId, FunctionId, Model, Site, Symbol, VariableId};

/// Bases further away than this count as missing, which keeps linearisation linear in the size of a project.
const MAX_BASES: usize = 512;

impl Model<'_> {
    pub(super) fn linearize(&mut self) {
        (0..self.contracts.len()).for_each(|index| self.linearize_contract(ContractId::new(index), 0));
    }

    fn linearize_contract(&mut self, id: ContractId, depth: usize) {
        if !self[id].linearization.is_empty() {
            return;
        }
        // Set first, so that a cycle of bases ends here.
        self.contracts[id.index()].linearization = vec![id];
        let site = Site { file: self[id].file, contract: None };
        let mut direct = Vec::new();
        let mut missing: Vec<Name> = Vec::new();
        for base in self[id].ast.bases.iter().rev() {
            match self.lookup_path(site, &base.path).first() {
                Some(&Symbol::Contract(base)) if base != id && depth < MAX_BASES => direct.push(base),
                _ => missing.extend(base.path.segments.last().map(|last| last.name.clone())),
            }
        }
        for &base in &direct {
            self.linearize_contract(base, depth + 1);
            self.contracts[base.index()].derived.push(id);
            missing.extend(self[base].missing_bases.iter().cloned());
        }
        let mut lists: Vec<&[ContractId]> = direct.iter().map(|&base| self[base].linearization.as_slice()).collect();
        // `contract C is A, B`, where `B` is an `A`, just goes before the order that `B` has.
        let mut order = match lists.first() {
            Some(first) if is_subsequence(&direct, first) && !first.contains(&id) => [&[id], *first].concat(),
            _ => {
                lists.push(&direct);
                merge(id, lists)
            }
        };
        missing.extend(order.get(MAX_BASES).map(|&cut| self[cut].name().clone()));
        order.truncate(MAX_BASES);
        missing.sort();
        missing.dedup();
        missing.truncate(MAX_BASES);
        let contract = &mut self.contracts[id.index()];
        (contract.linearization, contract.missing_bases) = (order, missing);
    }

    pub fn inherits(&self, heir: ContractId, base: ContractId) -> bool {
        self[heir].linearization.contains(&base)
    }

    /// The override of `function` that runs in a deployed `contract`.
    pub fn dispatch(&self, contract: ContractId, function: FunctionId) -> FunctionId {
        self.implementation(&self[contract].linearization, function).unwrap_or(function)
    }

    /// What `super.function` reaches from code written in `caller`, in a deployed `contract`.
    pub fn dispatch_super(&self, contract: ContractId, caller: ContractId, function: FunctionId) -> FunctionId {
        let order = &self[contract].linearization;
        let after = order.iter().position(|&base| base == caller).map_or(order.len(), |position| position + 1);
        self.implementation(&order[after..], function).unwrap_or(function)
    }

    fn implementation(&self, order: &[ContractId], function: FunctionId) -> Option<FunctionId> {
        let wanted = &self[function];
        let named = order.iter().flat_map(|&base| self[base].members.get(wanted.name())).filter_map(Symbol::function);
        named.into_iter().find(|&other| self[other].ast.body.is_some() && self[other].params == wanted.params)
    }

    /// Every function of a deployed contract that no other overrides, constructors aside.
    pub fn effective_functions(&self, contract: ContractId) -> Vec<FunctionId> {
        let mut all: Vec<_> = self[contract].linearization.iter().flat_map(|&base| &self[base].functions).collect();
        all.sort_by_key(|&&id| self[id].ast.body.is_none());
        let mut signatures = FxHashSet::default();
        all.into_iter()
            .map(|&id| &self[id])
            .filter(|function| function.kind != FunctionKind::Constructor)
            .filter(|function| signatures.insert((function.name(), &function.params)))
            .map(|function| function.id)
            .collect()
    }

    /// In the order of the storage layout.
    pub fn state_variables(&self, contract: ContractId) -> impl Iterator<Item = VariableId> {
        self[contract].linearization.iter().rev().flat_map(|&base| &self[base].variables).copied()
    }

    pub fn constructor(&self, contract: ContractId) -> Option<FunctionId> {
        self[contract].functions.iter().copied().find(|&id| self[id].kind == FunctionKind::Constructor)
    }

    /// Before 0.6 a contract is abstract only by leaving a function out.
    pub fn is_deployable(&self, contract: ContractId) -> bool {
        let is_getter = |name| self.members(contract, name).iter().any(|symbol| matches!(symbol, Symbol::Variable(_)));
        let implemented = |&id: &FunctionId| self[id].ast.body.is_some() || is_getter(self[id].name());
        self[contract].ast.kind == ContractKind::Contract
            && (!self.predates(self[contract].file, 6, 0) || self.effective_functions(contract).iter().all(implemented))
    }
}

fn is_subsequence(part: &[ContractId], whole: &[ContractId]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|wanted| rest.any(|base| base == wanted))
}

/// The C3 merge. Where the lists contradict each other, which solc refuses, the first list wins.
fn merge(heir: ContractId, mut lists: Vec<&[ContractId]>) -> Vec<ContractId> {
    // By contract: how many lists have it, but not at their head.
    let mut in_tails: FxHashMap<ContractId, usize> = FxHashMap::default();
    lists.iter().flat_map(|list| list.iter().skip(1)).for_each(|&base| *in_tails.entry(base).or_default() += 1);
    let (mut order, mut placed) = (vec![heir], FxHashSet::from_iter([heir]));
    loop {
        lists.retain(|list| !list.is_empty());
        let Some(first) = lists.first() else { return order };
        let in_no_tail = |head: &ContractId| in_tails.get(head).is_none_or(|&count| count == 0);
        let next = lists.iter().map(|list| list[0]).find(in_no_tail).unwrap_or(first[0]);
        if placed.insert(next) {
            order.push(next);
        }
        for list in lists.iter_mut().filter(|list| list[0] == next) {
            *list = &list[1..];
            if let Some(count) = list.first().and_then(|head| in_tails.get_mut(head)) {
                *count -= 1;
            }
        }
    }
}
