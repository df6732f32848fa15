//! One transaction of a sequence.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

use crate::runtime::helpers::abi;
use crate::runtime::machine::{Machine, Outcome, Transaction};
use crate::worlds::World;
use crate::worlds::cast::Actor;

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

    pub fn data(&self, world: &World) -> Vec<u8> {
        world.functions[self.function].encode(&self.args)
    }
}

/// What the outsider's code does when it is called in the course of its own call.
#[derive(Clone, Debug, PartialEq)]
pub struct Callback {
    pub call: Call,
    pub times: u8,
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

    /// Its call, and then that of its callback.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        [&self.call].into_iter().chain(self.callback.as_ref().map(|callback| &callback.call))
    }

    pub(crate) fn calls_mut(&mut self) -> impl Iterator<Item = &mut Call> {
        [&mut self.call].into_iter().chain(self.callback.as_mut().map(|callback| &mut callback.call))
    }

    pub(crate) fn transaction(&self, world: &World) -> Transaction {
        let (function, sender) = (&world.functions[self.call.function], world.cast.sender(self.actor));
        if !self.actor.is_contract() {
            let call = function.transaction(sender, self.call.contract(world), self.call.data(world));
            return Transaction { value: self.call.value, ..call };
        }
        let encode =
            |call: &Call| abi::Call { to: call.contract(world), value: call.value, data: call.data(world).into() };
        let (again, times) =
            self.callback.as_ref().map(|it| (encode(&it.call), U256::from(it.times))).unwrap_or_default();
        let data = abi::miescActCall { first: encode(&self.call), again, times }.abi_encode();
        let may_cheat = self.calls().any(|call| world.functions[call.function].may_cheat);
        let call = function.transaction(world.cast.origin(self.actor), sender, data);
        Transaction { delegates: self.actor == Actor::Delegated, may_cheat, ..call }
    }

    pub(crate) fn run(&self, world: &World, machine: &mut Machine) -> Outcome {
        machine.state_mut().elapsed += self.wait;
        machine.run(self.transaction(world))
    }

    pub(crate) fn is_misrouted(&self, world: &World) -> bool {
        self.calls().any(|call| world.functions[call.function].is_misrouted(&call.args))
    }

    /// Whether one of these addresses is anywhere in its arguments.
    pub(crate) fn names(&self, accounts: &[Address], world: &World) -> bool {
        self.call.data(world).windows(20).any(|bytes| accounts.iter().any(|account| account[..] == *bytes))
    }
}
