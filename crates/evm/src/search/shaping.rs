//! Gives random arguments the shape that a function expects, by their types and names and by the tests' calls.

use alloy_dyn_abi::DynSolValue;

use super::choose::Chooser;
use super::corpus::Mode;
use crate::step::Call;
use crate::values::{self, Purpose};
use crate::worlds::cast::Actor;

impl Chooser<'_> {
    /// `claim([7, 7])`.
    pub(super) fn repeat_an_item(&mut self, call: &mut Call) {
        if call.args.iter().any(|arg| arg.as_array().is_some()) && self.rng.u8(..8) == 0 {
            for arg in &mut call.args {
                if let DynSolValue::Array(items) = arg {
                    items.extend(items.first().cloned());
                }
            }
        }
    }

    /// `swap(amount, minimum, path)` trades one token for another.
    pub(super) fn choose_path(&mut self, call: &mut Call) {
        for ((param, _), arg) in self.world.functions[call.function].params.iter().zip(&mut call.args) {
            if param.ty == "address[]" && values::mentions(&param.name, &["path"]) {
                let mut path = self.rng.choose_multiple(self.menu.tokens.iter().copied(), 2);
                self.rng.shuffle(&mut path);
                *arg = DynSolValue::Array(path.into_iter().map(DynSolValue::Address).collect());
            }
        }
    }

    /// A parameter of the type `IERC20` or `Pool` most often gets a contract that is one.
    pub(super) fn choose_contracts(&mut self, call: &mut Call) {
        for ((param, _), arg) in self.world.functions[call.function].params.iter().zip(&mut call.args) {
            let declared =
                param.internal_type.as_ref().and_then(|it| it.as_contract()).filter(|_| param.ty == "address");
            if let Some(contract) =
                declared.and_then(|name| self.rng.choice(self.menu.contracts_like(self.world, name)))
                && self.rng.u8(..8) > 0
            {
                *arg = contract.into();
            }
        }
    }

    /// Takes most arguments from a call that a test made, with the actor in the place of that caller.
    pub(super) fn follow_example(&mut self, call: &mut Call, actor: Actor) {
        let (examples, cast) = (&self.menu.examples[call.function], &self.world.cast);
        let example = examples[self.rng.usize(..examples.len())];
        let function = &self.world.functions[call.function];
        for (place, (arg, model)) in call.args.iter_mut().zip(&example.call.args).enumerate() {
            // A struct, a contract or a zero is seldom right in any other way, where an amount or an account may be.
            let sixteenths = match model {
                DynSolValue::Uint(number, _) if !number.is_zero() => {
                    if self.mode == Mode::Mixed || function.purpose(place) == Purpose::Id { 8 } else { 3 }
                }
                DynSolValue::Address(account) if self.mode != Mode::Mixed && !self.menu.contracts.contains(account) => {
                    3
                }
                DynSolValue::Address(account) if !self.menu.contracts.contains(account) => 10,
                _ => 15,
            };
            if self.rng.u8(..16) < sixteenths {
                let fresh = std::mem::replace(arg, model.clone());
                self.vary_a_field(arg, fresh);
            }
        }
        if self.rng.u8(..4) > 0 {
            values::replace_address(&mut call.args, cast.sender(example.actor), cast.sender(actor));
        }
        if self.rng.bool() {
            call.value = example.call.value;
        }
    }

    /// What the tests pass to other functions under the same name, such as a market or a chain, but for amounts and people.
    pub(super) fn follow_namesakes(&mut self, call: &mut Call) {
        let function = &self.world.functions[call.function];
        for (place, ((param, _), arg)) in function.params.iter().zip(&mut call.args).enumerate() {
            let is_amount = arg.as_uint().is_some() && function.purpose(place) != Purpose::Id;
            let known = self.menu.namesakes.get(&(&*param.name, &*param.ty)).and_then(|values| self.rng.choice(values));
            if let Some(&known) = known.filter(|it| {
                !is_amount
                    && it.as_address().is_none_or(|it| !self.world.is_person(it))
                    && function.params[place].1.matches(it)
            }) && self.rng.u8(..4) > 0
            {
                arg.clone_from(known);
            }
        }
    }

    /// Now and then, one field of a struct is as in `fresh`.
    fn vary_a_field(&mut self, arg: &mut DynSolValue, fresh: DynSolValue) {
        if let (DynSolValue::Tuple(fields), DynSolValue::Tuple(mut fresh)) = (arg, fresh)
            && !fields.is_empty()
            && self.rng.u8(..6) == 0
        {
            let place = self.rng.usize(..fields.len());
            fields[place] = fresh.swap_remove(place);
        }
    }
}
