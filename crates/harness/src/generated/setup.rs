//! A world's set-up as the body of a harness's constructor.

use std::collections::{BTreeMap, BTreeSet};

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, B256, hex};
use miesc_evm::cast::{self, Helper};
use miesc_evm::{Action, Asset, Function, ProgramId, START_TIME, World};

use super::Code;
use crate::names::{number, quoted};
use crate::subject::Subject;

const PEOPLE: [(Address, &str); 5] = [
    (cast::DEPLOYER, "deployer"),
    (cast::ALICE, "alice"),
    (cast::BOB, "bob"),
    (cast::OUTSIDER, "outsider"),
    (cast::ACCOMPLICE, "accomplice"),
];

pub(super) struct Setup<'a> {
    subject: &'a Subject<'a>,
    code: Code<'a>,
    pub imports: BTreeSet<String>,
    pub helpers: BTreeSet<String>,
    /// Each tool gives the contracts other addresses than our EVM did.
    pub variables: BTreeMap<Address, String>,
    pub lines: Vec<String>,
}

impl<'a> Setup<'a> {
    pub(super) fn of(subject: &'a Subject<'a>, world: &World, target: Address, code: Code<'a>) -> Self {
        let (imports, helpers, variables) = Default::default();
        let mut setup =
            Self { subject, code, imports, helpers, variables, lines: vec![format!("vm.warp({START_TIME});")] };
        for action in &world.setup {
            let lines = setup.action(action);
            setup.lines.extend(lines);
        }
        setup.lines.push(format!("target = {};", setup.address(target)));
        for asset in &world.assets {
            let token = if let Asset::Token(token) = *asset { setup.address(token) } else { "address(0)".to_owned() };
            setup.lines.push(format!("assets.push({token});"));
        }
        setup
    }

    pub(super) fn include(&mut self, helper: &Helper) {
        self.helpers.extend(helper.source.split_once("\n\n").map(|(_, code)| format!("{code}\n")));
    }

    fn action(&mut self, action: &Action) -> Vec<String> {
        match action {
            // Harnesses are made of guessed worlds.
            Action::Fixture(_) | Action::Resume(_) => Vec::new(),
            Action::Place { address, stand_in } => {
                let helper = stand_in.helper().inspect(|helper| self.include(helper));
                let code = helper.map_or_else(|| bytes(&[0]), |helper| format!("type({}).runtimeCode", helper.name));
                let funding = stand_in.is_token().then(|| format!("vm.deal({address}, {});", number(cast::ENDOWMENT)));
                [format!("etch({address}, {code});")].into_iter().chain(funding).collect()
            }
            Action::Deploy { program, nonce, args, value, libraries } => {
                let (made, built) = (cast::DEPLOYER.create(*nonce), &self.subject.build.programs[*program]);
                // The tool links libraries itself when it builds from source.
                if built.is_library && matches!(self.code, Code::Source(_)) {
                    return Vec::new();
                }
                let (code, args) = (self.creation(*program, libraries), self.encoded(None, args));
                let loan = Some(Action::ether_to_deploy(*value)).filter(|loan| !loan.is_zero());
                let funding = loan.map(|loan| format!("vm.deal(deployer, deployer.balance + {});", number(loan)));
                let deployment =
                    format!("{} = deploy({}, {code}, {args});", self.declare(made, &built.name), number(*value));
                funding.into_iter().chain([deployment]).collect()
            }
            Action::Proxy { address, implementation } => {
                vec![format!("etch({address}, {}.code);", self.address(*implementation))]
            }
            Action::Call { from, function, args, value, made } => {
                let (to, data) = (self.address(function.contract), self.encoded(Some(function), args));
                let call = format!("prepare({}, {to}, {}, {data})", self.address(*from), number(*value));
                vec![match made {
                    Some(made) => format!("{} = abi.decode({call}, (address));", self.declare(*made, "Child")),
                    None => format!("{call};"),
                }]
            }
        }
    }

    fn creation(&mut self, program: ProgramId, libraries: &[Address]) -> String {
        let built = &self.subject.build.programs[program];
        let Code::Source(path_to) = self.code else {
            let places = built.links.iter().zip(libraries).map(|(&(offset, _), &library)| (offset, library));
            return self.spliced(&built.creation, places.collect());
        };
        let file = self.subject.model.file(self.subject.contract(program).file);
        // Another compiler's contract cannot be imported, but Foundry and Halmos can fetch its build.
        if file.versions.ceiling().is_some_and(|ceiling| (ceiling.minor, ceiling.patch) <= (8, 13)) {
            let artifact = format!("{}:{}", file.path.rsplit('/').next().unwrap_or_default(), built.name);
            return format!("vm.getCode({})", quoted(&artifact));
        }
        // The alias keeps the project's names apart from ours.
        self.imports.insert(format!("import {{{0} as Audited{0}}} from {1};\n\n", built.name, quoted(&path_to(file))));
        format!("type(Audited{}).creationCode", built.name)
    }

    /// Arguments as bytes, after the selector of `function` if there is one.
    fn encoded(&self, function: Option<&Function>, args: &[DynSolValue]) -> String {
        let literal = |value: &DynSolValue| match value {
            DynSolValue::Address(account) => Some(self.address(*account)),
            DynSolValue::Uint(value, _) => Some(format!("uint256({})", number(*value))),
            DynSolValue::String(text) => Some(quoted(text)),
            DynSolValue::Bool(flag) => Some(flag.to_string()),
            _ => None,
        };
        match (function, args.iter().map(literal).collect::<Option<Vec<_>>>().filter(|all| all.len() <= 5)) {
            (None, Some(literals)) => format!("abi.encode({})", literals.join(", ")),
            (Some(function), Some(literals)) if !function.name.is_empty() => {
                format!(
                    "abi.encodeWithSignature({})",
                    [vec![quoted(&function.signature)], literals].concat().join(", ")
                )
            }
            _ => {
                let data = function.map_or_else(|| Function::default().encode(args), |function| function.encode(args));
                let first = data.len() % 32;
                let words = data[first..].chunks(32).map(|word| Address::from_word(B256::from_slice(word))).enumerate();
                let named = words.filter(|(_, account)| self.name_of(*account).is_some());
                self.spliced(&data, named.map(|(index, account)| (first + 32 * index + 12, account)).collect())
            }
        }
    }

    /// `data`, with the 20 bytes at each offset taken from an account's variable.
    fn spliced(&self, data: &[u8], mut accounts: Vec<(usize, Address)>) -> String {
        accounts.sort_unstable();
        let mut text = bytes(&data[..accounts.first().map_or(data.len(), |(offset, _)| *offset)]);
        for (index, &(offset, account)) in accounts.iter().enumerate() {
            let rest = &data[offset + 20..accounts.get(index + 1).map_or(data.len(), |(next, _)| *next)];
            text = format!("abi.encodePacked({text}, {}, {})", self.address(account), bytes(rest));
        }
        text
    }

    fn name_of(&self, account: Address) -> Option<&str> {
        let person = PEOPLE.iter().find(|(person, _)| *person == account).map(|(_, name)| *name);
        person.or_else(|| self.variables.get(&account).map(String::as_str))
    }

    fn address(&self, account: Address) -> String {
        self.name_of(account).map_or_else(|| account.to_string(), str::to_owned)
    }

    fn declare(&mut self, contract: Address, name: &str) -> String {
        let variable = format!("the{name}{}", self.variables.len() + 1);
        self.variables.entry(contract).or_insert(variable).clone()
    }
}

fn bytes(data: &[u8]) -> String {
    format!("bytes(hex\"{}\")", hex::encode(data))
}
