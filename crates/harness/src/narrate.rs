//! An exploit in words.

use std::ops::Deref;

use alloy_primitives::{Address, U256, hex};
use miesc_evm::cast::{self, Actor, Oddity};
use miesc_evm::{Action, Asset, Breach, Call, Cause, Exploit, Fault, Function, Harm, Reused, Source, Step, World};
use miesc_findings::Balance;

use crate::names::{Names, amount, ether, number, paying, span_of_time};

pub(crate) struct Narrator<'a> {
    names: Names<'a>,
    pub exploit: &'a Exploit,
}

impl<'a> Deref for Narrator<'a> {
    type Target = Names<'a>;

    fn deref(&self) -> &Self::Target {
        &self.names
    }
}

impl<'a> Narrator<'a> {
    pub(crate) fn new(world: &'a World<'a>, exploit: &'a Exploit) -> Self {
        let made = exploit.made.iter().map(|(_, instance)| *instance).collect();
        Self { names: Names { world, made, outsider: "the outsider" }, exploit }
    }

    pub(crate) fn steps(&self) -> Vec<String> {
        self.exploit.steps.iter().map(|step| self.step(step)).collect()
    }

    pub(crate) fn step(&self, step: &Step) -> String {
        let wait = match step.wait {
            0 => String::new(),
            seconds => format!("after {}, ", span_of_time(seconds)),
        };
        let cast = &self.world.cast;
        if step.actor == Actor::Lender {
            let (contract, amount) = (step.call.contract(self.world), step.call.args.last());
            let loan = amount.map(|it| format!("{} {}", self.value(it), self.asset(Asset::Token(contract))));
            let loan = loan.unwrap_or_else(|| format!("{} ether", ether(step.call.value)));
            return format!("the outsider takes a flash loan of {loan}");
        }
        if let Some((question, answer)) = step.answer(self.world) {
            let answer = self.decoded(&question.outputs, answer).unwrap_or_else(|| hex::encode_prefixed(answer));
            return format!("{wait}the outsider sets their contract to answer {}() with {answer}", question.name);
        }
        if let Some((sold, token, pair)) = step.call.sale(self.world) {
            return format!(
                "{wait}the outsider sells {} {} in {}",
                number(sold),
                self.asset(Asset::Token(token)),
                self.name(pair)
            );
        }
        let who = match step.actor {
            Actor::Lure => {
                format!("{} is lured into calling the outsider's contract, which", self.name(cast.admins[0]))
            }
            Actor::Delegated => "the outsider, with code at their own address by EIP-7702,".to_owned(),
            actor => self.name(cast.sender(actor)),
        };
        let callback = step.callback.as_ref().map(|callback| {
            let times = if callback.times > 1 { format!(", up to {} times", callback.times) } else { String::new() };
            let calls: Vec<_> = callback.calls.iter().map(|call| self.call(call)).collect();
            format!(" and, when that calls it, calls {}{times}", calls.join(", then "))
        });
        format!("{wait}{who} calls {}{}", self.call(&step.call), callback.unwrap_or_default())
    }

    pub(crate) fn outcome(&self) -> String {
        let condition = self.world.oddity.map(|oddity| format!(" This takes {}.", odd_token(oddity)));
        self.harm() + &condition.unwrap_or_default()
    }

