//! What a proof takes for granted, in words: the deployment, the funds that people were given, and the stand-ins.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256, hex};
use miesc_evm::cast::{self, Actor, StandIn};
use miesc_evm::{Action, Function, Source};

use crate::names::{ether, paying, quoted};
use crate::narrate::{Narrator, odd_token};

/// EIP-170's.
const CHAIN_CODE_LIMIT: usize = 24_576;

impl Narrator<'_> {
    pub(crate) fn assumptions(&self) -> Vec<String> {
        let mut assumptions = self.origin();
        if self.exploit.steps.iter().any(|step| step.actor == Actor::Lender) {
            assumptions
                .push("someone lends that much for one transaction, in which the outsider makes all calls".into());
        }
        for action in &self.exploit.setup {
            assumptions.extend(self.assumption(action).filter(|it| !assumptions.contains(it)));
        }
        for (account, selector) in &self.exploit.made_up {
            let known = self.world.build.function(*selector);
            let function = known.map_or_else(|| hex::encode_prefixed(selector), |function| function.signature());
            assumptions.push(format!("{} accepts `{function}`, and its answer is made up", self.name(*account)));
        }
        let programs = self.world.contracts.iter().map(|instance| &self.world.build.programs[instance.program]);
        let oversized =
            programs.filter(|program| self.world.source == Source::Guessed && program.runtime.len() > CHAIN_CODE_LIMIT);
        assumptions.extend(
            oversized.map(|it| {
                format!("{} is deployed, although as compiled here it is over Ethereum's size limit", it.name)
            }),
        );
        assumptions
    }

    /// Where the world comes from, and who attacks it.
    fn origin(&self) -> Vec<String> {
        let world = self.world;
        let Some(fixture) = world.fixture() else {
            let endowment = ether(cast::ENDOWMENT);
            return vec![format!("each person, and each contract of the outsider's, starts with {endowment} ether")];
        };
        let program = &world.build.programs[fixture.program];
        let (entry, path) = (if fixture.is_script { "run" } else { "setUp" }, program.path.as_bytes().escape_ascii());
        let mut assumptions =
            vec![format!("the protocol is deployed as `{}.{entry}` does it, in {path}", program.name)];
        assumptions.extend(world.assumptions.iter().cloned());
        if let Some(label) = world.cast.names.get(&world.cast.outsider) {
            assumptions.push(format!("the outsider is the fixture's account {}, with all that it has", quoted(label)));
        }
        for instance in world.contracts.iter().filter(|it| self.exploit.involves(it.address)) {
            let program = &world.build.programs[instance.program];
            if program.is_for_tests && world.source == Source::Fixture {
                assumptions.push(format!("the real {} behaves as the tests' own does", self.name(instance.address)));
            }
        }
        assumptions
    }

    /// What we gave somebody in a fixture's world.
    fn gift(&self, from: Address, function: &Function, args: &[DynSolValue], value: U256) -> String {
        let token = self.name(function.contract);
        match (function.name.as_str(), args) {
            ("deal", [to, DynSolValue::Uint(wei, _)]) => {
                format!("{} starts with {} ether", self.value(to), ether(*wei))
            }
            ("store", [token, ..]) => {
                format!("people are given {} by setting their balances in its storage", self.value(token))
            }
            ("approve" | "setApprovalForAll", [spender, _]) => {
                format!("{} has approved {} for {token}", self.name(from), self.value(spender))
            }
            ("miescUseRegistry", [registry]) => {
                format!("the outsider registers their ERC-777 hooks in {}", self.value(registry))
            }
            ("delegate", [_]) => format!("{} has made themselves their delegate in {token}", self.name(from)),
            (_, [to, amount]) => format!("{} is given {} units of {token}", self.value(to), self.value(amount)),
            _ => format!("{} has wrapped {} ether in {token}", self.name(from), ether(value)),
        }
    }

    fn assumption(&self, action: &Action) -> Option<String> {
        Some(match action {
            Action::Fixture(_) | Action::Resume(_) => return None,
            Action::Call { from, function, args, value, .. } if self.world.source != Source::Guessed => {
                if function.is_funding || function.contract == miesc_evm::CHEATCODES {
                    self.gift(*from, function, args, *value)
                } else {
                    format!(
                        "as in a test, {} has called {}({}){}",
                        self.name(*from),
                        self.function(function),
                        self.list(args),
                        paying(*value)
                    )
                }
            }
            Action::Place { address, .. } if !self.exploit.involves(*address) => return None,
            Action::Place { address, stand_in } => {
                let what = match *stand_in {
                    StandIn::Token if self.world.source != Source::Guessed => {
                        "a contract on the real chain, as a plain ERC-20".to_owned()
                    }
                    stand_in => stands_for(stand_in),
                };
                format!("{} stands in for {what}", self.name(*address))
            }
            Action::Deploy { args, value, .. } if args.is_empty() && value.is_zero() => return None,
            Action::Deploy { nonce, args, value, .. } => {
                format!(
                    "{} is deployed with the guessed arguments ({}){}",
                    self.name(cast::DEPLOYER.create(*nonce)),
                    self.list(args),
                    paying(*value)
                )
            }
            Action::Proxy { address, .. } if !self.exploit.involves(*address) => return None,
            Action::Proxy { address, .. } => format!("{} is behind a proxy", self.name(*address)),
            Action::Call { function, .. } if function.is_funding && function.name == "approve" => {
                format!("each holder of {} has approved the other contracts", self.name(function.contract))
            }
            Action::Call { function, args, .. } if function.is_funding => {
                format!(
                    "the deployer has given each user and the outsider {} of {}",
                    self.list(&args[1..]),
                    self.name(function.contract)
                )
            }
            Action::Call { function, args, value, .. } => {
                format!("the deployer has called {}({}){}", self.function(function), self.list(args), paying(*value))
            }
        })
    }
}

fn stands_for(stand_in: StandIn) -> String {
    let token = |kind: &str| format!("{kind}, of which each person has a million and has approved it all");
    match stand_in {
        StandIn::Token => token("a plain ERC-20"),
        StandIn::SixDecimalsToken => token("an ERC-20 with 6 decimals"),
        StandIn::OddToken(oddity) => token(odd_token(oddity)),
        StandIn::Nft => "an ERC-721, of which each person has two and has approved them".to_owned(),
        StandIn::Pool => "a constant-product pool".to_owned(),
        StandIn::Feed => "a price feed that starts at 1".to_owned(),
        StandIn::Blank => "a contract whose code is not in the project".to_owned(),
    }
}
