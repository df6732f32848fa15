//! The text of one test.

use std::collections::BTreeMap;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, B256, U256, hex};
use miesc_evm::cast::{self, Helper, StandIn};
use miesc_evm::{Action, Asset, CALL_GAS, Call, Function, Harm, START_BLOCK, START_TIME, Step, World, Write};

use crate::narrate::{Narrator, number, quoted};
use crate::observe::Discovery;
use crate::subject::Subject;

const PRELUDE: &str = include_str!("prelude.sol");

struct Script<'a> {
    subject: &'a Subject<'a>,
    world: &'a World<'a>,
    narrator: Narrator<'a>,
    /// The variable that holds each contract's address, which a change to the code may move.
    variables: BTreeMap<Address, String>,
    helpers: BTreeMap<&'static str, &'static Helper>,
}

pub(super) fn render(name: &str, Discovery { searched, exploit, .. }: &Discovery) -> String {
    let (subject, world) = (searched.subject, searched.world);
    let narrator = Narrator { world, exploit };
    let mut script = Script { subject, world, narrator, variables: BTreeMap::new(), helpers: BTreeMap::new() };
    script.include(&cast::OUTSIDER_CODE);

    let mut setup = vec![format!("begin({START_TIME}, {START_BLOCK}, {});", number(cast::ENDOWMENT))];
    // Stand-ins come first, since a mock would give an empty account code of its own.
    let (placings, actions): (Vec<_>, Vec<_>) = world.setup.iter().partition(|it| matches!(it, Action::Place { .. }));
    // The first is in every world, in case an answer has to be made up.
    let is_spare = |action: &&Action| matches!(action, Action::Place { address, .. } if !exploit.involves(*address));
    let spare = usize::from(placings.first().is_some_and(is_spare));
    setup.extend(placings[spare..].iter().flat_map(|action| script.action(action)));
    for &(account, selector) in &exploit.made_up {
        setup.push(format!(
            "vm.mockCall({}, {}, {});",
            script.address(account),
            bytes(&selector),
            bytes(&world.build.answer(selector))
        ));
    }
    setup.extend(actions.into_iter().flat_map(|action| script.action(action)));
    setup.push(format!("gasLimit = {CALL_GAS};"));
    let test = script.test();

    let assumptions = script.narrator.assumptions().into_iter().map(|assumption| format!("/// - {assumption}\n"));
    let variables: Vec<_> = script.variables.values().map(|name| format!("    address private {name};\n")).collect();
    let helpers = script.helpers.values().filter_map(|helper| Some(helper.source.split_once("\n\n")?.1));
    format!(
        "// SPDX-License-Identifier: MIT OR Apache-2.0\npragma solidity ^0.8.13;\n\n\
         // Written by MIESC. The test at the end fails while the bug is there, and passes once it is fixed.\n\n\
         {helpers}\n{PRELUDE}\n/// {outcome}\n///\n/// It assumes that:\n{assumptions}contract {name}_Test is Stage {{\n\
         {variables}\n    function setUp() public {{\n{setup}    }}\n\n    function test_isFixed() public {{\n{test}    }}\n}}\n",
        helpers = helpers.collect::<Vec<_>>().join("\n"),
        outcome = script.narrator.outcome(),
        // NatSpec would take `@` for a tag.
        assumptions = assumptions.collect::<String>().replace('@', "\\x40"),
        variables = variables.concat(),
        setup = indented(&setup),
        test = indented(&test),
    )
}