    fn harm(&self) -> String {
        let Exploit { steps, verdict, culprit, .. } = self.exploit;
        let function = |step: &Step| format!("`{}`", self.callee(&step.call));
        let last = function(&steps[*culprit]);
        match &verdict.harm {
            Harm::Theft { asset, fair, cause } => {
                let gain = self.outsiders_balance(*asset).map_or(U256::ZERO, |(_, after)| after.saturating_sub(*fair));
                let gain = format!("{} {}", amount(*asset, gain), self.asset(*asset));
                match cause {
                    Cause::Reentrancy => {
                        let entered =
                            steps.iter().rfind(|step| step.callback.is_some()).map(function).unwrap_or_default();
                        format!("An outsider takes {gain} by calling back during {entered}.")
                    }
                    Cause::Phishing => {
                        format!(
                            "An outsider who is called by {} takes {gain} through {last}.",
                            self.name(self.world.cast.admins[0])
                        )
                    }
                    Cause::Suspect => format!("An outsider takes {gain} through {last}."),
                    Cause::Insolvency(step) => {
                        format!(
                            "An outsider takes {gain} through {last}, and when {}, it fails for lack of funds.",
                            self.step(step)
                        )
                    }
                    Cause::Wallets => format!("An outsider takes {gain} from users' wallets through {last}."),
                    Cause::Taken(victim) | Cause::Robbed(victim) => format!(
                        "An outsider takes {gain} through {last}, which {} could otherwise have got out.",
                        self.name(*victim)
                    ),
                    Cause::Inflated(victim) => format!(
                        "An outsider takes {gain} of what {} pays into {last}, by raising the price of a share just before.",
                        self.name(*victim)
                    ),
                    Cause::Sandwiched => {
                        format!(
                            "An outsider gains {gain} by trading just before and after {last}, which accepts any price."
                        )
                    }
                    Cause::Unbacked(liquidation) => format!(
                        "Through {last}, an outsider's loan comes to {gain} more than their collateral covers. That is at the price of a liquidation, which works at once if {}.",
                        self.step(liquidation)
                    ),
                    Cause::RoundTrip => {
                        format!("An outsider gains {gain} through {last}, by going in and out at once.")
                    }
                    Cause::Drained(contract) => {
                        format!("An outsider takes {gain} from {} through {last}.", self.name(*contract))
                    }
                    Cause::Unknown => format!("An outsider gains {gain} through {last}."),
                }
            }
            Harm::Role { unlocked: Some(call), .. } => {
                let opened = self.function(&self.world.functions[call.function]);
                format!("An outsider takes a role through {last}, and can then call `{opened}`.")
            }
            Harm::Role { .. } if self.world.source == Source::Guessed => {
                format!("An outsider takes the deployer's place through {last}.")
            }
            Harm::Role { .. } => format!("An outsider takes an administrator's place through {last}."),
            Harm::Destroyed(contract) => {
                format!("An outsider makes {} run `selfdestruct` through {last}.", self.name(*contract))
            }
            Harm::Delegated(contract) => {
                format!("An outsider runs their own code as {} through {last}.", self.name(*contract))
            }
            Harm::Wrapped(write) => format!(
                "A number wraps around in {last}, and {} is stored over {}.",
                number(write.new),
                number(write.old)
            ),
            Harm::Blocked => format!("An outsider who refuses payment makes {last} fail for others."),
            Harm::Stranded { asset, amount: owed } if culprit + 1 == steps.len() => format!(
                "{last} fails for {}, who is owed {} {}.",
                self.name(self.world.cast.sender(steps[*culprit].actor)),
                amount(*asset, *owed),
                self.asset(*asset)
            ),
            Harm::Stranded { asset, amount: owed } => {
                let withdrawal = &steps[steps.len() - 1];
                format!(
                    "After {last}, {} fails for {}, who could otherwise have got out {} more {}.",
                    function(withdrawal),
                    self.name(self.world.cast.sender(withdrawal.actor)),
                    amount(*asset, *owed),
                    self.asset(*asset)
                )
            }
            Harm::Lost { victim, asset, .. } => {
                let asset = if let Asset::Token(token) = asset { self.name(*token) } else { "ether".to_owned() };
                format!("An outsider who pays nothing makes {} lose {asset} through {last}.", self.name(*victim))
            }
            Harm::PaidTwice { payee, reused, .. } => {
                let what = match reused {
                    Reused::Signature => "one signature",
                    Reused::Proof => "one Merkle proof",
                    Reused::Item => "an item that is listed twice",
                    Reused::Claim => "one claim",
                };
                format!("{last} pays {} twice for {what}.", self.name(*payee))
            }
            Harm::Jammed => {
                format!("An outsider who sends the contract one unit of an asset makes {last} fail for good.")
            }
            Harm::Obstructed => format!(
                "An outsider's call to {last}, which costs them next to nothing, makes {} fail for good.",
                function(&steps[steps.len() - 1])
            ),
            Harm::Replayed(_) => {
                format!("An outsider sends a user's signature to {last} again, and restores what the user has revoked.")
            }
            Harm::Unusable { callee, reason, fault } => {
                let reason = reason.escape_default().to_string().replace("\\\"", "\"");
                let callee = self.name(*callee);
                let cause = match fault {
                    Fault::Refusal => format!("its call to {callee} {reason}"),
                    Fault::Ether => format!("{callee} refuses the ether that it is sent on the way"),
                    Fault::Lock => format!("it takes a reentrancy guard twice, and {reason}"),
                    Fault::Allowance => {
                        return format!(
                            "{last} can never pay out {callee}: it uses `transferFrom`, with no allowance from itself."
                        );
                    }
                };
                format!("{last} can never succeed: {cause}.")
            }
            Harm::Incompatible(_) => {
                let failure = &steps[steps.len() - 1];
                let person = self.name(self.world.cast.sender(failure.actor));
                format!("{} fails for {person}, where it would work with a plain ERC-20.", function(failure))
            }
            Harm::Assert => format!("An `assert` fails in {last}."),
            Harm::Property(index) => {
                format!("The property `{}` fails after {last}.", self.function(&self.world.functions[*index]))
            }
            Harm::Breach(breach) => format!("{last} breaks its token standard: {}.", broken_rule(*breach)),
        }
    }

