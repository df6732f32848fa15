//! The facts of one entry point, and what the code that a model names comes to in them.

use std::ops::Deref;

use miesc_sema::Facts;
use miesc_sema::facts::Payment;
use miesc_sema::interfaces::erc20;
use miesc_sema::model::FunctionId;
use miesc_sema::term::{Op, Origin, TermId};
use miesc_sema::trace::{Call, Entry, Event, EventKind, Write};
use miesc_syntax::Loc;

pub(super) struct Case<'f> {
    pub facts: &'f Facts<'f, 'f>,
    pub entry: &'f Entry,
}

/// A variable, an expression or a statement.
#[derive(Clone)]
pub(super) struct Named<'f> {
    /// All that it does, in the functions that it calls too.
    pub steps: Vec<&'f Event>,
    /// All that it holds or computes, and the places that it reads or writes.
    pub values: Vec<TermId>,
}

pub(super) struct Confirmed<'f> {
    pub step: &'f Event,
    pub message: String,
    /// The other half of the story.
    pub also: Option<(&'f Event, &'static str)>,
}

impl<'f> Deref for Case<'f> {
    type Target = Facts<'f, 'f>;

    fn deref(&self) -> &Self::Target {
        self.facts
    }
}

impl<'f> Case<'f> {
    pub(super) fn of(facts: &'f Facts<'f, 'f>, function: FunctionId) -> Option<Self> {
        Some(Self { facts, entry: facts.entries.iter().find(|entry| entry.function == Some(function))? })
    }

    pub(super) fn named(&self, places: &[Loc]) -> Named<'f> {
        let (facts, model) = (self.facts, self.model);
        // A function's name stands for its call, and a mapping's for its entry.
        let heads = |place: Loc, loc: Loc| {
            let rest = model.text(loc).get((place.span.end - loc.span.start) as usize..).unwrap_or_default();
            place.span.start == loc.span.start || rest.starts_with(['(', '{'])
        };
        let is_named =
            |loc| places.iter().any(|&place| place.contains(loc) || loc.contains(place) && heads(place, loc));
        let is_within = |step: &&Event| facts.call_stack(step.frame, step.loc).any(|(_, loc)| is_named(loc));
        let steps: Vec<_> = self.steps().iter().filter(is_within).collect();
        let value = |step: &&Event| match &step.kind {
            EventKind::Read(term) | EventKind::Compute(term) => Some(*term),
            EventKind::Write(write) => Some(write.place),
            EventKind::Call(call) => Some(call.returned),
            EventKind::Arithmetic(arithmetic) => Some(arithmetic.result),
            _ => None,
        };
        let bound = facts.bindings.iter().filter(|binding| binding.entry == self.entry.id).filter(|binding| {
            facts[binding.frame].function.is_some_and(|function| {
                let Some(local) = model.body(function).locals.get(binding.local.index()) else { return false };
                let is_variable =
                    |&place: &Loc| model.text(place) == local.name && model[function].loc().contains(place);
                let declaration = Loc::new(model[function].site.file, local.span);
                places.iter().any(|place| is_variable(place) || place.contains(declaration))
            })
        });
        Named { values: steps.iter().filter_map(value).chain(bound.map(|binding| binding.value)).collect(), steps }
    }

    /// The step itself or, if it lies in a dependency or a library, the call that leads there.
    pub(super) fn place_of(&self, step: &Event) -> Loc {
        let mut stack = self.call_stack(step.frame, step.loc);
        let is_own = |function, loc: Loc| self.model.file(loc.file).in_scope && !self.model.in_library(function);
        stack.find(|&(function, loc)| function.is_some_and(|it| is_own(it, loc))).map_or(step.loc, |(_, loc)| loc)
    }

    pub(super) fn function(&self) -> &str {
        self.facts.name(self.entry.id)
    }

    pub(super) fn steps(&self) -> &'f [Event] {
        self.facts.events_of(self.entry.id)
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = (&'f Event, &'f Write)> {
        self.facts.writes_in(self.entry.id)
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = (&'f Event, &'f Call)> {
        self.facts.calls_in(self.entry.id)
    }

    /// Every simple condition that it tests, on any path.
    pub(super) fn tests(&self) -> Vec<TermId> {
        let conditions = self.steps().iter().filter_map(Event::condition);
        conditions.flat_map(|it| self.terms.atoms(it, true)).map(|(atom, _)| atom).collect()
    }

    pub(super) fn flows(&self, from: TermId, into: TermId) -> bool {
        self.terms.ingredients(into).contains(&from)
    }

    /// Whether `term` is computed from what the model named.
    pub(super) fn carries(&self, named: &Named, term: TermId) -> bool {
        let is_named = |id| named.values.contains(&id) && self.terms.constant(id).is_none();
        self.terms.ingredients(term).into_iter().any(|id| is_named(id) || self.terms.loaded(id).is_some_and(is_named))
    }

    /// What a write adds to its place, or with `Op::Sub` takes from it.
    pub(super) fn change(&self, op: Op, write: &Write) -> Option<TermId> {
        match self.terms.operands_of(op, write.value)? {
            (left, right) if left == write.old => Some(right),
            (left, right) if right == write.old && op == Op::Add => Some(left),
            _ => None,
        }
    }

    pub(super) fn is_callers(&self, place: TermId) -> bool {
        self.terms.keys(place).any(|key| self.is_caller(key))
    }

    /// Whether a value is the contract's own holding of ether or of a token, which anyone can add to.
    pub(super) fn is_holding(&self, term: TermId) -> bool {
        self.terms.origin(term).contains(Origin::BALANCE) || self.answers_in(term).any(|(_, call)| asks_holding(call))
    }
}

pub(super) fn asks_holding(call: &Call) -> bool {
    call.invokes(erc20::BALANCE_OF) && call.args[0] == TermId::THIS
}

pub(super) fn payment(step: &Event) -> Option<Payment> {
    step.call()?.payment()
}

impl<'f> Named<'f> {
    pub(super) fn calls(&self) -> impl Iterator<Item = (&'f Event, &'f Call)> {
        self.steps.iter().filter_map(|&step| Some((step, step.call()?)))
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = (&'f Event, &'f Write)> {
        self.steps.iter().filter_map(|&step| Some((step, step.write()?)))
    }
}