impl Script<'_> {
    fn action(&mut self, action: &Action) -> Vec<String> {
        match action {
            Action::Place { address, stand_in } => {
                let code = stand_in
                    .helper()
                    .map_or_else(|| bytes(&[0]), |it| format!("type({}).runtimeCode", self.include(it)));
                let variable = self.declare(*address);
                let funding =
                    (*stand_in == StandIn::Token).then(|| format!("vm.deal({variable}, {});", number(cast::ENDOWMENT)));
                [format!("{variable} = {address};"), format!("vm.etch({variable}, {code});")]
                    .into_iter()
                    .chain(funding)
                    .collect()
            }
            // Foundry links libraries itself.
            Action::Deploy { program, .. } if self.world.build.programs[*program].is_library => Vec::new(),
            Action::Deploy { program, nonce, args, value, .. } => {
                let contract = self.subject.contract(*program);
                let file = self.subject.model.file(contract.file).path.rsplit('/').next().unwrap_or_default();
                let artifact = quoted(&format!("{file}:{}", contract.name()));
                let args = self.plain(args).map_or_else(
                    || bytes(&Function::default().encode(args)),
                    |args| format!("abi.encode({})", args.join(", ")),
                );
                vec![format!(
                    "{} = deploy({artifact}, {nonce}, {}, {args});",
                    self.declare(cast::DEPLOYER.create(*nonce)),
                    number(*value)
                )]
            }
            Action::Proxy { address, implementation } => {
                let variable = self.declare(*address);
                vec![
                    format!("{variable} = {address};"),
                    format!("vm.etch({variable}, {}.code);", self.address(*implementation)),
                ]
            }
            Action::Call { from, function, args, value, made } => {
                let call = format!("mustCall({}, {});", self.address(*from), self.arguments(function, args, *value));
                [call]
                    .into_iter()
                    .chain(made.map(|it| format!("{} = abi.decode(output, (address));", self.declare(it))))
                    .collect()
            }
        }
    }

    fn test(&mut self) -> Vec<String> {
        let exploit = self.narrator.exploit;
        let Some((last, earlier)) = exploit.steps.split_last() else { return Vec::new() };
        let mut lines = Vec::new();
        if let Harm::Theft { asset, fair, .. } = exploit.verdict.harm {
            let earned =
                self.narrator.outsiders_balance(asset).map_or(U256::ZERO, |(before, _)| fair.saturating_sub(before));
            let earned = if earned.is_zero() { String::new() } else { format!(" + {}", number(earned)) };
            lines.push(format!("uint256 fair = loot({}){earned};", self.asset(asset)));
        }
        // A fix may refuse any call of the outsider's, and so change what follows. Honest calls before that must work.
        let is_provoked = earlier.iter().position(|step| !step.actor.is_honest());
        for (index, step) in earlier.iter().enumerate() {
            lines.extend(self.approach(step));
            let must_work = is_provoked.is_some_and(|first| index < first);
            lines.push(format!(
                "{};",
                if must_work { self.step(step).replacen("call", "mustCall", 1) } else { self.step(step) }
            ));
        }
        lines.extend(self.approach(last));
        lines.extend(self.ending(last));
        lines
    }

    fn approach(&self, step: &Step) -> Vec<String> {
        let wait = (step.wait > 0).then(|| format!("pass({});", step.wait));
        [format!("// {}", self.narrator.step(step))].into_iter().chain(wait).collect()
    }

    /// The last step, and the check that it did no harm.
    fn ending(&mut self, step: &Step) -> Vec<String> {
        let call = self.step(step);
        let require = |condition: String| format!("require({condition}, {});", quoted(&self.narrator.outcome()));
        let after = |condition: String| vec![format!("{call};"), require(condition)];
        let holds = |contract, slot: U256, value: U256| {
            format!("vm.load({}, {}) != {}", self.address(contract), B256::from(slot), B256::from(value))
        };
        match &self.narrator.exploit.verdict.harm {
            Harm::Theft { asset, .. } => after(format!("loot({}) <= fair", self.asset(*asset))),
            &(Harm::Role { write: Write { contract, slot, new, .. }, .. }
            | Harm::Wrapped(Write { contract, slot, new, .. })) => after(holds(contract, slot, new)),
            Harm::Delegated(contract) => after(holds(*contract, *cast::DELEGATION_MARK, U256::ONE)),
            Harm::Destroyed(contract) => {
                let contract = self.address(*contract);
                let bait =
                    format!("vm.deal({contract}, {contract}.balance + 1); // Only `selfdestruct` would take this wei.");
                [vec![bait], after(format!("{contract}.balance > 0"))].concat()
            }
            Harm::Blocked => vec![require(call)],
            Harm::Assert => after(
                r#"!burntAllGas && keccak256(output) != keccak256(abi.encodeWithSignature("Panic(uint256)", 1))"#
                    .to_owned(),
            ),
            Harm::Property(index) => {
                let property = &self.world.functions[*index];
                let ask = format!("call(DEPLOYER, {})", self.arguments(property, &[], U256::ZERO));
                after(match () {
                    () if property.must_revert() => format!("!{ask}"),
                    () if property.returns_bool => format!("{ask} && abi.decode(output, (bool))"),
                    () => ask,
                })
            }
            Harm::Breach(_) => {
                let function = &self.world.functions[step.call.function];
                let standard = function.standard.map(|standard| format!("{standard:?}")).unwrap_or_default();
                let (token, sender) = (self.address(function.contract), self.address(step.actor.sender()));
                let about = format!("Standards.Standard.{standard}, IStandardToken({token}), {sender}, data");
                let lines = vec![
                    "Standards standards = new Standards();".to_owned(),
                    format!("bytes memory data = {};", self.data(function, &step.call.args)),
                    format!("Standards.Before memory seen = standards.observe({about});"),
                    format!("if (!{call}) return;"),
                    require(format!("standards.check({about}, output, seen) == Standards.Breach.None")),
                ];
                self.include(&cast::STANDARDS_CODE);
                lines
            }
        }
    }

    fn step(&self, step: &Step) -> String {
        let arguments = |call: &Call| self.arguments(&self.world.functions[call.function], &call.args, call.value);
        let (origin, sender) = (self.address(step.actor.origin()), self.address(step.actor.sender()));
        if !step.actor.is_contract() {
            return format!("call({sender}, {})", arguments(&step.call));
        }
        let again = step
            .callback
            .as_ref()
            .map(|it| format!(",\n            Outsider.Call({}), {}", arguments(&it.call), it.times));
        format!(
            "act({origin}, {sender},\n            Outsider.Call({}){})",
            arguments(&step.call),
            again.unwrap_or_default()
        )
    }

    /// The target, the ether and the data of a call.
    fn arguments(&self, function: &Function, args: &[DynSolValue], value: U256) -> String {
        format!("{}, {}, {}", self.address(function.contract), number(value), self.data(function, args))
    }

    fn data(&self, function: &Function, args: &[DynSolValue]) -> String {
        match self.plain(args).filter(|_| !function.name.is_empty()) {
            Some(args) => {
                format!("abi.encodeWithSignature({})", [vec![quoted(&function.signature)], args].concat().join(", "))
            }
            None => bytes(&function.encode(args)),
        }
    }

    /// The values as Solidity, if all have literals, and are few enough for the stack.
    fn plain(&self, values: &[DynSolValue]) -> Option<Vec<String>> {
        const MOST: usize = 6;
        let literal = |value: &DynSolValue| match value {
            DynSolValue::Bool(flag) => Some(flag.to_string()),
            DynSolValue::Int(value, _) => Some(format!("int256({value})")),
            DynSolValue::Uint(value, _) => Some(format!("uint256({})", number(*value))),
            DynSolValue::FixedBytes(word, _) => Some(format!("bytes32({word})")),
            DynSolValue::Address(account) => Some(self.address(*account)),
            DynSolValue::Bytes(data) => Some(bytes(data)),
            DynSolValue::String(text) => Some(quoted(text)),
            _ => None,
        };
        values.iter().map(literal).collect::<Option<Vec<_>>>().filter(|literals| literals.len() <= MOST)
    }

    fn asset(&self, asset: Asset) -> String {
        match asset {
            Asset::Ether => "ETHER".to_owned(),
            Asset::Token(token) => self.address(token),
        }
    }

    fn address(&self, account: Address) -> String {
        let people = cast::HONEST.into_iter().chain(cast::OUTSIDERS);
        let mut named = people.zip(["DEPLOYER", "ALICE", "BOB", "OUTSIDER", "ACCOMPLICE", "REFUSER"]);
        let person = named.find(|(person, _)| *person == account).map(|(_, name)| name.to_owned());
        person.or_else(|| self.variables.get(&account).cloned()).unwrap_or_else(|| account.to_string())
    }

    fn declare(&mut self, contract: Address) -> String {
        let name: String = self.narrator.name(contract).chars().filter(char::is_ascii_alphanumeric).collect();
        let mut variable = format!("the{name}");
        while self.variables.values().any(|taken| *taken == variable) {
            variable.push('_');
        }
        self.variables.entry(contract).or_insert(variable).clone()
    }

    fn include(&mut self, helper: &'static Helper) -> &'static str {
        self.helpers.insert(helper.name, helper);
        helper.name
    }
}

fn bytes(data: &[u8]) -> String {
    format!("bytes(hex\"{}\")", hex::encode(data))
}

fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("        {line}\n")).collect()
}
