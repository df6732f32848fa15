//! The functions through which a tool calls the target, and the way back from its calls to our steps.
//!
//! Every argument of a handler is a `uint256`, so that each tool's way of printing a call can be read.

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{B256, I256, U256};
use miesc_evm::cast::{self, Actor, ETHER};
use miesc_evm::{Call, Callback, Function, Step, World};

use crate::names::quoted;

/// More would not fit on the stack.
const MOST_PARAMETERS: usize = 6;
/// As `caller` in the prelude.
const ACTORS: [Actor; 4] = [Actor::User(cast::ALICE), Actor::User(cast::BOB), Actor::Outsider, Actor::Accomplice];
/// What a symbolic test has paid in before its call: who, and how many ether.
/// The accomplice pays more than the outsider, so that taking its share twice is a gain for the two together.
const PAYMENTS: [(u8, u8); 3] = [(0, 5), (2, 1), (3, 2)];

/// A call to a harness, as a tool reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub function: String,
    /// Numbers: all in order, or some as `NAME = NUMBER`.
    pub args: Vec<String>,
}

pub(super) struct Handler<'w> {
    /// The target function's, made unique.
    name: String,
    index: usize,
    function: &'w Function,
}

pub(super) fn all<'w>(world: &'w World) -> Vec<Handler<'w>> {
    let is_plain = |function: &Function| {
        function.params.len() <= MOST_PARAMETERS && function.params.iter().all(|(_, ty)| expression(ty, "").is_some())
    };
    let mut handlers: Vec<Handler> = Vec::new();
    let target = super::address_of(world);
    for (index, function) in world.functions.iter().enumerate() {
        if Some(function.contract) == target
            && !function.read_only
            && !function.is_property
            && !function.takes_raw_data()
            && is_plain(function)
        {
            let mut name =
                if function.name.is_empty() { "fallback".to_owned() } else { function.name.replace('$', "_") };
            while handlers.iter().any(|other| other.name == name) {
                name.push('_');
            }
            handlers.push(Handler { name, index, function });
        }
    }
    handlers
}

/// The Solidity that makes a value of a type out of the word named `word`.
fn expression(ty: &DynSolType, word: &str) -> Option<String> {
    Some(match ty {
        DynSolType::Address => format!("account(who, {word})"),
        DynSolType::Bool => format!("{word} % 2 == 1"),
        DynSolType::Uint(256) => word.to_owned(),
        DynSolType::Uint(bits) => format!("uint{bits}({word})"),
        DynSolType::Int(bits) => format!("int{bits}(int256({word}))"),
        DynSolType::FixedBytes(size) => format!("bytes{size}(bytes32({word}))"),
        DynSolType::Bytes | DynSolType::String => "\"\"".to_owned(),
        _ => return None,
    })
}

/// What [`expression`] comes to.
fn value(world: &World, ty: &DynSolType, word: U256, actor: Actor) -> Option<DynSolValue> {
    let accounts = [cast::ALICE, cast::BOB, super::address_of(world)?, cast::OUTSIDER, cast::ACCOMPLICE];
    Some(match *ty {
        DynSolType::Address => {
            accounts[(word % U256::from(if actor.is_honest() { 3 } else { 5 })).to::<usize>()].into()
        }
        DynSolType::Bool => word.bit(0).into(),
        DynSolType::Uint(bits) => DynSolValue::Uint(word << (256 - bits) >> (256 - bits), bits),
        DynSolType::Int(bits) => DynSolValue::Int(I256::from_raw(word << (256 - bits)).asr(256 - bits), bits),
        DynSolType::FixedBytes(size) => {
            DynSolValue::FixedBytes(B256::from(word >> (256 - 8 * size) << (256 - 8 * size)), size)
        }
        DynSolType::Bytes => DynSolValue::Bytes(Vec::new()),
        _ => DynSolValue::String(String::new()),
    })
}

