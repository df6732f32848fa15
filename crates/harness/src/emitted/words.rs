//! Accounts, values and calls as typed Solidity, with the declarations that those need. Whatever can only be written
//! in hexadecimal becomes a named constant, so that the attack itself reads as prose does.

use std::collections::{BTreeMap, BTreeSet};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_json_abi::Param;
use alloy_primitives::{Address, B256, U256, hex};
use miesc_evm::cast::{ACCOMPLICE, ETHER, LENDER, REFUSER};
use miesc_evm::{Function, World};

use crate::names;
use crate::names::quoted;
use crate::narrate::Narrator;

/// More would not fit on the stack.
const MOST_ARGUMENTS: usize = 7;
/// Older contracts may have functions of these names, which the test's compiler would refuse.
const KEYWORDS: &str = "alias apply auto calldata catch constructor copyof define emit fallback immutable implements macro \
    mutable override partial promise receive reference sealed sizeof supports try typedef unchecked virtual";
/// The prelude has them.
const TAKEN: [&str; 3] = ["CHEATS", "ETHER", "SECONDS_PER_BLOCK"];

pub(super) struct Words<'a> {
    world: &'a World<'a>,
    narrator: &'a Narrator<'a>,
    names: BTreeMap<Address, String>,
    /// Those among the named that `prepare` assigns, since a change to the code may move them.
    variables: BTreeSet<Address>,
    /// Each with its type and its value.
    constants: Vec<(String, String, String)>,
    /// The declarations in each, by its name.
    interfaces: BTreeMap<String, BTreeSet<String>>,
    /// The name of each, by its fields.
    structs: Vec<(String, String)>,
    /// The functions that make an array of their arguments, by element type and length.
    lists: Vec<(String, usize)>,
}

impl<'a> Words<'a> {
    pub(super) fn new(narrator: &'a Narrator<'a>) -> Self {
        let outsiders = [
            (narrator.world.cast.outsider, "OUTSIDER"),
            (ACCOMPLICE, "ACCOMPLICE"),
            (REFUSER, "REFUSER"),
            (LENDER, "LENDER"),
        ];
        let (variables, constants, interfaces, structs, lists) = Default::default();
        let names = outsiders.map(|(account, name)| (account, name.to_owned())).into();
        Self { world: narrator.world, narrator, names, variables, constants, interfaces, structs, lists }
    }

    /// People are `ALICE`, and contracts `theBank`.
    pub(super) fn account(&mut self, account: Address) -> String {
        if account.is_zero() {
            return "address(0)".to_owned();
        }
        if let Some(name) = self.names.get(&account) {
            return name.clone();
        }
        let told = self.narrator.name(account);
        let words: Vec<_> = told.trim_start_matches("the ").split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let mut name = match told.starts_with(|c: char| c.is_ascii_alphabetic()) {
            _ if self.narrator.is_contract(account) && !told.starts_with("0x") => format!("the{}", words.concat()),
            true => words.join("_").to_uppercase(),
            false => format!("ACCOUNT_{}", self.names.len()),
        };
        while self.names.values().any(|taken| *taken == name) || TAKEN.contains(&name.as_str()) {
            name.push('_');
        }
        self.names.entry(account).or_insert(name).clone()
    }

    pub(super) fn variable(&mut self, contract: Address) -> String {
        self.variables.insert(contract);
        self.account(contract)
    }

    pub(super) fn bytes(&mut self, data: &[u8]) -> String {
        if data.is_empty() {
            "\"\"".to_owned()
        } else {
            self.constant("bytes", format!("hex\"{}\"", hex::encode(data)))
        }
    }

    pub(super) fn word(&mut self, word: U256) -> String {
        match word.bit_len() {
            0..=64 => format!("bytes32(uint256({word}))"),
            _ => self.constant("bytes32", B256::from(word).to_string()),
        }
    }

    fn constant(&mut self, ty: &str, value: String) -> String {
        if let Some((name, ..)) = self.constants.iter().find(|(_, known_ty, known)| known_ty == ty && *known == value) {
            return name.clone();
        }
        let name = format!("data{}", self.constants.len() + 1);
        self.constants.push((name.clone(), ty.to_owned(), value));
        name
    }

