//! ERC-20, the standard of fungible tokens.

use super::Duty::Emits;
use super::{Standard, StandardFunction, event, function, view};

pub const TOTAL_SUPPLY: StandardFunction = view("totalSupply", &[], "uint256");
pub const BALANCE_OF: StandardFunction = view("balanceOf", &["address"], "uint256");
pub const ALLOWANCE: StandardFunction = view("allowance", &["address", "address"], "uint256");
pub const TRANSFER: StandardFunction = function("transfer", &["address", "uint256"], "bool", &[Emits("Transfer")]);
pub const TRANSFER_FROM: StandardFunction =
    function("transferFrom", &["address", "address", "uint256"], "bool", &[Emits("Transfer")]);
pub const APPROVE: StandardFunction = function("approve", &["address", "uint256"], "bool", &[Emits("Approval")]);

/// The functions that change state. Each answers with a `bool`.
pub const ACTIONS: &[StandardFunction] = &[TRANSFER, TRANSFER_FROM, APPROVE];

/// The functions that are optional.
pub const METADATA: &[StandardFunction] =
    &[view("name", &[], "string"), view("symbol", &[], "string"), view("decimals", &[], "uint8")];

pub const STANDARD: Standard = Standard {
    name: "ERC-20",
    functions: &[TOTAL_SUPPLY, BALANCE_OF, ALLOWANCE, TRANSFER, TRANSFER_FROM, APPROVE],
    events: &[event("Transfer", "address,address,uint256", 2), event("Approval", "address,address,uint256", 2)],
};

/// Whether a token has a function of this name, required or optional.
pub fn has_function(name: &str) -> bool {
    STANDARD.functions.iter().chain(METADATA).any(|function| function.name == name)
}

/// What most tokens that can be minted and burnt call those functions. The standard has neither.
pub const MINT: StandardFunction = function("mint", &["address", "uint256"], "", &[]);
pub const BURNS: &[StandardFunction] =
    &[function("burn", &["address", "uint256"], "", &[]), function("burnFrom", &["address", "uint256"], "", &[])];
