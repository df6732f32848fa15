//! What goes into a `bytes` argument: values that are to be decoded, or a call that the outsider would like another
//! contract to make for them, as in `execute(target, data)`.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

use super::arguments::Arguments;
use super::choose::Chooser;
use crate::step::{Call, Step};
use crate::values;
use crate::worlds::cast::Actor;
use crate::worlds::function;

/// Of payloads within payloads.
const MAX_DEPTH: u8 = 1;

impl Chooser<'_> {
    pub(super) fn fill_bytes(&mut self, call: &mut Call, actor: Actor, may_nest: bool) {
        let function = &self.world.functions[call.function];
        let odds = if self.menu.examples[call.function].is_empty() { 2 } else { 3 };
        if (odds == 2 || !actor.is_honest()) && self.rng.u8(..4) > 0 {
            self.encode_values(call, actor);
        }
        let may_plant = may_nest && !actor.is_honest() && self.rng.u8(..odds) == 0;
        if function.takes_signature && !actor.is_honest() {
            self.fill_request(call);
        }
        // The other numbers of `execute` are most likely ether to send along, or an amount to borrow.
        if may_plant && self.plant(&mut call.args, function.contract, actor) && self.rng.bool() {
            function.amount_places().for_each(|place| values::edit_word(&mut call.args[place..], 0, |_| U256::ZERO));
        }
    }

    /// A forwarder of ERC-2771 takes a request from its signer, with the ether that is sent along.
    fn fill_request(&mut self, call: &mut Call) {
        for ((param, _), arg) in self.world.functions[call.function].params.iter().zip(&mut call.args) {
            let DynSolValue::Tuple(fields) = arg else { continue };
            for (field, value) in param.components.iter().zip(fields) {
                match (field.name.as_str(), field.ty.as_str()) {
                    ("from", "address") => *value = self.world.cast.outsider.into(),
                    ("value", "uint256") => (*value, call.value) = (U256::ZERO.into(), U256::ZERO),
                    _ => {}
                }
            }
        }
    }

    /// A lender or a pool passes its bytes on, so those may be for any other function.
    fn encode_values(&mut self, call: &mut Call, actor: Actor) {
        let functions = &self.world.functions;
        let decoder = match functions[call.function].encodings().next() {
            Some(_) => Some(call.function),
            None => self.rng.choice(&self.menu.relays).copied().filter(|_| !actor.is_honest()),
        };
        let encoding = decoder.and_then(|it| self.rng.choice(&functions[it].hints.encodings));
        let Some(params) = encoding.and_then(|params| function::resolve(params)) else { return };
        let mut source = Arguments { chooser: self, actor, value: call.value, is_transfer: false, length: None };
        for leaf in values::leaves_mut(&mut call.args).into_iter().filter(|leaf| leaf.as_bytes().is_some()) {
            *leaf = DynSolValue::Bytes(function::encode(&values::arguments(&params, &mut source)));
        }
    }

    /// Puts calls into the `bytes` among some arguments or fields, each with its contract in the address before it.
    /// With no such address, the call is for `own`, as in `multicall`. Says whether there was a place for one.
    pub(super) fn plant(&mut self, fields: &mut [DynSolValue], own: Address, actor: Actor) -> bool {
        let mut is_planted = false;
        for index in 0..fields.len() {
            let (earlier, rest) = fields.split_at_mut(index);
            match &mut rest[0] {
                DynSolValue::Bytes(data) => {
                    let target = earlier.iter_mut().rfind(|field| field.as_address().is_some());
                    (*data, is_planted) = (self.payload_for(target, own, actor), true);
                }
                DynSolValue::Tuple(inner) => is_planted |= self.plant(inner, own, actor),
                DynSolValue::Array(items) => {
                    let mut targets = values::leaves_mut(earlier);
                    targets.retain(|leaf| leaf.as_address().is_some());
                    let mut targets = targets.into_iter();
                    for item in items {
                        if let DynSolValue::Bytes(data) = item {
                            (*data, is_planted) = (self.payload_for(targets.next(), own, actor), true);
                        } else {
                            is_planted |= self.plant(std::slice::from_mut(item), own, actor);
                        }
                    }
                }
                _ => {}
            }
        }
        is_planted
    }

    fn payload_for(&mut self, target: Option<&mut DynSolValue>, own: Address, actor: Actor) -> Vec<u8> {
        let (world, menu) = (self.world, self.menu);
        let Some(target) = target else { return self.own_payload(own, actor) };
        let wanted = match self.rng.u8(..8) {
            0..=2 => self.rng.choice(&menu.token_moves),
            3 | 4 => self.rng.choice(&menu.guarded),
            5 | 6 => self.rng.choice(&menu.relays),
            _ => None,
        };
        let function = wanted.copied().unwrap_or_else(|| self.open_function(None));
        let call = self.payload(function, actor);
        if self.rng.u8(..4) > 0 {
            *target = call.contract(world).into();
        }
        call.data(world)
    }

    /// By ERC-2771, a contract takes the last 20 bytes of a forwarder's call for the sender.
    fn own_payload(&mut self, contract: Address, actor: Actor) -> Vec<u8> {
        let (world, menu) = (self.world, self.menu);
        let functions = if self.rng.bool() { &menu.payers } else { &menu.open_functions };
        let siblings: Vec<_> =
            functions.iter().copied().filter(|&it| world.functions[it].contract == contract).collect();
        let function = self.rng.choice(siblings).unwrap_or_else(|| self.open_function(None));
        let mut data = self.payload(function, actor).data(world);
        if self.rng.bool() {
            let people = world.cast.honest();
            data.extend_from_slice(people[self.rng.usize(..people.len())].as_slice());
        }
        data
    }

    /// Most often it is in favour of the outsider. It may have a payload of its own.
    fn payload(&mut self, index: usize, actor: Actor) -> Call {
        let (world, menu) = (self.world, self.menu);
        let (function, mut call) = (&world.functions[index], self.call(index, actor, false));
        let recipient = call.args.iter_mut().rfind(|arg| arg.as_address().is_some());
        if let Some(recipient) = recipient.filter(|_| self.rng.u8(..8) > 0) {
            *recipient = world.cast.sender(actor).into();
        }
        match (function.name.as_str(), &mut call.args[..]) {
            ("approve", [_, DynSolValue::Uint(amount, 256)]) => *amount = U256::MAX,
            ("transferFrom", [holder, ..]) => *holder = menu.honest[self.rng.usize(..menu.honest.len())].into(),
            _ if self.depth < MAX_DEPTH && function.takes_bytes => {
                self.depth += 1;
                self.plant(&mut call.args, function.contract, actor);
                self.depth -= 1;
            }
            _ => {}
        }
        call
    }
}

/// The selectors of the calls within its `bytes` arguments, and within those of its callback.
pub(crate) fn selectors(step: &Step) -> Vec<[u8; 4]> {
    let mut selectors = Vec::new();
    step.calls().for_each(|call| add_selectors(&call.args, &mut selectors));
    selectors
}

fn add_selectors(values: &[DynSolValue], selectors: &mut Vec<[u8; 4]>) {
    for value in values {
        match value {
            DynSolValue::Bytes(data) if matches!(data.len() % 32, 4 | 24) => selectors.extend(data.first_chunk()),
            DynSolValue::Array(parts) | DynSolValue::Tuple(parts) => add_selectors(parts, selectors),
            _ => {}
        }
    }
}