    /// Before and after.
    pub(crate) fn outsiders_balance(&self, asset: Asset) -> Option<(U256, U256)> {
        self.exploit.loot.get(self.world.assets.iter().position(|it| *it == asset)?).copied()
    }

    pub(crate) fn balances(&self) -> Vec<Balance> {
        self.exploit.balances.iter().map(|change| self.balance(change)).collect()
    }

    fn call(&self, call: &Call) -> String {
        let function = &self.world.functions[call.function];
        let args = match function.name.is_empty() {
            true if call.args.is_empty() => String::new(),
            true => format!(" with the data {}", hex::encode_prefixed(call.data(self.world))),
            false => format!("({})", self.list(&call.args)),
        };
        format!("{}{args}{}", self.callee(call), paying(call.value))
    }

    fn callee(&self, call: &Call) -> String {
        self.member(call.contract(self.world), &self.world.functions[call.function])
    }

    pub(crate) fn function(&self, function: &Function) -> String {
        self.member(function.contract, function)
    }

    fn member(&self, contract: Address, function: &Function) -> String {
        let contract = self.name(contract);
        if function.name.is_empty() { contract } else { format!("{contract}.{}", function.name) }
    }

    /// Whether the world has code there, or the steps put some there.
    pub(crate) fn is_contract(&self, account: Address) -> bool {
        let is_deployed = |action: &Action| matches!(action, Action::Deploy { nonce, .. } if cast::DEPLOYER.create(*nonce) == account);
        self.world.addresses().contains(&account)
            || self.world.stand_ins().any(|(address, _)| address == account)
            || self.world.setup.iter().any(is_deployed)
            || self.exploit.made.iter().any(|(_, instance)| instance.address == account)
    }
}

pub(crate) fn odd_token(oddity: Oddity) -> &'static str {
    match oddity {
        Oddity::TakesFee => "a token that takes a fee on each transfer",
        Oddity::CallsBack => "a token that calls its holders, as an ERC-777 does",
        Oddity::ReturnsNothing => "a token that returns nothing, as USDT does",
    }
}

pub(crate) fn broken_rule(breach: Breach) -> &'static str {
    match breach {
        Breach::BalancesExceedSupply => "the balances come to more than the total supply",
        Breach::TransferCreatesTokens => "a transfer creates tokens",
        Breach::SpendsWithoutAllowance => "another's tokens are spent beyond the allowance",
        Breach::AllowanceNotSpent => "an allowance is used and not reduced",
        Breach::MovedWithoutApproval => "a token is moved by someone who is neither its owner nor approved",
        Breach::NotDelivered => "a token does not reach its recipient",
        Breach::ApprovalSurvives => "an approval outlasts the transfer of its token",
        Breach::WorseThanPreview => "the caller does worse than the preview promised",
        Breach::RoundTripProfits => "a deposit can be redeemed at once for more",
    }
}
