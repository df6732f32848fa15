//! One deployed contract with all that it needs, ready to be called.

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::{JsonAbi, Param, StateMutability};
use alloy_primitives::{Address, Selector, TxKind, U256};
use rustc_hash::FxHashSet;

use crate::cast::{self, Code, StandIn, abi};
use crate::machine::{CALL_GAS, Machine, Outcome, Transaction};
use crate::program::{Build, FunctionHints, Point, ProgramId};
use crate::state::State;
use crate::values;

#[derive(Clone)]
pub struct World<'b> {
    pub build: &'b Build,
    pub target: ProgramId,
    /// What makes this world out of an empty chain.
    pub setup: Vec<Action>,
    pub contracts: Vec<Instance>,
    /// All that can be called, properties too.
    pub functions: Vec<Function>,
    /// Ether first.
    pub assets: Vec<Asset>,
    /// Why the target's initialiser could not be called, if it could not.
    pub uninitialised: Option<String>,
    pub(crate) start: State,
    /// What the outsider has of each asset at the start.
    pub(crate) outsider_start: Vec<U256>,
}

#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub address: Address,
    pub program: ProgramId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asset {
    Ether,
    /// Anything with a `balanceOf`.
    Token(Address),
}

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

/// A function of one deployed contract. With no name, it is the fallback or receive function.
#[derive(Clone, Default)]
pub struct Function {
    pub contract: Address,
    /// `None` for a stand-in's.
    pub program: Option<ProgramId>,
    pub name: String,
    /// As in `transfer(address,uint256)`.
    pub signature: String,
    pub params: Vec<(Param, DynSolType)>,
    pub payable: bool,
    pub read_only: bool,
    pub returns_bool: bool,
    pub standard: Option<Standard>,
    /// We call it to hand out tokens or to approve their use.
    pub is_funding: bool,
    pub(crate) selector: Option<Selector>,
    pub(crate) hints: FunctionHints,
}

impl Function {
    /// `None` if we cannot make its arguments.
    pub(crate) fn new(contract: Address, abi: &alloy_json_abi::Function) -> Option<Self> {
        Some(Self {
            contract,
            name: abi.name.clone(),
            signature: abi.signature(),
            params: resolve(&abi.inputs)?,
            payable: abi.state_mutability == StateMutability::Payable,
            read_only: matches!(abi.state_mutability, StateMutability::View | StateMutability::Pure),
            returns_bool: abi.outputs.first().is_some_and(|output| output.ty == "bool"),
            selector: Some(abi.selector()),
            ..Self::default()
        })
    }

    pub(crate) fn all_of(build: &Build, Instance { address, program: id }: Instance) -> Vec<Self> {
        let program = &build.programs[id];
        let fallback = program.abi.fallback.map(|fallback| fallback.state_mutability);
        let unnamed = program.abi.receive.map(|receive| receive.state_mutability).or(fallback).map(|mutability| Self {
            contract: address,
            payable: mutability == StateMutability::Payable,
            ..Self::default()
        });
        let standard = Standard::of(&program.abi);
        let complete = |function: Self| {
            let hints = program.hints.functions.get(&function.name).cloned().unwrap_or_default();
            Self { program: Some(id), standard, hints, ..function }
        };
        program
            .abi
            .functions()
            .filter_map(|function| Self::new(address, function))
            .chain(unnamed)
            .map(complete)
            .collect()
    }

    pub fn encode(&self, args: &[DynSolValue]) -> Vec<u8> {
        let selector = self.selector.as_ref().map_or(&[][..], |selector| selector.as_slice());
        [selector, &encode(args)].concat()
    }

    /// Whether it is one of the user's properties.
    pub fn is_property(&self) -> bool {
        let is_named = |prefix| self.name.starts_with(prefix);
        self.params.is_empty() && ["echidna_", "property_", "invariant_"].into_iter().any(is_named)
    }

    pub fn reaches(&self, suspect: usize) -> bool {
        self.hints.suspects.contains(&suspect)
    }

    /// Echidna's way to say that a call must always fail.
    pub fn must_revert(&self) -> bool {
        self.name.starts_with("echidna_revert")
    }

    /// Whether a property holds, and the code that it ran.
    pub(crate) fn evaluate(&self, machine: &mut Machine) -> (bool, FxHashSet<Point>) {
        let outcome = machine.ask(Transaction::call(cast::DEPLOYER, self.contract, self.encode(&[])));
        let is_true = outcome.ok && !(self.returns_bool && outcome.word() == Some(U256::ZERO));
        (if self.must_revert() { !outcome.ok } else { is_true }, outcome.seen.points)
    }

