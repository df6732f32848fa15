//! The code that may answer a call to another of the project's contracts.

use miesc_syntax::ast::FunctionKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ContractId, FunctionId, Model};
use crate::facts::{Summary, summarize};

/// An interface with more implementations than this says little about any one call.
const MAX_CALLEES: usize = 8;

/// By contract: those whose code creates or initialises it.
pub(super) type Deployers = FxHashMap<ContractId, Vec<ContractId>>;

impl Model<'_> {
    /// The bodies that may answer a call to this function, each with the deployable contract that has it.
    ///
    /// A contract that has the function but does not inherit its declaration is not found.
    pub fn implementations(&self, declaration: FunctionId) -> Vec<(ContractId, FunctionId)> {
        let family = self[declaration].site.contract.into_iter().flat_map(|it| self.final_descendants(it));
        family.map(|contract| (contract, self.dispatch(contract, declaration))).collect()
    }

    /// The deployable contracts that are or inherit `base`.
    fn final_descendants(&self, base: ContractId) -> Vec<ContractId> {
        let mut family = vec![base];
        let mut seen: FxHashSet<_> = family.iter().copied().collect();
        let mut next = 0;
        while let Some(&contract) = family.get(next) {
            family.extend(self[contract].derived.iter().filter(|&&derived| seen.insert(derived)));
            next += 1;
        }
        family.retain(|&contract| self.is_final(contract));
        family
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
        let is_its =
            |&function: &FunctionId| self[function].site.contract.is_some_and(|it| self.inherits(contract, it));
        let deployers = self.deployers.get_or_init(|| self.find_deployers());
        let deployers = self[contract].linearization.iter().filter_map(|base| deployers.get(base)).flatten();
        let mut factories = deployers.flat_map(|&it| self.final_descendants(it)).filter(|&it| it != contract);
        factories.any(|factory| self.summaries_of(factory).values().any(|it| it.sets_up.iter().any(is_its)))
    }

    fn find_deployers(&self) -> Deployers {
        let mut deployers = Deployers::default();
        for function in self.functions.iter().filter(|it| self.file(it.site.file).in_scope) {
            let Some(deployer) = function.site.contract else { continue };
            let footprint = self.body(function.id).footprint();
            let initializers = footprint.outside_callees.iter().map(|&id| &self[id]).filter(|it| it.is_initializer());
            for deployed in initializers.filter_map(|it| it.site.contract).chain(footprint.created.iter().copied()) {
                deployers.entry(deployed).or_default().push(deployer);
            }
        }
        deployers
    }

    fn summaries_of(&self, contract: ContractId) -> &super::Summaries {
        self[contract].summaries.get_or_init(|| summarize(self, contract))
    }
}
