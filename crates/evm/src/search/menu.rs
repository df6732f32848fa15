//! What there is to choose from in one world, worked out once.

use alloy_primitives::{Address, U256};

use crate::cast;
use crate::program::Suspicion;
use crate::world::{Asset, Function, World};

pub(super) struct Menu {
    /// Indices into [`World::functions`], each as often as it deserves to be called.
    pub functions: Vec<usize>,
    /// By function: those that read what it writes.
    pub followers: Vec<Vec<usize>>,
    /// By function: whether it reaches a statement that was flagged for trusting `tx.origin`.
    pub trusts_origin: Vec<bool>,
    pub contracts: Vec<Address>,
    /// From the source, and from storage after the set-up.
    pub constants: Vec<U256>,
    pub texts: Vec<String>,
}

impl Menu {
    pub(super) fn new(world: &World) -> Self {
        let functions = &world.functions;
        let flagged: Vec<_> = functions.iter().filter(|it| !it.hints.suspects.is_empty()).collect();
        let weight = |function: &Function| match () {
            () if function.is_property() => 0,
            // Its answer may make a good argument.
            () if function.read_only && !function.hints.asserts => 1,
            () if !function.hints.suspects.is_empty() => 24,
            () if function.payable
                || function.hints.calls_out
                || flagged.iter().any(|flagged| feeds(function, flagged)) =>
            {
                16
            }
            () if function.program == Some(world.target) => 8,
            () if function.contract == cast::stand_in_address(0) => 2,
            () => 5,
        };
        let can_act = functions.iter().any(|it| it.program.is_some() && !it.is_property());
        let callable = functions.iter().enumerate().filter(|_| can_act);
        let followers = |writer| {
            let follows = |&index: &usize| {
                !functions[index].read_only && !functions[index].is_property() && feeds(writer, &functions[index])
            };
            (0..functions.len()).filter(follows).collect()
        };
        let trusts_origin = |function: &Function| {
            function.hints.suspects.iter().any(|&index| world.build.suspects[index].suspicion == Suspicion::TxOrigin)
        };

        let hints = || world.contracts.iter().map(|instance| &world.build.programs[instance.program].hints);
        let tokens =
            world.assets.iter().filter_map(|asset| if let Asset::Token(token) = asset { Some(*token) } else { None });
        let contracts =
            world.contracts.iter().map(|it| it.address).chain(world.stand_ins().map(|(address, _)| address));
        Self {
            functions: callable.flat_map(|(index, function)| std::iter::repeat_n(index, weight(function))).collect(),
            followers: functions.iter().map(followers).collect(),
            trusts_origin: functions.iter().map(trusts_origin).collect(),
            contracts: contracts.chain(tokens).collect(),
            constants: hints().flat_map(|it| it.constants.iter().copied()).chain(world.start.stored_values()).collect(),
            texts: hints().flat_map(|it| it.texts.iter().cloned()).chain(["", "a"].map(String::from)).collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.functions.is_empty()
    }
}

fn feeds(writer: &Function, reader: &Function) -> bool {
    // A token that is sent to a contract may be the first half of a deposit.
    let is_payment = writer.program.is_none() && reader.hints.calls_out;
    is_payment
        || writer.contract == reader.contract
            && writer.hints.writes.iter().any(|cell| reader.hints.reads.contains(cell))
}
