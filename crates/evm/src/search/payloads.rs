//! Calls that the outsider would like another contract to make for them, as in `execute(target, data)`.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::U256;

use super::choose::Chooser;
use crate::step::{Call, Step};
use crate::worlds::cast::Actor;

impl Chooser<'_> {
    /// Most often one that hands tokens to the outsider, or one that only the holder of a role may make.
    pub(super) fn payload(&mut self, actor: Actor) -> Call {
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
pub(super) fn selectors(step: &Step) -> Vec<[u8; 4]> {
    let data = step.calls().flat_map(|call| &call.args).filter_map(DynSolValue::as_bytes);
    data.filter(|data| data.len() % 32 == 4).filter_map(|data| data.first_chunk().copied()).collect()
}