    /// The name of the interface that declares the function, if it can be called through one.
    fn interface(&mut self, contract: Address, function: &Function) -> Option<String> {
        let is_plain = function.params.len() <= MOST_ARGUMENTS
            && function.params.iter().all(|(_, ty)| !ty.to_string().contains("function"));
        if function.name.is_empty() || !is_plain || KEYWORDS.split_whitespace().any(|word| word == function.name) {
            return None;
        }
        let params: Vec<_> = function.params.iter().map(|(param, ty)| self.located_type(param, ty)).collect();
        let payable = if function.payable { " payable" } else { "" };
        let declaration = format!("function {}({}) external{payable};", function.name, params.join(", "));
        // `abi.encodeCall` cannot choose among overloads, so each has an interface of its own.
        let mut name = format!("I{}", self.account(contract).trim_start_matches("the"));
        let opening = format!("function {}(", function.name);
        let is_overload = |known: &String| known.starts_with(&opening) && *known != declaration;
        while self.interfaces.get(&name).is_some_and(|known| known.iter().any(is_overload))
            || self.names.values().any(|it| *it == name)
        {
            name.push('_');
        }
        self.interfaces.entry(name.clone()).or_default().insert(declaration);
        Some(name)
    }

    fn located_type(&mut self, param: &Param, ty: &DynSolType) -> String {
        let is_reference = ty.is_dynamic() || matches!(ty, DynSolType::Tuple(_) | DynSolType::FixedArray(..));
        self.type_name(param, ty) + if is_reference { " memory" } else { "" }
    }

    fn type_name(&mut self, param: &Param, ty: &DynSolType) -> String {
        match ty {
            DynSolType::Array(element) => format!("{}[]", self.type_name(param, element)),
            DynSolType::FixedArray(element, length) => format!("{}[{length}]", self.type_name(param, element)),
            DynSolType::Tuple(types) => {
                let field = |(index, (field, ty)): (usize, (&Param, _))| {
                    format!("{} {}_{index}; ", self.type_name(field, ty), field.name)
                };
                let fields: String = param.components.iter().zip(types).enumerate().map(field).collect();
                if let Some((_, name)) = self.structs.iter().find(|(known, _)| *known == fields) {
                    return name.clone();
                }
                let declared =
                    param.internal_type.as_ref().and_then(|it| it.as_struct()).map_or("Struct", |(_, name)| name);
                let name = format!("{}{}", declared.split('[').next().unwrap_or(declared), self.structs.len() + 1);
                self.structs.push((fields, name.clone()));
                name
            }
            _ => ty.to_string(),
        }
    }

    fn value(&mut self, value: &DynSolValue, param: &Param, ty: &DynSolType) -> String {
        match (value, ty) {
            (DynSolValue::Bool(flag), _) => flag.to_string(),
            (DynSolValue::Int(number, _), _) => number.to_string(),
            (&DynSolValue::Uint(number, bits), _) if number.count_ones() == bits => format!("type(uint{bits}).max"),
            (DynSolValue::Uint(number, _), _) => names::number(*number),
            (DynSolValue::Address(account), _) => self.account(*account),
            (DynSolValue::FixedBytes(word, 32), _) => self.word((*word).into()),
            (DynSolValue::FixedBytes(word, size), _) => format!("bytes{size}({})", self.word((*word).into())),
            (DynSolValue::String(text), _) => quoted(text),
            (DynSolValue::Bytes(data), _) => self.nested_call(data).unwrap_or_else(|| self.bytes(data)),
            (DynSolValue::Tuple(fields), DynSolType::Tuple(types)) if fields.len() <= MOST_ARGUMENTS => {
                let fields = fields.iter().zip(&param.components).zip(types);
                let fields: Vec<_> = fields.map(|((value, param), ty)| self.value(value, param, ty)).collect();
                format!("{}({})", self.type_name(param, ty), fields.join(", "))
            }
            (DynSolValue::Array(items), DynSolType::Array(element)) if items.len() <= MOST_ARGUMENTS => {
                let shape = (self.located_type(param, element), items.len());
                if !self.lists.contains(&shape) {
                    self.lists.push(shape.clone());
                }
                let number = self.lists.iter().take_while(|known| **known != shape).count() + 1;
                let items: Vec<_> = items.iter().map(|item| self.value(item, param, element)).collect();
                format!("list{number}({})", items.join(", "))
            }
            _ => format!("abi.decode({}, ({}))", self.bytes(&value.abi_encode()), self.type_name(param, ty)),
        }
    }

