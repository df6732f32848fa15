//! A function of a deployed contract, and who may call it.

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::{JsonAbi, Param, StateMutability};
use alloy_primitives::{Address, Selector, U256};
use rustc_hash::FxHashSet;

use super::{Instance, scenery};
use crate::runtime::cheats::{CHEATCODES, REJECTED};
use crate::runtime::machine::{CALL_GAS, Machine, Transaction};
use crate::runtime::program::{Build, FunctionHints, Kind, Point, ProgramId};
use crate::runtime::revert;
use crate::values::{self, Purpose};

/// Handlers and invariants keep books of their own, and nobody has saved gas in them.
const HARNESS_GAS: u64 = 8 * CALL_GAS;
/// The data that `fallback` is called with.
const RAW_DATA: &str = "f(bytes4 selector, uint256 first, uint256 second, uint256 third)";

/// In the order of the enum in `Standards.sol`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    Erc20,
    Erc721,
    Erc4626,
}

impl Standard {
    pub(crate) fn of(abi: &JsonAbi) -> Option<Self> {
        let has =
            |signatures: &[&str]| signatures.iter().all(|&wanted| abi.functions().any(|it| it.signature() == wanted));
        if has(&["balanceOf(address)", "ownerOf(uint256)", "getApproved(uint256)", "isApprovedForAll(address,address)"])
        {
            Some(Self::Erc721)
        } else if !has(&["balanceOf(address)", "totalSupply()", "transfer(address,uint256)"]) {
            None
        } else if has(&["previewDeposit(uint256)", "previewRedeem(uint256)", "redeem(uint256,address,address)"]) {
            Some(Self::Erc4626)
        } else {
            Some(Self::Erc20)
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Audited,
    /// Of a contract that is out of scope, and that anyone may use as on a real chain.
    #[default]
    Dependency,
    /// The `transfer` of a token that we made up.
    StandIn,
    /// It sets the stage, as a mock's `mint` or `setPrice` does. The outsider never calls it.
    Scenery,
    /// The outsider's own business: a payment of ether to or from their lender, or the set-up of their contract.
    Own,
}

/// With no name, it is a call with no data, or else one to `fallback` with data made of its parameters.
#[derive(Clone, Default)]
pub struct Function {
    /// Zero if it belongs to each contract of its program that is made during a search.
    pub contract: Address,
    /// `None` if we do not have the source.
    pub program: Option<ProgramId>,
    pub name: String,
    /// As in `transfer(address,uint256)`.
    pub signature: String,
    pub params: Vec<(Param, DynSolType)>,
    pub payable: bool,
    pub read_only: bool,
    pub returns_bool: bool,
    pub role: Role,
    pub standard: Option<Standard>,
    /// We call it to hand out tokens or to approve their use.
    pub is_funding: bool,
    /// The user wrote it to say what must always hold.
    pub is_property: bool,
    pub may_cheat: bool,
    pub(crate) takes_signature: bool,
    pub(crate) takes_bytes: bool,
    pub selector: Option<Selector>,
    /// For `fallback`: the selectors that lead to other functions.
    pub(crate) taken: Vec<Selector>,
    /// The places of parameters that the tests give only small numbers, and that so are no amounts.
    pub(crate) small_places: Vec<usize>,
    pub(crate) hints: FunctionHints,
}

impl Function {
    /// `None` if we cannot make its arguments.
    pub(crate) fn new(contract: Address, abi: &alloy_json_abi::Function) -> Option<Self> {
        let params = resolve(&abi.inputs)?;
        Some(Self {
            contract,
            name: abi.name.clone(),
            signature: abi.signature(),
            takes_signature: crate::search::signing::is_among(&params),
            takes_bytes: abi.signature().split(['(', ')', ',', '[']).skip(1).any(|ty| ty == "bytes"),
            params,
            payable: abi.state_mutability == StateMutability::Payable,
            read_only: matches!(abi.state_mutability, StateMutability::View | StateMutability::Pure),
            returns_bool: abi.outputs.first().is_some_and(|output| output.ty == "bool"),
            is_property: abi.inputs.is_empty() && Self::names_property(&abi.name),
            selector: Some(abi.selector()),
            ..Self::default()
        })
    }

    /// From a declaration of our own, such as `transfer(address to, uint256 amount)`.
    pub(crate) fn declared(contract: Address, declaration: &str) -> Self {
        let parsed = alloy_json_abi::Function::parse(declaration).ok();
        parsed.and_then(|abi| Self::new(contract, &abi)).expect("our declarations are well formed")
    }

    pub(crate) fn cheatcode(declaration: &str) -> Self {
        Self { role: Role::Scenery, may_cheat: true, ..Self::declared(CHEATCODES, declaration) }
    }

    pub fn names_property(name: &str) -> bool {
        ["echidna_", "property_", "invariant_"].into_iter().any(|prefix| name.starts_with(prefix))
    }

    pub(crate) fn all_of(build: &Build, Instance { address, program: id }: Instance) -> Vec<Self> {
        let program = &build.programs[id];
        let mut functions: Vec<_> = program.abi.functions().filter_map(|it| Self::new(address, it)).collect();
        let unnamed =
            |mutability| Self { contract: address, payable: mutability == StateMutability::Payable, ..Self::default() };
        let fallback = program.abi.fallback.map(|fallback| unnamed(fallback.state_mutability));
        functions.extend(program.abi.receive.map(|receive| unnamed(receive.state_mutability)).or(fallback.clone()));
        functions.extend(fallback.map(|fallback| Self {
            params: Self::declared(address, RAW_DATA).params,
            taken: program.abi.functions().map(alloy_json_abi::Function::selector).collect(),
            ..fallback
        }));

        let standard = Standard::of(&program.abi).filter(|_| program.kind == Kind::Audited);
        let (is_harness, is_passive) = (is_harness(build, id), scenery::is_passive(&program.runtime, &functions));
        for function in &mut functions {
            function.hints = program.hints.functions.get(&function.name).cloned().unwrap_or_default();
            (function.program, function.standard, function.may_cheat) = (Some(id), standard, is_harness);
            function.role = scenery::role(function, program.kind, is_passive);
        }
        functions
    }

    pub fn encode(&self, args: &[DynSolValue]) -> Vec<u8> {
        let mut data = self.selector.map_or_else(Vec::new, |selector| selector.to_vec());
        if self.takes_raw_data() {
            args.iter().for_each(|arg| arg.abi_encode_packed_to(&mut data));
        } else if args.iter().all(DynSolValue::is_word) {
            data.reserve(32 * args.len());
            args.iter().filter_map(DynSolValue::as_word).for_each(|word| data.extend_from_slice(&word.0));
        } else {
            data.extend(encode(args));
        }
        data
    }

    /// The arguments in the data of a call to it.
    pub fn decode(&self, data: &[u8]) -> Option<Vec<DynSolValue>> {
        if self.params.is_empty() {
            return Some(Vec::new());
        }
        let types = DynSolType::Tuple(self.params.iter().map(|(_, ty)| ty.clone()).collect());
        types.abi_decode_params(data.get(4..)?).ok()?.as_tuple().map(<[_]>::to_vec)
    }

    /// The ways in which it decodes bytes.
    pub fn encodings(&self) -> impl Iterator<Item = &[Param]> {
        self.hints.encodings.iter().map(Vec::as_slice)
    }

    /// How the probe names it, whichever contract it runs in.
    pub(crate) fn key(&self) -> Option<(ProgramId, [u8; 4])> {
        self.program.zip(self.selector.map(|selector| selector.0))
    }

    pub fn takes_raw_data(&self) -> bool {
        self.name.is_empty() && !self.params.is_empty()
    }

    /// Whether data that is meant for `fallback` would reach another function, which may not be the caller's to call.
    pub(crate) fn is_misrouted(&self, args: &[DynSolValue]) -> bool {
        !self.taken.is_empty()
            && self.taken.iter().any(|selector| values::word_of(&args[0]).to_be_bytes::<32>().starts_with(&selector.0))
    }

    pub fn is_scenery(&self) -> bool {
        self.role == Role::Scenery
    }

    pub fn is_template(&self) -> bool {
        self.contract.is_zero()
    }

    pub fn reaches(&self, suspect: usize) -> bool {
        self.hints.suspects.contains(&suspect)
    }

    /// Echidna's way to say that a call must always fail.
    pub fn must_revert(&self) -> bool {
        self.name.starts_with("echidna_revert")
    }

    pub(crate) fn transaction(&self, from: Address, to: Address, data: Vec<u8>) -> Transaction {
        let gas = if self.may_cheat { HARNESS_GAS } else { CALL_GAS };
        Transaction { gas, may_cheat: self.may_cheat, ..Transaction::call(from, to, data) }
    }

    /// Whether a property holds, or why that cannot be told; and the code that it ran.
    pub(crate) fn evaluate(&self, from: Address, machine: &mut Machine) -> (Result<bool, String>, FxHashSet<Point>) {
        let outcome = machine.ask(self.transaction(from, self.contract, self.encode(&[])));
        let is_true =
            outcome.ok && !outcome.failed_assertion && !(self.returns_bool && outcome.word() == Some(U256::ZERO));
        // A call within it that ran out of gas leaves it a sixty-fourth, with which it reverts.
        let is_our_limit =
            outcome.seen.unavailable.is_some() || outcome.seen.ran_out_of_gas || outcome.output[..] == *REJECTED;
        let verdict = if self.may_cheat && !is_true && is_our_limit {
            Err(revert::describe(machine.probe.build, &outcome))
        } else {
            Ok(if self.must_revert() { !outcome.ok } else { is_true })
        };
        (verdict, outcome.seen.points)
    }

    /// What the parameter at this place is for, if it is a number.
    pub(crate) fn purpose(&self, place: usize) -> Purpose {
        let (param, ty) = &self.params[place];
        match Purpose::of(&param.name) {
            Purpose::Amount if matches!(ty, DynSolType::Uint(..=8)) || self.small_places.contains(&place) => {
                Purpose::Id
            }
            purpose => purpose,
        }
    }

    /// The places of the parameters that say how much.
    pub(crate) fn amount_places(&self) -> impl Iterator<Item = usize> {
        self.places_for(Purpose::Amount)
    }

    /// The field that says how much, if the parameter at this place is a struct with one.
    pub(crate) fn amount_field(&self, place: usize) -> Option<usize> {
        let (param, DynSolType::Tuple(_)) = &self.params[place] else { return None };
        param.components.iter().position(|field| Purpose::of_field(field) == Some(Purpose::Amount))
    }

    /// Those of [`Self::amount_places`], and then those of the structs that have an amount.
    pub(crate) fn sizing_places(&self) -> impl Iterator<Item = usize> {
        self.amount_places().chain((0..self.params.len()).filter(|&place| self.amount_field(place).is_some()))
    }

    /// The places of the parameters that say which one.
    pub(crate) fn id_places(&self) -> impl Iterator<Item = usize> {
        self.places_for(Purpose::Id)
    }

    fn places_for(&self, purpose: Purpose) -> impl Iterator<Item = usize> {
        let is_number = |&place: &usize| matches!(self.params[place].1, DynSolType::Uint(_));
        (0..self.params.len()).filter(is_number).filter(move |&place| self.purpose(place) == purpose)
    }

    pub(crate) fn is_approval(&self) -> bool {
        matches!(self.name.as_str(), "approve" | "increaseAllowance" | "decreaseAllowance" | "setApprovalForAll")
    }

    /// As `setOperator(address, bool)`, by which a caller may let another act for them.
    pub(crate) fn is_grant(&self) -> bool {
        self.signature.ends_with("(address,bool)")
    }

    pub(crate) fn is_transfer(&self) -> bool {
        matches!(self.name.as_str(), "transfer" | "transferFrom" | "safeTransferFrom")
    }

    /// The contract is of no use until this has run: its initializer, or a harness's `setUp()`.
    pub(crate) fn is_needed_at_start(&self) -> bool {
        !self.read_only && (self.hints.is_initializer || self.name.eq_ignore_ascii_case("setUp"))
    }

    /// A guessed deployment also tries `initPool` and its like, so that nobody is accused of calling one first.
    pub(crate) fn is_tried_at_start(&self) -> bool {
        let rest = self.name.get(..4).filter(|start| start.eq_ignore_ascii_case("init")).map(|_| &self.name[4..]);
        let is_named = rest.is_some_and(|rest| rest.starts_with("iali") || !rest.starts_with(char::is_lowercase));
        !self.read_only && (self.hints.is_initializer || is_named || self.signature == "setUp()")
    }
}

/// Whether a program was written to be fuzzed, with cheatcodes. Other code gets none, as on a real chain.
pub(crate) fn is_harness(build: &Build, program: ProgramId) -> bool {
    let mut names = build.programs[program].abi.functions.keys();
    let has_properties = names.any(|name| name == "setUp" || Function::names_property(name));
    build.uses_cheatcodes(program) && (has_properties || build.programs[program].is_for_tests)
}

pub(crate) fn resolve(params: &[Param]) -> Option<Vec<(Param, DynSolType)>> {
    params.iter().map(|param| Some((param.clone(), param.resolve().ok().filter(values::is_small)?))).collect()
}

pub(crate) fn encode(args: &[DynSolValue]) -> Vec<u8> {
    if args.is_empty() { Vec::new() } else { DynSolValue::Tuple(args.to_vec()).abi_encode_params() }
}
