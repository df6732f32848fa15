//! What a model is asked about: a function with all that it uses, or a contract.

use std::cmp::Reverse;

use itertools::Itertools;
use miesc_engine::{Context, Error};
use miesc_sema::model::{Contract, FunctionId, Type, VariableId};
use miesc_sema::term::Op;
use miesc_sema::trace::{Entry, EntryKind, Event, EventKind, FrameId};
use miesc_sema::{Facts, Model, Surveyed, survey};
use miesc_syntax::Loc;
use miesc_syntax::ast::FunctionKind;
use rustc_hash::FxHashSet;

pub(crate) struct Topic {
    pub name: String,
    pub contract: String,
    /// A function's header or a contract's name.
    pub loc: Loc,
    /// Like `loc`, but in scope.
    pub home: Loc,
    /// Without this there is no question.
    pub core: Option<Loc>,
    /// Code that explains it, by name, the most needed first.
    pub around: Vec<(String, Loc)>,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// `core` is one function.
    Function,
    /// It has no `core`.
    Members,
    /// `core` is a contract as it is written, comments too, or a stretch of one. It has this many functions.
    Source(usize),
}

/// The functions for which `select` has something to ask, the riskiest first. One that several contracts inherit comes once.
pub(crate) fn functions<T: Send>(
    model: &Model,
    cx: &Context,
    select: impl Fn(&Facts, &Entry) -> Option<T> + Sync,
) -> Result<Vec<(Topic, T)>, Error> {
    let of_contract = |facts: &Facts| -> Vec<_> {
        let ranked = |entry: &Entry| {
            let risk = Some(risk(facts, entry)).filter(|&risk| risk > 0 && entry.kind != EntryKind::Deployment)?;
            let selected = select(facts, entry)?;
            Some((risk, Topic::of_function(facts, entry)?, selected))
        };
        facts.entries.iter().filter_map(ranked).collect()
    };
    let mut ranked = Vec::new();
    for Surveyed { site, result } in survey(model, || cx.should_stop(), of_contract) {
        match result {
            Some(found) => ranked.extend(found),
            None if cx.should_stop() => return Err(Error::Stopped),
            None => cx.file_not_examined(site.file, "the analysis of a contract broke, which is a fault of MIESC's"),
        }
    }
    ranked.sort_by_key(|(risk, topic, _)| (Reverse(*risk), topic.loc));
    let mut seen = FxHashSet::default();
    ranked.retain(|(_, topic, _)| seen.insert(topic.loc));
    Ok(ranked.into_iter().map(|(_, topic, selected)| (topic, selected)).collect())
}

/// Zero for a plain getter. A step counts for more if an outsider can take it, and a kind of step counts only once.
fn risk(facts: &Facts, entry: &Entry) -> u32 {
    type Kind = (u32, fn(&Event) -> bool);
    let kinds: [Kind; 5] = [
        (8, |step| step.call().is_some_and(|call| call.payment().is_some())),
        (4, |step| step.call().is_some_and(|it| !it.read_only) || matches!(step.kind, EventKind::SelfDestruct(_))),
        (4, |step| step.write().is_some()),
        (2, |step| step.arithmetic().is_some_and(|it| matches!(it.op, Op::Mul | Op::Div))),
        (1, |step| step.call().is_some() || step.arithmetic().is_some()),
    ];
    let weigh = |(weight, is_kind): Kind| {
        let steps = facts.events_of(entry.id).iter().filter(|step| is_kind(step));
        steps.map(|step| if facts.is_open(step) { 3 * weight } else { weight }).max()
    };
    kinds.into_iter().filter_map(weigh).sum()
}

impl Topic {
    /// The function that has this place, with nothing around it.
    pub(crate) fn of_place(model: &Model, place: Loc) -> Option<Self> {
        let function = model.functions.iter().find(|function| function.loc().contains(place))?;
        let contract = function.site.contract.map(|id| model[id].name().to_string()).unwrap_or_default();
        let (name, loc, core) = (function.name().to_owned(), function.header(), Some(function.loc()));
        Some(Self { name, contract, loc, home: loc, core, around: Vec::new(), extent: Extent::Function })
    }

