//! A file's `pragma solidity`.

use miesc_syntax::VersionRange;
use miesc_syntax::ast::{ContractKind, Item};

use crate::prelude::*;

/// Only in a file with a contract to deploy: a library or an interface should suit many compilers.
pub(crate) fn version_pragma(file: &File) -> Option<(Loc, VersionRange)> {
    let items = &file.unit.items;
    let deploys =
        items.iter().any(|item| matches!(item, Item::Contract(contract) if contract.kind == ContractKind::Contract));
    items.iter().filter(|_| deploys).find_map(|item| match item {
        Item::Pragma(pragma) if pragma.name.name == "solidity" => {
            Some((Loc::new(file.id, pragma.span), VersionRange::parse(&pragma.value).ok()?))
        }
        _ => None,
    })
}
