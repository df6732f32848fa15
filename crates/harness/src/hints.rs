//! What `sema` knows of a contract that helps to deploy and search it.

use std::collections::BTreeSet;

use alloy_primitives::Address;
use miesc_evm::{FunctionHints, Hints, Mark, ProgramId, Suspicion};
use miesc_sema::facts::Access;
use miesc_sema::ir::CallKind;
use miesc_sema::model::ContractId;
use miesc_sema::term::{Op, Term, TermId};
use miesc_sema::trace::{Entry, EntryKind, Event, EventKind, Test};
use miesc_sema::{Facts, Model};
use miesc_syntax::ast::FunctionKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encodings;
use crate::needs::Needs;
use crate::subject::Subject;

const ADD: u8 = 0x01;
const MUL: u8 = 0x02;
const SUB: u8 = 0x03;
const JUMPI: u8 = 0x57;
const INVALID: u8 = 0xfe;
const LONGEST_TEXT: usize = 64;

pub(crate) fn of(subject: &Subject, program: ProgramId, facts: &Facts) -> Hints {
    let needs = Needs::new(subject, program, facts);
    let mut hints = Hints { marks: marks(subject, program, facts), ..Hints::default() };
    for entry in &facts.entries {
        let function = entry.function.map(|id| &subject.model[id]);
        let slot = match function.map(|function| (function.kind, function.name())) {
            _ if entry.kind == EntryKind::Deployment => &mut hints.constructor,
            Some((FunctionKind::Function, name)) => hints.functions.entry(name.to_owned()).or_default(),
            _ => hints.functions.entry(String::new()).or_default(),
        };
        add_effects(slot, subject, facts, entry);
        needs.add_to(slot, entry);
        // An override in a test's harness is not the audited code either.
        let file = function.map(|function| subject.model.file(function.site.file));
        slot.is_for_tests |= file.is_some_and(|file| !file.in_scope && subject.workspace.is_for_tests(file));
    }
    for term in facts.terms.ids() {
        match &facts.terms[term] {
            Term::Const(value) => hints.constants.push(*value),
            Term::Text(text) if text.len() <= LONGEST_TEXT => {
                hints.texts.extend(str::from_utf8(text).ok().map(String::from));
            }
            _ => {}
        }
    }
    for (target, need) in needs.fixed() {
        // Small addresses are precompiles, and the one of all ones is a mask.
        if (64..=160).contains(&target.bit_len()) && target.count_ones() < 160 {
            hints.fixed.push((Address::from_word(target.into()), need));
        }
    }
    hints
}

/// For code that is not audited, and so has no facts.
pub(crate) fn declared(model: &Model, contract: ContractId) -> Hints {
    let functions = model.effective_functions(contract).into_iter().map(|id| &model[id]);
    let initializer = FunctionHints { is_initializer: true, ..FunctionHints::default() };
    let functions = functions.filter(|it| it.is_initializer()).map(|it| (it.name().to_owned(), initializer.clone()));
    Hints { functions: functions.collect(), ..Hints::default() }
}

/// Overloads share their hints.
fn add_effects(hints: &mut FunctionHints, subject: &Subject, facts: &Facts, entry: &Entry) {
    let events = facts.events_of(entry.id);
    let cell = |place: TermId| facts.terms.root(facts.cell(place)).index();
    hints.reads.extend(events.iter().filter_map(Event::read).map(cell));
    hints.writes.extend(events.iter().filter_map(Event::write).map(|write| cell(write.place)));
    hints.gated |= events.iter().any(|event| matches!(facts.access(event), Access::Claimed | Access::Role));
    hints.is_initializer |= facts.is_initializer(entry.id);
    hints.calls_out |= facts.calls_in(entry.id).next().is_some();
    hints.asserts |= events.iter().any(|event| matches!(event.kind, EventKind::Condition(_, Test::Assert)));
    hints.creates |= facts.calls_in(entry.id).any(|(_, call)| call.kind == CallKind::Create);

    let frames: FxHashSet<_> = events.iter().map(|event| event.frame).collect();
    let stacks =
        frames.into_iter().flat_map(|frame| std::iter::successors(Some(frame), |&it| Some(facts[it].caller?.0)));
    let inlined: BTreeSet<_> = stacks.filter_map(|frame| facts[frame].function).chain(entry.function).collect();
    hints.encodings.extend(inlined.iter().flat_map(|&function| encodings::of(subject.model, function)));
    let is_reached =
        |&index: &usize| inlined.iter().any(|&id| subject.model[id].loc().contains(subject.flagged[index].loc));
    hints.suspects.extend((0..subject.flagged.len()).filter(is_reached));
    for list in [&mut hints.reads, &mut hints.writes, &mut hints.suspects] {
        list.sort_unstable();
        list.dedup();
    }
}

/// The compiler also adds, subtracts and panics for its own ends. Only the source tells which instructions are the user's.
fn marks(subject: &Subject, program: ProgramId, facts: &Facts) -> Vec<Mark> {
    let mut by_place = FxHashMap::default();
    for event in &facts.events {
        let in_library = facts[event.frame].function.is_some_and(|function| subject.model.in_library(function));
        match event.kind {
            // Before 0.8, SafeMath and its kin checked their input with `assert`.
            EventKind::Condition(_, Test::Assert) if !(in_library && subject.model.predates(event.loc.file, 8, 0)) => {
                by_place.extend([JUMPI, INVALID].map(|opcode| ((event.loc, opcode), Mark::Assert)));
            }
            EventKind::Arithmetic(arithmetic) if arithmetic.wraps && !arithmetic.ty.signed => {
                let is_flagged = || {
                    subject
                        .flagged
                        .iter()
                        .any(|it| it.suspicion == Suspicion::Overflow && it.region.contains(event.loc))
                };
                let opcode =
                    [(Op::Add, ADD), (Op::Mul, MUL), (Op::Sub, SUB)].into_iter().find(|(op, _)| *op == arithmetic.op);
                // Libraries of fixed-point and 512-bit numbers wrap on purpose.
                if let Some((_, opcode)) = opcode.filter(|_| !(arithmetic.deliberate || in_library) || is_flagged()) {
                    by_place.insert((event.loc, opcode), Mark::Wraps(arithmetic.ty.bits));
                }
            }
            _ => {}
        }
    }
    let mut marks = Vec::new();
    for (instruction, loc) in subject.code(program) {
        if let Some(&mark) = by_place.get(&(*loc, instruction.opcode)) {
            marks.resize(instruction.site.pc, Mark::None);
            marks.push(mark);
        }
    }
    marks
}
