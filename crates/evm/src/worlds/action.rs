//! The steps that make a world out of an empty chain.

use alloy_dyn_abi::DynSolValue;
use alloy_primitives::{Address, U256};

use super::cast::{self, StandIn};
use super::fixture::Fixture;
use super::function::{self, Function};
use crate::runtime::helpers::Code;
use crate::runtime::machine::{CALL_GAS, Machine, Outcome, Transaction};
use crate::runtime::program::ProgramId;
use crate::runtime::state::State;

/// One step of setting up a world.
#[derive(Clone)]
pub enum Action {
    /// The project's own test or script is deployed, and its `setUp()` or `run()` called.
    Fixture(Fixture),
    /// A test goes on from its fixture, up to this state.
    Resume(Snapshot),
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

#[derive(Clone)]
pub struct Snapshot(pub(crate) Box<State>);

impl Action {
    /// What the deployer is given for a constructor that takes more than a person can spare.
    pub fn ether_to_deploy(value: U256) -> U256 {
        let unusual = cast::ENDOWMENT / U256::from(10)..cast::ENDOWMENT * U256::from(1_000_000);
        if unusual.contains(&value) { value } else { U256::ZERO }
    }

    /// A call by which we hand out ether or tokens, or approve their use.
    pub(crate) fn funding(from: Address, function: &Function, args: Vec<DynSolValue>) -> Self {
        let function = Box::new(Function { is_funding: true, ..function.clone() });
        Self::Call { from, function, args, value: U256::ZERO, made: None }
    }

    pub(crate) fn run(&self, machine: &mut Machine) -> Outcome {
        let (build, state) = (machine.probe.build, machine.state_mut());
        match self {
            Self::Fixture(fixture) => return fixture.run(machine).unwrap_or_default(),
            Self::Resume(Snapshot(snapshot)) => state.clone_from(snapshot),
            Self::Place { address, stand_in } => {
                state.set_code(*address, stand_in.code());
                if stand_in.is_token() {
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
                let (may_cheat, program) = (function::is_harness(build, *program), &build.programs[*program]);
                let mut code = [&program.creation[..], &function::encode(args)].concat();
                for (&(offset, _), library) in program.links.iter().zip(libraries) {
                    code[offset..offset + 20].copy_from_slice(library.as_slice());
                }
                // Code costs 200 gas a byte to store, and a constructor may create more.
                let gas = 3 * CALL_GAS + 250 * code.len() as u64;
                let loan = Self::ether_to_deploy(*value);
                let deployer = state.account_mut(cast::DEPLOYER);
                (deployer.nonce, deployer.balance) = (*nonce, deployer.balance + loan);
                let outcome = machine.run(Transaction {
                    value: *value,
                    gas,
                    may_cheat,
                    ..Transaction::create(cast::DEPLOYER, code)
                });
                if !outcome.ok {
                    machine.state_mut().account_mut(cast::DEPLOYER).balance -= loan;
                }
                return outcome;
            }
            Self::Call { from, function, args, value, .. } => {
                let call = function.transaction(*from, function.contract, function.encode(args));
                return machine.run(Transaction { value: *value, gas: 3 * call.gas, ..call });
            }
        }
        Outcome { ok: true, ..Outcome::default() }
    }
}
