//! The code that may answer a call to another of the project's contracts.

use miesc_syntax::Loc;
use miesc_syntax::ast::FunctionKind;
use rustc_hash::FxHashSet;

use super::{Contract, ContractId, FunctionId, Model};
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
        let implementations = match self[declaration].site.contract {
            Some(contract) if self[declaration].kind == FunctionKind::Constructor => vec![(contract, declaration)],
            _ => self.implementations(declaration),
        };
        if implementations.len() > MAX_CALLEES {
            return Vec::new();
        }
        let summary = |(contract, function)| self.summaries_of(contract).get(&function);
        implementations.into_iter().map(summary).collect::<Option<_>>().unwrap_or_default()
    }

    /// Whether a factory in scope lets anyone deploy or initialise a contract with addresses of their own.
    pub(crate) fn is_deployed_by_anyone(&self, contract: ContractId) -> bool {
        let names_it = |factory: &&Contract| {
            let text = self.text(Loc::new(factory.file, factory.ast.span));
            self[contract].linearization.iter().any(|&base| text.contains(self[base].name().as_str()))
        };
        let is_its =
            |&function: &FunctionId| self[function].site.contract.is_some_and(|it| self.inherits(contract, it));
        let others = self.contracts.iter().filter(|it| it.id != contract && self.file(it.file).in_scope);
        let mut factories = others.filter(|it| self.is_final(it.id)).filter(names_it);
        factories.any(|factory| self.summaries_of(factory.id).values().any(|it| it.sets_up.iter().any(is_its)))
    }

    fn summaries_of(&self, contract: ContractId) -> &super::Summaries {
        self[contract].summaries.get_or_init(|| summarize(self, contract))
    }
}
