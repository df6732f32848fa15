//! The outsider passes their own contract for a token, a pool or a feed, and has it say whatever gets the call through.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{B256, U256};

use super::arguments::Arguments;
use super::corpus::Mode;
use super::lane::{Lane, MAX_STEPS};
use crate::judge::exits::LATER;
use crate::runtime::machine::{BYSTANDER, Outcome, Transaction};
use crate::step::{Call, Step};
use crate::values;
use crate::worlds::cast::{ACCOMPLICE, Actor};
use crate::worlds::function;

const MAX_TRIES: usize = 24;
const LAST_COMPARISONS: usize = 4;
const MAX_ANSWERS: usize = 6;

impl Lane<'_> {
    pub(super) fn impersonate(&mut self) {
        if self.mode == Mode::Raid && self.rng.u8(..4) > 0 {
            self.start_over();
        }
        let Some(step) = self.call_with_an_impostor() else { return };
        let state = self.machine.state().clone();
        let noted = std::mem::replace(&mut self.machine.probe.notes_comparisons, true);
        let answers = self.find_answers(&step);
        self.machine.probe.notes_comparisons = noted;
        self.machine.restore(&state);
        if self.history.steps.len() + answers.len() + 2 > MAX_STEPS {
            return;
        }
        answers.iter().for_each(|answer| drop(self.play(answer)));
        if self.play(&step).changed_state() {
            self.cash_out();
            let wait = if self.rng.bool() { LATER } else { 0 };
            self.leave(wait);
        }
    }

    /// Or else with another address that the code may not expect: the mark for ether, a second of the same, or its own.
    fn call_with_an_impostor(&mut self) -> Option<Step> {
        let function = *self.rng.choice(&self.menu.audited)?;
        let mut call = self.chooser().call(function, Actor::Outsider, false);
        let contract = call.contract(self.watch.world);
        let mut accounts = values::leaves_mut(&mut call.args);
        accounts.retain(|leaf| leaf.as_address().is_some());
        let impostor = match self.rng.u8(..8) {
            0 | 1 => *self.rng.choice(&self.menu.marks)?,
            2 => self.rng.choice(&accounts)?.as_address()?,
            3 => contract,
            _ => ACCOMPLICE,
        };
        *self.rng.choice(accounts)? = impostor.into();
        // Some functions are only for contracts, and deal with their caller.
        Some(Step::new(if self.rng.u8(..4) == 0 { Actor::Accomplice } else { Actor::Outsider }, call))
    }

    /// An answer is kept if the step gets no less far with it. Once the step works, one more may be changed, to make it pay.
    fn find_answers(&mut self, step: &Step) -> Vec<Step> {
        let world = self.watch.world;
        let reach = |outcome: &Outcome| {
            (outcome.ok, outcome.seen.questions.len(), if outcome.ok { 0 } else { outcome.seen.instructions })
        };
        let (mut answers, mut best) = (Vec::<Step>::new(), self.machine.ask(step.transaction(world)));
        for _ in 0..MAX_TRIES {
            let questions = &best.seen.questions;
            let question = if best.ok || self.rng.u8(..4) == 0 { self.rng.choice(questions) } else { questions.last() };
            let Some(answer) =
                question.filter(|_| answers.len() < MAX_ANSWERS).and_then(|&it| self.answer_to(it, &best))
            else {
                break;
            };
            let (before, was_working) = (self.machine.state().clone(), best.ok);
            answer.run(world, &mut self.machine);
            let outcome = self.machine.ask(step.transaction(world));
            self.harvest.spent += 2;
            if reach(&outcome) < reach(&best) {
                self.machine.restore(&before);
                continue;
            }
            answers.retain(|known| known.call.args[0] != answer.call.args[0]);
            answers.push(answer);
            best = outcome;
            if was_working && self.rng.u8(..3) == 0 {
                break;
            }
        }
        answers
    }

    /// `None` if the source declares no result for it.
    fn answer_to(&mut self, selector: [u8; 4], attempt: &Outcome) -> Option<Step> {
        let world = self.watch.world;
        let question = world.build.function(selector).filter(|it| !it.outputs.is_empty())?;
        let mut results = function::resolve(&question.outputs)?;
        results.iter_mut().filter(|(it, _)| it.name.is_empty()).for_each(|(it, _)| it.name.clone_from(&question.name));
        let known = if results.len() == 1 && self.rng.u8(..3) == 0 {
            self.expected_word(attempt)
        } else {
            self.genuine_answer(selector)
        };
        let answer = known.filter(|_| self.rng.bool()).unwrap_or_else(|| {
            let chooser = &mut self.chooser();
            let mut source =
                Arguments { chooser, actor: Actor::Accomplice, value: U256::ZERO, is_transfer: false, length: None };
            function::encode(&values::arguments(&results, &mut source))
        });
        let setter = world.own_function("miescAnswer")?;
        let args = vec![DynSolValue::FixedBytes(B256::right_padding_from(&selector), 4), DynSolValue::Bytes(answer)];
        Some(Step::new(Actor::Outsider, Call::new(setter, args, U256::ZERO)))
    }

    /// A magic value, say: one side of the last comparisons before a failure.
    fn expected_word(&mut self, attempt: &Outcome) -> Option<Vec<u8>> {
        let last = attempt.seen.comparisons.iter().rev().take(LAST_COMPARISONS).flat_map(|&(a, b)| [a, b]);
        let words: Vec<_> = last.filter(|word| !attempt.ok && word.bit_len() > 64).collect();
        self.rng.choice(words).map(|word| word.to_be_bytes_vec())
    }

    /// What one of the world's own contracts says, if the question has no arguments.
    fn genuine_answer(&mut self, selector: [u8; 4]) -> Option<Vec<u8>> {
        let functions = self.watch.world.functions.iter();
        let getters =
            functions.filter(|it| it.selector == Some(selector.into()) && it.read_only && it.params.is_empty());
        let getter = self.rng.choice(getters.collect::<Vec<_>>())?;
        let outcome = self.machine.ask(Transaction::call(BYSTANDER, getter.contract, selector.to_vec()));
        (outcome.ok && !outcome.output.is_empty()).then(|| outcome.output.to_vec())
    }
}
