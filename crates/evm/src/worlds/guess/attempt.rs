//! Finding arguments that a constructor or an initialiser accepts, by keeping whichever guess gets furthest.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

use super::Deployer;
use super::arguments::Guess;
use crate::runtime::machine::Outcome;
use crate::runtime::program::ProgramId;
use crate::runtime::revert::describe;
use crate::values;
use crate::worlds::action::Action;
use crate::worlds::cast::{self, StandIn};
use crate::worlds::function::Function;

/// The instructions that all tries of one function may take together.
const MAX_INSTRUCTIONS: u64 = 10_000_000;

pub(super) enum Goal {
    Deploy {
        program: ProgramId,
        nonce: u64,
        libraries: Vec<Address>,
    },
    Initialise,
    /// A call that we can do without.
    Try,
    /// A call that is only of use if it creates a contract.
    Create,
}

#[derive(Clone)]
struct Input {
    args: Vec<DynSolValue>,
    value: U256,
}

/// How a new guess differs from the first.
#[derive(Clone, Copy)]
struct Manner {
    wild: bool,
    wants_contracts: bool,
    length: usize,
}

impl Deployer<'_, '_> {
    /// On failure, says what the function did with the best guess, as in "reverts".
    pub(super) fn attempt(&mut self, function: &Function, goal: &Goal) -> Result<Outcome, String> {
        let tries = if matches!(goal, Goal::Try | Goal::Create) { 12 } else { 400 };
        let mut manner = Manner { wild: false, wants_contracts: false, length: 1 };
        let mut input = self.guess(function, manner);
        let mut best: Option<(Input, Outcome)> = None;
        let mut spent = 0;
        for round in 0..tries {
            let outcome = match self.try_once(function, goal, input.clone()) {
                Ok(outcome) => return Ok(outcome),
                Err(outcome) => *outcome,
            };
            spent += outcome.seen.instructions;
            let missing = outcome.seen.missing.filter(|account| !account.is_zero());
            // `weth.deposit{value: 500 ether}()` makes no comparison to learn the amount from.
            let lacking = outcome.seen.unaffordable.filter(|_| function.payable && outcome.seen.instructions > 0);
            let (furthest, seen) = match best.take() {
                Some(best) if best.1.seen.instructions > outcome.seen.instructions => best,
                _ => (input.clone(), outcome),
            };
            let is_hopeless = function.params.is_empty() && !function.payable;
            input = match missing {
                _ if lacking.is_some() && round < 16 => {
                    Input { value: input.value.saturating_add(lacking.unwrap_or_default()), ..input }
                }
                Some(account) if cast::is_guessed_person(account) && !manner.wants_contracts => {
                    manner.wants_contracts = true;
                    self.guess(function, manner)
                }
                Some(account) if !cast::is_guessed_person(account) && round < 8 && !self.is_ours(account) => {
                    self.place(account, StandIn::Token);
                    input
                }
                _ if is_hopeless => return Err(describe(self.build, &seen)),
                _ if round % 16 == 1 => self.guess(function, Manner { length: (round / 16 + 2) % 4, ..manner }),
                _ => self.vary(function, furthest.clone(), &seen, manner),
            };
            if spent > MAX_INSTRUCTIONS || (self.stop)() {
                return Err(describe(self.build, &seen));
            }
            best = Some((furthest, seen));
        }
        Err(best.map(|(_, outcome)| describe(self.build, &outcome)).unwrap_or_default())
    }

    /// Whether one of our deployments has or will have this address.
    fn is_ours(&self, account: Address) -> bool {
        (1..=self.nonce).any(|nonce| cast::DEPLOYER.create(nonce) == account)
    }

    fn try_once(
        &mut self,
        function: &Function,
        goal: &Goal,
        Input { args, value }: Input,
    ) -> Result<Outcome, Box<Outcome>> {
        let mut action = match *goal {
            Goal::Deploy { program, nonce, ref libraries } => {
                Action::Deploy { program, nonce, args, value, libraries: libraries.clone() }
            }
            _ => Action::Call { from: cast::DEPLOYER, function: Box::new(function.clone()), args, value, made: None },
        };
        let before = matches!(goal, Goal::Create).then(|| self.machine.state().clone());
        let outcome = action.run(&mut self.machine);
        if let Some(before) = before.filter(|_| outcome.created.is_empty()) {
            self.machine.restore(&before);
            return Err(Box::new(outcome));
        }
        if !outcome.ok {
            return Err(Box::new(outcome));
        }
        if let Action::Call { made, .. } = &mut action {
            *made =
                outcome.word().map(|word| Address::from_word(word.into())).filter(|it| outcome.created.contains(it));
        }
        self.setup.push(action);
        Ok(outcome)
    }

    fn guess(&mut self, function: &Function, Manner { wild, wants_contracts, length }: Manner) -> Input {
        let constants = function.program.map_or(&[][..], |program| &self.build.programs[program].hints.constants);
        let pays = function.payable && !(wild && self.rng.bool());
        let mut guess = Guess {
            deployer: self,
            hints: &function.hints,
            constants,
            wild,
            wants_contracts,
            length,
            asked: Vec::new(),
        };
        Input {
            args: values::arguments(&function.params, &mut guess),
            value: if pays { cast::ETHER } else { U256::ZERO },
        }
    }

    /// Changes one thing: to pass a comparison that the call made, or at random.
    fn vary(&mut self, function: &Function, mut input: Input, outcome: &Outcome, manner: Manner) -> Input {
        if self.rng.bool() {
            let mut places = values::words_mut(&mut input.args);
            let mut words: Vec<_> = places.iter().map(|place| values::word_of(place)).collect();
            words.extend(function.payable.then_some(input.value));
            if values::solve(&mut words, &outcome.seen.comparisons, &mut self.rng) {
                places
                    .iter_mut()
                    .zip(&words)
                    .for_each(|(place, &word)| **place = values::with_word(place.clone(), word));
                input.value = words.get(places.len()).copied().unwrap_or_default();
                return input;
            }
        }
        let length = input.args.iter().find_map(DynSolValue::as_array).map_or(manner.length, <[_]>::len);
        let wild = self.rng.u8(..8) > 0;
        let mut other = self.guess(function, Manner { wild, length, ..manner });
        match self.rng.usize(..input.args.len() + usize::from(function.payable)) {
            index if index < input.args.len() => input.args[index] = other.args.swap_remove(index),
            _ => input.value = other.value,
        }
        input
    }
}
