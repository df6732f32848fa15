//! Makes a sequence as short and plain as it can be while its verdict gets no weaker.

use alloy_primitives::U256;

use super::fairness::is_beyond_real_use;
use super::symptom::Symptom;
use super::{Cause, Harm, Judge, Verdict};
use crate::step::{Call, Step};

use crate::worlds::Source;
use crate::worlds::cast::{ACCOMPLICE, Actor, ETHER, REFUSER};
use crate::{Stop, values};

/// The instructions that shrinking one sequence may take.
const MAX_INSTRUCTIONS: u64 = 60_000_000;
/// Each try at a checkup's sequence has everybody leave four times.
const MAX_CHECKUP_INSTRUCTIONS: u64 = 600_000_000;
const MAX_PASSES: usize = 6;
const WAITS: [u64; 6] = [0, 12, 3600, 86_400, 7 * 86_400, 30 * 86_400];

struct Shrinker<'j, 'w> {
    judge: &'j mut Judge<'w>,
    symptom: Symptom,
    steps: Vec<Step>,
    verdict: Verdict,
    last_instruction: u64,
    stop: Stop<'j>,
}

pub(crate) fn shrink(
    judge: &mut Judge,
    symptom: Symptom,
    steps: Vec<Step>,
    stop: Stop,
) -> Option<(Vec<Step>, Verdict)> {
    let verdict = judge.judge(symptom, &steps)?;
    let most = if symptom == Symptom::Change || verdict.proven && judge.world.source == Source::Fixture {
        MAX_CHECKUP_INSTRUCTIONS
    } else {
        MAX_INSTRUCTIONS
    };
    let last_instruction = judge.machine.instructions + most;
    let mut shrinker = Shrinker { judge, symptom, steps, verdict, last_instruction, stop };
    for _ in 0..MAX_PASSES {
        let before = shrinker.steps.clone();
        shrinker.drop_steps();
        shrinker.simplify_steps();
        shrinker.simplify_actors();
        shrinker.enlarge();
        if !is_worth_polishing(&shrinker.verdict, symptom, shrinker.judge.world.source) {
            break;
        }
        shrinker.simplify_accounts();
        shrinker.simplify_numbers();
        if shrinker.steps == before {
            break;
        }
    }
    let Shrinker { judge, steps, mut verdict, .. } = shrinker;
    let is_failure = matches!(verdict.harm, Harm::Stranded { .. } | Harm::Jammed | Harm::Obstructed);
    verdict.proven &= !(is_failure && is_beyond_real_use(&steps, judge.world));
    Some((steps, verdict))
}

/// In a fixture's world, each try costs experiments, and what is neither proven nor a drain is never shown.
fn is_worth_polishing(verdict: &Verdict, symptom: Symptom, source: Source) -> bool {
    let is_drain = matches!(verdict.harm, Harm::Theft { cause: Cause::Drained(_), .. });
    verdict.proven || is_drain || symptom != Symptom::Change && source != Source::Fixture
}

fn strength(verdict: &Verdict) -> [bool; 6] {
    let is_reentrancy = matches!(verdict.harm, Harm::Theft { cause: Cause::Reentrancy, .. });
    let is_explained = !matches!(verdict.harm, Harm::Theft { cause: Cause::Unknown, .. });
    let is_grave = verdict.proven && !matches!(verdict.harm, Harm::Theft { cause: Cause::RoundTrip, .. });
    [
        verdict.proven,
        is_explained,
        is_reentrancy,
        is_grave,
        verdict.proven && !verdict.is_dust,
        verdict.proven && verdict.suspect.is_some(),
    ]
}

impl Shrinker<'_, '_> {
    /// Keeps an edit if the verdict stands, and says whether it did.
    fn attempt(&mut self, edit: impl FnOnce(&mut Vec<Step>)) -> bool {
        let mut steps = self.steps.clone();
        edit(&mut steps);
        if steps == self.steps || self.judge.machine.instructions > self.last_instruction || (self.stop)() {
            return false;
        }
        let verdict = self.judge.judge(self.symptom, &steps).filter(|it| strength(it) >= strength(&self.verdict));
        verdict.map(|verdict| (self.steps, self.verdict) = (steps, verdict)).is_some()
    }

    fn enlarge(&mut self) {
        if let Some(larger) = self.judge.enlarged(&self.steps, &self.verdict) {
            self.attempt(|steps| *steps = larger);
        }
    }

    fn drop_steps(&mut self) {
        // A deposit and its withdrawal, say, can only go together.
        for length in [8, 4, 2, 1] {
            for start in (0..self.steps.len()).rev() {
                let end = start + length;
                if end <= self.steps.len() {
                    self.attempt(|steps| {
                        let waited: u64 = steps.drain(start..end).map(|step| step.wait).sum();
                        steps.iter_mut().skip(start).take(1).for_each(|next| next.wait += waited);
                    });
                }
            }
        }
    }

