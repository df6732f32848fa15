//! Gives people the project's own tokens, so that there is something to lose.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

use super::Deployer;
use crate::worlds::Asset;
use crate::worlds::action::Action;
use crate::worlds::cast::{self, ETHER};
use crate::worlds::function::{Function, Standard};

/// The outsider too, who could have bought some.
const HOLDERS: [Address; 4] = [cast::ALICE, cast::BOB, cast::OUTSIDER, cast::ACCOMPLICE];

pub(super) fn transfer(token: Address) -> Function {
    Function::declared(token, "transfer(address to, uint256 amount)")
}

impl Deployer<'_, '_> {
    pub(super) fn fund_users(&mut self) {
        let contracts = self.contracts.clone();
        for token in &contracts {
            if Standard::of(&self.build.programs[token.program].abi) != Some(Standard::Erc20) {
                continue;
            }
            let token = token.address;
            let share = Asset::Token(token).held_by(&[cast::DEPLOYER], &mut self.machine) / U256::from(10);
            let (give, amount) = if share.is_zero() {
                (Function::declared(token, "mint(address to, uint256 amount)"), ETHER * U256::from(1000))
            } else {
                (transfer(token), share)
            };
            for holder in HOLDERS {
                self.call(cast::DEPLOYER, &give, holder, amount);
            }
            let approve = Function::declared(token, "approve(address spender, uint256 amount)");
            for spender in contracts.iter().filter(|spender| spender.address != token) {
                for holder in HOLDERS.into_iter().chain([cast::DEPLOYER]) {
                    self.call(holder, &approve, spender.address, U256::MAX);
                }
            }
        }
    }

    fn call(&mut self, from: Address, function: &Function, account: Address, amount: U256) {
        let args = vec![DynSolValue::Address(account), DynSolValue::Uint(amount, 256)];
        // A fallback function accepts any call, and does nothing with it.
        if self.is_declared(function) {
            self.perform(Action::funding(from, function, args));
        }
    }

    fn is_declared(&self, function: &Function) -> bool {
        let at_address = self.contracts.iter().filter(|instance| instance.address == function.contract);
        let mut declared = at_address.flat_map(|instance| self.build.programs[instance.program].abi.functions());
        declared.any(|it| it.name == function.name && it.signature() == function.signature)
    }
}
