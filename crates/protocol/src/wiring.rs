//! Which of the project's contracts an address can be.
//!
//! The best evidence is a `new` expression, followed through constructors and setters into the variable that keeps the
//! address. Failing that it is the type: the contracts that inherit it or, if none does, those that have its functions.

use miesc_sema::Model;
use miesc_sema::interfaces::TOKEN_STANDARDS;
use miesc_sema::model::{ContractId, Function, Symbol, Type, VariableId};
use miesc_syntax::ast::{ContractKind, FunctionKind};
use rustc_hash::FxHashMap;

use crate::summarize::contract_in;
use crate::{ChangeKind, ContractSummary, OutsideCall, Source};

/// A type with more implementations than this says little about any one call.
const MAX_CANDIDATES: usize = 8;
/// How many constructors and setters an address is followed through.
const MAX_HOPS: usize = 4;

/// Contracts are known by their positions among the summaries.
pub(crate) struct Wiring {
    by_type: FxHashMap<ContractId, Vec<usize>>,
    /// By the contract that keeps the variable. Only those of which the project's code shows every value.
    by_variable: FxHashMap<(usize, VariableId), Vec<usize>>,
    positions: FxHashMap<ContractId, usize>,
}

impl Wiring {
    pub(crate) fn new(model: &Model, contracts: &[ContractSummary]) -> Self {
        let positions = contracts.iter().enumerate().map(|(position, it)| (it.contract, position)).collect();
        let mut wiring = Self { by_type: implementers(model, contracts), by_variable: FxHashMap::default(), positions };
        for _ in 0..MAX_HOPS {
            let by_variable = wiring.follow_assignments(model, contracts);
            if by_variable == wiring.by_variable {
                break;
            }
            wiring.by_variable = by_variable;
        }
        wiring
    }

    /// Empty if the callee may be a contract that the project does not have.
    pub(crate) fn callees(&self, caller: usize, call: &OutsideCall) -> &[usize] {
        match call.target {
            Source::Created(contract) => self.positions.get(&contract).map_or(&[], std::slice::from_ref),
            Source::Stored(variable) if let Some(known) = self.by_variable.get(&(caller, variable)) => known,
            Source::This | Source::Caller => &[],
            _ => call.interface.and_then(|it| self.by_type.get(&it)).map_or(&[], Vec::as_slice),
        }
    }

    pub(crate) fn held_in(&self, model: &Model, holder: usize, variable: VariableId) -> &[usize] {
        let by_type = || self.by_type.get(&contract_in(&model[variable].ty)?);
        self.by_variable.get(&(holder, variable)).or_else(by_type).map_or(&[], Vec::as_slice)
    }

    /// `None` if it is not known.
    fn resolve(&self, holder: usize, source: Source) -> Option<Vec<usize>> {
        match source {
            Source::This => Some(vec![holder]),
            Source::Created(contract) => Some(vec![*self.positions.get(&contract)?]),
            Source::Stored(variable) => self.by_variable.get(&(holder, variable)).cloned(),
            _ => None,
        }
    }

    fn follow_assignments(
        &self,
        model: &Model,
        contracts: &[ContractSummary],
    ) -> FxHashMap<(usize, VariableId), Vec<usize>> {
        // By callee and function, with no name for a constructor.
        let mut incoming: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (caller, contract) in contracts.iter().enumerate() {
            let is_creation = |call: &OutsideCall| matches!(call.target, Source::Created(_));
            for call in contract.calls().filter(|it| !it.is_read_only && (it.name.is_some() || is_creation(it))) {
                for &callee in self.callees(caller, call) {
                    incoming.entry((callee, call.name.as_deref())).or_default().push((caller, call));
                }
            }
        }
        let mut values: FxHashMap<(usize, VariableId), Option<Vec<usize>>> = FxHashMap::default();
        for (holder, contract) in contracts.iter().enumerate() {
            for entry in &contract.entries {
                let name = entry.function.filter(|_| !entry.is_deployment).map(|id| model[id].name());
                let calls = incoming.get(&(holder, name)).map_or(&[][..], Vec::as_slice);
                for change in entry.changes.iter().filter(|it| holds_addresses(&model[it.variable].ty)) {
                    let ChangeKind::Set(source) = change.kind else { continue };
                    let known = values.entry((holder, change.variable)).or_insert(Some(Vec::new()));
                    *known = known.take().zip(self.assigned(holder, source, calls)).map(|(a, b)| [a, b].concat());
                }
            }
        }
        values.into_iter().filter_map(|(variable, contracts)| Some((variable, few_distinct(contracts?)?))).collect()
    }