impl Handler<'_> {
    fn words(&self) -> Vec<String> {
        let arguments = (0..self.function.params.len()).map(|index| format!("arg{index}"));
        ["who".to_owned()]
            .into_iter()
            .chain(self.function.payable.then(|| "value".to_owned()))
            .chain(arguments)
            .collect()
    }

    fn parameters(&self) -> String {
        self.words().iter().map(|word| format!("uint256 {word}")).collect::<Vec<_>>().join(", ")
    }

    /// Whether it takes ether and nothing else.
    fn is_payment(&self) -> bool {
        self.function.payable && self.function.params.is_empty()
    }

    pub(super) fn definition(&self) -> String {
        let function = self.function;
        let args =
            function.params.iter().enumerate().filter_map(|(index, (_, ty))| expression(ty, &format!("arg{index}")));
        let encoded = [quoted(&function.signature)].into_iter().chain(args).collect::<Vec<_>>().join(", ");
        let data =
            if function.name.is_empty() { "\"\"".to_owned() } else { format!("abi.encodeWithSignature({encoded})") };
        let (name, parameters, value) = (&self.name, self.parameters(), if function.payable { "value" } else { "0" });
        format!("\n    function call_{name}({parameters}) public {{\n        step(who, {value}, {data});\n    }}\n")
    }

    /// A symbolic test of one call by an outsider, after everyone has paid in.
    pub(super) fn check(&self, all: &[Handler]) -> String {
        let payer = all.iter().find(|handler| handler.is_payment());
        let pay = |payer: &Handler| {
            PAYMENTS.map(|(who, ether)| format!("        harness.call_{}({who}, {ether} ether);\n", payer.name))
        };
        let (name, parameters, payments) = (&self.name, self.parameters(), payer.map(pay).unwrap_or_default().concat());
        let call = |who| format!("harness.call_{name}({})", self.words().join(", ").replacen("who", who, 1));
        format!(
            "\n    function check_{name}({parameters}) public {{\n{payments}        \
             if (who % 2 == 0) {};\n        else {};\n        invariant_harness();\n    }}\n",
            call("2"),
            call("3"),
        )
    }

    fn step(&self, world: &World, words: &[U256]) -> Option<Step> {
        let (who, rest) = words.split_first()?;
        let actor = ACTORS[(*who % U256::from(ACTORS.len())).to::<usize>()];
        let (ether, rest) = if self.function.payable { rest.split_first()? } else { (&U256::ZERO, rest) };
        let args = self.function.params.iter().zip(rest).map(|((_, ty), &word)| value(world, ty, word, actor));
        let call = Call::new(self.index, args.collect::<Option<_>>()?, *ether % (ETHER * U256::from(10)));
        let again = Callback::once(Call { value: U256::ZERO, ..call.clone() });
        Some(Step { actor, call, callback: (actor == Actor::Accomplice).then_some(again), wait: 0 })
    }

    /// A word that the tool does not give is one that does not matter.
    fn read(&self, args: &[String]) -> Option<Vec<U256>> {
        let word = |(index, name): (usize, &String)| {
            let by_name = args.iter().find_map(|arg| arg.strip_prefix(name.as_str())?.strip_prefix(" = "));
            let text = by_name.or_else(|| args.get(index).map(String::as_str).filter(|arg| !arg.contains('=')));
            text.map_or(Some(U256::ZERO), |text| text.split(' ').next()?.parse().ok())
        };
        self.words().iter().enumerate().map(word).collect()
    }
}

pub(crate) fn steps(world: &World, moves: &[Move]) -> Option<Vec<Step>> {
    let handlers = all(world);
    let mut steps = Vec::new();
    for Move { function, args } in moves {
        // Fuzzers also call the properties, which change nothing.
        let Some((kind @ ("call" | "check"), name)) = function.split_once('_') else { continue };
        let handler = handlers.iter().find(|handler| handler.name == name)?;
        let mut words = handler.read(args)?;
        if kind == "check" {
            for (payer, (who, ether)) in handlers.iter().find(|it| it.is_payment()).into_iter().cycle().zip(PAYMENTS) {
                steps.push(payer.step(world, &[U256::from(who), U256::from(ether) * ETHER])?);
            }
            words[0] = U256::from(if words[0].bit(0) { 3 } else { 2 });
        }
        steps.push(handler.step(world, &words)?);
    }
    Some(steps)
}
