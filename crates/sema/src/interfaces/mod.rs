//! The standard interfaces that contracts implement and call.

pub mod erc20;
pub mod exchanges;
mod tokens;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
pub use tokens::{OWNER_OF, TOKEN_STANDARDS};

use crate::trace::Call;

/// ERC-1271, with which a contract says that it has signed.
pub const IS_VALID_SIGNATURE: StandardFunction = view("isValidSignature", &["bytes32", "bytes"], "bytes4");

pub struct Standard {
    pub name: &'static str,
    /// Those that it requires.
    pub functions: &'static [StandardFunction],
    pub events: &'static [StandardEvent],
}

#[derive(Clone, Copy)]
pub struct StandardFunction {
    pub name: &'static str,
    /// Canonical types.
    pub params: &'static [&'static str],
    pub returns: &'static str,
    pub duties: &'static [Duty],
}

pub struct StandardEvent {
    pub name: &'static str,
    /// Canonical types, between commas.
    pub params: &'static str,
    /// How many parameters, from the first, are indexed.
    pub indexed: usize,
}

/// What a standard asks of a function, besides its types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Duty {
    ChangesNothing,
    /// An event whose name starts so.
    Emits(&'static str),
    /// It calls a hook of the recipient, whose name starts so.
    AsksRecipient(&'static str),
}

impl StandardFunction {
    /// As `transfer(address,uint256)`.
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.params.join(","))
    }
}

impl Call {
    pub fn invokes(&self, function: StandardFunction) -> bool {
        self.is(function.name, function.params.len())
    }
}

const fn function(
    name: &'static str,
    params: &'static [&'static str],
    returns: &'static str,
    duties: &'static [Duty],
) -> StandardFunction {
    StandardFunction { name, params, returns, duties }
}

const fn view(name: &'static str, params: &'static [&'static str], returns: &'static str) -> StandardFunction {
    function(name, params, returns, &[Duty::ChangesNothing])
}

const fn event(name: &'static str, params: &'static str, indexed: usize) -> StandardEvent {
    StandardEvent { name, params, indexed }
}

/// The function of a token, or the hook of a recipient, that code means by a number such as `0xa9059cbb`.
pub(crate) fn name_of_selector(selector: u32) -> Option<&'static str> {
    static NAMES: LazyLock<FxHashMap<u32, &str>> = LazyLock::new(|| {
        let functions = erc20::STANDARD.functions.iter().chain([&tokens::ON_ERC721_RECEIVED, &IS_VALID_SIGNATURE]);
        functions.map(|function| (crate::abi::selector(&function.signature()), function.name)).collect()
    });
    NAMES.get(&selector).copied()
}

/// Whether the token standards declare a function `view`, for when the interface's source is missing.
pub(crate) fn is_standard_view(name: &str) -> bool {
    let mut functions = erc20::STANDARD.functions.iter().chain(erc20::METADATA).chain([&tokens::OWNER_OF]);
    functions.any(|function| function.name == name && function.duties == [Duty::ChangesNothing])
}