    pub(crate) fn functions(&self) -> usize {
        match self.extent {
            Extent::Function => 1,
            Extent::Members => 0,
            Extent::Source(functions) => functions,
        }
    }

    /// `None` if it runs no code in scope.
    fn of_function(facts: &Facts, entry: &Entry) -> Option<Self> {
        let (model, events) = (facts.model, facts.events_of(entry.id));
        let function = &model[entry.function?];
        let in_scope = |id: &FunctionId| model.file(model[*id].site.file).in_scope;

        let mut frames: Vec<FrameId> = events.iter().map(|event| event.frame).collect();
        frames.dedup();
        let stacks = frames.into_iter().flat_map(|frame| facts.call_stack(frame, function.header()));
        let mut reached: Vec<_> = stacks.filter_map(|(id, _)| id).filter(|&id| id != function.id).unique().collect();
        let home = model[[function.id].into_iter().chain(reached.iter().copied()).find(in_scope)?].header();
        reached.sort_by_key(|id| (!in_scope(id), model[*id].loc()));
        let (modifiers, callees): (Vec<_>, Vec<_>) =
            reached.into_iter().partition(|&id| model[id].kind == FunctionKind::Modifier);

        let calls = facts.frames.iter().filter(|frame| frame.function == entry.function);
        let callers: Vec<_> = calls.filter_map(|frame| facts[frame.caller?.0].function).unique().collect();
        let places = events.iter().filter_map(|event| event.read().or(event.write().map(|write| write.place)));
        let constants = facts.contract.into_iter().flat_map(|contract| model.state_variables(contract));
        let texts: Vec<_> = [function.id].iter().chain(&callees).map(|&id| model.text(model[id].loc())).collect();
        let constants = constants
            .filter(|&id| model[id].is_constant() && texts.iter().any(|text| text.contains(model[id].name().as_str())));
        let state: Vec<_> = places.filter_map(|place| facts.terms.variable(place)).chain(constants).unique().collect();

        let code = |id: FunctionId| (model[id].name().to_owned(), model[id].loc());
        let around = (modifiers.into_iter().map(code))
            .chain(state.into_iter().flat_map(|id| declarations(model, id)))
            .chain(callees.into_iter().chain(callers).map(code));
        Some(Self {
            name: function.name().to_owned(),
            contract: facts.contract.map(|id| model[id].name().to_string()).unwrap_or_default(),
            loc: function.header(),
            home,
            core: Some(function.loc()),
            around: around.unique().collect(),
            extent: Extent::Function,
        })
    }

    /// Its state, and the `part` of each function that changes it. What is in scope comes first.
    pub(crate) fn of_contract(model: &Model, contract: &Contract, part: impl Fn(FunctionId) -> Loc) -> Self {
        let functions = model.effective_functions(contract.id).into_iter().filter(|&id| !model[id].is_read_only());
        let state = model.state_variables(contract.id).flat_map(|id| declarations(model, id));
        let mut around: Vec<_> =
            state.chain(functions.map(|id| (model[id].name().to_owned(), part(id)))).unique().collect();
        around.sort_by_key(|(_, loc)| !model.file(loc.file).in_scope);
        let (name, loc) = (contract.name().to_string(), contract.name_loc());
        Self { contract: name.clone(), name, loc, home: loc, core: None, around, extent: Extent::Members }
    }
}

/// A variable's, and that of the struct that it holds.
fn declarations(model: &Model, id: VariableId) -> impl Iterator<Item = (String, Loc)> + use<> {
    let is_container = |ty: &&Type| matches!(ty, Type::Mapping { .. } | Type::Array { .. });
    let held = std::iter::successors(Some(model[id].ty.clone()), |ty| Some(ty).filter(is_container).map(Type::element));
    let record = match held.last() {
        Some(Type::Struct(id)) => Some(&model[id]),
        _ => None,
    };
    let record = record.map(|it| (it.ast.name.name.to_string(), Loc::new(it.site.file, it.ast.span)));
    [(model[id].name().to_string(), model[id].loc())].into_iter().chain(record)
}