    pub(crate) fn is_transfer(&self) -> bool {
        matches!(self.name.as_str(), "transfer" | "transferFrom" | "safeTransferFrom")
    }
}

pub(crate) fn resolve(params: &[Param]) -> Option<Vec<(Param, DynSolType)>> {
    params.iter().map(|param| Some((param.clone(), param.resolve().ok().filter(values::is_small)?))).collect()
}

fn encode(args: &[DynSolValue]) -> Vec<u8> {
    if args.is_empty() { Vec::new() } else { DynSolValue::Tuple(args.to_vec()).abi_encode_params() }
}

/// One step of setting up a world.
#[derive(Clone)]
pub enum Action {
    Place {
        address: Address,
        stand_in: StandIn,
    },
    /// By the deployer, whose `nonce` decides the address.
    Deploy {
        program: ProgramId,
        nonce: u64,
        args: Vec<DynSolValue>,
        value: U256,
        libraries: Vec<Address>,
    },
    /// The same code over empty storage, which is what a proxy gives.
    Proxy {
        address: Address,
        implementation: Address,
    },
    /// `made` is a contract that the call creates and returns.
    Call {
        from: Address,
        function: Box<Function>,
        args: Vec<DynSolValue>,
        value: U256,
        made: Option<Address>,
    },
}

impl Action {
    pub(crate) fn run(&self, build: &Build, machine: &mut Machine) -> Outcome {
        let state = machine.state_mut();
        match self {
            Self::Place { address, stand_in } => {
                state.set_code(*address, stand_in.code());
                if *stand_in == StandIn::Token {
                    state.account_mut(*address).balance = cast::ENDOWMENT;
                }
            }
            Self::Proxy { address, implementation } => {
                let original = state.account(*implementation).cloned().unwrap_or_default();
                state.set_code(
                    *address,
                    &Code { bytecode: original.code.unwrap_or_default(), hash: original.code_hash },
                );
            }
            Self::Deploy { program, nonce, args, value, libraries } => {
                let program = &build.programs[*program];
                let mut code = [&program.creation[..], &encode(args)].concat();
                for (&(offset, _), library) in program.links.iter().zip(libraries) {
                    code[offset..offset + 20].copy_from_slice(library.as_slice());
                }
                state.account_mut(cast::DEPLOYER).nonce = *nonce;
                // Code costs 200 gas a byte to store, and up to 40 to send.
                let gas = 3 * CALL_GAS + 250 * code.len() as u64;
                let (from, to) = (cast::DEPLOYER, TxKind::Create);
                return machine.run(Transaction { from, to, value: *value, data: code.into(), gas });
            }
            Self::Call { from, function, args, value, .. } => {
                let call = Transaction::call(*from, function.contract, function.encode(args));
                return machine.run(Transaction { value: *value, gas: 3 * CALL_GAS, ..call });
            }
        }
        Outcome { ok: true, ..Outcome::default() }
    }
}

impl Asset {
    pub(crate) fn held_by(self, accounts: &[Address], machine: &mut Machine) -> U256 {
        let balance = |&holder: &Address| match self {
            Self::Ether => machine.state().balance(holder),
            Self::Token(token) => machine.query(token, &abi::balanceOfCall { holder }).unwrap_or_default(),
        };
        accounts.iter().map(balance).fold(U256::ZERO, U256::saturating_add)
    }
}

impl<'b> World<'b> {
    pub fn stand_ins(&self) -> impl Iterator<Item = (Address, StandIn)> {
        self.setup.iter().filter_map(|action| match *action {
            Action::Place { address, stand_in } => Some((address, stand_in)),
            _ => None,
        })
    }

    /// The user's properties that are false before anyone has done anything, and so are not checked.
    pub fn stillborn_properties(&self) -> Vec<usize> {
        let mut machine = self.machine();
        let properties = (0..self.functions.len()).filter(|&index| self.functions[index].is_property());
        properties.filter(|&index| !self.functions[index].evaluate(&mut machine).0).collect()
    }

    pub(crate) fn machine(&self) -> Machine<'b> {
        Machine::new(self.build, self.start.clone())
    }

    /// What some accounts have together, of each asset.
    pub(crate) fn holdings(&self, accounts: &[Address], machine: &mut Machine) -> Vec<U256> {
        self.assets.iter().map(|asset| asset.held_by(accounts, machine)).collect()
    }
}
