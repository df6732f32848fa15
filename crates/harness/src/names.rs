//! Accounts and values in words. Text from the audited code is escaped to ASCII, so that it is safe in a comment or a
//! terminal.

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::Param;
use alloy_primitives::utils::format_ether;
use alloy_primitives::{Address, U256, hex};
use miesc_evm::cast::StandIn;
use miesc_evm::{Action, Asset, BalanceChange, Function, Instance, World, cast};
use miesc_findings::Balance;

const DAY: u64 = 86_400;
const LONGEST_LABEL: usize = 60;

pub(crate) struct Names<'a> {
    pub world: &'a World<'a>,
    /// The contracts that the steps have made.
    pub made: Vec<Instance>,
    pub outsider: &'static str,
}

impl Names<'_> {
    pub(crate) fn balance(&self, change: &BalanceChange) -> Balance {
        Balance {
            account: self.name(change.account),
            asset: self.asset(change.asset),
            before: amount(change.asset, change.before),
            after: amount(change.asset, change.after),
        }
    }

    pub(crate) fn list(&self, values: &[DynSolValue]) -> String {
        values.iter().map(|value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn value(&self, value: &DynSolValue) -> String {
        match value {
            DynSolValue::Bool(flag) => flag.to_string(),
            DynSolValue::Int(value, _) => value.to_string(),
            DynSolValue::Uint(U256::MAX, _) => "type(uint256).max".to_owned(),
            DynSolValue::Uint(value, _) => number(*value),
            DynSolValue::FixedBytes(word, size) => hex::encode_prefixed(&word[..*size]),
            DynSolValue::Address(account) => self.name(*account),
            DynSolValue::Function(function) => function.to_string(),
            DynSolValue::Bytes(bytes) => {
                self.nested_call(bytes).or_else(|| self.encoding(bytes)).unwrap_or_else(|| hex::encode_prefixed(bytes))
            }
            DynSolValue::String(text) => quoted(text),
            DynSolValue::Array(items) | DynSolValue::FixedArray(items) => format!("[{}]", self.list(items)),
            DynSolValue::Tuple(fields) => format!("({})", self.list(fields)),
        }
    }

    fn nested_call(&self, data: &[u8]) -> Option<String> {
        let mut functions = self.world.functions.iter();
        let function = functions.find(|it| it.selector.is_some_and(|selector| data.starts_with(&selector.0)))?;
        let args = function.decode(data)?;
        let call = format!("a call to {}({})", function.name, self.list(&args));
        match data.strip_prefix(&function.encode(&args)[..])? {
            [] => Some(call),
            sender => Some(format!("{call} followed by {}", self.name(sender.try_into().ok()?))),
        }
    }

    /// Bytes that some audited function would decode.
    fn encoding(&self, data: &[u8]) -> Option<String> {
        let mut encodings = self.world.functions.iter().flat_map(Function::encodings);
        encodings.find_map(|params| self.decoded(params, data)).map(|values| format!("abi.encode({values})"))
    }

    pub(crate) fn decoded(&self, params: &[Param], data: &[u8]) -> Option<String> {
        let types = DynSolType::Tuple(params.iter().map(|param| param.resolve().ok()).collect::<Option<_>>()?);
        let values = types.abi_decode_params(data).ok().filter(|values| values.abi_encode_params() == data)?;
        Some(self.list(values.as_tuple()?))
    }

    pub(crate) fn asset(&self, asset: Asset) -> String {
        match asset {
            Asset::Ether => "ether".to_owned(),
            Asset::Token(token) => format!("units of {}", self.name(token)),
        }
    }

    pub(crate) fn name(&self, account: Address) -> String {
        let world = self.world;
        let deployed = world.setup.iter().find_map(|action| match *action {
            Action::Deploy { program, nonce, .. } if cast::DEPLOYER.create(nonce) == account => Some(program),
            _ => None,
        });
        let instances = || world.contracts.iter().chain(&self.made);
        let label = world.cast.names.get(&account).filter(|_| account != world.cast.outsider);
        let label = label.map(|label| {
            label.bytes().take(LONGEST_LABEL).flat_map(u8::escape_ascii).map(char::from).collect::<String>()
        });
        let label = label.map(|label| label.replace("\\'", "'"));
        // A proxy comes first as itself, and then as what runs behind it.
        if let Some(program) = instances().rfind(|it| it.address == account).map(|it| it.program).or(deployed) {
            let twins: Vec<_> = instances().filter(|it| it.program == program).map(|it| it.address).collect();
            let number = twins.iter().position(|&address| address == account).filter(|&it| it > 0);
            let numbered = world.build.programs[program].name.clone()
                + &number.map(|it| format!("#{}", it + 1)).unwrap_or_default();
            return label.filter(|_| twins.len() > 1).unwrap_or(numbered);
        }
        if let Some(label) = label {
            return label;
        }
        if let Some((number, (_, stand_in))) =
            world.stand_ins().enumerate().find(|(_, (address, _))| *address == account)
        {
            let kind = match stand_in {
                StandIn::Token | StandIn::SixDecimalsToken | StandIn::OddToken(_) => "Token",
                StandIn::Nft => "Nft",
                StandIn::Pool => "Pool",
                StandIn::Feed => "Feed",
                StandIn::Blank => "StandIn",
            };
            return format!("{kind}{number}");
        }
        match account {
            _ if account == world.cast.outsider => self.outsider,
            miesc_evm::CHEATCODES => "vm",
            cast::LENDER => "the lender",
            cast::ACCOMPLICE => "the outsider's contract",
            cast::REFUSER => "the outsider's refusing contract",
            Address::ZERO => "address(0)",
            _ => return account.to_string(),
        }
        .to_owned()
    }
}

/// As a Solidity string literal, whose escapes these all are.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.as_bytes().escape_ascii())
}

/// As a Solidity literal: `1500` or `15e17`.
pub(crate) fn number(value: U256) -> String {
    let digits = value.to_string();
    let zeros = (digits.len() - digits.trim_end_matches('0').len()).min(18);
    if zeros < 9 { digits } else { format!("{}e{zeros}", &digits[..digits.len() - zeros]) }
}

pub(crate) fn amount(asset: Asset, value: U256) -> String {
    if asset == Asset::Ether { ether(value) } else { number(value) }
}

pub(crate) fn ether(wei: U256) -> String {
    format_ether(wei).trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub(crate) fn paying(wei: U256) -> String {
    if wei.is_zero() { String::new() } else { format!(" with {} ether", ether(wei)) }
}

pub(crate) fn span_of_time(seconds: u64) -> String {
    if seconds > 30 * DAY {
        return format!("{} days", seconds / DAY);
    }
    humantime::format_duration(std::time::Duration::from_secs(seconds)).to_string()
}
