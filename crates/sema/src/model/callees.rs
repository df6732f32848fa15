//! The code that may answer a call to another of the project's contracts.

use rustc_hash::FxHashSet;

use super::{ContractId, FunctionId, Model};
use crate::facts::{Summary, summarize};

/// An interface with more implementations than this says little about any one call.
const MAX_CALLEES: usize = 8;

impl Model<'_> {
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

    /// One for each of the [`Self::implementations`]. Empty if any of them has no summary.
    pub(crate) fn summaries(&self, declaration: FunctionId) -> Vec<&Summary> {
        let implementations = self.implementations(declaration);
        if implementations.len() > MAX_CALLEES {
            return Vec::new();
        }
        let summary = |(contract, function)| self.summaries_of(contract).get(&function);
        implementations.into_iter().map(summary).collect::<Option<_>>().unwrap_or_default()
    }

    fn summaries_of(&self, contract: ContractId) -> &super::Summaries {
        self[contract].summaries.get_or_init(|| summarize(self, contract))
    }
}
