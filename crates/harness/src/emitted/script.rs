//! The text of one test.

use std::collections::BTreeSet;

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};
use miesc_evm::cast::{self, Helper};
use miesc_evm::{
    Action, Asset, CALL_GAS, CHEATCODES, Call, Cause, Exploit, Function, Harm, ProgramId, Source, Step, World, Write,
};
use miesc_project::ProjectKind;

use super::words::{Words, duration, ether};
use crate::names::{number, quoted};
use crate::narrate::Narrator;
use crate::observe::Discovery;
use crate::subject::Subject;

const PRELUDE: &str = include_str!("prelude.sol");

struct Script<'a> {
    subject: &'a Subject<'a>,
    world: &'a World<'a>,
    exploit: &'a Exploit,
    narrator: &'a Narrator<'a>,
    stakes: &'a [Asset],
    words: Words<'a>,
    /// The source of each.
    helpers: BTreeSet<&'static str>,
    imports: BTreeSet<String>,
}

pub(super) fn render(name: &str, Discovery { searched, exploit, .. }: &Discovery) -> String {
    let (subject, world) = (searched.subject, searched.world);
    let narrator = &Narrator::new(world, exploit);
    let (helpers, imports) = Default::default();
    let (stakes, words) = (&stakes(world, exploit), Words::new(narrator));
    let mut script = Script { subject, world, exploit, narrator, stakes, words, helpers, imports };
    script.include(&cast::OUTSIDER_CODE);
    let (preparation, attack, test) = (script.preparation(), script.attack(), script.test(name));

    let assumptions = narrator.assumptions().into_iter().map(|assumption| format!("/// - {assumption}\n"));
    let helpers = script.helpers.iter().filter_map(|source| Some(source.split_once("\n\n")?.1));
    format!(
        "// SPDX-License-Identifier: MIT OR Apache-2.0\npragma solidity ^0.8.13;\n\n\
         // Written by MIESC. The attack is at the end. Its test fails while the bug is there, and passes once it is fixed.\n\n\
         {imports}{declarations}\n{helpers}\n{PRELUDE}\n{test}\n{comment}contract {name}_Attack is Stage {{\n\
         {variables}    function prepare() external {{\n{preparation}    }}\n\n    function attack() external {{\n{attack}    }}\n}}\n",
        imports = script.imports.iter().map(|import| format!("{import}\n\n")).collect::<String>(),
        declarations = script.words.declarations(),
        helpers = helpers.collect::<Vec<_>>().join("\n"),
        // NatSpec would take `@` for a tag.
        comment = format!("/// {}\n///\n/// It assumes that:\n{}", narrator.outcome(), assumptions.collect::<String>())
            .replace('@', "\\x40"),
        variables =
            Some(script.words.state_variables()).filter(|it| !it.is_empty()).map(|it| it + "\n").unwrap_or_default(),
        preparation = indented(&preparation),
        attack = indented(&attack),
    )
}

