//! What a function does with its arguments, for calls to it from the project's other contracts.

use miesc_syntax::ast::FunctionKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ContractId, FunctionId, Model};
use crate::ir::CallKind;
use crate::survey::trace_contract;
use crate::term::{Term, TermId};
use crate::trace::{EntryKind, Trace};

/// Each list holds positions of parameters.
#[derive(Debug, Default)]
pub struct Summary {
    /// Accounts whose code it runs, as a safe mint does.
    pub calls: Vec<usize>,
    /// Accounts whose approved tokens it takes.
    pub spends: Vec<usize>,
}

pub(super) type Summaries = FxHashMap<FunctionId, Summary>;

impl Model<'_> {
    /// Of the code that answers a call to this function, if the project has just one candidate.
    pub fn summary(&self, declaration: FunctionId) -> Option<&Summary> {
        let (owner, is_constructor) =
            (self[declaration].site.contract?, self[declaration].kind == FunctionKind::Constructor);
        let contract = if is_constructor { owner } else { self.sole_implementation(owner)? };
        let summaries = self[contract].summaries.get_or_init(|| summarize(&trace_contract(self, contract)));
        summaries.get(&self.dispatch(contract, declaration))
    }

    /// The bodies that may answer a call to this function, each with the deployable contract that has it.
    ///
    /// A contract that has the function but does not inherit its declaration is not found.
    pub fn implementations(&self, declaration: FunctionId) -> Vec<(ContractId, FunctionId)> {
        let mut family: Vec<_> = self[declaration].site.contract.into_iter().collect();
        let mut seen: FxHashSet<_> = family.iter().copied().collect();
        let mut next = 0;
        while let Some(&contract) = family.get(next) {
            family.extend(self[contract].derived.iter().filter(|&&derived| seen.insert(derived)));
            next += 1;
        }
        family.retain(|&contract| self.is_final(contract));
        family.into_iter().map(|contract| (contract, self.dispatch(contract, declaration))).collect()
    }

    fn sole_implementation(&self, contract: ContractId) -> Option<ContractId> {
        let only_derived = |&base: &ContractId| if let [only] = *self[base].derived { Some(only) } else { None };
        let last = std::iter::successors(Some(contract), only_derived).take(self.contracts.len()).last()?;
        (self[last].derived.is_empty() && self.is_final(last)).then_some(last)
    }
}

fn summarize(trace: &Trace) -> Summaries {
    let position = |term: TermId| {
        trace.terms.ingredients(term).into_iter().find_map(|id| match trace.terms[id] {
            Term::Param(_, position) => Some(position),
            _ => None,
        })
    };
    let entries = trace.entries.iter().filter(|entry| entry.kind != EntryKind::Internal);
    entries
        .filter_map(|entry| {
            let mut summary = Summary::default();
            for (_, call) in trace.calls_in(entry.id).filter(|(_, call)| !call.read_only) {
                match call.payment().filter(|_| call.ether().is_none()) {
                    Some(payment) => summary.spends.extend(position(payment.from)),
                    None if matches!(call.kind, CallKind::Typed | CallKind::Call) => {
                        summary.calls.extend(position(call.target));
                    }
                    None => {}
                }
            }
            Some((entry.function?, summary))
        })
        .collect()
}
