//! Which functions outside the audited code only set the stage. On a real chain nobody could call them.

use alloy_dyn_abi::DynSolType;
use revm::bytecode::opcode::{CALL, CALLCODE, CREATE, CREATE2, DELEGATECALL};

use super::function::{Function, Role};
use crate::runtime::program::{Kind, opcodes};

/// What anyone can do with a real token, wrapped ether included.
const TOKEN_FUNCTIONS: [&str; 12] = [
    "transfer",
    "transferFrom",
    "safeTransferFrom",
    "safeBatchTransferFrom",
    "approve",
    "setApprovalForAll",
    "increaseAllowance",
    "decreaseAllowance",
    "permit",
    "delegate",
    "delegateBySig",
    "balanceOf",
];
/// The first word of `setPrice`, `updateAnswer` and their like.
const SETTERS: [&str; 8] = ["set", "update", "mock", "force", "faucet", "drip", "deal", "unsafe"];

pub(super) fn role(function: &Function, kind: Kind, is_passive: bool) -> Role {
    let is_scenery = match kind {
        Kind::Audited => function.hints.is_for_tests,
        _ if function.read_only || is_token_function(function) => false,
        Kind::Mock => true,
        Kind::Dependency => is_passive || sets_the_stage(function),
    };
    match kind {
        _ if is_scenery => Role::Scenery,
        Kind::Audited => Role::Audited,
        _ => Role::Dependency,
    }
}

/// It is no token and calls nobody, so all that it can do is tell others what it was told, as a price feed does.
pub(super) fn is_passive(code: &[u8], functions: &[Function]) -> bool {
    let acts = |(opcode, _)| matches!(opcode, CALL | CALLCODE | DELEGATECALL | CREATE | CREATE2);
    !functions.iter().any(|function| function.name == "balanceOf") && !opcodes(code).any(acts)
}

fn is_token_function(function: &Function) -> bool {
    let wraps_ether = function.signature == "deposit()" && function.payable;
    wraps_ether || TOKEN_FUNCTIONS.contains(&function.name.as_str())
}

/// `mint(address, uint256)` makes tokens out of nothing, where a pool's `mint(address)` is paid for beforehand.
fn sets_the_stage(function: &Function) -> bool {
    let name = function.name.trim_start_matches('_');
    let verb = &name[..name.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(name.len())];
    let takes_number = function.params.iter().any(|(_, ty)| matches!(ty, DynSolType::Uint(_)));
    let supplies = crate::values::mentions(name, &["mint", "burn"]);
    SETTERS.contains(&verb) || supplies && (takes_number || function.params.is_empty())
}