    /// A `bytes` argument that is a call to one of the world's functions.
    fn nested_call(&mut self, data: &[u8]) -> Option<String> {
        let is_it =
            |it: &&Function| !it.is_template() && it.selector.is_some_and(|selector| data.starts_with(&selector.0));
        let function = self.world.functions.iter().find(is_it)?;
        let args = function.decode(data).filter(|args| function.encode(args) == data)?;
        Some(self.encoded(function.contract, function, &args))
    }

    fn arguments(&mut self, function: &Function, args: &[DynSolValue]) -> String {
        let literals: Vec<_> =
            args.iter().zip(&function.params).map(|(arg, (param, ty))| self.value(arg, param, ty)).collect();
        literals.join(", ")
    }

    /// The data of a call.
    pub(super) fn encoded(&mut self, contract: Address, function: &Function, args: &[DynSolValue]) -> String {
        match self.interface(contract, function) {
            Some(interface) => {
                format!("abi.encodeCall({interface}.{}, ({}))", function.name, self.arguments(function, args))
            }
            None => self.bytes(&function.encode(args)),
        }
    }

    /// As in `IBank(theBank).deposit{value: 1 ether}()`.
    pub(super) fn call(
        &mut self,
        contract: Address,
        function: &Function,
        args: &[DynSolValue],
        options: &[String],
    ) -> Option<String> {
        let (interface, target) = (self.interface(contract, function)?, self.account(contract));
        let options = if options.is_empty() { String::new() } else { format!("{{{}}}", options.join(", ")) };
        Some(format!("{interface}({target}).{}{options}({})", function.name, self.arguments(function, args)))
    }

    /// The arguments of a constructor. Only addresses need names there, since those may move.
    pub(super) fn constructor_arguments(&mut self, args: &[DynSolValue]) -> String {
        let mut literal = |value: &DynSolValue| match value {
            DynSolValue::Address(account) => Some(self.account(*account)),
            DynSolValue::Uint(number, _) => Some(format!("uint256({})", names::number(*number))),
            DynSolValue::String(text) => Some(quoted(text)),
            DynSolValue::Bool(flag) => Some(flag.to_string()),
            _ => None,
        };
        match args.iter().map(&mut literal).collect::<Option<Vec<_>>>().filter(|all| all.len() < MOST_ARGUMENTS) {
            Some(literals) => format!("abi.encode({})", literals.join(", ")),
            None => self.bytes(&Function::default().encode(args)),
        }
    }

    /// What goes before any contract: the accounts, constants, structs and interfaces.
    pub(super) fn declarations(&self) -> String {
        let mut text = String::new();
        for (account, name) in self.names.iter().filter(|(account, _)| !self.variables.contains(*account)) {
            text += &format!("address constant {name} = {account};\n");
        }
        for (name, ty, value) in &self.constants {
            text += &format!("{ty} constant {name} = {value};\n");
        }
        for (fields, name) in &self.structs {
            text += &format!("\nstruct {name} {{ {fields}}}\n");
        }
        for (name, functions) in &self.interfaces {
            let functions: String = functions.iter().map(|function| format!("    {function}\n")).collect();
            text += &format!("\ninterface {name} {{\n{functions}}}\n");
        }
        for (index, (element, length)) in self.lists.iter().enumerate() {
            let params: Vec<_> = (0..*length).map(|place| format!("{element} item{place}")).collect();
            let stores: String = (0..*length).map(|place| format!("    items[{place}] = item{place};\n")).collect();
            let (array, params) = (format!("{}[]", element.trim_end_matches(" memory")), params.join(", "));
            text += &format!(
                "\nfunction list{}({params}) pure returns ({array} memory items) {{\n    items = new {array}({length});\n{stores}}}\n",
                index + 1
            );
        }
        text
    }

    pub(super) fn state_variables(&self) -> String {
        self.variables.iter().map(|contract| format!("    address private {};\n", self.names[contract])).collect()
    }
}

/// As in `0.5 ether` or `7 wei`.
pub(super) fn ether(wei: U256) -> String {
    match wei {
        U256::ZERO => "0".to_owned(),
        _ if wei < ETHER / U256::from(1_000_000) => format!("{wei} wei"),
        _ => format!("{} ether", names::ether(wei)),
    }
}

/// As in `7 days + 12 seconds`.
pub(super) fn duration(mut seconds: u64) -> String {
    let mut parts = Vec::new();
    for (unit, length) in [("days", 86_400), ("hours", 3600), ("seconds", 1)] {
        parts.extend((seconds >= length).then(|| format!("{} {unit}", seconds / length)));
        seconds %= length;
    }
    parts.join(" + ")
}
