//! Properties that come as contracts of their own, and read the audited ones from outside.

use alloy_primitives::{Address, U256, address, keccak256};
use revm::bytecode::opcode::*;

use super::function::Function;
use super::{World, cast};
use crate::runtime::helpers::Code;
use crate::runtime::machine::Transaction;
use crate::runtime::state::State;

/// What a checker answers.
pub const CHECKER_FUNCTION: &str = "function property_holds() external view returns (bool)";
/// The sizes of made-up answers: flags, counts and amounts.
const NOISE_BITS: [u8; 4] = [1, 8, 64, 112];
const NOISE_ROUNDS: u8 = 64;
/// Enough for the getter of a struct.
const NOISE_WORDS: u8 = 16;

impl World<'_> {
    /// Adds a contract with this deployed code, and gives the index of its property among the functions.
    pub fn add_checker(&mut self, code: &[u8]) -> usize {
        let index = self.functions.len();
        let mut address = address!("57a3000000000000000000000000000000000000");
        address[12..].copy_from_slice(&(index as u64).to_be_bytes());
        self.start.set_code(address, &Code::of(code.to_vec()));
        self.start = self.start.clone().frozen();
        let abi = CHECKER_FUNCTION.parse().expect("it is a signature");
        self.functions.push(Function::new(address, &abi).expect("it takes no arguments"));
        index
    }

    /// Whether a property ever fails when `contract` has any balance and gives any answers. If not, it says nothing.
    ///
    /// A revert is a failure: `target.token().balanceOf(…)` meets no token here.
    pub fn can_fail(&self, property: usize, contract: Address) -> bool {
        let (function, mut machine) = (&self.functions[property], self.machine());
        (0..NOISE_ROUNDS).flat_map(|round| NOISE_BITS.map(|bits| (round, bits))).any(|(round, bits)| {
            let state = machine.state_mut();
            state.set_code(contract, &noise(round, bits));
            state.account_mut(contract).balance =
                U256::from_be_bytes(keccak256([round]).0) >> (256 - usize::from(bits));
            let answer = machine.ask(Transaction::call(cast::DEPLOYER, function.contract, function.encode(&[])));
            !answer.ok || answer.word() == Some(U256::ZERO)
        })
    }

    /// Checkers are no part of the set-up, so a world that is made anew from that has to be given them.
    pub(crate) fn copy_checkers(&self, state: &mut State) {
        for checker in self.functions.iter().filter(|function| function.program.is_none() && function.is_property) {
            state.set_code(checker.contract, &Code::of(self.start.code(checker.contract).to_vec()));
        }
    }
}

/// Code whose every word of answer is the hash of the question, cut to so many bits. The same question gets the same answer.
fn noise(round: u8, bits: u8) -> Code {
    // Memory has the answer from 0 on, a salt at 0x400, and the question after that.
    let mut code = vec![CALLDATASIZE, PUSH0, PUSH2, 0x04, 0x20, CALLDATACOPY];
    for word in 0..NOISE_WORDS {
        code.extend([PUSH2, round, word, PUSH2, 0x04, 0x00, MSTORE]);
        code.extend([CALLDATASIZE, PUSH1, 32, ADD, PUSH2, 0x04, 0x00, KECCAK256, PUSH1, bits.wrapping_neg(), SHR]);
        code.extend([PUSH1, word, PUSH1, 32, MUL, MSTORE]);
    }
    code.extend([PUSH1, NOISE_WORDS, PUSH1, 32, MUL, PUSH0, RETURN]);
    Code::of(code)
}
