//! Gives people the project's own tokens, so that there is something to lose.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

use super::Deployer;
use crate::cast::{self, ETHER};
use crate::world::{Action, Asset, Function, Standard};

/// The outsider too, who could have bought some.
const HOLDERS: [Address; 4] = [cast::ALICE, cast::BOB, cast::OUTSIDER, cast::ACCOMPLICE];

pub(super) fn transfer(token: Address) -> Function {
    function(token, "transfer(address to, uint256 amount)")
}

fn function(token: Address, declaration: &str) -> Function {
    let parsed = alloy_json_abi::Function::parse(declaration).ok();
    parsed.and_then(|abi| Function::new(token, &abi)).expect("the declarations in this file are well formed")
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
                (function(token, "mint(address to, uint256 amount)"), ETHER * U256::from(1000))
            } else {
                (transfer(token), share)
            };
            for holder in HOLDERS {
                self.call(cast::DEPLOYER, &give, holder, amount);
            }
            let approve = function(token, "approve(address spender, uint256 amount)");
            for spender in contracts.iter().filter(|spender| spender.address != token) {
                for holder in HOLDERS.into_iter().chain([cast::DEPLOYER]) {
                    self.call(holder, &approve, spender.address, U256::MAX);
                }
            }
        }
    }

    fn call(&mut self, from: Address, function: &Function, account: Address, amount: U256) {
        let args = vec![DynSolValue::Address(account), DynSolValue::Uint(amount, 256)];
        let action = Action::Call {
            from,
            function: Box::new(Function { is_funding: true, ..function.clone() }),
            args,
            value: U256::ZERO,
            made: None,
        };
        // A fallback function accepts any call, and does nothing with it.
        if self.is_declared(function) {
            self.perform(action);
        }
    }

    fn is_declared(&self, function: &Function) -> bool {
        let instance = self.contracts.iter().find(|instance| instance.address == function.contract);
        let declared = instance.and_then(|instance| self.build.programs[instance.program].abi.function(&function.name));
        declared.is_some_and(|overloads| overloads.iter().any(|it| it.signature() == function.signature))
    }
}
