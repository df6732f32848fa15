//! The contracts that we bring to a world.

use std::sync::LazyLock;

use alloy_primitives::{Address, B256, U256, address, hex, keccak256};
use revm::state::Bytecode;

/// The outsider's contract that can call back. `Outsider.sol` knows this address and the next.
pub const ACCOMPLICE: Address = address!("ca57000000000000000000000000000000000005");
/// The outsider's contract that refuses all calls and ether.
pub const REFUSER: Address = address!("ca57000000000000000000000000000000000006");
pub(crate) const STANDARDS: Address = address!("57a2000000000000000000000000000000000000");

/// The slot that the outsider's code sets when another contract runs it as its own.
pub static DELEGATION_MARK: LazyLock<U256> = LazyLock::new(|| keccak256("miesc.delegated").into());

pub(crate) fn stand_in_address(number: u8) -> Address {
    let mut address = address!("57a1000000000000000000000000000000000000");
    address[19] = number;
    address
}

/// A contract of ours. A test checks that its code is what its source compiles to.
pub struct Helper {
    pub name: &'static str,
    /// Of its whole file.
    pub source: &'static str,
    pub(crate) code: LazyLock<Code>,
}

pub(crate) struct Code {
    pub bytecode: Bytecode,
    pub hash: B256,
}

impl Code {
    pub(super) fn new(digits: &str) -> Self {
        Self::of(hex::decode(digits.trim()).expect("helpers are stored as hex"))
    }

    pub(crate) fn of(bytes: Vec<u8>) -> Self {
        let bytecode = Bytecode::new_legacy(bytes.into());
        Self { hash: bytecode.hash_slow(), bytecode }
    }
}

macro_rules! helper {
    ($name:literal) => {
        helper!($name in $name)
    };
    ($name:literal in $file:literal) => {
        Helper {
            name: $name,
            source: include_str!(concat!("../../contracts/", $file, ".sol")),
            code: LazyLock::new(|| Code::new(include_str!(concat!("../../contracts/", $name, ".hex")))),
        }
    };
}
pub(super) use helper;

pub static OUTSIDER_CODE: Helper = helper!("Outsider");
pub static STANDARDS_CODE: Helper = helper!("Standards");

/// The functions that we call on helpers and tokens.
pub(crate) mod abi {
    alloy_sol_types::sol! {
        struct Call { address to; uint256 value; bytes data; }
        function miescAct(Call first, Call[] again, uint256 times);

        struct Before { bool supplyCovered; uint256 fromBalance; uint256 toBalance; uint256 allowed; uint256 preview; }
        function observe(uint8 standard, address token, address sender, bytes data) returns (Before);
        function check(uint8 standard, address token, address sender, bytes data, bytes output, Before seen)
            returns (uint8);

        function balanceOf(address holder) returns (uint256);
        function totalSupply() returns (uint256);
        function token0() returns (address);
        function token1() returns (address);
        function symbol() returns (string);
        function decimals() returns (uint8);
        function allowance(address holder, address spender) returns (uint256);
        function transfer(address to, uint256 amount) returns (bool);
        function transferFrom(address from, address to, uint256 amount) returns (bool);
        function approve(address spender, uint256 amount) returns (bool);
    }
}
