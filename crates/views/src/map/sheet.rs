//! Takes from a contract's facts what the map keeps of it.

use itertools::Itertools;
use miesc_findings::threats::{Access, Impact};
use miesc_sema::ir::CallKind;
use miesc_sema::model::{ContractId, FunctionId, Type};
use miesc_sema::roles::{self, Keeper, Role};
use miesc_sema::term::{Sort, Term, TermId};
use miesc_sema::trace::{self, Call, EntryKind, Event, EventId, EventKind, Write};
use miesc_sema::{Facts, effects, naming, proxy};
use rustc_hash::FxHashSet;

use super::conditions::{self, Tested, Written};
use super::{Entry, Options, Read, Sheet, Step, StepKind, impact, relays};
use crate::access::{self, Need, NeedKind, Ways};

struct Writer<'f> {
    facts: &'f Facts<'f, 'f>,
    /// `None` if only the callers and the changes of entry points are wanted.
    details: Option<&'f Options>,
    access: access::Reader<'f>,
    tested: Tested,
    upgrades: Vec<EventId>,
    /// The places that hold the address of code which runs on the contract's storage.
    code_pointers: Vec<TermId>,
    /// Each write, by the positions of its entry and its step.
    writes: Vec<(EventId, usize, usize)>,
}

impl Sheet {
    pub(crate) fn of(facts: &Facts, details: Option<&Options>) -> Option<Self> {
        let contract = facts.contract?;
        let delegations = || facts.calls().map(|(_, call)| call).filter(|call| call.kind == CallKind::Delegate);
        let mut writer = Writer {
            facts,
            details,
            access: access::Reader::new(facts),
            tested: Tested::default(),
            upgrades: proxy::upgrades(facts).iter().map(|(event, _)| event.id).collect(),
            code_pointers: delegations().flat_map(|call| facts.sources(call.target)).unique().collect(),
            writes: Vec::new(),
        };
        let mut entries = writer.entries(contract);
        let getters = writer.getters(contract);
        writer.mark_grants(&mut entries);
        let asked = delegations().flat_map(|call| facts.answers_in(call.target));
        let asks_for_code = asked.filter_map(|(_, call)| Some(format!("{}()", call.name.as_ref()?))).unique().collect();
        Some(Self { contract, entries, offices: writer.access.offices.into_keys().collect(), getters, asks_for_code })
    }
}

