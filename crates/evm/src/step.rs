//! One transaction of a sequence.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;
use alloy_sol_types::SolCall;

use crate::cast::{self, Actor, abi};
use crate::machine::{Machine, Outcome, Transaction};
use crate::world::World;

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// An index into [`World::functions`].
    pub function: usize,
    pub args: Vec<DynSolValue>,
    pub value: U256,
}

/// What the accomplice does when it is called in the course of its own call.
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
    pub(crate) fn new(actor: Actor, call: Call) -> Self {
        Self { actor, call, callback: None, wait: 0 }
    }

    pub(crate) fn transaction(&self, world: &World) -> Transaction {
        let encode = |call: &Call| {
            let function = &world.functions[call.function];
            abi::Call { to: function.contract, value: call.value, data: function.encode(&call.args).into() }
        };
        let first = encode(&self.call);
        if !self.actor.is_contract() {
            return Transaction { value: first.value, ..Transaction::call(self.actor.sender(), first.to, first.data) };
        }
        let (again, times) =
            self.callback.as_ref().map(|it| (encode(&it.call), U256::from(it.times))).unwrap_or_default();
        Transaction::call(
            self.actor.origin(),
            self.actor.sender(),
            abi::miescActCall { first, again, times }.abi_encode(),
        )
    }

    pub(crate) fn run(&self, world: &World, machine: &mut Machine) -> Outcome {
        machine.state_mut().elapsed += self.wait;
        machine.run(self.transaction(world))
    }

    /// Whether one of the outsider's addresses is anywhere in its arguments.
    pub(crate) fn names_outsider(&self, world: &World) -> bool {
        let data = world.functions[self.call.function].encode(&self.call.args);
        data.windows(20).any(|bytes| cast::OUTSIDERS.iter().any(|outsider| outsider[..] == *bytes))
    }
}
