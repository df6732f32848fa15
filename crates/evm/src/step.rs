//! One transaction of a sequence.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

use crate::runtime::helpers::abi;
use crate::runtime::machine::{Machine, Outcome, Transaction};
use crate::values::{self, Purpose};
use crate::worlds::World;
use crate::worlds::cast::{ACCOMPLICE, Actor};

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// An index into [`World::functions`].
    pub function: usize,
    /// The contract, if an earlier step made it.
    pub made: Option<Address>,
    pub args: Vec<DynSolValue>,
    pub value: U256,
}

impl Call {
    pub fn new(function: usize, args: Vec<DynSolValue>, value: U256) -> Self {
        Self { function, made: None, args, value }
    }

    pub fn contract(&self, world: &World) -> Address {
        self.made.unwrap_or(world.functions[self.function].contract)
    }

    /// The amount, the token and the pair, if it has the outsider's contract trade there.
    pub fn sale(&self, world: &World) -> Option<(U256, Address, Address)> {
        let &[DynSolValue::Uint(amount, _), DynSolValue::Address(token), DynSolValue::Address(pair)] = &self.args[..]
        else {
            return None;
        };
        (self.contract(world) == ACCOMPLICE).then_some((amount, token, pair))
    }

    /// The contract that it deals with, past the outsider's own.
    pub(crate) fn venue(&self, world: &World) -> Address {
        self.sale(world).map_or_else(|| self.contract(world), |(.., pair)| pair)
    }

    /// Changes each argument that is a number, by what it is for. So it does with the fields of a struct that has an amount.
    pub(crate) fn edit_numbers(&mut self, world: &World, edit: impl Fn(Purpose, U256) -> U256) {
        let function = &world.functions[self.function];
        for (place, arg) in self.args.iter_mut().enumerate() {
            let param = &function.params[place].0;
            match arg {
                // A pool of several tokens takes a list of amounts.
                DynSolValue::Array(items) if values::mentions(&param.name, &["amount"]) => {
                    items.iter_mut().for_each(|item| edit_number(item, |it| edit(function.purpose(place), it)));
                }
                DynSolValue::Tuple(fields) if function.amount_field(place).is_some() => {
                    for (field, purpose) in fields.iter_mut().zip(param.components.iter().map(Purpose::of_field)) {
                        edit_number(field, |it| purpose.map_or(it, |purpose| edit(purpose, it)));
                    }
                }
                _ => edit_number(arg, |it| edit(function.purpose(place), it)),
            }
        }
    }

    /// The amount at one of its function's [sizing places](crate::Function::sizing_places), and the bits of its type.
    pub(crate) fn amount_at(&self, world: &World, place: usize) -> Option<(U256, usize)> {
        match world.functions[self.function].amount_field(place) {
            Some(field) => self.args[place].as_tuple()?[field].as_uint(),
            None => self.args[place].as_uint(),
        }
    }

    pub(crate) fn set_amount(&mut self, world: &World, place: usize, amount: U256) {
        match (world.functions[self.function].amount_field(place), &mut self.args[place]) {
            (Some(field), DynSolValue::Tuple(fields)) => edit_number(&mut fields[field], |_| amount),
            (_, arg) => edit_number(arg, |_| amount),
        }
    }

    /// Makes it about an order or a position that nobody has.
    pub(crate) fn use_unknown_ids(&mut self, world: &World) {
        self.edit_numbers(world, |purpose, it| if purpose == Purpose::Id { U256::from(u8::MAX) } else { it });
    }

    /// It takes an amount, and is given none.
    pub(crate) fn is_for_nothing(&self, world: &World) -> bool {
        world.functions[self.function].amount_places().next().is_some() && self.amounts(world).all(|it| it.is_zero())
    }

    /// Those among its arguments, and its ether.
    pub(crate) fn amounts(&self, world: &World) -> impl Iterator<Item = U256> {
        let places = world.functions[self.function].sizing_places();
        places.filter_map(|place| Some(self.amount_at(world, place)?.0)).chain([self.value])
    }

    pub fn data(&self, world: &World) -> Vec<u8> {
        world.functions[self.function].encode(&self.args)
    }
}

/// To at most what its type holds.
fn edit_number(value: &mut DynSolValue, edit: impl FnOnce(U256) -> U256) {
    if let DynSolValue::Uint(number, bits) = value {
        *number = edit(*number).min(U256::MAX >> (256 - *bits));
    }
}

/// What the outsider's code does when it is called in the course of its own call.
#[derive(Clone, Debug, PartialEq)]
pub struct Callback {
    /// In turn. Never empty.
    pub calls: Vec<Call>,
    pub times: u8,
}