    fn simplify_steps(&mut self) {
        for index in 0..self.steps.len() {
            // A contract's call with no data comes just before that of its `fallback` with some.
            let call = self.steps[index].call.clone();
            if self.judge.world.functions[call.function].takes_raw_data() {
                self.attempt(|steps| {
                    steps[index].call = Call { function: call.function - 1, args: Vec::new(), ..call }
                });
            }
            self.attempt(|steps| steps[index].callback = None);
            self.attempt(|steps| steps[index].callback.iter_mut().for_each(|callback| callback.times = 1));
            let inner = self.steps[index].callback.as_ref().map_or(0, |callback| callback.calls.len());
            for place in (0..inner).rev() {
                self.attempt(|steps| {
                    let callback = steps[index].callback.as_mut().filter(|it| it.calls.len() > 1);
                    callback.into_iter().for_each(|callback| drop(callback.calls.remove(place)));
                });
            }
            let waited = self.steps[index].wait;
            let _ = WAITS.into_iter().any(|wait| wait >= waited || self.attempt(|steps| steps[index].wait = wait));
        }
    }

    /// Prefers users to administrators, few people to many, and an outsider with no code to one with some.
    fn simplify_actors(&mut self) {
        use Actor::{Accomplice, Delegated, Lure, Outsider, Refuser, User};
        let world = self.judge.world;
        let mut recasts = Vec::new();
        for from in self.steps.iter().map(|step| step.actor).filter(|actor| actor.is_honest()) {
            let simpler = world.cast.users.iter().take(2).map(|&user| User(user)).take_while(|&user| user != from);
            recasts.extend(simpler.map(|user| (from, user)).filter(|pair| !recasts.contains(pair)).collect::<Vec<_>>());
        }
        recasts.sort_by_key(|(from, _)| from.is_user());
        if world.source != Source::Suite {
            recasts.extend([(Delegated, Accomplice), (Lure, Accomplice), (Refuser, Outsider)]);
            recasts.extend([(Accomplice, Outsider), (Delegated, Outsider)]);
        }
        for (from, to) in recasts {
            let recast = |step: &mut Step| {
                if step.actor == from && (step.callback.is_none() || to == Accomplice) {
                    step.actor = to;
                }
            };
            let rename = |step: &mut Step| {
                recast(step);
                values::replace_address(&mut step.call.args, world.cast.sender(from), world.cast.sender(to));
            };
            let is_renamed = from.is_user() && self.attempt(|steps| steps.iter_mut().for_each(rename));
            if !is_renamed && !self.attempt(|steps| steps.iter_mut().for_each(recast)) {
                for index in 0..self.steps.len() {
                    self.attempt(|steps| recast(&mut steps[index]));
                }
            }
        }
    }

    /// Among arguments, prefers the outsider to their contracts, and the first user to the second.
    fn simplify_accounts(&mut self) {
        let cast = &self.judge.world.cast;
        let mut changes = vec![(REFUSER, cast.outsider), (ACCOMPLICE, cast.outsider)];
        changes.extend(cast.users.get(1).map(|&second| (second, cast.users[0])));
        for (old, new) in changes {
            self.attempt(|steps| {
                steps
                    .iter_mut()
                    .flat_map(Step::calls_mut)
                    .for_each(|call| values::replace_address(&mut call.args, old, new));
            });
        }
    }

    /// Prefers one ether, since an amount of 1 wei reads as a rounding error.
    fn simplify_numbers(&mut self) {
        let mut round = vec![ETHER, ETHER * U256::from(2), ETHER * U256::from(10)];
        // A fixture's tokens may have few decimals, and then only this would fit.
        round.extend((self.judge.world.source != Source::Fixture).then_some(U256::ONE));
        let mut distinct = numbers(&self.steps);
        distinct.sort_unstable();
        distinct.dedup();
        // An amount that is paid in and taken out has to change in both places at once.
        let is_amount = |number: &U256| number.bit_len() > 8;
        self.attempt(|steps| edit_numbers(steps, |_, number| if is_amount(&number) { ETHER } else { number }));
        for old in distinct.into_iter().filter(is_amount) {
            for new in round.iter().copied().take_while(|&new| new != old) {
                if self.attempt(|steps| edit_numbers(steps, |_, number| if number == old { new } else { number })) {
                    break;
                }
            }
        }
        let is_theft = matches!(self.verdict.harm, Harm::Theft { .. });
        for place in 0..numbers(&self.steps).len() {
            let old = numbers(&self.steps)[place];
            let simpler = [U256::ZERO].into_iter().chain(round.iter().copied().filter(|_| is_amount(&old) || is_theft));
            for new in simpler.take_while(|&new| new != old) {
                if self.attempt(|steps| edit_numbers(steps, |at, number| if at == place { new } else { number })) {
                    break;
                }
            }
        }
    }
}

/// Visits the ether of every call, and then every number among their arguments, each with its place in that order.
fn edit_numbers(steps: &mut [Step], mut edit: impl FnMut(usize, U256) -> U256) {
    let calls = steps.iter_mut().flat_map(Step::calls_mut);
    let (values, args): (Vec<_>, Vec<_>) = calls.map(|call| (&mut call.value, &mut call.args)).unzip();
    let first_argument = values.len();
    for (place, value) in values.into_iter().enumerate() {
        *value = edit(place, *value);
    }
    for (word, place) in args.into_iter().flat_map(|args| values::words_mut(args)).zip(first_argument..) {
        *word = values::with_word(word.clone(), edit(place, values::word_of(word)));
    }
}

fn numbers(steps: &[Step]) -> Vec<U256> {
    let mut numbers = Vec::new();
    edit_numbers(&mut steps.to_vec(), |_, number| {
        numbers.push(number);
        number
    });
    numbers
}
