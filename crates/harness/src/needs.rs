//! What a contract expects at each address that it is given, by the type that it has and the calls made to it.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::U256;
use miesc_evm::{FunctionHints, Need, ProgramId};
use miesc_sema::Facts;
use miesc_sema::interfaces::erc20;
use miesc_sema::model::{ContractId, FunctionId, Type};
use miesc_sema::term::{Term, TermId};
use miesc_sema::trace::{Entry, EntryId, EntryKind};

use crate::subject::Subject;

#[derive(Clone, Default)]
struct Uses {
    calls: BTreeSet<String>,
    types: BTreeSet<ContractId>,
}

impl Uses {
    fn add(&mut self, other: &Self) {
        self.calls.extend(other.calls.iter().cloned());
        self.types.extend(&other.types);
    }
}

pub(crate) struct Needs<'a> {
    subject: &'a Subject<'a>,
    program: ProgramId,
    facts: &'a Facts<'a, 'a>,
    /// By the parameter, constant or cell that the target of a call comes from.
    uses: BTreeMap<TermId, Uses>,
}

impl<'a> Needs<'a> {
    pub(crate) fn new(subject: &'a Subject<'a>, program: ProgramId, facts: &'a Facts<'a, 'a>) -> Self {
        let mut uses: BTreeMap<_, Uses> = BTreeMap::new();
        for (_, call) in facts.calls() {
            let Some(name) = &call.name else { continue };
            let found = uses.entry(origin(facts, call.target)).or_default();
            found.calls.insert(name.to_string());
            found.types.extend(call.declaration.and_then(|function| subject.model[function].site.contract));
        }
        Self { subject, program, facts, uses }
    }

    pub(crate) fn add_to(&self, hints: &mut FunctionHints, entry: &Entry) {
        let model = self.subject.model;
        let Some(function) = entry.function else { return };
        // A constructor most often hands an argument to its base under much the same name.
        let bases =
            self.subject.contract(self.program).linearization.iter().filter_map(|&base| model.constructor(base));
        let functions: Vec<_> = if entry.kind == EntryKind::Deployment { bases.collect() } else { vec![function] };
        let params = |function: FunctionId| {
            let named = model[function].ast.params.iter().enumerate();
            named.filter_map(move |(index, param)| Some((function, index, param.name.as_ref()?.name.as_str())))
        };
        for (_, index, name) in params(function).filter(|&(_, index, _)| holds_address(&model[function].params[index]))
        {
            let mut uses = Uses::default();
            for (function, index, _) in
                functions.iter().flat_map(|&it| params(it)).filter(|(.., it)| plain(it) == plain(name))
            {
                uses.types.extend(contract_type(&model[function].params[index]));
                let Some(param) = self.facts.terms.find(&Term::Param(function, index)) else { continue };
                self.uses.get(&param).into_iter().for_each(|found| uses.add(found));
                for (_, write) in self.facts.writes_in(entry.id).filter(|(_, it)| origin(self.facts, it.value) == param)
                {
                    let called = self.uses.get(&self.facts.cell(write.place));
                    called.into_iter().for_each(|found| uses.add(found));
                    uses.types
                        .extend(self.facts.terms.variable(write.place).and_then(|it| contract_type(&model[it].ty)));
                    hints.wires |= called.is_some() && self.is_left_unset(write.place);
                }
            }
            let need = self.need(name, &uses);
            if !need.programs.is_empty()
                || !need.functions.is_empty()
                || contract_type(&model[function].params[index]).is_some()
            {
                hints.needs.insert(name.to_owned(), need);
            }
        }
    }

    /// The addresses in the source that are called, at once or from the variable that they are put in.
    pub(crate) fn fixed(&self) -> Vec<(U256, Need)> {
        let facts = self.facts;
        let stored = facts.writes().map(|(_, write)| (origin(facts, write.value), facts.cell(write.place)));
        let all = self.uses.keys().map(|&term| (term, term)).chain(stored);
        all.filter_map(|(value, used)| Some((facts.terms.constant(value)?, self.need("", self.uses.get(&used)?))))
            .collect()
    }

    fn is_left_unset(&self, place: TermId) -> bool {
        let facts = self.facts;
        let sets_up = |entry: EntryId| facts[entry].kind == EntryKind::Deployment || facts.is_initializer(entry);
        facts.terms.keys(place).next().is_none() && !facts.writers(place).any(|(event, _)| sets_up(event.entry))
    }

    fn need(&self, name: &str, uses: &Uses) -> Need {
        let (subject, model) = (self.subject, self.subject.model);
        let declared =
            uses.types.iter().flat_map(|&ty| model.effective_functions(ty)).map(|it| model[it].name().to_owned());
        let functions: BTreeSet<_> = declared.chain(uses.calls.iter().cloned()).collect();
        // A project's token has these too, but a stand-in serves better: everybody has some of it.
        let is_plain = |names: &BTreeSet<String>| names.iter().all(|name| erc20::has_function(name));
        let fit = |program: ProgramId| {
            let (contract, abi) = (subject.contract(program), &subject.build.programs[program].abi);
            let own = plain(contract.name());
            let is_typed = uses
                .types
                .iter()
                .any(|&ty| model.inherits(contract.id, ty) || plain(model[ty].name()) == format!("i{own}"));
            let is_named = own.len() >= 4 && plain(name).contains(&own);
            let signs = [
                uses.types.contains(&contract.id),
                is_typed && !is_plain(&functions),
                is_named,
                !is_plain(&uses.calls),
            ];
            (uses.calls.iter().all(|call| abi.functions.contains_key(call)) && signs.contains(&true))
                .then_some((std::cmp::Reverse(signs), program))
        };
        let others = (0..subject.contracts.len()).filter(|&program| program != self.program && subject.is_own(program));
        let fits: BTreeSet<_> = others.filter_map(fit).collect();
        Need {
            programs: fits.into_iter().map(|(_, program)| program).collect(),
            functions: functions.into_iter().collect(),
        }
    }
}

/// The parameter, constant or cell that an address is a copy of.
fn origin(facts: &Facts, term: TermId) -> TermId {
    match facts.terms[term] {
        Term::Load(place) => facts.cell(place),
        Term::Narrow(_, inner) | Term::Part(inner, _) | Term::Choice(_, inner, _) => origin(facts, inner),
        _ => term,
    }
}

fn contract_type(ty: &Type) -> Option<ContractId> {
    match ty {
        Type::Contract(contract) => Some(*contract),
        Type::Array { element, .. } => contract_type(element),
        _ => None,
    }
}

fn holds_address(ty: &Type) -> bool {
    match ty {
        Type::Array { element, .. } => holds_address(element),
        _ => matches!(ty, Type::Address | Type::Contract(_)),
    }
}

fn plain(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}