impl Writer<'_> {
    fn entries(&mut self, first: ContractId) -> Vec<Entry> {
        let facts = self.facts;
        let is_diamond = proxy::Proxy::of(facts).is_some();
        // Each facet's entries start with its deployment.
        let (mut facets, mut contract) = ([first].into_iter().chain(facts.facets.iter().copied()), first);
        let mut entries = Vec::new();
        for entry in &facts.entries {
            let is_deployment = entry.kind == EntryKind::Deployment;
            if is_deployment && !is_diamond {
                contract = facets.next().unwrap_or(contract);
            }
            let is_read_only = entry.function.is_some_and(|id| facts.model[id].is_read_only());
            let is_wanted = self.details.is_some() || !(is_read_only || is_deployment || entry.always_reverts);
            if entry.kind != EntryKind::Internal && is_wanted {
                entries.push(self.entry(entry, contract, entries.len()));
            }
        }
        entries
    }

    fn entry(&mut self, entry: &trace::Entry, contract: ContractId, position: usize) -> Entry {
        let facts = self.facts;
        let (function, events) = (entry.function.map(|id| &facts.model[id]), facts.events_of(entry.id));
        let gaps = [
            (!entry.missing_code.is_empty(), "the source of a modifier or a hook is missing"),
            (entry.truncated, "it is too long for all of its calls to be followed"),
        ];
        let gaps = gaps.into_iter().filter_map(|(applies, gap)| applies.then_some(gap));
        let mut found = Entry {
            contract,
            function: entry.function,
            name: facts.name(entry.id).to_owned(),
            is_deployment: entry.kind == EntryKind::Deployment,
            is_read_only: function.is_some_and(|it| it.is_read_only()),
            callers: match events.iter().find(|event| event.arm == entry.root) {
                _ if entry.always_reverts => Ways::NOBODY,
                Some(event) => self.access.of_step(event),
                None => self.access.of_arm(entry.root),
            },
            steps: self.steps(entry, position),
            reads: Vec::new(),
            runs: Vec::new(),
            checks: Vec::new(),
            waits: conditions::waits(facts, entry),
            links: Vec::new(),
            modules: Vec::new(),
            module_of: None,
            assumptions: Vec::new(),
            notes: entry.always_reverts.then(|| "It always reverts.".to_owned()).into_iter().collect(),
            gaps: gaps.chain(entry.unfollowed.iter().map(|(_, why)| why.reason())).unique().collect(),
            trace: entry.id,
        };
        if let Some(need) = self.need_of_all(entry, &found) {
            let need = Ways::from(need);
            found.callers = found.callers.and(&need);
            found.steps.iter_mut().for_each(|step| step.callers = step.callers.and(&need));
        }
        if self.details.is_some() {
            found.runs = facts.functions_run(entry.id).into_iter().unique().collect();
            let reads = events.iter().filter_map(|event| Some((facts.cell(event.read()?), self.holder(event))));
            found.reads = reads.unique().map(|(cell, function)| self.read(cell, function)).unique().collect();
            let checks = events.iter().filter(|event| event.condition().is_some()).unique_by(|event| event.loc);
            found.checks = checks.filter_map(|event| conditions::check_text(facts, event)).unique().collect();
        }
        found
    }

    /// What holds of the whole entry point, though the conditions of its steps do not show it.
    fn need_of_all(&self, entry: &trace::Entry, found: &Entry) -> Option<Need> {
        let facts = self.facts;
        if let Some(loc) = facts.unseen_guard(entry.id) {
            let code = conditions::on_one_line(facts.model.text(loc)).replace('`', "'");
            return Some(Need::new(NeedKind::Unknown, format!("the source of `{code:.60}` is missing")));
        }
        if entry.truncated {
            return Some(Need::new(NeedKind::Unknown, "it is too long for all of its checks to be followed"));
        }
        // The modifier of an initializer keeps books of its own, outside the latch.
        let modifier = facts.model[entry.function?].initializer_modifier()?;
        let mut need = Need::new(NeedKind::FirstCall, "");
        if !found.changes().any(|step| step.callers.access() == Access::Once) {
            need.assumptions.push(format!("`{modifier}` lets only the first call pass"));
        }
        Some(need)
    }

    fn read(&self, place: TermId, function: Option<FunctionId>) -> Read {
        Read { target: naming::variable_name(self.facts, place), variable: self.facts.terms.variable(place), function }
    }

    /// The innermost function on the way to a step that is no library's.
    fn holder(&self, event: &Event) -> Option<FunctionId> {
        self.facts.callers(event).find(|&function| !self.facts.model.in_library(function))
    }

    fn steps(&mut self, entry: &trace::Entry, position: usize) -> Vec<Step> {
        let facts = self.facts;
        let companions = self.details.iter().flat_map(|options| &options.companions);
        let written: Vec<_> = companions.map(|variable| Written::of(facts, entry, variable)).collect();
        let mut steps = Vec::new();
        for event in facts.events_of(entry.id) {
            if !(event.acts() || self.details.is_some() && event.call().is_some()) {
                continue;
            }
            let mut step = self.step(event);
            if step.callers.is_nobody() {
                continue;
            }
            if self.details.is_some() {
                step.checked = self.tested.on_the_way_to(facts, event.arm);
                let certain = written.iter().filter(|it| it.follows_from(facts, event.arm));
                step.companions = certain.map(|it| it.variable.clone()).collect();
            }
            if step.kind == StepKind::Write {
                self.writes.push((event.id, position, steps.len()));
            }
            steps.push(step);
        }
        steps
    }

    fn step(&mut self, event: &Event) -> Step {
        let facts = self.facts;
        let (impact, text) = impact::describe(facts, event);
        let is_deployment = facts[event.entry].kind == EntryKind::Deployment;
        let mut step = Step {
            kind: StepKind::SelfDestruct,
            target: "selfdestruct".to_owned(),
            account: None,
            variable: None,
            text,
            impact,
            moves_funds: true,
            callers: if is_deployment { Ways::anyone() } else { self.access.of_step(event) },
            function: self.holder(event),
            loc: effects::place_in_scope(facts, event).unwrap_or(event.loc),
            grants: Vec::new(),
            checked: Vec::new(),
            companions: Vec::new(),
            schedules: false,
            relay: None,
        };
        match &event.kind {
            EventKind::Write(write) => self.describe_write(&mut step, event, write),
            EventKind::Call(call) => {
                describe_call(facts, &mut step, call);
                step.relay = relays::of(facts, &mut self.access, event, call).filter(|_| !is_deployment);
            }
            _ => {}
        }
        step
    }

    fn describe_write(&self, step: &mut Step, event: &Event, write: &Write) {
        let facts = self.facts;
        step.kind = if effects::is_restored(facts, event, write) { StepKind::Lock } else { StepKind::Write };
        step.target = naming::variable_name(facts, write.place);
        step.variable = facts.terms.variable(write.place);
        step.moves_funds = step.impact == Impact::Funds;
        step.schedules = conditions::lies_ahead(facts, write.value);
        if self.upgrades.contains(&event.id) || self.code_pointers.iter().any(|&it| facts.may_alias(it, write.place)) {
            (step.impact, step.text) = (Impact::Code, "replaces the implementation".to_owned());
        }
    }

    fn getters(&mut self, contract: ContractId) -> Vec<(String, String)> {
        let (facts, model) = (self.facts, self.facts.model);
        let mut getters = Vec::new();
        for (entry, function) in facts.entry_points() {
            if matches!(facts.terms.sort(entry.returned), Sort::Address | Sort::Bool)
                && let Some(Role { name, keeper: Keeper::Place(place) }) = roles::kept(facts, entry.returned)
            {
                getters.push((function.name(), name, Some(place)));
            }
        }
        for variable in model.state_variables(contract).map(|id| &model[id]).filter(|it| it.is_public()) {
            if variable.ty.is_address() || variable.ty.element() == Type::Bool {
                let place = facts.terms.find(&Term::State(variable.id));
                getters.push((variable.name().as_str(), variable.name().to_string(), place));
            }
        }
        for (_, name, place) in &getters {
            self.access.offices.entry(name.clone()).or_insert(*place);
        }
        getters.into_iter().map(|(view, name, _)| (format!("{view}()"), name)).collect()
    }

    fn mark_grants(&self, entries: &mut [Entry]) {
        for (name, place) in self.access.offices.iter().filter_map(|(name, place)| Some((name, (*place)?))) {
            let grants: FxHashSet<_> = roles::grants(self.facts, place).map(|(event, _)| event.id).collect();
            for &(_, entry, step) in self.writes.iter().filter(|(event, ..)| grants.contains(event)) {
                entries[entry].steps[step].grants.push(name.clone());
            }
        }
    }
}

fn describe_call(facts: &Facts, step: &mut Step, call: &Call) {
    let (interface, account) = (naming::interface(facts, call), naming::account_name(facts, call.target));
    step.kind = match call.kind {
        CallKind::Create => StepKind::Create,
        _ if call.read_only => StepKind::Question,
        _ if call.payment().is_some() => StepKind::Payment,
        _ => StepKind::Call,
    };
    step.moves_funds = step.kind == StepKind::Payment;
    step.target = match (call.kind, &call.name, &call.returns) {
        (CallKind::Create, _, &Type::Contract(created)) => format!("{}.constructor", facts.model[created].name()),
        (CallKind::Create, ..) => "create".to_owned(),
        (_, Some(name), _) => format!("{interface}.{name}"),
        (CallKind::Delegate, ..) => format!("{account}.delegatecall"),
        (CallKind::Static, ..) => format!("{account}.staticcall"),
        (CallKind::Send, ..) => format!("{account}.send"),
        (CallKind::Transfer, ..) => format!("{account}.transfer"),
        _ => format!("{account}.call"),
    };
    step.account = Some(if call.target == TermId::THIS { "this".to_owned() } else { account });
}