impl Callback {
    pub fn once(call: Call) -> Self {
        Self { calls: vec![call], times: 1 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub actor: Actor,
    pub call: Call,
    pub callback: Option<Callback>,
    /// The seconds that pass before it.
    pub wait: u64,
}

impl Step {
    pub fn new(actor: Actor, call: Call) -> Self {
        Self { actor, call, callback: None, wait: 0 }
    }

    /// Its call, and then those of its callback.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        [&self.call].into_iter().chain(self.callback.iter().flat_map(|callback| &callback.calls))
    }

    pub(crate) fn calls_mut(&mut self) -> impl Iterator<Item = &mut Call> {
        [&mut self.call].into_iter().chain(self.callback.iter_mut().flat_map(|callback| &mut callback.calls))
    }

    pub(crate) fn transaction(&self, world: &World) -> Transaction {
        let (function, sender) = (&world.functions[self.call.function], world.cast.sender(self.actor));
        let (origin, delegates) = (world.cast.origin(self.actor), self.actor == Actor::Delegated);
        // With no callback, the outsider's code would only pass the call on.
        let Some(callback) = &self.callback else {
            let call = function.transaction(sender, self.call.contract(world), self.call.data(world));
            return Transaction { value: self.call.value, origin, delegates, ..call };
        };
        let encode =
            |call: &Call| abi::Call { to: call.contract(world), value: call.value, data: call.data(world).into() };
        let (again, times) = (callback.calls.iter().map(encode).collect(), U256::from(callback.times));
        let data = abi::miescActCall { first: encode(&self.call), again, times }.abi_encode();
        let may_cheat = self.calls().any(|call| world.functions[call.function].may_cheat);
        Transaction { delegates, may_cheat, ..function.transaction(origin, sender, data) }
    }

    /// The same step by another, who also takes the actor's place in its arguments.
    pub(crate) fn recast(&self, actor: Actor, world: &World) -> Self {
        let mut step = Self { actor, ..self.clone() };
        for call in step.calls_mut() {
            values::replace_address(&mut call.args, world.cast.sender(self.actor), world.cast.sender(actor));
        }
        step
    }

    pub(crate) fn at_once(&self) -> Self {
        Self { wait: 0, ..self.clone() }
    }

    pub(crate) fn run(&self, world: &World, machine: &mut Machine) -> Outcome {
        machine.state_mut().elapsed += self.wait;
        machine.run(self.transaction(world))
    }

    /// A call to a mock that is no token, and so most likely a feed.
    pub(crate) fn moves_price(&self, world: &World) -> bool {
        let function = &world.functions[self.call.function];
        let hands_out = function.contract == crate::CHEATCODES || world.tokens().any(|it| it == function.contract);
        function.is_scenery() && !hands_out
    }

    /// A call to a setter that a test's harness adds to an audited contract.
    pub(crate) fn forges_state(&self, world: &World) -> bool {
        let (function, contract) = (&world.functions[self.call.function], self.call.contract(world));
        function.hints.is_for_tests
            && !function.read_only
            && world.is_audited(contract)
            && !world.tokens().any(|it| it == contract)
    }

    /// The function that it has the outsider's contract answer from now on, and the encoded answer.
    pub fn answer<'w>(&self, world: &'w World) -> Option<(&'w alloy_json_abi::Function, &[u8])> {
        let [DynSolValue::FixedBytes(question, 4), DynSolValue::Bytes(answer)] = &self.call.args[..] else {
            return None;
        };
        let question =
            world.build.function(*question.first_chunk()?).filter(|_| self.call.contract(world) == ACCOMPLICE)?;
        Some((question, answer))
    }

    pub(crate) fn is_misrouted(&self, world: &World) -> bool {
        self.calls().any(|call| world.functions[call.function].is_misrouted(&call.args))
    }

    /// Whether one of these addresses is anywhere in its arguments.
    pub(crate) fn names(&self, accounts: &[Address], world: &World) -> bool {
        let is_named = |bytes: &[u8]| accounts.iter().any(|account| account[..] == *bytes);
        self.calls().any(|call| call.data(world).windows(20).any(is_named))
    }
}

/// The steps at the indices that are `wanted`. The wait of one that is left out passes on to the next.
pub(crate) fn only(steps: &[Step], wanted: impl Fn(usize) -> bool) -> Vec<Step> {
    let (mut kept, mut wait) = (Vec::new(), 0);
    for (index, step) in steps.iter().enumerate() {
        wait += step.wait;
        if wanted(index) {
            kept.push(Step { wait: std::mem::take(&mut wait), ..step.clone() });
        }
    }
    kept
}

pub(crate) fn without_outsider(steps: &[Step]) -> Vec<Step> {
    only(steps, |index| steps[index].actor.is_honest())
}