impl Script<'_> {
    /// The contract that Foundry runs. The attack is a contract apart, so that none of its names meets the fixture's.
    fn test(&mut self, name: &str) -> String {
        let (mut base, mut constructor, mut lines) = (String::new(), String::new(), Vec::new());
        if let Some(fixture) = self.world.fixture() {
            let program = &self.world.build.programs[fixture.program];
            self.imports.insert(format!(
                "import {{{} as {name}_Fixture}} from {};",
                program.name,
                quoted(&program.path)
            ));
            base = format!(" is {name}_Fixture");
            // They have to be there before the fixture runs.
            let variables = self.world.variables.iter();
            let mut early: Vec<_> =
                variables.map(|(key, value)| format!("CHEATS.setEnv({}, {});", quoted(key), quoted(value))).collect();
            for action in self.exploit.setup.iter().take_while(|action| !matches!(action, Action::Fixture(_))) {
                early.extend(self.action(action).into_iter().map(|line| line.replace("vm.", "CHEATS.")));
            }
            if !early.is_empty() {
                constructor = format!("    constructor() {{\n{}    }}\n\n", indented(&early));
            }
            lines.push(if fixture.is_script { "this.run();" } else { "CHEATS.stopPrank();" }.to_owned());
        }
        lines.push(format!("{name}_Attack proof = new {name}_Attack();"));
        lines.extend(["proof.prepare();", "proof.attack();"].map(String::from));
        format!(
            "contract {name}_Test{base} {{\n{constructor}    function test_isFixed() public {{\n{}    }}\n}}\n",
            indented(&lines)
        )
    }

    fn preparation(&mut self) -> Vec<String> {
        let (world, exploit) = (self.world, self.exploit);
        let first = exploit.setup.iter().position(|it| matches!(it, Action::Fixture(_))).map_or(0, |index| index + 1);
        let mut lines = vec!["begin(block.timestamp, block.number);".to_owned()];
        if world.source == Source::Guessed {
            lines = vec![
                format!("begin({}, {});", miesc_evm::START_TIME, miesc_evm::START_BLOCK),
                "vm.chainId(1);".to_owned(),
            ];
            for person in world.cast.honest().into_iter().chain(world.cast.outsiders()).filter(|&it| it != cast::LENDER)
            {
                lines.push(format!("vm.deal({}, {});", self.words.account(person), ether(cast::ENDOWMENT)));
            }
        }
        // Stand-ins come first, since a mock would give an empty account code of its own.
        let (placings, actions): (Vec<_>, Vec<_>) =
            exploit.setup[first..].iter().partition(|it| matches!(it, Action::Place { .. }));
        // The first is in every guessed world, in case an answer has to be made up.
        let is_spare =
            |action: &&Action| matches!(action, Action::Place { address, .. } if !exploit.involves(*address));
        for action in &placings[usize::from(placings.first().is_some_and(is_spare))..] {
            lines.extend(self.action(action));
        }
        for &(account, selector) in
            exploit.made_up.iter().filter(|(it, _)| world.stand_ins().any(|(known, _)| known == *it))
        {
            let (question, answer) = (self.words.bytes(&selector), self.words.bytes(&world.build.answer(selector)));
            lines.push(format!("vm.mockCall({}, {question}, {answer});", self.words.account(account)));
        }
        lines.extend(actions.into_iter().flat_map(|action| self.action(action)));
        if world.functions.iter().all(|function| !function.may_cheat || function.is_scenery()) {
            lines.push(format!("gasLimit = {CALL_GAS};"));
        }
        lines
    }

    fn action(&mut self, action: &Action) -> Vec<String> {
        match action {
            Action::Fixture(_) | Action::Resume(_) => Vec::new(),
            Action::Place { address, stand_in } => {
                let helper = stand_in.helper().map(|helper| format!("type({}).runtimeCode", self.include(helper)));
                let (code, name) = (helper.unwrap_or_else(|| self.words.bytes(&[0])), self.words.account(*address));
                let funding = stand_in.is_token().then(|| format!("vm.deal({name}, {});", ether(cast::ENDOWMENT)));
                [format!("vm.etch({name}, {code});")].into_iter().chain(funding).collect()
            }
            // Foundry links libraries itself.
            Action::Deploy { program, .. } if self.world.build.programs[*program].is_library => Vec::new(),
            Action::Deploy { program, nonce, args, value, .. } => {
                let (artifact, args) = (self.artifact(*program), self.words.constructor_arguments(args));
                let (variable, deployer) =
                    (self.words.variable(cast::DEPLOYER.create(*nonce)), self.words.account(cast::DEPLOYER));
                let loan = Some(Action::ether_to_deploy(*value)).filter(|loan| !loan.is_zero());
                let funding = loan.map(|loan| format!("vm.deal({deployer}, {deployer}.balance + {});", ether(loan)));
                funding
                    .into_iter()
                    .chain([format!(
                        "{variable} = deploy({deployer}, {nonce}, {artifact}, {}, {args});",
                        ether(*value)
                    )])
                    .collect()
            }
            Action::Proxy { address, implementation } => {
                vec![format!(
                    "vm.etch({}, {}.code);",
                    self.words.account(*address),
                    self.words.account(*implementation)
                )]
            }
            Action::Call { function, args, .. } if function.contract == CHEATCODES => vec![self.cheatcode(args)],
            Action::Call { from, function, args, value, made } => {
                let call = format!(
                    "mustCall({}, {});",
                    self.words.account(*from),
                    self.parts(function.contract, function, args, *value)
                );
                let result = made.map(|made| format!("{} = abi.decode(output, (address));", self.words.variable(made)));
                [call].into_iter().chain(result).collect()
            }
        }
    }

    /// How Foundry knows a contract. It is asked for by name, so that it may need another compiler than the test.
    fn artifact(&mut self, id: ProgramId) -> String {
        let (model, program) = (self.subject.model, &self.world.build.programs[id]);
        let file = model.file(self.subject.contract(id).file);
        let file_name = |path: &'_ str| path.rsplit('/').next().unwrap_or_default().to_owned();
        if model.project.subproject_of(file).kind != ProjectKind::Foundry {
            let has_namesake =
                model.project.files.iter().any(|it| it.id != file.id && file_name(&it.path) == file_name(&file.path));
            return quoted(&format!(
                "{}:{}",
                if has_namesake { program.path.clone() } else { file_name(&file.path) },
                program.name
            ));
        }
        // `forge test --match-path` builds only the source folder, and what the test imports.
        if !program.path.starts_with("src/") && file.versions.ceiling().is_none_or(|it| (it.minor, it.patch) > (8, 13))
        {
            self.imports.insert(format!("import {{{} as Audited{id}}} from {};", program.name, quoted(&program.path)));
        }
        quoted(&format!("{}:{}", program.path, program.name))
    }

    fn cheatcode(&mut self, args: &[DynSolValue]) -> String {
        let word = |index: usize| args.get(index).and_then(DynSolValue::as_word).unwrap_or_default();
        let account = self.words.account(Address::from_word(word(0)));
        match args.len() {
            2 => format!("vm.deal({account}, {});", ether(word(1).into())),
            _ => format!(
                "vm.store({account}, {}, {});",
                self.words.word(word(1).into()),
                self.words.word(word(2).into())
            ),
        }
    }

    fn attack(&mut self) -> Vec<String> {
        let exploit = self.exploit;
        let Some((last, earlier)) = exploit.steps.split_last() else { return Vec::new() };
        let mut lines = Vec::new();
        if let Harm::Theft { asset, fair, .. } = exploit.verdict.harm {
            let earned =
                self.narrator.outsiders_balance(asset).map_or(U256::ZERO, |(before, _)| fair.saturating_sub(before));
            let earned = match asset {
                _ if earned.is_zero() => String::new(),
                Asset::Ether => format!(" + {}", ether(earned)),
                Asset::Token(_) => format!(" + {}", number(earned)),
            };
            lines.push(format!("uint256 fair = loot({}){earned};", self.asset(asset)));
        }
        for (index, &asset) in self.stakes.iter().enumerate() {
            lines.push(format!("uint256 stake{index} = loot({});", self.asset(asset)));
        }
        // A fix may refuse any call of the outsider's, and so change what follows. Honest calls before that must work.
        let first_provocation = exploit.steps.iter().position(|step| !step.actor.is_honest());
        for (index, step) in earlier.iter().enumerate() {
            lines.extend(wait(step));
            lines.push(self.statement(step, first_provocation.is_some_and(|first| index < first)));
        }
        lines.extend(wait(last));
        lines.extend(self.ending(last));
        lines
    }

    /// The last step, and the check that it did no harm.
    fn ending(&mut self, step: &Step) -> Vec<String> {
        let (world, outcome) = (self.world, quoted(&self.narrator.outcome()));
        let require = |condition: String| format!("require({condition}, {outcome});");
        let condition = match &self.exploit.verdict.harm {
            Harm::Theft { asset, .. } => {
                let mut conditions = vec![format!("loot({}) <= fair", self.asset(*asset))];
                for (index, &stake) in self.stakes.iter().enumerate() {
                    let spent = self
                        .narrator
                        .outsiders_balance(stake)
                        .map_or(U256::ZERO, |(before, after)| before.saturating_sub(after));
                    let spent = if spent.is_zero() { String::new() } else { format!(" + {}", number(spent)) };
                    conditions.push(format!("loot({}){spent} < stake{index}", self.asset(stake)));
                }
                conditions.join(" || ")
            }
            &Harm::Lost { victim, asset, fair } => {
                format!("held({}, {}) >= {}", self.asset(asset), self.words.account(victim), number(fair))
            }
            &Harm::PaidTwice { payee, asset, fair, .. } => {
                format!("held({}, {}) <= {}", self.asset(asset), self.words.account(payee), number(fair))
            }
            &(Harm::Role { write: Write { contract, slot, new, .. }, .. }
            | Harm::Replayed(Write { contract, slot, new, .. })
            | Harm::Wrapped(Write { contract, slot, new, .. })) => self.lacks(contract, slot, new),
            Harm::Delegated(contract) => self.lacks(*contract, *cast::DELEGATION_MARK, U256::ONE),
            Harm::Destroyed(contract) => {
                let contract = self.words.account(*contract);
                let bait =
                    format!("vm.deal({contract}, {contract}.balance + 1 wei); // Only `selfdestruct` would take it.");
                return vec![bait, self.statement(step, false), require(format!("{contract}.balance > 0"))];
            }
            Harm::Blocked
            | Harm::Stranded { .. }
            | Harm::Jammed
            | Harm::Obstructed
            | Harm::Incompatible(_)
            | Harm::Unusable { .. } => {
                return vec![require(self.expression(step))];
            }
            Harm::Assert => {
                let check =
                    r#"!burntAllGas && keccak256(output) != keccak256(abi.encodeWithSignature("Panic(uint256)", 1))"#;
                return vec![format!("{};", self.expression(step)), require(check.to_owned())];
            }
            Harm::Property(index) => {
                let (property, asker) = (&world.functions[*index], self.words.account(world.cast.admins[0]));
                let ask = format!("call({asker}, {})", self.parts(property.contract, property, &[], U256::ZERO));
                match (property.must_revert(), property.returns_bool) {
                    (true, _) => format!("!{ask}"),
                    (_, true) => format!("{ask} && abi.decode(output, (bool))"),
                    _ => ask,
                }
            }
            Harm::Breach(_) => {
                let function = &world.functions[step.call.function];
                let standard = function.standard.map(|standard| format!("{standard:?}")).unwrap_or_default();
                let [token, sender] =
                    [function.contract, world.cast.sender(step.actor)].map(|it| self.words.account(it));
                let about = format!("Standards.Standard.{standard}, IStandardToken({token}), {sender}, data");
                self.include(&cast::STANDARDS_CODE);
                return vec![
                    "Standards standards = new Standards();".to_owned(),
                    format!(
                        "bytes memory data = {};",
                        self.words.encoded(function.contract, function, &step.call.args)
                    ),
                    format!("Standards.Before memory seen = standards.observe({about});"),
                    format!("if (!call({sender}, {token}, {}, data)) return;", ether(step.call.value)),
                    require(format!("standards.check({about}, output, seen) == Standards.Breach.None")),
                ];
            }
        };
        vec![self.statement(step, false), require(condition)]
    }

    fn lacks(&mut self, contract: Address, slot: U256, value: U256) -> String {
        format!("vm.load({}, {}) != {}", self.words.account(contract), self.words.word(slot), self.words.word(value))
    }

    fn statement(&mut self, step: &Step, must_work: bool) -> String {
        let (world, call) = (self.world, &step.call);
        let function = &world.functions[call.function];
        if function.contract == CHEATCODES {
            return self.cheatcode(&call.args);
        }
        // Before Solidity 0.8, a failure may use up all the gas that it is given.
        let may_burn_gas =
            function.program.is_some_and(|it| self.subject.model.predates(self.subject.contract(it).file, 8, 0));
        let value = (!call.value.is_zero()).then(|| format!("value: {}", ether(call.value)));
        let options: Vec<_> = value.into_iter().chain(may_burn_gas.then(|| "gas: gasLimit".to_owned())).collect();
        // `try` does not catch a call to a contract that a fix has kept from being made.
        let is_direct = !step.actor.is_contract() && call.made.is_none();
        let typed = is_direct.then(|| self.words.call(function.contract, function, &call.args, &options)).flatten();
        match (typed, self.words.account(world.cast.sender(step.actor))) {
            (Some(typed), sender) if must_work => format!("by({sender}); {typed};"),
            (Some(typed), sender) => format!("by({sender}); try {typed} {{}} catch {{}}"),
            (None, _) if must_work => format!("{};", self.expression(step).replacen("call", "mustCall", 1)),
            (None, _) => format!("{};", self.expression(step)),
        }
    }

    /// It says whether the step succeeded.
    fn expression(&mut self, step: &Step) -> String {
        let world = self.world;
        let [origin, sender] =
            [world.cast.origin(step.actor), world.cast.sender(step.actor)].map(|it| self.words.account(it));
        let mut parts =
            |call: &Call| self.parts(call.contract(world), &world.functions[call.function], &call.args, call.value);
        let first = parts(&step.call);
        if !step.actor.is_contract() {
            return format!("call({sender}, {first})");
        }
        let again = step.callback.as_ref().map(|callback| {
            let calls = callback.calls.iter().map(|call| format!("Outsider.Call({})", parts(call)));
            let list = calls.fold(None, |list, call| match list {
                None => Some(format!("only({call})")),
                Some(list) => Some(format!("then({list},\n            {call})")),
            });
            format!(",\n            {}, {}", list.unwrap_or_default(), callback.times)
        });
        format!("act({origin}, {sender}, Outsider.Call({first}){})", again.unwrap_or_default())
    }

    /// The target, the ether and the data of a call.
    fn parts(&mut self, contract: Address, function: &Function, args: &[DynSolValue], value: U256) -> String {
        format!("{}, {}, {}", self.words.account(contract), ether(value), self.words.encoded(contract, function, args))
    }

    fn asset(&mut self, asset: Asset) -> String {
        match asset {
            Asset::Ether => "ETHER".to_owned(),
            Asset::Token(token) => self.words.account(token),
        }
    }

    fn include(&mut self, helper: &'static Helper) -> &'static str {
        self.helpers.insert(helper.source);
        helper.name
    }
}

/// The other assets that a theft puts up. After a fix the same calls may be a fair trade, which costs more of them.
fn stakes(world: &World, exploit: &Exploit) -> Vec<Asset> {
    let Harm::Theft { asset: loot, cause: Cause::RoundTrip | Cause::Drained(_), .. } = exploit.verdict.harm else {
        return Vec::new();
    };
    let is_used = |asset| match asset {
        Asset::Ether => exploit.steps.iter().any(|step| !step.call.value.is_zero()),
        Asset::Token(token) => exploit.involves(token),
    };
    world.assets.iter().copied().filter(|&asset| asset != loot && is_used(asset)).collect()
}

fn wait(step: &Step) -> Option<String> {
    (step.wait > 0).then(|| format!("pass({});", duration(step.wait)))
}

fn indented(lines: &[String]) -> String {
    lines.iter().map(|line| format!("        {line}\n")).collect()
}
