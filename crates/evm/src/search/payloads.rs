//! Calls that the outsider would like another contract to make for them, as in `execute(target, data)`.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

use super::choose::Chooser;
use crate::step::{Call, Step};
use crate::values;
use crate::worlds::cast::Actor;

impl Chooser<'_> {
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
        let mut call = self.payload(actor);
        match target {
            Some(target) if self.rng.u8(..4) > 0 => *target = call.contract(world).into(),
            Some(_) => {}
            None => {
                let siblings = menu.open_functions.iter().filter(|&&it| world.functions[it].contract == own);
                if let Some(&sibling) = self.rng.choice(siblings.collect::<Vec<_>>()) {
                    call = self.call(sibling, actor, false);
                }
            }
        }
        call.data(world)
    }

    /// Most often one that hands tokens to the outsider, or one that only the holder of a role may make.
    fn payload(&mut self, actor: Actor) -> Call {
        let (world, menu) = (self.world, self.menu);
        let wanted = match self.rng.u8(..8) {
            0..=2 => self.rng.choice(&menu.token_moves),
            3..=5 => self.rng.choice(&menu.guarded),
            _ => None,
        };
        let Some(&index) = wanted else {
            let function = self.open_function(None);
            return self.call(function, actor, false);
        };
        let (function, mut call) = (&world.functions[index], self.call(index, actor, false));
        if let Some(recipient) = call.args.iter_mut().rfind(|arg| arg.as_address().is_some()) {
            *recipient = world.cast.sender(actor).into();
        }
        match (function.name.as_str(), &mut call.args[..]) {
            ("approve", [_, DynSolValue::Uint(amount, 256)]) => *amount = U256::MAX,
            ("transferFrom", [holder, ..]) => *holder = menu.honest[self.rng.usize(..menu.honest.len())].into(),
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
            DynSolValue::Bytes(data) if data.len() % 32 == 4 => selectors.extend(data.first_chunk()),
            DynSolValue::Array(parts) | DynSolValue::Tuple(parts) => add_selectors(parts, selectors),
            _ => {}
        }
    }
}