    /// What an entry point stores, given the calls that the project makes of it.
    fn assigned(&self, holder: usize, source: Source, calls: &[(usize, &OutsideCall)]) -> Option<Vec<usize>> {
        let passed = |&(caller, call): &(usize, &OutsideCall)| match source {
            Source::Parameter(position) => self.resolve(caller, call.args.get(position)?.source),
            _ => Some(vec![caller]),
        };
        match source {
            Source::Parameter(_) | Source::Caller if !calls.is_empty() => {
                Some(calls.iter().map(passed).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => self.resolve(holder, source),
        }
    }
}

fn holds_addresses(ty: &Type) -> bool {
    match ty {
        Type::Array { element, .. } | Type::Mapping { value: element, .. } => holds_addresses(element),
        _ => ty.is_address(),
    }
}

fn few_distinct(mut contracts: Vec<usize>) -> Option<Vec<usize>> {
    contracts.sort_unstable();
    contracts.dedup();
    (1..=MAX_CANDIDATES).contains(&contracts.len()).then_some(contracts)
}

/// By type, the contracts that a value of it can be.
fn implementers(model: &Model, contracts: &[ContractSummary]) -> FxHashMap<ContractId, Vec<usize>> {
    let mut by_type: FxHashMap<ContractId, Vec<usize>> = FxHashMap::default();
    let mut by_function: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (position, summary) in contracts.iter().enumerate() {
        for &base in &model[summary.contract].linearization {
            by_type.entry(base).or_default().push(position);
        }
        for function in summary.entries.iter().filter_map(|entry| entry.function) {
            by_function.entry(model[function].name()).or_default().push(position);
        }
    }
    by_type.retain(|&ty, heirs| heirs.len() <= MAX_CANDIDATES && !is_only_a_standard(model, ty));
    let is_unimplemented =
        |it: &&miesc_sema::model::Contract| it.ast.kind == ContractKind::Interface && it.derived.is_empty();
    for interface in model.contracts.iter().filter(is_unimplemented) {
        let functions: Vec<_> = interface.functions.iter().map(|&id| &model[id]).collect();
        let telling = functions.iter().filter(|it| !is_common(it.name())).filter_map(|it| by_function.get(it.name()));
        let mut alike: Vec<_> = telling.filter(|it| it.len() <= MAX_CANDIDATES).flatten().copied().collect();
        alike.sort_unstable();
        alike.dedup();
        alike.retain(|&position| resembles(model, contracts[position].contract, &functions));
        by_type.extend(few_distinct(alike).map(|alike| (interface.id, alike)));
    }
    by_type
}

/// `IERC20` also stands for every token that the project does not have.
fn is_only_a_standard(model: &Model, ty: ContractId) -> bool {
    let is_dependency = !model.file(model[ty].file).in_scope;
    let is_interface = model[ty].ast.kind == ContractKind::Interface;
    let mut functions = model[ty].functions.iter().map(|&id| &model[id]).filter(|it| it.is_entry());
    if is_interface { functions.all(|it| is_common(it.name())) } else { is_dependency && model.is_base(ty) }
}

/// The name of a function that many unrelated contracts have.
fn is_common(name: &str) -> bool {
    const BESIDE_STANDARDS: [&str; 12] = [
        "mint",
        "burn",
        "burnFrom",
        "name",
        "symbol",
        "decimals",
        "owner",
        "initialize",
        "permit",
        "nonces",
        "DOMAIN_SEPARATOR",
        "supportsInterface",
    ];
    BESIDE_STANDARDS.contains(&name) || TOKEN_STANDARDS.iter().flat_map(|it| it.functions).any(|it| it.name == name)
}

/// A contract with four in five of an interface's functions is taken to be what the interface was written for.
fn resembles(model: &Model, contract: ContractId, functions: &[&Function]) -> bool {
    let has = |function: &&&Function| {
        model.members(contract, function.name()).iter().any(|member| match member {
            Symbol::Function(id) => model[*id].is_entry() && model[*id].params.len() == function.params.len(),
            Symbol::Variable(id) => model[*id].is_public(),
            _ => false,
        })
    };
    let wanted = functions.iter().filter(|it| it.kind == FunctionKind::Function);
    5 * wanted.clone().filter(has).count() >= 4 * wanted.count()
}
