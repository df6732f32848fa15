//! Which of the project's contracts calls which.

use miesc_sema::Model;
use miesc_sema::model::{ContractId, Function, FunctionId, Symbol, Type, VariableId};
use miesc_syntax::ast::FunctionKind;
use rustc_hash::FxHashMap;

use crate::wiring::Wiring;
use crate::{ContractSummary, EntrySummary, OutsideCall, Source};

/// A project's contracts, and the calls between them.
pub struct Protocol<'s> {
    pub model: &'s Model<'s>,
    pub contracts: &'s [ContractSummary],
    /// The call graph. A call that several contracts may answer has an edge to each, one after the other.
    pub edges: Vec<Edge<'s>>,
    wiring: Wiring,
    /// By the calling contract and function: positions in `edges`.
    outgoing: FxHashMap<(ContractId, Option<FunctionId>), std::ops::Range<usize>>,
}

pub struct Edge<'s> {
    pub caller: &'s ContractSummary,
    pub from: &'s EntrySummary,
    pub call: &'s OutsideCall,
    pub callee: &'s ContractSummary,
    pub answer: Answer<'s>,
    /// No other contract of the project can answer the call.
    pub is_sole: bool,
}

/// What runs in the callee.
#[derive(Clone, Copy)]
pub enum Answer<'s> {
    Entry(&'s EntrySummary),
    Getter(VariableId),
    /// A function that always reverts, a fallback function, or code that is not known.
    Unknown,
    /// The callee has no such function, so the call reverts.
    Missing,
}

impl<'s> Protocol<'s> {
    pub fn new(model: &'s Model<'s>, contracts: &'s [ContractSummary]) -> Self {
        let wiring = Wiring::new(model, contracts);
        let mut named: FxHashMap<(usize, &str), Vec<&EntrySummary>> = FxHashMap::default();
        for (position, contract) in contracts.iter().enumerate() {
            for entry in &contract.entries {
                let name = entry.function.map_or("constructor", |id| model[id].name());
                named.entry((position, name)).or_default().push(entry);
            }
        }
        let (mut edges, mut outgoing) = (Vec::new(), FxHashMap::default());
        for (position, caller) in contracts.iter().enumerate() {
            for from in &caller.entries {
                let first = edges.len();
                for call in &from.calls {
                    let callees = wiring.callees(position, call);
                    for &target in callees {
                        let overloads = named.get(&(target, name_called(call))).map_or(&[][..], Vec::as_slice);
                        let answer = answer(model, &contracts[target], overloads, call);
                        edges.push(Edge {
                            caller,
                            from,
                            call,
                            callee: &contracts[target],
                            answer,
                            is_sole: callees.len() == 1,
                        });
                    }
                }
                outgoing.insert((caller.contract, from.function), first..edges.len());
            }
        }
        Self { model, contracts, edges, wiring, outgoing }
    }

    /// The calls that an entry point makes to the project's contracts.
    pub fn edges_from(&self, contract: &ContractSummary, entry: &EntrySummary) -> &[Edge<'s>] {
        self.outgoing.get(&(contract.contract, entry.function)).map_or(&[], |range| &self.edges[range.clone()])
    }

    /// The contracts that a variable of the contract at a position in [`Self::contracts`] can hold.
    pub fn held_in(&self, holder: usize, variable: VariableId) -> impl Iterator<Item = &'s ContractSummary> {
        self.wiring.held_in(self.model, holder, variable).iter().map(|&position| &self.contracts[position])
    }

    pub fn contract_name(&self, contract: &ContractSummary) -> &'s str {
        self.model[contract.contract].name()
    }

    pub fn entry_name(&self, entry: &EntrySummary) -> &'s str {
        entry.function.map_or("constructor", |id| self.model[id].name())
    }

    /// Whether a contract may have a function of this name, or a fallback function that answers for it.
    pub fn may_answer(&self, contract: &ContractSummary, name: &str) -> bool {
        has_fallback(self.model, contract) || contract.entries.iter().any(|entry| self.entry_name(entry) == name)
    }
}

impl<'s> Edge<'s> {
    pub fn entry(&self) -> Option<&'s EntrySummary> {
        if let Answer::Entry(entry) = self.answer { Some(entry) } else { None }
    }

    /// The variable whose value the call gets.
    pub fn returned_variable(&self) -> Option<VariableId> {
        if let Answer::Getter(variable) = self.answer { Some(variable) } else { self.entry()?.returns }
    }

    pub fn reads(&self, variable: VariableId) -> bool {
        self.returned_variable() == Some(variable) || self.entry().is_some_and(|entry| entry.reads.contains(&variable))
    }

    /// What a source of the callee's is for the caller.
    pub fn passed(&self, source: Source) -> Source {
        match source {
            Source::Caller => Source::This,
            Source::Parameter(position) => self.call.args.get(position).map_or(Source::Other, |it| it.source),
            _ => Source::Other,
        }
    }
}

fn name_called(call: &OutsideCall) -> &str {
    match call.name.as_deref() {
        Some(name) => name,
        None if call.declaration.is_some() || matches!(call.target, Source::Created(_)) => "constructor",
        None => "receive",
    }
}

fn answer<'s>(
    model: &Model,
    callee: &ContractSummary,
    overloads: &[&'s EntrySummary],
    call: &OutsideCall,
) -> Answer<'s> {
    let fits = |function: &Function| match call.declaration {
        Some(declaration) => have_same_selector(function, &model[declaration]),
        None => function.params.len() == call.args.len(),
    };
    if let Some(entry) = overloads.iter().find(|entry| entry.function.is_none_or(|id| fits(&model[id]))) {
        return Answer::Entry(entry);
    }
    let Some(name) = &call.name else { return Answer::Unknown };
    for member in model.members(callee.contract, name) {
        match member {
            Symbol::Variable(id) if model[id].is_public() => return Answer::Getter(id),
            Symbol::Function(id) if model[id].is_entry() && fits(&model[id]) => return Answer::Unknown,
            _ => {}
        }
    }
    if has_fallback(model, callee) { Answer::Unknown } else { Answer::Missing }
}

fn has_fallback(model: &Model, contract: &ContractSummary) -> bool {
    let mut functions = contract.entries.iter().filter_map(|entry| entry.function);
    !model[contract.contract].missing_bases.is_empty() || functions.any(|id| model[id].kind == FunctionKind::Fallback)
}

/// Only elementary types are compared, since an interface may declare a struct or an enum anew.
fn have_same_selector(left: &Function, right: &Function) -> bool {
    let is_elementary = |ty: &Type| matches!(ty, Type::Bool | Type::Int(_) | Type::FixedBytes(_)) || ty.is_address();
    let differ =
        |(a, b): (&Type, &Type)| is_elementary(a) && is_elementary(b) && a != b && !(a.is_address() && b.is_address());
    left.params.len() == right.params.len() && !left.params.iter().zip(&right.params).any(differ)
}
